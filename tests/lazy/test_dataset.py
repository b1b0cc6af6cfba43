"""`Table.to_dataset` gives what a dataset of the collected table would, and reads less."""

import operator
import pickle
from datetime import date, datetime
from decimal import Decimal

import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.dataset as ds
import pytest

import lakelet as ll
from harness.edge_values import EDGES, LARGE_ROWS

COMPARISONS = [operator.eq, operator.ne, operator.lt, operator.le, operator.gt, operator.ge]


def assert_same_rows(table, filters):
    lazy, eager = table.to_dataset(), ds.dataset(table.to_arrow())
    for one in filters:
        assert lazy.to_table(["id"], one).sort_by("id") == eager.to_table(["id"], one).sort_by("id"), one


@pytest.mark.parametrize("name", EDGES)
def test_a_filter_means_what_it_means_to_pyarrow(edges, name):
    column, values = ds.field(name), edges.to_arrow([name]).column(0).combine_chunks().drop_null()
    values = values.dictionary_decode() if pa.types.is_dictionary(values.type) else values
    filters = [compare(column, value) for compare in COMPARISONS for value in values]
    filters += [pc.scalar(values[0]) < column, ~(column == values[-1]), ~(column > values[0])]
    filters += [column.is_null(), column.is_valid(), ~column.is_null(), column.is_null(nan_is_null=True)]
    filters += [(column == values[0]) | (column == values[-1]), (column == values[0]) | column.is_null()]
    for listed in (values[:0], values[:2], values[1:], pa.concat_arrays([values[:1], pa.nulls(1, values.type)])):
        filters += [column.isin(listed), ~column.isin(listed)]
    assert_same_rows(edges, filters)


def test_a_value_of_another_type_is_not_rounded_to_the_columns(edges):
    column = ds.field
    assert_same_rows(
        edges,
        [
            column("tiny") < 1000,
            column("tiny") > 0.5,
            column("single") > 0.1,
            column("single") <= 16777215.9,
            column("price") < Decimal("1.505"),
            column("price") < 10**12,
            column("day") < datetime(2024, 2, 29, 12),
            column("day") < pa.scalar(2**31 - 1, pa.date32()),
            column("second") < datetime(2024, 3, 31, 1, 0, 0, 1),
            column("moment") < pa.scalar(2**63 - 1, pa.timestamp("us")),
            column("moment") > date(2024, 3, 31),
            column("instant") > pa.scalar(1_729_990_800, pa.timestamp("s", "Europe/Berlin")),
            column("mood") == "angry",
            column("key") == "not a UUID",
            column("flag"),
            column("tiny") < column("id"),
            column("id") == pa.scalar(None, pa.int32()),
            (column("id") == 1) | (column("tiny") == 1),
            pc.if_else(column("id") > 2, column("tiny") > 0, True),
        ],
    )


@pytest.mark.parametrize(
    ("filter", "ids"),
    [
        (ds.field("id") == 300_000, [300_000]),
        (ds.field("id").isin([7, 8, 9]), [7, 9]),
        ((ds.field("day") == date(2020, 1, 2)) & pc.ends_with(ds.field("name"), "999"), [1999]),
    ],
    ids=["equal", "listed", "partly"],
)
def test_a_filter_skips_most_of_the_table(share_read, filter, ids):
    rows, share = share_read(lambda table: table.to_dataset().to_table(filter=filter))
    assert sorted(rows["id"].to_pylist()) == ids
    assert share < 0.3


def test_a_count_reads_the_narrowest_column(share_read):
    count, share = share_read(lambda table: table.to_dataset().count_rows())
    assert count == LARGE_ROWS - 1
    assert share < 0.05


def test_columns_can_be_computed_or_nested_and_filters_add_up(lake):
    dataset = lake.create_table("t", [{"id": n, "point": {"x": -n}} for n in range(5)]).to_dataset()
    assert dataset.to_table({"twice": ds.field("id") * 2}, ds.field("id") == 2).to_pylist() == [{"twice": 4}]
    assert dataset.to_table(["point.x"], ds.field("id") == 2).to_pylist() == [{"x": -2}]
    assert dataset.to_table(["id"], ds.field("point", "x") == -3).to_pylist() == [{"id": 3}]
    narrowed = dataset.filter(ds.field("id") > 1).filter(ds.field("id") < 4)
    assert narrowed.to_table(["id"], ds.field("id") != 2).to_pylist() == [{"id": 3}]
    assert narrowed.head(1, ["id"]).to_pylist() == [{"id": 2}]


def test_what_goes_round_the_scanner_fails_and_does_not_see_an_empty_table(lake):
    dataset = lake.create_table("t", [{"id": 1}]).to_dataset()
    for work in (lambda: ds.Scanner.from_dataset(dataset).to_table(), lambda: dataset.sort_by("id")):
        with pytest.raises(ll.UnsupportedError, match="through its scanner"):
            work()
    with pytest.raises(ll.UnsupportedError, match="pickled"):
        pickle.dumps(dataset)
    with pytest.raises(ll.InvalidInputError, match="filter is a str"):
        dataset.scanner(filter="id = 1")
    with pytest.raises(pa.ArrowInvalid, match="missing"):
        dataset.to_table(["missing"])
