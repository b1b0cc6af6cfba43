"""Reads Arrow columns, in the plain types of a Lakelet result, as a DataFrame in which no value has changed."""

from contextlib import suppress

import pyarrow as pa

from lakelet.conversion.arrow_to_python import naming_column, to_values
from lakelet.errors import UnsupportedError

try:
    import pandas as pd
except ImportError as error:
    raise UnsupportedError("pandas is not installed", "run `pip install pandas`, or use to_arrow()") from error


def to_frame(table: pa.Table, sql_types: list[str]) -> pd.DataFrame:
    """Gives the columns in their order, whether or not their names repeat."""
    columns = map(_to_series, table.column_names, table.columns, sql_types)
    return pd.DataFrame(dict(enumerate(columns))).set_axis(table.column_names, axis="columns")


def _to_series(name: str, column: pa.ChunkedArray, sql_type: str) -> pd.Series:
    """PyArrow alone would turn integers beside a NULL into floats, and every sum of integers into Decimals."""
    if sql_type == "BIT":
        bits = pa.opaque(column.type, "bit", "DuckDB")
        column = pa.chunked_array([bits.wrap_array(chunk) for chunk in column.chunks], bits)
    if _needs_objects(column.type):
        return pd.Series(to_values(name, column), dtype=object)
    if sql_type == "HUGEINT":
        with suppress(pa.ArrowInvalid):
            column = column.cast(pa.int64())
    with naming_column(name, "pandas"):
        return column.to_pandas(types_mapper=_nullable_dtype if column.null_count else None, integer_object_nulls=True)


def _needs_objects(kind: pa.DataType, *, in_struct: bool = False) -> bool:
    """Whether PyArrow would fail on a part of the type, drop it, or give bytes or a number in its place."""
    if isinstance(kind, pa.OpaqueType) or pa.types.is_union(kind) or (in_struct and kind == pa.timestamp("ns")):
        return True
    parts = [kind.field(number) for number in range(kind.num_fields)]
    is_struct = pa.types.is_struct(kind)
    if is_struct and not any(part.name for part in parts):
        return True
    return any(_needs_objects(part.type, in_struct=in_struct or is_struct) for part in parts)


def _nullable_dtype(kind: pa.DataType) -> object:
    if pa.types.is_integer(kind):
        return pd.api.types.pandas_dtype(f"{'UInt' if pa.types.is_unsigned_integer(kind) else 'Int'}{kind.bit_width}")
    return pd.BooleanDtype() if pa.types.is_boolean(kind) else None
