#!/usr/bin/env bats
# Queries on a wide CSV of 340,000 rows give what sqlite3 gives.

load helpers

@test "a year of flights agrees with sqlite3" {
    python3 -I "$BATS_TEST_DIRNAME/../bench/flights.py" 340000 >flights.csv
    cellfs import "$STORE" t flights.csv
    sql '.import --csv flights.csv t'
    assert_lines "$T/.count" 340000
    ctl split 2
    ctl split 5

    assert_agrees .where/f:origin=JFK/.count "SELECT count(*) FROM t WHERE origin = 'JFK'"
    assert_agrees '.where/f:dep_delay<0/.count' "SELECT count(*) FROM t WHERE dep_delay != '' AND dep_delay + 0 < 0"
    assert_agrees '.where/f:tailnum~^N1.*A$/.count' "SELECT count(*) FROM t WHERE tailnum GLOB 'N1*A'"
    assert_agrees .columns/f:air_time/.count "SELECT count(*) FROM t WHERE air_time != ''"
    assert_agrees ".filter/SingleColumnValueFilter('f','arr_delay',=,'binary:7')/.count" \
        "SELECT count(*) FROM t WHERE arr_delay IN ('7', '')"
    assert_agrees ".filter/PrefixFilter('1999') OR RowFilter(>,'binary:9998')/.keys" \
        "SELECT id FROM t WHERE id GLOB '1999*' OR id > '9998' ORDER BY id"

    for total in sum min max; do
        assert_agrees ".$total/f:arr_delay" "SELECT $total(arr_delay + 0) FROM t WHERE arr_delay != ''"
        assert_agrees ".start/15/.stop/6/.where/f:month>=11/.$total/f:distance" \
            "SELECT $total(distance + 0) FROM t WHERE id >= '15' AND id < '6' AND month + 0 >= 11"
    done
    assert_equal "$(printf %.6f "$(<"$T/.avg/f:distance")")" "$(sql "SELECT printf('%.6f', avg(distance)) FROM t")"

    assert_agrees .where/f:dest=AMK/.reverse/.limit/1000/.columns/f:carrier,f:dep_time/.csv \
        "SELECT 'row,f:carrier,f:dep_time';
         SELECT id, carrier, dep_time FROM t WHERE dest = 'AMK' ORDER BY id DESC LIMIT 1000"
    columns=$(head -n 1 flights.csv | tr , '\n' | tail -n +2 | LC_ALL=C sort | paste -s -d ,)
    assert_agrees .csv "SELECT 'row,f:${columns//,/,f:}'; SELECT id, $columns FROM t ORDER BY id"
}
