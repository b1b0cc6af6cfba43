"""What the statistics in an Iceberg table's manifests say about the rows of its data files."""

from __future__ import annotations

import struct
from bisect import bisect_left
from collections.abc import Callable, Sequence
from typing import Any

import pyarrow as pa
from pyiceberg import types
from pyiceberg.conversions import from_bytes
from pyiceberg.io.pyarrow import schema_to_pyarrow
from pyiceberg.manifest import DataFile
from pyiceberg.table import Table

from lakelet.checks import NotNull, Range
from lakelet.connectors.facts import Fact

_TIMES = (types.DateType, types.TimestampType, types.TimestamptzType)
_FLOATS = (types.FloatType, types.DoubleType)
_ORDERED = (types.IntegerType, types.LongType, types.DecimalType, types.StringType, *_TIMES)


def required_facts(table: Table) -> list[Fact]:
    """Gives the facts that follow from the schema's required fields."""
    return [NotNull(field.name) for field in table.schema().fields if field.required]


def facts_of(table: Table, files: Sequence[DataFile]) -> list[Fact]:
    """Gives only what every file vouches for."""
    facts = required_facts(table)
    for field in table.schema().fields:
        nulls = [(file.null_value_counts or {}).get(field.field_id) for file in files]
        if field.optional and field.field_type.is_primitive and all(count == 0 for count in nulls):
            facts.append(NotNull(field.name))
        bounds = [_bounds(file, field) for file, count in zip(files, nulls, strict=True) if count != file.record_count]
        known = [pair for pair in bounds if pair is not None]
        if known and len(known) == len(bounds):
            low, high = min(pair[0] for pair in known), max(pair[1] for pair in known)
            facts.append(Range(field.name, _value(low, field), _value(high, field)))
    return facts


def may_hold(table: Table, rows: pa.Table) -> Callable[[DataFile], bool]:
    """Gives a test that is false only for a file that has none of these rows."""
    columns = []
    for field, column in zip(table.schema().fields, rows.columns, strict=True):
        if isinstance(field.field_type, _ORDERED) and column.null_count == 0:
            values = column.unique()
            if isinstance(field.field_type, _TIMES):
                values = values.view(pa.int32() if values.type.bit_width == 32 else pa.int64())
            columns.append((field, sorted(values.to_pylist())))

    def overlaps(bounds: tuple[Any, Any] | None, values: list[Any]) -> bool:
        return bounds is None or ((at := bisect_left(values, bounds[0])) < len(values) and values[at] <= bounds[1])

    return lambda file: all(overlaps(_bounds(file, field), values) for field, values in columns)


def _bounds(file: DataFile, field: types.NestedField) -> tuple[Any, Any] | None:
    """Times are numbers. Bounds leave NaN out, which SQL sorts above everything."""
    kind, number = field.field_type, field.field_id
    low, high = (file.lower_bounds or {}).get(number), (file.upper_bounds or {}).get(number)
    has_no_nan = isinstance(kind, _FLOATS) and (file.nan_value_counts or {}).get(number) == 0
    if low is None or high is None or not (has_no_nan or isinstance(kind, _ORDERED)):
        return None
    if isinstance(kind, types.TimestampType | types.TimestamptzType) and len(low) != 8:
        return None  # The column was a date when the file was written.
    try:
        return from_bytes(kind, low), from_bytes(kind, high)
    except (struct.error, ValueError):
        return None


def _value(bound: Any, field: types.NestedField) -> object:
    try:
        return pa.scalar(bound, schema_to_pyarrow(field.field_type)).as_py()
    except (OverflowError, ValueError):
        return None  # Python's years end at 1 and 9999, and a bound of None is open.
