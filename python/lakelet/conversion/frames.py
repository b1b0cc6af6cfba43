"""Conversions from pandas, which is optional."""

from functools import cache

import pyarrow as pa

from lakelet.conversion.python_to_arrow import Target, named_column
from lakelet.errors import InvalidInputError, UnsupportedError

try:
    import pandas as pd
except ImportError as error:
    raise UnsupportedError("pandas is not installed", "run `pip install pandas`, or use to_arrow()") from error


def from_frame(frame: pd.DataFrame, target: Target) -> pa.Table:
    """Gives the levels of the index that carry data, then the columns. NaN and NaT mean NULL, as they do to pandas."""
    target = cache(target)
    named = [*_index_columns(frame), *((str(name), series) for name, series in frame.items())]
    columns = [_column(name, series, target) for name, series in named]
    fields = [
        # A column of only gaps has one of pandas' default types, for want of a value.
        pa.field(name, column.type, metadata={"lakelet:untyped": "true"} if _is_all_gaps(series, column) else None)
        for (name, series), column in zip(named, columns, strict=True)
    ]
    return pa.Table.from_arrays(columns, schema=pa.schema(fields, metadata={"lakelet:types": "frame"}))


def _index_columns(frame: pd.DataFrame) -> list[tuple[str, pd.Series]]:
    """An unnamed level is named as `reset_index` would, unless it has integers, which only number the rows."""
    columns = []
    for number, name in enumerate(frame.index.names):
        level = frame.index.get_level_values(number)
        if name is None:
            if level.inferred_type in ("integer", "empty"):
                continue
            name = "index" if frame.index.nlevels == 1 and "index" not in frame.columns else f"level_{number}"
        if name not in frame.columns:
            columns.append((str(name), pd.Series(level)))
        elif not level.equals(pd.Index(frame[name])):
            message = f"the index and a column are both named {name!r}, and their values differ"
            raise InvalidInputError(message, "rename one, or leave the index out with reset_index(drop=True)")
    return columns


def _is_all_gaps(series: pd.Series, column: pa.Array) -> bool:
    return bool(
        column.null_count == len(column) and str(series.dtype) in ("float64", "datetime64[s]", "datetime64[ns]")
    )


def _holds_objects(dtype: object) -> bool:
    """Whether PyArrow would guess at its values, or give only the numbers that pandas keeps them as."""
    if isinstance(dtype, pd.CategoricalDtype):
        return bool(dtype.categories.empty) or _holds_objects(dtype.categories.dtype)
    return pd.api.types.is_object_dtype(dtype) or isinstance(dtype, pd.PeriodDtype | pd.IntervalDtype)


def _column(name: str, series: pd.Series, target: Target) -> pa.Array:
    if isinstance(series.dtype, pd.SparseDtype):
        series = series.sparse.to_dense()
    if _holds_objects(series.dtype):
        values = [None if is_gap else value for value, is_gap in zip(series.tolist(), series.isna(), strict=True)]
        return named_column(name, values, target)
    try:
        return pa.array(series, from_pandas=True)
    except (pa.ArrowException, TypeError) as error:
        hint = "cast the column to a type that SQL has"
        raise InvalidInputError(f"cannot convert column {name!r} of dtype {series.dtype}: {error}", hint) from error
