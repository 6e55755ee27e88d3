# shellcheck shell=bash
# Shared by the suites that drive a prompt in a real terminal, by tmux.

teardown() {
    local report
    if [[ -S terminal ]]; then
        screen || true
        terminal kill-server || true
    fi
    for report in "$WORK"/sanitizer.*; do
        [[ ! -e $report ]] || fail "$(<"$report")"
    done
}

terminal() {
    HOME=$WORK SHELL=/bin/sh tmux -u -f /dev/null -S terminal "$@" 3>&-
}

# Prints the lines that are not empty, without the spaces at their ends.
screen() {
    terminal capture-pane -p | sed 's/ *$//; /^$/d'
}

# last_line_is PATTERN
last_line_is() {
    # shellcheck disable=SC2053
    [[ $(screen | tail -n 1) == $1 ]]
}
