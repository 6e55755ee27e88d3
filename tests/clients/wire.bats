#!/usr/bin/env bats
# Both protocols over raw sockets: what a well-behaved client cannot be made to send.

load helpers

assert_wire() {
    run_pytest "$BATS_TEST_DIRNAME/wire_test.py::$1"
}

@test "a repeated nonce applies once" {
    assert_wire TestNonces
}

@test "a client without a codec gets its cells in messages, and scanners keep their rules" {
    assert_wire TestPlainClient
}

@test "a malformed, oversized, stalled or vanished RPC client costs only its connection" {
    assert_wire TestBadRpcClients
}

@test "a malformed, oversized, stalled or vanished Thrift client costs only its connection" {
    assert_wire TestBadThriftClients
}

@test "a slow Thrift scan holds up no other, and ends with its client" {
    assert_wire TestSlowThriftScans
}
