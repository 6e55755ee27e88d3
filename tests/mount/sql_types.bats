#!/usr/bin/env bats
# SQL's types, the row keys that they make, and its functions.

load helpers
load sql

@test "integers hold their whole range, and nothing beyond it" {
    assert_session <<'END'
> CREATE TABLE t (k VARCHAR PRIMARY KEY, a TINYINT, b SMALLINT, c INTEGER, d BIGINT, e UNSIGNED_INT, g UNSIGNED_LONG);
> UPSERT INTO t VALUES ('least', -128, -32768, -2147483648, -9223372036854775808, 0, 0),
>     ('most', 127, 32767, 2147483647, 9223372036854775807, 2147483647, 9223372036854775807), ('r', '007', 3.0, ' 4 ', 1e3, 0, 0);
> SELECT * FROM t;
least|-128|-32768|-2147483648|-9223372036854775808|0|0
most|127|32767|2147483647|9223372036854775807|2147483647|9223372036854775807
r|7|3|4|1000|0|0
END
    assert_lines "$R/f:a" 7
    assert_refusals <<'END'
UPSERT INTO t (k, a) VALUES ('r', 128)
    row 'r', column a: '128' does not fit TINYINT
UPSERT INTO t (k, b) VALUES ('r', -32769)
    does not fit SMALLINT
UPSERT INTO t (k, c) VALUES ('r', 2147483648)
    does not fit INTEGER
UPSERT INTO t (k, c) VALUES ('r', 1.5)
    does not fit INTEGER
UPSERT INTO t (k, d) VALUES ('r', 9223372036854775807 + 1)
    does not fit BIGINT
UPSERT INTO t (k, d) VALUES ('r', -9223372036854775809)
    does not fit BIGINT
UPSERT INTO t (k, e) VALUES ('r', -1)
    does not fit UNSIGNED_INT
UPSERT INTO t (k, g) VALUES ('r', -1)
    does not fit UNSIGNED_LONG
END
}

@test "a counter's bytes are read as an integer" {
    query "CREATE TABLE t (k VARCHAR PRIMARY KEY, n BIGINT, m INTEGER); CREATE INDEX i ON t (n);
        UPSERT INTO t SELECT i, 1000 + i, 1234 FROM $(numbers 100)"
    cellfs shell "$STORE" -n <<<"incr 't', 'r', 'f:n', 300; incr 't', 's', 'f:n', 10; put 't', 'r', 'f:m', \"\\xFF\\xFF\\xFF\\xFE\""
    assert_session <<'END'
> SELECT * FROM t WHERE n = 300;
r|300|-2
> SELECT k FROM t WHERE m < 0;
r
> SELECT /*+ NO_INDEX */ sum(n) FROM t WHERE n < 1000;
310
> SELECT sum(n) FROM t WHERE n < 1000;
310
> UPSERT INTO t (k) VALUES ('r') ON DUPLICATE KEY UPDATE n = n + 1;
> SELECT n FROM t WHERE k = 'r';
301
END
}

@test "text is limited in characters and binary in bytes, and neither is padded" {
    assert_session <<'END'
> CREATE TABLE t (k VARCHAR PRIMARY KEY, a VARCHAR(2), b CHAR(5), c VARBINARY, d BINARY(3));
> UPSERT INTO t VALUES ('r', '杭州', '007', x'00FF0A', '杭'), ('s', 12, 'a\nb\n', NULL, NULL);
> SELECT a, b, length(b), hex(c), d FROM t;
杭州|007|3|00FF0A|杭
12|a\nb\n|4||
> SELECT k FROM t WHERE c = x'00FF0A';
r
> SELECT k FROM t WHERE d = '杭';
r
> SELECT k FROM t WHERE a = 12;
s
END
    assert_refusals <<'END'
UPSERT INTO t (k, a) VALUES ('r', 'abc')
    'abc' does not fit VARCHAR(2)
UPSERT INTO t (k, b) VALUES ('r', 'abcdef')
    does not fit CHAR(5)
UPSERT INTO t (k, d) VALUES ('r', '杭州')
    does not fit BINARY(3)
END
}

@test "a DOUBLE keeps all its digits, and a DECIMAL is rounded to its places" {
    assert_session <<'END'
> CREATE TABLE t (k VARCHAR PRIMARY KEY, a DOUBLE, b FLOAT, c DECIMAL(5,2), d DECIMAL);
> UPSERT INTO t VALUES ('r', 0.1 + 0.2, 1e100, 1.005, 1234567890.12345), ('s', 2, -0.0, -2.675, 0.1 + 0.2);
> SELECT a, b, c, d, a + 0, a / 4 FROM t;
0.30000000000000004|1e+100|1.01|1234567890.12345|0.3|0.075
2|0|-2.68|0.3|2|0.5
> SELECT 1.0 / 3;
0.333333333333333
END
    assert_lines "$R/f:c" 1.01
    assert_refusals <<'END'
UPSERT INTO t (k, a) VALUES ('r', 'many')
    'many' does not fit DOUBLE
UPSERT INTO t (k, a) VALUES ('r', 1e999)
    does not fit DOUBLE
UPSERT INTO t (k, c) VALUES ('r', 999.995)
    does not fit DECIMAL(5,2)
UPSERT INTO t (k, d) VALUES ('r', '1234567890.1234567')
    15 significant digits
UPSERT INTO t (k, d) VALUES ('r', 1234567890.1234567)
    15 significant digits
END
}

@test "a BOOLEAN is a word in cells and results, and a number in expressions" {
    assert_session <<'END'
> CREATE TABLE t (k VARCHAR PRIMARY KEY, b BOOLEAN);
> UPSERT INTO t VALUES ('r', true), ('s', 'FALSE'), ('u', NULL);
> SELECT k, b, b + 1 FROM t;
r|true|2
s|false|1
u||
> SELECT k FROM t WHERE b UNION ALL SELECT k FROM t WHERE NOT b UNION ALL SELECT k FROM t WHERE b = false;
r
s
s
END
    assert_lines "$R/f:b" true
    assert_refusals <<<$'UPSERT INTO t VALUES (\'r\', 2)\n does not fit BOOLEAN'
}

@test "a BOOLEAN compares with the word that its cell holds" {
    query 'CREATE TABLE t (k INTEGER PRIMARY KEY, b BOOLEAN); UPSERT INTO t VALUES (1, true), (2, false)'
    assert_query "SELECT k FROM t WHERE b = 'true'" 1
}

@test "a number in a union with a BOOLEAN is still shown" {
    query 'CREATE TABLE t (k INTEGER PRIMARY KEY, b BOOLEAN); UPSERT INTO t VALUES (7, true)'
    assert_query 'SELECT b FROM t UNION ALL SELECT k FROM t ORDER BY 1 DESC LIMIT 1' 7
}

@test "dates take any ISO 8601, are kept in UTC, and compare and add up as dates" {
    TZ=Asia/Shanghai remount
    assert_session <<'END'
> CREATE TABLE t (k VARCHAR PRIMARY KEY, d DATE, e TIMESTAMP, t TIME);
> UPSERT INTO t VALUES ('r', DATE '2024-02-28', '2026-12-30T17:00:00.25+08:00', '2026-12-30 09:00:00'),
>     ('s', '2026-12-30T00:00:00Z', TIMESTAMP '2026-12-31 12:00:00.000001', NULL);
> SELECT * FROM t;
r|2024-02-28|2026-12-30 09:00:00.250|2026-12-30 09:00:00
s|2026-12-30|2026-12-31 12:00:00.000001|
> SELECT d + 1, d - 0.5, d + 1 + 1, DATE '2024-03-01' - d FROM t WHERE k = 'r';
2024-02-29|2024-02-27 12:00:00|2024-03-01|2
> SELECT max(d) - min(d), max(d) + 1 FROM t;
1036|2026-12-31
> SELECT k FROM t WHERE d = '2026-12-30 00:00:00';
s
> SELECT k FROM t WHERE e IN ('2026-12-30T10:00:00.250+01:00', '2020-01-01');
r
> SELECT k FROM t WHERE e < '2026-12-31T01:00:00Z';
r
> SELECT k FROM t WHERE e > d + 1 AND d > NOW() - 100000 AND e - d < 2;
s
> UPSERT INTO t (k) VALUES ('s') ON DUPLICATE KEY UPDATE d = d + 2;
> SELECT d FROM t WHERE k = 's';
2027-01-01
END
    assert_lines "$R/f:e" '2026-12-30 09:00:00.250'
    assert_refusals <<'END'
UPSERT INTO t (k, d) VALUES ('r', '2026-02-29')
    '2026-02-29' does not fit DATE
UPSERT INTO t (k, d) VALUES ('r', '12/30/2026')
    does not fit DATE
UPSERT INTO t (k, e) VALUES ('r', '2026-12-30 09:00:00.0000001')
    does not fit TIMESTAMP
SELECT d + e FROM t
    days
SELECT DATE '9999-12-31' + 1
    9999
END
}

@test "a date stays one on the right of a sum, in brackets, and out of a subquery" {
    assert_session <<'END'
> CREATE TABLE t (d DATE PRIMARY KEY); UPSERT INTO t VALUES ('2024-02-28');
> SELECT 2 + d, (d + 1) - d, (d) + 1, coalesce(d, NOW()) + 1, (SELECT max(d) FROM t) - 1 FROM t;
2024-03-01|1|2024-02-29|2024-02-29|2024-02-27
> SELECT x.d + 1, next + 1 FROM (SELECT d, d + 1 AS next FROM t) x;
2024-02-29|2024-03-01
END
}

@test "row keys sort as their values do, and show them" {
    query "CREATE TABLE i (k INTEGER PRIMARY KEY); UPSERT INTO i VALUES (42), (-1), (0), (-20), (7);
        CREATE TABLE d (k DOUBLE PRIMARY KEY); UPSERT INTO d VALUES (10), (-1.5), (0.25), (-20);
        CREATE TABLE w (k VARCHAR PRIMARY KEY DESC); UPSERT INTO w VALUES ('a'), ('b'), ('ab');
        CREATE TABLE c (n TINYINT, s VARCHAR, d DATE, b BOOLEAN CONSTRAINT pk PRIMARY KEY (n, s, d, b));
        UPSERT INTO c VALUES (1, 'ab', '2026-12-30', false), (1, 'a', '2026-12-30T00:00Z', true)"
    assert_listing "$D/i" -9999999980=-20 -9999999999=-1 0000000000 0000000007 0000000042
    assert_equal "$(list "$D/d" | cut -d = -f 2 | xargs)" '-20 -1.5 0.25 10'
    assert_equal "$(list "$D/w" | cut -d = -f 2 | xargs)" 'b ab a'
    assert_listing "$D/c" 001,a%002026-12-30%00true 001,ab%002026-12-30%00false
    assert_refusals <<'END'
UPSERT INTO c VALUES (1, x'610062', '2026-12-30', true)
    column s…zero byte
UPSERT INTO c (n, s, d) VALUES (1, 'a', '2026-12-30')
    key
END
}

@test "a row that a file made under another key is an error, which gives the right name" {
    query 'CREATE TABLE t (k INTEGER PRIMARY KEY, v VARCHAR)'
    put 42 f:v x
    assert_refusals <<<$'SELECT * FROM t\n row \'42\'…rename it to \'0000000042\''
    mv "$T/42" "$T/0000000042"
    assert_query 'SELECT * FROM t WHERE k = 42' '42|x'
    put many f:v x
    assert_refusals <<<$'SELECT * FROM t\n row \'many\', column k'
}

@test "functions of text" {
    assert_session <<'END'
> SELECT UPPER('éß杭я'), LOWER('ÉЯ'), REVERSE('a杭é'), MD5('abc');
ÉSS杭Я|éя|é杭a|900150983cd24fb0d6963f7d28e17f72
> SELECT LPAD('杭', 3), LPAD(7, 3, '0'), LPAD('a', 4, 'xy'), RPAD('a', 4, '杭州'), LPAD('abc', 2), RPAD('abc', 2);
  杭|007|xyxa|a杭州杭|ab|ab
> SELECT REGEXP_LIKE('abc', 'a.c'), REGEXP_LIKE('abc', 'x'), REGEXP_SUBSTR('a12b345', '[0-9]+'), REGEXP_SUBSTR('a12b345', '\d+', 4);
1|0|12|345
> SELECT REGEXP_REPLACE('a12b345', '[0-9]+', '#'), REGEXP_REPLACE('a12b', '\\d'), REGEXP_REPLACE('ab', '(a)(b)', '$2$1');
a#b#|ab|ba
> SELECT coalesce(UPPER(NULL), LPAD(NULL, 2), REVERSE(NULL), MD5(NULL), REGEXP_SUBSTR('a', 'b'), 'null');
null
> SELECT substr('杭州市', 2), instr('abc', 'c'), json_extract('{"a":[1,2]}', '$.a[1]'), '{"a":3}' ->> 'a';
州市|3|2|3
END
    assert_refusals <<'END'
SELECT REGEXP_LIKE('a', '(')
    parenthes
SELECT LPAD('a', 'b')
    'b' is no whole number
SELECT nope(1)
    nope
END
}

@test "functions of numbers, and CAST" {
    assert_session <<'END'
> SELECT TO_NUMBER('12') + 1, TO_NUMBER('-1.5'), CBRT(27), sqrt(16), power(2, 10), ROUND(2.567, 2), FLOOR(-1.5), CEIL(1.2), TRUNC(1.9);
13|-1.5|3|4|1024|2.57|-2|2|1
> WITH s(n) AS (VALUES (2), (4), (4), (4), (5), (5), (7), (9), (NULL))
> SELECT STDDEV_POP(n), ROUND(STDDEV_SAMP(n), 3), APPROX_COUNT_DISTINCT(n), min(RAND()) >= 0, max(RAND()) < 1, count(DISTINCT RAND()) FROM s;
2|2.138|5|1|1|9
> SELECT CAST(2.5 AS INTEGER), CAST(-2.6 AS BIGINT), CAST('12' AS INTEGER), CAST(1 AS DOUBLE) / 2, CAST(1.256 AS DECIMAL(4,2));
3|-3|12|0.5|1.26
> SELECT CAST(12 AS VARCHAR) || 'a', CAST('2020-01-02' AS DATE) + 1, CAST(NULL AS INTEGER) IS NULL;
12a|2020-01-03|1
END
    assert_refusals <<'END'
SELECT CAST('12 apples' AS INTEGER)
    '12 apples' does not fit INTEGER
SELECT CAST(300 AS TINYINT)
    does not fit TINYINT
SELECT TO_NUMBER('x')
    'x' is no number
END
}

@test "functions of dates" {
    assert_session <<'END'
> CREATE TABLE t (d TIMESTAMP PRIMARY KEY); UPSERT INTO t VALUES ('2026-12-30 15:04:35.250');
> SELECT YEAR(d), MONTH(d), WEEK(d), DAYOFYEAR(d), DAYOFMONTH(d), DAYOFWEEK(d), HOUR(d), MINUTE(d), SECOND(d) FROM t;
2026|12|53|364|30|3|15|4|35
> SELECT TRUNC(d, 'DAY'), FLOOR(d, 'MONTH'), CEIL(d, 'HOUR'), ROUND(d, 'MINUTE'), ROUND(d, 'YEAR'), TRUNC(d, 'WEEK'), TRUNC(d, 'DAY') + 1 FROM t;
2026-12-30|2026-12-01|2026-12-30 16:00:00|2026-12-30 15:05:00|2027-01-01|2026-12-28|2026-12-31
> SELECT TO_CHAR(d, 'yyyy/MM/dd HH:mm:ss.SSS'), TO_CHAR(d, 'EEE d MMM yy, h a'), TO_CHAR(d, 'yyyy年''at''HH') FROM t;
2026/12/30 15:04:35.250|Wed 30 Dec 26, 3 PM|2026年at15
> SELECT TO_DATE('30/12/2026', 'dd/MM/yyyy'), TO_DATE('20261230', 'yyyyMMdd'), TO_DATE('2026-12-30T09:00Z'), TO_TIME('03:04 PM', 'hh:mm a');
2026-12-30|2026-12-30|2026-12-30 09:00:00|1970-01-01 15:04:00
> SELECT TO_TIMESTAMP('2026-12-30 09:00:00.250 +0800', 'yyyy-MM-dd HH:mm:ss.SSS Z');
2026-12-30 01:00:00.250
> SELECT NOW() = CURRENT_DATE(), NOW() = CURRENT_TIME(), abs(julianday(NOW()) - julianday('now')) < 0.01, YEAR(NULL) IS NULL;
1|1|1|1
END
    assert_refusals <<'END'
SELECT TO_DATE('30/02/2026', 'dd/MM/yyyy')
    '30/02/2026' is no date
SELECT YEAR('soon')
    'soon' is no date
SELECT TRUNC(d, 'FORTNIGHT') FROM t
    unit
SELECT TO_CHAR(d, 'QQ') FROM t
    QQ
END
}

@test "a truth in quotes is one on either side of =, and in a list" {
    assert_session <<'END'
> CREATE TABLE t (id INTEGER PRIMARY KEY, ok BOOLEAN, word VARCHAR);
> UPSERT INTO t VALUES (1, true, 'false'), (2, false, 'true');
> SELECT ok = 'true', 'TRUE' = t.ok, 'false' <> ok, ok IN ('true'), ok NOT IN (7, 'false'), 'false' = word FROM t;
1|1|1|1|1|1
0|0|0|0|0|0
END
}

@test "no digit is lost from a large integer or a time" {
    assert_query "SELECT ROUND(9223372036854775807), TO_DATE('2026-12-30T09:00:00,25')" \
        '9223372036854775807|2026-12-30 09:00:00.250'
    assert_refusals <<'END'
SELECT TO_DATE('2026-12-30T09:00.5')
    is no date
SELECT TO_DATE('2026-12-30T09:00:00,1234567')
    is no date
END
}
