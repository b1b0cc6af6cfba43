"""A transaction is one commit, and is made again after a conflict unless its caller has seen rows that changed."""

from datetime import timedelta

import pyarrow as pa
import pytest

import lakelet as ll
from harness.tuples import tuples


def test_it_reads_its_own_writes_and_commits_once(lake, table):
    with lake.transaction() as tx:
        tx.append("t", [{"id": 4, "n": 40}])
        assert tx.delete_rows("t", {"id": ("in", [1, 2])}).deleted == 2
        tx.sql("CREATE TABLE u AS SELECT sum(n) AS total FROM t")
        assert tuples(tx.sql("FROM u")) == [(70,)]
        assert (tx.is_active, tx.table("t").version, lake.version) == (True, None, table.version)
    assert (tx.is_active, lake.version) == (False, table.version + 1)
    with pytest.raises(ll.InvalidInputError, match="has ended"):
        tx.append("t", [{"id": 5}])


def test_an_exception_rolls_it_back(lake, table):
    with pytest.raises(KeyError), lake.transaction() as tx:
        tx.delete_rows("t")
        raise KeyError
    assert (tx.is_active, lake.version) == (False, table.version)


def test_rollback_ends_it_and_keeps_nothing(lake, table):
    with lake.transaction() as tx:
        tx.delete_rows("t")
        tx.rollback()
        assert not tx.is_active
    assert lake.version == table.version


def test_it_replaces_a_file_by_a_partition(lake):
    table = lake.create_table("p", [{"day": 1, "n": 1}], partition_by="day")
    with lake.transaction() as tx:
        tx.delete_files("p", table.files())
        tx.append("p", [{"n": 2}], partition_values={"day": 2})
    assert tuples(table.latest()) == [(2, 2)]


def test_a_failed_call_leaves_it_as_it_was(lake, table):
    with lake.transaction() as tx:
        tx.append("t", [{"id": 4}])
        with pytest.raises(ll.InvalidInputError, match="duplicate key"):
            tx.overwrite("t", [{"id": 1}], {"id": 2})
        with pytest.raises(ll.InvalidInputError, match="oops"):
            tx.sql("DELETE FROM t; SELECT error('oops')")
        with pytest.raises(ll.InvalidInputError, match="within a transaction"):
            tx.sql("COMMIT")
        tx.sql("INSERT INTO t (id) FROM s", tables={"s": [{"id": 5}]})
        tx.sql("INSERT INTO t (id) FROM s", tables={"s": [{"id": 6}]})
    assert [row[0] for row in tuples(table.latest())] == [1, 2, 3, 4, 5, 6]


def test_it_is_replayed_with_its_streamed_data(lake, table):
    rows = pa.table({"id": [4], "n": [1]})
    with lake.transaction() as tx:
        tx.merge_rows("t", pa.RecordBatchReader.from_batches(rows.schema, iter(rows.to_batches())), "id")
        tx.patch_rows("t", {"id": 1}, {"n": "n + 1"})
        lake.sql("UPDATE t SET n = n + 100 WHERE id = 1; INSERT INTO t VALUES (4, 'east', 0)")
    assert tuples(lake.sql("FROM t WHERE id IN (1, 4)")) == [(1, "north", 111), (4, "east", 1)]


@pytest.mark.parametrize("read", [lambda tx: tx.sql("SELECT n FROM t"), lambda tx: tx.table("t").scan(["n"])])
def test_rows_that_were_seen_must_not_change(lake, table, read):
    lake.create_table("u", [{"n": 0}])
    tx = lake.transaction()
    tx.append("u", read(tx).records())
    lake.sql("UPDATE t SET n = 0 WHERE id = 1")
    with pytest.raises(ll.ConflictError, match="changed t"):
        tx.commit()
    assert (tx.is_active, lake.table("u").row_count()) == (False, 1)


def test_compaction_and_other_tables_do_not_spoil_a_read(lake, table):
    lake.create_table("u", [{"n": 0}])
    with lake.transaction() as tx:
        tx.sql("UPDATE u SET n = n + ?", [tx.sql("SELECT max(n) AS n FROM t").records()[0]["n"]])
        table.maintain().result()
        lake.sql("UPDATE u SET n = n + 1")
    assert tuples(lake.table("u")) == [(31,)]


def test_it_expires_versions_with_its_commit(lake, table):
    lake.append("t", [{"id": 4}])
    with lake.transaction() as tx:
        tx.append("t", [{"id": 5}])
        tx.expire_snapshots(timedelta(0))
        assert lake.table("t", version=1).row_count() == 3
    assert [commit.version for commit in lake.history()] == [3, 2]


@pytest.mark.parametrize(
    "read",
    [
        lambda tx: tx.sql("CREATE TEMP TABLE x AS FROM t; SELECT max(n) AS n FROM x"),
        lambda tx: tx.sql("SET VARIABLE v = (SELECT max(n) FROM t); SELECT getvariable('v') AS n"),
        lambda tx: tx.sql("CREATE TABLE x AS SELECT max(n) AS n FROM t") and tx.table("x").scan(),
    ],
)
def test_no_update_is_lost_through_an_indirect_read(lake, table, read):
    tx = lake.transaction()
    tx.sql("UPDATE t SET n = ? WHERE id = 3", [read(tx).records()[0]["n"] + 1])
    lake.sql("UPDATE t SET n = n + 1 WHERE id = 3")
    with pytest.raises(ll.ConflictError):
        tx.commit()


def test_a_failed_statement_does_not_hide_an_earlier_indirect_read(lake, table):
    tx = lake.transaction()
    tx.sql("CREATE TABLE x AS SELECT max(n) AS n FROM t")
    with pytest.raises(ll.LakeletError):
        tx.sql("SELECT missing")
    tx.sql("UPDATE t SET n = ? WHERE id = 3", [tx.table("x").scan().records()[0]["n"] + 1])
    lake.sql("UPDATE t SET n = n + 1 WHERE id = 3")
    with pytest.raises(ll.ConflictError):
        tx.commit()


@pytest.mark.parametrize(
    "claim",
    [
        lambda tx: tx.delete_rows("t", {"id": 1}).deleted,
        lambda tx: tx.sql("DELETE FROM t WHERE id = 1").records()[0]["Count"],
    ],
)
def test_a_count_that_was_read_must_not_change(lake, table, claim):
    unread, tx = lake.transaction(), lake.transaction()
    unread.delete_rows("t", "id < 3")
    assert claim(tx) == 1
    lake.sql("DELETE FROM t WHERE id = 1")
    with pytest.raises(ll.ConflictError, match="changed the answer"):
        tx.commit()
    unread.commit()
    assert table.latest().row_count() == 1


def test_data_that_calls_its_own_transaction_is_refused(lake, table):
    tx = lake.transaction()
    batches = (tx.sql("SELECT 9::BIGINT AS id").to_arrow().to_batches()[0] for _ in range(1))
    with pytest.raises(ll.InvalidInputError, match="while it was reading"):
        tx.append("t", pa.RecordBatchReader.from_batches(pa.schema({"id": pa.int64()}), batches))


@pytest.mark.parametrize("receipt", ["", "lakelet-receipt-1:", "7:abc"])
def test_only_a_receipt_is_recovered(lake, receipt):
    with pytest.raises(ll.InvalidInputError, match="not a receipt"):
        lake.recover_write(receipt)


@pytest.mark.parametrize("goes_on", [lambda tx: tx.sql("FROM scratch"), lambda tx: tx.commit()])
def test_it_does_not_go_on_without_its_writes_to_temp_tables(lake, table, goes_on):
    lake.sql("CREATE TEMP TABLE scratch (n INTEGER)")
    tx = lake.transaction()
    tx.sql("INSERT INTO scratch VALUES (1); INSERT INTO t (id, n) VALUES (4, 40)")
    with pytest.raises(ll.ConstraintError):
        tx.sql("INSERT INTO t (id, n) VALUES (4, 41)")
    with pytest.raises(ll.InvalidInputError, match="has undone"):
        goes_on(tx)
    assert lake.version == table.version


def test_a_replay_finds_the_settings_as_they_were(lake, table):
    lake.sql("SET VARIABLE n = 0; SET TimeZone = 'UTC'")
    with lake.transaction() as tx:
        tx.sql("SET VARIABLE n = getvariable('n') + 1")
        tx.sql("UPDATE t SET n = getvariable('n'), region = current_setting('TimeZone') WHERE id = 1")
        tx.sql("SET TimeZone = 'Asia/Tokyo'")
        lake.sql("UPDATE t SET n = 5 WHERE id = 1")
    assert tuples(lake.sql("SELECT n, region, current_setting('TimeZone') FROM t WHERE id = 1")) == [
        (1, "UTC", "Asia/Tokyo")
    ]


def test_a_run_says_that_a_failed_call_has_undone_its_temp_tables(lake):
    lake.sql("CREATE TEMP TABLE scratch (n INTEGER)")
    with pytest.raises(ll.InvalidInputError, match="has undone"), lake.run("step") as run:
        run.sql("INSERT INTO scratch VALUES (1)")
        with pytest.raises(ll.InvalidInputError, match="nope"):
            run.sql("SELECT nope")
        run.sql("FROM scratch")
