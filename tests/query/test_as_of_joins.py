"""ASOF joins of every kind, in plain queries and in views, against their definition.

DuckDB's own answers cannot serve here: it hangs on some of these, and pairs NULLs or drops a condition in others.
"""

import operator
import random
from collections import Counter

import pytest

import lakelet as ll
from harness.tuples import tuples

COMPARISONS = {">=": operator.ge, ">": operator.gt, "<=": operator.le, "<": operator.lt}
KEYS = {
    "true": lambda a, b: True,
    "a.k = b.k": lambda a, b: a is not None and a == b,
    "a.k IS NOT DISTINCT FROM b.k": operator.eq,
}
FURTHER = {"true": lambda a, b: True, "(a.id + b.id) % 3 <> 0": lambda a, b: (a + b) % 3 != 0}


def random_rows(rng, count):
    keys = [None, *(f"a key that is too long to be inlined {n}" for n in range(rng.choice([1, 3, 40])))]
    times = rng.sample(range(100), count)
    return [(n, rng.choice(keys), None if rng.random() < 0.15 else time) for n, time in enumerate(times)]


def expected_rows(left, right, kind, comparison, key, further):
    rows = []
    for a in left:
        timed = (b for b in right if None not in (a[2], b[2]) and COMPARISONS[comparison](a[2], b[2]))
        candidates = [b for b in timed if KEYS[key](a[1], b[1]) and FURTHER[further](a[0], b[0])]
        if candidates:
            rows.append((a[0], *min(candidates, key=lambda b, time=a[2]: abs(b[2] - time))))
        elif kind in ("LEFT", "FULL"):
            rows.append((a[0], None, None, None))
    partners = {row[1] for row in rows}
    return rows + [(None, *b) for b in right if kind in ("RIGHT", "FULL") and b[0] not in partners]


@pytest.mark.parametrize("threads", [1, 4])
@pytest.mark.parametrize(("left_rows", "right_rows"), [(0, 3), (3, 0), (1, 60), (60, 60)])
def test_the_partner_is_the_nearest_row_that_meets_the_conditions(tmp_path, threads, left_rows, right_rows):
    rng = random.Random(f"{threads} {left_rows}")
    left, right = random_rows(rng, left_rows), random_rows(rng, right_rows)
    shapes = [(kind, further) for kind in ("", "LEFT") for further in FURTHER] + [("RIGHT", "true"), ("FULL", "true")]
    with ll.open(tmp_path, threads=threads) as lake:
        for name, rows in {"a": left, "b": right}.items():
            lake.sql(f"CREATE TABLE {name} (id INT, k TEXT, moment INT)")
            if rows:
                lake.sql(f"INSERT INTO {name} VALUES {', '.join(map(str, rows))}".replace("None", "NULL"))
        for kind, further in shapes:
            for key in KEYS:
                comparison = rng.choice(list(COMPARISONS))
                conditions = rng.sample([f"a.moment {comparison} b.moment", key, further], 3)
                query = f"SELECT a.id AS own, b.* FROM a ASOF {kind} JOIN b ON ({') AND ('.join(conditions)})"
                expected = Counter(expected_rows(left, right, kind, comparison, key, further))
                assert Counter(tuples(lake.sql(query))) == expected, query
                view = lake.create_view("v", query, refresh=rng.choice(["full", "incremental"]), replace=True)
                assert Counter(tuples(view)) == expected, query
                assert str(lake.verify()) == "v: ok", query


def test_joins_can_be_chained_filtered_and_written(lake):
    lake.sql("CREATE TABLE t AS SELECT i AS moment, [i % 2] AS k, [i, i]::INT[2] AS pair FROM range(6) r(i)")
    lake.sql("""CREATE TABLE found AS SELECT a.moment AS a, b.moment AS b, c.pair[1] AS c FROM t a
        ASOF JOIN t b ON a.k = b.k AND a.moment > b.moment
        ASOF LEFT JOIN t c ON b.moment > c.moment AND a.moment - c.moment > 3
        WHERE a.moment <> 2""")
    assert tuples(lake.sql("FROM found")) == [(3, 1, None), (4, 2, 0), (5, 3, 1)]


def test_a_further_condition_may_read_columns_that_the_result_lacks(lake):
    lake.sql("CREATE TABLE t AS SELECT i % 2 AS k, i AS moment, repeat('x', i) AS word FROM range(6) r(i)")
    query = """SELECT b.moment FROM t a ASOF LEFT JOIN t b
        ON a.k = b.k AND a.moment > b.moment AND len(a.word) + len(b.word) > 3"""
    assert tuples(lake.sql(query)) == [(1,), (2,), (3,), (None,), (None,), (None,)]
