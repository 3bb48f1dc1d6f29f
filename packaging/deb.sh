#!/usr/bin/env bash
# Usage: deb.sh ARCH DEBIAN_ARCH CC
# Packs what install.sh installs into build/deb. It needs no root.
set -euo pipefail
arch=$1 debian_arch=$2 cc=$3
if ! command -v dpkg-deb >/dev/null; then
    echo "make deb: this needs Debian or Ubuntu; elsewhere use \`make install\`" >&2
    exit 1
fi

umask 022
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
root=$work/root libraries=/usr/lib/$arch-linux-gnu
DESTDIR=$root PREFIX=/usr LIBDIR=$libraries packaging/install.sh install >/dev/null
binaries=("$root"/usr/bin/* "$root$libraries/$SONAME")
"$($cc -print-prog-name=strip)" --strip-unneeded "${binaries[@]}"
gzip -9n "$root"/usr/share/man/man1/*
mv "$root"/usr/share/doc/nnapid/{LICENSE,copyright}

# dpkg-shlibdeps cannot see another CPU's libraries. Those come from the same release as this
# machine's, so ask for the packages and versions that are installed here.
dependencies() {
    readelf --dynamic "${binaries[@]}" | sed -n 's/.*(NEEDED).*\[\(lib.*\)\]/\1/p' |
        grep -vxF "$SONAME" | sed "s|^|*/$(uname -m)-linux-gnu/|" | xargs dpkg-query --search |
        sed 's/: .*//' | sort -u |
        xargs dpkg-query --show --showformat '${Package} (>= ${source:Upstream-Version}), '
}
depends=$(dependencies)

install -D -m 755 -t "$root/DEBIAN" packaging/debian/{postinst,prerm}
echo 'activate-noawait ldconfig' >"$root/DEBIAN/triggers"
(cd "$root" && find usr -type f -print0 | sort -z | xargs -0 md5sum) >"$root/DEBIAN/md5sums"
cat - packaging/debian/control >"$root/DEBIAN/control" <<END
Package: nnapid
Version: $VERSION
Architecture: $debian_arch
Installed-Size: $(du --summarize --apparent-size -k "$root/usr" | cut -f1)
Depends: ${depends%, }
END

package=nnapid_${VERSION}_$debian_arch.deb
dpkg-deb --root-owner-group --build "$root" "$work/$package" >/dev/null
install -D -m 644 -t build/deb "$work/$package"
echo "  DEB build/deb/$package"
