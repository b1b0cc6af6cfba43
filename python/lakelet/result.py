"""The rows that a query or a scan gives."""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from html import escape
from typing import TYPE_CHECKING, Any

from lakelet import _core
from lakelet._arguments import at_least
from lakelet._display import html_table, text_table
from lakelet.errors import InvalidInputError

if TYPE_CHECKING:
    import pandas as pd
    import polars as pl
    import pyarrow as pa


class Result:
    """Rows that can be read any number of times, even after their lake is closed."""

    def __init__(self, rows: _core.Result) -> None:
        self._rows = rows

    def to_arrow(self) -> pa.Table:
        """Gives all rows, in the Arrow types that DuckDB would give."""
        return _read_all(self._rows.to_arrow(exact=False))

    def to_pandas(self) -> pd.DataFrame:
        """Gives all rows. Integers stay exact: a column of them that holds NULLs takes a nullable dtype."""
        return self._to_frame(self.to_arrow())

    def to_polars(self) -> pl.DataFrame:
        """Gives all rows."""
        from lakelet.conversion.arrow_to_polars import to_polars

        return to_polars(self.to_arrow())

    def records(self) -> list[dict[str, Any]]:
        """Gives a dict for each row, with Python's own types: `int` for HUGEINT, `uuid.UUID` for UUID, and so on."""
        from lakelet.conversion.arrow_to_python import to_records

        return to_records(_read_all(self._rows.to_arrow(exact=True)))

    def iter_batches(self, batch_size: int = 10_000) -> Iterator[pa.RecordBatch]:
        """Gives the rows in batches, each but the last of `batch_size` rows."""
        stream = self._rows.to_arrow(exact=False, batch_size=at_least(1, batch_size, "batch_size"))
        return _Reader(stream).batches()

    def iter_records(self) -> Iterator[dict[str, Any]]:
        """Gives a dict for each row, as `records` does."""
        import pyarrow as pa

        from lakelet.conversion.arrow_to_python import to_records

        for batch in _Reader(self._rows.to_arrow(exact=True, batch_size=2048)).batches():
            yield from to_records(pa.Table.from_batches([batch]))

    def iter_pandas(self, chunksize: int = 50_000) -> Iterator[pd.DataFrame]:
        """Gives the rows in DataFrames, each but the last of `chunksize` rows."""
        import pyarrow as pa

        batches = self.iter_batches(at_least(1, chunksize, "chunksize"))
        return (self._to_frame(pa.Table.from_batches([batch])) for batch in batches)

    def __arrow_c_stream__(self, requested_schema: object = None) -> object:
        """Lets PyArrow, Polars, DuckDB and others read the rows. They cast to `requested_schema` themselves."""
        return self._rows.to_arrow(exact=False)

    def __repr__(self) -> str:
        columns = ", ".join(f"{column.name} {column.type}" for column in self._rows.columns())
        return f"<lakelet.{type(self).__name__} ({columns})>"

    def __str__(self) -> str:
        return text_table(self._rows)

    def _repr_html_(self) -> str:
        return html_table("", self._rows)

    def _to_frame(self, table: pa.Table) -> pd.DataFrame:
        from lakelet.conversion.arrow_to_pandas import to_frame

        return to_frame(table, [column.type for column in self._rows.columns()])

    def _schema(self) -> pa.Schema:
        return _Reader(self._rows.to_arrow(exact=False)).schema()

    def _exact_stream(self) -> object:
        return self._rows.to_arrow(exact=True)


class StreamedResult(Result):
    """The rows of a query that runs as they are read. They can be read once, and showing it reads none."""

    def __str__(self) -> str:
        return repr(self)

    def _repr_html_(self) -> str:
        return f"<code>{escape(repr(self))}</code>"


@dataclass(frozen=True)
class Split:
    """A part of a scan. It can be pickled, and read by any process that reaches the lake."""

    text: str


class Scan(Result):
    """A Result that reads its table only as it is consumed. The iterators need bounded memory."""

    _rows: _core.Scan

    def splits(self) -> list[Split]:
        """Gives parts that together have each row once. The table must be committed."""
        return [Split(text) for text in self._rows.splits()]

    @staticmethod
    def read(split: Split, *, storage_options: Mapping[str, str] | None = None) -> Scan:
        """Gives the rows of one split of any scan. It opens the lake by itself: a split holds no credentials."""
        if not isinstance(split, Split):
            raise InvalidInputError(f"a {type(split).__name__} is not a split", "pass one that splits() gave")
        return Scan(_core.Scan.read(split.text, dict(storage_options or {})))


class _Reader:
    """Feeds a stream to PyArrow a batch at a time, so that errors keep their class and Ctrl-C is heard."""

    def __init__(self, stream: object) -> None:
        self._reader = _core.read(stream)
        self._batch: object = None

    def schema(self) -> pa.Schema:
        import pyarrow as pa

        return pa.schema(self)

    def batches(self) -> Iterator[pa.RecordBatch]:
        import pyarrow as pa

        while (batch := self._reader.next_batch()) is not None:
            self._batch = batch
            yield pa.record_batch(self)

    def __arrow_c_schema__(self) -> object:
        return self._reader.schema()

    def __arrow_c_array__(self, requested_schema: object = None) -> tuple[object, object]:
        return self._reader.schema(), self._batch


def _read_all(stream: object) -> pa.Table:
    import pyarrow as pa

    reader = _Reader(stream)
    schema = reader.schema()
    return pa.Table.from_batches(list(reader.batches()), schema)
