"""The format "lakelet" in Spark's readers and writers."""

from datetime import date, datetime, timezone
from decimal import Decimal

import pytest

import lakelet as ll
from harness.scripts.configurations import open_tuned


def read(spark, lake, table="t", **options):
    return spark.read.format("lakelet").options(table=table, **options).load(lake.uri)


def write(frame, lake, mode="append", **options):
    frame.write.format("lakelet").options(table="t", **options).mode(mode).save(lake.uri)


def rows(frame):
    return sorted(map(tuple, frame.collect()), key=repr)


def stored(lake, query="FROM t"):
    return sorted((tuple(record.values()) for record in lake.sql(query).records()), key=repr)


def rows_scanned(frame):
    """Runs it, and gives how many rows the data source handed to Spark."""
    frame.collect()
    scan = frame._jdf.queryExecution().executedPlan().collectLeaves().head()
    return scan.metrics().apply("numOutputRows").value()


def test_a_read_has_a_partition_for_each_split_and_stays_at_its_version(spark, lake_uri):
    with open_tuned(lake_uri, "packed_rows=0,fragment_rows=2048") as lake:
        lake.sql("CREATE TABLE t AS SELECT range AS id FROM range(6000); DELETE FROM t WHERE id % 3 = 0")
        frame = read(spark, lake)
        assert frame.rdd.getNumPartitions() == len(lake.table("t").scan().splits()) == 3
        expected = stored(lake)
        lake.sql("DELETE FROM t")
        assert rows(frame) == expected


def test_options_choose_the_version_the_branch_and_the_columns(spark, lake):
    lake.sql("CREATE TABLE t AS SELECT 1 AS id, 'a' AS text")
    lake.create_branch("trial")
    lake.sql("UPDATE t SET text = 'b'")
    with ll.open(lake.uri, branch="trial") as trial:
        trial.sql("DELETE FROM t")
    assert rows(read(spark, lake, version=1, columns="text, _row_id")) == [("a", 0)]
    assert rows(read(spark, lake, branch="trial")) == []
    assert rows(read(spark, lake, changes=True, since=1)) == [
        (1, "a", 0, "update_before", 3),
        (1, "b", 0, "update_after", 3),
    ]


@pytest.fixture
def pushdown(spark):
    spark.conf.set("spark.sql.python.filterPushdown.enabled", "true")
    yield
    spark.conf.unset("spark.sql.python.filterPushdown.enabled")


def test_the_option_filter_is_pushed_down_to_the_splits(spark, lake_uri):
    with open_tuned(lake_uri, "packed_rows=0,fragment_rows=2048") as lake:
        lake.sql("CREATE TABLE t AS SELECT range AS id FROM range(6000)")
        frame = read(spark, lake, filter="id BETWEEN 2040 AND 2050 AND id % 2 = 0")
        assert (frame.rdd.getNumPartitions(), rows_scanned(frame.select("*"))) == (2, 6)


def test_one_scan_of_a_dataframe_never_gets_the_filter_of_another(spark, lake, pushdown):
    lake.sql("CREATE TABLE t AS SELECT range AS id FROM range(10)")
    frame = read(spark, lake)
    assert rows(frame.where("id = 1").union(frame.where("id = 2"))) == [(1,), (2,)]
    assert len(frame.collect()) == 10


def test_spark_would_mix_those_up_which_is_why_single_use_exists(spark, lake, pushdown):
    """Once this fails with a new release of Spark, every read there can take Spark's filters."""
    lake.sql("CREATE TABLE t AS SELECT range AS id FROM range(10)")
    frame = read(spark, lake, single_use=True)
    assert len(frame.where("id = 1").collect()) == len(frame.collect()) == 1


def test_sparks_filters_are_pushed_down_for_a_single_use(spark, lake, pushdown):
    lake.sql("""CREATE TABLE t AS SELECT range AS id, DATE '2026-01-01' + range::INT AS day, nullif(range % 4, 0) AS n,
        $$x'$$ || range AS "the text", (range / 4)::DECIMAL(9, 2) AS price,
        TIMESTAMPTZ '2026-01-01 00:00:00+00' + to_hours(range) AS moment,
        TIMESTAMP '2026-01-01' + to_hours(range) AS local FROM range(100)""")
    for condition, count in [
        ("id >= 10 AND id < 20 AND n IS NOT NULL", 8),
        ("day <= DATE '2026-01-03' AND n NOT IN (1, 3)", 1),
        ("""`the text` IN ("x'7", "x'8") AND price = 1.75""", 1),
        ("moment < TIMESTAMP '2026-01-01 05:00:00+02:00' AND local > TIMESTAMP_NTZ '2026-01-01 00:00:00'", 2),
    ]:
        chosen = read(spark, lake, single_use=True).where(condition)
        assert (rows_scanned(chosen), len(chosen.collect())) == (count, count)


def test_a_filter_keeps_sparks_meaning_where_lakelet_compares_otherwise(spark, lake, pushdown):
    lake.sql("""CREATE TABLE t (name VARCHAR COLLATE NOCASE, size ENUM('small', 'large'), x DOUBLE);
        INSERT INTO t VALUES ('a', 'small', 'nan'), ('A', 'large', 1), ('B', 'small', 0)""")
    for condition, names in [("name != 'a' AND name < 'a' AND size >= 'large'", "AB"), ("name = 'a' AND x > 5", "a")]:
        assert [row.name for row in read(spark, lake, single_use=True).where(condition).collect()] == list(names)


def test_every_type_that_spark_can_hold_keeps_its_value(spark, lake):
    lake.sql("""CREATE TABLE t AS SELECT 255::UTINYINT AS tiny, 18446744073709551615::UBIGINT AS big,
        5::HUGEINT AS huge, 'x'::ENUM('x') AS label, TIME '01:02:03' AS clock,
        TIMESTAMP_S '2026-01-02 03:04:05' AS moment, [1, 2]::UINTEGER[2] AS pair,
        MAP {'k': [{'u': 1::USMALLINT}]} AS deep, '\\x00'::BLOB AS bytes,
        '00000000-0000-0000-0000-000000000001'::UUID AS id""")
    assert read(spark, lake).first().asDict(recursive=True) == {
        "tiny": 255,
        "big": Decimal(2**64 - 1),
        "huge": Decimal(5),
        "label": "x",
        "clock": "01:02:03.000000",
        "moment": datetime(2026, 1, 2, 3, 4, 5),
        "pair": [1, 2],
        "deep": {"k": [{"u": 1}]},
        "bytes": b"\0",
        "id": "00000000-0000-0000-0000-000000000001",
    }


@pytest.mark.parametrize(
    ("value", "options", "phrase"),
    [
        ("INTERVAL 1 MONTH", {}, "UnsupportedError: Spark has no type for the INTERVAL in the column c"),
        ("['101'::BIT]", {}, "no type for the BIT"),
        ("MAP {1: {'d': '-infinity'::DATE}}", {}, "column c: it is infinite"),
        ("TIME '24:00:00'", {}, "column c: it is 24:00:00"),
        ("1", {"since": 1, "filter": "c = 1"}, "do not go together"),
        ("TIMESTAMP_NS '2026-01-01 00:00:00.000000001'", {}, "Spark cannot hold a value of the column c"),
        ("1", {"verison": 1}, "read has no option verison[^!]*did you mean version"),
        ("'170141183460469231731687303715884105727'::HUGEINT", {}, "column c has a value that Arrow cannot hold"),
        ("1", {"table": "u"}, "NotFoundError: there is no table or view named u"),
    ],
)
def test_what_cannot_be_read_is_an_error(spark, lake, value, options, phrase):
    lake.sql(f"CREATE TABLE t AS SELECT {value} AS c")
    with pytest.raises(Exception, match=phrase):
        read(spark, lake, **options).collect()


def test_a_relative_path_is_refused(spark):
    with pytest.raises(Exception, match="the path lake is relative"):
        spark.range(1).write.format("lakelet").option("table", "t").mode("append").save("lake")


def test_a_schema_of_the_users_own_is_refused(spark, lake):
    lake.sql("CREATE TABLE t AS SELECT 0.1::DOUBLE AS x")
    with pytest.raises(Exception, match="takes no other schema"):
        spark.read.format("lakelet").schema("x float").option("table", "t").load(lake.uri).collect()


def test_a_filter_reads_other_tables_as_they_are_now(spark, lake):
    lake.sql("CREATE TABLE t AS FROM range(3); CREATE TABLE allowed AS SELECT 2 AS n")
    assert rows(read(spark, lake, filter="range IN (FROM allowed)")) == [(2,)]


def test_a_write_on_s3_creates_appends_and_overwrites_in_one_commit_each(spark, s3):
    storage = {f"storage.{name}": value for name, value in s3.options().items()}
    with ll.open(s3.new_folder()) as lake:
        write(spark.range(0, 50_000, numPartitions=3), lake, pk="id", **storage)
        write(spark.range(50_000, 50_010), lake, **storage)
        assert (lake.version, lake.table("t").pk) == (2, ("id",))
        assert stored(lake, "SELECT count(DISTINCT _row_id), sum(id) FROM t") == [(50_010, sum(range(50_010)))]
        assert read(spark, lake, **storage).count() == 50_010
        write(spark.range(2), lake, "overwrite", **storage)
        assert (lake.version, stored(lake)) == (3, [(0,), (1,)])
        assert lake.check() == []


def test_sparks_types_go_in_and_come_back(spark, lake):
    frame = spark.sql("""SELECT 1Y AS tiny, 1.5BD AS price, DATE '2026-01-02' AS day,
        TIMESTAMP '2026-01-02 03:04:05Z' AS moment, TIMESTAMP_NTZ '2026-01-02 03:04:05' AS local,
        map('k', array(struct(1 AS n), NULL)) AS deep, X'00' AS bytes, string(NULL) AS text""")
    write(frame, lake)
    assert rows(read(spark, lake)) == rows(frame)
    assert stored(lake, "SELECT day, moment FROM t") == [
        (date(2026, 1, 2), datetime(2026, 1, 2, 3, 4, 5, tzinfo=timezone.utc))
    ]
    write(frame.limit(0), lake, "overwrite")
    assert stored(lake) == []


@pytest.mark.parametrize(
    ("query", "phrase"),
    [
        ("SELECT id % 2 AS id FROM range(0, 4, 1, 4)", "duplicate key id = 0 in t"),
        ("SELECT id / 2 AS id FROM range(0, 2, 1, 2)", "InvalidInputError.*0.5"),
        ("SELECT array(parse_json('1')) AS id", "the column id has Spark's own VARIANT"),
    ],
)
def test_a_write_that_fails_anywhere_commits_nothing(spark, lake, query, phrase):
    lake.sql("CREATE TABLE t (id BIGINT PRIMARY KEY)")
    with pytest.raises(Exception, match=phrase):
        write(spark.sql(query), lake)
    assert lake.version == 1
