"""Writes to any number of tables that are committed together, and made again if another writer gets in between."""

from __future__ import annotations

from collections.abc import Iterable, Mapping, Sequence
from datetime import date, timedelta
from typing import Any, Literal

from lakelet import _core
from lakelet._arguments import Paths, checks_types, cutoff, name_list, path_list
from lakelet._sql import Parameters, run_sql
from lakelet.columns import SchemaChange, to_assignments, to_changes
from lakelet.data import Data, Streams, is_empty_list
from lakelet.filters import Filter, to_filter, to_literals
from lakelet.result import Result
from lakelet.table import Table


class PendingCounts:
    """What a write counted. Once one is read, the transaction is a ConflictError if a replay would count otherwise."""

    def __init__(self, counts: _core.PendingCounts) -> None:
        self._counts = counts

    @property
    def inserted(self) -> int:
        """How many rows it inserted."""
        return self._counts.inserted()

    @property
    def updated(self) -> int:
        """How many rows it updated."""
        return self._counts.updated()

    @property
    def deleted(self) -> int:
        """How many rows it deleted."""
        return self._counts.deleted()

    def __repr__(self) -> str:
        return f"PendingCounts(inserted={self.inserted}, updated={self.updated}, deleted={self.deleted})"


@checks_types
class Transaction:
    """Reads its own writes on one snapshot. A call that fails leaves it as it was.

    A `with` block commits it, or rolls it back after an exception. The writes are those of `Table`. If a table whose
    rows `table` or `sql` gave changes before the commit, that is a ConflictError, so no update is lost.
    """

    def __init__(self, transaction: _core.Transaction) -> None:
        self._transaction = transaction

    @property
    def is_active(self) -> bool:
        """Whether it has been neither committed nor rolled back."""
        return self._transaction.is_active()

    def table(self, name: str) -> Table:
        """Gives a table with the transaction's writes so far, to be read."""
        return Table(self._transaction.table(name))

    def sql(
        self,
        text: str,
        params: Parameters | None = None,
        *,
        tables: Mapping[str, Data] | None = None,
        stream: bool = False,
    ) -> Result:
        """Like `Lake.sql`, but it commits nothing. It streams only until the transaction first writes."""
        return run_sql(self._transaction, text, params, tables, stream)

    def append(self, name: str, data: Data, *, partition_values: Mapping[str, Any] | None = None) -> None:
        """See `Table.append`."""
        values = to_literals(None if is_empty_list(data) else partition_values)
        with Streams() as streams:
            self._transaction.append(name, self._rows(streams, name, data), values)

    def overwrite(self, name: str, data: Data, filter: Filter | None = None) -> None:
        """See `Table.overwrite`."""
        with Streams() as streams:
            self._transaction.overwrite(name, self._rows(streams, name, data), to_filter(filter))

    def append_files(self, name: str, paths: Paths) -> None:
        """See `Table.append_files`. The files must stay until the commit."""
        self._transaction.append_files(name, path_list(paths))

    def delete_files(self, name: str, paths: Paths) -> None:
        """See `Table.delete_files`."""
        self._transaction.delete_files(name, path_list(paths))

    def delete_rows(self, name: str, filter: Filter | None = None) -> PendingCounts:
        """See `Table.delete_rows`."""
        return PendingCounts(self._transaction.delete_rows(name, to_filter(filter)))

    def patch_rows(self, name: str, filter: Filter | None, set: Mapping[str, str]) -> PendingCounts:
        """See `Table.patch_rows`."""
        return PendingCounts(self._transaction.patch_rows(name, to_filter(filter), to_assignments(set)))

    def merge_rows(
        self,
        name: str,
        data: Data,
        on: str | Sequence[str],
        *,
        when_matched: Literal["update", "delete", "ignore"] = "update",
        when_not_matched: Literal["insert", "ignore"] = "insert",
        when_not_matched_by_source: Literal["keep", "delete"] = "keep",
    ) -> PendingCounts:
        """See `Table.merge_rows`."""
        options = _core.MergeOptions(when_matched, when_not_matched, when_not_matched_by_source)
        with Streams() as streams:
            return PendingCounts(
                self._transaction.merge_rows(name, self._rows(streams, name, data), name_list(on), options)
            )

    def add_columns(self, name: str, columns: Mapping[str, str]) -> None:
        """See `Table.add_columns`."""
        self._transaction.add_columns(name, to_assignments(columns))

    def alter_schema(self, name: str, changes: SchemaChange | Iterable[SchemaChange]) -> None:
        """See `Table.alter_schema`."""
        self._transaction.alter_schema(name, to_changes(self._transaction.describe(name), changes))

    def expire_snapshots(self, older_than: date | timedelta | str) -> None:
        """See `Lake.expire_snapshots`. It takes effect with the commit."""
        self._transaction.expire_snapshots(cutoff(older_than))

    def commit(self, message: str | None = None) -> int:
        """Gives the branch's version afterwards. Whatever the outcome, the transaction has ended."""
        return self._transaction.commit(message)

    def rollback(self) -> None:
        """Discards the writes. It does nothing once the transaction has ended."""
        self._transaction.rollback()

    def __enter__(self) -> Transaction:
        return self

    def __exit__(self, exception_type: object, *exception: object) -> None:
        if exception_type is None and self.is_active:
            self.commit()
        self.rollback()

    def _rows(self, streams: Streams, name: str, data: Data) -> object:
        return streams.for_table(data, lambda: Table(self._transaction.describe(name)))
