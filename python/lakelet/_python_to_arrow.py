"""Builds Arrow columns from Python values, without the losses of PyArrow's own guesses."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from datetime import date, datetime, time
from itertools import accumulate, chain
from types import NoneType
from typing import Any
from uuid import UUID

import pyarrow as pa

from lakelet.errors import InvalidInputError

_LISTS = (list, tuple)


def from_records(rows: Sequence[object], target: Callable[[], pa.Schema | None]) -> pa.Table:
    """Gives a column for every key that any row has."""
    records = [row for row in rows if isinstance(row, Mapping)]
    if len(records) < len(rows):
        number, row = next((number, row) for number, row in enumerate(rows) if not isinstance(row, Mapping))
        raise InvalidInputError(f"row {number} is a {type(row).__name__}", "give each row as a dict of column values")
    names = _all_keys(records)
    if not names:
        raise InvalidInputError("the list of rows names no column", "give a row with values, or a table with a schema")
    columns = [named_column(name, [record.get(name) for record in records], target) for name in names]
    return pa.Table.from_arrays(columns, names=[str(name) for name in names])


def from_parameters(params: Sequence[Any] | Mapping[str, Any]) -> pa.Table:
    """Gives one row, whose columns are named "1", "2" and so on unless the parameters have names."""
    named = params if isinstance(params, Mapping) else {str(number): value for number, value in enumerate(params, 1)}
    return from_records([named], lambda: None)


def named_column(name: str, values: list[Any], target: Callable[[], pa.Schema | None]) -> pa.Array:
    """Only `target` can tell a dict meant as a MAP from one meant as a STRUCT. It is asked only for nested values."""
    kinds = _kinds(values)
    is_nested = any(issubclass(kind, (Mapping, *_LISTS)) for kind in kinds)
    wanted = _field_type(target(), name) if is_nested else None
    try:
        return _column(values, wanted)
    except (pa.ArrowException, TypeError, ValueError, OverflowError) as error:
        hint = "give the column values of one type that SQL has"
        raise InvalidInputError(f"cannot convert the values of {name!r}: {error}", hint) from error


def _column(values: list[Any], wanted: pa.DataType | None) -> pa.Array:
    kinds = _kinds(values)
    builders: list[tuple[type | tuple[type, ...], Callable[[], pa.Array]]] = [
        (Mapping, lambda: _dicts(values, wanted)),
        (_LISTS, lambda: _lists(values, wanted)),
        (UUID, lambda: _extension(pa.uuid(), values, lambda value: value.bytes)),
        (date, lambda: _dates(values, kinds)),
        (time, lambda: _times(values)),
    ]
    for kind, build in builders:
        if kinds and all(issubclass(each, kind) for each in kinds):
            return build()
    if kinds == {int}:
        return _integers(values)
    # PyArrow would read True as 1.0 beside a float, or a number as a date beside a date.
    if len(kinds) > 1 and any(issubclass(kind, (bool, date, time)) for kind in kinds):
        raise TypeError("they mix " + " and ".join(sorted(kind.__name__ for kind in kinds)))
    return pa.array(values)


def _integers(values: list[int | None]) -> pa.Array:
    """Takes the first of BIGINT, HUGEINT, UHUGEINT and BIGNUM that holds them all."""
    present = [value for value in values if value is not None]
    low, high = min(present), max(present)
    if low >= -(2**63) and high < 2**63:
        return pa.array(values, pa.int64())
    if low >= -(2**127) and high < 2**127:
        hugeint = pa.opaque(pa.binary(16), "hugeint", "DuckDB")
        return _extension(hugeint, values, lambda value: value.to_bytes(16, "little", signed=True))
    if low >= 0 and high < 2**128:
        uhugeint = pa.opaque(pa.binary(16), "uhugeint", "DuckDB")
        return _extension(uhugeint, values, lambda value: value.to_bytes(16, "little"))
    return _extension(pa.opaque(pa.binary(), "bignum", "DuckDB"), values, _bignum)


def _bignum(number: int) -> bytes:
    """DuckDB's layout: a sign bit and a length in three bytes, then the magnitude; all inverted if it is negative."""
    size = max(1, (number.bit_length() + 7) // 8)
    encoded = (0x800000 | size).to_bytes(3, "big") + abs(number).to_bytes(size, "big")
    return bytes(byte ^ 0xFF for byte in encoded) if number < 0 else encoded


def _dates(values: list[Any], kinds: set[type]) -> pa.Array:
    """PyArrow goes by the first value, and would drop the others' times or assume their time zone."""
    if not any(issubclass(kind, datetime) for kind in kinds):
        return pa.array(values, pa.date32())
    moments = _each(values, lambda value: value if isinstance(value, datetime) else datetime.combine(value, time()))
    if len({moment.tzinfo is None for moment in moments if moment is not None}) > 1:
        raise TypeError("some have a time zone and some have none")
    return pa.array(moments)


def _times(values: list[time | None]) -> pa.Array:
    """Arrow has no time with an offset, so those go as text."""
    has_offsets = any(value is not None and value.tzinfo is not None for value in values)
    return pa.array(_each(values, time.isoformat) if has_offsets else values)


def _lists(values: list[Any], wanted: pa.DataType | None) -> pa.Array:
    items = _column([item for value in values for item in value or ()], getattr(wanted, "value_type", None))
    return pa.ListArray.from_arrays(_offsets(values), items, mask=_nulls(values))


def _dicts(values: list[Any], wanted: pa.DataType | None) -> pa.Array:
    present = [value for value in values if value is not None]
    names = _all_keys(present)
    if isinstance(wanted, pa.MapType) or not names or not all(isinstance(name, str) for name in names):
        keys = _column([key for value in present for key in value], None) if names else pa.array([], pa.string())
        items = _column([item for value in present for item in value.values()], getattr(wanted, "item_type", None))
        return pa.MapArray.from_arrays(_offsets(values), keys, items, mask=_nulls(values))
    fields = [
        _column([None if value is None else value.get(name) for value in values], _field_type(wanted, name))
        for name in names
    ]
    return pa.StructArray.from_arrays(fields, names=names, mask=_nulls(values))


def _extension(extension: pa.DataType, values: list[Any], encode: Callable[[Any], bytes]) -> pa.Array:
    return pa.ExtensionArray.from_storage(extension, pa.array(_each(values, encode), extension.storage_type))


def _field_type(parent: object, name: str) -> pa.DataType | None:
    fields = parent if isinstance(parent, pa.Schema | pa.StructType) else ()
    return next((field.type for field in fields if field.name.lower() == str(name).lower()), None)


def _kinds(values: list[Any]) -> set[type]:
    return set(map(type, values)) - {NoneType}


def _all_keys(records: Iterable[Mapping[Any, Any]]) -> list[Any]:
    return list(dict.fromkeys(chain.from_iterable(records)))


def _each(values: list[Any], convert: Callable[[Any], Any]) -> list[Any]:
    return [None if value is None else convert(value) for value in values]


def _offsets(values: list[Any]) -> pa.Array:
    return pa.array(accumulate((len(value or ()) for value in values), initial=0), pa.int32())


def _nulls(values: list[Any]) -> pa.Array:
    return pa.array([value is None for value in values], pa.bool_())
