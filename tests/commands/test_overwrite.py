"""INSERT OVERWRITE replaces a table's rows, and writes only the difference."""

import pytest

import lakelet as ll
from harness.tuples import tuples


def row_ids(lake):
    return {row["n"]: row["_row_id"] for row in lake.sql("SELECT n, _row_id FROM t").records()}


@pytest.mark.parametrize("key", ["", "PRIMARY KEY"])
def test_a_view_reads_only_the_rows_that_differ(lake, key):
    lake.sql(f"CREATE TABLE t (n BIGINT {key}, word VARCHAR); INSERT INTO t SELECT i, 'a' FROM range(5000) r(i)")
    lake.create_view("v", "SELECT word, count(*) AS rows FROM t GROUP BY word")
    before = row_ids(lake)
    count = lake.sql("INSERT OVERWRITE t SELECT i, if(i = 7, ?, 'a') FROM range(1, 5002) r(i)", ["b"])
    assert count.records() == [{"Count": 5001}]
    after = row_ids(lake)
    assert [n for n in before if before[n] != after.get(n)] == [0, 7]
    report = lake.refresh().views["v"]
    assert (report.mode, report.rows_read < 20) == ("incremental", True)
    assert tuples(lake.sql("FROM v")) == [("a", 5000), ("b", 1)]


def test_the_same_rows_commit_nothing(lake):
    lake.sql("CREATE TABLE t AS FROM (VALUES (1, NULL), (1, NULL), (2, 'a')) v(n, word)")
    version = lake.version
    lake.sql("INSERT OVERWRITE TABLE t FROM t ORDER BY n DESC")
    assert lake.version == version


def test_copies_and_values_that_only_compare_as_equal_count(lake):
    lake.sql("CREATE TABLE t (d DOUBLE, word VARCHAR COLLATE NOCASE)")
    lake.sql("INSERT INTO t VALUES (0, 'a'), (1, 'b'), (1, 'b')")
    lake.sql("INSERT OVERWRITE t VALUES ('-0.0'::DOUBLE, 'A'), (1, 'b')")
    assert tuples(lake.sql("SELECT d::VARCHAR, word FROM t")) == [("-0.0", "A"), ("1.0", "b")]


@pytest.mark.parametrize(
    ("query", "error", "message"),
    [
        ("SELECT 1", ll.InvalidInputError, "t has 2 columns, but the query gives 1"),
        ("SELECT 1.5, 1", ll.InvalidInputError, "column n"),
        ("VALUES (2, 1), (2, 2)", ll.ConstraintError, "duplicate key"),
        ("VALUES (1, 1), (1, 1)", ll.ConstraintError, "duplicate key"),
        ("SELECT NULL, 1", ll.ConstraintError, "NULL in column n"),
        ("SELECT 1, -1", ll.CheckError, "fails CHECK"),
        ("DELETE FROM t", ll.InvalidInputError, "takes a query"),
        ("", ll.InvalidInputError, "expected a query"),
    ],
)
def test_a_refused_overwrite_loses_nothing(lake, query, error, message):
    lake.sql("CREATE TABLE t (n INTEGER PRIMARY KEY, m INTEGER CHECK (m > 0)); INSERT INTO t VALUES (1, 1)")
    with pytest.raises(error, match=message):
        lake.sql(f"INSERT OVERWRITE t {query}")
    assert tuples(lake.sql("FROM t")) == [(1, 1)]


def test_a_view_cannot_be_overwritten(lake):
    lake.create_view("v", "SELECT 1 AS n")
    with pytest.raises(ll.InvalidInputError, match="only a refresh writes"):
        lake.sql("INSERT OVERWRITE v SELECT 2")


def test_another_writers_row_does_not_outlive_it(lake):
    lake.sql("CREATE TABLE t AS SELECT 1 AS n")
    transaction = lake.transaction()
    transaction.sql("INSERT OVERWRITE t VALUES (1), (2)")
    lake.sql("INSERT INTO t VALUES (3)")
    transaction.commit()
    assert tuples(lake.sql("FROM t")) == [(1,), (2,)]


def test_it_does_not_take_the_lakes_table_for_a_temp_one(lake):
    lake.sql("CREATE TABLE t AS SELECT 1 AS n; CREATE TEMP TABLE t AS SELECT 2 AS n")
    with pytest.raises(ll.UnsupportedError, match="TEMP"):
        lake.sql("INSERT OVERWRITE t SELECT 3")
    assert tuples(lake.table("t")) == [(1,)]
