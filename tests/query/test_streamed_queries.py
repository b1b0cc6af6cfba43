"""A streamed query runs as its rows are read, on the snapshot on which it began."""

from concurrent.futures import ThreadPoolExecutor
from contextlib import nullcontext

import pyarrow as pa
import pytest

import lakelet as ll
from harness.tuples import tuples

ENDLESS = "SELECT i FROM range(1000000000000) r(i)"


def test_it_runs_no_further_than_it_is_read(lake):
    batches = lake.sql(ENDLESS, stream=True).iter_batches(3)
    assert [next(batches)["i"].to_pylist() for _ in range(2)] == [[0, 1, 2], [3, 4, 5]]


def test_it_is_read_once_though_its_columns_may_be_asked_for_first(lake):
    result = lake.sql("SELECT ? AS n", [4], stream=True)
    assert pa.RecordBatchReader.from_stream(result).schema.names == ["n"]
    assert result.records() == [{"n": 4}]
    with pytest.raises(ll.InvalidInputError, match="already been read"):
        result.records()


def test_it_keeps_its_snapshot_and_outlives_its_lake(lake):
    result = lake.sql("CREATE TABLE t AS FROM range(500000); FROM t", stream=True)
    lake.sql("DROP TABLE t")
    lake.close()
    with ThreadPoolExecutor(1) as pool:
        assert pool.submit(result.to_arrow).result().num_rows == 500000


def test_it_sees_all_that_another_query_does(lake):
    lake.sql("CREATE TEMP TABLE kept AS SELECT 'a' AS k; SET VARIABLE factor = 3")
    query = "PIVOT (SELECT k, n * getvariable('factor') AS n FROM kept, given) ON k USING sum(n)"
    assert lake.sql(query, tables={"given": [{"n": 2}]}, stream=True).records() == [{"a": 6}]


def test_a_late_error_keeps_its_class_whichever_thread_meets_it(tmp_path):
    with ll.open(tmp_path, threads=4) as lake:
        for bad_row in range(300_000, 600_000, 1000):
            result = lake.sql(f"SELECT if(i = {bad_row}, error('too far'), i) FROM range(700000) r(i)", stream=True)
            with pytest.raises(ll.InvalidInputError, match="too far"):
                result.to_arrow()


def test_a_write_is_committed_at_once(lake):
    lake.sql("CREATE TABLE t (n INTEGER)")
    lake.sql("INSERT INTO t VALUES (1) RETURNING n", stream=True)
    lake.sql("BEGIN; INSERT INTO t VALUES (2); FROM t; COMMIT", stream=True)
    assert tuples(lake.sql("FROM t")) == [(1,), (2,)]


def test_in_a_transaction_it_has_that_snapshot_and_time(lake):
    lake.sql("CREATE TABLE t AS SELECT 1 AS n")
    with lake.transaction() as tx:
        first = tx.sql("SELECT n, epoch_us(now()) AS at FROM t").records()
        lake.sql("INSERT INTO t VALUES (2)")
        assert tx.sql("SELECT n, epoch_us(now()) AS at FROM t", stream=True).records() == first
        assert len(next(tx.sql(ENDLESS, stream=True).iter_batches(5))) == 5


@pytest.mark.parametrize("write", ["INSERT INTO t VALUES (2)", "CREATE TEMP TABLE t AS FROM (VALUES (1), (2)) v(n)"])
def test_in_a_transaction_it_sees_the_writes(lake, write):
    lake.sql("CREATE TABLE t AS SELECT 1 AS n")
    with lake.transaction() as tx:
        tx.sql(write)
        assert tuples(tx.sql("FROM t", stream=True)) == [(1,), (2,)]


def test_a_transaction_conflicts_over_what_it_streamed(lake):
    lake.sql("CREATE TABLE t AS SELECT 1 AS n; CREATE VIEW v AS FROM t; CREATE TABLE copies (n INTEGER)")
    transaction = lake.transaction()
    transaction.append("copies", transaction.sql("FROM v", stream=True).records())
    lake.sql("UPDATE t SET n = 2")
    with pytest.raises(ll.ConflictError):
        transaction.commit()


@pytest.mark.parametrize(
    ("query", "change", "conflicts"),
    [
        ("FROM plain", "CREATE OR REPLACE VIEW plain AS SELECT 10 AS n", True),
        ("SELECT one()", "CREATE OR REPLACE MACRO one() AS 10", True),
        ("SELECT count(*) FROM duckdb_tables()", "CREATE TABLE u (n INTEGER)", True),
        ("FROM plain", "CREATE TABLE u (n INTEGER)", False),
    ],
)
def test_a_replay_compares_what_a_streamed_query_took_from_the_catalog(lake, query, change, conflicts):
    lake.sql("CREATE TABLE t AS SELECT 1 AS n; CREATE VIEW plain AS SELECT 1 AS n; CREATE MACRO one() AS 1")
    transaction = lake.transaction()
    [(seen,)] = tuples(transaction.sql(query, stream=True))
    transaction.sql("UPDATE t SET n = ?", [seen + 1])
    lake.sql(f"{change}; UPDATE t SET n = 10")
    with pytest.raises(ll.ConflictError) if conflicts else nullcontext():
        transaction.commit()
    assert tuples(lake.sql("FROM t")) == [(10 if conflicts else 2,)]


def test_a_transaction_still_streams_after_a_mistake(lake):
    with lake.transaction() as tx:
        with pytest.raises(ll.InvalidInputError):
            tx.sql("selec 1")
        assert len(next(tx.sql(ENDLESS, stream=True).iter_batches(5))) == 5
