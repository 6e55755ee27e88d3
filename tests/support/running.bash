# shellcheck shell=bash
# Running things, for any bats suite.

# Unlike `! COMMAND`, this fails the test.
not() {
    ! "$@"
}

# wait_until COMMAND...: the limit only keeps a failing test from hanging.
wait_until() {
    local deadline=$((SECONDS + 60))
    until "$@"; do
        ((SECONDS < deadline)) || fail "gave up waiting for: $*" || return
        sleep 0.02
    done
}

# kill_job VARIABLE: kills and reaps the background job whose id that holds, if any, and empties it.
kill_job() {
    local -n job=$1
    [[ ${job:-} ]] || return 0
    kill -KILL "$job" 2>/dev/null || true
    wait "$job" 2>/dev/null || true
    job=
}
