#!/bin/sh
# `make demo`: finds a face from Node, then turns a spec into C and JavaScript tests and runs them,
# all through the daemon that make/with_daemon.sh has started.
#
#   demo.sh PICTURE SPEC
set -eu

picture=$1 spec=$2 out=build/demo
rm -rf $out/c $out/js
echo "== Started a daemon on $NNAPID_ADDRESS"

printf '\n== Finding a face in %s, from Node\n' "$picture"
node examples/detect_face.js "$picture" $out/face.png

printf '\n== Turning %s into tests\n' "$spec"
build/venv/bin/nnapi-testgen "$spec" --c $out/c --js $out/js

printf '\n== Running the C tests in %s\n' $out/c
MAKEFLAGS='' make --silent --no-print-directory -C $out/c LIBRARY="$PWD/build/lib/libneuralnetworks.so"
$out/c/nnapi-tests

printf '\n== Running the Mocha tests in %s\n' $out/js
node_modules/.bin/mocha $out/js
