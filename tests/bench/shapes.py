"""Prints a table of an awkward shape in the cells format, in no order: shapes.py SHAPE."""

import random
import sys

# Rows, columns, versions, bytes that all keys start with, bytes of a value.
SHAPES = {
    "small": (100, 5, 1, 0, 20),
    "usual": (100_000, 5, 1, 0, 20),
    "long-keys": (50_000, 5, 1, 200, 20),
    "large-values": (100, 1, 1, 0, 1_000_000),
    "wide-rows": (5, 100_000, 1, 0, 20),
    "versions": (5_000, 1, 100, 0, 20),
}


def main(rows, columns, versions, prefix_bytes, value_bytes):
    pick = random.Random(2)
    words = [f"{pick.getrandbits(24):x}" for _ in range(5000)]
    text = " ".join(pick.choices(words, k=400_000))
    prefix = ("https://example.org/" * 20)[:prefix_bytes]
    for row in pick.sample(range(rows), rows):
        for column in range(columns):
            for version in range(versions):
                start = pick.randrange(len(text) - value_bytes)
                print(f"{prefix}r{row:07}\tf:c{column}\t{1000 + version}\tv{text[start:start + value_bytes - 2]}v")


main(*SHAPES[sys.argv[1]])
