"""The objects that PEP 249 compares with the type of a column, which here is an Arrow type."""

from collections.abc import Callable

import pyarrow as pa


class TypeObject:
    """Equals each Arrow type that passes its test."""

    def __init__(self, name: str, test: Callable[[pa.DataType], bool]) -> None:
        self._name = name
        self._test = test

    def __eq__(self, other: object) -> bool:
        return other is self or (isinstance(other, pa.DataType) and bool(self._test(other)))

    def __hash__(self) -> int:
        return hash(self._name)

    def __repr__(self) -> str:
        return f"lakelet.dbapi.{self._name}"


def _is_one_of(kind: pa.DataType, *names: str) -> bool:
    return isinstance(kind, pa.OpaqueType) and kind.type_name in names


def _is_text(kind: pa.DataType) -> bool:
    is_plain = pa.types.is_string(kind) or pa.types.is_large_string(kind) or pa.types.is_dictionary(kind)
    return is_plain or isinstance(kind, pa.JsonType) or _is_one_of(kind, "bit")


def _is_number(kind: pa.DataType) -> bool:
    is_plain = pa.types.is_integer(kind) or pa.types.is_floating(kind) or pa.types.is_decimal(kind)
    return is_plain or _is_one_of(kind, "hugeint", "uhugeint", "bignum")


STRING = TypeObject("STRING", _is_text)
BINARY = TypeObject("BINARY", lambda kind: pa.types.is_binary(kind) or pa.types.is_large_binary(kind))
NUMBER = TypeObject("NUMBER", _is_number)
DATETIME = TypeObject("DATETIME", lambda kind: pa.types.is_temporal(kind) or _is_one_of(kind, "time_tz"))
ROWID = TypeObject("ROWID", pa.types.is_int64)
