"""Ibis expressions over a lake's tables."""

from __future__ import annotations

import sys
from typing import TYPE_CHECKING

from lakelet import _core
from lakelet.errors import InvalidInputError, UnsupportedError

if TYPE_CHECKING:
    import ibis


def unbound_table(name: str, columns: list[_core.Column]) -> ibis.Table:
    """Gives an expression that stands for the table of that name."""
    try:
        import ibis
        from ibis.backends.sql.datatypes import DuckDBType
    except ImportError as error:
        raise UnsupportedError("Ibis is not installed", 'install it with pip install "lakelet[ibis]"') from error

    def type_of(column: _core.Column) -> ibis.DataType:
        if column.type in ("HUGEINT", "UHUGEINT"):
            return ibis.dtype("decimal(38, 0)")
        return DuckDBType.from_string(column.type, nullable=column.nullable)

    schema, _, table = name.rpartition(".")
    return ibis.table({column.name: type_of(column) for column in columns}, table, database=schema or None)


def query_text(query: str | ibis.Table) -> str:
    """Gives DuckDB's SQL for an Ibis expression, and leaves text as it is."""
    ibis = sys.modules.get("ibis")
    if ibis is None or not isinstance(query, ibis.Expr):
        return query
    from ibis.expr.operations import InMemoryTable

    if query.op().find(InMemoryTable):
        raise InvalidInputError("the expression reads an Ibis memtable", "store those rows with lake.create_table")
    try:
        return str(ibis.to_sql(query.as_table(), dialect="duckdb"))
    except ibis.IbisError as error:
        raise UnsupportedError(f"Ibis cannot write the expression in SQL: {error}", "write that part in SQL") from error
