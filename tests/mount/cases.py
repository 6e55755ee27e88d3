"""Reads the .cases files, whose format tests/cases/README.md gives."""

import re
from collections import namedtuple

ESCAPES = {b"t": b"\t", b"n": b"\n", b"\\": b"\\"}

# The fields are still escaped. A scan's answer is its cells, or None if it is refused.
Step = namedtuple("Step", "place op fields answer")


def unescape(field):
    return re.sub(
        rb"\\(x[0-9A-Fa-f]{2}|[tn\\])",
        lambda found: ESCAPES.get(found[1]) or bytes([int(found[1][1:], 16)]),
        field,
    )


def parse_cells(lines):
    return [tuple(unescape(field) for field in line.split(b"\t")) for line in lines]


def read_steps(path):
    with open(path, "rb") as file:
        lines = file.read().split(b"\n")
    for number, line in enumerate(lines, 1):
        if not line or line[:1] in b"#>!":
            continue
        end = number
        while end < len(lines) and lines[end][:1] in (b">", b"!"):
            end += 1
        after = lines[number:end]
        answer = None if after == [b"! error"] else parse_cells(cell[2:] for cell in after)
        op, *fields = line.split(b"\t")
        yield Step(f"{path}:{number}: {line.decode(errors='replace')}", op, fields, answer)


def report(outcomes):
    """Takes None for each scan that passed, and a message for each that failed. Returns the exit status."""
    failures = [outcome for outcome in outcomes if outcome]
    print(*failures, f"{len(outcomes) - len(failures)} scans agree, {len(failures)} differ", sep="\n")
    return bool(failures)
