"""Every DuckDB column type comes back as it went in, by every road that a value can take."""

import pytest

from harness.scripts.configurations import open_tuned
from harness.scripts.mirror import connect_duckdb

STORAGE = {"packed": "merge_fan_in=2", "parquet": "merge_fan_in=2,record_bytes=0,packed_rows=0"}

# For each, values that a careless encoding would lose.
AWKWARD = {
    "HUGEINT": ["170141183460469231731687303715884105727", "-170141183460469231731687303715884105728", "2e18 + 1"],
    "UHUGEINT": ["340282366920938463463374607431768211455", "0", "18446744073709551616"],
    "BIGNUM": ["repeat('9', 60)", "'-1'", "'0'"],
    "DOUBLE": ["'-0.0'", "'0.0'", "'nan'"],
    "FLOAT": ["'0.0'", "'-0.0'", "'-inf'"],
    "INTERVAL": ["'1 month -1 day 1 microsecond'", "'30 days'", "'-720 hours'"],
    "TIMETZ": ["'12:00:00.000001+05:30'", "'06:30:00.000001+00'", "'24:00:00-15:59:59'"],
    "TIME_NS": ["'00:00:00.000000001'", "'23:59:59.999999999'", "'12:00:00'"],
    "TIMESTAMP_S": ["'infinity'", "'1969-12-31 23:59:59'", "'-infinity'"],
    "TIMESTAMP_MS": ["'-infinity'", "'1969-12-31 23:59:59.999'", "'2024-02-29'"],
    "TIMESTAMP_NS": ["'1969-12-31 23:59:59.999999999'", "'infinity'", "'2024-02-29'"],
    "BIT": ["'0'", "'000000000'", "'10101010'"],
    "BLOB": ["''", r"'\x00\x01\xFF'", r"'\x00'"],
    "UUID": ["'ffffffff-ffff-ffff-ffff-ffffffffffff'", "'80000000-0000-0000-0000-000000000000'", "NULL"],
    "ENUM ('z', '', 'it''s')": ["''", "'it''s'", "'z'"],
    "JSON": ["""'{"b":  1.0, "a": null}'""", "'null'", "'[]'"],
    "VARIANT": ["{'a': [1, NULL], 'b': 2.50}", "'text'", "DATE '2024-02-29'"],
    "GEOMETRY": ["'POINT (1 2)'", "'LINESTRING EMPTY'", "'POINT Z (1 2 3)'"],
    "UNION(n HUGEINT, span INTERVAL)": ["union_value(n := NULL::HUGEINT)", "INTERVAL 1 MICROSECOND", "1::HUGEINT"],
}
NESTINGS = {
    "bare": "x",
    "list": "CASE WHEN n < 3 THEN [x, NULL, x] WHEN n = 3 THEN [] END",
    "array": "(CASE WHEN n <> 1 THEN [x, NULL] END)::{type}[2]",
    "struct": "CASE WHEN n <> 2 THEN {'a b': x, 'inner': {'l': [x]}} END",
    "map": "MAP {'k': x, 'none': NULL}",
    "deep": "[(CASE WHEN n <> 0 THEN [{'x': [x]}] END)::STRUCT(x {type}[])[1]]",
}


def awkward_query(sql_type):
    values = [*AWKWARD[sql_type], "NULL", "NULL"]
    rows = " UNION ALL ".join(f"SELECT {n} AS n, CAST({value} AS {sql_type}) AS x" for n, value in enumerate(values))
    columns = ", ".join(f"{nested} AS {name}_x" for name, nested in NESTINGS.items()).replace("{type}", sql_type)
    return f"SELECT n, {columns} FROM ({rows})"


# Each numbers its rows from 0, in the column n.
QUERIES = {
    "all types": "SELECT (row_number() OVER () - 1)::INTEGER AS n, * FROM test_all_types()",
    "collated": "SELECT n::INTEGER AS n, ['a', 'A', NULL][n + 1] COLLATE NOCASE AS nocase FROM range(3) r(n)",
    # Few distinct values in many rows make a Parquet writer choose a dictionary, whose lookup merges the zeros.
    "repeated doubles": """
        SELECT n::INTEGER AS n, ['0.0', '-0.0', 'nan', '-nan', NULL][n % 5 + 1]::DOUBLE AS d, (-d)::FLOAT AS f,
            [d, -d] AS l, {'d': d} AS s FROM range(5000) r(n)""",
    "several vectors": """
        SELECT n::INTEGER AS n, CASE WHEN n % 7 > 0 THEN list_transform(range(n % 4), lambda i: to_microseconds(n + i))
            END AS l, (CASE WHEN n % 5 > 0 THEN [n::HUGEINT << 70, NULL] END)::HUGEINT[2] AS a,
            repeat('é', n % 30) AS s,
            {'e': ['x', 'y'][n % 3]::ENUM ('y', 'x'), 'v': n::VARIANT} AS nested, MAP {n: n::BIT} AS m
        FROM range(4500) r(n)""",
} | {sql_type.split()[0].split("(")[0]: awkward_query(sql_type) for sql_type in AWKWARD}


class Sample:
    """A lake whose table `t` was created from `query`."""

    def __init__(self, folder, tuning, query):
        self._folder, self._tuning = folder, tuning
        self.lake = open_tuned(folder, tuning)
        self.lake.sql(f"CREATE TABLE t AS {query}")
        with connect_duckdb() as duckdb:
            types = duckdb.sql(f"SELECT column_name, column_type FROM (DESCRIBE {query})").fetchall()
            self.types = dict(types)
            rows = duckdb.sql(_as_text(f"({query})")).fetchall()
        self._rows = [dict(zip(self.types, row, strict=True)) for row in rows]

    def reopen(self):
        self.lake.close()
        self.lake = open_tuned(self._folder, self._tuning)

    def assert_intact(self, name, *, columns=None, first_row=0):
        types = {row["column_name"]: row["column_type"] for row in self.lake.sql(f"DESCRIBE {name}").records()}
        assert types == {column: self.types[column] for column in columns or self.types}
        rows = self.lake.sql(_as_text(name)).records()
        for row, expected in zip(rows, self._rows[first_row:], strict=True):
            for column in types:
                assert row[column] == expected[column], f"row {row['n']}, column {column} of {name}"


def _as_text(source):
    """DuckDB's text for a value keeps all of it, which Python's own types do not."""
    return f"SELECT COLUMNS(*)::VARCHAR FROM {source} AS source ORDER BY source.n"


@pytest.fixture(params=STORAGE)
def tuning(request):
    return STORAGE[request.param]


@pytest.fixture(params=QUERIES)
def sample(request, tmp_path, tuning):
    made = Sample(tmp_path, tuning, QUERIES[request.param])
    yield made
    made.lake.close()


def test_stored_then_patched_then_compacted(sample):
    sample.reopen()
    sample.assert_intact("t")

    assignments = ", ".join(f'"{column}" = t."{column}"' for column in sample.types if column != "n")
    sample.lake.sql("CREATE TABLE patched AS FROM t LIMIT 0; INSERT INTO patched (n) SELECT n FROM t")
    sample.lake.sql(f"UPDATE patched SET {assignments} FROM t WHERE patched.n = t.n")
    sample.assert_intact("patched")

    for _ in range(3):
        sample.lake.sql("INSERT INTO patched (n) SELECT -1 FROM t; DELETE FROM patched WHERE n < 1")
    sample.reopen()
    sample.assert_intact("patched", first_row=1)


def test_through_views_and_their_state(sample):
    keys = [column for column, sql_type in sample.types.items() if "VARIANT" not in sql_type]
    listed = ", ".join(f'"{key}"' for key in keys)
    sample.lake.sql("CREATE TABLE late AS FROM t WHERE n = 0; CREATE TABLE numbers (n INTEGER)")
    sample.lake.create_view("copied", "FROM late", refresh="incremental")
    sample.lake.create_view("joined", "SELECT late.* FROM late JOIN numbers USING (n)", refresh="incremental")
    sample.lake.create_view("grouped", f"SELECT {listed} FROM late GROUP BY {listed}", refresh="incremental")
    sample.lake.create_view("recomputed", "FROM late", refresh="full")

    for statement in ["INSERT INTO late FROM t WHERE n > 0", "INSERT INTO numbers SELECT n FROM t"]:
        sample.lake.sql(statement)
        sample.lake.refresh()
    for name in sample.lake.views():
        sample.assert_intact(name, columns=keys if name == "grouped" else None)

    sample.reopen()
    sample.lake.sql("DELETE FROM late WHERE n = 0")
    for name, view in sample.lake.refresh().views.items():
        assert (view.inserted, view.deleted) == (0, 1)
        sample.assert_intact(name, columns=keys if name == "grouped" else None, first_row=1)
    assert sample.lake.verify().ok


# A VARIANT has no Arrow form, and travels as JSON.
@pytest.mark.parametrize("sample", [name for name in QUERIES if name != "VARIANT"], indirect=True)
@pytest.mark.parametrize("tuning", [""], ids=["packed"])
def test_through_arrow(sample):
    # Arrow cannot tell a union that is NULL from one whose member is, as in that sample's first row.
    first_row = int(sample.types.get("bare_x", "").startswith("UNION"))
    sample.lake.sql("CREATE TABLE appended AS FROM t LIMIT 0")
    sample.lake.append("appended", sample.lake.sql(f"FROM t WHERE n >= {first_row}"))
    sample.assert_intact("appended", first_row=first_row)


def test_a_collation_is_part_of_the_type(tmp_path, tuning):
    with open_tuned(tmp_path, tuning) as lake:
        lake.sql("CREATE TABLE t (s VARCHAR COLLATE NOCASE.NOACCENT); INSERT INTO t VALUES ('É')")
        lake.create_view("v", "FROM t")
    with open_tuned(tmp_path, tuning) as lake:
        assert lake.sql("FROM t WHERE s = 'e' UNION ALL FROM v WHERE s = 'e'").records() == [{"s": "É"}] * 2
