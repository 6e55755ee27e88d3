#!/usr/bin/env bats
# Compaction that runs by itself, the space it gives back, and purge.

load helpers

setup() {
    prepare_test
    mount_store
    mkdir "$T"
}

schema() {
    echo "$*" >"$T/.schema"
}

catalog() {
    sqlite3 -init /dev/null -readonly -cmd '.timeout 10000' "$STORE/catalog.db" "$1"
}

# add_files COUNT: sorted files of like size.
add_files() {
    local n
    for ((n = 0; n < $1; n++)); do
        seq -f $'k%04g\tf:'"$RANDOM"$'\tvalue' 100 >"$T/.put"
        ctl flush
    done
}

has_files() {
    (($(stat_of "$T" files) == $1))
}

has_files_under() {
    (($(stat_of "$T" files) < $1))
}

uses_under() {
    (($(cat "$STORE"/*.cells 2>/dev/null | wc -c) < $1))
}

# fill COUNT: rows of 1,000 bytes.
fill() {
    seq -f $'k%04g\tf:a\t'"$(repeat x 1000)" "$1" >"$T/.put"
}

assert_erased() {
    assert_equal "$(grep -rlaF -D skip -- "$1" "$STORE")" ''
}

@test "files of like size are merged at COMPACTION_MIN_FILES, and the catalog records it" {
    schema COMPACTION_MIN_FILES=6
    add_files 5
    ctl compact
    has_files 5
    add_files 1
    wait_until has_files 1
    assert_equal "$(catalog 'SELECT table_name, family, records_out FROM compactions WHERE files_in = 6' |
        sed 's/^default://')" 't|f|600'
}

@test "COMPACTION_ENABLED=FALSE lets files pile up, until it is turned on" {
    schema COMPACTION_ENABLED=FALSE
    add_files 25
    remount
    has_files 25
    assert_equal "$(stat_of "$MNT" compactions)" 0
    before=$(dump)
    schema COMPACTION_ENABLED=TRUE
    wait_until has_files_under 11
    assert_equal "$(dump)" "$before"
}

@test "compact works with COMPACTION_ENABLED=FALSE" {
    schema COMPACTION_ENABLED=FALSE
    add_files 5
    ctl compact
    has_files 1
}

@test "MAJOR_COMPACTION_EVERY merges old files, and NEVER does not" {
    schema MAJOR_COMPACTION_EVERY=NEVER
    add_files 2
    ctl compact
    has_files 2
    schema MAJOR_COMPACTION_EVERY=1
    wait_until has_files 1
}

@test "the space of deleted cells comes back unaided" {
    schema f COMPRESSION=NONE KEEP_DELETED_CELLS=FALSE
    fill 400
    ctl flush
    not uses_under 400000
    rm -r "$T"/k0[0-2]??
    ctl flush
    wait_until uses_under 130000
    assert_lines "$T/.count" 101
}

@test "the space of cells that their family expires comes back unaided" {
    schema f COMPRESSION=NONE TTL=2
    fill 400
    ctl flush
    wait_until uses_under 10000
    assert_listing "$T"
}

@test "the space of cells with their own ttl comes back unaided" {
    schema f COMPRESSION=NONE
    put r f:keep this
    seq -f "ttl 2; put f:%g $(repeat x 1000)" 400 >"$T/r/.mutate"
    ctl flush
    wait_until uses_under 10000
    assert_listing "$T/r" f:keep
}

@test "the space of kept deleted cells comes back after KEEP_DELETED_FOR" {
    schema f COMPRESSION=NONE KEEP_DELETED_FOR=1
    fill 200
    rm -r "$T"/k*
    ctl flush
    wait_until uses_under 10000
}

@test "the catalog keeps the last 1,000 runs" {
    ctl split "$(seq -f k%04g 2 100 | xargs)"
    add_files 11
    assert_equal "$(catalog 'SELECT count(*), max(id) - min(id) FROM compactions')" '1000|999'
}

@test "after purge, erased values, qualifiers and row keys are in no file" {
    schema f COMPRESSION=NONE
    schema g COMPRESSION=NONE VERSIONS=1
    put aSECRETfirst f:a SECRETvalue
    put m f:SECRETqualifier x
    put m g:a SECRETreplaced
    put zSECRETlast f:a x
    ctl flush
    put m g:a kept
    put m f:logged SECRETlogged
    rm -r "$T/aSECRETfirst" "$T/zSECRETlast" "$T/m/f:SECRETqualifier" "$T/m/f:logged"
    grep -rqaF -D skip SECRET "$STORE"
    ctl purge
    assert_erased SECRET
    assert_rows '{"row":"m","g:a":"kept"}'
}

@test "purge erases the key at which a region once started, and a dropped family" {
    schema f COMPRESSION=NONE
    schema g COMPRESSION=NONE
    for key in a mSECRET z; do put "$key" f:a x; done
    ctl flush
    ctl split mSECRET
    ctl merge mSECRET
    put a g:a SECRETdropped
    ctl drop_family g
    rm -r "$T/mSECRET"
    ctl purge
    assert_erased SECRET
}

@test "purge erases while another table has writes in the same log, and after truncate" {
    schema f COMPRESSION=NONE
    put a f:a SECRET
    mkdir "$MNT/default/u" "$MNT/default/u/r"
    echo other >"$MNT/default/u/r/f:a"
    ctl truncate
    ctl purge
    assert_erased SECRET
    crash_and_remount
    assert_lines "$MNT/default/u/r/f:a" other
}

@test "purge leaves a snapshot its cells, which go with it" {
    schema f COMPRESSION=NONE
    put a f:a SECRET
    ctl snapshot s
    rm -r "$T/a"
    ctl purge
    assert_lines "$T/.snapshots/s/a/f:a" SECRET
    rmdir "$T/.snapshots/s"
    wait_until not grep -rqaF -D skip SECRET "$STORE"
}

@test "a queue sees rows that land before its front, however they come" {
    schema COMPACTION_ENABLED=FALSE
    seq -f $'k%04g\tf:a\tjob' 3000 >"$T/.put"
    ctl snapshot full
    rm -r "$T"/k[01]???
    mkdir "$MNT/default/u"
    printf 'k0005\tf:a\tmoved\n' >"$MNT/default/u/.put"
    assert_keys .limit/1 k2000
    put k0900 f:a late
    assert_keys .limit/2 k0900 k2000
    rm -r "$T/k0900"
    ctl flush
    assert_keys .limit/1 k2000
    printf 'row,f:a\nk0800,imported\n' | cellfs import "$STORE" t
    assert_keys .limit/2 k0800 k2000
    mv "$T/k2999" "$T/k0700"
    assert_keys .limit/2 k0700 k0800
    mv "$MNT/default/u/k0005" "$T/k0005"
    assert_keys .limit/2 k0005 k0700
    put k0002 g:a 5 'another family'
    assert_keys .limit/2 k0002 k0005
    ctl restore_snapshot full
    assert_keys .limit/1 k0001
}

@test "a queue's past is still seen, and can be restored" {
    seq -f $'k%04g\tf:a\t1000\tjob' 2000 >"$T/.put"
    rm -r "$T"/k[01]???
    assert_keys .limit/1 k2000
    assert_lines "$T/.at/2000/.count" 2000
    ctl restore 2000
    assert_lines "$T/.count" 2000
}
