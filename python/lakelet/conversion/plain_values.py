"""Turns the scalars of NumPy and pandas into Python's own, so that one conversion serves dicts and frames."""

import sys
from collections.abc import Callable
from datetime import date, datetime
from typing import Any


def plain_values(values: list[Any], kinds: set[type]) -> list[Any]:
    """`kinds` are the types of the values. Gives the same list if none of them needs converting."""
    converters = {kind: convert for kind in kinds if (convert := _converter(kind))}
    if not converters:
        return values
    return [converters[type(value)](value) if type(value) in converters else value for value in values]


def _converter(kind: type) -> Callable[[Any], Any] | None:
    # A module that nobody has imported has no instances.
    if numpy := sys.modules.get("numpy"):
        if issubclass(kind, numpy.ndarray):
            return list
        if issubclass(kind, numpy.datetime64 | numpy.timedelta64):
            return _numpy_time
        if issubclass(kind, numpy.generic):
            return lambda value: value.item()
    if pandas := sys.modules.get("pandas"):
        if kind in (type(pandas.NA), type(pandas.NaT)):
            return lambda _: None
        if issubclass(kind, pandas.Period):
            return _period_start
        if issubclass(kind, pandas.Interval):
            return lambda value: {"left": value.left, "right": value.right, "closed": value.closed}
    return None


def _numpy_time(value: Any) -> Any:
    """NumPy gives a bare number for what Python's types cannot hold, such as nanoseconds. PyArrow reads those."""
    item = value.item()
    return value if isinstance(item, int) else item


def _period_start(period: Any) -> date | datetime:
    is_short = period.freq.name.lower() in ("h", "bh", "min", "s", "ms", "us", "ns")
    start: datetime = period.start_time
    return start if is_short else start.date()
