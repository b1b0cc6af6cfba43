"""The types that a table's columns have in Spark."""

from collections.abc import Mapping

import pyarrow as pa
from pyspark.sql.pandas.types import from_arrow_type, to_arrow_schema
from pyspark.sql.types import StructType

from lakelet.errors import InvalidInputError, UnsupportedError

_LEAVE_OUT = "leave it out with the option columns, or read a view that casts it"
_SIGNED = {pa.uint8(): pa.int16(), pa.uint16(): pa.int32(), pa.uint32(): pa.int64(), pa.uint64(): pa.decimal128(20, 0)}


def to_spark_schema(schema: pa.Schema) -> StructType:
    columns = StructType()
    for field in schema:
        # No row id reaches 2^63.
        held = pa.int64() if field.name == "_row_id" else _holding(field.type, field.name)
        columns.add(field.name, from_arrow_type(held, prefer_timestamp_ntz=True))
    return columns


def to_spark_batch(values: Mapping[str, pa.Array], columns: StructType) -> pa.RecordBatch:
    """Gives those columns with just the Arrow types that Spark expects. No value changes on the way."""
    wanted = to_arrow_schema(columns, timezone="UTC")
    if missing := [name for name in wanted.names if name not in values]:
        raise InvalidInputError(f"there is no column {missing[0]}", "leave the schema out: the table has its own")
    return pa.record_batch([_cast(values[field.name], field) for field in wanted], schema=wanted)


def _cast(values: pa.Array, field: pa.Field) -> pa.Array:
    try:
        return values.cast(field.type)
    except pa.ArrowInvalid as error:
        raise InvalidInputError(f"Spark cannot hold a value of the column {field.name}: {error}", _LEAVE_OUT) from error


def _holding(given: pa.DataType, column: str) -> pa.DataType:
    """Gives the nearest type that Spark has."""
    kinds = pa.types
    if kinds.is_map(given):
        return pa.map_(_holding(given.key_type, column), _holding(given.item_type, column))
    if kinds.is_list(given) or kinds.is_fixed_size_list(given):
        return pa.list_(_holding(given.value_type, column))
    if kinds.is_struct(given):
        return pa.struct([(member.name, _holding(member.type, column)) for member in given])
    if kinds.is_timestamp(given):
        return pa.timestamp("us", given.tz)
    if kinds.is_dictionary(given) or kinds.is_time(given):
        return pa.string()
    if kinds.is_interval(given) or kinds.is_union(given) or isinstance(given, pa.BaseExtensionType):
        raise UnsupportedError(f"Spark has no type for the column {column}, which is {given} in Arrow", _LEAVE_OUT)
    return _SIGNED.get(given, given)
