"""Features and spellings of the protocol, in logs that are written here."""

import json
from datetime import date, datetime, timezone
from decimal import Decimal

import pyarrow as pa
import pytest

import lakelet as ll
from harness.delta_tables import Follower, HandWrittenTable, column, mapped, net, read_whole, struct_of

ID = column("id", "long")


def test_a_changed_deletion_vector_gives_only_its_difference(tmp_path):
    table = HandWrittenTable(tmp_path, ID, features=["deletionVectors"])
    whole = table.file({"id": range(20)})
    first, second = table.without(whole, [1, 9]), table.without(whole, [9, 17, 18])
    table.commit({"add": whole})
    table.commit({"remove": whole}, {"add": first})
    assert net(ll.DeltaSource(tmp_path).changes(1)) == ([], [1, 9])
    table.commit({"add": second}, {"remove": first})
    assert net(ll.DeltaSource(tmp_path).changes(2)) == ([1], [17, 18])
    assert net(ll.DeltaSource(tmp_path).changes(1)) == ([], [9, 17, 18])
    assert set(range(20)) - set(read_whole(tmp_path)["id"].to_pylist()) == {9, 17, 18}


def test_a_file_that_is_added_or_removed_twice_counts_once(tmp_path):
    table = HandWrittenTable(tmp_path, ID)
    file = table.file({"id": [1]})
    table.commit({"add": file})
    table.commit({"add": file})
    assert net(ll.DeltaSource(tmp_path).changes(1)) == ([], [])
    table.commit({"remove": file})
    table.commit({"remove": file})
    assert net(ll.DeltaSource(tmp_path).changes(1)) == ([], [1])


def test_a_remove_need_not_repeat_the_partition_values(tmp_path):
    table = HandWrittenTable(tmp_path, ID, column("part", "string"), partitions=["part"])
    file = table.file({"id": [1]}, partitionValues={"part": "a"})
    table.commit({"add": file})
    table.commit({"remove": {"path": file["path"], "dataChange": True}})
    assert ll.DeltaSource(tmp_path).changes(1).changes.deletes.to_pylist() == [{"id": 1, "part": "a"}]


@pytest.mark.parametrize(
    ("kind", "text", "value"),
    [
        ("string", "", None),
        ("integer", None, None),
        ("boolean", "true", True),
        ("double", "-Infinity", float("-inf")),
        ("decimal(10,8)", "1E-8", Decimal("0.00000001")),
        ("date", "2024-02-29", date(2024, 2, 29)),
        ("timestamp", "2024-02-29 01:02:03", datetime(2024, 2, 29, 1, 2, 3, tzinfo=timezone.utc)),
        ("timestamp", "2024-02-29T01:02:03.000004Z", datetime(2024, 2, 29, 1, 2, 3, 4, tzinfo=timezone.utc)),
        ("binary", "a\u0001", b"a\1"),
        ("binary", "\\u00FF\\u0001", b"\xff\1"),
    ],
)
def test_partition_values(tmp_path, kind, text, value):
    table = HandWrittenTable(tmp_path, column("part", kind), ID, partitions=["part"])
    table.commit({"add": table.file({"id": [1]}, partitionValues={"part": text})})
    assert read_whole(tmp_path).to_pylist() == [{"part": value, "id": 1}]


def test_nested_columns_are_mapped_widened_and_filled(tmp_path):
    def columns(member, kind, *more):
        item = struct_of(mapped(member, kind, 2), *more)
        return [mapped("items", {"type": "array", "elementType": item, "containsNull": True}, 1)]

    features, properties = ["columnMapping", "typeWidening"], {"delta.columnMapping.mode": "name"}
    table = HandWrittenTable(tmp_path, *columns("old", "short"), features=features, properties=properties)
    stored = pa.list_(pa.struct({"dropped": pa.string(), "c2": pa.int16()}))
    table.commit({"add": table.file({"c1": pa.array([[{"c2": 7}, None] * 3000, None, []], stored)})})
    table.commit(table.metadata(*columns("new", "double", mapped("added", "date", 3))))
    batch = ll.DeltaSource(tmp_path).changes(1)
    assert "schema was overwritten" in batch.fallback
    assert batch.snapshot["items"].to_pylist() == [[{"new": 7.0, "added": None}, None] * 3000, None, []]


def test_in_id_mode_the_names_in_a_file_do_not_count(tmp_path):
    def stored(name, kind, number):
        return pa.field(name, kind, metadata={"PARQUET:field_id": str(number)})

    pair = struct_of(mapped("a", "long", 2), mapped("b", "long", 3))
    kind = {"type": "map", "keyType": "string", "valueType": pair, "valueContainsNull": True}
    properties = {"delta.columnMapping.mode": "id"}
    table = HandWrittenTable(tmp_path, mapped("m", kind, 1), features=["columnMapping"], properties=properties)
    swapped = pa.map_(pa.string(), pa.struct([stored("c2", pa.int64(), 3), stored("c3", pa.int64(), 2)]))
    rows = pa.table({"x": [[("k", {"c2": 30, "c3": 20})]]}, pa.schema([stored("x", swapped, 1)]))
    table.commit({"add": table.file(rows)})
    assert read_whole(tmp_path).to_pylist() == [{"m": [("k", {"a": 20, "b": 30})]}]
    table.commit({"add": table.file({"c1": [1]})})
    with pytest.raises(ll.CorruptDataError, match="no field ids"):
        read_whole(tmp_path)


def test_a_widened_column_carries_on_without_a_snapshot(tmp_path):
    table = HandWrittenTable(tmp_path, column("id", "integer"), features=["typeWidening"])
    narrow = table.file({"id": pa.array([1], pa.int32())})
    table.commit({"add": narrow})
    table.commit(table.metadata(ID), {"remove": narrow}, {"add": table.file({"id": [2**40]})})
    assert net(ll.DeltaSource(tmp_path).changes(1)) == ([2**40], [1])


def test_a_dropped_column_that_is_restored_has_its_values_again(tmp_path):
    properties = {"delta.columnMapping.mode": "name", "delta.columnMapping.maxColumnId": "2"}
    columns = mapped("id", "long", 1), mapped("tag", "string", 2)
    table = HandWrittenTable(tmp_path, *columns, features=["columnMapping"], properties=properties)
    table.commit({"add": table.file({"c1": [1], "c2": ["kept"]})})
    table.commit(table.metadata(columns[0]))
    follower = Follower(tmp_path)
    follower.poll()
    table.commit(table.metadata(*columns))
    follower.poll()
    assert follower.rows.to_pylist() == [{"id": 1, "tag": "kept"}]


def facts_for(tmp_path, kind, *bounds, nulls=0):
    table = HandWrittenTable(tmp_path, column("c", kind))
    for low, high in bounds:
        statistics = {"numRecords": 1, "minValues": {"c": low}, "maxValues": {"c": high}, "nullCount": {"c": nulls}}
        table.commit({"add": table.file({"other": [1]}, stats=json.dumps(statistics))})
    source = ll.DeltaSource(tmp_path)
    assert source.changes(0).facts == source.changes(None).snapshot_facts
    return list(source.changes(0).facts)


@pytest.mark.parametrize(
    ("kind", "bounds", "low", "high"),
    [
        ("long", [(3, 2**63 - 1), (-4, 5)], -4, 2**63 - 1),
        ("long", [(3, 4), (None, 9)], None, 9),
        ("string", [("ab", "zé")], "ab", "{"),
        ("double", [(0.5, 9.0)], 0.5, None),
        ("decimal(12,2)", [(-0.07, 1234.5600000000002)], Decimal("-0.07"), Decimal("1234.56")),
        ("decimal(38,0)", [(1, 1.2345678901234567e19)], Decimal(1), None),
        ("date", [("2020-01-01", "2020-02-01")], date(2020, 1, 1), date(2020, 2, 1)),
        (
            "timestamp",
            [("2020-01-01T01:00:00.000+01:00", "2020-01-02T00:00:00.123Z")],
            datetime(2020, 1, 1, tzinfo=timezone.utc),
            datetime(2020, 1, 2, 0, 0, 0, 123999, tzinfo=timezone.utc),
        ),
    ],
)
def test_statistics_become_bounds_that_rounding_cannot_falsify(tmp_path, kind, bounds, low, high):
    assert facts_for(tmp_path, kind, *bounds) == [ll.NotNull("c"), ll.Range("c", low, high)]


def test_what_the_statistics_leave_out_is_no_fact(tmp_path):
    assert facts_for(tmp_path, "long", (1, 2), ("NaN", None), nulls=None) == []


@pytest.mark.parametrize(
    ("columns", "features", "message"),
    [
        ([ID], ["catalogManaged", "deletionVectors", "teleport"], "reader features catalogManaged, teleport"),
        ([column("v", "variant")], ["variantType"], "column v .* the type variant"),
        (
            [column("s", "string", **{"delta.typeChanges": [{"fromType": "long", "toType": "string"}]})],
            ["typeWidening"],
            "column s .* from long to string",
        ),
    ],
)
def test_what_cannot_be_read_is_refused_by_name(tmp_path, columns, features, message):
    HandWrittenTable(tmp_path, *columns, features=features)
    with pytest.raises(ll.UnsupportedError, match=message):
        ll.DeltaSource(tmp_path).changes(None)


def test_a_feature_that_comes_later_is_refused_too(tmp_path):
    table, source = HandWrittenTable(tmp_path, ID), ll.DeltaSource(tmp_path)
    source.changes(None)
    table.commit(table.protocol("teleport"))
    with pytest.raises(ll.UnsupportedError, match="teleport"):
        source.changes(0)
