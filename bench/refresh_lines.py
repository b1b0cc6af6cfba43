"""The targets of the refresh benchmark."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from statistics import geometric_mean

import tpch
from lake_process import MEMORY_LIMIT
from lines import Line
from refresh_figures import Summary
from text_table import ratio_text, size_text

FULL_ROUNDS = 50
SMALL_SCALE, LARGE_SCALE = 1, 10
DEFAULT_QUERIES = (1, 5, 6, 12, 14, 19)


def lines_of_one_run(summary: Summary) -> list[Line]:
    """Gives the lines whose targets are set for just these queries, this scale and this many rounds."""
    queries = tuple(sorted([*summary.figures, *summary.refusals]))
    if summary.rounds < FULL_ROUNDS:
        return []
    if (queries, summary.scale) == (DEFAULT_QUERIES, SMALL_SCALE):
        return _unless_refused([_speedup(summary, 5)], [summary])
    if (queries, summary.scale) == (tpch.QUERIES, SMALL_SCALE):
        return target_lines(summary, None)
    if (queries, summary.scale) == (tpch.QUERIES, LARGE_SCALE):
        return target_lines(None, summary)
    return []


def target_lines(small: Summary | None, large: Summary | None) -> list[Line]:
    """Gives the lines that the measured scales decide. A target that names no scale must hold at each."""
    summaries = [summary for summary in (small, large) if summary]
    lines = [_scattered(small, 5), _speedup(small, 25)] if small else []
    if large:
        lines += [_scattered(large, 30), _speedup(large, 180), _slowest(large)]
        lines += [_growth(small, large)] if small else []
        lines += [
            _gain("Lowest keys deleted: recompute ÷ (write + refresh)", large, "lowest_keys_speedup", 10),
            _gain("Scattered deletes: DuckDB's (write + query) ÷ (write + refresh)", large, "database_speedup", 1.5),
        ]
    lines += [
        _cost("Refresh from a new process ÷ warm", summaries, "new_process_cost", 3),
        _cost("First build ÷ recompute", summaries, "build_cost", 3.5),
    ]
    lines += [_state(large), _memory(large)] if large else []
    return _unless_refused(lines, summaries)


def _unless_refused(lines: list[Line], summaries: Sequence[Summary]) -> list[Line]:
    """A figure that leaves out a query is not the one that the target is set for."""
    refused = sorted({number for summary in summaries for number in summary.refusals})
    notes = tuple(f"q{number} cannot be incremental" for number in refused)
    return [replace(line, figure=None, notes=notes) for line in lines] if refused else lines


def _speedup(summary: Summary, target: float) -> Line:
    count = len(summary.figures) + len(summary.refusals)
    return _gain(f"Recompute ÷ refresh, geometric mean of {count}", summary, "speedup", target)


def _scattered(summary: Summary, target: float) -> Line:
    return _gain("Scattered deletes: recompute ÷ (write + refresh)", summary, "scattered_speedup", target)


def _gain(work: str, summary: Summary, name: str, target: float) -> Line:
    figure = summary.geometric_means.get(name)
    return Line(f"{work}, scale {summary.scale:g}", figure, "at least", target, _range(_by_query(summary, name)))


def _slowest(summary: Summary) -> Line:
    ratios = _by_query(summary, "speedup")
    work = f"Recompute ÷ refresh, slowest query, scale {summary.scale:g}"
    return Line(work, min(ratios.values(), default=None), "at least", 3, _range(ratios))


def _growth(small: Summary, large: Summary) -> Line:
    before, after = _by_query(small, "refresh_seconds"), _by_query(large, "refresh_seconds")
    ratios = {number: after[number] / before[number] for number in after if number in before}
    figure = geometric_mean(ratios.values()) if ratios else None
    return Line(f"Refresh at scale {large.scale:g} ÷ at scale {small.scale:g}", figure, "at most", 2, _range(ratios))


def _cost(work: str, summaries: Sequence[Summary], name: str, target: float) -> Line:
    means = {summary.scale: summary.geometric_means[name] for summary in summaries if summary.figures}
    notes = tuple(f"scale {scale:g}: a geometric mean of {ratio_text(mean)}" for scale, mean in means.items())
    scale = "the worse scale" if len(summaries) > 1 else f"scale {summaries[0].scale:g}"
    return Line(f"{work}, {scale}", max(means.values(), default=None), "at most", target, notes)


def _state(summary: Summary) -> Line:
    figure = None if summary.together_bytes is None else summary.together_bytes / 1e9
    notes = (f"in a lake each, their state adds up to {size_text(sum(_by_query(summary, 'state_bytes').values()))}",)
    work = f"State of all {len(tpch.QUERIES)} views in one lake, scale {summary.scale:g}"
    return Line(work, figure, "at most", 4, notes, unit=" GB")


def _memory(summary: Summary) -> Line:
    peaks = {number: size_bytes / 1e9 for number, size_bytes in _by_query(summary, "peak_memory_bytes").items()}
    largest = sorted(peaks, key=peaks.__getitem__)[-1:]
    notes = tuple(f"q{number}'s peak resident size, which bounds the heap from above" for number in largest)
    work = f"Peak memory with memory_limit={MEMORY_LIMIT}, scale {summary.scale:g}"
    return Line(work, max(peaks.values(), default=None), "at most", 2.5, notes, unit=" GB")


def _by_query(summary: Summary, name: str) -> dict[int, float]:
    return {number: figures[name] for number, figures in summary.figures.items() if name in figures}


def _range(ratios: Mapping[int, float]) -> tuple[str, ...]:
    ordered = [f"{ratio_text(ratios[number])} (q{number})" for number in sorted(ratios, key=ratios.__getitem__)]
    return (f"{len(ordered)} queries, from {ordered[0]} to {ordered[-1]}",) if ordered else ()
