"""What `shard_by` does beyond giving the right rows, which the scripts and the random histories check."""

import re
from datetime import timedelta

import pytest

import lakelet as ll

JOINED = "FROM orders JOIN lines ON lines.order_id = orders.id JOIN customers ON customers.id = customer_id"
BY_REGION = f"SELECT region, sum(price) AS total {JOINED} GROUP BY region"
BY_ORDER = f"SELECT orders.id, region, sum(price) AS total {JOINED} GROUP BY ALL"


@pytest.fixture
def shop(lake):
    lake.sql("""
        CREATE TABLE customers AS SELECT range AS id, 'r' || range % 3 AS region FROM range(20);
        CREATE TABLE orders AS SELECT range::INT AS id, range % 20 AS customer_id, now() AS seen FROM range(2000);
        CREATE TABLE lines AS SELECT range % 2000 AS order_id, range AS price FROM range(8000)""")
    return lake


def placements(explanation, kind):
    return [step.placement for step in explanation.operators if step.kind == kind]


def stages(view):
    return [task.stage for task in view.tasks]


def test_explain_tells_what_is_partitioned_replicated_and_combined(shop):
    shop.create_view("v", BY_REGION, shard_by="orders.id", shards=4)
    plan = shop.explain("v")
    assert (plan.shard_by, plan.partitioned, plan.replicated) == (["orders.id"], ["lines", "orders"], ["customers"])
    assert placements(plan, "aggregate") == ["combined"]
    assert placements(plan, "subtotal") == ["partitioned"]
    assert placements(plan, "join") == ["partitioned"] * 2
    assert "shards: 4, by orders.id\npartitioned: lines, orders\nreplicated: customers" in str(plan)
    assert "[replicated: reads the changes]" in str(plan)
    assert len({shard.replicated_bytes for shard in plan.shards}) == 1
    assert plan.shards[0].replicated_bytes > 0


def test_a_view_without_shards_has_no_placements_or_tasks(shop):
    shop.create_view("v", BY_REGION)
    assert set(placements(shop.explain("v"), "scan")) == {None}
    assert shop.explain("v").shards == shop.refresh(full=True).views["v"].tasks == []


def test_state_and_work_fall_in_proportion_to_the_shards(shop):
    for shards in (1, 8):
        shop.create_view(f"v{shards}", BY_REGION, shard_by="order_id", shards=shards)
    shop.sql("UPDATE lines SET price = price + 1 WHERE price % 9 = 0")
    report = shop.refresh()
    work = {
        name: max(task.rows_read for task in view.tasks if task.stage == "shard") for name, view in report.views.items()
    }
    state = {name: max(shard.partitioned_bytes for shard in shop.explain(name).shards) for name in report.views}
    assert work["v8"] < work["v1"] / 5
    assert state["v8"] < state["v1"] / 5
    assert shop.verify()


def test_only_the_shards_that_a_change_reaches_have_a_task(shop):
    shop.create_view("v", BY_REGION, shard_by="order_id")
    shop.sql("INSERT INTO lines VALUES (7, 1)")
    assert stages(shop.refresh().views["v"]) == ["read", "shard", "combine"]
    shop.sql("UPDATE customers SET region = 'r9' WHERE id = 1")
    assert stages(shop.refresh().views["v"]) == ["shard"] * 8 + ["combine"]
    assert shop.verify()


def test_shards_write_a_view_that_has_the_key_themselves(shop):
    shop.create_view("v", BY_ORDER, shard_by="order_id")
    shop.sql(
        "UPDATE lines SET price = 0 WHERE order_id < 100;"
        "INSERT INTO orders VALUES (2000, 1, now()); INSERT INTO lines VALUES (2000, 1)"
    )
    view = shop.refresh().views["v"]
    assert ("combine" in stages(view), view.inserted, view.deleted) == (False, 101, 100)
    assert shop.sql("SELECT count(DISTINCT _row_id) AS ids FROM v").records() == [{"ids": 2001}]
    again = shop.refresh(full=True).views["v"]
    assert (again.inserted, again.deleted) == (0, 0)
    assert shop.verify()
    assert shop.check() == []


@pytest.mark.parametrize(
    "query",
    [
        "SELECT *, sum(price) OVER (PARTITION BY order_id ORDER BY price) AS total FROM lines",
        "SELECT *, price / sum(price) OVER (PARTITION BY order_id) AS share FROM lines",
        "FROM lines QUALIFY rank() OVER (PARTITION BY order_id ORDER BY price // 4000) <= 2",
        "SELECT order_id, median(price) AS middle, mode(price % 2000) AS usual FROM lines GROUP BY order_id",
        """SELECT a.*, b.price AS near FROM lines a LEFT JOIN lines b
           ON a.order_id = b.order_id AND b.price BETWEEN a.price + 1 AND a.price + 2500""",
    ],
    ids=["running_total", "share", "top_with_ties", "order_statistics", "band"],
)
def test_ordered_groups_that_have_the_key_stay_in_their_shard(shop, query):
    shop.create_view("v", query, shard_by="order_id", shards=4)
    assert {step.placement for step in shop.explain("v").operators if step.state_rows} == {"partitioned"}
    shop.sql("INSERT INTO lines VALUES (7, 1); DELETE FROM lines WHERE price = 2007")
    assert stages(shop.refresh().views["v"]) == ["read", "shard"]
    assert shop.verify()


def test_an_aggregate_of_one_table_is_added_up_where_it_is_read(shop):
    shop.create_view("v", "SELECT price % 2, count(*) FROM lines GROUP BY 1", shard_by="order_id")
    shop.sql("DELETE FROM lines WHERE price < 11")
    assert stages(shop.refresh().views["v"]) == ["read", "combine"]
    assert shop.verify()


def test_equal_rows_from_different_shards_are_deleted_one_by_one(shop):
    shop.create_view("v", f"SELECT region {JOINED}", shard_by="order_id")
    shop.sql("DELETE FROM orders WHERE id < 500")
    assert shop.refresh().views["v"].deleted == 2000
    assert shop.verify()


def test_one_transaction_may_refresh_a_sharded_view_twice(shop):
    shop.sql(f"""BEGIN; CREATE MATERIALIZED VIEW v WITH (shard_by = lines.order_id) AS {BY_ORDER};
        UPDATE lines SET price = 1 WHERE order_id % 3 = 0; REFRESH MATERIALIZED VIEW v;
        DELETE FROM orders WHERE id % 2 = 0; REFRESH MATERIALIZED VIEW v; COMMIT""")
    assert shop.table("v").row_count() == 1000
    shop.sql("DELETE FROM lines WHERE price % 5 = 0")
    shop.refresh()
    assert shop.verify()


def test_several_columns_of_one_table_are_one_key_and_of_two_tables_the_same_key(shop):
    query = "SELECT order_id, price, count(*) FROM lines GROUP BY ALL"
    shop.sql(f"CREATE MATERIALIZED VIEW v WITH (shards = 2, shard_by = ('order_id', price)) AS {query}")
    assert placements(shop.explain("v"), "aggregate") == ["partitioned"]
    shop.create_view("w", "SELECT order_id, count(*) FROM lines GROUP BY ALL", shard_by=["order_id", "price"])
    assert placements(shop.explain("w"), "aggregate") == ["combined"]
    shop.create_view("x", BY_REGION, shard_by=["orders.id", "order_id"])
    assert shop.explain("x").partitioned == ["lines", "orders"]
    assert shop.verify()


def test_other_shards_give_the_same_table_and_no_change_to_its_readers(shop):
    before = shop.create_view("v", BY_ORDER)
    for shards in (3, 5):
        after = shop.create_view("v", BY_ORDER, shard_by="order_id", shards=shards, replace=True)
        assert len(shop.explain("v").shards) == shards
        assert after.changes_since(before).records() == []


@pytest.mark.parametrize(
    ("query", "key", "operator"),
    [
        ("SELECT price, rank() OVER (ORDER BY price) FROM lines", "order_id", "rank"),
        ("SELECT lag(price) OVER (PARTITION BY price % 2 ORDER BY price) FROM lines", "order_id", "window"),
        ("SELECT price % 2, median(price) FROM lines GROUP BY 1", "order_id", "median"),
        ("SELECT a.price FROM lines a JOIN lines b USING (price)", "order_id", "join"),
        (BY_REGION, "id", "join"),
        ("SELECT region FROM customers c LEFT JOIN orders ON c.id = customer_id", "orders.id", "(left|right) join"),
        ("FROM lines WHERE price > (SELECT avg(price) FROM lines)", "order_id", "threshold"),
        ("FROM lines ORDER BY price OFFSET 3", "order_id", "top"),
        ("WITH RECURSIVE r AS (SELECT id FROM orders UNION SELECT id // 2 FROM r) FROM r", "id", "recursion"),
    ],
)
def test_a_query_that_needs_all_rows_in_one_place_is_refused_by_its_operator(shop, query, key, operator):
    with pytest.raises(
        ll.UnsupportedError, match=f'(?i)view v: it cannot be sharded by {key}: the operator "[^"]*{operator}'
    ):
        shop.create_view("v", query, shard_by=key)
    assert shop.views() == []


@pytest.mark.parametrize(
    ("options", "error", "phrase"),
    [
        ({"shard_by": "order_idd"}, ll.InvalidInputError, "shard_by: order_idd is not a column.*did you mean order_id"),
        ({"shard_by": []}, ll.InvalidInputError, "names no column"),
        ({"shards": 4}, ll.InvalidInputError, "names no column"),
        (
            {"shard_by": ["orders.id", "order_id", "price"]},
            ll.InvalidInputError,
            "2 columns of one table, and 1 of orders",
        ),
        ({"shard_by": 3}, ll.InvalidInputError, "not a list of names"),
        ({"shard_by": "order_id", "shards": 0}, ll.InvalidInputError, "shards is 0"),
        ({"shard_by": "order_id", "shards": 1025}, ll.LimitError, "may be 1024"),
        ({"shard_by": "order_id", "refresh": "full"}, ll.UnsupportedError, "refresh = full"),
        (
            {"shard_by": "order_id", "arrives_within": ("orders.seen", timedelta(1))},
            ll.UnsupportedError,
            "arrives_within",
        ),
    ],
)
def test_a_setting_that_makes_no_sense_is_refused(shop, options, error, phrase):
    with pytest.raises(error) as refusal:
        shop.create_view("v", BY_REGION, **options)
    assert re.search(phrase, f"{refusal.value} {refusal.value.hint}")


@pytest.mark.parametrize("count", ["0", "2.5", "-1", "'two'", "99999999999999999999"])
def test_sql_takes_only_a_whole_number_of_shards(shop, count):
    with pytest.raises(ll.InvalidInputError, match=r"a whole number|shards is 0"):
        shop.sql(f"CREATE MATERIALIZED VIEW v WITH (shard_by = 'order_id', shards = {count}) AS FROM lines")


def test_the_key_cannot_be_dropped_and_is_followed_when_it_is_widened(shop):
    shop.create_view("v", "SELECT max(customer_id) FROM orders", shard_by="id")
    with pytest.raises(ll.InvalidInputError, match="would break view v: shard_by"):
        shop.sql("ALTER TABLE orders DROP COLUMN id")
    shop.sql("ALTER TABLE orders ALTER id TYPE DOUBLE; DELETE FROM orders WHERE customer_id = 19")
    assert "columns of orders changed" in shop.refresh().views["v"].reason
    assert shop.verify()


def test_a_view_keeps_a_join_order_that_can_be_sharded_however_its_tables_grow(lake):
    lake.sql("""CREATE TABLE a AS SELECT range::INT AS k, range::INT AS x FROM range(10);
        CREATE TABLE b AS SELECT range::INT AS k, range::INT AS x FROM range(300);
        CREATE TABLE c AS SELECT range AS k, range::INT AS x FROM range(300)""")
    query = "SELECT count(*) FROM a JOIN b ON a.k = b.k JOIN c ON b.k = c.k AND a.x = c.x"
    lake.create_view("v", query, shard_by="k")
    lake.sql("INSERT INTO b SELECT range, range FROM range(20_000)")
    with pytest.raises(ll.UnsupportedError, match="cannot be sharded"):
        lake.create_view("new", query, shard_by="k")
    for change in ("DELETE FROM a WHERE k = 1", "ALTER TABLE a ADD COLUMN y INT", "ALTER TABLE a ALTER x TYPE BIGINT"):
        lake.sql(change)
        for full in (False, True):
            lake.refresh(full=full)
            assert lake.verify()


def test_a_rebuild_reads_the_old_rows_once_whatever_the_shards(shop):
    shop.create_view("v", "SELECT order_id, md5(price::VARCHAR) FROM lines", shard_by="order_id", shards=32)
    view = shop.refresh(full=True).views["v"]
    assert (view.inserted, view.deleted, view.rows_read) == (0, 0, 3 * 8000)


def test_a_sink_gets_the_change_of_a_sharded_view(shop, tmp_path):
    shop.create_view("v", BY_ORDER, shard_by="order_id")
    shop.add_sink("v", ll.DeltaSink(tmp_path / "delta"))
    shop.refresh()
    shop.sql("DELETE FROM lines WHERE price BETWEEN 1 AND 50")
    (write,) = shop.refresh().writes
    assert (write.action, write.inserted, write.deleted) == ("change", 50, 50)


def test_a_project_shards_a_model_by_its_settings(project):
    project.write("data/a.csv", "id,n\n1,2\n2,3\n")
    project.write("models/total.sql", "SELECT id, sum(n) AS n FROM t GROUP BY id")
    project.configure('[views.total]\nshard_by = "id"\nshards = 2')
    tasks = project.run()["views"]["total"]["tasks"]
    assert [(task["stage"], task["number"]) for task in tasks] == [("read", 0), ("shard", 0), ("shard", 1)]
    assert project.run()["views"]["total"]["mode"] == "unchanged"
    assert "has no Python" in project.attempt("--spark").stderr


@pytest.mark.parametrize(
    "value",
    [
        # Its sample is random, so two runs of DuckDB hardly ever agree.
        "(SELECT reservoir_quantile(price, 0.5, 3) FROM lines)",
        "(SELECT max(n) FILTER (price = 0) FROM (SELECT *, ntile(5000) OVER (ORDER BY price % 2) AS n FROM lines))",
    ],
)
def test_ties_in_replicated_rows_fall_alike_in_all_shards(shop, value):
    shop.create_view("v", f"SELECT id, {value} AS value FROM orders", shard_by="orders.id", shards=4)
    plan = shop.explain("v")
    assert placements(plan, "broadcast") == ["replicated"]
    assert [8000 <= step.state_rows <= 16000 for step in plan.operators if step.kind == "recompute"] == [True]
    for change in ("INSERT INTO lines FROM lines WHERE price > 7000", "DELETE FROM orders WHERE id < 9"):
        shop.sql(change)
        assert shop.refresh().views["v"].mode == "incremental"
        assert shop.sql("SELECT count(DISTINCT value) AS n FROM v").records() == [{"n": 1}]
