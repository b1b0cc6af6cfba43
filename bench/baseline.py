"""The `duckdb` package, which recomputes what Lakelet maintains."""

import os
import re
import threading
import time
from collections.abc import Mapping, Sequence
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


def answers(connection: duckdb.DuckDBPyConnection, queries: Mapping[str, str]) -> dict[str, pa.Table]:
    return {name: answer(connection, query) for name, query in queries.items()}


def answer_within(seconds: float, connection: duckdb.DuckDBPyConnection, query: str) -> pa.Table:
    """Raises TimeoutError if the query takes longer."""
    timer = threading.Timer(seconds, connection.interrupt)
    timer.start()
    try:
        return answer(connection, query)
    except (duckdb.Error, OSError) as error:
        # PyArrow turns an interruption that comes while it reads the rows into an OSError.
        if "interrupt" not in str(error).lower():
            raise
        raise TimeoutError(f"DuckDB was stopped after {seconds:g} s") from None
    finally:
        timer.cancel()


def query_seconds(connection: duckdb.DuckDBPyConnection, query: str) -> float:
    start = time.perf_counter()
    answer(connection, query)
    return time.perf_counter() - start


def write_compact(rows: duckdb.DuckDBPyRelation, file: Path) -> None:
    """Writes a Parquet file as DuckDB does by default."""
    rows.write_parquet(str(file))
    # DuckDB does not trust what it has cached of a file that is only seconds old.
    os.utime(file, (time.time() - 3600,) * 2)


def sampled_rounds(rounds: int, warm_up_seconds: float) -> set[int]:
    """Gives the evenly spread rounds in which to time recomputing: five, or three if it takes over half a second."""
    samples = 3 if warm_up_seconds > 0.5 else 5
    return {(2 * sample + 1) * rounds // (2 * samples) for sample in range(samples)}


class ChangedTables:
    """Tables after a series of changes, in a DuckDB database file and as compact Parquet files.

    The database file has no primary keys, which spares DuckDB the checks that Lakelet makes.
    """

    def __init__(self, files: Mapping[str, Path], changes: Sequence[Change], folder: Path) -> None:
        folder.mkdir()
        self._database_file = folder / "tables.duckdb"
        self._parquet_files = {table: folder / f"{table}.parquet" for table in files}
        self._database: duckdb.DuckDBPyConnection | None = None
        self._parquet: duckdb.DuckDBPyConnection | None = None
        for table, file in files.items():
            self.database.read_parquet(str(file)).create(table)
        self.database.execute("CHECKPOINT")
        self.apply(changes)

    @property
    def database(self) -> duckdb.DuckDBPyConnection:
        if self._database is None:
            self._database = connect(self._database_file)
        return self._database

    @property
    def parquet(self) -> duckdb.DuckDBPyConnection:
        """A connection to one file a table. A file is written when first needed, and again after its table changed."""
        if self._parquet is None:
            missing = {table: file for table, file in self._parquet_files.items() if not file.exists()}
            for table, file in missing.items():
                write_compact(self.database.table(table), file)
            self._parquet = connect_to_parquet(self._parquet_files)
        return self._parquet

    def apply(self, changes: Sequence[Change]) -> None:
        """Commits a further series, which `changes` and `write_seconds` then describe."""
        self.changes = changes
        self.write_seconds = [self._write(change, change.sql) for change in changes]
        named = {word for change in changes for word in re.findall(r"\w+", change.sql)}
        for table in named & self._parquet_files.keys():
            self._parquet_files[table].unlink(missing_ok=True)
            self._parquet = None

    def answers_after(self, changes: Sequence[Change], queries: Sequence[str]) -> list[pa.Table]:
        """Gives the answers that would follow from `changes`, and rolls those back."""
        self.database.begin()
        for change in changes:
            self._write(change, "; ".join(change.statements))
        results = [answer(self.database, query) for query in queries]
        self.database.rollback()
        return results

    def release_memory(self) -> None:
        """Closes both connections until their next use, or DuckDB would keep all that it ever read."""
        for connection in (self._database, self._parquet):
            if connection is not None:
                connection.close()
        self._database = self._parquet = None

    def _write(self, change: Change, sql: str) -> float:
        for name, rows in change.inputs.items():
            self.database.register(name, rows)
        start = time.perf_counter()
        self.database.execute(sql)
        return time.perf_counter() - start
