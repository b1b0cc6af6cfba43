"""Arrow tables that pandas made, directly or through a Parquet file, and whose metadata says how to read them."""

from typing import Any

import pyarrow as pa


def as_pandas_meant(data: pa.Table | pa.RecordBatch | pa.RecordBatchReader) -> pa.Table | pa.RecordBatchReader:
    """Gives the columns that the frame itself would: no row numbers, and periods and intervals with their meaning."""
    notes = data.schema.pandas_metadata
    if not isinstance(data, pa.RecordBatchReader):
        return _with_range(_with_named_levels(_with_values(pa.table(data), notes), notes), notes)
    # A stream's length is not known, so nothing shows that a range in its notes still belongs to its rows.
    schema = _with_named_levels(pa.Table.from_batches([], data.schema), notes).schema
    return pa.RecordBatchReader.from_batches(schema, (_with_named_levels(batch, notes) for batch in data))


def _with_values(table: pa.Table, notes: dict[str, Any]) -> pa.Table:
    stored_types = {column.get("field_name"): column.get("numpy_type") or "" for column in notes.get("columns", [])}
    for number, name in enumerate(table.column_names):
        if stored_types.get(name, "").startswith(("period", "interval")):
            from lakelet.conversion.frames import from_frame

            frame = table.select([number]).to_pandas()
            values = from_frame(frame if len(frame.columns) else frame.index.to_frame(index=False), lambda: None)
            table = table.set_column(number, name, values.column(0))
    return table


def _with_named_levels(rows: pa.Table | pa.RecordBatch, notes: dict[str, Any]) -> pa.Table | pa.RecordBatch:
    levels = notes.get("index_columns", [])
    for number, level in enumerate(levels):
        if level in rows.column_names and _is_unnamed(notes["columns"], level):
            name = "index" if len(levels) == 1 and "index" not in rows.column_names else f"level_{number}"
            is_numbering = pa.types.is_integer(rows[level].type)
            rows = rows.drop_columns(level) if is_numbering else rows.rename_columns({level: name})
    return rows


def _with_range(table: pa.Table, notes: dict[str, Any]) -> pa.Table:
    for level in notes.get("index_columns", []):
        if not isinstance(level, dict) or level["name"] is None or str(level["name"]) in table.column_names:
            continue
        values = range(level["start"], level["stop"], level["step"])
        # A filter keeps the note, which then says nothing about the rows.
        if len(values) == len(table):
            table = table.append_column(str(level["name"]), pa.array(values, pa.int64()))
    return table


def _is_unnamed(columns: list[dict[str, object]], stored_name: str) -> bool:
    names = [column.get("name") for column in columns if column.get("field_name") == stored_name]
    return stored_name.startswith("__index_level_") and all(name in (None, stored_name) for name in names)
