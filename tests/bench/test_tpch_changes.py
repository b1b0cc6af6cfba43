"""Rounds change what they claim to."""

import baseline
import pytest
import tpch
from tpch_changes import order_changes, supplier_changes, supply_changes


@pytest.fixture(scope="module")
def files():
    return tpch.table_files(0.01)


def apply(files, changes, tmp_path):
    database = baseline.ChangedTables(files, changes, tmp_path / "changed").database
    for table, file in files.items():
        database.read_parquet(str(file)).create_view(f"first_{table}")
    return lambda query: database.sql(query).fetchone()


@pytest.mark.parametrize("scattered", [True, False])
def test_each_round_replaces_1500_live_orders_with_their_lines(files, scattered, tmp_path):
    # Twelve rounds delete more orders than there were at first.
    changes = order_changes(files, 12, scattered=scattered)
    assert {len(change.inputs[name]) for change in changes for name in ("new_orders", "deleted_orders")} == {1500}
    row = apply(files, changes, tmp_path)
    assert row("SELECT count(*), count(DISTINCT o_orderkey) FROM orders") == (15_000, 15_000)
    unpaired = "FROM orders FULL JOIN lineitem ON o_orderkey = l_orderkey WHERE o_orderkey + l_orderkey IS NULL"
    assert row(f"SELECT count(*) {unpaired}") == (0,)
    assert row("SELECT count(*) > 0 FROM orders SEMI JOIN first_orders USING (o_orderkey)") == (scattered,)


def test_new_lines_are_like_the_first_ones_but_are_no_copies(files, tmp_path):
    row = apply(files, order_changes(files, 10, scattered=False), tmp_path)
    means = "SELECT count(*), avg(l_extendedprice), avg(l_discount), avg(l_receiptdate - l_shipdate) FROM "
    assert row(means + "lineitem") == pytest.approx(row(means + "first_lineitem"), rel=0.02)
    supplied = "partsupp ON ps_partkey = l_partkey AND ps_suppkey = l_suppkey"
    assert row(f"SELECT count(*) FROM lineitem ANTI JOIN {supplied}") == (0,)
    assert row("SELECT count(*) FROM orders JOIN first_orders USING (o_orderdate, o_totalprice)") == (0,)


def test_a_round_of_supplies_updates_1500_rows(files, tmp_path):
    row = apply(files, supply_changes(files, 1), tmp_path)
    assert row("SELECT count(*) FROM partsupp") == (8000,)
    # A row may happen to draw its own values.
    assert 1495 <= row("SELECT count(*) FROM (FROM partsupp EXCEPT FROM first_partsupp)")[0] <= 1500


@pytest.mark.parametrize("rounds", [1, 8])
def test_rounds_of_suppliers_keep_four_for_each_part_and_change_query_16(files, rounds, tmp_path):
    row = apply(files, supplier_changes(files, rounds), tmp_path)
    assert row("SELECT count(*), count(DISTINCT (ps_partkey, ps_suppkey)) FROM partsupp") == (8000, 8000)
    (replaced,) = row("SELECT count(*) FROM partsupp ANTI JOIN first_partsupp USING (ps_partkey, ps_suppkey)")
    assert replaced == 1500 if rounds == 1 else replaced > 1500
    query = tpch.query_text(16).strip().rstrip(";")
    assert row(f"SELECT count(*) > 0 FROM (({query}) EXCEPT ({query.replace('partsupp', 'first_partsupp')}))") == (
        True,
    )


def test_three_queries_read_neither_orders_nor_lines():
    reads = {number: tpch.tables_read(tpch.query_text(number)) for number in tpch.QUERIES}
    assert [number for number, tables in reads.items() if not tables & {"orders", "lineitem"}] == [2, 11, 16]


def test_every_run_makes_the_same_changes(files):
    assert order_changes(files, 2, scattered=True) == order_changes(files, 2, scattered=True)
