"""Lakelet's Parquet pages give the same values to a scan, to a read of single rows, and to other tools."""

import random

import polars
import pyarrow.parquet
import pytest

from harness.scripts.configurations import open_tuned
from harness.scripts.mirror import connect_duckdb

ROWS = 9000
# Each makes a value from the number h.
TYPES = {
    "BOOLEAN": "h % 2 = 0",
    "TINYINT": "(h % 256)::INTEGER - 128",
    "USMALLINT": "h % 65536",
    "INTEGER": "(h % 4294967296)::BIGINT - 2147483648",
    "UINTEGER": "h % 4294967296",
    "BIGINT": "h::HUGEINT - 9223372036854775808",
    "UBIGINT": "h",
    "DECIMAL(4, 1)": "((h % 19999)::INTEGER - 9999) / 10",
    "DECIMAL(38, 0)": "(h::HUGEINT - 9223372036854775808) * 1000000007",
    "FLOAT": "(h % 100000)::INTEGER / -7",
    "DOUBLE": "h % 1000000007 / 8 - 1000",
    "DATE": "DATE '1950-01-01' + (h % 40000)::INTEGER",
    "TIMESTAMP": "make_timestamp((h % 4000000000000000)::BIGINT - 1000000000000000)",
    "UUID": "md5(h::VARCHAR)",
    "VARCHAR": "repeat('é', (h % 40)::INTEGER) || h",
    "BLOB": "unhex(md5(h::VARCHAR)[: 2 * (h % 9)::INTEGER])",
    "INTEGER[]": "[(h % 7)::INTEGER, NULL]",
}
# Between them they lead to each encoding, to runs, and to pages without a value.
SHAPES = {
    "random": "hash(i)",
    "ascending": "(3 * i)::UBIGINT",
    "few": "hash(hash(i) % 37)",
    "runs": "hash(CASE WHEN i % 500 < 430 THEN i // 500 ELSE i % 11 END)",
    "constant": "7::UBIGINT",
    "extremes": "CASE WHEN i % 3 = 0 THEN hash(i) WHEN i % 3 = 1 THEN 0 ELSE 18446744073709551615 END::UBIGINT",
    "some nulls": "CASE WHEN hash(i, 1) % 3 > 0 THEN hash(i) END",
    "stretches of nulls": "CASE WHEN i // 2500 % 2 = 1 THEN hash(i % 100) END",
    "only nulls": "NULL::UBIGINT",
}
COLUMNS = ", ".join(f'CAST({value} AS {name}) AS "{name}"' for name, value in TYPES.items())


@pytest.fixture(params=["", "page_rows=70,row_group_rows=4096"])
def lake(request, tmp_path):
    with open_tuned(tmp_path, f"packed_rows=0,lookup_rows=0,{request.param}".strip(",")) as opened:
        yield opened


@pytest.mark.parametrize("shape", SHAPES)
def test_every_reader_gets_the_values_that_went_in(lake, shape):
    query = f"SELECT i, {COLUMNS} FROM (SELECT i, {SHAPES[shape]} AS h FROM range({ROWS}) r(i))"
    duckdb = connect_duckdb()
    expected = duckdb.sql(query).to_arrow_table()
    lake.create_table("t", schema={"i": "BIGINT"} | {name: name for name in TYPES}, pk="i")
    lake.sql(f"INSERT INTO t {query}")
    files = lake.table("t").files()

    def as_text(run, source):
        return run(f"SELECT COLUMNS(*)::VARCHAR FROM {source} ORDER BY i").to_pylist()

    def in_lake(sql):
        return lake.sql(sql).to_arrow()

    def in_duckdb(sql):
        return duckdb.sql(sql).to_arrow_table()

    whole = as_text(in_duckdb, f"({query})")
    assert as_text(in_lake, "t") == whole
    assert as_text(in_duckdb, f"read_parquet({files})") == whole
    flat = [name for name in expected.column_names if name != "UUID"]
    assert pyarrow.parquet.read_table(files, columns=flat).to_pylist() == expected.select(flat).to_pylist()
    assert polars.read_parquet(files, columns=flat).to_dicts() == expected.select(flat).to_pylist()

    keys = {0, 1, 2047, 2048, ROWS - 1, *random.Random(1).sample(range(ROWS), 200), *range(4000, 4300)}
    picked = f"""(SELECT * EXCLUDE "INTEGER[]" FROM {{}} WHERE i IN ({", ".join(map(str, keys))}))"""
    assert as_text(in_lake, picked.format("t")) == as_text(in_duckdb, picked.format(f"({query})"))


def test_bounds_never_prune_a_matching_row(tmp_path):
    query = f"SELECT {COLUMNS} FROM (SELECT hash(i) AS h FROM range(12) r(i))"
    with open_tuned(tmp_path, "packed_rows=0") as lake:
        lake.sql(f"CREATE TABLE t AS {query}")
        for name in set(TYPES) - {"INTEGER[]"}:
            for extreme in ("min", "max"):
                column = f'"{name}"'
                (value,) = lake.sql(f"SELECT {extreme}({column})::VARCHAR FROM t").to_arrow()[0].to_pylist()
                found = lake.sql(f"FROM t WHERE {column} = CAST(? AS {name})", [value]).to_arrow()
                assert found.num_rows > 0, (name, extreme)
        metadata = pyarrow.parquet.read_metadata(lake.table("t").files()[0]).row_group(0)
        rows = lake.table("t").to_arrow()
    for number, name in enumerate(TYPES):
        if name not in ("UUID", "INTEGER[]"):
            bounds, values = metadata.column(number).statistics, rows[name].to_pylist()
            assert (bounds.min, bounds.max, bounds.null_count) == (min(values), max(values), 0), name
