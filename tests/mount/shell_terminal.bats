#!/usr/bin/env bats
# The shell's prompt, driven in a real terminal by tmux.

load helpers
load shell
load terminal

setup() {
    prepare_test
    given_people
}

# start_shell [WIDTH]: its exit status goes to `ended`, and the terminal stays.
start_shell() {
    rm -f ended
    terminal new-session -d -x "${1:-100}" -y 60 \
        "trap : INT; \"\$CELLFS\" shell \"\$STORE\"; echo \$? >ended; exec cat"
    wait_until last_line_is 'hbase:001:0>'
}

shows() {
    [[ $(screen) == *"$1"* ]]
}

# A semicolon at the end would be tmux's.
type_text() {
    terminal send-keys -l -- "$1"
}

press() {
    terminal send-keys "$@"
}

# enter TEXT: types it, presses Enter, and waits for the next prompt.
enter() {
    local number
    number=$(screen | tail -n 1 | cut -d: -f2)
    type_text "$1"
    press Enter
    wait_until last_line_is "$(printf 'hbase:%03d:?[>*]' $((10#$number + 1)))"
}

# assert_screen LINE...: it shows these lines, one after another.
assert_screen() {
    assert_contains $'\n'"$(screen)"$'\n' "$(printf '\n%s' "$@")"$'\n'
}

# assert_completes TYPED COMPLETED
assert_completes() {
    type_text "$1"
    press Tab
    wait_until last_line_is "hbase:*> $2*"
    press C-u
    wait_until last_line_is 'hbase:*:0>'
}

@test "Ctrl-D leaves, and history lasts into the next run" {
    start_shell
    enter 'puts 6 * 7'
    enter "puts '杭州' * 2"
    press Up Up
    wait_until last_line_is 'hbase:003:0> puts 6 \* 7'
    press Down Down C-d
    wait_until test -s ended
    assert_lines ended 0
    assert [ -s .cellfs_shell_history ]

    ended_session=$(terminal display-message -p '#{session_id}')
    start_shell
    terminal kill-session -t "$ended_session"
    press Up
    enter ''
    assert_screen 杭州杭州
    press C-r
    type_text '6 '
    wait_until shows 'puts 6 * 7'
    press Enter
    wait_until last_line_is 'hbase:003:0>'
    assert_screen 42
}

@test "Tab completes commands, tables, families, namespaces and snapshots" {
    given <<<"create_namespace 'space'; create 'people', 'details'; snapshot 't', 'monday'"
    start_shell
    assert_completes truncate_p truncate_preserve
    assert_completes "scan 'pe" "scan 'people"
    assert_completes "get 'people', 'r', 'de" "get 'people', 'r', 'details"
    assert_completes "drop_namespace 'sp" "drop_namespace 'space"
    assert_completes "clone_snapshot 'mo" "clone_snapshot 'monday"
    type_text is_
    press Tab Tab
    wait_until shows is_enabled
    assert_contains "$(screen)" is_disabled
}

@test "columns fit the width, also with wide characters" {
    given <<'END'
create 'w', 'f'
put 'w', 'a' * 20, 'f:q', 'v' * 30, 1700000000120
put 'w', '一二三四五六七八九', 'f:q', '杭州', 1700000000120
END
    start_shell 60
    enter "scan 'w'"
    assert_screen \
        'ROW              COLUMN+CELL' \
        ' aaaaaaaaaaaaaaa column=f:q, timestamp=2023-11-14T22:13:20.1' \
        ' aaaaa           20, value=vvvvvvvvvvvvvvvvvvvvvvvvvvvvvv' \
        ' 一二三四五六七  column=f:q, timestamp=2023-11-14T22:13:20.1' \
        ' 八九            20, value=杭州' \
        '2 row(s)'
    terminal resize-window -x 100
    wait_until is_width 100
    enter "scan 'w', STARTROW => 'b'"
    assert_screen ' 一二三四五六七八九        column=f:q, timestamp=2023-11-14T22:13:20.120, value=杭州'
}

# tmux resizes the device a little after the window.
is_width() {
    [[ $(stty -F "$(terminal display-message -p '#{pane_tty}')" size) == *" $1" ]]
}

@test "Chinese is typed, edited and shown as text" {
    start_shell
    type_text "put 't', '杭州市"
    press BSpace
    enter "', 'f:名', '西湖', 1"
    enter "get 't', '杭州'"
    assert_screen ' f:名                      timestamp=1970-01-01T00:00:00.001, value=西湖' '1 row(s)'
}

@test "control bytes never reach the terminal, and a printed key can be pasted back" {
    given <<'END'
create 'odd', 'f'
put 'odd', "k\e\\\xFF\"\#{杭", "f:\a", "\e]2;title\a\u009B\u202E\r", 1
END
    start_shell 160
    terminal pipe-pane "cat >'$WORK/raw'"
    enter "scan 'odd'"
    enter "scan 'odd', FORMATTER => 'toString'"
    enter 'puts "\e]2;title\a"'
    enter 'describe "\e]2;title\a"'
    assert_contains "$(screen)" 'column=f:\x07,' 'value=\x1B]2;title\x07\xC2\x9B\xE2\x80\xAE\x0D'
    wait_until grep -q hbase:005 raw
    refute env LC_ALL=C grep -aP '\e\]|\a|\xC2\x9B|\xE2\x80\xAE|\xFF' raw

    key=$(screen | awk '/^ k/ && !seen++ { print $1 }')
    enter "puts 'found %d' % count('odd', STARTROW => \"$key\", STOPROW => \"$key\")"
    assert_screen 'found 1'
}

@test "a statement takes several lines, and Ctrl-C drops an unfinished one" {
    start_shell
    enter 'for i in 1..2 do'
    assert last_line_is 'hbase:002:?\*'
    enter 'puts "line #{i}"'
    enter end
    assert_screen 'line 1' 'line 2'
    enter "deleteall 't',"
    type_text "'ada'"
    wait_until last_line_is "*'ada'"
    press C-c
    wait_until last_line_is 'hbase:*:0>'
    enter "count 't'"
    assert_screen '4 row(s)'
}

@test "Ctrl-C stops a scan or a loop, and not the shell" {
    given <<<"5000.times { |i| put 't', \"n#{i}\", 'f:q', 'x' * 1000 }"
    start_shell
    # With the terminal's output paused, the scan cannot end before the key is pressed.
    type_text "x = 42; flush 't'; sleep 0.01 until File.exist?('go'); scan 't'; puts 'fin' + 'ished'"
    press Enter
    wait_until shows Took
    press C-s
    touch go
    wait_until is_blocked_on_output
    press C-c
    wait_until last_line_is 'hbase:002:0>'
    refute shows 'row(s)'
    refute shows finished

    type_text "loop { incr 't', 'r', 'f:n' }"
    press Enter
    wait_until shows 'COUNTER VALUE'
    press C-c
    wait_until last_line_is 'hbase:003:0>'
    enter 'puts x'
    assert_screen 42
    assert_absent ended
}

# A write to a terminal holds its lock while it waits, so that another that cannot wait is refused.
is_blocked_on_output() {
    py '
try:
    os.write(os.open(args[0], os.O_WRONLY | os.O_NONBLOCK | os.O_NOCTTY), b"")
except BlockingIOError:
    sys.exit(0)
sys.exit(1)' "$(terminal display-message -p '#{pane_tty}')"
}
