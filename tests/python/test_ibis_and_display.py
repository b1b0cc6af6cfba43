"""Ibis expressions as views, and how results show themselves."""

import ibis
import pytest

import lakelet as ll


def test_an_ibis_expression_is_an_incremental_view(lake):
    lake.sql(
        'CREATE SCHEMA shop; CREATE TABLE shop.orders (id BIGINT PRIMARY KEY, "it\'s" VARCHAR, amount DECIMAL(8, 2))'
    )
    regions = lake.create_table("regions", [{"code": "n", "name": "North"}]).to_ibis()
    orders = lake.table("shop.orders").to_ibis()
    joined = orders.filter(orders.amount > 1).join(regions, orders["it's"] == regions.code)
    expression = joined.group_by("name").aggregate(n=ibis._.count(), top=ibis._.id.max())
    lake.create_view("summary", expression, refresh="incremental")
    lake.sql("INSERT INTO shop.orders VALUES (1, 'n', 5), (2, 'n', 0.5), (3, 'n', 7)")
    assert lake.refresh().views["summary"].mode == "incremental"
    assert lake.sql("FROM summary").records() == lake.sql(expression).records() == [{"name": "North", "n": 2, "top": 3}]
    assert lake.sql(lake.table("summary").to_ibis().n.sum().name("n")).records() == [{"n": 2}]


def test_every_column_type_has_an_ibis_type(lake):
    lake.sql("CREATE TABLE t AS SELECT * EXCLUDE (large_enum, medium_enum) FROM test_all_types()")
    assert list(lake.table("t").to_ibis().columns) == lake.table("t").schema.names


def test_rows_that_only_ibis_has_are_refused(lake):
    with pytest.raises(ll.InvalidInputError, match="memtable"):
        lake.create_view("v", ibis.memtable({"a": [1]}))


def test_a_result_prints_its_first_rows(lake):
    assert str(lake.sql("SELECT 1 AS id, NULL AS note UNION ALL SELECT 22, e'a\\nb' ORDER BY id")).splitlines() == [
        "id  note",
        "--  ----",
        "1   NULL",
        "22  a\\nb",
    ]
    assert str(lake.sql("FROM range(100)")).splitlines()[-2:] == ["9", "…"]


def test_in_a_notebook_names_and_values_stay_text(lake):
    table = lake.create_table("<t>", lake.sql("SELECT '<script>' AS \"<b>\" FROM range(2000)"))
    with lake.run("look") as run:
        delta = run.read_delta("<t>")
    for shown in (table, table.scan(), delta):
        page = shown._repr_html_()
        assert (page.count("&lt;script&gt;"), "<b>" in page, "<t>" in page) == (10, False, False)
    assert "2,000 rows" in table._repr_html_()
