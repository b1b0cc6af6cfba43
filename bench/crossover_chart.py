"""Draws refresh time against change size as SVG, with a panel for each table size. Both axes are logarithmic."""

import itertools
import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from crossover_points import Point

_LEFT, _TOP, _BOTTOM = 56, 62, 46
_PANEL_WIDTH, _PANEL_HEIGHT, _GAP = 232, 220, 28
_LEGEND_WIDTH = 780

# The background is transparent, and each colour has a contrast of at least 3 with both white and black.
_GREY, _ORANGE = "#78818c", "#cc6d14"
_SHADE = f'fill="{_ORANGE}" fill-opacity="0.16"'
# The label and the stroke of each of a Point's times. The wide band of "auto" shows which line it follows.
_SERIES = {
    "auto": ("auto", 'stroke="#1f9d6b" stroke-width="8" stroke-opacity="0.5"'),
    "incremental": ("incremental", 'stroke="#2f7fe0" stroke-width="2"'),
    "rebuild": ("rebuild with state", 'stroke="#b05fd3" stroke-width="2" stroke-dasharray="7 4"'),
    "duckdb": ("DuckDB recomputing", f'stroke="{_ORANGE}" stroke-width="2" stroke-dasharray="2 3"'),
}


@dataclass(frozen=True)
class _Axis:
    """Places the values from `low` to `high` between the coordinates `start` and `end`."""

    low: float
    high: float
    start: float
    end: float

    def place(self, value: float) -> float:
        share = math.log(value / self.low) / math.log(self.high / self.low)
        return round(self.start + share * (self.end - self.start), 1)

    def powers_of_ten(self) -> list[float]:
        exponents = range(math.floor(math.log10(self.low)), math.ceil(math.log10(self.high)) + 1)
        return [10.0**exponent for exponent in exponents if self.low <= 10.0**exponent <= self.high]


def draw_chart(points: Sequence[Point]) -> str:
    """Takes the points in order of table size, and then of change size."""
    panels = [list(panel) for _, panel in itertools.groupby(points, lambda point: point.rows)]
    times = [getattr(point, name) for point in points for name in _SERIES]
    y = _Axis(10.0 ** math.floor(math.log10(min(times))), 1.5 * max(times), _TOP + _PANEL_HEIGHT, _TOP)
    width = _LEFT + max(len(panels) * (_PANEL_WIDTH + _GAP), _LEGEND_WIDTH)
    height = _TOP + _PANEL_HEIGHT + _BOTTOM
    parts = [
        f'<svg xmlns="http://www.w3.org/2000/svg" width="{width}" height="{height}" viewBox="0 0 {width} {height}" '
        f'font-family="sans-serif" font-size="12" fill="{_GREY}" role="img">',
        "<title>Refresh time against the number of rows replaced, for each size of table</title>",
        *_legend(),
        *(_text(_LEFT - 8, y.place(seconds) + 4, _time_label(seconds), "end") for seconds in y.powers_of_ten()),
    ]
    for number, panel in enumerate(panels):
        left = _LEFT + number * (_PANEL_WIDTH + _GAP)
        parts += _panel(panel, _Axis(panel[0].changed, panel[-1].changed, left, left + _PANEL_WIDTH), y)
    return "\n".join([*parts, "</svg>", ""])


def recomputing_wins(panel: Sequence[Point]) -> list[tuple[float, float]]:
    """Gives the ranges of change size in which DuckDB's line is below the incremental one."""
    ranges: list[tuple[float, float]] = []
    for left, right in itertools.pairwise(panel):
        before, after = (math.log(point.incremental / point.duckdb) for point in (left, right))
        if before <= 0 and after <= 0:
            continue
        start, end = float(left.changed), float(right.changed)
        if before <= 0 or after <= 0:
            crossing = start * (end / start) ** (before / (before - after))
            start, end = (crossing, end) if after > 0 else (start, crossing)
        if ranges and ranges[-1][1] == start:
            start = ranges.pop()[0]
        ranges.append((start, end))
    return ranges


def _legend() -> Iterator[str]:
    left = _LEFT
    for label, stroke in _SERIES.values():
        yield f'<path d="M{left} 14h26" {stroke}/>'
        yield _text(left + 32, 18, label, "start")
        left += 52 + 7 * len(label)
    yield f'<rect x="{left}" y="7" width="26" height="14" {_SHADE}/>'
    yield _text(left + 32, 18, "recomputing wins", "start")


def _panel(panel: Sequence[Point], x: _Axis, y: _Axis) -> Iterator[str]:
    middle = (x.start + x.end) / 2
    yield f'<g font-weight="bold">{_text(middle, y.end - 10, f"Table of {panel[0].rows:,} rows")}</g>'
    for start, end in recomputing_wins(panel):
        yield f'<path d="M{x.place(start)} {y.end}H{x.place(end)}V{y.start}H{x.place(start)}z" {_SHADE}/>'
    grid = [f"M{x.place(rows)} {y.start}V{y.end}" for rows in x.powers_of_ten()]
    grid += [f"M{x.start} {y.place(seconds)}H{x.end}" for seconds in y.powers_of_ten()]
    yield f'<path d="{"".join(grid)}" stroke="{_GREY}" stroke-opacity="0.3"/>'
    yield from (_text(x.place(rows), y.start + 17, _count_label(rows)) for rows in x.powers_of_ten())
    yield _text(middle, y.start + 37, "rows replaced")
    for name, (_, stroke) in _SERIES.items():
        corners = " ".join(f"{x.place(point.changed)},{y.place(getattr(point, name))}" for point in panel)
        yield f'<polyline points="{corners}" fill="none" stroke-linejoin="round" {stroke}/>'


def _text(x: float, y: float, text: str, anchor: str = "middle") -> str:
    return f'<text x="{x:g}" y="{y:g}" text-anchor="{anchor}">{text}</text>'


def _time_label(seconds: float) -> str:
    return f"{seconds:g} s" if seconds >= 1 else f"{seconds * 1000:g} ms"


def _count_label(count: float) -> str:
    if count >= 1e6:
        return f"{count / 1e6:g}M"
    return f"{count / 1e3:g}k" if count >= 1e3 else f"{count:g}"
