"""Changes of columns, and how they bear on views."""

from decimal import Decimal

import pyarrow as pa
import pytest

import lakelet as ll
from harness.scripts.configurations import CONFIGURATIONS, open_tuned
from harness.tuples import tuples


def test_changes_apply_in_order_and_a_name_that_returns_is_empty(lake, table):
    changes = [
        ll.RenameColumn("region", "area"),
        ll.DropColumn("n"),
        ll.AddColumn("n", pa.int64()),
        ll.MoveColumn("n", after="id"),
    ]
    lake.commit(table.alter_schema(changes))
    assert table.latest().scan(filter={"id": 1}).records() == [{"id": 1, "n": None, "area": "north"}]
    assert table.scan(filter={"id": 1}).records() == [{"id": 1, "region": "north", "n": 10}]


@pytest.mark.parametrize("configuration", CONFIGURATIONS[::2], ids=lambda one: one.name)
@pytest.mark.parametrize(
    ("narrow", "wide", "old", "new"),
    [
        ("TINYINT", "BIGINT", -128, 2**40),
        ("UBIGINT", "HUGEINT", 2**64 - 1, -1),
        ("INTEGER", "DOUBLE", -(2**31), 0.5),
        ("INTEGER", "DECIMAL(30, 0)", -7, 10**29),
        ("FLOAT", "DOUBLE", -1.5, 0.1),
        ("DECIMAL(4, 2)", "DECIMAL(30, 2)", Decimal("-99.99"), Decimal(10**20)),
    ],
)
def test_widening_reads_old_files_and_patches(tmp_path, configuration, narrow, wide, old, new):
    lake = open_tuned(tmp_path, configuration.tuning)
    lake.create_table("t", [{"k": 1, "x": old}, {"k": 2, "x": None}], schema={"k": "INTEGER", "x": narrow})
    lake.sql("UPDATE t SET x = (SELECT max(x) FROM t) WHERE k = 2")
    lake.commit(lake.table("t").alter_schema([ll.WidenColumn("x", wide)]).append([{"k": 3, "x": new}]))
    assert tuples(lake.table("t")) == [(1, old), (2, old), (3, new)]
    assert tuples(lake.table("t").scan(["k"], {"x": old})) == [(1,), (2,)]


@pytest.mark.parametrize(
    ("change", "message"),
    [
        (ll.AddColumn("N", "INTEGER"), "two columns named N"),
        (ll.AddColumn("_row_id", "INTEGER"), "_row_id"),
        (ll.RenameColumn("n", "id"), "two columns named id"),
        (ll.DropColumn("id"), "primary key"),
        (ll.DropColumn("nope"), "no column named nope"),
        (ll.MoveColumn("n", after="n"), "after itself"),
        (ll.WidenColumn("n", "INTEGER"), "cannot be widened"),
        (ll.WidenColumn("n", "DOUBLE"), "cannot be widened"),
        (ll.WidenColumn("n", "UHUGEINT"), "cannot be widened"),
        ("drop n", "not a change of schema"),
    ],
)
def test_a_bad_change_refuses_them_all(table, change, message):
    with pytest.raises(ll.InvalidInputError, match=message):
        table.alter_schema([ll.AddColumn("fine", "INTEGER"), change])


def test_added_columns_are_not_computed_for_deleted_rows(table):
    with pytest.raises(ll.InvalidInputError, match="north"):
        table.add_columns({"x": "CASE WHEN id = 1 THEN error(region) END"})
    draft = table.delete_rows({"id": 1}).table.add_columns({"x": "CASE WHEN id = 1 THEN error(region) ELSE [t.n] END"})
    assert tuples(draft.scan(["id", "x"])) == [(2, [20]), (3, [30])]


@pytest.mark.parametrize("expression", ["sum(n)", "row_number() OVER ()", "(SELECT 1)", "nope", "1, 2"])
def test_an_added_column_reads_only_its_row(table, expression):
    with pytest.raises(ll.LakeletError, match=expression[:1].replace("(", "SELECT")):
        table.add_columns({"x": expression})


def test_a_column_is_filled_over_several_versions(lake, table):
    for key in (1, 3):
        writer = table.latest().column_writer(pa.schema({"score": pa.list_(pa.float32())}))
        writer.write(table.scan(["_row_id"], {"id": key}).to_arrow().append_column("score", pa.array([[key / 2]])))
        lake.commit(writer.finish())
    assert tuples(table.latest().scan(["id", "score"])) == [(1, [0.5]), (2, None), (3, [1.5])]
    with pytest.raises(ll.InvalidInputError, match="already has a column n"):
        table.column_writer({"n": "VARCHAR"})


@pytest.mark.parametrize("change", [ll.DropColumn("n"), ll.RenameColumn("n", "m")])
@pytest.mark.parametrize(
    "query", ["SELECT sum(n) FROM t", "FROM t", "SELECT (SELECT max(n) FROM t) FROM range(1) r(n)"]
)
def test_a_change_that_breaks_a_view_is_refused(lake, table, change, query):
    draft = table.alter_schema([change])
    lake.create_view("report", query)
    with pytest.raises(ll.InvalidInputError, match="altering t would break view report"):
        lake.commit(draft)
    with pytest.raises(ll.InvalidInputError, match="would break view report"):
        table.latest().alter_schema([change])


def test_a_view_is_built_again_only_if_its_columns_change(lake, table):
    lake.create_view("total", "SELECT sum(n) FROM t")
    lake.create_view("everything", "FROM t")
    lake.commit(table.add_columns({"x": "n + 1"}).patch_rows(None, {"region": "'east'"}))
    views = lake.refresh().views
    assert (views["total"].mode, views["total"].rows_read) == ("incremental", 0)
    assert views["everything"].reason == "the columns of t changed"
    assert lake.table("everything").schema.names == ["id", "region", "n", "x"]
    lake.commit(
        table.latest().alter_schema(
            [ll.RenameColumn("n", "old"), ll.RenameColumn("x", "n"), ll.RenameColumn("old", "x")]
        )
    )
    assert lake.verify().ok
    lake.refresh()
    assert tuples(lake.table("total")) == [(63,)]


def test_nested_fields_change_in_many_long_lists(lake):
    lake.sql("""CREATE TABLE t AS SELECT i, [CASE WHEN j <> 1 THEN {'a': i + j, 'b': md5(j::VARCHAR)} END
                                             FOR j IN range(i % 9)] AS l FROM range(20000) r(i)""")
    lake.sql("""ALTER TABLE t ADD COLUMN l.element.c VARCHAR[] DEFAULT ['more than twelve bytes'];
                ALTER TABLE t RENAME COLUMN l.element.a TO z; ALTER TABLE t DROP COLUMN l.element.b""")
    expected = "[CASE WHEN j <> 1 THEN {'z': i + j, 'c': ['more than twelve bytes']} END FOR j IN range(i % 9)]"
    same = lake.sql(f"SELECT count(*) AS n FROM t WHERE l::VARCHAR = {expected}::VARCHAR")
    assert same.records() == [{"n": 20000}]


def test_the_fields_of_a_blob_stay_as_they_are(lake):
    lake.create_table("t", schema={"body": ll.blob_type()})
    lake.sql("CREATE OR REPLACE TABLE t AS SELECT {'n': 1, 'body': body} AS s FROM t")
    lake.sql("ALTER TABLE t DROP COLUMN s.n")
    with pytest.raises(ll.InvalidInputError, match=r"s\.body of t is a blob"):
        lake.sql("ALTER TABLE t DROP COLUMN s.body.digest")
