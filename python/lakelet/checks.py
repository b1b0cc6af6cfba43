"""What must be true of the rows of a view or a source."""

from __future__ import annotations

from collections.abc import Iterable
from dataclasses import dataclass, field
from typing import Any, Literal, TypeAlias

from lakelet import _core
from lakelet.errors import InvalidInputError
from lakelet.filters import to_literals

OnFail: TypeAlias = Literal["error", "warn"]


@dataclass(frozen=True)
class _Rule:
    """With `on_fail="warn"`, rows that fail are committed, and the report counts them."""

    on_fail: OnFail = field(default="error", kw_only=True, repr=False)

    def _validate(self, *texts: object) -> None:
        kind = type(self).__name__
        if not texts or not all(isinstance(text, str) for text in texts):
            raise InvalidInputError(f"{kind} was given {list(texts)!r}", "give each name or expression as a string")
        if self.on_fail not in ("error", "warn"):
            raise InvalidInputError(f"on_fail of {kind} is {self.on_fail!r}", 'use "error" or "warn"')


@dataclass(frozen=True)
class NotNull(_Rule):
    """The column has no NULL."""

    column: str

    def __post_init__(self) -> None:
        self._validate(self.column)


@dataclass(frozen=True)
class Range(_Rule):
    """Each value but NULL lies between the bounds, which are included. A bound of None is open."""

    column: str
    low: Any = None
    high: Any = None

    def __post_init__(self) -> None:
        self._validate(self.column)


@dataclass(frozen=True, init=False, repr=False)
class Unique(_Rule):
    """No two rows are equal in all these columns. Rows with a NULL in one of them do not count."""

    columns: tuple[str, ...]

    def __init__(self, *columns: str, on_fail: OnFail = "error") -> None:
        object.__setattr__(self, "columns", columns)
        object.__setattr__(self, "on_fail", on_fail)
        self._validate(*columns)

    def __repr__(self) -> str:
        return f"Unique({', '.join(map(repr, self.columns))})"


@dataclass(frozen=True)
class Accepted(_Rule):
    """Each value but NULL is one of `values`."""

    column: str
    values: Iterable[Any]

    def __post_init__(self) -> None:
        self._validate(self.column)
        if isinstance(self.values, str | bytes) or not isinstance(self.values, Iterable):
            raise InvalidInputError(f"the values of Accepted are {self.values!r}", "give a list of them")
        object.__setattr__(self, "values", tuple(self.values))


@dataclass(frozen=True)
class References(_Rule):
    """Each value but NULL is in another table's column, which `to` names, as in "regions.name"."""

    column: str
    to: str

    def __post_init__(self) -> None:
        self._validate(self.column, self.to)


@dataclass(frozen=True)
class Expression(_Rule):
    """No row makes this SQL condition false. As in a CHECK constraint, NULL passes."""

    sql: str

    def __post_init__(self) -> None:
        self._validate(self.sql)


Check: TypeAlias = NotNull | Range | Unique | Accepted | References | Expression
CoreRule: TypeAlias = _core.NotNull | _core.Range | _core.Unique | _core.Accepted | _core.References | _core.Expression


def to_core(checks: Check | Iterable[Check]) -> list[tuple[CoreRule, bool]]:
    """Takes one check or any number, and gives the rule of each and whether it only warns."""
    listed = checks if isinstance(checks, Iterable) and not isinstance(checks, str) else [checks]
    return [(core_rule(check), check.on_fail == "warn") for check in listed]


def core_rule(check: object) -> CoreRule:
    """Gives the rule as the C++ API takes it."""
    match check:
        case NotNull(column):
            return _core.NotNull(column)
        case Unique():
            return _core.Unique(check.columns)
        case Range(column, low, high):
            return _core.Range(column, *(to_literals({column: bound})[column] for bound in (low, high)))
        case Accepted(column, values):
            return _core.Accepted(column, [to_literals({column: value})[column] for value in values])
        case References(column, to):
            return _core.References(column, to)
        case Expression(sql):
            return _core.Expression(sql)
    hint = "give ll.NotNull, ll.Range, ll.Unique, ll.Accepted, ll.References or ll.Expression"
    raise InvalidInputError(f"{check!r} is not a check", hint)
