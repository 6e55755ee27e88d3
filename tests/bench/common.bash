# shellcheck shell=bash
# Shared by the benchmarks' scripts, whose first argument is the build's directory. It sets
#   build, cellfs   that, and the program in it
#   work            an empty directory, which goes at the end with any mount at $work/mount

set -euo pipefail
build=$(realpath "$1")
cellfs=$build/cellfs
work=$build/bench/$(basename "$0" .sh)-data

remove_work() {
    ! mountpoint -q "$work/mount" || "$cellfs" unmount "$work/mount" || fusermount3 -u "$work/mount"
    rm -rf --one-file-system "$work"
}
trap remove_work EXIT
remove_work
mkdir -p "$work"

# sqlite3 with as much memory as cellfs has; with SQLITE=defaults, with its own 2 MB.
sqlite() {
    if [[ ${SQLITE:-} == defaults ]]; then
        sqlite3 "$@"
    else
        sqlite3 -cmd '.output /dev/null' -cmd 'PRAGMA cache_size = -262144; PRAGMA mmap_size = 268435456' \
            -cmd '.output stdout' "$@"
    fi
}

# median_seconds PREPARE COMMAND: of RUNS runs, or five; nothing if one fails.
# The command's output is left in $work/output.
median_seconds() {
    local started runs=${RUNS:-5}
    for _ in $(seq "$runs"); do
        eval "$1" >/dev/null
        started=$EPOCHREALTIME
        eval "$2" >"$work/output" || exit
        echo "$EPOCHREALTIME $started"
    done | awk '{ printf "%f\n", $1 - $2 }' | sort -g |
        awk -v runs="$runs" 'NR == int((runs + 1) / 2) { median = $1 } END { if (NR == runs) print median }'
}

# print_ratio NAME OUR_SECONDS PEER ITS_SECONDS
print_ratio() {
    [[ $2 && $4 ]] || wrong_answer "$1"
    awk -v name="$1" -v ours="$2" -v peer="$3" -v theirs="$4" \
        'BEGIN { printf "%s cellfs=%.3f %s=%.3f ratio=%.2f\n", name, ours, peer, theirs, theirs / ours }'
}

wrong_answer() {
    echo "$1: the answer is wrong" >&2
    exit 1
}
