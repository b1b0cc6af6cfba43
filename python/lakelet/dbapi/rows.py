"""Reads a statement's result, which the driver gives in exact types, as Python values or in Arrow's plain types."""

from __future__ import annotations

from collections import deque
from collections.abc import Callable, Iterator
from typing import Any

import pyarrow as pa
from adbc_driver_manager import DataError, Error
from adbc_driver_manager._lib import _blocking_call

from lakelet import _core
from lakelet.conversion.arrow_to_python import to_values
from lakelet.dbapi.errors import misuse, raising
from lakelet.result import _read_all

# Python's values take far more memory than Arrow's, and a caller may want only the first row.
_ROWS_CONVERTED_AT_ONCE = 2048


class Rows:
    """The rows that a cursor has yet to give. Each is given once, in whichever form it is asked for."""

    def __init__(self, reader: pa.RecordBatchReader, cancel: Callable[[], None]) -> None:
        self.schema: pa.Schema = reader.schema
        self.given = 0
        self._reader = reader
        self._cancel = cancel
        self._is_read = False
        self._failure: Error | None = None
        # The rest of the last batch that was read. `_values` holds its first rows.
        self._batch: pa.RecordBatch | None = None
        self._values: deque[tuple[Any, ...]] = deque()
        self._position = 0

    def tuples(self, most: int | None) -> list[tuple[Any, ...]]:
        """Gives up to `most` rows, or all."""
        rows: list[tuple[Any, ...]] = []
        while (most is None or len(rows) < most) and (self._values or self._convert_more()):
            count = len(self._values) if most is None else min(most - len(rows), len(self._values))
            rows += [self._values.popleft() for _ in range(count)]
            self._position += count
        self.given += len(rows)
        return rows

    def exact_table(self) -> pa.Table:
        """Gives all rows."""
        return pa.Table.from_batches(list(self._batches()), self.schema)

    def plain_reader(self) -> pa.RecordBatchReader:
        """Gives all rows, a batch at a time."""
        plain = (part for batch in self._batches() for part in to_plain(pa.Table.from_batches([batch])).to_batches())
        return pa.RecordBatchReader.from_batches(to_plain(pa.Table.from_batches([], self.schema)).schema, plain)

    def close(self) -> None:
        """The driver's reader must not be touched once it is closed, though a plain reader may live on."""
        self._reader = None

    def _batches(self) -> Iterator[pa.RecordBatch]:
        while (batch := self._unread()) is not None:
            self._batch = None
            self._values.clear()
            self.given += len(batch)
            yield batch

    def _convert_more(self) -> bool:
        if (batch := self._unread()) is None:
            return False
        part = batch.slice(0, _ROWS_CONVERTED_AT_ONCE)
        with raising(DataError):
            columns = map(to_values, self.schema.names, (pa.chunked_array([column]) for column in part.columns))
            self._values.extend(zip(*columns, strict=True))
        return True

    def _unread(self) -> pa.RecordBatch | None:
        while self._batch is None or self._position == len(self._batch):
            self._batch, self._position = self._read(), 0
            if self._batch is None:
                return None
        return self._batch.slice(self._position)

    def _read(self) -> pa.RecordBatch | None:
        if self._failure is not None:
            raise self._failure
        if self._is_read:
            return None
        if self._reader is None:
            raise misuse("the cursor has left this result", "read it before the cursor is closed or used again")
        try:
            return _blocking_call(self._reader.read_next_batch, (), {}, self._cancel)
        except StopIteration:
            self._is_read = True
            return None
        except Error as error:
            self._failure = error
            raise


def to_plain(table: pa.Table) -> pa.Table:
    """Gives the types of `Result.to_arrow`."""
    numbers = [number for number, field in enumerate(table.schema) if _has_extension(field.type)]
    if not numbers:
        return table
    exact = table.select(numbers).rename_columns([f"c{number}" for number in numbers])
    with raising(DataError):
        plain = _read_all(_core.with_plain_types(exact.__arrow_c_stream__()))
    for number, column in zip(numbers, plain.columns, strict=True):
        table = table.set_column(number, table.column_names[number], column)
    return table


def sql_types(schema: pa.Schema) -> list[str]:
    """Names the types that only the exact form tells apart, and that pandas gets in another way than their like."""
    names = {"hugeint": "HUGEINT", "bit": "BIT"}
    return [names.get(getattr(field.type, "type_name", ""), "") for field in schema]


def _has_extension(kind: pa.DataType) -> bool:
    parts = (kind.field(number).type for number in range(kind.num_fields))
    return isinstance(kind, pa.BaseExtensionType) or any(map(_has_extension, parts))
