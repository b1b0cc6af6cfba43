"""The work that a LakeProcess is given. Each call times itself, which leaves out the exchange between processes."""

from __future__ import annotations

import time
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING

import lakelet as ll

# A process that only refreshes has no use for PyArrow, and importing it would triple its start-up.
if TYPE_CHECKING:
    import pyarrow as pa
    from change import Change


@dataclass(frozen=True)
class Refresh:
    """One `lake.refresh()`, with its durable commit. The bytes are counted at the store."""

    seconds: float
    mode: str
    reason: str | None
    rows_read: int
    bytes_read: int
    bytes_written: int


def load(lake: ll.Lake, files: Mapping[str, Path], primary_keys: Mapping[str, Sequence[str]]) -> None:
    import pyarrow as pa
    import pyarrow.parquet

    for table, file in files.items():
        with pyarrow.parquet.ParquetFile(file) as rows:
            batches = pa.RecordBatchReader.from_batches(rows.schema_arrow, rows.iter_batches())
            lake.create_table(table, batches, pk=primary_keys[table])


def build(lake: ll.Lake, view: str, query: str) -> float:
    start = time.perf_counter()
    lake.create_view(view, query, refresh="incremental")
    return time.perf_counter() - start


def build_cpu_seconds(lake: ll.Lake, view: str, query: str) -> float:
    start = time.process_time()
    build(lake, view, query)
    return time.process_time() - start


def write(lake: ll.Lake, change: Change) -> float:
    sql = change.sql
    start = time.perf_counter()
    lake.sql(sql, tables=change.inputs)
    return time.perf_counter() - start


def refresh(lake: ll.Lake, view: str) -> Refresh:
    """Refreshes every view. `mode`, `reason` and `rows_read` are those of `view`."""
    before = lake.store_counts()
    seconds, report = refresh_all(lake)
    after, done = lake.store_counts(), report.views[view]
    bytes_read, bytes_written = after.bytes_read - before.bytes_read, after.bytes_written - before.bytes_written
    return Refresh(seconds, done.mode, done.reason, done.rows_read, bytes_read, bytes_written)


def refresh_all(lake: ll.Lake) -> tuple[float, ll.Report]:
    start = time.perf_counter()
    report = lake.refresh()
    return time.perf_counter() - start, report


def refresh_cpu_seconds(lake: ll.Lake, view: str, at: str) -> tuple[float, ll.ViewReport]:
    start = time.process_time()
    report = lake.refresh(view, at=at)
    return time.process_time() - start, report.views[view]


def rows(lake: ll.Lake, view: str) -> pa.Table:
    return lake.table(view).to_arrow()


def recompute(lake: ll.Lake, queries: Mapping[str, str]) -> tuple[float, dict[str, pa.Table]]:
    # Importing PyArrow is start-up, which a write does not pay either.
    import pyarrow  # noqa: F401

    start = time.perf_counter()
    answers = {name: lake.sql(query).to_arrow() for name, query in queries.items()}
    return time.perf_counter() - start, answers


def live_bytes(lake: ll.Lake) -> int:
    """Gives the bytes that the latest version needs: those of all objects, less the log, history and garbage."""
    use = lake.storage_use()
    dead_bytes = use.history_bytes + use.garbage_bytes + use.unsorted_bytes
    return use.total_bytes - use.log_bytes - use.other_bytes - dead_bytes


def state_bytes(lake: ll.Lake, view: str) -> int:
    return sum(operator.state_bytes for operator in lake.explain(view).operators)
