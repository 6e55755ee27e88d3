#!/usr/bin/env bash
# Runs the named unit tests and the kill rounds in turns, each turn with a fresh seed.
#
#   soak.sh BUILD MINUTES TEST...
#
# Each runs at least once, and none starts after MINUTES. CELLFS_SEED sets the first turn's seed,
# and CELLFS_EFFORT the length of a turn. The output of what fails is kept in BUILD/logs.
set -uo pipefail

build=$1 minutes=$2
shift 2
[[ $minutes =~ ^(0|[1-9][0-9]*)$ ]] || {
    echo "soak.sh: give a whole number of minutes, not '$minutes'" >&2
    exit 2
}
deadline=$((SECONDS + minutes * 60))
export CELLFS_EFFORT=${CELLFS_EFFORT:-$((minutes / 3 + 1))}
export CELLFS_SEED=${CELLFS_SEED:-$((SRANDOM + 1))}
limit=$((CELLFS_EFFORT * 600)) # Turns a hang into a failure.
turn=1 passed=0 failed=0

has_time() {
    ((turn == 1 || SECONDS < deadline))
}

run() {
    local name=$1 started=$SECONDS log=$build/logs/soak-$1-$CELLFS_SEED
    shift
    has_time || return 0
    if timeout --foreground --kill-after=30 "$limit" "$@" >"$log" 2>&1 </dev/null; then
        echo "ok   $name ($((SECONDS - started)) s)"
        rm "$log"
        passed=$((passed + 1))
    else
        tail -n 40 "$log" | cut -c1-400
        echo "FAIL $name, see $log"
        echo "     To repeat: CELLFS_SEED=$CELLFS_SEED CELLFS_EFFORT=$CELLFS_EFFORT $*"
        failed=$((failed + 1))
    fi
}

mkdir -p "$build/logs"
while has_time; do
    echo "CELLFS_SEED=$CELLFS_SEED CELLFS_EFFORT=$CELLFS_EFFORT"
    run kill "$(dirname "$0")/kill.py" "$build/cellfs" $((CELLFS_EFFORT * 20))
    for test; do
        run "$test" "$build/tests/${test}_test"
    done
    CELLFS_SEED=$((SRANDOM + 1)) turn=$((turn + 1))
done
echo "$passed passed, $failed failed"
((failed == 0))
