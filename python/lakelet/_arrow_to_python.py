"""Reads Arrow columns, in the exact types of a Lakelet result, as the Python values that DuckDB would give."""

from collections.abc import Callable, Iterator
from datetime import date, datetime, time, timedelta, timezone
from itertools import islice
from typing import Any

import pyarrow as pa


def to_records(table: pa.Table) -> list[dict[str, Any]]:
    """Gives a dict for each row. A name that repeats gets a suffix, so that no column is lost."""
    names: list[str] = []
    for name in table.column_names:
        unique, number = name, 0
        while unique in names:
            number += 1
            unique = f"{name}_{number}"
        names.append(unique)
    columns = [[value for chunk in column.chunks for value in _values(chunk)] for column in table.columns]
    return [dict(zip(names, row, strict=True)) for row in zip(*columns, strict=True)]


def _values(array: pa.Array) -> list[Any]:
    kind = array.type
    if isinstance(kind, pa.OpaqueType):
        return _each(array.storage, _DUCKDB_TYPES.get(kind.type_name, bytes))
    if pa.types.is_map(kind):
        pairs = array.cast(pa.list_(pa.struct([kind.key_field, kind.item_field])))
        keys, items = pairs.flatten().flatten()
        maps = _split(pairs, zip(_values(keys), _values(items), strict=True))
        return [entries if entries is None or pa.types.is_nested(kind.key_type) else dict(entries) for entries in maps]
    if pa.types.is_list(kind) or pa.types.is_large_list(kind) or pa.types.is_fixed_size_list(kind):
        return _split(array, iter(_values(array.flatten())))
    if pa.types.is_struct(kind):
        return _structs(array)
    if pa.types.is_interval(kind):
        return _each(array, lambda span: timedelta(span.months * 30 + span.days, 0, span.nanoseconds // 1000))
    if pa.types.is_timestamp(kind) or pa.types.is_date(kind):
        return _moments(array)
    if kind == pa.time64("ns"):
        array = array.cast(pa.time64("us"), safe=False)
    return list(array.to_pylist())


def _each(array: pa.Array, convert: Callable[[Any], Any]) -> list[Any]:
    return [None if value is None else convert(value) for value in array.to_pylist()]


def _split(lists: pa.Array, items: Iterator[Any]) -> list[list[Any] | None]:
    import pyarrow.compute as pc

    return _each(pc.list_value_length(lists), lambda length: list(islice(items, length)))


def _structs(array: pa.Array) -> list[Any]:
    names = [field.name for field in array.type]
    rows = zip(*map(_values, array.flatten()), strict=True)
    structs = (dict(zip(names, row, strict=True)) if any(names) else row for row in rows)
    return [struct if valid else None for struct, valid in zip(structs, array.is_valid().to_pylist(), strict=True)]


def _moments(array: pa.Array) -> list[Any]:
    is_date = pa.types.is_date(array.type)
    ticks = array.view(pa.int32() if is_date else pa.int64()).to_pylist()
    infinity = 2**31 - 1 if is_date else 2**63 - 1
    ends = {infinity: date.max, -infinity: date.min} if is_date else {infinity: datetime.max, -infinity: datetime.min}
    if not is_date and array.type.unit == "ns":
        array = array.cast(pa.timestamp("us", array.type.tz), safe=False)
    return [ends[tick] if tick in ends else _moment(scalar) for tick, scalar in zip(ticks, array, strict=True)]


def _moment(scalar: pa.Scalar) -> Any:
    try:
        return scalar.as_py()
    except (OverflowError, ValueError):
        # Python's years end at 1 and 9999.
        return scalar.cast(pa.string()).as_py()


def _bignum(encoded: bytes) -> int:
    if encoded[0] & 0x80:
        return int.from_bytes(encoded[3:], "big")
    return -int.from_bytes(bytes(byte ^ 0xFF for byte in encoded[3:]), "big")


def _bits(encoded: bytes) -> str:
    """The first byte counts the bits of padding that follow it."""
    return "".join(f"{byte:08b}" for byte in encoded[1:])[encoded[0] :]


def _time_with_offset(encoded: bytes) -> time:
    """Microseconds take the upper 40 bits. The lower 24 count seconds down from the largest offset, 15:59:59."""
    microseconds, offset = divmod(int.from_bytes(encoded, "little"), 2**24)
    zone = timezone(timedelta(seconds=16 * 3600 - 1 - offset))
    return (datetime.min + timedelta(microseconds=microseconds)).time().replace(tzinfo=zone)


_DUCKDB_TYPES: dict[str, Callable[[bytes], Any]] = {
    "hugeint": lambda encoded: int.from_bytes(encoded, "little", signed=True),
    "uhugeint": lambda encoded: int.from_bytes(encoded, "little"),
    "bignum": _bignum,
    "bit": _bits,
    "time_tz": _time_with_offset,
}
