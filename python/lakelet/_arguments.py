"""Turns the forms that an argument may take into the one that the C++ API takes."""

import os
import reprlib
from collections.abc import Callable, Iterable, Mapping
from datetime import date, datetime, timedelta, timezone
from functools import wraps
from operator import index
from types import FunctionType
from typing import Any, TypeAlias, TypeVar

from lakelet.errors import InvalidInputError

_Class = TypeVar("_Class", bound=type)
Paths: TypeAlias = str | os.PathLike[str] | Iterable[str | os.PathLike[str]]


def checks_types(public: _Class) -> _Class:
    """Gives a class's public methods an InvalidInputError for the bindings' complaint about an argument's type."""

    def checked(method: Callable[..., object]) -> Callable[..., object]:
        @wraps(method)
        def call(self: object, *arguments: object, **options: object) -> object:
            try:
                return method(self, *arguments, **options)
            except TypeError as error:
                if "incompatible function arguments" not in str(error):
                    raise
                given = [
                    *map(reprlib.repr, arguments),
                    *(f"{name}={reprlib.repr(one)}" for name, one in options.items()),
                ]
                message = f"{method.__qualname__}({', '.join(given)}) has an argument of the wrong type"
                raise InvalidInputError(message, f"see help(lakelet.{method.__qualname__})") from None

        return call

    for name, member in list(vars(public).items()):
        if isinstance(member, FunctionType) and not name.startswith("_"):
            setattr(public, name, checked(member))
    return public


def at_least(lowest: int, number: int, argument: str) -> int:
    """Gives `number`, unless it is below `lowest` or no whole number."""
    if isinstance(number, bool) or not hasattr(number, "__index__") or index(number) < lowest:
        raise InvalidInputError(f"{argument} is {number!r}", f"give a whole number, {lowest} or more")
    return index(number)


def revision(ref: str | int, argument: str) -> str | int:
    """Gives the name of a branch or a tag, or the number of a version."""
    return ref if isinstance(ref, str) else at_least(0, ref, argument)


def name_list(names: str | Iterable[str]) -> list[str]:
    """Reads a lone string as one name, not as its letters."""
    if isinstance(names, Mapping) or not isinstance(names, Iterable):
        raise InvalidInputError(
            f"{names!r} is not a list of names", "give one name or several; a filter is a separate argument"
        )
    return [names] if isinstance(names, str) else list(names)


def time_text(time: date | str | None) -> str | None:
    """Gives a datetime or a date as ISO 8601 text."""
    return time.isoformat() if isinstance(time, date) else time


def optional_names(names: str | Iterable[str] | None) -> list[str] | None:
    """Like `name_list`, but keeps None."""
    return None if names is None else name_list(names)


def optional_version(version: int | None) -> int | None:
    """Gives the version or None, and refuses a negative one."""
    return None if version is None else at_least(0, version, "version")


def path_list(paths: Paths) -> list[bytes]:
    """Reads a lone path as a list of one."""
    return [os.fsencode(path) for path in ([paths] if isinstance(paths, str | os.PathLike) else paths)]


def valid_text(text: str) -> str:
    """Spells out what UTF-8 cannot hold, such as the stray bytes of a file's name."""
    return text.encode(errors="backslashreplace").decode()


def microseconds(span: timedelta, argument: str) -> int:
    """Cuts a span of over 100,000 years to that, which the engine can take from any date."""
    if not isinstance(span, timedelta):
        raise InvalidInputError(f"{argument} is {span!r}", "give a datetime.timedelta")
    longest = timedelta(days=36_500_000)
    return max(min(span, longest), -longest) // timedelta(microseconds=1)


def arrival_bound(given: tuple[str, timedelta] | None) -> tuple[str, int] | None:
    """Gives the column, and the delay in microseconds."""
    if given is None:
        return None
    if not isinstance(given, tuple | list) or len(given) != 2 or not isinstance(given[0], str):
        raise InvalidInputError(f"arrives_within is {given!r}", 'write ("events.happened_at", timedelta(days=2))')
    return given[0], microseconds(given[1], "the delay of arrives_within")


def cutoff(older_than: date | timedelta | str) -> int | str:
    """Gives a time as text, or an age in microseconds."""
    if isinstance(older_than, date | str):
        return older_than if isinstance(older_than, str) else older_than.isoformat()
    return microseconds(older_than, "older_than")


def converted(fields: dict[str, Any], name: str, convert: Callable[[Any], object]) -> dict[str, Any]:
    """Gives the fields of a result, with one of them in the form that Python has for it."""
    return fields | {name: convert(fields[name])}


def time_at(microseconds_since_1970: int) -> datetime:
    """Gives a time of the C++ API as a datetime in UTC."""
    return datetime(1970, 1, 1, tzinfo=timezone.utc) + timedelta(microseconds=microseconds_since_1970)
