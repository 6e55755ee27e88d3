"""Replays .cases files through the shell's commands: replay_shell.py CELLFS STORE FILE...

Each file becomes one script. Prints each failure, then a count.
"""

import os
import re
import subprocess
import sys
from datetime import datetime, timedelta

from cases import read_steps, report, unescape

MARK = b"next step"
CELL = re.compile(rb" (.*?) column=(.*?), timestamp=([-+\dT:.]+), value=(.*)")
COMMANDS = {
    b"delete-version": "delete",
    b"delete-column": "deleteall",
    b"delete-family": "deleteall",
    b"delete-row": "deleteall",
}
LAST_TIMESTAMP = 2**63 - 1


def quote(data):
    return '"' + "".join(f"\\x{byte:02X}" for byte in data) + '"'


def as_hash(options):
    return "{" + ", ".join(f"{name} => {value}" for name, value in options.items()) + "}"


def create(name, *families):
    hashes = []
    for family in families:
        family_name, *settings = family.decode().split(":")
        pairs = (setting.split("=") for setting in settings)
        hashes.append(as_hash({"NAME": repr(family_name), **{f"'{key}'": repr(value) for key, value in pairs}}))
    return f"t = {quote(name)}; (disable t; drop t) if exists t; create t, {', '.join(hashes)}"


def narrow_to_prefix(given):
    """ROWPREFIXFILTER would replace a start or a stop, whereas a case keeps the rows within both."""
    assert b"reverse" not in given, "a reversed prefix with a start or a stop has no translation"
    prefix = given.pop(b"prefix")
    given[b"start"] = max(given.get(b"start", b""), prefix)
    if stem := prefix.rstrip(b"\xff"):
        successor = stem[:-1] + bytes([stem[-1] + 1])
        given[b"stop"] = min(given.get(b"stop") or successor, successor)


def scan(fields):
    given = dict(field.partition(b"=")[::2] for field in fields)
    if b"prefix" in given and given.keys() & {b"start", b"stop"}:
        narrow_to_prefix(given)
    if given.get(b"start") and given[b"start"] == given.get(b"stop"):
        # The shell would read that one row. The case's range is empty, as is one whose ends are crossed.
        given[b"stop" if b"reverse" in given else b"start"] += b"\0"
    options = {}
    if given.keys() & {b"since", b"at"}:
        until = int(given.pop(b"at")) + 1 if b"at" in given else LAST_TIMESTAMP
        options["TIMERANGE"] = [int(given.pop(b"since", 0)), until]
    for name, value in given.items():
        if name == b"reverse":
            options["REVERSED"] = "true"
        elif name == b"columns":
            options["COLUMNS"] = "[" + ", ".join(map(quote, value.split(b","))) + "]"
        elif name in (b"limit", b"maxversions"):
            options["LIMIT" if name == b"limit" else "VERSIONS"] = int(value)
        else:
            keys = {b"start": "STARTROW", b"stop": "STOPROW", b"prefix": "ROWPREFIXFILTER", b"filter": "FILTER"}
            options[keys[name]] = quote(value)
    return f"scan t, {as_hash(options)}"


def translate(step):
    fields = [unescape(field) for field in step.fields]
    if step.op == b"table":
        return create(*fields)
    if step.op == b"scan":
        return scan(fields)
    arguments = [quote(field) for field in fields]
    if step.op in (b"put", b"delete-version"):
        del arguments[2]
        arguments.append(fields[2].decode())
    return f"{COMMANDS.get(step.op, step.op.decode())} {', '.join(['t', *arguments])}"


def parse_cell(line):
    row, column, time, value = CELL.fullmatch(line).groups()
    milliseconds = (datetime.fromisoformat(time.decode()) - datetime(1970, 1, 1)) // timedelta(milliseconds=1)
    return unescape(row), unescape(column), b"%d" % milliseconds, unescape(value)


def as_put(cell):
    """To the shell's put, a second colon starts a formatter."""
    row, column, *rest = cell
    return row, b":".join(column.split(b":")[:2]), *rest


def check_scan(wanted, printed):
    if wanted is None:
        return None if b"\nERROR: " in printed else "it was not refused"
    if b"\nERROR: " in printed:
        return printed.decode(errors="replace")
    _header, *cells, count, _took = printed.splitlines()
    got = [parse_cell(line) for line in cells]
    if got != list(map(as_put, wanted)):
        return f"got {got}\n    not {wanted}"
    rows = len({cell[0] for cell in wanted})
    return None if count == b"%d row(s)" % rows else f"got {count} for {rows} rows"


def replay(cellfs, store, path):
    """Yields None for each scan that passes, and a message for each step that fails."""
    steps = list(read_steps(path))
    script = "".join(f"puts {quote(MARK)}\n{translate(step)}\n" for step in steps)
    ran = subprocess.run(
        [cellfs, "shell", store], input=script.encode(), capture_output=True, env={**os.environ, "TZ": "UTC"}
    )
    outputs = ran.stdout.split(MARK + b"\n")[1:]
    if ran.returncode or len(outputs) != len(steps):
        sys.exit(f"{path}: status {ran.returncode} after {len(outputs)} of {len(steps)} steps: {ran.stderr.decode()}")
    for step, printed in zip(steps, outputs):
        if step.op == b"scan":
            failure = check_scan(step.answer, printed)
            yield failure and f"{step.place}\n    {failure}"
        elif b"\nERROR: " in printed:
            yield f"{step.place}\n    {printed.decode(errors='replace')}"


sys.exit(report([outcome for path in sys.argv[3:] for outcome in replay(*sys.argv[1:3], path)]))
