"""What CREATE and REFRESH MATERIALIZED VIEW report, and the settings that a tool such as dbt gives them."""

import pytest

import lakelet as ll
from harness.tuples import tuples

TOTALS = "CREATE OR REPLACE MATERIALIZED VIEW v {} AS SELECT k, sum(n) AS total FROM t GROUP BY k"


@pytest.fixture(autouse=True)
def table(lake):
    lake.sql(
        "CREATE TABLE t AS SELECT i % 2 AS k, i AS n FROM range(100) r(i); CREATE TABLE keys AS FROM range(2) r(k)"
    )


def report(runner, text):
    return [(row["name"], row["mode"], row["inserted"], row["deleted"]) for row in runner.sql(text).records()]


def test_replacing_a_view_by_itself_refreshes_it(lake):
    assert report(lake, TOTALS.format("")) == [("v", "full", 2, 0)]
    assert report(lake, TOTALS.format("")) == [("v", "unchanged", 0, 0)]
    lake.sql("INSERT INTO t VALUES (1, 5)")
    assert report(lake, TOTALS.format("")) == [("v", "incremental", 1, 1)]
    identity = lake.table("v").identity
    assert report(lake, TOTALS.format("WITH (full_refresh = true)")) == [("v", "full", 0, 0)]
    assert lake.table("v").identity == identity


def test_only_a_refresh_moves_what_the_view_reads(lake, tmp_path):
    (tmp_path / "a.csv").write_text("n\n1\n")
    lake.add_source("s", ll.FileSource(tmp_path / "*.csv"))
    lake.sql("CREATE MATERIALIZED VIEW up AS SELECT n FROM s; CREATE MATERIALIZED VIEW down AS FROM up")
    (tmp_path / "b.csv").write_text("n\n2\n")
    assert report(lake, "CREATE OR REPLACE MATERIALIZED VIEW down AS FROM up") == [("down", "unchanged", 0, 0)]
    assert report(lake, "REFRESH MATERIALIZED VIEW s") == [("s", "pulled", 1, 0)]
    assert report(lake, "REFRESH MATERIALIZED VIEW down") == [
        ("s", "unchanged", 0, 0),
        ("up", "incremental", 1, 0),
        ("down", "incremental", 1, 0),
    ]


def test_a_report_that_was_read_does_not_keep_a_transaction_from_being_replayed(lake):
    lake.sql(TOTALS.format("") + "; INSERT INTO t VALUES (1, 5)")
    transaction = lake.transaction()
    assert report(transaction, TOTALS.format("")) == [("v", "incremental", 1, 1)]
    lake.refresh()
    transaction.commit()
    assert tuples(lake.sql("FROM v")) == [(0, 2450), (1, 2505)]


@pytest.mark.parametrize(
    ("check", "row"),
    [
        ("not_null(k)", "(NULL, 1)"),
        ('unique("total")', "(0, 50)"),
        ("expression('total < 3000 OR k::VARCHAR = ''x''')", "(0, 1000)"),
        ("references(k, 'main.keys.k')", "(2, 1)"),
    ],
)
def test_checks_stay_until_they_are_given_again(lake, check, row):
    lake.sql(TOTALS.format(f"WITH (checks = (unique(k, total), {check}))"))
    lake.sql(f"INSERT INTO t VALUES {row}")
    with pytest.raises(ll.CheckError, match="the check"):
        lake.sql(TOTALS.format(""))
    assert report(lake, TOTALS.format("WITH (checks = ())"))[0][1] == "incremental"


@pytest.mark.parametrize(
    ("setting", "message"),
    [
        ("checks = (positive(k))", "expected not_null, unique, expression or references but found positive"),
        ("checks = (not_null(k) unique(k))", "expected a comma"),
        ("checks = (not_null(nope))", "nope"),
        ("checks = (not_null(k)), checks = ()", "expected each setting once"),
        ("full_refresh = 1", "expected true or false"),
    ],
)
def test_a_bad_setting_is_named(lake, setting, message):
    with pytest.raises(ll.LakeletError, match=message):
        lake.sql(TOTALS.format(f"WITH ({setting})"))
    assert lake.views() == []


def test_the_catalog_shows_a_views_settings(lake):
    lake.sql(TOTALS.format("WITH (refresh = 'incremental', shard_by = k, shards = 2)"))
    [(tags,)] = tuples(lake.sql("SELECT tags::VARCHAR FROM duckdb_views() WHERE view_name = 'v'"))
    assert tags == "{kind=materialized view, refresh=incremental, shard_by=k, shards=2}"
