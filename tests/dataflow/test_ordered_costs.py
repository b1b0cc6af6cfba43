"""A fixed change to one group costs about the same when that group is ten times as large.

Each change leaves all but a few result rows as they are, so a refresh has to find out where its effect ends.
"""

import pytest

import lakelet as ll

SMALL_ROWS = 10_000
ROUNDS = 4
# All rows are in one group. `t` goes up in tens, with a gap after every twentieth row, and `pair` has ties.
ROW = """i AS id, 1 AS g, 10 * i + 1000 * (i // 20) AS t, i // 2 AS pair, (i * 7919 % 1009)::BIGINT AS x,
    i / 7 AS amount, if(i % 8 = 0, i, NULL) AS reading, 0 AS note,
    DATE '2000-01-01' + least(i * 200 // {rows}, 199)::INTEGER AS day"""
# Most intervals hold two points. Two in each table are open, and two more are very long.
SPAN = """i AS id, 1 AS g, 10 * i + 1000 * (i // 20) AS low,
    CASE WHEN i IN (3, 5) THEN NULL WHEN i IN (7, 9) THEN 1000000000 ELSE low + 15 END AS high"""

# `{end}` is the id after the last row, `{middle}` an id far from both ends, and `{first}` the least id.
CHANGES = {
    "append": f"INSERT INTO t SELECT {ROW} FROM range({{end}}, {{end}} + 5) r(i)",
    "prepend": f"INSERT INTO t SELECT {ROW} FROM range({{first}} - 5, {{first}}) r(i)",
    "delete_last": "DELETE FROM t WHERE id > (SELECT max(id) - 3 FROM t)",
    "insert_twin": "INSERT INTO t SELECT * REPLACE (-100 - id AS id) FROM t WHERE id = {middle}",
    "insert_zero": "INSERT INTO t SELECT * REPLACE (-100 - id AS id, t + 1 AS t, 0 AS x) FROM t WHERE id = {middle}",
    "delete": "DELETE FROM t WHERE id IN ({middle}, {middle} + 701)",
    "update": "UPDATE t SET x = (x + 500) % 1009, reading = -id WHERE id = {middle}",
    "swap": "UPDATE t SET x = x + if(id = {middle}, 5, -5) WHERE id IN ({middle}, {middle} + 1)",
    "note": "UPDATE t SET note = note + 1 WHERE id = {middle}",
    "spans": """
        UPDATE spans SET high = high + 10 WHERE id = {middle}; DELETE FROM spans WHERE id = {middle} + 40;
        INSERT INTO spans SELECT -id, g, low + 1, high + 1 FROM spans WHERE id = {middle} + 80""",
    "open_span": "INSERT INTO spans SELECT -1, 1, max(t) - 25, NULL FROM t",
}
IN_ORDER = "PARTITION BY g ORDER BY t"
POINTS = ["append", "delete", "insert_twin", "spans"]


def window(call, order=IN_ORDER):
    return f"SELECT id, note, {call} OVER ({order}) AS result FROM t"


def joined(condition, kind=""):
    return f"SELECT t.id, s.id AS span FROM t {kind} JOIN spans s ON {condition}"


def band(condition):
    return f"SELECT a.id, b.id AS other FROM t a JOIN t b ON {condition}"


# Each view stands beside the changes under which its cost is flat.
VIEWS = {
    "running_sum": (window("sum(x)"), ["append", "insert_zero", "swap", "note", "delete_last"]),
    "running_sum_of_rows": (window("sum(x)", "ORDER BY t ROWS UNBOUNDED PRECEDING"), ["append", "insert_zero", "note"]),
    "remaining_sum": (
        window("sum(x)", f"{IN_ORDER} ROWS BETWEEN CURRENT ROW AND UNBOUNDED FOLLOWING"),
        ["prepend", "insert_zero"],
    ),
    "running_count": (window("count(reading) FILTER (WHERE id > 5)", "ORDER BY t DESC"), ["prepend", "note"]),
    "running_average": (window("avg(x)", "ORDER BY pair"), ["append", "swap"]),
    "running_variance": (window("var_pop(x)"), ["append", "note"]),
    "running_max": (window("max(x)"), ["append", "update", "delete", "insert_twin"]),
    "running_min": (window("min(amount)", "ORDER BY t ROWS UNBOUNDED PRECEDING"), ["append", "delete"]),
    "running_arg_max": (window("arg_max(x, amount)"), ["append", "update", "delete"]),
    "row_number": (window("row_number()"), ["append", "note", "delete_last"]),
    "rank": (window("rank()", "ORDER BY pair"), ["append", "note"]),
    "dense_rank": (window("dense_rank()", "PARTITION BY g ORDER BY pair"), ["append", "insert_twin", "delete"]),
    "rank_with_huge_ties": (window("rank()", "ORDER BY year(day), month(day)"), ["append", "note", "delete_last"]),
    "rank_of_one_tie": (window("rank()", "ORDER BY g"), ["append", "delete"]),
    "dense_rank_with_huge_ties": (window("dense_rank()", "ORDER BY x % 3"), ["append", "update", "delete"]),
    "first_value": (window("first_value(x)"), ["append", "update", "delete"]),
    "nth_value": (window("nth_value(reading, 3 IGNORE NULLS)"), ["append", "update"]),
    "filled_forward": (window("last_value(reading IGNORE NULLS)"), ["append", "update", "delete"]),
    "filled_backward": (
        window("first_value(reading IGNORE NULLS)", f"{IN_ORDER} ROWS BETWEEN CURRENT ROW AND UNBOUNDED FOLLOWING"),
        ["append", "update", "delete"],
    ),
    "last_reading": (window("lag(reading IGNORE NULLS)"), ["append", "update", "delete"]),
    "reading_long_ago": (window("lag(if(id = 3, x, NULL) IGNORE NULLS)"), ["append", "delete"]),
    "ninety_days": (
        window("sum(x)", "ORDER BY day + to_microseconds(id) RANGE INTERVAL 90 DAYS PRECEDING"),
        ["append", "note"],
    ),
    "long_range": (window("sum(x)", f"{IN_ORDER} RANGE {{rows}} * 20 PRECEDING"), ["append", "note", "insert_zero"]),
    "long_range_max": (window("max(x)", "ORDER BY t RANGE {rows} * 20 PRECEDING"), ["append", "delete"]),
    "long_rows": (window("sum(x)", f"{IN_ORDER} ROWS {{rows}} // 3 PRECEDING"), ["append", "note"]),
    "visits": (
        f"""SELECT id, sum(starts) OVER ({IN_ORDER}) AS visit
            FROM (SELECT *, coalesce(t - lag(t) OVER ({IN_ORDER}) > 100, true)::INTEGER AS starts FROM t)""",
        ["append", "insert_zero", "delete"],
    ),
    "top_ranks": (
        "FROM t QUALIFY rank() OVER (PARTITION BY g ORDER BY pair DESC) <= 10",
        ["append", "delete", "delete_last"],
    ),
    "top_dense_ranks": (
        "FROM (SELECT id, dense_rank() OVER (ORDER BY pair DESC) AS place FROM t) WHERE place <= 10",
        ["append", "delete", "delete_last"],
    ),
    "top_with_huge_ties": ("FROM t QUALIFY rank() OVER (ORDER BY x % 2) <= 3", ["append", "update", "delete"]),
    "dense_top_with_huge_ties": (
        "SELECT id, dense_rank() OVER (PARTITION BY g ORDER BY x % 3) AS place FROM t QUALIFY place <= 2",
        ["append", "update", "delete"],
    ),
    "share_of_total": (window("x / sum(x)", "PARTITION BY g"), ["swap", "insert_zero", "note"]),
    "share_of_grand_total": (window("x / sum(x)", ""), ["swap", "insert_zero"]),
    "below_the_best": (window("x - max(x)", "PARTITION BY g"), ["append", "delete", "update"]),
    "median": ("SELECT median(amount) AS middle FROM t", ["append", "delete"]),
    "percentiles": (
        """SELECT g, quantile_cont(amount, [0.5, 0.95]) AS a, quantile_disc(t, -0.25) AS b,
                  median(DISTINCT pair) AS c, median(t) FILTER (WHERE x > 100) AS d FROM t GROUP BY g""",
        ["append", "prepend", "delete"],
    ),
    "median_with_huge_ties": ("SELECT g, median(x % 3) AS middle FROM t GROUP BY g", ["update", "delete"]),
    "mode": ("SELECT g, mode(if(id % 3 = 0, -1, id)) AS usual FROM t GROUP BY g", ["append", "delete"]),
    "point_in_interval": (joined("t BETWEEN low AND high"), POINTS),
    "point_in_interval_on_key": (joined("t.g = s.g AND low <= t AND t < high", "LEFT"), POINTS),
    "open_ends": (joined("low <= t AND (high IS NULL OR t < high)"), [*POINTS, "open_span"]),
    "coalesced_ends": (joined("t.g = s.g AND t >= low AND t < coalesce(high, 1e15::BIGINT)"), [*POINTS, "open_span"]),
    "overlap": (joined("t < high AND low < t + 12", "FULL"), POINTS),
    "overlap_of_each_pair_once": (band("a.x < b.x AND a.t <= b.t + 12 AND b.t <= a.t + 12"), ["append", "delete"]),
    "overlap_as_common_part": (joined("greatest(t, low) <= least(t + 12, high)"), POINTS),
    "overlap_as_negation": (joined("NOT (t + 12 < low OR high < t)"), POINTS),
    "band_of_a_fraction": (band("abs(a.t - b.t) <= 15.5"), ["append", "delete"]),
    "top_beside_other_calls": (
        "SELECT id, rank() OVER (ORDER BY t DESC) AS place, lag(x) OVER (ORDER BY t) AS y FROM t QUALIFY place <= 3",
        ["append", "delete"],
    ),
    "one_inequality_on_key": (joined("t.g = s.g AND t < 100 - low"), ["append", "delete", "spans"]),
    "covered": ("SELECT id FROM t SEMI JOIN spans ON t BETWEEN low AND high", POINTS),
    "uncovered": ("SELECT id FROM spans s WHERE NOT EXISTS (FROM t WHERE t.g = s.g AND t > low AND t < high)", POINTS),
    "nearest_that_matches": (joined("t.g = s.g AND t >= low AND t.id % 3 <> s.id % 3", "ASOF"), POINTS),
    "band_on_key": (band("a.g = b.g AND b.t BETWEEN a.t - 15 AND a.t + 15"), ["append", "delete", "insert_twin"]),
    "band_as_difference": (band("a.g = b.g AND abs(a.t - b.t) <= 15"), ["append", "delete", "insert_twin"]),
}


def measure(folder, rows, query, changes):
    """Gives the rows that the refreshes read after each kind of change."""
    read = dict.fromkeys(changes, 0)
    with ll.open(folder) as lake:
        lake.sql(f"CREATE TABLE t AS SELECT {ROW} FROM range({rows}) r(i)".format(rows=rows))
        lake.sql(f"CREATE TABLE spans AS SELECT {SPAN} FROM range({rows}) r(i)")
        lake.create_view("v", query.format(rows=rows), refresh="incremental")
        for number in range(ROUNDS):
            # The middle row has the same place in its visit and among the readings, whatever the size.
            places = {"end": rows + 5 * number, "first": -5 * number, "middle": rows // 5 * (number + 1) + 8}
            for offset, change in enumerate(changes):
                lake.sql(CHANGES[change].format(rows=rows, **places | {"middle": places["middle"] + 120 * offset}))
                view = lake.refresh().views["v"]
                assert view.mode == "incremental"
                read[change] += view.rows_read
                # A refresh that rereads the group fails here, before the larger table makes it slow.
                assert view.rows_read < SMALL_ROWS, change
        # DuckDB would take minutes over some joins of the larger tables.
        if rows == SMALL_ROWS and "ASOF" not in query:
            assert lake.verify().ok
    return read


@pytest.mark.parametrize("name", VIEWS)
def test_work_stays_flat_when_one_group_grows_tenfold(tmp_path, name):
    small, large = (measure(tmp_path / str(rows), rows, *VIEWS[name]) for rows in (SMALL_ROWS, 10 * SMALL_ROWS))
    for change in small:
        # A tree over ten times the rows may have one more level, and the change may lie elsewhere in its nodes.
        assert 0 < large[change] <= 2 * small[change] + 100 * ROUNDS, change
