"""One version of a table, or of a view's rows."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING

from lakelet import _core
from lakelet._arguments import name_list
from lakelet.errors import InvalidInputError
from lakelet.result import Scan

if TYPE_CHECKING:
    import pandas as pd
    import pyarrow as pa


@dataclass(frozen=True)
class TableIdentity:
    """`table_id` changes when a table is dropped and created again."""

    table_id: str


class Table:
    """Never changes: later commits are seen through `latest()`."""

    def __init__(self, table: _core.Table) -> None:
        self._table = table

    @property
    def name(self) -> str:
        """The name by which SQL reads it."""
        return self._table.name()

    @property
    def version(self) -> int | None:
        """The commit that last changed it."""
        return self._table.version()

    @property
    def address(self) -> str | None:
        """Its name and version, such as "orders@v12"."""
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

    def row_count(self) -> int:
        """Counts the rows from metadata alone."""
        return self._table.row_count()

    def latest(self) -> Table:
        """Gives the branch's newest version of this table."""
        return Table(self._table.latest())

    def scan(self, columns: Sequence[str] | None = None, filter: str | None = None, *, row_ids: bool = False) -> Scan:
        """Gives `columns` of the rows that pass `filter`, a SQL expression. `row_ids` adds the column `_row_id`."""
        if not isinstance(filter, str | None):
            raise InvalidInputError(f"filter is a {type(filter).__name__}", 'give SQL text, such as "amount > 10"')
        return Scan(self._table.scan(None if columns is None else name_list(columns), filter, bool(row_ids)))

    def to_arrow(
        self, columns: Sequence[str] | None = None, filter: str | None = None, *, row_ids: bool = False
    ) -> pa.Table:
        """Collects `scan(...)` into a PyArrow table."""
        return self.scan(columns, filter, row_ids=row_ids).to_arrow()

    def to_pandas(
        self, columns: Sequence[str] | None = None, filter: str | None = None, *, row_ids: bool = False
    ) -> pd.DataFrame:
        """Collects `scan(...)` into a DataFrame."""
        return self.scan(columns, filter, row_ids=row_ids).to_pandas()

    def __repr__(self) -> str:
        columns = ", ".join(f"{column.name} {column.type}" for column in self._table.schema())
        return f"<lakelet.Table {self.address or self.name} ({columns})>"
