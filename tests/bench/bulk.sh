#!/usr/bin/env bash
# Times import, count, a one-column filter, a sum, CSV export and SQL beside sqlite3,
# on a generated CSV of 20 short columns with unsorted keys. Checks each answer.
#
#   bulk.sh BUILD [ROWS]
#
# Each figure is the median of five runs, in seconds, each of a new process.
# shellcheck source=tests/bench/common.bash
source "$(dirname "$0")/common.bash"

rows=${2:-340000}
table=$work/mount/default/flights

python3 -I "$(dirname "$0")/flights.py" "$rows" >"$work/flights.csv"

# compare NAME OURS THEIRS [PREPARE_OURS PREPARE_THEIRS]
compare() {
    local ours theirs answer SQLITE
    ours=$(median_seconds "${4:-}" "$2")
    answer=$(tr -d '\r' <"$work/output" | cksum)
    for SQLITE in defaults 256M; do
        theirs=$(median_seconds "${5:-}" "$3")
        [[ $answer == $(tr -d '\r' <"$work/output" | cksum) ]] || wrong_answer "$1"
        print_ratio "$1" "$ours" "sqlite3-$SQLITE" "$theirs"
    done
}

sql() {
    sqlite "$work/flights.db" "$@"
}

# Like ours, its table is kept in key order, and holds text.
import_sql() {
    sql "CREATE TABLE flights ($(head -n 1 "$work/flights.csv"), PRIMARY KEY (id)) WITHOUT ROWID" \
        ".import --csv --skip 1 $work/flights.csv flights"
}

import_cells() {
    "$cellfs" import "$work/store" flights "$work/flights.csv" 2>/dev/null
}

compare import import_cells import_sql "rm -rf $work/store" "rm -f $work/flights.db"
"$cellfs" mount "$work/store" "$work/mount"
columns=$(head -n 1 "$work/flights.csv" | cut -d, -f2- | tr , '\n' | LC_ALL=C sort | paste -sd,)
compare count "cat $table/.count" "sql 'SELECT count(*) FROM flights'"
compare filter "cat $table/.where/f:dest=AMK/.count" "sql \"SELECT count(*) FROM flights WHERE dest = 'AMK'\""
compare sum "cat $table/.sum/f:distance" "sql 'SELECT sum(distance) FROM flights'"
compare export "cat $table/.csv" "echo row,f:${columns//,/,f:}; sql -separator , 'SELECT id, $columns FROM flights'"
echo "disk cellfs=$(du -sb "$work/store" | cut -f1) sqlite3=$(stat -c %s "$work/flights.db") csv=$(stat -c %s "$work/flights.csv")"

# From here on both tables have types. A script of statements goes to one process.
typed=$(head -n 1 "$work/flights.csv" | sed -E 's/,|$/ INTEGER&/g; s/(carrier|tailnum|origin|dest|time_hour) INTEGER/\1 VARCHAR/g')

both() {
    "$cellfs" sql "$work/store" "$1"
    sql "${2:-$1}"
}

# compare_script NAME [SED_FOR_SQLITE]: the script comes on stdin.
compare_script() {
    tee "$work/ours.sql" | sed -E "${2:-}" >"$work/theirs.sql"
    compare "$1" "$cellfs sql $work/store <$work/ours.sql" "sql -tabs <$work/theirs.sql"
}

# statements COUNT FORMAT: %d stands for a random key, and then for one 100 further.
statements() {
    awk -v count="$1" -v format="$2;\n" -v rows="$rows" \
        'BEGIN { srand(1); while (count--) { key = 1 + int(rand() * rows); printf format, key, key + 100 } }'
}

both "CREATE TABLE typed (${typed/id INTEGER/id INTEGER PRIMARY KEY})"
"$cellfs" import "$work/store" typed "$work/flights.csv" 2>/dev/null
sql ".import --csv --skip 1 $work/flights.csv typed" VACUUM
statements 20000 'SELECT carrier, flight, dest FROM typed WHERE id = %d' | compare_script sql-point
statements 5000 'SELECT sum(distance) FROM typed WHERE id >= %d AND id < %d' | compare_script sql-range
compare_script sql-group <<<'SELECT carrier, count(*), sum(distance) FROM typed GROUP BY carrier ORDER BY 1;'
both 'CREATE INDEX by_plane ON typed (tailnum) INCLUDE (distance)' 'CREATE INDEX by_plane ON typed (tailnum, distance)'
sql 'SELECT DISTINCT tailnum FROM typed LIMIT 2000' >"$work/planes"
sed "s/.*/SELECT sum(distance) FROM typed WHERE tailnum = '&';/" "$work/planes" | compare_script sql-covered
sed "s/.*/SELECT sum(flight) FROM typed WHERE tailnum = '&';/" "$work/planes" | compare_script sql-indexed
both 'CREATE FULLTEXT INDEX words ON typed (tailnum, carrier, dest)' \
    'CREATE VIRTUAL TABLE words USING fts5(tailnum, carrier, dest); INSERT INTO words (rowid, tailnum, carrier, dest) SELECT id, tailnum, carrier, dest FROM typed'
sed "s/.*/SELECT id FROM typed WHERE typed MATCH '&' ORDER BY _score DESC, id LIMIT 10;/" "$work/planes" |
    compare_script sql-search 's/SELECT id FROM typed WHERE typed/SELECT rowid AS id FROM words WHERE words/; s/_score DESC/rank/'
