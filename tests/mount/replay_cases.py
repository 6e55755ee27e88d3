"""Replays .cases files through a mount: replay_cases.py MOUNT FILE...

Each scan is asked of .cells, and also of .count, .keys and the result's
directories, which must all agree with it. Prints each failure, then a count.
"""

import os
import re
import sys
from urllib.parse import quote_from_bytes, unquote_to_bytes

ESCAPES = {b"t": b"\t", b"n": b"\n", b"\\": b"\\"}


def unescape(field):
    return re.sub(
        rb"\\(x[0-9A-Fa-f]{2}|[tn\\])",
        lambda found: ESCAPES.get(found[1]) or bytes([int(found[1][1:], 16)]),
        field,
    )


def spell(data):
    name = quote_from_bytes(data, safe=":,()'=<>! ").replace("~", "%7E")
    return "%2E" + name[1:] if name.startswith(".") else name


def write(path, data):
    with open(path, "wb", buffering=0) as file:
        file.write(data + b"\n")


def read(path):
    with open(path, "rb") as file:
        return file.read()


def parse_cells(lines):
    return [tuple(unescape(field) for field in line.split(b"\t")) for line in lines]


def make_table(mount, name, *families):
    table = f"{mount}/default/{name.decode()}"
    if os.path.exists(table):
        write(f"{table}/.ctl", b"truncate")
        os.rmdir(table)
    os.mkdir(table)
    write(f"{table}/.schema", b"OPEN=FALSE")
    for family in families:
        words = [word for word in family.split(b":") if not word.startswith(b"NEW_VERSION")]
        write(f"{table}/.schema", b" ".join(words))
    return table


def change(table, op, fields):
    if op == b"put":
        write(f"{table}/.put", b"\t".join(fields))
    elif op in (b"flush", b"major_compact", b"split"):
        write(f"{table}/.ctl", b" ".join([op] + [spell(unescape(key)).encode() for key in fields]))
    else:
        row, *rest = (spell(unescape(field)) for field in fields)
        if not os.path.exists(f"{table}/{row}"):
            return
        if op != b"delete-version":
            write(f"{table}/{row}/.mutate", " ".join(["delete", *rest]).encode())
        elif os.path.exists(version := f"{table}/{row}/.versions/{rest[0]}/{rest[1]}"):
            os.unlink(version)


def query_path(table, options):
    steps = [table]
    for option in options:
        name, has_value, value = option.partition(b"=")
        steps.append("." + name.decode())
        if has_value:
            steps.append(spell(unescape(value)) or "%20")
    return "/".join(steps)


def check_other_views(path, cells):
    newest = {}
    for row, column, _, value in cells:
        newest.setdefault(row, {}).setdefault(column, value)
    assert int(read(f"{path}/.count")) == len(newest), ".count differs"
    assert [unquote_to_bytes(name) for name in read(f"{path}/.keys").splitlines()] == list(newest), ".keys differs"
    rows = os.listdir(path)
    assert [unquote_to_bytes(name) for name in rows] == list(newest), "the listing differs"
    for name, wanted in zip(rows, newest.values()):
        columns = os.listdir(f"{path}/{name}")
        assert [unquote_to_bytes(column) for column in columns] == list(wanted), f"row {name} differs"
        for column, value in zip(columns, wanted.values()):
            assert read(f"{path}/{name}/{column}") in (value, value + b"\n"), f"{name}/{column} differs"


def check_scan(table, options, answer):
    path = query_path(table, options)
    if answer == [b"! error"]:
        try:
            os.stat(path)
        except OSError as error:
            assert error.errno == 22, error
            return
        raise AssertionError("it was not refused")
    got, wanted = parse_cells(read(f"{path}/.cells").splitlines()), parse_cells(line[2:] for line in answer)
    assert got == wanted, f"got {got}\n    not {wanted}"
    check_other_views(path, wanted)


def replay(mount, path):
    """Yields None for each scan that passes, and a message for each that fails."""
    lines = read(path).split(b"\n")
    table = None
    for number, line in enumerate(lines, 1):
        if not line or line[:1] in b"#>!":
            continue
        op, *fields = line.split(b"\t")
        if op == b"table":
            table = make_table(mount, *fields)
        elif op != b"scan":
            change(table, op, fields)
        else:
            end = number
            while end < len(lines) and lines[end][:1] in (b">", b"!"):
                end += 1
            try:
                yield check_scan(table, fields, lines[number:end])
            except (AssertionError, OSError) as error:
                yield f"{path}:{number}: {line.decode(errors='replace')}\n    {error}"


def main():
    outcomes = [outcome for path in sys.argv[2:] for outcome in replay(sys.argv[1], path)]
    failures = [outcome for outcome in outcomes if outcome]
    print(*failures, f"{len(outcomes) - len(failures)} scans agree, {len(failures)} differ", sep="\n")
    return bool(failures)


sys.exit(main())
