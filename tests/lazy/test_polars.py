"""`Table.scan_polars` gives what the collected table would, and reads less."""

import operator
from datetime import date, datetime, timezone
from decimal import Decimal

import polars as pl
import pytest
from polars.testing import assert_frame_equal

import lakelet as ll
from harness.edge_values import EDGES, LARGE_ROWS

COMPARISONS = [operator.eq, operator.ne, operator.lt, operator.le, operator.gt, operator.ge]


def assert_same_rows(table, predicates):
    lazy, eager = table.scan_polars(), table.scan().to_polars()
    for predicate in predicates:
        expected = sorted(eager.filter(predicate)["id"])
        assert sorted(lazy.filter(predicate).select("id").collect()["id"]) == expected, predicate


def test_the_frame_has_the_tables_types_and_rows(edges):
    eager = edges.scan().to_polars()
    assert edges.scan_polars().collect_schema() == eager.schema
    assert_frame_equal(edges.scan_polars().collect(), eager)


@pytest.mark.parametrize("name", EDGES)
def test_a_filter_means_what_it_means_to_polars(edges, name):
    column, values = pl.col(name), edges.scan([name]).to_polars().to_series().drop_nulls()
    values = values.cast(pl.String) if values.dtype == pl.Categorical else values
    literals = [pl.lit(value, values.dtype) for value in values]
    predicates = [compare(column, literal) for compare in COMPARISONS for literal in literals]
    predicates += [literals[0] < column, column.is_null(), column.is_not_null(), ~(column == literals[-1])]
    predicates += [column.is_between(literals[0], literals[-1], closed) for closed in ("both", "left", "right", "none")]
    predicates += [(column == literals[0]) | (column == literals[-1]), (column == literals[0]) | column.is_null()]
    for listed in (values[:0], values[:2], values[1:], values.extend_constant(None, 1)):
        predicates += [column.is_in(listed.implode(), nulls_equal=equal) for equal in (False, True)]
    assert_same_rows(edges, predicates)


def test_a_value_of_another_type_is_not_rounded_to_the_columns(edges):
    column = pl.col
    assert_same_rows(
        edges,
        [
            column("tiny") < 1000,
            column("tiny") > 0.5,
            column("unsigned") > -1,
            column("big") == 9007199254740992.0,
            column("single") == 0.1,
            column("single") < pl.lit(0.1, pl.Float64),
            column("single") < 16777217,
            column("price") < Decimal("1.505"),
            column("price") < 10**12,
            column("price") > 1,
            column("day") < datetime(2024, 2, 29, 12),
            column("day") < pl.lit(2**30).cast(pl.Date),
            column("second") < datetime(2024, 3, 31, 1, 0, 0, 1000),
            column("moment") > date(2024, 3, 31),
            column("nano") > datetime(2024, 3, 31, 1),
            column("instant")
            > pl.lit(datetime(2024, 10, 27, 1, tzinfo=timezone.utc)).dt.convert_time_zone("Europe/Berlin"),
            column("mood") == "angry",
            column("key") == "not a UUID",
            column("key") == "00000000-0000-0000-0000-00000000000A",
            column("flag"),
            ~column("flag"),
            column("tiny").eq_missing(None),
            column("tiny") < column("id"),
            (column("id") > 0) & column("word").str.contains("a"),
            (column("id") == 1) | (column("tiny") == 1),
            column("id") > column("id").mean(),
        ],
    )


@pytest.mark.parametrize(
    ("predicate", "ids"),
    [
        (pl.col("id") == 300_000, [300_000]),
        (pl.lit(2) > pl.col("id"), [0, 1]),
        (pl.col("id").is_in([7, 8, 9]), [7, 9]),
        ((pl.col("id") == 7) | (pl.col("id") == 9), [7, 9]),
        (pl.col("id").is_between(6, 9, closed="left"), [6, 7]),
        (pl.col("name") == "n0000123", [123]),
        ((pl.col("day") == date(2020, 1, 2)) & pl.col("name").str.ends_with("999"), [1999]),
    ],
    ids=str,
)
def test_a_filter_skips_most_of_the_table(share_read, predicate, ids):
    frame, share = share_read(lambda table: table.scan_polars().filter(predicate).collect())
    assert sorted(frame["id"]) == ids
    assert share < 0.3


def test_only_the_selected_columns_are_read(share_read):
    frame, share = share_read(lambda table: table.scan_polars().select(pl.col("day").n_unique(), pl.len()).collect())
    assert frame.row(0) == (LARGE_ROWS // 1000, LARGE_ROWS - 1)
    assert share < 0.05


def test_a_limit_stops_the_scan(share_read):
    frame, share = share_read(lambda table: table.scan_polars().head(3).collect())
    assert len(frame) == 3
    assert share < 0.3


@pytest.mark.parametrize("engine", ["in-memory", "streaming"])
def test_limits_and_filters_keep_their_order(large_lake, engine):
    with ll.open(large_lake) as lake:
        lazy, eager = lake.table("large").scan_polars(["id"]), lake.table("large").scan(["id"]).to_polars().lazy()
        for query in [
            lambda frame: frame.head(0),
            lambda frame: frame.head(150_000).tail(2),
            lambda frame: frame.head(10).filter(pl.col("id") > 5),
            lambda frame: frame.filter(pl.col("id") > 5).head(10),
            lambda frame: frame.filter(pl.col("id") < 20).top_k(2, by="id").sort("id"),
            lambda frame: frame.head(5).join(frame, on="id").sort("id"),
        ]:
            assert_frame_equal(query(lazy).collect(engine=engine), query(eager).collect())


def test_the_frame_stays_at_its_version_and_time_zone(lake):
    lake.sql("SET TimeZone = 'UTC'; CREATE TABLE t AS SELECT 1 AS id, TIMESTAMPTZ '2024-01-01 00:00:00Z' AS seen")
    lazy = lake.table("t").scan_polars()
    before = lazy.collect()
    lake.sql("DELETE FROM t; SET TimeZone = 'Asia/Tokyo'")
    assert_frame_equal(lazy.collect(), before)
    assert lake.table("t").scan_polars().collect().shape == (0, 2)


def test_drafts_and_views_can_be_scanned(lake):
    table = lake.create_table("t", [{"id": 1}])
    view = lake.create_view("doubled", "SELECT id * 2 AS twice FROM t")
    assert table.append([{"id": 2}]).scan_polars().filter(id=2).collect().rows() == [(2,)]
    assert view.scan_polars().collect().rows() == [(2,)]


def test_a_column_that_polars_has_no_type_for_can_be_left_out(lake):
    lake.sql("CREATE TABLE t AS SELECT 1 AS id, INTERVAL 1 MONTH AS span")
    with pytest.raises(ll.InvalidInputError, match=r"column span .* INTERVAL") as refusal:
        lake.table("t").scan_polars()
    assert "columns=" in refusal.value.hint
    assert lake.table("t").scan_polars(["id"]).collect().rows() == [(1,)]
