#!/usr/bin/env bats
# Installs for real, each test in a private copy of this machine: see machine.sh.
# shellcheck disable=SC2016

load helpers

setup() {
    local disk=$BATS_TEST_TMPDIR/disk pid
    ((EUID == 0)) || skip 'a private copy of the machine needs root'
    mkdir "$disk"
    unshare --mount --pid --fork mount -t tmpfs tmpfs "$disk" || skip 'may not mount in a namespace'
    coproc MACHINE { exec "$BATS_TEST_DIRNAME/machine.sh" "$disk" 3>&-; }
    KEEPER=$! KEEPER_INPUT=${MACHINE[1]}
    read -r pid <&"${MACHINE[0]}"
    ENTER=(nsenter --target "$pid" --mount --pid --root --wd)
    ROOT=/proc/$pid/root
    cp "$BATS_TEST_DIRNAME"/{job.sh,service.py} "$DEB" "$ROOT/tmp"
    example_program >"$ROOT/tmp/example.c"
    chmod a+rX "$ROOT"/tmp/*
    # This machine may have cellfs already.
    [[ ! -e /usr/local/lib/cellfs/manifest ]] || make_as root uninstall
    [[ ! -e /usr/bin/cellfs ]] || as root 'dpkg --purge cellfs'
}

teardown() {
    [[ ${KEEPER:-} ]] || return 0
    exec {KEEPER_INPUT}>&-
    wait "$KEEPER"
}

# as USER SCRIPT: runs it in the machine, in that user's home.
as() {
    timeout 120 "${ENTER[@]}" setpriv --reuid="$1" --regid="$1" --init-groups --reset-env \
        bash -e -o pipefail -c "cd; export CFLAGS='$CFLAGS' LC_ALL=C.UTF-8; $2" 3>&-
}

# The clone is there only for the one command, so nothing that is installed can rely on it.
# make_as USER ARGUMENTS
make_as() {
    cp -a "$CLONE" "$ROOT/tmp/clone"
    as root "chown -R $1 /tmp/clone"
    local status=0
    as "$1" "make -C /tmp/clone $2" || status=$?
    rm -r "$ROOT/tmp/clone"
    return "$status"
}

# Without dpkg's database and triggers, which one test is enough for.
unpack_package() {
    as root 'dpkg-deb --fsys-tarfile /tmp/*.deb | tar -xC / --keep-directory-symlink'
}

# run_job USER [SETTINGS]
run_job() {
    as "$1" "${2:-:}"'; cd "$(mktemp -d)"; cp /tmp/example.c .; /tmp/job.sh'
}

# Lists wherever an installation for the whole machine writes.
system_files() {
    as root 'cd /usr; find local/ -maxdepth 4; ls -A bin sbin include lib lib/*-linux-*/{,pkgconfig} lib/systemd/user \
        share share/{doc,man/man?,bash-completion/*,zsh/*}; ldconfig -p'
}

# fstab LINE...
fstab() {
    printf '%s\n' "$@" >"$ROOT/etc/fstab"
}

assert_mounts() {
    assert_equal "$(as root 'findmnt --noheadings --list --types fuse.cellfs --output TARGET || true')" \
        "$(printf '%s\n' "$@")"
}

# service start|stop
service() {
    as tester "python3 -I /tmp/service.py /usr/lib/systemd/user/cellfs@.service db $1"
}

@test "make install serves root and a user, and make uninstall leaves nothing" {
    system_files >"$BATS_TEST_TMPDIR/before"
    make_as root install
    assert_equal "$(as tester 'command -v cellfs')" /usr/local/bin/cellfs
    run_job root
    run_job tester
    fstab '/home/store /home/db fuse.cellfs defaults 0 0'
    as root 'mkdir /home/{store,db}; mount /home/db; test -d /home/db/default; umount /home/db'
    make_as root uninstall
    system_files | diff "$BATS_TEST_TMPDIR/before" -
}

@test "a user installs at home without root, and uninstalls" {
    before=$(as tester 'find . | sort')
    make_as tester 'install PREFIX=$HOME/.local'
    run -2 make_as tester install
    assert_output --partial 'use sudo'
    run -2 make_as root 'uninstall PREFIX=/home/tester/.local'
    assert_output --partial 'run this as that user'
    run_job tester 'export PATH=~/.local/bin:$PATH PKG_CONFIG_PATH=~/.local/lib/pkgconfig'
    make_as tester 'uninstall PREFIX=$HOME/.local'
    assert_equal "$(as tester 'find . | sort')" "$before"
}

@test "the package serves root and a user, and removing it leaves nothing" {
    system_files >"$BATS_TEST_TMPDIR/before"
    as root 'dpkg --path-include="/usr/share/*" --install /tmp/*.deb'
    assert_equal "$(as root 'dpkg --verify cellfs')" ''
    run_job root
    run_job tester
    as tester 'zsh -fc "ls \$^fpath/_cellfs(N)" | grep -q _cellfs'
    as root 'dpkg --remove cellfs'
    system_files | diff "$BATS_TEST_TMPDIR/before" -
}

@test "fstab: mount -a takes the usual options, and umount waits for the store" {
    unpack_package
    as root 'mkdir /home/{"a store",a,b{,.store},c{,.store},d}'
    fstab '/home/a\040store /home/a fuse.cellfs defaults,_netdev,noatime,x-systemd.after=a.service,comment=x,memory=8M 0 0' \
        '/home/b.store /home/b fuse.cellfs ro,nofail,allow_other,nosuid,nodev,noexec 0 0' \
        '/home/c.store /home/c fuse.cellfs noauto,x-systemd.automount 0 0' \
        '/home/absent /home/d fuse.cellfs nofail 0 0'
    as root 'mount -a; mount -a'
    assert_mounts /home/a /home/b
    assert [ ! -e "$ROOT/home/absent" ]
    as root 'mkdir -p /home/a/default/t/r; echo kept >/home/a/default/t/r/f:a'
    run -1 as root 'mkdir /home/b/default/t'
    assert_output --partial 'Read-only'
    as tester 'ls /home/b/default'
    run -2 as tester 'ls /home/a/default'

    as root 'mount /home/c; umount /home/b /home/c; umount /home/a; test ! -e "/home/a store/socket"'
    assert_mounts
    assert_equal "$(as root 'mount /home/a; cat /home/a/default/t/r/f:a')" kept
}

@test "fstab: a user mounts and unmounts, and root mounts a user's store as that user" {
    unpack_package
    as tester 'mkdir store db'
    fstab '/home/tester/store /home/tester/db fuse.cellfs noauto,user 0 0'
    as tester 'mount ~/db; mkdir -p db/default/t/r; echo mine >db/default/t/r/f:a; umount ~/db; test ! -e store/socket'
    assert_mounts
    as root 'mount /home/tester/db'
    assert_equal "$(as tester 'cat db/default/t/r/f:a')" mine
    as root 'umount /home/tester/db; test ! -e /home/tester/store/socket'
    assert_mounts
    assert_equal "$(as root 'find /home/tester ! -user tester')" ''
}

@test "unmount says who may, and what a machine without /etc/mtab needs" {
    unpack_package
    as root 'cellfs mount /home/store /home/db'
    run -1 as tester 'cellfs unmount /home/db/'
    assert_output --partial 'only its owner or root'
    as tester 'cellfs mount store db'
    as root 'rm -f /etc/mtab'
    run -1 as tester 'cellfs unmount db'
    assert_output --partial 'ln -s /proc/self/mounts /etc/mtab'
    as root 'cellfs unmount /home/tester/db/; cellfs unmount /home/db'
    assert_mounts
}

@test "fstab: what cannot be done is refused with its reason" {
    unpack_package
    as root 'mkdir /home/{store,db}'
    mount='mount -t fuse.cellfs /home/store /home/db'
    run -1 as root "$mount -o sync"
    assert_output --partial "no mount option 'sync'"
    run -1 as root "$mount -o memory=lots"
    assert_output --partial 'no usable size'
    run -32 as root 'mount -t fuse.cellfs /home/absent /home/db'
    assert_output --partial 'no directory /home/absent'
    as root "$mount --fake"
    assert_mounts

    as root "$mount -s -o fast"
    run -1 as root 'mount -o remount,ro /home/db'
    assert_output --partial 'cannot remount'
    run -32 as root 'cd /home/db; umount /home/db'
    assert_output --partial busy
    assert_mounts /home/db
    as root 'cd /home/db; umount --lazy /home/db'
    assert_mounts
}

@test "fstab: under an automount, the daemon stays in the automounter's process group" {
    unpack_package
    # Not every kernel has autofs, so findmnt only says that it is there.
    printf '%s\n' '#!/bin/sh' '[ "$2" = autofs ] || exec /bin/findmnt "$@"' >"$ROOT/usr/sbin/findmnt"
    as root 'chmod +x /usr/sbin/findmnt; mkdir /home/{store,db}'
    run -1 as root 'mount -t fuse.cellfs -o memory=lots /home/store /home/db'
    assert_output --partial 'no usable size'
    as root 'mount -t fuse.cellfs /home/store /home/db
        test "$(ps -o pgid= "$(cellfs status /home/db --json | jq .pid)")" = "$(ps -o pgid= $$)"
        umount /home/db; test ! -e /home/store/socket'
    assert_mounts
}

@test "fstab: root's umount runs the helper, also with no options, and leaves no note behind" {
    unpack_package
    as root 'mkdir /home/{store,db}; mount -t fuse.cellfs /home/store /home/db'
    run -0 as root 'LIBMOUNT_DEBUG=cxt umount /home/db'
    assert_output --regexp 'umount\.fuse\.cellfs +\.\.\. found'
    as root 'test ! -e /home/store/socket; ! grep /home/db /run/mount/utab'
}

@test "fstab: umount clears a mount whose daemon died" {
    unpack_package
    as root 'mkdir /home/{store,db}; mount -t fuse.cellfs /home/store /home/db'
    as root 'kill -KILL "$(cellfs status /home/db --json | jq .pid)"'
    wait_until not as root 'stat --file-system /home/db &>/dev/null'
    as root 'umount /home/db'
    assert_mounts
}

@test "the unit is ready once it has mounted, and stopping unmounts, also when busy" {
    unpack_package
    service start
    as tester 'mkdir -p db/default/t/r; echo kept >db/default/t/r/f:a'
    service stop
    assert_mounts
    assert [ ! -e "$ROOT/home/tester/.local/share/cellfs/db/socket" ]

    as tester 'mkdir -p .config/cellfs; printf "%s\n" "DIR=$HOME/my tables" OPTIONS=ro >.config/cellfs/db.conf'
    service start
    assert_equal "$(as tester 'cat "my tables/default/t/r/f:a"')" kept
    run -1 as tester 'mkdir "my tables/default/u"'
    as tester 'cd "my tables"; sleep infinity &>/dev/null &'
    service stop
    assert_mounts
    as tester 'test ! -e .local/share/cellfs/db/socket; cellfs check .local/share/cellfs/db'
}

@test "the unit does not become ready if it cannot mount" {
    unpack_package
    as tester 'touch db'
    run -1 service start
    assert_output --partial 'is a file'
}
