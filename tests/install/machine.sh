#!/usr/bin/env bash
# machine.sh DIRECTORY: becomes a private copy of this machine, with a user named `tester` and
# without $CHECKOUT. It prints its process id when it is ready, and lasts until its stdin ends.
# Its changes, mounts and processes then vanish. Needs root.
set -euo pipefail

if [[ $$ != 1 ]]; then
    exec unshare --mount --propagation private --pid --fork --kill-child "$0" "$@"
fi
read -r pid _ </proc/self/stat # As it is known outside.

mount -t tmpfs tmpfs "$1"
cd "$1"
mkdir changes work root
mount -t overlay -o lowerdir=/,upperdir=changes,workdir=work overlay root
cd root
mount -t proc proc proc
for directory in dev run tmp home; do
    mount -t tmpfs -o mode=755 tmpfs $directory
done
chmod 1777 tmp
[[ ! -d .$CHECKOUT ]] || mount -t tmpfs tmpfs ".$CHECKOUT"
cp -a /dev/{null,zero,urandom,fuse,fd,stdin,stdout,stderr} dev
chmod 666 dev/fuse

# Not chroot, under which mount would see the mounts outside.
mkdir run/old
pivot_root . run/old
cd /
umount --lazy /run/old

: >/etc/fstab
: >/etc/fuse.conf
rm -f /var/lib/man-db/auto-update # Or dpkg would index every man page.
useradd --create-home --no-log-init tester
echo "$pid"
cat >/dev/null # A child, so that bash reaps the daemons meanwhile.
exit
