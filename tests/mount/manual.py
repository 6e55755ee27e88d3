"""manual.py PAGE...: runs the code blocks of Markdown pages, each page in one shell of its own.

    sh        is run, and must succeed
    console   likewise each command after "$ ", which must print the lines below it;
              there "..." stands for any text within a line, durations may differ, and a
              command that shows nothing may print notes that start with "cellfs: "
    sql       is given to `cellfs sql ~/store`

Any other block fails its page, unless the line above it is one of these:

    <!-- not run: REASON -->
    <!-- run by: tests/SUITE -->
    <!-- file: NAME -->             saves the block, for a later one to use

A page has an empty home, made in the current directory. It starts in ~/db/default, with ~/store
mounted on ~/db. One that runs `cellfs mount` itself, or names build/, starts with no mount in a
copy of the source tree. The caller sets CELLFS, and unmounts what is left.
"""

import os
import re
import shlex
import shutil
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

ROOT = Path(__file__).resolve().parents[2]
FENCE = re.compile(r"( *)(`{3,}|~{3,}) *(\S*).*")
MARK = re.compile(r" *<!-- (not run|run by|file): (\S.*?) -->")
DURATION = re.compile(r"\b\d+\.\d+ (s|seconds)\b")
NOTE = re.compile(r"^cellfs: .*\n", re.MULTILINE)
HANG_SECONDS = 120


class Fault(Exception):
    """Its arguments are a line of the page, and what is wrong there."""


class Block(NamedTuple):
    line: int
    above: str
    language: str
    lines: list[str]


class Step(NamedTuple):
    line: int
    command: str
    shown: str | None = None  # The output that the page shows, if it shows any.


def read_blocks(page: Path) -> Iterator[Block]:
    lines = ["", *page.read_text(encoding="utf-8").split("\n")]
    at = 1
    while at < len(lines):
        if fence := FENCE.fullmatch(lines[at]):
            indent, ticks, language = fence.groups()
            if indent + ticks not in lines[at + 1 :]:
                raise Fault(at, "this block has no end")
            end = lines.index(indent + ticks, at + 1)
            body = [line.removeprefix(indent) for line in lines[at + 1 : end]]
            yield Block(at, lines[at - 1], language, body)
            at = end
        at += 1


def is_complete(command: str) -> bool:
    """Bash also complains of a here-document that has not ended."""
    check = subprocess.run(["bash", "-n", "-c", command], capture_output=True, check=False)
    return not check.stderr and not command.endswith("\\")


def console_steps(block: Block) -> Iterator[Step]:
    lines, at = block.lines, 0
    while at < len(lines):
        number, command = block.line + 1 + at, lines[at]
        if not command.startswith("$ "):
            raise Fault(number, "a console block starts with a command, after '$ '")
        command, shown = command[2:], ""
        at += 1
        while at < len(lines) and not is_complete(command):
            command += "\n" + lines[at]
            at += 1
        while at < len(lines) and not lines[at].startswith("$ "):
            shown += lines[at] + "\n"
            at += 1
        yield Step(number, command, shown)


def steps_of(block: Block) -> Iterator[Step]:
    text = "\n".join(block.lines)
    if mark := MARK.fullmatch(block.above):
        kind, argument = mark.groups()
        if kind == "file":
            yield Step(block.line, f"printf '%s\\n' {shlex.quote(text)} >{argument}")
        elif kind == "run by" and not (ROOT / argument).exists():
            raise Fault(block.line - 1, f"there is no suite {argument}")
    elif block.language == "console":
        yield from console_steps(block)
    elif block.language == "sh":
        yield Step(block.line, text)
    elif block.language == "sql":
        yield Step(block.line, f"cellfs sql ~/store <<<{shlex.quote(text)}")
    else:
        raise Fault(block.line, "make this block sh, console or sql, or mark it as manual.py says")


def copy_sources(tree: Path) -> None:
    """Enough for the examples in C, which must not write in the real tree."""
    for name in ("docs", "store"):
        shutil.copytree(ROOT / name, tree / name)
    (tree / "build/libcellfs.a").symlink_to(ROOT / "build/libcellfs.a")


def matches(shown: str, printed: str) -> bool:
    if not shown:
        printed = NOTE.sub("", printed)
    pattern = ".*".join(map(re.escape, DURATION.sub("TIME", shown).split("...")))
    return re.fullmatch(pattern, DURATION.sub("TIME", printed)) is not None


def run_steps(steps: list[Step]) -> None:
    home = Path(tempfile.mkdtemp(prefix="home", dir=".")).resolve()
    tree = home / "cellfs"
    (tree / "build").mkdir(parents=True)
    (tree / "build/cellfs").symlink_to(Path(os.environ["CELLFS"]).resolve())
    if any(re.search("cellfs mount|build/", step.command) for step in steps):
        copy_sources(tree)
    else:
        steps = [Step(1, "cellfs mount ~/store ~/db; cd ~/db/default"), *steps]

    # Files, not pipes, which a daemon would hold open. `set -e` alone overlooks `false && true`.
    script = "set -e -o pipefail\n" + "".join(
        f"{{ {step.command}\n}} &>~/.output-{i}\n(($? == 0))\n: >~/.done-{i}\n"
        for i, step in enumerate(steps)
    )
    path = f"{tree / 'build'}:{os.environ['PATH']}"
    environment = os.environ | {"HOME": str(home), "PATH": path, "TZ": "UTC"}
    command = ["timeout", str(HANG_SECONDS), "bash", "-c", script]
    subprocess.run(command, cwd=tree, env=environment, stdin=subprocess.DEVNULL, check=False)

    for i, step in enumerate(steps):
        output = home / f".output-{i}"
        printed = output.read_text("utf-8", "replace") if output.exists() else ""
        if not (home / f".done-{i}").exists():
            raise Fault(step.line, f"this failed:\n{step.command}\n{printed}")
        if step.shown is not None and not matches(step.shown, printed):
            raise Fault(step.line, f"the page shows:\n{step.shown}but this printed:\n{printed}")


def main(pages: list[str]) -> int:
    status = 0
    for page in pages:
        try:
            if steps := [step for block in read_blocks(Path(page)) for step in steps_of(block)]:
                run_steps(steps)
        except Fault as fault:
            print(f"{page}:{fault.args[0]}: {fault.args[1]}")
            status = 1
    return status


if __name__ == "__main__":
    sys.exit(main(sys.argv[1:]))
