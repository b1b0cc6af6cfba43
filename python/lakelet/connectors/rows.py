"""The rows of a source's batch or a sink's change, which are converted and read only when asked for."""

from __future__ import annotations

import mmap
import tempfile
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from copy import copy
from typing import TYPE_CHECKING, Any, TypeAlias

from lakelet import _core
from lakelet.connectors.row_schema import RowSchema
from lakelet.data import Data, Streams
from lakelet.errors import InvalidInputError
from lakelet.result import _read_all, _Reader

if TYPE_CHECKING:
    import pyarrow as pa

GivenRows: TypeAlias = Data | Iterable[Sequence[Any]] | Callable[[], Data]


class Rows:
    """Data, tuples in column order, a function that gives data each time it is called, or a native connector's rows."""

    def __init__(self, given: Any, argument: str, schema: RowSchema | None = None) -> None:
        self._argument = argument
        self._schema = schema
        if isinstance(given, _core.Rows) or hasattr(given, "_exact_stream"):
            self._given = given
        elif hasattr(given, "__arrow_c_stream__"):
            # What knows its length is a table, and can be read again.
            self._given = given if hasattr(given, "__len__") else _OnePass(given, argument)
        elif callable(given):
            self._given = given
        elif isinstance(given, Iterable | None) and not isinstance(given, str | bytes | Mapping):
            self._given = [] if given is None else list(given)
        else:
            hint = "give tuples in column order, a list of dicts, a DataFrame, or anything with __arrow_c_stream__"
            raise InvalidInputError(f"{argument} is a {type(given).__name__}", hint)

    def with_schema(self, schema: RowSchema | None) -> Rows:
        """Gives the same rows, with the columns that tuples lack."""
        other = copy(self)
        other._schema = schema
        return other

    def are_absent(self) -> bool:
        """Whether the rows were given as an empty list, which has no columns."""
        return self.are_values() and not self._given

    def are_values(self) -> bool:
        """Whether the rows are Python's own tuples or dicts."""
        return isinstance(self._given, list)

    def have_names(self) -> bool:
        """Whether the rows name their columns themselves."""
        return not self.are_values() or any(isinstance(row, Mapping) for row in self._given)

    def target(self) -> pa.Schema | None:
        """Gives the columns that the rows are meant for, in their exact types."""
        return self._schema.to_arrow(exact=True) if self._schema else None

    def for_engine(self) -> object:
        """Gives what `to_lazy_rows` takes."""
        return self._given if isinstance(self._given, _core.Rows) else self

    def table(self) -> pa.Table:
        """Reads all the rows into memory."""
        import pyarrow as pa

        if isinstance(self._given, _OnePass):
            self._given.keeps = True
        data = self._data()
        if isinstance(data, pa.Table):
            return data
        if isinstance(data, pa.RecordBatchReader):
            return data.read_all()
        if not isinstance(data, _core.Rows):
            return _read_all(data.__arrow_c_stream__() if hasattr(data, "_exact_stream") else Streams().of(data))
        table = _read_all(data.open())
        has_exact_types = any("extension<" in str(field.type) for field in table.schema)
        return _read_all(_core.with_plain_types(table.__arrow_c_stream__())) if has_exact_types else table

    def reader(self) -> pa.RecordBatchReader:
        """Gives the rows as a stream, which needs bounded memory."""
        import pyarrow as pa

        data = self._data()
        if isinstance(data, pa.RecordBatchReader):
            return data
        stream = _Reader(data.open() if isinstance(data, _core.Rows) else Streams().of(data))
        return pa.RecordBatchReader.from_batches(stream.schema(), stream.batches())

    def _data(self) -> Any:
        if isinstance(self._given, list):
            return self._from_values(self._given)
        if isinstance(self._given, _OnePass):
            return self._given.reader()
        if callable(self._given) and not hasattr(self._given, "__arrow_c_stream__"):
            data = self._given()
            return self._from_values(data) if isinstance(data, list | tuple) else data
        return self._given

    def _from_values(self, rows: Sequence[Any]) -> pa.Table:
        import pyarrow as pa

        from lakelet.conversion.python_to_arrow import from_columns, from_records

        if not rows:
            return self._schema.no_rows() if self._schema else pa.table({})
        if isinstance(rows[0], Mapping):
            return from_records(rows, self.target)
        of_key = self._argument == "delete_keys"
        rows = [(row,) if of_key and not isinstance(row, tuple | list) else row for row in rows]
        width = len(rows[0]) if isinstance(rows[0], tuple | list) else 0
        names = self._schema.names_for(width, of_key=of_key) if self._schema else [f"column{n}" for n in range(width)]
        for number, row in enumerate(rows):
            if not isinstance(row, tuple | list) or len(row) != len(names):
                hint = "give each row as a tuple of one value for each column, or all rows as dicts"
                message = f"row {number} of {self._argument} is {row!r}, and the columns are ({', '.join(names)})"
                raise InvalidInputError(message, hint)
        return from_columns({name: [row[n] for row in rows] for n, name in enumerate(names)}, self.target)


class _OnePass:
    """A stream that can be read once. Unless it is a snapshot, which may be vast, it is kept in a temporary file."""

    def __init__(self, data: Any, argument: str) -> None:
        import pyarrow as pa

        self.keeps = argument != "snapshot"
        self._argument = argument
        self._stream = data if isinstance(data, pa.RecordBatchReader) else pa.RecordBatchReader.from_stream(data)
        self._has_begun = False
        self._kept: pa.Buffer | None = None

    def reader(self) -> pa.RecordBatchReader:
        import pyarrow as pa

        return pa.RecordBatchReader.from_batches(self._stream.schema, self._batches())

    def _batches(self) -> Iterator[pa.RecordBatch]:
        import pyarrow as pa

        if self._kept is None:
            if self._has_begun:
                hint = "give a new stream each time, or a function that opens one"
                raise InvalidInputError(f"the stream of {self._argument} has already been read", hint)
            self._has_begun = True
            if not self.keeps:
                yield from self._stream
                return
            with tempfile.TemporaryFile() as file:
                with pa.ipc.new_stream(file, self._stream.schema) as writer:
                    for batch in self._stream:
                        writer.write_batch(batch)
                file.flush()
                self._kept = pa.py_buffer(mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ))
        yield from pa.ipc.open_stream(self._kept)


def open_for_engine(rows: Rows) -> tuple[object, list[BaseException]]:
    """Gives a stream capsule, and a list that takes the exception which ends the stream."""
    import pyarrow as pa

    failures: list[BaseException] = []
    data = rows._data()
    if not isinstance(data, pa.RecordBatchReader):
        return Streams().of(data, rows.target), failures

    def batches() -> Iterator[pa.RecordBatch]:
        try:
            for batch in data:
                # Arrow's C interface would read a batch's buffers as the stream's types, whatever they are.
                if batch.schema.types != data.schema.types:
                    message = f"a batch of {rows._argument} has the types {batch.schema.types}, not {data.schema.types}"
                    raise InvalidInputError(message, "cast each batch to the stream's schema")
                yield batch
        except BaseException as failure:
            failures.append(failure)
            raise

    return pa.RecordBatchReader.from_batches(data.schema, batches()).__arrow_c_stream__(), failures
