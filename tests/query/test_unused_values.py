"""A function fails only on a value that one of its rows has, whatever else a file's dictionary still holds."""

import pytest

import lakelet as ll
from harness.scripts.configurations import open_tuned
from harness.tuples import tuples

ROWS = 40_000
# DuckDB does not mark these as functions that can fail. Each has a value that it fails on, and one that it takes.
CASES = [
    ("json_extract(x, '$.a')", "'{'", "'{\"a\": 1}'"),
    ("url_decode(x)", "'%ff'", "'a'"),
    ("hamming(x, 'ab')", "'a'", "'cd'"),
    ("to_base(x, 2)", "-1", "1000000007"),
    ("list_transform([1], lambda one: to_base(x, 2) || one)[1]", "-1", "1000000007"),
    ("epoch_ms(x)", "9223372036854775806", "1"),
]
each_case = pytest.mark.parametrize(("call", "bad", "good"), CASES)


@pytest.fixture
def lake(tmp_path):
    with open_tuned(tmp_path / "lake", "fetch_rows=1000") as opened:
        yield opened


@each_case
@pytest.mark.parametrize("mending", ["DELETE FROM t WHERE id = 5", "UPDATE t SET x = NULL WHERE id = 5"])
def test_a_value_that_is_gone_fails_nothing(lake, call, bad, good, mending):
    lake.sql(f"CREATE TABLE t AS SELECT i AS id, if(i = 5, {bad}, {good}) AS x FROM range({ROWS}) r(i)")
    queries = [f"SELECT count({call}) AS n FROM t", f"SELECT count(*) AS n FROM t WHERE {call}::VARCHAR <> ''"]
    with pytest.raises(ll.InvalidInputError):
        lake.sql(queries[0])
    lake.sql(mending)
    for number, query in enumerate(queries):
        assert tuples(lake.sql(query)) == [(ROWS - 1,)]
        lake.create_view(f"v{number}", query, refresh="incremental")
        assert tuples(lake.sql(f"FROM v{number}")) == [(ROWS - 1,)]
    lake.commit(lake.table("t").add_columns({"y": call}))
    assert tuples(lake.sql("SELECT count(y) FROM t")) == [(ROWS - 1,)]
    assert tuples(lake.sql(f"DELETE FROM t WHERE {call} IS NOT NULL")) == [(ROWS - 1,)]


@each_case
def test_a_row_without_a_partner_fails_no_view(lake, call, bad, good):
    lake.sql(f"""
        CREATE TABLE facts (id BIGINT PRIMARY KEY, kind INT); INSERT INTO facts SELECT i, i % 9 FROM range({ROWS}) r(i);
        CREATE TABLE kinds AS SELECT i::INT AS kind, if(i = 9, {bad}, {good}) AS x FROM range(10) r(i)""")
    lake.create_view("v", f"SELECT id, {call} AS y FROM facts JOIN kinds USING (kind)", refresh="incremental")
    lake.sql("INSERT INTO facts SELECT -i, i % 9 FROM range(1, 5001) r(i)")
    lake.refresh()
    assert tuples(lake.sql("SELECT count(y) FROM v")) == [(ROWS + 5000,)]
