"""Work that is several times larger than `memory_limit` spills, and is right."""

import os

import pytest

import lakelet as ll
from harness.repetition import first_few


@pytest.fixture
def lake(tmp_path):
    with ll.open(tmp_path / "lake", memory_limit="64MB", threads=2) as opened:
        yield opened


def refreshed(lake):
    view = lake.refresh().views["v"]
    return view.mode, view.inserted, view.deleted


def one_row(lake, query):
    (record,) = lake.sql(query).records()
    return tuple(record.values())


def test_one_row_fans_out_to_more_than_fits(lake):
    rows = 600_000
    lake.sql(f"CREATE TABLE facts AS SELECT i AS id, 1 AS k FROM range({rows}) r(i)")
    lake.sql("CREATE TABLE labels (k INTEGER, label VARCHAR)")
    lake.create_view("v", "SELECT id, label FROM facts JOIN labels USING (k)", refresh="incremental")
    lake.sql("INSERT INTO labels VALUES (1, repeat('a', 200))")
    assert refreshed(lake) == ("incremental", rows, 0)
    lake.sql("UPDATE labels SET label = repeat('b', 200)")
    assert refreshed(lake) == ("incremental", rows, rows)
    assert one_row(lake, "SELECT count(*), sum(id), min(label) FROM v") == (rows, rows * (rows - 1) // 2, "b" * 200)


def test_more_groups_than_fit(lake):
    groups = 400_000
    lake.sql("CREATE TABLE t (k VARCHAR, x DOUBLE)")
    lake.create_view("v", "SELECT k, count(*) AS n, sum(x) AS total FROM t GROUP BY k", refresh="incremental")
    lake.sql(f"INSERT INTO t SELECT repeat(md5((i % {groups})::VARCHAR), 4), i FROM range({2 * groups}) r(i)")
    assert refreshed(lake) == ("incremental", groups, 0)
    assert one_row(lake, "SELECT min(n), max(n), sum(total) FROM v") == (2, 2, groups * (2 * groups - 1))
    lake.sql(f"DELETE FROM t WHERE x >= {groups}")
    assert refreshed(lake) == ("incremental", groups, groups)
    assert one_row(lake, "SELECT min(n), max(n), sum(total) FROM v") == (1, 1, groups * (groups - 1) // 2)


def test_more_keys_than_fit(lake):
    lake.sql("CREATE TABLE t (k VARCHAR PRIMARY KEY)")
    with pytest.raises(ll.InvalidInputError, match="duplicate key"):
        lake.sql("INSERT INTO t SELECT repeat(md5((i % 799999)::VARCHAR), 4) FROM range(800000) r(i)")
    assert lake.table("t").row_count() == 0


# Each row has over 250 bytes of text, and all are in one group.
ONE_GROUP = {
    "running_total": "SELECT id, text, sum(id) OVER w AS a, max(text) OVER w AS b FROM t WINDOW w AS (ORDER BY id)",
    "peers": "SELECT id, text, count(*) OVER (PARTITION BY g ORDER BY g) AS total FROM t",
    "top_with_ties": "FROM t QUALIFY rank() OVER (PARTITION BY g ORDER BY id < 0 DESC) = 1",
    "share": "SELECT id, text, (id + 1) / sum(id) OVER (PARTITION BY g) AS share FROM t",
    "percentiles": "SELECT count(*), quantile_disc(text, [0.5, 0.95]), mode(if(id < 9, '', text)) FROM t GROUP BY g",
    "intervals": "SELECT id, text FROM t JOIN points ON point BETWEEN -1 - id AND id",
}


@pytest.mark.parametrize("name", first_few(ONE_GROUP, 1))
def test_one_group_is_larger_than_fits(lake, tmp_path, name):
    """The change alters every row of the result."""
    rows = "SELECT i AS id, 1 AS g, repeat(md5(i::VARCHAR), 8) AS text FROM range({}, {}) r(i)"
    lake.sql(f"CREATE TABLE t AS {rows.format(0, 400_000)}; CREATE TABLE points AS SELECT 0 AS point")
    before = lake.create_view("v", ONE_GROUP[name], refresh="incremental").row_count()
    lake.sql(f"INSERT INTO t {rows.format(-50, -1)}; UPDATE points SET point = 400000")
    mode, _, deleted = refreshed(lake)
    assert (mode, deleted) == ("incremental", before)
    # DuckDB needs more memory than the view to compute the answer.
    with ll.open(tmp_path / "lake") as unlimited:
        assert unlimited.verify().ok


@pytest.mark.long
def test_a_table_of_ten_times_the_limit(lake):
    rows, text = 5_200_000, "md5(i::VARCHAR) || md5(i || 'a') || md5(i || 'b') || md5(i || 'c')"
    lake.sql(f"CREATE TABLE facts AS SELECT i AS id, i % 1000 AS k, {text} AS text FROM range({rows}) r(i)")
    assert sum(map(os.path.getsize, lake.table("facts").files())) > 10 * 64_000_000
    lake.sql("CREATE TABLE labels AS SELECT i AS k, i % 10 AS label FROM range(1000) r(i)")
    query = "SELECT label, count(*) AS n, max(text) AS last FROM facts JOIN labels USING (k) GROUP BY label"
    lake.create_view("v", query, refresh="incremental")
    lake.sql("DELETE FROM facts WHERE text >= 'fff'; UPDATE labels SET label = 10 WHERE k < 100")
    assert refreshed(lake) == ("incremental", 11, 10)
    assert lake.verify().ok
