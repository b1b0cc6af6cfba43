"""The DB-API of PEP 249, over Lakelet's ADBC driver.

>>> from lakelet import dbapi
>>> with dbapi.connect("sales") as connection:
...     connection.execute("INSERT INTO orders VALUES (?, ?)", [3, "north"])
...     connection.commit()
"""

from adbc_driver_manager import (
    DatabaseError,
    DataError,
    Error,
    IntegrityError,
    InterfaceError,
    InternalError,
    NotSupportedError,
    OperationalError,
    ProgrammingError,
    Warning,
)
from adbc_driver_manager.dbapi import Date, DateFromTicks, Time, TimeFromTicks, Timestamp, TimestampFromTicks

from lakelet.dbapi.connection import Connection, connect
from lakelet.dbapi.cursor import Cursor
from lakelet.dbapi.type_objects import BINARY, DATETIME, NUMBER, ROWID, STRING

apilevel = "2.0"
# Threads may share the module, but not a connection.
threadsafety = 1
paramstyle = "qmark"
Binary = bytes

__all__ = [
    "BINARY",
    "DATETIME",
    "NUMBER",
    "ROWID",
    "STRING",
    "Binary",
    "Connection",
    "Cursor",
    "DataError",
    "DatabaseError",
    "Date",
    "DateFromTicks",
    "Error",
    "IntegrityError",
    "InterfaceError",
    "InternalError",
    "NotSupportedError",
    "OperationalError",
    "ProgrammingError",
    "Time",
    "TimeFromTicks",
    "Timestamp",
    "TimestampFromTicks",
    "Warning",
    "apilevel",
    "connect",
    "paramstyle",
    "threadsafety",
]
