"""Compaction and clustering."""

from itertools import islice
from pathlib import Path

import duckdb
import pyarrow.parquet as pq
import pytest

import lakelet as ll
from harness.scripts.configurations import open_tuned
from harness.store_costs import cost_of
from harness.tuples import tuples


def test_other_tools_read_a_compacted_table(lake):
    lake.sql("CREATE TABLE t (id BIGINT PRIMARY KEY, s VARCHAR, gone INT, amount DECIMAL(9, 2))")
    lake.sql(
        "INSERT INTO t SELECT 30000 - i, 'row ' || i, 0, i / 4 FROM range(30000) r(i); INSERT INTO t (id) VALUES (-1)"
    )
    lake.sql("UPDATE t SET s = 'patched' WHERE id % 7 = 0; DELETE FROM t WHERE id % 11 = 0")
    lake.commit(
        lake.table("t")
        .add_columns({"twice": "2 * id"})
        .alter_schema([ll.DropColumn("gone"), ll.RenameColumn("s", "text")])
    )
    expected = sorted(lake.table("t").scan(row_ids=True).records(), key=lambda row: row["id"])
    versions = lake.table("t").maintain().result()
    assert versions[-1] == lake.version
    files = lake.table("t").files()
    assert pq.read_table(files).to_pylist() == expected
    assert duckdb.connect().execute("FROM read_parquet(?)", [files]).to_arrow_table().to_pylist() == expected
    assert lake.table("t").maintain().result() == []


def test_compaction_costs_a_view_nothing(lake):
    lake.sql("CREATE TABLE t AS FROM range(100) r(n); DELETE FROM t WHERE n < 10")
    lake.create_view("v", "SELECT sum(n) FROM t")
    version = lake.table("t").maintain().result()[-1]
    report = lake.refresh()
    assert (report.views["v"].mode, report.version) == ("unchanged", version)
    lake.sql("DELETE FROM t WHERE n = 50")
    assert lake.refresh().views["v"].rows_read <= 2


def test_one_task_runs_and_one_waits(lake):
    lake.sql("CREATE TABLE t AS SELECT hash(i) AS h FROM range(1000000) r(i); DELETE FROM t WHERE h % 2 = 0")
    table = lake.table("t")
    tasks = list(islice(iter(table.maintain, None), 1000))
    assert 2 <= len(tasks) < 1000
    lake.close()
    assert ll.open(lake.uri).version == tasks[0].result()[-1]


@pytest.fixture
def points(tmp_path):
    """y is very skewed, and text."""
    lake = open_tuned(tmp_path, "row_group_rows=2048")
    y = "format('{:08}', (1.018 ** (hash(i, 1) % 1000))::BIGINT)"
    return lake, lake.sql(f"SELECT hash(i) % 1000 AS x, {y} AS y, hash(i, 2) AS h FROM range(300000) r(i)")


def test_a_curve_prunes_on_each_of_its_columns(points):
    lake, rows = points
    table = lake.create_table("t", rows, cluster_by=["x", "y"])
    table.maintain().result()
    x, y = {"x": ("between", (400, 500))}, {"y": ("between", ("00001000", "00006000"))}
    for filter, share in [(x | y, 10), (x, 3), (y, 3)]:
        (before, expected), (after, found) = (
            cost_of(lake, one.scan(filter=filter).to_arrow) for one in (table, table.latest())
        )
        assert sorted(found["h"].to_pylist()) == sorted(expected["h"].to_pylist()) != []
        assert after.bytes_read < before.bytes_read / share


def test_columns_are_sorted_in_turn_without_a_curve(points):
    lake, rows = points
    lake.create_table("t", rows, cluster_by=["y", "x"], interleave=False).maintain().result()
    stored = lake.table("t").to_arrow(["y", "x"])
    assert stored == stored.sort_by([("y", "ascending"), ("x", "ascending")])


def test_edits_find_clustered_rows(points):
    lake, rows = points
    lake.create_table("t", rows, cluster_by=["x", "y"]).maintain().result()
    lake.create_view("v", "SELECT x, count(*), bit_xor(h) FROM t WHERE x > 995 GROUP BY x")
    mirror = duckdb.connect()
    mirror.register("given", rows.to_arrow())
    mirror.execute("CREATE TABLE t AS FROM given")
    for statement in (
        "UPDATE t SET x = 5000 WHERE h % 997 = 0",
        "DELETE FROM t WHERE h % 13 = 0",
        "UPDATE t SET h = 1 WHERE x > 990",
    ):
        lake.sql(statement)
        mirror.execute(statement)
    query = "SELECT x, count(*), bit_xor(h) FROM t WHERE x > 995 GROUP BY x ORDER BY x"
    lake.refresh()
    assert tuples(lake.sql(query)) == tuples(lake.table("v")) == mirror.execute(query).fetchall()


@pytest.mark.parametrize(
    ("layout", "message"),
    [
        ({"cluster_by": ["nope"]}, "no column named nope"),
        ({"cluster_by": ["a", "A"]}, "twice"),
        ({"partition_by": ["c"]}, "which is a BIGINT"),
        ({"cluster_bits": 8}, "not clustered along a curve"),
        ({"cluster_by": ["a"], "cluster_bits": 8}, "not clustered along a curve"),
        ({"cluster_by": ["a", "b"], "interleave": False, "cluster_bits": 8}, "not clustered along a curve"),
        ({"cluster_by": ["a", "b"], "cluster_bits": 1}, "cluster_bits of t is 1"),
        ({"cluster_by": ["a", "b"], "cluster_bits": 64}, "cluster_bits of t is 64"),
    ],
)
def test_an_invalid_layout_is_refused(lake, layout, message):
    with pytest.raises(ll.InvalidInputError, match=message):
        lake.create_table("t", [{"a": 1, "b": 2, "c": [3]}], **layout)
    assert [path.name for path in Path(lake.uri, "log").iterdir()] == ["0" * 20]


def test_cluster_bits_are_raised_until_the_columns_divide_them(lake):
    def order(bits):
        grid = lake.sql("SELECT range * 7 % 16 AS x, range // 16 AS y FROM range(256)")
        lake.create_table(f"t{bits}", grid, cluster_by=["x", "y"], cluster_bits=bits).maintain().result()
        return lake.table(f"t{bits}").scan().records()

    assert order(2) != order(3) == order(4)


def test_the_finest_curve_works(lake):
    lake.create_table(
        "t", [{"a": n % 5, "b": n // 5} for n in range(25)], pk=["a", "b"], cluster_bits=63
    ).maintain().result()
    assert tuples(lake.table("t")) == [(a, b) for a in range(5) for b in range(5)]
