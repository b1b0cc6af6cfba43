"""What a lake's retention expires, and what it spares. `automatic_upkeep_test.cpp` has what needs hours to pass."""

import shutil
import subprocess
from datetime import timedelta
from pathlib import Path

import pytest

import lakelet as ll
from harness.scripts.configurations import open_tuned
from harness.tuples import tuples

AT_ONCE = timedelta(0)
TUNING = "upkeep_commits=2"


@pytest.fixture
def lake(tmp_path):
    with open_tuned(tmp_path / "lake", TUNING) as opened:
        opened.sql("CREATE TABLE t AS SELECT 1 AS n; CREATE TABLE busy AS SELECT 0 AS n")
        opened.create_view("ticks", "FROM busy")
        opened.set_retention(AT_ONCE)
        yield opened


def let_time_pass(lake):
    """Refreshes another view for long enough to expire all that may expire, and then deletes that."""
    for _ in range(12):
        lake.sql("UPDATE busy SET n = n + 1")
        lake.refresh("ticks")
    lake.garbage_collect(AT_ONCE)
    assert lake.check() == []


def has_caught_up(lake):
    let_time_pass(lake)
    return len(lake.history()) <= 3


def test_it_is_stored_in_the_lake_and_set_only_on_main(lake):
    lake.set_retention(timedelta(days=30))
    lake.create_branch("trial")
    with ll.open(lake.uri, branch="trial") as trial, ll.open(lake.uri, read_only=True) as reader:
        assert trial.retention == reader.retention == timedelta(days=30)
        with pytest.raises(ll.InvalidInputError, match="cannot be set on the branch trial"):
            trial.set_retention(None)
        with pytest.raises(ll.InvalidInputError, match="read-only"):
            reader.set_retention(None)
    for wrong in (timedelta(days=-1), "30d"):
        with pytest.raises(ll.InvalidInputError, match="the retention is"):
            lake.set_retention(wrong)
    lake.set_retention(None)
    assert (lake.retention, has_caught_up(lake), lake.history()[-1].version) == (None, False, 1)


def test_heads_of_branches_and_tags_stay(lake):
    lake.create_branch("trial")
    lake.create_tag("first")
    lake.sql("DROP TABLE t")
    assert has_caught_up(lake)
    for ref in ("trial", "first"):
        with ll.open(lake.uri, branch=ref) as old:
            assert tuples(old.table("t")) == [(1,)]


@pytest.mark.parametrize("branch", ["main", "trial"])
def test_what_a_view_has_yet_to_read_stays(lake, branch):
    lake.create_view("v", "SELECT sum(n) AS total FROM t", refresh="incremental")
    lake.create_branch("trial")
    assert has_caught_up(lake)
    with ll.open(lake.uri, branch=branch) as own:
        own.sql("INSERT INTO t VALUES (2); INSERT INTO t VALUES (3)")
        assert not has_caught_up(lake)
        assert (own.refresh("v").views["v"].mode, tuples(own.table("v"))) == ("incremental", [(6,)])
    assert has_caught_up(lake)


def test_what_a_step_has_yet_to_read_stays(lake):
    def read():
        with lake.run("copy") as run:
            delta = run.read_delta("t")
            return delta.is_full, tuples(delta.upserts)

    read()
    lake.sql("INSERT INTO t VALUES (2)")
    assert not has_caught_up(lake)
    assert read() == (False, [(2,)])
    assert has_caught_up(lake)


def test_steps_alone_keep_a_lake_to_its_retention(lake):
    for number in range(12):
        with lake.run("count") as run:
            run.write_table("counted", [{"n": number}])
    assert len(lake.history()) <= 3


@pytest.mark.parametrize("branch", ["main", "trial"])
def test_what_a_sink_has_yet_to_read_stays(lake, tmp_path, branch):
    lake.create_view("v", "FROM t")
    lake.create_branch("trial")
    with ll.open(lake.uri, branch=branch) as own:
        own.add_sink("v", ll.DeltaSink(tmp_path / "out"))
        own.refresh("v")
        assert has_caught_up(lake)
        shutil.copytree(tmp_path / "out", tmp_path / "behind")
        # Upkeep also goes by the clock, and must not see the sink while that is ahead.
        lake.set_retention(None)
        own.sql("INSERT INTO t VALUES (2)")
        own.refresh("v")
    (tmp_path / "out").rename(tmp_path / "ahead")
    (tmp_path / "behind").rename(tmp_path / "out")
    lake.set_retention(AT_ONCE)
    with open_tuned(lake.uri, TUNING) as fresh:
        assert not has_caught_up(fresh)
        with ll.open(lake.uri, branch=branch) as own:
            assert [(write.action, write.inserted) for write in own.refresh("v").writes] == [("change", 1)]
        assert has_caught_up(fresh)


def test_a_sink_that_cannot_be_asked_holds_history_and_says_so(lake):
    class Own(ll.Sink):
        def write(self, change):
            return None

    lake.create_view("v", "FROM t")
    lake.add_sink("v", Own("own"))
    lake.refresh()
    assert has_caught_up(lake)
    with open_tuned(lake.uri, TUNING) as other:
        other.sql("INSERT INTO t VALUES (2)")
        other.refresh()
        assert not has_caught_up(other)
        other.sql("UPDATE busy SET n = 0")
        assert "the sink own of the branch main is not attached" in other.refresh("ticks").notices[0]
    assert [write.action for write in lake.refresh().writes] == ["change"]


@pytest.mark.parametrize(
    "query",
    [
        "FROM t AT (VERSION => {version})",
        "FROM t AT (TIMESTAMP => TIMESTAMPTZ '{time}')",
        "WITH old AS (FROM main.t AT (VERSION => 1 + {version} - 1)) FROM old",
        "SELECT (SELECT max(a.n) FROM t a AT (VERSION => {version}) JOIN range(5) ON true) AS n",
    ],
)
def test_a_version_that_a_view_names_stays_and_holds_back_no_other(lake, query):
    (commit,) = lake.history(1)
    lake.create_view("v", query.format(version=commit.version + 1, time=commit.time))
    lake.sql("DELETE FROM t")
    lake.table("t").maintain().result()
    assert has_caught_up(lake)
    assert has_caught_up(lake)
    with ll.open(lake.uri) as fresh:
        fresh.refresh("v", full=True)
        assert (tuples(fresh.table("v")), fresh.verify().ok, fresh.tags()) == ([(1,)], True, [])
    lake.drop("v")
    assert has_caught_up(lake)
    with pytest.raises(ll.NotFoundError, match="has expired"):
        lake.sql(query.format(version=commit.version + 1, time=commit.time))


def test_the_changes_that_a_view_lists_stay(lake):
    lake.create_view("v", f"SELECT n FROM table_changes('t', {lake.version})")
    lake.sql("INSERT INTO t VALUES (2)")
    let_time_pass(lake)
    lake.refresh("v")
    assert tuples(lake.table("v")) == [(2,)]


@pytest.mark.long
def test_a_lake_levels_off_over_twenty_thousand_refreshes():
    tests = Path(__file__).resolve().parents[2] / "build/cmake/bin/lakelet_tests"
    command = [tests, "--gtest_also_run_disabled_tests", "--gtest_filter=*OverTwentyThousandRefreshes"]
    outcome = subprocess.run(command, capture_output=True, text=True, check=False)
    assert outcome.returncode == 0, outcome.stdout + outcome.stderr
    assert "1 test." in outcome.stdout
