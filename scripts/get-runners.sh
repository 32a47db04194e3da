#!/bin/sh
# Installs test runners into .tools/, for their conformance tests. As dev dependencies they would slow every first start.
set -eu
cd "$(dirname "$0")/.."
if [ ! -x .tools/javascript/node_modules/.bin/mocha ]; then
  mkdir -p .tools/javascript
  echo '{ "private": true }' >.tools/javascript/package.json
  npm install --prefix .tools/javascript --ignore-scripts --no-audit --no-fund --loglevel=error jest@30.0.5 mocha@11.8.0
fi
if [ ! -f .tools/python/pytest_rerunfailures.py ]; then
  # Compiled by the Python that bubblewrap's sandboxes use, which cannot write there.
  venv=$(mktemp -d)
  /usr/bin/python3 -m venv "$venv"
  "$venv/bin/pip" install --quiet --target .tools/python pytest==9.2.0 pytest-asyncio==1.5.0 pytest-rerunfailures==16.7
  rm -rf "$venv"
fi
if [ ! -e .tools/gradle/bin/gradle ]; then
  # Debian's Gradle is from 2017.
  micromamba create --quiet --yes --no-deps --prefix "$PWD/.tools/gradle" --channel conda-forge gradle=9.3.1
fi
