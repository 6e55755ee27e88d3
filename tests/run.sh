#!/usr/bin/env bash
# Runs lint, and then the unit tests and the bats suites against each given build.
# Ends with "N passed, N failed". Each suite's full output is kept in BUILD/logs.
set -uo pipefail
cd "$(dirname "$0")/.." || exit 1

results=$(mktemp -d)
trap 'rm -rf "$results"' EXIT

# Runs a command that speaks TAP. A crash counts as one more failure.
run_suite() {
    local log=$1 name=$2 status passed failed
    shift 2
    timeout --kill-after=10 900 "$@" >"$log" 2>&1 </dev/null
    status=$?
    passed=$(grep '^ok ' "$log" | grep -cvi '# skip')
    failed=$(grep -c '^not ok ' "$log")
    if ((failed == 0 && (status != 0 || passed == 0))); then
        failed=1
    fi
    echo "$passed $failed" >>"$results/counts"
    if ((failed)); then
        printf 'FAIL %s\n%s\n' "$name" "$(grep -v '^ok ' "$log" | cut -c1-400 | tail -n 80)"
    else
        echo "ok   $name ($passed)"
    fi
}

# Two at a time: most of a suite's time goes into waiting for the kernel or the disk.
start_suite() {
    while (($(jobs -pr | wc -l) >= 2)); do
        wait -n
    done
    run_suite "$@" &
}

mkdir -p "$1/logs"
run_suite "$1/logs/lint" lint sh -c "${MAKE:-make} lint && echo 'ok 1 lint'"

for build in "$@"; do
    mkdir -p "$build/logs"
    for source in tests/unit/*_test.c; do
        name=$(basename "$source" .c)
        start_suite "$build/logs/$name" "$build: $name" env CMOCKA_MESSAGE_OUTPUT=TAP "$build/tests/$name"
    done
    for suite in tests/mount/*.bats; do
        name=$(basename "$suite")
        start_suite "$build/logs/$name" "$build: $name" env CELLFS="$PWD/$build/cellfs" bats --tap "$suite"
    done
done
wait

awk '{ passed += $1; failed += $2 } END { print passed " passed, " failed " failed"; exit failed > 0 }' \
    "$results/counts"
