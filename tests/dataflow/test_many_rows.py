"""Changes, groups and matches that span several vectors of 2,048 rows, several row groups and several blocks."""

import random
import re

import pytest

from harness.repetition import first_few
from harness.scripts.configurations import Configuration
from harness.scripts.runner import run_script
from harness.scripts.script import Script, Step

TUNINGS = {
    "default": "",
    "scaled": "packed_rows=700,row_group_rows=2500,fragment_rows=6000,record_bytes=20000,segment_bytes=16000,"
    "merge_fan_in=2,merge_step_bytes=8000,buffer_bytes=20000,sort_bytes=60000,image_rows=500",
}
SETUP = [
    "CREATE TABLE facts (id BIGINT PRIMARY KEY, k BIGINT, x DOUBLE, s VARCHAR, l BIGINT[])",
    # The key 0 has thousands of facts.
    "CREATE TABLE keys AS SELECT i AS k, i % 7 AS kind, 'key ' || i AS name FROM range(3000) r(i)",
    "CREATE MATERIALIZED VIEW filtered AS SELECT k, s, l FROM facts WHERE id % 3 > 0",
    "CREATE MATERIALIZED VIEW copies AS SELECT id % 2 AS odd FROM facts UNION ALL SELECT kind FROM keys",
    "CREATE MATERIALIZED VIEW joined AS SELECT id, l, name FROM facts JOIN keys ON facts.k = keys.k AND x <> kind",
    "CREATE MATERIALIZED VIEW grouped AS SELECT s, count(*) AS n, sum(x) AS x, avg(k) AS k FROM facts GROUP BY s",
    "CREATE MATERIALIZED VIEW kinds AS SELECT kind, sum(len(l)) AS n FROM filtered JOIN keys USING (k) GROUP BY kind",
    "CREATE MATERIALIZED VIEW latest AS SELECT k, max(id) AS id FROM facts GROUP BY k",
]


def insert(rng, number):
    rows, start = rng.choice([1, 2047, 2048, 2049, 4500]), number * 10_000
    return f"""INSERT INTO facts
        SELECT i, CASE WHEN i % 5 < 2 THEN 0 WHEN i % 50 > 2 THEN i * 37 % 3100 END, i % 64 / 4,
        'a string of some length ' || (i * 11 % 4001), range(i % 3) FROM range({start}, {start + rows}) r(i)"""


def edit(rng):
    chosen = f"% {rng.choice([2, 3, 17, 997])} = {rng.randrange(2)}"
    return rng.choice(
        [
            f"UPDATE facts SET x = x + 1, l = [id] WHERE id {chosen}",
            f"UPDATE facts SET k = (k * 3) % 3000, s = nullif(left(s, 26), s) WHERE id // 2 {chosen}",
            f"DELETE FROM facts WHERE id // 3 {chosen}",
            f"DELETE FROM facts WHERE id // 2500 {chosen}",
            f"UPDATE keys SET kind = (kind + 1) % 7, name = reverse(name) WHERE k {chosen}",
            f"DELETE FROM keys WHERE k // 5 {chosen} AND k > 0",
            f"INSERT INTO keys FROM keys WHERE k % 100 = {rng.randrange(2)}",
        ]
    )


@pytest.mark.parametrize("tuning", TUNINGS)
@pytest.mark.parametrize("seed", first_few(range(30), 1))
def test_views_equal_duckdb_after_large_changes(seed, tuning):
    # Changes this large would make a view choose to be recomputed.
    texts = [re.sub(r"(MATERIALIZED VIEW \w+) AS", r"\1 WITH (refresh = 'incremental') AS", text) for text in SETUP]
    rng = random.Random(seed)
    for number in range(6):
        texts += [insert(rng, number), *(edit(rng) for _ in range(rng.randint(1, 4))), ".refresh"]
    run_script(Script(f"seed {seed}", [*map(Step, texts)]), Configuration(tuning, TUNINGS[tuning]))


def test_a_running_total_and_a_share_over_one_large_partition(lake):
    rows = 200_000
    lake.sql(f"CREATE TABLE t AS SELECT range + 1 AS n FROM range({rows})")
    lake.create_view("v", "SELECT n, sum(n) OVER (ORDER BY n) AS so_far, sum(n) OVER () AS total FROM t")
    right = f"so_far = n * (n + 1) // 2 AND total = {rows * (rows + 1) // 2}"
    assert lake.sql(f"SELECT count(*) AS n FROM v WHERE {right}").records() == [{"n": rows}]
