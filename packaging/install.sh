#!/usr/bin/env bash
# Usage: install.sh install|uninstall
# Takes its settings from the environment, which make/install.mk prepares. It writes nothing into
# the build folder, because it often runs as root.
set -euo pipefail
action=$1
DESTDIR=${DESTDIR:-}

fail() {
    echo "make $action: $1" >&2
    exit 1
}

# Not every shell expands the tilde of PREFIX=~/folder.
for name in PREFIX LIBDIR; do
    folder=${!name}
    [[ $folder != '~' && $folder != '~/'* ]] || folder=$HOME${folder:1}
    [[ $folder == /* ]] || fail "$name must be an absolute path, not '$folder'"
    folder=$(realpath --canonicalize-missing --no-symlinks "$folder")
    printf -v "$name" %s "${folder%/}"
done
case $PREFIX in
'' | /usr | /usr/local) is_system=true ;;
*) is_system=false ;;
esac

mapfile -t commands < <(sed -n 's/^nnapi \([a-z]*\) --help$/\1/p' public/command-line.txt)
generated=$(mktemp -d)
trap 'rm -rf "$generated"' EXIT

escaped() { sed 's/[][ \\"'\''#&;|()<>*?`]/\\&/g' <<<"$1"; }

pkg_config_file() {
    local run_path=
    $is_system || run_path=' -Wl,-rpath,${libdir}'
    cat <<END
prefix=$(escaped "$PREFIX")
libdir=$(escaped "$LIBDIR")
includedir=\${prefix}/include

Name: nnapid
Description: Android's Neural Networks API for Linux
Version: $VERSION
Cflags: -I\${includedir}
Libs: -L\${libdir}$run_path -lneuralnetworks
END
}

cmake_file() {
    local text headers
    text=$(<"packaging/cmake/$1.in")
    headers=$(realpath --canonicalize-missing --no-symlinks --relative-to="$LIBDIR" "$PREFIX/include")
    text=${text//@VERSION@/"$VERSION"} && text=${text//@SONAME@/"$SONAME"}
    echo "${text//@HEADERS@/"$(sed 's/["$\\]/\\&/g' <<<"$headers")"}"
}

service_unit() {
    local unit program
    unit=$(<server/deploy/nnapid.service)
    program=${PREFIX//%/%%}/bin/nnapid
    [[ $program != *' '* ]] || program=\"$program\"
    echo "${unit/\/usr\/bin\/nnapid/"$program"}"
}

# manual_page PAGE SUMMARY SEE_ALSO PROGRAM [COMMAND]
# sed gives a command's page its own title, and makes headings of argp's group names.
manual_page() {
    printf '[NAME]\n%s \\- %s\n[SEE ALSO]\n%s, and the pages in %s\n' \
        "$1" "$2" "$3" "$PREFIX/share/doc/nnapid" >"$generated/sections"
    help2man --no-info --locale=C --source="nnapid $VERSION" --version-string="$VERSION" \
        --include="$generated/sections" --help-option="${5:-} --help" "$EMULATOR $BUILD/bin/$4" |
        sed -z -e "s/\.TH [^\"]*\"/.TH ${1^^} \"/" -e 's/\.IP\n\([A-Z][a-z ]*:\)\n/.SS \1\n/g' \
            >"$generated/$1.1"
}

generate() {
    command -v help2man >/dev/null || fail "the manual pages need help2man; \`make setup\` installs it"
    pkg_config_file >"$generated/nnapid.pc"
    for file in nnapidConfig{,Version}.cmake; do cmake_file "$file" >"$generated/$file"; done
    service_unit >"$generated/nnapid.service"
    manual_page nnapid "serve Android's Neural Networks API" 'nnapi(1)' nnapid
    manual_page nnapi 'run, time and inspect models' \
        "$(printf 'nnapi-%s(1), ' "${commands[@]}")nnapid(1)" nnapi
    for command in "${commands[@]}"; do
        summary=$($EMULATOR "$BUILD/bin/nnapi" --help | sed -n "s/^  $command  *//p")
        manual_page "nnapi-$command" "${summary,}" 'nnapi(1)' nnapi "$command"
    done
}

# put MODE FOLDER FILE...
put() {
    local mode=$1 folder=$DESTDIR$2
    shift 2
    if [[ $action == install ]]; then
        install -D -m "$mode" -t "$folder" "$@"
    else
        for file; do rm -f "$folder/${file##*/}"; done
    fi
}

umask 022
[[ $action == uninstall ]] || generate
put 755 "$PREFIX/bin" "$BUILD"/bin/{nnapi,nnapid}
put 644 "$LIBDIR" "$BUILD/lib/$SONAME"
put 644 "$LIBDIR/pkgconfig" "$generated/nnapid.pc"
put 644 "$LIBDIR/cmake/nnapid" "$generated"/nnapidConfig{,Version}.cmake
put 644 "$PREFIX/include" bindings/c/include/*.h
put 644 "$PREFIX/include/android" bindings/c/include/android/*.h
put 644 "$PREFIX/lib/systemd/system" "$generated/nnapid.service" server/deploy/nnapid.socket
cp server/deploy/nnapid.sysusers "$generated/nnapid.conf"
put 644 "$PREFIX/lib/sysusers.d" "$generated/nnapid.conf"
put 644 "$PREFIX/share/doc/nnapid" LICENSE docs/*.md server/deploy/haproxy.cfg
for folder in specs/*/; do
    put 644 "$PREFIX/share/nnapid/$folder" "$folder"*.mod.py
done
for page in nnapid nnapi "${commands[@]/#/nnapi-}"; do
    put 644 "$PREFIX/share/man/man1" "$generated/$page.1"
done

# This name is not only the linker's: Android's programs open the library by it.
link=$DESTDIR$LIBDIR/libneuralnetworks.so
if [[ $action == install ]]; then
    ln -sfn "$SONAME" "$link"
    echo "Installed nnapid $VERSION in $DESTDIR$PREFIX"
else
    [[ $(readlink "$link") != "$SONAME" ]] || rm "$link"
    for folder in "$DESTDIR$LIBDIR/cmake/nnapid" \
        "$DESTDIR$PREFIX"/{include/android,share/doc/nnapid,share/nnapid/{specs/{*,},}}; do
        [[ ! -d $folder ]] || rmdir --ignore-fail-on-non-empty "$folder"
    done
fi

if $is_system && [[ -z $DESTDIR && $EUID == 0 ]]; then
    PATH=$PATH:/sbin ldconfig
    if [[ $action == install ]] && command -v systemd-sysusers >/dev/null; then
        systemd-sysusers "$PREFIX/lib/sysusers.d/nnapid.conf" ||
            echo "make install: the service cannot start until its user exists" >&2
    fi
fi
