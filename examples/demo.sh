#!/bin/sh
# `make demo`: finds a face from Node, then turns a spec into C and JavaScript tests and runs them,
# all through a daemon of its own.
#
#   demo.sh PICTURE SPEC
set -eu

picture=$1 spec=$2 out=build/demo
rm -rf $out/c $out/js
mkdir -p $out
sockets=$(mktemp -d)
export NNAPID_ADDRESS="unix:$sockets/socket"

echo "== Starting the daemon on $NNAPID_ADDRESS"
build/bin/nnapid --listen "$NNAPID_ADDRESS" 2>$out/daemon.log &
daemon=$!
trap 'kill $daemon 2>/dev/null && wait $daemon && echo "== The daemon has stopped"; rm -rf "$sockets"' EXIT
trap 'exit 130' INT TERM
until build/bin/nnapi status >/dev/null 2>&1; do
    kill -0 $daemon 2>/dev/null || { cat $out/daemon.log >&2 && exit 1; }
    sleep 0.05
done

printf '\n== Finding a face in %s, from Node\n' "$picture"
node examples/detect_face.js "$picture" $out/face.png

printf '\n== Turning %s into tests\n' "$spec"
build/venv/bin/nnapi-testgen "$spec" --c $out/c --js $out/js

printf '\n== Running the C tests in %s\n' $out/c
MAKEFLAGS='' make --silent --no-print-directory -C $out/c LIBRARY="$PWD/build/lib/libneuralnetworks.so"
$out/c/nnapi-tests

printf '\n== Running the Mocha tests in %s\n' $out/js
node_modules/.bin/mocha $out/js
