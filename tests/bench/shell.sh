#!/usr/bin/env bash
# Times the shell on scripts of one command and of many puts, without a mount and beside one.
# Checks each answer.
#
#   shell.sh BUILD [ROWS]
#
# Each figure is the median of five runs, in seconds, each of a new process.
# shellcheck source=tests/bench/common.bash
source "$(dirname "$0")/common.bash"

rows=${2:-100000}

shell() {
    "$cellfs" shell "$work/store" -n
}

# measure NAME GOAL PREPARE: times the script on stdin, each time after the script PREPARE.
# Its output is left in $work/output.
measure() {
    cat >"$work/script"
    echo "$3" >"$work/prepare"
    median_seconds "shell <$work/prepare" "shell <$work/script" | awk -v name="$1" -v goal="$2" '{
        printf "%s seconds=%.3f%s\n", name, $1, goal ? " goal=" goal ($1 < goal + 0 ? " met" : " MISSED") : "" }'
}

# expect COUNT PATTERN: that many lines of the output match.
expect() {
    if [[ $(grep -cE -- "$2" "$work/output") != "$1" ]]; then
        echo "the answer is wrong: it should have $1 lines that match $2" >&2
        exit 1
    fi
}

# The output is a scan of what the puts wrote.
expect_rows() {
    awk '/^ row/ { print $1, $NF }' "$work/output" | cmp - "$work/rows"
    expect 1 "^$rows row\(s\)$"
}

# measure_puts NAME
measure_puts() {
    measure "$1" "$(awk -v rows="$rows" 'BEGIN { if (rows == 100000) print 2 }')" "truncate 't'"
    expect "$rows" '^Took '
    shell <<<"scan 't'" >"$work/output"
    expect_rows
}

# measure_all PREFIX
measure_all() {
    measure_puts "$1-put-lines" <"$work/puts"
    measure_puts "$1-put-loop" <<<"for i in 1..$rows do put 't', \"row#{i}\", 'f:q', \"value#{i}\" end"
    measure "$1-scan" '' '' <<<"scan 't'"
    expect_rows
    measure "$1-count" '' '' <<<"count 't'"
    expect 1 "^=> $rows$"
    measure "$1-one-get" 0.05 '' <<<"get 't', 'row1'"
    expect 1 ' value=value1$'
    measure "$1-one-put" 0.05 "deleteall 't', 'new'" <<<"put 't', 'new', 'f:q', 'written'"
    shell <<<"get 't', 'new'" >"$work/output"
    expect 1 ' value=written$'
}

seq "$rows" | sed "s/.*/put 't', 'row&', 'f:q', 'value&'/" >"$work/puts"
seq "$rows" | LC_ALL=C sort | sed 's/.*/row& value=value&/' >"$work/rows"
shell <<<"create 't', 'f'" >/dev/null
measure_all alone
"$cellfs" mount "$work/store" "$work/mount"
measure_all mounted
