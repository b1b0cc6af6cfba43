"""Random calls of window functions that have one right answer, and the rows that they read."""

from dataclasses import dataclass

from harness.generators.random_expressions import (
    QUOTIENT,
    SUMMABLE,
    Expression,
    comparable,
    expression,
    literal,
    predicate,
)
from harness.generators.random_queries import DIRECTIONS, one_zero

# The distances between two times of each family, from short to long.
DISTANCES = {
    "INTEGER": ["0", "1", "3", "10", "90", "100000"],
    "DOUBLE": ["0", "0.25", "1.5", "20", "1e6"],
    "DECIMAL(9,2)": ["0", "0.25", "1", "20.01", "5000"],
    "DATE": [f"INTERVAL {text}" for text in ["0 DAY", "1 DAY", "36 HOUR", "7 DAY", "1 MONTH", "90 DAY", "99 YEAR"]],
}
_ROW_DISTANCES = ["0", "1", "2", "5", "17", "90", "100000"]


@dataclass(frozen=True)
class Rows:
    """A subquery whose columns have roles.

    `n` is an integer, `g` has few values, `t` is a time and `u` is of its family, and `x` is any value. No window needs
    to read `note`, and `id` is unique. The last two may be missing, and further columns may follow.
    """

    text: str
    columns: list[Expression]
    joined: int

    def __getitem__(self, name):
        return next(column for column in self.columns if column.text == name)

    def __contains__(self, name):
        return any(column.text == name for column in self.columns)

    def values(self):
        return [column for column in comparable(self.columns) if column.text not in ("note", "id")]


def rows_with_roles(maker, depth, time_family=None):
    """A column of the input that has a role's name usually gets that role."""
    rng, source = maker.rng, maker.input(depth)
    named = {column.text.split(".")[-1]: column for column in source.columns}
    usable = [column for column in comparable(source.columns) if column not in (named.get("id"), named.get("note"))]

    def pick(role, family=None):
        if role in named and family in (None, named[role].family) and rng.random() < 0.85:
            return named[role]
        return expression(rng, usable, family or rng.choice(usable).family)

    time = pick("t", time_family)
    roles = {"n": pick("n", "INTEGER"), "g": pick("g"), "t": time, "u": pick("u", time.family)}
    roles["x"] = pick(rng.choice("xyz"))
    roles |= {name: named[name] for name in ("note", "id") if name in named and rng.random() < 0.8}
    items = ", ".join(f"{one_zero(value).text} AS {role}" for role, value in roles.items())
    columns = [Expression(role, value.family) for role, value in roles.items()]
    return Rows(f"(SELECT {items} FROM {source.text}{maker.where(usable, 0.1)})", columns, source.joined)


def partition_by(rng):
    return rng.choices(["", "PARTITION BY g", "PARTITION BY g, n % 2"], [4, 5, 1])[0]


def order_with_ties(rng, rows):
    keys = [rng.choice(["t", "t", "t", "n", "x"]), *rng.choices(rows.values(), k=rng.random() < 0.2)]
    return ", ".join(getattr(key, "text", key) + _direction(rng) for key in keys)


def order_without_ties(rng, rows):
    """Rows that still tie are equal in every column."""
    rest = [rows["id"]] if "id" in rows else rng.sample(rows.columns, len(rows.columns))
    return ", ".join([order_with_ties(rng, rows), *(column.text + _direction(rng) for column in rest)])


def _direction(rng):
    return rng.choice(["", "", *DIRECTIONS])


def filter_clause(rng, rows):
    return f" FILTER (WHERE {predicate(rng, rows.values())})" if rng.random() < 0.2 else ""


def aggregate_call(rng, rows):
    """Its result does not depend on the order of the rows."""
    value = rng.choice(rows.values())
    number = rng.choice([column for column in rows.values() if column.family in SUMMABLE])
    extreme, test = rng.choice(["min", "max"]), predicate(rng, rows.values())
    chosen = f"{value.text}, id" if "id" in rows else f"{value.text}, {value.text}"
    moment = rng.choice(["var_pop", "var_samp", "stddev_pop", "stddev_samp"])
    calls = {
        (f"count({rng.choice(['*', value.text])})", "INTEGER"): 3,
        (f"sum({number.text})", number.family): 5,
        (f"avg({number.text})", QUOTIENT): 2,
        (f"{extreme}({value.text})", value.family): 5,
        (f"{rng.choice(['bool_and', 'bool_or'])}({test})", "BOOLEAN"): 1,
        (f"arg_{extreme}({chosen})", value.family): 1.5,
        (f"{moment}(n % 7)", "rounded"): 1,
        (f"{rng.choice(['covar_pop', 'covar_samp'])}(n % 7, n % 2)", "rounded"): 0.5,
    }
    ((text, family),) = rng.choices(list(calls), calls.values())
    return Expression(text + filter_clause(rng, rows), family)


def over(call, window):
    text = f"{call.text} OVER ({window})"
    # DuckDB's moments have a rounding error.
    is_rounded = call.family == "rounded"
    return Expression(f"round({text} + 0.0000001, 4)", QUOTIENT) if is_rounded else Expression(text, call.family)


def _ignore_nulls(rng):
    return rng.choice(["", " IGNORE NULLS"])


def _value_in_frame(rng, value):
    function = rng.choice(["first_value", "last_value", "nth_value"])
    place = f", {rng.choice([1, 2, 3, 20])}" if function == "nth_value" else ""
    return Expression(f"{function}({value.text}{place}{_ignore_nulls(rng)})", value.family)


def _neighbour(rng, rows):
    value = rng.choice(rows.values())
    default = rng.choice([literal(rng, value.family), literal(rng, value.family), value.text])
    arguments = [value.text, str(rng.choice([1, 1, 2, 3, 25, 1000, 0, -2])), default][: rng.randint(1, 3)]
    text = f"{rng.choice(['lag', 'lead'])}({', '.join(arguments)}{_ignore_nulls(rng)})"
    return Expression(text, value.family)


def _frame(rng, unit, distances):
    """It may lie wholly before or after the current row, and then it may be empty too."""
    before, after = [f"{d} PRECEDING" for d in reversed(distances)], [f"{d} FOLLOWING" for d in distances]
    edges = [*before, *["CURRENT ROW"] * max(1, len(distances) // 2), *after]
    first, last = (edges[place] for place in sorted(rng.choices(range(len(edges)), k=2)))
    if first.split()[-1] == last.split()[-1] and rng.random() < 0.1:
        first, last = last, first
    if unit == "RANGE":
        # At these two edges DuckDB cuts the frame by the row's place among its peers.
        first = "CURRENT ROW" if first in ("0 FOLLOWING", "INTERVAL 0 DAY FOLLOWING") else first
        last = "CURRENT ROW" if last in ("0 PRECEDING", "INTERVAL 0 DAY PRECEDING") else last
    first = "UNBOUNDED PRECEDING" if rng.random() < 0.35 else first
    last = "UNBOUNDED FOLLOWING" if rng.random() < 0.2 else last
    return f"{unit} BETWEEN {first} AND {last}"


def calls_by_position(rng, rows):
    """Equal rows may trade places, so without an id only one call may tell them apart."""
    window, calls = f"{partition_by(rng)} ORDER BY {order_without_ties(rng, rows)}", []
    for _ in range(rng.choice([1, 1, 2, 3]) if "id" in rows else 1):
        call = aggregate_call(rng, rows) if rng.random() < 0.6 else _value_in_frame(rng, rng.choice(rows.values()))
        frames = [
            _frame(rng, "ROWS", _ROW_DISTANCES),
            "ROWS UNBOUNDED PRECEDING",
            _frame(rng, "RANGE", []),
            "",
        ]
        choices = [
            over(call, f"{window} {rng.choices(frames, [7, 1, 1, 1])[0]}"),
            over(_neighbour(rng, rows), window),
            over(Expression(f"{rng.choice(['row_number', 'row_number', 'rank', 'dense_rank'])}()", "INTEGER"), window),
        ]
        calls += rng.choices(choices, [8, 3, 1.5])
    return calls


def calls_by_peers(rng, rows):
    """They give the same result for all rows that tie."""
    window, calls = f"{partition_by(rng)} ORDER BY {order_with_ties(rng, rows)}", []
    for _ in range(rng.choice([1, 1, 2, 3])):
        call, rank = aggregate_call(rng, rows), Expression(rng.choice(["rank()", "dense_rank()"]), "INTEGER")
        frame = rng.choice(["", _frame(rng, "RANGE", [])])
        calls.append(rng.choice([over(rank, window), over(call, f"{window} {frame}")]))
    return calls


def calls_by_distance(rng, rows):
    key = rows["t"] if rows["t"].family in DISTANCES else rows["n"]
    if "id" in rows and rng.random() < 0.2:
        key = rows["id"]
    # No offset leads away from NaN or infinity, and DuckDB then cuts the frame by the row's place among its peers.
    finite = f"if(isfinite({key.text}), {key.text}, NULL)" if key.family == "DOUBLE" else key.text
    order = finite + ("::TIMESTAMP" if key.family == "DATE" and rng.random() < 0.5 else "") + _direction(rng)
    window, calls = f"{partition_by(rng)} ORDER BY {order}", []
    for _ in range(rng.choice([1, 1, 2, 3])):
        # Of rows that tie, any may come first, and only their key is the same.
        value = rng.choice(rows.values()) if key.text == "id" else Expression(finite, key.family)
        call = _value_in_frame(rng, value) if rng.random() < 0.2 else aggregate_call(rng, rows)
        calls.append(over(call, f"{window} {_frame(rng, 'RANGE', DISTANCES[key.family])}"))
    return calls
