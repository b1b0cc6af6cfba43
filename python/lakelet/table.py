"""One version of a table, or of a view's rows."""

from __future__ import annotations

import os
import threading
import warnings
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, BinaryIO, Literal

from lakelet import _core, blobs
from lakelet._arguments import Paths, at_least, checks_types, converted, name_list, optional_names, path_list, time_at
from lakelet._display import html_table
from lakelet._ibis import unbound_table
from lakelet.columns import SchemaChange, to_assignments, to_changes, to_columns
from lakelet.data import Data, Streams, is_empty_list
from lakelet.errors import InvalidInputError, UnusedDraftWarning
from lakelet.filters import Filter, to_filter, to_literals
from lakelet.history import ChangePlan, FragmentChanges, TableSnapshot
from lakelet.result import Scan
from lakelet.writers import ColumnWriter, Writer

if TYPE_CHECKING:
    from concurrent.futures import Future

    import ibis
    import pandas as pd
    import polars as pl
    import pyarrow as pa
    import pyarrow.dataset as ds


@dataclass(frozen=True)
class TableIdentity:
    """`table_id` changes when a table is dropped and created again."""

    table_id: str


@dataclass(frozen=True)
class EditResult:
    """A write's draft, and how many rows it inserted, updated and deleted. `lake.commit` takes it as it is."""

    inserted: int
    updated: int
    deleted: int
    table: Table


@checks_types
class Table:
    """Never changes: later commits are seen through `latest()`.

    A write gives a draft, which nobody else sees until `lake.commit`, and which can be read and written to again.
    A write with no effect gives the table that it started from.
    """

    def __init__(self, table: _core.Table, *, is_new_draft: bool = False) -> None:
        self._handle = table
        self._is_unused = is_new_draft

    @property
    def name(self) -> str:
        """The name by which SQL reads it."""
        return self._table.name()

    @property
    def version(self) -> int | None:
        """The commit that last changed it; None for a draft."""
        return self._table.version()

    @property
    def address(self) -> str | None:
        """Its name and version, such as "orders@v12"; None for a draft."""
        return self._table.address()

    @property
    def identity(self) -> TableIdentity:
        """What tells it from an earlier or later table of the same name."""
        return TableIdentity(self._table.table_id())

    @property
    def schema(self) -> pa.Schema:
        """Its columns, in the types that `to_arrow` gives."""
        import pyarrow as pa

        pairs = zip(self.scan()._schema(), self._table.schema(), strict=True)
        return pa.schema([field.with_nullable(column.nullable) for field, column in pairs])

    @property
    def pk(self) -> tuple[str, ...]:
        """The primary key's columns; empty if it has none."""
        return tuple(self._table.pk())

    @property
    def partition_by(self) -> tuple[str, ...]:
        """The columns whose values each get their own files."""
        return tuple(self._table.partition_by())

    @property
    def cluster_by(self) -> tuple[str, ...]:
        """The columns by which `maintain` orders the rows."""
        return tuple(self._table.cluster_by())

    def row_count(self) -> int:
        """Counts the rows from metadata alone."""
        return self._table.row_count()

    def files(self) -> list[str]:
        """Gives each fragment's path. Few rows lie in a commit's record, as "<path>#<offset>", until `maintain`."""
        return [os.fsdecode(path) for path in self._table.files()]

    def latest(self) -> Table:
        """Gives the branch's newest version of this table."""
        return Table(self._table.latest())

    def snapshots(self) -> list[TableSnapshot]:
        """Gives its retained versions up to this one, newest first."""
        return [TableSnapshot(**converted(one, "timestamp", time_at)) for one in self._table.snapshots()]

    def scan(
        self,
        columns: Sequence[str] | None = None,
        filter: Filter | None = None,
        *,
        row_ids: bool = False,
        parallel: bool | int = True,
        verify_checksums: bool | None = None,
    ) -> Scan:
        """Gives `columns` of the rows that pass `filter`.

        Args:
            columns: By default, all that are not hidden.
            filter: A SQL expression, or a dict such as `{"status": "failed", "age": (">", 30)}`.
            row_ids: Whether to add the column `_row_id`.
            parallel: Whether to use the lake's threads, or how many of them.
            verify_checksums: Of Parquet files. By default, unless the variable LAKELET_VERIFY_CHECKSUMS is 0.
        """
        verify_checksums = None if verify_checksums is None else bool(verify_checksums)
        if not isinstance(parallel, bool):
            parallel = min(at_least(1, parallel, "parallel"), 2**16)
        return Scan(
            self._table.scan(optional_names(columns), to_filter(filter), bool(row_ids), parallel, verify_checksums)
        )

    def to_arrow(self, columns: Sequence[str] | None = None, filter: Filter | None = None, **options: Any) -> pa.Table:
        """Collects `scan(...)` into a PyArrow table."""
        return self.scan(columns, filter, **options).to_arrow()

    def to_pandas(
        self, columns: Sequence[str] | None = None, filter: Filter | None = None, **options: Any
    ) -> pd.DataFrame:
        """Collects `scan(...)` into a DataFrame."""
        return self.scan(columns, filter, **options).to_pandas()

    def scan_polars(self, columns: Sequence[str] | None = None) -> pl.LazyFrame:
        """Gives a LazyFrame of this version, which reads only the columns and rows that its query needs."""
        from lakelet.lazy.polars_frame import lazy_frame
        from lakelet.lazy.source import LazySource

        return lazy_frame(LazySource(self, columns))

    def to_dataset(self, columns: Sequence[str] | None = None) -> ds.Dataset:
        """Gives a PyArrow dataset of this version, of which DuckDB reads only the columns and rows that it needs."""
        from lakelet.lazy.arrow_dataset import TableDataset
        from lakelet.lazy.source import LazySource

        return TableDataset(LazySource(self, columns))

    def to_ibis(self) -> ibis.Table:
        """Starts an Ibis expression for `Lake.create_view` or `Lake.sql`. It stands for the name, not this version."""
        return unbound_table(self.name, self._table.schema())

    def plan_changes(self, since: Table, columns: Sequence[str] | None = None) -> ChangePlan:
        """Tells which rows of which fragments differ from `since`, this table or an ancestor. Reads no data file."""
        plan = self._table.plan_changes(_ancestor(since), optional_names(columns))
        return ChangePlan(
            **{
                kind: [FragmentChanges(**converted(one, "path", os.fsdecode)) for one in fragments]
                for kind, fragments in plan.items()
            }
        )

    def changes_since(self, since: Table, columns: Sequence[str] | None = None, filter: Filter | None = None) -> Scan:
        """Gives the net changes to `columns`, with `_row_id` and `_change_kind`.

        The kinds are "insert", "delete", "update_before" and "update_after". `filter` keeps both halves of an update
        if one passes.
        """
        return Scan(self._table.changes_since(_ancestor(since), optional_names(columns), to_filter(filter)))

    def append(self, data: Data, *, partition_values: Mapping[str, Any] | None = None) -> Table:
        """Gives a draft with more rows. `partition_values` supplies partition columns that `data` lacks."""
        with Streams() as streams:
            rows = streams.for_table(data, lambda: self)
            return self._successor(
                self._table.append(rows, to_literals(None if is_empty_list(data) else partition_values))
            )

    def overwrite(self, data: Data, filter: Filter | None = None) -> Table:
        """Gives a draft in which `data` replaces all rows, or those that pass `filter`."""
        with Streams() as streams:
            return self._successor(self._table.overwrite(streams.for_table(data, lambda: self), to_filter(filter)))

    def append_files(self, paths: Paths) -> Table:
        """Gives a draft with the rows of local Parquet files, which are copied as they are."""
        return self._successor(self._table.append_files(path_list(paths)))

    def delete_files(self, paths: Paths) -> Table:
        """Gives a draft without the rows of those of `files()`."""
        return self._successor(self._table.delete_files(path_list(paths)))

    def delete_rows(self, filter: Filter | None = None) -> EditResult:
        """Deletes the rows that pass `filter`."""
        return self._result(*self._table.delete_rows(to_filter(filter)))

    def patch_rows(self, filter: Filter | None, set: Mapping[str, str]) -> EditResult:
        """Sets columns of the rows that pass `filter`. Each SQL expression must have its column's type."""
        return self._result(*self._table.patch_rows(to_filter(filter), to_assignments(set)))

    def merge_rows(
        self,
        data: Data,
        on: str | Sequence[str],
        *,
        when_matched: Literal["update", "delete", "ignore"] = "update",
        when_not_matched: Literal["insert", "ignore"] = "insert",
        when_not_matched_by_source: Literal["keep", "delete"] = "keep",
    ) -> EditResult:
        """Pairs `data` with the rows that have the same values in `on`.

        Each key may be in `data` once, and NULL never pairs. Columns that `data` lacks keep their values, and a row
        that is already equal does not count as updated.
        """
        options = _core.MergeOptions(when_matched, when_not_matched, when_not_matched_by_source)
        with Streams() as streams:
            return self._result(*self._table.merge_rows(streams.for_table(data, lambda: self), name_list(on), options))

    def writer(self) -> Writer:
        """Starts one draft out of any number of appends, patches and deletes."""
        return Writer(self, self._table.writer())

    def add_columns(self, columns: Mapping[str, str]) -> Table:
        """Gives a draft with new columns, each a SQL expression about its own row. Only those are written."""
        return self._successor(self._table.add_columns(to_assignments(columns)))

    def column_writer(self, schema: pa.Schema | Mapping[str, str | pa.DataType]) -> ColumnWriter:
        """Starts to fill nullable columns: new ones, or ones that are there with the same type."""
        return ColumnWriter(self, self._table.column_writer(to_columns(self._table, schema)))

    def alter_schema(self, changes: SchemaChange | Iterable[SchemaChange]) -> Table:
        """Gives a draft with the changes applied in order. No data is written."""
        return self._successor(self._table.alter_schema(to_changes(self._table, changes)))

    def write_blob(self, media_type: str, max_bytes: int, stream: blobs.ByteStream) -> blobs.Blob:
        """Stores bytes, a binary file or an iterable of bytes. More than `max_bytes` is a LimitError."""
        return blobs.write_blob(self._table, media_type, max_bytes, stream)

    def stat_blob(self, blob: Mapping[str, Any]) -> blobs.Blob:
        """Gives its `size`, `media_type` and `digest` without reading it."""
        return blobs.stat_blob(self._table, blob)

    def read_blob(self, blob: Mapping[str, Any], range: tuple[int, int] | None = None) -> BinaryIO:
        """Gives a checked stream of all of it, or of `(start, end)` with `end` left out."""
        return blobs.read_blob(self._table, blob, range)

    def maintain(self) -> Future[list[int]] | None:
        """Compacts and clusters the branch's latest version in the background.

        Gives a future of the versions that it commits, or None if a task for this table has yet to start.
        """
        task = self._table.maintain()
        return None if task is None else _future_of(task)

    def __arrow_c_stream__(self, requested_schema: object = None) -> object:
        """Lets PyArrow, Polars, DuckDB and others read the rows."""
        return self.scan().__arrow_c_stream__(requested_schema)

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Table) and self._handle.is_same(other._handle)

    def __hash__(self) -> int:
        return hash((self._handle.table_id(), self._handle.version()))

    def _repr_html_(self) -> str:
        name = self.address or f"a draft of {self.name}"
        return html_table(f"{name}: {self.row_count():,} rows", self.scan(parallel=False)._rows)

    def __repr__(self) -> str:
        columns = ", ".join(f"{column.name} {column.type}" for column in self._handle.schema())
        return f"<lakelet.Table {self._handle.address() or 'draft of ' + self._handle.name()} ({columns})>"

    def __del__(self) -> None:
        if self._is_unused:
            message = f"a draft of {self.name} was dropped unused; pass it to lake.commit to publish it"
            warnings.warn(message, UnusedDraftWarning, stacklevel=2)

    @property
    def _table(self) -> _core.Table:
        self._is_unused = False
        return self._handle

    def _exact_stream(self) -> object:
        return self.scan()._exact_stream()

    def _successor(self, table: _core.Table) -> Table:
        return self if table.is_same(self._handle) else Table(table, is_new_draft=True)

    def _result(self, table: _core.Table, counts: _core.EditCounts) -> EditResult:
        return EditResult(counts.inserted, counts.updated, counts.deleted, self._successor(table))


def _ancestor(since: Table) -> _core.Table:
    if not isinstance(since, Table):
        raise InvalidInputError(f"since is {since!r}", "give a Table, such as lake.table(name, version=3)")
    return since._table


def _future_of(task: _core.MaintenanceTask) -> Future[list[int]]:
    """The thread that waits is no daemon, so Python does not exit under the task."""
    from concurrent.futures import Future

    future: Future[list[int]] = Future()
    future.set_running_or_notify_cancel()

    def wait() -> None:
        try:
            future.set_result(task.result())
        except Exception as error:
            future.set_exception(error)

    threading.Thread(target=wait, name="lakelet maintenance", daemon=False).start()
    return future
