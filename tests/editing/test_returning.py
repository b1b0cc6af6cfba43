"""RETURNING in transactions, in the command, and for many rows."""

import subprocess

import pytest

import lakelet as ll
from harness.steps import write
from harness.tuples import tuples
from scratch_project import COMMAND


def test_inserted_rows_come_back_in_their_order_with_the_defaults_that_were_stored(lake):
    lake.create_table("t", schema={"n": "BIGINT", "odd": "BIGINT", "id": "UUID"}, partition_by="odd")
    lake.sql("ALTER TABLE t ALTER id SET DEFAULT uuid()")
    returned = lake.sql("INSERT INTO t (n, odd) SELECT i, i % 2 FROM range(?) r(i) RETURNING *", [5000]).records()
    assert returned == lake.sql("FROM t ORDER BY n").records()


def test_hidden_columns_are_not_returned(lake):
    write(lake, 1, "write_table", [{"id": 1}])
    assert lake.sql("INSERT INTO t VALUES (2) RETURNING *").records() == [{"id": 2}]
    merge = "MERGE INTO t USING (SELECT 1 AS id) USING (id) WHEN MATCHED THEN DELETE RETURNING *, merge_action"
    assert lake.sql(merge).records() == [{"id": 1, "merge_action": "DELETE"}]


def test_returned_rows_conflict_only_with_a_writer_that_makes_them_wrong(lake, table):
    increment = "UPDATE t SET n = n + 1 WHERE id = 1 RETURNING n"
    with lake.transaction() as tx:
        assert tuples(tx.sql(increment)) == [(11,)]
        lake.sql("UPDATE t SET n = 0 WHERE id = 2")
    with pytest.raises(ll.ConflictError), lake.transaction() as tx:
        assert tuples(tx.sql(increment)) == [(12,)]
        lake.sql(increment)
    assert tuples(lake.sql("SELECT n FROM t")) == [(0,), (12,), (30,)]


@pytest.mark.on_disk
def test_the_command_prints_the_rows(lake_uri, table):
    arguments = [COMMAND, "sql", lake_uri, "DELETE FROM t WHERE id = 2 RETURNING region", "--format", "csv"]
    assert subprocess.run(arguments, capture_output=True, text=True, check=True).stdout == "region\nsouth\n"


def test_more_rows_are_returned_than_fit_in_memory(lake):
    lake.sql("CREATE TABLE t AS SELECT i AS id, repeat('x', 60) || i AS s FROM range(1000000) r(i)")
    with ll.open(lake.uri, memory_limit="64MB", threads=1) as small:
        for statement in ("UPDATE t SET id = id + 1", "DELETE FROM t"):
            batches = small.sql(f"{statement} RETURNING id - s[61:]::BIGINT AS gap, s").iter_batches()
            assert sum(batch["gap"].to_pylist().count(1) for batch in batches) == 1_000_000
