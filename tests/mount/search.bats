#!/usr/bin/env bats
# Full-text search, by path and in SQL.

load helpers

setup() {
    prepare_test
    mount_store
    mkdir "$T"
    printf '%s\tf:%s\t%s\n' \
        a body 'A column that is wide, among many other words of no interest' a year 2019 \
        b body 'wide column, Wide Column' b year 2021 \
        c title 'Tall columns' c body 'a café' c year 2022 \
        d body '我们明天去杭州西湖。苏杭，州里' \
        e body 'the well-known a-b test, 苏杭。州长' >"$T/.put"
    query 'CREATE FULLTEXT INDEX words ON t ("f:title", "f:body")'
}

query() {
    cellfs sql "$STORE" "$@"
}

# assert_finds WORDS [KEY...]
assert_finds() {
    assert_keys ".search/$1" "${@:2}"
}

@test "words, phrases, prefixes, OR and exclusion find rows, best first" {
    assert_finds 'WIDE column' b a
    assert_finds '"wide column"' b
    assert_finds 'col*' b c a
    assert_finds '"wide col"*' b
    assert_finds 'tall cafe' c
    assert_finds 'interest OR tall' c a
    assert_finds 'wide interest OR tall' a
    assert_finds 'interest OR tall AND col* -cafe' a
    assert_finds 'wide NOT interest' b
    assert_finds 'wide -interest' b
    assert_finds '-"wide column" col*' c a
    assert_finds nothing
}

@test "a search combines with other steps" {
    assert_finds 'col*/.limit/2' b c
    assert_finds 'col*/.where/f:year<2022' b a
    assert_keys '.where/f:year!=2021/.search/col*/.limit/1' c
    assert_lines "$T/.search/wide/.columns/f:year/.csv" row,f:year b,2021 a,2019
    assert_lines "$T/.search/wide/a/f:year" 2019
    assert_absent "$T/.search/wide/c"
    assert_absent "$T/.search/wide/.limit/1/a"
    assert_contains "$(<"$T/.search/wide/.explain")" 'index words'
    not cat "$T/.search/wide/.reverse/.keys"
    assert_last_error 'cannot be reversed'
    mkdir "$MNT/default/u"
    assert_read_fails "$MNT/default/u/.search/wide/.keys" 'CREATE FULLTEXT INDEX'
}

@test "a long result is listed whole and in order" {
    seq 1500 | awk '{ print $1 "\tf:body\tmany" ($1 % 3 ? "" : " more") }' >"$T/.put"
    assert_lines "$T/.search/many/.count" 1501
    diff "$T/.search/many/.keys" <(list "$T/.search/many")
    diff <(sed 1200q "$T/.search/many/.keys") <(list "$T/.search/many/.limit/1200")
}

@test "SQL's MATCH ranks, filters and joins" {
    assert_equal "$(query "SELECT row FROM t WHERE t MATCH 'col*'" | xargs)" 'b c a'
    assert_equal "$(query "SELECT row FROM t WHERE t MATCH 'wide' ORDER BY _score" | xargs)" 'a b'
    assert_equal "$(query "SELECT row FROM t WHERE t MATCH 'col*' ORDER BY row DESC" | xargs)" 'c b a'
    assert_equal "$(query "SELECT row FROM t WHERE t MATCH 'col*' AND \"f:year\" > 2020" | xargs)" 'b c'
    assert_equal "$(query "SELECT t.row FROM (SELECT '杭州' AS word UNION ALL SELECT 'tall') JOIN t ON t MATCH word" | xargs)" 'd c'
    run -1 query "SELECT row FROM t WHERE t MATCH 'wide' OR \"f:year\" = '2022'"
    assert_output --partial MATCH
}

@test "Chinese words are found within running text, but not across punctuation" {
    assert_finds 湖 d
    assert_finds 杭州 d
    assert_finds 杭 d e
    assert_finds 去杭州西 d
    assert_finds '“西湖”　明天' d
    assert_finds '苏杭 -西湖' e
    assert_finds 州杭
}

@test "odd text is searched for as it stands, or refused with a reason" {
    assert_finds a-b e
    assert_finds well-known e
    assert_finds 'test, (well)' e
    assert_finds 'wide & column' b a
    assert_finds 'wide - column' b a
    assert_finds 'wide -?' b a
    assert_finds "tall'" c
    assert_finds 'c0:tall'
    assert_finds 'NEAR(wide column)'
    assert_finds OR
    assert_finds %FF%00
    assert_malformed '.search/*' 'needs a word'
    assert_malformed '.search/(wide column) OR tall' 'brackets do not group'
    assert_malformed '.search/wide OR -tall' 'excluded'
    assert_malformed '.search/"' 'never closed'
    assert_malformed .search/-wide 'needs a word'
    printf '\377\0 raw "bytes' >"$T/a/f:title"
    assert_finds 'raw bytes' a
}

@test "a search sees the last write, also after a crash" {
    assert_finds fresh
    echo fresh >"$T/a/f:body"
    assert_finds fresh a
    assert_finds wide b
    put z f:title 'fresh too'
    crash_and_remount
    assert_finds fresh a z
    put y f:title 'fresh once more'
    assert_finds fresh a z y
}

@test "its file is made again if it is lost or damaged, and goes with the index" {
    local damage file
    for damage in 'os.remove(args[0])' 'os.truncate(args[0], 5000)' \
        'open(args[0], "r+b").write(b"x" * 100)' \
        'os.pwrite(os.open(args[0], os.O_WRONLY), b"x" * 20000, 12288)'; do
        cellfs unmount "$MNT"
        file=$(ls "$STORE"/*.search)
        py "$damage" "$file"
        mount_store
        assert_finds wide b a
    done
    query 'DROP INDEX words ON t'
    assert_absent "$file"
}

@test "it follows deletes, moves, expiry, imports, snapshots and truncation" {
    ctl snapshot s
    echo 'ttl 1; put f:body fleeting' >"$T/c/.mutate"
    query "SELECT row FROM t WHERE t MATCH 'fleeting'" # It is indexed before it expires.
    rm "$T/a/f:body"
    mv "$T/b" "$T/x"
    assert_finds wide x
    rm -r "$T/x"
    assert_finds wide
    wait_until grep -qx c "$T/.search/cafe/.keys"
    assert_finds fleeting
    import_text 'row,body\ny,wide\n'
    assert_finds wide y
    assert_lines "$T/.snapshots/s/.search/wide/.keys" b a
    ctl restore_snapshot s
    assert_finds wide b a
    ctl clone_snapshot s copy
    ctl truncate
    assert_finds wide
    T=$MNT/default/copy assert_finds wide b a
}
