"""Gives what an Iceberg data file stores the table's current columns, which are matched by field id."""

from __future__ import annotations

from collections.abc import Iterable, Mapping, Sequence

import pyarrow as pa
from pyiceberg.io.pyarrow import schema_to_pyarrow
from pyiceberg.manifest import DataFile
from pyiceberg.table import Table
from pyiceberg.table.name_mapping import MappedField
from pyiceberg.transforms import IdentityTransform
from pyiceberg.types import IcebergType, ListType, MapType, StructType

from lakelet.errors import CorruptDataError, InvalidInputError

_ID_KEYS = (b"PARQUET:field_id", b"iceberg.id")
_LISTS = (pa.ListType, pa.LargeListType, pa.FixedSizeListType, pa.ListViewType, pa.LargeListViewType)


def misfit(file: DataFile, column: str, value: object, kind: object) -> InvalidInputError:
    """Gives the error for a stored value that the table's type would change."""
    message = f"{file.file_path}: {value} in column {column} does not fit the type {kind}"
    return InvalidInputError(message, "rewrite the file with values that the table's types hold")


class Projection:
    """Reads one file in the table's schema. A stored field with no id, its own or a mapped one, is not the table's."""

    def __init__(self, table: Table, file: DataFile) -> None:
        self._file = file
        self._wanted = table.schema().as_struct()
        self._schema = schema_to_pyarrow(table.schema(), include_field_ids=False)
        self._mapping = list(table.name_mapping() or ())
        # A file that was imported from a Hive table lacks the columns that it is partitioned by.
        self._partition = {
            part.source_id: file.partition[position]
            for position, part in enumerate(table.specs()[file.spec_id].fields)
            if isinstance(part.transform, IdentityTransform)
        }

    def needed(self, stored: pa.Schema) -> list[str]:
        """Gives the names of the stored columns that the table has."""
        positions = _positions_by_id(stored, self._mapping)
        return [stored.names[positions[field.field_id]] for field in self._wanted.fields if field.field_id in positions]

    def apply(self, batch: pa.RecordBatch) -> pa.RecordBatch:
        """Gives the table's columns."""
        if not self._mapping and not _positions_by_id(batch.schema, ()):
            message = f"{self._file.file_path} has no field ids, and its table has no name mapping"
            raise CorruptDataError(message, "set the table's property schema.name-mapping.default")
        columns = self._members(batch.to_struct_array(), self._wanted, self._mapping, "", self._partition)
        return pa.RecordBatch.from_arrays(columns, schema=self._schema)

    def _members(
        self,
        stored: pa.StructArray,
        wanted: StructType,
        mapping: Sequence[MappedField],
        prefix: str,
        constants: Mapping[int, object],
    ) -> list[pa.Array]:
        positions = _positions_by_id(stored.type, mapping)
        members = []
        for field in wanted.fields:
            if (position := positions.get(field.field_id)) is not None:
                inner = _inner_mapping(mapping, stored.type.field(position).name)
                members.append(self._project(stored.field(position), field.field_type, inner, prefix + field.name))
            else:
                value = constants.get(field.field_id, field.initial_default)
                members.append(pa.repeat(pa.scalar(value, _arrow_type(field.field_type)), len(stored)))
        return members

    def _project(self, array: pa.Array, wanted: IcebergType, mapping: Sequence[MappedField], path: str) -> pa.Array:
        target = _arrow_type(wanted)
        if isinstance(array, pa.ExtensionArray):
            array = array.storage
        if pa.types.is_null(array.type):
            return pa.nulls(len(array), target)
        if isinstance(wanted, StructType) and pa.types.is_struct(array.type):
            members = self._members(array, wanted, mapping, path + ".", {})
            return pa.StructArray.from_arrays(members, fields=list(target), mask=array.is_null())
        if isinstance(wanted, MapType) and pa.types.is_map(array.type):
            keys = self._project(array.values.field(0), wanted.key_type, _inner_mapping(mapping, "key"), path)
            items = self._project(array.values.field(1), wanted.value_type, _inner_mapping(mapping, "value"), path)
            values = pa.StructArray.from_arrays([keys, items], fields=[target.key_field, target.item_field])
        elif isinstance(wanted, ListType) and isinstance(array.type, _LISTS) and not pa.types.is_map(array.type):
            array = array.cast(pa.large_list(array.type.value_field))
            values = self._project(array.values, wanted.element_type, _inner_mapping(mapping, "element"), path)
        else:
            return self._cast(array, wanted, path)
        return pa.Array.from_buffers(target, len(array), array.buffers()[:2], offset=array.offset, children=[values])

    def _cast(self, array: pa.Array, wanted: IcebergType, path: str) -> pa.Array:
        target = _arrow_type(wanted)
        if (cast := _cast_exactly(array, target)) is not None:
            return cast
        if _cast_exactly(array.slice(0, 0), target) is None:
            message = f"{self._file.file_path} stores {path} as {array.type}, which does not fit the table's {wanted}"
            raise CorruptDataError(message, "rewrite the file in the table's types")
        while len(array) > 1:
            half = len(array) // 2
            array = array[:half] if _cast_exactly(array[:half], target) is None else array[half:]
        value = array[0] if isinstance(array, pa.BinaryArray | pa.LargeBinaryArray) else array.cast(pa.string())[0]
        raise misfit(self._file, path, value, wanted)


def _cast_exactly(array: pa.Array, target: pa.DataType) -> pa.Array | None:
    # PyArrow's safe cast still rounds a double to a float, and drops the time of day for a date.
    narrows = (array.type, target) == (pa.float64(), pa.float32())
    if narrows or (pa.types.is_timestamp(array.type) and not pa.types.is_timestamp(target)):
        return None
    try:
        return array.cast(getattr(target, "storage_type", target)).cast(target)
    except (pa.ArrowInvalid, pa.ArrowNotImplementedError, pa.ArrowTypeError):
        return None


def _positions_by_id(fields: Iterable[pa.Field], mapping: Sequence[MappedField]) -> dict[int, int]:
    ids = {name: one.field_id for one in mapping for name in one.names if one.field_id is not None}
    own, mapped = {}, {}
    for position, field in enumerate(fields):
        if stored_ids := [value for key, value in (field.metadata or {}).items() if key in _ID_KEYS]:
            own[int(stored_ids[0])] = position
        elif field.name in ids:
            mapped[ids[field.name]] = position
    return mapped | own


def _inner_mapping(mapping: Sequence[MappedField], name: str) -> Sequence[MappedField]:
    return next((one.fields for one in mapping if name in one.names), ())


def _arrow_type(kind: IcebergType) -> pa.DataType:
    return schema_to_pyarrow(kind, include_field_ids=False)
