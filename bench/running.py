"""How a benchmark shows its progress, and what decides its exit status."""

import sys
import time
from collections.abc import Callable, Sequence

from lines import Line, WrongAnswer, format_lines

_START = time.monotonic()


def announce(work: str) -> None:
    print(f"[{time.monotonic() - _START:4.0f} s] {work}", file=sys.stderr, flush=True)


def run_alone(measure: Callable[[], list[Line]], *, is_full: bool) -> int:
    """Prints one benchmark's lines, and gives the exit status."""
    try:
        lines = measure()
    except WrongAnswer as problem:
        return conclude([], [str(problem)], is_full=is_full)
    print(format_lines(lines), end="\n\n")
    return conclude(lines, [], is_full=is_full)


def conclude(lines: Sequence[Line], failures: Sequence[str], *, is_full: bool) -> int:
    """Prints the verdict, and gives the exit status. In a full run, a line that was not measured counts as missed."""
    met = sum(line.is_met for line in lines)
    if lines:
        print(f"Targets met: {met} of {len(lines)}.")
    if lines and not is_full:
        print("They are set for the full run, and this is not one: only a wrong answer fails it.")
    for failure in failures:
        print(f"FAILED: {failure}")
    return 1 if failures or (is_full and met < len(lines)) else 0
