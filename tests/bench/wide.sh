#!/usr/bin/env bash
# Times each interface on tables of awkward shapes, beside sqlite3 with a row for each version.
# Then times whole-tree tools beside the disk's own file system, and a daemon that is idle.
#
#   wide.sh BUILD [SHAPE...]
#
# Each figure is the median of three runs, in seconds, unless its name says otherwise.
# shellcheck source=tests/bench/common.bash
source "$(dirname "$0")/common.bash"

RUNS=3
here=$(dirname "$0")
table=$work/mount/default/t
shapes=("${@:2}")
((${#shapes[@]})) || shapes=(small usual long-keys large-values wide-rows versions deletes indexed)

sql() {
    sqlite -tabs "$work/cells.db" "$@"
}

import_sql() {
    sql 'CREATE TABLE t (row, col, ts INTEGER, value, PRIMARY KEY (row, col, ts DESC)) WITHOUT ROWID' \
        "${index:+CREATE INDEX by_value ON t (value) WHERE col = 'f:c0'}" ".import $work/cells t"
}

empty_table() {
    [[ ! -e $table ]] || echo truncate >"$table/.ctl"
}

# beside NAME COMMAND STATEMENT [FILTER]: after the filter, the command prints what the statement does.
beside() {
    local ours theirs answer
    ours=$(median_seconds '' "$2")
    answer=$(eval "${4:-cat}" <"$work/output" | cksum)
    theirs=$(median_seconds '' "sql \"$3\"")
    [[ $answer == $(cksum <"$work/output") ]] || wrong_answer "$shape $1"
    print_ratio "$shape $1" "$ours" sqlite3 "$theirs"
}

# client NAME COMMAND...: it prints the cells that it read, and its own seconds.
client() {
    local cells seconds
    read -r cells seconds < <("${@:2}")
    [[ $cells == $(sql "SELECT count(*) FROM ($newest)") ]] || wrong_answer "$shape $1"
    printf '%s %s cellfs=%.3f\n' "$shape" "$1" "$seconds"
}

# Like sqlite3's, each write is on disk before its clock stops.
time_writes() {
    local theirs
    theirs=$(median_seconds "rm -f $work/cells.db" import_sql)
    print_ratio "$shape import" "$(median_seconds empty_table "$cellfs import $work/store t $work/cells --format cells 2>&1")" sqlite3 "$theirs"
    cmp -s "$table/.maxversions/1000/.cells" <(sql 'SELECT * FROM t') || wrong_answer "$shape import"
    print_ratio "$shape put" "$(median_seconds empty_table "cat $work/cells >$table/.put && sync $table")" sqlite3 "$theirs"
    if [[ $shape == deletes ]]; then
        print_ratio "$shape delete" "$(RUNS=1 median_seconds '' "$cellfs sql $work/store \"DELETE FROM t WHERE row NOT LIKE '%0'\" && sync $table")" \
            sqlite3 "$(RUNS=1 median_seconds '' "sql \"DELETE FROM t WHERE row NOT LIKE '%0'\"")"
    fi
    echo flush >"$table/.ctl"
}

time_reads() {
    local newest='SELECT row, col, max(ts), value FROM t GROUP BY row, col'
    beside count "cat $table/.count" 'SELECT count(DISTINCT row) FROM t'
    beside scan "cat $table/.cells" "$newest"
    beside reverse "cat $table/.reverse/.columns/f:c0/.cells" "${newest/GROUP/WHERE col = \'f:c0\' GROUP} ORDER BY row DESC"
    beside versions "cat $table/.maxversions/1000/.cells" 'SELECT * FROM t'
    beside filter "cat $table/.where/f:c0=absent/.count" "SELECT count(*) FROM t WHERE col = 'f:c0' AND value = 'absent'"
    beside sql "$cellfs sql $work/store 'SELECT count(\"f:c0\") FROM t'" "SELECT count(DISTINCT row) FROM t WHERE col = 'f:c0'"
    beside shell "$cellfs shell $work/store -n <<<\"scan 't'\"" "$newest" \
        "grep -c ' column=' | grep -qx \$(sql 'SELECT count(*) FROM ($newest)') && sql '$newest'"
    client thrift "$build/clients/venv/bin/python" "$here/scan.py" "$thrift"
    CLASSPATH=$build/clients/classes client java "$here/../clients/hbase.sh" java Sweep "$server"
}

time_shape() {
    local index='' like=$shape
    [[ $shape != deletes && $shape != indexed ]] || like=usual
    python3 -I "$here/shapes.py" "$like" >"$work/cells"
    mkdir "$table"
    if [[ $shape == indexed ]]; then
        index=yes
        "$cellfs" sql "$work/store" 'CREATE INDEX by_value ON t ("f:c0")'
    fi
    time_writes
    time_reads
    "$cellfs" shell "$work/store" -n <<<"truncate 't'; disable 't'; drop 't'" >/dev/null
}

# tool NAME PREPARE COMMAND: in each, TREE is a table, and then a plain directory.
tool() {
    local ours answer
    ours=$(median_seconds "${2//TREE/$table}" "${3//TREE/$table}")
    answer=$(cksum <"$work/output")
    print_ratio "tree $1" "$ours" disk "$(median_seconds "${2//TREE/$work/plain}" "${3//TREE/$work/plain}")"
    [[ $answer == $(cksum <"$work/output") ]] || wrong_answer "$1"
}

time_tools() {
    local copy="cp -r $work/tree TREE"
    mkdir -p "$work"/tree/r{1..2000}
    awk -v tree="$work/tree" 'BEGIN { for (r = 1; r <= 2000; r++) for (c = 0; c < 5; c++) { f = tree "/r" r "/f:c" c; print r * c >f; close(f) } }'
    tool cp-r 'rm -rf TREE' "$copy"
    tool grep-r '' 'grep -rh 77 TREE | sort'
    tool grep-r-by-4 '' 'find TREE -type f -print0 | xargs -0 -P4 -n500 grep -h --line-buffered 77 | sort'
    tool rm-r "[[ -e TREE ]] || $copy" 'rm -r TREE'
}

start_server() {
    mkfifo "$work/settings"
    "$cellfs" serve "$work/store" --port 0 --thrift 0 >"$work/settings" &
    exec {settings}<"$work/settings"
    read -r server thrift < <(sed -n '/^hbase.client.bootstrap.servers=/{s///p};/^thrift=/{s///p;q}' <&"$settings" | xargs)
    trap 'kill $(jobs -p); wait; remove_work' EXIT
}

time_idling() {
    local pid before
    print_ratio 'start first-answer' "$(median_seconds "$cellfs unmount $work/mount" \
        "$cellfs mount $work/store $work/mount && cat $table/r/f:q")" goal 0.05
    pid=$("$cellfs" status "$work/store" --json | jq .pid)
    before=$(cat /proc/"$pid"/task/*/schedstat | awk '{ ns += $1 } END { print ns }')
    sleep 10
    cat /proc/"$pid"/task/*/schedstat | awk -v before="$before" '{ ns += $1 } END { printf "idle cpu-ms-in-10-s cellfs=%.2f\n", (ns - before) / 1e6 }'
    awk '$1 == "VmRSS:" { printf "idle resident-MiB cellfs=%.1f\n", $2 / 1024 }' "/proc/$pid/status"
}

"$cellfs" mount "$work/store" "$work/mount" 2>/dev/null
if (($# == 1)); then
    mkdir -p "$table/r"
    echo x >"$table/r/f:q"
    time_idling
    rm -r "$table"
    time_tools
fi
start_server
for shape in "${shapes[@]}"; do
    time_shape
done
