"""IcebergSource, called directly."""

import os
import random
from datetime import date, datetime, timezone
from decimal import Decimal
from itertools import count
from uuid import UUID

import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from pyiceberg.table import StaticTable
from pyiceberg.types import LongType, StringType

import lakelet as ll
from harness.repetition import first_few
from scratch_iceberg import SCHEMA, bag, compact, delete_by_position, edit_at_random, expire, rows

A, B, C = (1, "a", 1.5), (2, "b", None), (3, "c", float("nan"))


@pytest.fixture
def table(catalog):
    created = catalog.create_table("shop.orders", SCHEMA)
    created.append(rows(A, B))
    return created


def after(table, edit):
    source = ll.IcebergSource(table)
    since = source.changes(None).end
    edit()
    batch = source.changes(since)
    assert batch.start == since < batch.end
    return batch


def remove_data_files(table):
    for task in table.scan().plan_files():
        os.remove(task.file.file_path.removeprefix("file://"))


def test_an_append_reads_only_its_own_files(table):
    def edit():
        remove_data_files(table)
        table.append(rows(C, (7, "z", 0.0)))

    batch = after(table, edit)
    assert (bag(batch.changes.inserts), len(batch.changes.deletes)) == (bag(rows(C, (7, "z", 0.0))), 0)
    ranges = [fact for fact in batch.facts if isinstance(fact, ll.Range)]
    assert ranges == [ll.Range("id", 3, 7), ll.Range("kind", "c", "z")]
    first = ll.IcebergSource(table).changes(None)
    assert [fact.column for fact in first.snapshot_facts if isinstance(fact, ll.NotNull)] == ["id", "kind"]


def test_a_compaction_is_not_read(table):
    def edit():
        compact(table)
        remove_data_files(table)
        table.append(rows(C))

    changes = after(table, edit).changes
    assert (bag(changes.inserts), len(changes.deletes)) == (bag(rows(C)), 0)


def test_a_rollback_is_a_later_version(table):
    first = table.current_snapshot().snapshot_id
    table.append(rows(C))
    changes = after(table, table.manage_snapshots().rollback_to_snapshot(first).commit).changes
    assert (len(changes.inserts), bag(changes.deletes)) == (0, bag(rows(C)))


@pytest.mark.parametrize(
    ("edit", "reason"),
    [
        (lambda table: (table.append(rows(C)), expire(table)), "has expired"),
        (lambda table: (remove_data_files(table), table.overwrite(rows(C))), "have been deleted"),
        (lambda table: delete_by_position(table, 0), "delete files"),
        (lambda table: table.update_schema().add_column("note", StringType()).commit(), "columns changed"),
        (lambda t: t.update_schema().delete_column("id").add_column("id", LongType()).commit(), "columns changed"),
    ],
)
def test_it_says_why_it_gives_a_snapshot(table, edit, reason):
    batch = after(table, lambda: edit(table))
    assert reason in batch.fallback
    assert bag(batch.snapshot) == bag(table.scan().to_arrow()) != bag(rows(A, B))


def test_a_file_that_is_listed_twice_loses_both_copies(table):
    [task] = table.scan().plan_files()
    table.append(rows(C))
    with table.transaction() as transaction, transaction.update_snapshot().fast_append() as snapshot:
        snapshot.append_data_file(task.file)
    batch = after(table, lambda: table.overwrite(rows(C)))
    assert ("listed twice" in batch.fallback, bag(batch.snapshot)) == (True, bag(rows(C)))


def test_appends_beside_old_delete_files_are_followed(table):
    delete_by_position(table, 0)
    assert bag(after(table, lambda: table.append(rows(C))).changes.inserts) == bag(rows(C))


def test_imported_files_are_read_by_field_id_with_their_nulls(catalog, tmp_path):
    line = {"sku": "x", "units": 1}
    values = {
        "lines": [[line], None, []],
        "by_name": pa.array([None, [("k", line)], []], pa.map_(pa.string(), pa.array([line]).type)),
        "small": pa.array([1, 2, None], pa.int32()),
        "price": [Decimal("1.50"), None, Decimal("-2.25")],
        "day": [date(2024, 1, 31), date(2024, 2, 1), None],
        "at": [datetime(2024, 1, 31, tzinfo=timezone.utc)] * 3,
        "uuid": pa.array([UUID(int=5).bytes] * 3, pa.uuid()),
    }
    data = pa.table(values)
    pq.write_table(data, tmp_path / "imported.parquet")
    table = catalog.create_table("shop.nested", data.schema)
    table.add_files([f"file://{tmp_path}/imported.parquet"])
    assert ll.IcebergSource(table).changes(None).snapshot.to_pylist() == data.to_pylist()
    with table.update_schema() as update:
        update.rename_column("lines.sku", "code").add_column(("by_name", "note"), StringType())
        update.update_column("small", LongType())
    batch = ll.IcebergSource(table).changes(None)
    assert batch.snapshot["lines"].to_pylist() == [[{"code": "x", "units": 1}], None, []]
    assert batch.snapshot["by_name"].to_pylist() == [None, [("k", line | {"note": None})], []]
    assert batch.snapshot["small"] == pa.chunked_array([[1, 2, None]])
    assert ll.Range("day", date(2024, 1, 31), date(2024, 2, 1)) in batch.snapshot_facts
    assert ll.Range("price", Decimal("-2.25"), Decimal("1.50")) in batch.snapshot_facts


def test_a_table_that_goes_and_comes_back_is_another(catalog, table):
    source, static = ll.IcebergSource(table), ll.IcebergSource(StaticTable.from_metadata(table.metadata_location))
    table_id = source.table_id
    catalog.drop_table("shop.orders")
    with pytest.raises(ll.MissingSourceAsset, match=r"has no table shop\.orders"):
        source.changes(None)
    catalog.create_table("shop.orders", SCHEMA)
    assert source.table_id != table_id == static.table_id
    assert (len(source.changes(None).snapshot), len(static.changes(None).snapshot)) == (0, 2)


def test_a_missing_data_file_is_an_error(table):
    remove_data_files(table)
    with pytest.raises(ll.StorageError, match=r"cannot read the Iceberg table shop\.orders"):
        _ = ll.IcebergSource(table).changes(None).snapshot


@pytest.mark.parametrize("format_version", [1, 2])
@pytest.mark.parametrize("seed", first_few(range(8), 1))
def test_following_random_edits_gives_the_table(catalog, format_version, seed):
    table = catalog.create_table("shop.random", SCHEMA, properties={"format-version": str(format_version)})
    source, chance, ids = ll.IcebergSource(table), random.Random(seed * 2 + format_version), count()
    first = source.changes(None)
    held, since = bag(first.snapshot), first.end
    for _ in range(30 if seed else 12):
        edit_at_random(table, chance, ids)
        batch = source.changes(since)
        assert batch.end >= since
        if batch.changes is None:
            assert "expired" in batch.fallback
            held = bag(batch.snapshot)
        else:
            assert bag(batch.changes.deletes) <= held
            held = held - bag(batch.changes.deletes) + bag(batch.changes.inserts)
        assert held == bag(table.refresh().scan().to_arrow())
        since = batch.end
