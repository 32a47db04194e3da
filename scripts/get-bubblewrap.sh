#!/bin/sh
# Gets bubblewrap from the system's package manager, asking first on a terminal.
set -eu
cd "$(dirname "$0")/.."

give_up() {
  echo "$1 Install the bubblewrap package, or Docker, and try again." >&2
  exit 1
}

if [ -t 0 ]; then
  printf 'trialbox needs a sandbox engine. Install bubblewrap now? [Y/n] ' >&2
  read -r answer || answer=n
  case "$answer" in [nN]*) give_up 'Nothing was installed.' ;; esac
fi

# With no root, Debian's and Ubuntu's package can still be unpacked into the checkout. Its lists are private too.
unpack_locally() {
  command -v apt-get >/dev/null || return 1
  work=$(mktemp -d)
  mkdir -p "$work/lists/partial" "$work/cache" .tools/bin
  set -- -qq -o "Dir::State::Lists=$work/lists" -o "Dir::Cache=$work/cache" -o Debug::NoLocking=1
  apt-get "$@" update 2>/dev/null || true
  (cd "$work" && apt-get "$@" download bubblewrap && dpkg-deb -x bubblewrap_*.deb files) || return 1
  cp "$work/files/usr/bin/bwrap" .tools/bin/bwrap
  rm -rf "$work"
  echo 'bubblewrap is now in .tools/bin.' >&2
}

if [ "$(id -u)" = 0 ]; then
  as_root=
elif sudo -n true 2>/dev/null || { [ -t 0 ] && command -v sudo >/dev/null && sudo true; }; then
  as_root=sudo
else
  unpack_locally || give_up 'Installing needs root.'
  exit 0
fi

if command -v apt-get >/dev/null; then
  # One broken source must not stop it.
  $as_root apt-get -qq update || true
  $as_root env DEBIAN_FRONTEND=noninteractive apt-get -qq install -y --no-install-recommends bubblewrap
elif command -v dnf >/dev/null; then
  $as_root dnf install -y bubblewrap
elif command -v zypper >/dev/null; then
  $as_root zypper --non-interactive install bubblewrap
elif command -v pacman >/dev/null; then
  $as_root pacman -S --noconfirm bubblewrap
else
  give_up 'No known package manager was found.'
fi >&2
