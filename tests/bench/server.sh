#!/usr/bin/env bash
# Times HBase's Java client (Load.java) against `cellfs serve` and against HBase 2.6.4. Then
# times cellfs as that HBase's client, beside the Java client.
#
#   server.sh BUILD [ROWS [SECONDS [THREADS]]]
#
# The servers run one after the other, and each is warmed by a first run. Both ratios are
# above 1 when cellfs does better. HBase's CPU time is its region server's alone.
set -euo pipefail

build=$(realpath "$1")
sizes=("${2:-200000}" "${3:-5}" "${4:-4}")
root=$(realpath "$(dirname "$0")/../..")
hbase=$root/tests/clients/hbase.sh
work=$build/bench/server-data
pid=

stop_cellfs() {
    [[ $pid ]] || return 0
    kill "$pid" || true
    wait "$pid" || true
    pid=
}

finish() {
    stop_cellfs
    "$hbase" stop "$work/hbase"
    rm -rf --one-file-system "$work"
}
trap finish EXIT
finish
mkdir -p "$work"

# measure NAME HOST:PORT PID: the second run's figures replace the first's.
measure() {
    local run
    for run in warming timing; do
        echo "$run $1" >&2
        CLASSPATH=$root/build/clients/classes "$hbase" java Load "$2" "${sizes[@]}" "$3" >"$work/$1.txt"
    done
}

mkfifo "$work/settings"
"$build/cellfs" serve "$work/store" --port 0 >"$work/settings" &
pid=$!
exec {settings}<"$work/settings"
address=$(sed -n '/^hbase.client.bootstrap.servers=/{s///p;q}' <&"$settings")
measure cellfs "${address:?cellfs did not start}" "$pid"
stop_cellfs

address=$("$hbase" start "$work/hbase")
measure hbase "$address" "$(<"$work/hbase/server.pid")"

# Each line is then: NAME ops/s N server_us/op N, twice. A short run may use no whole clock tick.
paste -d ' ' "$work"/{cellfs,hbase}.txt | tr '=' ' ' | awk '
    function ratio(a, b) { return a > 0 && b > 0 ? sprintf("%.2f", a / b) : "-" }
    {
        printf "%s ops/s: cellfs=%s hbase=%s ratio=%s server_us/op: cellfs=%s hbase=%s ratio=%s\n",
            $1, $3, $8, ratio($3, $8), $5, $10, ratio($10, $5)
    }'

# beside NAME JAVA_NAME COMMAND...: the Java client's figures leave out its start, and ours do not.
beside() {
    local start=$EPOCHREALTIME
    "${@:3}" >"$work/printed"
    awk -F '[ =]' -v name="$1" -v java="$2" -v rows="${sizes[0]}" -v start="$start" -v end="$EPOCHREALTIME" '
        $1 == java {
            ours = rows / (end - start)
            printf "cluster %s rows/s: cellfs=%.0f java=%s ratio=%.2f\n", name, ours, $3, ours / $3
        }' "$work/hbase.txt"
}

# The rows are those that Load.java left. Our scan also writes them to a file, as JSON.
cluster=hbase://$address
# Fast increments leave the counter's timestamp in the future, where a plain delete misses it.
"$build/cellfs" shell "$cluster" -n <<<"deleteall 'load', 'counter', nil, 9999999999999; flush 'load'; create 'copy', 'f'" >/dev/null
"$build/cellfs" export "$cluster" load >"$work/rows.csv"
beside count count "$build/cellfs" sql "$cluster" 'SELECT count(*) FROM "load"'
[[ $(tail -n 1 "$work/printed") == "${sizes[0]}" ]]
beside scan scan-all "$build/cellfs" export "$cluster" load --format jsonl
TMPDIR=$work beside import load "$build/cellfs" import "$cluster" copy "$work/rows.csv"
"$build/cellfs" export "$cluster" copy | cmp - "$work/rows.csv"
