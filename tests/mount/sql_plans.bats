#!/usr/bin/env bats
# What SQL's scans read, and its indexes.

load helpers
load sql

given_hits() {
    query "CREATE TABLE t (host VARCHAR, n INTEGER, city VARCHAR, age INTEGER, name VARCHAR CONSTRAINT pk PRIMARY KEY (host, n));
        UPSERT INTO t SELECT char(97 + i % 4), i, 'c' || (i % 50), i % 7, 'n' || i FROM $(numbers 200)"
}

given_notes() {
    query "CREATE TABLE notes (id INTEGER PRIMARY KEY, title VARCHAR, body VARCHAR, year INTEGER);
        UPSERT INTO notes VALUES (1, 'Wide column', 'stores in 杭州', 2021), (2, 'Column', 'a wide one among many other words', 2019);
        CREATE FULLTEXT INDEX words ON notes (title, body);
        UPSERT INTO notes VALUES (3, 'Wide', 'wide wide', 2022), (4, 'Tall', '我爱杭州市', 2023), (5, 'Colour', '州杭', NULL)"
}

# assert_finds SEARCH IDS
assert_finds() {
    assert_equal "$1: $(query "SELECT id FROM notes WHERE notes MATCH '$1' ORDER BY id" | xargs)" "$1: $2"
}

@test "EXPLAIN shows what goes down into the scan" {
    given_hits
    given_people
    assert_session <<'END'
> EXPLAIN SELECT * FROM t;
FULL SCAN OVER t
> EXPLAIN SELECT * FROM t WHERE host = 'a' AND n = 4;
POINT LOOKUP ON 1 KEY OVER t
> EXPLAIN SELECT * FROM people WHERE id IN ('ada', 'bob');
POINT LOOKUP ON 1 KEY OVER people
> EXPLAIN SELECT * FROM people WHERE id BETWEEN 'a' AND 'b';
RANGE SCAN OVER people ['a'] - ['b']
> EXPLAIN SELECT * FROM t WHERE host = 'a' AND n > 4 AND age = 3;
RANGE SCAN OVER t ['a',4] - ['a']
    SERVER FILTER BY age = 3
> EXPLAIN SELECT * FROM t ORDER BY host DESC, n DESC;
REVERSE FULL SCAN OVER t
> EXPLAIN SELECT * FROM t ORDER BY age;
FULL SCAN OVER t
CLIENT SORT FOR ORDER BY
> EXPLAIN SELECT * FROM t LEFT JOIN people p ON p.id = t.name;
FULL SCAN OVER t
POINT LOOKUP ON 1 KEY OVER people
> EXPLAIN SELECT * FROM people p LEFT JOIN t ON p.age = t.age;
FULL SCAN OVER people
HASH LOOKUP OVER t BY age
> EXPLAIN DELETE FROM people WHERE id = 'ada';
POINT LOOKUP ON 1 KEY OVER people
> EXPLAIN UPSERT INTO people (id) SELECT name FROM t WHERE host = 'a';
RANGE SCAN OVER t ['a']
> SELECT count(*) FROM people;
4
END
}

@test "LIMIT and EXISTS count the rows that pass a condition between two columns" {
    assert_session <<'END'
> CREATE TABLE t (id INTEGER PRIMARY KEY, a INTEGER, b INTEGER);
> UPSERT INTO t VALUES (1, 1, 5), (2, 2, 6), (3, 9, 1), (4, 9, 2), (5, 0, 0);
> SELECT id FROM t WHERE a > b LIMIT 1;
3
> SELECT id FROM t WHERE a IN (b + 7, b + 8) ORDER BY id DESC LIMIT 2;
4
3
> SELECT EXISTS (SELECT 1 FROM t WHERE a > b), (SELECT id FROM t WHERE a = b + 7);
1|4
> DELETE FROM t WHERE a > b LIMIT 1;
> SELECT group_concat(id) FROM t;
1,2,4,5
END
}

@test "an index serves SQL and paths, follows every way of writing, and can be shunned or dropped" {
    given_hits
    query 'CREATE INDEX by_city ON t (city, age) INCLUDE (name); CREATE INDEX IF NOT EXISTS by_city ON t (age)'
    paris="name FROM t WHERE city = 'Paris' AND age > 1"
    assert_contains "$(query "EXPLAIN SELECT $paris")" 'RANGE SCAN OVER t USING INDEX by_city'
    assert_contains "$(query "EXPLAIN SELECT /*+ NO_INDEX */ $paris")" 'FULL SCAN OVER t'
    assert_contains "$(<"$T/.where/f:city=Paris/.explain")" 'index by_city'

    echo Paris >"$T/a%000000000004/f:city"
    query "UPSERT INTO t VALUES ('x', 1, 'Paris', 5, 'upserted'), ('x', 2, 'Paris', 5, 'deleted'), ('x', 3, 'Paris', 1, 'young');
        DELETE FROM t WHERE name = 'deleted'"
    import_text 'host,n,city,age,name\ny,1,Paris,9,imported\n'
    crash_and_remount
    assert_query "SELECT $paris ORDER BY 1" imported n4 upserted

    query 'DROP INDEX by_city ON t; DROP INDEX IF EXISTS by_city ON t'
    assert_contains "$(query "EXPLAIN SELECT $paris")" 'FULL SCAN OVER t'
    assert_query "SELECT $paris ORDER BY 1" imported n4 upserted
}

@test "an index that covers a query gives large values too" {
    given_hits
    assert_session <<'END'
> CREATE LOCAL INDEX i ON t (city DESC) INCLUDE (name) ASYNC;
> UPSERT INTO t VALUES ('x', 1, 'Paris', 1, LPAD('z', 9000)), ('x', 2, LPAD('z', 9000), 1, 'one'), ('x', 3, LPAD('y', 9000), 1, 'two');
> SELECT length(name) FROM t WHERE city = 'Paris';
9000
> SELECT name, length(city) FROM t WHERE city = LPAD('z', 9000);
one|9000
END
}

@test "bad indexes are refused, and so is dropping an indexed column" {
    given_hits
    query 'CREATE INDEX i ON t (city)'
    assert_refusals <<'END'
CREATE INDEX i ON t (age)
    already
CREATE INDEX j ON t (nope)
    nope
CREATE INDEX j ON t (age) INCLUDE (nope)
    nope
CREATE UNIQUE INDEX j ON t (age)
    UNIQUE
DROP INDEX nope ON t
    nope
ALTER TABLE t DROP COLUMN city
    DROP INDEX first
END
    assert_query "SELECT count(*) FROM t WHERE city = 'c1'" 4
}

@test "a search takes words, phrases, prefixes and Chinese" {
    given_notes
    assert_finds 'WIDE column' '1 2'
    assert_finds '"wide column"' 1
    assert_finds 'col*' '1 2 5'
    assert_finds 'stores OR tall' '1 4'
    assert_finds 'wide -column' 3
    assert_finds 杭 '1 4 5'
    assert_finds 杭州 '1 4'
    assert_finds '"wide column" 杭州' 1
    assert_finds absent ''
}

@test "a search gives the best first, mixes with SQL, and sees every write" {
    given_notes
    assert_session <<'END'
> SELECT id FROM notes WHERE notes MATCH 'wide';
3
1
2
> SELECT id, _score > 0 FROM notes WHERE notes MATCH 'wide' AND year > 2020 ORDER BY _score LIMIT 1;
1|1
> SELECT id FROM notes WHERE notes MATCH 'wide' AND year < 2022 LIMIT 1 OFFSET 1;
2
> SELECT id FROM notes WHERE notes MATCH 'wide' AND id = 2;
2
> SELECT * FROM notes WHERE notes MATCH 'tall';
4|Tall|我爱杭州市|2023
> EXPLAIN SELECT id FROM notes WHERE notes MATCH 'wide';
FULL-TEXT SEARCH OVER notes FOR 'wide'
> DELETE FROM notes WHERE notes MATCH 'many';
END
    echo Narrow >"$D/notes/0000000001/f:title"
    echo wide >"$D/notes/0000000005/f:body"
    crash_and_remount
    assert_finds wide '3 5'
    assert_lines "$D/notes/.search/wide/.keys" 0000000003 0000000005
    assert_refusals <<'END'
SELECT id FROM notes WHERE notes MATCH 'wide' OR year = 2023
    MATCH
SELECT id FROM notes WHERE NOT notes MATCH 'wide'
    MATCH
CREATE FULLTEXT INDEX more ON notes (body)
    words
DROP INDEX words ON notes; SELECT id FROM notes WHERE notes MATCH 'wide'
    FULLTEXT
END
}
