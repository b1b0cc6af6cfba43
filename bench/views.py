"""Measures refreshing the flights example's models and views of a skewed event stream, against DuckDB recomputing them.

Exits with 1 on a wrong answer, a refresh that was not incremental, or a missed target at the default sizes.
"""

import argparse
import os
import shutil
import sys
from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path
from statistics import fmean

import baseline
import duckdb
import lake_calls
import pyarrow as pa
from answers import check_answer
from baseline import ChangedTables
from lake_process import LakeProcess
from lines import Line
from running import announce, run_alone
from scratch import copy_of_lake, scratch_folder
from stream import DELETES, INSERTS, UPDATES, Stream, Views, write_stream
from stream_events import events
from stream_flights import flights
from table_worker import timed
from text_table import duration_text, format_table, size_text

import lakelet as ll

FULL_ROWS = 10_000_000
FULL_ROUNDS = 50
STREAMS = {"flights": flights, "events": events}


@dataclass
class Measurement:
    """The samples of one case. `refusal` says why it cannot be incremental, and then there are none."""

    name: str
    refusal: str | None = None
    recompute_seconds: list[float] = field(default_factory=list)
    refresh_seconds: list[float] = field(default_factory=list)
    write_seconds: list[float] = field(default_factory=list)
    build_seconds: float = 0
    state_bytes: int = 0


def measure_lines(rows: int, rounds: int, streams: Sequence[str] = tuple(STREAMS)) -> list[Line]:
    measurements = []
    for name in streams:
        announce(f"loading {rows:,} {name}")
        measurements += measure_stream(STREAMS[name](rows), rows, rounds)
    print(
        f"Tables of {rows:,} rows: means of {rounds} rounds, each of which inserts {INSERTS} rows, and updates "
        f"{UPDATES} and deletes {DELETES} scattered ones.\n"
        "A refresh includes its durable commit. DuckDB recomputes from compact Parquet files: it is warmed up once,\n"
        "and then timed in up to five evenly spread rounds.\n"
    )
    headings = ["view", "recompute", "refresh", "worst\nround", "write", "first\nbuild", "state"]
    print(format_table(headings, [_row(each) for each in measurements if not each.refusal]), end="\n\n")
    return list(map(_line, measurements))


def measure_stream(stream: Stream, rows: int, rounds: int) -> list[Measurement]:
    with scratch_folder("views") as folder:
        files, changes = write_stream(stream, rows, rounds, folder / "given")
        with LakeProcess(folder / "loaded") as lake:
            lake.call(lake_calls.load, files, stream.primary_keys)
        tables = ChangedTables(files, changes, folder / "duckdb")
        shutil.rmtree(folder / "given")
        return [
            _measure_case(f"{stream.table}, {case}", views, folder / "loaded", tables)
            for case, views in stream.cases.items()
        ]


def _measure_case(name: str, views: Views, loaded: Path, tables: ChangedTables) -> Measurement:
    """DuckDB reads the rows as they are after the last round."""
    announce(f"measuring {name}")
    measured = Measurement(name)
    with copy_of_lake(loaded) as folder, LakeProcess(folder) as lake:
        try:
            measured.build_seconds = sum(lake.call(lake_calls.build, view, query) for view, query in views.items())
        except ll.UnsupportedError as error:
            return Measurement(name, str(error))
        recompute = partial(_recompute, tables.parquet, views)
        warm_up_seconds, expected = timed(recompute)
        sampled = baseline.sampled_rounds(len(tables.changes), warm_up_seconds)
        # Otherwise our first commits would wait for the disk to take the baseline's files.
        os.sync()
        for number, change in enumerate(tables.changes):
            measured.write_seconds.append(lake.call(lake_calls.write, change))
            measured.refresh_seconds.append(lake.refresh_incrementally())
            if number in sampled:
                measured.recompute_seconds.append(timed(recompute)[0])
        for view in views:
            check_answer(view, lake.call(lake_calls.rows, view), expected[view])
            measured.state_bytes += lake.call(lake_calls.state_bytes, view)
    tables.release_memory()
    return measured


def _recompute(connection: duckdb.DuckDBPyConnection, views: Views) -> dict[str, pa.Table]:
    """Runs each query once: one that reads a view gets that view's answer."""
    answers: dict[str, pa.Table] = {}
    for view, query in views.items():
        answers[view] = baseline.answer(connection, query)
        if any(view in other for name, other in views.items() if name not in answers):
            connection.register(view, answers[view])
    return answers


def _row(measured: Measurement) -> list[str]:
    refreshes = measured.refresh_seconds
    seconds = [fmean(measured.recompute_seconds), fmean(refreshes), max(refreshes), fmean(measured.write_seconds)]
    return [measured.name, *map(duration_text, [*seconds, measured.build_seconds]), size_text(measured.state_bytes)]


def _line(measured: Measurement) -> Line:
    ratio = None if measured.refusal else fmean(measured.recompute_seconds) / fmean(measured.refresh_seconds)
    notes = (measured.refusal,) if measured.refusal else ()
    return Line(f"Recompute ÷ refresh: {measured.name}", ratio, "at least", 10, notes)


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--only", nargs="+", choices=STREAMS, default=list(STREAMS), help="the streams to run")
    parser.add_argument("--rows", type=int, default=FULL_ROWS, help="a stream's first rows (default: %(default)s)")
    parser.add_argument("--rounds", type=int, default=FULL_ROUNDS, help="rounds for each view (default: %(default)s)")
    arguments = parser.parse_args()
    if arguments.rounds < 1:
        parser.error("--rounds must be at least 1")
    if arguments.rows < arguments.rounds * (UPDATES + DELETES):
        parser.error(f"--rows must be at least {UPDATES + DELETES} for each round")
    is_full = arguments.rows == FULL_ROWS and arguments.rounds >= FULL_ROUNDS
    return run_alone(partial(measure_lines, arguments.rows, arguments.rounds, arguments.only), is_full=is_full)


if __name__ == "__main__":
    sys.exit(main())
