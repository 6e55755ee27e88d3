#!/usr/bin/env bats
# The command line: usage, mount, unmount and status.
# shellcheck disable=SC2016,SC2154 # Inner shells expand the quoted scripts; `run` sets stderr.

load helpers

setup() {
    prepare_test
}

mount_with_cell() {
    mount_store
    mkdir "$T" "$R"
    echo kept >"$R/f:a"
}

# assert_exit STATUS MESSAGE ARGUMENT...: cellfs says it on stderr, and nothing on stdout.
assert_exit() {
    run "-$1" --separate-stderr cellfs "${@:3}"
    assert_output ''
    assert_contains "$stderr" "$2"
}

# Runs a script with an empty /dev of its own.
with_empty_dev() {
    local unshare=(unshare --mount)
    ((EUID == 0)) || unshare+=(--map-root-user)
    "${unshare[@]}" mount -t tmpfs none /dev || skip 'mount namespaces are not available'
    run "${unshare[@]}" sh -c "mount -t tmpfs none /dev && $1"
}

@test "--help and --version print on stdout" {
    run -0 --separate-stderr cellfs --help
    assert_contains "$output" 'cellfs mount STORE DIR' 'cellfs unmount DIR' 'cellfs status STORE'
    assert_equal "$stderr" ''
    run -0 --separate-stderr cellfs --version
    assert_output --regexp '^cellfs [0-9]+\.[0-9]+\.[0-9]+$'
    for command in mount unmount status; do
        run -0 --separate-stderr cellfs "$command" --help
        assert_line --index 0 --partial "Usage: cellfs $command"
    done
}

@test "wrong usage exits 2 and makes nothing" {
    assert_exit 2 'Usage:'
    assert_exit 2 "no command 'frobnicate'" frobnicate
    assert_exit 2 'missing DIR' mount "$STORE"
    assert_exit 2 'missing STORE' mount '' "$MNT"
    assert_exit 2 'unexpected argument extra' mount "$STORE" "$MNT" extra
    assert_exit 2 'no option --nope' mount "$STORE" "$MNT" --nope
    assert_exit 2 'no option -x' mount "$STORE" "$MNT" -xf
    assert_exit 2 'takes no value: --json=1' status "$STORE" --json=1
    assert_exit 2 'a value must follow' mount "$STORE" "$MNT" -o
    assert_exit 2 "no mount option 'fast'" mount "$STORE" "$MNT" -o ro,fast
    for size in '' lots 0 12 -5M 99999999999T; do
        assert_exit 2 'memory=256M' mount "$STORE" "$MNT" -o "memory=$size"
    done
    assert_exit 2 'missing DIR' unmount
    assert_exit 2 'missing STORE' status
    assert_absent "$STORE"
    assert_absent "$MNT"
}

@test "output that cannot be written exits 1" {
    run -1 sh -c '"$CELLFS" --help >/dev/full'
    assert_output --partial 'cannot write'
}

@test "a closed stdin, stdout or stderr is not taken for the daemon's socket" {
    "$CELLFS" mount "$STORE" "$MNT" 2>&-
    mkdir "$T" "$R"
    echo kept >"$R/f:a"
    run -1 sh -c '"$CELLFS" export "$STORE" t >&-'
    assert_output --partial 'cannot write'
    for command in 'sql "$STORE"' 'shell "$STORE"' 'import "$STORE" t'; do
        run -1 timeout 60 sh -c "\"\$CELLFS\" $command <&-"
        assert_output --partial 'cannot read stdin'
    done
}

@test "a terminal is sent nothing that it would obey, in data or in messages" {
    printf 'id,a\n1,杭\e\xC2\x9B\xE2\x80\xAE州\n' | cellfs import "$STORE" t
    for command in 'export "$STORE" t' "sql \"\$STORE\" 'SELECT * FROM \"t\"' --format csv" \
        "status $(printf '杭\e\xC2\x9B\xE2\x80\xAE州')"; do
        run env SHELL=/bin/sh script --quiet --command "\"\$CELLFS\" $command" /dev/null </dev/null
        assert_output --partial '杭\x1B\xC2\x9B\xE2\x80\xAE州'
    done
}

@test "mount makes an absent store and directory, and says so once" {
    assert_exit 0 'made a new store' mount a/b/store c/d/mnt
    assert_listing c/d/mnt default
    cellfs unmount c/d/mnt/
    assert_listing c/d/mnt
    run -0 cellfs mount a/b/store c/d/mnt
    assert_output ''
}

@test "unmount ends the daemon, and the store is whole on disk" {
    mount_with_cell
    pid=$(daemon_pid "$MNT")
    run -0 cellfs unmount "$MNT"
    assert_output ''
    assert has_ended "$pid"
    refute is_mounted "$MNT"
    cp -r "$STORE" copy
    cellfs mount copy "$MNT"
    assert_lines "$R/f:a" kept
}

@test "unmount of what is not mounted exits 1" {
    mkdir plain
    assert_exit 1 'no store is mounted' unmount plain
    assert_exit 1 'no store is mounted' unmount absent
}

@test "a busy mount stays mounted and usable" {
    mount_with_cell
    exec 8<"$R/f:a"
    assert_exit 1 'stays mounted' unmount "$MNT"
    exec 8<&-
    assert_lines "$R/f:a" kept
}

@test "a second mount of one store is refused, and names the first" {
    mount_with_cell
    assert_exit 1 "already mounted at $MNT" mount "$STORE" second
    assert_absent second
    assert_exit 1 "already mounted at $MNT" mount "$STORE" "$MNT"
    assert_lines "$R/f:a" kept
}

@test "another store cannot be mounted over a live mount" {
    mount_with_cell
    assert_exit 1 'already mounted' mount other "$MNT"
    assert_absent other
    assert_lines "$R/f:a" kept
}

@test "of mounts that race for one store, exactly one wins" {
    in_parallel '"$CELLFS" mount "$STORE" m'{1,2,3}' || test $? = 1'
    assert_equal "$(test_mounts | wc -l)" 1
}

@test "a directory that is no store is left untouched" {
    mkdir photos foreign garbled
    echo mine >photos/cat.jpg
    sqlite3 foreign/catalog.db 'CREATE TABLE books (title)'
    repeat 'not a database ' 100 >garbled/catalog.db
    for directory in photos foreign garbled; do
        cp -a "$directory" before
        assert_exit 1 "$WORK/$directory" mount "$directory" "$MNT"
        assert_exit 1 "$WORK/$directory" status "$directory"
        diff -r before "$directory"
        rm -r before
    done
    assert_exit 1 'is no cellfs store' mount photos "$MNT"
    assert_absent "$MNT"
}

@test "a store that has lost its catalog is not started afresh" {
    mount_with_cell
    cellfs unmount "$MNT"
    rm "$STORE"/catalog.db*
    cp -a "$STORE" before
    assert_exit 1 'use a backup' mount "$STORE" "$MNT"
    diff -r before "$STORE"
}

@test "a file is neither a store nor a mount point" {
    echo mine >file
    assert_exit 1 "$WORK/file" mount file "$MNT"
    assert_exit 1 'mount on a directory' mount "$STORE" file
    assert_lines file mine
    assert_absent "$STORE"
}

@test "the store and the mount must not lie within each other" {
    assert_exit 1 'within each other' mount outer outer/mnt
    assert_exit 1 'within each other' mount outer/store outer
    assert_exit 1 'within each other' mount outer outer
    assert_absent outer
    cellfs mount outer outer-mnt
    assert_exit 1 'within a mount' mount outer-mnt/store "$MNT"
    assert_listing outer-mnt default
}

@test "mount clears a dead mount" {
    mount_with_cell
    kill_daemon
    assert is_mounted "$MNT"
    mount_store
    assert_equal "$(test_mounts)" "$MNT"
    assert_lines "$R/f:a" kept
}

@test "unmount clears a dead mount" {
    mount_store
    kill_daemon
    cellfs unmount "$MNT"
    refute is_mounted "$MNT"
}

@test "mount -f stays until SIGTERM, then unmounts and exits 0" {
    "$CELLFS" mount -f "$STORE" "$MNT" 3>&- &
    pid=$!
    wait_until test -d "$MNT/default"
    assert_equal "$(daemon_pid "$MNT")" "$pid"
    mkdir "$T"
    echo DURABILITY=SKIP_WAL >"$T/.schema"
    put r f:a kept
    kill -TERM "$pid"
    wait "$pid"
    refute is_mounted "$MNT"
    mount_store
    assert_lines "$R/f:a" kept
}

@test "mount -f exits 0 after unmount" {
    "$CELLFS" mount -f "$STORE" "$MNT" 3>&- &
    pid=$!
    wait_until test -d "$MNT/default"
    cellfs unmount "$MNT"
    wait "$pid"
}

@test "SIGTERM during a save keeps the old value" {
    mount_with_cell
    pid=$(daemon_pid "$MNT")
    py '
import time
fd = os.open(args[0], os.O_WRONLY | os.O_TRUNC)
os.write(fd, b"half of a")
os.kill(int(args[1]), 15)
for _ in range(3000):
    try:
        os.fstatvfs(fd)
    except OSError:
        break
    time.sleep(0.02)' "$R/f:a" "$pid"
    wait_until has_ended "$pid"
    mount_store
    assert_history "$R/f:a" kept
}

@test "fusermount3 -u ends the daemon and loses nothing" {
    mount_with_cell
    pid=$(daemon_pid "$MNT")
    fusermount3 -u "$MNT"
    wait_until has_ended "$pid"
    mount_store
    assert_lines "$R/f:a" kept
}

@test "-o ro reads, and refuses every change" {
    mount_with_cell
    remount -o ro
    assert_lines "$T/.count" 1
    for file in "$R/f:a" "$R/f:new" "$R/.mutate" "$T/.put" "$T/.ctl"; do
        assert_open_fails EROFS "$file"
    done
    refute mkdir "$T/new"
    refute rm "$R/f:a"
    refute mv "$R" "$T/moved"
    assert_history "$R/f:a" kept
    remount -o ro,rw
    echo new >"$R/f:a"
}

@test "-o memory= sets the budget, which is 256 MiB by default" {
    mount_store
    assert_equal "$(stat_of "$MNT" memory_budget_bytes)" $((256 << 20))
    remount -o memory=8M
    assert_equal "$(stat_of "$MNT" memory_budget_bytes)" $((8 << 20))
    remount -o rw,memory=2G
    assert_equal "$(stat_of "$MNT" memory_budget_bytes)" $((2 << 30))
}

@test "a store takes more data than its memory budget" {
    mount_store -o memory=1M
    mkdir "$T"
    seq 40000 | awk '{ printf "%06d\tf:a\t%0100d\n", $1, $1 }' >"$T/.put"
    assert [ "$(stat_of "$MNT" flushes)" -gt 0 ]
    assert_lines "$T/.count" 40000
    assert_lines "$T/000001/f:a" "$(printf %0100d 1)"
}

@test "status describes a mounted store, named by either directory" {
    mount_with_cell
    echo newer >"$R/f:a"
    refute mkdir "$MNT/bad name"
    for name in "$STORE" "$MNT"; do
        run -0 cellfs status "$name"
        assert_contains "$output" "$STORE" "$MNT" 'Compaction' 'Cache' 'HISTORY' 'bad name'
        assert_line --regexp '^t +1 +1 '
        run -0 cellfs status "$name" --json
        assert_equal "$(jq -r '.store, .mounted_at' <<<"$output")" "$STORE"$'\n'"$MNT"
        assert_equal "$(jq -c '.tables[] | [.name, .families, .rows, .cells, .history_versions]' \
            <<<"$output")" '["t",["f"],1,1,1]'
    done
}

@test "status works on an unmounted store, and leaves it free" {
    mount_with_cell
    cellfs unmount "$MNT"
    run -0 cellfs status "$STORE"
    assert_line --regexp '^Mounted at +nowhere$'
    run -0 cellfs status "$STORE" --json
    assert_equal "$(jq -c '[.mounted_at, .tables[0].rows]' <<<"$output")" '[null,1]'
    assert has_ended "$(jq .pid <<<"$output")"
}

@test "status makes no store" {
    mkdir empty
    assert_exit 1 "$STORE" status "$STORE"
    assert_exit 1 'no cellfs store' status empty
    assert_absent "$STORE"
    assert_listing empty
}

@test "paths may have spaces, commas and backslashes, and be too long for a socket" {
    for parent in 'a b' 'a,ro,b' 'a\b "c" 杭州?%41' "$(repeat long- 40)"; do
        cellfs mount "$parent/my store" "$parent/my,mnt"
        mkdir "$parent/my,mnt/default/t"
        run -0 cellfs status "$parent/my,mnt" --json
        assert_equal "$(jq -r '.store, .tables[0].name' <<<"$output")" "$WORK/$parent/my store"$'\nt'
        assert_exit 1 'already mounted' mount "$parent/my store" "$MNT"
        cellfs unmount "$parent/my,mnt"
        assert_listing "$parent/my,mnt"
    done
}

@test "a store with a hash sign in its path is found through its mount" {
    cellfs mount 'store#1' "$MNT"
    run -0 cellfs status "$MNT" --json
    assert_equal "$(jq -r .store <<<"$output")" "$WORK/store#1"
}

@test "sqlite3 reads the catalog of a mounted store" {
    mount_with_cell
    ctl flush
    run -0 sqlite3 -readonly "$STORE/catalog.db" \
        "SELECT namespace, name FROM tables; SELECT name FROM families WHERE name = 'f';
         SELECT count(*) > 0 FROM files; PRAGMA integrity_check"
    assert_output $'default|t\nf\n1\nok'
    echo newer >"$R/f:a"
    ctl flush
    ctl major_compact
    run -0 sqlite3 "$STORE/catalog.db" "SELECT DISTINCT table_name FROM compactions WHERE family = 'f'"
    assert_output t
    mkdir "$MNT/default/later"
    crash_and_remount
    assert_listing "$MNT/default" later t
}

@test "a missing /dev/fuse gets its remedy" {
    with_empty_dev '"$CELLFS" mount "$STORE" "$MNT"'
    assert_failure 1
    assert_contains "$output" '/dev/fuse is missing' 'modprobe fuse'
    assert_absent "$STORE"
}

@test "a closed /dev/fuse gets its remedy" {
    with_empty_dev 'install -m 0 "$CELLFS" /dev/fuse &&
        setpriv --inh-caps=-all --bounding-set=-all "$CELLFS" mount "$STORE" "$MNT"'
    assert_failure 1
    assert_contains "$output" '/dev/fuse is closed' 'chmod 666 /dev/fuse'
    assert_absent "$STORE"
}
