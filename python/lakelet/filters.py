"""Filters, and the values in them, in the forms that the C++ API takes."""

from collections.abc import Iterable, Mapping
from datetime import date, datetime, time, timedelta
from decimal import Decimal
from typing import Any, TypeAlias
from uuid import UUID

from lakelet import _core
from lakelet.errors import InvalidInputError


class AllOf(list[tuple[str, Any]]):
    """Like the items of a filter's dict, but it may have several for one column."""


Filter: TypeAlias = str | Mapping[str, Any] | AllOf

_Literal: TypeAlias = bool | int | float | str | _core.TypedText | None


def to_filter(filter: Filter | None) -> str | list[_core.Condition] | None:
    """A dict maps a column to a value, or to `(operator, value)`."""
    if isinstance(filter, str | None):
        return filter
    if isinstance(filter, AllOf):
        return [_condition(column, test) for column, test in filter]
    if not isinstance(filter, Mapping):
        hint = 'give SQL text, such as "amount > 10", or a dict, such as {"amount": (">", 10)}'
        raise InvalidInputError(f"filter is a {type(filter).__name__}", hint)
    return [_condition(str(column), test) for column, test in filter.items()]


def to_literals(values: Mapping[str, Any] | None) -> dict[str, _Literal]:
    """Gives the values of a dict of columns."""
    if not isinstance(values, Mapping | None):
        raise InvalidInputError(f"partition_values is a {type(values).__name__}", "give a dict of values by column")
    return {column: _literal(column, value) for column, value in (values or {}).items()}


def _condition(column: str, test: object) -> _core.Condition:
    if not isinstance(test, tuple | list):
        return _core.Condition(column, "==", [_literal(column, test)])
    if len(test) != 2 or not isinstance(test[0], str):
        hint = 'give a value, or an operator and a value, such as ("in", [1, 2])'
        raise InvalidInputError(f"the filter on {column} is {test!r}", hint)
    operator, operand = test
    if operator not in ("in", "not_in", "between"):
        return _core.Condition(column, operator, [_literal(column, operand)])
    if isinstance(operand, str | bytes | Mapping) or not isinstance(operand, Iterable):
        raise InvalidInputError(f"the filter on {column} gives {operator} the value {operand!r}", "give it a list")
    return _core.Condition(column, operator, [_literal(column, value) for value in operand])


def _literal(column: str, value: Any) -> _Literal:
    if hasattr(value, "as_py"):
        value = value.as_py()
    if type(value).__module__ == "numpy" and value.ndim == 0:
        if value.dtype.kind == "M":
            return _core.TypedText(str(value), "TIMESTAMP_NS" if value.dtype == "datetime64[ns]" else "TIMESTAMP")
        value = value.astype("timedelta64[us]").item() if value.dtype.kind == "m" else value.item()
    match value:
        case None | bool() | float() | str():
            return value
        case int() if -(2**63) <= value < 2**63:
            return int(value)
        case int():
            return _core.TypedText(str(value), "HUGEINT" if value < 2**127 else "UHUGEINT")
        case Decimal() if value.is_finite():
            whole, _, fraction = f"{value.copy_abs():f}".partition(".")
            width = max(len(whole.lstrip("0")) + len(fraction), 1)
            return _core.TypedText(f"{value:f}", f"DECIMAL({width}, {len(fraction)})")
        case datetime():
            naive = "TIMESTAMP_NS" if getattr(value, "nanosecond", 0) else "TIMESTAMP"
            return _core.TypedText(value.isoformat(), naive if value.tzinfo is None else "TIMESTAMPTZ")
        case date():
            return _core.TypedText(value.isoformat(), "DATE")
        case time():
            return _core.TypedText(value.isoformat(), "TIME" if value.tzinfo is None else "TIMETZ")
        case timedelta():
            return _core.TypedText(f"{value // timedelta(microseconds=1)} microseconds", "INTERVAL")
        case bytes():
            return _core.TypedText("".join(f"\\x{byte:02X}" for byte in value), "BLOB")
        case UUID():
            return _core.TypedText(str(value), "UUID")
    raise InvalidInputError(f"the value {value!r} for {column} has no type in SQL", "write the filter as SQL text")
