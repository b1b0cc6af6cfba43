"""A refresh costs what its change costs. Work is counted, never timed."""

from collections import Counter

import pytest

import lakelet as ll
from harness.scripts.configurations import open_tuned
from harness.store_costs import cost_of

# Both sizes are stored as Parquet, and have far more blocks of state than a change touches.
SMALL_ROWS = 30_000
ROUNDS = 24
VIEWS = {
    "filtered": "SELECT id, amount * 2 AS twice FROM orders WHERE amount % 3 > 0",
    "joined": "SELECT id, amount, name FROM orders JOIN customers USING (customer)",
    "by_region": """
        SELECT region, sum(amount * price) AS revenue, count(*) AS n
        FROM orders JOIN customers USING (customer) JOIN products USING (product) GROUP BY region""",
    "by_customer": "SELECT customer, sum(amount) AS total, avg(amount::DOUBLE) AS mean FROM orders GROUP BY customer",
    "over_a_view": "SELECT total // 100 AS band, count(*) AS n FROM by_customer GROUP BY band",
}


def fill(lake, rows):
    """Each customer has ten orders, whatever the size."""
    lake.sql(f"""
        CREATE TABLE orders (id BIGINT PRIMARY KEY, customer BIGINT, product BIGINT, amount BIGINT);
        INSERT INTO orders SELECT i, i * 7 % {rows // 10}, i % {rows // 20}, hash(i) % 100 FROM range({rows}) r(i);
        CREATE TABLE customers AS SELECT i AS customer, md5(i::VARCHAR) AS name, i % 5 AS region
            FROM range({rows // 10}) r(i);
        CREATE TABLE products AS SELECT i AS product, i % 9 + 1 AS price FROM range({rows // 20}) r(i)""")


def change(lake, rows, number):
    """The same number of edits, scattered over the whole table."""
    ids = [(number * 8 + i) * 104_729 % rows for i in range(8)]
    lake.sql(f"""
        BEGIN;
        INSERT INTO orders SELECT {rows + number * 4} + i, hash(i, {number}) % {rows // 10}, i, 1 FROM range(4) r(i);
        UPDATE orders SET amount = amount + 1 WHERE id IN {ids[:4]};
        DELETE FROM orders WHERE id IN {ids[4:]};
        UPDATE customers SET name = upper(name), region = (region + 1) % 5 WHERE customer = {ids[0] // 10};
        COMMIT""")


def measure(folder, rows, views, tuning):
    """Totals by view. Odd rounds use a lake that was just opened, and so has nothing in its cache."""
    totals = {(name, opened): Counter() for name in views for opened in ("kept open", "just opened")}
    with open_tuned(folder, tuning) as lake:
        fill(lake, rows)
        for name in views:
            lake.create_view(name, VIEWS[name])
        for number in range(ROUNDS):
            change(lake, rows, number)
            for name in views:
                if number % 2:
                    with open_tuned(folder, tuning) as fresh:
                        add_refresh(totals[name, "just opened"], fresh, name)
                else:
                    add_refresh(totals[name, "kept open"], lake, name)
        assert lake.verify().ok
    return totals


def add_refresh(total, lake, name):
    cost, report = cost_of(lake, lambda: lake.refresh(name))
    assert report.views[name].mode == "incremental"
    total.update(rows_read=report.views[name].rows_read, bytes_read=cost.bytes_read, bytes_written=cost.bytes_written)
    total.update(writes=cost.writes, refreshes=1)


@pytest.fixture(scope="module")
def totals(tmp_path_factory):
    """Joins keep the orders at both sizes, though the larger would be fetched by default."""
    sizes = (SMALL_ROWS, 10 * SMALL_ROWS)
    return [measure(tmp_path_factory.mktemp("lake"), rows, VIEWS, f"fetch_rows={100 * SMALL_ROWS}") for rows in sizes]


@pytest.mark.parametrize("opened", ["kept open", "just opened"])
@pytest.mark.parametrize("name", VIEWS)
def test_work_stays_flat_when_the_tables_grow_tenfold(totals, name, opened):
    assert_flat(*(total[name, opened] for total in totals))


def test_work_stays_flat_when_a_table_that_joins_fetch_grows_tenfold(tmp_path):
    small, large = (measure(tmp_path / str(rows), rows, ["joined", "by_region"], "") for rows in (300_000, 3_000_000))
    for case, total in small.items():
        assert_flat(total, large[case])


def assert_flat(small, large):
    assert 0 < large["rows_read"] <= 1.3 * small["rows_read"]
    assert 0 < large["bytes_written"] <= 1.3 * small["bytes_written"]
    # A tenfold run has a deeper index, and fewer of a change's keys share a block.
    assert 0 < large["bytes_read"] <= 2 * small["bytes_read"]


@pytest.mark.parametrize("name", VIEWS)
def test_a_refresh_reads_rows_in_proportion_to_its_change(totals, name):
    total = totals[1][name, "kept open"]
    assert total["rows_read"] / total["refreshes"] < 200


def test_a_small_refresh_of_many_views_is_one_durable_write(lake):
    fill(lake, 1000)
    for name, query in VIEWS.items():
        lake.create_view(name, query)
    for number in range(12):
        change(lake, 1000, number)
        assert cost_of(lake, lake.refresh)[0].writes == 1
    assert cost_of(lake, lake.refresh)[0].writes == 0


def test_state_follows_the_live_rows_and_not_the_history(lake):
    lake.sql("CREATE TABLE t AS SELECT i AS k, 0 AS x FROM range(50) r(i)")
    lake.create_view("v", "SELECT k, sum(a.x) AS total FROM t a JOIN t b USING (k) GROUP BY k")
    first = sum(operator.state_rows for operator in lake.explain("v").operators)
    for _ in range(100):
        lake.sql("UPDATE t SET x = x + 1; REFRESH MATERIALIZED VIEW v")
    assert 0 < sum(operator.state_rows for operator in lake.explain("v").operators) < 15 * first


@pytest.mark.parametrize("policy", ["auto", "incremental"])
def test_a_view_made_on_empty_tables_does_not_keep_a_bad_join_order(tmp_path, policy):
    # Joining the two large tables first pairs each row with a thousand others.
    query = "SELECT count(*) AS n FROM a JOIN b ON a.kind = b.kind JOIN links ON links.a = a.id AND links.b = b.id"
    tables = "CREATE TABLE a (id INT, kind INT); CREATE TABLE b (id INT, kind INT); CREATE TABLE links (a INT, b INT);"
    rows = """
        INSERT INTO a SELECT i, i % 20 FROM range(20000) r(i); INSERT INTO b FROM a;
        INSERT INTO links SELECT i, i FROM range(2000) r(i);"""
    view = f"CREATE MATERIALIZED VIEW v WITH (refresh = '{policy}') AS {query};"

    def state_rows(folder, script):
        with ll.open(folder) as lake:
            lake.sql(script)
            lake.refresh()
            assert lake.sql("FROM v").records() == [{"n": 2000}]
            return sum(operator.state_rows for operator in lake.explain("v").operators)

    assert state_rows(tmp_path / "early", tables + view + rows) < 100_000
    assert state_rows(tmp_path / "late", tables + rows + view) < 100_000
