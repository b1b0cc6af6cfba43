"""Times `auto` beside an incremental refresh and a rebuild, for views over large groups and changes of several kinds.

The lake has been through a few ordinary rounds, and each change is written to a hard-link copy of it.
"""

from collections.abc import Sequence
from dataclasses import dataclass

import lake_calls
from baseline import ChangedTables
from change import Change
from groups_events import PRIMARY_KEYS, VIEWS, Events
from lake_process import MEMORY_LIMIT
from refresh_ways import create_views, time_ways
from running import announce
from scratch import copy_of_lake, scratch_folder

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
    def wants_try(seconds: Sequence[float]) -> bool:
        return len(seconds) < tries and seconds[0] < _ENOUGH_SECONDS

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
                choices.append(Choice(view, name, *time_ways(f"in {view} ({name})", written, expected, wants_try)))
        tables.release_memory()
    return choices


def _build(lake: ll.Lake, query: str, rounds: Sequence[Change]) -> None:
    create_views(lake, query)
    for change in rounds:
        lake_calls.write(lake, change)
        # One at a time, so that the costs that `auto` remembers are its own.
        lake.refresh("incremental")
        lake.refresh("auto")
