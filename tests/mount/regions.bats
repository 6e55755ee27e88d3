#!/usr/bin/env bats
# Regions: splitting by size and by hand, merging, and how they are shown.

load helpers

# fill FIRST LAST: rows k00001..., with values that do not compress away.
fill() {
    py '
import hashlib
for n in range(int(args[0]), int(args[1]) + 1):
    print("k%05d\tf:a\t%s" % (n, hashlib.sha256(b"%d" % n).hexdigest()))' "$@" >"$T/.put"
}

has_regions_over() {
    (($(stat_of "$T" regions) > $1))
}

# assert_starts KEY...: the regions after the first start there, and leave no gap.
assert_starts() {
    assert_equal "$(cut -f 1 "$T/.regions")" "$(printf '%s\n' '' "$@")"
    assert_equal "$(cut -f 2 "$T/.regions")" "$(printf '%s\n' "$@")"
}

@test "a region splits when it passes MAX_FILESIZE, and the rows stay" {
    rmdir "$R"
    echo MAX_FILESIZE=32K >"$T/.schema"
    fill 1 5000
    before=$(dump)
    ctl flush
    wait_until has_regions_over 7
    assert_equal "$(dump)" "$before"
    crash_and_remount
    has_regions_over 7
    assert_equal "$(dump)" "$before"
    assert_equal "$(<"$T/.reverse/.keys")" "$(seq -f k%05g 5000 -1 1)"
}

@test "UNLIMITED never splits, and a limit set later does" {
    echo MAX_FILESIZE=4K >"$T/.schema"
    echo MAX_FILESIZE=unlimited >"$T/.schema"
    fill 1 3000
    ctl major_compact
    assert_starts
    echo MAX_FILESIZE=32K >"$T/.schema"
    wait_until has_regions_over 2
}

@test "a table is pre-split, and writes are counted in their regions" {
    rmdir "$R"
    ctl split k00030 k00010
    assert_starts k00010 k00030
    fill 1 100
    assert_equal "$(cut -f 6 "$T/.regions" | tail -n 2 | xargs)" '20 71'
    crash_and_remount
    assert_starts k00010 k00030
    assert_lines "$T/.count" 100
    assert_keys .start/k00009/.stop/k00011 k00009 k00010
    assert_keys .reverse/.start/k00030/.limit/2 k00030 k00029
}

@test "split halves every region, merge joins them, and neither rewrites a file" {
    echo 'f BLOCKSIZE=1024' >"$T/.schema"
    echo COMPACTION_ENABLED=FALSE >"$T/.schema"
    fill 1 2000
    ctl flush
    before=$(dump) files=$(cksum "$STORE"/*.cells)
    ctl split
    ctl split
    assert_equal "$(stat_of "$T" regions)" 4
    assert_equal "$(dump)" "$before"
    ctl merge "$(cut -f 1 "$T/.regions" | xargs)"
    assert_starts
    assert_equal "$(dump)" "$before"
    assert_equal "$(cksum "$STORE"/*.cells)" "$files"
}

@test "a merge does not bring back what one side compacted away" {
    echo 'f KEEP_DELETED_CELLS=FALSE' >"$T/.schema"
    fill 1 100
    ctl flush
    ctl split k00050
    rm -r "$T"/k000[5-9]?
    ctl compact
    before=$(dump)
    ctl merge k00050
    assert_equal "$(dump)" "$before"
    ctl major_compact
    crash_and_remount
    assert_equal "$(dump)" "$before"
}

@test "keys of regions are spelled as in a listing, and truncate leaves one region" {
    ctl 'split a%2Fb "c d" e%09f %FF'
    assert_starts a%2Fb 'c d' e%09f %FF
    ctl 'merge e%09f'
    assert_starts a%2Fb 'c d' %FF
    ctl truncate
    assert_starts
}

@test "a bad merge is refused and changes nothing" {
    ctl split m
    assert_write_fails EINVAL "$T/.ctl" merge
    assert_write_fails EINVAL "$T/.ctl" 'merge x'
    assert_write_fails EINVAL "$T/.ctl" 'merge m x'
    assert_starts m
}

@test "splits and merges lose nothing under writers and readers" {
    echo MAX_FILESIZE=16K >"$T/.schema"
    fill 1 1000
    # shellcheck disable=SC2016
    in_parallel \
        'for n in {1..300}; do printf "k%05da\tf:a\t%d\n" $((n * 3)) "$n" >"$T/.put"; done' \
        'for n in {1..300}; do echo 1 >"$T/k00500/.incr/f:n"; done' \
        'for n in {1..15}; do
             printf "%s\n" "split k00${n}x k00500" flush "merge k00${n}x" compact >"$T/.ctl"
         done' \
        'for n in {1..30}; do
             cat "$T/.keys" >keys
             LC_ALL=C sort -cu keys
             [[ $(grep -c "^k[0-9]*$" keys) == 1000 ]]
         done'
    crash_and_remount
    assert_lines "$T/k00500/f:n" 300
    assert_lines "$T/.prefix/k/.count" 1300
    cellfs check "$STORE"
}

@test "status draws each region's size and traffic" {
    rmdir "$R"
    ctl split k00500 z
    fill 1 500
    ctl flush
    for n in {1..2000}; do printf 'z\tf:a\t%d\n' "$n"; done >"$T/.put"
    run -0 cellfs status "$STORE"
    assert_line 'Regions of t'
    assert_line --regexp '^ +#{16} +[0-9.]+ KiB +#{1,5}\.+ '
    assert_line --regexp '^ +k00500 +#?\.{15,16} '
    assert_line --regexp '^ +z .* #{16} +[0-9]+ +2000$'
}

@test "one huge row is never split, and its neighbours are split from it" {
    rmdir "$R"
    echo MAX_FILESIZE=4K >"$T/.schema"
    seq -f $'m\tf:%g\tvalue' 20000 >"$T/.put"
    ctl major_compact
    assert_write_fails EINVAL "$T/.ctl" split
    assert_starts
    fill 1 20
    put z f:a last
    ctl major_compact
    wait_until has_regions_over 1
    assert_equal "$(list "$T/m" | wc -l)" 20000
    assert_lines "$T/.count" 22
}

@test "kill -9 amid splits and compactions loses no finished write" {
    rmdir "$R"
    echo MAX_FILESIZE=8K >"$T/.schema"
    for round in 0 1 2 3 4; do
        fill $((round * 1000 + 1)) $((round * 1000 + 1000))
        ctl flush
        crash_and_remount
        assert_lines "$T/.count" $((round * 1000 + 1000))
    done
    cellfs check "$STORE"
}

@test "a split key that is too long is called that, and splits nothing" {
    assert_write_fails EFBIG "$T/.ctl" "split a $(repeat k 32768)"
    assert_last_error 'a split key of 32768 bytes' 'give only its start'
    assert_equal "$(wc -l <"$T/.regions")" 1
    run -1 cellfs shell "$STORE" -n <<<"create 'u', 'f', SPLITS => ['k' * 32768]"
    assert_output --partial 'a split key of 32768 bytes'
    assert_absent "$MNT/default/u"
}
