"""The tables that the constructs are measured on, in a lake and in DuckDB, and a small change to them.

`t` and `u` have the same columns, and differ in their random values. `labels` has a row for each small group, and
`few` has three rows.
"""

from pathlib import Path

import baseline
import lake_calls
import pyarrow as pa
from change import Change
from lake_process import MEMORY_LIMIT

import lakelet as ll

SMALL_GROUP_ROWS = 10
CHANGED_ROWS = 10
# A refresh takes this as the time. A few rows have then come due since the first build.
LATER = "2100-01-02 00:00:00+00"

_PRIMARY_KEYS = {"t": ("id",), "u": ("id",), "labels": ("g",), "few": ("k",)}


class Tables:
    """`lake` is a folder with the tables before `change`. `group_rows` is None for one large group."""

    def __init__(self, rows: int, group_rows: int | None, folder: Path) -> None:
        folder.mkdir()
        self.lake = folder / "lake"
        queries = {table: _rows_query(table, rows, group_rows, 0, rows) for table in "tu"}
        queries["labels"] = f"SELECT g, 'Group ' || g AS label FROM range({rows // SMALL_GROUP_ROWS}) groups(g)"
        queries["few"] = "FROM range(3) few(k)"
        files = {table: folder / f"{table}.parquet" for table in queries}
        with baseline.connect() as connection:
            for table, query in queries.items():
                baseline.write_compact(connection.sql(query), files[table])
            added = {
                f"new_{table}": connection.sql(
                    _rows_query(table, rows, group_rows, rows, CHANGED_ROWS)
                ).to_arrow_table()
                for table in "tu"
            }
        # It is at the end of the order, where few rows of a result depend on it.
        deleted = ", ".join(str(rows - 1 - number * SMALL_GROUP_ROWS) for number in range(CHANGED_ROWS))
        statements = [f"INSERT INTO {table} FROM new_{table}" for table in "tu"]
        statements += [f"DELETE FROM {table} WHERE id IN ({deleted})" for table in "tu"]
        self.change = Change(tuple(statements), added)
        with ll.open(self.lake, memory_limit=MEMORY_LIMIT) as lake:
            lake_calls.load(lake, files, _PRIMARY_KEYS)
        self._files = files
        self._changed = baseline.ChangedTables(files, [self.change], folder / "duckdb")

    def answers(self, query: str, seconds: float) -> tuple[pa.Table, pa.Table]:
        """Gives DuckDB's answer now, and its answer after the change at the time `LATER`."""
        later = query.replace("current_date", "now()::DATE").replace("now()", f"('{LATER}'::TIMESTAMPTZ)")
        try:
            with baseline.connect_to_parquet(self._files) as connection:
                before = baseline.answer_within(seconds, connection, query)
            return before, baseline.answer_within(seconds, self._changed.database, later)
        finally:
            self._changed.release_memory()


def _rows_query(table: str, rows: int, group_rows: int | None, first_id: int, count: int) -> str:
    """The columns are chosen so that each answer is unique, and each range join gives a few pairs for each row."""
    group, place = (f"id // {group_rows}", f"id % {group_rows}") if group_rows else ("0::BIGINT", "id")
    return f"""
        SELECT
            id,
            {group} AS g,
            -- About two rows share a value.
            (hash(id::VARCHAR || '{table}') % {rows // 2})::BIGINT AS v,
            -- Most rows of each group agree on this, so it has one mode.
            CASE WHEN id % 10 < 6 THEN g ELSE v END AS common,
            CASE WHEN v % 20 = 0 THEN v END AS sparse,
            [v % 7, v % 11] AS tags,
            id / {rows} AS progress,
            -- An interval starts at its id. Two are very long, and the latest may also be open.
            id + CASE WHEN id < 2 THEN {rows // 4} ELSE v % 3 END AS ends,
            CASE WHEN id < {rows - 3} THEN ends END AS open_ends,
            -- Only three of these lie above any id.
            CASE WHEN id < 3 THEN {rows // 3} ELSE -id END AS bar,
            -- Each group is a binary tree.
            CASE WHEN {place} > 0 THEN id - {place} + ({place} - 1) // 2 END AS parent,
            -- Half of the rows are due in the past, and half from 2100 on.
            to_timestamp(CASE WHEN id % 2 = 0 THEN -id ELSE 4102444800 + id * 3600 END) AS due
        FROM range({first_id}, {first_id + count}) ids(id)"""
