#!/usr/bin/env bats
# cellfs replicate, to and from a cluster. STORE is a local one, and DEST the cluster.

load ../mount/helpers
load ../mount/replicate

setup() {
    : "${CELLFS_CLUSTER:?run these with tests/cluster/run.sh}"
    prepare_test
    DEST=$STORE STORE=$WORK/store CELLFS_CLUSTER=
    mount_store
    mkdir "$T"
    printf '%s\n' 'f VERSIONS=3' 'g VERSIONS=1' >"$T/.schema"
}

eval "shared_$(declare -f teardown)"
teardown() {
    kill_job REPLICATOR
    shared_teardown
}

on_cluster() {
    printf '%s\n' "$@" | timeout 120 "$CELLFS" shell "$DEST" -n
}

# live_versions STORE
live_versions() {
    timeout 120 "$CELLFS" shell "$1" -n <<<"scan 't', VERSIONS => 10" | grep column=
}

assert_replicated() {
    assert_equal "$(live_versions "$DEST")" "$(live_versions "$STORE")"
}

@test "a table goes to a cluster with its changes, through kills, and comes back" {
    for n in 1 2 3 4; do put a f:a "$n" "v$n"; done
    put 'b\xff' 'g:\x00' 1 '\xfe'
    put gone f:a 1 x
    rm -r "$T/gone"
    run -0 replicate_once
    assert_output "copied $(live_versions "$STORE" | wc -l) versions of t"
    assert_replicated

    start_replicating
    put a f:a 5 v5
    rm "$T/a/.versions/f:a/5" # Neither this nor the next may bring back what was pushed out.
    put c g:a 1 old
    put c g:a 2 new
    rm "$T/c/.versions/g:a/2"
    put flushed g:a 1 old
    put flushed g:a 2 new
    ctl flush # The source forgets the old one, which the cluster still has.
    rm "$T/flushed/.versions/g:a/2"
    put d f:a 1 x
    echo 'put f:b 1; delete; put f:c 2' >"$T/d/.mutate"
    put e h:a x
    await_replica
    assert_replicated

    for n in {1..5}; do
        put "k$n" f:a "$n" x
        rm "$T/k$n/f:a"
        put "k$n" f:a $((n + 1)) y
        kill_job REPLICATOR
        start_replicating
    done
    await_replica
    kill_job REPLICATOR
    assert_replicated

    run -1 timeout 120 "$CELLFS" replicate "$DEST" absent "$WORK/back" --once
    assert_absent "$WORK/back"
    run -0 timeout 120 "$CELLFS" replicate "$DEST" t "$WORK/back" --once
    assert_equal "$(live_versions "$WORK/back")" "$(live_versions "$STORE")"
    run -1 timeout 120 "$CELLFS" replicate "$DEST" t "$WORK/back" --once
    assert_output --partial 'cannot be brought up to date'
    run -1 timeout 120 "$CELLFS" replicate "$DEST" t "$WORK/back"
    assert_output --partial 'with --once'
}

has_replicated() {
    replicate_once &>/dev/null
}

@test "it stops before a put that a delete would mask, and goes on after a major compaction" {
    put a f:a 10 first
    replicate_once
    rm "$T/a/f:a"
    put a f:a 11 'newer than what was deleted'
    put a f:a 5 masked
    put b f:a 1 behind
    for _ in 1 2; do
        run -1 replicate_once
        assert_contains "$output" "row 'a', column f:a, at 5" major_compact
    done
    run -0 live_versions "$DEST"
    assert_output --regexp '^[^
]*newer than what was deleted$'
    on_cluster "flush 't'" "major_compact 't'"
    wait_until has_replicated
    assert_replicated
}

@test "history that is put, dropped families and truncation reach a cluster, and its own rows are safe" {
    put a f:a 1 replaced
    put a g:a 1 x
    replicate_once
    put a f:a 2 kept
    import_text 'a\tf:a\t1\thistory\tdeleted='"$(date +%s)000"'\n' --format cells
    ctl drop_family g
    echo 'f VERSIONS=4' >"$T/.schema"
    run -0 replicate_once
    assert_output --partial 'family f has another VERSIONS'
    assert_replicated
    refute_regex "$(live_versions "$DEST")" replaced

    ctl truncate
    put b f:a 9000000000000 x
    run -0 replicate_once
    assert_output --partial "row 'b', column f:a has a timestamp ahead of the clock"
    assert_replicated
    head -c 11M /dev/zero >"$T/b/f:large"
    run -1 replicate_once
    assert_contains "$output" "row 'b', column f:large" 'truncate table t'
    rm -r "$STORE"/replicate-*
    run -1 replicate_once
    assert_output --partial 'nothing is overwritten'
}
