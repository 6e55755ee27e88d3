#!/usr/bin/env bats
# The shell's reads and writes of cells, and HBase's recorded answers through its scan.

load helpers
load shell

# assert_cases NAME SCANS
assert_cases() {
    run python3 -B "$BATS_TEST_DIRNAME/replay_shell.py" "$CELLFS" "$STORE" "$BATS_TEST_DIRNAME/../cases/$1.cases"
    assert_success
    assert_output "$2 scans agree, 0 differ"
}

@test "scan answers the recorded cases as HBase does" {
    assert_cases versions 79
    assert_cases filters 293
    assert_cases examples 42
    assert_cases random 400
}

@test "put takes numbers, bare families and a second colon as HBase does" {
    given <<<"create 't', 'f'"
    assert_session <<'END'
> put 't', 10, 'f', -5, 1; put 't', 10, 'f:a:c', 1.5, 1; put 't', 10, 'f:e', '', 1
> put 't', 10, 'f:n', Bytes.toBytes(10), 1; put 'default:t', 10, 'f:s', "\\ ~\x7F\x1F杭", 1
> scan 't'
ROW  COLUMN+CELL
 10 column=f:, timestamp=1, value=-5
 10 column=f:a, timestamp=1, value=1.5
 10 column=f:e, timestamp=1, value=
 10 column=f:n, timestamp=1, value=\x00\x00\x00\x00\x00\x00\x00\x0A
 10 column=f:s, timestamp=1, value=\x5C ~\x7F\x1F\xE6\x9D\xAD
1 row(s)
> put 't', 'expired', 'f:q', 1, 1, {TTL => 1000}; put 't', 'kept', 'f:q', 1, {TTL => 3600000}; keys 't'
keys: 10 kept
END
}

@test "timestamps are local time, without zero milliseconds and seconds" {
    given <<'END'
create 't', {NAME => 'f', VERSIONS => 3}
[1700000000120, 1700000000000, 1700000040000].each { |at| put 't', 'r', 'f:q', 'v', at }
END
    TZ=CST-8 assert_session <<'END'
> get 't', 'r', {COLUMN => 'f:q', VERSIONS => 3}
COLUMN  CELL
 f:q timestamp=2023-11-15T06:14, value=v
 f:q timestamp=2023-11-15T06:13:20.120, value=v
 f:q timestamp=2023-11-15T06:13:20, value=v
1 row(s)
> get 't', 'r', {COLUMN => 'f:q', MAXLENGTH => 14}
COLUMN  CELL
 f:q timestamp=2023
1 row(s)
END
}

@test "get picks columns, versions and times" {
    given_people
    assert_session <<'END'
> get 't', 'ada'; get 't', 'ada', 'g', 'f:city'; get 't', 'ada', ['f:city', 'g:job']
COLUMN  CELL
 f:city timestamp=3, value=Paris
 g:job timestamp=2, value=poet
1 row(s)
COLUMN  CELL
 f:city timestamp=3, value=Paris
 g:job timestamp=2, value=poet
1 row(s)
COLUMN  CELL
 f:city timestamp=3, value=Paris
 g:job timestamp=2, value=poet
1 row(s)
> get 't', 'ad'; get 't', 'bob', 'f'
COLUMN  CELL
0 row(s)
COLUMN  CELL
0 row(s)
> get 't', 'ada', {COLUMNS => ['f'], VERSIONS => 2}
COLUMN  CELL
 f:city timestamp=3, value=Paris
 f:city timestamp=2, value=Ockham
1 row(s)
> get 't', 'ada', TIMESTAMP => 1
COLUMN  CELL
 f:city timestamp=1, value=London
1 row(s)
> get 't', 'ada', {COLUMN => 'f:city', TIMERANGE => [2, 3], VERSIONS => 3}
COLUMN  CELL
 f:city timestamp=2, value=Ockham
1 row(s)
> get 't', 'ada', {FILTER => "ValueFilter(=, 'binary:poet')"}
COLUMN  CELL
 g:job timestamp=2, value=poet
1 row(s)
END
}

@test "scan and count pick rows" {
    given_people
    assert_session <<'END'
> keys 't', {STARTROW => 'alan', STOPROW => 'cy'}
keys: alan bob
> keys 't', {STARTROW => 'bob', ENDROW => 'bob'}
keys: bob
> keys 't', {ROWPREFIXFILTER => 'a', STARTROW => 'b', STOPROW => 'c'}
keys: ada alan
> keys 't', 'LIMIT' => 2, CACHE => 1, CACHE_BLOCKS => false, 'UNUSED' => 1
keys: ada alan
> keys 't', {REVERSED => true}
keys: cy bob alan ada
> keys 't', {REVERSED => true, STARTROW => 'bob', STOPROW => 'ada'}
keys: bob alan
> keys 't', {REVERSED => true, ROWPREFIXFILTER => 'a', LIMIT => 1}
keys: alan
> keys 't', {COLUMNS => 'g:job'}
keys: ada bob
> keys 't', {TIMERANGE => [4, 6]}
keys: alan bob
> keys 't', {TIMERANGE => [4, 4]}
keys:
> keys 't', {TIMESTAMP => 6}
keys: cy
> scan 't', {LIMIT => 1, VERSIONS => 2}
ROW  COLUMN+CELL
 ada column=f:city, timestamp=3, value=Paris
 ada column=f:city, timestamp=2, value=Ockham
 ada column=g:job, timestamp=2, value=poet
1 row(s)
> count 't', INTERVAL => 2, CACHE => 10
Current count: 2, row: alan
Current count: 4, row: cy
4 row(s)
=> 4
> count 't', {STARTROW => 'al', COLUMNS => 'f'}
2 row(s)
=> 2
> count 't', FILTER => "ValueFilter(=, 'substring:poe')"
1 row(s)
=> 1
> 1000.times { |i| put 't', 'n%04d' % i, 'f:q', i }; count 't'
Current count: 1000, row: n0995
1004 row(s)
=> 1004
END
}

@test "delete takes one version" {
    given_people
    assert_session <<'END'
> delete 't', 'ada', 'f:city'; get 't', 'ada', 'f'
COLUMN  CELL
 f:city timestamp=2, value=Ockham
1 row(s)
> delete 't', 'ada', 'f:city', 9; delete 't', 'ada', 'f:city', 1; delete 't', 'ada', 'g'; delete 't', 'none', 'f:q'
> get 't', 'ada', VERSIONS => 3
COLUMN  CELL
 f:city timestamp=2, value=Ockham
 g:job timestamp=2, value=poet
1 row(s)
> delete 't', 'bob', 'g', 6; delete 't', 'cy', 'f', 6; keys 't'
keys: ada alan bob
END
}

@test "deleteall takes every version, up to a timestamp" {
    given_people
    assert_session <<'END'
> deleteall 't', 'ada', 'f:city', 2; get 't', 'ada', {COLUMN => 'f', VERSIONS => 3}
COLUMN  CELL
 f:city timestamp=3, value=Paris
1 row(s)
> deleteall 't', 'ada', 'f'; get 't', 'ada'
COLUMN  CELL
 g:job timestamp=2, value=poet
1 row(s)
> deleteall 't', 'bob', '', 4; deleteall 't', 'cy', '', 6; keys 't'
keys: ada alan bob
> deleteall 't', {ROWPREFIXFILTER => 'a'}, 'g'; keys 't'
keys: alan bob
> deleteall 't', {ROWPREFIXFILTER => 'a', CACHE => 100}; keys 't'
keys: bob
> deleteall 't', 'bob'; keys 't'
keys:
> put 't', 'bob', 'g:job', 'again', 1; keys 't'
keys: bob
END
}

@test "a RAW scan shows tombstones" {
    given <<<"create 't', {NAME => 'f', VERSIONS => 3, KEEP_DELETED_CELLS => true}"
    assert_session <<'END'
> %w[a b c].each { |row| put 't', row, 'f:q', 'v', 1 }
=> ["a", "b", "c"]
> delete 't', 'a', 'f:q', 1; deleteall 't', 'b', 'f:q', 2; deleteall 't', 'c', 'f', 3
> scan 't', {RAW => true, VERSIONS => 10}
ROW  COLUMN+CELL
 a column=f:q, timestamp=1, type=Delete
 a column=f:q, timestamp=1, value=v
 b column=f:q, timestamp=2, type=DeleteColumn
 b column=f:q, timestamp=1, value=v
 c column=f:, timestamp=3, type=DeleteFamily
 c column=f:q, timestamp=1, value=v
3 row(s)
> keys 't', RAW => false
keys:
END
}

@test "counters are 8 bytes, and append adds to a value" {
    given <<<"create 't', 'f'"
    assert_session <<'END'
> get_counter 't', 'r', 'f:n'
No counter found at specified coordinates
> incr 't', 'r', 'f:n'; incr 't', 'r', 'f:n', -3; get_counter 't', 'r', 'f:n'
COUNTER VALUE = 1
COUNTER VALUE = -2
COUNTER VALUE = -2
> append 't', 'r', 'f:s', 'a'; append 't', 'r', 'f:s', 'bc'
CURRENT VALUE = a
CURRENT VALUE = abc
> incr 't', 'r', 'f:s'
ERROR: …Field is not a long, it's 3 bytes wide…
> get 't', 'r'
COLUMN  CELL
 f:n timestamp=…, value=\xFF\xFF\xFF\xFF\xFF\xFF\xFF\xFE
 f:s timestamp=…, value=abc
1 row(s)
END
}

@test "formatters decode values" {
    given <<'END'
t = create 't', 'f'
{b: "\xFF", d: "\x3F\xF8\0\0\0\0\0\0", f: "\x40\x20\0\0", h: "\x01\xAB", i: "\xFF\xFF\xFF\xFE", j: "\0\0\1\0",
 l: Bytes.toBytes(1 << 40), s: "\1\1", t: '杭州'}.each { |name, value| t.put 'r', "f:#{name}", value, 1 }
t.put '行', 'f:名', '值', 1
END
    assert_session <<'END'
> get 't', 'r', 'f:b:toBoolean', 'f:d:toDouble', 'f:f:toFloat', 'f:h:toHex', 'f:i:toInt',
>     'f:j:c(org.apache.hadoop.hbase.util.Bytes).toInt', 'f:l:toLong', 'f:s:toShort', 'f:t:toString'
COLUMN  CELL
 f:b timestamp=1, value=true
 f:d timestamp=1, value=1.5
 f:f timestamp=1, value=2.5
 f:h timestamp=1, value=01ab
 f:i timestamp=1, value=-2
 f:j timestamp=1, value=256
 f:l timestamp=1, value=1099511627776
 f:s timestamp=1, value=257
 f:t timestamp=1, value=杭州
1 row(s)
> scan 't', {COLUMNS => ['f:s:toShort', 'f:t:toStringBinary']}
ROW  COLUMN+CELL
 r column=f:s, timestamp=1, value=257
 r column=f:t, timestamp=1, value=\xE6\x9D\xAD\xE5\xB7\x9E
1 row(s)
> scan 't', {STARTROW => 's', FORMATTER => 'toString'}
ROW  COLUMN+CELL
 行 column=f:名, timestamp=1, value=值
1 row(s)
END
}

@test "wrong arguments are refused with their line and a remedy" {
    given_people
    before=$(dump)
    assert_refusals <<'END'
delete 't', 'ada'
    …use deleteall
put 't', 'ada', 'f:city'
    wrong number of arguments…put '…
put 't', 'ada', 'f:a', 'x', 'f:b', 'y'
    …help 'put'…
put 't', 'ada', 'f:city', 'x', 'noon'
    …whole number…
put 't', 'ada', 'f:city', nil
    …not nil
put 't', 'ada', 'f:city', 'x', {VISIBILITY => 'SECRET'}
    VISIBILITY is not supported…
deleteall 't', {STARTROW => 'a'}
    …ROWPREFIXFILTER…
incr 't', 'ada', 'f:n', 'one'
    …whole number…
scan 't', 'f:city'
    options go in a hash…
scan 't', TIMERANGE => 5
    TIMERANGE must be [from, to]…
scan 't', TIMERANGE => [5, 1]
    …TIMERANGE…
scan 't', VERSIONS => 0
    VERSIONS must be at least 1…
scan 't', REVERSED => 'perhaps'
    REVERSED must be true or false…
scan 't', FILTER => 5
    …PrefixFilter…
get 't', 'ada', 'f:city:toNothing'
    there is no formatter 'toNothing'; use toString…
get 't', 'ada', 'f:city:toLong'
    …toLong needs 8 bytes…
END
    assert_equal "$(dump)" "$before"
}
