"""Replays .cases files through a mount: replay_cases.py MOUNT FILE...

Each scan is asked of .cells, and also of .count, .keys and the result's
directories, which must all agree with it. Prints each failure, then a count.
"""

import os
import sys
from urllib.parse import quote_from_bytes, unquote_to_bytes

from cases import parse_cells, read_steps, report, unescape


def spell(data):
    name = quote_from_bytes(data, safe=":,()'=<>! ").replace("~", "%7E")
    return "%2E" + name[1:] if name.startswith(".") else name


def write(path, data):
    with open(path, "wb", buffering=0) as file:
        file.write(data + b"\n")


def read(path):
    with open(path, "rb") as file:
        return file.read()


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


def check_scan(table, options, wanted):
    path = query_path(table, options)
    if wanted is None:
        try:
            os.stat(path)
        except OSError as error:
            assert error.errno == 22, error
            return
        raise AssertionError("it was not refused")
    got = parse_cells(read(f"{path}/.cells").splitlines())
    assert got == wanted, f"got {got}\n    not {wanted}"
    check_other_views(path, wanted)


def replay(mount, path):
    """Yields None for each scan that passes, and a message for each that fails."""
    table = None
    for place, op, fields, answer in read_steps(path):
        if op == b"table":
            table = make_table(mount, *fields)
        elif op != b"scan":
            change(table, op, fields)
        else:
            try:
                yield check_scan(table, fields, answer)
            except (AssertionError, OSError) as error:
                yield f"{place}\n    {error}"


sys.exit(report([outcome for path in sys.argv[2:] for outcome in replay(sys.argv[1], path)]))
