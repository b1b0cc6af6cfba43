"""The project in shop/, through its changes and beside dbt-duckdb."""

import json
import shutil
import subprocess
from pathlib import Path

import pytest

from scratch_dbt import ScratchDbt, dbt_python, start_dbt

ORDERS = """
    CREATE SCHEMA raw;
    CREATE TABLE raw.orders AS
    SELECT i AS id, 1 + i % 3 AS customer_id, 100 + i % 50 AS cents, if(i % 10 = 0, 'open', 'paid') AS status,
        TIMESTAMP '2030-01-01' + INTERVAL (i) HOUR AS placed_at
    FROM range(5000) r(i)"""
CHANGE = """
    INSERT INTO raw.orders VALUES (5000, 1, 250, 'paid', '2031-01-01');
    UPDATE raw.orders SET cents = 1 WHERE id = 4998"""
MOVE = {"seeds/customers.csv": "id,name,region\n1,Ada,west\n2,Bo,south\n3,Cy,north\n"}


def with_shop(project):
    shutil.copytree(Path(__file__).with_name("shop"), project.folder, dirs_exist_ok=True)
    return project


def test_a_build_costs_the_change(dbt):
    with_shop(dbt).sql(ORDERS)
    nodes, _ = dbt.run("build")
    assert (nodes["customer_totals"].mode, nodes["customer_totals"].reason) == ("full", "first build")
    assert nodes["customer_totals"].rows_read >= 4500

    dbt.sql(CHANGE)
    dbt.write(MOVE)
    nodes, _ = dbt.run("build")
    assert [nodes.pop(name).status for name in ("orders_are_added_up", "customer_history")] == ["pass", "success"]
    assert {name: (node.mode, node.inserted, node.deleted) for name, node in nodes.items()} == {
        "customers": ("difference", 1, 1),
        "stg_orders": ("view", 0, 0),
        "customer_totals": ("incremental", 1, 1),
        "region_totals": ("incremental", 2, 1),
        "order_ages": ("incremental", 1, 0),
        "order_log": ("delete+insert", 2, 1),
        "unique_stg_orders_id": ("incremental", 0, 0),
        "not_null_stg_orders_id": ("incremental", 0, 0),
        "relationships_stg_orders_customer_id__id__ref_customers_": ("incremental", 0, 0),
        "nothing_is_lost": ("incremental", 0, 0),
    }
    assert max(getattr(node, "rows_read", 0) for node in nodes.values()) < 20
    history = dbt.sql("SELECT region, dbt_valid_to IS NULL FROM customer_history WHERE id = 1 ORDER BY region")
    assert history == [("north", False), ("west", True)]

    with dbt.open() as lake:
        version = lake.version
        nodes, _ = dbt.run("build", "--exclude", "order_log")
        assert {nodes[name].mode for name in ("customer_totals", "region_totals", "nothing_is_lost")} == {"unchanged"}
        assert lake.version == version
        assert lake.verify().ok

    nodes, _ = dbt.run("run", "--full-refresh")
    assert {node.mode for node in nodes.values()} == {"view", "full"}

    dbt.run("docs", "generate")
    catalog = json.loads((dbt.folder / "target/catalog.json").read_text())
    assert catalog["sources"]["source.shop.raw.orders"]["columns"]["placed_at"]["type"] == "TIMESTAMP"
    totals = catalog["nodes"]["model.shop.region_totals"]
    assert (totals["metadata"]["comment"], totals["columns"]["amount"]["comment"]) == ("The shop's takings", "In euros")


@pytest.mark.long
def test_every_model_equals_that_of_dbt_duckdb(dbt, tmp_path):
    no_downloads = {"autoinstall_known_extensions": False, "autoload_known_extensions": False}
    connection = f"duckdb.connect('shop.duckdb', config={no_downloads})"
    script = f"import duckdb, sys; print({connection}.execute(sys.argv[1]).fetchall())"

    def peer_sql(text):
        return subprocess.check_output([dbt_python(), "-c", script, text], cwd=tmp_path / "peer", text=True).strip()

    with start_dbt("duckdb") as process:
        peer = ScratchDbt(tmp_path / "peer", process)
        # dbt-duckdb would otherwise keep its file locked.
        peer.set_profile(type="duckdb", path="shop.duckdb", keep_open=False, config_options=no_downloads)
        for project, run_sql in ((dbt, dbt.sql), (peer, peer_sql)):
            with_shop(project)
            run_sql(ORDERS)
            project.run("build")
            run_sql(CHANGE)
            project.write(MOVE)
            project.run("build")
    for model in ("customers", "stg_orders", "customer_totals", "region_totals", "order_ages", "order_log"):
        columns = f"SELECT column_name, column_type FROM (DESCRIBE {model})"
        for query in (columns, f"SELECT COLUMNS(*)::VARCHAR FROM {model} ORDER BY ALL"):
            assert str(dbt.sql(query)).split("), ") == peer_sql(query).split("), ")
