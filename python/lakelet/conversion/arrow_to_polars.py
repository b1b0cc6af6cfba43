"""Reads Arrow columns, in the plain types of a Lakelet result, as a Polars frame in which no value has changed."""

import polars as pl
import pyarrow as pa
import pyarrow.compute as pc

from lakelet.conversion.arrow_parts import all_parts
from lakelet.conversion.arrow_to_python import naming_column


def to_polars(table: pa.Table) -> pl.DataFrame:
    """Refuses what Polars would change without a word, or fail on without naming the column."""
    for name, column in zip(table.column_names, table.columns, strict=True):
        with naming_column(name, "Polars"):
            for chunk in column.chunks:
                for part in all_parts(chunk):
                    _check(part)
    return pl.DataFrame(table)


def _check(array: pa.Array) -> None:
    kind = array.type
    if pa.types.is_union(kind) or pa.types.is_interval(kind):
        raise ValueError(f"it has no type for {'a UNION' if pa.types.is_union(kind) else 'an INTERVAL'}")
    if pa.types.is_struct(kind) and len({field.name for field in kind}) < kind.num_fields:
        raise ValueError("the members of its structs need names")
    if pa.types.is_time(kind) or kind == pa.timestamp("s"):
        # Polars makes NULL of the end of a day. It counts seconds as milliseconds, in which an infinity wraps around.
        largest = pc.max(pc.abs(array.view(pa.int64()))).as_py()
        if largest == {"s": 2**63 - 1, "us": 86_400 * 10**6, "ns": 86_400 * 10**9}[kind.unit]:
            raise ValueError("24:00:00" if pa.types.is_time(kind) else "an infinite TIMESTAMP_S")
