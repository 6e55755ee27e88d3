#!/usr/bin/env bats
# What survives the daemon's death, at each DURABILITY.
# shellcheck disable=SC2016 # Inner shells expand the quoted scripts.

load helpers

set_durability() {
    echo "DURABILITY=$1" >"$T/.schema"
    assert_contains "$(<"$T/.ctl")" "DURABILITY=$1"
}

make_every_kind_of_change() {
    echo one >"$R/f:a"
    echo two >"$R/f:a"
    echo three >>"$R/f:a"
    echo x >"$R/f:gone"
    rm "$R/f:gone"
    echo 5 >"$R/.incr/f:n"
    echo 'incr f:n 2; put g:b y' >"$R/.mutate"
    put s f:a 100 moved
    mv "$T/s" "$T/u"
    mkdir "$T/empty"
}

assert_every_change_kept() {
    assert_listing "$T" empty r u
    assert_history "$R/f:a" one two $'two\nthree'
    assert_history "$R/f:gone" 'x (deleted)'
    assert_history "$R/f:n" 5 7
    assert_lines "$R/g:b" y
    assert_lines "$T/u/.versions/f:a/100" moved
}

@test "SYNC_WAL, the default, keeps whatever was closed, over repeated crashes" {
    assert_contains "$(<"$T/.ctl")" DURABILITY=SYNC_WAL
    make_every_kind_of_change
    crash_and_remount
    assert_every_change_kept
    crash_and_remount
    assert_every_change_kept
}

@test "FSYNC_WAL syncs the log for every commit" {
    set_durability FSYNC_WAL
    before=$(stat_of "$MNT" log_syncs)
    make_every_kind_of_change
    assert [ "$(stat_of "$MNT" log_syncs)" -ge $((before + 10)) ]
    crash_and_remount
    assert_every_change_kept
    assert_contains "$(<"$T/.ctl")" DURABILITY=FSYNC_WAL
}

@test "ASYNC_WAL keeps what came before an fsync" {
    set_durability ASYNC_WAL
    make_every_kind_of_change
    sync "$R/f:a"
    crash_and_remount
    assert_every_change_kept
}

@test "SKIP_WAL logs nothing, and keeps what came before a flush" {
    set_durability SKIP_WAL
    before=$(stat_of "$MNT" log_bytes)
    make_every_kind_of_change
    assert_equal "$(stat_of "$MNT" log_bytes)" "$before"
    ctl flush
    crash_and_remount
    assert_every_change_kept
}

@test "the weaker levels lose nothing at an unmount" {
    for level in SKIP_WAL ASYNC_WAL; do
        ctl truncate
        mkdir "$R"
        set_durability "$level"
        make_every_kind_of_change
        remount
        assert_every_change_kept
    done
}

@test "the log is synced soon after a write, unasked" {
    has_synced_since() {
        (($(stat_of "$MNT" log_syncs) > $1))
    }
    sync "$R"
    before=$(stat_of "$MNT" log_syncs)
    echo x >"$R/f:a"
    wait_until has_synced_since "$before"
}

@test "changes that were flushed are not replayed on top of themselves" {
    mkdir -p "$MNT/default/other/r"
    echo unflushed >"$MNT/default/other/r/f:a"
    make_every_kind_of_change
    ctl flush
    crash_and_remount
    assert_every_change_kept
    assert_history "$MNT/default/other/r/f:a" unflushed
}

@test "a save that a crash cuts off leaves the old value" {
    echo old >"$R/f:a"
    py '
os.write(os.open(args[0], os.O_WRONLY | os.O_TRUNC), b"half of a")
os.kill(int(args[1]), 9)
try:
    while True:
        os.statvfs(args[0])
except OSError:
    pass' "$R/f:a" "$(daemon_pid "$MNT")"
    mount_store
    assert_history "$R/f:a" old
}

@test "a crash amid writes keeps each acknowledged change, and no half of one" {
    remount -o memory=1M
    echo 'incr f:n 0; incr g:n 0' >"$R/.mutate"
    PADDING=$(repeat x 4000) bash -c '
        while echo "incr f:n; incr g:n; put h:padding $PADDING" >"$R/.mutate"; do
            echo >>acknowledged
        done' 3>&- &
    writer=$!
    has_flushed() {
        (($(stat_of "$MNT" flushes) >= 6))
    }
    wait_until has_flushed
    kill_daemon
    wait "$writer"
    mount_store
    unacknowledged=$(($(<"$R/f:n") - $(wc -l <acknowledged)))
    assert_regex "$unacknowledged" '^[01]$'
    assert_lines "$R/g:n" "$(<"$R/f:n")"
}

@test "a log that ends in a torn record gives up that record alone" {
    echo whole >"$R/f:a"
    echo torn-record >"$R/f:a"
    kill_daemon
    log=$(grep -l torn-record "$STORE"/*.log)
    truncate -s "$(grep -abo torn-record "$log" | cut -d : -f 1)" "$log"
    mount_store
    echo later >"$R/f:a"
    crash_and_remount
    assert_history "$R/f:a" whole later
}

@test "a damaged file is an error, never a wrong value" {
    echo 'f COMPRESSION=NONE' >"$T/.schema"
    echo precious >"$R/f:a"
    cellfs unmount "$MNT"
    perl -i -pe s/precious/specious/ "$STORE"/*.cells
    mount_store
    assert_errno EIO 'open(args[0]).read()' "$R/f:a"
    assert_last_error .cells
}
