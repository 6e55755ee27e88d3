#!/usr/bin/env python3
"""Kills the daemon at random moments under concurrent writers, and checks what comes back.

    kill.py CELLFS_PROGRAM ROUNDS

Speaks TAP, with a test for each round. CELLFS_SEED picks the changes and the delays, but the
threads race, so a failure keeps its store. This is not a shell script because a save is
acknowledged by close(), whose result a shell drops.
"""
import collections
import contextlib
import os
import random
import shutil
import signal
import subprocess
import sys
import tempfile
import threading
import time

SCHEMA = """MAX_FILESIZE=64K
COMPACTION_MIN_FILES=2
f VERSIONS=2 KEEP_DELETED_CELLS=FALSE BLOCKSIZE=4096
g VERSIONS=1 KEEP_DELETED_CELLS=FALSE COMPRESSION=ZSTD
"""
ROWS_A_WRITER = 40
MAX_SNAPSHOTS = 3
PATIENCE_SECONDS = 120


class Failure(Exception):
    pass


def expect(holds, complaint):
    if not holds:
        raise Failure(complaint)


def write(path, *parts, flags=os.O_TRUNC):
    fd = os.open(path, os.O_WRONLY | os.O_CREAT | flags)
    try:
        for part in parts:
            expect(os.write(fd, part.encode()) == len(part), f"a short write to {path}")
    finally:
        os.close(fd)


def read_cells(table):
    """Maps (row, column) to the newest value."""
    with open(f"{table}/.cells") as lines:
        fields = [line.rstrip("\n").split("\t") for line in lines]
    cells = {(row, column): value for row, column, _, value in fields}
    expect(len(cells) == len(fields), f"{table} lists a cell twice")
    for row, column in cells:
        if column in ("f:twin", "g:twin"):
            expect(cells.get((row, "f:twin")) == cells.get((row, "g:twin")),
                   f"{table} has half of a change to {row}")
    return cells


def with_changes(cells, changes):
    return {key: value for key, value in {**cells, **changes}.items() if value is not None}


class Writer:
    """Changes rows that no other does, and so knows what they must hold."""

    def __init__(self, table, name, seed):
        self.table, self.name, self.random = table, name, random.Random(seed)
        self.cells = {}
        self.pending = {}  # Begun and not acknowledged; None deletes.
        self.done = 0

    def value(self):
        return self.random.randbytes(self.random.choice((4, 100, 1000, 6000))).hex()

    def make_row(self, row):
        """Never its parents: were the mount to go, writes would succeed in the directory below."""
        with contextlib.suppress(FileExistsError):
            os.mkdir(f"{self.table}/{row}")

    def save(self, row):
        parts = [self.value() for _ in range(self.random.randint(1, 3))]
        self.make_row(row)
        self.pending = {(row, "f:file"): "".join(parts)}
        write(f"{self.table}/{row}/f:file", *parts)

    def append(self, row):
        more = self.value()
        self.make_row(row)
        self.pending = {(row, "f:file"): self.cells.get((row, "f:file"), "") + more}
        write(f"{self.table}/{row}/f:file", more, flags=os.O_APPEND)

    def remove(self, row):
        if (row, "f:file") in self.cells:
            self.pending = {(row, "f:file"): None}
            os.unlink(f"{self.table}/{row}/f:file")

    def put(self, row):
        value = self.value()
        self.pending = {(row, "g:put"): value}
        write(f"{self.table}/.put", f"{row}\tg:put\t{value}\n")

    def mutate(self, row):
        """Across families, and with a count that shows a change replayed twice."""
        value, count = self.value(), int(self.cells.get((row, "f:n"), 0)) + 1
        self.make_row(row)
        self.pending = {(row, "f:twin"): value, (row, "g:twin"): value, (row, "f:n"): str(count)}
        write(f"{self.table}/{row}/.mutate", f"put f:twin {value}; incr f:n; put g:twin {value}\n")

    def step(self):
        # The name comes last, so that all writers share each region.
        row = f"{self.random.randrange(ROWS_A_WRITER):02}{self.name}"
        self.random.choice((self.save, self.append, self.remove, self.put, self.mutate))(row)
        self.done += bool(self.pending)
        self.cells, self.pending = with_changes(self.cells, self.pending), {}

    def verify(self, cells):
        found = {key: value for key, value in cells.items() if key[0].endswith(self.name)}
        if found not in (self.cells, with_changes(self.cells, self.pending)):
            wrong = [f"{key} holds {found.get(key)!r:.24}, not {self.cells.get(key)!r:.24}"
                     for key in sorted({*found, *self.cells})
                     if found.get(key) != self.cells.get(key)]
            raise Failure(f"{'; '.join(wrong[:5])}; under way: {sorted(self.pending)}")
        self.cells, self.pending = found, {}


class Keeper:
    """Takes and drops snapshots, and has files rewritten and regions changed."""

    def __init__(self, table, seed):
        self.table, self.random = table, random.Random(seed)
        self.snapshots = {}  # The cells of each, or None until they have been read.
        self.pending = None  # A snapshot that is being taken or dropped.
        self.taken = 0

    def control(self, command):
        write(f"{self.table}/.ctl", command + "\n")

    def take_snapshot(self):
        self.taken += 1
        name = self.pending = f"s{self.taken}"
        self.control(f"snapshot {name}")
        self.snapshots[name], self.pending = None, None
        self.snapshots[name] = read_cells(f"{self.table}/.snapshots/{name}")

    def drop_snapshot(self):
        name = self.pending = self.random.choice(sorted(self.snapshots))
        os.rmdir(f"{self.table}/.snapshots/{name}")
        del self.snapshots[name]
        self.pending = None

    def rewrite(self):
        self.control(self.random.choice(("flush", "compact", "major_compact", "purge")))

    def merge(self):
        with open(f"{self.table}/.regions") as lines:
            starts = [line.split("\t")[0] for line in lines][1:]
        if starts:
            self.control(f"merge {self.random.choice(starts)}")

    def step(self):
        time.sleep(self.random.uniform(0, 0.1))
        self.random.choice((
            self.take_snapshot if len(self.snapshots) < MAX_SNAPSHOTS else self.drop_snapshot,
            self.rewrite,
            self.merge,
        ))()

    def verify(self, _):
        names = set(os.listdir(f"{self.table}/.snapshots"))
        expect(names ^ set(self.snapshots) <= {self.pending},
               f"the snapshots are {sorted(names)}, not {sorted(self.snapshots)}")
        found = {name: read_cells(f"{self.table}/.snapshots/{name}") for name in names}
        for name, cells in found.items():
            expect(self.snapshots.get(name) in (None, cells), f"the snapshot {name} changed")
        self.snapshots, self.pending = found, None


class Trial:
    def __init__(self, program, work, seed):
        self.program, self.random = program, random.Random(seed)
        self.store, self.mount = f"{work}/store", f"{work}/mount"
        self.table = f"{self.mount}/default/t"
        self.writers = [Writer(self.table, name, f"{seed}{name}") for name in "wxyz"]
        self.workers = [*self.writers, Keeper(self.table, f"{seed}keeper")]
        self.daemon = None
        self.totals = collections.Counter()

    def cellfs(self, *words):
        ran = subprocess.run([self.program, *words], stdout=subprocess.PIPE, text=True,
                             stderr=subprocess.STDOUT, timeout=PATIENCE_SECONDS)
        expect(ran.returncode == 0, f"cellfs {words[0]} failed: {ran.stdout}")

    def launch(self):
        """In a group of its own, so that a kill takes its fusermount3 along."""
        self.daemon = subprocess.Popen(
            [self.program, "mount", "-f", "-o", "memory=1M", self.store, self.mount],
            start_new_session=True)

    def kill(self):
        os.killpg(self.daemon.pid, signal.SIGKILL)
        expect(self.daemon.wait() == -signal.SIGKILL, "the daemon ended by itself")

    def start(self):
        self.launch()
        deadline = time.monotonic() + PATIENCE_SECONDS
        while not self.answers():
            expect(self.daemon.poll() is None and time.monotonic() < deadline, "cannot mount")
            time.sleep(0.01)

    def answers(self):
        """The kernel remembers the names of a dead mount, but always asks for this."""
        with contextlib.suppress(OSError):
            return os.statvfs(self.mount) and os.path.ismount(self.mount)
        return False

    def create(self):
        self.start()
        os.mkdir(self.table)
        write(f"{self.table}/.schema", SCHEMA)

    def count_upkeep(self):
        with open(f"{self.mount}/.stats") as lines:
            figures = dict(line.split(maxsplit=1) for line in lines)
        expect("background_error" not in figures, figures.get("background_error"))
        self.totals.update({name: int(figures[name]) for name in ("flushes", "compactions")})

    def work_until_killed(self):
        killed, errors = threading.Event(), []

        def work(worker):
            try:
                while True:
                    worker.step()
            except Exception as error:
                if not (killed.is_set() and isinstance(error, OSError)):
                    errors.append(f"{type(error).__name__}: {error}")

        threads = [threading.Thread(target=work, args=[each], daemon=True) for each in self.workers]
        for thread in threads:
            thread.start()
        time.sleep(self.random.uniform(0, 0.8))
        self.count_upkeep()
        time.sleep(self.random.uniform(0, 0.02))
        killed.set()
        self.kill()
        for thread in threads:
            thread.join(PATIENCE_SECONDS)
            expect(not thread.is_alive(), "a writer hangs")
        expect(not self.answers(), "the process that was killed was not the daemon")
        expect(not errors, f"before the kill: {'; '.join(errors)}")

    def kill_recovery(self):
        self.launch()
        time.sleep(self.random.uniform(0, 0.08))
        self.kill()

    def verify(self):
        cells = read_cells(self.table)
        for worker in self.workers:
            worker.verify(cells)
        expect(len(cells) == sum(len(each.cells) for each in self.writers), "a row came unasked")
        self.cellfs("check", self.store)

    def crash(self):
        self.work_until_killed()
        if self.random.random() < 0.3:
            self.kill_recovery()
        self.start()
        self.verify()

    def finish(self):
        self.cellfs("unmount", self.mount)
        expect(self.daemon.wait(PATIENCE_SECONDS) == 0, "the daemon failed as it ended")
        self.cellfs("check", self.store)
        changes = sum(each.done for each in self.writers)
        print(f"# {changes} changes, {self.workers[-1].taken} snapshots, "
              f"{self.totals['flushes']} flushes, {self.totals['compactions']} compactions")
        expect(changes > 0, "nothing was written")

    def abandon(self):
        if self.daemon:
            self.daemon.kill()
            self.daemon.wait()
        subprocess.run(["fusermount3", "-quz", self.mount])


def main():
    if len(sys.argv) != 3 or not sys.argv[2].isdigit() or int(sys.argv[2]) < 1:
        sys.exit("usage: kill.py CELLFS_PROGRAM ROUNDS")
    rounds, seed = int(sys.argv[2]), os.environ.get("CELLFS_SEED", "1")
    signal.signal(signal.SIGTERM, lambda *_: sys.exit("terminated"))
    sys.stdout.reconfigure(line_buffering=True)
    work = tempfile.mkdtemp(prefix="cellfs-kill-")
    trial = Trial(os.path.abspath(sys.argv[1]), work, seed)
    steps = [("mount", trial.create), *[("kill", trial.crash)] * rounds, ("unmount", trial.finish)]
    print(f"1..{len(steps)}\n# CELLFS_SEED={seed}")
    try:
        for number, (name, step) in enumerate(steps, 1):
            step()
            print(f"ok {number} {name}")
    except (Failure, OSError, subprocess.TimeoutExpired) as error:
        sys.exit(f"not ok {number} {name}: {error}\n# The store is kept in {work}")
    finally:
        trial.abandon()
    shutil.rmtree(work)


if __name__ == "__main__":
    main()
