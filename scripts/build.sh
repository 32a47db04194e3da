#!/bin/sh
# Builds dist/. Types are checked by `npm run typecheck`, so this stays quick.
set -eu
cd "$(dirname "$0")/.."
PATH="$PWD/node_modules/.bin:$PATH"

rm -rf dist
node scripts/build-host.mjs

# Code that runs in a sandbox has no node_modules there, so each program becomes one file.
# The supervisor starts twice a trial, and CommonJS starts sooner.
esbuild src/guest/supervisor.ts --bundle --platform=node --target=node20 --format=cjs \
  --outfile=dist/guest-programs/supervisor.cjs --log-level=warning
esbuild src/guest/builtin-agent.ts --bundle --platform=node --target=node20 --format=esm \
  --outdir=dist/guest-programs --out-extension:.js=.mjs --log-level=warning \
  --banner:js='import { createRequire } from "node:module"; const require = createRequire(import.meta.url);'
node scripts/build-viewer.mjs
tsc --project tsconfig.library.json
