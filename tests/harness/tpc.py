"""TPC-H or TPC-DS in a lake and in DuckDB, with rounds of changes to both."""

import importlib.metadata
import math
import re
import subprocess
import sys
from pathlib import Path

from harness.scripts.mirror import connect_duckdb

TPCH_QUERIES = Path(__file__).resolve().parents[2] / "build/toolchain/duckdb/extension/tpch/dbgen/queries"
FINAL_LIMIT = re.compile(r"\bLIMIT\s+(\d+)\s*;?\s*$", re.IGNORECASE)
ROUNDS = 2


def generate(suite, scale, folder):
    """Gives a DuckDB with the suite's tables, and its queries by name."""
    database = connect_duckdb()
    if suite == "tpch":
        generator = Path(sys.executable).with_name("tpchgen-cli")
        subprocess.run([generator, "parquet", "--quiet", "-s", str(scale), "-o", folder], check=True)
        for path in folder.glob("*.parquet"):
            database.execute(f"CREATE TABLE {path.stem} AS FROM read_parquet(?)", [str(path)])
        return database, {path.stem: path.read_text() for path in sorted(TPCH_QUERIES.glob("*.sql"))}
    files = importlib.metadata.files("duckdb-extension-tpcds")
    database.load_extension(str(next(file for file in files if file.suffix == ".duckdb_extension").locate()))
    database.execute(f"CALL dsdgen(sf = {scale})")
    return database, dict(database.execute("SELECT format('q{:02}', query_nr), query FROM tpcds_queries()").fetchall())


class Workload:
    """A lake and a DuckDB with the same tables."""

    def __init__(self, suite, scale, folder, lake):
        self.database, self.queries = generate(suite, scale, folder / "files")
        self.lake = lake
        self.tables = [name for (name,) in self.database.execute("SHOW TABLES").fetchall()]
        for table in self.tables:
            # A tenth of the rows is held back, to be inserted later.
            self.database.execute(
                f"CREATE TABLE later_{table} AS FROM {table} t WHERE hash(t) % 10 = 0;"
                f"DELETE FROM {table} t WHERE hash(t) % 10 = 0"
            )
            self.lake.create_table(table, self.database.table(table))

    def views_of(self, name):
        """Gives the views that `check` reads, by name: the query with its final LIMIT, and without."""
        query = self.queries[name]
        return {f"limited_{name}": query} | (
            {f"whole_{name}": FINAL_LIMIT.sub("", query)} if FINAL_LIMIT.search(query) else {}
        )

    def change(self, number):
        for table in self.tables:
            columns = self.database.execute(f"SELECT column_name, column_type FROM (DESCRIBE {table})").fetchall()
            key = f"hash({columns[0][0]}, {columns[1][0]}, {number}) % 40"
            amounts = [name for name, kind in columns[2:] if kind.startswith("DECIMAL")]
            statements = [f"DELETE FROM {table} WHERE {key} = 0"]
            statements += [f"UPDATE {table} SET {name} = {name} / 2 WHERE {key} = 1" for name in amounts[:2]]
            statements += [f"UPDATE {table} SET {columns[-1][0]} = NULL WHERE {key} = 2"]
            arriving = f"FROM later_{table} t WHERE hash(t) // 10 % {ROUNDS} = {number}"
            self.lake.sql("; ".join(statements))
            self.lake.append(table, self.database.sql(arriving))
            self.database.execute("; ".join([*statements, f"INSERT INTO {table} {arriving}"]))

    def rows(self, query):
        return sorted(self.database.execute(query).fetchall(), key=sort_key)

    def view_rows(self, name):
        self.database.register("view_rows", self.lake.table(name).to_arrow())
        return self.rows("FROM view_rows")

    def check(self, name):
        """Gives the query's rows."""
        limit = FINAL_LIMIT.search(self.queries[name])
        expected = self.rows(FINAL_LIMIT.sub("", self.queries[name]))
        whole = self.view_rows(f"whole_{name}" if limit else f"limited_{name}")
        assert len(whole) == len(expected), name
        assert all(map(same_row, whole, expected)), name
        if limit:
            limited = self.view_rows(f"limited_{name}")
            assert len(limited) == min(int(limit[1]), len(whole)), name
            assert set(map(repr, limited)) <= set(map(repr, whole)), name
            if len(limited) < len(whole) and not all(map(same_row, limited, self.rows(self.queries[name]))):
                assert self.limit_cuts_ties(self.queries[name], columns=len(whole[0])), name
        return expected

    def limit_cuts_ties(self, query, columns):
        """Whether the answer depends on how ties fall. Then any of them is right."""
        first, last = (
            self.rows(FINAL_LIMIT.sub("".join(f", {n + 1} {way}" for n in range(columns)) + r" LIMIT \1", query))
            for way in ("ASC NULLS FIRST", "DESC NULLS LAST")
        )
        return not all(map(same_row, first, last))


def sort_key(row):
    return [f"{value:.7g}" if isinstance(value, float) else str(value) for value in row]


def same_row(ours, theirs):
    return all(
        math.isclose(a, b, rel_tol=1e-9, abs_tol=1e-12) or repr(a) == repr(b) if type(a) is type(b) is float else a == b
        for a, b in zip(ours, theirs, strict=True)
    )
