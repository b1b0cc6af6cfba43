"""A growing table with views over it, and the changes that rounds make to it. Every run makes the same ones."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

import baseline
import numpy as np
import pyarrow as pa
import pyarrow.parquet
from change import Change


class RoundRows(NamedTuple):
    """How many rows a round inserts, updates and deletes."""

    inserts: int
    updates: int
    deletes: int


INSERTS, UPDATES, DELETES = _USUAL_ROUND = RoundRows(800, 100, 100)

_SEED = 1

# Queries by the name of their view, each after those that it reads.
Views = Mapping[str, str]


@dataclass(frozen=True)
class Stream:
    """`batches` gives the rows of `table` without end, in order of arrival. The `dimensions` never change.

    An update gives a row another row's values of `updated_columns`. Each of `cases` is measured in a lake of its own.
    """

    table: str
    batches: Iterator[pa.Table]
    updated_columns: Sequence[str]
    dimensions: Mapping[str, pa.Table]
    primary_keys: Mapping[str, Sequence[str]]
    cases: Mapping[str, Views]


def write_stream(
    stream: Stream, rows: int, rounds: int, folder: Path, each: RoundRows = _USUAL_ROUND
) -> tuple[dict[str, Path], list[Change]]:
    """Writes a Parquet file for each table, with the stream's first `rows`, and gives the changes that follow."""
    folder.mkdir()
    files = {table: folder / f"{table}.parquet" for table in (stream.table, *stream.dimensions)}
    for table, dimension in stream.dimensions.items():
        pyarrow.parquet.write_table(dimension, files[table])
    arriving = _write_first(stream.batches, rows, files[stream.table])
    while len(arriving) < rounds * each.inserts:
        arriving = pa.concat_tables([arriving, next(stream.batches)])
    return files, _changes(stream, files[stream.table], rows, rounds, each, arriving)


def _write_first(batches: Iterator[pa.Table], rows: int, file: Path) -> pa.Table:
    """Gives what is left of the last batch."""
    batch = next(batches)
    with pyarrow.parquet.ParquetWriter(file, batch.schema) as writer:
        while len(batch) < rows:
            writer.write_table(batch)
            rows -= len(batch)
            batch = next(batches)
        writer.write_table(batch.slice(0, rows))
    return batch.slice(rows)


def _changes(stream: Stream, file: Path, rows: int, rounds: int, each: RoundRows, arriving: pa.Table) -> list[Change]:
    """No row is picked twice, so each update and delete finds its row."""
    table, key = stream.table, list(stream.primary_keys[stream.table])
    random = np.random.default_rng(_SEED)
    picked = _rows_at(file, pa.array(random.choice(rows, rounds * (each.updates + each.deletes), replace=False)))
    models = picked.take(random.permutation(len(picked)))
    updates = pa.table(
        {name: picked[name] for name in key} | {name: models[name] for name in stream.updated_columns}
    ).slice(rounds * each.deletes)

    def paired_with(other: str) -> str:
        return " AND ".join(f"{table}.{name} = {other}.{name}" for name in key)

    assignments = ", ".join(f"{name} = updated.{name}" for name in stream.updated_columns)
    statements = (
        f"INSERT INTO {table} FROM inserted",
        f"UPDATE {table} SET {assignments} FROM updated WHERE {paired_with('updated')}",
        f"DELETE FROM {table} USING deleted WHERE {paired_with('deleted')}",
    )
    parts = {
        "inserted": (arriving, each.inserts),
        "updated": (updates, each.updates),
        "deleted": (picked.select(key), each.deletes),
    }
    # A slice would take all of its table along when it is sent to the lake's process.
    return [
        Change(statements, {name: part.take(np.arange(size) + number * size) for name, (part, size) in parts.items()})
        for number in range(rounds)
    ]


def _rows_at(file: Path, positions: pa.Array) -> pa.Table:
    with baseline.connect() as connection:
        connection.register("picks", pa.table({"position": positions, "turn": np.arange(len(positions))}))
        query = """SELECT stored.* EXCLUDE (file_row_number) FROM read_parquet(?, file_row_number = true) AS stored
            JOIN picks ON file_row_number = position ORDER BY turn"""
        return connection.execute(query, [str(file)]).to_arrow_table()
