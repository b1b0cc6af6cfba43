"""Which views have yet to catch up."""

import os
from datetime import datetime, timedelta, timezone

import pytest

import lakelet as ll
from harness.connectors import Feed


def statuses(lake):
    return {name: (status.stale, status.behind) for name, status in lake.status().items()}


def test_a_view_is_stale_behind_its_inputs_or_theirs(lake):
    lake.sql("CREATE TABLE t AS SELECT 1 AS n; CREATE TABLE u AS SELECT 2 AS m")
    for name, query in {"inner_view": "FROM t, u", "a_reader": "FROM inner_view", "other": "FROM u"}.items():
        lake.create_view(name, query)
    lake.sql("INSERT INTO t VALUES (3)")
    lake.table("u").maintain().result()
    assert statuses(lake) == {"a_reader": (True, []), "inner_view": (True, ["t"]), "other": (False, [])}
    lake.refresh("inner_view")
    assert statuses(lake) == {"a_reader": (True, ["inner_view"]), "inner_view": (False, []), "other": (False, [])}
    lake.refresh()
    lake.sql("CREATE OR REPLACE TABLE u AS SELECT 2 AS m")
    assert statuses(lake) == {"a_reader": (True, []), "inner_view": (True, ["u"]), "other": (True, ["u"])}


@pytest.mark.parametrize("refresh", ["incremental", "full"])
@pytest.mark.parametrize(
    "condition",
    [
        "day = current_date",
        "day > now()::DATE - 7",
        "day >= date_trunc('month', now())",
        "age(day::TIMESTAMP) < INTERVAL 1 DAY",
        "len(list_filter([day], lambda d: d = today())) = 1",
        "day IN (FROM generate_series(current_date - 1, current_date, INTERVAL 1 DAY))",
    ],
)
def test_view_of_today_goes_stale(lake, refresh, condition):
    # In this zone it is about noon, so the date stays while the test runs.
    lake.sql(f"""SET TimeZone = 'Etc/GMT{datetime.now(timezone.utc).hour - 12:+}';
        CREATE TABLE t AS SELECT DATE '2020-01-01' AS day;
        CREATE MATERIALIZED VIEW v WITH (refresh = '{refresh}') AS FROM t WHERE {condition};
        CREATE MATERIALIZED VIEW reader AS FROM v""")
    # At the second time the rows are the same as today's.
    for time in ("2020-01-01", "2021-01-01"):
        lake.refresh(at=time)
        assert statuses(lake) == {"reader": (True, []), "v": (True, [])}
        assert lake.status()["v"].reason == "the time has moved on"
        lake.refresh()
        assert statuses(lake) == {"reader": (False, []), "v": (False, [])}
    assert lake.version == lake.refresh(at=datetime.now(timezone.utc) + timedelta(seconds=1)).version


def test_a_view_of_the_moment_is_stale_at_once_and_a_volatile_one_is_unknown(lake):
    lake.create_view("moment", "SELECT now()")
    lake.create_view("dice", "SELECT random()")
    status = lake.status()
    assert (status["moment"].stale, status["dice"].stale, list(status["dice"].unchecked)) == (True, False, ["dice"])


@pytest.mark.parametrize("on_remove", ["delete", "keep"])
@pytest.mark.parametrize("mode", ["union", "latest"])
def test_a_view_is_stale_if_a_pull_would_change_its_source(lake, tmp_path, mode, on_remove):
    folder = tmp_path / "files"
    folder.mkdir()
    (folder / "2.csv").write_text("n\n2\n")
    lake.add_source("t", ll.FileSource(folder, mode=mode, on_remove=on_remove))
    lake.create_view("v", "FROM t")
    for change in (
        lambda: (folder / "1.csv").write_text("n\n1\n"),
        lambda: (folder / "3.csv").write_text("n\n3\n"),
        lambda: (folder / "3.csv").write_text("n\n4\n"),
        lambda: os.utime(folder / "3.csv", (0, 0)),
        lambda: (folder / "1.csv").unlink(),
        lambda: (folder / "3.csv").unlink(),
    ):
        change()
        was_stale = lake.status()["v"].stale
        assert was_stale == (lake.refresh().views["v"].mode != "unchanged")
        assert lake.status()["v"] == ll.ViewStatus("v", False, [])
    folder.rename(tmp_path / "moved")
    assert str(folder) in lake.status()["v"].unchecked["t"]


def test_an_outside_table_is_asked_unless_it_is_detached(lake, lake_uri):
    feed = Feed((1, "a"))
    lake.add_source("t", feed)
    lake.create_view("v", "FROM t")
    assert lake.status()["v"] == ll.ViewStatus("v", False, [])
    feed.commit([(2, "b")])
    assert lake.status()["v"].stale
    with ll.open(lake_uri) as other:
        assert other.status()["v"].unchecked == {"t": "it is detached"}
