"""Runs one workload on one engine, and prints a line of JSON for each thing that it measures.

Usage: table_worker.py ENGINE commits|upserts FOLDER SIZE SECONDS
"""

import json
import random
import sys
import time
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import TypeVar

import pyarrow as pa
import pyarrow.compute as pc
from table_engines import ENGINES, Engine, Unable, new_values

COMMIT_ROWS = 100
UPSERT_ROWS = 1000
ROUNDS = 5

Outcome = TypeVar("Outcome")


def make_rows(ids: pa.Array, edition: int = 0) -> pa.Table:
    """Gives values that look random, and differ between editions."""
    noise = pc.bit_wise_and(pc.multiply(pc.add(ids, edition), 2654435761), 2**32 - 1)
    return pa.table(
        {
            "id": ids,
            "value": pc.divide(noise.cast(pa.float64()), 1024.0),
            "label": pc.shift_right(noise, 22).cast(pa.string()),
        }
    )


def id_range(first: int, count: int) -> pa.Array:
    return pc.cumulative_sum(pa.repeat(1, count), start=first - 1)


def timed(work: Callable[[], Outcome]) -> tuple[float, Outcome]:
    start = time.perf_counter()
    outcome = work()
    return time.perf_counter() - start, outcome


def report(name: str, value: object) -> None:
    print(json.dumps([name, value]), flush=True)


def commits(engine: Engine, count: int, seconds: float) -> None:
    """The first tenth are one line of the benchmark and all of them another, so each part gets the time."""
    engine.create(make_rows(id_range(0, COMMIT_ROWS)), keyed=False)
    done = 0
    for goal in (count // 10, count):
        deadline = time.monotonic() + seconds
        while done < goal and time.monotonic() < deadline:
            done += 1
            report("commit", timed(partial(engine.append, make_rows(id_range(done * COMMIT_ROWS, COMMIT_ROWS))))[0])
    for _ in range(ROUNDS):
        elapsed, rows = timed(engine.open_and_count)
        if rows != (done + 1) * COMMIT_ROWS:
            raise AssertionError(f"it counts {rows} rows after {done} commits")
        report("open", elapsed)


def upserts(engine: Engine, count: int, seconds: float) -> None:
    engine.create(make_rows(id_range(0, count)), keyed=True)
    deadline = time.monotonic() + seconds
    chooser = random.Random(1)
    for edition in range(1, ROUNDS + 1):
        rows = make_rows(pa.array(chooser.sample(range(count), UPSERT_ROWS)), edition)
        report("upsert", timed(partial(engine.upsert, rows))[0])
        try:
            elapsed, changed = timed(engine.last_changes)
            if new_values(changed).select(rows.column_names).cast(rows.schema).sort_by("id") != rows.sort_by("id"):
                raise AssertionError("its changes are not the rows that were upserted")
            report("changes", elapsed)
        except Unable as reason:
            report("unable", str(reason))
        if time.monotonic() > deadline:
            break
    if engine.open_and_count() != count:
        raise AssertionError("an upsert changed the number of rows")


if __name__ == "__main__":
    name, workload, folder, size, limit = sys.argv[1:]
    try:
        {"commits": commits, "upserts": upserts}[workload](ENGINES[name](Path(folder)), int(size), float(limit))
    except Unable as error:
        report("unable", str(error))
