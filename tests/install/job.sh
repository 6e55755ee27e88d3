#!/usr/bin/env bash
# The main job, with whichever cellfs is installed: a mount, files, a query, an import, and a C
# program from example.c. It works in the current directory.
set -euo pipefail

# expect TEXT COMMAND...
expect() {
    diff -u <(printf '%s\n' "$1") <("${@:2}" || echo "failed: ${*:2}")
}

cellfs mount store db
mkdir db/default/people db/default/people/ada
echo London >db/default/people/ada/f:city
expect London cat db/default/people/ada/f:city
printf 'id,city\nalan,Wilmslow\nbob,London\n' | cellfs import store people
expect $'ada\nbob' cat db/default/people/.where/f:city=London/.keys
expect 3 cellfs sql store 'SELECT COUNT(*) FROM "people"'
cellfs unmount db
expect '' echo "$(ls -A db)"
cellfs check store

read -ra flags < <(pkg-config --cflags --libs cellfs)
mkdir program
cc -o program/example example.c "${flags[@]}"
expect London env --chdir=program ./example
expect $'row,f:city\nada,London' eval 'cellfs export program/store people | tr -d "\r"'
expect "cellfs $(pkg-config --modversion cellfs)" cellfs --version
man --where cellfs cellfs-mount libcellfs mount.fuse.cellfs >/dev/null
