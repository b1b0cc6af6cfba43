import duckdb
import polars as pl
import pyarrow as pa
import pytest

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
    "'2013-01-01 05:00:00.123456789'::TIMESTAMP_NS",
    "'infinity'::DATE",
    "'-infinity'::TIMESTAMP",
    "[1::HUGEINT, NULL]",
    "{'a': [2::HUGEINT], 'b': NULL::STRUCT(c INTEGER)}",
    "MAP {'k': 3::HUGEINT}",
    "union_value(n := 1)",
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
