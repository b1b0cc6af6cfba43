"""The steps of `alter_schema`, and the other ways to name columns and their types."""

from __future__ import annotations

from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from typing import TYPE_CHECKING, TypeAlias

from lakelet import _core
from lakelet.errors import InvalidInputError

if TYPE_CHECKING:
    import pyarrow as pa


@dataclass(frozen=True)
class AddColumn:
    """A nullable column that reads NULL. `type` is SQL text or a PyArrow type."""

    name: str
    type: str | pa.DataType


@dataclass(frozen=True)
class RenameColumn:
    """The column keeps its values."""

    name: str
    new_name: str


@dataclass(frozen=True)
class DropColumn:
    """A later column of the same name does not show its values."""

    name: str


@dataclass(frozen=True)
class MoveColumn:
    """Moves a column behind the one named `after`, or without that to the front."""

    name: str
    after: str | None = None


@dataclass(frozen=True)
class WidenColumn:
    """Widens an integer to a wider one, a DECIMAL without a scale or DOUBLE; FLOAT to DOUBLE; or a DECIMAL's digits."""

    name: str
    type: str | pa.DataType


SchemaChange: TypeAlias = AddColumn | RenameColumn | DropColumn | MoveColumn | WidenColumn

# Either knows the SQL names of Arrow types.
_Typer: TypeAlias = _core.Lake | _core.Table


def to_changes(table: _Typer, changes: SchemaChange | Iterable[SchemaChange]) -> list[object]:
    """Takes one change or several."""
    return [_change(table, change) for change in ([changes] if isinstance(changes, SchemaChange) else changes)]


def to_columns(table: _Typer, schema: pa.Schema | Mapping[str, str | pa.DataType]) -> list[_core.Column]:
    """Takes a PyArrow schema, or types by column name."""
    if isinstance(schema, Mapping):
        return [_core.Column(name, _sql_type(table, name, kind)) for name, kind in schema.items()]
    return table.sql_columns(empty_reader(schema).__arrow_c_stream__())


def to_assignments(expressions: Mapping[str, str]) -> list[tuple[str, str]]:
    """Takes SQL expressions by column name."""
    if not isinstance(expressions, Mapping):
        raise InvalidInputError(
            f"the columns are a {type(expressions).__name__}", 'give a dict, such as {"n": "n + 1"}'
        )
    for name, expression in expressions.items():
        if not isinstance(expression, str):
            hint = """give SQL text, such as "n + 1" or "'done'" """
            raise InvalidInputError(f"the expression for {name} is {expression!r}", hint.strip())
    return list(expressions.items())


def empty_reader(schema: object) -> pa.RecordBatchReader:
    """Gives no rows, in that schema."""
    import pyarrow as pa

    if not hasattr(schema, "__arrow_c_schema__"):
        raise InvalidInputError(f"schema is a {type(schema).__name__}", "give a pyarrow.Schema, or a dict of SQL types")
    return pa.RecordBatchReader.from_batches(pa.schema(schema), [])


def _change(table: _Typer, change: SchemaChange) -> object:
    match change:
        case AddColumn(name, kind):
            return _core.AddColumn(name, _sql_type(table, name, kind))
        case RenameColumn(name, new_name):
            return _core.RenameColumn(name, new_name)
        case DropColumn(name):
            return _core.DropColumn(name)
        case MoveColumn(name, after):
            return _core.MoveColumn(name, after)
        case WidenColumn(name, kind):
            return _core.WidenColumn(name, _sql_type(table, name, kind))
    hint = "give AddColumn, RenameColumn, DropColumn, MoveColumn or WidenColumn"
    raise InvalidInputError(f"{change!r} is not a change of schema", hint)


def _sql_type(table: _Typer, name: str, kind: object) -> str:
    if isinstance(kind, str):
        return kind
    import pyarrow as pa

    if not isinstance(kind, pa.DataType):
        raise InvalidInputError(
            f"the type of column {name!r} is {kind!r}", 'give SQL text such as "BIGINT", or a PyArrow type'
        )
    return to_columns(table, pa.schema([(name, kind)]))[0].type
