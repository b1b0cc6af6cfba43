"""Large SQL and deep types work, and past a limit they are refused with LimitError."""

import pyarrow as pa
import pytest

import lakelet as ll

SHAPES = {
    "sum": lambda size: f"SELECT {'n + ' * size} n AS x FROM t",
    "brackets": lambda size: f"SELECT {'(' * size} n {')' * size} AS x FROM t",
    "union": lambda size: " UNION ALL ".join(["FROM t"] * size),
    "subqueries": lambda size: f"{'FROM (' * size} FROM t {')' * size}",
}


@pytest.fixture
def lake(lake):
    lake.sql("CREATE TABLE t AS SELECT 1 AS n")
    return lake


@pytest.mark.parametrize("shape", SHAPES)
def test_two_hundred_levels_are_a_view(lake, shape):
    lake.create_view("v", SHAPES[shape](200), refresh="incremental")
    lake.sql("INSERT INTO t VALUES (2)")
    assert lake.refresh().views["v"].inserted > 0
    assert lake.verify().ok


@pytest.mark.parametrize("shape", ["sum", "brackets", "subqueries"])
def test_far_more_are_refused(lake, shape):
    with pytest.raises(ll.LimitError, match="view v: the SQL is nested too deeply"):
        lake.create_view("v", SHAPES[shape](20_000))
    with pytest.raises(ll.LimitError, match="nested too deeply"):
        lake.sql(SHAPES[shape](20_000))
    assert lake.views() == []


def nested_rows(levels):
    column = pa.array([1])
    for _ in range(levels):
        column = pa.StructArray.from_arrays([column], ["a"])
    return pa.table({"x": column})


def test_an_arrow_type_has_at_most_two_hundred_levels(lake):
    assert lake.create_table("deep", nested_rows(200)).row_count() == 1
    with pytest.raises(ll.LimitError, match="column x has a type of over 200 levels"):
        lake.create_table("deeper", nested_rows(201))


def test_a_type_that_grows_in_sql_stops_at_the_same_depth(lake):
    lake.sql(f"CREATE TABLE deep AS SELECT {'[' * 100}1{']' * 100} AS x")
    lake.sql(f"CREATE TABLE deeper AS SELECT {'[' * 100}x{']' * 100} AS x FROM deep")
    with pytest.raises(ll.LimitError, match="column x of deepest has a type of over 200 levels"):
        lake.sql("CREATE TABLE deepest AS SELECT [x] AS x FROM deeper")
    assert lake.check() == []


def test_a_table_has_at_most_16384_columns(lake):
    lake.create_table("wide", pa.table({f"c{number}": [number] for number in range(16_384)}))
    assert lake.sql("SELECT c16383 FROM wide").records() == [{"c16383": 16_383}]
    with pytest.raises(ll.LimitError, match="wide would have over 16384 columns"):
        lake.sql("ALTER TABLE wide ADD more INT")


def joins(count):
    return "SELECT t0.n FROM t t0 " + " ".join(f"JOIN t t{i + 1} ON t{i + 1}.n = t{i}.n" for i in range(count))


def test_a_view_has_at_most_128_joins_in_one_from(lake):
    lake.create_view("v", f"{joins(128)} UNION ALL {joins(128)}", refresh="incremental")
    lake.sql("INSERT INTO t VALUES (2)")
    assert lake.refresh().views["v"].inserted == 2
    assert lake.sql("FROM v ORDER BY n").records() == [{"n": 1}, {"n": 1}, {"n": 2}, {"n": 2}]
    with pytest.raises(ll.LimitError, match="129 joins in one FROM"):
        lake.create_view("w", joins(129))
    assert lake.create_view("w", joins(129).replace("JOIN", "LEFT JOIN"), refresh="full").row_count() == 2


def test_sql_is_at_most_100_mb_long(lake):
    assert lake.sql("FROM t".ljust(100_000_000)).records() == [{"n": 1}]
    for call in (lake.sql, lambda text: lake.create_view("v", text)):
        with pytest.raises(ll.LimitError, match="is over 100 MB long"):
            call("FROM t".ljust(100_000_001))
