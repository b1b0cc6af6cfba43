"""LakeSource and StaticSource, called directly."""

import shutil
from datetime import timedelta

import pytest

import lakelet as ll


@pytest.fixture
def source(lake):
    lake.sql("CREATE TABLE t (id INT PRIMARY KEY, ok BOOLEAN, total HUGEINT)")
    lake.sql("INSERT INTO t VALUES (1, true, 5), (2, NULL, 6)")
    return ll.LakeSource(lake.uri, "t")


def ids(rows):
    return sorted(rows["id"].to_pylist())


def test_it_gives_a_snapshot_and_then_net_changes(lake, source):
    first = source.changes(None)
    assert (first.snapshot, first.end) == (lake.table("t").to_arrow(), lake.table("t").version)
    assert first.snapshot_facts == (ll.NotNull("id"), ll.Unique("id"))
    lake.sql("INSERT INTO t VALUES (3, false, 7), (4, false, 8); DELETE FROM t WHERE id IN (1, 4)")
    lake.sql("UPDATE t SET total = 60 WHERE id = 2")
    second = source.changes(first.end)
    assert (second.kind, second.fallback, second.start) == ("snapshot_diff", None, first.end)
    assert sorted(second.changes.inserts["total"].to_pylist()) == [7, 60]
    assert second.changes.deletes.sort_by("id").to_pylist() == first.snapshot.to_pylist()
    lake.sql("CREATE TABLE other (n INT)")
    third = source.changes(second.end)
    assert (third.end, len(third.changes.inserts), len(third.changes.deletes)) == (second.end, 0, 0)


@pytest.mark.parametrize(
    ("sql", "reason"),
    [
        ("ALTER TABLE t ADD COLUMN note VARCHAR DEFAULT 'x'", "its columns changed"),
        ("ALTER TABLE t DROP COLUMN total; ALTER TABLE t ADD COLUMN total HUGEINT", "its changes cannot be read"),
        ("UPDATE t SET total = 1; UPDATE t SET total = 2", "is no longer there"),
    ],
)
def test_it_says_why_it_gives_a_snapshot(lake, source, sql, reason):
    since = source.changes(None).end
    lake.sql(sql)
    if "UPDATE" in sql:
        lake.expire_snapshots(timedelta(0))
    batch = source.changes(since)
    assert reason in batch.fallback
    assert batch.snapshot.to_pylist() == lake.table("t").to_arrow().to_pylist()


@pytest.mark.on_disk
def test_it_waits_for_a_lake_and_notices_another(lake, source):
    table_id = source.table_id
    shutil.rmtree(lake.uri)
    with pytest.raises(ll.MissingSourceAsset, match="cannot read t from the lake"):
        source.changes(None)
    with ll.open(lake.uri) as successor:
        successor.sql("CREATE TABLE t AS SELECT 9 AS id")
    assert source.table_id != table_id
    assert ids(source.changes(None).snapshot) == [9]


def test_static_rows_are_known_by_their_values():
    source = ll.StaticSource([{"id": 1}, {"id": 2}])
    first = source.changes(None)
    assert ids(first.snapshot) == ids(source.changes(None).snapshot) == [1, 2]
    assert len(source.changes(first.end).changes.inserts) == 0
    others = [[{"id": 1}, {"id": 2}], [{"id": 1}, {"id": 3}], [{"key": 1}, {"key": 2}]]
    assert [ll.StaticSource(rows).table_id == source.table_id for rows in others] == [True, False, False]
