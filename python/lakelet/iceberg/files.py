"""Writes the data files of one snapshot of an Iceberg sink. A delete rewrites the files that hold its rows."""

from __future__ import annotations

import uuid
from collections import Counter
from collections.abc import Hashable, Iterable
from contextlib import suppress

import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.parquet as pq
from pyiceberg.io.pyarrow import parquet_file_to_data_file, schema_to_pyarrow
from pyiceberg.manifest import DataFile
from pyiceberg.table import FileScanTask, Table
from pyiceberg.table.metadata import TableMetadata

from lakelet.connectors.row_matching import kept_after, row_keys
from lakelet.errors import InvalidInputError
from lakelet.iceberg.reading import arrow_schema, read_task
from lakelet.iceberg.statistics import may_hold
from lakelet.iceberg.types import cast_exactly

# In memory. It bounds both what a write holds and what deleting one row rewrites.
FILE_BYTES = 32 << 20


class DataFiles:
    """`metadata` has the columns that the table is to have, and no partitions.

    The files are not written by pyiceberg, which would store a NULL list or map of structs as an empty one.
    """

    def __init__(self, table: Table, metadata: TableMetadata) -> None:
        self.added: list[DataFile] = []
        self.removed: list[DataFile] = []
        self._table = table
        self._metadata = metadata
        self._schema = schema_to_pyarrow(metadata.schema())
        self._paths: list[str] = []
        self._waiting: list[pa.Table] = []
        self._waiting_bytes = 0

    def insert(self, batches: Iterable[pa.RecordBatch]) -> None:
        """Takes the table's columns, in order."""
        for batch in batches:
            step = max(1, batch.num_rows * FILE_BYTES // max(1, batch.nbytes))
            for start in range(0, batch.num_rows, step):
                self._waiting.append(cast_exactly(pa.Table.from_batches([batch.slice(start, step)]), self._schema))
                self._waiting_bytes += self._waiting[-1].nbytes
                if self._waiting_bytes >= FILE_BYTES * 3 // 4:
                    self.flush()

    def delete(self, rows: pa.Table, files: Iterable[DataFile]) -> int:
        """Removes one copy of each row from these files, and says how many it did not find."""
        rows = cast_exactly(rows, arrow_schema(self._table))
        copies = Counter(row_keys(rows))
        wanted = {n: column.unique() for n, column in enumerate(rows.columns) if _compares_plainly(column.type)}
        for file in filter(may_hold(self._table, rows), files):
            if copies.total() == 0:
                break
            found = [_find(batch, wanted, copies) for batch in read_task(self._table, FileScanTask(file))]
            if not any(found):
                continue
            self.removed.append(file)
            for batch, positions in zip(read_task(self._table, FileScanTask(file)), found, strict=True):
                is_gone = pc.is_in(pa.array(range(batch.num_rows)), pa.array(positions, pa.int64()))
                self.insert([batch.filter(pc.invert(is_gone))])
        return copies.total()

    def flush(self) -> None:
        """Ends the file that is being gathered."""
        if not self._waiting:
            return
        rows, self._waiting, self._waiting_bytes = pa.concat_tables(self._waiting), [], 0
        path = self._table.location_provider().new_data_location(f"{uuid.uuid4()}.parquet")
        self._paths.append(path)
        with self._table.io.new_output(path).create() as stream:
            pq.write_table(rows, stream, compression="zstd", store_decimal_as_integer=True)
        try:
            self.added.append(parquet_file_to_data_file(self._table.io, self._metadata, path))
        except OverflowError:
            message = "pyiceberg cannot write a date or a time that is infinite, or outside the years 1 to 9999"
            raise InvalidInputError(message, "replace it in the view") from None

    def discard(self) -> None:
        """Deletes files that no snapshot can name."""
        for path in self._paths:
            with suppress(OSError):
                self._table.io.delete(path)


def _compares_plainly(kind: pa.DataType) -> bool:
    tests = (pa.types.is_integer, pa.types.is_large_string, pa.types.is_temporal, pa.types.is_decimal)
    return any(test(kind) for test in tests)


def _find(batch: pa.RecordBatch, wanted: dict[int, pa.Array], copies: Counter[Hashable]) -> list[int]:
    """Arrow narrows the rows down a column at a time, so that Python compares few."""
    is_candidate = pa.repeat(True, batch.num_rows)
    for number, values in wanted.items():
        is_candidate = pc.and_(is_candidate, pc.is_in(batch.column(number), values, skip_nulls=False))
    positions = pc.indices_nonzero(is_candidate)
    kept = kept_after(row_keys(batch.take(positions)), copies)
    return [position for position, stays in zip(positions.to_pylist(), kept, strict=True) if not stays]
