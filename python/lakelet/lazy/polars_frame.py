"""A table as a Polars LazyFrame."""

from __future__ import annotations

from collections.abc import Iterator
from functools import partial

import pyarrow as pa

from lakelet.errors import InvalidInputError, UnsupportedError

try:
    import polars as pl
    from polars.io.plugins import register_io_source
except ImportError as error:
    raise UnsupportedError("Polars is not installed", 'install it with pip install "lakelet[polars]"') from error

from lakelet.conversion.arrow_to_polars import to_polars
from lakelet.lazy.polars_filters import column_tests
from lakelet.lazy.source import LazySource

_BATCH_ROWS = 100_000


def lazy_frame(source: LazySource) -> pl.LazyFrame:
    """Reads no row until the frame is collected."""
    try:
        empty = to_polars(pa.table([pa.nulls(0, field.type) for field in source.schema], schema=source.schema))
    except InvalidInputError as error:
        raise InvalidInputError(str(error), "name the other columns, as in scan_polars(columns=[...])") from None
    return register_io_source(partial(_frames, source), schema=empty.schema, is_pure=True)


def _frames(
    source: LazySource, columns: list[str] | None, predicate: pl.Expr | None, limit: int | None, batch_rows: int | None
) -> Iterator[pl.DataFrame]:
    """Polars includes the predicate's columns in `columns`, and counts `limit` before it applies the predicate."""
    columns = source.schema.names if columns is None else columns
    tests = column_tests(predicate) if predicate is not None and limit is None else []
    batch_rows = batch_rows or _BATCH_ROWS
    # Several threads would read far beyond a small limit.
    is_short = limit is not None and limit < batch_rows
    schema = source.schema_of(columns)
    if limit == 0:
        return
    for batch in source.scan(columns, tests, parallel=not is_short).iter_batches(min(limit or batch_rows, batch_rows)):
        rows = pa.Table.from_batches([batch.slice(0, limit)])
        frame = to_polars(rows if rows.schema == schema else rows.cast(schema))
        yield frame if predicate is None else frame.filter(predicate)
        if limit is not None and (limit := limit - len(rows)) == 0:
            return
