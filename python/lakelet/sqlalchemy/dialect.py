"""What a lake can do, and how SQLAlchemy connects to one."""

from __future__ import annotations

import os
import threading
from typing import Any
from weakref import WeakKeyDictionary

from sqlalchemy import exc, util
from sqlalchemy.engine import URL, BindTyping, Connection

from lakelet import __version__, dbapi
from lakelet.sqlalchemy.names import NamePreparer
from lakelet.sqlalchemy.processors import IMPLEMENTATIONS
from lakelet.sqlalchemy.reflection import Reflection
from lakelet.sqlalchemy.statements import StatementCompiler
from lakelet.sqlalchemy.type_compiler import TypeCompiler

_URL_OPTIONS: dict[str, Any] = {
    "branch": str,
    "create": util.asbool,
    "memory_limit": str,
    "read_only": util.asbool,
    "threads": int,
}


class LakeletDialect(Reflection):
    """The connections of one engine share the lake's cache, threads and memory limit."""

    name = "lakelet"
    driver = "adbc"
    supports_statement_cache = True

    statement_compiler = StatementCompiler
    type_compiler_cls = TypeCompiler
    preparer = NamePreparer
    colspecs = IMPLEMENTATIONS
    bind_typing = BindTyping.RENDER_CASTS

    supports_comments = True
    supports_native_boolean = True
    supports_native_decimal = True
    supports_native_enum = True
    supports_native_uuid = True
    returns_native_bytes = True
    div_is_floordiv = False
    tuple_in_values = False

    supports_default_values = True
    supports_default_metavalue = True
    supports_empty_insert = False
    supports_multivalues_insert = True
    # One statement of many rows is several times faster than one for each row.
    use_insertmanyvalues = True
    use_insertmanyvalues_wo_returning = True
    postfetch_lastrowid = False
    insert_returning = True
    update_returning = True
    delete_returning = True
    supports_sane_rowcount_returning = False

    def __init__(
        self, paramstyle: Any = None, json_serializer: Any = None, json_deserializer: Any = None, **options: Any
    ) -> None:
        # With `?`, an expression that has a parameter would differ from its own copy in GROUP BY.
        super().__init__(paramstyle=paramstyle or "numeric_dollar", **options)
        self._json_serializer = json_serializer
        self._json_deserializer = json_deserializer
        self._lock = threading.RLock()
        # Each open connection, with the process and the arguments that it was opened for.
        self._open: WeakKeyDictionary[dbapi.Connection, object] = WeakKeyDictionary()

    @classmethod
    def import_dbapi(cls) -> Any:
        return dbapi

    def create_connect_args(self, url: URL) -> tuple[list[str], dict[str, Any]]:
        if url.host or url.port or url.username or url.password or not url.database:
            forms = "lakelet:///relative/path, lakelet:////absolute/path or lakelet:///s3://bucket/prefix"
            raise exc.ArgumentError(f"{url!r} is not the address of a lake\nhint: write {forms}")
        options = {}
        for name, value in url.query.items():
            if name not in _URL_OPTIONS:
                hint = f"it takes {', '.join(_URL_OPTIONS)}; pass storage_options in connect_args"
                raise exc.ArgumentError(f"a lake's address has no option {name}\nhint: {hint}")
            try:
                (text,) = [value] if isinstance(value, str) else value
                options[name] = _URL_OPTIONS[name](text)
            except ValueError:
                hint = "give it one value: true or false for a switch, and a whole number for threads"
                raise exc.ArgumentError(f"the option {name} cannot be {value!r}\nhint: {hint}") from None
        # The pool must not open another lake after the working folder has changed.
        return [url.database if "://" in url.database else os.path.abspath(url.database)], options

    def connect(self, *arguments: Any, **options: Any) -> Any:
        purpose = (os.getpid(), arguments, options)
        with self._lock:
            sibling = next((one for one, its in self._open.items() if its == purpose and not one.closed), None)
            connection = dbapi.connect(*arguments, **options) if sibling is None else sibling.adbc_clone()
            connection.autocommit = options.get("autocommit", False)
            self._open[connection] = purpose
        return connection

    def do_close(self, dbapi_connection: Any) -> None:
        with self._lock:
            dbapi_connection.close()

    def is_disconnect(self, e: Any, connection: Any, cursor: Any) -> bool:
        return bool(getattr(connection, "closed", False))

    def get_isolation_level_values(self, dbapi_conn: Any) -> Any:
        return ["AUTOCOMMIT", "SNAPSHOT"]

    def get_isolation_level(self, dbapi_connection: Any) -> Any:
        return "SNAPSHOT"

    def set_isolation_level(self, dbapi_connection: Any, level: str) -> None:
        dbapi_connection.autocommit = level == "AUTOCOMMIT"

    def detect_autocommit_setting(self, dbapi_conn: Any) -> bool:
        return bool(dbapi_conn.autocommit)

    def do_ping(self, dbapi_connection: Any) -> bool:
        """A query would begin a transaction, and there is no server that could have gone away."""
        return not dbapi_connection.closed

    def do_savepoint(self, connection: Connection, name: str) -> None:
        raise NotImplementedError(
            "a lake has no savepoints\nhint: a statement that fails leaves its transaction usable"
        )

    def _get_server_version_info(self, connection: Connection) -> tuple[int, ...]:
        return tuple(int(part) for part in __version__.split(".") if part.isdigit())

    def _get_default_schema_name(self, connection: Connection) -> str:
        return "main"
