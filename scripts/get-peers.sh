#!/bin/sh
# Installs the harnesses that `npm run bench -- peers` measures, each into a venv of its own in DIR:
#   PYTHON=python3.12 sh scripts/get-peers.sh DIR
set -eu
dir=${1:?Name a folder outside the checkout: sh scripts/get-peers.sh DIR}
python=${PYTHON:-python3}

"$python" -c 'import sys; sys.exit(sys.version_info < (3, 12))' || {
  echo 'Harbor needs Python 3.12 or later. Name one in PYTHON.' >&2
  exit 1
}

for pin in harbor==0.26.0 inspect-ai==0.3.298; do
  venv=$dir/${pin%==*}
  "$python" -m venv "$venv"
  "$venv/bin/python" -m pip install --quiet --disable-pip-version-check "$pin" >&2
done
echo "export TRIALBOX_BENCH_PEERS='$(cd "$dir" && pwd)'"
