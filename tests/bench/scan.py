"""Prints the cells that happybase scans in table t, and the seconds that took: scan.py HOST:PORT."""

import sys
import time

import happybase

host, port = sys.argv[1].split(":")
table = happybase.Connection(host, int(port)).table("t")
started = time.monotonic()
print(sum(len(cells) for _, cells in table.scan(batch_size=100)), time.monotonic() - started)
