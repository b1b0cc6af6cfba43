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
