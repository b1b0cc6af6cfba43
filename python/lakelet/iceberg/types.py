"""The Iceberg type that holds each of a view's columns."""

from __future__ import annotations

from collections.abc import Iterator
from itertools import count

import pyarrow as pa
from pyiceberg import types
from pyiceberg.schema import Schema

from lakelet.errors import InvalidInputError, UnsupportedError

_PLAIN = {
    types.BooleanType(): [pa.bool_()],
    types.IntegerType(): [pa.int8(), pa.int16(), pa.int32(), pa.uint8(), pa.uint16()],
    types.LongType(): [pa.int64(), pa.uint32()],
    types.DecimalType(20, 0): [pa.uint64()],
    types.FloatType(): [pa.float32()],
    types.DoubleType(): [pa.float64()],
    types.StringType(): [pa.string(), pa.large_string(), pa.string_view()],
    types.BinaryType(): [pa.binary(), pa.large_binary(), pa.binary_view()],
    types.DateType(): [pa.date32()],
    types.TimeType(): [pa.time64("us"), pa.time64("ns")],
    types.UUIDType(): [pa.uuid()],
}


def iceberg_schema(schema: pa.Schema) -> Schema:
    """Gives an Iceberg schema whose columns are all optional, and whose field ids are only placeholders."""
    ids = count(1)
    return Schema(*(_field(field, field.name, ids) for field in schema))


def spelling(kind: types.IcebergType) -> str:
    """Gives a type as text, which is the same for types that differ only in their field ids and comments."""
    if isinstance(kind, types.StructType):
        return f"struct<{', '.join(f'{field.name!r}: {field_spelling(field)}' for field in kind.fields)}>"
    if isinstance(kind, types.ListType):
        return f"list<{field_spelling(kind.element_field)}>"
    if isinstance(kind, types.MapType):
        return f"map<{spelling(kind.key_type)}, {field_spelling(kind.value_field)}>"
    return str(kind)


def field_spelling(field: types.NestedField) -> str:
    """Gives the `spelling` of the field's type, and whether the field is required."""
    return spelling(field.field_type) + (" not null" if field.required else "")


def cast_exactly(rows: pa.Table, schema: pa.Schema) -> pa.Table:
    """Refuses nanoseconds, and the integers of 39 digits that a HUGEINT's Arrow type cannot really hold."""
    columns = []
    for field, column in zip(schema, rows.columns, strict=True):
        try:
            columns.append(column.cast(field.type))
            if "decimal128(38" in str(field.type):
                columns[-1].validate(full=True)
        except pa.ArrowInvalid as error:
            message = f"column {field.name} has a value that Iceberg cannot hold: {error}"
            raise InvalidInputError(message, "round it or cast it to VARCHAR in the view") from None
    return pa.Table.from_arrays(columns, schema=schema)


def refuse_type(column: str, kind: object) -> UnsupportedError:
    """Gives the error for a type that has no match."""
    return UnsupportedError(f"Iceberg has no type for column {column}, which holds {kind}", "cast it in the view")


def _field(field: pa.Field, column: str, ids: Iterator[int]) -> types.NestedField:
    return types.NestedField(next(ids), field.name, _type(field.type, column, ids), required=False)


def _type(kind: pa.DataType, column: str, ids: Iterator[int]) -> types.IcebergType:
    for iceberg_type, arrow_types in _PLAIN.items():
        if kind in arrow_types:
            return iceberg_type
    if pa.types.is_dictionary(kind):
        return _type(kind.value_type, column, ids)
    if isinstance(kind, pa.BaseExtensionType) and kind.extension_name == "arrow.json":
        return types.StringType()
    if pa.types.is_decimal(kind) and kind.precision <= 38:
        return types.DecimalType(kind.precision, kind.scale)
    if pa.types.is_timestamp(kind):
        return types.TimestamptzType() if kind.tz else types.TimestampType()
    if pa.types.is_struct(kind) and kind.num_fields > 0 and all(field.name for field in kind):
        return types.StructType(*(_field(field, column, ids) for field in kind))
    if pa.types.is_map(kind):
        key_type, value_type = _type(kind.key_type, column, ids), _type(kind.item_type, column, ids)
        return types.MapType(next(ids), key_type, next(ids), value_type, value_required=False)
    if pa.types.is_list(kind) or pa.types.is_large_list(kind) or pa.types.is_fixed_size_list(kind):
        return types.ListType(next(ids), _type(kind.value_type, column, ids), element_required=False)
    raise refuse_type(column, "intervals" if pa.types.is_interval(kind) else kind)
