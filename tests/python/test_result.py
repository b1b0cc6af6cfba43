import sys
from datetime import datetime

import duckdb
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest

import lakelet as ll

EXPRESSIONS = [
    "true",
    "170141183460469231731687303715884105727::HUGEINT",
    "340282366920938463463374607431768211455::UHUGEINT",
    "1.50::DECIMAL(9, 2)",
    "'00000000-0000-0000-0000-00000000002a'::UUID",
    "'b'::ENUM('a', 'b')",
    "'[1]'::JSON",
    "'0101'::BIT",
    "INTERVAL '1 month 2 days 3 microseconds'",
    "'12:30:00-02:30'::TIMETZ",
    "'2013-01-01 05:00:00+02'::TIMESTAMPTZ",
    "'2013-01-01 05:00:00.123456'::TIMESTAMP_NS",
    "'05:00:00.123456'::TIME_NS",
    "'24:00:00'::TIME",
    "'infinity'::DATE",
    "'-infinity'::TIMESTAMP",
    "[1::HUGEINT, NULL]",
    "{'a': [2::HUGEINT], 'b': NULL::STRUCT(c INTEGER)}",
    "MAP {'k': 3::HUGEINT}",
    "union_value(n := 1)",
    "union_value(n := [1::HUGEINT])::UNION(s VARCHAR, n HUGEINT[])",
]


@pytest.mark.parametrize("expression", EXPRESSIONS)
def test_records_hold_the_values_that_duckdb_gives(lake, expression):
    query = f"SELECT {expression} AS v UNION ALL SELECT NULL ORDER BY v NULLS FIRST"
    expected = [value for (value,) in duckdb.connect().sql(query).fetchall()]
    actual = [row["v"] for row in lake.sql(query).records()]
    assert actual == expected
    assert list(map(type, actual)) == list(map(type, expected))


def test_records_lose_no_column_to_a_repeated_name(lake):
    assert lake.sql("SELECT 1 AS a, 2 AS a").records() == [{"a": 1, "a_1": 2}]


def test_a_result_is_read_many_times_and_by_other_libraries(shop):
    result = shop.sql("SELECT id FROM orders ORDER BY id")
    assert result.to_arrow() == pa.table(result) == pa.table({"id": [1, 2]})
    assert pl.DataFrame(result)["id"].to_list() == [1, 2]
    assert duckdb.connect().sql("SELECT sum(id) FROM result").fetchall() == [(3,)]
    assert repr(result) == "<lakelet.Result (id BIGINT)>"


def test_an_empty_result_keeps_its_columns(shop):
    result = shop.sql("SELECT id FROM orders WHERE id < 0")
    assert result.to_arrow().schema.types == [pa.int64()]
    assert list(result.to_pandas().columns) == ["id"]
    assert (result.records(), list(result.iter_batches())) == ([], [])


def test_batches_have_the_size_asked_for(lake):
    lake.sql("CREATE TABLE t AS FROM range(25000)")
    assert [batch.num_rows for batch in lake.table("t").scan().iter_batches()] == [10_000, 10_000, 5_000]
    assert [batch.num_rows for batch in lake.sql("FROM range(5)").iter_batches(batch_size=3)] == [3, 2]


def test_pandas_keeps_integers_exact(lake):
    frame = lake.sql(
        f"SELECT n, sum(1) OVER () AS total FROM (VALUES ({2**60 + 1}), (NULL)) t(n) ORDER BY n"
    ).to_pandas()
    assert frame["n"][0] == 2**60 + 1
    assert list(map(str, frame.dtypes)) == ["Int64", "int64"]


def test_a_null_variant_stays_null(lake):
    assert lake.sql("SELECT v::VARIANT AS v FROM (VALUES (1), (NULL)) t(v)").records() == [{"v": "1"}, {"v": None}]
    nested = "SELECT [{'v': NULL::VARIANT}, {'v': 1::VARIANT}] AS l"
    assert lake.sql(nested).records() == [{"l": [{"v": None}, {"v": "1"}]}]


NESTINGS = ["?", "[NULL, ?]", "array_value(?)", "{'a': 1, 'b': [?]}", "MAP {?: 1}", "MAP {1: ?}", "union_value(u := ?)"]
TOO_LONG = [
    f"'{number}'::{kind}" for number, kind in [(2**128 - 1, "UHUGEINT"), (10**38, "UHUGEINT"), (-(10**38), "HUGEINT")]
]


@pytest.mark.parametrize("nesting", NESTINGS)
@pytest.mark.parametrize("value", [*TOO_LONG, "to_hours(3000000)"])
def test_what_arrow_cannot_hold_is_refused(lake, value, nesting):
    result = lake.sql(f"SELECT {nesting.replace('?', value)} AS odd")
    (text,) = lake.sql(f"SELECT ({value})::VARCHAR AS t").records()[0].values()
    for read in (result.to_arrow, result.to_pandas, result.to_polars, lambda: list(result.iter_batches())):
        with pytest.raises(ll.InvalidInputError, match=f"column odd .* {text} "):
            read()


def test_the_longest_integers_that_arrow_holds(lake):
    most = 10**38 - 1
    rows = lake.sql(f"SELECT '{most}'::UHUGEINT AS u, ['{-most}'::HUGEINT] AS h").to_arrow()
    rows.validate(full=True)
    assert rows.to_pylist() == [{"u": most, "h": [-most]}]


def test_a_late_misfit_among_nulls_is_refused(lake):
    result = lake.sql(f"SELECT CASE WHEN range = 2500 THEN [{TOO_LONG[0]}] END AS odd FROM range(3000)")
    with pytest.raises(ll.InvalidInputError, match="column odd"):
        result.to_arrow()


def test_a_value_that_is_filtered_out_is_not_refused(lake):
    lake.sql(f"CREATE TABLE t AS FROM (VALUES (1, [{TOO_LONG[0]}]), (2, [7::UHUGEINT])) v(n, l)")
    assert lake.table("t").to_arrow(["l"], "n % 2 = 0").to_pylist() == [{"l": [7]}]


def test_records_keep_nanoseconds_or_refuse_them(lake, monkeypatch):
    result = lake.sql("SELECT ['1969-12-31 23:59:59.999999999'::TIMESTAMP_NS, '2024-01-01', NULL] AS moments")
    assert result.records() == [{"moments": [pd.Timestamp(-1), datetime(2024, 1, 1), None]}]
    monkeypatch.setitem(sys.modules, "pandas", None)
    with pytest.raises(ll.InvalidInputError, match=r"column moments .* 1969-12-31 23:59:59\.999999999"):
        result.records()


@pytest.mark.parametrize(
    ("value", "read"),
    [
        ("['05:00:00.000000001'::TIME_NS]", ll.Result.records),
        ("to_days(2000000000)", ll.Result.records),
        ("MAP {'infinity'::DATE: 1, '9999-12-31'::DATE: 2}", ll.Result.records),
        ("'05:00:00.000000001'::TIME_NS", ll.Result.to_pandas),
        ("'24:00:00'::TIME", ll.Result.to_pandas),
        ("'infinity'::DATE", ll.Result.to_pandas),
        ("MAP {1: {'t': '24:00:00'::TIME}}", ll.Result.to_polars),
        ("['-infinity'::TIMESTAMP_S]", ll.Result.to_polars),
        ("INTERVAL 1 DAY", ll.Result.to_polars),
        ("[union_value(n := 1)]", ll.Result.to_polars),
        ("(1, 2)", ll.Result.to_polars),
    ],
)
def test_what_python_cannot_hold_is_refused(lake, value, read):
    with pytest.raises(ll.InvalidInputError, match="column odd"):
        read(lake.sql(f"SELECT {value} AS odd"))


@pytest.mark.parametrize("kind", ["DATE", "TIMESTAMP_S", "TIMESTAMP", "TIMESTAMPTZ"])
@pytest.mark.parametrize("day", ["10000-02-29", "200001-12-31", "0044-03-15 (BC)", "100000-03-01 (BC)"])
def test_a_year_that_python_lacks_comes_as_text(lake, kind, day):
    value = f"'{day} 01:02:03'::{kind}"
    (row,) = lake.sql(f"SELECT {value} AS v").records()
    assert lake.sql(f"SELECT ?::{kind} = {value} AS same", [row["v"]]).records() == [{"same": True}]


def test_polars_takes_nested_times(lake):
    result = lake.sql("SELECT ['23:59:59'::TIME, NULL] AS l, {'at': '2024-01-31'::TIMESTAMP_S} AS s")
    assert result.to_polars().to_dicts() == result.records()


def test_polars_refuses_a_union_in_a_struct_that_is_null(lake):
    result = lake.sql("SELECT CASE WHEN range = 0 THEN {'u': union_value(n := 1)} END AS s FROM range(2)")
    with pytest.raises(ll.InvalidInputError, match=r"column s .* UNION"):
        result.to_polars()


def test_the_end_of_a_day_keeps_its_offset(lake):
    assert lake.sql("SELECT '24:00:00-02:30'::TIMETZ AS t").records() == [{"t": "24:00:00-02:30"}]


@pytest.mark.parametrize(
    ("expression", "value"),
    [
        (f"[{2**53 + 1}, NULL]", [2**53 + 1, None]),
        (f"[{{'n': {2**53 + 1}}}, {{'n': NULL}}]", [{"n": 2**53 + 1}, {"n": None}]),
        ("{'at': '1970-01-01 00:00:00.000000001'::TIMESTAMP_NS}", {"at": pd.Timestamp(1)}),
        ("(1, 2)", (1, 2)),
        (f"'{10**50}'::BIGNUM", 10**50),
        ("'0101'::BIT", "0101"),
        ("union_value(n := 1)", 1),
    ],
)
def test_pandas_keeps_nested_and_unusual_values(lake, expression, value):
    (cell,) = lake.sql(f"SELECT {expression} AS v").to_pandas()["v"]
    assert (list(cell) if isinstance(value, list) else cell) == value


def test_showing_a_streamed_result_reads_no_row(lake):
    result = lake.sql('SELECT range AS "<n>" FROM range(1000000000000)', stream=True)
    assert str(result) == "<lakelet.StreamedResult (<n> BIGINT)>"
    assert "&lt;n&gt;" in result._repr_html_()
    assert next(result.iter_records()) == {"<n>": 0}
    assert [len(frame) for frame in lake.sql("FROM range(5)", stream=True).iter_pandas(3)] == [3, 2]
