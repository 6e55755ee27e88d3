#!/usr/bin/env bats
# SQL's statements, and the files that they make.

load helpers
load sql

@test "files and SQL see each other's data, also after a crash" {
    given_people
    assert_listing "$D/people" ada alan bob cy
    assert_listing "$D/people/ada" f:age f:city
    assert_listing "$D/people/cy" f:_0
    assert_lines "$D/people/ada/f:city" London
    query "UPSERT INTO people VALUES ('ada', 'Ockham', 37)"
    assert_lines "$D/people/ada/f:city" Ockham

    echo Paris >"$D/people/ada/f:city"
    printf 42 >"$D/people/alan/f:age"
    rm "$D/people/alan/f:city"
    rm -r "$D/people/bob"
    mkdir "$D/people/di"
    echo 5 >"$D/people/di/f:age"
    echo unseen >"$D/people/di/f:other"
    crash_and_remount
    assert_query 'SELECT * FROM people' 'ada|Paris|37' 'alan||42' 'cy||' 'di||5'
    query "DELETE FROM people WHERE id IN ('ada', 'di')"
    assert_absent "$D/people/ada"
    assert_absent "$D/people/di/f:other"
}

@test "a declaration follows its table when that is renamed, and goes with it" {
    given_people
    assert_query 'SELECT count(*) FROM people' 4
    mv "$D/people" "$D/folk"
    assert_query 'SELECT id FROM folk WHERE age = 9' bob
    query 'DROP TABLE folk; DROP TABLE IF EXISTS folk; CREATE TABLE folk (n INTEGER PRIMARY KEY)'
    assert_query 'SELECT count(*) FROM folk' 0
    assert_listing "$D" folk
}

@test "CREATE TABLE takes families, settings and split points" {
    assert_session <<'END'
> CREATE SCHEMA web;
> CREATE TABLE IF NOT EXISTS web.hits (host VARCHAR NOT NULL, at TIMESTAMP NOT NULL, n BIGINT, big.page VARCHAR
>     CONSTRAINT pk PRIMARY KEY (host, at DESC)) VERSIONS=3, big.TTL=86400 SPLIT ON ('g', 'p');
> CREATE TABLE IF NOT EXISTS web.hits (other INTEGER PRIMARY KEY);
> UPSERT INTO web.hits VALUES ('a', '2026-12-30', 1, 'x'), ('a', '2026-12-31', 2, 'y');
> SELECT host, at, f.n, big.page, "big"."page" FROM web.hits;
a|2026-12-31|2|y|y
a|2026-12-30|1|x|x
> CREATE TABLE t (k CHAR(2), v VARCHAR, CONSTRAINT pk PRIMARY KEY (k))
>     DEFAULT_COLUMN_FAMILY='d', SALT_BUCKETS=4, IMMUTABLE_ROWS=true, COLUMN_ENCODED_BYTES=0, COMPRESSION='GZ';
> UPSERT INTO t VALUES ('r', 'one');
> UPSERT INTO t VALUES ('r', 'two');
END
    assert_contains "$(grep '^big ' "$MNT/web/hits/.schema")" VERSIONS=3 TTL=86400
    assert_contains "$(grep '^f ' "$MNT/web/hits/.schema")" VERSIONS=3
    refute grep '^f .*TTL=86400' "$MNT/web/hits/.schema"
    assert_equal "$(stat_of "$MNT/web/hits" regions)" 3
    assert_history "$R/d:v" two
    query "ALTER TABLE t SET VERSIONS=5; UPSERT INTO t VALUES ('r', 'three')"
    assert_history "$R/d:v" two three
}

@test "a bad definition is refused, and makes no table" {
    given_people
    assert_refusals <<'END'
CREATE TABLE people (k VARCHAR PRIMARY KEY)
    already
CREATE TABLE t (a VARCHAR, b VARCHAR)
    PRIMARY KEY
CREATE TABLE t (a VARCHAR PRIMARY KEY, b VARCHAR PRIMARY KEY)
    PRIMARY KEY
CREATE TABLE t (a VARCHAR CONSTRAINT pk PRIMARY KEY (nope))
    nope
CREATE TABLE t (a VARCHAR PRIMARY KEY, b INTEGER, b DATE)
    column b already
CREATE TABLE t (a WIBBLE PRIMARY KEY)
    WIBBLE
CREATE TABLE t (a VARCHAR PRIMARY KEY) VERSIONS=many
    VERSIONS
CREATE TABLE t (a VARCHAR PRIMARY KEY) VERSOINS=3
    VERSOINS
CREATE TABLE t (a VARCHAR PRIMARY KEY) nope.TTL=3
    nope
CREATE TABLE t (a INTEGER PRIMARY KEY) SPLIT ON ('x')
    'x'
DROP TABLE nope
    nope
SELECT * FROM nope
    nope
SELECT "nope" FROM people
    nope
END
    assert_listing "$D" people
}

@test "what Phoenix has and cellfs lacks is refused by name" {
    given_people
    assert_refusals <<'END'
CREATE TABLE t (k VARCHAR PRIMARY KEY, a INTEGER ARRAY)
    ARRAY…not supported
CREATE TABLE t (k VARCHAR PRIMARY KEY, a INTEGER[])
    ARRAY…not supported
SELECT ARRAY[1, 2]
    ARRAY…not supported
CREATE SEQUENCE s
    SEQUENCE is not supported
SELECT NEXT VALUE FOR s
    sequences
UPSERT INTO people (id, age) VALUES ('x', NEXT VALUE FOR s)
    sequences
SELECT * FROM people(extra VARCHAR)
    dynamic columns
UPSERT INTO people (id, extra VARCHAR) VALUES ('x', 'y')
    dynamic columns
CREATE TABLE t (k VARCHAR PRIMARY KEY, a INTEGER DEFAULT 1)
    DEFAULT…not supported
CREATE TABLE t (k DATE NOT NULL CONSTRAINT pk PRIMARY KEY (k ROW_TIMESTAMP))
    ROW_TIMESTAMP…not supported
CREATE TABLE t (k VARCHAR PRIMARY KEY) TRANSACTIONAL=true
    TRANSACTIONAL is not supported
BEGIN
    BEGIN is not supported
ROLLBACK
    ROLLBACK is not supported
CREATE INDEX i ON people (UPPER(city))
    expression
CREATE INDEX i ON people (id, city)
    key
INSERT INTO people VALUES ('x', 'y', 1)
    UPSERT
UPDATE people SET age = 1
    UPSERT
END
    assert_listing "$D" people
    assert_query 'SELECT count(*), sum(age) FROM people' '4|86'
}

@test "ALTER TABLE adds columns, and drops them with their cells" {
    given_people
    assert_session <<'END'
> ALTER TABLE people ADD a INTEGER, g.b DATE;
> ALTER TABLE people ADD IF NOT EXISTS a INTEGER;
> UPSERT INTO people (id, a, g.b) VALUES ('ada', 1, '2026-12-30');
> UPSERT INTO people (id, a) VALUES ('di', 2);
> SELECT * FROM people WHERE a = 1;
ada|London|36|1|2026-12-30
> ALTER TABLE people DROP COLUMN a;
> ALTER TABLE people DROP COLUMN IF EXISTS a;
> ALTER TABLE people ADD a VARCHAR;
> SELECT count(*), count(a) FROM people;
5|0
END
    assert_absent "$D/people/ada/f:a"
    assert_lines "$D/people/ada/g:b" 2026-12-30
    assert_refusals <<'END'
ALTER TABLE people ADD age DATE
    age
ALTER TABLE people DROP COLUMN nope
    nope
ALTER TABLE people DROP COLUMN id
    key
END
}

@test "a schema is a namespace" {
    assert_session <<'END'
> CREATE SCHEMA web; CREATE SCHEMA IF NOT EXISTS web;
> CREATE TABLE t (k VARCHAR PRIMARY KEY); UPSERT INTO t VALUES ('outer');
> USE web;
> CREATE TABLE t (k VARCHAR PRIMARY KEY); UPSERT INTO t VALUES ('inner');
> SELECT t.k, o.k FROM t, "default".t o;
inner|outer
> USE DEFAULT;
> SELECT k FROM t UNION ALL SELECT web.t.k FROM WEB.T;
outer
inner
END
    assert_listing "$MNT/web/t" inner
    assert_refusals <<'END'
CREATE SCHEMA web
    already
DROP SCHEMA web
    web
USE nope
    nope
DROP SCHEMA nope
    nope
END
    query 'DROP TABLE web.t; DROP SCHEMA web; DROP SCHEMA IF EXISTS web'
    assert_absent "$MNT/web"
}

@test "names keep their case, and match in any case where that is unambiguous" {
    assert_session --header <<'END'
> CREATE TABLE myTable (Id VARCHAR PRIMARY KEY, "Full Name" VARCHAR, "a" INTEGER, "A" INTEGER, "order" INTEGER, 名 VARCHAR);
> upsert into MYTABLE (ID, "full name", "A", "a", "order", 名) values ('r', 'Ada', 1, 2, 3, '杭');
> SELECT * FROM mytable;
Id|Full Name|a|A|order|名
r|Ada|2|1|3|杭
> SELECT "A", "a" FROM mytable WHERE "A" = 1 AND "a" = 2;
A|a
1|2
> CREATE TABLE "ab" (k VARCHAR PRIMARY KEY); UPSERT INTO "ab" VALUES ('small');
END
    assert_listing "$D/myTable/r" f:A 'f:Full Name' f:a f:order f:名
    mkdir "$D/AB" "$D/AB/large"
    echo 1 >"$D/AB/large/f:n"
    assert_query 'SELECT k, row FROM "ab" x, "AB" y; SELECT row FROM AB; SELECT k FROM ab' 'small|large' large small
    assert_refusals <<'END'
SELECT * FROM Ab
    Ab
DROP TABLE aB
    aB
END
    assert_listing "$D" AB ab myTable
}

@test "UPSERT leaves the columns that it does not name, and NULL or '' deletes a cell" {
    given_people
    assert_session <<'END'
> UPSERT INTO people (age, id) VALUES (37, 'ada');
> UPSERT INTO people VALUES ('alan', '', NULL);
> UPSERT INTO people (id) VALUES ('bob');
> UPSERT INTO people (id, age) VALUES ('cy', 1), ('cy', 1 + 1);
> SELECT * FROM people;
ada|London|37
alan||
bob|London|9
cy||2
> UPSERT INTO people (id, age) SELECT id || '2', age * 2 FROM people WHERE city = 'London';
> UPSERT INTO people (id, age) SELECT id, (SELECT max(age) + 1 FROM people) FROM people WHERE id < 'b';
> SELECT id, age FROM people;
ada|75
ada2|75
alan|75
bob|9
bob2|18
cy|2
END
    assert_absent "$D/people/alan/f:city"
}

@test "DELETE takes a condition, an order and a limit" {
    given_people
    assert_session <<'END'
> DELETE FROM people WHERE id = 'nobody';
> DELETE FROM people LIMIT 0;
> DELETE FROM people WHERE city = 'London' ORDER BY age LIMIT 1;
> SELECT group_concat(id) FROM people;
ada,alan,cy
> DELETE FROM people WHERE age > (SELECT min(age) FROM people);
> SELECT group_concat(id) FROM people;
ada,cy
> DELETE FROM people;
END
    assert_listing "$D/people"
}

@test "a statement that fails on bad input names the row and column, and changes nothing" {
    given_people
    before=$(cat "$D/people/.cells")
    assert_refusals <<'END'
UPSERT INTO people VALUES ('ada', 'Rome', 1), ('zed', 'Rome', 'old')
    row 'zed', column age: 'old' does not fit INTEGER
UPSERT INTO people (id, age) SELECT id, 2147483610 + age FROM people
    row 'alan', column age: '2147483651' does not fit INTEGER
UPSERT INTO people VALUES ('ada', 'Rome', 1), (NULL, 'Rome', 2)
    column id…needs a value
UPSERT INTO people VALUES ('', 'Rome', 2)
    column id…needs a value
UPSERT INTO people (city) VALUES ('Rome')
    id
UPSERT INTO people (id, nope) VALUES ('ada', 1)
    nope
UPSERT INTO people (id, age, age) VALUES ('ada', 1, 2)
    twice
UPSERT INTO people (id, age) VALUES ('ada')
    value
UPSERT INTO people VALUES ('ada', 'Rome', 1, 2)
    value
UPSERT INTO people VALUES ('ada', 'Rome', 1) ON DUPLICATE KEY UPDATE city = 'Rome', age = 'old'
    row 'ada', column age
UPSERT INTO people VALUES ('ada', 'Rome', 1) ON DUPLICATE KEY UPDATE id = 'eve'
    key
DELETE FROM people WHERE id = 'ada' OR TO_NUMBER(city) > 1
    'Wilmslow' is no number
END
    assert_equal "$(cat "$D/people/.cells")" "$before"
}

@test "a cell that does not fit its type is an error when it is read, and can be mended" {
    given_people
    echo old >"$D/people/bob/f:age"
    assert_refusals <<'END'
SELECT * FROM people
    row 'bob', column age: 'old' does not fit INTEGER
SELECT sum(age) FROM people
    row 'bob', column age
SELECT id FROM people WHERE age > 10
    row 'bob', column age
DELETE FROM people WHERE age > 10
    row 'bob', column age
END
    assert_query "SELECT count(city) FROM people; SELECT age FROM people WHERE id = 'ada'" 3 36
    assert_query "UPSERT INTO people (id, age) VALUES ('bob', 10); SELECT sum(age) FROM people" 87
}

@test "a table that is read-only or disabled refuses SQL as it does files" {
    given_people
    echo READONLY=TRUE >"$D/people/.schema"
    assert_refusals <<'END'
UPSERT INTO people (id) VALUES ('x')
    read only
DELETE FROM people
    read only
ALTER TABLE people DROP COLUMN age
    read only
END
    assert_query 'SELECT count(*), sum(age) FROM people' '4|86'
    echo disable >"$D/people/.ctl"
    assert_refusals <<<$'SELECT * FROM people\n disabled'
}

@test "ON DUPLICATE KEY sees the old row, and takes the values only for a new one" {
    given_people
    assert_session <<'END'
> UPSERT INTO people VALUES ('ada', 'Rome', 0) ON DUPLICATE KEY IGNORE;
> UPSERT INTO people VALUES ('cy', 'Rome', 0) ON DUPLICATE KEY IGNORE;
> UPSERT INTO people VALUES ('di', 'Rome', 0) ON DUPLICATE KEY IGNORE;
> UPSERT INTO people VALUES ('alan', 'Rome', 0) ON DUPLICATE KEY UPDATE age = age + 1, city = city || age;
> UPSERT INTO people VALUES ('bob', 'Rome', 0) ON DUPLICATE KEY UPDATE age = NULL, city = NULL;
> UPSERT INTO people VALUES ('eve', 'Rome', 0) ON DUPLICATE KEY UPDATE age = age + 1;
> SELECT * FROM people;
ada|London|36
alan|Wilmslow41|42
bob||
cy||
di|Rome|0
eve|Rome|0
END
}

@test "ON DUPLICATE KEY from several processes loses no update" {
    query 'CREATE TABLE t (k INTEGER PRIMARY KEY, n BIGINT)'
    for i in {0..299}; do
        echo "UPSERT INTO t VALUES ($((i / 30)), 1) ON DUPLICATE KEY UPDATE n = n + 1;"
    done >script
    # shellcheck disable=SC2016
    writer='"$CELLFS" sql "$STORE" <script'
    in_parallel "$writer" "$writer" "$writer" "$writer"
    assert_query 'SELECT count(*), min(n), max(n) FROM t' '10|120|120'
}

@test "a statement reads a table as of one moment" {
    query "CREATE TABLE t (k INTEGER PRIMARY KEY, n INTEGER); UPSERT INTO t SELECT i, 0 FROM $(numbers 50)"
    repeat 'UPSERT INTO t SELECT k, n + 1 FROM t;' 200 >writes
    repeat 'SELECT count(*) FROM t x JOIN t y ON y.k = 51 - x.k WHERE +x.n = +y.n;' 200 >reads
    # shellcheck disable=SC2016
    in_parallel '"$CELLFS" sql "$STORE" <writes' '"$CELLFS" sql "$STORE" <reads | uniq >counts'
    assert_lines counts 50
    assert_query 'SELECT DISTINCT n FROM t' 200
}

@test "a large UPSERT is whole or absent, deletes its NULLs, and keeps an index right" {
    query "CREATE TABLE t (k INTEGER PRIMARY KEY, a INTEGER, b INTEGER, c INTEGER, d INTEGER, e INTEGER, g.x VARCHAR, kept VARCHAR);
        CREATE INDEX by_x ON t (x);
        UPSERT INTO t (k, a, x, kept) VALUES (1, -1, 'old', 'yes'), (2, -2, 'old', 'yes'), (70000, -3, 'old', NULL), (70001, -4, 'old', NULL)"
    into='UPSERT INTO t (k, a, b, c, d, e, x)'
    assert_refusals <<END
$into SELECT i, i, i, i, i, i, 'new' FROM $(numbers 70000) UNION ALL SELECT 0, 'bad', 0, 0, 0, 0, NULL
    column a: 'bad'
END
    assert_query 'SELECT count(*), sum(a) FROM t' '4|-10'

    # Of two rows with one key, the later wins.
    query "$into SELECT i, nullif(i, 2), i, i, i, i, CASE i WHEN 5 THEN 'new' END FROM $(numbers 70000)
        UNION ALL VALUES (3, NULL, 0, 0, 0, 0, NULL), (4, NULL, 0, 0, 0, 0, NULL), (4, 44, 0, 0, 0, 0, 'new'),
            (0, NULL, NULL, NULL, NULL, NULL, NULL)"
    assert_session <<'END'
> SELECT count(*), count(a), count(x) FROM t;
70002|69999|3
> SELECT k, a, b, x, kept FROM t WHERE k < 6 OR k >= 70000;
0||||
1|1|1||yes
2||2||yes
3||0||
4|44|0|new|
5|5|5|new|
70000|70000|70000||
70001|-4||old|
> SELECT k FROM t WHERE x = 'old';
70001
> SELECT group_concat(k) FROM t WHERE x = 'new';
4,5
END
}

@test "a view of a query follows its table, lasts, and is not written through" {
    given_people
    query "CREATE VIEW londoners AS SELECT id, age + 1 AS next FROM people WHERE city ILIKE 'london';
        CREATE VIEW young AS SELECT * FROM londoners WHERE next < 20"
    remount
    echo LONDON >"$D/people/cy/f:city"
    assert_query 'SELECT * FROM londoners; SELECT id FROM YOUNG JOIN people USING (id)' 'ada|37' 'bob|10' 'cy|' bob
    assert_refusals <<'END'
UPSERT INTO londoners VALUES ('x', 1)
    view
DELETE FROM londoners
    view
CREATE VIEW londoners AS SELECT 1
    already
CREATE VIEW broken AS SELECT nope FROM people
    nope
DROP VIEW people
    people
END
    query 'DROP VIEW young; DROP VIEW londoners; DROP VIEW IF EXISTS londoners'
    assert_refusals <<<$'SELECT * FROM londoners\n londoners'
    assert_query 'SELECT count(*) FROM people' 4
}

@test "SELECT has SQLite's forms and Phoenix's additions" {
    given_people
    assert_session <<'END'
> SELECT id FROM people WHERE city ILIKE 'wil%' AND city NOT ILIKE 'L%' AND city NOT LIKE 'wil%'; // a comment
alan
> SELECT id FROM people WHERE id REGEXP '^a.a$';
ada
> SELECT id FROM people OFFSET 3;
cy
> SELECT id FROM people LIMIT -1 OFFSET 3;
cy
> SELECT id FROM people ORDER BY id DESC FETCH FIRST 1 ROW ONLY;
cy
> SELECT id FROM people OFFSET 1 ROWS FETCH NEXT 2 ROWS ONLY;
alan
bob
> WITH known AS (SELECT * FROM people WHERE age IS NOT NULL)
> SELECT id, rank() OVER (ORDER BY age), sum(age) OVER (PARTITION BY city) FROM known ORDER BY 2;
bob|1|45
ada|2|45
alan|3|41
> SELECT p.f.age FROM people p WHERE f.city = 'Wilmslow';
41
> SELECT 'it''s', 'it\'s', length('\\\n\t\r'), hex('\\\n\t\r'), 'http://a -- b';
it's|it's|4|5C0A090D|http://a -- b
> SELECT '5%' LIKE '5\%', '55' LIKE '5\%', 'a_' LIKE 'a\_', 'ab' LIKE 'a\_', 'É' ILIKE 'é';
1|0|1|0|1
> SELECT 1/0 IS NULL, '' IS NULL;
1|0
> UPSERT INTO people (id) VALUES ('a%b'), ('a_b');
> SELECT id FROM people WHERE id LIKE 'a\%%' OR id LIKE 'a\_b';
a%b
a_b
> SELECT id FROM people WHERE id LIKE 'a\_%';
a_b
END
}
