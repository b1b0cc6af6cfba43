"""What metadata says about a source's rows."""

from __future__ import annotations

from collections.abc import Callable, Iterable
from datetime import date, datetime
from decimal import Decimal
from typing import TypeAlias

from lakelet import _core
from lakelet.checks import CoreRule, NotNull, Range, Unique, core_rule
from lakelet.errors import InvalidInputError

Fact: TypeAlias = NotNull | Range | Unique


def fact_tuple(facts: Fact | Iterable[Fact]) -> tuple[Fact, ...]:
    """Takes one fact or any number."""
    listed = tuple(facts) if isinstance(facts, Iterable) and not isinstance(facts, str) else (facts,)
    checked = tuple(fact for fact in listed if isinstance(fact, Fact))
    if len(checked) < len(listed):
        wrong = next(fact for fact in listed if not isinstance(fact, Fact))
        raise InvalidInputError(f"{wrong!r} is not a fact", "give ll.NotNull, ll.Range or ll.Unique")
    return checked


def to_core(facts: Fact | Iterable[Fact]) -> list[CoreRule]:
    """Gives the facts as the C++ API takes them."""
    return [core_rule(fact) for fact in fact_tuple(facts)]


def from_core(fact: _core.NotNull | _core.Range | _core.Unique) -> Fact:
    """The other way, for one."""
    if isinstance(fact, _core.NotNull):
        return NotNull(fact.column)
    if isinstance(fact, _core.Unique):
        return Unique(*fact.columns)
    return Range(fact.column, _bound(fact.low), _bound(fact.high))


_PARSERS: dict[str, Callable[[str], object]] = {
    "DATE": date.fromisoformat,
    "DECIMAL": Decimal,
    "DOUBLE": float,
    "TIMESTAMP": datetime.fromisoformat,
    "TIMESTAMPTZ": datetime.fromisoformat,
    "TIMESTAMP WITH TIME ZONE": datetime.fromisoformat,
}


def _bound(bound: object) -> object:
    """Gives a bound of the C++ API as a Python value. One that Python's types cannot hold stays text."""
    if not isinstance(bound, tuple):
        return bound
    text, sql_type = bound
    try:
        return (int if sql_type.endswith(("INT", "INTEGER")) else _PARSERS.get(sql_type.partition("(")[0], str))(text)
    except (ValueError, ArithmeticError):
        return text
