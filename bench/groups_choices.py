"""Times `auto` beside an incremental refresh and a rebuild, for views over large groups and changes of several kinds.

A lake holds the query twice, as an incremental and an automatic view, and has been through a few ordinary rounds. Each
change is written to a hard-link copy of it, and each try refreshes one view in a newly opened copy of the result.
"""

import os
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from statistics import median

import lake_calls
import pyarrow as pa
from answers import check_answer
from baseline import ChangedTables
from change import Change
from groups_events import PRIMARY_KEYS, VIEWS, Events
from lake_process import MEMORY_LIMIT, start_engine
from lines import WrongAnswer
from running import announce
from scratch import copy_of_lake, scratch_folder
from table_worker import timed

import lakelet as ll

EARLIER_ROUNDS = 3
# A way whose first try takes this long gets no others.
_ENOUGH_SECONDS = 1


@dataclass(frozen=True)
class Choice:
    """The median seconds of each way to bring `view` up to date after `change`."""

    view: str
    change: str
    incremental: float
    rebuild: float
    auto: float
    auto_mode: str

    @property
    def auto_cost(self) -> float:
        return self.auto / min(self.incremental, self.rebuild)


def measure_choices(view: str, rows: int, tries: int) -> list[Choice]:
    announce(f"measuring auto for {view}")
    events, query, deletes = Events(rows), VIEWS[view].query, VIEWS[view].deletes
    with scratch_folder("groups") as folder:
        files = events.write(folder / "given")
        tables = ChangedTables(files, [events.round(deletes=deletes) for _ in range(EARLIER_ROUNDS)], folder / "duckdb")
        with ll.open(folder / "built", memory_limit=MEMORY_LIMIT) as lake:
            lake_calls.load(lake, files, PRIMARY_KEYS)
            _build(lake, query, tables.changes)
        changes = {
            "a round": events.round(deletes=deletes),
            "rows at the start": events.backfill(),
            "5% replaced": events.replacement(rows // 20),
            "75% replaced": events.replacement(rows * 3 // 4),
        }
        choices = []
        for name, change in changes.items():
            (expected,) = tables.answers_after([change], [query])
            with copy_of_lake(folder / "built") as written:
                with ll.open(written, memory_limit=MEMORY_LIMIT) as lake:
                    lake_calls.write(lake, change)
                choices.append(_compare_ways(view, name, written, expected, tries))
        tables.release_memory()
    return choices


def _build(lake: ll.Lake, query: str, rounds: Sequence[Change]) -> None:
    lake.create_view("incremental", query, refresh="incremental")
    lake.create_view("auto", query, refresh="auto")
    for change in rounds:
        lake_calls.write(lake, change)
        # One at a time, so that the costs that `auto` remembers are its own.
        lake.refresh("incremental")
        lake.refresh("auto")


def _compare_ways(view: str, change: str, written: Path, expected: pa.Table, tries: int) -> Choice:
    samples: dict[str, list[tuple[float, str]]] = {"incremental": [], "full": [], "auto": []}
    os.sync()
    for _ in range(tries):
        for way, taken in samples.items():
            if not taken or taken[0][0] < _ENOUGH_SECONDS:
                taken.append(_refresh(f"{view} ({change}, {way})", written, way, expected))
    incremental, rebuild, auto = (median(seconds for seconds, _ in taken) for taken in samples.values())
    modes = " or ".join(sorted({mode for _, mode in samples["auto"]}))
    return Choice(view, change, incremental, rebuild, auto, modes)


def _refresh(name: str, written: Path, way: str, expected: pa.Table) -> tuple[float, str]:
    view = "auto" if way == "auto" else "incremental"
    with copy_of_lake(written) as folder, ll.open(folder, memory_limit=MEMORY_LIMIT) as lake:
        start_engine(lake)
        seconds, report = timed(lambda: lake.refresh(view, full=way == "full"))
        done = report.views[view]
        if way not in ("auto", done.mode):
            raise WrongAnswer(f"a refresh of {name} was {done.mode}: {done.reason}")
        check_answer(name, lake_calls.rows(lake, view), expected)
    return seconds, done.mode
