"""The kinds of data that Lakelet takes, and how each becomes an Arrow C stream."""

from __future__ import annotations

import sys
from collections.abc import Callable, Iterator, Mapping, Sequence
from typing import TYPE_CHECKING, Any, Protocol, TypeAlias

from lakelet.errors import InvalidInputError, LakeletError
from lakelet.result import Result, _Reader

if TYPE_CHECKING:
    import pyarrow as pa

    from lakelet.table import Table


class ArrowData(Protocol):
    """A PyArrow table or reader, a pandas or Polars DataFrame, a DuckDB relation, a Lakelet table or result."""

    def __arrow_c_stream__(self, requested_schema: Any = None) -> Any: ...


Data: TypeAlias = ArrowData | Sequence[Mapping[str, Any]]


class Streams:
    """Makes the streams for one call into the engine, which belongs inside the `with` block."""

    def __init__(self) -> None:
        self._interrupt: BaseException | None = None

    def __enter__(self) -> Streams:
        return self

    def __exit__(self, *exception: object) -> None:
        if self._interrupt is not None:
            raise self._interrupt from None

    def of(self, data: Data, target: Callable[[], pa.Schema | None] = lambda: None, *, partial: bool = False) -> object:
        """Gives a stream capsule. `target` gives the exact schema that the rows are meant for, if one is known.

        With `partial`, a key that a dict lacks is absent from its row, and not NULL.
        """
        if hasattr(type(data), "_exact_stream"):
            return data._exact_stream()  # type: ignore[union-attr]
        try:
            return self._to_arrow(data, target, partial).__arrow_c_stream__()
        except (LakeletError, MemoryError):
            raise
        except Exception as error:
            hint = "check that it can be converted to a PyArrow table"
            raise InvalidInputError(f"cannot read the {type(data).__name__} as rows: {error}", hint) from error

    def for_table(self, data: Data, table: Callable[[], Table]) -> object:
        """Like `of`, for rows that go into a table, which lends an empty list its columns."""
        if is_empty_list(data):
            return self.of(table().scan(filter="false"))
        return self.of(data, lambda: exact_schema(Result(table()._table.expected_columns())), partial=True)

    def _to_arrow(self, data: Any, target: Callable[[], pa.Schema | None], partial: bool) -> Any:
        if _is_instance(data, "pandas", "DataFrame"):
            from lakelet.conversion.frames import from_frame

            return from_frame(data, target)
        if type(data).__module__ == "pyarrow.lib" and getattr(getattr(data, "schema", None), "pandas_metadata", None):
            from lakelet.conversion.pandas_tables import as_pandas_meant

            data = as_pandas_meant(data)
        if _is_instance(data, "pyarrow", "RecordBatchReader"):
            return self._watch(data)
        if _is_instance(data, "polars", "DataFrame"):
            _refuse_objects(data)
        if hasattr(data, "__arrow_c_stream__"):
            return data
        if isinstance(data, list | tuple):
            from lakelet.conversion.python_to_arrow import from_records

            return from_records(data, target, partial=partial)
        raise InvalidInputError(
            f"a {type(data).__name__} is not data",
            "give a list of dicts, a DataFrame, or anything with __arrow_c_stream__",
        )

    def _watch(self, reader: pa.RecordBatchReader) -> pa.RecordBatchReader:
        """A reader may run Python code. Ctrl-C there would reach the engine as mere text, and look like bad input."""
        import pyarrow as pa

        def batches() -> Iterator[pa.RecordBatch]:
            try:
                yield from reader
            except (KeyboardInterrupt, SystemExit) as interrupt:
                self._interrupt = interrupt
                raise

        return pa.RecordBatchReader.from_batches(reader.schema, batches())


def exact_schema(rows: Result) -> pa.Schema:
    """Gives its columns with the extension types that tell JSON from text, and so on."""
    return _Reader(rows._exact_stream()).schema()


def is_empty_list(data: object) -> bool:
    """Whether the data is an empty list, which has no columns."""
    return isinstance(data, list | tuple) and not data


def is_blank(data: Any) -> bool:
    """Says whether it has no rows, and does not tell its columns' types either."""
    if _is_instance(data, "pandas", "DataFrame"):
        return len(data) == 0 and (data.columns.empty or any(dtype.name == "object" for dtype in data.dtypes))
    return is_empty_list(data)


def has_guessed_types(data: object) -> bool:
    """Says whether its types follow from the values at hand, as when a NULL turns pandas' integers into floats."""
    return isinstance(data, list | tuple) or _is_instance(data, "pandas", "DataFrame")


def _refuse_objects(frame: Any) -> None:
    """Polars would give their addresses in memory, as if those were binary values."""
    for name, kind in frame.schema.items():
        if kind.is_object():
            raise InvalidInputError(f"column {name} holds Python objects", "give it a type, or pass to_dicts()")


def _is_instance(value: object, module: str, name: str) -> bool:
    """A module that nobody has imported has no instances, so it need not be imported to ask."""
    return isinstance(value, getattr(sys.modules.get(module), name, ()))
