#!/bin/sh
# The `tundra` command of the Linux packages. `tundra --app` runs the app itself, in the foreground.
set -eu
here=$(dirname "$(readlink -f "$0")")

sandbox=
# An AppImage puts this first where it finds no user namespaces.
if [ "${1-}" = --no-sandbox ]; then
  sandbox=--no-sandbox
  shift
fi
# An AppImage is mounted only while this process lives.
if [ $# -eq 0 ] && [ "${APPDIR-}" = "$here" ]; then set -- --app; fi

if [ "${1-}" != --app ]; then
  ELECTRON_RUN_AS_NODE=1 exec "$here/tundra-app" "$here/resources/app/bin/tundra.js" "$@"
fi

shift
# Chromium refuses to start its sandbox as root.
if [ "$(id -u)" -eq 0 ]; then sandbox=--no-sandbox; fi
# With TUNDRA_SESSION the app would count as a child of that terminal, and be ended with it.
unset ELECTRON_RUN_AS_NODE TUNDRA_SESSION
exec "$here/tundra-app" $sandbox "$@"
