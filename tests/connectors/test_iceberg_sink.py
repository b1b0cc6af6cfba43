"""IcebergSink, called directly."""

import random
from collections import Counter

import pyarrow as pa
import pytest
from pyiceberg.types import StringType

import lakelet as ll
from harness.repetition import first_few
from harness.rows import rows_of
from lakelet.iceberg import files as iceberg_files
from scratch_iceberg import SCHEMA, bag, compact, delete_by_position, expire, open_catalog, rows

A, B, C = (1, "a", 1.5), (2, None, None), (3, "c", float("nan"))


@pytest.fixture
def sink(catalog):
    made = ll.IcebergSink(catalog, "out.orders")
    replace(made, rows(A, B))
    return made


def successor(sink):
    held = sink.contract()
    return {
        "contract": ll.Contract({"t": held.epoch["t"] + 1 if held else 1}, "plan", {}, sink.app_id),
        "expected": held,
    }


def replace(sink, table):
    return sink.write(ll.SinkChange(table=table, replace=True, **successor(sink)))


def change(sink, inserts=(), deletes=(), table=None):
    return ll.SinkChange(rows(*inserts), rows(*deletes), table, **successor(sink))


def stored(catalog):
    return bag(catalog.load_table("out.orders").scan().to_arrow())


def data_files(tmp_path):
    return set(tmp_path.glob("tables/**/data/*.parquet"))


def test_each_write_is_one_snapshot_with_its_contract(catalog, sink):
    assert (sink.name, sink.app_id, sink.keeps_retired) == ("orders", "lakelet:orders", True)
    first, version = sink.contract(), sink.source().changes(None).end
    assert sink.write(change(sink, [C], [B])) == ll.SinkWrite("orders", "change", 1, 1)
    sink.write(change(sink))
    snapshots = catalog.load_table("out.orders").snapshots()
    assert [ll.Contract.from_json(one.summary["lakelet.contract"]).epoch["t"] for one in snapshots] == [1, 2, 3]
    assert sink.contract(version) == sink.contract(snapshots[0].snapshot_id) == first
    assert stored(catalog) == bag(rows(A, C))
    assert bag(sink.source().changes(version).changes.deletes) == bag(rows(B))
    assert "commit.retry.num-retries" not in catalog.load_table("out.orders").properties
    with pytest.raises(ValueError, match="has no version 5"):
        sink.contract(5)


def test_a_delete_reads_only_the_files_that_may_hold_it(catalog, sink, tmp_path, monkeypatch):
    monkeypatch.setattr(iceberg_files, "FILE_BYTES", 3000)
    replace(sink, rows(*((n, "a", 0.5) for n in range(1000))))
    files = [task.file.file_path for task in catalog.load_table("out.orders").scan().plan_files()]
    (holder,) = catalog.load_table("out.orders").scan("id = 500").plan_files()
    for path in data_files(tmp_path):
        if not holder.file.file_path.endswith(path.name):
            path.unlink()
    sink.write(change(sink, deletes=[(500, "a", 0.5)]))
    summary = catalog.load_table("out.orders").current_snapshot().summary
    assert (len(files) > 5, summary["deleted-data-files"], summary["total-records"]) == (True, "1", "999")


@pytest.mark.parametrize("is_first", [False, True])
@pytest.mark.parametrize("deletes", [[], [A]])
def test_of_two_racing_writers_one_loses(catalog, tmp_path, monkeypatch, is_first, deletes):
    ours, theirs = ll.IcebergSink(catalog, "out.orders"), ll.IcebergSink(open_catalog(tmp_path), "out.orders")
    if not is_first:
        replace(ours, rows(A))
    late = ll.SinkChange(table=rows(C), replace=True, **successor(ours)) if is_first else change(ours, [C], deletes)
    commit = catalog.commit_table
    monkeypatch.setattr(catalog, "commit_table", lambda *given: (replace(theirs, rows(B)), commit(*given))[1])
    with pytest.raises(ll.ConcurrentWriteError):
        ours.write(late)
    # Nothing proves that a lost creation can never land, so its file stays. Otherwise the first write's file does.
    assert (stored(catalog), len(data_files(tmp_path))) == (bag(rows(B)), 2)


def test_a_write_that_loses_to_a_compaction_is_made_again(catalog, sink, tmp_path, monkeypatch):
    commit = catalog.commit_table

    def after_compaction(*given):
        monkeypatch.undo()
        compact(catalog.load_table("out.orders"))
        return commit(*given)

    monkeypatch.setattr(catalog, "commit_table", after_compaction)
    sink.write(change(sink, [C], [A]))
    assert stored(catalog) == bag(rows(B, C))


@pytest.mark.parametrize(
    "edit",
    [
        lambda table: table.append(rows(C)),
        lambda table: table.overwrite(rows(A, C)),
        lambda table: (table.delete("id = 1"), expire(table)),
        lambda table: delete_by_position(table, 0),
        lambda table: table.update_schema().add_column("note", StringType()).commit(),
        lambda table: table.update_spec().add_identity("kind").commit(),
    ],
)
def test_a_table_that_another_changed_is_replaced_only_if_told_to(catalog, sink, edit):
    edit(catalog.load_table("out.orders"))
    assert sink.contract() is None
    with pytest.raises(ll.InvalidInputError, match="something else has changed"):
        replace(sink, rows(C))
    replace(ll.IcebergSink(catalog, "out.orders", take_over=True), rows(C, B))
    sink.write(change(sink, [A], [B]))
    assert stored(catalog) == bag(rows(A, C))


def test_an_edit_that_expiry_hid_shows_when_a_row_is_missing(catalog, sink):
    table = catalog.load_table("out.orders")
    table.overwrite(rows(B, B))
    expire(table)
    late = change(sink, [C], [A], table=rows(B, C))
    with pytest.raises(ll.InvalidInputError, match="something else has changed"):
        sink.write(late)
    ll.IcebergSink(catalog, "out.orders", take_over=True).write(late)
    assert stored(catalog) == bag(rows(B, C))


def test_an_edit_that_expiry_hid_is_found_by_the_next_write(catalog, lake):
    lake.sql("CREATE TABLE t AS SELECT 1::UTINYINT AS id, [0.5] AS parts; CREATE MATERIALIZED VIEW v AS FROM t")
    lake.add_sink("v", ll.IcebergSink(catalog, "out.v"))
    lake.refresh()

    def write_after_rewriting(rewrite):
        table = catalog.load_table("out.v")
        table.overwrite(rewrite(table.scan().to_arrow()))
        expire(table)
        lake.sql("INSERT INTO t SELECT max(id) + 1, NULL FROM t")
        return lake.refresh().writes[0].action

    assert write_after_rewriting(lambda held: held) == "change"
    with pytest.raises(ll.InvalidInputError, match="something else has changed"):
        write_after_rewriting(lambda held: held.take([0, 0]))


@pytest.mark.parametrize("format_version", ["1", "2"])
def test_another_writers_table_is_replaced_only_if_told_to(catalog, format_version):
    catalog.create_namespace("out")
    schema = pa.schema([("amount", pa.float64()), pa.field("id", pa.string(), nullable=False), ("day", pa.int32())])
    table = catalog.create_table("out.orders", schema, properties={"format-version": format_version})
    table.update_spec().add_identity("amount").commit()
    table.append(pa.table([[1.0, 2.0], ["x", "y"], [1, 2]], schema=schema))
    with pytest.raises(ll.InvalidInputError, match="was written by something else"):
        replace(ll.IcebergSink(catalog, "out.orders"), rows(A))
    with pytest.raises(ll.UnsupportedError, match="cannot drop or retype column amount"):
        replace(ll.IcebergSink(catalog, "out.orders", take_over=True), rows(A).drop_columns("amount"))
    replace(ll.IcebergSink(catalog, "out.orders", take_over=True), rows(A))
    assert stored(catalog) == bag(rows(A))
    with pytest.raises(ll.InvalidInputError, match="was written by lakelet:orders, not by another"):
        replace(ll.IcebergSink(catalog, "out.orders", app_id="another"), rows(B))


def test_every_type_that_it_takes_comes_back_and_can_be_deleted(sink, lake):
    query = """FROM (VALUES (true, -1::TINYINT, 4e9::UINTEGER, 18446744073709551615::UBIGINT, 1e37::HUGEINT, 0.5::FLOAT,
        1.25::DECIMAL(5, 2), 'x'::ENUM('x'), '\\xFF'::BLOB, DATE '2024-01-31', TIME '08:00:00.000001', now(),
        '2024-01-31 08:00'::TIMESTAMP_NS, '2024-01-31'::TIMESTAMP_S, uuid(), '{}'::JSON, [{'a': 1}], [1, 2]::INT[2],
        MAP {'k': {'a': 'nan'::DOUBLE}}, {'in.side': [NULL, 1]})) t("a b.c")"""
    data = lake.sql(f"{query} UNION ALL BY NAME SELECT NULL AS col1").to_arrow()
    replace(sink, pa.concat_tables([data, data]))
    sink.write(ll.SinkChange(deletes=data, **successor(sink)))
    back = sink.source().changes(None).snapshot
    expected = lake.sql("SELECT * REPLACE (col17::INT[] AS col17) FROM t", tables={"t": data})
    assert sorted(rows_of(lake.sql("FROM t", tables={"t": back}))) == sorted(rows_of(expected))


@pytest.mark.parametrize(
    ("value", "message"),
    [
        ("INTERVAL 1 DAY", "no type for column x, which holds intervals"),
        ("union_value(a := 1)", "no type for column x"),
        ("1::BIGNUM", "no type for column x"),
        ("['2024-01-31 08:00:00.000000001'::TIMESTAMP_NS]", "column x has a value"),
        ("[170141183460469231731687303715884105727::HUGEINT]", "column x has a value"),
        ("'infinity'::DATE", "infinite"),
    ],
)
def test_what_iceberg_cannot_hold_is_refused(catalog, sink, lake, tmp_path, value, message):
    with pytest.raises(ll.LakeletError, match=message):
        replace(sink, lake.sql(f"SELECT {value} AS x").to_arrow())
    assert (stored(catalog), len(data_files(tmp_path))) == (bag(rows(A, B)), 1)


def test_a_replacement_streams(sink, tmp_path, monkeypatch):
    monkeypatch.setattr(iceberg_files, "FILE_BYTES", 3000)
    written = []

    def batches():
        for _ in range(4):
            written.append(len(data_files(tmp_path)))
            yield from rows(*[A] * 100).to_batches()

    replace(sink, lambda: pa.RecordBatchReader.from_batches(SCHEMA, batches()))
    assert written[:4] == [1, 2, 3, 4]


@pytest.mark.parametrize("seed", first_few(range(8), 1))
def test_random_changes_beside_compaction_and_expiry(catalog, sink, seed):
    chance, model = random.Random(seed), [A, B]
    amounts = [0.0, -0.0, float("nan"), None]
    for _ in range(40 if seed else 15):
        chance.shuffle(model)
        deletes = [model.pop() for _ in range(chance.randint(0, min(3, len(model))))]
        inserts = [(chance.choice([1, 2, None]), chance.choice(["a", None]), chance.choice(amounts)) for _ in range(3)]
        model += inserts
        sink.write(change(sink, inserts, deletes))
        held, table = sink.contract(), catalog.load_table("out.orders")
        for upkeep in chance.choices([compact, expire, lambda one: one.overwrite(one.scan().to_arrow())], k=2):
            if chance.random() < 0.5:
                upkeep(table)
        assert (stored(catalog), sink.contract()) == (Counter(bag(rows(*model))), held)
