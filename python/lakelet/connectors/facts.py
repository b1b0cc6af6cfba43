"""What metadata says about a source's rows; or, as checks, what must be true of them."""

from __future__ import annotations

from collections.abc import Callable, Iterable
from dataclasses import dataclass
from datetime import date, datetime
from decimal import Decimal
from typing import Any, TypeAlias

from lakelet import _core
from lakelet.errors import InvalidInputError
from lakelet.filters import to_literals


@dataclass(frozen=True)
class NotNull:
    """The column has no NULL."""

    column: str

    def __post_init__(self) -> None:
        _check_names("NotNull", [self.column])


@dataclass(frozen=True)
class Range:
    """Each value but NULL lies between the bounds, which are included. A bound of None is open."""

    column: str
    low: Any = None
    high: Any = None

    def __post_init__(self) -> None:
        _check_names("Range", [self.column])


@dataclass(frozen=True, init=False, repr=False)
class Unique:
    """No two rows are equal in all these columns. Rows with a NULL in one of them do not count."""

    columns: tuple[str, ...]

    def __init__(self, *columns: str) -> None:
        _check_names("Unique", columns)
        object.__setattr__(self, "columns", columns)

    def __repr__(self) -> str:
        return f"Unique({', '.join(map(repr, self.columns))})"


Fact: TypeAlias = NotNull | Range | Unique
_CoreFact: TypeAlias = _core.NotNull | _core.Range | _core.Unique


def fact_tuple(facts: Fact | Iterable[Fact]) -> tuple[Fact, ...]:
    """Takes one fact or any number."""
    listed = tuple(facts) if isinstance(facts, Iterable) and not isinstance(facts, str) else (facts,)
    checked = tuple(fact for fact in listed if isinstance(fact, Fact))
    if len(checked) < len(listed):
        wrong = next(fact for fact in listed if not isinstance(fact, Fact))
        raise InvalidInputError(f"{wrong!r} is not a fact or a check", "give ll.NotNull, ll.Range or ll.Unique")
    return checked


def to_core(facts: Fact | Iterable[Fact]) -> list[_CoreFact]:
    """Gives the facts as the C++ API takes them."""
    return [_to_core(fact) for fact in fact_tuple(facts)]


def from_core(fact: _CoreFact) -> Fact:
    """The other way, for one."""
    if isinstance(fact, _core.NotNull):
        return NotNull(fact.column)
    if isinstance(fact, _core.Unique):
        return Unique(*fact.columns)
    return Range(fact.column, _bound(fact.low), _bound(fact.high))


def _check_names(kind: str, names: Iterable[object]) -> None:
    if not names or not all(isinstance(name, str) for name in names):
        raise InvalidInputError(f"{kind} was given {list(names)!r} as columns", "give each column's name as a string")


def _to_core(fact: Fact) -> _CoreFact:
    if isinstance(fact, NotNull):
        return _core.NotNull(fact.column)
    if isinstance(fact, Unique):
        return _core.Unique(fact.columns)
    low, high = (to_literals({fact.column: bound})[fact.column] for bound in (fact.low, fact.high))
    return _core.Range(fact.column, low, high)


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
