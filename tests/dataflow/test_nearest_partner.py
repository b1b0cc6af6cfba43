"""An ASOF join with a further condition takes the nearest row that meets it.

DuckDB's plan for that reads freed memory, so the answers come from a lateral join that means the same.
"""

import random

import pytest

from harness.rows import rows_of
from harness.scripts.configurations import TINY, open_tuned


@pytest.fixture(params=["", TINY], ids=["plain", "tiny"])
def lake(request, tmp_path):
    with open_tuned(tmp_path / "lake", request.param) as opened:
        yield opened


@pytest.mark.parametrize("kind", ["", "LEFT"])
@pytest.mark.parametrize(
    "further", ["a.who <> b.who", "a.k = b.k AND a.who + b.who > 2", "a.who + b.who < year(now()) // 1000"]
)
@pytest.mark.parametrize(("comparison", "direction"), [(">=", "DESC"), ("<", "ASC")])
def test_the_partner_is_the_nearest_that_meets_the_condition(lake, kind, further, comparison, direction):
    condition = f"a.moment {comparison} b.moment AND {further}"
    lake.sql("CREATE TABLE a (moment INTEGER, k INTEGER, who INTEGER); CREATE TABLE b AS FROM a")
    query = f"SELECT a.*, b.moment AS found FROM a ASOF {kind} JOIN b ON {condition}"
    lake.create_view("v", query, refresh="incremental")
    nearest = f"SELECT b.moment FROM b WHERE {condition} ORDER BY 1 {direction} LIMIT 1"
    rng = random.Random(0)
    for number in range(4):
        for table in "ab":
            rows = ", ".join(f"({rng.choice([*range(30), 'NULL'])}, {rng.randrange(2)}, {n % 4})" for n in range(30))
            lake.sql(f"DELETE FROM {table} WHERE moment % 4 = {number}; INSERT INTO {table} VALUES {rows}")
        assert lake.refresh().views["v"].inserted > 0
        expected = lake.sql(f"FROM a {kind} JOIN LATERAL ({nearest}) found(found) ON true")
        assert sorted(rows_of(lake.sql("FROM v"))) == sorted(rows_of(expected))
