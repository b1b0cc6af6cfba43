"""Queries for each row of the table "What each construct costs" in docs/views.md, under that row's first cell.

`constructs_tables.py` describes the tables that they read.
"""

from dataclasses import dataclass


@dataclass(frozen=True)
class Case:
    """DuckDB checks the answer by `equivalent`, if `query` would take it quadratic time, or make it fail."""

    query: str
    equivalent: str | None = None


_PAIRS = "SELECT t.id, u.id AS other FROM t"
_BY_ID = "PARTITION BY g ORDER BY id"
_BY_VALUE = "PARTITION BY g ORDER BY v"
_IN_INTERVAL = "t.id >= u.id AND t.id < u.ends"
_OVERLAP = "t.id < u.ends AND u.id < t.ends"
_BAND = "t.id BETWEEN u.id - 1 AND u.id + 1"
_ROOTS = "FROM t WHERE parent IS NULL"


def _range_join(condition: str) -> Case:
    return Case(f"{_PAIRS} JOIN u ON {condition}")


def _keyed_range_join(condition: str) -> Case:
    """DuckDB compares all pairs of a key, unless the key is hidden from it."""
    return Case(f"{_PAIRS} JOIN u ON t.g = u.g AND {condition}", f"{_PAIRS} JOIN u ON t.g - u.g = 0 AND {condition}")


def _aggregates(*calls: str) -> Case:
    return Case(f"SELECT g, {_columns(calls)} FROM t GROUP BY g")


def _windows(window: str, *calls: str) -> Case:
    return Case(f"SELECT id, {_columns(tuple(f'{call} OVER ({window})' for call in calls))} FROM t")


def _top(call: str, order: str) -> Case:
    return Case(f"SELECT id, v FROM t QUALIFY {call} OVER (PARTITION BY g ORDER BY {order}) <= 3")


def _columns(expressions: tuple[str, ...]) -> str:
    return ", ".join(f"{expression} AS c{number}" for number, expression in enumerate(expressions))


CONSTRUCTS: dict[str, dict[str, Case]] = {
    "`WHERE`, expressions, `UNION ALL`, `UNNEST`, table functions, CTEs": {
        "filter": Case("""
            WITH even AS (SELECT id, g + v AS x FROM t WHERE v % 2 = 0) FROM even UNION ALL SELECT id, -v FROM u"""),
        "unnest": Case("SELECT id, unnest(tags) AS tag FROM t"),
        "table_function": Case("SELECT id, step FROM t, range(v % 3) steps(step)"),
    },
    "Inner and outer joins on a key": {
        "inner_join": Case("SELECT id, label FROM t JOIN labels USING (g)"),
        "outer_join": Case("SELECT id, label FROM t FULL JOIN (FROM labels WHERE g % 3 < 2) USING (g)"),
    },
    "Semi and anti joins, `IN`, `NOT IN`, `EXISTS`": {
        "semi_join": Case("SELECT id FROM t SEMI JOIN u USING (g)"),
        "anti_join": Case("SELECT id FROM t ANTI JOIN u USING (g, v)"),
        "in": Case("SELECT id FROM t WHERE g IN (SELECT g FROM u) AND v NOT IN (SELECT v FROM u)"),
        "exists": Case("SELECT id FROM t WHERE EXISTS (FROM u WHERE u.g = t.g AND u.v % 5 = 0)"),
    },
    "Correlated subqueries, lateral joins": {
        "correlated": Case("SELECT id FROM t WHERE v > (SELECT avg(v) FROM u WHERE u.g = t.g)"),
        "lateral": Case(f"{_PAIRS}, LATERAL (FROM u WHERE u.g = t.g ORDER BY u.v, u.id LIMIT 1) u"),
        "correlated_list": Case("SELECT id, (SELECT count(*) FROM few WHERE list_contains(tags, k)) AS n FROM t"),
    },
    "A comparison with a scalar subquery, or a filter on `now()` or `current_date`": {
        "scalar_subquery": Case("SELECT id FROM t WHERE v > (SELECT avg(v) FROM u)"),
        "now_filter": Case("SELECT id FROM t WHERE due < now()"),
        "date_filter": Case("SELECT id FROM t WHERE due < current_date"),
    },
    "Joins on one inequality": {
        "inequality": _range_join("t.id < u.bar"),
        "keyed_inequality": _keyed_range_join("t.id < u.bar"),
    },
    "Joins on two inequalities: a point in an interval, an overlap, or a band": {
        "interval": _range_join(_IN_INTERVAL),
        "keyed_interval": _keyed_range_join(_IN_INTERVAL),
        "open_interval": Case(
            f"{_PAIRS} LEFT JOIN u ON t.id >= u.id AND (u.open_ends IS NULL OR t.id < u.open_ends)",
            f"{_PAIRS} LEFT JOIN u ON t.id >= u.id AND t.id < coalesce(u.open_ends, 1::BIGINT << 62)",
        ),
        "overlap": _range_join(_OVERLAP),
        "keyed_band": _keyed_range_join(_BAND),
        "distance": Case(f"{_PAIRS} JOIN u ON abs(t.id - u.id) <= 1", f"{_PAIRS} JOIN u ON {_BAND}"),
    },
    "`ASOF` joins": {"asof": Case(f"{_PAIRS} ASOF JOIN (FROM u WHERE v % 3 = 0) u ON t.g = u.g AND t.id >= u.id")},
    "`ASOF` joins with an extra condition": {
        "asof_condition": Case(
            f"{_PAIRS} ASOF JOIN u ON t.g = u.g AND t.id >= u.id AND (t.v + u.v) % 2 = 0",
            f"{_PAIRS} ASOF JOIN u ON t.g = u.g AND t.id >= u.id AND t.v % 2 = u.v % 2",
        ),
    },
    "Cross joins, and joins on any other condition": {
        "cross_join": Case("SELECT t.id, u.id AS other FROM (FROM t WHERE id % 500 = 0) t, u WHERE u.id % 500 = 0"),
        "other_join": Case("SELECT id, k FROM t JOIN few ON (v + k) % 3 = 0"),
    },
    "`count`, `sum`, `avg`, variance, covariance, `corr`, `DISTINCT`, `UNION`, `INTERSECT`, `EXCEPT`": {
        "totals": _aggregates(
            "count(*)", "sum(v)", "avg(v)", "var_samp(v)", "covar_pop(v, v + id % 7)", "corr(v, v + id % 7)"
        ),
        "distinct": Case("SELECT DISTINCT g, v FROM t"),
        "union": Case("SELECT g, v FROM t UNION SELECT g, v FROM u"),
        "intersect": Case("SELECT g, common FROM t INTERSECT SELECT g, common FROM u"),
        "except": Case("SELECT g, v FROM t EXCEPT SELECT g, v FROM u"),
    },
    "`count(DISTINCT …)`, `sum(DISTINCT …)`": {"distinct_totals": _aggregates("count(DISTINCT v)", "sum(DISTINCT v)")},
    "`min`, `max`, `arg_min`, `arg_max`, `first`, `last`, `DISTINCT ON`": {
        "extremes": _aggregates("min(v)", "max(v)", "arg_min(v, id)", "arg_max(v, id)"),
        "first_last": _aggregates("first(id ORDER BY v, id)", "last(id ORDER BY v, id)"),
        "distinct_on": Case("SELECT DISTINCT ON (g) g, id FROM t ORDER BY g, v, id"),
    },
    "`ORDER BY … LIMIT k`, `row_number() <= k`": {
        "limit": Case("SELECT id, v FROM t ORDER BY v, id LIMIT 10"),
        "top_rows": _top("row_number()", "v, id"),
    },
    "`rank() <= k`, `dense_rank() <= k`": {"top_ranks": _top("rank()", "v"), "top_values": _top("dense_rank()", "v")},
    "`GROUPING SETS`, `ROLLUP`, `CUBE`, `PIVOT`": {
        "grouping_sets": Case("SELECT g, v, count(*) AS n FROM t GROUP BY GROUPING SETS (g, v)"),
        "rollup": Case("SELECT g, v % 3 AS kind, sum(v) AS total FROM t GROUP BY ROLLUP (g, kind)"),
        "cube": Case("SELECT g, v % 3 AS kind, sum(v) AS total FROM t GROUP BY CUBE (g, kind)"),
        "pivot": Case("PIVOT (SELECT g, v, v % 3 AS kind FROM t) ON kind IN (0, 1, 2) USING sum(v) GROUP BY g"),
    },
    "`median`, `quantile_cont`, `quantile_disc`": {
        "quantiles": _aggregates("median(v)", "quantile_cont(v, 0.95)", "quantile_disc(v, [0.25, 0.75])::VARCHAR"),
    },
    "`mode`": {"mode": _aggregates("mode(common)")},
    "Other aggregates, such as `list` or `string_agg`": {
        "lists": _aggregates("list(v ORDER BY id)::VARCHAR", "string_agg(v, ',' ORDER BY id)"),
    },
    "Aggregates over a whole partition, such as a share of the total": {
        "share": _windows("PARTITION BY g", "v / sum(v + 1)", "max(v)"),
    },
    "Running totals, ranks, and values filled forward or back": {
        "running_totals": _windows(f"{_BY_ID} ROWS UNBOUNDED PRECEDING", "sum(v)", "count(*)", "avg(v)", "max(v)"),
        "ranks": _windows(_BY_VALUE, "rank()", "dense_rank()", "sum(id)"),
        "row_number": _windows(_BY_ID, "row_number()"),
        "filled_forward": _windows(_BY_ID, "last_value(sparse IGNORE NULLS)"),
        "filled_back": _windows(
            f"{_BY_ID} ROWS BETWEEN CURRENT ROW AND UNBOUNDED FOLLOWING", "first_value(sparse IGNORE NULLS)"
        ),
    },
    "`lag`, `lead`, and sliding `ROWS` or `RANGE` frames": {
        "lag_lead": _windows(_BY_ID, "lag(v)", "lead(v, 2)", "lag(sparse IGNORE NULLS)"),
        "rows_frame": _windows(f"{_BY_ID} ROWS BETWEEN 5 PRECEDING AND 5 FOLLOWING", "sum(v)", "min(v)"),
        # The frame holds a fixed share of a large group, so it grows with the table.
        "range_frame": _windows("PARTITION BY g ORDER BY progress RANGE 0.1::DOUBLE PRECEDING", "sum(v)", "min(v)"),
    },
    "Other frames with constant bounds, such as `GROUPS`, `EXCLUDE` or a moving `median`": {
        "groups_frame": _windows(f"{_BY_VALUE} GROUPS 2 PRECEDING", "sum(id)"),
        "exclude": _windows(f"{_BY_ID} ROWS BETWEEN 5 PRECEDING AND 5 FOLLOWING EXCLUDE CURRENT ROW", "sum(v)"),
        "moving_median": _windows(f"{_BY_ID} ROWS 20 PRECEDING", "median(v)"),
    },
    "Other windows, such as `ntile`, `percent_rank` or a running `median`": {
        "ntile": _windows(f"{_BY_VALUE}, id", "ntile(4)", "percent_rank()", "cume_dist()"),
        "running_median": _windows(_BY_ID, "median(v)"),
    },
    "Recursion that only joins, filters and projects": {
        "recursion": Case(f"""
            WITH RECURSIVE r AS (SELECT id, g {_ROOTS} UNION SELECT t.id, r.g FROM t JOIN r ON parent = r.id)
            FROM r"""),
    },
    "Other recursion, a `LIMIT` that is not constant, a `POSITIONAL JOIN` of ordered rows": {
        "other_recursion": Case(f"""
            WITH RECURSIVE r AS (
                SELECT id, g, 0 AS depth {_ROOTS}
                UNION ALL SELECT t.id, r.g, max(depth) + 1 FROM t JOIN r ON parent = r.id GROUP BY t.id, r.g)
            FROM r"""),
        "computed_limit": Case("SELECT id FROM t ORDER BY v, id LIMIT (SELECT count(*) // 10 FROM u)"),
        "positional_join": Case(
            "FROM (SELECT id FROM t ORDER BY id) POSITIONAL JOIN (SELECT id AS other FROM u ORDER BY v, id)"
        ),
    },
    "`now()` or `current_date` outside a filter": {
        "now_column": Case("SELECT id, due < now() AS is_due, due < current_date AS is_late FROM t"),
    },
}

CASES = {name: case for cases in CONSTRUCTS.values() for name, case in cases.items()}
