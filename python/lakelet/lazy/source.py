"""A table as a lazy reader sees it: fixed columns, and a scan for each query."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from typing import TYPE_CHECKING

import pyarrow as pa

from lakelet.lazy.pushdown import ColumnTest, to_conditions
from lakelet.result import Scan

if TYPE_CHECKING:
    from lakelet.table import Table


class LazySource:
    """`columns` of one version of a table."""

    def __init__(self, table: Table, columns: Sequence[str] | None) -> None:
        whole = table.scan(columns)
        self._table = table._table
        self._sql_types = {column.name: column.type for column in whole._rows.columns()}
        self.schema = whole._schema()

    def scan(self, columns: Sequence[str], tests: Iterable[ColumnTest], *, parallel: bool = True) -> Scan:
        """Gives every row that passes `tests`, and perhaps others."""
        conditions = to_conditions(tests, self.schema, self._sql_types)
        return Scan(self._table.scan(list(columns), conditions or None, False, parallel, None))

    def schema_of(self, columns: Sequence[str]) -> pa.Schema:
        """Gives the declared types. A scan's differ from them if the lake's time zone has been set since."""
        return pa.schema([self.schema.field(name) for name in columns])
