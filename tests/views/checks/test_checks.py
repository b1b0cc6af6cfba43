"""Checks on views and sources, through the Python API."""

from datetime import date
from decimal import Decimal

import pytest

import lakelet as ll

# Each check, a row of `orders` that fails it, and what the error shows.
CASES = {
    "not null": (ll.NotNull("region"), "(-1, NULL, 5, 0)", "region = NULL"),
    "range": (ll.Range("total", 0, 1000), "(-1, 'r1', -5, -9)", "total = -5"),
    "unique": (ll.Unique("id", "region"), "(7, 'r7', 99, 0)", "2 rows of v fail"),
    "accepted": (ll.Accepted("region", [f"r{i}" for i in range(10)] + [None]), "(-1, 'x', 5, 0)", "region = 'x'"),
    "references": (ll.References("region", "regions.name"), "(-1, 'x', 5, 0)", "region = 'x'"),
    "expression": (ll.Expression("total >= refunds"), "(-1, 'r1', 5, 6)", "refunds = 6"),
}
each_case = pytest.mark.parametrize(("check", "bad_row", "shown"), CASES.values(), ids=CASES)


def fill(lake, rows=20):
    lake.sql(f"""
        CREATE TABLE regions AS SELECT 'r' || range AS name FROM range(10);
        CREATE TABLE orders AS
            SELECT range AS id, 'r' || range % 10 AS region, range % 100 AS total, 0 AS refunds FROM range({rows})
    """)


def count(lake, name):
    return lake.sql(f"SELECT count(*) AS n FROM {name}").records()[0]["n"]


@each_case
def test_a_row_that_fails_a_check_is_not_committed_until_it_is_mended(lake, check, bad_row, shown):
    fill(lake)
    lake.create_view("v", "FROM orders", checks=[check])
    lake.create_view("reader", "SELECT count(*) AS n FROM v")
    lake.sql(f"INSERT INTO orders VALUES {bad_row}, (100, 'r1', NULL, NULL)")
    version = lake.version
    for refresh in [lake.refresh, lambda: lake.refresh("reader"), lambda: lake.sql("REFRESH MATERIALIZED VIEW v")]:
        with pytest.raises(ll.CheckError, match=shown):
            refresh()
    assert lake.version == version

    lake.sql(f"DELETE FROM orders WHERE (id, region, total, refunds) IS NOT DISTINCT FROM {bad_row}")
    (outcome,) = lake.refresh().checks.values()
    assert outcome.failing_rows == 0
    assert lake.sql("FROM reader").records() == [{"n": 21}]


@each_case
def test_a_view_whose_first_rows_fail_is_not_created(lake, check, bad_row, shown):
    fill(lake)
    lake.sql(f"INSERT INTO orders VALUES {bad_row}")
    with pytest.raises(ll.CheckError, match=shown):
        lake.create_view("v", "FROM orders", checks=[check])
    assert lake.views() == []


@pytest.mark.on_disk
@each_case
def test_a_check_costs_the_change(tmp_path, check, bad_row, shown):
    def rows_read(rows):
        with ll.open(tmp_path / str(rows)) as lake:
            fill(lake, rows)
            lake.create_view("v", "FROM orders", checks=[check])
            lake.sql("INSERT INTO orders VALUES (-2, 'r3', 1, 0); DELETE FROM orders WHERE id IN (5, 500)")
            (outcome,) = lake.refresh().checks.values()
            assert next(iter(lake.refresh().checks.values())).rows_read == 0
            return outcome.rows_read

    assert 3 <= rows_read(200_000) == rows_read(2000) <= 20


def test_a_warning_counts_rows_and_stops_nothing(lake):
    fill(lake)
    lake.create_view("v", "FROM orders", checks=[ll.Unique("region", on_fail="warn")])
    lake.sql("DELETE FROM orders WHERE id >= 12")
    report = lake.refresh()
    assert report.checks["v: Unique(region)"].failing_rows == 4
    assert "v: Unique(region): 4 rows fail (warning)" in str(report)
    assert count(lake, "v") == 12


def test_a_reference_fails_when_its_target_loses_the_row(lake):
    fill(lake)
    lake.create_view("names", "FROM regions")
    lake.create_view("v", "FROM orders", checks=[ll.References("region", "names.name")])
    lake.sql("INSERT INTO regions VALUES ('new'); INSERT INTO orders VALUES (50, 'new', 1, 0)")
    assert list(lake.refresh("v").views) == ["v", "names"]
    lake.sql("DELETE FROM regions WHERE name = 'r3'")
    with pytest.raises(ll.CheckError, match="2 rows of v fail the check References"):
        lake.refresh()
    with pytest.raises(ll.InvalidInputError, match="References"):
        lake.drop("names")


def test_no_way_of_changing_a_view_gets_past_its_checks(lake, tmp_path):
    fill(lake)
    lake.create_view("v", "FROM orders", checks=[ll.Range("total", 0)])
    lake.create_branch("trial")
    with ll.open(lake.uri, branch="trial") as trial:
        trial.sql("CREATE OR REPLACE MATERIALIZED VIEW v AS FROM orders WHERE id < 1000")
    lake.sql("INSERT INTO orders VALUES (-1, 'r1', -1, 0)")
    version = lake.version
    for change in [
        lambda: lake.sql("CREATE OR REPLACE MATERIALIZED VIEW v AS FROM orders WHERE id < 500"),
        lambda: lake.merge_branch("trial"),
        lambda: lake.refresh(full=True),
        lambda: lake.sql("""
            BEGIN; DELETE FROM orders WHERE id = -1; REFRESH MATERIALIZED VIEW v;
            INSERT INTO orders VALUES (-2, 'r1', -2, 0); COMMIT
        """),
    ]:
        with pytest.raises(ll.CheckError):
            change()
    assert lake.version == version


def test_checks_are_no_views_to_a_user_and_go_with_their_subject(lake):
    fill(lake)
    lake.create_view("v", "FROM orders", checks=[ll.NotNull("id"), ll.Unique("id")])
    assert lake.views() == list(lake.status()) == list(lake.refresh().views) == ["v"]
    assert lake.history()[0].tables == ["v"]
    assert [row["name"] for row in lake.sql("SHOW TABLES").records()] == ["orders", "regions", "v"]
    assert str(lake.verify()) == "v: ok"

    lake.rename("v", "w")
    assert sorted(lake.refresh().checks) == ["w: NotNull(id)", "w: Unique(id)"]
    lake.create_view("w", "FROM orders", replace=True, checks=[ll.Unique("id")])
    assert list(lake.refresh().checks) == ["w: Unique(id)"]
    lake.drop("w")
    lake.drop("orders")
    assert lake.refresh().checks == {}
    assert lake.check() == []


def test_names_and_values_in_a_check_stay_text(lake):
    lake.sql("""CREATE TABLE t AS SELECT 'it''s' AS "a ""b"" c", DATE '2026-01-02' AS day, 1.50 AS price""")
    checks = [
        ll.Accepted('a "b" c', ["it's", "') OR true --"]),
        ll.Range("day", date(2026, 1, 1)),
        ll.Accepted("price", [Decimal("1.5")]),
        ll.Expression("price > 1 -- no discounts"),
    ]
    lake.create_view("odd ' name", "FROM t", checks=checks)
    lake.sql("INSERT INTO t VALUES ('other', '2026-01-02', 1.5)")
    with pytest.raises(ll.CheckError, match="'other'"):
        lake.refresh()


@pytest.mark.parametrize(
    ("check", "message"),
    [
        (ll.NotNull("nope"), "the check NotNull.nope. of v: .*nope"),
        (ll.NotNull("v"), "the check NotNull.v. of v: "),
        (ll.References("region", "regions"), "not a table and a column"),
        (ll.References("region", "regions.nope"), "the check References.*nope"),
        (ll.Accepted("region", [None]), "accepts no value"),
        (ll.Expression("true) OR (true"), "the check Expression"),
        (ll.Expression("nope > 0"), "the check Expression.*nope"),
        ("id", "is not a check"),
    ],
)
def test_a_check_that_makes_no_sense_is_refused(lake, check, message):
    fill(lake)
    with pytest.raises(ll.InvalidInputError, match=message):
        lake.create_view("v", "FROM orders", checks=[check])
    assert lake.views() == []


@pytest.mark.on_disk
def test_a_unique_check_of_a_source_costs_the_change(lake, tmp_path):
    (tmp_path / "files").mkdir()
    (tmp_path / "files/a.csv").write_text("id\n" + "".join(f"{i}\n" for i in range(50_000)))
    lake.add_source("s", ll.FileSource(tmp_path / "files"), checks=[ll.Unique("id"), ll.Expression("id < 1e6")])
    (tmp_path / "files/b.csv").write_text("id\n-1\n")
    assert [check.rows_read <= 2 for check in lake.refresh().checks.values()] == [True, True]
    (tmp_path / "files/c.csv").write_text("id\n77\n")
    with pytest.raises(ll.CheckError, match=r"(?s)2 rows of s fail the check Unique\(id\).*c\.csv"):
        lake.refresh()


def test_checks_are_merged_and_rolled_back_with_their_views(lake):
    fill(lake)
    lake.create_view("v", "FROM orders", checks=[ll.Unique("id")])
    lake.create_tag("before")
    lake.create_branch("trial")
    with ll.open(lake.uri, branch="trial") as trial:
        trial.create_view("v", "FROM orders", replace=True, checks=[ll.Range("total", 0)])
    lake.merge_branch("trial")
    lake.sql("INSERT INTO orders VALUES (7, 'r1', 1, 0)")
    assert list(lake.refresh().checks) == ["v: Range(total, low=0)"]

    lake.rollback("before")
    assert lake.diff(against="before") == []
    lake.sql("INSERT INTO orders VALUES (7, 'r1', -1, 0)")
    with pytest.raises(ll.CheckError, match=r"2 rows of v fail the check Unique\(id\)"):
        lake.refresh()


def test_a_refresh_does_not_slip_past_a_check_that_was_added_meanwhile(lake):
    fill(lake)
    lake.create_view("v", "FROM orders")
    transaction = lake.transaction()
    transaction.sql("INSERT INTO orders VALUES (7, 'r1', 1, 0); REFRESH MATERIALIZED VIEW v")
    lake.create_view("v", "FROM orders", replace=True, checks=[ll.Unique("id")])
    with pytest.raises(ll.CheckError):
        transaction.commit()
    assert count(lake, "v") == 20


@pytest.mark.parametrize("renamer", ["main", "trial"])
def test_a_merge_does_not_lose_a_check_to_a_rename(lake, renamer):
    fill(lake)
    lake.create_view("v", "FROM orders")
    lake.create_branch("trial")
    with ll.open(lake.uri, branch="trial") as trial:
        first, second = (lake, trial) if renamer == "main" else (trial, lake)
        first.rename("v", "w")
        second.create_view("v", "FROM orders", replace=True, checks=[ll.Unique("id")])
    with pytest.raises(ll.ConflictError, match="changed the view v"):
        lake.merge_branch("trial")
