#!/usr/bin/env bats
# Secondary indexes follow every way of writing.

load helpers

setup() {
    prepare_test
    mount_store
    mkdir "$T"
    printf '%s\tf:%s\t1000\t%s\n' a city Paris a age 9 b city Rome b age 30 c city Paris c age 40 >"$T/.put"
    query 'CREATE INDEX by_city ON t ("f:city", "f:age")'
}

query() {
    cellfs sql "$STORE" "$@"
}

shell() {
    cellfs shell "$STORE" -n <<<"$1"
}

# assert_in_paris [KEY...]: the index finds these rows of T, and is sound.
assert_in_paris() {
    grep -x 'index by_city' "$T/.where/f:city=Paris/.explain" || fail 'the index is not used' || return
    assert_keys .where/f:city=Paris "$@" || return
    cellfs check "$STORE"
}

@test ".where and SQL use an index, and say so" {
    assert_in_paris a c
    assert_lines "$T/.where/f:city=Paris/.explain" 'range [, )' 'index by_city' 'test f:city'
    assert_keys '.where/f:city=Paris/.where/f:age>10' c
    assert_keys '.where/f:city>Q' b
    assert_keys .where/f:city=Paris/.reverse c a
    assert_contains "$(<"$T/.where/f:age=9/.explain")" 'index none'
    assert_contains "$(<"$T/.at/2000/.where/f:city=Paris/.explain")" 'index none'
    local rest="row FROM t WHERE \"f:city\" = 'Paris' AND \"f:age\" > 10"
    assert_equal "$(query "SELECT $rest; SELECT /*+ NO_INDEX */ $rest")" $'c\nc'
    assert_contains "$(query "EXPLAIN SELECT $rest")" 'USING INDEX by_city'
    assert_contains "$(query "EXPLAIN SELECT /*+ NO_INDEX */ $rest")" 'FULL SCAN'

    run -1 query 'CREATE INDEX ON t ("f:age")'
    assert_output --partial "expected the index's name"
    query 'DROP INDEX by_city ON t'
    assert_contains "$(<"$T/.where/f:city=Paris/.explain")" 'index none'
    assert_keys .where/f:city=Paris a c
}

@test "a declared table's index answers with what it includes, large cells too" {
    query "CREATE TABLE p (id INTEGER PRIMARY KEY, n INTEGER, name VARCHAR);
           CREATE INDEX by_n ON p (n) INCLUDE (name);
           UPSERT INTO p VALUES (1, -5, 'ada'), (2, 9, NULL), (3, 10, 'cy'), (4, NULL, 'di')"
    assert_contains "$(query 'EXPLAIN SELECT name FROM p WHERE n < 10')" 'USING INDEX by_n'
    assert_equal "$(query 'SELECT id, name FROM p WHERE n < 10')" $'1\tada\n2\t'
    repeat x 5000 >"$MNT/default/p/0000000003/f:name"
    assert_equal "$(query 'SELECT id, length(name) FROM p WHERE n >= 10')" $'3\t5000'
}

@test "it follows files" {
    echo Paris >"$T/b/f:city"
    echo Oslo >"$T/a/f:city"
    assert_in_paris b c
    mv "$T/c" "$T/d"
    rm "$T/b/f:city"
    assert_in_paris d
    mv "$T/d/f:city" "$T/a/f:city"
    mkdir "$MNT/default/u" "$MNT/default/u/e"
    echo Paris >"$MNT/default/u/e/f:city"
    mv "$MNT/default/u/e" "$T"
    assert_in_paris a e
    rm -r "$T/a"
    mv "$T/e" "$MNT/default/u"
    assert_in_paris
}

@test "it follows .put, .mutate, the shell and SQL, and survives a crash" {
    put d f:city Par
    echo 'append f:city is; incr f:age 3' >"$T/d/.mutate"
    shell "put 't', 'e', 'f:city', 'Paris'; deleteall 't', 'a'"
    query "UPSERT INTO t (row, \"f:city\") VALUES ('b', 'Paris'); DELETE FROM t WHERE \"f:age\" = '40'"
    assert_in_paris b d e
    crash_and_remount
    assert_in_paris b d e
}

@test "it follows imports" {
    import_text 'row,city\na,Oslo\nb,Paris\nd,Paris\n'
    assert_in_paris b c d
    import_text 'row,city\nx,Paris\nc,Rome\n' --replace
    assert_in_paris x
}

@test "it follows deleted versions, restore, and the undoing of rm -r" {
    put a f:city 2000 Oslo
    put b f:city 500 Paris
    assert_in_paris c
    rm "$T/a/.versions/f:city/2000" "$T/b/.versions/f:city/1000"
    assert_in_paris a b c
    put c f:city Oslo
    ctl restore 1000 c
    assert_in_paris a b c
    rm -r "$T"
    echo clone_snapshot t-removed-1 t >"$MNT/.snapshots/t-removed-1/.ctl"
    assert_in_paris a b c
}

@test "it follows truncation, snapshots, a new name and a backup" {
    ctl snapshot s
    ctl truncate
    put x f:city Paris
    assert_in_paris x
    ctl clone_snapshot s copy
    ctl restore_snapshot s
    put b f:city Paris
    assert_in_paris a b c
    T=$MNT/default/copy assert_in_paris a c
    mv "$T" "$MNT/default/u"
    T=$MNT/default/u put a f:city Oslo
    T=$MNT/default/u assert_in_paris b c
    cellfs backup "$STORE" saved
    STORE=$WORK/saved remount
    STORE=$WORK/saved T=$MNT/default/u assert_in_paris b c
}

@test "it follows the shell's truncate, and keeps its family from being dropped" {
    shell "truncate 't'; put 't', 'x', 'f:city', 'Paris'"
    assert_in_paris x
    not ctl drop_family f
    assert_last_error 'the index by_city is on the family f'
}

@test "it follows expiry, which uncovers an older version, and a change of TTL" {
    echo 'ttl 1; put f:city Oslo' >"$T/a/.mutate"
    echo 'ttl 1; put f:city Paris' >"$T/b/.mutate"
    wait_until grep -qx a "$T/.where/f:city=Paris/.keys"
    wait_until grep -qx b "$T/.where/f:city=Rome/.keys"
    assert_in_paris a c
    put d f:city Paris
    echo 'f TTL=3600' >"$T/.schema"
    assert_in_paris d
}

@test "it is built while a writer runs" {
    query 'DROP INDEX by_city ON t'
    seq 20000 | sed 's/$/\tf:city\tRome/' >"$T/.put"
    py '
import random
with open(args[0], "wb", 0) as put:
    while not os.path.exists("built"):
        put.write(b"%d\tf:city\t%s\n" % (random.randrange(40, 20000, 40), random.choice([b"Paris", b"Oslo"])))
        open("begun", "w")' "$T/.put" 3>&- &
    wait_until test -e begun
    query 'CREATE INDEX by_city ON t ("f:city")'
    touch built
    wait $!
    local keys
    mapfile -t keys <"$T/.where/f:city~^Paris/.keys"
    assert_in_paris "${keys[@]}"
}
