#!/usr/bin/env bats
# Random statements, with plain SQLite as the reference.

load helpers

@test "random queries agree with SQLite, through indexes, flushes and changes" {
    run python3 -I -S "$BATS_TEST_DIRNAME/sql_random.py" "$CELLFS" "$STORE" "$MNT"
    assert_success
    assert_output --regexp '^[0-9]{4,} statements, 0 differ$'
    cellfs check "$STORE"
}
