"""Turns the forms that an argument may take into the one that the C++ API takes."""

import os
from collections.abc import Iterable
from datetime import date, datetime, timedelta, timezone
from operator import index
from typing import TypeAlias

from lakelet.errors import InvalidInputError

Paths: TypeAlias = str | os.PathLike[str] | Iterable[str | os.PathLike[str]]


def at_least(lowest: int, number: int, argument: str) -> int:
    """Gives `number`, unless it is below `lowest`."""
    if index(number) < lowest:
        raise InvalidInputError(f"{argument} is {number}", f"give {lowest} or more")
    return index(number)


def name_list(names: str | Iterable[str]) -> list[str]:
    """Reads a lone string as one name, not as its letters."""
    return [names] if isinstance(names, str) else list(names)


def time_text(time: date | str | None) -> str | None:
    """Gives a datetime or a date as ISO 8601 text."""
    return time.isoformat() if isinstance(time, date) else time


def optional_names(names: str | Iterable[str] | None) -> list[str] | None:
    """Like `name_list`, but keeps None."""
    return None if names is None else name_list(names)


def optional_version(version: int | None) -> int | None:
    """Refuses a negative one."""
    return None if version is None else at_least(0, version, "version")


def path_list(paths: Paths) -> list[bytes]:
    """Reads a lone path as a list of one."""
    return [os.fsencode(path) for path in ([paths] if isinstance(paths, str | os.PathLike) else paths)]


def microseconds(span: timedelta, argument: str) -> int:
    """Cuts a span of over 100,000 years to that, which the engine can take from any date."""
    if not isinstance(span, timedelta):
        raise InvalidInputError(f"{argument} is {span!r}", "give a datetime.timedelta")
    longest = timedelta(days=36_500_000)
    return max(min(span, longest), -longest) // timedelta(microseconds=1)


def cutoff(older_than: date | timedelta | str) -> int | str:
    """Gives a time as text, or an age in microseconds."""
    if isinstance(older_than, date | str):
        return older_than if isinstance(older_than, str) else older_than.isoformat()
    return microseconds(older_than, "older_than")


def time_at(microseconds_since_1970: int) -> datetime:
    """The other way: gives a time of the C++ API as a datetime in UTC."""
    return datetime(1970, 1, 1, tzinfo=timezone.utc) + timedelta(microseconds=microseconds_since_1970)
