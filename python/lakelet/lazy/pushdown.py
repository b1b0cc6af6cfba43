"""Decides which of another library's tests of a column a scan may apply.

That library applies its whole filter again to what the scan gives. So a condition may keep rows that its test would
drop, but must never drop one that its test would keep.
"""

from __future__ import annotations

import math
import re
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from typing import Any

import pyarrow as pa

from lakelet import _core

# The operator that says the same of its operands in the other order.
MIRRORED = {"==": "==", "!=": "!=", "<": ">", "<=": ">=", ">": "<", ">=": "<="}

# Arrow orders the values of these types as SQL does. NaN is the exception, and SQL keeps it at least as often.
_ORDERED = re.compile(
    r"BOOLEAN|U?(TINYINT|SMALLINT|INTEGER|BIGINT|HUGEINT)|DECIMAL\(\d+,\d+\)|FLOAT|DOUBLE|BLOB|DATE"
    r"|TIMESTAMP(_S|_MS|_NS| WITH TIME ZONE)?"
)
# Arrow has these as text, which it orders by its bytes. A collation changes the order, but only makes more text equal.
_TEXT = re.compile(r"VARCHAR|UUID|ENUM\(.*'\)", re.DOTALL)
_UUID = re.compile(r"[0-9a-f]{8}(-[0-9a-f]{4}){3}-[0-9a-f]{12}")
# Arrow and SQL spell other years differently.
_FOUR_DIGIT_YEAR = re.compile(r"(?!0000)\d{4}-")
_FAMILIES = [
    (pa.types.is_integer, pa.types.is_decimal),
    (pa.types.is_floating,),
    (pa.types.is_boolean,),
    (pa.types.is_date32,),
    (pa.types.is_timestamp,),
    (pa.types.is_binary, pa.types.is_large_binary),
]


@dataclass(frozen=True)
class ColumnTest:
    """A test that every row of the result passes. `operator` is one of a filter's dict."""

    column: str
    operator: str
    values: tuple[pa.Scalar, ...] = ()


def either(left: list[ColumnTest], right: list[ColumnTest]) -> list[ColumnTest]:
    """Gives tests that a row passes if it passes all of `left` or all of `right`."""
    return [
        ColumnTest(one.column, "in", one.values + other.values)
        for one in left
        for other in right
        if one.column == other.column and {one.operator, other.operator} <= {"==", "in"}
    ][:1]


def to_conditions(tests: Iterable[ColumnTest], schema: pa.Schema, types: Mapping[str, str]) -> list[_core.Condition]:
    """Leaves out each test that the scan might answer differently. `types` has the SQL type of each column."""
    conditions = []
    for test in tests:
        sql_type = types.get(test.column, "")
        if _ORDERED.fullmatch(sql_type):
            values = [_ordered_value(value, schema.field(test.column).type, sql_type) for value in test.values]
        elif _TEXT.fullmatch(sql_type) and test.operator in ("==", "in", "is_null", "is_not_null"):
            values = [_text_value(value, sql_type) for value in test.values]
        else:
            continue
        if all(value is not None for value in values):
            conditions.append(_core.Condition(test.column, test.operator, values))
    return conditions


def _text_value(value: pa.Scalar, sql_type: str) -> Any:
    is_text = pa.types.is_string(value.type) or pa.types.is_large_string(value.type)
    if not is_text or not value.is_valid or (sql_type == "UUID" and not _UUID.fullmatch(value.as_py())):
        return None
    return _core.TypedText(value.as_py(), "UUID" if sql_type == "UUID" else "VARCHAR")


def _ordered_value(value: pa.Scalar, kind: pa.DataType, sql_type: str) -> Any:
    """Gives the value in the column's own type, so that the scan casts neither side. None if it has no such form."""
    exact = _exactly_as(value, kind)
    if exact is None:
        return None
    if pa.types.is_temporal(kind):
        in_utc = exact.cast(pa.timestamp(kind.unit, "UTC")) if getattr(kind, "tz", None) else exact
        text = in_utc.cast(pa.string()).as_py()
        return _core.TypedText(text, sql_type) if _FOUR_DIGIT_YEAR.match(text) else None
    plain = exact.as_py()
    if isinstance(plain, float):
        return plain if math.isfinite(plain) else None
    if isinstance(plain, bytes):
        return _core.TypedText("".join(f"\\x{byte:02X}" for byte in plain), sql_type)
    if sql_type == "UHUGEINT" and plain < 0:
        return None
    return _core.TypedText(f"{plain:f}" if pa.types.is_decimal(kind) else str(plain), sql_type)


def _exactly_as(value: pa.Scalar, kind: pa.DataType) -> pa.Scalar | None:
    is_related = any(all(any(has(one) for has in family) for one in (value.type, kind)) for family in _FAMILIES)
    if not value.is_valid or not is_related or bool(getattr(value.type, "tz", "")) != bool(getattr(kind, "tz", "")):
        return None
    try:
        if pa.types.is_decimal(kind):
            return pa.scalar(value.as_py(), kind)
        cast = value.cast(kind)
        # Far years have no text, and a cast of floats rounds without a word.
        cast.cast(pa.string() if pa.types.is_temporal(kind) else kind)
        return cast if cast.cast(value.type).equals(value) else None
    except (pa.ArrowException, OverflowError):
        return None
