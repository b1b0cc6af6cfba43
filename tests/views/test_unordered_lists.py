"""An unordered list has one order however the view was built, and `verify` can tell that it is right."""

import random

import pytest

import lakelet as ll
from harness.repetition import first_few

ROWS = "SELECT i % 5 AS k, hash(i) % 1000 AS a, i AS b FROM range({}, {}) r(i)"


def test_the_order_depends_only_on_the_rows_of_the_group(tmp_path):
    query = "SELECT k, list(a) AS a, list(b) AS b, string_agg(DISTINCT a) AS once, first(b) AS head FROM t GROUP BY k"
    # There are enough rows for DuckDB to divide them among its threads.
    with ll.open(tmp_path, threads=4) as lake:
        lake.sql(f"CREATE TABLE t AS {ROWS.format(1000, 300_000)}")
        lake.create_view("refreshed", query)
        lake.sql(f"INSERT INTO t {ROWS.format(0, 1000)}")
        assert lake.refresh().views["refreshed"].mode == "incremental"
        lake.create_view("built", query)
        lake.create_view("sharded", query, shard_by="k", shards=3)
        expected = """SELECT k, list(a ORDER BY a, b), list(b ORDER BY a, b),
            string_agg(DISTINCT a::VARCHAR ORDER BY a::VARCHAR), first(b ORDER BY a, b) FROM t GROUP BY k"""
        for name in ("refreshed", "built", "sharded"):
            assert lake.sql(f"SELECT k FROM ({expected} EXCEPT FROM {name})").records() == []


@pytest.mark.parametrize(
    "query",
    [
        "SELECT k, md5(string_agg(a)), list(a)[2], list(b)[:3] FROM t GROUP BY k",
        "SELECT unnest(list(a)) AS a, unnest(range(count(*))) AS place FROM t GROUP BY k",
        "SELECT t.b FROM t JOIN (SELECT list(b)[1] AS b FROM t GROUP BY k) USING (b)",
        "SELECT a FROM (SELECT list(b) AS unused, list(a) AS a FROM t GROUP BY k) EXCEPT SELECT [1]",
        "SELECT list(b)[1] FROM (FROM t ORDER BY k) EXCEPT SELECT -1",
        "SELECT list(a) OVER (PARTITION BY k) FROM t EXCEPT SELECT [1]",
        "SELECT texts, count(*) FROM (SELECT string_agg(a % 2) AS texts FROM t GROUP BY k) GROUP BY ROLLUP (texts)",
        "SELECT k, list(x) FROM (SELECT k, unnest([b, a]) AS x FROM t) GROUP BY k",
        "SELECT k, list(x) OVER (PARTITION BY k) FROM (SELECT k, unnest([b, a]) AS x FROM t)",
        "SELECT k, list(x) FROM t, unnest([b, a]) u(x) GROUP BY k",
        "SELECT k, list(x) FROM t, range(b, b + 2) u(x) GROUP BY k",
        "SELECT k, list(x) FROM t, (VALUES (b), (a)) u(x) GROUP BY k",
        "SELECT name, list(a) FROM t JOIN (VALUES (1, 'x'), (0, 'x')) v(k, name) USING (k) GROUP BY name",
        "WITH u AS MATERIALIZED (SELECT unnest([b, a]) AS x FROM t UNION ALL SELECT a FROM t) "
        "SELECT list(x), (SELECT max(x) FROM u) FROM u",
        "SELECT list(a) FROM (SELECT a FROM t QUALIFY row_number() OVER (PARTITION BY b ORDER BY k) = 1)",
    ],
)
def test_verify_accepts_what_follows_from_the_order(lake, query):
    lake.sql(f"CREATE TABLE t AS {ROWS.format(0, 40)} ORDER BY b DESC")
    lake.create_view("v", query)
    assert str(lake.verify()).startswith("v: ok (ties fell differently")


# Each takes the columns k, a and b from `{0}` and gives them again.
LAYERS = [
    "FROM {0} ORDER BY a DESC",
    "FROM {0} ORDER BY a % 3",
    "FROM {0} ORDER BY a, b LIMIT 9",
    "FROM {0} WHERE a % 4 <> 1",
    "SELECT DISTINCT * FROM {0}",
    "SELECT k, unnest([b, a]) AS a, b FROM {0}",
    "SELECT k, x AS a, b FROM {0}, unnest([b, a]) u(x)",
    "SELECT k, x AS a, b FROM {0}, range(b + 1, b - 1, -1) u(x)",
    "SELECT k, x AS a, b FROM {0}, (VALUES (2), (1)) u(x)",
    "FROM {0} UNION ALL FROM {0}",
    "FROM {0} UNION ALL VALUES (1, 9, 9), (1, 2, 2)",
    "SELECT k, rank() OVER (PARTITION BY k ORDER BY a DESC) AS a, b FROM {0}",
    "SELECT k, a, count(*) OVER (PARTITION BY k) AS b FROM {0}",
    "SELECT o.* FROM t JOIN {0} o USING (b)",
    "SELECT o.k, o.a, p.a AS b FROM {0} o LEFT JOIN {0} p ON o.b = p.b + 1",
    "SELECT t.k, o.a, o.b FROM t FULL JOIN {0} o ON o.b = t.b + 3",
    "FROM {0} WHERE b IN (SELECT b + 1 FROM t)",
    "SELECT k, unnest(list(a)) AS a, count(*) AS b FROM {0} GROUP BY k",
]
LISTS = [
    "SELECT k, list(a), string_agg(b, ', '), first(b) FROM two GROUP BY k",
    "SELECT b, json_group_array(a), list(DISTINCT k) FROM two GROUP BY b",
    "SELECT b, list(a) OVER (PARTITION BY b), string_agg(a) OVER (PARTITION BY k) FROM two",
    "SELECT b, ARRAY(SELECT a FROM two WHERE two.b = t.b) FROM t",
]


@pytest.mark.parametrize("seed", first_few(range(20), 1))
def test_the_view_and_verify_agree_on_the_order_of_any_input(tmp_path, seed):
    rng = random.Random(seed)
    queries = {}
    with ll.open(tmp_path) as lake:
        lake.sql("CREATE TABLE t AS SELECT i % 3 AS k, i * 7 % 11 AS a, 12 - i AS b FROM range(12) r(i)")
        for number in range(25):
            one, two = rng.choices(LAYERS, k=2)
            query = f"WITH one AS ({one.format('t')}), two AS ({two.format('one')}) {rng.choice(LISTS)}"
            queries[f"v{number}"] = query
            lake.create_view(f"v{number}", query, refresh="incremental")
        lake.sql("INSERT INTO t VALUES (1, 5, 3), (1, 5, 3), (2, NULL, 0); DELETE FROM t WHERE b = 7")
        lake.refresh()
        assert [queries[name] for name in lake.verify().differences] == []
        assert [queries[name] for name, view in lake.refresh(full=True).views.items() if view.inserted] == []
