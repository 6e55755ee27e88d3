#!/usr/bin/env bats
# Real HBase prints tour.txt, which java.bats asks of cellfs. It starts a cluster unless
# tests/cluster/run.sh has. After a change to the tour:
#   RECORD=1 bats tests/clients/hbase.bats

load helpers

setup() {
    prepare_test
}

teardown() {
    "$BATS_TEST_DIRNAME/hbase.sh" stop "$WORK/hbase"
}

@test "HBase 2.6.4 prints the recorded tour" {
    local master
    master=${CELLFS_CLUSTER:-$("$BATS_TEST_DIRNAME/hbase.sh" start "$WORK/hbase")}
    if [[ ${RECORD:-} ]]; then
        java_client Tour "$master" >"$BATS_TEST_DIRNAME/tour.txt"
    else
        assert_tour "$master"
    fi
}
