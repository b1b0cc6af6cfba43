"""Garbage collection frees a disk that has no block left. The disk is a small tmpfs that only the test sees."""

import subprocess
import sys

import pytest

from scratch_project import COMMAND

PROGRAM = """
import json, os, shutil, subprocess, sys
from contextlib import suppress
import lakelet as ll

command, disk, rows = sys.argv[1:]
subprocess.run(["mount", "-t", "tmpfs", "-o", "size=8m", "tmpfs", disk], check=True)
lake = ll.open(f"{disk}/lake")
lake.sql("CREATE TABLE kept AS SELECT 7 AS n")
with suppress(ll.StorageError):
    while True:
        lake.sql(f"CREATE OR REPLACE TABLE t AS SELECT hash(i) AS h FROM range({rows}) r(i)")


def fill():
    with open(f"{disk}/filler", "ab", buffering=0) as filler, suppress(OSError):
        while True:
            filler.write(bytes(4096))
    assert shutil.disk_usage(disk).free == 0


def gc(*options):
    return json.loads(subprocess.run([command, "gc", lake.uri, "--json", *options], stdout=-1, check=True).stdout)


fill()
assert gc("--older-than", "0s", "--dry-run")["held_back_bytes"] > 4e6
assert gc("--older-than", "0s")["held_back_bytes"] > 4e6
fill()
assert gc("--grace-period", "0s")["bytes"] > 4e6
assert shutil.disk_usage(disk).free > 4e6
lake.sql("INSERT INTO kept VALUES (8)")
assert (lake.table("kept").row_count(), lake.table("t").row_count(), lake.check()) == (2, int(rows), [])
assert os.stat(f"{lake.uri}/log/{0:020}").st_blocks * 512 >= 256 << 10, "it has its reserve again"
"""


@pytest.mark.parametrize("rows", [3000, 50_000], ids=["in records", "in files"])
def test_gc_frees_a_full_disk(tmp_path, rows):
    command = ["unshare", "--map-root-user", "--mount", sys.executable, "-c", PROGRAM, COMMAND, tmp_path, str(rows)]
    outcome = subprocess.run(command, capture_output=True, text=True, timeout=300, check=False)
    assert outcome.returncode == 0, outcome.stderr
