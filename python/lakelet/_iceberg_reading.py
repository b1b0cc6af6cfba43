"""Reads an Iceberg table's data files in its current columns, which are matched by field id.

pyiceberg's own reader holds a whole file in memory, and reads a NULL list or map of structs as an empty one. It is left
the files that only it can read: ORC, and those with delete files.
"""

from __future__ import annotations

from collections.abc import Iterator, Mapping

import pyarrow as pa
import pyarrow.parquet as pq
from pyiceberg.expressions import AlwaysTrue
from pyiceberg.io.pyarrow import ArrowScan, pyarrow_to_schema, schema_to_pyarrow
from pyiceberg.manifest import DataFile, FileFormat
from pyiceberg.table import FileScanTask, Table
from pyiceberg.transforms import IdentityTransform
from pyiceberg.types import IcebergType, ListType, MapType, NestedField, StructType

from lakelet.errors import CorruptDataError, UnsupportedError


def arrow_schema(table: Table) -> pa.Schema:
    """That of every batch read here."""
    return schema_to_pyarrow(table.schema(), include_field_ids=False)


def read_task(table: Table, task: FileScanTask) -> Iterator[pa.RecordBatch]:
    """Gives a file's rows that no delete file removes."""
    if task.file.file_format == FileFormat.PARQUET and not task.delete_files:
        yield from _read_parquet(table, task.file)
        return
    for field in table.schema().fields:
        if _has_nullable_structs(field):
            message = f"pyiceberg cannot tell NULL from empty in column {field.name} of ORC or with delete files"
            raise UnsupportedError(message, "rewrite the table's data files as Parquet, without delete files")
    schema = arrow_schema(table)
    for batch in ArrowScan(table.metadata, table.io, table.schema(), AlwaysTrue()).to_record_batches([task]):
        yield batch.cast(schema)


def _read_parquet(table: Table, file: DataFile) -> Iterator[pa.RecordBatch]:
    schema, wanted = arrow_schema(table), table.schema().as_struct()
    # A file that was imported from a Hive table lacks the columns that it is partitioned by.
    partition = {
        part.source_id: file.partition[position]
        for position, part in enumerate(table.specs()[file.spec_id].fields)
        if isinstance(part.transform, IdentityTransform)
    }
    with table.io.new_input(file.file_path).open() as stream:
        parquet = pq.ParquetFile(stream, coerce_int96_timestamp_unit="us", buffer_size=1 << 20, pre_buffer=False)
        if parquet.metadata.num_rows != file.record_count:
            message = (
                f"{file.file_path} has {parquet.metadata.num_rows} rows, and its manifest says {file.record_count}"
            )
            raise CorruptDataError(message, "restore the file")
        stored = pyarrow_to_schema(parquet.schema_arrow, table.name_mapping(), format_version=3).as_struct()
        for batch in parquet.iter_batches(batch_size=32_768, use_threads=False):
            columns = _members(batch.columns, batch.num_rows, stored, wanted, partition)
            yield pa.RecordBatch.from_arrays(columns, schema=schema)


def _members(
    arrays: list[pa.Array], length: int, stored: StructType, wanted: StructType, constants: Mapping[int, object]
) -> list[pa.Array]:
    by_id = {field.field_id: (array, field.field_type) for field, array in zip(stored.fields, arrays, strict=True)}
    members = []
    for field in wanted.fields:
        if field.field_id in by_id:
            members.append(_project(*by_id[field.field_id], field.field_type))
        else:
            value = constants.get(field.field_id, field.initial_default)
            members.append(pa.repeat(pa.scalar(value, _arrow_type(field.field_type)), length))
    return members


def _project(array: pa.Array, stored: IcebergType, wanted: IcebergType) -> pa.Array:
    target = _arrow_type(wanted)
    if wanted.is_primitive or stored == wanted:
        return array.cast(target)
    if isinstance(wanted, StructType):
        members = _members([array.field(n) for n in range(array.type.num_fields)], len(array), stored, wanted, {})
        return pa.StructArray.from_arrays(members, fields=list(target), mask=array.is_null())
    if isinstance(wanted, MapType):
        keys = _project(array.values.field(0), stored.key_type, wanted.key_type)
        items = _project(array.values.field(1), stored.value_type, wanted.value_type)
        values = pa.StructArray.from_arrays([keys, items], fields=[target.key_field, target.item_field])
    else:
        array = array.cast(pa.large_list(array.type.value_field))
        values = _project(array.values, stored.element_type, wanted.element_type)
    return pa.Array.from_buffers(target, len(array), array.buffers()[:2], offset=array.offset, children=[values])


def _arrow_type(kind: IcebergType) -> pa.DataType:
    return schema_to_pyarrow(kind, include_field_ids=False)


def _has_nullable_structs(field: NestedField) -> bool:
    kind = field.field_type
    if isinstance(kind, ListType | MapType):
        inner = kind.element_field if isinstance(kind, ListType) else kind.value_field
        return bool(field.optional and inner.field_type.is_struct) or _has_nullable_structs(inner)
    return isinstance(kind, StructType) and any(map(_has_nullable_structs, kind.fields))
