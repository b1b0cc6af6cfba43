"""Delta Lake's own connector for Spark reads what a Delta sink writes."""

from collections import Counter

import lakelet as ll


def test_spark_reads_each_version_of_a_sink_and_its_change_feed(spark, lake, tmp_path):
    lake.sql("""CREATE TABLE t AS SELECT range % 40 AS id, (range / 4)::DECIMAL(9, 2) AS price,
        DATE '2026-01-01' + (range % 40)::INT AS day, 'é' || range % 2 AS text FROM range(80)""")
    query = """SELECT id, text, day, sum(price) AS total, day + INTERVAL 1 HOUR AS local,
        (day + INTERVAL 1 HOUR)::TIMESTAMPTZ AS moment,
        {'ids': [id, NULL]} AS deep, avg(price)::DOUBLE AS mean FROM t GROUP BY ALL UNION ALL
        SELECT NULL, text, NULL, NULL, NULL, NULL, NULL, NULL FROM t"""
    lake.create_view("v", query)
    path = str(tmp_path / "delta")
    lake.add_sink("v", ll.DeltaSink(path))
    states = []
    # Enough to pass a checkpoint.
    for number in range(12):
        lake.refresh()
        states.append(bag(lake.table("v").to_arrow()))
        lake.sql(f"DELETE FROM t WHERE id = {number}; UPDATE t SET price = price + 1 WHERE id = {number + 20}")
    assert list((tmp_path / "delta/_delta_log").glob("*.checkpoint.parquet"))

    def read(**options):
        return spark.read.format("delta").options(**options).load(path).toArrow()

    assert bag(read()) == states[-1]
    assert bag(read(versionAsOf=3)) == states[3]
    assert bag(spark.read.format("delta").load(path).where("id = 25 AND total > 1").toArrow()).total() == 1
    feed = read(readChangeFeed=True, startingVersion=0).to_pylist()
    rebuilt = Counter()
    for version, state in enumerate(states):
        for change in (row for row in feed if row["_commit_version"] == version):
            rebuilt[text_of(change)] += {"insert": 1, "delete": -1}[change["_change_type"]]
        assert rebuilt == state


def text_of(row):
    return str({name: str(value) for name, value in row.items() if not name.startswith("_")})


def bag(table):
    return Counter(map(text_of, table.to_pylist()))
