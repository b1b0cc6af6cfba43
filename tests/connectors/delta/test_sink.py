"""The sink by itself, read back by the deltalake package."""

import random
import shutil
from collections import Counter
from concurrent.futures import ThreadPoolExecutor

import pyarrow as pa
import pyarrow.compute as pc
import pytest
from deltalake import DeltaTable, write_deltalake

import lakelet as ll
from harness.delta_tables import (
    Follower,
    HandWrittenTable,
    bag,
    column,
    ids,
    random_rows,
    read_by_deltalake,
    read_whole,
    trim_log,
    vacuum,
)
from harness.repetition import first_few


def contract(number):
    return ll.Contract({"orders": number}, "plan", {"orders": "id"}, "lakelet:test")


def replace(sink, rows, number=0):
    return sink.write(ll.SinkChange(table=rows, replace=True, contract=contract(number), expected=sink.contract()))


def change(sink, inserts, deletes=None):
    held = sink.contract()
    return sink.write(ll.SinkChange(inserts, deletes, contract=contract(held.epoch["orders"] + 1), expected=held))


def feed_of(path, version):
    feed = pa.table(DeltaTable(path).load_cdf(starting_version=version, ending_version=version).read_all())
    rows = feed.drop_columns(["_change_type", "_commit_version", "_commit_timestamp"]).to_pylist()
    kinds = feed["_change_type"].to_pylist()
    return [
        sum((bag(pa.Table.from_pylist([row])) for row, own in zip(rows, kinds, strict=True) if own == kind), Counter())
        for kind in ("insert", "delete")
    ]


@pytest.mark.parametrize("seed", first_few(range(40), 1))
def test_random_changes_beside_another_tools_upkeep(tmp_path, monkeypatch, seed):
    monkeypatch.setenv("LAKELET_TUNING", ["row_group_rows=64", "row_group_rows=32,sort_bytes=2000", ""][seed % 3])
    rng, sink = random.Random(seed), ll.DeltaSink(tmp_path)
    rows = random_rows(rng, range(60))
    replace(sink, rows)
    follower = Follower(tmp_path)
    follower.poll()
    for _ in range(20):
        doomed = pa.array([rng.random() < rng.choice([0, 0.05, 0.3]) for _ in range(len(rows))], pa.bool_())
        deletes, rows = rows.filter(doomed), rows.filter(pc.invert(doomed))
        inserts = random_rows(rng, rng.choices(range(60), k=rng.choice([0, 1, 12])))
        inserts = pa.concat_tables([inserts, inserts.slice(0, 2)])
        rows = pa.concat_tables([rows, inserts])
        written = change(sink, inserts, deletes)
        assert (written.action, written.inserted, written.deleted) == ("change", len(inserts), len(deletes))
        assert feed_of(tmp_path, DeltaTable(tmp_path).version()) == [bag(inserts), bag(deletes)]
        assert follower.poll().fallback is None
        assert bag(read_by_deltalake(tmp_path)) == bag(follower.rows) == bag(rows)
        upkeep = rng.random()
        if upkeep < 0.1:
            DeltaTable(tmp_path).optimize.compact()
        elif upkeep < 0.2:
            vacuum(tmp_path)
        elif upkeep < 0.3:
            DeltaTable(tmp_path).create_checkpoint()
            trim_log(tmp_path)
            follower.poll()
        elif upkeep < 0.5:
            sink = ll.DeltaSink(tmp_path)
    assert bag(DeltaTable(tmp_path).scan()) == bag(rows)


def test_its_statistics_never_hide_a_row_from_a_filter(tmp_path, monkeypatch):
    monkeypatch.setenv("LAKELET_TUNING", "row_group_rows=32")
    rows = random_rows(random.Random(0), range(24))
    replace(ll.DeltaSink(tmp_path), rows)
    table = DeltaTable(tmp_path)
    assert sum(1 for _ in table.to_pyarrow_dataset().get_fragments(pc.field("id") == 7)) == 1
    for name in ("part", "n", "price", "note", "day", "seen"):
        for value in pc.unique(rows[name]).drop_null():
            expected = rows.filter(pc.field(name) == value)
            assert bag(table.to_pyarrow_dataset().to_table(filter=pc.field(name) == value)) == bag(expected)


def test_the_contract_outlives_the_commits_and_other_tools_checkpoints(tmp_path):
    path = tmp_path / "totals"
    sink = ll.DeltaSink(path)
    assert (sink.contract(), sink.name, sink.keeps_retired, path.exists()) == (None, "totals", True, False)
    assert replace(sink, ids(0)).action == "overwrite"
    for value in range(1, 11):
        change(sink, ids(value))
    assert [sink.contract(version) for version in (0, 4)] == [contract(0), contract(4)]
    trim_log(path)
    assert len(list((path / "_delta_log").glob("*.json"))) == 1
    assert DeltaTable(path).transaction_version("lakelet:totals") == 10
    assert bag(read_by_deltalake(path)) == bag(sink.source().changes(None).snapshot) == bag(ids(*range(11)))
    for version in (-1, 4, 11):
        with pytest.raises(ValueError, match=f"no version {version}"):
            sink.contract(version)

    DeltaTable(path).optimize.compact()
    DeltaTable(path).alter.set_column_metadata("id", {"comment": "the key"})
    assert vacuum(path)
    DeltaTable(path).create_checkpoint()
    trim_log(path)
    assert ll.DeltaSink(path).contract() == contract(10)
    change(ll.DeltaSink(path), ids(), ids(3))
    assert bag(read_by_deltalake(path)) == bag(ids(*range(11))) - bag(ids(3))
    assert DeltaTable(path).schema().fields[0].metadata == {"comment": "the key"}


def test_a_delete_still_finds_its_one_file_after_another_tools_checkpoint(tmp_path, monkeypatch):
    monkeypatch.setenv("LAKELET_TUNING", "row_group_rows=80")
    replace(ll.DeltaSink(tmp_path), ids(*range(100)))
    DeltaTable(tmp_path).create_checkpoint()
    before = set(DeltaTable(tmp_path).file_uris())
    change(ll.DeltaSink(tmp_path), ids(), ids(55))
    assert (len(before), len(before - set(DeltaTable(tmp_path).file_uris()))) == (10, 1)


def test_a_checkpoint_tells_vacuum_of_the_removed_files(tmp_path):
    sink = ll.DeltaSink(tmp_path)
    for value in range(11):
        replace(sink, ids(value), value)
    trim_log(tmp_path)
    assert len(DeltaTable(tmp_path).vacuum(retention_hours=0, enforce_retention_duration=False)) == 10


@pytest.mark.parametrize("expected", [None, contract(0), contract(7)])
def test_a_write_that_does_not_start_from_the_held_contract_stores_nothing(tmp_path, expected):
    sink = ll.DeltaSink(tmp_path)
    replace(sink, ids(1))
    change(ll.DeltaSink(tmp_path), ids(2))
    files = set(tmp_path.rglob("*"))
    for replaces in (False, True):
        with pytest.raises(ll.ConcurrentWriteError):
            sink.write(ll.SinkChange(ids(3), replace=replaces, contract=contract(9), expected=expected))
    assert set(tmp_path.rglob("*")) == files


def test_racing_writers_write_each_state_once(tmp_path):
    replace(ll.DeltaSink(tmp_path), ids(0))

    def write_all(_):
        sink, wins = ll.DeltaSink(tmp_path), 0
        while (held := sink.contract()) != contract(25):
            number = held.epoch["orders"] + 1
            step = ll.SinkChange(ids(number, -number), ids(number - 1), contract=contract(number), expected=held)
            try:
                wins += sink.write(step).action == "change"
            except ll.ConcurrentWriteError:
                continue
        return wins

    with ThreadPoolExecutor(3) as pool:
        assert sum(pool.map(write_all, range(3))) == 25
    assert bag(read_by_deltalake(tmp_path)) == bag(ids(25, *range(-25, 0)))


def test_deleting_a_row_that_it_lacks_stores_nothing(tmp_path):
    sink = ll.DeltaSink(tmp_path)
    replace(sink, ids(1, 2))
    with pytest.raises(ll.DeltaError, match=r"deletes the row \(2\)"):
        change(sink, ids(5), ids(2, 2))
    assert (sink.contract(), len(list(tmp_path.rglob("*.parquet")))) == (contract(0), 1)


def test_replacing_brings_new_columns_and_keeps_the_history(tmp_path):
    sink, later = ll.DeltaSink(tmp_path), pa.table({"at": pa.array([5], pa.timestamp("us"))})
    replace(sink, ids(1))
    with pytest.raises(ll.InvalidInputError, match="columns are not those"):
        change(sink, later)
    replace(sink, later, 1)
    assert read_by_deltalake(tmp_path) == later
    assert read_by_deltalake(tmp_path, version=0) == ids(1)
    replace(sink, ids(), 2)
    assert read_by_deltalake(tmp_path) == ids()


def test_a_table_whose_folder_was_deleted_is_written_again(tmp_path):
    sink = ll.DeltaSink(tmp_path / "table")
    replace(sink, ids(1))
    shutil.rmtree(tmp_path / "table")
    assert sink.contract() is None
    replace(sink, ids(2))
    assert read_by_deltalake(tmp_path / "table") == ids(2)


def update_and_trim(path):
    DeltaTable(path).update({"id": "id + 1"})
    DeltaTable(path).alter.set_table_description("after the update")
    DeltaTable(path).create_checkpoint()
    trim_log(path)


def write_anew(path):
    shutil.rmtree(path)
    write_deltalake(path, pa.table({"a": [1, 2], "b": ["x", None]}), partition_by="b")


@pytest.mark.parametrize(
    ("meddle", "message"),
    [
        (write_anew, "was written by something else"),
        (lambda path: write_deltalake(path, ids(9), mode="append"), "rows changed by something else, at version 1"),
        (update_and_trim, "rows changed by something else, after version 0"),
        (lambda path: DeltaTable(path).alter.add_constraint({"small": "id < 5"}), "delta.constraints.small"),
        (lambda path: replace(ll.DeltaSink(path, app_id="other", take_over=True), ids(9)), "written by other"),
    ],
)
def test_what_something_else_wrote_is_replaced_only_when_taken_over(tmp_path, meddle, message):
    path = tmp_path / "table"
    sink = ll.DeltaSink(path)
    replace(sink, ids(1))
    meddle(path)
    before = bag(read_whole(path))
    with pytest.raises(ll.InvalidInputError, match=message) as raised:
        replace(sink, ids(7))
    assert "take_over" in raised.value.hint
    assert bag(read_whole(path)) == before

    taker = ll.DeltaSink(path, take_over=True)
    assert taker.contract() is None
    replace(taker, ids(7))
    assert change(taker, ids(8)).action == change(sink, ids(9), ids(7)).action == "change"
    assert bag(read_by_deltalake(path)) == bag(ids(8, 9))


def test_taking_over_removes_files_with_deletion_vectors_but_obeys_unknown_features(tmp_path):
    table = HandWrittenTable(tmp_path, column("id", "long"), features=["deletionVectors"])
    table.commit({"add": table.without(table.file({"id": [1, 2]}), [0])})
    sink = ll.DeltaSink(tmp_path, take_over=True)
    replace(sink, ids(7))
    assert bag(DeltaTable(tmp_path).scan()) == bag(ids(7))
    table.version += 1
    table.commit({"protocol": {"minReaderVersion": 1, "minWriterVersion": 7, "writerFeatures": ["rowTracking"]}})
    with pytest.raises(ll.UnsupportedError, match="writer feature rowTracking"):
        change(sink, ids(8))
