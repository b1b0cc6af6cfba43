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
    rows = [[line.work, _figure(line), f"{line.bound} {line.target:g}{line.unit}", _verdict(line)] for line in lines]
    notes = [f"{line.work}: {note}" for line in lines for note in line.notes]
    return "\n".join([format_table(["Work", "Figure", "Target", ""], rows), "", *notes]).rstrip()


def _figure(line: Line) -> str:
    return "" if line.figure is None else f"{line.figure:,.{2 if line.figure < 10 else 0}f}{line.unit}"


def _verdict(line: Line) -> str:
    if line.figure is None:
        return "not measured"
    return "met" if line.is_met else "MISSED"
