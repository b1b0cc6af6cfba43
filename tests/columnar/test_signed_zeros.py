"""Parquet keeps apart the numbers that SQL calls equal, also where few distinct values invite a dictionary."""

import pyarrow.parquet as pq

import lakelet as ll


def test_only_some_row_groups_have_a_negative_zero(tmp_path, monkeypatch):
    monkeypatch.setenv("LAKELET_TUNING", "packed_rows=0,row_group_rows=2048")
    with ll.open(tmp_path / "lake") as lake:
        lake.sql("""CREATE TABLE t AS
                    SELECT (CASE WHEN i % 5000 = 1 THEN '-0.0' ELSE '0.0' END)::DOUBLE AS d, [{'f': d::FLOAT}] AS l,
                           'same' AS s FROM range(10000) r(i)""")
        counts = lake.sql("SELECT sum(signbit(d))::INT AS d, sum(signbit(l[1].f))::INT AS f FROM t WHERE s = 'same'")
        assert counts.records() == [{"d": 2, "f": 2}]
    (fragment,) = (tmp_path / "lake" / "data").glob("*.parquet")
    assert [str(value) for value in pq.read_table(fragment)["d"].to_pylist()].count("-0.0") == 2
