"""Measures how the CPU time of each construct's first build and refresh grows, from N rows to ten times as many.

Exits with 1 on a wrong answer, or at the default size if a first build grows too fast or a case runs out of time.
"""

import argparse
import math
import re
import sys
from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import partial

import lake_calls
from answers import check_answer
from constructs_cases import CASES
from constructs_tables import CHANGED_ROWS, LATER, SMALL_GROUP_ROWS, Tables
from lake_process import LakeProcess
from lines import Line, WrongAnswer
from running import announce, run_alone
from scratch import copy_of_lake, scratch_folder
from text_table import duration_text, format_table, ratio_text

FULL_ROWS = 50_000
FULL_SECONDS = 20

_GROWTH = 10
# Caches and noise may double a growth. A quadratic build is about eight times over, and one of N^1.5 is 2.6 times over.
_MOST_EXCESS = 2
_FEWEST_ROWS = 2 * CHANGED_ROWS * SMALL_GROUP_ROWS
_SHAPES = {"one group": None, "small groups": SMALL_GROUP_ROWS}


@dataclass(frozen=True)
class Sample:
    """The CPU seconds of all threads, for tables of `rows`."""

    rows: int
    build_seconds: float
    refresh_seconds: float
    result_rows: int


@dataclass
class Measurement:
    """A sample for each size, unless `stopped` says who ran out of time."""

    name: str
    samples: list[Sample] = field(default_factory=list)
    stopped: str | None = None

    @property
    def excess(self) -> float:
        """The growth of the first build, divided by that of N log N or of the result, whichever is greater."""
        small, large = self.samples
        sorting = large.rows * math.log(large.rows) / (small.rows * math.log(small.rows))
        return large.build_seconds / small.build_seconds / max(sorting, large.result_rows / max(1, small.result_rows))


def measure_lines(rows: int, seconds: float, cases: Sequence[str] = tuple(CASES)) -> list[Line]:
    measurements = measure_cases(rows, seconds, cases)
    print(
        f"CPU time for tables of N = {rows:,} rows and of {_GROWTH} N, in one group and in groups of "
        f"{SMALL_GROUP_ROWS}.\nThe refresh follows {CHANGED_ROWS} inserts and {CHANGED_ROWS} deletes near the end of "
        "each table.\nThe excess is the build's growth ÷ that of N log N or of the result, whichever is greater.\n"
    )
    headings = ["case", "build\nat N", f"at {_GROWTH} N", "growth", "result's\ngrowth", "excess"]
    headings += ["refresh\nat N", f"at {_GROWTH} N", "growth"]
    print(format_table(headings, [_row(each) for each in measurements if not each.stopped]), end="\n\n")
    return [growth_line(measurements)]


def measure_cases(rows: int, seconds: float, cases: Sequence[str]) -> list[Measurement]:
    measurements = []
    with scratch_folder("constructs") as folder:
        announce(f"loading {rows:,} and {rows * _GROWTH:,} rows")
        tables = {
            (shape, size): Tables(size, group_rows, folder / f"{group_rows}-{size}")
            for shape, group_rows in _SHAPES.items()
            for size in (rows, rows * _GROWTH)
        }
        for case in dict.fromkeys(cases):
            announce(f"measuring {case}")
            # A query that does not read the group is the same in both shapes.
            for shape in _SHAPES if re.search(r"\bg\b", CASES[case].query) else ["one group"]:
                measured = Measurement(f"{case}, {shape}")
                measurements.append(measured)
                for size in (rows, rows * _GROWTH):
                    try:
                        measured.samples.append(_sample(measured.name, case, tables[shape, size], size, seconds))
                    except TimeoutError as error:
                        measured.stopped = f"{error}, at {size:,} rows"
                        break
    return measurements


def growth_line(measurements: Sequence[Measurement]) -> Line:
    stopped = [f"{measured.name}: {measured.stopped}" for measured in measurements if measured.stopped]
    finished = sorted((each for each in measurements if not each.stopped), key=lambda each: -each.excess)
    named = [measured for measured in finished if measured.excess > _MOST_EXCESS] or finished[:1]
    notes = (*stopped, *(f"{measured.name}: {ratio_text(measured.excess)}" for measured in named))
    figure = None if stopped else finished[0].excess
    return Line("Worst growth of a first build ÷ that of N log N or its result", figure, "at most", _MOST_EXCESS, notes)


def _sample(name: str, case: str, tables: Tables, rows: int, seconds: float) -> Sample:
    query = CASES[case].query
    with copy_of_lake(tables.lake) as folder, LakeProcess(folder, seconds) as lake:
        # A process's first view pays for start-up, which would flatten the growth.
        lake.call(lake_calls.build, "warm_up", "SELECT k, count(*) AS n FROM few GROUP BY k")
        build_seconds = lake.call(lake_calls.build_cpu_seconds, "measured", query)
        built = lake.call(lake_calls.rows, "measured")
        lake.call(lake_calls.write, tables.change)
        refresh_seconds, done = lake.call(lake_calls.refresh_cpu_seconds, "measured", LATER)
        refreshed = lake.call(lake_calls.rows, "measured")
    if done.mode != "incremental":
        raise WrongAnswer(f"a refresh of {name} was {done.mode}: {done.reason}")
    before, after = tables.answers(CASES[case].equivalent or query, seconds)
    check_answer(f"once built from {rows:,} rows, {name}", built, before)
    check_answer(f"once refreshed at {rows:,} rows, {name}", refreshed, after)
    return Sample(rows, build_seconds, refresh_seconds, len(built))


def _row(measured: Measurement) -> list[str]:
    small, large = measured.samples
    return [
        measured.name,
        *_growth_cells(small.build_seconds, large.build_seconds),
        ratio_text(large.result_rows / max(1, small.result_rows)),
        ratio_text(measured.excess),
        *_growth_cells(small.refresh_seconds, large.refresh_seconds),
    ]


def _growth_cells(small_seconds: float, large_seconds: float) -> list[str]:
    return [duration_text(small_seconds), duration_text(large_seconds), ratio_text(large_seconds / small_seconds)]


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.ArgumentDefaultsHelpFormatter)
    parser.add_argument("--only", nargs="+", choices=CASES, default=list(CASES), metavar="CASE", help="cases to run")
    parser.add_argument("--rows", type=int, default=FULL_ROWS, help="N, the rows of the smaller tables")
    parser.add_argument("--seconds", type=float, default=FULL_SECONDS, help="the time limit of a build or a refresh")
    arguments = parser.parse_args()
    if arguments.rows < _FEWEST_ROWS or arguments.rows % SMALL_GROUP_ROWS:
        parser.error(f"--rows must be a multiple of {SMALL_GROUP_ROWS}, and at least {_FEWEST_ROWS}")
    if not 0 < arguments.seconds < math.inf:
        parser.error("--seconds must be above 0")
    measure = partial(measure_lines, arguments.rows, arguments.seconds, arguments.only)
    return run_alone(measure, is_full=arguments.rows >= FULL_ROWS)


if __name__ == "__main__":
    sys.exit(main())
