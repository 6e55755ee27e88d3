# shellcheck shell=bash
# For the suites that replicate T to DEST. Their teardown must call kill_job REPLICATOR.

replicate_once() {
    timeout 120 "$CELLFS" replicate "$STORE" t "$DEST" --once
}

start_replicating() {
    "$CELLFS" replicate "$STORE" t "$DEST" >>"$WORK/said" 2>&1 3>&- &
    # shellcheck disable=SC2034
    REPLICATOR=$!
}

# replica_has ROW
replica_has() {
    [[ $(timeout 60 "$CELLFS" shell "$DEST" -n <<<"get 't', '$1'" 2>/dev/null) == *value=* ]]
}

# Returns once the running command has sent all that came before.
await_replica() {
    MARKS=$((${MARKS:-0} + 1))
    printf 'mark%d\tf:a\tx\n' "$MARKS" | cellfs import "$STORE" t --format cells 2>/dev/null
    wait_until replica_has "mark$MARKS"
}
