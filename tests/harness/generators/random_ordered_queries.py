"""Random queries whose operators keep rows in order: windows, ranks, order statistics and joins of intervals."""

from dataclasses import replace

from harness.generators.random_expressions import QUOTIENT, SUMMABLE, Expression, comparable
from harness.generators.random_queries import one_zero, select
from harness.generators.random_windows import (
    DISTANCES,
    aggregate_call,
    calls_by_distance,
    calls_by_peers,
    calls_by_position,
    filter_clause,
    order_with_ties,
    order_without_ties,
    over,
    partition_by,
    rows_with_roles,
)

_FRACTIONS = ["0", "0.01", "0.1", "0.25", "0.333", "0.5", "0.5::DOUBLE", "0.7::DOUBLE", "0.95", "0.999", "1"]
_LIMITS = {
    "INTEGER": ("-1000000", "1000000"),
    "DOUBLE": ("'-inf'::DOUBLE", "'inf'::DOUBLE"),
    "DECIMAL(9,2)": ("-99999.99", "99999.99"),
    "DATE": ("DATE '-infinity'", "DATE '9999-12-31'"),
    "VARCHAR": ("''", "'zzz'"),
}


def _window_calls(rng, rows):
    """Equal rows may trade places, so only one order may tell them apart."""
    kinds = rng.choices(
        [calls_by_position, calls_by_peers, calls_by_distance], [4, 2, 3], k=rng.choice([1, 1, 1, 2, 3])
    )
    return [call for kind in (kinds if "id" in rows else dict.fromkeys(kinds)) for call in kind(rng, rows)]


def _with_calls(maker, rows, calls):
    kept = [column for column in rows.columns if column.text in ("n", "t", "note") or maker.rng.random() < 0.4]
    outputs = [*kept, *calls]
    return f"{select(outputs)} FROM {rows.text}", outputs, rows.joined


def _extended(rows, name, value):
    columns = [*(column for column in rows.columns if column.text != name), Expression(name, value.family)]
    items = ", ".join([*(column.text for column in columns[:-1]), f"{one_zero(value).text} AS {name}"])
    return replace(rows, text=f"(SELECT {items} FROM {rows.text})", columns=columns)


def _windows(maker, depth):
    rows = rows_with_roles(maker, depth)
    return _with_calls(maker, rows, _window_calls(maker.rng, rows))


def _stacked_windows(maker, depth):
    """The result of one window is a value, a time or a partition key of the next."""
    rng, rows = maker.rng, rows_with_roles(maker, depth)
    for _ in range(rng.choice([1, 1, 2])):
        if calls := comparable(_window_calls(rng, rows)):
            rows = _extended(rows, rng.choice("xxtg"), calls[0])
    return _with_calls(maker, rows, _window_calls(rng, rows))


def _visits(maker, depth):
    """Numbers the stretches between gaps in time."""
    rng, rows = maker.rng, rows_with_roles(maker, depth)
    time = rows["t"] if rows["t"].family in DISTANCES else rows["n"]
    partition, gap = rng.choice(["", "PARTITION BY g"]), rng.choice(DISTANCES[time.family][:4])
    window = f"{partition} ORDER BY {time.text}{', id' if 'id' in rows else ''}"
    is_near = f"{time.text} <= lag({time.text}) OVER ({window}) + {gap}"
    # Without an id any row of a tie may begin the visit, and the frame takes in all of them.
    starts = f"CASE WHEN {is_near} OR {time.text} IS NULL THEN 0 ELSE 1 END"
    rows = _extended(rows, "starts", Expression(starts, "INTEGER"))
    frame = rng.choice(["", " ROWS UNBOUNDED PRECEDING"]) if "id" in rows else ""
    rows = _extended(rows, "visit", Expression(f"sum(starts) OVER ({window}{frame})", "INTEGER"))
    if rng.random() < 0.5:
        return _with_calls(
            maker, replace(rows, columns=[c for c in rows.columns if c.text != "starts"]), [rows["visit"]]
        )
    ends = [Expression(f"{function}({time.text})", time.family) for function in ("min", "max")]
    outputs = [rows["visit"], *([rows["g"]] if partition else []), Expression("count(*)", "INTEGER"), *ends]
    return f"{select(outputs)} FROM {rows.text} GROUP BY ALL", outputs, rows.joined


def _top_with_ties(maker, depth):
    rng, rows = maker.rng, rows_with_roles(maker, depth)
    order = rng.choices([order_with_ties, order_without_ties], [5, 1])[0](rng, rows)
    rank = Expression(f"{rng.choice(['rank', 'dense_rank'])}() OVER ({partition_by(rng)} ORDER BY {order})", "INTEGER")
    count = rng.choice([1, 1, 2, 3, 5, 10, 40])
    tests = [f"{{}} <= {count}", f"{{}} < {count + 1}", f"{{}} = {count}", f"{count} >= {{}}"]
    tests += [f"{{}} BETWEEN 2 AND {count + 1}", f"{{}} <= {count} AND n <> 1"]
    test, shows_rank = rng.choices(tests, [5, 1, 1, 1, 1, 1])[0], rng.random() < 0.5
    if rng.random() < 0.35:
        ranked = _extended(rows, "place", rank)
        text, outputs, joined = _with_calls(
            maker, replace(ranked, columns=rows.columns), [ranked["place"]] * shows_rank
        )
        return f"{text} WHERE {test.format('place')}", outputs, joined
    beside = calls_by_peers(rng, rows) if rng.random() < 0.15 else []
    text, outputs, joined = _with_calls(maker, rows, [rank] * shows_rank + beside)
    return f"{text} QUALIFY {test.format(rank.text)}", outputs, joined


def _quantile_call(rng, rows, *, in_window=False):
    value = rng.choice(rows.values())
    interpolates = value.family in (*SUMMABLE, "DATE")
    function = rng.choice(["median", "quantile_disc", "quantile_cont" if interpolates else "quantile_disc"])
    sign = rng.choice(["", "", "", "-"])
    fractions = [sign + fraction for fraction in rng.choices(_FRACTIONS, k=rng.randint(1, 4))]
    is_list = rng.random() < 0.3
    arguments = value.text + (
        "" if function == "median" else f", [{', '.join(fractions)}]" if is_list else f", {fractions[0]}"
    )
    distinct = "DISTINCT " if rng.random() < 0.2 and not in_window else ""
    family = value.family if function == "quantile_disc" and not is_list else QUOTIENT
    return Expression(f"{function}({distinct}{arguments}){filter_clause(rng, rows)}", family)


def _whole_partition(maker, depth):
    rng, rows = maker.rng, rows_with_roles(maker, depth)
    calls = []
    for _ in range(rng.choice([1, 1, 2, 3])):
        partition = partition_by(rng)
        unbounded = f" ORDER BY t {rng.choice(['ROWS', 'RANGE'])} BETWEEN UNBOUNDED PRECEDING AND UNBOUNDED FOLLOWING"
        choices = [
            over(aggregate_call(rng, rows), partition + rng.choice(["", "", "", unbounded])),
            Expression(f"n / sum(n) OVER ({partition})", QUOTIENT),
            over(Expression("count(DISTINCT x)", "INTEGER"), partition),
            over(_quantile_call(rng, rows, in_window=True), partition),
        ]
        calls += rng.choices(choices, [6, 2, 1, 1])
    text, outputs, joined = _with_calls(maker, rows, calls + (_window_calls(rng, rows) if rng.random() < 0.2 else []))
    is_best = f" QUALIFY x = {rng.choice(['min', 'max'])}(x) OVER ({partition_by(rng)})"
    return text + (is_best if rng.random() < 0.15 else ""), outputs, joined


def _quantiles(maker, depth):
    rng, rows = maker.rng, rows_with_roles(maker, depth)
    keys = rng.choice([[], [rows["g"]], [rows["g"]], [rows["g"], Expression("n % 2", "INTEGER")]])
    calls = [_quantile_call(rng, rows) for _ in range(rng.randint(1, 3))]
    calls += [call for call in [aggregate_call(rng, rows)] if call.family != "rounded" and rng.random() < 0.3]
    outputs = [Expression("count(*)" if rng.random() < 0.3 else "0", "INTEGER"), *keys, *calls]
    groups = rng.choices(["{}", "ROLLUP ({})"], [6, 1])[0].format(", ".join(key.text for key in keys))
    return f"{select(outputs)} FROM {rows.text}{f' GROUP BY {groups}' if keys else ''}", outputs, rows.joined


def _mode(maker, depth):
    """Shows how often the mode occurs, and the mode itself where no other value is as frequent."""
    rng, rows = maker.rng, rows_with_roles(maker, depth)
    value, only = rng.choice(rows.values()), filter_clause(rng, rows)
    key, groups = rng.choice([("g", "GROUP BY g"), ("g", "GROUP BY g"), ("0", "")])
    modes = f"SELECT {key} AS k, mode({value.text}){only} AS m FROM {rows.text} {groups}"
    counts = f"SELECT {key} AS k, {value.text} AS m, count({value.text}){only} AS times FROM {rows.text} GROUP BY ALL"
    ties = f"SELECT *, count(*) OVER (PARTITION BY k, times) AS ties FROM ({counts})"
    outputs = [
        Expression("coalesce(times, 0)", "INTEGER"),
        Expression("a.k", rows["g"].family if groups else "INTEGER"),
        Expression("CASE WHEN ties = 1 THEN a.m END", value.family),
    ]
    joined = f"({modes}) a LEFT JOIN ({ties}) b ON a.k IS NOT DISTINCT FROM b.k AND a.m = b.m"
    return f"{select(outputs)} FROM {joined}", outputs, rows.joined


def _interval_condition(rng, family):
    """Either side, `a` or `b`, may hold the intervals, which go from `t` to `u`."""
    a, b = rng.sample("ab", 2)

    def below(low, high):
        strict = rng.choice(["", "="])
        return rng.choice([f"{low} <{strict} {high}", f"{high} >{strict} {low}"])

    def starts_by(side, time):
        start = f"{side}.t"
        forms = [below(start, time), f"({start} IS NULL OR {below(start, time)})"]
        forms += [below(f"coalesce({start}, {limits[0]})", time) for limits in [_LIMITS.get(family)] if limits]
        return rng.choices(forms, [8, 1, 1][: len(forms)])[0]

    def lasts_until(side, time):
        end = f"{side}.u"
        forms = [below(time, end), f"({end} IS NULL OR {below(time, end)})"]
        forms += [below(time, f"coalesce({end}, {limits[1]})") for limits in [_LIMITS.get(family)] if limits]
        return rng.choices(forms, [3, 1, 1][: len(forms)])[0]

    conditions = {
        f"{a}.t BETWEEN {b}.t AND {b}.u": 2,
        f"{starts_by(b, f'{a}.t')} AND {lasts_until(b, f'{a}.t')}": 5,
        f"{lasts_until(a, f'{b}.t')} AND {lasts_until(b, f'{a}.t')}": 4,
        f"{below(f'{b}.t', f'{a}.t')} AND {below(f'{a}.u', f'{b}.u')}": 1,
    }
    if family in DISTANCES:
        back, forth = rng.choices(DISTANCES[family][:4], k=2)
        low, high = rng.choices(["0", "1", "3", "10"] if family in ("DATE", "INTEGER") else DISTANCES[family][:3], k=2)
        conditions |= {
            f"{a}.t BETWEEN {b}.t {rng.choice('--+')} {back} AND {b}.t + {forth}": 2,
            f"{below(f'{b}.t', f'{a}.t + {back}')} AND {below(f'{a}.t - {forth}', f'{b}.t')}": 1,
            below(f"abs({a}.t - {b}.t)", high): 2,
            f"{a}.t - {b}.t BETWEEN {rng.choice(['-', '-', ''])}{low} AND {high}": 1,
            f"{below(f'{b}.t', f'{a}.t')} AND {below(f'{a}.t - {b}.t', high)}": 1,
        }
    return rng.choices(list(conditions), conditions.values())[0]


def _interval_join(maker, depth):
    rng, left = maker.rng, rows_with_roles(maker, depth)
    if left["t"].family not in _LIMITS:
        # DuckDB cannot run BETWEEN on lists.
        left = rows_with_roles(maker, depth, "INTEGER")
    right = rows_with_roles(maker, depth, left["t"].family)
    kinds = {"INNER": 5, "LEFT": 3, "RIGHT": 1, "FULL": 2, "SEMI": 1, "ANTI": 1, "EXISTS": 0.5, "NOT EXISTS": 0.5}
    (kind,) = rng.choices(list(kinds), kinds.values())
    conditions = [_interval_condition(rng, left["t"].family)]
    if rng.random() < 0.55:
        key = "g" if left["g"].family == right["g"].family else "n"
        conditions.append(f"a.{key} {rng.choice(['=', '=', '=', 'IS NOT DISTINCT FROM'])} b.{key}")
    if rng.random() < 0.2:
        conditions.append(rng.choice(["a.n <> b.n", "a.n <= b.n", "a.n + b.n > 1", "a.n > 0", "b.n > 0"]))
    condition = " AND ".join(rng.sample(conditions, len(conditions)))
    own, other = (
        [Expression(f"{side}.{c.text}", c.family) for c in rows.columns if c.text in ("n", "t") or rng.random() < 0.3]
        for side, rows in (("a", left), ("b", right))
    )
    if "EXISTS" in kind:
        text = f"{select(own)} FROM {left.text} a WHERE {kind} (FROM {right.text} b WHERE {condition})"
        return text, own, left.joined + right.joined
    outputs = own if kind in ("SEMI", "ANTI") else own + other
    text = f"{select(outputs)} FROM {left.text} a {kind} JOIN {right.text} b ON {condition}"
    return text, outputs, left.joined + right.joined


# These are of the same form as CONSTRUCTS.
ORDERED_CONSTRUCTS = {
    _windows: 5,
    _stacked_windows: 1,
    _visits: 0.5,
    _top_with_ties: 1.5,
    _whole_partition: 1,
    _quantiles: 1.5,
    _mode: 0.5,
    _interval_join: 3,
}
