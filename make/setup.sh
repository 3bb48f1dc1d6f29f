#!/bin/sh
# Usage: setup.sh GROUP...
# Installs the system packages of these groups that are missing: by apt on Debian and Ubuntu, and
# elsewhere by listing them.
set -eu

case $(uname -m) in
aarch64) cross='gcc-x86-64-linux-gnu libc6-dev-amd64-cross' ;;
*) cross='gcc-aarch64-linux-gnu libc6-dev-arm64-cross' ;;
esac

compiling='gcc libc6-dev make libuv1-dev libjson-c-dev libxxhash-dev libseccomp-dev libstb-dev
    libfarmhash-dev libcsv-dev libexif-dev nettle-dev python3 python3-venv nanopb libnanopb-dev
    libonnx-dev libminizip-dev zlib1g-dev ca-certificates'
# The tests start these themselves. Debian would also run them as services.
services='haproxy prometheus'

packages=
for group; do
    case $group in
    demo) more="$compiling python-matplotlib-data" ;;
    build) more="$compiling help2man pkg-config" ;;
    test) more='libcmocka-dev haproxy python-matplotlib-data' ;;
    cross) more="$cross qemu-user cmake" ;;
    browser) more=chromium ;;
    check) more='clang-19 clang-format-19 clang-tidy-19 libclang-rt-19-dev llvm-19 ccache git
        prometheus systemd' ;;
    *) echo "setup.sh: there is no group '$group'" >&2 && exit 2 ;;
    esac
    packages="$packages $more"
done
# Node is often installed apart from the system's packages.
command -v node >/dev/null || packages="$packages nodejs"
command -v npm >/dev/null || packages="$packages npm"

if ! command -v apt-get >/dev/null; then
    echo "This is not Debian or Ubuntu. Install your system's equivalents of:" $packages
    exit 0
fi

missing=
for package in $packages; do
    [ "$(dpkg-query -W -f '${db:Status-Status}' "$package" 2>/dev/null)" = installed ] ||
        missing="$missing $package"
done
if [ -n "$missing" ]; then
    echo "Installing:$missing"
    as_root=env
    [ "$(id -u)" = 0 ] || as_root='sudo env'
    if ! command -v "${as_root% *}" >/dev/null; then
        echo "There is no sudo here. As root, run: apt-get install$missing" >&2
        exit 1
    fi
    $as_root apt-get update -qq
    # Under systemd the first variable keeps new services from starting, and otherwise the second.
    $as_root SYSTEMD_OFFLINE=1 RUNLEVEL=1 DEBIAN_FRONTEND=noninteractive \
        apt-get install -qq --no-install-recommends $missing
    for service in $services; do
        case "$missing " in *" $service "*) $as_root /usr/sbin/update-rc.d "$service" disable ;; esac
    done
fi

node -e 'const [major, minor] = process.versions.node.split(".").map(Number);
if (major * 100 + minor < 1818) {
  console.error(`nnapid needs Node 18.18 or later, and this is ${process.version}.`);
  process.exit(1);
}'
