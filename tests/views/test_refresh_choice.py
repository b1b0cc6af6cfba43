"""`auto` gives up a refresh that costs more than a build. Work is counted in polls, never timed."""

from datetime import timedelta

import pytest

import lakelet as ll
from harness.scripts.configurations import open_tuned
from harness.scripts.sharding import with_runner

# Small blocks make reading state dear, and a build reads none.
COUNTED = "poll_microseconds=10000,block_bytes=64"
JOINED = "SELECT label, count(*) AS n, sum(id) AS total, max(t) AS latest FROM facts JOIN kinds USING (kind) GROUP BY 1"
GIVEN_UP = "recomputing is cheaper: an incremental refresh was given up"


def open_counted(folder, threads=1, **options):
    return open_tuned(folder, COUNTED, threads=threads, **options)


def fill(lake):
    """Kind 1 has one fact, and kind 0 has all the others."""
    lake.sql("""
        CREATE TABLE facts AS SELECT i AS id, (i = 0)::INT AS kind, DATE '2024-01-10' AS t FROM range(20000) r(i);
        CREATE TABLE kinds AS SELECT i::INT AS kind, 10 * i AS label FROM range(2) r(i)""")


def relabel(lake, kind):
    lake.sql(f"UPDATE kinds SET label = label + 1 WHERE kind = {kind}")
    report = lake.refresh().views["v"]
    assert (report.inserted, report.deleted) == (1, 1)
    assert lake.verify().ok
    return report


@pytest.fixture
def counted(tmp_path):
    with open_counted(tmp_path) as lake:
        fill(lake)
        yield lake


@pytest.mark.parametrize("options", [{}, {"shard_by": "kind", "shards": 3}], ids=["plain", "sharded"])
def test_of_two_changes_of_one_size_only_the_dear_one_is_recomputed(counted, options):
    counted.create_view("v", JOINED, **options)
    for _ in range(2):
        assert relabel(counted, 1).mode == "incremental"
        report = relabel(counted, 0)
        assert report.mode == "full"
        assert report.reason.startswith(GIVEN_UP)
    assert counted.check() == []
    version = counted.version
    assert counted.refresh().views["v"].mode == "unchanged"
    assert counted.version == version


@pytest.mark.parametrize("threads", [1, 4])
def test_a_view_is_given_up_beside_others_that_are_not(tmp_path, threads):
    with open_counted(tmp_path, threads) as lake:
        fill(lake)
        lake.create_view("v", JOINED)
        lake.create_view("labels", "SELECT sum(label) AS total FROM kinds")
        lake.create_view("forced", JOINED, refresh="incremental")
        lake.sql("UPDATE kinds SET label = 5 WHERE kind = 0")
        views = lake.refresh().views
        assert [views[name].mode for name in ("v", "labels", "forced")] == ["full", "incremental", "incremental"]
        assert views["v"].reason.startswith(GIVEN_UP)
        assert lake.verify().ok and lake.check() == []


@pytest.mark.parametrize(("shown", "mode"), [("label", "full"), ("label >= 0", "incremental")])
def test_a_refresh_is_given_up_before_it_deletes_most_of_the_view(tmp_path, shown, mode):
    """Polls are all but free here, so only the output decides. Rows that come back as they were are not deleted."""
    with open_tuned(tmp_path, "poll_microseconds=1,quick_milliseconds=20", threads=1) as lake:
        fill(lake)
        lake.create_view("v", f"SELECT id, {shown} AS shown FROM facts JOIN kinds USING (kind)")
        lake.sql("UPDATE kinds SET label = 5 WHERE kind = 0")
        assert lake.refresh().views["v"].mode == mode
        assert lake.verify().ok


def test_the_incremental_policy_is_never_overridden(counted):
    counted.create_view("v", JOINED, refresh="incremental")
    assert relabel(counted, 0).mode == "incremental"


def test_tasks_in_other_processes_are_not_given_up(counted):
    counted.create_view("v", JOINED, shard_by="kind", shards=3)
    counted.sql("UPDATE kinds SET label = 5 WHERE kind = 0")
    assert with_runner(counted).refresh().views["v"].mode == "incremental"


def test_losses_are_remembered_with_the_view_and_its_definition(tmp_path, counted):
    counted.create_view("v", JOINED)
    assert "too slow before" not in relabel(counted, 0).reason
    counted.create_branch("trial")
    with open_counted(tmp_path, branch="trial") as trial:
        assert "too slow before" in relabel(trial, 0).reason
    counted.merge_branch("trial")
    counted.create_view("v", f"{JOINED} HAVING n > 0", replace=True)
    assert "too slow before" not in relabel(counted, 0).reason


def test_giving_up_keeps_the_bound_on_late_rows(counted):
    counted.create_view("v", JOINED, arrives_within=("facts.t", timedelta(days=2)))
    assert relabel(counted, 0).reason.startswith(GIVEN_UP)
    counted.sql("INSERT INTO facts VALUES (-1, 1, '2024-01-07')")
    with pytest.raises(ll.LateRowError):
        counted.refresh()


@pytest.mark.parametrize("polls", [1, 2, 3, 5, 8, 13, 21, 34])
def test_a_refresh_can_be_given_up_at_any_point(tmp_path, polls):
    """The build is made to look free, so the quick time is the whole budget. DuckDB runs the aggregate."""
    with ll.open(tmp_path) as lake:
        lake.sql("CREATE TABLE t AS SELECT i % 2 AS k, i AS x FROM range(40000) r(i)")
        lake.create_view("v", "SELECT k, mad(x) AS spread FROM t GROUP BY k")
        lake.create_view("w", "SELECT sum(spread) FROM v")
    with open_tuned(tmp_path, f"poll_microseconds=1000000000,quick_milliseconds={polls}000000", threads=1) as lake:
        lake.sql("DELETE FROM t WHERE x = 0")
        assert lake.refresh().views["v"].reason.startswith(GIVEN_UP)
        assert lake.verify().ok


def test_only_a_large_change_that_a_view_reads_has_it_recomputed_at_once(tmp_path):
    with open_tuned(tmp_path, "poll_microseconds=1000,quick_milliseconds=10", threads=1) as lake:
        lake.sql("CREATE TABLE t AS SELECT i AS n, 0 AS unread FROM range(20000) r(i)")
        lake.create_view("v", "SELECT sum(n) FROM t")
        lake.sql("UPDATE t SET unread = 1")
        report = lake.refresh().views["v"]
        assert (report.mode, report.rows_read) == ("incremental", 0)
        lake.commit(lake.table("t").overwrite(lake.table("t")))
        reason = lake.refresh().views["v"].reason
        assert reason == "recomputing is cheaper: the change has 40000 rows, and the inputs have 20000"


def test_a_view_that_cannot_be_planned_again_stays_incremental(counted):
    counted.sql("CREATE TABLE rates AS SELECT 1 AS rate")
    counted.create_view("v", f"FROM ({JOINED}), (FROM rates AT (VERSION => {counted.version}))")
    counted.sql("UPDATE rates SET rate = 2")
    counted.expire_snapshots(timedelta(0))
    counted.sql("UPDATE kinds SET label = 7 WHERE kind = 0")
    assert counted.refresh().views["v"].mode == "incremental"
    assert counted.sql("SELECT n, rate FROM v WHERE label = 7").records() == [{"n": 19999, "rate": 1}]
