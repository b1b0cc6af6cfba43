"""dbt's connections, which share one open lake and each have their own transaction and TEMP objects."""

import re
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from typing import TYPE_CHECKING, Any

from dbt.adapters.contracts.connection import AdapterResponse, Connection, ConnectionState
from dbt.adapters.events.logging import AdapterLogger
from dbt.adapters.exceptions import FailedToConnectError
from dbt.adapters.sql import SQLConnectionManager
from dbt_common.exceptions import DbtDatabaseError

from dbt.adapters.lakelet.credentials import LakeletCredentials
from dbt.adapters.lakelet.dialect import ADAPTER_TYPE
from dbt.adapters.lakelet.sql_text import literal
from lakelet import dbapi

if TYPE_CHECKING:
    import agate

logger = AdapterLogger("Lakelet")

_ADBC_CODES = re.compile(r"^[A-Z_]+: |\. (SQLSTATE: \w+|Vendor code: \d+)")
_TRANSACTION_CONTROL = re.compile(r"\s*(begin|commit|rollback)(\s+transaction)?\s*;?\s*", re.IGNORECASE)
# The engine's hints for these are meant for callers who chose to make a view.
_NEEDS_A_TABLE = re.compile(r"is a view, which only a refresh writes|a view cannot read a variable|views form a cycle")
_CONTROL_AMONG_STATEMENTS = re.compile(r"\b(begin|commit|rollback)[\w\s]* is within a transaction", re.IGNORECASE)


class LakeletConnections(SQLConnectionManager):
    TYPE = ADAPTER_TYPE

    def __init__(self, profile: Any, mp_context: Any) -> None:
        super().__init__(profile, mp_context)
        self._opening = threading.Lock()
        self._lake: dbapi.Connection | None = None

    def open(self, connection: Connection) -> Connection:
        if connection.state == ConnectionState.OPEN:
            return connection
        credentials = connection.credentials
        try:
            with self._opening:
                self._lake = self._lake or _open_lake(credentials)
                handle = self._lake.adbc_clone()
            if credentials.time_zone:
                handle.execute(f"SET TimeZone = {literal(credentials.time_zone)}").close()
        except dbapi.Error as error:
            connection.handle, connection.state = None, ConnectionState.FAIL
            raise FailedToConnectError(_message(error)) from error
        connection.handle, connection.state = handle, ConnectionState.OPEN
        return connection

    def cleanup_all(self) -> None:
        super().cleanup_all()
        with self._opening:
            if self._lake:
                self._lake.close()
            self._lake = None

    def cancel(self, connection: Connection) -> None:
        connection.handle.adbc_cancel()

    @contextmanager
    def exception_handler(self, sql: str) -> Iterator[None]:
        try:
            yield
        except dbapi.Error as error:
            message = _message(error)
            if _NEEDS_A_TABLE.search(message):
                message += "\nhint: a model with the config `lakelet_view: false` is a real table"
            elif found := _CONTROL_AMONG_STATEMENTS.search(message):
                hint = "remove it, or give it a hook or a run_query of its own"
                message = f"{found[1]} is among other statements\nhint: {hint}"
            raise DbtDatabaseError(message) from error

    def add_begin_query(self) -> None:
        with self.exception_handler("BEGIN"):
            self.get_thread_connection().handle.autocommit = False

    def add_commit_query(self) -> None:
        handle = self.get_thread_connection().handle
        with self.exception_handler("COMMIT"):
            handle.commit()
            handle.autocommit = True

    def commit(self) -> Connection:
        """Does nothing outside a transaction, where every statement has committed by itself."""
        connection = self.get_thread_connection()
        return super().commit() if connection.transaction_open else connection

    @classmethod
    def _rollback_handle(cls, connection: Connection) -> None:
        super()._rollback_handle(connection)
        connection.handle.autocommit = True

    @classmethod
    def get_response(cls, cursor: dbapi.Cursor) -> AdapterResponse:
        return AdapterResponse(_message="OK", rows_affected=cursor.rowcount if cursor.rowcount >= 0 else None)

    def execute(
        self, sql: str, auto_begin: bool = False, fetch: bool = False, limit: int | None = None
    ) -> tuple[AdapterResponse, "agate.Table"]:
        from dbt_common.clients.agate_helper import empty_table, table_from_data_flat

        if control := _TRANSACTION_CONTROL.fullmatch(sql):
            self._control_transaction(control[1].lower())
            return AdapterResponse(_message="OK"), empty_table()
        _, cursor = self.add_query(self._add_query_comment(sql), auto_begin)
        with self.exception_handler(sql), cursor:
            response = self.get_response(cursor)
            if cursor.description is None:
                return response, empty_table()
            if not fetch:
                # A query fails only when the rows at fault are read, and hooks use that to assert.
                for _ in cursor.fetch_record_batch():
                    pass
                return response, empty_table()
            names = [column[0] for column in cursor.description]
            rows = cursor.fetchmany(limit) if limit else cursor.fetchall()
        return response, table_from_data_flat(self.process_results(names, rows), names)

    def count(self, rows: str) -> int:
        """Counts the rows of a table, or of a query in brackets, within the node's transaction."""
        return int(self.records(f"SELECT count(*) AS n FROM {rows}", auto_begin=True)[0]["n"])

    def _control_transaction(self, word: str) -> None:
        """dbt and its packages send these as SQL, without knowing whether a transaction is open."""
        if word == "commit":
            self.commit()
        elif word == "rollback":
            self.rollback_if_open()
        elif not self.get_thread_connection().transaction_open:
            self.begin()

    def records(self, sql: str, *, auto_begin: bool = False) -> list[dict[str, Any]]:
        """Runs a statement of the adapter's own, and spares its result agate's guessing of types."""
        _, cursor = self.add_query(self._add_query_comment(sql), auto_begin)
        with self.exception_handler(sql), cursor:
            names = [column[0] for column in cursor.description or []]
            return [dict(zip(names, row, strict=True)) for row in cursor.fetchall()] if names else []


def _open_lake(credentials: LakeletCredentials) -> dbapi.Connection:
    address = credentials.lake_address()
    if address.endswith(".lake") and not credentials.path.endswith(".lake"):
        logger.info(f"The path {credentials.path} is that of a DuckDB file, so the lake is {address}")
    # YAML gives None for a key without a value.
    options = {name: value for name, value in (credentials.storage_options or {}).items() if value is not None}
    return dbapi.connect(
        address,
        autocommit=True,
        branch=credentials.branch,
        memory_limit=credentials.memory_limit,
        threads=credentials.engine_threads,
        storage_options=options,
        # dbt commits each model by itself, so a model must be able to change before its readers do.
        conn_kwargs={"lakelet.may_break_views": "true"},
    )


def _message(error: dbapi.Error) -> str:
    """Leaves out the status that ADBC puts first, and the codes that it puts last."""
    return _ADBC_CODES.sub("", str(error))
