"""Opens a lake through the ADBC driver."""

from __future__ import annotations

import os
from collections.abc import Iterator, Mapping
from contextlib import ExitStack, contextmanager
from typing import Any, cast

from adbc_driver_manager import AdbcConnection, AdbcDatabase, AdbcStatement, ProgrammingError
from adbc_driver_manager import dbapi as adbc

from lakelet import _core
from lakelet._arguments import at_least, valid_text
from lakelet.dbapi.cursor import Cursor
from lakelet.dbapi.errors import misuse, raising
from lakelet.errors import InvalidInputError


def connect(
    uri: str | os.PathLike[str],
    *,
    autocommit: bool = False,
    branch: str = "main",
    create: bool = True,
    read_only: bool = False,
    storage_options: Mapping[str, str] | None = None,
    threads: int | None = None,
    memory_limit: str | int | None = None,
    conn_kwargs: Mapping[str, str] | None = None,
) -> Connection:
    """Opens the lake in a folder or on S3. The keywords that are not listed here are those of `lakelet.open`.

    Args:
        autocommit: Whether each statement commits by itself. If not, the first one begins a transaction.
        conn_kwargs: Options of the ADBC connection.
    """
    with raising(ProgrammingError):
        if not isinstance(uri, str | os.PathLike):
            raise InvalidInputError(f"uri is {uri!r}", 'give a folder, or an address such as "s3://bucket/prefix"')
        if "\0" in (text := os.fsdecode(uri)) or valid_text(text) != text:
            raise InvalidInputError(f"uri is {uri!r}", "ADBC takes only UTF-8, so link to the folder by such a name")
        if not isinstance(branch, str):
            raise InvalidInputError(f"branch is {branch!r}", "give the name of a branch or a tag")
        options = {
            "uri": text,
            "lakelet.branch": branch,
            "lakelet.create": "true" if create else "false",
            "lakelet.read_only": "true" if read_only else "false",
            **{f"lakelet.storage.{name}": str(value) for name, value in (storage_options or {}).items()},
        }
        if threads is not None:
            options["lakelet.threads"] = str(at_least(1, threads, "threads"))
        if memory_limit is not None:
            is_text = isinstance(memory_limit, str)
            limit = memory_limit if is_text else f"{at_least(1, cast(int, memory_limit), 'memory_limit')}B"
            options["lakelet.memory_limit"] = str(limit)
    with ExitStack() as on_failure:
        # This entry point is the driver with the connectors that exist only in Python.
        database = AdbcDatabase(driver=_core.__file__, entrypoint="LakeletPythonAdbcInit", **options)
        on_failure.enter_context(database)
        handle = on_failure.enter_context(AdbcConnection(database, **(conn_kwargs or {})))
        connection = Connection(database, handle, dict(conn_kwargs or {}), autocommit=autocommit)
        on_failure.pop_all()
    return connection


class Connection(adbc.Connection):
    """A session on a lake. Closing it, or dropping it, rolls back what it has not committed."""

    # Polars fetches Arrow, and not a row at a time, from a connection whose module is named like an ADBC driver's.
    __module__ = "adbc_driver_lakelet"

    def __init__(self, *arguments: Any, **options: Any) -> None:
        self._statements: set[AdbcStatement] = set()
        super().__init__(*arguments, **options)

    @property
    def closed(self) -> bool:
        """Whether `close` has been called."""
        return self._closed

    @property
    def autocommit(self) -> bool:
        """Whether each statement commits by itself. Turning it on commits the open transaction."""
        return self._autocommit

    @autocommit.setter
    def autocommit(self, enabled: bool) -> None:
        self._check_open()
        self._conn.set_autocommit(bool(enabled))
        self._autocommit = bool(enabled)
        self._commit_supported = not enabled

    def cursor(self, *, adbc_stmt_kwargs: Mapping[str, Any] | None = None) -> Cursor:
        """Gives a new cursor. `adbc_stmt_kwargs` are options of its ADBC statement."""
        self._check_open()
        cursor = Cursor(self, adbc_stmt_kwargs)
        self._cursors.add(cursor)
        return cursor

    def close(self) -> None:
        """Closes its cursors, and rolls back."""
        for cursor in list(self._cursors):
            cursor.close()
        # The garbage collector clears the weak references to cursors before it closes a connection.
        while self._statements:
            self._statements.pop().close()
        super().close()

    def commit(self) -> None:
        """Publishes the transaction as one version. A conflict raises an error whose `sqlstate` is "40001"."""
        self._check_open()
        super().commit()

    def rollback(self) -> None:
        """Discards the transaction. The next statement sees the newest version of the lake."""
        self._check_open()
        super().rollback()

    def adbc_clone(self) -> Connection:
        """Gives another connection with the same mode and options, which shares this one's cache and threads."""
        self._check_open()
        handle = AdbcConnection(self.adbc_database, **(self._conn_kwargs or {}))
        return type(self)(self._db, handle, self._conn_kwargs, autocommit=self._autocommit)

    @contextmanager
    def _one_commit(self) -> Iterator[None]:
        """Makes one transaction of the statements in the block, unless they are in one already."""
        if not self.autocommit:
            yield
            return
        self.autocommit = False
        try:
            yield
            self.commit()
        finally:
            self.rollback()
            self.autocommit = True

    def _check_open(self) -> None:
        if self._closed:
            raise misuse("the connection is closed", "open another with lakelet.dbapi.connect")
