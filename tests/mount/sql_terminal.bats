#!/usr/bin/env bats
# SQL's prompt, driven in a real terminal by tmux.

load helpers
load sql
load terminal

setup() {
    prepare_test
    given_people
}

# Its exit status goes to `ended`, and the terminal stays.
start_prompt() {
    rm -f ended
    terminal new-session -d -x 160 -y 60 "trap : INT; \"\$CELLFS\" sql \"\$STORE\"; echo \$? >ended; exec cat"
    wait_until last_line_is 'sql>'
}

shows() {
    [[ $(screen) == *"$1"* ]]
}

press() {
    terminal send-keys "$@"
}

# enter TEXT: a semicolon at the end would be tmux's, so a space follows.
enter() {
    press -l -- "$1 "
    press Enter
}

# await TEXT: waits for it, and for the prompt after it.
await() {
    wait_until shows "$1"
    wait_until last_line_is 'sql>'
}

# assert_screen LINE...: it shows these lines, one after another.
assert_screen() {
    assert_contains $'\n'"$(screen)"$'\n' "$(printf '\n%s' "$@")"$'\n'
}

@test "a statement takes several lines and gives a table, and history lasts into the next run" {
    start_prompt
    enter "SELECT id, age, '杭州' AS city"
    wait_until last_line_is '...>'
    enter 'FROM people WHERE age < 40;'
    await '| bob'
    assert_screen '+-----+-----+------+' '| id  | age | city |' '+-----+-----+------+' \
        '| ada |  36 | 杭州 |' '| bob |   9 | 杭州 |' '+-----+-----+------+'
    press C-d
    wait_until test -s ended
    assert_lines ended 0
    assert [ -s .cellfs_sql_history ]

    ended_session=$(terminal display-message -p '#{session_id}')
    start_prompt
    terminal kill-session -t "$ended_session"
    press Up Enter
    await '| bob |   9 | 杭州 |'
}

@test "an error does not end the prompt, control bytes do not reach it, and !quit leaves" {
    start_prompt
    enter 'SELECT nope FROM people;'
    await 'no such column'
    enter "SELECT char(27) || '[2J' || char(155) AS v;"
    await '| \x1B[2J\xC2\x9B |'
    enter '!describe people'
    await INTEGER
    enter '!quit'
    wait_until test -s ended
    assert_lines ended 0
}

@test "Ctrl-C drops an unfinished statement, and stops a long one, which changes nothing" {
    start_prompt
    enter 'DELETE FROM people'
    wait_until last_line_is '...>'
    press C-c
    wait_until last_line_is 'sql>'

    # The first result shows that the line has reached the daemon.
    enter "SELECT 6 * 7 AS n; UPSERT INTO people (id) SELECT i FROM $(numbers 1e18) WHERE i < 5; DELETE FROM people;"
    wait_until shows '| 42 |'
    press C-c
    wait_until last_line_is 'sql>'
    enter "SELECT 'left ' || count(*) AS n FROM people;"
    await '| left '
    assert_screen '| left 4 |'
    assert_absent ended
}
