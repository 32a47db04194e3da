#!/bin/sh
# Builds dist/. Types are checked by `npm run typecheck`, so this stays quick.
set -eu
cd "$(dirname "$0")/.."
PATH="$PWD/node_modules/.bin:$PATH"

rm -rf dist
node scripts/build-node.mjs
node scripts/build-viewer.mjs
tsc --project tsconfig.library.json
