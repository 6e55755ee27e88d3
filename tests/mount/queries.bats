#!/usr/bin/env bats
# The steps of a query, and its result files.

load helpers

setup() {
    prepare_test
    TZ=CET-1 mount_store
    mkdir "$T"
    tr ' ' '\t' >"$T/.put" <<'END'
a1 f:city 1000 Oslo
a1 f:city 3000 杭州
a1 f:n 1000 7
a2 f:city 2000 Paris
a2 f:n 2000 007
a2 g:note 2000 x/y
b1 f:n 1000 99
b1 f:n 2000 50
b1 f:n 3000 10
b2 f:city 3000 Oslo
b2 f:n 3000 -2.5
c g:note 4000 last
END
}

# assert_totals SUM MIN MAX AVERAGE VALUE...
assert_totals() {
    ctl truncate
    printf '%s\n' "${@:5}" | awk '{ print NR "\tf:v\t" $0 }' >"$T/.put"
    assert_lines <(cat "$T"/.{sum,min,max,avg}/f:v) "${@:1:4}"
}

@test ".prefix, .start and .stop choose rows by key" {
    assert_keys .prefix/a a1 a2
    assert_keys .prefix/a1 a1
    assert_keys .prefix/z
    assert_keys .start/a2 a2 b1 b2 c
    assert_keys .stop/b1 a1 a2
    assert_keys .start/a2/.stop/b2 a2 b1
    assert_keys .start/c/.stop/a
}

@test "keys in steps take any bytes" {
    put '\xff' f:n 1
    put '\xff\xff' f:n 2
    put 'a/b' f:n 3
    assert_keys .prefix/%FF %FF %FF%FF
    assert_keys '.prefix/\xff\xff' %FF%FF
    assert_keys .prefix/a%2f a%2Fb
    assert_keys .where/g:note=x%2Fy a2
}

@test ".reverse makes start the high key, and .limit counts rows that match" {
    assert_keys .reverse c b2 b1 a2 a1
    assert_keys .reverse/.start/b2/.stop/a1 b2 b1 a2
    assert_keys .reverse/.prefix/b b2 b1
    assert_keys .limit/2 a1 a2
    assert_keys .limit/2/.reverse c b2
    assert_keys .limit/1/.where/f:city=Oslo b2
    assert_keys .limit/0
}

@test ".where compares the newest version, and skips rows without the column" {
    assert_keys .where/f:city=Oslo b2
    assert_keys .where/f:city=杭州 a1
    assert_keys '.where/f:city!=Oslo' a1 a2
    assert_keys .where/f:n=7 a1
    assert_keys '.where/f:n<7' b2
    assert_keys '.where/f:n<=7' a1 a2 b2
    assert_keys '.where/f:n>9' b1
    assert_keys '.where/f:n>=-2.50' a1 a2 b1 b2
    assert_keys '.where/f:city<P' b2
    assert_keys '.where/f:city~ari|^..$' a1 a2
    assert_keys .where/f:absent=1
}

@test "a cell that is no number is an error, unless another step leaves its row out" {
    put b3 f:n many
    for file in '.where/f:n>1/.count' .{sum,min,max,avg}/f:n; do
        assert_read_fails "$T/$file" "$file" "row 'b3'" "'many'"
    done
    assert_keys '.where/f:n>9/.where/f:n~^[0-9]+$' b1
    assert_lines "$T/.stop/b3/.sum/f:n" 21.5
}

@test ".columns keeps columns and families, and .where still sees the others" {
    assert_keys .columns/g a2 c
    assert_lines "$T/.columns/g,f:city/.prefix/a/.csv" row,f:city,g:note a1,杭州, a2,Paris,x/y
    assert_lines "$T/.columns/f:n/.where/f:city=Oslo/.jsonl" '{"row":"b2","f:n":"-2.5"}'
    assert_malformed .columns/f,nofamily nofamily
}

@test ".at and .since include their ends" {
    assert_lines "$T/.at/1999/.sum/f:n" 106
    assert_lines "$T/.at/2000/.sum/f:n" 64
    assert_keys .at/999
    assert_keys .since/3000 a1 b1 b2 c
    assert_keys .since/3001 c
    assert_keys .since/2000/.at/2000 a2 b1
    assert_keys .at/2000/.where/f:city=Oslo a1
}

@test "a time is ms, @SECONDS or ISO 8601, which is local without a zone" {
    for time in 2000 @2 1970-01-01T00:00:02Z 1970-01-01T02:00:02.999+02:00 1970-01-01T01:00:02; do
        assert_lines "$T/.at/$time/b1/f:n" 50
    done
    assert_lines "$T/.at/1970-01-02/b1/f:n" 10
    assert_malformed .at/1700000000 @1700000000
    assert_malformed .since/1700000000 @1700000000
    assert_malformed .at/2026-02-30 2026-02-30
}

@test ".at shows cells that were deleted later" {
    rm "$T/c/g:note"
    assert_keys .start/c
    assert_keys .start/c/.at/4000 c
    assert_lines "$T/.at/4000/c/g:note" last
}

@test ".maxversions adds versions to .cells alone" {
    assert_bytes "$T/.prefix/b1/.cells" 'b1\tf:n\t3000\t10\n'
    assert_bytes "$T/.prefix/b1/.maxversions/2/.cells" 'b1\tf:n\t3000\t10\nb1\tf:n\t2000\t50\n'
    assert_lines <(cut -f 4 "$T/.prefix/b1/.maxversions/all/.cells") 10 50 99
    for file in .csv .jsonl .count .sum/f:n; do
        cmp "$T/.maxversions/all/$file" "$T/$file"
    done
}

@test "steps mean the same in any order" {
    py '
import itertools
steps = [".reverse", ".start/b2", ".limit/2", ".where/f:n>0", ".columns/f:n", ".filter/KeyOnlyFilter()"]
for order in itertools.permutations(steps):
    with open("/".join([args[0], *order, ".cells"])) as file:
        assert file.read() == "b1\tf:n\t3000\t\na2\tf:n\t2000\t\n", order' "$T"
}

@test "a repeated step narrows further, up to 200 steps" {
    assert_keys .prefix/a/.prefix/a2 a2
    assert_keys .prefix/a/.prefix/b
    assert_keys .start/b/.start/a/.stop/b2/.stop/c b1
    assert_keys .limit/1/.limit/3 a1
    assert_keys '.where/f:n>0/.where/f:n<10' a1 a2
    assert_keys "$(repeat .prefix/a/ 199).limit/1" a1
    assert_malformed "$(repeat .prefix/a/ 200).limit/1" 200
}

@test "the result files of a whole table" {
    mkdir "$T/empty"
    assert_lines "$T/.count" 5
    assert_lines "$T/.keys" a1 a2 b1 b2 c
    assert_lines "$T/.csv" row,f:city,f:n,g:note a1,杭州,7, a2,Paris,007,x/y b1,,10, b2,Oslo,-2.5, c,,,last
    assert_rows '{"row":"a1","f:city":"杭州","f:n":"7"}' \
        '{"row":"a2","f:city":"Paris","f:n":"007","g:note":"x/y"}' '{"row":"b1","f:n":"10"}' \
        '{"row":"b2","f:city":"Oslo","f:n":"-2.5"}' '{"row":"c","g:note":"last"}'
    assert_lines <(cat "$T"/.{sum,min,max,avg}/f:n) 21.5 -2.5 10 5.375
}

@test "the result files of no rows" {
    assert_lines "$T/.prefix/z/.sum/f:n" 0
    assert_lines "$T/.prefix/z/.csv" row
    for file in .keys .jsonl .cells .{min,max,avg}/f:n; do
        assert_bytes "$T/.prefix/z/$file" ''
    done
}

@test "bytes that are not UTF-8 are escaped, encoded or refused" {
    put 'z\t' f:v 5 '\xff\n\x5c'
    assert_lines "$T/.prefix/z/.keys" z%09
    assert_lines "$T/.prefix/z/.cells" $'z\\t\tf:v\t5\t\\xFF\\n\\\\'
    assert_lines "$T/.prefix/z/.jsonl" '{"row":"z\t","f:v":{"base64":"/wpc"}}'
    assert_read_fails "$T/.csv" UTF-8 .jsonl
}

@test "sums are exact" {
    assert_totals 0.3 0.1 0.2 0.15 0.1 0.2
    assert_totals 18446744073709551614 9223372036854775807 9223372036854775807 9223372036854775807 \
        9223372036854775807 9223372036854775807
    big=1$(repeat 0 40)
    assert_totals 3 "-$big" "$big" 1 "$big" 3 "-$big"
    assert_totals 1490.25 -10 1500 496.75 1.5e3 -10 +25E-2
    assert_totals 2 0 1 0.66666666666666666667 1 1 0
}

@test ":toLong reads 8-byte counters" {
    put a1 f:hits '\x00\x00\x00\x00\x00\x00\x01\x00'
    put a2 f:hits '\xff\xff\xff\xff\xff\xff\xff\xfe'
    assert_lines <(cat "$T"/.{sum,min,max,avg}/f:hits:toLong) 254 -2 256 127
    assert_keys '.where/f:hits:toLong<0' a2
    assert_keys .where/f:hits:toLong=256 a1
    assert_read_fails "$T/.sum/f:n:toLong" "row 'a1'"
}

@test ".explain gives the key ranges" {
    assert_lines "$T/.explain" 'range [, ) full scan' 'index none'
    assert_lines "$T/.prefix/a/.explain" 'range [a, b)' 'index none'
    assert_lines "$T/.prefix/a/.start/a2/.stop/c/.explain" 'range [a2, b)' 'index none'
    assert_lines "$T/.prefix/a/.prefix/b/.explain" 'range none' 'index none'
    assert_lines "$T/.filter/PrefixFilter('a') OR RowFilter(>=,'binary:x')/.where/f:n>1/.explain" \
        'range [a, b)' 'range [x, )' 'index none' 'test f:n' 'filter each cell'
    assert_lines <(grep range "$T/.filter/PrefixFilter('b') OR PrefixFilter('a')/.stop/b2/.explain") \
        'range [a, b2)'
    assert_lines <(grep range "$T/.filter/PrefixFilter('a') OR KeyOnlyFilter()/.explain") \
        'range [, ) full scan'
}

@test "another language's operator is refused, and an escape starts a value with its sign" {
    assert_malformed .where/f:a==live 'position 5' %3D
    for operator in '!==' '<>' '=>' '=<' '=~' '~='; do
        assert_malformed ".where/f:a${operator}live" 'follows the operator'
    done
    put z f:a =live
    assert_keys .where/f:a=%3Dlive z
}

@test "a malformed step fails at look-up" {
    assert_malformed .where/f:n .where/f:n 'position 4' operator
    assert_malformed '.where/f:n >1' 'position 4'
    assert_malformed .where/n=1 FAMILY:QUALIFIER
    assert_malformed '.where/f:n~a(' 'byte 2'
    assert_malformed .where/nofamily:n=1 nofamily
    assert_malformed .limit/-1 "'-1'"
    assert_malformed .limit/ten "'ten'"
    assert_malformed .maxversions/0 "'0'"
    assert_absent "$T/.nostep"
}
