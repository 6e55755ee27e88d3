#!/usr/bin/env bats
# The change feed: .changes, .changes-from and .position.

load helpers

eval "shared_$(declare -f teardown)"
teardown() {
    kill_job READER
    shared_teardown
}

start_reader() {
    "$@" 3>&- &
    # shellcheck disable=SC2034
    READER=$!
}

# changes POSITION: the lines after it, up to the latest.
changes() {
    local latest
    latest=$(<"$T/.position")
    [[ $1 == "$latest" ]] || timeout 60 sed "/^{\"position\":$latest,/q" "$T/.changes-from/$1"
}

# assert_changes LINE...: what has changed since the last call, without positions and times.
assert_changes() {
    local actual
    actual=$(changes "${SEEN:-0}" |
        jq -r '[.op, .row, .column, .family, .value] | map(values | tostring) | join(" ")') || return
    SEEN=$(<"$T/.position")
    assert_equal "$actual" "$(printf '%s\n' "$@")"
}

assert_behind() {
    assert_errno EPERM 'open(args[0]).read(1)' "$T/.changes-from/$1" || return
    assert_last_error "${@:2}"
}

has_no_kept_log() {
    [[ -z $(find "$STORE" -name '*.changes') ]]
}

@test "files, .put, .mutate and .incr show, with whole values" {
    echo a >"$R/f:a"
    echo b >>"$R/f:a"
    touch -d 2001-02-03 "$R/f:a"
    assert_changes 'put r f:a a' $'put r f:a a\nb\n' $'put r f:a a\nb\n'
    put k f:a 5 old
    echo 'put f:b x; append f:b y; incr g:n 2; delete f:a' >"$R/.mutate"
    echo 3 >"$R/.incr/g:n"
    assert_changes 'put k f:a old' 'put r f:b x' 'put r f:b xy' 'put r g:n 2' 'delete r f:a' 'put r g:n 5'
    not echo 'put f:c x; if f:b other' >"$R/.mutate"
    mkdir "$T/empty"
    echo loose >"$R/.notes.swp"
    assert_changes
    rm "$T/k/.versions/f:a/5" "$R/f:b"
    echo delete >"$R/.mutate"
    assert_changes 'delete_version k f:a' 'delete r f:b' 'delete_family r f' 'delete_family r g'
}

@test "a line has these fields, and any bytes" {
    put 'k\xff' 'f:q\xfe' 5 '\x00\xff'
    put '"a\nb"' f: 0 ''
    echo 'ttl 100; put f:t x' >"$R/.mutate"
    changes 0 | jq -c 'del(.position) | if .ttl then del(.timestamp) else . end' >lines
    assert_lines lines \
        '{"op":"put","row":{"base64":"a/8="},"column":"f:q%FE","timestamp":5,"value":{"base64":"AP8="}}' \
        '{"op":"put","row":"\"a\nb\"","column":"f:","timestamp":0,"value":""}' \
        '{"op":"put","row":"r","column":"f:t","value":"x","ttl":100000}'
}

@test "the shell, SQL, a moved row and an undo show" {
    put a f:x 5 1
    cellfs shell "$STORE" -n <<<"put 't', 'b', 'f:x', '2'; deleteall 't', 'b', 'f:x'"
    cellfs sql "$STORE" "UPSERT INTO t (row, \"f:x\") VALUES ('c', '3')"
    assert_changes 'put a f:x 1' 'put b f:x 2' 'delete b f:x' 'put c f:x 3'
    mv "$T/c" "$T/d"
    assert_changes 'delete_family c f' 'put d f:x 3'
    put a f:x later
    ctl restore @1 a
    assert_changes 'put a f:x later' 'put a f:x 1'
}

@test "imports, snapshots, truncation and families show" {
    put a f:x 1
    import_text 'row,f:x\nc,3\nb,2\n'
    assert_changes 'put a f:x 1' load 'put b f:x 2' 'put c f:x 3' load_end
    ctl snapshot s
    assert_lines "$T/.snapshots/s/.position" "$SEEN"
    echo 'g VERSIONS=3' >"$T/.schema"
    assert_contains "$(changes "$SEEN" | jq -r .settings)" VERSIONS=3
    ctl drop_family f
    ctl truncate
    assert_changes 'set_family g' 'drop_family f' truncate
    ctl restore_snapshot s
    assert_changes truncate 'set_family f' 'drop_family g' load 'put a f:x 1' 'put b f:x 2' 'put c f:x 3' load_end
    ctl clone_snapshot s u
    T=$MNT/default/u SEEN=0 assert_changes load 'put a f:x 1' 'put b f:x 2' 'put c f:x 3' load_end
}

@test "a waiting reader gets each change, through a flush and a rename, until the table is dropped" {
    put a f:x before
    exec {feed}<"$T/.changes"
    start_reader bash -c "exec cat <&$feed >lines"
    exec {feed}<&-
    put a f:x 1
    wait_until grep -q '"1"' lines
    ctl flush
    mv "$T" "$MNT/default/u"
    T=$MNT/default/u put a f:x 2
    wait_until grep -q '"2"' lines
    assert_equal "$(jq -j .value lines)" 12
    cellfs shell "$STORE" -n <<<"disable 'u'; drop 'u'"
    wait_until has_ended "$READER"
    assert_last_error dropped
}

@test "positions hold over flushes, compactions, remounts and crashes" {
    echo 1 >"$R/f:a"
    ctl flush
    import_text 'row,f:a\nb,2\n'
    echo 3 >>"$R/f:a"
    ctl major_compact
    remount
    echo 4 >>"$R/f:a"
    changes 0 >before
    crash_and_remount
    changes 0 | cmp - before
    put c f:a 5
    changes 0 >all
    jq .position all | sort -cnu
    for ((n = 1; n < $(wc -l <all); n++)); do
        changes "$(sed -n "${n}p" all | jq .position)" | cmp - <(tail -n +$((n + 1)) all)
    done
    cellfs check "$STORE"
}

@test "what is no position of this table is refused" {
    put a f:x 1
    for text in abc -1 ' ' 99999999999999999999; do
        assert_read_fails "$T/.changes-from/$text" 'is no position'
    done
    position=$(<"$T/.position")
    assert_behind $((position + 1)) 'is no position'
    mkdir "$MNT/default/u"
    assert_behind "$(<"$MNT/default/u/.position")" 'is no position'
    cellfs backup "$STORE" "$WORK/copy"
    STORE=$WORK/copy remount
    put a f:x 2
    assert_behind "$position" 'is no position'
    assert_behind 0 'no longer kept'
}

@test "a reader that is behind KEEP_CHANGES_SIZE is refused, also one that is open" {
    echo KEEP_CHANGES_SIZE=1M >"$T/.schema"
    start=$(<"$T/.position")
    exec {feed}<"$T/.changes"
    import_text 'row,f:x\na,1\n'
    SEEN=$(<"$T/.position")
    import_text 'row,f:x\nb,2\n'
    run -1 timeout 60 cat <&"$feed"
    exec {feed}<&-
    refute_output --partial position\"
    assert_behind "$start" 'no longer kept' KEEP_CHANGES_SIZE
    assert_changes load 'put b f:x 2' load_end
}

@test "turning the feed off frees its files, and leaves no silent gap" {
    for off in KEEP_CHANGES_FOR=0 DURABILITY=SKIP_WAL; do
        put a f:x 1
        ctl flush
        not has_no_kept_log
        position=$(<"$T/.position")
        echo "$off" >"$T/.schema"
        has_no_kept_log
        assert_behind "$position" 'keeps no changes'
        put a f:x unseen
        echo KEEP_CHANGES_FOR=FOREVER DURABILITY=SYNC_WAL >"$T/.schema"
        assert_behind "$position" 'no longer kept'
        SEEN=$(<"$T/.position")
        put a f:x 2
        assert_changes 'put a f:x 2'
    done
}

@test "purge leaves no deleted value in the kept log or loads, nor in a file that a reader holds" {
    echo 'f COMPRESSION=NONE' >"$T/.schema"
    mkdir "$MNT/default/u"
    start_reader bash -c "exec cat '$T/.changes-from/0' >lines"
    import_text 'row,f:x\na,SECRETloaded\n'
    put b f:x SECRETlogged
    T=$MNT/default/u put r f:x other
    rm -r "$T/a" "$T/b"
    ctl flush
    grep -qa SECRET "$STORE"/*.changes
    wait_until grep -q "$(<"$T/.position")" lines
    ctl purge
    assert_equal "$(grep -rlaF -D skip SECRET "$STORE")" ''
    assert_behind 0 'no longer kept'
    wait_until not holds_removed_log "$(daemon_pid "$MNT")"
    put c f:x after
    wait_until grep -q after lines
}

holds_removed_log() {
    [[ $(find "/proc/$1/fd" -lname '*.changes (deleted)') ]]
}

@test "damage to the kept log is an error that check reports, and purge mends" {
    put a f:x "$(repeat x 100)"
    ctl flush
    printf '?' | dd of="$(echo "$STORE"/*.changes)" bs=1 seek=80 conv=notrunc status=none
    assert_read_fails "$T/.changes-from/0" damaged purge
    run -1 cellfs check "$STORE"
    ctl purge
    cellfs check "$STORE"
}

@test "the 101st feed is refused" {
    assert_errno EBUSY 'feeds = [open(args[0]) for _ in range(101)]' "$T/.changes"
    assert_last_error '100 change feeds'
}

# assert_found WORD KEY...: once the index has caught up.
assert_found() {
    wait_until has_indexed "$(<"$T/.position")" || return
    assert_equal "$(eval "$(grep '^sqlite3 search.db' "$DOC" | sed "s/engine/$1/")" | sort)" \
        "$(printf '%s\n' "${@:2}")"
}

has_indexed() {
    [[ $(sqlite3 search.db 'SELECT position FROM feed' 2>/dev/null) == "$1" ]]
}

@test "the search engine in the docs follows the table, and goes on after a kill" {
    DOC=$BATS_TEST_DIRNAME/../../docs/changes.md
    sed -n '/^\x60\x60\x60python/,/^\x60\x60\x60$/ { /^\x60/!p }' "$DOC" >index.py
    put a f:text 'red fox'
    put b f:other red
    start_reader python3 -I index.py "$T"
    assert_found red a
    put ".it's a/%41" f:text 'red hen'
    put a f:text 5 'an older, blue version'
    import_text 'row,f:text\nc,red ant\nd,red elk\n'
    assert_found red ".it's a/%41" a c d
    kill_job READER
    rm "$T/c/f:text" "$T/a/.versions/f:text/$(versions_of "$T/a/f:text" | tail -n 1)"
    rm -r "$T/d"
    start_reader python3 -I index.py "$T"
    assert_found red ".it's a/%41"
    assert_found blue a
    ctl truncate
    put e f:text blue
    assert_found blue e
    ctl drop_family f
    assert_found blue
}
