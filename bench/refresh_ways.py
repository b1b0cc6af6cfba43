"""Times the three ways to bring a view up to date: an incremental refresh, a rebuild, and the choice of `auto`.

A lake holds the query twice, as an incremental and an automatic view. Each try refreshes one of them in a newly opened
hard-link copy of that lake. The ways take turns, so that a slow spell of the machine falls on them all.
"""

import os
from collections.abc import Callable, Sequence
from pathlib import Path
from statistics import median
from typing import NamedTuple

import lake_calls
import pyarrow as pa
from answers import check_answer
from lake_process import MEMORY_LIMIT, start_engine
from lines import WrongAnswer
from scratch import copy_of_lake
from table_worker import timed

import lakelet as ll

# Each way, and what its report may say.
_MODES = {"incremental": ("incremental",), "rebuilt": ("full",), "auto": ("incremental", "full")}


class Ways(NamedTuple):
    """The median seconds of each way, and what `auto` chose."""

    incremental: float
    rebuild: float
    auto: float
    auto_mode: str


def create_views(lake: ll.Lake, query: str) -> None:
    lake.create_view("incremental", query, refresh="incremental")
    lake.create_view("auto", query, refresh="auto")


def time_ways(case: str, written: Path, expected: pa.Table, wants_try: Callable[[Sequence[float]], bool]) -> Ways:
    """`wants_try` gets the seconds of a way's tries so far, and says whether it gets another."""
    seconds: dict[str, list[float]] = {way: [] for way in _MODES}
    auto_modes = set()
    os.sync()
    while ways := [way for way, tries in seconds.items() if not tries or wants_try(tries)]:
        for way in ways:
            elapsed, mode = _refresh(f"{case}, the {way} view", written, way, expected)
            seconds[way].append(elapsed)
            if way == "auto":
                auto_modes.add(mode)
    incremental, rebuild, auto = map(median, seconds.values())
    return Ways(incremental, rebuild, auto, " or ".join(sorted(auto_modes)))


def _refresh(name: str, written: Path, way: str, expected: pa.Table) -> tuple[float, str]:
    view = "auto" if way == "auto" else "incremental"
    with copy_of_lake(written) as folder, ll.open(folder, memory_limit=MEMORY_LIMIT) as lake:
        start_engine(lake)
        seconds, report = timed(lambda: lake.refresh(view, full=way == "rebuilt"))
        done = report.views[view]
        if done.mode not in _MODES[way]:
            raise WrongAnswer(f"{name} had a refresh that was {done.mode}: {done.reason}")
        check_answer(name, lake_calls.rows(lake, view), expected)
    return seconds, done.mode
