#!/bin/sh
# Usage: sysroot.sh DEBIAN_ARCH FOLDER PACKAGE...
# Unpacks another architecture's packages into FOLDER. It needs no root and installs nothing.
set -eu
arch=$1 folder=$2
shift 2
mkdir -p "$(dirname "$folder")"
work=$(realpath "$(mktemp -d "$folder.XXXXXX")")
trap 'rm -rf "$work"' EXIT
mkdir -p "$work/lists/partial" "$work/root"
touch "$work/status"

apt() {
    apt-get -qq -o APT::Architecture="$arch" -o APT::Architectures="$arch" -o Dir::State="$work" \
        -o Dir::State::status="$work/status" -o Dir::Cache="$work" \
        -o APT::Sandbox::User="$(id -un)" "$@"
}
apt update
(cd "$work" && apt download "$@")
for package in "$work"/*.deb; do dpkg -x "$package" "$work/root"; done
rm -rf "$folder"
mv -T "$work/root" "$folder"
touch "$folder"
