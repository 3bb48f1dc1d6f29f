#!/bin/sh
# Installs the npm package from a tarball and from git, deletes the checkout that they came from,
# and then uses both. It tests the latest commit, and needs `make setup` to have run.
set -eu

root=$(git rev-parse --show-toplevel)
work=$(mktemp -d)
daemon=
trap '[ -z "$daemon" ] || kill "$daemon"; rm -rf "$work"' EXIT
export npm_config_loglevel=error npm_config_audit=false npm_config_fund=false

fail() {
    echo "FAILED: $1" >&2
    exit 1
}

install_into() {
    mkdir "$work/$1"
    echo '{"private": true}' >"$work/$1/package.json"
    (cd "$work/$1" && npm install "$2")
}

# Gives a folder for PATH in which the named program fails.
without() {
    mkdir -p "$work/without"
    for program; do ln -sf /bin/false "$work/without/$program"; done
    echo "$work/without"
}

use() {
    cd "$work/$1"
    cp "$work/model.tflite" .
    cat >use.mjs <<'JS'
import assert from 'node:assert/strict';
import { load, status } from 'nnapid';
import 'nnapid/register';

const model = await load('model.tflite');
const { sum } = await model.run({ a: Float32Array.of(1, 2), b: Float32Array.of(3, 4) });
assert.deepEqual([...sum.data], [4, 6]);
assert.equal((await status()).mode, process.argv[2]);
assert.equal(navigator.ml.getNeuralNetworkContext().MUL, 18);
JS
    NNAPID_ADDRESS=embedded node use.mjs embedded
    npx --no -- nnapi --version | grep -qF "$(cat "$root/VERSION")" || fail "$1: nnapi --version"
    npx --no -- nnapid --version | grep -qF "$(cat "$root/VERSION")" || fail "$1: nnapid --version"
    NNAPID_ADDRESS=embedded npx --no -- nnapi inspect model.tflite | grep -q difference ||
        fail "$1: nnapi inspect"

    node_modules/.bin/nnapid --listen "unix:$work/socket" 2>daemon.log &
    daemon=$!
    timeout 20 sh -c "until [ -S '$work/socket' ]; do sleep 0.1; done" || fail "$1: nnapid"
    NNAPID_ADDRESS="unix:$work/socket" node use.mjs daemon
    kill "$daemon"
    wait "$daemon" || fail "$1: nnapid did not exit cleanly"
    daemon=

    libraries=$work/$1/node_modules/nnapid/build/npm/$(node --print process.arch)/lib
    if ldd "$libraries/nnapid.node" | grep '=>' | grep -v "$libraries" | grep -Ev 'lib(c|m|stdc..|gcc_s)[.]so'; then
        fail "$1: the addon needs system libraries that the package lacks"
    fi
    echo "npm install from $1: ok"
}

node -e "fs.writeFileSync(process.argv[1], require(process.argv[2]).sumAndDifference())" \
    "$work/model.tflite" "$root/js_tests/support/tflite.js"
git clone --quiet "$root" "$work/checkout"

# A header that fails to compile stands in for one that is not installed.
mkdir "$work/headers"
echo '#error' >"$work/headers/uv.h"
if (export CPATH="$work/headers" && install_into lacking "git+file://$work/checkout") >"$work/log" 2>&1; then
    fail "git: built without libuv"
fi
grep -q 'apt install libuv1-dev' "$work/log" || fail "git: the missing package is not named"
install_into git "git+file://$work/checkout"

mkdir -p "$work/checkout/build"
[ ! -d "$root/build/sysroot" ] || cp -a "$root/build/sysroot" "$work/checkout/build"
(cd "$work/checkout" && npm pack --pack-destination "$work" >/dev/null)
rm -rf "$work/checkout"
(PATH=$(without cc gcc make):$PATH && install_into tarball "$work"/nnapid-*.tgz)

for pair in x64:X86-64 arm64:AArch64; do
    for file in lib/nnapid.node bin/nnapi bin/nnapid; do
        readelf --file-header "$work/tarball/node_modules/nnapid/build/npm/${pair%:*}/$file" |
            grep -q "${pair#*:}" || fail "tarball: no $file for ${pair%:*}"
    done
done
use tarball
use git
