"""Answers SQLAlchemy's questions about a lake from its catalog, with one query for any number of tables."""

from __future__ import annotations

import re
from collections import defaultdict
from collections.abc import Callable, Collection, Sequence
from string import ascii_lowercase, ascii_uppercase
from typing import Any, TypeAlias

from sqlalchemy import exc
from sqlalchemy.engine import Connection, Row, default
from sqlalchemy.engine.reflection import ObjectKind, ObjectScope, cache

from lakelet.sqlalchemy.column_types import reflected_type

_Answers: TypeAlias = list[tuple[tuple[str | None, str], Any]]

# The parameters are a schema, and a list of names or NULL. Without a schema, a name may also be a TEMP object's.
_WHERE = """
    WHERE (database_name = 'lakelet' AND lower(schema_name) = lower(coalesce($1, 'main'))
           OR database_name = 'temp' AND $1 IS NULL)
      AND ($2 IS NULL OR list_contains(list_transform($2::VARCHAR[], lambda one: lower(one)), lower(table_name)))"""
_RELATIONS = f"""
    SELECT table_name, database_name = 'temp' AS is_temporary, kind, comment, sql FROM (
        SELECT database_name, schema_name, table_name, 'table' AS kind, comment, sql FROM system.main.duckdb_tables()
        UNION ALL
        SELECT database_name, schema_name, view_name, coalesce(tags['kind'], 'view'), comment, sql
        FROM system.main.duckdb_views() WHERE NOT internal)
    {_WHERE} ORDER BY is_temporary, table_name"""
_COLUMNS = f"""
    SELECT table_name, database_name = 'temp' AS is_temporary, column_name, data_type, is_nullable, column_default,
        comment
    FROM system.main.duckdb_columns() {_WHERE} ORDER BY column_index"""
_CONSTRAINTS = f"""
    SELECT table_name, database_name = 'temp' AS is_temporary, constraint_type, constraint_column_names, expression
    FROM system.main.duckdb_constraints() {_WHERE} ORDER BY constraint_index"""
_INDEXES = f"""
    SELECT table_name, database_name = 'temp' AS is_temporary, index_name, is_unique,
        expressions::VARCHAR[] AS expressions
    FROM system.main.duckdb_indexes() {_WHERE} ORDER BY index_name"""
_SCHEMAS = "SELECT schema_name FROM system.main.duckdb_schemas() WHERE database_name = 'lakelet' ORDER BY ALL"

_KINDS = {"table": ObjectKind.TABLE, "view": ObjectKind.VIEW, "materialized view": ObjectKind.MATERIALIZED_VIEW}
_BEFORE_QUERY = re.compile(r'(?:"[^"]*"|[^"])*? AS ')
_NAME = re.compile(r'"((?:[^"]|"")*)"|(\w+)')
_BOOLEANS = {"CAST('t' AS BOOLEAN)": "true", "CAST('f' AS BOOLEAN)": "false"}
_LOWER_CASE = str.maketrans(ascii_uppercase, ascii_lowercase)


def _folded(name: str) -> str:
    """SQL ignores the case of ASCII letters alone."""
    return name.translate(_LOWER_CASE)


def _relations(
    connection: Connection, schema: str | None, names: Collection[str] | None, kind: ObjectKind, scope: ObjectScope
) -> dict[str, Row[Any]]:
    """Gives each under the name by which it was asked for. A TEMP object hides another of its name, as in a query."""
    found = {
        _folded(row.table_name): row
        for row in connection.exec_driver_sql(_RELATIONS, (schema, list(names) if names else None))
        if _KINDS[row.kind] in kind and (ObjectScope.TEMPORARY if row.is_temporary else ObjectScope.DEFAULT) in scope
    }
    if not names:
        return {row.table_name: row for row in found.values()}
    return {name: found[_folded(name)] for name in names if _folded(name) in found}


def _columns(relation: Row[Any], rows: Sequence[Row[Any]]) -> Any:
    return [
        {
            "name": row.column_name,
            "type": reflected_type(row.data_type),
            "nullable": row.is_nullable,
            "default": _BOOLEANS.get(row.column_default, row.column_default),
            "comment": row.comment,
        }
        for row in rows
    ]


def _primary_key(relation: Row[Any], rows: Sequence[Row[Any]]) -> Any:
    """A lake keeps no names of constraints."""
    keys = (row.constraint_column_names for row in rows if row.constraint_type == "PRIMARY KEY")
    return {"name": None, "constrained_columns": next(keys, [])}


def _checks(relation: Row[Any], rows: Sequence[Row[Any]]) -> Any:
    return [{"name": None, "sqltext": row.expression} for row in rows if row.constraint_type == "CHECK"]


def _unique_constraints(relation: Row[Any], rows: Sequence[Row[Any]]) -> Any:
    unique = (row for row in rows if row.constraint_type == "UNIQUE")
    return [{"name": None, "column_names": row.constraint_column_names} for row in unique]


def _column_name(expression: str) -> str | None:
    """Gives None for anything but a column, which only the index of a TEMP table can have."""
    found = _NAME.fullmatch(expression)
    return (found[2] or found[1].replace('""', '"')) if found else None


def _indexes(relation: Row[Any], rows: Sequence[Row[Any]]) -> Any:
    indexes = []
    for row in rows:
        names = [_column_name(expression) for expression in row.expressions]
        index = {"name": row.index_name, "unique": row.is_unique, "column_names": names}
        indexes.append(index | {"expressions": row.expressions} if None in names else index)
    return indexes


def _getters(
    describe: Callable[[Row[Any], Sequence[Row[Any]]], Any], query: str | None = None
) -> tuple[Callable[..., Any], Callable[..., _Answers]]:
    """Gives the methods for one table and for many. `describe` gets a table and its rows of `query`."""

    def of_many(
        dialect: Any,
        connection: Connection,
        *,
        schema: str | None = None,
        filter_names: Collection[str] | None = None,
        kind: ObjectKind = ObjectKind.TABLE,
        scope: ObjectScope = ObjectScope.DEFAULT,
        **options: Any,
    ) -> _Answers:
        relations = _relations(connection, schema, filter_names, kind, scope)
        details = defaultdict(list)
        if query and relations:
            for row in connection.exec_driver_sql(query, (schema, list(relations))):
                details[row.table_name, row.is_temporary].append(row)
        return [
            ((schema, name), describe(relation, details[relation.table_name, relation.is_temporary]))
            for name, relation in relations.items()
        ]

    def of_one(dialect: Any, connection: Connection, table_name: str, schema: str | None = None, **options: Any) -> Any:
        anywhere: Any = {"kind": ObjectKind.ANY, "scope": ObjectScope.ANY}
        for _, answer in of_many(dialect, connection, schema=schema, filter_names=[table_name], **anywhere):
            return answer
        raise exc.NoSuchTableError(f"{schema}.{table_name}" if schema else table_name)

    # SQLAlchemy caches an answer under the name of its method.
    of_one.__name__ = f"get{describe.__name__}"
    return cache(of_one), of_many


def _comment(relation: Row[Any], rows: Sequence[Row[Any]]) -> Any:
    return {"text": relation.comment}


def _none(relation: Row[Any], rows: Sequence[Row[Any]]) -> Any:
    return []


class Reflection(default.DefaultDialect):
    """The part of the dialect that `sqlalchemy.inspect` calls."""

    get_columns, get_multi_columns = _getters(_columns, _COLUMNS)
    get_pk_constraint, get_multi_pk_constraint = _getters(_primary_key, _CONSTRAINTS)
    get_check_constraints, get_multi_check_constraints = _getters(_checks, _CONSTRAINTS)
    get_table_comment, get_multi_table_comment = _getters(_comment)
    get_foreign_keys, get_multi_foreign_keys = _getters(_none)
    get_indexes, get_multi_indexes = _getters(_indexes, _INDEXES)
    get_unique_constraints, get_multi_unique_constraints = _getters(_unique_constraints, _CONSTRAINTS)

    @cache
    def get_schema_names(self, connection: Connection, **options: Any) -> list[str]:
        return list(connection.exec_driver_sql(_SCHEMAS).scalars())

    @cache
    def has_schema(self, connection: Connection, schema_name: str, **options: Any) -> bool:
        return _folded(schema_name) in map(_folded, connection.exec_driver_sql(_SCHEMAS).scalars())

    @cache
    def has_table(self, connection: Connection, table_name: str, schema: str | None = None, **options: Any) -> bool:
        self._ensure_has_table_connection(connection)
        return bool(_relations(connection, schema, [table_name], ObjectKind.ANY, ObjectScope.ANY))

    @cache
    def get_table_names(self, connection: Connection, schema: str | None = None, **options: Any) -> list[str]:
        return list(_relations(connection, schema, None, ObjectKind.TABLE, ObjectScope.DEFAULT))

    @cache
    def get_view_names(self, connection: Connection, schema: str | None = None, **options: Any) -> list[str]:
        return list(_relations(connection, schema, None, ObjectKind.VIEW, ObjectScope.DEFAULT))

    @cache
    def get_materialized_view_names(
        self, connection: Connection, schema: str | None = None, **options: Any
    ) -> list[str]:
        return list(_relations(connection, schema, None, ObjectKind.MATERIALIZED_VIEW, ObjectScope.DEFAULT))

    @cache
    def get_temp_table_names(self, connection: Connection, schema: str | None = None, **options: Any) -> list[str]:
        return list(_relations(connection, schema, None, ObjectKind.TABLE, ObjectScope.TEMPORARY))

    @cache
    def get_temp_view_names(self, connection: Connection, schema: str | None = None, **options: Any) -> list[str]:
        return list(_relations(connection, schema, None, ObjectKind.VIEW, ObjectScope.TEMPORARY))

    def get_sequence_names(self, connection: Connection, schema: str | None = None, **options: Any) -> list[str]:
        return []

    def has_sequence(
        self, connection: Connection, sequence_name: str, schema: str | None = None, **options: Any
    ) -> bool:
        return False

    @cache
    def get_view_definition(
        self, connection: Connection, view_name: str, schema: str | None = None, **options: Any
    ) -> str:
        """Gives the view's query, without the CREATE before it."""
        for view in _relations(connection, schema, [view_name], ObjectKind.ANY_VIEW, ObjectScope.ANY).values():
            return _BEFORE_QUERY.sub("", view.sql, count=1).removesuffix(";")
        raise exc.NoSuchTableError(f"{schema}.{view_name}" if schema else view_name)
