"""How SQLAlchemy's own types pass values to the driver and take them from it, where the defaults do not fit."""

from __future__ import annotations

from collections.abc import Callable
from datetime import date, datetime, time, timedelta
from decimal import Decimal
from typing import Any, TypeAlias

import pyarrow as pa
from sqlalchemy import types
from sqlalchemy.engine import Dialect
from sqlalchemy.sql.sqltypes import _AbstractInterval
from sqlalchemy.sql.type_api import NativeForEmulated

_Processor: TypeAlias = Callable[[Any], Any]


def _number_processor(as_decimal: bool, scale: int, column_type: object) -> _Processor | None:
    """A query's column may have another type than SQLAlchemy expects: a quotient of decimals is a DOUBLE."""
    is_float = isinstance(column_type, pa.DataType) and pa.types.is_floating(column_type)
    if not as_decimal:
        return None if is_float else lambda value: None if value is None else float(value)
    return lambda value: None if value is None else Decimal(f"{value:.{scale}f}" if is_float else value)


class _Numeric(types.Numeric[Any]):
    def bind_processor(self, dialect: Dialect) -> None:
        return None

    def result_processor(self, dialect: Dialect, coltype: object) -> _Processor | None:
        return _number_processor(self.asdecimal, self._effective_decimal_return_scale, coltype)


class _Float(types.Float[Any]):
    def result_processor(self, dialect: Dialect, coltype: object) -> _Processor | None:
        return _number_processor(self.asdecimal, self._effective_decimal_return_scale, coltype)


class _Interval(NativeForEmulated, _AbstractInterval):
    """SQLAlchemy would store an interval as a time after 1970."""

    __visit_name__ = "INTERVAL"

    @classmethod
    def adapt_emulated_to_native(cls, impl: Any, **options: Any) -> _Interval:
        return cls()

    @property
    def _type_affinity(self) -> type[types.Interval]:
        return types.Interval

    @property
    def python_type(self) -> type[timedelta]:
        return timedelta

    def literal_processor(self, dialect: Dialect) -> _Processor:
        return lambda span: f"INTERVAL '{span.days} days {span.seconds} seconds {span.microseconds} microseconds'"


def _moment_literal(value: date | time) -> str:
    """Bare text would stay text wherever nothing else gives it a type."""
    name = "TIMESTAMP" if isinstance(value, datetime) else "DATE" if isinstance(value, date) else "TIME"
    return f"{name}{'TZ' if getattr(value, 'tzinfo', None) else ''} '{value}'"


class _DateTime(types.DateTime):
    def literal_processor(self, dialect: Dialect) -> _Processor:
        return _moment_literal


class _Date(types.Date):
    def literal_processor(self, dialect: Dialect) -> _Processor:
        return lambda value: _moment_literal(value.date() if isinstance(value, datetime) else value)


class _Time(types.Time):
    @property
    def render_bind_cast(self) -> bool:  # type: ignore[override]
        """Arrow has no time with an offset, so one arrives as text."""
        return self.timezone

    def literal_processor(self, dialect: Dialect) -> _Processor:
        return _moment_literal


class _Binary(types.LargeBinary):
    def literal_processor(self, dialect: Dialect) -> _Processor:
        return lambda value: f"unhex('{bytes(value).hex()}')"


class _Array(types.ARRAY[Any]):
    """SQLAlchemy's own ARRAY leaves its items as they are."""

    def bind_processor(self, dialect: Dialect) -> _Processor:
        return self._for_items(self.item_type.dialect_impl(dialect).bind_processor(dialect), list)

    def result_processor(self, dialect: Dialect, coltype: object) -> _Processor:
        while hasattr(coltype, "value_type") and not pa.types.is_dictionary(coltype):
            coltype = coltype.value_type
        item = self.item_type.dialect_impl(dialect).result_processor(dialect, coltype)
        return self._for_items(item, tuple if self.as_tuple else list)

    def _for_items(self, item: _Processor | None, collect: Callable[[Any], Any]) -> _Processor:
        def process(value: Any, depth: int = self.dimensions or 1) -> Any:
            if depth == 0:
                return value if item is None else item(value)
            return None if value is None else collect(process(part, depth - 1) for part in value)

        return process


def _json_path(*steps: int | str) -> str:
    # A JSONPath cannot name these keys, even in quotes. A JSON pointer can, but it cannot count from the end.
    if {"", "*", "**"} & set(steps):
        if any(isinstance(step, int) and step < 0 for step in steps):
            raise ValueError(f"the JSON path {steps} cannot have a negative index\nhint: take one step at a time")
        return "".join("/" + str(step).replace("~", "~0").replace("/", "~1") for step in steps)
    escaped = (step if isinstance(step, int) else step.replace("\\", "\\\\").replace('"', '\\"') for step in steps)
    return "$" + "".join(f"[{step}]" if isinstance(step, int) else f'."{step}"' for step in escaped)


class _JsonSteps(types.JSON.JSONElementType):
    """Passes a key, an index or a tuple of them as one path."""

    def bind_processor(self, dialect: Dialect) -> _Processor:
        return lambda steps: _json_path(*steps) if isinstance(steps, tuple | list) else _json_path(steps)

    def literal_processor(self, dialect: Dialect) -> _Processor:
        to_path, quote = self.bind_processor(dialect), self.string_literal_processor(dialect)
        assert quote is not None
        return lambda steps: quote(to_path(steps))


class _JsonIndex(_JsonSteps, types.JSON.JSONIndexType):
    pass


class _JsonPath(_JsonSteps, types.JSON.JSONPathType):
    pass


IMPLEMENTATIONS: dict[type[types.TypeEngine[Any]], type[types.TypeEngine[Any]]] = {
    types.ARRAY: _Array,
    types.Date: _Date,
    types.DateTime: _DateTime,
    types.Float: _Float,
    types.Interval: _Interval,
    types.JSON.JSONIndexType: _JsonIndex,
    types.JSON.JSONPathType: _JsonPath,
    types.LargeBinary: _Binary,
    types.Numeric: _Numeric,
    types.Time: _Time,
}
