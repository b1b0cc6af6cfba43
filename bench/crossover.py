"""Measures refresh time against the size of the change and of the table, to show where recomputing wins.

Exits with 1 on a wrong answer, or a missed target at the default sizes.
"""

import argparse
import sys
from collections.abc import Sequence
from functools import partial
from pathlib import Path

from crossover_chart import draw_chart
from crossover_points import Point, measure_points
from lines import Line
from running import run_alone
from text_table import duration_text, format_table, ratio_text

FULL_ROWS = (100_000, 1_000_000, 10_000_000)

_FEWEST_ROWS = 100
# A quicker refresh stays incremental whatever a rebuild would take.
_QUICK_SECONDS = 0.1


def measure_lines(table_rows: Sequence[int], chart: Path | None) -> list[Line]:
    points = [point for rows in sorted(set(table_rows)) for point in measure_points(rows)]
    print(
        "A join plus aggregate, after a commit that deletes random orders and inserts as many.\n"
        "A refresh is the first in a newly opened lake: the median of three or five tries, or one if it is slow.\n"
        "DuckDB recomputes warm from compact Parquet files, and stores nothing.\n"
    )
    headings = [
        "rows",
        "replaced",
        "incremental",
        "rebuild\nwith state",
        "auto",
        "DuckDB",
        "auto\nwas",
        "÷ the\nbetter",
    ]
    print(format_table(headings, list(map(_row, points))), end="\n\n")
    if chart:
        chart.write_text(draw_chart(points), encoding="utf-8")
    return [auto_line(points)]


def auto_line(points: Sequence[Point]) -> Line:
    work = 'Worst refresh="auto" ÷ the better of incremental and rebuild, from 100 ms up'
    # A run in which every refresh is quick has only those to report.
    held = [point for point in points if point.auto >= _QUICK_SECONDS] or points
    worst = max(held, key=lambda point: point.auto_cost)
    note = f"with {worst.changed:,} of {worst.rows:,} rows replaced, where it was {worst.auto_mode}"
    return Line(work, worst.auto_cost, "at most", 2, (f"{note} and took {duration_text(worst.auto)}",))


def chart_path(text: str) -> Path:
    """Refuses a path that cannot be written before anything is measured."""
    path = Path(text)
    if path.is_dir() or not path.parent.is_dir():
        raise argparse.ArgumentTypeError(f'"{text}" is not a file in an existing folder')
    return path


def _row(point: Point) -> list[str]:
    times = map(duration_text, (point.incremental, point.rebuild, point.auto, point.duckdb))
    return [f"{point.rows:,}", f"{point.changed:,}", *times, point.auto_mode, ratio_text(point.auto_cost)]


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rows", nargs="+", type=int, default=FULL_ROWS, help="table sizes (default: %(default)s)")
    parser.add_argument("--chart", type=chart_path, metavar="FILE", help="write the chart there, as SVG")
    arguments = parser.parse_args()
    if min(arguments.rows) < _FEWEST_ROWS:
        parser.error(f"--rows must be at least {_FEWEST_ROWS}")
    is_full = set(arguments.rows) <= set(FULL_ROWS)
    return run_alone(partial(measure_lines, arguments.rows, arguments.chart), is_full=is_full)


if __name__ == "__main__":
    sys.exit(main())
