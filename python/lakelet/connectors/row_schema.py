"""The columns of a source's batch, in any of the forms in which they are given."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from functools import cached_property
from typing import TYPE_CHECKING, Any

from lakelet import _core
from lakelet.columns import empty_reader
from lakelet.errors import InvalidInputError
from lakelet.result import _Reader

if TYPE_CHECKING:
    import pyarrow as pa


class RowSchema:
    """Either SQL types or an Arrow schema. Converting takes milliseconds, so it is done only when asked for."""

    def __init__(self, columns: list[_core.Column] | pa.Schema) -> None:
        self.columns = columns
        self.names: list[str] = [column.name for column in columns]

    @staticmethod
    def of(schema: Any) -> RowSchema:
        """Takes an Arrow schema, types by column name, or what a native source gave."""
        import pyarrow as pa

        if isinstance(schema, _core.Rows):
            return RowSchema(_Reader(schema.open()).schema())
        if hasattr(schema, "__arrow_c_schema__"):
            return RowSchema(pa.schema(schema))
        if isinstance(schema, list) and all(isinstance(column, _core.Column) for column in schema):
            return RowSchema(schema)
        if isinstance(schema, Mapping) and all(isinstance(name, str) for name in schema):
            if all(isinstance(kind, pa.DataType) for kind in schema.values()):
                return RowSchema(pa.schema(schema.items()))
            if all(isinstance(kind, str) for kind in schema.values()):
                return RowSchema([_core.Column(name, kind) for name, kind in schema.items()])
        raise InvalidInputError(f"schema is {schema!r}", "give a pyarrow.Schema, or a dict of SQL types by column name")

    @cached_property
    def arrow(self) -> pa.Schema:
        """The columns in Arrow's plain types."""
        return self.to_arrow(exact=False)

    def to_arrow(self, *, exact: bool) -> pa.Schema:
        """Gives the columns as an Arrow schema. With `exact`, SQL types that Arrow lacks are extension types."""
        if not isinstance(self.columns, list):
            return self.columns
        import pyarrow as pa

        fields = zip(_Reader(_core.empty_stream(self.columns, exact)).schema(), self.columns, strict=True)
        return pa.schema([field.with_nullable(column.nullable) for field, column in fields])

    def names_for(self, width: int, *, of_key: bool) -> Sequence[str]:
        """Gives the names that a tuple of `width` values has. Those of a key are not nullable."""
        required = [column.name for column in self.columns if not column.nullable]
        return required if of_key and width == len(required) else self.names

    def no_rows(self) -> pa.Table:
        """Gives an empty table."""
        return empty_reader(self.arrow).read_all()
