"""Whichever call commits a view's new rows also writes its sinks."""

import pyarrow.parquet as pq
import pytest

import lakelet as ll
from harness.connectors import Durable, Store

REFRESH = "REFRESH MATERIALIZED VIEW v"


@pytest.fixture
def delivered(lake, tmp_path):
    lake.sql("CREATE TABLE t AS SELECT 1 AS n; CREATE MATERIALIZED VIEW v AS FROM t")
    lake.add_sink("v", ll.ParquetSink(tmp_path / "out.parquet"))
    lake.refresh()
    return lambda: sorted(pq.read_table(tmp_path / "out.parquet")["n"].to_pylist())


def test_a_refresh_in_a_transaction(lake, delivered):
    with lake.transaction() as tx:
        tx.sql(f"INSERT INTO t VALUES (2); {REFRESH}")
        tx.append("t", [{"n": 3}])
        assert delivered() == [1]
    assert delivered() == [1, 2, 3]


def test_a_transaction_that_is_replayed(lake, delivered):
    with lake.transaction() as tx:
        tx.sql(f"INSERT INTO t VALUES (2); {REFRESH}")
        lake.sql("INSERT INTO t VALUES (3)")
    assert delivered() == [1, 2, 3]


def test_a_transaction_that_is_rolled_back_delivers_nothing(lake, delivered):
    tx = lake.transaction()
    tx.sql(f"INSERT INTO t VALUES (2); {REFRESH}")
    tx.rollback()
    lake.sql(f"BEGIN; INSERT INTO t VALUES (2); {REFRESH}; ROLLBACK; INSERT INTO t VALUES (3)")
    assert delivered() == [1]


def test_replacing_the_view(lake, delivered):
    lake.create_view("v", "SELECT n + 1 AS n FROM t", replace=True)
    assert delivered() == [2]
    lake.sql("CREATE OR REPLACE MATERIALIZED VIEW v AS SELECT n + 2 AS n FROM t")
    assert delivered() == [3]


def test_merging_a_branch(lake, delivered):
    lake.create_branch("trial")
    with ll.open(lake.uri, branch="trial") as trial:
        trial.create_view("v", "SELECT n + 1 AS n FROM t", replace=True)
    assert delivered() == [1]
    lake.merge_branch("trial")
    assert delivered() == [2]


def test_a_sink_that_loses_a_race_does_not_repeat_the_transaction(lake, delivered):
    def lose():
        raise ll.ConcurrentWriteError("another writer got there first")

    sink = Durable(Store())
    sink.before = lose
    lake.add_sink("v", sink)
    with pytest.raises(ll.LakeletError, match="was committed, but then: sink kept") as caught, lake.transaction() as tx:
        tx.sql(f"INSERT INTO t VALUES (2); {REFRESH}")
    assert not isinstance(caught.value, ll.ConflictError)
    assert (delivered(), lake.table("t").row_count()) == ([1, 2], 2)
