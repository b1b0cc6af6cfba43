"""A write whose parts come from several processes. Spark's writers are made of these two calls."""

import time
from datetime import timedelta

import pyarrow as pa
import pytest

import lakelet as ll
from harness.scripts.configurations import PARQUET, TINY, open_tuned


def part(lake, ids, pk=("id",), partition_by=()):
    rows = pa.table({"id": pa.array(ids, pa.int64()), "odd": pa.array([n % 2 for n in ids], pa.int64())})
    return lake._lake.write_part("t", rows.__arrow_c_stream__(), "a write", pk, partition_by, [])


def commit(lake, *parts, overwrite=False, batch=None):
    return lake._lake.commit_parts("t", parts, overwrite, batch)


def ids(lake):
    return [row["id"] for row in lake.sql("SELECT id FROM t ORDER BY id").records()]


@pytest.mark.parametrize("tuning", ["", PARQUET, TINY], ids=["plain", "parquet", "tiny"])
def test_parts_become_one_commit_whose_rows_are_found_by_key(lake_uri, tuning):
    with open_tuned(lake_uri, tuning) as lake:
        parts = [part(lake, range(start, 90, 3), partition_by=["odd"]) for start in range(3)]
        assert (lake.tables(), commit(lake, *parts, part(lake, [], partition_by=["odd"]))) == ([], 1)
        assert lake.sql("SELECT count(DISTINCT _row_id) AS ids FROM t").records() == [{"ids": 90}]
        lake.sql("DELETE FROM t WHERE id IN (0, 1, 2, 88, 89)")
        assert ids(lake) == list(range(3, 88))
        assert lake.check() == []


@pytest.mark.parametrize("second", [[2, 3], [0]], ids=["another part's", "the table's"])
def test_a_key_that_is_taken_commits_nothing(lake, second):
    commit(lake, part(lake, [0]))
    with pytest.raises(ll.InvalidInputError, match=f"duplicate key id = {second[0]} in t"):
        commit(lake, part(lake, [1, 2]), part(lake, second))
    assert ids(lake) == [0]


def test_an_overwrite_replaces_even_rows_that_came_after_its_parts(lake):
    commit(lake, part(lake, [1]))
    parts = [part(lake, [1, 2]), part(lake, [3])]
    lake.sql("INSERT INTO t VALUES (9, 1)")
    commit(lake, *parts, overwrite=True)
    assert ids(lake) == [1, 2, 3]


@pytest.mark.parametrize("change", ["ALTER TABLE t DROP COLUMN odd", "CREATE INDEX by_odd ON t (odd)"])
def test_parts_do_not_go_into_a_table_whose_columns_or_indexes_have_changed(lake, change):
    commit(lake, part(lake, [1]))
    late = part(lake, [2])
    lake.sql(change)
    with pytest.raises(ll.ConflictError, match="changed the columns or indexes of t"):
        commit(lake, late)
    assert ids(lake) == [1]


def test_a_batch_is_committed_once_even_after_its_commit_has_expired(lake, lake_uri):
    first = part(lake, [1], pk=[])
    assert commit(lake, first, batch=("stream", 0)) == commit(lake, first, batch=("stream", 0)) == 1
    commit(lake, part(lake, [2], pk=[]), batch=("stream", 5))
    commit(lake, part(lake, [3], pk=[]), batch=("another", 0))
    lake.expire_snapshots(timedelta(0))
    lake.garbage_collect(timedelta(0))
    with ll.open(lake_uri) as again:
        for number in (4, 5):
            commit(again, part(again, [9], pk=[]), batch=("stream", number))
        assert ids(again) == [1, 2, 3]
        assert again.garbage_collect(timedelta(0))["data"] == 2
        assert again.check() == []


def test_parts_are_safe_from_garbage_collection_until_their_lease_runs_out(lake, lake_uri):
    waiting = part(lake, [1])
    assert lake.garbage_collect(timedelta(0))["data"] == 0
    time.sleep(1.1)
    with open_tuned(lake_uri, "lease_milliseconds=1") as impatient:
        assert impatient.garbage_collect(timedelta(0))["data"] == 1
    with pytest.raises(ll.StorageError, match="is not there"):
        commit(lake, waiting)
    assert lake.tables() == []


def test_a_key_that_the_table_does_not_have_is_refused(lake):
    commit(lake, part(lake, [1], pk=[]))
    with pytest.raises(ll.InvalidInputError, match="t exists, and its pk is not id"):
        part(lake, [1])


def test_a_view_and_any_other_text_are_refused(lake):
    with pytest.raises(ll.InvalidInputError, match="not a part"):
        commit(lake, "{}")
    late = part(lake, [1])
    lake.create_view("t", "SELECT 1 AS id")
    with pytest.raises(ll.InvalidInputError, match="only a refresh writes"):
        part(lake, [1])
    with pytest.raises(ll.ConflictError):
        commit(lake, late)
