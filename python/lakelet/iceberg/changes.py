"""An Iceberg table's changes as a source's batch."""

from __future__ import annotations

from collections.abc import Callable, Iterator

import pyarrow as pa
from pyiceberg.table import FileScanTask, Table

from lakelet.connectors.source_batch import SourceBatch
from lakelet.iceberg.address import TableAddress
from lakelet.iceberg.history import (
    FileDifference,
    current_version,
    file_difference,
    is_before_snapshots,
    schema_at,
    snapshot_at,
)
from lakelet.iceberg.reading import arrow_schema, read_task
from lakelet.iceberg.statistics import facts_of, required_facts


def read_changes(address: TableAddress, since: int | None) -> SourceBatch:
    """Gives the table's changes after version `since`. It reads only metadata, and leaves the rows for later."""
    table = address.existing_table()
    end, schema = current_version(table), arrow_schema(table)
    if since is not None and since >= end:
        return SourceBatch(since, end, {}, kind="snapshot_diff", snapshot_facts=required_facts(table), schema=schema)
    difference = "first read" if since is None else _follow(table, since)
    if isinstance(difference, str):
        tasks = list(table.scan().plan_files())
        facts = facts_of(table, [task.file for task in tasks])
        rows = _rows(address, table, tasks)
        return SourceBatch.from_snapshot(since, end, rows, reason=difference, snapshot_facts=facts, schema=schema)
    added, removed = (
        [FileScanTask(file) for file in files.values()] for files in (difference.added, difference.removed)
    )
    return SourceBatch.from_changes(
        since,
        end,
        inserts=_rows(address, table, added) if added else (),
        deletes=_rows(address, table, removed) if removed else (),
        kind="snapshot_diff",
        trusted="the data files added and removed",
        facts=facts_of(table, list(difference.added.values())),
        snapshot_facts=required_facts(table),
        schema=schema,
    )


def _follow(table: Table, since: int) -> FileDifference | str:
    """Gives the files that changed, or says why those do not tell the change."""
    old = snapshot_at(table, since)
    if old is None and not is_before_snapshots(since):
        return "the snapshot that was last read has expired"
    if schema_at(table, since) != table.schema():
        return "its columns changed"
    try:
        difference = file_difference(table, old, table.current_snapshot())
    except FileNotFoundError:
        return "an earlier snapshot's manifests have been deleted"
    if difference is None:
        return "rows were removed by delete files, or a data file is listed twice"
    if not all(table.io.new_input(path).exists() for path in difference.removed):
        return "the data files that were removed have been deleted"
    return difference


def _rows(address: TableAddress, table: Table, tasks: list[FileScanTask]) -> Callable[[], pa.RecordBatchReader]:
    def batches() -> Iterator[pa.RecordBatch]:
        with address.hiding_secrets("read"):
            for task in tasks:
                yield from read_task(table, task)

    return lambda: pa.RecordBatchReader.from_batches(arrow_schema(table), batches())
