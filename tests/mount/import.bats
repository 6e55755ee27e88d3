#!/usr/bin/env bats
# cellfs import: where it loads, and that it loads all or nothing.

load helpers

# wide_csv ROWS: about 300 bytes a row, in no order.
wide_csv() {
    awk -v rows="$1" 'BEGIN {
        print "id,n,text"
        for (i = 0; i < rows; i++) printf "%06d,%d,%0290d\n", i * 7919 % rows, i, i
    }'
}

# start_import [OPTION...]: returns once the import, whose process is PID, has taken most of
# 3 MB. It then waits for more from descriptor FEED.
start_import() {
    mkfifo feed
    "$CELLFS" import "$STORE" t "$@" <feed 3>&- &
    PID=$!
    exec {FEED}>feed
    wide_csv 10000 >&"$FEED"
}

kill_import() {
    kill -KILL "$PID"
    wait_until has_ended "$PID"
    exec {FEED}>&-
    rm feed
}

@test "a store, namespace and table are made, with no mount" {
    printf 'id,name\n007,Bond\n' >people.csv
    run --separate-stderr -0 cellfs import other ns:people people.csv
    assert_output ''
    assert_contains "${stderr:?}" 'new store' '1 row and 1 cell' ns:people
    cellfs mount other other-mount
    assert_lines other-mount/ns/people/007/f:name Bond
    assert_contains "$(<other-mount/ns/people/.schema)" VERSIONS=ALL KEEP_DELETED_CELLS=TRUE
}

@test "a mounted store is named by either directory, and shows the import at once" {
    echo old >"$R/f:a"
    assert_absent "$T/s"
    printf 'id,a\nr,a longer value\n' | cellfs import "$STORE" t
    assert_lines "$R/f:a" 'a longer value'
    printf 'id,a\ns,2\n' | cellfs import "$MNT" t
    assert_lines "$T/s/f:a" 2
    crash_and_remount
    assert_rows '{"row":"r","f:a":"a longer value"}' '{"row":"s","f:a":"2"}'
}

@test "the format follows the extension, unless it is given" {
    printf 'id\ta\n1\tx,y\n' >in.tsv
    printf '{"id":2,"a":"x"}\n' >in.jsonl
    printf '3\tf:a\tx\n' >in.cells
    printf '{"id":4,"a":"x"}\n' >in.csv
    for file in in.{tsv,jsonl,cells}; do
        cellfs import "$STORE" t "$file"
    done
    cellfs import "$STORE" t in.csv --format jsonl
    assert_lines "$T/.csv" row,f:a '1,"x,y"' 2,x 3,x 4,x
}

@test "an import merges as new versions, across regions" {
    import_text 'id,a,b\n1,one,uno\n2,two,dos\n'
    put 3 f:a 9000000000000 future
    rm "$T/2/f:b"
    ctl split 2
    import_text 'id,a,b\n3,three,\n1,ONE,\n2,,DOS\n'
    assert_lines "$T/.csv" row,f:a,f:b 1,ONE,uno 2,two,DOS 3,three,
    ctl major_compact
    assert_history "$T/1/f:a" one ONE
    assert_history "$T/2/f:b" 'dos (deleted)' DOS
    assert_history "$T/3/f:a" future three
}

@test "--replace drops what the table held, but not for an empty input" {
    echo old >"$R/f:a"
    assert_import_refused empty '' --replace
    assert_import_refused 'no rows' 'id,a\n' --replace
    assert_import_refused 'no rows' '[]\n' --replace --format jsonl
    assert_import_refused 'no values' 'id\n1\n2\n' --replace
    assert_import_refused 'no values' 'id,a\n1,\n' --replace
    assert_import_refused 'no values' '{"id":1,"a":null}\n' --replace --format jsonl
    import_text 'id,b\ns,new\n' --replace
    assert_listing "$T" s
    assert_absent "$R/f:a"
    assert_rows '{"row":"s","f:b":"new"}'
}

@test "the family is the header's, --family, or the table's only one" {
    echo g >"$T/.schema"
    import_text 'id,a\n1,x\n'
    import_text 'id,b,h:c\n1,y,z\n' --family k
    import_text 'id,d\n1,w\n'
    assert_listing "$T/1" f:d g:a h:c k:b
}

@test "a closed table takes only its families, and a disabled one nothing" {
    printf 'OPEN=FALSE\ng\nh\n' >"$T/.schema"
    assert_import_refused --family 'id,a\n1,x\n'
    assert_import_refused other 'id,g:a,other:a\n1,x,y\n'
    ctl disable
    run -1 import_text 'id,g:a\n1,x\n'
    assert_output --partial disabled
}

@test "a read-only mount shows an import" {
    remount -o ro
    import_text 'id,a\n1,x\n'
    assert_lines "$T/1/f:a" x
}

@test "a fault in the last line loads nothing, and makes no table" {
    echo old >"$R/f:a"
    { wide_csv 10000 && echo ragged,line; } >bad.csv
    for target in t 't --replace' new ns:new; do
        read -ra words <<<"$target"
        run -1 cellfs import "$STORE" "${words[0]}" bad.csv "${words[@]:1}"
        assert_output --partial 'line 10002:'
    done
    assert_rows '{"row":"r","f:a":"old"}'
    assert_listing "$MNT" default
    assert_listing "$MNT/default" t
}

@test "a killed import loads nothing, mounted or not" {
    echo old >"$R/f:a"
    start_import --replace
    assert_rows '{"row":"r","f:a":"old"}'
    kill_import
    cellfs unmount "$MNT"
    start_import --replace
    kill_import
    mount_store
    assert_rows '{"row":"r","f:a":"old"}'
    import_text 'id,a\ns,new\n'
    assert_listing "$T" r s
}

@test "an import fails, and loads nothing, if the daemon dies" {
    start_import
    kill_daemon
    exec {FEED}>&-
    not wait "$PID"
    mount_store
    assert_lines "$T/.count" 0
}

@test "a write made during an import stays the newest" {
    start_import
    put 000000 f:n meanwhile
    exec {FEED}>&-
    wait "$PID"
    assert_lines "$T/.count" 10000
    assert_lines "$T/000000/f:n" meanwhile
}

@test "a write made while an import waits for its first lines stays the newest" {
    for input in 'csv id,a\nk,imported' 'jsonl {"id":"k","a":"imported"}' 'cells k\tf:a\timported'; do
        { sleep 1 && put k f:a meanwhile && printf '%b\n' "${input#* }"; } |
            cellfs import "$STORE" t --format "${input%% *}"
        assert_lines "$T/k/f:a" meanwhile
    done
}

@test "rows keep their columns, however many and in whatever order they first appear" {
    py '
import json
for row in range(300):
    columns = sorted(f"f:{(row * 37 + i * 101) % 1500}" for i in range(20))
    print(json.dumps({"row": f"{row:03}", **{name: name for name in columns}}, separators=",:"))' >in.jsonl
    cellfs import "$STORE" t in.jsonl
    cmp "$T/.jsonl" in.jsonl
}

@test "an input far larger than the memory budget is sorted whole" {
    remount -o memory=1M
    wide_csv 100000 >big.csv
    cellfs import "$STORE" t big.csv
    tail -n +2 "$T/.csv" | cmp - <(tail -n +2 big.csv | LC_ALL=C sort)

    echo 000000,-1,again >>big.csv
    run -1 cellfs import "$STORE" u big.csv
    assert_output --partial "line 100002: the key '000000' is on line 2 too"
    cellfs import "$STORE" u big.csv --last-wins
    assert_lines "$MNT/default/u/.limit/1/.csv" row,f:n,f:text 000000,-1,again
    assert_lines "$MNT/default/u/.count" 100000
}

@test "progress shows on a terminal, and only there" {
    wide_csv 10000 >in.csv
    run -0 cellfs import "$STORE" t in.csv
    assert_output --regexp '^cellfs: imported 10,?000 rows and 20,?000 cells into t in [0-9.]+ s, keyed by id$'

    # The input trickles on until progress has been drawn.
    run -0 py '
import pty, select, subprocess
screen, terminal = pty.openpty()
child = subprocess.Popen(args, stdin=subprocess.PIPE, stderr=terminal)
os.close(terminal)
child.stdin.write(b"id,a\n")
for number in range(1000):
    child.stdin.write(b"%d,%s\n" % (number, b"x" * 100000))
    child.stdin.flush()
    if select.select([screen], [], [], 0.05)[0]:
        break
child.stdin.close()
try:
    while data := os.read(screen, 4096):
        sys.stdout.buffer.write(data)
except OSError:
    pass
sys.exit(child.wait())' "$CELLFS" import "$STORE" u
    assert_output --regexp $'\r[^\n]*[0-9].*cellfs: imported'
}

@test "wrong usage is exit 2, and a missing file makes no store" {
    run -2 cellfs import "$STORE"
    run -2 import_text 'id,a\n1,x\n' --format xml
    run -1 cellfs import other t absent.csv
    assert_output --partial absent.csv
    run -1 cellfs import "$STORE" default/t <<<$'id,a\n1,x'
    assert_output --partial NAMESPACE:NAME
    assert_absent other
    run -1 cellfs import localhost:1 t <<<$'id,a\n1,x'
    assert_output --partial hbase://localhost:1
    assert_absent localhost:1
}
