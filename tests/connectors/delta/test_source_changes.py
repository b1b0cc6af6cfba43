"""Following tables that the deltalake package changes."""

import itertools
import random
import shutil

import pyarrow as pa
import pytest
from deltalake import DeltaTable, write_deltalake

import lakelet as ll
from harness.delta_tables import (
    FEED,
    Follower,
    bag,
    change_at_random,
    ids,
    net,
    random_rows,
    read_whole,
    trim_log,
    vacuum,
)
from harness.repetition import first_few


def rows_by_datafusion(path):
    """The package's PyArrow reader takes file statistics for guarantees, which is no oracle for them."""
    return pa.table(DeltaTable(path).scan())


@pytest.mark.parametrize("seed", first_few(range(60), 2))
def test_followers_keep_up_with_random_changes(tmp_path, seed):
    rng, fresh_ids = random.Random(seed), itertools.count(20)
    options = {"configuration": FEED if seed % 2 else None, "partition_by": ["part"] if seed % 4 > 1 else None}
    write_deltalake(tmp_path, random_rows(rng, range(20)), **options)
    eager, lagging = Follower(tmp_path), Follower(tmp_path, restarts=True)
    eager.poll()
    for _ in range(25):
        kind = change_at_random(rng, tmp_path, fresh_ids)
        expected = bag(rows_by_datafusion(tmp_path))
        assert eager.poll().fallback is None
        assert bag(eager.rows) == expected, kind
        if rng.random() < 0.3:
            lagging.poll()
            assert bag(lagging.rows) == expected


@pytest.mark.parametrize(("configuration", "kind"), [(FEED, "change_feed"), (None, "snapshot_diff")])
def test_a_batch_says_what_it_rests_on(tmp_path, configuration, kind):
    write_deltalake(tmp_path, ids(1, 2, 3), configuration=configuration)
    DeltaTable(tmp_path).update({"id": "7"}, predicate="id = 2")
    batch = ll.DeltaSource(tmp_path).changes(0)
    assert (batch.start, batch.end, batch.kind, batch.fallback, net(batch)) == (0, 1, kind, None, ([7], [2]))
    assert ("change data feed" in batch.trusted) == (kind == "change_feed")
    assert batch.schema.names == ["id"]


def test_optimize_is_no_change_even_after_a_vacuum(tmp_path):
    for value in range(3):
        write_deltalake(tmp_path, ids(value), mode="append")
    DeltaTable(tmp_path).optimize.compact()
    assert len(vacuum(tmp_path)) == 3
    batch = ll.DeltaSource(tmp_path).changes(2)
    assert batch.end > 2
    assert net(batch) == ([], [])


def test_appends_that_were_compacted_and_vacuumed_are_read_from_what_replaced_them(tmp_path):
    write_deltalake(tmp_path, pa.table({"id": [0], "part": ["old"]}), partition_by="part")
    for value in (1, 2):
        write_deltalake(tmp_path, pa.table({"id": [value], "part": ["new"]}), mode="append")
    DeltaTable(tmp_path).optimize.compact()
    assert len(vacuum(tmp_path)) == 2
    assert net(ll.DeltaSource(tmp_path).changes(0)) == ([1, 2], [])


def test_without_its_change_files_a_feed_gives_way_to_the_data_files(tmp_path):
    write_deltalake(tmp_path, ids(1, 2), configuration=FEED)
    DeltaTable(tmp_path).delete("id = 1")
    shutil.rmtree(tmp_path / "_change_data")
    batch = ll.DeltaSource(tmp_path).changes(0)
    assert (batch.kind, net(batch)) == ("snapshot_diff", ([], [1]))


def test_a_snapshot_says_why_it_was_needed(tmp_path):
    def assert_snapshot(since, reason, rows):
        batch = ll.DeltaSource(tmp_path).changes(since)
        assert reason in batch.fallback
        assert (batch.start, batch.changes, bag(batch.snapshot)) == (since, None, bag(rows))

    write_deltalake(tmp_path, ids(1, 2))
    DeltaTable(tmp_path).delete("id = 1")
    vacuum(tmp_path)
    assert_snapshot(0, "vacuumed", ids(2))
    DeltaTable(tmp_path).create_checkpoint()
    trim_log(tmp_path)
    assert_snapshot(0, "log was trimmed", ids(2))
    version, text = DeltaTable(tmp_path).version(), pa.table({"id": ["two"]})
    write_deltalake(tmp_path, text, mode="overwrite", schema_mode="overwrite")
    assert_snapshot(version, "schema was overwritten", text)


def test_an_added_column_is_null_in_the_rows_before_it(tmp_path):
    write_deltalake(tmp_path, ids(1, 2))
    write_deltalake(tmp_path, pa.table({"id": [3], "tag": ["new"]}), mode="append", schema_mode="merge")
    DeltaTable(tmp_path).delete("id = 1")
    changes = ll.DeltaSource(tmp_path).changes(0).changes
    assert changes.inserts.to_pylist() == [{"id": 3, "tag": "new"}]
    assert changes.deletes.to_pylist() == [{"id": 1, "tag": None}]


def test_a_version_at_or_above_the_latest_has_no_changes(tmp_path):
    write_deltalake(tmp_path, ids(1))
    for since in (0, 5):
        batch = ll.DeltaSource(tmp_path).changes(since)
        assert (batch.start, batch.end, net(batch), batch.schema.names) == (since, 0, ([], []), ["id"])


def test_the_same_changes_can_be_asked_for_again_and_outlive_their_source(tmp_path):
    source = ll.DeltaSource(tmp_path)
    for value in range(3):
        write_deltalake(tmp_path, ids(value), mode="append")
    batches = [source.changes(since) for since in (1, 1, 0)]
    del source
    assert [net(batch)[0] for batch in batches] == [[2], [2], [1, 2]]


@pytest.mark.parametrize("commits", [1, 2, 3])
def test_a_table_that_is_created_again_is_never_taken_for_the_old_one(tmp_path, commits):
    path = tmp_path / "table"
    for value in range(2):
        write_deltalake(path, ids(value), mode="append")
    source = ll.DeltaSource(path)
    old_id = source.table_id
    source.changes(None)
    shutil.rmtree(path)
    for value in range(commits):
        write_deltalake(path, ids(10 + value), mode="append")
    with pytest.raises(ll.ConflictError, match="created again"):
        source.changes(1)
    assert old_id != source.table_id == DeltaTable(path).metadata().id
    assert bag(source.changes(None).snapshot) == bag(read_whole(path)) == bag(ids(*range(10, 10 + commits)))
