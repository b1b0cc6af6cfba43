"""Streams of Spark that read a lake's changes, and that write each batch exactly once."""

import shutil

import pytest

import lakelet as ll


@pytest.fixture
def copy(spark, lake, tmp_path):
    """Gives a function that streams what is new in a table into the table `copied`."""

    def run(table, change=lambda frame: frame, mode="append", **options):
        frame = spark.readStream.format("lakelet").options(table=table, **options).load(lake.uri)
        writer = change(frame).writeStream.format("lakelet").outputMode(mode).trigger(availableNow=True)
        writer.options(table="copied", checkpointLocation=str(tmp_path / "checkpoint")).start(
            lake.uri
        ).awaitTermination()

    return run


def copied(lake):
    return [tuple(record.values()) for record in lake.sql("FROM copied ORDER BY ALL").records()]


def test_a_views_changes_are_streamed_from_where_the_checkpoint_is(lake, copy):
    def plain(frame):
        return frame.selectExpr("_version AS version", "_change_kind AS kind", "k", "n")

    lake.sql("CREATE TABLE t AS SELECT range % 2 AS k FROM range(4)")
    first = lake.create_view("v", "SELECT k, count(*) AS n FROM t GROUP BY k").version
    copy("v", plain, changes=True)
    lake.sql("INSERT INTO t VALUES (1)")
    second = lake.refresh().version
    copy("v", plain, changes=True)
    assert copied(lake) == [
        (first, "insert", 0, 2),
        (first, "insert", 1, 2),
        (second, "delete", 1, 2),
        (second, "insert", 1, 3),
    ]


def test_a_batch_that_spark_runs_again_is_written_once_but_a_new_stream_starts_anew(lake, copy, tmp_path):
    lake.sql("CREATE TABLE t AS SELECT 1 AS id")
    copy("t")
    # As if the driver had died between Lakelet's commit and its own.
    shutil.rmtree(tmp_path / "checkpoint/commits")
    lake.sql("INSERT INTO t VALUES (2)")
    copy("t")
    assert sorted(path.name for path in (tmp_path / "checkpoint/commits").glob("[0-9]*")) == ["0", "1"]
    assert copied(lake) == [(1,), (2,)]
    shutil.rmtree(tmp_path / "checkpoint")
    copy("t", since=1)
    assert copied(lake) == [(1,), (2,), (2,)]


def test_the_complete_mode_replaces_the_rows_and_a_delete_stops_a_plain_stream(lake, copy):
    lake.sql("CREATE TABLE t AS SELECT 1 AS id")
    for total in (1, 2):
        copy("t", lambda frame: frame.groupBy("id").count(), "complete")
        assert copied(lake) == [(1, total)]
        lake.sql("INSERT INTO t VALUES (1)")
    lake.sql("DELETE FROM t")
    with pytest.raises(Exception, match="rows of t were updated or deleted"):
        copy("t", lambda frame: frame.groupBy("id").count(), "complete")
    assert copied(lake) == [(1, 2)]


def test_a_stream_refuses_to_go_on_in_another_branch(lake, copy):
    lake.sql("CREATE TABLE t AS SELECT 1 AS id")
    lake.create_branch("trial")
    with ll.open(lake.uri, branch="trial") as trial:
        trial.sql("INSERT INTO t VALUES (2)")
        copy("t", branch="trial")
        lake.merge_branch("trial")
        with pytest.raises(Exception, match="stream of t cannot go on: it was read from another branch"):
            copy("t")
    assert copied(lake) == [(1,), (2,)]


def test_a_stream_refuses_another_table_of_the_same_name(lake, copy):
    lake.sql("CREATE TABLE t AS SELECT 1 AS id")
    copy("t")
    lake.sql("CREATE OR REPLACE TABLE t AS SELECT 2 AS id")
    with pytest.raises(Exception, match=r"stream of t cannot go on[^!]*a new checkpointLocation"):
        copy("t")
