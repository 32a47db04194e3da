#!/bin/sh
# Checks the types of the source.
set -eu
cd "$(dirname "$0")/.."
PATH="$PWD/node_modules/.bin:$PATH"

tsc --noEmit
# The viewer's app runs in a browser, so it has settings of its own.
tsc --project src/viewer/app
