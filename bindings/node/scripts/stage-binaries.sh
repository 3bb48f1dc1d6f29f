#!/bin/sh
# Copies one CPU's binaries into build/npm, with the system libraries that they need and those
# libraries' licences, so that the package asks nothing of a machine that Node does not.
#
#   stage-binaries.sh BUILD ARCH CC [SYSROOT]
set -eu

build=$1 arch=$2 cc=$3 sysroot=${4:-}
case $arch in
x86_64) stage=build/npm/x64 ;;
aarch64) stage=build/npm/arm64 ;;
*) stage=build/npm/$(node --print process.arch) ;;
esac

rm -rf "$stage"
mkdir -p "$stage/bin" "$stage/lib" "$stage/licenses"
cp "$build/bin/nnapi" "$build/bin/nnapid" "$stage/bin"
cp "$build/lib/nnapid.node" "$build"/lib/libneuralnetworks.so.? "$stage/lib"
"$($cc -print-prog-name=strip)" --strip-debug "$stage"/bin/* "$stage"/lib/*

needed=$(readelf --dynamic "$stage"/bin/* "$stage"/lib/* | sed -n 's/.*(NEEDED).*\[\(.*\)\]/\1/p')
for library in $(echo "$needed" | sort -u); do
    case $library in
    libneuralnetworks.* | libc.* | libm.* | libpthread.* | libdl.* | librt.* | ld-*) continue ;;
    esac
    if [ -n "$sysroot" ]; then
        cp "$sysroot/usr/lib/$arch-linux-gnu/$library" "$stage/lib"
    else
        cp "$($cc -print-file-name="$library")" "$stage/lib"
    fi
    for licence in "$sysroot/usr/share/doc/${library%%.so*}"[0-9]*/copyright; do
        [ ! -f "$licence" ] || cp "$licence" "$stage/licenses/${library%%.so*}.txt"
    done
done
