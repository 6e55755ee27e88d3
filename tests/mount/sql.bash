# shellcheck shell=bash
# Shared by the suites of `cellfs sql`, which load it after helpers. Their tests start with a
# mounted store that has no tables. `sql`, from helpers, is sqlite3's.

setup() {
    prepare_test
    mount_store
    D=$MNT/default
    export D
}

# query [STATEMENT] [OPTION...]
query() {
    timeout 120 "$CELLFS" sql "$STORE" "$@"
}

# assert_query STATEMENT [LINE...]: it succeeds and prints these lines, with | for a tab.
assert_query() {
    local printed
    printed=$(query "$1" | tr '\t' '|') || return
    assert_equal "$printed" "$(printf '%s\n' "${@:2}")"
}

# assert_session [OPTION...]: stdin is a transcript. Its lines that start with "> " are run as one
# script, and the others are what that prints, with | for a tab.
assert_session() {
    local status=0
    cat >"$WORK/transcript"
    sed -n 's/^> //p' "$WORK/transcript" | query "$@" 2>&1 | tr '\t' '|' >"$WORK/printed" || status=$?
    sed '/^> /d' "$WORK/transcript" | diff -au --label wanted --label got - "$WORK/printed" || return
    assert_equal "exit $status" 'exit 0'
}

# assert_refusals: stdin has pairs of lines: a statement, then, indented, a part of its error, in
# which "…" stands for anything. Each runs by itself, and must exit with 1.
assert_refusals() {
    local statement part message status problems=()
    while IFS= read -r statement && read -r part; do
        status=0
        message=$(query "$statement" 2>&1 </dev/null) || status=$?
        printf -v part '%q' "${part//…/@@}"
        # shellcheck disable=SC2053
        [[ $status == 1 && $message == *${part//@@/*}* ]] ||
            problems+=("$statement" "    exit $status: $message")
    done
    ((${#problems[@]} == 0)) || printf '%s\n' "${problems[@]}" | fail
}

given_people() {
    query "CREATE TABLE people (id VARCHAR PRIMARY KEY, city VARCHAR, age INTEGER);
        UPSERT INTO people VALUES ('ada', 'London', 36), ('alan', 'Wilmslow', 41), ('bob', 'London', 9), ('cy', NULL, NULL)"
}

# numbers COUNT: a table for a FROM clause, whose column i counts from 1.
numbers() {
    echo "(WITH RECURSIVE n(i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM n WHERE i < $1) SELECT i FROM n)"
}
