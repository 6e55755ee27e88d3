#!/usr/bin/env bats
# `restore TIME [KEY]` in .ctl.

load helpers

setup() {
    prepare_test
    mount_store
    mkdir "$T"
    printf '%s\t%s\t1000\t%s\n' a f:x one a f:same kept a g:y two b f:x three >"$T/.put"
    cp -r "$T" before
}

make_a_mess() {
    echo changed >"$T/a/f:x"
    echo added >"$T/a/f:new"
    rm "$T/a/g:y"
    rm -r "$T/b"
    mkdir "$T/c"
    echo later >"$T/c/f:x"
}

@test "a table is made as it was, by new versions that survive a crash" {
    make_a_mess
    ctl restore 1000
    crash_and_remount
    diff -r before "$T"
    assert_history "$T/a/f:x" one changed one
    assert_history "$T/a/f:new" 'added (deleted)'
    assert_history "$T/a/f:same" kept
}

@test "one row is restored, and the others stay" {
    make_a_mess
    ctl restore 1970-01-01T00:00:01Z a
    diff -r before/a "$T/a"
    assert_listing "$T" a c
    ctl restore @1 b
    ctl restore @1 c
    diff -r before "$T"
}

@test "a row is named as it is listed, in quotes if it has a blank" {
    put 'x/ y' f:x 1000 old
    put 'x/ y' f:x new
    ctl restore 1000 '"x%2F y"'
    assert_lines "$T/x%2F y/f:x" old
}

@test "a restore can be undone, and a second one adds nothing" {
    put a f:x 2000 changed
    put c f:x 2000 later
    cp -r "$T" after
    ctl restore 1000
    once=$(dump)
    ctl restore 1000
    assert_equal "$(dump)" "$once"
    ctl restore 2000
    diff -r after "$T"
}

@test "values come back byte for byte, after a compaction too" {
    put a f:bytes 1000 '\x00\xff\n'
    put a f:empty 1000 ''
    cp -r "$T/a" row
    rm "$T/a/f:bytes" "$T/a/f:empty"
    printf one >"$T/a/f:x"
    ctl major_compact
    ctl restore 1000
    diff -r row "$T/a"
}

@test "a restore is refused if the family may have dropped the value" {
    echo 'g VERSIONS=1' >"$T/.schema"
    put a g:y newer
    put a f:x newer
    state=$(dump)
    run ! ctl restore 1000
    assert_last_error 'nothing was changed' g:y VERSIONS
    assert_equal "$(dump)" "$state"
}

@test "a malformed restore changes nothing" {
    state=$(dump)
    for line in restore 'restore yesterday' 'restore 1700000000' 'restore a 500'; do
        assert_write_fails EINVAL "$T/.ctl" "$line"
    done
    assert_equal "$(dump)" "$state"
}

@test "a row that is unknown is refused, and so a time with a blank in it" {
    make_a_mess
    cp -r "$T" mess
    assert_write_fails EINVAL "$T/.ctl" 'restore 1000 typo'
    assert_last_error "no version of row 'typo'"
    assert_write_fails EINVAL "$T/.ctl" 'restore 2026-12-30 09:00'
    assert_last_error 'a time with no blank'
    diff -r mess "$T"

    ctl restore 1000 c
    ctl restore 1000 c
    assert_absent "$T/c"
}
