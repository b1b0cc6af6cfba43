"""Reads Arrow columns, in the exact types of a Lakelet result, as Python values.

They are those that DuckDB would give, except that no nanosecond is dropped.
"""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from datetime import date, datetime, time, timedelta, timezone
from itertools import islice
from typing import Any

import pyarrow as pa

from lakelet.errors import InvalidInputError

_MICROSECONDS_A_DAY = 86_400_000_000
_DAYS_IN_400_YEARS = 146_097


def to_records(table: pa.Table) -> list[dict[str, Any]]:
    """Gives a dict for each row. A name that repeats gets a suffix, so that no column is lost."""
    names: list[str] = []
    for name in table.column_names:
        unique, number = name, 0
        while unique in names:
            number += 1
            unique = f"{name}_{number}"
        names.append(unique)
    columns = [to_values(name, column) for name, column in zip(names, table.columns, strict=True)]
    return [dict(zip(names, row, strict=True)) for row in zip(*columns, strict=True)]


def to_values(name: str, column: pa.ChunkedArray) -> list[Any]:
    """Gives a value for each row."""
    with naming_column(name, "Python"):
        return [value for chunk in column.chunks for value in _values(chunk)]


@contextmanager
def naming_column(name: str, holder: str) -> Iterator[None]:
    """Turns the failure of a conversion into a refusal that names the column."""
    try:
        yield
    except (OverflowError, ValueError) as error:
        message = f"column {name} has a value that {holder} cannot hold: {error}"
        raise InvalidInputError(message, "cast it to VARCHAR in the query, or use to_arrow()") from error


def _values(array: pa.Array) -> list[Any]:
    kind = array.type
    if isinstance(kind, pa.OpaqueType):
        return _each(array.storage, _DUCKDB_TYPES.get(kind.type_name, bytes))
    if pa.types.is_map(kind):
        pairs = array.cast(pa.list_(pa.struct([kind.key_field, kind.item_field])))
        keys, items = pairs.flatten().flatten()
        maps = _split(pairs, zip(_values(keys), _values(items), strict=True))
        return [entries if entries is None or pa.types.is_nested(kind.key_type) else _dict(entries) for entries in maps]
    if pa.types.is_list(kind) or pa.types.is_large_list(kind) or pa.types.is_fixed_size_list(kind):
        return _split(array, iter(_values(array.flatten())))
    if pa.types.is_struct(kind):
        return _structs(array)
    if pa.types.is_union(kind):
        return _unions(array)
    if pa.types.is_interval(kind):
        return _each(array, lambda span: timedelta(span.months * 30 + span.days, 0, span.nanoseconds // 1000))
    if pa.types.is_timestamp(kind) or pa.types.is_date(kind):
        return _moments(array)
    if pa.types.is_time(kind):
        return _each(array.view(pa.int64()), _time_from_nanoseconds if kind.unit == "ns" else _time)
    return list(array.to_pylist())


def _each(array: pa.Array, convert: Callable[[Any], Any]) -> list[Any]:
    return [None if value is None else convert(value) for value in array.to_pylist()]


def _split(lists: pa.Array, items: Iterator[Any]) -> list[list[Any] | None]:
    import pyarrow.compute as pc

    return _each(pc.list_value_length(lists), lambda length: list(islice(items, length)))


def _dict(entries: list[tuple[Any, Any]]) -> dict[Any, Any]:
    merged = dict(entries)
    if len(merged) < len(entries):
        raise ValueError(f"two of the keys {[key for key, _ in entries]} are one key to a dict")
    return merged


def _unions(array: pa.Array) -> list[Any]:
    """DuckDB's unions are sparse: each member has a place for every row."""
    members = {code: _values(array.field(number)) for number, code in enumerate(array.type.type_codes)}
    codes = array.buffers()[1][array.offset : array.offset + len(array)].to_pybytes() if len(array) else b""
    return [members[code][row] for row, code in enumerate(codes)]


def _structs(array: pa.Array) -> list[Any]:
    names = [field.name for field in array.type]
    # PyArrow's flatten() aborts on a union in a struct that is NULL.
    rows = zip(*(_values(array.field(number)) for number in range(len(names))), strict=True)
    structs = (dict(zip(names, row, strict=True)) if any(names) else row for row in rows)
    return [struct if valid else None for struct, valid in zip(structs, array.is_valid().to_pylist(), strict=True)]


def _moments(array: pa.Array) -> list[Any]:
    is_date = pa.types.is_date(array.type)
    ticks = array.view(pa.int32() if is_date else pa.int64()).to_pylist()
    infinity = 2**31 - 1 if is_date else 2**63 - 1
    ends = {infinity: date.max, -infinity: date.min} if is_date else {infinity: datetime.max, -infinity: datetime.min}
    if is_date or array.type.unit != "ns":
        return [ends[tick] if tick in ends else _moment(scalar) for tick, scalar in zip(ticks, array, strict=True)]
    return [ends[tick] if tick in ends else None if tick is None else _moment_from_nanoseconds(tick) for tick in ticks]


def _moment(scalar: pa.Scalar) -> Any:
    try:
        return scalar.as_py()
    except (OverflowError, ValueError):
        return _far_moment(scalar)


def _far_moment(scalar: pa.Scalar) -> str:
    """Gives text, since Python's years end at 1 and 9999. Arrow's end too, but the calendar repeats every 400 years."""
    kind, ticks_a_day = scalar.type, 1
    if pa.types.is_timestamp(kind):
        kind = pa.timestamp(kind.unit, kind.tz and "UTC")
        ticks_a_day = 86_400 * {"s": 1, "ms": 1000, "us": 1_000_000}[kind.unit]
    cycles, ticks = divmod(scalar.value, _DAYS_IN_400_YEARS * ticks_a_day)
    text = pa.scalar(ticks, kind).cast(pa.string()).as_py()
    year = int(text[:4]) + 400 * cycles
    return f"{'-' if year < 0 else ''}{abs(year):04}{text[4:]}"


def _moment_from_nanoseconds(nanoseconds: int) -> datetime:
    """A `datetime` ends at the microsecond. pandas has a subclass of it that goes on."""
    moment = datetime(1970, 1, 1) + timedelta(microseconds=nanoseconds // 1000)
    if nanoseconds % 1000 == 0:
        return moment
    try:
        import pandas as pd
    except ImportError:
        text = f"{moment:%Y-%m-%d %H:%M:%S.%f}{nanoseconds % 1000:03}"
        raise ValueError(f"{text} has nanoseconds, which need pandas") from None
    exact: datetime = pd.Timestamp(nanoseconds)
    return exact


def _time(microseconds: int) -> time | str:
    """Python has no time for the end of a day."""
    if microseconds == _MICROSECONDS_A_DAY:
        return "24:00:00"
    return (datetime.min + timedelta(microseconds=microseconds)).time()


def _time_from_nanoseconds(nanoseconds: int) -> time | str:
    clock = _time(nanoseconds // 1000)
    if nanoseconds % 1000:
        raise ValueError(f"{clock:%H:%M:%S.%f}{nanoseconds % 1000:03} has nanoseconds")
    return clock


def _bignum(encoded: bytes) -> int:
    if encoded[0] & 0x80:
        return int.from_bytes(encoded[3:], "big")
    return -int.from_bytes(bytes(byte ^ 0xFF for byte in encoded[3:]), "big")


def _bits(encoded: bytes) -> str:
    """The first byte counts the bits of padding that follow it."""
    return "".join(f"{byte:08b}" for byte in encoded[1:])[encoded[0] :]


def _time_with_offset(encoded: bytes) -> time | str:
    """Microseconds take the upper 40 bits. The lower 24 count seconds down from the largest offset, 15:59:59."""
    microseconds, offset = divmod(int.from_bytes(encoded, "little"), 2**24)
    zone = timezone(timedelta(seconds=16 * 3600 - 1 - offset))
    clock = _time(microseconds)
    return clock.replace(tzinfo=zone) if isinstance(clock, time) else f"24{time(tzinfo=zone).isoformat()[2:]}"


_DUCKDB_TYPES: dict[str, Callable[[bytes], Any]] = {
    "hugeint": lambda encoded: int.from_bytes(encoded, "little", signed=True),
    "uhugeint": lambda encoded: int.from_bytes(encoded, "little"),
    "bignum": _bignum,
    "bit": _bits,
    "time_tz": _time_with_offset,
}
