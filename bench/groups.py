"""Measures windows, percentiles and an interval join over a few large groups, against DuckDB recomputing them.

Exits with 1 on a wrong answer, a refresh that was not incremental, or a missed target at the default sizes.
"""

import argparse
import math
import sys
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import partial
from statistics import fmean

from groups_choices import EARLIER_ROUNDS, Choice, measure_choices
from groups_events import ACCOUNTS, DELETES, INSERTS, VIEWS
from groups_rounds import Measurement, measure_views
from lines import Line
from running import run_alone
from text_table import duration_text, format_table, ratio_text, size_text


@dataclass(frozen=True)
class Sizes:
    """`auto` is measured on a table of its own size, because each change there also takes two rebuilds."""

    rows: int
    rounds: int
    auto_rows: int
    auto_tries: int


FULL = Sizes(rows=10_000_000, rounds=50, auto_rows=1_000_000, auto_tries=3)
FULL_PEER_SECONDS = 300

# A shorter refresh stays incremental by design.
_AUTO_FROM_SECONDS = 0.1
_FEWEST_AUTO_ROWS = 2000


def measure_lines(sizes: Sizes, peer_seconds: float, views: Sequence[str] = tuple(VIEWS)) -> list[Line]:
    measurements = measure_views(views, sizes.rows, sizes.rounds, peer_seconds)
    finished = [measured for measured in measurements if not measured.stopped]
    choices = [choice for each in finished for choice in measure_choices(each.view, sizes.auto_rows, sizes.auto_tries)]
    deleting = ", ".join(name for name, view in VIEWS.items() if view.deletes)
    print(
        f"{sizes.rows:,} rows in {ACCOUNTS} groups: means of {sizes.rounds} rounds, each of which adds {INSERTS:,} "
        f"rows at the end of the order.\nFor {deleting}, a round also deletes {DELETES} scattered ones.\n"
        "A refresh includes its durable commit. DuckDB recomputes from compact Parquet files: it is warmed up once,\n"
        "and then timed in up to five evenly spread rounds.\n"
    )
    headings = ["view", "result\nrows", "recompute", "refresh", "worst\nround", "rows\nread", "recompute\n÷ refresh"]
    headings += ["first\nbuild", "build ÷\nrecompute", "state"]
    print(format_table(headings, list(map(_view_row, finished))), end="\n\n")
    print(
        f"{sizes.auto_rows:,} rows, after {EARLIER_ROUNDS} rounds. A refresh is the first in a newly opened lake: "
        f"the median of {sizes.auto_tries}, or one if it is slow.\n"
    )
    headings = ["view and change", "incremental", "rebuild\nwith state", "auto", "auto\nwas", "÷ the\nbetter"]
    print(format_table(headings, list(map(_choice_row, choices))), end="\n\n")
    return target_lines(measurements, choices)


def target_lines(measurements: Sequence[Measurement], choices: Sequence[Choice]) -> list[Line]:
    refresh = Line("Recompute ÷ refresh: the slowest view over large groups", None, "at least", 20)
    build = Line("First build ÷ recompute: the slowest view over large groups", None, "at most", 10)
    auto = Line('Worst refresh="auto" ÷ the better of incremental and rebuild: large groups', None, "at most", 2)
    if stopped := tuple(f"{measured.view}: {measured.stopped}" for measured in measurements if measured.stopped):
        return [replace(line, notes=stopped) for line in (refresh, build, auto)]
    slowest = min(measurements, key=lambda measured: measured.speedup)
    costliest = max(measurements, key=lambda measured: measured.build_cost)
    if counted := [choice for choice in choices if choice.auto >= _AUTO_FROM_SECONDS]:
        worst = max(counted, key=lambda choice: choice.auto_cost)
        note = f"{worst.view}, {worst.change}, where it was {worst.auto_mode}"
        auto = replace(auto, figure=worst.auto_cost, notes=(note,))
    else:
        auto = replace(auto, notes=(f"no refresh took {duration_text(_AUTO_FROM_SECONDS)}",))
    return [
        replace(refresh, figure=slowest.speedup, notes=(slowest.view,)),
        replace(build, figure=costliest.build_cost, notes=(costliest.view,)),
        auto,
    ]


def _view_row(measured: Measurement) -> list[str]:
    refreshes = [refresh.seconds for refresh in measured.refreshes]
    return [
        measured.view,
        f"{measured.result_rows:,}",
        *map(duration_text, (fmean(measured.recompute_seconds), fmean(refreshes), max(refreshes))),
        f"{fmean(refresh.rows_read for refresh in measured.refreshes):,.0f}",
        ratio_text(measured.speedup),
        duration_text(measured.build_seconds),
        ratio_text(measured.build_cost),
        size_text(measured.state_bytes),
    ]


def _choice_row(choice: Choice) -> list[str]:
    times = map(duration_text, (choice.incremental, choice.rebuild, choice.auto))
    return [f"{choice.view}, {choice.change}", *times, choice.auto_mode, ratio_text(choice.auto_cost)]


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.ArgumentDefaultsHelpFormatter)
    parser.add_argument("--only", nargs="+", choices=VIEWS, default=list(VIEWS), help="the views to run")
    parser.add_argument("--rows", type=int, default=FULL.rows, help="the table's first rows")
    parser.add_argument("--rounds", type=int, default=FULL.rounds, help="rounds for each view")
    parser.add_argument("--auto-rows", type=int, help="the rows for measuring auto; a tenth of --rows if None")
    parser.add_argument("--peer-seconds", type=float, default=FULL_PEER_SECONDS, help="DuckDB's time for a view")
    arguments = parser.parse_args()
    if arguments.auto_rows is None:
        arguments.auto_rows = max(_FEWEST_AUTO_ROWS, arguments.rows // 10)
    if arguments.rounds < 1:
        parser.error("--rounds must be at least 1")
    if arguments.rows < arguments.rounds * DELETES:
        parser.error(f"--rows must be at least {DELETES} for each round")
    if arguments.auto_rows < _FEWEST_AUTO_ROWS:
        parser.error(f"--auto-rows must be at least {_FEWEST_AUTO_ROWS}")
    if not 0 < arguments.peer_seconds < math.inf:
        parser.error("--peer-seconds must be above 0")
    sizes = replace(FULL, rows=arguments.rows, rounds=arguments.rounds, auto_rows=arguments.auto_rows)
    is_full = sizes.rows == FULL.rows and sizes.rounds >= FULL.rounds and sizes.auto_rows >= FULL.auto_rows
    return run_alone(partial(measure_lines, sizes, arguments.peer_seconds, arguments.only), is_full=is_full)


if __name__ == "__main__":
    sys.exit(main())
