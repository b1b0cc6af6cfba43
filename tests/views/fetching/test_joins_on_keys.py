"""Large tables that meet on their primary keys are joined through their key indexes, and neither is kept."""

import pytest

from harness.scripts.configurations import open_tuned

JOINED = "orders JOIN lines ON lines.order_id = orders.id"
BY_STATUS = f"SELECT status, sum(amount) AS total FROM {JOINED} GROUP BY status"
CHANGES = [
    "INSERT INTO orders VALUES (-1, 0, 0); INSERT INTO lines VALUES (-1, 0, 5), (-1, 1, 6)",
    "DELETE FROM lines WHERE order_id = 7; DELETE FROM orders WHERE id = 7",
    "UPDATE orders SET status = 9 WHERE id = 8",
    "UPDATE lines SET amount = 0 WHERE order_id = 9 AND place = 1",
    "UPDATE orders SET status = 9 WHERE id = 10; UPDATE lines SET amount = -amount WHERE order_id = 10",
    "UPDATE lines SET order_id = 11, place = 9 WHERE order_id = 12 AND place = 0",
    "DELETE FROM orders WHERE id = 13",
]


def open_orders(folder, orders):
    lake = open_tuned(folder, "fetch_rows=1000")
    lake.sql(f"""
        CREATE TABLE orders (id BIGINT PRIMARY KEY, status INT, day INT);
        CREATE TABLE lines (order_id BIGINT, place INT, amount INT, PRIMARY KEY (order_id, place));
        INSERT INTO orders SELECT i, i % 3, i % 100 FROM range({orders}) t(i);
        INSERT INTO lines SELECT i // 4, i % 4, i % 50 + 1 FROM range({4 * orders}) t(i)""")
    return lake


def rows_read_after(lake, change):
    lake.sql(change)
    report = lake.refresh().views["v"]
    assert report.mode == "incremental"
    assert lake.verify()
    return report.rows_read


def test_neither_side_is_kept_and_a_change_costs_its_matches(tmp_path):
    counts = []
    for orders in (5000, 50_000):
        with open_orders(tmp_path / str(orders), orders) as lake:
            lake.create_view("v", BY_STATUS, refresh="incremental")
            plan = str(lake.explain("v"))
            assert "of orders by its key" in plan and "of lines by its key" in plan
            counts.append([rows_read_after(lake, change) for change in CHANGES])
            assert lake.storage_use().state_bytes < 2000
    assert counts[0] == counts[1]
    assert max(counts[0]) < 50


def test_a_view_that_lags_catches_up(tmp_path):
    with open_orders(tmp_path, 5000) as lake:
        lake.create_view("v", BY_STATUS, refresh="incremental")
        for change in CHANGES:
            lake.sql(change)
        lake.table("lines").maintain().result()
        rows_read_after(lake, "DELETE FROM lines WHERE order_id IN (-1, 8); INSERT INTO orders VALUES (13, 5, 0)")


@pytest.mark.parametrize(
    "condition",
    [
        pytest.param("day = 3", id="as a sample shows"),
        pytest.param("id IN (SELECT order_id FROM lines GROUP BY 1 HAVING sum(amount) > 190)", id="as the build finds"),
    ],
)
def test_a_side_with_few_of_its_tables_rows_is_kept(tmp_path, condition):
    query = BY_STATUS.replace("orders JOIN", f"(FROM orders WHERE {condition}) orders JOIN")
    with open_orders(tmp_path, 5000) as lake:
        lake.create_view("v", query, refresh="incremental")
        (join,) = (line for line in str(lake.explain("v")).splitlines() if "of lines by its key" in line)
        assert "of orders" not in join and "state:" in join
        rows_read_after(lake, "; ".join([*CHANGES, "UPDATE lines SET amount = 99 WHERE order_id IN (3, 103)"]))
