"""The `duckdb` package, which recomputes what Lakelet maintains."""

import os
import time
from collections.abc import Mapping, Sequence
from functools import cached_property
from pathlib import Path

import duckdb
import pyarrow as pa
from change import Change


def connect(database: Path | str = ":memory:") -> duckdb.DuckDBPyConnection:
    """Gives a connection that uses every core, keeps Parquet metadata between queries, and downloads nothing."""
    connection = duckdb.connect(
        database, config={"autoinstall_known_extensions": False, "autoload_known_extensions": False}
    )
    connection.execute("SET parquet_metadata_cache = true; SET enable_progress_bar = false")
    return connection


def connect_to_parquet(files: Mapping[str, Path]) -> duckdb.DuckDBPyConnection:
    """Gives a connection in which each file is a view."""
    connection = connect()
    for table, file in files.items():
        connection.read_parquet(str(file)).create_view(table)
    return connection


def answer(connection: duckdb.DuckDBPyConnection, query: str) -> pa.Table:
    return connection.execute(query).to_arrow_table()


def query_seconds(connection: duckdb.DuckDBPyConnection, query: str) -> float:
    start = time.perf_counter()
    answer(connection, query)
    return time.perf_counter() - start


class ChangedTables:
    """Tables after a series of changes, in a DuckDB database file and as compact Parquet files.

    The database file has no primary keys, which spares DuckDB the checks that Lakelet makes.
    """

    def __init__(self, files: Mapping[str, Path], changes: Sequence[Change], folder: Path) -> None:
        folder.mkdir()
        self.changes = changes
        self._folder = folder
        self._tables = list(files)
        self.database = connect(folder / "tables.duckdb")
        for table, file in files.items():
            self.database.read_parquet(str(file)).create(table)
        self.database.execute("CHECKPOINT")
        self.write_seconds = [self._write(change) for change in changes]

    @cached_property
    def parquet(self) -> duckdb.DuckDBPyConnection:
        """A connection to one file a table, written as DuckDB does by default."""
        files = {table: self._folder / f"{table}.parquet" for table in self._tables}
        for table, file in files.items():
            self.database.table(table).write_parquet(str(file))
            # DuckDB does not trust what it has cached of a file that is only seconds old.
            os.utime(file, (time.time() - 3600,) * 2)
        return connect_to_parquet(files)

    def _write(self, change: Change) -> float:
        for name, rows in change.inputs.items():
            self.database.register(name, rows)
        start = time.perf_counter()
        self.database.execute(change.sql)
        return time.perf_counter() - start
