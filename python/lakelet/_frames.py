"""Conversions to and from pandas, which is optional."""

from collections.abc import Callable
from contextlib import suppress

import pyarrow as pa

from lakelet._python_to_arrow import named_column
from lakelet.errors import InvalidInputError, UnsupportedError

try:
    import pandas as pd
except ImportError as error:
    raise UnsupportedError("pandas is not installed", "run `pip install pandas`, or use to_arrow()") from error


def from_frame(frame: pd.DataFrame, target: Callable[[], pa.Schema | None]) -> pa.Table:
    """Gives the index's named levels, then the columns. NaN and NaT mean NULL, as they do to pandas."""
    levels = [name for name in frame.index.names if name is not None and name not in frame.columns]
    if levels:
        frame = frame.reset_index(level=levels)
    columns = [_column(str(name), series, target) for name, series in frame.items()]
    return pa.Table.from_arrays(columns, names=[str(name) for name in frame.columns])


def to_frame(table: pa.Table, sql_types: list[str]) -> pd.DataFrame:
    """PyArrow alone would turn integers beside a NULL into floats, and every sum of integers into Decimals."""
    columns = {}
    for number, (column, sql_type) in enumerate(zip(table.columns, sql_types, strict=True)):
        if sql_type == "HUGEINT":
            with suppress(pa.ArrowInvalid):
                column = column.cast(pa.int64())
        columns[number] = column.to_pandas(types_mapper=_nullable_dtype if column.null_count else None)
    return pd.DataFrame(columns).set_axis(table.column_names, axis="columns")


def _column(name: str, series: pd.Series, target: Callable[[], pa.Schema | None]) -> pa.Array:
    if series.dtype == object:
        return named_column(name, series.where(series.notna(), None).tolist(), target)
    try:
        return pa.array(series, from_pandas=True)
    except (pa.ArrowException, TypeError) as error:
        hint = "cast the column to a type that SQL has"
        raise InvalidInputError(f"cannot convert column {name!r} of dtype {series.dtype}: {error}", hint) from error


def _nullable_dtype(kind: pa.DataType) -> object:
    if pa.types.is_integer(kind):
        return pd.api.types.pandas_dtype(f"{'UInt' if pa.types.is_unsigned_integer(kind) else 'Int'}{kind.bit_width}")
    return pd.BooleanDtype() if pa.types.is_boolean(kind) else None
