#!/usr/bin/env bats
# Wrong addresses, lost replies, and servers that stop, die or hand their regions on.

load helpers

setup() {
    prepare_test
}

given_table() {
    mount_store
    mkdir "$T"
}

# assert_named PART: a command and a mount of STORE fail with PART, each within seconds.
assert_named() {
    assert_refused "$1" timeout 8 "$CELLFS" status "$STORE" || return
    assert_refused "$1" timeout 8 "$CELLFS" mount "$STORE" "$MNT" || return
    not is_mounted "$MNT"
}

has_written() {
    (($(wc -l <written) >= $1))
}

# Waits until the writer has gone on.
await_writes() {
    wait_until has_written $(($(wc -l <written) + 20))
}

@test "a wrong port, an old version and a secured cluster are named within seconds" {
    stand_in old
    assert_named 'too old'
    stand_in secured
    assert_named 'is secured'
    stand_in web
    assert_named 'give the RPC port'
    stand_in silent
    assert_refused 'does not answer within 5 seconds' timeout 8 "$CELLFS" status "$STORE"
    STORE=hbase://localhost:$(sed -n 's/^clientPort=//p' "$CELLFS_CLUSTER_DIR/zoo.cfg") \
        assert_named 'not that of ZooKeeper'
    STORE=hbase://localhost assert_named 'no HOST:PORT'
}

@test "after a lost reply a put is sent again, and an increment says that it is not known" {
    start_proxy
    given_table
    touch lose.Multi
    put r f:n 5
    assert_absent lose.Multi

    touch lose.Multi
    assert_write_fails EIO "$R/.incr/f:n" 1
    assert_last_error 'it is not known whether the write was applied'
    touch lose.Multi
    assert_refused 'it is not known whether' hbase_shell "incr 't', 'r', 'f:n'"
    touch lose.Get lose.Scan
    assert_lines "$R/.incr/f:n" 7
    assert_lines "$T/.keys" r

    touch lose.CreateTable
    assert_refused 'not known whether the cluster made the change' hbase_shell "create 'u', 'f'"
    wait_until hbase_shell "count 'u'"
}

@test "after a lost reply the delete of the newest version is not sent again" {
    start_proxy
    given_table
    hbase_shell "put 't', 'r', 'f:a', 'one', 1" "put 't', 'r', 'f:a', 'two', 2" "put 't', 'r', 'f:a', 'three', 3"
    touch lose.Multi
    run hbase_shell "delete 't', 'r', 'f:a'"
    assert_bytes "$R/f:a" two
    assert_contains "$output" 'it is not known whether'
}

@test "flush is tried again, and names a disabled table" {
    start_proxy
    given_table
    touch lose.FlushRegion
    hbase_shell "flush 't'"
    assert_absent lose.FlushRegion
    ctl disable
    assert_refused 'is disabled' hbase_shell "flush 't'"
}

@test "rows that span several replies arrive whole, also if one is lost" {
    local row column
    start_proxy
    given_table
    for row in a b c; do
        for column in 1 2 3 4 5 6 7; do
            printf '%s\tf:%s\t1\t%s\n' "$row" "$column" "$(repeat "$column" 900000)"
        done
    done >cells
    cat cells >"$T/.put"
    cmp cells "$T/.cells"
    cmp <(sort -s -r -k 1,1 cells) "$T/.reverse/.cells"
    cmp <(head -n 14 cells) "$T/.limit/2/.cells"

    touch spare.Scan lose.Scan
    cmp cells "$T/.cells"
    assert_absent lose.Scan
}

@test "families that are added at once all keep their cells" {
    local family writers=()
    start_proxy
    given_table
    put r f:a f
    touch hold.AddColumn hold.ModifyTable
    for family in g h i; do
        put "$family" "$family:a" x 3>&- &
        writers+=($!)
    done
    wait_until grep -qxE 'AddColumn|ModifyTable' calls
    STORE=hbase://$CELLFS_CLUSTER hbase_shell "put 't', 'theirs', 'j:a', 'x'" "put 't', 'same', 'g:a', 'x'"
    rm hold.AddColumn hold.ModifyTable
    wait "${writers[@]}"
    assert_lines "$T/.keys" g h i r same theirs
}

@test "rmdir keeps a table that gains a row while it is being dropped" {
    start_proxy
    given_table
    touch hold.ModifyTable
    not rmdir "$T" 3>&- &
    wait_until grep -qx ModifyTable calls
    STORE=hbase://$CELLFS_CLUSTER hbase_shell "put 't', 'late', 'f:a', 'x'"
    rm hold.ModifyTable
    wait $!
    put later f:a y
    assert_lines "$T/.keys" late later
}

@test "Ctrl-C frees a call on a stopped server" {
    given_table
    put r f:a x
    STOPPED_PID=$(<"$CELLFS_CLUSTER_DIR/$(first_holder).pid")
    kill -STOP "$STOPPED_PID"
    # 124 is the end by the first signal, and 137 by the second.
    # shellcheck disable=SC2016
    printf '%s\n' 'cat "$T/.csv"' 'cat "$R/f:a"' 'ls "$T"' 'exec "$CELLFS" export "$STORE" t' \
        'exec "$CELLFS" sql "$STORE" "SELECT count(*) FROM t"' 'exec "$CELLFS" status "$STORE"' \
        'exec "$CELLFS" shell "$STORE" <<<"scan \"t\""' |
        xargs -d '\n' -P 7 -I {} bash -c 'timeout -s INT -k 3 1 bash -c "$0" >/dev/null; echo "$? $0"' {} >ended
    kill -CONT "$STOPPED_PID"
    assert_equal "$(grep -c '^124 ' ended) $(grep -v '^124 ' ended)" '7 '
    assert_lines "$R/f:a" x
}

@test "a writer and scans survive a split, a move and the death of a server" {
    local scan backward writer holder
    given_table
    { echo row,f:a && seq 100000 159999 | sed "s/.*/&,&$(repeat x 500)/"; } >rows.csv
    cellfs import "$STORE" t rows.csv
    touch written
    py '
with open(args[0], "wb", buffering=0) as puts, open("written", "w", buffering=1) as written:
    for i in range(10**6):
        if os.path.exists("enough"):
            break
        puts.write(f"0-{i:06}\tf:a\t{i}\n".encode())
        print(f"0-{i:06},{i}", file=written)
        __import__("time").sleep(0.005)' "$T/.put" 3>&- &
    writer=$!
    exec {scan}< <(cellfs export "$STORE" t --start 1 3>&-)
    exec {backward}<"$T/.reverse/.stop/1/.csv"
    read_on() {
        dd bs=1M count=6 iflag=fullblock status=none <&"$scan" >>scanned
        dd bs=1M count=6 iflag=fullblock status=none <&"$backward" >>reversed
        await_writes
    }

    read_on
    move_first_region
    read_on
    ctl split 150000
    read_on
    holder=$(first_holder)
    kill -KILL "$(<"$CELLFS_CLUSTER_DIR/$holder.pid")"
    wait_until has_ended "$(<"$CELLFS_CLUSTER_DIR/$holder.pid")"
    # Its successor tells the master of the death sooner than ZooKeeper would.
    "$HBASE" revive "$CELLFS_CLUSTER_DIR" "$holder" {scan}<&- {backward}<&-
    cat <&"$scan" >>scanned
    cat <&"$backward" >>reversed
    exec {scan}<&- {backward}<&-
    await_writes
    touch enough
    wait "$writer"

    cmp rows.csv scanned
    cmp <(tail -n +2 rows.csv | tac) <(tail -n +2 reversed)
    tail -n +2 "$T/.stop/1/.csv" | cmp written -
}
