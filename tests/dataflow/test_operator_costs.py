"""For each kind of operator, a fixed change costs about the same on a table ten times as large."""

from collections import Counter
from datetime import datetime, timedelta, timezone

import pytest

import lakelet as ll
from harness.store_costs import cost_of

SMALL_ROWS = 20_000
ROUNDS = 8
START = datetime(2024, 1, 1, tzinfo=timezone.utc)
# `big` has five values whatever the size, so its groups grow with the table. Those of `small` have ten rows.
VIEWS = {
    "left_join": "SELECT id, label FROM t LEFT JOIN few ON id = k",
    "kept_dimension": "SELECT k, count(id) AS n FROM few LEFT JOIN t ON big = k GROUP BY k",
    "full_join": "SELECT a.id, b.id AS other FROM t a FULL JOIN t b ON a.id = b.x AND a.big < b.big",
    "outer_join_with_a_formula": "SELECT a.id, b.x FROM t a LEFT JOIN t b ON b.small = a.small AND a.x + b.x > 500",
    "semi_join": "SELECT k FROM few WHERE k IN (SELECT big FROM t)",
    "anti_join": "SELECT id FROM t a WHERE NOT EXISTS (FROM t b WHERE b.small = a.small AND b.x > a.x)",
    "not_in": "SELECT id FROM t WHERE id NOT IN (SELECT x FROM t)",
    "correlated": "SELECT id FROM t a WHERE x > (SELECT avg(x) FROM t b WHERE b.small = a.small)",
    "threshold": "SELECT id FROM t WHERE id > (SELECT level FROM dial)",
    "group_threshold": "SELECT id FROM t WHERE id > (SELECT max(level) FROM dial, few WHERE k = big)",
    "between": "SELECT id FROM t JOIN dial ON id BETWEEN level AND level + 20",
    "as_of": "SELECT a.id, b.x FROM t a ASOF JOIN (FROM t WHERE id % 7 = 0) b ON a.big = b.big AND a.id >= b.id",
    "extremes": "SELECT big, min(x) AS low, max(x) AS high, arg_max(x, id) AS last FROM t GROUP BY big",
    "distinct_count": "SELECT big, count(DISTINCT x) AS n FROM t GROUP BY big",
    "moments": "SELECT big, var_samp(x) AS v, corr(x, id) AS c FROM t GROUP BY big",
    "rolled_up": "SELECT big, small, sum(x) AS total FROM t GROUP BY ROLLUP (big, small)",
    "medians": "SELECT small, median(x) AS middle FROM t GROUP BY small",
    "ranks": "SELECT id, rank() OVER (PARTITION BY small ORDER BY x) AS place FROM t",
    "neighbours": "SELECT id, lag(x) OVER w a, sum(x) OVER (w ROWS 3 PRECEDING) b FROM t WINDOW w AS (ORDER BY id)",
    "range_frame": "SELECT id, sum(x) OVER (ORDER BY moment RANGE INTERVAL 10 MINUTES PRECEDING) AS total FROM t",
    "groups_frame": "SELECT id, max(x) OVER (ORDER BY small GROUPS BETWEEN 1 PRECEDING AND 1 FOLLOWING) AS m FROM t",
    "latest": "FROM t QUALIFY row_number() OVER (PARTITION BY big ORDER BY id DESC) = 1",
    "top_ten": "FROM t ORDER BY x DESC, id LIMIT 10 OFFSET 2",
    "distinct_on": "SELECT DISTINCT ON (big) big, id FROM t ORDER BY big, id",
    "excepted": "SELECT id FROM t EXCEPT ALL SELECT x FROM t",
    "unnested": "SELECT id, unnest([x, big]) AS item FROM t",
    "reachable": """
        WITH RECURSIVE r(id) AS (
            SELECT id FROM t WHERE id % 10 = 0 UNION SELECT t.id FROM r JOIN t ON t.id - 1 = r.id AND t.id % 10 > 0
        ) FROM r""",
    "recent": "SELECT id FROM t WHERE moment > now() - INTERVAL 1 HOUR",
}


def measure(folder, rows):
    totals = {name: Counter() for name in VIEWS}
    with ll.open(folder) as lake:
        lake.sql(f"""
            CREATE TABLE t AS
                SELECT i AS id, i % 5 AS big, i // 10 AS small, (hash(i) % {rows})::BIGINT AS x,
                       TIMESTAMPTZ '{START}' + to_minutes(i) AS moment FROM range({rows}) r(i);
            CREATE TABLE few AS SELECT i AS k, 'label' AS label FROM range(8) r(i);
            CREATE TABLE dial AS SELECT {rows - 1000}::BIGINT AS level""")
        for name, query in VIEWS.items():
            lake.create_view(name, query, refresh="incremental")
        lake.refresh(at=START + timedelta(minutes=rows - 500))
        for number in range(1, ROUNDS + 1):
            ids = [(number * 6 + i) * 104_729 % rows for i in range(6)]
            lake.sql(f"""
                INSERT INTO t SELECT * REPLACE ({rows + number} AS id) FROM t WHERE id = {ids[0]};
                UPDATE t SET x = x + 1 WHERE id IN {ids[:3]}; DELETE FROM t WHERE id IN {ids[3:]};
                UPDATE dial SET level = level + 5""")
            now = START + timedelta(minutes=rows - 500 + 5 * number)
            for name in VIEWS:
                cost, report = cost_of(lake, lambda name=name, now=now: lake.refresh(name, at=now))
                totals[name].update(rows=report.views[name].rows_read, read=cost.bytes_read, written=cost.bytes_written)
        assert lake.verify().ok
    return totals


@pytest.fixture(scope="module")
def totals(tmp_path_factory):
    return [measure(tmp_path_factory.mktemp("lake"), rows) for rows in (SMALL_ROWS, 10 * SMALL_ROWS)]


@pytest.mark.parametrize("name", VIEWS)
def test_work_stays_flat_when_the_table_grows_tenfold(totals, name):
    small, large = (total[name] for total in totals)
    assert 0 < large["rows"] <= 1.5 * small["rows"]
    assert 0 < large["written"] <= 1.5 * small["written"]
    # A tenfold run has a deeper index, and fewer of a change's keys share a block.
    assert 0 < large["read"] <= 2.5 * small["read"]
