#!/bin/bash
# mount.fuse.cellfs STORE DIR [-sfnv] [-o OPTIONS] [-t TYPE]: run by mount(8), whose exit statuses
# it uses.
set -euo pipefail
PATH=/usr/sbin:/usr/bin:/sbin:/bin

# refuse STATUS MESSAGE
refuse() {
    echo "mount.fuse.cellfs: $2" >&2
    exit "$1"
}

usage='usage: mount.fuse.cellfs STORE DIR [-sfnv] [-o OPTIONS]'
(($# >= 2)) || refuse 1 "$usage"
store=$1 directory=$2
shift 2

given='' sloppy=false fake=false
while getopts :sfnvo:t:N: flag; do
    case $flag in
    o) given+=$OPTARG, ;;
    s) sloppy=true ;;
    f) fake=true ;;
    n | v | t) ;;
    N) refuse 1 'cannot mount in another namespace; run mount under nsenter' ;;
    *) refuse 1 "$usage" ;;
    esac
done
((OPTIND > $#)) || refuse 1 "$usage"

options='' noted=x-cellfs nofail=false
# A value in quotes may hold commas.
while [[ $given =~ ^(([^,\"]|\"[^\"]*\")*),(.*) ]]; do
    option=${BASH_REMATCH[1]} given=${BASH_REMATCH[3]}
    case $option in
    ro | rw | allow_other | memory=*) options+=${options:+,}$option ;;
    nofail) nofail=true ;;
    _netdev) noted+=,$option ;;
    remount) refuse 1 'cannot remount; unmount, and mount again' ;;
    # These are for mount and systemd.
    '' | defaults | auto | noauto | user | user=* | users | nouser | owner | group) ;;
    [xX]-* | comment=*) ;;
    # Whatever these say, a mount has no programs, devices or access times, and checks its modes.
    exec | noexec | suid | nosuid | dev | nodev | async | default_permissions) ;;
    atime | diratime | relatime | strictatime | lazytime | noatime | nodiratime | norelatime) ;;
    *) $sloppy || refuse 1 "there is no mount option '$option'; see mount.fuse.cellfs(8)" ;;
    esac
done
[[ -z $given ]] || refuse 1 "a quote is not closed in '${given%,}'"

as_owner=()
if [[ $store != *://* ]]; then
    # Its disk may be missing, and a new store must not take its place.
    if [[ ! -d $store ]]; then
        ! $nofail || exit 0
        refuse 32 "there is no directory $store; for a new store, make it first"
    fi
    # Only its owner can open a store.
    owner=$(stat --dereference --format=%u -- "$store")
    if ((EUID == 0 && owner != 0)); then
        account=$(getent passwd "$owner") || refuse 32 "$store belongs to $owner, who has no account"
        IFS=: read -r _ _ _ group _ <<<"$account"
        as_owner=(setpriv --reuid="$owner" --regid="$group" --init-groups --reset-env)
    fi
fi

has_mount() {
    findmnt --types "$1" --mountpoint "$directory" >/dev/null
}

# Until an automount is done, only the automounter's process group may look at the directory. A
# daemon in the background leaves that group, and would wait for its own mount.
mount_from_this_group() {
    local messages daemon
    messages=$(mktemp)
    (cd / && exec "$@" --foreground -- "$store" "$directory") </dev/null &>"$messages" &
    daemon=$!
    while kill -0 "$daemon" 2>/dev/null && ! has_mount fuse.cellfs; do
        sleep 0.05
    done
    cat "$messages" >&2
    rm "$messages"
    has_mount fuse.cellfs || wait "$daemon"
}

! $fake || exit 0
command=("${as_owner[@]}" '@PREFIX@/bin/cellfs' mount --options="$options")
if has_mount autofs; then
    mount_from_this_group "${command[@]}"
else
    "${command[@]}" -- "$store" "$directory"
fi || exit $(($? == 2 ? 1 : 32))

# Root's umount looks for our helper only if the mount has an entry in libmount's own table.
((EUID != 0)) || mount --internal-only --fake --types fuse.cellfs --options "$noted" -- "$store" "$directory" || true
