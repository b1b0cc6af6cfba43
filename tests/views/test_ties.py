"""`verify` accepts every way in which ties can fall, and still finds rows that come from other data.

A view is built, and its table's commit is then replaced by one with other rows. The same rows in another order make
DuckDB settle the ties differently.
"""

import random
import shutil

import pytest

import lakelet as ll
from harness.repetition import first_few

NUMBERED = "SELECT *, row_number() OVER (PARTITION BY g ORDER BY k) AS n FROM t"
FIRSTS = "FROM t QUALIFY row_number() OVER (PARTITION BY g ORDER BY k) = 1"
QUERIES = [
    NUMBERED,
    "SELECT x, row_number() OVER () AS n, ntile(3) OVER (ORDER BY k) AS third FROM t",
    f"SELECT x, CASE WHEN n = 1 THEN 'new' ELSE 'old' END AS kind FROM ({NUMBERED}) WHERE n BETWEEN 1 AND 3",
    f"SELECT n, sum(x) AS total FROM ({NUMBERED}) GROUP BY n",
    f"WITH r AS ({NUMBERED}) SELECT a.x, b.x AS next FROM r a LEFT JOIN r b ON a.g = b.g AND a.n + 1 = b.n",
    FIRSTS,
    f"SELECT count(*) AS n, sum(k) AS total, max(x) AS most FROM ({FIRSTS})",
    f"SELECT x // 2 AS half, g, count(*) AS n FROM ({FIRSTS}) GROUP BY ALL",
    f"SELECT g, k, sum(x) AS total FROM ({FIRSTS}) GROUP BY ROLLUP (g, k)",
    f"SELECT t.x, f.x AS first FROM t LEFT JOIN ({FIRSTS}) f USING (g)",
    f"SELECT t.x, f.x AS first FROM t FULL JOIN ({FIRSTS}) f ON t.x = f.x + 1",
    f"FROM t WHERE x IN (SELECT x FROM ({FIRSTS}))",
    f"FROM t WHERE NOT EXISTS (FROM ({FIRSTS}) f WHERE f.x = t.x)",
    f"SELECT g, x FROM ({FIRSTS}) UNION SELECT g, min(x) FROM t GROUP BY g",
    f"SELECT unnest([g, k]) AS part, x FROM ({FIRSTS})",
    "SELECT DISTINCT ON (g) g, x FROM t ORDER BY g, k",
    "SELECT DISTINCT ON (g) * FROM t",
    "SELECT x FROM t ORDER BY k LIMIT 2",
    "FROM (SELECT x + 1 AS y, k FROM t ORDER BY k) LIMIT 3 OFFSET 1",
    "FROM t LIMIT 5",
    "SELECT x, (SELECT u.x FROM t u WHERE u.g = t.g ORDER BY k LIMIT 1) AS first FROM t",
    "SELECT g, first(x) AS a, last(x) AS b, any_value(s) AS c FROM t GROUP BY g",
    "SELECT g, upper(arg_max(s, k)) AS a, min_by(x, k) AS b, first(x ORDER BY k DESC) AS c FROM t GROUP BY g",
    "SELECT arg_min(x, k) FILTER (g = 0) AS a FROM t",
    "SELECT t.* FROM t JOIN (SELECT arg_min(x, k) AS x FROM t GROUP BY g) USING (x)",
    "SELECT g, mode(x) AS a, arg_max(x, k, 2) AS b, count(*) AS n, sum(k) AS total FROM t GROUP BY g",
    "SELECT g, list(x) AS xs, string_agg(s, ', ') AS texts FROM t GROUP BY g",
    "SELECT g, list(x ORDER BY k) AS xs, list_sort(list(s)) AS texts FROM t GROUP BY g",
    "SELECT x, lag(x) OVER w AS a, lead(s, 2, 'none') OVER w AS b FROM t WINDOW w AS (PARTITION BY g ORDER BY k)",
    "SELECT x, first_value(x) OVER w AS a, nth_value(x, 2) OVER w AS b FROM t WINDOW w AS (PARTITION BY g ORDER BY k)",
    "SELECT x, sum(x) OVER (ORDER BY k ROWS 1 PRECEDING) a, sum(x) OVER (ORDER BY k ROWS UNBOUNDED PRECEDING) b FROM t",
    "SELECT x, list(x) OVER (PARTITION BY g) AS a, lag(nullif(g, 0) IGNORE NULLS) OVER (ORDER BY k) AS b FROM t",
    "SELECT a.x, b.x AS found FROM t a ASOF JOIN t b ON a.g = b.g AND a.k >= b.k",
    "SELECT a.x, b.x AS found FROM t a ASOF FULL JOIN t b ON a.k > b.k",
    "SELECT a.x, b.x AS found FROM t a ASOF LEFT JOIN t b ON a.k >= b.k AND a.x <> b.x",
]
ROWS = [(x % 2, x // 6, x, f"text {x}") for x in range(16)] + [(0, 5, 16, None), (1, 7, 17, "last")]


def create_table(folder, rows):
    values = ", ".join(map(str, rows)).replace("None", "NULL")
    with ll.open(folder) as lake:
        lake.sql(f"CREATE TABLE t AS FROM (VALUES {values}) v(g, k, x, s)")


def build(folder, queries, refresh):
    create_table(folder / "lake", ROWS)
    with ll.open(folder / "lake") as lake:
        for number, query in enumerate(queries):
            lake.create_view(f"v{number}", query, refresh=refresh)


def verify_over(folder, rows):
    """Gives the verification's lines."""
    shutil.rmtree(folder / "other", ignore_errors=True)
    create_table(folder / "other", rows)
    shutil.copy(max((folder / "other/log").iterdir()), folder / "lake/log")
    with ll.open(folder / "lake") as lake:
        return str(lake.verify())


@pytest.mark.parametrize("query", QUERIES)
def test_only_ties_may_fall_differently(tmp_path, query):
    outcomes = []
    for refresh in ("full", "incremental"):
        build(tmp_path / refresh, [query], refresh)
        for rows in (ROWS[::-1], random.Random(0).sample(ROWS, len(ROWS))):
            outcomes.append(verify_over(tmp_path / refresh, rows))
    assert all(outcome.startswith("v0: ok") for outcome in outcomes), outcomes
    assert any("ties fell differently" in outcome for outcome in outcomes)
    foreign = [(g, k + 1, x + 100, f"other {x}") for g, k, x, _ in ROWS]
    assert verify_over(tmp_path / "full", foreign).startswith("v0: differs")


# Each takes the columns g, k and x from `{0}` and gives them again.
LAYERS = [
    "SELECT g, row_number() OVER (PARTITION BY g ORDER BY k) AS k, x FROM {0}",
    "SELECT ntile(3) OVER (ORDER BY k DESC) AS g, k, x FROM {0}",
    "SELECT g, k, x FROM {0} QUALIFY row_number() OVER (PARTITION BY g ORDER BY k) <= 4",
    "SELECT DISTINCT ON (g, k) g, k, x FROM {0}",
    "SELECT DISTINCT g, k, x % 3 AS x FROM {0}",
    "SELECT g, k, x FROM {0} ORDER BY k LIMIT 9 OFFSET 1",
    "SELECT g, k, first(x) AS x FROM {0} GROUP BY g, k",
    "SELECT g, count(*) AS k, arg_min(x, k) AS x FROM {0} GROUP BY g",
    "SELECT g, k, sum(x) AS x FROM {0} GROUP BY CUBE (g, k)",
    "SELECT g, k, list(x)[1] AS x FROM {0} GROUP BY g, k",
    "SELECT g, k, lag(x) OVER (PARTITION BY g ORDER BY k) AS x FROM {0}",
    "SELECT g, k, last_value(x) OVER (ORDER BY k) AS x FROM {0}",
    "SELECT g, k, sum(x) OVER (ORDER BY k ROWS BETWEEN 2 PRECEDING AND 1 FOLLOWING) AS x FROM {0}",
    "SELECT g, rank() OVER (PARTITION BY g ORDER BY x) AS k, x FROM {0}",
    "SELECT g, k, x FROM {0} WHERE x % 4 <> 1",
    "SELECT g, k, x FROM {0} UNION ALL SELECT g, k, x + 1 FROM {0}",
    "SELECT a.g, b.k, b.x FROM t a LEFT JOIN {0} b ON a.g = b.g AND a.x < 3",
    "SELECT a.g, a.k, b.x FROM {0} a FULL JOIN {0} b ON a.x = b.x + 2",
    "SELECT g, k, x FROM t WHERE x IN (SELECT x FROM {0})",
    "SELECT g, k, x FROM {0} a WHERE NOT EXISTS (FROM {0} b WHERE b.k = a.k + 1)",
    "SELECT g, k, (SELECT max(b.x) FROM {0} b WHERE b.g = a.g) AS x FROM t a",
    "SELECT a.g, a.k, b.x FROM {0} a ASOF RIGHT JOIN t b ON a.g = b.g AND a.k >= b.k",
    "SELECT a.g, a.k, b.x FROM t a ASOF LEFT JOIN {0} b ON a.k > b.k",
]


@pytest.mark.parametrize("seed", first_few(range(30), 1))
def test_ties_above_ties_never_make_a_view_wrong(tmp_path, seed):
    rng = random.Random(seed)
    queries = []
    for _ in range(25):
        first, second, third = rng.choices(LAYERS, k=3)
        queries.append(f"WITH one AS ({first.format('t')}), two AS ({second.format('one')}) {third.format('two')}")
    build(tmp_path, queries, "full")
    lines = verify_over(tmp_path, rng.sample(ROWS, len(ROWS))).splitlines()
    assert [queries[int(line[1 : line.index(":")])] for line in lines if ": differs" in line] == []
    assert sum("ties fell differently" in line for line in lines) > len(lines) / 4


@pytest.mark.parametrize(
    "query",
    [
        "SELECT x, row_number() OVER (ORDER BY x) AS n FROM t",
        "SELECT sum(x) AS total FROM (FROM t ORDER BY x LIMIT 50%)",
        "SELECT x FROM (FROM t ORDER BY x LIMIT 3) EXCEPT SELECT 1",
        f"PIVOT t ON x IN ({', '.join(map(str, range(30)))}) USING sum(k) GROUP BY g",
    ],
)
def test_an_order_without_ties_excuses_nothing(tmp_path, query):
    build(tmp_path, [query], "full")
    assert verify_over(tmp_path, [(0, 9, -1, "least"), *ROWS[1:]]).startswith("v0: differs")


def test_ties_that_cannot_be_followed_are_not_called_right_or_wrong(tmp_path):
    build(tmp_path, ["SELECT x FROM (FROM t LIMIT 3) EXCEPT SELECT 1"], "full")
    assert "not checked, because it differs from DuckDB's answer in 5 rows" in verify_over(tmp_path, ROWS[::-1])


def test_many_ties_after_refreshes(lake):
    lake.sql("CREATE TABLE t AS SELECT i AS id, i % 50 AS customer, i % 7 AS day FROM range(20000) r(i)")
    lake.create_view("v", "SELECT *, row_number() OVER (PARTITION BY customer ORDER BY day) AS number FROM t")
    lake.sql("UPDATE t SET id = -id WHERE id % 3 = 0; REFRESH MATERIALIZED VIEW v")
    verification = lake.verify()
    assert (verification.ok, verification.skipped, list(verification.ties)) == (True, {}, ["v"])
