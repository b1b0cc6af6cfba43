"""What src/python/source_protocol.cpp calls to show a Python source to the engine. It checks all that one gives."""

from __future__ import annotations

from typing import Any

from lakelet import _core
from lakelet._arguments import valid_text
from lakelet._row_schema import RowSchema
from lakelet._rows import Rows
from lakelet.errors import InvalidInputError
from lakelet.source import NativeSource, VersionedSource, overrides
from lakelet.source_batch import ROW_PARTS, SourceBatch


def native(source: object) -> _core.Source | None:
    """Gives the C++ source behind it, if that does all that it does."""
    if not isinstance(source, VersionedSource):
        hint = (
            "give a built-in source, such as ll.DeltaSource(path), or an instance of a subclass of ll.VersionedSource"
        )
        raise InvalidInputError(f"a {type(source).__name__} is not a source", hint)
    if isinstance(source, NativeSource) and not overrides(source, NativeSource, ("table_id", "changes")):
        return source._native
    return None


def settings(source: VersionedSource) -> tuple[str, dict[str, str]] | None:
    """Gives None for a user's own source."""
    return source._lake_settings()


def table_id(source: VersionedSource) -> str:
    """It may be an attribute, a property or a method, and anything that prints the same each time."""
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
    schema = _for_engine(batch._schema) if batch._schema else _implied_schema(rows, None if since is None else columns)
    if schema is None and since is None and columns and not all(given.have_names() for given in rows.values()):
        schema = _for_engine(columns)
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


def _implied_schema(rows: dict[str, Rows], recorded: RowSchema | None) -> object:
    """For a batch that gives none, where the engine's own default would not do."""
    if recorded is None:
        first = rows.get("inserts") or rows.get("upserts")
        return first.for_engine() if first and first.have_names() else None
    if "snapshot" not in rows or not rows["snapshot"].are_values():
        return None
    values = rows["snapshot"].table()
    rows["snapshot"] = Rows(values, "snapshot")
    return _for_engine(recorded.widened_for(values))


def _for_engine(schema: RowSchema) -> object:
    return schema.columns if isinstance(schema.columns, list) else Rows(schema.no_rows(), "schema")
