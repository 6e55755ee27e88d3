#!/usr/bin/env bats
# Names and types that SQL must follow through subqueries, views, functions and joins.

load helpers
load sql

setup() {
    prepare_test
    printf '%s\n' id,customer,price,city 1,1,5,Paris 2,1,100,Paris 3,2,20.5,Rome 10,9,1000,Oslo >orders.csv
    printf '%s\n' id,note 7,plain 07,padded 8,other >codes.csv
    cellfs import "$STORE" orders orders.csv
    cellfs import "$STORE" codes codes.csv
    cellfs sql "$STORE" "
        CREATE TABLE c (customer INTEGER PRIMARY KEY, d DATE, t TIME, p DECIMAL(20,2), big BIGINT, s VARCHAR);
        UPSERT INTO c VALUES (1, '2020-01-01', '10:00:00', 0.1, NULL, 'wide column'),
            (2, '2022-02-02', '09:00:00', 0.2, NULL, 'tall'), (7, NULL, NULL, NULL, NULL, 'wide row')"
}

@test "a column in a subquery belongs to the innermost table that has it" {
    assert_session <<'END'
> SELECT group_concat(customer) FROM c WHERE customer IN (SELECT customer FROM orders);
1,2
> SELECT count(*) FROM orders WHERE EXISTS (SELECT 1 FROM codes WHERE codes.row = '7' AND "f:city" = 'Paris');
2
> DELETE FROM c WHERE customer IN (SELECT customer FROM orders);
> SELECT customer FROM c;
7
END
}

@test "an undeclared column compares as a number after a function too" {
    assert_session <<'END'
> SELECT min(price), max("f:price") FROM orders;
5|1000
> SELECT city, max(price) AS most FROM orders GROUP BY city HAVING max(price) > 2 * 5 ORDER BY most;
Rome|20.5
Paris|100
Oslo|1000
> SELECT CAST(price AS INTEGER) FROM orders WHERE row = '3';
21
END
}

@test "a date stays one through views, windows and functions" {
    assert_session <<'END'
> CREATE VIEW v AS SELECT customer, d AS born FROM c;
> SELECT born + 1, 1 + born, born - DATE '2019-01-01' FROM v WHERE customer = 1;
2020-01-02|2020-01-02|365
> SELECT d - lag(d) OVER (ORDER BY customer), max(d) OVER () - d FROM c WHERE d IS NOT NULL;
|763
763|0
> SELECT group_concat(customer) FROM c WHERE trunc(d, 'DAY') = '2020-01-01 00:00:00' OR d + 1 >= '2022-02-03T00:00';
1,2
> SELECT customer FROM c WHERE t > '09:30:00';
1
END
    run -1 cellfs sql "$STORE" "SELECT 1 FROM c WHERE d > '2021-1-2' OR customer = 100"
    assert_contains "$output" "cannot be compared with '2021-1-2'"
    run -1 cellfs sql "$STORE" 'SELECT 1 FROM c WHERE d > 2021-01-01'
    assert_contains "$output" 'write a date'
}

@test "numbers keep their digits through sums, rounding and UPSERT" {
    assert_session <<'END'
> SELECT sum(p) = 0.3, sum(p) / 2 FROM c;
1|0.15
> SELECT round(1234, -2), trunc(2.567, 2), round(1.005, 2), ceil(-1.25, 1);
1200|2.56|1.01|-1.2
> UPSERT INTO c (customer, big, p) VALUES (1, 1234567890123456 * 1.0, 1234567890123.45), (2, round(123456789012345678), 9999999999999.99);
> SELECT big FROM c WHERE customer < 7;
1234567890123456
123456789012345678
> SELECT sum(p) FROM c;
11234567890123.44
END
}

@test "a join finds the same rows by key, by hash and by search" {
    assert_session <<'END'
> SELECT group_concat(note) FROM c CROSS JOIN codes ON codes.row = c.customer;
padded,plain
> SELECT count(*) FROM orders a JOIN orders b ON a.city = b.city AND a.price = b.price;
4
> CREATE FULLTEXT INDEX words ON c (s);
> SELECT a.customer, b._score > 0 FROM c a LEFT JOIN c b ON b.customer = a.customer AND b MATCH 'wide';
1|1
2|
7|1
END
    run -1 cellfs sql "$STORE" "SELECT 1 FROM c WHERE c MATCH 'wide' AND c MATCH 'column'"
    assert_contains "$output" 'searched once'
}

@test "a computed column is named as it was typed, and paging takes no guess" {
    run -0 cellfs sql "$STORE" --header 'SELECT d+1, cast(p AS double), 1>0.5 FROM c LIMIT 1+0 OFFSET 1'
    assert_output $'d+1\tcast(p AS double)\t1>0.5\n2022-02-03\t0.2\t1'
    run -1 cellfs sql "$STORE" 'SELECT 1 FROM c OFFSET 1 LIMIT 1+1'
    assert_contains "$output" 'syntax error'
}

@test "a name that WITH defines in brackets hides no table outside them" {
    run -0 cellfs sql "$STORE" 'SELECT (WITH c AS (SELECT 7 AS n) SELECT n FROM c), count(*) FROM c'
    assert_output $'7\t3'
}
