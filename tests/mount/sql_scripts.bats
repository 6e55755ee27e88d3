#!/usr/bin/env bats
# The command `cellfs sql`: its scripts and its formats.

load helpers
load sql

# script FORMAT: runs what printf makes of FORMAT, from stdin.
script() {
    # shellcheck disable=SC2059
    printf -- "$1" | query
}

given_odd_values() {
    query "CREATE TABLE t (k VARCHAR PRIMARY KEY, s VARCHAR, n INTEGER, b BOOLEAN);
        UPSERT INTO t VALUES ('a', 'x,\"y\"\\t\\\\\\n', -1, true), ('杭州', '=1+1', 100, NULL), ('c', NULL, NULL, false)"
}

@test "it makes an absent store, and needs no mount" {
    STORE=$WORK/other
    given_people
    assert_query 'SELECT count(*) FROM people' 4
    cellfs check "$STORE"
}

@test "a script may have a byte-order mark, CRLF, comments and no last semicolon" {
    run -0 script "\xEF\xBB\xBF-- it's a start;\r\nCREATE TABLE t (\r\n  k VARCHAR PRIMARY KEY, // the key's; here\r\n  \"a;b\" VARCHAR\r\n);;\r\n\r\n/* one;\r\n two's */ UPSERT INTO t VALUES ('x;y', '--;\\\\';');\r\n!tables\r\nSELECT *\r\nFROM t -- the end"
    assert_line --index -1 $'x;y\t--;\';'
    run -0 script 'SELECT 1; -- done\n/* really */\n'
    assert_output 1
    run -0 script "SELECT 'a;\n!quit\nb';\nSELECT 1\n!= 2;\n!quit\r\nSELECT 3;\n"
    assert_output $'a;\\n!quit\\nb\n1'
    run -0 script ''
    assert_output ''
}

@test "a saved script can be the argument" {
    assert_query $'\xEF\xBB\xBF-- saved\r\nSELECT 1;\r\n!quit\r\n' 1
}

@test "a script stops at its first error and names the line, and what came before stays done" {
    given_people
    run -1 --separate-stderr script "DELETE FROM people\r\n WHERE id = 'ada';\r\nSELECT 'so far';\r\n\r\n-- next\r\nSELEKT 1;\r\nDELETE FROM people;\r\n"
    assert_output 'so far'
    # shellcheck disable=SC2154
    assert_contains "$stderr" 'line 6' SELEKT
    assert_query 'SELECT count(*) FROM people' 3

    run -1 query < <(repeat "SELECT 1 WHERE 0; -- $(repeat x 100)"$'\n' 2000 && echo 'SELECT nope;')
    assert_output --partial 'line 2001'
}

@test "a script that was cut short does not run its last statement" {
    given_people
    run -1 script "SELECT 1;\nDELETE FROM people WHERE id <> 'ad"
    assert_output --partial 'line 2'
    run -1 script 'DELETE FROM people /* WHERE age < 1;\n'
    assert_output --partial 'never closed'
    assert_query 'SELECT count(*) FROM people' 4
}

@test "a long statement and a long value go through" {
    {
        echo 'CREATE TABLE t (k INTEGER PRIMARY KEY, v VARCHAR); UPSERT INTO t VALUES'
        seq 5000 | sed "s/.*/(&, 'a;b'),/"
        echo "(0, '$(repeat $'\nx;' 1000)$(repeat y 100000)');"
    } | query
    assert_query 'SELECT count(*), max(length(v)) FROM t' '5001|103000'
}

@test "the commands that start with ! describe the store" {
    given_people
    query 'CREATE SCHEMA web; CREATE TABLE web.hits (k DATE PRIMARY KEY); CREATE INDEX by_city ON people (city) INCLUDE (age)'
    mkdir "$T"
    put r g:plain 1
    assert_contains "$(query '!tables')" people hits
    assert_contains "$(query '!schemas')" default web
    assert_contains "$(query '!describe people')" id VARCHAR age INTEGER
    assert_contains "$(query '!describe web.hits')" DATE
    assert_contains "$(query '!describe t')" row plain
    assert_contains "$(query '!indexes people')" by_city city age
    assert_refusals <<'END'
!describe nope
    nope
!wibble
    !tables
END
}

@test "tsv escapes its values, and has a header if asked" {
    given_odd_values
    assert_session --header <<'END'
> SELECT * FROM t;
k|s|n|b
a|x,"y"\t\\\n|-1|true
c|||false
杭州|=1+1|100|
> SELECT x'00FF1B' AS bytes, count(*), UPPER(k) FROM t WHERE k = 'a';
bytes|count(*)|UPPER(k)
\x00\xFF\x1B|1|A
END
}

@test "csv is quoted and guarded" {
    given_odd_values
    assert_session --format csv <<'END'
> SELECT * FROM t;
k,s,n,b
a,"x,""y""|\
",-1,true
c,,,false
杭州,'=1+1,100,
> SELECT k FROM t WHERE 0;
k
END
    run -1 query "SELECT x'FF'" --format csv
    assert_output --partial 'not UTF-8'
}

@test "jsonl has bare numbers, truths and nulls" {
    given_odd_values
    assert_session --format jsonl <<'END'
> SELECT * FROM t;
{"k":"a","s":"x,\"y\"\t\\\n","n":-1,"b":true}
{"k":"c","s":null,"n":null,"b":false}
{"k":"杭州","s":"=1+1","n":100,"b":null}
> SELECT '1' a, 0.5 b, x'FF' c, '' d, DATE '2026-12-30' e;
{"a":"1","b":0.5,"c":{"base64":"/w=="},"d":"","e":"2026-12-30"}
END
    query 'SELECT 1e999 a, -1e999 b' --format jsonl | py 'import json; json.loads(sys.stdin.read(), parse_constant=sys.exit)'
}

@test "table aligns its columns, also with wide characters" {
    given_odd_values
    assert_session --format table <<'END'
> SELECT k, n FROM t;
+------+-----+
| k    | n   |
+------+-----+
| a    |  -1 |
| c    |     |
| 杭州 | 100 |
+------+-----+
END
    run -2 query 'SELECT 1' --format xml
    assert_output --partial 'table, tsv, csv or jsonl'
}

@test "an endless result streams and ends with its reader, and a full output is an error" {
    status=0
    query "SELECT i FROM $(numbers 1e18)" | head -n 2 >first || status=$?
    assert_lines first 1 2
    assert_not_equal "$status" 124
    refute query 'SELECT 1' >/dev/full
}
