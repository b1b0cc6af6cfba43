"""Writes column types."""

from typing import Any

from sqlalchemy.sql import compiler


class TypeCompiler(compiler.GenericTypeCompiler):
    """Where a generic type leaves a choice, it takes the SQL type that holds Python's values unchanged."""

    def visit_float(self, type_: Any, **options: Any) -> str:
        return "FLOAT" if type_.precision is not None and type_.precision <= 24 else "DOUBLE"

    def visit_NUMERIC(self, type_: Any, **options: Any) -> str:
        # A bare DECIMAL would round to three places.
        return "DECIMAL(38, 9)" if type_.precision is None else f"DECIMAL({type_.precision}, {type_.scale or 0})"

    visit_DECIMAL = visit_NUMERIC

    def visit_TIMESTAMP(self, type_: Any, **options: Any) -> str:
        return "TIMESTAMP WITH TIME ZONE" if type_.timezone else "TIMESTAMP"

    visit_DATETIME = visit_TIMESTAMP

    def visit_TIME(self, type_: Any, **options: Any) -> str:
        return "TIME WITH TIME ZONE" if type_.timezone else "TIME"

    def visit_INTERVAL(self, type_: Any, **options: Any) -> str:
        return "INTERVAL"

    def visit_JSON(self, type_: Any, **options: Any) -> str:
        return "JSON"

    def visit_CLOB(self, type_: Any, **options: Any) -> str:
        return self.visit_TEXT(type_, **options)

    visit_NCLOB = visit_CLOB

    def visit_BINARY(self, type_: Any, **options: Any) -> str:
        return "BLOB"

    visit_VARBINARY = visit_BINARY

    def visit_ARRAY(self, type_: Any, **options: Any) -> str:
        return self.process(type_.item_type, **options) + "[]" * (type_.dimensions or 1)

    def visit_enum(self, type_: Any, **options: Any) -> str:
        if not type_.native_enum:
            return super().visit_enum(type_, **options)
        labels = ("'" + label.replace("'", "''") + "'" for label in type_.enums)
        return f"ENUM({', '.join(labels)})"

    def visit_named_integer(self, type_: Any, **options: Any) -> str:
        return str(type_)

    def visit_named_timestamp(self, type_: Any, **options: Any) -> str:
        return str(type_.sql)
