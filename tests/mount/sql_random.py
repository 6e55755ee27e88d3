"""Compares `cellfs sql` with plain SQLite on random tables: sql_random.py CELLFS STORE MOUNT

Runs seeds CELLFS_SEED (1) onwards, SEEDS times CELLFS_EFFORT (1) of them. Each makes three tables,
and queries them bare, then indexed, then flushed and changed. Prints each difference, then a count.
"""

import json
import math
import os
import random
import sqlite3
import subprocess
import sys
from collections import namedtuple

SEEDS = 5
QUERIES = 70  # In each of a seed's stages.
ROWS = {"a": 200, "b": 40, "c": 12}
MARK = "next step"

# Types of one kind are compared with each other. `operands` are never stored.
Type = namedtuple("Type", "name affinity kind values operands")
Column = namedtuple("Column", "name type family")
Step = namedtuple("Step", "statement rows is_ordered")


def integers(name, least, most):
    values = [n for n in [*range(-6, 13), -100, -99, 99, 100, least, least + 1, most - 1, most] if least <= n <= most]
    below = least - 1 if least > -(2**63) else -9.3e18  # SQLite would round -2**63 - 1 up.
    return Type(name, "INTEGER", "number", values, [below, most + 1, -1, 0.5, -0.5, 2.5, -2.5, 3.0, 1e19, -1e19, 1e30])


WORDS = "a ab abc abd b B Ab ba a,b a=b a% a_ it's 1 10 9 -1 1.0 007 ~ é éa 杭 杭州 😀 z".split() + ["a b", " a", "a "]
DATES = [
    *("0001-01-01", "1969-12-31", "1969-12-31 23:59:59.999", "1970-01-01", "2024-02-29", "9999-12-31"),
    *(f"2026-12-{day}{time}" for day in (29, 30, 31) for time in ("", " 09:00:00", " 09:00:00.250", " 09:00:00.250001")),
]
DOUBLES = [n / 4 for n in range(-9, 14)] + [0.1, -0.1, 1e-7, -1e-7, 100.0, 1e15, 1e100, -1e100, 0.30000000000000004]
TYPES = [
    Type("VARCHAR", "TEXT", "text", WORDS, ["", "aa", "c", "杭州市", "A"]),
    Type("VARCHAR(4)", "TEXT", "text", WORDS, ["", "abcde", "a bcd"]),
    integers("INTEGER", -(2**31), 2**31 - 1),
    integers("BIGINT", -(2**63), 2**63 - 1),
    integers("TINYINT", -128, 127),
    integers("UNSIGNED_INT", 0, 2**31 - 1),
    Type("DOUBLE", "REAL", "number", DOUBLES, [0, 1, -2, 0.3, 1e300, 2**63 - 1]),
    Type("DECIMAL(6,2)", "REAL", "number", [n / 20 for n in range(-40, 60, 5)] + [0.1, 9999.99, -9999.99], [0, 1, 0.251, 0.249, -0.251, 1e4, -1e9]),
    Type("TIMESTAMP", "TEXT", "date", DATES, ["2026-12-30 09:00:01", "2000-01-01"]),
    Type("DATE", "TEXT", "date", DATES, ["2026-12-30 08:00:00", "1900-01-01"]),
]
BOOLEAN = Type("BOOLEAN", "INTEGER", "number", [0, 1], [2, -1])
PATTERNS = ["a%", "ab%", "A%", "%b", "%a%", "a_", "_", "a_c", "a", "%", "杭%", "é_", "1%", "a,%", "a %", "~%", "😀%", ""]


def literal(value):
    if isinstance(value, str):
        return "'" + value.replace("'", "''") + "'"
    return "NULL" if value is None else repr(value)


def names(columns, alias=""):
    return ", ".join(alias + column.name for column in columns)


class Table:
    def __init__(self, name, dice):
        self.name = name
        parts = dice.choice([2, 2, 3, 1] if name == "a" else [1, 1, 2])
        self.key = [Column(f"k{i}", dice.choice(TYPES), "") for i in range(parts)]
        self.directions = [dice.choice(["ASC", "DESC"]) for _ in self.key]
        types = [TYPES[0], TYPES[2], *dice.sample([*TYPES, BOOLEAN], 3)]
        self.cells = [Column(f"v{i}", type, dice.choice(["", "", "g.", "h."])) for i, type in enumerate(types)]
        self.columns = self.key + self.cells
        self.indexes = []


class Script:
    """Makes statements, runs each in SQLite, and keeps it as a step with the rows that it gave."""

    def __init__(self, seed):
        self.dice = random.Random(seed)
        self.pick = self.dice.choice
        self.schema = f"s{seed}"
        self.reference = sqlite3.connect(":memory:")
        self.reference.execute("PRAGMA case_sensitive_like = ON")
        self.tables = [Table(name, self.dice) for name in ROWS]
        self.steps = []

    def chance(self, odds):
        return self.dice.random() < odds

    def some(self, items, most):
        return self.dice.sample(items, self.dice.randint(1, min(most, len(items))))

    def change(self, statement, *in_sqlite):
        for other in in_sqlite:
            self.reference.execute(other)
        self.steps.append(Step(statement, [], True))

    def ask(self, statement, is_ordered=False):
        self.steps.append(Step(statement, self.reference.execute(statement).fetchall(), is_ordered))

    # Changes

    def create(self, table):
        key = ", ".join(f"{column.name} {direction}" for column, direction in zip(table.key, table.directions))
        ours = ", ".join(f"{column.family}{column.name} {column.type.name}" for column in table.columns)
        theirs = ", ".join(f"{column.name} {column.type.affinity}" for column in table.columns)
        self.change(
            f"CREATE TABLE {table.name} ({ours} CONSTRAINT pk PRIMARY KEY ({key}))",
            f"CREATE TABLE {table.name} ({theirs}, UNIQUE ({names(table.key)}))",
        )
        self.upsert(table, table.cells, ROWS[table.name])

    def create_index(self, table):
        columns = self.some(table.cells, 3)
        included = [column for column in self.some(table.cells, 3) if column not in columns and self.chance(0.6)]
        include = f" INCLUDE ({names(included)})" if included else ""
        self.change(f"CREATE INDEX {table.name}{len(table.indexes)} ON {table.name} ({names(columns)}){include}")
        table.indexes.append((columns, included))

    def store(self, table, cells, source):
        into = f"INTO {table.name} ({names(table.key + cells)}) {source}"
        updates = ", ".join(f"{column.name} = excluded.{column.name}" for column in cells or table.key)
        self.change(f"UPSERT {into}", f"INSERT {into} ON CONFLICT DO UPDATE SET {updates}")

    def upsert(self, table, cells, count):
        rows = []
        for _ in range(count):
            nulls = self.pick([0, 0.2, 0.2, 0.2, 0.5, 1])
            row = [self.pick(column.type.values) for column in table.key]
            row += [None if self.chance(nulls) else self.pick(column.type.values) for column in cells]
            rows.append(f"({', '.join(map(literal, row))})")
        self.store(table, cells, "VALUES " + ", ".join(rows))

    def change_at_random(self):
        table = self.pick(self.tables)
        if self.chance(0.6):
            self.upsert(table, self.some(table.cells, 5) if self.chance(0.9) else [], self.dice.randint(1, 12))
        elif self.chance(0.4):
            column = self.pick(table.cells)
            value = literal(self.pick([None, self.pick(column.type.values)]))
            self.store(table, [column], f"SELECT {names(table.key)}, {value} FROM {table.name} WHERE {self.where(table)}")
        else:
            where = f"FROM {table.name} WHERE {self.where(table)}"
            doomed = f"{where} {self.order(table)} LIMIT {self.dice.randint(0, 6)}"
            if self.reference.execute(f"SELECT count(*) < 8 {where}").fetchone()[0]:
                doomed = where
            self.change(f"DELETE {doomed}", f"DELETE FROM {table.name} WHERE rowid IN (SELECT rowid {doomed})")

    # Conditions

    def operand(self, column):
        if self.chance(0.02):
            return "NULL"
        return literal(self.pick(column.type.operands if self.chance(0.2) else column.type.values))

    def test(self, column, alias):
        name, no = alias + column.name, "NOT " * self.chance(0.15)
        form = self.pick(["compare"] * 5 + ["reverse", "between", "in", "null"] + ["like"] * 2 * (column.type.kind == "text"))
        relation = self.pick(["=", "=", "<>", "<", "<=", ">", ">=", "<", ">", "IS", "IS NOT"])
        if form == "compare":
            return f"{name} {relation} {self.operand(column)}"
        if form == "reverse":
            return f"{self.operand(column)} {relation} {name}"
        if form == "between":
            return f"{name} {no}BETWEEN {self.operand(column)} AND {self.operand(column)}"
        if form == "in":
            return f"{name} {no}IN ({', '.join(self.operand(column) for _ in range(self.dice.randint(1, 5)))})"
        if form == "like":
            return f"{name} {no}LIKE {literal(self.pick(PATTERNS))}"
        return f"{name} IS {self.pick(['', 'NOT '])}NULL"

    def between_columns(self, table, alias):
        """SQLite tests these itself, and does not tell a scan of them."""
        left = self.pick(table.columns)
        right = self.pick([column for column in table.columns if column.type.kind == left.type.kind])
        return f"{alias}{left.name} {self.pick(['=', '<>', '<', '>='])} {alias}{right.name}"

    def condition(self, table, alias, depth=2):
        if self.chance(0.15):
            return self.between_columns(table, alias)
        if depth == 0 or self.chance(0.5):
            return self.test(self.pick(table.columns), alias)
        left, right = (self.condition(table, alias, depth - 1) for _ in range(2))
        return f"{'NOT ' * self.chance(0.15)}({left} {self.pick(['AND', 'OR'])} {right})"

    def narrowing(self, table, columns, alias):
        """What a key or an index serves: leading columns equal to a row's, then tests of the next."""
        rows = self.reference.execute(f"SELECT {names(columns)} FROM {table.name}").fetchall()
        equal = self.dice.randint(0, len(columns)) if rows else 0
        terms = [
            f"{alias}{column.name} = {literal(value)}"
            if self.chance(0.8)
            else f"{alias}{column.name} IN ({self.operand(column)}, {literal(value)})"
            for column, value in zip(columns[:equal], self.pick(rows or [()]))
        ]
        for column in columns[equal : equal + 1]:
            terms += [self.test(column, alias) for _ in range(self.dice.randint(0 if terms else 1, 2))]
        return " AND ".join(terms)

    def where(self, table, alias=""):
        if self.chance(0.35):
            return self.condition(table, alias)
        columns = self.pick(table.indexes)[0] if table.indexes and self.chance(0.6) else table.key
        more = f" AND {self.condition(table, alias, 1)}" if self.chance(0.25) else ""
        return self.narrowing(table, columns, alias) + more

    def maybe_where(self, table, alias=""):
        return f"WHERE {self.where(table, alias)}" if self.chance(0.7) else ""

    def order(self, table, alias=""):
        """Ends with the whole key, so that there are no ties."""
        flipped = [{"ASC": "DESC", "DESC": "ASC"}[direction] for direction in table.directions]
        directions = self.pick([table.directions, flipped, [self.pick(["", "DESC"]) for _ in table.key]])
        terms = [f"{alias}{column.name} {direction}" for column, direction in zip(table.key, directions)]
        if self.chance(0.25):
            terms.insert(0, f"{alias}{self.pick(table.columns).name} {self.pick(['', 'DESC', 'NULLS LAST'])}")
        return "ORDER BY " + ", ".join(terms)

    def limit(self):
        return f"LIMIT {self.pick([0, 1, 2, 3, 5, 20])}" + f" OFFSET {self.pick([0, 1, 2, 7])}" * self.chance(0.4)

    def pair(self, left, right):
        """A column of each that can be compared."""
        pairs = [(x, y) for x in left.columns for y in right.columns if x.type.kind == y.type.kind]
        on_key = [(x, y) for x, y in pairs if y is right.key[0]]
        return self.pick(on_key if on_key and self.chance(0.5) else pairs)

    # Queries

    def plain(self, table):
        columns = self.some(table.columns, 4)
        shown = self.pick(["*", "count(*)", names(columns), f"DISTINCT {names(columns[:2])}"])
        self.ask(f"SELECT {shown} FROM {table.name} WHERE {self.where(table)}")

    def covered(self, table):
        columns, included = self.pick(table.indexes or [(table.key, [])])
        shown = names(self.some(table.key + columns + included, 5))
        self.ask(f"SELECT {shown} FROM {table.name} WHERE {self.narrowing(table, columns, '')}")

    def ordered(self, table):
        shown, limit = self.pick(["*", names(table.key)]), self.limit() * self.chance(0.7)
        self.ask(f"SELECT {shown} FROM {table.name} {self.maybe_where(table)} {self.order(table)} {limit}", True)

    def limited(self, table):
        self.ask(f"SELECT count(*) FROM (SELECT * FROM {table.name} {self.maybe_where(table)} {self.limit()})")

    def by_row_value(self, table):
        operands = ", ".join(self.operand(column) for column in table.key)
        where = f"({names(table.key)}) {self.pick(['<', '<=', '=', '>', '>='])} ({operands})"
        self.ask(f"SELECT * FROM {table.name} WHERE {where} {self.order(table)} {self.limit()}", True)

    def grouped(self, table):
        groups, other = names(self.pick([table.key[:1], table.key[-1:], self.some(table.columns, 2)])), self.pick(table.columns).name
        totals = f"count(*), count({other}), count(DISTINCT {other}), min({other}), max({other}), sum(v1), avg(v1)"
        source = f"FROM {table.name} {self.maybe_where(table)}"
        having = self.pick(["", "", "HAVING count(*) > 1", "HAVING sum(v1) < 5"])
        if self.chance(0.3):
            self.ask(f"SELECT {self.pick([totals, f'min({other})', f'max({table.key[0].name})'])} {source}")
        elif self.chance(0.5):
            self.ask(f"SELECT {groups}, {totals} {source} GROUP BY {groups} {having}")
        else:
            order = f"ORDER BY {groups} {self.pick(['', 'DESC'])} {self.limit()}"
            self.ask(f"SELECT {groups}, count(*) {source} GROUP BY {groups} {having} {order}", True)

    def joined(self, table):
        left, right = self.dice.sample([table, self.pick(self.tables[1:])], 2)
        pairs = [self.pair(left, right) for _ in range(self.pick([1, 1, 1, 2]))]
        on = " AND ".join(f"x.{x.name} {self.pick(['='] * 8 + ['<', '>=', 'IS'])} y.{y.name}" for x, y in pairs)
        on += f" AND {self.condition(right, 'y.', 0)}" * self.chance(0.25)
        kind = self.pick(["INNER", "LEFT", "RIGHT", "FULL OUTER"])
        where = self.pick(["", self.maybe_where(left, "x."), self.maybe_where(right, "y.")])
        shown = f"{names(left.key, 'x.')}, {names(self.some(right.columns, 3), 'y.')}"
        query = f"SELECT {shown} FROM {left.name} x {kind} JOIN {right.name} y ON {on} {where}"
        if self.chance(0.3):
            self.ask(f"{query} {self.order(left, 'x.')}, {names(right.key, 'y.')} {self.limit()}", True)
        else:
            self.ask(query)

    def nested(self, table):
        outer, inner = self.dice.sample([table, self.pick(self.tables[1:])], 2)
        x, y = self.pair(outer, inner)
        no, source = "NOT " * self.chance(0.3), f"FROM {inner.name} y"
        correlated = f"{source} WHERE y.{y.name} {self.pick(['=', '=', '<', '>='])} x.{x.name}"
        shown, where = self.pick([
            ("1", f"x.{x.name} {no}IN (SELECT y.{y.name} {source} {self.maybe_where(inner, 'y.')})"),
            ("1", f"x.{x.name} {self.pick(['=', '<', '>='])} (SELECT max(y.{y.name}) {source} {self.maybe_where(inner, 'y.')})"),
            ("1", f"{no}EXISTS (SELECT 1 {correlated} AND {self.condition(inner, 'y.', 1)})"),
            (f"(SELECT count(*) {correlated})", self.where(outer, "x.")),
            (f"(SELECT y.v1 {correlated} {self.order(inner, 'y.')} {self.limit()})", self.where(outer, "x.")),
        ])
        self.ask(f"SELECT {names(outer.key, 'x.')}, {shown} FROM {outer.name} x WHERE {where}")

    def compound(self, table):
        other = self.pick(self.tables)
        x, y = self.pair(table, other)
        if BOOLEAN in (x.type, y.type):
            y, other = x, table  # A number would show as a truth.
        operator = self.pick(["UNION ALL"] * 4 + ["UNION", "EXCEPT", "INTERSECT"])
        both = (f"SELECT {x.name} FROM {table.name} {self.maybe_where(table)} {operator} "
                f"SELECT {y.name} FROM {other.name} {self.maybe_where(other)}")
        if self.chance(0.5):
            self.ask(f"{both} ORDER BY 1 {self.pick(['', 'DESC'])} {self.limit()}", True)
        else:
            # Which rows come is open, but not how many.
            statement = f"{both} {self.limit()}"
            self.steps.append(Step(statement, len(self.reference.execute(statement).fetchall()), False))

    def query(self, changes):
        forms = [self.plain, self.ordered, self.joined] * 3 + [self.covered, self.grouped, self.nested] * 2
        forms += [self.limited, self.by_row_value, self.compound]
        for _ in range(QUERIES):
            if self.chance(changes):
                self.change_at_random()
            self.pick(forms)(self.pick(self.tables[:1] + self.tables))
        for table in self.tables:
            self.ask(f"SELECT * FROM {table.name}")


def are_same(got, wanted):
    # A computed fraction shows 15 digits.
    if isinstance(got, (int, float)) and isinstance(wanted, (int, float)) and float in (type(got), type(wanted)):
        return math.isclose(got, wanted, rel_tol=1e-14)
    return got == wanted


def sort_key(row):
    rough = [(0, "") if v is None else (1, v) if isinstance(v, str) else (2, float(f"{v:.14g}")) for v in row]
    return rough, [v for v in row if isinstance(v, int) and abs(v) > 2**53]


def find_difference(step, got):
    wanted = step.rows
    if isinstance(wanted, int):
        return None if len(got) == wanted else f"got {len(got)} rows, wanted {wanted}"
    if not step.is_ordered:
        got, wanted = sorted(got, key=sort_key), sorted(wanted, key=sort_key)
    at = 0
    while at < min(len(got), len(wanted)) and len(got[at]) == len(wanted[at]) and all(map(are_same, got[at], wanted[at])):
        at += 1
    if at == len(got) == len(wanted):
        return None
    return f"got {len(got)} rows, wanted {len(wanted)}; from row {at}, got {got[at:at + 3]}, wanted {wanted[at:at + 3]}"


def run_steps(command, schema, steps):
    """Yields each step that differs, and how. After an error, another process takes up the rest."""
    steps = iter(steps)
    while rest := list(steps):
        text = f"CREATE SCHEMA IF NOT EXISTS {schema}; USE {schema};\n"
        text += "".join(f"{step.statement}; SELECT '{MARK}';\n" for step in rest)
        done = subprocess.run(command, input=text, capture_output=True, encoding="utf-8", timeout=600)
        steps, rows = iter(rest), []
        for line in done.stdout.splitlines():
            row = json.loads(line, object_pairs_hook=lambda pairs: tuple(value for _, value in pairs))
            if row != (MARK,):
                rows.append(row)
                continue
            step = next(steps)
            if difference := find_difference(step, rows):
                yield step, difference
            rows = []
        if step := next(steps, None):
            yield step, f"exit {done.returncode}: {done.stderr.strip()}"


def run_seed(seed, cellfs, store, mount):
    """Returns how many statements ran, and how many differed."""
    script, ran, failed = Script(seed), [], 0

    def run_and_flush():
        nonlocal failed
        for step, difference in run_steps([cellfs, "sql", store, "--format", "jsonl"], script.schema, script.steps):
            print(f"CELLFS_SEED={seed}: {step.statement[:600]}\n    {difference}")
            failed += 1
        ran.extend(script.steps)
        script.steps = []
        for table in script.tables:
            with open(f"{mount}/{script.schema}/{table.name}/.ctl", "w") as control:
                control.write("flush\n")

    for table in script.tables:
        script.create(table)
    script.query(changes=0)
    for table in script.tables * 2:
        script.create_index(table)
    script.query(changes=0.1)
    run_and_flush()
    script.query(changes=0.4)
    run_and_flush()
    script.query(changes=0.1)
    run_and_flush()
    if failed:
        print(*(f"    {step.statement};" for step in ran if step.statement.startswith("CREATE")), sep="\n")
    return len(ran), failed


def main():
    first = int(os.environ.get("CELLFS_SEED", "1"))
    seeds = range(first, first + SEEDS * int(os.environ.get("CELLFS_EFFORT", "1")))
    ran, failed = map(sum, zip(*(run_seed(seed, *sys.argv[1:]) for seed in seeds)))
    print(f"{ran} statements, {failed} differ")
    return failed > 0


if __name__ == "__main__":
    sys.exit(main())
