#!/usr/bin/env bats
# The examples in README.md and docs/, as they stand. manual.py says how they are run.
# shellcheck disable=SC2016

load helpers

setup() {
    prepare_test
    ROOT=$(realpath "$BATS_TEST_DIRNAME/../..")
}

run_pages() {
    python3 -I "$BATS_TEST_DIRNAME/manual.py" "$@" 3>&-
}

# assert_page_fails PART LINE...: a page of these lines fails, with PART in the report.
assert_page_fails() {
    printf '%s\n' "${@:2}" >page.md
    run -1 run_pages page.md
    assert_output --partial "$1"
}

@test "every example in the manual runs, and prints what its page shows" {
    run_pages "$ROOT"/README.md "$ROOT"/docs/*.md
}

@test "a page fails by wrong output, or by a command that fails" {
    assert_page_fails 'page.md:3: the page shows' '```console' '$ mkdir t' '$ cat t/.count' 1 '```'
    assert_page_fails 'page.md:2: the page shows' '```console' '$ seq 2' ... '```'
    assert_page_fails 'page.md:2: this failed' '```console' '$ false && true' '```'
    assert_page_fails 'page.md:1: this failed' '  ```sh' '  false | true' '  true' '  ```'
    assert_page_fails 'page.md:1: this failed' '```sql' 'SELECT * FROM absent;' '```'
}

@test "a block that cannot be run needs a mark, with a reason or a suite" {
    assert_page_fails 'page.md:1: make this block' '```python' pass '```'
    assert_page_fails 'page.md:2: make this block' '<!-- not run: -->' '```' text '```'
    assert_page_fails 'no suite tests/absent.bats' '<!-- run by: tests/absent.bats -->' '```' '```'
    assert_page_fails 'has no end' '```sh' true
    printf '%s\n' '<!-- not run: a synopsis -->' '```sh' false '```' \
        '<!-- file: ~/note -->' '```' "it's saved" '```' \
        '```console' '$ cat ~/note' "it's ..." '```' >page.md
    run_pages page.md
}
