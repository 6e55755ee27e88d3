#!/bin/bash
# umount.fuse.cellfs DIR [-flnrv] [-t TYPE]: run by umount(8), which by itself would return before
# the daemon has put everything on disk.
set -euo pipefail
PATH=/usr/sbin:/usr/bin:/sbin:/bin

refuse() {
    echo "umount.fuse.cellfs: $1" >&2
    exit 1
}

usage='usage: umount.fuse.cellfs DIR [-flnrv]'
[[ ${1:--} != -* ]] || refuse "$usage"
directory=$1
shift

impatience=()
while getopts :flnrvt:N: flag; do
    case $flag in
    f | l) impatience+=("-$flag") ;;
    n | r | v | t) ;;
    N) refuse 'cannot unmount in another namespace; run umount under nsenter' ;;
    *) refuse "$usage" ;;
    esac
done

# These ask not to wait for the daemon.
((${#impatience[@]} == 0)) || exec umount --internal-only "${impatience[@]}" -- "$directory"
'@PREFIX@/bin/cellfs' unmount -- "$directory" || exit 32
