"""An edit of a view costs what it changes, in counted rows."""

from datetime import timedelta

import pyarrow.parquet as pq
import pytest

import lakelet as ll
from harness.connectors import Durable, Store
from harness.delta_tables import read_by_deltalake
from harness.scripts.configurations import TINY, open_tuned
from harness.scripts.sharding import with_runner
from harness.steps import bag, read, weights
from harness.store_costs import cost_of

ROWS = 600
TOTALS = "SELECT k, sum(n) AS total FROM t GROUP BY k"
WIDE = "SELECT id, k, n * 2 AS twice, 'row ' || id AS label FROM t"
KINDS = {"incremental": {"refresh": "incremental"}, "recomputed": {"refresh": "full"}, "sharded": {"shard_by": "id"}}


def fill(lake, rows=ROWS):
    lake.sql(f"CREATE TABLE t AS SELECT i AS id, i % 7 AS k, i % 50 AS n FROM range({rows}) r(i)")
    return lake


@pytest.fixture
def shop(lake):
    return fill(lake)


@pytest.fixture
def models(project):
    project.write("data/a.csv", [{"id": i, "k": i % 7, "n": i % 50} for i in range(ROWS)])

    def run(**queries):
        for name, query in queries.items():
            project.write(f"models/{name}.sql", query)
        return {name: (view["mode"], view["rows_read"]) for name, view in project.run()["views"].items()}

    return run


def row_ids(lake, columns="id"):
    return bag(lake.sql(f"SELECT _row_id, {columns} FROM v"))


def did_nothing(view):
    return view.mode != "full" and (view.rows_read, view.inserted, view.deleted) == (0, 0, 0)


def assert_goes_on(lake):
    """Deleting by value needs the right state, and the right entry in the key index for every row."""
    assert lake.verify().ok
    lake.sql("UPDATE t SET n = n + 1 WHERE id % 3 = 0")
    lake.refresh()
    assert lake.verify().ok
    lake.sql("DELETE FROM t")
    lake.refresh()
    assert lake.verify().ok
    assert lake.check() == []


def test_a_comment_in_a_model_is_stored_and_builds_nothing(project, models):
    models(totals=TOTALS)
    text = "-- by kind\nselect k,\n  SUM(n) as total /* all */\nfrom t group by k"
    assert models(totals=text + ";") == {"totals": ("unchanged", 0)}
    with project.open() as lake:
        assert lake.explain("totals").query.rstrip(";") == text
    version = project.version
    assert (models(), project.version) == ({"totals": ("unchanged", 0)}, version)

    project.write("data/b.csv", [{"id": -1, "k": 1, "n": 5}])
    assert models(totals=TOTALS) == {"totals": ("incremental", 2)}


@pytest.mark.parametrize("refresh", ["auto", "full"])
def test_rewording_a_view_reads_no_row_and_writes_one_record(lake_uri, refresh):
    with ll.open(lake_uri) as lake:
        fill(lake, 300_000).create_view("v", "SELECT id, md5(id::VARCHAR) AS m FROM t", refresh=refresh)
    with ll.open(lake_uri) as lake:
        statement = f"""create or replace materialized view v with (refresh = '{refresh}') as
            select id, MD5(id :: varchar) as m -- hashed\n from t"""
        cost, _ = cost_of(lake, lambda: lake.sql(statement))
        assert (cost.writes, cost.bytes_read < 20_000, cost.bytes_written < 5000) == (1, True, True)
        assert "-- hashed" in lake.explain("v").query


@pytest.mark.parametrize(
    ("before", "after"),
    [
        (
            "WITH s AS (SELECT k, n FROM t) SELECT k, sum(n) AS total FROM s GROUP BY k",
            "WITH s AS (SELECT id + 1 AS other, k, n FROM t) SELECT k, sum(n) AS total FROM s GROUP BY k",
        ),
        (TOTALS, "SELECT x.k, sum(x.n) AS total FROM t AS x GROUP BY ALL"),
        (TOTALS, TOTALS.replace("total", "amount")),
        ("SELECT k, list(n ORDER BY id) AS ns FROM t GROUP BY k", "SELECT K, list(N ORDER BY ID) ns FROM t GROUP BY 1"),
    ],
)
def test_another_text_with_the_same_plan_keeps_the_state(project, models, before, after):
    models(v=before)
    assert models(v=after) == {"v": ("unchanged", 0)}
    project.write("data/b.csv", [{"id": -1, "k": 1, "n": 5}])
    assert models()["v"][0] == "incremental"
    assert sorted(project.rows("FROM v")) == sorted(project.rows(after))
    assert project.types("v") == project.types(f"({after})")


def test_the_plan_is_compared_in_its_earlier_join_order(project, models):
    query = "SELECT a.id, c.n FROM t a JOIN few b USING (id) JOIN kinds c ON c.k = b.k"
    models(few="FROM t WHERE id < 3", kinds="SELECT k, max(n) AS n FROM t GROUP BY k", v=query)
    assert models(few="FROM t WHERE id < 500")["v"][0] == "incremental"
    assert models(v=query.replace("t a", "t AS a"))["v"] == ("unchanged", 0)


@pytest.mark.parametrize(
    ("before", "after"),
    [
        ("SELECT (n + 1e20) - 1e20 AS x FROM t", "SELECT (n + 1e2) - 1e2 AS x FROM t"),
        ("SELECT to_json({a: n}) AS x FROM t", "SELECT to_json({A: n}) AS x FROM t"),
        ("SELECT alias(n) AS x FROM t", "SELECT alias(n) AS y FROM t"),
        (
            "SELECT struct_update({a: id, b: k}, a := n) AS x FROM t",
            "SELECT struct_update({a: id, b: k}, b := n) AS x FROM t",
        ),
        (
            "SELECT list_transform([n], lambda i: i + 1) x FROM t",
            "SELECT list_transform([n], lambda i: i + 2) x FROM t",
        ),
        ("SELECT string_agg(n, ',' ORDER BY id) x FROM t", "SELECT string_agg(n, ';' ORDER BY id) x FROM t"),
        ("SELECT quantile_disc(n, 0.2) AS x FROM t", "SELECT quantile_disc(n, 0.8) AS x FROM t"),
        ("SELECT (n - n) * 0.0::DOUBLE AS x FROM t", "SELECT (n - n) * '-0.0'::DOUBLE AS x FROM t"),
        ("SELECT id AS a, n AS b FROM t", "SELECT id AS b, n AS a FROM t"),
    ],
)
def test_an_edit_that_looks_slight_still_shows(shop, before, after):
    shop.create_view("v", before)
    shop.create_view("v", after, replace=True)
    as_text = "SELECT r::VARCHAR FROM ({}) r".format
    assert bag(shop.sql(as_text("FROM v"))) == bag(shop.sql(as_text(after))) != bag(shop.sql(as_text(before)))


def test_another_policy_keeps_the_state_only_with_the_same_plan(project, models):
    models(totals=TOTALS, some="FROM t LIMIT 3")
    project.configure('[views.totals]\nrefresh = "incremental"\n[views.some]\nrefresh = "incremental"')
    modes = models()
    assert (modes["totals"], modes["some"][0]) == (("unchanged", 0), "full")


def test_a_model_becomes_a_view_of_the_lake_as_it_is(project, models):
    models(totals=TOTALS)
    project.remove("models/totals.sql")
    with project.open() as lake:
        cost, _ = cost_of(lake, lambda: lake.create_view("totals", TOTALS, replace=True))
        assert (cost.writes, cost.bytes_written < 1500) == (1, True)
    assert project.run()["dropped"] == []


def test_rewording_does_not_let_a_late_row_in(lake):
    lake.sql("CREATE TABLE e AS SELECT DATE '2024-01-01' + i::INT AS day FROM range(30) r(i)")
    options = {"arrives_within": ("e.day", timedelta(days=2)), "replace": True}
    lake.create_view("v", "SELECT day, count(*) AS n FROM e GROUP BY day", **options)
    lake.sql("INSERT INTO e VALUES ('2024-01-02')")
    with pytest.raises(ll.LateRowError):
        lake.create_view("v", "SELECT day, count(*) AS n FROM e GROUP BY ALL", **options)


COLUMN_EDITS = {
    "gains": WIDE.replace(" FROM", ", n + k AS more FROM"),
    "loses": WIDE.replace("n * 2 AS twice, ", ""),
    "renames": WIDE.replace("twice", "doubled"),
    "renames_and_gains": WIDE.replace("twice", "doubled, n"),
    "reorders": "SELECT n * 2 AS twice, 'row ' || id AS label, k, id FROM t",
    "values": WIDE.replace("n * 2", "n * 3"),
    "one_value": WIDE.replace("n * 2", "if(id = 5, -1, n * 2)"),
    "moved_values": WIDE.replace("n * 2", "(49 - n) * 2"),
    "two_values": WIDE.replace("n * 2", "n * 3").replace("'row '", "if(id = 9, 'odd', 'row ')"),
    "type": WIDE.replace("n * 2", "(n * 2)::VARCHAR"),
}


@pytest.mark.parametrize("kind", KINDS)
@pytest.mark.parametrize("edit", COLUMN_EDITS)
def test_readers_of_the_other_columns_do_no_work(shop, edit, kind):
    first = shop.create_view("v", WIDE, **KINDS[kind])
    shop.create_view("kinds", "SELECT k, max(id) AS last FROM v GROUP BY k")
    shop.create_view("recomputed", "SELECT k, max(id) AS last FROM v GROUP BY k", refresh="full")
    shop.create_view("through_star", "WITH s AS (SELECT * FROM v) SELECT k, count(*) AS n FROM s GROUP BY k")
    version, ids, rows = shop.version, row_ids(shop), bag(first.scan())

    shop.create_view("v", COLUMN_EDITS[edit], replace=True, **KINDS[kind])
    assert all(map(did_nothing, shop.refresh().views.values()))
    assert row_ids(shop) == ids
    assert shop.table("v").schema.names == shop.sql(COLUMN_EDITS[edit]).to_arrow().schema.names
    assert bag(shop.table("v", version=version).scan()) == rows
    assert shop.table("v").changes_since(first, ["id", "k"]).records() == []
    assert_goes_on(shop)


@pytest.mark.parametrize("new", ["n + 1 AS n", "if(id = 5, 100, n) AS n", "n, id % 2 AS odd"])
def test_rows_without_a_key_keep_their_ids(shop, new):
    shop.create_view("v", "SELECT k, n FROM t")
    shop.create_view("kinds", "SELECT k, count(*) AS n FROM v GROUP BY k")
    ids = row_ids(shop, "k")
    shop.create_view("v", f"SELECT k, {new} FROM t", replace=True)
    assert did_nothing(shop.refresh().views["kinds"])
    assert row_ids(shop, "k") == ids
    assert_goes_on(shop)


def test_an_edit_among_changed_rows_costs_readers_those_rows(project, models):
    models(v=WIDE, reader="SELECT id, label FROM v")
    project.write("data/a.csv", [{"id": i, "k": i % 7, "n": i % 50} for i in range(2, ROWS + 3)])
    assert models(v=WIDE.replace("n * 2 AS twice", "n * 3 AS twice, n"))["reader"] == ("incremental", 5)


def test_a_reader_that_lags_behind_several_edits_reads_only_the_changed_rows(shop):
    shop.create_view("v", WIDE)
    shop.create_view("reader", "SELECT id, k FROM v")
    for number, query in enumerate(COLUMN_EDITS.values()):
        shop.sql(f"DELETE FROM t WHERE id = {number}")
        shop.refresh("v")
        shop.create_view("v", query, replace=True)
    reader = shop.refresh().views["reader"]
    assert (reader.mode, reader.rows_read) == ("incremental", len(COLUMN_EDITS))
    assert_goes_on(shop)


@pytest.mark.parametrize("edit", ["gains", "loses", "renames", "reorders", "values", "type"])
def test_a_star_follows_and_spares_its_own_readers(project, models, edit):
    models(v=WIDE, star="FROM v", leaf="SELECT k, max(id) AS last FROM star GROUP BY k")
    assert models(v=COLUMN_EDITS[edit])["leaf"] == ("incremental", 0)
    assert list(project.types("star").items()) == list(project.types("v").items())
    assert sorted(project.rows("FROM star")) == sorted(project.rows(COLUMN_EDITS[edit]))


def test_a_lost_column_is_refused_unless_its_reader_changes_too(shop):
    shop.create_view("v", WIDE)
    shop.create_view("star", "FROM v")
    shop.create_view("reader", "SELECT sum(twice) AS total FROM v")
    with pytest.raises(ll.InvalidInputError, match=r"(?s)replacing v would break view reader.*twice"):
        shop.create_view("v", COLUMN_EDITS["loses"], replace=True)
    shop.sql(f"""BEGIN; CREATE OR REPLACE MATERIALIZED VIEW v AS {COLUMN_EDITS["loses"]};
        CREATE OR REPLACE MATERIALIZED VIEW reader AS SELECT sum(k) AS total FROM v; COMMIT""")
    shop.refresh()
    assert shop.table("star").schema.names == ["id", "k", "label"]
    assert_goes_on(shop)


def test_changes_across_an_edit(shop):
    first = shop.create_view("v", WIDE)
    patched = shop.create_view("v", COLUMN_EDITS["one_value"], replace=True)
    changes = [(row["id"], row["twice"], row["_change_kind"]) for row in patched.changes_since(first).records()]
    assert changes == [(5, 10, "update_before"), (5, -1, "update_after")]
    retyped = shop.create_view("v", COLUMN_EDITS["type"], replace=True)
    with pytest.raises(ll.InvalidInputError, match="twice of v was renamed, retyped or replaced"):
        retyped.changes_since(first).records()


def test_a_step_gets_the_changed_rows_or_else_all(shop):
    shop.create_view("v", WIDE)
    read(shop, 1, "v")
    shop.create_view("v", COLUMN_EDITS["one_value"], replace=True)
    assert weights(read(shop, 2, "v")) == {(5, 5, 10, "row 5"): -1, (5, 5, -1, "row 5"): 1}
    shop.create_view("v", COLUMN_EDITS["type"], replace=True)
    assert read(shop, 3, "v").is_full


@pytest.mark.parametrize("alteration", ["ADD COLUMN z INTEGER DEFAULT 3", "ALTER n TYPE VARCHAR"])
def test_sinks_get_other_columns_though_no_query_changed(shop, tmp_path, alteration):
    store = Store()
    shop.create_view("v", "FROM t")
    for sink in (Durable(store), ll.DeltaSink(tmp_path / "delta"), ll.ParquetSink(tmp_path / "v.parquet")):
        shop.add_sink("v", sink)
    shop.refresh()
    shop.sql(f"ALTER TABLE t {alteration}")
    assert [write.action for write in shop.refresh().writes] == ["overwrite"] * 3
    shop.sql("DELETE FROM t WHERE id = 1")
    shop.refresh()
    assert store.rows == bag(shop.sql("FROM t"))
    for copy in (read_by_deltalake(tmp_path / "delta"), pq.read_table(tmp_path / "v.parquet")):
        assert sorted(tuple(row.values()) for row in copy.to_pylist()) == sorted(store.rows.elements())


def test_a_comment_costs_a_sink_nothing(shop):
    shop.create_view("v", TOTALS)
    shop.add_sink("v", Durable(Store()))
    shop.refresh()
    shop.create_view("v", TOTALS + " -- by kind", replace=True)
    shop.sql("DELETE FROM t WHERE id = 1")
    assert [(write.action, write.inserted) for write in shop.refresh().writes] == [("change", 1)]


def test_an_edit_whose_tasks_run_elsewhere(shop):
    remote = with_runner(shop)
    remote.create_view("v", WIDE, shard_by="id", shards=3)
    ids = row_ids(shop)
    shop.sql("UPDATE t SET n = 0 WHERE id = 3")
    remote.create_view("v", WIDE + " -- reworded", shard_by="id", shards=3, replace=True)
    remote.create_view("v", COLUMN_EDITS["renames_and_gains"], shard_by="id", shards=3, replace=True)
    assert {row[1] for row in row_ids(shop) - ids} == {3}
    assert_goes_on(remote)


def test_edits_and_refreshes_in_one_transaction_spill(tmp_path):
    with open_tuned(tmp_path / "lake", TINY) as lake:
        fill(lake, 100).create_view("v", WIDE)
        lake.create_view("reader", "SELECT k, count(*) AS n FROM v GROUP BY k")
        with lake.transaction() as tx:
            for number, query in enumerate(COLUMN_EDITS.values()):
                tx.sql(f"INSERT INTO t VALUES ({1000 + number}, 1, 1); REFRESH MATERIALIZED VIEW reader")
                tx.sql(f"CREATE OR REPLACE MATERIALIZED VIEW v AS {query}")
        assert_goes_on(lake)
