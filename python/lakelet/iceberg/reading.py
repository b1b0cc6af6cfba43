"""Reads the rows of an Iceberg table's data files.

pyiceberg's own reader holds a whole file in memory, reads a NULL list or map of structs as an empty one, cuts
nanoseconds, and fails on a column that the name mapping lacks. So PyArrow reads the files here.
"""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from contextlib import contextmanager

import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.parquet as pq
from pyiceberg.io import InputStream
from pyiceberg.io.pyarrow import schema_to_pyarrow
from pyiceberg.manifest import DataFile, FileFormat
from pyiceberg.table import FileScanTask, Table
from pyiceberg.table.deletion_vector import deletion_vectors_from_puffin_file
from pyiceberg.table.puffin import PuffinFile

from lakelet.errors import CorruptDataError, UnsupportedError
from lakelet.iceberg.projection import Projection, misfit

_BATCH_ROWS = 32_768


def arrow_schema(table: Table) -> pa.Schema:
    """Gives the Arrow schema of every batch that is read here."""
    return schema_to_pyarrow(table.schema(), include_field_ids=False)


def read_task(table: Table, task: FileScanTask) -> Iterator[pa.RecordBatch]:
    """Gives a file's rows that no delete file removes."""
    projection = Projection(table, task.file)
    parts = [part for file in task.delete_files for part in _deleted_positions(table, file, task.file.file_path)]
    deleted = pa.chunked_array([part.cast(pa.int64()) for part in parts], pa.int64())
    start = 0
    for batch in _read_file(table, task.file, projection):
        end = start + batch.num_rows
        here = deleted.filter(pc.and_(pc.greater_equal(deleted, start), pc.less(deleted, end)))
        if len(here) == 0:
            yield projection.apply(batch)
        elif len(pc.unique(here)) < batch.num_rows:
            yield projection.apply(batch.filter(pc.invert(pc.is_in(pa.array(range(start, end)), here))))
        start = end


def _deleted_positions(table: Table, file: DataFile, data_path: str) -> Iterator[pa.Array]:
    if file.file_format != FileFormat.PUFFIN:
        for batch in _read_file(table, file):
            yield batch["pos"].filter(pc.equal(batch["file_path"], data_path))
        return
    with table.io.new_input(file.file_path).open() as stream:
        vectors = deletion_vectors_from_puffin_file(PuffinFile(stream.read()))
    for vector in vectors:
        if vector.referenced_data_file == data_path:
            yield from vector.to_vector().chunks


def _read_file(table: Table, file: DataFile, projection: Projection | None = None) -> Iterator[pa.RecordBatch]:
    """Gives the columns as they are stored: at least those that the projection needs, or all without one."""
    if file.file_format not in (FileFormat.PARQUET, FileFormat.ORC):
        message = f"{file.file_path} is in the format {file.file_format.value}, which Lakelet cannot read"
        raise UnsupportedError(message, "rewrite the table's files as Parquet")
    with table.io.new_input(file.file_path).open() as stream:
        if file.file_format == FileFormat.ORC:
            from pyarrow import orc  # Some builds of PyArrow lack it.

            stripes = orc.ORCFile(stream)
            _check_count(file, stripes.nrows)
            yield from map(stripes.read_stripe, range(stripes.nstripes))
            return
        with _blaming_checksums(file):
            parquet = _open_parquet(stream, "us")
            _check_count(file, sum(parquet.metadata.row_group(n).num_rows for n in range(parquet.num_row_groups)))
            names = projection.needed(parquet.schema_arrow) if projection else parquet.schema_arrow.names
            _check_int96(stream, parquet, file, names)
            # A batch without columns would not know its length.
            yield from parquet.iter_batches(_BATCH_ROWS, columns=names or None, use_threads=False)


def _open_parquet(stream: InputStream, int96_unit: str) -> pq.ParquetFile:
    return pq.ParquetFile(
        stream,
        coerce_int96_timestamp_unit=int96_unit,
        buffer_size=1 << 20,
        pre_buffer=False,
        page_checksum_verification=True,
    )


@contextmanager
def _blaming_checksums(file: DataFile) -> Iterator[None]:
    """PyArrow has the same class of error for a damaged page as for a store that cannot be reached."""
    try:
        yield
    except OSError as error:
        if "CRC checksum" not in str(error):
            raise
        raise CorruptDataError(f"{file.file_path} has a page that fails its CRC checksum", "restore the file") from None


def _check_count(file: DataFile, rows: int) -> None:
    if rows != file.record_count:
        message = f"{file.file_path} has {rows} rows, and its manifest says {file.record_count}"
        raise CorruptDataError(message, "restore the file")


def _check_int96(stream: InputStream, parquet: pq.ParquetFile, file: DataFile, names: Sequence[str]) -> None:
    """PyArrow cuts an INT96 to microseconds, or wraps its nanoseconds around. The two agree if nothing was cut."""
    leaves = [leaf.path for leaf in parquet.schema if leaf.physical_type == "INT96"]
    for path in (path for path in leaves if any(f"{path}.".startswith(f"{name}.") for name in names)):
        readers = parquet, _open_parquet(stream, "ns")
        for batches in zip(*(one.iter_batches(_BATCH_ROWS, columns=[path]) for one in readers), strict=True):
            micros, nanos = (_only_leaf(batch.column(0)).cast(pa.int64()) for batch in batches)
            lost = pc.subtract(nanos, pc.multiply(micros, 1000))
            if (row := pc.index(pc.not_equal(lost, 0), True).as_py()) >= 0:
                moment = micros.slice(row, 1).cast(pa.timestamp("us")).cast(pa.string())[0]
                raise misfit(file, path, f"{moment}{lost[row].as_py():03}", "timestamp")


def _only_leaf(array: pa.Array) -> pa.Array:
    while pa.types.is_nested(array.type):
        array = array.field(0) if pa.types.is_struct(array.type) else array.values
    return array
