"""Queries of the lake's catalog."""

from typing import Any, NamedTuple

from dbt.adapters.lakelet.connections import LakeletConnections
from dbt.adapters.lakelet.credentials import CATALOG
from dbt.adapters.lakelet.sql_text import literal

_ENTRIES = f"""
    SELECT schema_name AS schema, table_name AS name, tags['kind'] AS kind, tags, comment
    FROM duckdb_tables() WHERE database_name = '{CATALOG}'
    UNION ALL
    SELECT schema_name, view_name, tags['kind'], tags, comment FROM duckdb_views() WHERE database_name = '{CATALOG}'"""

_COLUMNS = f"""
    SELECT schema AS table_schema, name AS table_name,
        CASE WHEN kind LIKE '%view' THEN upper(kind) ELSE 'BASE TABLE' END AS table_type,
        entries.comment AS table_comment, NULL AS table_owner,
        column_name, column_index, data_type AS column_type, columns.comment AS column_comment
    FROM ({_ENTRIES}) entries
    JOIN duckdb_columns() columns ON database_name = '{CATALOG}' AND schema_name = schema AND columns.table_name = name
    ORDER BY schema, name, column_index"""


class Entry(NamedTuple):
    schema: str
    name: str
    kind: str
    tags: dict[str, str]


def list_entries(connections: LakeletConnections, schema: str | None = None) -> list[Entry]:
    """Gives the tables, sources and views of a schema, or of the whole lake."""
    condition = "true" if schema is None else f"lower(schema) = lower({literal(schema)})"
    rows = connections.records(f"SELECT schema, name, kind, tags FROM ({_ENTRIES}) WHERE {condition}")
    return [Entry(row["schema"], row["name"], row["kind"], dict(row["tags"])) for row in rows]


def list_schemas(connections: LakeletConnections) -> list[str]:
    rows = connections.records(f"SELECT schema_name FROM duckdb_schemas() WHERE database_name = '{CATALOG}'")
    return [row["schema_name"] for row in rows]


def list_columns(connections: LakeletConnections) -> list[dict[str, Any]]:
    """Gives every column of the lake, as a row of dbt's catalog without its database."""
    return connections.records(_COLUMNS)


def describe(connections: LakeletConnections, query: str) -> list[tuple[str, str]]:
    """Gives the name and type of each column of a query, without running it."""
    return [(row["column_name"], row["column_type"]) for row in connections.records(f"DESCRIBE {query}")]
