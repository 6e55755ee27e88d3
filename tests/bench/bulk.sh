#!/usr/bin/env bash
# Times import, count, a one-column filter, a sum and CSV export beside sqlite3,
# on a generated CSV of 20 short columns with unsorted keys. Checks each answer.
#
#   bulk.sh BUILD [ROWS]
#
# Each figure is the median of five runs, in seconds, each of a new process.
set -euo pipefail

build=$(realpath "$1")
rows=${2:-340000}
work=$build/bench/bulk-data
table=$work/mount/default/flights

finish() {
    ! mountpoint -q "$work/mount" || "$build/cellfs" unmount "$work/mount"
    rm -rf --one-file-system "$work"
}
trap finish EXIT
finish
mkdir -p "$work"
python3 -I "$(dirname "$0")/flights.py" "$rows" >"$work/flights.csv"

# median_seconds PREPARE COMMAND: the command's output is left in $work/output.
median_seconds() {
    for _ in 1 2 3 4 5; do
        eval "$1"
        local started=$EPOCHREALTIME
        eval "$2" >"$work/output"
        echo "$EPOCHREALTIME $started"
    done | awk '{ print $1 - $2 }' | sort -g | sed -n 3p
}

# compare NAME OURS THEIRS [PREPARE_OURS PREPARE_THEIRS]
compare() {
    local ours theirs answer
    ours=$(median_seconds "${4:-}" "$2")
    answer=$(tr -d '\r' <"$work/output" | cksum)
    theirs=$(median_seconds "${5:-}" "$3")
    if [[ $answer != $(tr -d '\r' <"$work/output" | cksum) ]]; then
        echo "$1: the answers differ" >&2
        exit 1
    fi
    awk -v name="$1" -v ours="$ours" -v theirs="$theirs" \
        'BEGIN { printf "%s cellfs=%.3f sqlite3=%.3f ratio=%.2f\n", name, ours, theirs, theirs / ours }'
}

sql() {
    sqlite3 "$work/flights.db" "$@"
}

# Like ours, its table is kept in key order, and holds text.
import_sql() {
    sql "CREATE TABLE flights ($(head -n 1 "$work/flights.csv"), PRIMARY KEY (id)) WITHOUT ROWID" \
        ".import --csv --skip 1 $work/flights.csv flights"
}

import_cells() {
    "$build/cellfs" import "$work/store" flights "$work/flights.csv" 2>/dev/null
}

compare import import_cells import_sql "rm -rf $work/store" "rm -f $work/flights.db"
"$build/cellfs" mount "$work/store" "$work/mount"
columns=$(head -n 1 "$work/flights.csv" | cut -d, -f2- | tr , '\n' | LC_ALL=C sort | paste -sd,)
compare count "cat $table/.count" "sql 'SELECT count(*) FROM flights'"
compare filter "cat $table/.where/f:dest=AMK/.count" "sql \"SELECT count(*) FROM flights WHERE dest = 'AMK'\""
compare sum "cat $table/.sum/f:distance" "sql 'SELECT sum(distance) FROM flights'"
compare export "tail -n +2 $table/.csv" "sql -separator , 'SELECT id, $columns FROM flights'"
echo "disk cellfs=$(du -sb "$work/store" | cut -f1) sqlite3=$(stat -c %s "$work/flights.db") csv=$(stat -c %s "$work/flights.csv")"
