"""The means and ratios of the refresh benchmark."""

from collections.abc import Sequence
from dataclasses import dataclass
from statistics import fmean, geometric_mean

from refresh_rounds import Measurement, Rounds

RATIOS = ("speedup", "lowest_keys_speedup", "scattered_speedup", "database_speedup", "new_process_cost", "build_cost")

Figures = dict[str, float]


@dataclass(frozen=True)
class Summary:
    """`figures` and `refusals` are by query. `problems` has the wrong answers and the full refreshes.

    `together_bytes` is what the views add to one lake that holds them all, if that was measured.
    """

    scale: float
    rounds: int
    figures: dict[int, Figures]
    refusals: dict[int, str]
    geometric_means: Figures
    problems: list[str]
    together_bytes: int | None = None


def summarise(measurements: Sequence[Measurement], scale: float, rounds: int) -> Summary:
    figures = {measured.query: _figures(measured) for measured in measurements if measured.refusal is None}
    refusals = {measured.query: measured.refusal for measured in measurements if measured.refusal is not None}
    ratios = {name: [query[name] for query in figures.values() if name in query] for name in RATIOS}
    means = {name: geometric_mean(values) for name, values in ratios.items() if values}
    problems = list(dict.fromkeys(problem for measured in measurements for problem in measured.problems))
    return Summary(scale, rounds, figures, refusals, means, problems)


def _figures(measured: Measurement) -> Figures:
    refreshes = measured.scattered.refreshes
    recompute, refresh = fmean(measured.recompute_seconds), _refresh_seconds(measured.scattered)
    scattered, new_process = _round_seconds(measured.scattered), _refresh_seconds(measured.new_process)
    database = fmean(measured.database_write_seconds) + fmean(measured.database_query_seconds)
    figures = {
        "recompute_seconds": recompute,
        "refresh_seconds": refresh,
        "worst_refresh_seconds": max(each.seconds for each in refreshes),
        "speedup": recompute / refresh,
        "rows_read": fmean(each.rows_read for each in refreshes),
        "bytes_read": fmean(each.bytes_read for each in refreshes),
        "bytes_written": fmean(each.bytes_written for each in refreshes),
        "scattered_seconds": scattered,
        "scattered_speedup": recompute / scattered,
        "database_seconds": database,
        "database_speedup": database / scattered,
        "open_seconds": fmean(measured.open_seconds),
        "new_process_seconds": new_process,
        "new_process_cost": new_process / refresh,
        "build_seconds": measured.build_seconds,
        "build_cost": measured.build_seconds / recompute,
        "peak_memory_bytes": measured.peak_memory_bytes,
        "state_bytes": measured.state_bytes,
    }
    if measured.lowest_keys.refreshes:
        lowest_keys = _round_seconds(measured.lowest_keys)
        figures |= {"lowest_keys_seconds": lowest_keys, "lowest_keys_speedup": recompute / lowest_keys}
    return figures


def _refresh_seconds(rounds: Rounds) -> float:
    return fmean(refresh.seconds for refresh in rounds.refreshes)


def _round_seconds(rounds: Rounds) -> float:
    return fmean(rounds.write_seconds) + _refresh_seconds(rounds)
