"""Which commits a call makes, and how they are found by time."""

from datetime import datetime, timezone

import pytest

import lakelet as ll
from harness.rows import rows_of
from harness.scripts.configurations import TINY, open_tuned


def test_each_version_is_found_by_a_time_after_it(tmp_path):
    moments = []
    with open_tuned(tmp_path, TINY) as lake:
        lake.sql("CREATE TABLE t AS SELECT 0 AS n")
        for _ in range(8):
            moments.append(datetime.now(timezone.utc))
            lake.sql("UPDATE t SET n = n + 1")
    with ll.open(tmp_path) as lake:
        for number, moment in enumerate(moments):
            assert rows_of(lake.sql(f"FROM t AT (TIMESTAMP => TIMESTAMPTZ '{moment}')")) == [str(number)]
            assert lake.table("t", timestamp=moment).version == number + 1


def test_statements_before_a_failing_one_stay_committed(lake):
    with pytest.raises(ll.NotFoundError, match="absent"):
        lake.sql("CREATE TABLE t AS SELECT 1 AS n; FROM absent; DROP TABLE t")
    assert lake.tables() == ["t"]


@pytest.mark.parametrize(
    "statement",
    [
        "INSERT INTO t VALUES (2)",
        "UPDATE t SET n = 2",
        "TRUNCATE t",
        "DROP MATERIALIZED VIEW v",
        "CREATE TABLE u AS FROM t",
        "CREATE SCHEMA s",
        "CREATE MATERIALIZED VIEW w AS FROM t",
        "REFRESH MATERIALIZED VIEW v",
    ],
)
def test_a_read_only_lake_makes_no_commit(lake, statement):
    lake.sql("CREATE TABLE t (n INTEGER); CREATE MATERIALIZED VIEW v AS FROM t; INSERT INTO t VALUES (1)")
    with ll.open(lake.uri, read_only=True) as reader:
        with pytest.raises(ll.InvalidInputError, match="read-only"):
            reader.sql(statement)
        assert (reader.store_counts().writes, reader.version) == (0, 3)


def test_a_lake_can_be_moved(tmp_path):
    with open_tuned(tmp_path / "here", "record_bytes=0,packed_rows=0") as lake:
        lake.sql("CREATE TABLE t AS SELECT 1 AS n; CREATE MATERIALIZED VIEW v AS SELECT sum(n) FROM t")
    with ll.open((tmp_path / "here").rename(tmp_path / "the*re [1]")) as lake:
        lake.sql("INSERT INTO t SELECT n + 1 FROM t")
        assert lake.refresh().views["v"].mode == "incremental"
        assert rows_of(lake.sql("FROM v")) == ["3"]
