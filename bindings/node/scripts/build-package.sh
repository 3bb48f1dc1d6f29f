#!/bin/sh
# Builds the npm package's binaries into build/npm.
#
#   build-package.sh host    for this machine; npm runs it to install from git, and to pack
#   build-package.sh other   for the other of x86-64 and AArch64, if it can; only to pack
set -eu

missing=
need_program() {
    command -v "$1" >/dev/null || missing="$missing $2"
}
need_header() {
    echo "#include <$1>" | "${CC:-cc}" -E - >/dev/null 2>&1 || missing="$missing $2"
}
stop_if_missing() {
    [ -n "$missing" ] || return 0
    echo "nnapid cannot be built without these system packages:$missing" >&2
    echo "On Debian or Ubuntu: sudo apt install$missing" >&2
    exit 1
}
# To standard error, because `npm pack` prints the tarball's name on standard output.
build() {
    make -j"$(nproc)" "$@" npm-binaries >&2
}

if [ "$1" = host ]; then
    need_program make make
    need_program "${CC:-cc}" gcc
    need_program readelf binutils
    need_header stdio.h libc6-dev
    need_header uv.h libuv1-dev
    need_header json-c/json.h libjson-c-dev
    need_header xxhash.h libxxhash-dev
    need_header nettle/umac.h nettle-dev
    need_header seccomp.h libseccomp-dev
    # Its header is C++, so look for the library.
    [ -e "$("${CC:-cc}" -print-file-name=libfarmhash.so)" ] || missing="$missing libfarmhash-dev"
    need_header stb/stb_image.h libstb-dev
    need_program nanopb_generator.py nanopb
    need_header pb_decode.h libnanopb-dev
    [ -e /usr/include/onnx/onnx.proto ] || missing="$missing libonnx-dev"
    need_header minizip/unzip.h libminizip-dev
    need_header csv.h libcsv-dev
    need_header libexif/exif-data.h libexif-dev
    stop_if_missing
    build
else
    if [ "$(uname -m)" = aarch64 ]; then arch=x86_64 folder=x64; else arch=aarch64 folder=arm64; fi
    if command -v "$arch-linux-gnu-gcc" >/dev/null; then
        build ARCH="$arch"
    else
        rm -rf "build/npm/$folder"
        echo "This package is for $(uname -m) alone, as there is no $arch-linux-gnu-gcc." >&2
        echo "To add $arch, run: make setup PACKAGES='build cross'" >&2
    fi
fi
