"""A step's writes, and what they refuse."""

from datetime import timedelta
from decimal import Decimal

import duckdb
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest

import lakelet as ll
from harness.steps import bag, day, read, rows, table_of, weights, write


def zset(*triples):
    return [{"id": key, "v": value, "_weight": weight} for key, value, weight in triples]


def stamps(lake):
    return {row["id"]: row["_freshness"] for row in lake.sql("SELECT id, _freshness FROM t").records()}


def test_only_rows_that_change_get_a_new_stamp_and_they_keep_their_ids(lake):
    assert write(lake, 1, "merge_table", rows((1, "a"), (2, "b"), (3, "c")), pk="id")
    before = lake.table("t")
    assert write(lake, 2, "merge_table", rows((1, "a"), (2, "B"), (4, "d")), pk="id")
    assert stamps(lake) == {1: day(1), 2: day(2), 4: day(2)}
    assert lake.table("t").schema.names == ["id", "v"]
    kinds = [(row["id"], row["_change_kind"]) for row in lake.table("t").changes_since(before).records()]
    assert kinds == [(2, "update_before"), (2, "update_after"), (3, "delete"), (4, "insert")]
    version = lake.table("t").version
    assert not write(lake, 3, "merge_table", rows((4, "d"), (2, "B"), (1, "a")), pk="id")
    assert lake.table("t").version == version
    assert write(lake, 4, "merge_table", [], pk="id")
    assert table_of(lake) == []


def test_weights_are_added_up_first(lake):
    write(
        lake,
        1,
        "apply_zset",
        zset((1, "a", 1), (2, "b", 2), (2, "b", -1), (None, "never", 1), (None, "never", -1)),
        pk="id",
    )
    assert write(lake, 2, "apply_zset", zset((1, "A", 1), (1, "a", -1), (2, "b", -1), (3, "c", 0)), pk="id")
    assert table_of(lake) == [(1, "A")]
    assert not write(lake, 3, "apply_zset", zset((1, "A", -1), (1, "A", 1)), pk="id")


@pytest.mark.parametrize(
    "keys", [[2, 3, 9, 9], [(2,), (3,)], rows((2, "other"), (3, None)), pa.table({"ID": [2, 3]}), pd.Series([2, 3])]
)
def test_an_upsert_deletes_by_key(lake, keys):
    write(lake, 1, "upsert_table", rows((1, "a"), (2, "b"), (3, "c")), pk="id")
    assert write(lake, 2, "upsert_table", rows((3, "C"), (4, "d")), pk="id", delete_keys=keys)
    assert table_of(lake) == [(1, "a"), (3, "C"), (4, "d")]
    assert not write(lake, 3, "upsert_table", rows((1, "a")), pk="id", delete_keys=[9])


@pytest.mark.parametrize(
    ("method", "data", "options", "phrase"),
    [
        ("merge_table", rows((7, "a"), (7, "a")), {}, "duplicate key id = 7"),
        ("upsert_table", rows((7, "a"), (7, "b")), {}, "duplicate key id = 7"),
        ("merge_table", rows((None, "a"), (2, "b")), {}, "id = NULL"),
        ("upsert_table", [], {"delete_keys": [None]}, "id = NULL"),
        ("upsert_table", [], {"delete_keys": [{"v": "a"}]}, "lacks the column id"),
        ("apply_zset", zset((7, "x", -1)), {}, "it has no id = 7"),
        ("apply_zset", zset((1, "x", -1)), {}, r"its row with id = 1 is \(1, 'a'\)"),
        ("apply_zset", zset((1, "a", -2)), {}, "id = 1 is removed more than once"),
        ("apply_zset", zset((1, "b", 1)), {}, "duplicate key id = 1"),
        ("apply_zset", zset((1, "a", 1)), {}, "duplicate key id = 1"),
        ("apply_zset", zset((7, "x", 2)), {}, "duplicate key id = 7"),
        ("apply_zset", zset((7, "x", None)), {}, "_weight of NULL"),
        ("apply_zset", zset((7, "x", 0.5)), {}, "0.5 in column _weight"),
        ("apply_zset", rows((7, "x")), {}, "no column _weight"),
        ("merge_table", zset((7, "x", 1)), {}, "_weight"),
        ("merge_table", rows((7, "x")), {"pk": None}, "has no pk"),
        ("merge_table", rows((7, "x")), {"pk": []}, "has no pk"),
        ("merge_table", rows((7, "x")), {"pk": "nope"}, "names nope"),
        ("merge_table", rows((7, "x")), {"pk": "v"}, r"has the key \(id\)"),
        ("merge_table", [{"id": 7, "new": 1}], {}, "lacks the column v"),
        ("merge_table", rows((1.5, "x")), {}, "1.5 in column id"),
        ("merge_table", pa.table({"id": pa.array([1], pa.int32()), "v": ["a"]}), {}, "from BIGINT to INTEGER"),
        ("merge_table", pa.table({"id": [1], "v": [5]}), {}, "from VARCHAR to BIGINT"),
        ("merge_table", rows((7, "x")), {"cluster_by": "nope"}, "nope"),
        ("merge_table", rows((7, "x")), {"cluster_bits": 8}, "not clustered along a curve"),
        ("merge_table", rows((7, "x")), {"retain_n": 0}, "retain_n"),
        ("merge_table", rows((7, "x")), {"retain_t": timedelta(days=-1)}, "retain_t"),
        ("append_table", rows((7, "x")), {}, "t is a merge table"),
    ],
)
def test_a_refused_write_leaves_nothing_and_the_run_goes_on(lake, method, data, options, phrase):
    write(lake, 1, "merge_table", rows((1, "a")), pk="id")
    before = lake.table("t")
    with lake.run("producer", f=day(2)) as run:
        with pytest.raises(ll.DeltaError, match=phrase) as refusal:
            getattr(run, method)("t", data, **{"pk": "id"} | options)
        run.write_table("other", rows((1, "a")))
    assert refusal.value.hint
    assert (lake.table("t").version, lake.tables()) == (before.version, ["other", "t"])


def test_an_append_checks_its_key_unless_told_not_to(lake):
    write(lake, 1, "append_table", rows((1, "a")), pk="id")
    for data, phrase in [
        (rows((1, "a")), "id = 1"),
        (rows((2, "a"), (2, "b")), "id = 2"),
        (rows((None, "a")), "id = NULL"),
    ]:
        with pytest.raises(ll.DeltaError, match=phrase):
            write(lake, 2, "append_table", data)
    assert write(lake, 2, "append_table", rows((1, "again"), (None, "x")), pk="id", fail_on_conflict=False)
    assert lake.table("t").pk == read(lake, 2).pk == ("id",)
    with pytest.raises(ll.DeltaError, match="id = 1"):
        write(lake, 3, "append_table", rows((1, "third")), pk="id")
    assert write(lake, 3, "append_table", rows((2, "b")), pk="id")
    assert not write(lake, 4, "append_table", [], pk="id")
    assert lake.table("t").row_count() == 4
    assert lake.check() == []


def test_kinds_do_not_mix_and_views_are_not_written(lake):
    write(lake, 1, "write_table", rows((1, "a")))
    lake.create_view("seen", "FROM t")
    lake.create_table("own", rows((1, "a")))
    for name, phrase in [("t", "a plain table"), ("own", "a plain table"), ("seen", "a view")]:
        with pytest.raises(ll.DeltaError, match=phrase):
            write(lake, 2, "append_table", rows((2, "b")), name)


def test_a_table_that_was_created_empty_keeps_its_types_and_partitions(lake):
    lake.create_table("t", schema={"id": "SMALLINT", "v": "VARCHAR"}, partition_by="v")
    write(lake, 1, "merge_table", rows((1, "a"), (2, "b")), pk="id")
    table = lake.table("t")
    assert (table.schema.field("id").type, table.pk, table.partition_by) == (pa.int16(), ("id",), ("v",))


@pytest.mark.parametrize(("method", "key"), [("append_table", {}), ("upsert_table", {"pk": "id"}), ("write_table", {})])
def test_columns_are_added_and_widened(lake, method, key):
    write(lake, 1, method, lake.sql("SELECT 1 AS id, 1.5 AS price, NULL AS note"), **key)
    lake.create_view("total", "SELECT sum(price) AS total FROM t")
    read(lake, 1)
    write(lake, 2, method, lake.sql("SELECT 'x' AS tag, '007' AS note, 123.5 AS price, 5000000000 AS id"), **key)
    new = (5_000_000_000, Decimal("123.5"), "007", "x")
    assert table_of(lake) == ([new] if method == "write_table" else [(1, Decimal("1.5"), None, None), new])
    assert weights(read(lake, 2)) == {new: 1}
    lake.refresh()
    assert lake.verify().ok


@pytest.mark.parametrize(
    "first", [pd.DataFrame(columns=["id", "v"]), pd.DataFrame({"id": ["a"], "v": [float("nan")]}), rows(("a", None))]
)
def test_data_without_values_does_not_fix_a_type(lake, first):
    write(lake, 1, "merge_table", first, pk="id")
    write(lake, 2, "merge_table", rows(("007", "008")), pk="id")
    assert table_of(lake) == [("007", "008")]


def test_every_kind_of_data_goes_in_and_out(lake):
    kinds = [
        pa.table({"id": [1], "v": ["a"]}),
        pa.table({"id": [2], "v": ["a"]}).to_reader(),
        pd.DataFrame({"id": [3.0], "v": ["a"]}),
        pl.DataFrame({"id": [4], "v": ["a"]}),
        duckdb.sql("SELECT 5::BIGINT AS id, 'a' AS v"),
        rows((6, "a")),
    ]
    with lake.run("producer") as run:
        assert all(run.append_table("t", data, pk="id") for data in kinds)
        assert run.sql("SELECT count(*) AS n FROM t").records() == [{"n": 6}]
        assert lake.tables() == []
    with lake.run("consumer") as run:
        upserts = run.read_delta("t").upserts
    assert sorted(upserts.to_pandas()["id"]) == sorted(upserts.to_polars()["id"]) == [1, 2, 3, 4, 5, 6]
    assert duckdb.sql("SELECT sum(id) FROM upserts").fetchall() == [(21,)]


def test_no_rows_make_a_table_if_they_have_columns(lake):
    assert not write(lake, 1, "append_table", [])
    assert lake.tables() == []
    assert not write(lake, 2, "merge_table", lake.sql("SELECT 1 AS id WHERE false"), pk="id")
    assert (read(lake, 2).is_full, lake.table("t").pk) == (True, ("id",))
    with pytest.raises(ll.DeltaError, match="a merge table"):
        write(lake, 3, "write_table", [{"id": 1}])


def test_a_run_that_has_ended_takes_no_write(lake):
    with lake.run("producer") as run:
        pass
    with pytest.raises(ll.DeltaError, match="has ended"):
        run.append_table("t", rows((1, "a")))
    assert repr(run).endswith(", ended>")


def test_the_sql_of_a_run_only_reads(lake):
    lake.create_table("t", rows((1, "a")))
    with lake.run("producer") as run:
        for statement in ("DELETE FROM t", "CREATE TABLE u (a INT)", "DROP TABLE t"):
            with pytest.raises(ll.DeltaError, match="cannot write"):
                run.sql(statement)
        run.sql("CREATE TEMP TABLE mine AS FROM t")
        assert bag(run.sql("FROM mine, given WHERE id = ?", [1], tables={"given": [{"b": 2}]})) == {(1, "a", 2): 1}
    assert (lake.tables(), table_of(lake)) == (["t"], [(1, "a")])


@pytest.mark.parametrize("by_variable", [False, True])
def test_a_merge_table_is_compacted_and_clustered_at_its_threshold(lake, monkeypatch, by_variable):
    def state(shift):
        return lake.sql(f"SELECT range AS id, (range * 37 + {shift} * (range % 2)) % 1000 AS v FROM range(1000)")

    write(lake, 1, "merge_table", state(0), pk="id", cluster_by="v")
    write(lake, 2, "merge_table", state(2), pk="id")
    read(lake, 2)
    assert "maintain" not in [commit.operation for commit in lake.history()]
    monkeypatch.setenv("LAKELET_COMPACT_THRESHOLD", "100" if by_variable else "")
    write(lake, 3, "merge_table", state(4), pk="id", compact_threshold=None if by_variable else 100)
    assert lake.history()[0].operation == "maintain"
    stored = lake.table("t").to_arrow()["v"].to_pylist()
    assert stored == sorted(state(4).to_arrow()["v"].to_pylist())
    delta = read(lake, 3)
    assert (delta.is_full, delta.keys_count()) == (False, 500)


@pytest.mark.parametrize("method", ["merge_table", "upsert_table", "apply_zset"])
@pytest.mark.parametrize("layout", [{"interleave": False}, {"cluster_bits": 2}, {"cluster_bits": 8}])
def test_a_merge_table_is_clustered_as_a_plain_one_is(lake, method, layout):
    grid = "SELECT range AS id, range * 7 % 16 AS x, range // 16 AS y{} FROM range(256)"
    options = {"pk": "id", "cluster_by": ["x", "y"], **layout}
    write(lake, 1, method, lake.sql(grid.format(", 1 AS _weight" if method == "apply_zset" else "")), **options)
    lake.create_table("plain", lake.sql(grid.format("")), **options)
    for name in ("t", "plain"):
        lake.table(name).maintain().result()
    assert lake.table("t").to_arrow() == lake.table("plain").to_arrow()


def test_sql_and_drafts_edit_a_table_that_steps_write(lake):
    write(lake, 1, "merge_table", rows((1, "a"), (2, "b")), pk="id")
    read(lake, 1)
    lake.sql("INSERT INTO t VALUES (3, 'c'), (4, 'd'); UPDATE t SET v = 'A' WHERE id = 1; DELETE FROM t WHERE id = 2")
    lake.sql("INSERT INTO t VALUES (3, 'C'), (5, 'e') ON CONFLICT DO UPDATE SET v = excluded.v")
    lake.sql("MERGE INTO t USING (SELECT 6 AS id, 'f' AS v) USING (id) WHEN NOT MATCHED THEN INSERT")
    lake.commit(lake.table("t").merge_rows(rows((4, "D"), (7, "g")), "id").table.add_columns({"w": "id + 1"}))
    lake.sql("ALTER TABLE t DROP COLUMN w")
    assert table_of(lake) == [(1, "A"), (3, "C"), (4, "D"), (5, "e"), (6, "f"), (7, "g")]
    assert (stamps(lake)[1], stamps(lake)[3], read(lake, 2).keys_count()) == (day(1), None, 7)
    assert write(lake, 2, "merge_table", rows((3, "C")), pk="id")
    assert (table_of(lake), lake.check()) == ([(3, "C")], [])
