"""The rounds as incremental engines take them: whole rows with a weight, and DuckDB's answer after any round."""

import re
from collections.abc import Mapping, Sequence
from pathlib import Path

import baseline
import pyarrow as pa
import tpch
from change import Change

_ORDER_KEYS = {"orders": "o_orderkey", "lineitem": "l_orderkey"}


class Feed:
    """`changes` are those of `tpch_changes.order_changes`, which never uses a key twice."""

    def __init__(self, files: Mapping[str, Path], changes: Sequence[Change]) -> None:
        self.changes = changes
        self._duckdb = baseline.connect()
        # Tables of DuckDB's own: a large join pushes a Bloom filter down, which its scan of Arrow cannot take.
        for table, name in [("deleted_orders",) * 2, ("new_orders",) * 2, ("new_lineitem", "new_lines")]:
            self._duckdb.from_arrow(_numbered(changes, name)).create(table)
        for table, file in files.items():
            self._duckdb.read_parquet(str(file)).create_view(f"first_{table}")
            added = f"UNION ALL BY NAME FROM new_{table}" if table in _ORDER_KEYS else ""
            self._duckdb.execute(f"CREATE VIEW inserted_{table} AS SELECT 0 AS round, * FROM first_{table} {added}")

    def write(self, query: str, folder: Path, *, fixed_point: bool) -> None:
        """Writes a file for each table that `query` reads, with its key and the columns that `query` names.

        Each row also has its `round`, of which 0 is the load, and a `weight` of 1 or -1. The files are Parquet, or
        with `fixed_point` CSV in which decimals are hundredths and dates are days since 1970.
        """
        for table in tpch.tables_read(query):
            key = tpch.PRIMARY_KEYS[table]
            wanted = {*key, *re.findall(r"\w+", query)}
            schema = self._duckdb.table(f"first_{table}").limit(0).to_arrow_table().schema
            fields = [field for field in schema if field.name in wanted]
            columns = ", ".join(_as_fixed_point(field) if fixed_point else field.name for field in fields)
            rows = f"SELECT round, 1 AS weight, {columns} FROM inserted_{table}"
            if table in _ORDER_KEYS:
                rows += f""" UNION ALL SELECT deleted_orders.round, -1, {columns}
                    FROM inserted_{table} JOIN deleted_orders ON key = {_ORDER_KEYS[table]}"""
            ordered = self._duckdb.sql(rows).order(", ".join(["round", *key]))
            if fixed_point:
                ordered.write_csv(str(folder / f"{table}.csv"), header=True)
            else:
                ordered.write_parquet(str(folder / f"{table}.parquet"))

    def answer(self, query: str, rounds: int) -> pa.Table:
        """Gives DuckDB's answer after the first `rounds` rounds."""
        for table in tpch.tables_read(query):
            live = f"round <= {rounds}"
            if table in _ORDER_KEYS:
                live += f" AND {_ORDER_KEYS[table]} NOT IN (SELECT key FROM deleted_orders WHERE round <= {rounds})"
            self._duckdb.execute(f"CREATE OR REPLACE VIEW {table} AS FROM inserted_{table} WHERE {live}")
        return baseline.answer(self._duckdb, query)


def _numbered(changes: Sequence[Change], name: str) -> pa.Table:
    parts = [change.inputs[name] for change in changes]
    return pa.concat_tables(
        rows.append_column("round", pa.repeat(number, len(rows))) for number, rows in enumerate(parts, start=1)
    )


def _as_fixed_point(field: pa.Field) -> str:
    name: str = field.name
    if pa.types.is_decimal(field.type):
        return f"({name} * 100)::BIGINT AS {name}"
    if pa.types.is_date(field.type):
        return f"{name} - DATE '1970-01-01' AS {name}"
    return name
