#!/usr/bin/env bats
# Coprocessors: the examples in docs/examples, and a probe for the other hooks.

load helpers

setup_file() {
    local root=$BATS_TEST_DIRNAME/../.. source
    for source in "$root"/docs/examples/*.c "$root/tests/support/coprocessors/probe.c"; do
        cc -shared -fPIC -I"$root/store" -o "$BATS_FILE_TMPDIR/$(basename "$source" .c).so" "$source"
    done
}

setup() {
    prepare_test
    mkdir code
    cp "$BATS_FILE_TMPDIR"/*.so code
    export CELLFS_COPROCESSORS=code
    mount_store
    LOG=$MNT/default/log
    mkdir "$T" "$LOG"
}

shell() {
    cellfs shell "$STORE" -n <<<"$1"
}

attach() {
    shell "alter 't', METHOD => 'table_att', 'coprocessor' => '$1'"
}

detach() {
    shell "alter 't', METHOD => 'table_att_unset', NAME => 'coprocessor\$1'"
}

# assert_refused PART COMMAND...
assert_refused() {
    run "${@:2}"
    assert_failure
    assert_output --partial "$1"
}

@test "an observer changes a write and adds one, by every way in, until it is detached" {
    attach '|audit||log'
    mkdir "$R"
    echo Ada@Example.ORG >"$R/f:email"
    assert_lines "$R/f:email" ada@example.org
    put r f:email B
    shell "put 't', 'r', 'f:email', 'C'"
    cellfs sql "$STORE" "UPSERT INTO t (row, \"f:email\") VALUES ('r', 'D')"
    assert_history "$R/f:email" ada@example.org b c d
    assert_lines "$LOG/r/f:writes" 4
    echo 'append f:a x; incr f:n; delete f:email' >"$R/.mutate"
    rm "$R/f:a"
    crash_and_remount
    assert_lines "$LOG/r/f:writes" 8

    detach
    put r f:email E
    assert_lines "$R/f:email" E
    assert_lines "$LOG/r/f:writes" 8
}

@test "an observer refuses a write, and all that came with it" {
    put r f:a one
    attach '|audit||log'
    assert_write_fails EPERM "$R/.mutate" 'put f:a two; put f:locked yes; put f:a three'
    assert_last_error 'the coprocessor audit' 'the row is locked'
    assert_rows '{"row":"r","f:a":"one"}'
    assert_listing "$LOG"

    put r f:locked yes
    assert_errno EPERM 'os.unlink(args[0])' "$R/f:a"
    assert_errno EPERM 'os.rename(*args)' "$R" "$T/moved"
    assert_refused 'the row is locked' shell "deleteall 't', 'r'"
    assert_refused 'the row is locked' cellfs sql "$STORE" 'DELETE FROM t'
    rm "$R/f:locked" "$R/f:a"
    assert_lines "$LOG/r/f:writes" 3
}

@test "a write fails whole if what an observer adds cannot be written" {
    attach '|audit||nowhere'
    not put r f:a one
    assert_last_error nowhere
    assert_listing "$T"
}

@test "observers run by priority, and an index has what they stored" {
    attach '|probe|2|b'
    attach '|probe|1|a'
    cellfs sql "$STORE" 'CREATE INDEX i ON t ("f:in")'
    put r f:in x
    assert_lines "$R/f:in" xab
    assert_keys .where/f:in=xab r
    echo 3 >"$R/.incr/f:n"
    assert_lines "$R/f:n" 300
}

@test "an observer that gives no reason, or never stops adding, fails only that write" {
    attach probe
    assert_write_fails EPERM "$T/.put" $'mute\tf:a\t1'
    assert_last_error 'gave no reason'
    assert_write_fails EPERM "$T/.put" $'absent\tf:a\t1'
    assert_last_error 'returned CFS_END'
    assert_write_fails EPERM "$T/.put" $'endless\tf:a\t1'
    assert_last_error 'keep adding writes'
    put r f:a 1
    assert_listing "$T" r
}

@test "an observer changes, records and refuses reads" {
    mkdir "$MNT/default/reads"
    put r f:out x
    put watched f:a y
    assert_lines "$R/f:out" x
    attach '|probe||-seen'
    assert_lines "$R/f:out" x-seen
    assert_size "$R/f:out" 7
    assert_lines "$T/.where/f:out=x/.jsonl" '{"row":"r","f:out":"x-seen"}'
    assert_equal "$(cellfs sql "$STORE" "SELECT \"f:out\" FROM t WHERE row = 'r'")" x-seen
    assert_contains "$(shell "get 't', 'r'")" value=x-seen
    assert_lines "$T/watched/f:a" y
    assert_listing "$MNT/default/reads" watched

    put r f:out z
    assert_lines "$R/f:out" z-seen
    put secret f:a z
    assert_read_fails "$T/secret/f:a" 'that is a secret'
    assert_read_fails "$T/.csv" 'that is a secret'
    assert_equal "$(dump | cut -f 4 | xargs)" 'z x z y'
    detach
    assert_lines "$R/f:out" z
}

@test "a row that is moved or restored keeps its stored values" {
    put r f:out 1000 x
    attach '|probe||-seen'
    put r f:out y
    ctl restore 1000
    mv "$R" "$T/moved"
    detach
    assert_history "$T/moved/f:out" x y x
}

@test "an endpoint answers for each region" {
    attach sizes
    attach probe
    assert_lines "$T/.call/sizes" '0 rows, 0 cells, 0 bytes of values, 1 regions'
    printf '%s\tf:%s\t%s\n' a x old a x 1 a y 22 b x 333 z x 4444 >"$T/.put"
    ctl split b m y
    assert_lines "$T/.call/sizes" '3 rows, 4 cells, 10 bytes of values, 4 regions'
    assert_lines "$T/.call/probe" a b none z
    assert_read_fails "$T/.call/initials" "has no coprocessor 'initials'"
    attach initials
    assert_read_fails "$T/.call/initials" 'has no endpoint'
}

@test ".call lists each attached endpoint once, and no observer or function" {
    assert_listing "$T/.call"
    attach sizes
    attach '|audit||log'
    attach initials
    attach probe
    attach '|sizes|5|'
    assert_listing "$T/.call" probe sizes
    run -0 ls -l "$T/.call"
    run -0 cat "$T/.call/"*
    assert_line '0 rows, 0 cells, 0 bytes of values, 1 regions'
    detach
    assert_listing "$T/.call" probe sizes

    rm code/probe.so
    remount
    assert_listing "$T/.call" probe sizes
    assert_read_fails "$T/.call/probe" probe
}

@test "a function works in SQL without being attached" {
    put r f:name 'Émilie du  Châtelet'
    run -0 cellfs sql "$STORE" "SELECT INITIALS(\"f:name\"), initials(NULL) IS NULL, initials('4 2') + 1 FROM t"
    assert_output $'ÉdC\t1\t43'
    assert_refused initials cellfs sql "$STORE" "SELECT initials('a', 'b')"
    assert_refused surname cellfs sql "$STORE" "SELECT surname('a')"
}

@test "nothing loads without CELLFS_COPROCESSORS" {
    put r f:a 1
    attach sizes
    CELLFS_COPROCESSORS='' remount
    assert_read_fails "$T/.csv" CELLFS_COPROCESSORS
    not put r f:a 2
    assert_last_error CELLFS_COPROCESSORS
    detach
    assert_lines "$R/f:a" 1
    assert_refused CELLFS_COPROCESSORS attach sizes
    assert_refused initials cellfs sql "$STORE" "SELECT initials('a')"
}

@test "paths and Java classes are refused, and the built-in class is accepted" {
    assert_refused 'never loaded from a path' attach "$WORK/code/sizes.so|sizes||"
    assert_refused 'never loaded from a path' attach "$WORK/code/sizes.so"
    assert_refused 'never loaded from a path' attach ../code/sizes
    assert_refused 'give its name alone' attach sizes.so
    assert_refused 'com.example.Audit is not supported' attach 'hdfs:///a.jar|com.example.Audit|1|'
    assert_refused 'no whole number' attach '|sizes|first|'
    attach '|org.apache.hadoop.hbase.coprocessor.AggregateImplementation||'
    assert_contains "$(shell "describe 't'")" AggregateImplementation
    put r f:a 1
    assert_lines "$R/f:a" 1
}

@test "a missing or unfit file is named, and the table works once it is there" {
    assert_refused absent.so attach absent
    cc -shared -x c -o code/empty.so /dev/null
    assert_refused 'empty.so has no cfs_coprocessor_entry' attach empty
    put r f:a 1
    attach sizes
    mv code/sizes.so .
    remount
    assert_read_fails "$T/.csv" sizes.so
    mv sizes.so code
    assert_lines "$R/f:a" 1
}

@test "import is refused past a write observer, but not past an endpoint" {
    attach sizes
    import_text 'row,a\nr,1\n'
    assert_lines "$R/f:a" 1
    attach '|audit||log'
    assert_import_refused 'would go past the coprocessor audit' 'row,a\nr,2\n'
}
