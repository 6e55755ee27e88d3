#!/usr/bin/env bats
# HBase's own Java client, unchanged, against `cellfs serve`.

load helpers

# assert_check NAME LINE...: that check of CellfsOnly.java prints these lines.
assert_check() {
    run --separate-stderr java_client CellfsOnly "$SERVER" "$1"
    assert_success
    assert_output "$(printf "$1, %s\n" "${@:2}" 'end: done')"
}

@test "every recorded case answers as on HBase" {
    local cases=("$BATS_TEST_DIRNAME"/../cases/*.cases)
    run java_client Replay "$SERVER" check "${cases[@]}"
    assert_success
    assert_output "$(cat "${cases[@]}" | grep -c '^scan') passed, 0 failed"
}

@test "the tour of the client prints what it prints on HBase" {
    assert_tour "$SERVER"
}

@test "20 threads incrementing one counter lose nothing" {
    assert_check counter 'different answers: 5000' 'total: 5000'
}

@test "the aggregate service answers for each region" {
    assert_check aggregates \
        'rows: [31, 30, 40, 0]' \
        'rows with the column: [30, 30, 40, 0]' \
        'Sum: [135, 1035, 2780, none]' \
        'Min: [-10, 20, 50, none]' \
        'Max: [19, 49, 89, none]' \
        'Avg: [135/30, 1035/30, 2780/40, none]' \
        'Sum of a range: [37, 41, none, none]' \
        'rows by a filter: [0, 5, 40, 0]'
}

@test "what cellfs lacks is refused at once, by name" {
    assert_check refusals \
        {'filter in a scan','filter in a list',comparator,method,service}': refused by name' \
        {'time range of an increment','time range of an append','visibility label'}': refused by name' \
        'rows afterwards: 100'
}

@test "a scan survives splits ahead of it" {
    assert_check split 'forward: 100 rows, in order true, 6 regions' \
        'reversed: 100 rows, in order true, 8 regions'
}

@test "filters that skip rows work in reverse" {
    assert_check reversed 'fuzzy: [c-01, b-01, a-01]' 'open ranges: [c-01, a-01]'
}

@test "a counter does not wrap around" {
    assert_check overflow 'one more: refused by name' 'afterwards: -9223372036854775808' \
        'one more: refused by name' 'afterwards: 9223372036854775807'
}

@test "a limit of 0 gives no cells, and a filter of whole rows keeps them whole" {
    assert_check limits '0 a family: [{}, []]' '1 a family: [r{f:a=1}, [r{f:a=1}]]' \
        'pieces of a row: [3, 1, 1, 1, 1, 1, 1, 1]'
}

@test "a name that would fail Java's listings is refused, with the cause" {
    mount_store
    local name astral=$'\xF0\xA0\x80\x80' recent=$'a\xEA\x9F\x80' common=$'\xE8\xA1\xA8'
    for name in {default/,}{zookeeper,"$astral","$recent"}; do
        run mkdir "$MNT/$name"
        assert_failure
        assert_last_error 'cannot name a' 'Java client'
    done
    mkdir -p "$MNT"/default/{Zookeeper,"$common",hbase} "$R"
    run cp /etc/passwd "$R/recovered.edits:q"
    assert_failure
    assert_last_error 'cannot name a family' 'Java client'
    assert_check names 'tables: 5 of 5'
}

@test "each of 4,000 regions is located" {
    assert_check regions 'found: 4000' 'listed: 4001'
}

@test "a split key too long for a region's name is refused, and one from a mount does no harm" {
    raw_client create t
    raw_client put t a 1
    raw_client put t z 2
    mount_store
    echo "split $(printf 'm%.0s' {1..32740})" >order
    cp order "$MNT/default/t/.ctl"
    assert_check boundary 'get: z{f:q=2}' 'scan: [a, z]' 'starts: [0, 32740]' \
        {create,split}': refused by name' 'the longest: {}'
}

@test "an append's timestamp is for a new cell, and a batch too large for one reply applies once" {
    assert_check appends 'at 123: r{f:q@123=x}' 'at 456: r{f:q=xx}' 'twice in a row: r{f:a=1 f:q=xxyz}' \
        'a batch past one reply: 30 results, 5000030 bytes'
}

@test "Java reaches an IPv6 address as it is printed" {
    grep -qs '^0\{31\}1 ' /proc/net/if_inet6 || skip 'needs IPv6 on loopback'
    stop_server
    start_server --port 0 --thrift 0 --bind ::1
    assert_equal "${SERVER%:*} ${THRIFT%:*}" '[::1] [::1]'
    run --separate-stderr java_client -Djava.net.preferIPv4Stack=false CellfsOnly "$SERVER" counter
    assert_line 'counter, total: 5000'
}
