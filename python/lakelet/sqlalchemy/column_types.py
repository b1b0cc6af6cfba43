"""The types of a lake that SQLAlchemy lacks, and the type that stands for each SQL type in reflection."""

import re
from collections.abc import Callable
from typing import Any

from sqlalchemy import types


class NamedInteger(types.Integer):
    """An integer type that SQL calls by the name of its class."""

    __visit_name__ = "named_integer"

    def __str__(self) -> str:
        return type(self).__name__


class TINYINT(NamedInteger):
    """8 bits with a sign."""


class UTINYINT(NamedInteger):
    """8 bits without a sign."""


class USMALLINT(NamedInteger):
    """16 bits without a sign."""


class UINTEGER(NamedInteger):
    """32 bits without a sign."""


class UBIGINT(NamedInteger):
    """64 bits without a sign."""


class HUGEINT(NamedInteger):
    """128 bits with a sign."""


class UHUGEINT(NamedInteger):
    """128 bits without a sign."""


class BIGNUM(NamedInteger):
    """Any number of digits."""


class NativeType(types.UserDefinedType[Any]):
    """Any type by its SQL, such as `NativeType("STRUCT(x INTEGER)")`. Its values are those of `Result.records`."""

    cache_ok = True
    hashable = False

    def __init__(self, sql: str) -> None:
        self.sql = sql

    def get_col_spec(self, **options: Any) -> str:
        return self.sql

    def bind_processor(self, dialect: object) -> Callable[[Any], Any] | None:
        """SQL casts text to a TIME_NS, but not a TIME."""
        return (lambda value: None if value is None else str(value)) if self.sql == "TIME_NS" else None


class NamedTimestamp(types.TIMESTAMP):
    """TIMESTAMP_S, TIMESTAMP_MS or TIMESTAMP_NS."""

    __visit_name__ = "named_timestamp"

    def __init__(self, sql: str) -> None:
        super().__init__()
        self.sql = sql

    def __str__(self) -> str:
        return self.sql


_SIMPLE: dict[str, Callable[[], types.TypeEngine[Any]]] = {
    **{kind.__name__: kind for kind in NamedInteger.__subclasses__()},
    "BIGINT": types.BIGINT,
    "BLOB": types.BLOB,
    "BOOLEAN": types.BOOLEAN,
    "DATE": types.DATE,
    "DOUBLE": types.DOUBLE,
    "FLOAT": types.FLOAT,
    "INTEGER": types.INTEGER,
    "INTERVAL": types.Interval,
    "JSON": types.JSON,
    "SMALLINT": types.SMALLINT,
    "TIME": types.TIME,
    "TIME WITH TIME ZONE": lambda: types.TIME(timezone=True),
    "TIMESTAMP": types.TIMESTAMP,
    "TIMESTAMP WITH TIME ZONE": lambda: types.TIMESTAMP(timezone=True),
    "UUID": types.UUID,
    "VARCHAR": types.VARCHAR,
}


def reflected_type(sql: str) -> types.TypeEngine[Any]:
    """`sql` is a type as `duckdb_columns()` spells it. What this gives compiles to the same type."""
    if sql in _SIMPLE:
        return _SIMPLE[sql]()
    if found := re.fullmatch(r"(.*?)((?:\[\])+)", sql, re.DOTALL):
        depth = len(found[2]) // 2
        return types.ARRAY(reflected_type(found[1]), dimensions=depth if depth > 1 else None)
    if found := re.fullmatch(r"DECIMAL\((\d+),(\d+)\)", sql):
        return types.DECIMAL(int(found[1]), int(found[2]))
    if sql.startswith("ENUM(") and sql.endswith(")"):
        return types.Enum(*(label.replace("''", "'") for label in re.findall(r"'((?:[^']|'')*)'", sql)))
    return NamedTimestamp(sql) if sql in ("TIMESTAMP_S", "TIMESTAMP_MS", "TIMESTAMP_NS") else NativeType(sql)
