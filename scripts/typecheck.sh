#!/bin/sh
# Checks the types of the source.
set -eu
cd "$(dirname "$0")/.."
PATH="$PWD/node_modules/.bin:$PATH"

tsc --noEmit
