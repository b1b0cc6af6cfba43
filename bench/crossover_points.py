"""Times each way to bring a view up to date, for one size of table and several sizes of change.

A table is loaded once, and each change is written to a hard-link copy of that lake.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from statistics import median

import baseline
import lake_calls
import numpy as np
import pyarrow as pa
from lake_process import MEMORY_LIMIT
from refresh_ways import create_views, time_ways
from running import announce
from sales import QUERY, Ids, Sales
from scratch import copy_of_lake, scratch_folder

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


def change_sizes(rows: int) -> list[int]:
    """They are closest where the ways cross."""
    sizes = {10, 1000, 100_000} | {rows // share for share in (100, 10, 4, 2, 1)}
    return sorted(size for size in sizes if 10 <= size <= rows)


def measure_points(rows: int) -> list[Point]:
    sales = Sales(rows)
    with scratch_folder("crossover") as loaded:
        with ll.open(loaded, memory_limit=MEMORY_LIMIT) as lake:
            sales.load(lake, np.arange(rows))
            create_views(lake, QUERY)
        return [_measure_point(sales, loaded, rows, changed) for changed in change_sizes(rows)]


def _measure_point(sales: Sales, loaded: Path, rows: int, changed: int) -> Point:
    announce(f"replacing {changed:,} of {rows:,} rows")
    old = np.sort(np.random.default_rng(_SEED).choice(rows, changed, replace=False, shuffle=False))
    new = np.arange(rows, rows + changed)
    duckdb_seconds, expected = _recompute(sales, np.delete(np.arange(rows + changed), old))
    with copy_of_lake(loaded) as written:
        with ll.open(written, memory_limit=MEMORY_LIMIT) as lake:
            lake_calls.write(lake, sales.replacement(old, new))
        ways = time_ways(f"with {changed:,} rows replaced", written, expected, _wants_try)
    return Point(rows, changed, ways.incremental, ways.rebuild, ways.auto, duckdb_seconds, ways.auto_mode)


def _wants_try(seconds: Sequence[float]) -> bool:
    return len(seconds) < _MOST_TRIES and (len(seconds) % 2 == 0 or sum(seconds) < _ENOUGH_SECONDS)


def _recompute(sales: Sales, live: Ids) -> tuple[float, pa.Table]:
    """Gives DuckDB's warm time over compact Parquet files, and its answer."""
    with scratch_folder("crossover") as folder, baseline.connect() as connection:
        for table, rows in {"orders": sales.orders(live), "customers": sales.customers}.items():
            baseline.write_compact(connection.from_arrow(rows), folder / f"{table}.parquet")
            connection.read_parquet(str(folder / f"{table}.parquet")).create_view(table)
        expected = baseline.answer(connection, QUERY)
        return median(baseline.query_seconds(connection, QUERY) for _ in range(3)), expected
