"""Nexmark's events, in the files that Lakelet, Flink and DuckDB all read.

The stream of people, auctions and bids is dealt to two CSV files, fifty events at a time, as it would be to two
partitions of a log. Each file is in order of time. A line has the fields of all three kinds of event, and leaves
those of the other kinds empty. Times are milliseconds since 1970.
"""

import hashlib
import itertools
import subprocess
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

import baseline
import duckdb
from engine_peers import Peer
from running import announce
from scratch import scratch_folder
from tpch import bench_folder

PARTITIONS = 2
# A multiple of this many events lies equally in the partitions.
EVENT_MULTIPLE = 100

FIELDS = {
    "kind": "BIGINT",
    "date_time": "TIMESTAMP",
    "extra": "VARCHAR",
    "id": "BIGINT",
    **dict.fromkeys(("name", "email_address", "credit_card", "city", "state", "item_name", "description"), "VARCHAR"),
    "initial_bid": "BIGINT",
    "reserve": "BIGINT",
    "expires": "TIMESTAMP",
    **dict.fromkeys(("seller", "category", "auction", "bidder", "price"), "BIGINT"),
    "channel": "VARCHAR",
    "url": "VARCHAR",
}
_ITEM_COLUMNS = ("id", "item_name", "description", "initial_bid", "reserve")
# Each table's columns. Its position here is the `kind` of its events.
TABLES = {
    "person": ("id", "name", "email_address", "credit_card", "city", "state", "date_time", "extra"),
    "auction": (*_ITEM_COLUMNS, "date_time", "expires", "seller", "category", "extra"),
    "bid": ("auction", "bidder", "price", "channel", "url", "date_time", "extra"),
}
# The table that query 13 joins. It never changes.
SIDE_ROWS = 10_000
CREATE_SIDE = f"CREATE TABLE side AS SELECT i AS side_key, i::VARCHAR AS side_value FROM range({SIDE_ROWS}) r(i)"

_GENERATOR_SOURCE = Path(__file__).resolve().parent / "nexmark_generator"


@dataclass(frozen=True)
class Span:
    """Whole lines of a partition."""

    file: Path
    start_byte: int
    size_bytes: int


@dataclass(frozen=True)
class Events:
    """The first `count` events of the stream. `folder` holds nothing but their partitions."""

    folder: Path
    count: int

    @property
    def files(self) -> list[Path]:
        return [self.folder / f"{partition}.csv" for partition in range(PARTITIONS)]

    def batches(self, batch_events: int) -> list[Sequence[Span]]:
        """Gives each batch as a span of each partition. The last batch may be smaller."""
        return list(zip(*(_spans(file, batch_events // PARTITIONS) for file in self.files), strict=True))

    @contextmanager
    def in_duckdb(self) -> Iterator[duckdb.DuckDBPyConnection]:
        """Gives a connection that has the tables."""
        types = {name: "BIGINT" if type_name == "TIMESTAMP" else type_name for name, type_name in FIELDS.items()}
        rows = f"read_csv($files, columns = {types}, header = false, auto_detect = false)"
        with scratch_folder("nexmark") as folder, baseline.connect(folder / "events.duckdb") as connection:
            # With this rewrite, DuckDB 1.5.1 answers wrongly when only some columns of query 18 are selected.
            connection.execute("SET disabled_optimizers = 'top_n_window_elimination'")
            for kind, (table, columns) in enumerate(TABLES.items()):
                values = (f"epoch_ms({name}) AS {name}" if FIELDS[name] == "TIMESTAMP" else name for name in columns)
                statement = f"CREATE TABLE {table} AS SELECT {', '.join(values)} FROM {rows} WHERE kind = {kind}"
                connection.execute(statement, {"files": list(map(str, self.files))})
            connection.execute(f"{CREATE_SIDE}; CHECKPOINT")
            yield connection


def generated_events(count: int) -> Events:
    """Generates them on first use. Raises UnableToRun if the generator cannot be built."""
    source = b"".join((_GENERATOR_SOURCE / name).read_bytes() for name in ("Cargo.toml", "src/main.rs"))
    events = Events(bench_folder() / f"nexmark-{count}-{hashlib.sha256(source).hexdigest()[:8]}", count)
    if not events.folder.exists():
        generator = Peer("nexmark", None, fixed_point=False, has_limit=False).install()
        announce(f"generating {count:,} events")
        with scratch_folder("nexmark") as scratch:
            draft = Events(scratch / "events", count)
            draft.folder.mkdir()
            subprocess.run([*generator, str(count), *draft.files], check=True)
            try:
                draft.folder.rename(events.folder)
            except OSError:
                # Another run may have generated the same files meanwhile.
                if not events.folder.exists():
                    raise
    return events


def _spans(file: Path, lines_each: int) -> Iterator[Span]:
    start_byte = 0
    with file.open("rb") as lines:
        while size_bytes := sum(map(len, itertools.islice(lines, lines_each))):
            yield Span(file, start_byte, size_bytes)
            start_byte += size_bytes
