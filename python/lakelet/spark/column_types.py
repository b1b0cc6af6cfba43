"""The types that a table's columns have in Spark, and the other way round. No value changes on the way."""

import re
from collections.abc import Mapping

import pyarrow as pa
import pyarrow.compute as pc
from pyspark.sql import types
from pyspark.sql.pandas.types import from_arrow_type, to_arrow_schema

from lakelet.conversion.arrow_parts import all_parts
from lakelet.errors import InvalidInputError, UnsupportedError

_LEAVE_OUT = "leave it out with the option columns, or read a view that casts it"
_SIGNED = {pa.uint8(): pa.int16(), pa.uint16(): pa.int32(), pa.uint32(): pa.int64(), pa.uint64(): pa.decimal128(20, 0)}
_QUOTED = re.compile(r"'[^']*'|\"[^\"]*\"")
_FOREIGN = re.compile(r"\b(BIGNUM|BIT|INTERVAL|UHUGEINT|UNION|VARIANT)\b")
_MICROSECONDS_A_DAY = 86_400_000_000


def to_spark_schema(schema: pa.Schema, sql_types: Mapping[str, str]) -> types.StructType:
    columns = types.StructType()
    for field in schema:
        if foreign := _FOREIGN.search(_QUOTED.sub("", sql_types[field.name])):
            raise UnsupportedError(f"Spark has no type for the {foreign[0]} in the column {field.name}", _LEAVE_OUT)
        # No row id reaches 2^63.
        held = pa.int64() if field.name == "_row_id" else _holding(field.type)
        columns.add(field.name, from_arrow_type(held, prefer_timestamp_ntz=True))
    return columns


def to_spark_batch(values: Mapping[str, pa.Array], columns: types.StructType) -> pa.RecordBatch:
    """Gives those columns with just the Arrow types that Spark expects."""
    wanted = to_arrow_schema(columns, timezone="UTC")
    return pa.record_batch([_cast(values[field.name], field) for field in wanted], schema=wanted)


def from_spark_schema(columns: types.StructType) -> pa.Schema:
    for field in columns:
        if _has_variant(field.dataType):
            raise UnsupportedError(f"the column {field.name} has Spark's own VARIANT", "write to_json() of it")
    # Spark calls the members of a struct NOT NULL even where the struct itself is NULL.
    return to_arrow_schema(columns.toNullable(), timezone="UTC")


def _has_variant(given: types.DataType) -> bool:
    if isinstance(given, types.StructType):
        return any(_has_variant(member.dataType) for member in given)
    inner = [getattr(given, name) for name in ("elementType", "keyType", "valueType") if hasattr(given, name)]
    return isinstance(given, types.VariantType) or any(map(_has_variant, inner))


def _holding(given: pa.DataType) -> pa.DataType:
    """Gives the nearest type that Spark has."""
    kinds = pa.types
    if kinds.is_map(given):
        return pa.map_(_holding(given.key_type), _holding(given.item_type))
    if kinds.is_list(given) or kinds.is_fixed_size_list(given):
        return pa.list_(_holding(given.value_type))
    if kinds.is_struct(given):
        return pa.struct([(member.name, _holding(member.type)) for member in given])
    if kinds.is_timestamp(given):
        return pa.timestamp("us", given.tz)
    return pa.string() if kinds.is_dictionary(given) or kinds.is_time(given) else _SIGNED.get(given, given)


def _cast(values: pa.Array, field: pa.Field) -> pa.Array:
    try:
        _check_times(values)
        return values.cast(field.type)
    except ValueError as error:
        raise InvalidInputError(f"Spark cannot hold a value of the column {field.name}: {error}", _LEAVE_OUT) from error


def _check_times(values: pa.Array) -> None:
    """DuckDB's infinite dates and its time 24:00 are mere numbers to Arrow."""
    for part in all_parts(values):
        kind = part.type
        if not pa.types.is_temporal(kind):
            continue
        largest = pc.max(pc.abs(part.view(pa.int32() if kind.bit_width == 32 else pa.int64()))).as_py()
        if largest == 2 ** (kind.bit_width - 1) - 1:
            raise ValueError("it is infinite")
        if pa.types.is_time(kind) and largest == _MICROSECONDS_A_DAY * (1000 if kind.unit == "ns" else 1):
            raise ValueError("it is 24:00:00")
