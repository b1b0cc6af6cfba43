"""A table as a PyArrow dataset, which is what the `duckdb` package pushes columns and filters into."""

from __future__ import annotations

import io
from collections.abc import Mapping, Sequence
from typing import Any, NoReturn

import pyarrow as pa
import pyarrow.dataset as ds

from lakelet.errors import InvalidInputError, UnsupportedError
from lakelet.lazy.arrow_filters import read_expression
from lakelet.lazy.source import LazySource


class TableDataset(ds.FileSystemDataset):
    """Answers `scanner()`, and so `to_table()`, `to_batches()`, `head()`, `take()` and `count_rows()`.

    Python cannot implement the C++ side of a dataset. Whatever goes straight to that side finds one file that refuses
    to be read, so it fails, where an empty dataset would give it no rows.
    """

    def __init__(self, source: LazySource, filter: ds.Expression | None = None) -> None:
        file_format = ds.IpcFileFormat()
        super().__init__([file_format.make_fragment(_Unreadable())], source.schema, file_format)
        self._source = source
        self._filter = filter

    def scanner(
        self,
        columns: Sequence[str] | Mapping[str, ds.Expression] | None = None,
        filter: ds.Expression | None = None,
        **options: Any,
    ) -> ds.Scanner:
        """Gives a scanner that can be read once."""
        filter = self._with_own_filter(filter)
        names = self._source.schema.names
        filtered, tests = ([], []) if filter is None else read_expression(filter) or (names, [])
        needed = {*filtered, *columns} if isinstance(columns, Sequence) else set(names)
        # A name that is no column may be the path of a struct's field, or else PyArrow reports it.
        read = [name for name in names if name in needed] if needed <= set(names) else names
        read = read or [min(self._source.schema, key=_bits).name]
        rows = pa.RecordBatchReader.from_stream(self._source.scan(read, tests))
        if rows.schema != (schema := self._source.schema_of(read)):
            rows = rows.cast(schema)
        # PyArrow would read a name with a leading dot as a path.
        if isinstance(columns, Sequence) and needed <= set(names) and len(set(columns)) == len(columns):
            columns = {name: ds.field(name) for name in columns}
        return ds.Scanner.from_batches(rows, columns=columns, filter=filter, **options)

    def count_rows(self, filter: ds.Expression | None = None, **options: Any) -> int:
        """Counts the rows that pass, from the filter's columns alone."""
        return int(self.scanner([], filter, **options).count_rows())

    def filter(self, expression: ds.Expression) -> TableDataset:
        """Gives the dataset of the rows that pass."""
        return TableDataset(self._source, self._with_own_filter(expression))

    def __reduce__(self) -> NoReturn:
        raise UnsupportedError("a table's dataset cannot be pickled", "send the splits of table.scan() instead")

    def _with_own_filter(self, filter: ds.Expression | None) -> ds.Expression | None:
        if not isinstance(filter, ds.Expression | None):
            raise InvalidInputError(f"filter is a {type(filter).__name__}", 'give one such as ds.field("id") == 7')
        return filter if self._filter is None else self._filter if filter is None else self._filter & filter


def _bits(field: pa.Field) -> int:
    """Guesses at a column's width, since even a count of rows must read one."""
    return int(field.type.bit_width) if pa.types.is_primitive(field.type) else 1024


class _Unreadable(io.BytesIO):
    def __init__(self) -> None:
        # PyArrow looks at a file's size before it reads.
        super().__init__(bytes(64))

    def read(self, size: int | None = None) -> NoReturn:
        raise UnsupportedError("a table's dataset can only be read through its scanner", "call scanner() or to_table()")
