"""Measures one TPC-H query as a view: rounds of a write and a refresh, alternating with DuckDB's recomputing."""

import os
import shutil
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path

import baseline
import lake_calls
import pyarrow as pa
import tpch
from answers import describe_difference
from baseline import ChangedTables
from lake_calls import Refresh
from lake_process import LakeProcess
from tpch_changes import order_changes, supply_changes

import lakelet as ll

_NEW_PROCESS_ROUNDS = 5
_DATABASE_QUERIES = 5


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


class Workload:
    """The loaded lake and the changes, which all queries share. Each series of changes is made on first use."""

    def __init__(self, scale: float, rounds: int, folder: Path) -> None:
        self.rounds = rounds
        self._folder = folder
        self._files = tpch.table_files(scale)
        self._scattered_rounds = rounds + min(rounds, _NEW_PROCESS_ROUNDS)
        with LakeProcess(folder / "loaded") as lake:
            for table, file in self._files.items():
                lake.call(lake_calls.load, table, file, tpch.PRIMARY_KEYS[table])

    @cached_property
    def scattered_orders(self) -> ChangedTables:
        changes = order_changes(self._files, self._scattered_rounds, scattered=True)
        return ChangedTables(self._files, changes, self._folder / "scattered_orders")

    @cached_property
    def lowest_orders(self) -> ChangedTables:
        changes = order_changes(self._files, self.rounds, scattered=False)
        return ChangedTables(self._files, changes, self._folder / "lowest_orders")

    @cached_property
    def supplies(self) -> ChangedTables:
        changes = supply_changes(self._files, self._scattered_rounds)
        return ChangedTables(self._files, changes, self._folder / "supplies")

    @contextmanager
    def copy_of_lake(self) -> Iterator[Path]:
        """A lake never rewrites an object, so hard links make a copy."""
        with tempfile.TemporaryDirectory(dir=self._folder) as scratch:
            yield shutil.copytree(self._folder / "loaded", Path(scratch) / "lake", copy_function=os.link)


def measure(number: int, workload: Workload) -> Measurement:
    return _QueryRun(number, workload).measure()


class _QueryRun:
    def __init__(self, number: int, workload: Workload) -> None:
        self._workload = workload
        self._view = f"q{number}"
        self._query = tpch.query_text(number)
        self._measured = Measurement(number)

    def measure(self) -> Measurement:
        workload, measured = self._workload, self._measured
        reads_orders = bool(tpch.tables_read(self._query) & {"orders", "lineitem"})
        with workload.copy_of_lake() as folder, LakeProcess(folder) as lake:
            try:
                measured.build_seconds = lake.call(lake_calls.build, self._view, self._query)
            except ll.UnsupportedError as error:
                measured.refusal = str(error)
                return measured
            tables = workload.scattered_orders if reads_orders else workload.supplies
            self._warm_rounds(lake, tables)
            self._new_process_rounds(lake, folder, tables)
            self._check_answer(lake, baseline.answer(tables.parquet, self._query), "scattered changes")
        self._query_database(tables)
        if reads_orders:
            self._lowest_key_rounds(workload.lowest_orders)
        return measured

    def _warm_rounds(self, lake: LakeProcess, tables: ChangedTables) -> None:
        """DuckDB reads the rows as they are after the last round. There are as many in every round."""
        measured = self._measured
        baseline.answer(tables.parquet, self._query)
        # Otherwise our first commits would wait for the disk to take the baseline's files.
        os.sync()
        for change in tables.changes[: self._workload.rounds]:
            measured.scattered.write_seconds.append(lake.call(lake_calls.write, change))
            measured.scattered.refreshes.append(self._refresh(lake))
            measured.recompute_seconds.append(baseline.query_seconds(tables.parquet, self._query))
        measured.peak_memory_bytes = lake.peak_memory_bytes()
        measured.state_bytes = lake.call(lake_calls.state_bytes, self._view)

    def _new_process_rounds(self, writer: LakeProcess, folder: Path, tables: ChangedTables) -> None:
        measured = self._measured
        for change in tables.changes[self._workload.rounds :]:
            measured.new_process.write_seconds.append(writer.call(lake_calls.write, change))
            with LakeProcess(folder) as lake:
                measured.open_seconds.append(lake.open_seconds)
                measured.new_process.refreshes.append(self._refresh(lake))

    def _lowest_key_rounds(self, tables: ChangedTables) -> None:
        rounds = self._measured.lowest_keys
        with self._workload.copy_of_lake() as folder, LakeProcess(folder) as lake:
            lake.call(lake_calls.build, self._view, self._query)
            for change in tables.changes:
                rounds.write_seconds.append(lake.call(lake_calls.write, change))
                rounds.refreshes.append(self._refresh(lake))
            self._check_answer(lake, baseline.answer(tables.database, self._query), "deleting the lowest keys")

    def _query_database(self, tables: ChangedTables) -> None:
        baseline.answer(tables.database, self._query)
        seconds = [baseline.query_seconds(tables.database, self._query) for _ in range(_DATABASE_QUERIES)]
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
