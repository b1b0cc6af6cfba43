"""Times each way to bring a view up to date, for one size of table and several sizes of change.

A table is loaded once, under an incremental and an automatic view. Each change is written once, to a hard-link copy of
that lake, and each try refreshes one view in a newly opened copy of the result.
"""

import os
from dataclasses import dataclass
from pathlib import Path
from statistics import median

import baseline
import lake_calls
import numpy as np
import pyarrow as pa
from answers import check_answer
from lake_process import MEMORY_LIMIT, start_engine
from lines import WrongAnswer
from running import announce
from sales import QUERY, Ids, Sales
from scratch import copy_of_lake, scratch_folder
from table_worker import timed

import lakelet as ll

_SEED = 1
_MOST_TRIES = 5
# A way gets two further tries at a time, which keeps the median a sample, until its tries add up to this.
_ENOUGH_SECONDS = 0.6


@dataclass(frozen=True)
class Point:
    """The median seconds of each way, after `changed` of a table's `rows` were replaced."""

    rows: int
    changed: int
    incremental: float
    rebuild: float
    auto: float
    duckdb: float
    auto_mode: str

    @property
    def auto_cost(self) -> float:
        return self.auto / min(self.incremental, self.rebuild)


@dataclass(frozen=True)
class _Way:
    view: str
    full: bool
    modes: tuple[str, ...]


_INCREMENTAL = _Way("incremental", False, ("incremental",))
_REBUILD = _Way("incremental", True, ("full",))
_AUTO = _Way("auto", False, ("incremental", "full"))


def change_sizes(rows: int) -> list[int]:
    """They are closest where the ways cross."""
    sizes = {10, 1000, 100_000} | {rows // share for share in (100, 10, 4, 2, 1)}
    return sorted(size for size in sizes if 10 <= size <= rows)


def measure_points(rows: int) -> list[Point]:
    sales = Sales(rows)
    with scratch_folder("crossover") as loaded:
        with ll.open(loaded, memory_limit=MEMORY_LIMIT) as lake:
            sales.load(lake, np.arange(rows))
            lake.create_view(_INCREMENTAL.view, QUERY, refresh="incremental")
            lake.create_view(_AUTO.view, QUERY, refresh="auto")
        return [_measure_point(sales, loaded, rows, changed) for changed in change_sizes(rows)]


def _measure_point(sales: Sales, loaded: Path, rows: int, changed: int) -> Point:
    announce(f"replacing {changed:,} of {rows:,} rows")
    old = np.sort(np.random.default_rng(_SEED).choice(rows, changed, replace=False, shuffle=False))
    new = np.arange(rows, rows + changed)
    duckdb_seconds, expected = _recompute(sales, np.delete(np.arange(rows + changed), old))
    seconds: dict[_Way, list[float]] = {_INCREMENTAL: [], _REBUILD: [], _AUTO: []}
    modes = {}
    with copy_of_lake(loaded) as written:
        with ll.open(written, memory_limit=MEMORY_LIMIT) as lake:
            lake_calls.write(lake, sales.replacement(old, new))
        os.sync()
        for number in range(_MOST_TRIES):
            for way, tries in seconds.items():
                if len(tries) == number and (number % 2 == 0 or sum(tries) < _ENOUGH_SECONDS):
                    elapsed, modes[way] = _refresh(written, way, expected)
                    tries.append(elapsed)
    incremental, rebuild, auto = map(median, seconds.values())
    return Point(rows, changed, incremental, rebuild, auto, duckdb_seconds, modes[_AUTO])


def _recompute(sales: Sales, live: Ids) -> tuple[float, pa.Table]:
    """Gives DuckDB's warm time over compact Parquet files, and its answer."""
    with scratch_folder("crossover") as folder, baseline.connect() as connection:
        for table, rows in {"orders": sales.orders(live), "customers": sales.customers}.items():
            baseline.write_compact(connection.from_arrow(rows), folder / f"{table}.parquet")
            connection.read_parquet(str(folder / f"{table}.parquet")).create_view(table)
        expected = baseline.answer(connection, QUERY)
        return median(baseline.query_seconds(connection, QUERY) for _ in range(3)), expected


def _refresh(written: Path, way: _Way, expected: pa.Table) -> tuple[float, str]:
    with copy_of_lake(written) as folder, ll.open(folder, memory_limit=MEMORY_LIMIT) as lake:
        start_engine(lake)
        seconds, report = timed(lambda: lake.refresh(way.view, full=way.full))
        done = report.views[way.view]
        if done.mode not in way.modes:
            raise WrongAnswer(f"a refresh of the {way.view} view with full={way.full} was {done.mode}: {done.reason}")
        check_answer(f"the {way.view} view", lake_calls.rows(lake, way.view), expected)
    return seconds, done.mode
