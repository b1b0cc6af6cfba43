"""Lakelet's side of Nexmark: a loop that reads a batch of events, appends it in one commit, and refreshes one view."""

import os
import time
from collections.abc import Sequence
from dataclasses import dataclass
from datetime import timedelta

import baseline
import duckdb
import lake_calls
import pyarrow as pa
import pyarrow.compute
import pyarrow.csv
from answers import check_answer
from lake_process import LakeProcess
from nexmark_events import CREATE_SIDE, FIELDS, TABLES, Span
from nexmark_queries import DELAY_SECONDS, Query
from scratch import scratch_folder

import lakelet as ll

_VIEW = "answer"
_FILE_TYPES = {name: pa.string() if type_name == "VARCHAR" else pa.int64() for name, type_name in FIELDS.items()}


@dataclass(frozen=True)
class Round:
    """The append and the refresh each end in a durable commit. `rebuilt` says why a refresh was not incremental."""

    events: int
    parse_seconds: float
    append_seconds: float
    refresh_seconds: float
    rebuilt: str | None

    @property
    def seconds(self) -> float:
        return self.parse_seconds + self.append_seconds + self.refresh_seconds


def events_per_second(rounds: Sequence[Round]) -> float:
    return sum(one.events for one in rounds) / sum(one.seconds for one in rounds)


def run_rounds(
    name: str, query: Query, batches: Sequence[Sequence[Span]], tables: duckdb.DuckDBPyConnection
) -> list[Round]:
    """Starts from an empty lake, and checks the last answer against the query's answer over `tables`."""
    with scratch_folder("nexmark") as folder, LakeProcess(folder) as lake:
        lake.call(_create, query)
        # Otherwise our first commits would wait for the disk to take the peer's files.
        os.sync()
        rounds = lake.call(_ingest, batches)
        no_rows = baseline.answer(tables, f"FROM ({query.sql}) LIMIT 0")
        check_answer(name, lake.call(_select, f"FROM {_VIEW} LIMIT 0"), no_rows)
        digest = _digest_columns(no_rows.schema, query)
        expected = baseline.answer(tables, f"SELECT {digest} FROM ({query.sql})")
        check_answer(name, lake.call(_select, f"SELECT {digest} FROM {_VIEW}"), expected)
    return rounds


def _digest_columns(schema: pa.Schema, query: Query) -> str:
    """An answer can be gigabytes, so each row is compared by a hash. Doubles stay apart, to allow for rounding."""
    doubles = [field.name for field in schema if pa.types.is_floating(field.type)]
    exact = [name for name in schema.names if name not in (*doubles, *query.tied_columns)]
    return ", ".join([f"hash(row({', '.join(exact)})::VARCHAR) AS row_hash", *doubles])


def _create(lake: ll.Lake, query: Query) -> None:
    for table, columns in TABLES.items():
        lake.sql(f"CREATE TABLE {table} ({', '.join(f'{name} {FIELDS[name]}' for name in columns)})")
    lake.sql(CREATE_SIDE)
    delay = (f"{query.timed_table}.date_time", timedelta(seconds=DELAY_SECONDS)) if query.timed_table else None
    lake.create_view(_VIEW, query.sql, refresh="incremental", arrives_within=delay)


def _ingest(lake: ll.Lake, batches: Sequence[Sequence[Span]]) -> list[Round]:
    # PyArrow's first calls load its modules, which is start-up.
    _parse(batches[0])
    rounds = []
    for batch in batches:
        start = time.perf_counter()
        tables = _parse(batch)
        parsed = time.perf_counter()
        with lake.transaction() as transaction:
            for table, rows in tables.items():
                transaction.append(table, rows)
        appended = time.perf_counter()
        refresh_seconds, report = lake_calls.refresh_all(lake)
        view = report.views[_VIEW]
        rebuilt = None if view.mode == "incremental" else view.reason or view.mode
        events = sum(map(len, tables.values()))
        rounds.append(Round(events, parsed - start, appended - parsed, refresh_seconds, rebuilt))
    return rounds


def _parse(batch: Sequence[Span]) -> dict[str, pa.Table]:
    events = pa.concat_tables(map(_read_span, batch))
    for position, (name, type_name) in enumerate(FIELDS.items()):
        if type_name == "TIMESTAMP":
            events = events.set_column(position, name, events[name].cast(pa.timestamp("ms")).cast(pa.timestamp("us")))
    return {
        table: events.select(columns).filter(pyarrow.compute.equal(events["kind"], kind))
        for kind, (table, columns) in enumerate(TABLES.items())
    }


def _read_span(span: Span) -> pa.Table:
    with pa.OSFile(str(span.file)) as file:
        return pyarrow.csv.read_csv(
            file.get_stream(span.start_byte, span.size_bytes),
            read_options=pyarrow.csv.ReadOptions(column_names=list(FIELDS)),
            convert_options=pyarrow.csv.ConvertOptions(column_types=_FILE_TYPES),
        )


def _select(lake: ll.Lake, query: str) -> pa.Table:
    return lake.sql(query).to_arrow()
