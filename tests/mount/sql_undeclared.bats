#!/usr/bin/env bats
# SQL on tables that it did not make, and imports into those that it did.

load helpers
load sql

given_orders() {
    import_text 'id,city,price,g:city,g:note\n1,Paris,0.1,,a\n10,Rome,200,Oslo,\n2,Paris,0.2,,\n3,Rome,1e3,,\n4,Bonn,9,,\n5,Bonn,009,,\n'
}

@test "columns need no declaration, and compare and add up as in paths" {
    given_orders
    assert_session --header <<'END'
> SELECT * FROM t WHERE row = '10';
row|f:city|f:price|g:city|g:note
10|Rome|200|Oslo|
END
    assert_session <<'END'
> SELECT "f:city", f.city, "g"."city", price, note, "f:absent" FROM t LIMIT 1;
Paris|Paris||0.1|a|
> SELECT "f:city", count(*), sum("f:price"), avg(price) FROM t GROUP BY 1;
Bonn|2|18|9
Paris|2|0.3|0.15
Rome|2|1200|600
> SELECT group_concat(row) FROM t WHERE price > 100;
10,3
> SELECT group_concat(row) FROM t WHERE price = '9';
4
> SELECT group_concat(row) FROM t WHERE price = 9;
4
> SELECT group_concat(row) FROM t WHERE price BETWEEN 9 AND 200;
10,4,5
> SELECT group_concat(row) FROM t WHERE NOT price <= 100 OR 0.15 > price;
1,10,3
> SELECT group_concat(row) FROM t WHERE f.city >= 'Q';
10,3
> UPSERT INTO t (row, "f:price", h.new) VALUES ('6', 'free', 'yes');
> SELECT price * 2 + 1 FROM t WHERE row = '6';
1
> DELETE FROM t WHERE f.city = 'Rome';
END
    assert_listing "$T" 1 2 4 5 6
    assert_lines "$T/6/h:new" yes
    assert_refusals <<'END'
SELECT sum(price) FROM t
    'free' is no number
SELECT avg(price) FROM t
    'free' is no number
SELECT CAST(price AS DOUBLE) FROM t
    'free' does not fit
SELECT nope FROM t
    nope
END
}

@test "ORDER BY, min and max put numbers in order, before other text" {
    import_text 'id,p\na,200\nb,9\nc,1000\nd,free\ne,-\n'
    for statement in 'p FROM t ORDER BY p' '"f:p" FROM t ORDER BY 1' 'f.p AS x FROM t ORDER BY x' \
        'DISTINCT p FROM t ORDER BY p' 'p FROM t GROUP BY p ORDER BY p' 'p FROM (SELECT p FROM t) ORDER BY p'; do
        assert_query "SELECT $statement" 9 200 1000 - free
    done
    assert_query 'SELECT * FROM t ORDER BY 2 LIMIT 1; SELECT * FROM t ORDER BY p LIMIT 1' 'b|9' 'b|9'
    assert_query "SELECT min(p), max(p) FROM t; SELECT max(p) FROM t WHERE row < 'd'" '9|free' 1000
}

@test "a computed number compares as a written one does" {
    import_text 'id,p\na,200\nb,9\nc,1000\n'
    assert_query 'SELECT row FROM t WHERE p > 50 + 50' a c
    assert_query 'SELECT row FROM t WHERE p > (SELECT avg(p) FROM t)' c
}

@test "comparing a number with what is none is an error, as in paths" {
    import_text 'id,p\na,200\nd,free\n'
    assert_refusals <<'END'
SELECT row FROM t WHERE p > 100
    'free'
DELETE FROM t WHERE p > 100
    'free'
END
    assert_listing "$T" a d
}

@test "a bare name that two families have is refused" {
    given_orders
    assert_refusals <<<$'SELECT city FROM t\n city'
    assert_refusals <<<$'SELECT id FROM t\n no such column: id…row for its key'
}

@test "a condition on an undeclared column finds the rows that .where does, with an index too" {
    seq 300 | awk 'BEGIN { print "id,n" } { print "r" $1 "," $1 }' | cellfs import "$STORE" t
    put x f:n 299.50
    put z f:n -1e2
    for index in 'SELECT 1' 'CREATE INDEX i ON t ("f:n")'; do
        query "$index"
        for test in '>298' '<=2' '=7' '>=299.5' '<0'; do
            assert_equal "$(query "SELECT row FROM t WHERE \"f:n\" $test ORDER BY row")" "$(<"$T/.where/f:n$test/.keys")"
            assert_equal "$(query "SELECT row FROM t WHERE NOT NOT \"f:n\" $test ORDER BY row")" "$(<"$T/.where/f:n$test/.keys")"
        done
    done
}

@test "an empty table from mkdir can be read and written" {
    mkdir "$T"
    assert_session --header <<'END'
> SELECT * FROM t;
row
> SELECT count("f:a") n FROM t;
n
0
> DELETE FROM t;
> UPSERT INTO t (row, "f:a", "f:A") VALUES ('r', 1, 2);
> UPSERT INTO t (row, "f:a") VALUES ('r', 1) ON DUPLICATE KEY UPDATE "f:a" = "f:a" + 10;
> SELECT * FROM t;
row|f:A|f:a
r|2|11
> SELECT "f:a", "f:A" FROM t;
f:a|f:A
11|2
END
    assert_lines "$R/f:a" 11
}

@test "* takes up to 1,989 columns, and a wider table is read by name" {
    mkdir "$T"
    seq 1989 | awk '{ print "r\tf:c" $1 "\t" $1 }' >"$T/.put"
    assert_equal "$(query 'SELECT * FROM t' | wc -w)" 1990
    put r f:more 1
    assert_refusals <<<$'SELECT * FROM t\n columns'
    assert_query 'SELECT count(*), max("f:c1989"), max(more) FROM t' '1|1989|1'
}

@test "a view gives a table types and makes it read-only, and dropping it keeps the cells" {
    given_orders
    assert_session --format jsonl <<'END'
> CREATE VIEW t (pk INTEGER PRIMARY KEY, "f"."price" DOUBLE, g.note VARCHAR);
> SELECT * FROM t WHERE pk >= 2 AND pk <> 4 AND price > 1 ORDER BY pk;
{"pk":3,"price":1000,"note":null}
{"pk":5,"price":9,"note":null}
{"pk":10,"price":200,"note":null}
END
    echo free >"$T/1/f:price"
    assert_refusals <<'END'
SELECT price FROM t
    row '1', column price
UPSERT INTO t VALUES (7, 1, 'x')
    view
DELETE FROM t
    view
DROP TABLE t
    view
CREATE VIEW nope (pk VARCHAR PRIMARY KEY)
    nope
END
    assert_query 'DROP VIEW t; SELECT count(row) FROM t' 6
}

@test "a view splits a key at zero bytes and by CHAR's length" {
    mkdir "$T" "$T/UKada%0012"
    echo x >"$T/UKada%0012/f:v"
    assert_session <<'END'
> CREATE VIEW t (a CHAR(2), b VARCHAR, c INTEGER, v VARCHAR CONSTRAINT pk PRIMARY KEY (a, b, c));
> SELECT * FROM t WHERE a = 'UK' AND b = 'ada' AND c = 12;
UK|ada|12|x
END
}

given_declared() {
    query 'CREATE TABLE t (host VARCHAR, n INTEGER, price DECIMAL(6,2), g.at DATE, ok BOOLEAN CONSTRAINT pk PRIMARY KEY (host, n DESC))'
}

@test "an import matches fields to columns by name, checks their types, and builds the key" {
    given_declared
    import_text '\xEF\xBB\xBFOK,N,at,Host,price\r\nTRUE,-1,2026-12-30T09:00:00+08:00,a,1.005\r\n0,10.0,,a, \r\n,2,,b,\r\n'
    import_text '{"n":3,"host":"c","ok":false,"price":2.5,"g:at":"2026-01-01"}\n{"host":"d","n":"4","price":null}\n' --format jsonl
    import_text 'e,skipped,5\n' --columns host,,n
    assert_session <<'END'
> SELECT * FROM t;
a|10|||false
a|-1|1.01|2026-12-30 01:00:00|true
b|2|||
c|3|2.5|2026-01-01|false
d|4|||
e|5|||
> SELECT price FROM t WHERE host = 'a' AND n = -1;
1.01
END
}

@test "an import with a bad value or without the key loads nothing" {
    given_declared
    query "UPSERT INTO t (host, n) VALUES ('a', 1)"
    assert_import_refused "column price: 'dear' does not fit" 'host,n,price\nb,1,2\nb,2,dear\n'
    assert_import_refused 'line 3' 'host,n,price\nb,1,2\nb,2,dear\n'
    assert_import_refused "column n: '1.5' does not fit" '{"host":"b","n":1.5}\n' --format jsonl
    assert_import_refused "'n'" 'host,price\nb,1\n'
    assert_import_refused 'line 3' 'host,n,price\nb,1,1\nb,,1\n'
    assert_import_refused 'line 2' '{"host":"b","n":1}\n{"host":"c"}\n' --format jsonl
    assert_import_refused "no column 'extra'" 'host,n,extra\nb,1,1\n'
    assert_import_refused 'line 3' 'host,n,price\nb,1,1\nb,01,2\n'
    assert_import_refused twice 'host,n,price,PRICE\nb,1,1,2\n'
    assert_import_refused 'leave out --key' 'host,n\nb,1\n' --key host
}

@test "SQL's own CSV and JSONL load back, and --replace keeps the declaration" {
    given_declared
    query "UPSERT INTO t VALUES ('=a,\"b\"\\n', -1, -2.5, '2026-12-30 09:00:00.250', true), ('b', 2, NULL, NULL, NULL)"
    before=$(query 'SELECT * FROM t')
    for format in csv jsonl; do
        query 'SELECT * FROM t' --format "$format" >"saved.$format"
        query "UPSERT INTO t (host, n) VALUES ('more', 1)"
        cellfs import "$STORE" t "saved.$format" --replace
        assert_equal "$(query 'SELECT * FROM t')" "$before"
    done
}
