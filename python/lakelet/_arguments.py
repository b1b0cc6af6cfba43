"""Turns the forms that an argument may take into the one that the C++ API takes."""

from collections.abc import Iterable
from datetime import date
from operator import index

from lakelet.errors import InvalidInputError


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
