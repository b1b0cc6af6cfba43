"""Measures TPC-H queries as views: rounds of a write and a refresh, with DuckDB's recomputing in between.

Nothing is loaded or built twice. Each query gets a hard-link copy of one loaded lake, which is copied again once its
view is built, and deleted after its rounds. One DuckDB database file serves all queries. DuckDB's memory is not
limited, but it is released after each query, so that it does not crowd files out of the page cache.
"""

import math
import os
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path

import baseline
import lake_calls
import pyarrow as pa
import tpch
from answers import describe_difference
from baseline import ChangedTables
from change import Change
from lake_calls import Refresh
from lake_process import LakeProcess
from running import announce
from scratch import copy_of_lake, scratch_folder
from table_worker import timed
from tpch_changes import order_changes, supplier_changes, supply_changes

import lakelet as ll

# One further round in a new process follows for each ten warm ones.
_WARM_ROUNDS_PER_NEW_PROCESS = 10


@dataclass
class Rounds:
    """A write and the refresh after it, for each round."""

    write_seconds: list[float] = field(default_factory=list)
    refreshes: list[Refresh] = field(default_factory=list)


@dataclass
class Measurement:
    """Every sample that was taken of one query.

    `refusal` says why the query cannot be incremental, and then there are none. `problems` has each wrong answer, and
    each refresh that was not incremental.
    """

    query: int
    refusal: str | None = None
    problems: list[str] = field(default_factory=list)
    scattered: Rounds = field(default_factory=Rounds)
    lowest_keys: Rounds = field(default_factory=Rounds)
    new_process: Rounds = field(default_factory=Rounds)
    open_seconds: list[float] = field(default_factory=list)
    recompute_seconds: list[float] = field(default_factory=list)
    database_write_seconds: list[float] = field(default_factory=list)
    database_query_seconds: list[float] = field(default_factory=list)
    build_seconds: float = 0
    peak_memory_bytes: int = 0
    state_bytes: int = 0


@dataclass(frozen=True)
class _Workload:
    """What a group of queries shares. `tables` has had the scattered changes, of which `rounds` are for a warm lake."""

    loaded_lake: Path
    rounds: int
    tables: ChangedTables
    lowest_key_changes: Sequence[Change] = ()
    lowest_key_answers: Mapping[int, pa.Table] = field(default_factory=dict)


def measure(queries: Sequence[int], scale: float, rounds: int) -> list[Measurement]:
    announce(f"loading TPC-H at scale {scale:g}")
    files = tpch.table_files(scale)
    of_orders = [number for number in queries if tpch.tables_read(tpch.query_text(number)) & {"orders", "lineitem"}]
    others = [number for number in queries if number not in of_orders]
    # Query 16 reads only the keys of `partsupp`, so it would not see a new quantity or cost.
    of_supplies = [number for number in others if "ps_supplycost" in tpch.query_text(number)]
    of_suppliers = [number for number in others if number not in of_supplies]
    scattered_rounds = rounds + math.ceil(rounds / _WARM_ROUNDS_PER_NEW_PROCESS)
    measurements = []
    with scratch_folder("refresh") as folder:
        with LakeProcess(folder / "loaded") as lake:
            lake.call(lake_calls.load, files, tpch.PRIMARY_KEYS)
        announce("loading and changing DuckDB's tables")
        tables = ChangedTables(files, [], folder / "duckdb")
        if of_orders:
            lowest = order_changes(files, rounds, scattered=False)
            answers = tables.answers_after(lowest, [tpch.query_text(number) for number in of_orders])
            tables.apply(order_changes(files, scattered_rounds, scattered=True))
            workload = _Workload(folder / "loaded", rounds, tables, lowest, dict(zip(of_orders, answers, strict=True)))
            measurements += [_QueryRun(number, workload).measure() for number in of_orders]
        # DuckDB's tables keep each group's changes, so a group comes after those whose changes it cannot see.
        for numbers, make_changes in ((of_supplies, supply_changes), (of_suppliers, supplier_changes)):
            if numbers:
                tables.apply(make_changes(files, scattered_rounds))
                workload = _Workload(folder / "loaded", rounds, tables)
                measurements += [_QueryRun(number, workload).measure() for number in numbers]
    return sorted(measurements, key=lambda measured: measured.query)


class _QueryRun:
    def __init__(self, number: int, workload: _Workload) -> None:
        self._workload = workload
        self._view = f"q{number}"
        self._query = tpch.query_text(number)
        self._measured = Measurement(number)

    def measure(self) -> Measurement:
        announce(f"measuring {self._view}")
        workload, measured = self._workload, self._measured
        workload.tables.release_memory()
        with copy_of_lake(workload.loaded_lake) as folder, LakeProcess(folder) as lake:
            try:
                measured.build_seconds = lake.call(lake_calls.build, self._view, self._query)
            except ll.UnsupportedError as error:
                measured.refusal = str(error)
                return measured
            with copy_of_lake(folder) as built:
                expected = self._warm_rounds(lake, workload.tables)
                self._new_process_rounds(lake, folder, workload.tables)
                self._check_answer(lake, expected, "scattered changes")
                if workload.lowest_key_changes:
                    self._lowest_key_rounds(built)
        self._query_database(workload.tables)
        return measured

    def _warm_rounds(self, lake: LakeProcess, tables: ChangedTables) -> pa.Table:
        """Gives DuckDB's answer. It reads the rows as they are after the last round: as many as in every round."""
        measured, rounds, parquet = self._measured, self._workload.rounds, tables.parquet
        warm_up_seconds, expected = timed(lambda: baseline.answer(parquet, self._query))
        sampled = baseline.sampled_rounds(rounds, warm_up_seconds)
        # Otherwise our first commits would wait for the disk to take the baseline's files.
        os.sync()
        for number, change in enumerate(tables.changes[:rounds]):
            measured.scattered.write_seconds.append(lake.call(lake_calls.write, change))
            measured.scattered.refreshes.append(self._refresh(lake))
            if number in sampled:
                measured.recompute_seconds.append(baseline.query_seconds(parquet, self._query))
        measured.peak_memory_bytes = lake.peak_memory_bytes()
        measured.state_bytes = lake.call(lake_calls.state_bytes, self._view)
        tables.release_memory()
        return expected

    def _new_process_rounds(self, writer: LakeProcess, folder: Path, tables: ChangedTables) -> None:
        measured = self._measured
        for change in tables.changes[self._workload.rounds :]:
            measured.new_process.write_seconds.append(writer.call(lake_calls.write, change))
            with LakeProcess(folder) as lake:
                measured.open_seconds.append(lake.open_seconds)
                measured.new_process.refreshes.append(self._refresh(lake))

    def _lowest_key_rounds(self, folder: Path) -> None:
        workload, measured = self._workload, self._measured
        with LakeProcess(folder) as lake:
            for change in workload.lowest_key_changes:
                measured.lowest_keys.write_seconds.append(lake.call(lake_calls.write, change))
                measured.lowest_keys.refreshes.append(self._refresh(lake))
            self._check_answer(lake, workload.lowest_key_answers[measured.query], "deleting the lowest keys")

    def _query_database(self, tables: ChangedTables) -> None:
        sampled = baseline.sampled_rounds(self._workload.rounds, baseline.query_seconds(tables.database, self._query))
        seconds = [baseline.query_seconds(tables.database, self._query) for _ in sampled]
        self._measured.database_query_seconds = seconds
        self._measured.database_write_seconds = tables.write_seconds

    def _refresh(self, lake: LakeProcess) -> Refresh:
        refresh = lake.call(lake_calls.refresh, self._view)
        if refresh.mode != "incremental":
            self._measured.problems.append(f"a refresh of {self._view} was {refresh.mode}: {refresh.reason}")
        return refresh

    def _check_answer(self, lake: LakeProcess, expected: pa.Table, occasion: str) -> None:
        if difference := describe_difference(lake.call(lake_calls.rows, self._view), expected):
            self._measured.problems.append(f"after {occasion}, {self._view} {difference}")
