"""`explain` and the report name the columns that depend on the time."""

from datetime import datetime, timedelta

import pytest

EVERY_REFRESH = "the column at_time depends on the time, so every refresh"
WAY_OUT = "compute it in the query that reads the view, or store the time in an input table"


@pytest.fixture
def lake(lake):
    lake.sql("CREATE TABLE t AS SELECT i AS id, TIMESTAMPTZ '2024-01-01' AS born FROM range(3) r(i)")
    return lake


@pytest.mark.parametrize("refresh", ["auto", "full"])
def test_a_load_time_is_named_with_the_way_out(lake, refresh):
    lake.create_view("v", "SELECT id, current_timestamp AS at_time FROM t", refresh=refresh)
    notice = f"{EVERY_REFRESH} rewrites all rows of the view; {WAY_OUT}"
    report = lake.refresh(at=datetime(2040, 1, 1))
    assert (report.views["v"].notices, report.views["v"].deleted) == ([notice], 3)
    assert str(report).endswith(f"\n  note: {notice}")
    assert lake.explain("v").notices == [notice]
    assert f"\nnote: {notice}\n" in str(lake.explain("v"))
    assert lake.refresh(at=datetime(2040, 1, 1)).views["v"].notices == []


@pytest.mark.parametrize(
    "query",
    [
        "WITH c AS MATERIALIZED (SELECT id, now() AS n FROM t) SELECT id, b.n AS at_time FROM c a JOIN c b USING (id)",
        "SELECT id, x AS at_time FROM t LEFT JOIN (SELECT id, now() AS x FROM t) USING (id)",
        "SELECT id, born AS at_time FROM t UNION ALL SELECT id, now() FROM t",
        "SELECT id, now() AS at_time FROM t UNION SELECT id, now() FROM t EXCEPT FROM t",
        "SELECT id, (SELECT now()) AS at_time FROM t",
        "SELECT id, now() - born AS at_time FROM t",
        "SELECT id, max(n) AS at_time, count(*) FROM (SELECT id, now() AS n FROM t) GROUP BY id",
        "SELECT DISTINCT n AS at_time, count(*) FROM (SELECT now() AS n FROM t) GROUP BY n ORDER BY 2 LIMIT 5",
        "SELECT id, lag(n) OVER (ORDER BY id) AS at_time FROM (SELECT id, now() AS n FROM t)",
        "SELECT id, at_time FROM (SELECT id, now() AS n FROM t), LATERAL (SELECT n AS at_time)",
        "SELECT id, unnest([now(), born]) AS at_time FROM t",
        "SELECT id, at_time FROM t, unnest([now(), born]) u(at_time)",
        "SELECT id, list_transform([born], lambda b: now() - b) AS at_time FROM t",
        "FROM t, (VALUES (1, now()), (2, NULL)) v(n, at_time)",
        "WITH RECURSIVE r(n, at_time, later) AS (SELECT id, born, born FROM t UNION ALL "
        "SELECT n + 1, later, now() FROM r WHERE n < 3) SELECT n, at_time FROM r",
        "SELECT uuid() AS id, current_timestamp AS at_time FROM t",
        "SELECT id, localtimestamp AS at_time FROM t LIMIT 2",
    ],
)
def test_the_time_is_followed_to_its_column(lake, query):
    lake.create_view("v", query)
    [notice] = lake.explain("v").notices
    assert notice.startswith(EVERY_REFRESH)
    assert lake.refresh(at=datetime(2040, 1, 1)).views["v"].notices == [notice]


@pytest.mark.parametrize(
    "query",
    [
        "FROM t",
        "FROM t WHERE born < now()",
        "SELECT id FROM (SELECT *, now() AS n FROM t) WHERE born < n",
        "SELECT a.id FROM t a JOIN t b ON a.born < b.born + (now() - a.born)",
        "SELECT count(*) FILTER (born < now()), (SELECT max(id) FROM t WHERE born < current_date) FROM t",
        "SELECT id, EXISTS (FROM t u WHERE u.id = t.id AND born < now()) FROM t",
        "FROM t EXCEPT SELECT id, now() FROM t",
        "SELECT unnest(generate_series(DATE '2024-01-01', current_date, INTERVAL 1 YEAR)) AS day",
        "FROM generate_series(DATE '2024-01-01', current_date, INTERVAL 1 YEAR)",
        "SELECT id, current_schema() FROM t",
        "SELECT random() FROM t WHERE born < now()",
    ],
)
def test_nothing_is_said_if_the_time_only_picks_rows(lake, query):
    lake.create_view("v", query)
    lake.sql("INSERT INTO t VALUES (7, '2030-01-01')")
    assert lake.refresh(at=datetime(2040, 1, 1)).views["v"].notices == []
    assert lake.explain("v").notices == []


def test_each_column_is_reported_when_its_value_moves(lake):
    lake.create_view(
        "v",
        """SELECT id, current_date AS a, n::DATE AS b, age(born) AS c, date_trunc('month', n) AS d, born > n AS e
        FROM (SELECT *, now() AS n FROM t)""",
    )
    exact, daily, monthly = lake.explain("v").notices
    assert exact.startswith("the column e depends on the time, so every refresh can rewrite all rows")
    assert daily.startswith("the columns a, b and c depend on the date, so the first refresh of each day rewrites all")
    assert monthly.startswith("the column d depends on a part of the time, so the first refresh after that part")
    assert lake.refresh(at=datetime(2040, 1, 10, 12, 1)).views["v"].notices == [exact, daily, monthly]
    assert lake.refresh(at=datetime(2040, 1, 10, 12, 2)).views["v"].notices == [exact]
    assert lake.refresh(at=datetime(2040, 1, 11, 12, 2)).views["v"].notices == [exact, daily]


def test_the_local_time_makes_a_view_stale(lake):
    lake.create_view("v", "SELECT id, localtimestamp AS at_time FROM t")
    assert lake.status()["v"].reason == "the time has moved on"


def test_a_view_is_still_refreshed_and_explained_when_its_query_no_longer_binds(lake):
    lake.create_view("v", f"SELECT id, now() FROM t JOIN (FROM t AT (VERSION => {lake.version})) USING (id)")
    lake.sql("DELETE FROM t WHERE id = 0")
    lake.refresh()
    lake.expire_snapshots(timedelta(0))
    lake.sql("DELETE FROM t WHERE id = 1")
    assert lake.refresh().views["v"].mode == "incremental"
    assert lake.explain("v").notices == []
