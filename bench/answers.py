"""Compares two engines' answers to one query."""

import math
from typing import Any

import pyarrow as pa
from lines import WrongAnswer

# DuckDB rounds a sum of doubles at each step, and Lakelet only once.
_DOUBLE_TOLERANCE = 1e-9

Row = tuple[Any, ...]


def describe_difference(actual: pa.Table, expected: pa.Table) -> str | None:
    """Gives the first way in which the answers differ as bags of rows, or None if they agree."""
    if _columns(actual) != _columns(expected):
        return f"has the columns {_columns(actual)}, not {_columns(expected)}"
    if len(actual) != len(expected):
        return f"has {len(actual):,} rows, not {len(expected):,}"
    actual, expected = _sorted(actual), _sorted(expected)
    if actual.equals(expected):
        return None
    for row, expected_row in zip(_rows(actual), _rows(expected), strict=True):
        if not all(map(_same, row, expected_row)):
            return f"has the row {row}, not {expected_row}"
    return None


def check_answer(name: str, actual: pa.Table, expected: pa.Table) -> None:
    if difference := describe_difference(actual, expected):
        raise WrongAnswer(f"{name} {difference}")


def _columns(rows: pa.Table) -> list[str]:
    return [f"{field.name} {field.type}" for field in rows.schema]


def _sorted(rows: pa.Table) -> pa.Table:
    """Sorts by doubles last, so that their rounding does not decide which rows are paired."""
    columns = sorted(rows.column_names, key=lambda name: pa.types.is_floating(rows[name].type))
    return rows.sort_by([(name, "ascending") for name in columns])


def _rows(rows: pa.Table) -> list[Row]:
    return list(zip(*(column.to_pylist() for column in rows.columns), strict=True))


def _same(value: object, expected: object) -> bool:
    if isinstance(value, float) and isinstance(expected, float):
        return math.isclose(value, expected, rel_tol=_DOUBLE_TOLERANCE) or (math.isnan(value) and math.isnan(expected))
    return value == expected
