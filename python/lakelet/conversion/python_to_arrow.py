"""Builds Arrow columns from Python values, without the losses of PyArrow's own guesses."""

import json
import math
from collections.abc import Callable, Iterable, Mapping, Sequence
from datetime import date, datetime, time, timedelta
from decimal import Decimal
from functools import cache
from itertools import accumulate, chain
from types import NoneType
from typing import Any, TypeAlias
from uuid import UUID

import pyarrow as pa

from lakelet.conversion.plain_values import plain_values
from lakelet.errors import InvalidInputError

Target: TypeAlias = Callable[[], pa.Schema | None]
# The type that some values are meant for, if one is known. Asking takes milliseconds, and few values depend on it.
_Wanted: TypeAlias = Callable[[], pa.DataType | None]

_LISTS = (list, tuple, set, frozenset)
_NESTED = (Mapping, *_LISTS)
_NUMBERS = (int, float, Decimal)
# These have one plain spelling, so a column of text can hold them.
_SPELLED = (str, *_NUMBERS, date, time, UUID)


def from_records(rows: Sequence[object], target: Target, *, partial: bool = False) -> pa.Table:
    """Gives a column for every key that any row has. With `partial`, one more says which keys each row lacks."""
    records = [row for row in rows if isinstance(row, Mapping)]
    if len(records) < len(rows):
        number, row = next((number, row) for number, row in enumerate(rows) if not isinstance(row, Mapping))
        raise InvalidInputError(f"row {number} is a {type(row).__name__}", "give each row as a dict of column values")
    names = _all_keys(records)
    if not names:
        raise InvalidInputError("the list of rows names no column", "give a row with values, or a table with a schema")
    table = from_columns({name: [record.get(name) for record in records] for name in names}, target)
    if not partial or min(map(len, records)) == len(names):
        return table
    absent = {str(name): flags for name in names if any(flags := [name not in record for record in records])}
    return table.append_column("lakelet:absent", pa.StructArray.from_arrays(absent.values(), names=list(absent)))


def from_columns(columns: Mapping[Any, list[Any]], target: Target) -> pa.Table:
    """Tells the engine that the types merely follow from these values."""
    target = cache(target)
    arrays = [named_column(str(name), values, target) for name, values in columns.items()]
    return pa.Table.from_arrays(arrays, names=list(map(str, columns)), metadata={"lakelet:types": "records"})


def from_parameters(params: Sequence[Any] | Mapping[str, Any]) -> pa.Table:
    """Gives one row, whose columns are named "1", "2" and so on unless the parameters have names."""
    named = params if isinstance(params, Mapping) else {str(number): value for number, value in enumerate(params, 1)}
    return from_records([named], lambda: None)


def named_column(name: str, values: list[Any], target: Target) -> pa.Array:
    """`target` gives the table's columns in their exact types. Only it can tell a dict meant as a MAP, for one."""
    try:
        return _column(values, lambda: _field_type(target(), name))
    except (pa.ArrowException, TypeError, ValueError, OverflowError) as error:
        hint = "give the column values of one type that SQL has"
        raise InvalidInputError(f"cannot convert the values of {name!r}: {error}", hint) from error


def _column(values: list[Any], expected: _Wanted) -> pa.Array:
    def wanted() -> pa.DataType | None:
        kind = expected()
        return None if kind is None or pa.types.is_null(kind) else kind

    kinds = _kinds(values)
    if (plain := plain_values(values, kinds)) is not values:
        values, kinds = plain, _kinds(plain)
    if _any_is(kinds, float) and (filled := _without_gaps(values, kinds, wanted)) is not values:
        values, kinds = filled, _kinds(filled)
    # One Arrow type for these would show in their text: as the keys of other objects, or as other numbers' zeros.
    if (len(kinds) > 1 or _any_is(kinds, (Decimal, *_NESTED))) and (kind := wanted()) is not None:
        if isinstance(kind, pa.JsonType):
            return _extension(pa.json_(), values, lambda value: value if isinstance(value, str) else _json(value))
        if pa.types.is_string(kind):
            return pa.array(_each(values, _spell), pa.string())
    builders: list[tuple[type | tuple[type, ...], Callable[[], pa.Array]]] = [
        (Mapping, lambda: _dicts(values, wanted)),
        (_LISTS, lambda: _lists(values, wanted)),
        (UUID, lambda: _extension(pa.uuid(), values, lambda value: value.bytes)),
        (date, lambda: _dates(values, kinds, wanted)),
        (time, lambda: _times(values)),
        (timedelta, lambda: pa.array(values, pa.duration(_time_unit(values, "nanoseconds")))),
        ((bytes, bytearray, memoryview), lambda: pa.array(values)),
        (str, lambda: pa.array(values, pa.string())),
    ]
    for kind, build in builders:
        if kinds and _all_are(kinds, kind):
            return build()
    if kinds and bool not in kinds and _all_are(kinds, _NUMBERS):
        return _numbers(values, kinds)
    if _any_is(kinds, str) and _all_are(kinds, _SPELLED):
        return pa.array(_each(values, _spell), pa.string())
    # PyArrow would read True as 1.0 beside a float, or a number as a date beside a date.
    if len(kinds) > 1:
        examples = {type(value): value for value in reversed(values) if value is not None}
        raise TypeError("they mix " + " and ".join(f"{value!r:.60}" for value in examples.values()))
    return pa.array(values)


def _without_gaps(values: list[Any], kinds: set[type], wanted: _Wanted) -> list[Any]:
    """NaN is a value among floats. Anywhere else it is the gap that pandas leaves, as in `to_dict`."""
    if not any(isinstance(value, float) and math.isnan(value) for value in values):
        return values
    are_numbers = bool not in kinds and _all_are(kinds, (int, float))
    if are_numbers and ((kind := wanted()) is None or pa.types.is_floating(kind)):
        return values
    return [None if isinstance(value, float) and math.isnan(value) else value for value in values]


def _json(value: Any) -> str:
    """The json module has no way to write a Decimal as a number."""
    (value,) = plain_values([value], {type(value)})
    if isinstance(value, Mapping):
        return "{" + ", ".join(f"{_json(_spell(key))}: {_json(item)}" for key, item in value.items()) + "}"
    if isinstance(value, _LISTS):
        return "[" + ", ".join(map(_json, value)) + "]"
    if isinstance(value, Decimal) and value.is_finite():
        return _spell(value)
    return json.dumps(value, allow_nan=False, ensure_ascii=False, default=_spell)


def _spell(value: Any) -> str:
    if isinstance(value, (bool, *_NESTED)):
        return _json(value)
    if isinstance(value, float) and value.is_integer() and abs(value) < 2**53:
        return str(int(value))
    if isinstance(value, bytes):
        return value.decode()
    if not isinstance(value, (*_SPELLED, timedelta)):
        raise TypeError(f"{value!r:.60} has no form as text")
    return value if isinstance(value, str) else format(value, "f") if isinstance(value, Decimal) else str(value)


def _numbers(values: list[Any], kinds: set[type]) -> pa.Array:
    if _all_are(kinds, int):
        return _integers(values)
    if _all_are(kinds, float) or (
        _all_are(kinds, (int, float)) and all(abs(value) < 2**53 for value in values if isinstance(value, int))
    ):
        return pa.array(values, pa.float64())
    decimals = _each(values, lambda value: Decimal(repr(float(value)) if isinstance(value, float) else value))
    if unfit := next((value for value in decimals if value is not None and not value.is_finite()), None):
        raise ValueError(f"a DECIMAL cannot be {unfit}")
    return pa.array(decimals)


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


def _dates(values: list[Any], kinds: set[type], wanted: _Wanted) -> pa.Array:
    """PyArrow goes by the first value, and would drop the others' times, nanoseconds or offsets."""
    if not _any_is(kinds, datetime):
        return pa.array(values, pa.date32())
    moments = _each(values, lambda value: value if isinstance(value, datetime) else datetime.combine(value, time()))
    offsets = {moment.utcoffset(): moment for moment in moments if moment is not None}
    if None in offsets and len(offsets) > 1:
        naive = offsets.pop(None)
        raise TypeError(f"{offsets.popitem()[1]} has a time zone and {naive} has none")
    if any(offsets) and (kind := wanted()) is not None and pa.types.is_temporal(kind) and not getattr(kind, "tz", None):
        # Arrow has one zone for a whole column. As text, the engine can name the value that does not fit.
        return pa.array(_each(moments, str))
    # A table keeps no zone, so any other than UTC serves to say that there were offsets.
    zone = None if None in offsets else "+01:00" if any(offsets) else "UTC"
    return pa.array(moments, pa.timestamp(_time_unit(moments, "nanosecond"), zone))


def _time_unit(values: list[Any], attribute: str) -> str:
    """The subclasses that pandas has hold nanoseconds, under that name."""
    is_plain = _kinds(values) <= {datetime, timedelta}
    return "us" if is_plain or not any(getattr(value, attribute, 0) for value in values) else "ns"


def _times(values: list[time | None]) -> pa.Array:
    """Arrow has no time with an offset, so those go as text."""
    has_offsets = any(value is not None and value.tzinfo is not None for value in values)
    return pa.array(_each(values, time.isoformat) if has_offsets else values)


def _lists(values: list[Any], wanted: _Wanted) -> pa.Array:
    items = [item for value in values for item in value or ()]
    if isinstance(wanted(), pa.MapType) and all(isinstance(item, tuple) and len(item) == 2 for item in items):
        # PyArrow and pandas give a map as its pairs.
        return _maps(values, items, wanted)
    column = _column(items, lambda: getattr(wanted(), "value_type", None))
    return pa.ListArray.from_arrays(_offsets(values), column, mask=_nulls(values))


def _dicts(values: list[Any], wanted: _Wanted) -> pa.Array:
    present = [value for value in values if value is not None]
    names = _all_keys(present)
    if isinstance(wanted(), pa.MapType) or not all(isinstance(name, str) and name for name in names):
        return _maps(values, [pair for value in present for pair in value.items()], wanted)
    if not names:
        return pa.array(values, pa.struct([]))

    def field(name: str) -> pa.Array:
        members = [None if value is None else value.get(name) for value in values]
        return _column(members, lambda: _field_type(wanted(), name))

    return pa.StructArray.from_arrays(list(map(field, names)), names=names, mask=_nulls(values))


def _maps(values: list[Any], pairs: list[tuple[Any, Any]], wanted: _Wanted) -> pa.Array:
    if not pairs:
        return pa.array(_each(values, lambda _: {}), pa.struct([]))
    keys = _column([key for key, _ in pairs], lambda: getattr(wanted(), "key_type", None))
    items = _column([item for _, item in pairs], lambda: getattr(wanted(), "item_type", None))
    return pa.MapArray.from_arrays(_offsets(values), keys, items, mask=_nulls(values))


def _extension(extension: pa.DataType, values: list[Any], encode: Callable[[Any], object]) -> pa.Array:
    return pa.ExtensionArray.from_storage(extension, pa.array(_each(values, encode), extension.storage_type))


def _field_type(parent: object, name: str) -> pa.DataType | None:
    fields = parent if isinstance(parent, pa.Schema | pa.StructType) else ()
    return next((field.type for field in fields if field.name.lower() == name.lower()), None)


def _kinds(values: list[Any]) -> set[type]:
    return set(map(type, values)) - {NoneType}


def _all_are(kinds: set[type], wanted: type | tuple[type, ...]) -> bool:
    return all(issubclass(kind, wanted) for kind in kinds)


def _any_is(kinds: set[type], wanted: type | tuple[type, ...]) -> bool:
    return any(issubclass(kind, wanted) for kind in kinds)


def _all_keys(records: Iterable[Mapping[Any, Any]]) -> list[Any]:
    return list(dict.fromkeys(chain.from_iterable(records)))


def _each(values: list[Any], convert: Callable[[Any], Any]) -> list[Any]:
    return [None if value is None else convert(value) for value in values]


def _offsets(values: list[Any]) -> pa.Array:
    return pa.array(accumulate((len(value or ()) for value in values), initial=0), pa.int32())


def _nulls(values: list[Any]) -> pa.Array:
    return pa.array([value is None for value in values], pa.bool_())
