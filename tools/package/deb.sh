#!/usr/bin/env bash
# Makes BUILD/cellfs_VERSION_ARCHITECTURE.deb. Run by rules.mk, which puts its settings in the
# environment. It needs no root.
set -euo pipefail
umask 022

work=$BUILD/package/deb
root=$work/debian/cellfs # Where dpkg-shlibdeps expects a package's files.
docs=$root/usr/share/doc/cellfs
libraries=/usr/lib/$(dpkg-architecture --query DEB_HOST_MULTIARCH)
architecture=$(dpkg --print-architecture)
package=$BUILD/cellfs_${VERSION}_$architecture.deb
# Their code is part of the program, so their notices go with it.
built_in=(libmruby-dev libxxhash-dev)

rm -rf "$work"
DESTDIR=$root PREFIX=/usr LIBDIR=$libraries HELPERDIR='' tools/package/install.sh install
rm -r "$root/usr/lib/cellfs" "$docs/LICENSE" # dpkg has a manifest, and Debian the licence.
strip --strip-unneeded "$root/usr/bin/cellfs" "$root$libraries/$SONAME"
strip --strip-debug --enable-deterministic-archives "$root$libraries/libcellfs.a"
mv "$docs/CHANGELOG.md" "$docs/changelog"
gzip -9n "$docs/changelog" "$root"/usr/share/man/man?/*
{
    echo 'cellfs is under the Apache License 2.0: see /usr/share/common-licenses/Apache-2.0.'
    for name in "${built_in[@]}"; do
        printf '\nIt contains code from %s, under these terms:\n\n' "$name"
        cat "/usr/share/doc/$name/copyright"
    done
} >"$docs/copyright"

mkdir "$root/DEBIAN"
echo "libcellfs ${SONAME#*.so.} cellfs (>= $VERSION)" >"$root/DEBIAN/shlibs"
echo 'activate-noawait ldconfig' >"$root/DEBIAN/triggers"
printf 'Source: cellfs\n\nPackage: cellfs\nArchitecture: any\n' >"$work/debian/control"
depends=$(cd "$work" && dpkg-shlibdeps -O debian/cellfs/{usr/bin/cellfs,"${libraries#/}/$SONAME"})
sources=$(dpkg-query --show --showformat='${source:Package} (= ${source:Version}), ' "${built_in[@]}")
(cd "$root" && find . -path ./DEBIAN -prune -o -type f -printf '%P\0' | sort -z | xargs -0 md5sum) \
    >"$root/DEBIAN/md5sums"
cat >"$root/DEBIAN/control" <<CONTROL
Package: cellfs
Version: $VERSION
Architecture: $architecture
Maintainer: cellfs maintainers <cellfs@example.invalid>
Installed-Size: $(du -sk --apparent-size --exclude=DEBIAN "$root" | cut -f1)
Depends: ${depends#shlibs:Depends=}, fuse3
Built-Using: ${sources%, }
Section: database
Priority: optional
Description: HBase's wide-column tables as a file system
 A cell is a file, and each save adds a version to a local store. The same
 tables answer HBase's shell, its Java and Thrift clients, and Phoenix's SQL.
 .
 This package has the program, its helpers for fstab, and the C library.
CONTROL

# gzip, because every dpkg reads it, and it is the quickest of those.
dpkg-deb --root-owner-group -Zgzip -z6 --build "$root" "$package" >/dev/null
rm -rf "$work"
echo "Made $package"
