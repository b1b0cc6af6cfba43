"""Marks the functions in a project's `models/*.py` that are steps."""

from __future__ import annotations

import sys
from collections.abc import Callable, Sequence
from contextvars import ContextVar
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, TypeVar, overload

from lakelet._arguments import name_list
from lakelet.errors import InvalidInputError

if TYPE_CHECKING:
    from lakelet.run import Run

_Work = TypeVar("_Work", bound="Callable[[Run], object]")


@dataclass(frozen=True)
class MarkedStep:
    """A function that `step` has decorated, with the arguments that `step` was given."""

    name: str
    reads: list[str]
    writes: list[str]
    function: Callable[[Run], object]
    place: tuple[Path, int]
    """The file and line of the statement at the top of a module that marked it."""


marked_steps: ContextVar[list[MarkedStep]] = ContextVar("marked_steps")
"""Gathers them while a project's files are loaded."""


@overload
def step(function: _Work, /) -> _Work: ...
@overload
def step(
    *, reads: str | Sequence[str] = (), writes: str | Sequence[str] = (), name: str | None = None
) -> Callable[[_Work], _Work]: ...
def step(
    function: _Work | None = None,
    /,
    *,
    reads: str | Sequence[str] = (),
    writes: str | Sequence[str] = (),
    name: str | None = None,
) -> _Work | Callable[[_Work], _Work]:
    """Marks a function that takes a `Run` as a step of `lakelet run`. It stays a plain function, which tests can call.

    Args:
        function: For use without parentheses.
        reads: The tables, sources and views that it reads. It runs after them, and only if one of them or its own code
            has changed. With none, it runs every time.
        writes: The tables that it writes. It may read those too.
        name: Under which the lake remembers how far it has read. By default, the function's.
    """
    inputs, outputs = name_list(reads), name_list(writes)
    for given in (*inputs, *outputs, name or ""):
        if not isinstance(given, str):
            raise InvalidInputError(f"{given!r} is not a name", "give reads, writes and name as text")

    def mark(work: _Work) -> _Work:
        if not callable(work):
            raise InvalidInputError(f"{work!r} is not a function", "write @ll.step(reads=[...], writes=[...])")
        marked_steps.get([]).append(MarkedStep(name or work.__name__, inputs, outputs, work, _module_line()))
        return work

    return mark if function is None else mark(function)


def _module_line() -> tuple[Path, int]:
    frame = sys._getframe()
    while frame.f_code.co_name != "<module>" and frame.f_back is not None:
        frame = frame.f_back
    return Path(frame.f_code.co_filename), frame.f_lineno
