#!/usr/bin/env bash
# Times file operations on a mounted table beside floorfs, which does no work.
#
#   mount.sh BUILD [ROWS]
#
# Each figure is the median of three runs, taken in turns, each on a fresh mount.
# shellcheck source=tests/bench/common.bash
source "$(dirname "$0")/common.bash"

rows=${2:-1000000}
operations=$((rows < 50000 ? rows : 50000))
table=$work/mount/ns/table

mkdir -p "$work/mount"

# Prints operations a second.
measure() {
    local system=$1 workload=$2 count=$operations status=0
    if [[ $system == cellfs ]]; then
        "$cellfs" mount -f "$work/store" "$work/mount" &
    else
        "$build/bench/floorfs" -n "$rows" -p 50 "$work/mount" &
    fi
    until mountpoint -q "$work/mount"; do sleep 0.02; done
    [[ $workload != readdir ]] || count=$((rows / 1000 + 1))
    "$build/bench/pathload" "$table" "$workload" "$count" | sed 's/.*ops\/s=\([0-9]*\).*/\1/' || status=1
    fusermount3 -u "$work/mount"
    wait
    return "$status"
}

median() {
    printf '%s\n' "$@" | sort -n | sed -n 2p
}

"$cellfs" mount "$work/store" "$work/mount" 2>/dev/null
mkdir -p "$table"
awk -v rows="$rows" 'BEGIN {
    for (i = 0; i < rows; i++) {
        value = ""
        while (length(value) < 100) value = value sprintf("%05d", rand() * 100000)
        printf "row%08d\tcf:q\t\t%s\t-\n", i, value
    }
}' >"$table/.put"
"$cellfs" unmount "$work/mount"

for workload in create overwrite read-first stat-first readdir; do
    ours=() floor=()
    for _ in 1 2 3; do
        ours+=("$(measure cellfs "$workload")")
        floor+=("$(measure floorfs "$workload")")
    done
    awk -v name="$workload" -v ours="$(median "${ours[@]}")" -v floor="$(median "${floor[@]}")" \
        'BEGIN { printf "%s cellfs=%d floorfs=%d ratio=%.2f\n", name, ours, floor, ours / floor }'
done
