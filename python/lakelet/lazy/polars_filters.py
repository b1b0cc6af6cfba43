"""Finds the tests of single columns in a Polars predicate."""

from __future__ import annotations

import json
from typing import Any

import polars as pl
import pyarrow as pa

from lakelet.lazy.pushdown import MIRRORED, ColumnTest, either

_COMPARISONS = {"Eq": "==", "NotEq": "!=", "Lt": "<", "LtEq": "<=", "Gt": ">", "GtEq": ">="}
_BOUNDS = {"Both": (">=", "<="), "Left": (">=", "<"), "Right": (">", "<="), "None": (">", "<")}


def column_tests(predicate: pl.Expr) -> list[ColumnTest]:
    """Gives tests that hold wherever the predicate is true."""
    try:
        return _tests(predicate)
    except RecursionError:
        return []


def _tests(predicate: pl.Expr) -> list[ColumnTest]:
    match _tree(predicate):
        case {"Column": str(name)}:
            return [ColumnTest(name, "==", (pa.scalar(True),))]
        case {"BinaryExpr": {"op": "And" | "LogicalAnd"}} | {"Function": {"function": {"Boolean": "AllHorizontal"}}}:
            return [test for part in predicate.meta.pop() for test in _tests(part)]
        case {"BinaryExpr": {"op": "Or" | "LogicalOr"}}:
            return either(*map(_tests, predicate.meta.pop()))
        case {"BinaryExpr": {"left": {"Column": name}, "op": op, "right": value}} if op in _COMPARISONS:
            return _comparison(name, _COMPARISONS[op], _literal(predicate, value))
        case {"BinaryExpr": {"left": value, "op": op, "right": {"Column": name}}} if op in _COMPARISONS:
            return _comparison(name, MIRRORED[_COMPARISONS[op]], _literal(predicate, value))
        case {"Function": {"input": [{"Column": name}, *operands], "function": {"Boolean": function}}}:
            return _function_tests(name, function, [_literal(predicate, operand) for operand in operands])
    return []


def _function_tests(name: str, function: object, operands: list[pa.Scalar | None]) -> list[ColumnTest]:
    match function, operands:
        case "IsNull", []:
            return [ColumnTest(name, "is_null")]
        case "IsNotNull", []:
            return [ColumnTest(name, "is_not_null")]
        case "Not", []:
            return [ColumnTest(name, "==", (pa.scalar(False),))]
        case {"IsBetween": {"closed": closed}}, [low, high] if closed in _BOUNDS:
            return _comparison(name, _BOUNDS[closed][0], low) + _comparison(name, _BOUNDS[closed][1], high)
        case {"IsIn": _}, [pa.ListScalar(is_valid=True) as values]:
            return [ColumnTest(name, "in", tuple(values.values))]
    return []


def _comparison(name: str, operator: str, value: pa.Scalar | None) -> list[ColumnTest]:
    return [] if value is None else [ColumnTest(name, operator, (value,))]


def _literal(parent: pl.Expr, tree: Any) -> pa.Scalar | None:
    """Polars evaluates the operand, since its JSON does not keep every value."""
    if "Literal" not in tree:
        return None
    # Two operands can have one tree, as the infinities do.
    operands = [operand for operand in parent.meta.pop() if _tree(operand) == tree]
    if len(operands) != 1:
        return None
    values = pl.select(operands[0]).to_series()
    return values.to_arrow()[0] if len(values) == 1 and not values.dtype.is_object() else None


def _tree(expression: pl.Expr) -> Any:
    """None for an expression that has no JSON, such as one that calls Python."""
    try:
        return json.loads(expression.meta.serialize(format="json"))
    except pl.exceptions.PolarsError:
        return None
