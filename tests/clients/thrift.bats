#!/usr/bin/env bats
# Thrift 1, through happybase.

load helpers

# assert_happybase TRANSPORT
assert_happybase() {
    HAPPYBASE_HOST=${THRIFT%:*} HAPPYBASE_PORT=${THRIFT##*:} HAPPYBASE_TRANSPORT=$1 \
        run run_pytest "$CLIENTS/happybase_test.py"
    assert_success
    assert_line --regexp '^25 passed'
}

# assert_methods TRANSPORT PROTOCOL
assert_methods() {
    TRANSPORT=$1 PROTOCOL=$2 run_pytest "$BATS_TEST_DIRNAME/thrift_test.py"
}

@test "happybase's own tests pass, buffered" {
    assert_happybase buffered
}

@test "happybase's own tests pass, framed" {
    assert_happybase framed
}

@test "all 45 methods work, buffered and binary" {
    assert_methods buffered binary
}

@test "all 45 methods work, buffered and compact" {
    assert_methods buffered compact
}

@test "all 45 methods work, framed and binary" {
    assert_methods framed binary
}

@test "all 45 methods work, framed and compact" {
    assert_methods framed compact
}
