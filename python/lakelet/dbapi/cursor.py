"""A cursor that takes and gives the same Python values as `Lake.sql`."""

from __future__ import annotations

from collections.abc import Mapping
from typing import TYPE_CHECKING, Any, Literal

import pyarrow as pa
from adbc_driver_manager import ArrowArrayStreamHandle, DataError, ProgrammingError, StatementOptions
from adbc_driver_manager import dbapi as adbc

from lakelet._arguments import at_least
from lakelet.data import Streams
from lakelet.dbapi.errors import misuse, raising
from lakelet.dbapi.parameters import to_rows
from lakelet.dbapi.rows import Rows, sql_types, to_plain
from lakelet.errors import InvalidInputError

if TYPE_CHECKING:
    import pandas as pd
    import polars as pl
    from typing_extensions import Self


class Cursor(adbc.Cursor):
    """Runs statements on its connection, and streams their rows."""

    def __init__(self, connection: adbc.Connection, options: Mapping[str, Any] | None = None) -> None:
        self._rows: Rows | None = None
        super().__init__(connection, {**(options or {}), "lakelet.exact_types": "true"})

    @property
    def description(self) -> list[tuple[Any, ...]] | None:
        """The name and the Arrow type of each column. None after a statement that gives no rows."""
        if self._rows is None:
            return None
        return [(field.name, field.type, None, None, None, None, None) for field in self._rows.schema]

    @property
    def rownumber(self) -> int | None:
        """How many rows have been fetched."""
        return None if self._rows is None else self._rows.given

    def execute(self, operation: bytes | str, parameters: Any = None) -> Self:
        """Runs one or more statements. `parameters` is a list for `?` and `$1`, a dict for `$name`, or Arrow rows."""
        self._start(operation)
        if parameters is not None and not _is_arrow(parameters):
            parameters = self._to_arrow([parameters])
        super().execute(operation, parameters)
        assert self._results is not None
        if len(self._results.reader.schema) > 0:
            self._rows = Rows(self._results.reader, self._stmt.cancel)
        return self

    def executemany(self, operation: bytes | str, seq_of_parameters: Any) -> None:
        """Runs a statement once for each set of parameters. If one of them fails, none has any effect."""
        self._start(operation)
        if _is_arrow(seq_of_parameters):
            super().executemany(operation, seq_of_parameters)
            return
        executions = list(seq_of_parameters)
        if not executions:
            self._rowcount = 0
            return
        rows = self._to_arrow(executions)
        if rows is None:
            # These rows have no columns, and only say how often to run it.
            rows = pa.record_batch([pa.nulls(len(executions))], names=["unused"]).select([])
        super().executemany(operation, rows)

    def adbc_ingest(
        self,
        table_name: str,
        data: Any,
        mode: Literal["append", "create", "replace", "create_append"] = "create",
        *,
        catalog_name: str | None = None,
        db_schema_name: str | None = None,
        temporary: bool = False,
    ) -> int:
        """Writes any data that `Lake.append` takes into a table, and gives the number of rows."""
        self._start("")
        with Streams() as streams:
            if hasattr(data, "__arrow_c_stream__") or (
                isinstance(data, list) and data and isinstance(data[0], Mapping)
            ):
                with raising(ProgrammingError):
                    data = streams.of(data)
            # Options stay on a statement, so a name that is not given must be cleared.
            catalog_name, db_schema_name = catalog_name or "", db_schema_name or ""
            self._rowcount = super().adbc_ingest(
                table_name, data, mode, catalog_name=catalog_name, db_schema_name=db_schema_name, temporary=temporary
            )
        return self._rowcount

    def fetchone(self) -> tuple[Any, ...] | None:
        """Gives the next row, or None at the end."""
        return next(iter(self._result().tuples(1)), None)

    def fetchmany(self, size: int | None = None) -> list[tuple[Any, ...]]:
        """Gives the next `size` rows, by default `arraysize`, or those that are left."""
        with raising(ProgrammingError):
            size = at_least(0, self.arraysize if size is None else size, "size")
        return self._result().tuples(size)

    def fetchall(self) -> list[tuple[Any, ...]]:
        """Gives the rows that are left."""
        return self._result().tuples(None)

    def fetch_arrow_table(self) -> pa.Table:
        """Gives the rows that are left, as `Result.to_arrow` does."""
        return to_plain(self._result().exact_table())

    def fetch_record_batch(self) -> pa.RecordBatchReader:
        """Streams the rows that are left, until the cursor is closed or used again."""
        return self._result().plain_reader()

    def fetch_arrow(self) -> ArrowArrayStreamHandle:
        """Like `fetch_record_batch`, but gives an object with only `__arrow_c_stream__`."""
        handle = ArrowArrayStreamHandle()
        self.fetch_record_batch()._export_to_c(handle.address)
        return handle

    def fetch_df(self) -> pd.DataFrame:
        """Gives the rows that are left, as `Result.to_pandas` does."""
        from lakelet.conversion.arrow_to_pandas import to_frame

        with raising(DataError):
            return to_frame(self.fetch_arrow_table(), sql_types(self._result().schema))

    def fetch_polars(self) -> pl.DataFrame:
        """Gives the rows that are left, as `Result.to_polars` does."""
        from lakelet.conversion.arrow_to_polars import to_polars

        with raising(DataError):
            return to_polars(self.fetch_arrow_table())

    def _clear(self) -> None:
        if self._rows is not None:
            self._rows.close()
            self._rows = None
        super()._clear()

    def _start(self, operation: object) -> None:
        if self._closed:
            raise misuse("the cursor is closed", "get another from connection.cursor()")
        self._clear()
        self._rowcount = -1
        # The base class would skip a text that it has set before, and so leave the last parameters bound.
        self._last_query = None
        if not isinstance(operation, str):
            with raising(ProgrammingError):
                raise InvalidInputError(f"the statement is a {type(operation).__name__}", "give SQL as text")

    def _to_arrow(self, executions: list[Any]) -> pa.Table | None:
        with raising(ProgrammingError):
            rows = to_rows(executions)
        by_name = isinstance(executions[0], Mapping)
        self._stmt.set_options(**{StatementOptions.BIND_BY_NAME.value: "true" if by_name else "false"})
        return rows

    def _result(self) -> Rows:
        if self._closed:
            raise misuse("the cursor is closed", "fetch the rows before closing it")
        if self._rows is None:
            raise misuse("the cursor has no rows to fetch", "execute a query, or a statement with RETURNING")
        return self._rows


def _is_arrow(parameters: object) -> bool:
    return hasattr(parameters, "__arrow_c_stream__") or hasattr(parameters, "__arrow_c_array__")
