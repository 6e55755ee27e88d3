#!/usr/bin/env bats
# Mistakes in imports, queries and SQL: each is named, and changes nothing.

load helpers
load sql

given_row() {
    mkdir "$T"
    put r f:a 1
}

@test "malformed JSON and cells are refused, also after many sound rows" {
    given_row
    local rows
    rows=$(seq 60000 | sed 's/.*/{"row":"&","f:a":"some text"},/')
    assert_import_refused 'line 60001: a } is missing' "[$rows"'\n{"row":"x' --format jsonl --replace
    assert_import_refused 'a ] is missing' '[{"row":"x","f:a":1}' --format jsonl --replace
    assert_import_refused 'a colon must come before' '{"row" "x"}' --format jsonl --replace
    assert_import_refused 'a comma or } must come before' '{"row":"x" "f:a":1}' --format jsonl --replace
    assert_import_refused 'it must not start with .' 'x\t.files:a\tv\n' --format cells --replace
}

@test "a row that the load's own thread refuses ends the import" {
    given_row
    cellfs shell "$STORE" -n <<<"alter 't', OPEN => false"
    assert_import_refused "line 2: table t has no family 'g'" \
        "x\tf:a\tv\ny\tg:a\tv\n$(seq 20000 | sed 's/$/\tf:a\tv/')\n" --format cells --replace
}

@test "steps that contradict each other, and keys that CSV cannot hold, are named" {
    given_row
    assert_malformed .columns/f/.columns/f 'columns are given twice'
    assert_malformed .columns/.files 'names no family'
    assert_malformed ".filter/(KeyOnlyFilter() KeyOnlyFilter())" 'AND, OR or ) must come here'
    assert_read_fails "$T/.columns/f:b/.sum/f:a" "the query's columns leave out f:a"
    mkdir "$T/%FF"
    echo 2 >"$T/%FF/f:a"
    assert_read_fails "$T/.csv" 'the row key' 'not UTF-8'
}

@test "SQL that is refused leaves tables and rows as they were" {
    given_row
    given_people
    query 'CREATE VIEW young AS SELECT * FROM people WHERE age < 10'
    local before
    before=$(list "$D" && cat "$D"/{t,people}/.{schema,cells})
    assert_refusals <<'END'
CREATE TABLE u AS SELECT * FROM people
    CREATE TABLE ... AS is not supported
CREATE TABLE u (a VARCHAR, CONSTRAINT k PRIMARY KEY (a, a))
    a key takes up to … columns, each once
CREATE TABLE u (f.a VARCHAR PRIMARY KEY)
    so it cannot have a family
CREATE TABLE u (a VARCHAR PRIMARY KEY, b VARCHAR NOT NULL)
    only the key's columns can be NOT NULL
ALTER TABLE t ADD b VARCHAR
    table t declares no columns, and takes any
ALTER VIEW young ADD b VARCHAR
    young is a view of a query
UPSERT INTO t VALUES ('r', 2)
    table t declares no columns; name them
UPSERT INTO people VALUES ('ada', 'Rome', 1), ('bob', 'Rome', 2) ON DUPLICATE KEY UPDATE age = 0
    ON DUPLICATE KEY takes one row of VALUES
UPSERT INTO people SET age = 0
    expected VALUES or SELECT
DELETE FROM people WHERE id = ?
    write values into the statement
DELETE FROM people WHERE id <> ‘ada’
    has a curly quote
DELETE FROM people WHERE age > 1) AND age < 9
    the ) after '1' closes nothing
DELETE FROM people WHERE (age > 1 AND age < 9
    the ( before 'age' is never closed
) DELETE FROM people
    closes nothing
END
    assert_equal "$(list "$D" && cat "$D"/{t,people}/.{schema,cells})" "$before"
}
