#!/usr/bin/env bats
# cellfs export, and importing what it writes.

load helpers

fill() {
    printf '%s\t%s\t%s\t%s\n' a1 f:n 1000 1 a1 f:n 2000 2 a2 f:n 1000 3 a2 g:s 3000 x b f:n 2000 4 >"$T/.put"
}

# assert_round_trip FORMAT: the copy, in table u, has the same rows.
assert_round_trip() {
    cellfs export "$STORE" t --format "$1" >"saved.$1"
    cellfs import "$STORE" u "saved.$1" --replace
    diff <(cut -f 1,2,4 "$T/.cells") <(cut -f 1,2,4 "$MNT/default/u/.cells")
}

@test "an export is the result file, mounted or not" {
    fill
    assert_lines <(cellfs export "$MNT" default:t) row,f:n,g:s a1,2, a2,3,x b,4,
    for format in csv jsonl cells; do
        cat "$T/.$format" >"expected.$format"
        cellfs export "$STORE" t --format "$format" | cmp - "expected.$format"
    done
    cellfs unmount "$MNT"
    for format in csv jsonl cells; do
        cellfs export "$STORE" t --format "$format" | cmp - "expected.$format"
    done
}

@test "each step is an option" {
    fill
    for step in prefix/a start/a2 stop/%61%32 'where/f:n>2' "filter/ValueFilter(=,'binary:1')" columns/g \
        at/@1 since/2000 maxversions/2 limit/1; do
        cellfs export "$STORE" t --format cells "--${step%%/*}" "${step#*/}" >got
        cmp got "$T/.$step/.cells"
        not cmp -s got "$T/.cells"
    done
    assert_lines <(cellfs export "$STORE" t --reverse --where 'f:n>1' --where 'f:n<4' --columns f) row,f:n a2,3 a1,2
}

@test "a full export, imported again, gives the same table" {
    fill
    echo line >"$R/f:line"
    printf 'no line' >"$R/f:bare"
    touch "$R/f:empty"
    touch -d @1234.5 "$R/f:line"
    py 'open(args[0], "wb").write(bytes(range(256)))' "$R/f:%00%FF"
    put '\xef\xbb\xbf\t\n\xff' f: 'ends in a return\r'
    rm "$T/b/f:n" "$T/a1/.versions/f:n/2000" "$T/a2/g:s"
    echo again >"$T/a2/g:s"
    rmdir "$T/b"

    dump >full.cells
    assert_contains "$(<full.cells)" deleted= mtime=1234500000000 $'\tline\n' $'no line\t-\n'
    cellfs import other t full.cells
    cellfs mount other other-mount
    copy=other-mount/default/t
    echo major_compact >"$copy/.ctl"
    cellfs export other t --format cells --all-versions | diff - full.cells
    diff -r "$T" "$copy"
    diff -r "$T/.at/3000" "$copy/.at/3000"
    assert_history "$copy/a2/g:s" 'x (deleted)' again
    assert_equal "$(stat -c %.1Y "$copy/r/f:line")" 1234.5
}

@test "a full export, imported into its own table, changes nothing" {
    fill
    rm "$T/a2/g:s" "$T/a1/.versions/f:n/2000"
    put a2 g:s 3000 'under the same timestamp'
    echo line >"$R/f:line"
    rm -r "$R"
    dump >full.cells
    for _ in 1 2; do
        cellfs import "$STORE" t full.cells
        dump | diff - full.cells
        ctl major_compact
        dump | diff - full.cells
    done
}

@test "text survives CSV and JSONL" {
    number=0
    for text in 007 ' padded ' 'a,b' 'a;b;c' '"quoted"' 'one\ntwo' 'one\r\n' '\ttab' 杭州 '=1+1' "'=1" "'" \
        '\x5c' '{"base64":"AA=="}' null %41; do
        put "$text" f:key x
        put "r$((++number))" g:value "$text"
    done
    for name in a,b '"' a:b %41 '=x' ''; do
        put names "f:$name" x
    done
    assert_round_trip csv
    assert_round_trip jsonl
}

@test "any bytes survive JSONL, and CSV refuses them" {
    put '\xff\x00' 'f:\xfe' '\x80\x00\n'
    put r 'f:a ' x
    assert_round_trip jsonl
    run -1 cellfs export "$STORE" t
    assert_output --partial jsonl
}

@test "CSV guards formulas, but not numbers" {
    printf '%s\tf:v\t%s\n' 1 '=A1' 2 '@x' 3 '-x' 4 '+1,2' 5 -1.5 6 +2 7 "'=x" 8 "'x" =k x >"$T/.put"
    assert_lines <(cellfs export "$STORE" t) row,f:v "1,'=A1" "2,'@x" "3,'-x" "4,\"'+1,2\"" 5,-1.5 6,+2 \
        "7,''=x" "8,'x" "'=k,x"
    assert_round_trip csv
}

@test "wrong usage is exit 2, and a failure exit 1" {
    fill
    run -2 cellfs export "$STORE" t --limit ten
    run -2 cellfs export "$STORE" t --all-versions --format csv
    run -2 cellfs export "$STORE" t --filter 'PageFilter('
    assert_output --partial 'position 12'
    run -1 cellfs export "$STORE" absent
    run -1 cellfs export "$STORE" t --columns nofamily
    run -1 cellfs export other t
    assert_absent other
    not cellfs export "$STORE" t >/dev/full
}

@test "an export that is cut short leaves the mount working" {
    seq -f $'%06g\tf:a\tsome text' 100000 | cellfs import "$STORE" t --format cells
    assert_lines <(cellfs export "$STORE" t | head -n 2) row,f:a '000001,some text'
    assert_lines "$T/.count" 100000
}
