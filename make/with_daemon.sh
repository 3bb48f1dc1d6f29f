#!/bin/sh
# Usage: with_daemon.sh BUILD LOG COMMAND...
# Runs the command with NNAPID_ADDRESS naming a daemon of its own, which must then exit cleanly.
# NNAPID_EMULATOR, if set, is the command that runs the daemon.
set -eu
build=$1 log=$2
shift 2
sockets=$(mktemp -d)
export NNAPID_ADDRESS="unix:$sockets/socket"
: >"$log"
${NNAPID_EMULATOR:-} "$build/bin/nnapid" --listen "$NNAPID_ADDRESS" 2>"$log" &
daemon=$!
trap 'kill $daemon 2>/dev/null || true; rm -rf "$sockets"' EXIT
trap 'exit 130' INT TERM
until grep -q 'is ready' "$log"; do
    kill -0 $daemon 2>/dev/null || { cat "$log" >&2 && exit 1; }
    sleep 0.05
done
"$@"
kill $daemon
wait $daemon || { cat "$log" >&2 && exit 1; }
