#!/usr/bin/env bats
# Real input: Unihan's definitions, searched and joined, with sqlite3 and its FTS5 as the reference.

load helpers
load sql

# field FILE NAME: prints CODE<tab>VALUE for each character that has it.
field() {
    bzcat "/usr/share/unicode/Unihan_$1.txt.bz2" | awk -F '\t' -v name="$2" '/^U\+/ && $2 == name { print $1 "\t" $3 }'
}

# assert_same STATEMENT [SQLITE'S]: both give the same rows, and some.
assert_same() {
    sql '.mode tabs' "${2:-$1}" >expected
    [[ -s expected ]] || fail "sqlite3 finds nothing for: ${2:-$1}"
    query "$1" | diff expected -
}

@test "Unihan's definitions are searched and joined, and agree with sqlite3" {
    field Readings kDefinition >meanings.tsv
    field Variants kSimplifiedVariant >variants.tsv
    field DictionaryLikeData kGradeLevel >grades.tsv
    assert [ "$(wc -l <meanings.tsv)" -ge 20000 ]
    tables='CREATE TABLE variants (code VARCHAR PRIMARY KEY, simple VARCHAR);
        CREATE TABLE grades (code VARCHAR PRIMARY KEY, grade INTEGER)'
    query "$tables; CREATE TABLE meanings (code VARCHAR PRIMARY KEY, meaning VARCHAR);
        CREATE FULLTEXT INDEX words ON meanings (meaning)"
    sql "$tables; CREATE VIRTUAL TABLE meanings USING fts5 (code UNINDEXED, meaning, tokenize = 'unicode61 remove_diacritics 0')"
    for table in meanings:meaning variants:simple grades:grade; do
        name=${table%:*}
        cellfs import "$STORE" "$name" "$name.tsv" --columns "code,${table#*:}" --quotes text
        sql '.mode ascii' '.separator \t \n' ".import $name.tsv $name"
    done

    search='SELECT code, meaning FROM meanings WHERE meanings MATCH'
    for words in DRAGON 'river name' '"name of a river"' 'drag*' 'tiger OR leopard'; do
        assert_same "$search '$words' ORDER BY code"
    done
    assert_same "$search 'horse -black' ORDER BY code" "$search 'horse NOT black' ORDER BY code"
    assert_same "SELECT code FROM meanings WHERE meanings MATCH '龍' ORDER BY code" \
        "SELECT code FROM meanings WHERE instr(meaning, '龍') ORDER BY code"
    assert_same "SELECT grade, count(*), min(code) FROM meanings JOIN grades USING (code)
        WHERE meanings MATCH 'water OR fire' GROUP BY grade ORDER BY grade"
    assert_same "SELECT simple, v.code, grade, meaning FROM meanings JOIN variants v ON v.simple = meanings.code
        LEFT JOIN grades g ON g.code = v.code WHERE meanings MATCH 'bird' ORDER BY 1, 2"
    assert_same 'SELECT grade, count(*), count(simple) FROM grades LEFT JOIN variants USING (code) GROUP BY 1 ORDER BY 1'
}
