"""A join's filter on a scan drops no row that has a partner, however their threads interleave."""

from collections import Counter
from concurrent.futures import ThreadPoolExecutor

import pytest

import lakelet as ll


@pytest.mark.parametrize("probe", ["SELECT word, count(*) FROM {} GROUP BY word", "SELECT DISTINCT word FROM {}"])
@pytest.mark.parametrize("rows", ["t", "read_parquet(getvariable('file'))"])
def test_a_scan_below_an_aggregate_meets_no_half_filled_bloom_filter(tmp_path, probe, rows):
    file = str(tmp_path / "t.parquet")
    with ll.open(tmp_path / "lake", threads=2) as lake:
        lake.sql("SET VARIABLE file = ?", [file])
        lake.sql("CREATE TEMP TABLE words AS SELECT 'w' || i % 20 AS word, i AS n FROM range(100) r(i)")
        lake.sql("COPY words TO (getvariable('file'))")
        lake.sql("CREATE TABLE t AS FROM words LIMIT 0")
        lake.commit(lake.table("t").append_files([file]))
        query = f"FROM ({probe.format(rows)}) JOIN (SELECT word FROM words WHERE n % 50 = 1) USING (word)"
        # More threads than cores let a scan start between the filter's offer and its filling.
        with ThreadPoolExecutor(8) as pool:
            counts = Counter(pool.map(lambda _: len(lake.sql(query).records()), range(300)))
    assert counts == {2: 300}
