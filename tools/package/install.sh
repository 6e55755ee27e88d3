#!/usr/bin/env bash
# install.sh install|uninstall: run by rules.mk, which puts its settings in the environment.
#
# A manifest lists each file that was installed and each directory that was made. So uninstalling
# removes just those, also when another version installed them.
set -euo pipefail
umask 022

here=tools/package
DESTDIR=${DESTDIR:-}
LIBDIR=${LIBDIR:-${PREFIX%/}/lib}

# These are written into scripts, a unit and cellfs.pc, which share no way of quoting.
for path in "$PREFIX" "$LIBDIR" "${HELPERDIR:-/}"; do
    if [[ $path != /* || $path == *[^[:alnum:]/._+@-]* ]]; then
        echo "Cannot use '$path': give an absolute path of letters, digits and . _ + @ -" >&2
        exit 2
    fi
done

PREFIX=${PREFIX%/}
share=$PREFIX/share
manifest=$PREFIX/lib/cellfs/manifest
helpers=$PREFIX/sbin
units=$share/systemd/user
zsh_functions=$share/zsh/site-functions
rpath=" -Wl,-rpath,\${libdir}"
if [[ $PREFIX == /usr || $PREFIX == /usr/local ]]; then
    helpers=$(realpath /sbin) # mount looks nowhere else.
    units=$PREFIX/lib/systemd/user
    rpath=
fi
if [[ $PREFIX == /usr && -e /etc/debian_version ]]; then
    zsh_functions=$share/zsh/vendor-completions
fi
helpers=${HELPERDIR:-$helpers}

# make_directory PATH: adds those that were absent to `made`.
make_directory() {
    [[ $1 && ! -d $DESTDIR$1 ]] || return 0
    make_directory "${1%/*}"
    mkdir "$DESTDIR$1"
    made+=("$1/")
}

# Notes a path before it is written, so that an installation that fails halfway can be removed.
prepare() {
    make_directory "${manifest%/*}"
    make_directory "${1%/*}"
    printf '%s\n' "${made[@]}" "$1" >>"$DESTDIR$manifest"
    made=()
}

# put MODE DIRECTORY FILE...
put() {
    local file
    for file in "${@:3}"; do
        prepare "$2/${file##*/}"
    done
    install -m "$1" -t "$DESTDIR$2" "${@:3}"
}

# fill MODE PATH TEMPLATE
fill() {
    prepare "$2"
    sed -e "s|@PREFIX@|$PREFIX|g; s|@LIBDIR@|$LIBDIR|g; s|@RPATH@|$rpath|g" \
        -e "s|@VERSION@|$VERSION|g; s|@STORE_LIBS@|$STORE_LIBS|g" "$3" |
        install -m "$1" /dev/fd/0 "$DESTDIR$2"
}

install_files() {
    local built=$BUILD/package section made=()
    [[ -z $DESTDIR ]] || mkdir -p "$DESTDIR"
    put 755 "$PREFIX/bin" "$BUILD/cellfs"
    put 644 "$PREFIX/include/cellfs" store/{cellfs,coprocessor}.h
    put 644 "$LIBDIR" "$built/libcellfs.a" "$built/$SONAME"
    prepare "$LIBDIR/libcellfs.so"
    ln -sf "$SONAME" "$DESTDIR$LIBDIR/libcellfs.so"
    fill 644 "$LIBDIR/pkgconfig/cellfs.pc" $here/cellfs.pc
    fill 755 "$helpers/mount.fuse.cellfs" $here/mount-helper.sh
    fill 755 "$helpers/umount.fuse.cellfs" $here/umount-helper.sh
    fill 644 "$units/cellfs@.service" $here/cellfs@.service
    for section in 1 3 8; do
        put 644 "$share/man/man$section" "$built"/manuals/*."$section"
    done
    put 644 "$share/bash-completion/completions" "$built/manuals/cellfs"
    put 644 "$zsh_functions" "$built/manuals/_cellfs"
    put 644 "$share/doc/cellfs" README.md CHANGELOG.md LICENSE
    put 644 "$share/doc/cellfs/docs" docs/*.md
    put 644 "$share/doc/cellfs/docs/examples" docs/examples/*
}

# The manifest goes after the files, so that a run without the right to remove one can be repeated.
remove_files() {
    local path files=() directories=()
    while IFS= read -r path; do
        if [[ $path == */ ]]; then
            directories=("$DESTDIR$path" "${directories[@]}")
        else
            files+=("$DESTDIR$path")
        fi
    done <"$DESTDIR$manifest"
    rm -f -- "${files[@]}"
    rm -- "$DESTDIR$manifest"
    for path in "${directories[@]}"; do
        [[ ! -d $path ]] || rmdir --ignore-fail-on-non-empty -- "$path"
    done
}

if [[ -e $DESTDIR$manifest ]]; then
    remove_files
elif [[ $1 == uninstall ]]; then
    echo "make install has put nothing under $DESTDIR$PREFIX." >&2
    exit 0
fi
if [[ $1 == install ]]; then
    install_files
fi
if [[ -z $DESTDIR && -z $rpath ]] && ((EUID == 0)); then
    /sbin/ldconfig
fi
if [[ $1 == install && -z $DESTDIR ]]; then
    echo "Installed cellfs $VERSION under $PREFIX."
    [[ $helpers -ef /sbin ]] || echo "/etc/fstab needs the helpers in /sbin; they are in $helpers."
fi
