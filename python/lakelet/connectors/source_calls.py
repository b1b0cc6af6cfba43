"""What src/python/source_protocol.cpp calls to show a Python source to the engine. It checks all that one gives."""

from __future__ import annotations

from typing import Any

from lakelet import _core
from lakelet._arguments import valid_text
from lakelet.connectors.row_schema import RowSchema
from lakelet.connectors.rows import Rows
from lakelet.connectors.source import NativeSource, VersionedSource, overrides
from lakelet.connectors.source_batch import ROW_PARTS, SourceBatch
from lakelet.errors import InvalidInputError


def native(source: object) -> _core.Source | None:
    """Gives the C++ source behind a built-in one, or None if a subclass overrides what it does."""
    if not isinstance(source, VersionedSource):
        hint = (
            "give a built-in source, such as ll.DeltaSource(path), or an instance of a subclass of ll.VersionedSource"
        )
        raise InvalidInputError(f"a {type(source).__name__} is not a source", hint)
    if isinstance(source, NativeSource) and not overrides(source, NativeSource, ("table_id", "changes")):
        return source._native
    return None


def settings(source: VersionedSource) -> tuple[str, dict[str, str]] | None:
    """Gives the kind and the settings of a built-in source, or None for a user's own."""
    return source._lake_settings()


def table_id(source: VersionedSource) -> str:
    """Gives the source's `table_id`: an attribute, a property or a method, whose value prints the same each time."""
    found: Any = source.table_id if hasattr(type(source), "table_id") else getattr(source, "table_id", None)
    found = found() if callable(found) else found
    if found is None:
        hint = "set it to a string that changes only when the table is dropped and created again"
        raise InvalidInputError(f"{type(source).__name__} has no table_id", hint)
    return valid_text(str(found))


def changes(source: VersionedSource, since: int | None, recorded: list[_core.Column]) -> dict[str, Any]:
    """Gives the fields of the C++ SourceBatch."""
    batch = source.changes(since)
    if not isinstance(batch, SourceBatch):
        hint = "return ll.SourceBatch.unchanged, from_changes or from_snapshot"
        raise InvalidInputError(f"{type(source).__name__}.changes returned a {type(batch).__name__}", hint)
    columns = batch._schema or (RowSchema(recorded) if recorded else None)
    rows = {
        name: given.with_schema(columns)
        for name, given in batch._rows.items()
        if name == "snapshot" or not given.are_absent()
    }
    for name, given in rows.items():
        if columns is None and not given.have_names():
            hint = "give the batch a schema, or its rows as dicts or as an Arrow table"
            raise InvalidInputError(
                f"the {name} of {type(source).__name__} name no columns, and none are recorded", hint
            )
    # Tuples and empty lists have no columns of their own, so the engine is told the recorded ones where it would
    # otherwise take the rows' for the source's.
    is_blank = "snapshot" in rows and rows["snapshot"].are_absent()
    is_nameless = since is None and not all(given.have_names() for given in rows.values())
    schema = _for_engine(columns) if columns and (batch._schema or is_blank or is_nameless) else None
    return {name: rows[name].for_engine() if name in rows else None for name in ROW_PARTS} | {
        "start": batch.start,
        "end": batch.end,
        "fallback": batch.fallback,
        "is_exact": batch.kind == "snapshot_diff",
        "trusted": batch.trusted if isinstance(batch.trusted, str) else "; ".join(map(str, batch.trusted)),
        "facts": batch.facts,
        "snapshot_facts": batch.snapshot_facts,
        "schema": schema,
    }


def _for_engine(schema: RowSchema) -> object:
    return schema.columns if isinstance(schema.columns, list) else Rows(schema.no_rows(), "schema")
