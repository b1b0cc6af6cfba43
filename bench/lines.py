"""A line of the benchmarks' result: one figure, held to its target."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal

from text_table import format_table


class WrongAnswer(Exception):
    """Lakelet and what it is compared with disagree, or Lakelet failed."""


@dataclass(frozen=True)
class Line:
    """`figure` is None if it could not be measured. `notes` give the measurements behind it, or the reason."""

    work: str
    figure: float | None
    bound: Literal["at least", "at most"]
    target: float
    notes: tuple[str, ...] = ()
    unit: str = "×"

    @property
    def is_met(self) -> bool:
        if self.figure is None:
            return False
        return self.figure >= self.target if self.bound == "at least" else self.figure <= self.target


def format_lines(lines: Sequence[Line]) -> str:
    """Gives the verdicts, and then the notes."""
    notes = []
    for line in lines:
        if line.notes:
            notes += [f"{line.work}:", *(f"  {note}" for note in line.notes)]
    return "\n".join([format_verdicts(lines), "", *notes]).rstrip()


def format_verdicts(lines: Sequence[Line]) -> str:
    rows = [[line.work, _figure(line), f"{line.bound} {line.target:g}{line.unit}", _verdict(line)] for line in lines]
    return format_table(["Work", "Figure", "Target", ""], rows)


def _figure(line: Line) -> str:
    if line.figure is None:
        return ""
    decimals = sum(line.figure < limit for limit in (1, 10, 100))
    return f"{line.figure:,.{decimals}f}{line.unit}"


def _verdict(line: Line) -> str:
    if line.figure is None:
        return "not measured"
    return "met" if line.is_met else "MISSED"
