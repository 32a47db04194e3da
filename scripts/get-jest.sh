#!/bin/sh
# Installs Jest into .tools/, for the tests of its reports. As a dev dependency it would slow every first start.
set -eu
cd "$(dirname "$0")/.."
[ -x .tools/jest/node_modules/.bin/jest ] && exit 0
mkdir -p .tools/jest
echo '{ "private": true }' >.tools/jest/package.json
npm install --prefix .tools/jest --ignore-scripts --no-audit --no-fund --loglevel=error jest@30.0.5
