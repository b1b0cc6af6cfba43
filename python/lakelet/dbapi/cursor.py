"""A cursor that takes and gives the same Python values as `Lake.sql`."""

from __future__ import annotations

from collections.abc import Iterable, Mapping
from contextlib import nullcontext, suppress
from functools import partial
from typing import TYPE_CHECKING, Any, Literal

import pyarrow as pa
from adbc_driver_manager import ArrowArrayStreamHandle, DataError, ProgrammingError, StatementOptions
from adbc_driver_manager import dbapi as adbc

from lakelet._arguments import at_least, valid_text
from lakelet.data import Streams
from lakelet.dbapi.errors import misuse, raising
from lakelet.dbapi.parameters import to_batches
from lakelet.dbapi.rows import Rows, sql_types, to_plain
from lakelet.errors import InvalidInputError

if TYPE_CHECKING:
    import pandas as pd
    import polars as pl
    from typing_extensions import Self

    from lakelet.dbapi.connection import Connection

_BIND_BY_NAME = StatementOptions.BIND_BY_NAME.value


class Cursor(adbc.Cursor):
    """Runs statements on its connection, and streams their rows."""

    _conn: Connection

    def __init__(self, connection: Connection, options: Mapping[str, Any] | None = None) -> None:
        self._rows: Rows | None = None
        # How Arrow rows are bound. A list or a dict chooses for its own statement alone.
        self._usual_binding = {_BIND_BY_NAME: (options or {}).get(_BIND_BY_NAME, "false")}
        self._has_other_binding = False
        super().__init__(connection)
        connection._statements.add(self._stmt)
        self._stmt.set_options(**{**(options or {}), "lakelet.exact_types": "true"})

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
            (parameters,) = self._to_batches([parameters])
        super().execute(operation, parameters)
        assert self._results is not None
        if len(self._results.reader.schema) > 0:
            self._rows = Rows(self._results.reader, self._stmt.cancel)
        return self

    def executemany(self, operation: bytes | str, seq_of_parameters: Any) -> None:
        """Runs a statement once for each set of parameters. With autocommit, they are one commit or none."""
        self._start(operation)
        batches = [seq_of_parameters] if _is_arrow(seq_of_parameters) else self._to_batches(seq_of_parameters)
        counts = []
        with self._conn._one_commit() if len(batches) > 1 else nullcontext():
            for batch in batches:
                super().executemany(operation, batch)
                counts.append(self._rowcount)
        self._rowcount = -1 if -1 in counts else sum(counts)

    def executescript(self, operation: str) -> None:
        """Commits the open transaction, as sqlite3 does, and then runs statements that take no parameters."""
        self._start(operation)
        super().executescript(operation)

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
        for name in (table_name, catalog_name or "", db_schema_name or ""):
            _check_c_string(name, "the name of the table", "give it without that character")
        path = ["temp"] if temporary else [name for name in (catalog_name, db_schema_name) if name]
        with Streams() as streams:
            if not _is_arrow(data) or hasattr(data, "__arrow_c_stream__"):
                target = partial(self._exact_schema, [*path, table_name]) if "append" in mode else lambda: None
                with raising(ProgrammingError):
                    data = streams.of(data, target, partial=mode == "append" and not temporary)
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

    def close(self) -> None:
        """Stops its query, if that still has rows."""
        self._clear()
        # The connection may have closed the statement already, which must not happen twice.
        if self._stmt in self._conn._statements:
            self._conn._statements.remove(self._stmt)
            self._stmt.close()
        self._closed = True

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
        if self._has_other_binding:
            self._stmt.set_options(**self._usual_binding)
            self._has_other_binding = False
        _check_c_string(operation, "the statement", "pass values as parameters")

    def _to_batches(self, executions: object) -> list[pa.Table]:
        with raising(ProgrammingError):
            if not isinstance(executions, Iterable):
                raise InvalidInputError(f"the parameters are {executions!r}", "give a list with a row for each run")
            if not (rows := list(executions)):
                return []
            batches = to_batches(rows)
        self._stmt.set_options(**{_BIND_BY_NAME: "true" if isinstance(rows[0], Mapping) else "false"})
        self._has_other_binding = True
        return batches

    def _exact_schema(self, path: list[str]) -> pa.Schema | None:
        """Only a table's types can tell a dict that is meant as JSON or a MAP. None if there is no such table."""
        name = ".".join('"' + part.replace('"', '""') + '"' for part in path)
        with self._conn.cursor() as cursor, suppress(ProgrammingError):
            return cursor.execute(f"FROM {name} LIMIT 0")._result().schema
        return None

    def _result(self) -> Rows:
        if self._closed:
            raise misuse("the cursor is closed", "fetch the rows before closing it")
        if self._rows is None:
            raise misuse("the cursor has no rows to fetch", "execute a query, or a statement with RETURNING")
        return self._rows


def _check_c_string(text: object, subject: str, hint: str) -> None:
    """ADBC ends a text at a NUL, so a statement could lose its WHERE, and a name could become another table's."""
    with raising(ProgrammingError):
        if not isinstance(text, str):
            raise InvalidInputError(f"{subject} is a {type(text).__name__}", "give it as text")
        if "\0" in text or valid_text(text) != text:
            raise InvalidInputError(f"{subject} has a NUL or a lone surrogate", hint)


def _is_arrow(parameters: object) -> bool:
    return hasattr(parameters, "__arrow_c_stream__") or hasattr(parameters, "__arrow_c_array__")
