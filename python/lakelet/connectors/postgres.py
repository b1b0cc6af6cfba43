"""PostgreSQL tables as sources and sinks."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from functools import partial

from lakelet import _core
from lakelet._arguments import name_list
from lakelet.connectors.contracts import Equivalence
from lakelet.connectors.sink import NativeSink
from lakelet.connectors.source import NativeSource
from lakelet.errors import InvalidInputError


class PostgresSource(NativeSource):
    """A table that a lake follows by logical replication. `connection` is libpq's, and its password is never stored.

    `columns` are those to read, by default all. `types` gives a SQL type to a column that is not to get the usual one.
    """

    def __init__(
        self,
        connection: str,
        table: str,
        *,
        columns: str | Sequence[str] | None = None,
        types: Mapping[str, str] | None = None,
    ) -> None:
        types = {} if types is None else types
        if not isinstance(types, Mapping) or not all(isinstance(text, str) for pair in types.items() for text in pair):
            raise InvalidInputError(f"types is {types!r}", 'give a dict, such as {"amount": "VARCHAR"}')
        _check_place(connection, table)
        wanted = None if columns is None else name_list(columns)
        super().__init__(_core.postgres_source(connection, table, wanted, dict(types)))


class PostgresSink(NativeSink):
    """A table with the view's rows, which the sink creates. Without `pk`, it may hold duplicates and NULLs.

    `take_over` lets it replace the rows and columns of a table that it did not write.
    """

    keeps_retired = True

    def __init__(
        self,
        connection: str,
        table: str,
        *,
        pk: str | Sequence[str] | None = None,
        name: str | None = None,
        app_id: str | None = None,
        reproducible: Equivalence | None = None,
        take_over: bool = False,
    ) -> None:
        _check_place(connection, table)
        make = partial(_core.postgres_sink, connection, table, [] if pk is None else name_list(pk))
        super().__init__(make, name, app_id, reproducible, take_over)


def _check_place(connection: object, table: object) -> None:
    """Shows only the type of what is wrong, since a connection may hold a password."""
    for name, value, example in (("connection", connection, "host=db dbname=shop"), ("table", table, "public.orders")):
        if not isinstance(value, str):
            raise InvalidInputError(f"{name} is a {type(value).__name__}", f'give a string, such as "{example}"')
