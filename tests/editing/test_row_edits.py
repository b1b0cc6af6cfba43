"""The writes of rows, and what each refuses."""

from datetime import date, datetime, timedelta
from decimal import Decimal
from uuid import UUID

import pyarrow as pa
import pyarrow.parquet as pq
import pytest

import lakelet as ll
from harness.tuples import tuples


@pytest.mark.parametrize(
    ("filter", "ids"),
    [
        ({}, [1, 2, 3]),
        ({"region": "north"}, [1]),
        ({"region": ("==", "south")}, [2]),
        ({"region": ("!=", "north")}, [2]),
        ({"n": (">", 20)}, [3]),
        ({"n": (">=", 20), "ID": ("<", 3)}, [2]),
        ({"n": ("<=", 10.5)}, [1]),
        ({"n": ("between", (10, 20))}, [1, 2]),
        ({"region": ("in", ["south", None])}, [2]),
        ({"n": ("in", [10.0, 20.5, float("nan")])}, [1]),
        ({"region": ("in", [])}, []),
        ({"region": ("not_in", ["south", None])}, [1]),
        ({"region": ("not_in", [])}, [1, 2]),
        ({"region": ("is_null", True)}, [3]),
        ({"region": ("is_not_null", True)}, [1, 2]),
        ({"region": "x' OR true OR '\0"}, []),
        ("n > 10 -- comment", [2, 3]),
    ],
)
def test_filters(table, filter, ids):
    assert [row[0] for row in tuples(table.scan(["id"], filter))] == ids
    assert table.delete_rows(filter).table.row_count() == 3 - len(ids)


@pytest.mark.parametrize(
    ("sql_type", "value", "other"),
    [
        ("DATE", date(2025, 1, 31), datetime(2025, 1, 31, 12)),
        ("DECIMAL(6, 2)", Decimal("1.01"), Decimal("1.005")),
        ("DECIMAL(38, 10)", Decimal("12345678901234567890.1234567891"), Decimal("12345678901234567890.12345679")),
        ("DATE", "2025-01-31", "2025-01-31 12:00"),
        ("FLOAT", 0.1, 1e300),
        ("HUGEINT", 2**100, 2**100 + 1),
        ("BLOB", b"\0'\\", b"\0"),
        ("UUID", UUID(int=1), UUID(int=2)),
        ("INTERVAL", timedelta(days=1), timedelta(days=-1)),
    ],
)
def test_a_filter_compares_values_exactly(lake, sql_type, value, other):
    table = lake.create_table("u", [{"x": value}], schema={"x": sql_type})
    assert (table.to_arrow(filter={"x": value}).num_rows, table.to_arrow(filter={"x": other}).num_rows) == (1, 0)


@pytest.mark.parametrize(
    ("write", "message"),
    [
        (lambda t: t.delete_rows({"nope": 1}), "no column named nope"),
        (lambda t: t.delete_rows({"n": ("~", 1)}), "operator"),
        (lambda t: t.delete_rows({"n": None}), "NULL"),
        (lambda t: t.delete_rows({"n": "10"}), "BIGINT"),
        (lambda t: t.delete_rows({"region": 1}), "VARCHAR"),
        (lambda t: t.delete_rows({"n": ("between", [1])}), "between"),
        (lambda t: t.delete_rows({"n": [1, 2, 3]}), "filter on n"),
        (lambda t: t.delete_rows("true) OR (false"), "syntax"),
        (lambda t: t.delete_rows("true; DROP TABLE t"), "DROP TABLE"),
        (lambda t: t.patch_rows(None, {"n": "n / 2"}), "is a DOUBLE, but the column n is a BIGINT"),
        (lambda t: t.patch_rows(None, {"n": 5}), "expression for n"),
        (lambda t: t.patch_rows(None, {"nope": "1"}), "no column named nope"),
        (lambda t: t.patch_rows(None, {"id": "1::BIGINT"}), "duplicate key id = 1"),
        (lambda t: t.patch_rows(None, {"id": "NULL"}), "NULL in column id"),
        (lambda t: t.merge_rows([{"id": 9}, {"id": 9}], "id"), "key id = 9 more than once"),
        (lambda t: t.merge_rows([{"n": 1}], "id"), "lacks the column id"),
        (lambda t: t.merge_rows([{"id": 1, "n": 1.6}], "id"), "1.6"),
        (lambda t: t.merge_rows([{"id": 1}], "id", when_matched="upsert"), "when_matched"),
        (lambda t: t.overwrite([{"id": 1, "nope": 1}]), "no column named nope"),
        (lambda t: t.append([{"id": 4}], partition_values={"region": "x"}), "not partitioned by region"),
        (lambda t: t.writer().patch([{"n": 1}]), "_row_id"),
        (lambda t: t.writer().patch([{"_row_id": 0, "n": 1}] * 2), "given twice"),
        (lambda t: t.patch_rows(None, {"n": "unnest([7, 8])::BIGINT"}), "several values"),
        (lambda t: t.alter_schema([ll.AddColumn("x", "INT NOT NULL")]), "column x"),
        (lambda t: t.scan({"id": 1}), "not a list of names"),
        (lambda t: t.scan([0]), "Table.scan.*wrong type"),
        (lambda t: t.merge_rows([{"id": 1}], None), "not a list of names"),
        (lambda t: t.writer().delete([True, False]), "a row id is True"),
        (lambda t: t.writer().delete(1), "row_ids"),
        (lambda t: t.scan().iter_batches(1e3), "batch_size"),
        (lambda t: t.writer().delete([99]), "no row with the id 99"),
    ],
)
def test_bad_writes_are_refused(lake, table, write, message):
    with pytest.raises(ll.InvalidInputError, match=message):
        write(table)
    assert lake.version == table.version


def test_a_view_takes_no_draft(lake, table):
    view = lake.create_view("v", "FROM t")
    for write in (view.delete_rows, view.writer, lambda: view.add_columns({"x": "1"}), lambda: view.overwrite([])):
        with pytest.raises(ll.InvalidInputError, match="only a refresh writes"):
            write()


def test_a_merge_on_other_columns_pairs_every_row_but_never_null(lake):
    table = lake.create_table(
        "u", [{"k": "a", "n": 1, "m": 1}, {"k": "a", "n": 5, "m": 2}, {"k": None, "n": 3, "m": 3}]
    )
    result = table.merge_rows([{"k": "a", "n": 5}, {"k": None, "n": 6}, {"k": None, "n": 7}], ["k"])
    assert (result.inserted, result.updated, result.deleted) == (2, 1, 0)
    assert tuples(result.table) == [("a", 5, 1), ("a", 5, 2), (None, 3, 3), (None, 6, None), (None, 7, None)]


def test_a_writer_that_failed_half_way_gives_no_draft(table):
    def batches():
        yield pa.record_batch({"id": [4]})
        raise OSError("the line went dead")

    writer = table.writer()
    with pytest.raises(ll.InvalidInputError, match="no column named nope"):
        writer.append([{"nope": 1}])
    with pytest.raises(ll.InvalidInputError, match="the line went dead"):
        writer.append(pa.RecordBatchReader.from_batches(pa.schema({"id": pa.int64()}), batches()))
    with pytest.raises(ll.InvalidInputError, match="failed half way"):
        writer.finish()


def test_partitions_get_their_own_files(lake):
    table = lake.create_table("p", [{"day": date(2025, 1, day), "n": day} for day in (1, 2, 1)], partition_by="day")
    lake.commit(table.append([{"n": 9}], partition_values={"day": date(2025, 1, 3)}))
    lake.sql("UPDATE p SET day = '2025-01-02' WHERE n = 9")
    assert tuples(table.latest().scan(["n"], {"day": date(2025, 1, 2)})) == [(2,), (9,)]
    table.maintain().result()
    days = [set(pq.read_table(path)["day"].to_pylist()) for path in table.latest().files()]
    assert sorted(days, key=min) == [{date(2025, 1, 1)}, {date(2025, 1, 2)}]


@pytest.mark.on_disk
def test_a_file_is_adopted_byte_for_byte(lake, table, tmp_path):
    path = tmp_path / "more.parquet"
    pq.write_table(pa.table({"N": pa.array([40], pa.int32()), "id": [4]}), path, compression="zstd")
    lake.commit(table.append_files([path]))
    adopted = table.latest().files()[-1]
    assert open(adopted, "rb").read() == path.read_bytes()  # noqa: SIM115
    path.unlink()
    lake.sql("ALTER TABLE t RENAME COLUMN n TO m")
    assert tuples(lake.sql("SELECT id, m FROM t WHERE m > 30")) == [(4, 40)]
    lake.commit(table.latest().delete_files([adopted]))
    assert (table.latest().files(), table.latest().row_count()) == (table.files(), 3)
    lake.append("t", [{"id": 4}])
    with pytest.raises(ll.NotFoundError, match="not a data file"):
        table.latest().delete_files([adopted])


@pytest.mark.parametrize(
    ("contents", "message"),
    [
        ({"id": [1]}, "duplicate key id = 1"),
        ({"id": [4.0]}, "its column id is a DOUBLE"),
        ({"id": [4], "nope": [1]}, "no column named nope"),
        ({"n": [4]}, "NULL in column id"),
        (b"id\n4\n", "not a Parquet file"),
        (b"", "not a Parquet file"),
        (b"PAR1 and little more PAR1", "cannot be read as Parquet"),
    ],
)
@pytest.mark.on_disk
def test_a_file_that_does_not_fit_is_refused(lake, table, tmp_path, contents, message):
    path = tmp_path / "bad.parquet"
    if isinstance(contents, bytes):
        path.write_bytes(contents)
    else:
        pq.write_table(pa.table(contents), path)
    with pytest.raises(ll.InvalidInputError, match=message):
        table.append_files(path)
    assert list((tmp_path / "lake").rglob("*.parquet")) == []


def test_a_file_has_the_types_that_its_writer_could_give_it(lake, tmp_path):
    moment = datetime(2025, 1, 31, 8, 0, 0, 5000)
    rows = pa.table(
        {
            "at": pa.array([moment], pa.timestamp("ms")),
            "xy": pa.array([[1, 2]], pa.list_(pa.int8(), 2)),
            "f": [float("nan")],
        }
    )
    table = lake.create_table("u", schema=rows.schema)
    pq.write_table(rows, tmp_path / "good.parquet")
    assert tuples(table.append_files(tmp_path / "good.parquet").scan(["at", "xy"], "f > 5")) == [(moment, [1, 2])]
    pq.write_table(pa.table({"at": [moment + timedelta(microseconds=1)]}), tmp_path / "finer.parquet")
    with pytest.raises(ll.InvalidInputError, match=r"finer\.parquet.*does not fit the type TIMESTAMP_MS"):
        table.append_files(tmp_path / "finer.parquet")
