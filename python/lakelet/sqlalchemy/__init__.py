"""The SQLAlchemy dialect, which an address such as "lakelet:///sales" loads, and the types that only it has."""

from lakelet.sqlalchemy.column_types import (
    BIGNUM,
    HUGEINT,
    TINYINT,
    UBIGINT,
    UHUGEINT,
    UINTEGER,
    USMALLINT,
    UTINYINT,
    NativeType,
)
from lakelet.sqlalchemy.dialect import LakeletDialect

__all__ = [
    "BIGNUM",
    "HUGEINT",
    "TINYINT",
    "UBIGINT",
    "UHUGEINT",
    "UINTEGER",
    "USMALLINT",
    "UTINYINT",
    "LakeletDialect",
    "NativeType",
]
