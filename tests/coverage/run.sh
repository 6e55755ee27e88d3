#!/usr/bin/env bash
# run.sh BUILD [SUITE...]: runs suites on a build with --coverage, and prints the share of store/'s
# lines and branches that they reach. BUILD/report has each line, and BUILD/logs each suite's output.
#
# Not counted: the generated messages; the branches of assertions, and those in headers, which gcov
# repeats wherever they are inlined; tests/install, tests/soak and tests/fuzz; and a process that
# crashes, calls _exit, or is killed other than by `kill -KILL PID` in a suite.
set -uo pipefail
shopt -s extglob
cd "$(dirname "$0")/../.." || exit 1

build=$1
suites=("${@:2}")
((${#suites[@]})) || suites=(tests/cluster tests/unit/*_test.c tests/mount/*.bats tests/clients/!(hbase).bats)
export CELLFS=$PWD/$build/cellfs CMOCKA_MESSAGE_OUTPUT=TAP

# The suites inherit this in place of the builtin. See last_words.c.
kill() {
    local tries
    if [[ $# != 2 || $1 != -KILL || ! /proc/$2/exe -ef $CELLFS ]]; then
        builtin kill "$@"
        return
    fi
    builtin kill -RTMAX "$2" || return
    for ((tries = 0; tries < 500; tries++)); do
        [[ /proc/$2/exe -ef $CELLFS ]] || return 0
        sleep 0.02
    done
    builtin kill "$@"
}
export -f kill

run_suite() {
    local name command
    name=$(basename "$1" .c)
    case $1 in
    *.c) command=("$build/tests/$name") ;;
    *.bats) command=(bats --tap "$1") ;;
    *) command=("$1/run.sh" "$CELLFS") ;;
    esac
    if timeout --kill-after=10 1800 "${command[@]}" >"$build/logs/$name" 2>&1 </dev/null; then
        echo "ok   $name"
    else
        echo "FAIL $name: see $build/logs/$name" | tee -a "$build/logs/failures"
    fi
}

report() {
    gcovr --root . --filter store/ --exclude-branches-by-pattern '\s*assert\(.*' -j "$(nproc)" \
        --html-details "$build/report/index.html" --json "$build/report/lines.json" \
        "$build/objects" || return
    jq -r '.files[] | .file as $file | ($file | sub("/[^/]*$"; "")) as $directory
        | .lines[] | select(.["gcovr/noncode"] or .["gcovr/excluded"] | not)
        | if $file | endswith(".h") then .branches = [] else . end
        | [$directory, .count, (.branches | length), (.branches | map(select(.count > 0)) | length)]
        | @tsv' "$build/report/lines.json" | awk '
        function add(name) { lines[name]++; run[name] += $2 > 0; branches[name] += $3; taken[name] += $4 }
        { add($1); add("total") }
        END {
            for (name in lines)
                printf "%-14s %5.1f%% of %5d lines  %5.1f%% of %5d branches\n", name,
                    100 * run[name] / lines[name], lines[name], 100 * taken[name] / branches[name], branches[name]
        }' | LC_ALL=C sort
    echo "Each line is in $build/report/index.html"
}

rm -rf "$build/logs" "$build/report"
mkdir -p "$build/logs" "$build/report"
find "$build/objects" -name '*.gcda' -delete
for suite in "${suites[@]}"; do
    while (($(jobs -pr | wc -l) >= 3)); do
        wait -n
    done
    run_suite "$suite" &
done
wait
report && [[ ! -e $build/logs/failures ]]
