"""The tasks of a sharded view in other processes, without a Spark between: what is sent, and what a fault leaves."""

import subprocess
import sys
import time
from datetime import timedelta
from pathlib import Path

import pytest

import lakelet as ll
from harness.scripts.configurations import open_tuned
from harness.scripts.sharding import run_elsewhere, with_runner

QUERY = "SELECT name, sum(n) AS total FROM facts JOIN names USING (k) GROUP BY name"
NOW = timedelta(0)


def fill(lake):
    lake.sql("""CREATE TABLE facts AS SELECT range % 500 AS k, range AS n FROM range(3000);
        CREATE TABLE names AS SELECT range AS k, 'secret' || range % 7 AS name FROM range(500)""")
    return lake


@pytest.fixture
def behind(lake):
    fill(lake).create_view("v", QUERY, shard_by="k", shards=4)
    lake.sql("UPDATE facts SET n = -n WHERE n % 10 = 0")
    return lake


def test_a_view_moves_between_threads_and_other_processes_without_a_rebuild(lake):
    with_runner(fill(lake)).create_view("v", QUERY, shard_by="k")
    for refresher in (lake, with_runner(lake), lake):
        lake.sql("UPDATE facts SET n = n + 7 WHERE n % 7 = 0")
        before = lake.version
        report = refresher.refresh()
        assert (report.views["v"].mode, report.version) == ("incremental", before + 1)
        assert lake.verify()
    # What the stages passed to each other is gone already.
    assert lake.garbage_collect(NOW)["data"] == 0
    assert lake.check() == []


def test_no_rows_pass_through_the_driver(lake):
    lake.sql("CREATE TABLE t AS SELECT range AS k, md5(range::VARCHAR) AS text FROM range(100_000)")
    texts = []

    def run(tasks):
        replies = run_elsewhere(tasks)
        texts.extend([tasks["work"], *replies])
        return replies

    before = lake.store_counts()
    with_runner(lake, run).create_view("v", "SELECT k, max(text) FROM t GROUP BY k", shard_by="k", shards=2)
    after = lake.store_counts()
    assert after.bytes_read - before.bytes_read < 20_000
    assert after.bytes_written - before.bytes_written < 20_000
    assert sum(map(len, texts)) < 20_000
    assert lake.table("v").row_count() == 100_000


def test_a_task_sees_what_the_refresh_has_not_yet_committed(behind):
    behind.create_view("above", "SELECT name, max(total) FROM v GROUP BY name", shard_by="name")
    behind.create_view("local", "FROM above WHERE name < 'secret4'")
    behind.create_view("top", "SELECT name, count(*) FROM local JOIN names USING (name) GROUP BY 1", shard_by="name")
    behind.sql("UPDATE names SET name = 'secret' WHERE k < 9")
    report = with_runner(behind).refresh()
    assert all(view.inserted > 0 for view in report.views.values())
    assert behind.verify()
    assert not any(view.stale for view in behind.status().values())


@pytest.mark.parametrize("branch", ["main", "trial"])
def test_a_task_has_the_state_though_its_version_is_tagged_and_the_branch_moves_on(behind, lake_uri, branch):
    behind.create_tag("nightly")
    behind.create_branch("trial")
    with ll.open(lake_uri, branch=branch) as lake, ll.open(lake_uri, branch=branch) as other:

        def run(tasks):
            other.sql("CREATE OR REPLACE TABLE unrelated (n INT)")
            return run_elsewhere(tasks)

        assert with_runner(lake, run).refresh().views["v"].mode == "incremental"
        assert lake.verify()


def test_a_task_that_ran_several_times_counts_once_and_the_rest_is_collected(behind):
    with_runner(behind, lambda tasks: run_elsewhere(tasks, attempts=3)).refresh()
    assert behind.garbage_collect(NOW)["data"] >= 2 * 6
    assert behind.verify()
    assert behind.check() == []


def test_garbage_collection_spares_a_refresh_that_is_under_way(behind, lake_uri):
    def run(tasks):
        replies = run_elsewhere(tasks)
        with ll.open(lake_uri) as other:
            other.garbage_collect(NOW)
        return replies

    with_runner(behind, run).refresh()
    assert behind.verify()
    assert behind.check() == []


def test_a_refresh_whose_objects_were_collected_starts_again(behind, lake_uri):
    titles = []

    def run(tasks):
        replies = run_elsewhere(tasks)
        titles.append(tasks["title"])
        if titles == ["v: read", "v: shard", "v: combine"]:
            time.sleep(1.1)
            with open_tuned(lake_uri, "lease_milliseconds=1") as impatient:
                assert impatient.garbage_collect(NOW)["data"] > 0
        return replies

    with_runner(behind, run).refresh()
    assert len(titles) == 6
    assert behind.verify()
    assert behind.check() == []


def test_a_failed_stage_commits_nothing_and_its_objects_are_collected(behind):
    def run(tasks):
        replies = run_elsewhere(tasks)
        if tasks["title"] == "v: shard":
            raise ll.StorageError("the cluster is gone")
        return replies

    version = behind.version
    with pytest.raises(ll.StorageError, match="the cluster is gone"):
        with_runner(behind, run).refresh()
    assert behind.version == version
    assert behind.garbage_collect(NOW)["data"] == 4
    assert behind.refresh().views["v"].mode == "incremental"
    assert behind.verify()


@pytest.mark.on_disk
def test_a_driver_that_dies_leaves_the_last_commit_and_only_garbage(behind, lake_uri):
    version, kept = behind.version, set(lake_uri.glob("data/*"))
    program = f"""
import os, lakelet as ll
from harness.scripts.sharding import run_elsewhere, with_runner
run = lambda tasks: os._exit(7) if "combine" in tasks["title"] else run_elsewhere(tasks)
with_runner(ll.open({str(lake_uri)!r}), run).refresh()"""
    assert subprocess.run([sys.executable, "-c", program], cwd=Path(__file__).parents[1]).returncode == 7
    assert behind.version == version
    assert behind.garbage_collect(NOW)["data"] == 0
    time.sleep(0.01)
    with open_tuned(lake_uri, "lease_milliseconds=1") as later:
        assert later.garbage_collect(NOW)["data"] == 5
    assert (set(lake_uri.glob("data/*")), list(lake_uri.glob("leases/*"))) == (kept, [])
    assert behind.refresh().views["v"].mode == "incremental"
    assert behind.verify()


def test_a_task_that_starts_after_its_refresh_has_ended_writes_nothing(behind):
    sets = []
    with_runner(behind, lambda tasks: sets.append(tasks) or run_elsewhere(tasks)).refresh()
    with pytest.raises(ll.StorageError, match="no such refresh under way"):
        run_elsewhere(sets[1])
    assert behind.garbage_collect(NOW)["data"] == 0


@pytest.mark.parametrize(
    "spoil", [lambda replies: replies[::-1], lambda replies: replies[1:], lambda replies: [""] * len(replies)]
)
def test_outcomes_that_are_not_those_of_the_tasks_are_refused(behind, spoil):
    with pytest.raises(ll.InvalidInputError, match="did not give the outcome of task 0"):
        with_runner(behind, lambda tasks: spoil(run_elsewhere(tasks))).refresh()


def test_a_task_in_another_lake_is_refused(behind, tmp_path):
    with pytest.raises(ll.StorageError, match="no such refresh"):
        with_runner(behind, lambda tasks: run_elsewhere(tasks | {"uri": bytes(tmp_path / "other")})).refresh()


@pytest.mark.on_disk
def test_damaged_state_is_built_again_by_the_tasks(lake, lake_uri):
    with_runner(fill(lake)).create_view("v", QUERY, shard_by="k", shards=4)
    largest = max((lake_uri / "data").glob("*.pack"), key=lambda pack: pack.stat().st_size)
    largest.write_bytes(bytes(largest.stat().st_size))
    lake.sql("UPDATE facts SET n = -n WHERE n % 7 = 0")
    assert "its state was built again" in with_runner(lake).refresh().views["v"].reason
    assert lake.verify()
