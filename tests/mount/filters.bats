#!/usr/bin/env bats
# The filter language: HBase's recorded answers, errors and limits.

load helpers

# assert_cases NAME SCANS
assert_cases() {
    run python3 -B "$BATS_TEST_DIRNAME/replay_cases.py" "$MNT" "$BATS_TEST_DIRNAME/../cases/$1.cases"
    assert_success
    assert_output "$2 scans agree, 0 differ"
}

@test "versions and deletes answer as HBase does" {
    assert_cases versions 79
}

@test "filters answer as HBase does" {
    assert_cases filters 293
}

@test "the worked examples answer as HBase does" {
    assert_cases examples 42
}

@test "random expressions answer as HBase does" {
    assert_cases random 400
}

@test "HBase's faults are not copied" {
    printf '%s\tf:%s\tx\n' a name a nick b name c name >"$T/.put"
    ctl split b
    assert_keys '.filter/PageFilter(2)' a b
    assert_keys ".filter/WHILE RowFilter(!=,'binary:a')"
    assert_keys ".filter/(PrefixFilter('a') OR PrefixFilter('b') AND PrefixFilter('c'))" a
    assert_keys ".filter/PrefixFilter('a%01')"
    assert_listing "$T/.filter/MultipleColumnPrefixFilter('n','name')/a" f:name f:nick
}

@test "filters see a line without its newline, and repeated ones are joined by AND" {
    echo "o'neil" >"$R/f:a"
    put s f:a "o'neil"
    filter=".filter/ValueFilter(=,'binary:o''neil')"
    assert_keys "$filter" r s
    assert_keys "$filter/.filter/PrefixFilter('s') OR PrefixFilter('t')" s
}

@test "a malformed expression fails at look-up, with its position" {
    assert_malformed '.filter/Foo()' 'position 1,' "no filter 'Foo'"
    assert_malformed ".filter/PrefixFilter('a'" 'position 17,' ') is missing'
    assert_malformed ".filter/PrefixFilter('a') and KeyOnlyFilter()" 'position 19,' capitals
    assert_malformed ".filter/RowFilter(<,'substring:a')" 'position 13,' '= and !='
    assert_malformed ".filter/RowFilter(=,'regexstring:(')" 'position 13,' parenthesis
    for expression in "PrefixFilter('a)" 'PrefixFilter()' 'PageFilter(x)' 'KeyOnlyFilter() OR' SKIP '()' \
        "RowFilter(=,'a')" 'KeyOnlyFilter())' 'PageFilter(99999999999999999999)'; do
        assert_malformed ".filter/$expression" "$expression" position
    done
}

@test "an expression nests 100 deep and no deeper" {
    echo x >"$R/f:a"
    assert_keys ".filter/$(repeat '(' 99)KeyOnlyFilter()$(repeat ')' 99)" r
    assert_malformed ".filter/$(repeat '(' 101)KeyOnlyFilter()$(repeat ')' 101)" 'over 100 deep'
    assert_malformed ".filter/$(repeat '(' 1000)" 'over 100 deep'
    assert_malformed ".filter/$(repeat 'SKIP ' 150)KeyOnlyFilter()" position
}

@test "a catastrophic regular expression ends in an error" {
    put r f:a "$(repeat a 60)!"
    for step in '.where/f:a~^(a+)+$' ".filter/ValueFilter(=,'regexstring:^(a+)+\$')"; do
        run -1 timeout 60 cat "$T/$step/.count"
        assert_last_error "$step" 'regular expression'
    done
    assert_keys '.where/f:a~^a+!$' r
}
