"""Measures how many bytes TPC-H's queries add to one lake that holds them all as views."""

from collections.abc import Sequence

import baseline
import lake_calls
import tpch
from answers import check_answer
from baseline import ChangedTables
from lake_process import LakeProcess
from running import announce
from scratch import scratch_folder
from tpch_changes import order_changes, supplier_changes, supply_changes


def measure_added_bytes(queries: Sequence[int], scale: float) -> int:
    """Counts all that the lake has grown by: the views' state, their rows, and any index that was made for them.

    One round of each kind of change comes first, so that state which only a refresh makes counts too.
    """
    announce(f"building {len(queries)} views in one lake at scale {scale:g}")
    files = tpch.table_files(scale)
    views = {f"q{number}": tpch.query_text(number) for number in queries}
    changes = [*order_changes(files, 1, scattered=True), *supply_changes(files, 1), *supplier_changes(files, 1)]
    with scratch_folder("together") as folder:
        tables = ChangedTables(files, changes, folder / "duckdb")
        expected = baseline.answers(tables.database, views)
        tables.release_memory()
    with scratch_folder("together") as folder, LakeProcess(folder / "lake") as lake:
        lake.call(lake_calls.load, files, tpch.PRIMARY_KEYS)
        table_bytes = lake.call(lake_calls.live_bytes)
        for view, query in views.items():
            lake.call(lake_calls.build, view, query)
        for change in changes:
            lake.call(lake_calls.write, change)
        lake.refresh_incrementally()
        for view, rows in expected.items():
            check_answer(f"in one lake with the others, {view}", lake.call(lake_calls.rows, view), rows)
        return lake.call(lake_calls.live_bytes) - table_bytes
