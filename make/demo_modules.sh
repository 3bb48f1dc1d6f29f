#!/bin/sh
# Usage: demo_modules.sh PACKAGE...
# Fills node_modules with only these of the development packages, at their locked versions.
set -eu
mkdir -p build
work=$(mktemp -d build/npm.XXXXXX)
trap 'rm -rf "$work"' EXIT
cp .npmrc package-lock.json "$work"
node -e 'const { name, devDependencies: all } = require("./package.json");
const wanted = process.argv.slice(1).map((each) => [each, all[each]]);
console.log(JSON.stringify({ name, devDependencies: Object.fromEntries(wanted) }));' "$@" \
    >"$work/package.json"
(cd "$work" && npm ci --ignore-scripts --include=dev)
# To make, this file means that every package is there.
rm "$work/node_modules/.package-lock.json"
rm -rf node_modules
mv "$work/node_modules" .
