"""Sharded views on Spark's executors, with the lake on S3."""

import os
import signal
import threading
import time
from datetime import timedelta
from pathlib import Path

import pytest

import lakelet as ll
from harness.spark_cluster import processes_of
from harness.tpc import ROUNDS, Workload

KEYS = {"q01": "l_orderkey", "q03": "o_orderkey", "q05": "l_orderkey", "q10": "o_orderkey", "q18": "o_orderkey"}


@pytest.fixture
def lake(s3):
    """Its executors have no credentials but those that the lake was opened with."""
    with ll.open(s3.new_folder(), storage_options=s3.options()) as opened:
        yield opened


def executors_of(spark):
    return {pid for pid, command in processes_of(spark).items() if "CoarseGrainedExecutorBackend" in command}


def kill_an_executor_once(spark, monkeypatch, marker):
    """The first task after the reading writes its objects, and kills its own executor before it can answer."""
    executors = executors_of(spark)

    def claim():
        try:
            marker.touch(exist_ok=False)
        except FileExistsError:
            return False
        return True

    def run_task(place, work, number):
        from lakelet.spark.tasks import _run_task

        reply = _run_task(place, work, number)
        if '"stage":0' not in work and claim():
            pid = os.getpid()
            while pid not in executors:
                pid = int(Path(f"/proc/{pid}/stat").read_text().rpartition(")")[2].split()[1])
            marker.write_text(str(pid))
            os.kill(pid, signal.SIGKILL)
            os._exit(1)
        return reply

    monkeypatch.setattr("lakelet.spark.tasks._run_task", run_task)


@pytest.mark.parametrize(
    ("name", "scale"), [("q03", 0.01), *(pytest.param(name, 0.2, marks=pytest.mark.long) for name in KEYS)]
)
def test_a_tpch_query_follows_changes_though_an_executor_is_killed(spark, lake, tmp_path, monkeypatch, name, scale):
    workload = Workload("tpch", scale, tmp_path, lake)
    views = workload.views_of(name)
    for view, query in views.items():
        ll.spark.create_view(spark, lake, view, query, refresh="incremental", shard_by=KEYS[name], shards=4)
    answers = [workload.check(name)]
    for number in range(ROUNDS):
        workload.change(number)
        if number == ROUNDS - 1:
            kill_an_executor_once(spark, monkeypatch, tmp_path / "killed")
        version = lake.version
        report = ll.spark.refresh(spark, lake)
        assert (report.version, {view.mode for view in report.views.values()}) == (version + 1, {"incremental"})
        answers.append(workload.check(name))
    assert answers[0] != answers[1] != answers[2]
    assert int((tmp_path / "killed").read_text()) not in executors_of(spark)
    assert lake.garbage_collect(timedelta(0))["data"] > 0
    workload.change(ROUNDS)
    assert {view.mode for view in lake.refresh().views.values()} == {"incremental"}
    workload.check(name)
    assert lake.check() == []


def test_an_error_on_an_executor_is_lakelets_own_and_commits_nothing(spark, tmp_path):
    with ll.open(tmp_path / "lake") as lake:
        lake.sql("CREATE TABLE t AS SELECT 1 AS k, '1' AS text")
        lake.create_view("v", "SELECT k, sum(text::INT) FROM t GROUP BY k", shard_by="k")
        version = lake.append("t", [{"k": 2, "text": "zwölf [lakelet-error:ab]"}]).version
        with pytest.raises(ll.InvalidInputError, match=r"^view v: .*'zwölf \[lakelet-error:ab\]'") as failure:
            ll.spark.refresh(spark, lake)
        assert failure.value.hint
        assert type(failure.value.__cause__).__name__ == "PythonException"
        assert lake.version == version


def test_a_failure_of_spark_itself_names_its_cause(spark, tmp_path, monkeypatch):
    monkeypatch.setattr("lakelet.spark.tasks._run_task", lambda *_: __import__("lakelet_is_missing"))
    with ll.open(tmp_path / "lake") as lake:
        lake.sql("CREATE TABLE t AS SELECT 1 AS k")
        with pytest.raises(ll.LakeletError, match=r"tasks of v: read: ModuleNotFoundError: No module named"):
            ll.spark.create_view(spark, lake, "v", "FROM t", shard_by="k")
        assert lake.views() == []


def test_ctrl_c_cancels_the_tasks(spark, tmp_path, monkeypatch):
    started = tmp_path / "started"
    monkeypatch.setattr("lakelet.spark.tasks._run_task", lambda *_: started.touch() or time.sleep(3600))

    def interrupt():
        while not started.exists():
            time.sleep(0.05)
        os.kill(os.getpid(), signal.SIGINT)

    with ll.open(tmp_path / "lake") as lake:
        lake.sql("CREATE TABLE t AS SELECT 1 AS k")
        threading.Thread(target=interrupt, daemon=True).start()
        with pytest.raises(KeyboardInterrupt):
            ll.spark.create_view(spark, lake, "v", "FROM t", shard_by="k")
        assert lake.views() == []
    while spark.sparkContext.statusTracker().getActiveJobsIds():
        time.sleep(0.05)


def test_wrong_arguments_are_named(spark, tmp_path):
    with ll.open(tmp_path / "lake") as lake:
        with pytest.raises(ll.InvalidInputError, match="lake is a SparkSession"):
            ll.spark.refresh(lake, spark)
        with pytest.raises(ll.InvalidInputError, match="no shard_by"):
            ll.spark.create_view(spark, lake, "v", "SELECT 1")


def test_the_cluster_listens_on_loopback_alone(spark):
    spark.range(2).count()
    processes = processes_of(spark)
    assert len(executors_of(spark)) >= 1
    sockets = {
        os.path.realpath(link).rpartition("/")[2] for pid in processes for link in Path(f"/proc/{pid}/fd").glob("*")
    }
    lines = [line.split() for table in Path("/proc/net").glob("tcp*") for line in table.read_text().splitlines()[1:]]
    hosts = [
        fields[1].partition(":")[0] for fields in lines if fields[3] == "0A" and f"socket:[{fields[9]}]" in sockets
    ]
    assert hosts
    assert all(host.endswith("0100007F") for host in hosts)
