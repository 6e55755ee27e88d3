# shellcheck shell=bash
# Shared by the suites that run.sh runs, on top of the mount's helpers. They need a cluster
# from hbase.sh: CELLFS_CLUSTER is its master, and CELLFS_CLUSTER_DIR its directory.

# shellcheck source=tests/mount/helpers.bash
source "$BATS_TEST_DIRNAME/../mount/helpers.bash"

HBASE=$BATS_TEST_DIRNAME/../clients/hbase.sh
: "${CELLFS_CLUSTER:?run these with tests/cluster/run.sh}" "${CELLFS_CLUSTER_DIR:?}"

setup_file() {
    "$HBASE" revive "$CELLFS_CLUSTER_DIR" server2
    wait_until grep -q "Registering regionserver=localhost,$(<"$CELLFS_CLUSTER_DIR/server2.port")," \
        "$CELLFS_CLUSTER_DIR/master.log"
}

eval "mount_$(declare -f teardown)"

teardown() {
    touch "$WORK/enough"
    [[ -z ${STOPPED_PID:-} ]] || kill -CONT "$STOPPED_PID"
    local status=0
    mount_teardown || status=1
    [[ -z ${STAND_IN_PID:-} ]] || kill "$STAND_IN_PID"
    return "$status"
}

# hbase_shell STATEMENT...
hbase_shell() {
    printf '%s\n' "$@" | timeout 120 "$CELLFS" shell "$STORE" -n
}

query() {
    timeout 120 "$CELLFS" sql "$STORE" "$@"
}

# stand_in ARGUMENT...: starts stand_in.py, and makes it STORE.
stand_in() {
    [[ -z ${STAND_IN_PID:-} ]] || kill "$STAND_IN_PID"
    rm -f "$WORK/port"
    python3 -B -S "$BATS_TEST_DIRNAME/stand_in.py" "$@" >"$WORK/port" 3>&- &
    STAND_IN_PID=$!
    wait_until test -s "$WORK/port"
    STORE=hbase://localhost:$(<"$WORK/port")
}

start_proxy() {
    stand_in proxy "${CELLFS_CLUSTER#*:}" "$(<"$CELLFS_CLUSTER_DIR/server.port")" \
        "$(<"$CELLFS_CLUSTER_DIR/server2.port")"
}

# The HOST:PORT that holds each region of T.
servers_of_regions() {
    cellfs status "$STORE" --json | jq -r '.tables[] | select(.name == "t") | .region_list[].server'
}

# Prints "server" or "server2", whichever holds T's first region.
first_holder() {
    local port
    port=$(servers_of_regions | sed -n '1s/.*://p')
    basename "$(grep -lx "$port" "$CELLFS_CLUSTER_DIR"/*.port)" .port
}

# The encoded name of T's first region.
first_region() {
    hbase_shell "list_regions 't'" | grep -oE '[0-9a-f]{32}' | sed -n 1p
}

# is_held_by HOST:PORT: T's first region is.
is_held_by() {
    [[ $(servers_of_regions | sed -n 1p) == "$1" ]]
}

# Moves T's first region to the other server, and waits for that.
move_first_region() {
    local other=server
    [[ $(first_holder) != server ]] || other=server2
    other=localhost:$(<"$CELLFS_CLUSTER_DIR/$other.port")
    hbase_shell "move '$(first_region)', '$other'" >/dev/null || return
    wait_until is_held_by "$other"
}

# assert_refused PART COMMAND...: it exits with 1, and says PART.
assert_refused() {
    local message status=0
    message=$("${@:2}" 2>&1) || status=$?
    assert_equal "exit $status: $message" "exit 1: $message" || return
    assert_contains "$message" "$1"
}
