"""What it costs to fetch the large side of a join from its table, and when a view does that."""

import json
import re
from datetime import timedelta

import pytest

import lakelet as ll
from harness.scripts.configurations import open_tuned
from scratch_project import run_command

TUNING = "fetch_rows=1000,record_bytes=0"
BY_CITY = "SELECT city, sum(amount) AS total FROM sales JOIN customers c ON c.id = customer GROUP BY city"
BY_AGE = "SELECT age, count(*) AS n FROM sales JOIN customers c ON c.id = customer GROUP BY age"
NESTED = """SELECT zone, count(*) AS n FROM sales JOIN customers c ON c.id = customer JOIN cities USING (city)
    JOIN shops s ON s.id = shop WHERE s.is_open GROUP BY zone"""


def fill(lake, sales):
    """Each customer has ten sales, and each city ten customers."""
    lake.sql(f"""
        CREATE TABLE sales (id BIGINT PRIMARY KEY, customer INT, shop INT, amount INT);
        CREATE TABLE customers (id BIGINT PRIMARY KEY, city INT, age INT);
        CREATE TABLE cities (city INT PRIMARY KEY, zone INT);
        CREATE TABLE shops (id INT PRIMARY KEY, is_open BOOLEAN);
        INSERT INTO sales SELECT i, i % {sales // 10}, i % 7, i % 100 FROM range({sales}) t(i);
        INSERT INTO customers SELECT i, i // 10, i % 50 FROM range({sales // 10}) t(i);
        INSERT INTO cities SELECT i, i % 3 FROM range({sales // 100}) t(i);
        INSERT INTO shops SELECT i, true FROM range(7) t(i)""")


@pytest.fixture
def lake(tmp_path):
    with open_tuned(tmp_path / "lake", TUNING) as opened:
        fill(opened, 20_000)
        yield opened
        assert opened.verify()


def refresh(lake, *names):
    views = lake.refresh(*names).views
    assert {view.mode for view in views.values()} <= {"incremental", "unchanged"}
    return {name: view.rows_read for name, view in views.items()}


def state_bytes(lake):
    return lake.storage_use().state_bytes


@pytest.mark.parametrize(
    ("query", "change"),
    [
        (BY_CITY, "UPDATE customers SET city = 3 WHERE id = 5"),
        (NESTED, "UPDATE cities SET zone = 9 WHERE city = 5"),
        (NESTED, "DELETE FROM customers WHERE id = 5"),
    ],
)
def test_a_changed_dimension_row_costs_its_matches(tmp_path, query, change):
    counts = []
    for sales in (20_000, 200_000):
        with open_tuned(tmp_path / str(sales), TUNING) as lake:
            fill(lake, sales)
            lake.create_view("v", query, refresh="incremental")
            assert "fetches rows of sales by an index on customer" in str(lake.explain("v"))
            lake.sql(change)
            counts.append(refresh(lake)["v"])
            assert lake.verify()
    assert 10 <= counts[0] == counts[1] < 500


def test_a_key_may_have_one_column_twice(lake):
    lake.create_view("v", BY_CITY.replace("GROUP", "AND c.age = customer GROUP"), refresh="incremental")
    assert "by an index on customer, customer" in str(lake.explain("v"))
    lake.sql("INSERT INTO sales SELECT -i, i % 70, 0, 1 FROM range(1, 20001) t(i); UPDATE customers SET city = -city")
    refresh(lake)


def test_a_new_customer_with_its_sales_fetches_nothing(lake):
    lake.create_view("v", BY_CITY, refresh="incremental")
    lake.sql("INSERT INTO customers VALUES (-1, -1, 0); INSERT INTO sales SELECT -i, -1, 0, 1 FROM range(1, 501) t(i)")
    # The view reads the change, and so does the index.
    assert refresh(lake) == {"v": 1 + 2 * 500}


def test_a_second_view_adds_no_index_and_the_last_one_takes_it_along(lake):
    lake.create_view("a", BY_CITY)
    one = state_bytes(lake)
    lake.create_view("b", BY_AGE)
    assert "shared with a" in str(lake.explain("b"))
    assert state_bytes(lake) < 1.3 * one
    for round_number in range(10):
        lake.sql(f"UPDATE sales SET customer = customer + 1 WHERE id % 200 = {round_number}")
        read = refresh(lake)
        assert read["a"] > read["b"] > 0
    shared = state_bytes(lake)
    lake.drop("a")
    lake.garbage_collect(grace_period=timedelta(0))
    assert state_bytes(lake) > 0.7 * shared
    lake.sql("DELETE FROM customers WHERE id < 3")
    refresh(lake)
    assert lake.verify() and lake.check() == []
    lake.drop("b")
    assert state_bytes(lake) == 0


def stored_bytes(lake):
    use = lake.storage_use()
    return use.table_bytes + use.state_bytes


def test_views_fetch_by_a_declared_index_and_keep_none(lake):
    before = stored_bytes(lake)
    lake.sql("CREATE INDEX by_customer ON sales (customer)")
    index_bytes = stored_bytes(lake) - before
    lake.create_view("a", BY_CITY)
    lake.create_view("b", BY_AGE)
    assert re.search(r"by the index by_customer on customer \(.+B\), shared with a", str(lake.explain("b")))
    lake.sql("UPDATE sales SET customer = 5 WHERE id < 3; DELETE FROM customers WHERE id = 5")
    assert all(rows < 100 for rows in refresh(lake).values())
    # All that the views keep is their 2,000 customers.
    assert state_bytes(lake) < 0.7 * index_bytes


def test_a_declared_index_takes_the_place_of_the_views_own_and_the_reverse(lake):
    lake.create_view("a", BY_CITY)
    lake.create_view("b", BY_AGE)
    stored, state = stored_bytes(lake), state_bytes(lake)
    lake.sql("CREATE INDEX by_customer ON sales (customer)")
    assert stored_bytes(lake) == stored
    assert state_bytes(lake) < 0.4 * state
    lake.sql("UPDATE sales SET customer = 5 WHERE id < 3; DROP INDEX by_customer; DELETE FROM customers WHERE id = 5")
    read = refresh(lake)
    assert read["b"] < 100
    assert stored_bytes(lake) < 1.05 * stored
    assert "by an index on customer, shared with a" in str(lake.explain("b"))


def test_status_shows_who_shares_each_index(lake):
    lake.create_view("a", BY_CITY)
    lake.create_view("b", NESTED)
    lake.sql("CREATE INDEX by_customer ON sales (customer); CREATE UNIQUE INDEX once ON sales (amount, id)")
    parts = json.loads(run_command("status", lake.uri, "--json").stdout)["parts"]
    indexes = next(part for part in parts if part["name"] == "sales")["indexes"]
    assert all(index.pop("size_bytes") > 20_000 for index in indexes)
    assert indexes == [
        {"name": "by_customer", "columns": ["customer"], "unique": False, "declared": True, "views": ["a", "b"]},
        {"name": "once", "columns": ["amount", "id"], "unique": True, "declared": True, "views": []},
        {"name": None, "columns": ["shop"], "unique": False, "declared": False, "views": ["b"]},
    ]
    assert re.search(r"sales \(customer\)\W+by_customer\W+index\W+.+B\W+a, b", run_command("status", lake.uri).stdout)


def test_a_view_that_lags_catches_up_and_shares_again(lake):
    lake.create_view("a", BY_CITY)
    lake.create_view("b", BY_AGE)
    for round_number in range(8):
        lake.sql(f"UPDATE sales SET customer = {round_number} WHERE id % 97 = {round_number}")
        lake.sql(f"UPDATE customers SET age = 99, city = 1 WHERE id = {round_number}")
        refresh(lake, "a")
        lake.garbage_collect(grace_period=timedelta(0))
    apart = state_bytes(lake)
    refresh(lake, "b")
    assert lake.verify()
    assert state_bytes(lake) < 1.1 * apart


def test_a_side_with_few_of_its_tables_rows_is_kept_unless_the_index_is_there(lake):
    few = BY_CITY.replace("GROUP BY", "WHERE amount = 7 GROUP BY")
    lake.create_view("alone", few)
    lake.create_view("all", BY_AGE)
    lake.create_view("later", few)
    assert ["fetches" in str(lake.explain(name)) for name in ("alone", "all", "later")] == [False, True, True]


def test_a_table_without_a_key_is_kept(lake):
    lake.sql("CREATE TABLE keyless AS FROM sales")
    lake.create_view("v", BY_CITY.replace("sales", "keyless"))
    assert "fetches" not in str(lake.explain("v"))


@pytest.mark.parametrize(("wider", "reason"), [("DOUBLE", "the key of rekeyed changed"), ("BIGINT", None)])
def test_an_index_is_built_again_if_the_key_comes_back_in_another_encoding(lake, wider, reason):
    lake.sql("CREATE TABLE rekeyed AS SELECT id::INT AS id, customer, amount FROM sales")
    keyless = lake.version
    lake.sql("ALTER TABLE rekeyed ADD PRIMARY KEY (id)")
    narrow = lake.version
    lake.create_view("v", BY_CITY.replace("sales", "rekeyed"), refresh="incremental")

    def expect_to_follow():
        assert lake.refresh().views["v"].reason == reason
        assert "by an index on customer" in str(lake.explain("v"))
        lake.sql("UPDATE customers SET city = city + 1 WHERE id = 10")
        refresh(lake)
        assert lake.verify()

    lake.restore("rekeyed", version=keyless)
    lake.commit(lake.table("rekeyed").alter_schema(ll.WidenColumn("id", wider)))
    lake.sql("ALTER TABLE rekeyed ADD PRIMARY KEY (id)")
    expect_to_follow()
    lake.restore("rekeyed", version=narrow)
    expect_to_follow()


def test_a_view_that_began_small_stops_keeping_the_side_that_grew(tmp_path):
    with open_tuned(tmp_path / "lake", f"{TUNING},replan_rows=1000") as lake:
        fill(lake, 200)
        lake.create_view("v", BY_CITY, refresh="incremental")
        lake.sql("INSERT INTO sales SELECT -i, i % 20, 0, 1 FROM range(1, 5000) t(i)")
        assert "keep fewer rows" in lake.refresh().views["v"].reason
        assert "fetches" in str(lake.explain("v"))
        lake.sql("DELETE FROM customers WHERE id = 1")
        refresh(lake)
        assert lake.verify()


def test_a_row_that_the_table_has_lost_is_not_evaluated(lake):
    lake.create_view("lender", BY_AGE)
    joined = "sales JOIN customers c ON c.id = customer AND age > 500"
    lake.create_view("v", f"SELECT sum((amount - age + 1000)::UTINYINT) AS x FROM {joined}")
    assert "fetches" in str(lake.explain("v"))
    lake.sql("INSERT INTO sales VALUES (-1, 1, 0, 5000)")
    lake.refresh()
    lake.sql("DELETE FROM sales WHERE id = -1; UPDATE customers SET age = 900 WHERE id = 1")
    refresh(lake)


def test_a_damaged_index_is_built_again(tmp_path):
    with open_tuned(tmp_path / "lake", TUNING) as lake:
        fill(lake, 20_000)
        lake.create_view("a", BY_CITY)
        lake.create_view("b", BY_AGE)
    # Only the table's own key index is larger.
    largest = sorted((tmp_path / "lake").rglob("*.run"), key=lambda file: file.stat().st_size)[-2]
    largest.write_bytes(bytes(largest.stat().st_size))
    with open_tuned(tmp_path / "lake", TUNING) as again:
        again.sql("DELETE FROM customers WHERE id < 3")
        assert "its state was built again" in again.refresh().views["a"].reason
        assert again.verify()


def test_a_transaction_does_not_commit_an_index_that_was_collected_after_it_borrowed_that(lake, tmp_path):
    lake.create_view("a", BY_CITY)
    with lake.transaction() as transaction:
        transaction.sql(f"CREATE MATERIALIZED VIEW b AS {BY_AGE}")
        with open_tuned(tmp_path / "lake", TUNING) as other:
            other.drop("a")
            other.garbage_collect(grace_period=timedelta(0))
    assert lake.check() == []
    lake.sql("DELETE FROM customers WHERE id < 3")
    refresh(lake)
