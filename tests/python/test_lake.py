import time
from datetime import datetime, timedelta, timezone

import pyarrow as pa
import pytest

import lakelet as ll

REVENUE = "SELECT region, sum(amount) AS total FROM orders GROUP BY region"


def test_a_reopened_lake_has_its_tables(tmp_path):
    with ll.open(tmp_path / "lake") as lake:
        lake.create_table("t", [{"n": 1}])
    with ll.open(str(tmp_path / "lake"), create=False, threads=1, memory_limit=500_000_000) as lake:
        assert lake.tables() == ["t"]
        assert lake.table("t").scan().records() == [{"n": 1}]


def test_a_missing_lake_is_not_created_on_request(tmp_path):
    with pytest.raises(ll.NotFoundError, match="typo"):
        ll.open(tmp_path / "typo", create=False)
    assert not (tmp_path / "typo").exists()


def test_a_read_only_lake_refuses_writes(shop):
    with ll.open(shop.uri, read_only=True) as reader:
        with pytest.raises(ll.LakeletError):
            reader.append("orders", [{"id": 3}])
        assert reader.table("orders").row_count() == 2


@pytest.mark.parametrize("option", [{"threads": 0}, {"memory_limit": -1}, {"memory_limit": "plenty"}])
def test_bad_options_are_refused(tmp_path, option):
    with pytest.raises(ll.InvalidInputError):
        ll.open(tmp_path, **option)


def test_closing_ends_calls_but_not_results(shop):
    result, table = shop.sql("SELECT count(*) AS n FROM orders"), shop.table("orders")
    shop.close()
    with pytest.raises(ll.LakeletError, match="closed"):
        shop.sql("SELECT 1")
    assert result.records() == [{"n": 2}]
    assert table.to_arrow().num_rows == 2


def test_a_table_describes_itself(shop):
    table = shop.table("orders")
    assert (table.name, table.version, table.pk, table.row_count()) == ("orders", shop.version, ("id",), 2)
    assert table.address == f"orders@v{shop.version}"
    assert table.schema == pa.schema([("id", pa.int64(), False), ("region", pa.string()), ("amount", pa.int32())])
    assert repr(table) == f"<lakelet.Table {table.address} (id BIGINT, region VARCHAR, amount INTEGER)>"


def test_a_table_never_changes(shop):
    before = shop.table("orders")
    after = shop.append("orders", [{"id": 3}])
    assert (before.row_count(), after.row_count(), before.latest().row_count()) == (2, 3, 3)
    assert shop.table("orders", version=before.version).row_count() == 2
    assert before.identity == after.identity


def test_a_table_is_read_as_of_a_time(shop):
    tomorrow = datetime.now(timezone(timedelta(hours=-8))) + timedelta(days=1)
    assert shop.table("orders", timestamp=tomorrow).row_count() == 2
    with pytest.raises(ll.NotFoundError):
        shop.table("orders", timestamp=datetime(2001, 1, 1))


def test_a_table_created_again_has_another_identity(shop):
    first = shop.table("orders").identity.table_id
    shop.drop("orders")
    assert shop.tables() == []
    assert shop.create_table("orders", [{"id": 1}]).identity.table_id != first


def test_a_scan_selects_and_filters(shop):
    table = shop.table("orders")
    assert table.scan(["region"], "amount > 20").records() == [{"region": "north"}]
    assert table.to_pandas("amount", filter="id = 2").to_dict("records") == [{"amount": 12}]
    assert set(table.to_arrow(["id"], row_ids=True).column_names) == {"id", "_row_id"}


@pytest.mark.parametrize(
    "schema", [{"id": "SMALLINT", "name": "VARCHAR"}, pa.schema({"id": pa.int16(), "name": pa.string()})]
)
def test_a_schema_decides_the_types(lake, schema):
    assert lake.create_table("empty", schema=schema).schema.types == [pa.int16(), pa.string()]
    table = lake.create_table("filled", [{"id": 1}], schema=schema, pk="id")
    assert table.schema.types == [pa.int16(), pa.string()]
    assert table.scan().records() == [{"id": 1, "name": None}]


@pytest.mark.parametrize("name", ["_row_id", "_weight", "_freshness", "_change_kind", "_file"])
def test_a_reserved_name_is_no_column(lake, name):
    with pytest.raises(ll.InvalidInputError, match=f"{name}.*reserved"):
        lake.create_table("t", [{"id": 1, name: 2}])


def test_if_not_exists_keeps_the_table(shop):
    with pytest.raises(ll.InvalidInputError, match="orders"):
        shop.create_table("orders", [{"other": 1}])
    assert shop.create_table("orders", [{"other": 1}], if_not_exists=True).row_count() == 2


def test_a_refresh_reports_each_view(shop):
    shop.create_view("revenue", REVENUE, refresh="incremental")
    shop.append("orders", [{"id": 3, "region": "north", "amount": 1}])
    start = time.monotonic()
    report = shop.refresh()
    elapsed = time.monotonic() - start
    view = report.views["revenue"]
    assert (view.mode, view.reason, view.inserted, view.deleted) == ("incremental", None, 1, 1)
    assert (report.version, report.sources, report.writes) == (shop.version, {}, [])
    assert 0 < view.seconds <= elapsed
    assert "revenue: incremental, +1 -1 rows" in str(report)
    assert shop.refresh("revenue").views["revenue"].mode == "unchanged"
    assert shop.refresh(full=True).views["revenue"].mode == "full"


def test_a_refresh_takes_its_time_from_at(shop):
    shop.create_view("stamped", "SELECT max(id) AS id, epoch(now()) AS seconds FROM orders")
    shop.refresh(at=datetime(1970, 1, 2))
    assert shop.table("stamped").scan().records() == [{"id": 2, "seconds": 86_400}]


def test_a_view_is_explained_and_verified(shop):
    shop.create_view("revenue", REVENUE)
    explanation = shop.explain("revenue")
    assert (explanation.name, explanation.refresh, explanation.mode) == ("revenue", "auto", "incremental")
    assert explanation.inputs == {"orders": shop.table("orders").version}
    assert explanation.operators[0].depth == 0
    assert "orders" in str(explanation)
    verification = shop.verify()
    assert (verification.ok, verification.differences) == (True, {})


def test_dropping_what_a_view_reads_needs_cascade(shop):
    shop.create_view("revenue", REVENUE)
    with pytest.raises(ll.InvalidInputError, match="revenue"):
        shop.drop("orders")
    assert shop.views() == ["revenue"]
    shop.drop("orders", cascade=True)
    assert (shop.tables(), shop.views()) == ([], [])


def test_store_counts_follow_a_commit(shop):
    before = shop.store_counts()
    shop.append("orders", [{"id": 3}])
    after = shop.store_counts()
    assert after.writes == before.writes + 1
    assert after.bytes_written > before.bytes_written


def test_importing_and_plain_sql_load_neither_pyarrow_nor_pandas(run_script):
    loaded = run_script("""
        import sys
        ll.open(path).sql("SELECT ?", [1])
        print(sorted({"pyarrow", "pandas"} & set(sys.modules)))
    """)
    assert loaded == "[]"


def test_a_file_uri_is_local_whatever_its_path_holds(tmp_path):
    with ll.open(f"file://{tmp_path}/x://y") as lake:
        lake.sql("CREATE TABLE t AS SELECT 1 AS n")
    with ll.open(tmp_path / "x:" / "y", create=False) as lake:
        assert lake.tables() == ["t"]
