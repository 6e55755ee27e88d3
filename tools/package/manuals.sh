#!/usr/bin/env bash
# manuals.sh CELLFS DIRECTORY: fills the directory with man pages and completion. They are made
# from the program's own help and from docs/, so that there is no copy to keep.
set -euo pipefail

cellfs=$1 out=$2
here=$(dirname "$0")
version=$("$cellfs" --version)

# convert PROGRAM ARGUMENT...
convert() {
    awk -v version="$version" -v out="$out" -f "$here/roff.awk" -f "$here/$1" "${@:2}"
}

rm -rf "$out"
mkdir -p "$out"
"$cellfs" --help >"$out/help"
for command in $("$cellfs" --help | sed -n 's/^  cellfs \([a-z]\+\) .*/\1/p'); do
    "$cellfs" "$command" --help >>"$out/help"
done
convert commands.awk "$out/help"
rm "$out/help"
grep -v '^# shellcheck shell' "$here/completion.bash" >>"$out/cellfs"

convert markdown.awk -v name=libcellfs -v section=3 -v summary='use a cellfs store from C' \
    -v heading='# The C library' "$here/../../docs/library.md" >"$out/libcellfs.3"
convert markdown.awk -v name=mount.fuse.cellfs -v section=8 -v summary='mount cellfs from fstab' \
    -v heading='## fstab' "$here/../../docs/install.md" >"$out/mount.fuse.cellfs.8"
