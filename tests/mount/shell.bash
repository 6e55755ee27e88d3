# shellcheck shell=bash
# Shared by the suites of `cellfs shell`, which load it after helpers. Their tests start with
# no store and no mount.

export TZ=UTC

setup() {
    prepare_test
}

# shell [ARGUMENT...]: prints its stdout, and keeps its stderr in a file.
shell() {
    timeout 120 "$CELLFS" shell "$STORE" "$@" 2>"$WORK/stderr"
}

# given: runs the script on stdin, which must succeed.
given() {
    shell -n >"$WORK/printed" || cat "$WORK/printed" "$WORK/stderr" | fail
}

# Defines `keys TABLE [, OPTIONS]` for assert_session: a scan that its transcript shows
# as one line, "keys: a b".
KEYS='def keys(*given) print "keys: "; scan(*given) end; '

# assert_printed FILE: the shell's output in FILE is the text on stdin, in which "…" stands for any
# part of a line. Empty lines, "Took" and "For usage" are left out, and a timestamp within the
# first second of 1970 is given as its number. shell_scripts.bats checks those to the byte.
assert_printed() {
    py '
import difflib, re
wanted = sys.stdin.read().splitlines()
text = open(args[0], errors="backslashreplace").read()
text = re.sub(r"(?m)^(Took \d+\.\d{4} seconds|For usage try .*)?\n", "", text)
text = re.sub(r"(?<=timestamp=)1970-01-01T00:00:00\.0*", "", text)
text = re.sub(r"(?m)^keys: ROW  COLUMN\+CELL\n((?: .*\n)*)\d+ row\(s\)$",
              lambda scan: " ".join(["keys:", *dict.fromkeys(re.findall(r"(?m)^ (.*?) column=", scan[1]))]), text)
got = text.splitlines()
for at, (line, pattern) in enumerate(zip(got, wanted)):
    if re.fullmatch(".*".join(map(re.escape, pattern.split("…"))), line):
        got[at] = pattern
if got != wanted:
    sys.exit("\n".join(difflib.unified_diff(wanted, got, "wanted", "got", lineterm="")))' "$1"
}

# assert_session [STATUS [OPTION...]]: stdin is a transcript. Its lines that start with "> " are run
# as one script, and the others are what that prints, as assert_printed takes it.
assert_session() {
    local status=0
    cat >"$WORK/transcript"
    { printf %s "$KEYS" && sed -n 's/^> //p' "$WORK/transcript"; } >"$WORK/script"
    shell "${@:2}" <"$WORK/script" >"$WORK/printed" || status=$?
    sed '/^> /d' "$WORK/transcript" | assert_printed "$WORK/printed" || return
    assert_equal "exit $status" "exit ${1:-0}"
}

# assert_refusals: stdin has pairs of lines: a statement, then, indented, the error that it gives
# after "line N: ". They are run as one script.
assert_refusals() {
    cat >"$WORK/transcript"
    sed -n '1~2p' "$WORK/transcript" | shell >"$WORK/printed" || return
    assert_printed <(grep -a '^ERROR' "$WORK/printed") \
        < <(awk 'NR % 2 == 0 { sub(/^ +/, ""); print "ERROR: line " NR / 2 ": " $0 }' "$WORK/transcript")
}

# The table t, with the families f, which keeps 3 versions, and g.
given_people() {
    given <<'END'
create 't', {NAME => 'f', VERSIONS => 3}, 'g'
put 't', 'ada', 'f:city', 'London', 1
put 't', 'ada', 'f:city', 'Ockham', 2
put 't', 'ada', 'f:city', 'Paris', 3
put 't', 'ada', 'g:job', 'poet', 2
put 't', 'alan', 'f:city', 'Wilmslow', 4
put 't', 'bob', 'g:job', 'cook', 5
put 't', 'cy', 'f:city', 'Rome', 6
END
}
