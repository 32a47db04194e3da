#!/bin/sh
# Makes a fresh clone ready to run: packages, the build, and a sandbox engine. Steps that are up to date are skipped.
set -eu
cd "$(dirname "$0")/.."

node -e 'const [major, minor] = process.versions.node.split(".").map(Number);
  if (major < 20 || (major === 20 && minor < 19)) { console.error("trialbox needs Node.js 20.19 or later."); process.exit(1); }'

if [ ! -f node_modules/.package-lock.json ] || [ package-lock.json -nt node_modules/.package-lock.json ]; then
  npm ci --include=dev --ignore-scripts --no-audit --no-fund >&2
fi

sh scripts/prepare.sh

command -v bwrap >/dev/null || [ -x .tools/bin/bwrap ] || {
  # The tests always use bubblewrap. Anything else can do with Docker or Podman.
  [ "${1:-}" != --bubblewrap ] && node dist/cli/main.js doctor >/dev/null
} || sh scripts/get-bubblewrap.sh
