"""Writes queries and edits. A lake's SQL descends from PostgreSQL's, so only the differences are here."""

from typing import Any

from sqlalchemy import types
from sqlalchemy.dialects.postgresql.base import PGCompiler
from sqlalchemy.sql import compiler


class StatementCompiler(PGCompiler):
    """Also compiles `ON CONFLICT`, `DISTINCT ON` and arrays, as `sqlalchemy.dialects.postgresql` builds them."""

    def render_literal_value(self, value: Any, type_: Any) -> str:
        return compiler.SQLCompiler.render_literal_value(self, value, type_)

    def for_update_clause(self, select: Any, **options: Any) -> str:
        """A lake locks nothing. A transaction that writes fails at its commit if what it read has changed."""
        return ""

    def visit_truediv_binary(self, binary: Any, operator: Any, **options: Any) -> str:
        return f"{self.process(binary.left, **options)} / {self.process(binary.right, **options)}"

    def visit_floordiv_binary(self, binary: Any, operator: Any, **options: Any) -> str:
        left, right = self.process(binary.left, **options), self.process(binary.right, **options)
        are_integers = all(side.type._type_affinity is types.Integer for side in (binary.left, binary.right))
        return f"{left} // {right}" if are_integers else f"floor({left} / {right})"

    def visit_bitwise_xor_op_binary(self, binary: Any, operator: Any, **options: Any) -> str:
        return self._call("xor", binary, options)

    def visit_regexp_match_op_binary(self, binary: Any, operator: Any, **options: Any) -> str:
        """The operator `~` would have to match the whole text."""
        return self._call("regexp_matches", binary, options)

    def visit_not_regexp_match_op_binary(self, binary: Any, operator: Any, **options: Any) -> str:
        return "NOT " + self._call("regexp_matches", binary, options)

    def visit_json_getitem_op_binary(self, binary: Any, operator: Any, *arguments: Any, **options: Any) -> str:
        options.pop("_cast_applied", None)
        if binary.type._type_affinity is types.JSON:
            return self._call("json_extract", binary, options)
        sql_type = self.dialect.type_compiler_instance.process(binary.type)
        return f"CAST({self._call('json_extract_string', binary, options)} AS {sql_type})"

    visit_json_path_getitem_op_binary = visit_json_getitem_op_binary

    def _call(self, function: str, binary: Any, options: dict[str, Any]) -> str:
        arguments = [self.process(binary.left, **options), self.process(binary.right, **options)]
        if flags := (binary.modifiers or {}).get("flags"):
            arguments.append(self.render_literal_value(flags, types.String()))
        return f"{function}({', '.join(arguments)})"
