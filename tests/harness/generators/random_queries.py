"""Random queries. To cover another construct, write a function like those below and add it to CONSTRUCTS."""

import itertools
from dataclasses import dataclass, replace

from harness.generators.random_expressions import (
    QUOTIENT,
    SUMMABLE,
    Expression,
    comparable,
    expression,
    literal,
    predicate,
)

# A query's rows grow with the power of this.
_MOST_JOINED = 4
DIRECTIONS = ["", " DESC", " NULLS FIRST", " DESC NULLS FIRST"]
_RANGE_OFFSETS = {
    "INTEGER": ["1", "3"],
    "DOUBLE": ["0.25", "1.5"],
    "DECIMAL(9,2)": ["0.25", "1"],
    "DATE": ["INTERVAL 1 DAY", "INTERVAL 1 MONTH"],
}


@dataclass(frozen=True)
class Relation:
    """What can follow FROM: a name, or a query in parentheses. `joined` counts the tables multiplied in it."""

    text: str
    columns: list[Expression]
    joined: int = 1


class QueryMaker:
    def __init__(self, rng, relations, constructs, most_joined=_MOST_JOINED):
        self.rng = rng
        self._constructs = constructs
        self._most_joined = most_joined
        self._relations = relations
        self._numbers = itertools.count(1)

    def query(self, depth):
        while True:
            (construct,) = self.rng.choices(list(self._constructs), self._constructs.values())
            text, outputs, joined = construct(self, depth - 1)
            if joined <= self._most_joined:
                columns = [Expression(f"c{index}", output.family) for index, output in enumerate(outputs)]
                return Relation(f"({text})", columns, joined)

    def input(self, depth):
        nests = depth > 0 and self.rng.random() < 0.6
        return self.aliased(self.query(depth) if nests else self.rng.choice(self._relations))

    def aliased(self, relation):
        alias = self.new_name()
        columns = [Expression(f"{alias}.{column.text}", column.family) for column in relation.columns]
        return Relation(f"{relation.text} {alias}", columns, relation.joined)

    def new_name(self):
        return f"r{next(self._numbers)}"

    def outputs(self, columns):
        """The first is an integer, so that any two relations can be joined."""
        families = [column.family for column in self.rng.choices(columns, k=self.rng.randint(0, 3))]
        return [expression(self.rng, columns, family) for family in ["INTEGER", *families]]

    def where(self, columns, chance=0.3):
        return f" WHERE {predicate(self.rng, columns)}" if self.rng.random() < chance else ""

    def condition(self, left, right):
        """Compares an expression over each list of columns."""
        shared = [a.family for a in comparable(left) for b in right if a.family == b.family]
        family = self.rng.choice(shared or ["INTEGER"])
        comparison = self.rng.choice(["="] * 7 + ["IS NOT DISTINCT FROM", "<", ">=", "<>"])
        return f"({expression(self.rng, left, family).text} {comparison} {expression(self.rng, right, family).text})"


def select(outputs):
    return "SELECT " + ", ".join(f"{output.text} AS c{index}" for index, output in enumerate(outputs))


def one_zero(key):
    """Either of 0.0 and -0.0 may stand for their group."""
    return Expression(f"({key.text} + 0.0)", key.family) if key.family == "DOUBLE" else key


def _filter_and_project(maker, depth):
    source = maker.input(depth)
    outputs = maker.outputs(source.columns)
    return f"{select(outputs)} FROM {source.text}{maker.where(source.columns, 0.7)}", outputs, source.joined


def _join(maker, depth, kind="JOIN"):
    inputs = [maker.input(depth) for _ in range(maker.rng.choice([2, 2, 2, 3, 3, 4]))]
    text, columns = inputs[0].text, inputs[0].columns
    for right in inputs[1:]:
        if kind == "JOIN" and maker.rng.random() < 0.08:
            text += f" CROSS JOIN {right.text}"
        else:
            conditions = [maker.condition(columns, right.columns) for _ in range(maker.rng.choice([1, 1, 1, 2]))]
            text += f" {kind} {right.text} ON {maker.rng.choice([' AND ', ' AND ', ' OR ']).join(conditions)}"
        columns = columns + right.columns
    outputs = maker.outputs(columns)
    return f"{select(outputs)} FROM {text}{maker.where(columns)}", outputs, sum(i.joined for i in inputs)


def _outer_join(maker, depth):
    return _join(maker, depth, maker.rng.choice(["LEFT JOIN", "RIGHT JOIN", "FULL JOIN"]))


def _aggregate_call(rng, columns, functions):
    function = rng.choice(functions)
    family = rng.choice([column.family for column in columns if column.family in SUMMABLE])
    argument = expression(rng, columns, family).text
    if function == "count":
        argument, family = rng.choice(["*", rng.choice(columns).text]), "INTEGER"
    only = f" FILTER (WHERE {predicate(rng, columns)})" if rng.random() < 0.2 else ""
    call = Expression(f"{function}({argument}){only}", QUOTIENT if function == "avg" else family)
    return one_zero(call) if function in ("min", "max") else call


def _aggregate(maker, depth, functions=("count", "sum", "sum", "avg")):
    rng, source = maker.rng, maker.input(depth)
    chosen = rng.choices(comparable(source.columns), k=rng.choice([0, 1, 1, 1, 2]))
    keys = [expression(rng, source.columns, column.family) for column in chosen]
    calls = [_aggregate_call(rng, source.columns, functions) for _ in range(rng.randint(1, 3))]
    outputs = [*map(one_zero, keys), *calls]
    if not any(output.family == "INTEGER" for output in outputs):
        outputs.append(Expression("count(*)", "INTEGER"))
    text = f"{select(outputs)} FROM {source.text}{maker.where(source.columns)}"
    text += f" GROUP BY {', '.join(key.text for key in keys)}" if keys else ""
    text += f" HAVING {predicate(rng, [*calls, Expression('count(*)', 'INTEGER')])}" if rng.random() < 0.25 else ""
    return text, outputs, source.joined


def _extremes(maker, depth):
    return _aggregate(maker, depth, ("min", "max", "count"))


def _union_all(maker, depth):
    inputs = [maker.input(depth) for _ in range(maker.rng.randint(2, 3))]
    outputs = maker.outputs(comparable(inputs[0].columns))
    branches = [
        f"{select([expression(maker.rng, source.columns, output.family) for output in outputs])} "
        f"FROM {source.text}{maker.where(source.columns)}"
        for source in inputs
    ]
    return " UNION ALL ".join(branches), outputs, max(source.joined for source in inputs)


def _join_with_values(maker, depth):
    source = maker.input(depth)
    families = ["INTEGER", maker.rng.choice(comparable(source.columns)).family]
    rows = ", ".join(f"({', '.join(literal(maker.rng, family) for family in families)})" for _ in range(3))
    columns = [Expression(f"col{index}", family) for index, family in enumerate(families)]
    values = maker.aliased(Relation(f"(VALUES {rows})", columns))
    outputs = maker.outputs(source.columns + values.columns)
    condition = maker.condition(source.columns, values.columns)
    return f"{select(outputs)} FROM {source.text} JOIN {values.text} ON {condition}", outputs, source.joined


def _cte_used_twice(maker, depth):
    body, name = maker.query(max(depth, 1)), maker.new_name()
    left, right = (maker.aliased(Relation(name, body.columns)) for _ in range(2))
    outputs = maker.outputs(left.columns + right.columns)
    text = (
        f"WITH {name} AS {maker.rng.choice(['', 'MATERIALIZED '])}{body.text} {select(outputs)} "
        f"FROM {left.text} JOIN {right.text} ON {maker.condition(left.columns, right.columns)}"
    )
    return text, outputs, 2 * body.joined


def _distinct(maker, depth):
    source = maker.input(depth)
    outputs = [one_zero(output) for output in maker.outputs(source.columns)]
    return f"{select(outputs).replace('SELECT', 'SELECT DISTINCT', 1)} FROM {source.text}", outputs, 1


def _subquery_test(maker, outer, inner):
    """A predicate on the outer row that asks a subquery, which is often correlated."""
    rng = maker.rng
    correlation = [maker.condition(outer.columns, inner.columns) for _ in range(rng.choice([0, 1, 1, 2]))]
    rest = f"FROM {inner.text}" + (f" WHERE {' AND '.join(correlation)}" if correlation else "")
    own, other = (expression(rng, side.columns, "INTEGER").text for side in (outer, inner))
    comparison = rng.choice(["=", "<", "<=", ">", ">=", "<>"])
    return rng.choice(
        [
            f"{rng.choice(['EXISTS', 'NOT EXISTS'])} ({rest})",
            f"{own} {rng.choice(['IN', 'NOT IN'])} (SELECT {other} {rest})",
            f"{own} {comparison} {rng.choice(['ANY', 'ALL'])} (SELECT {other} {rest})",
            f"{own} {comparison} (SELECT {rng.choice(['min', 'max', 'sum', 'count'])}({other}) {rest})",
        ]
    )


def _subquery(maker, depth):
    outer, inner = maker.input(depth), maker.input(0)
    outputs, test = maker.outputs(outer.columns), _subquery_test(maker, outer, inner)
    if maker.rng.random() < 0.4:
        outputs, test = [*outputs, Expression(f"({test})", "BOOLEAN")], "true"
    return f"{select(outputs)} FROM {outer.text} WHERE {test}", outputs, outer.joined


def _lateral_join(maker, depth):
    rng, outer, inner, name = maker.rng, maker.input(depth), maker.input(0), maker.new_name()
    item = expression(rng, inner.columns, "INTEGER").text
    rest = f"FROM {inner.text} WHERE {maker.condition(outer.columns, inner.columns)}"
    subquery = rng.choice(
        [f"SELECT {item} {rest}", f"SELECT sum({item}) {rest}", f"SELECT {item} AS item {rest} ORDER BY item LIMIT 2"]
    )
    outputs = [*maker.outputs(outer.columns), Expression(f"{name}.item", "INTEGER")]
    joined = f"{outer.text} {rng.choice(['', 'LEFT '])}JOIN LATERAL ({subquery}) {name}(item) ON true"
    return f"{select(outputs)} FROM {joined}", outputs, outer.joined + inner.joined


def _semi_join(maker, depth):
    left, right = maker.input(depth), maker.input(depth)
    outputs, kind = maker.outputs(left.columns), maker.rng.choice(["SEMI", "ANTI"])
    conditions = [maker.condition(left.columns, right.columns) for _ in range(maker.rng.randint(1, 2))]
    text = f"{select(outputs)} FROM {left.text} {kind} JOIN {right.text} ON {' AND '.join(conditions)}"
    return text, outputs, left.joined + right.joined


def _as_of_join(maker, depth):
    """Of the right side it shows only the time, since any row of a tie may be the partner.

    DuckDB can hang in a full one, and crash in one with a further condition.
    """
    rng, left, right = maker.rng, maker.input(depth), maker.input(depth)
    own, other = (expression(rng, side.columns, "INTEGER") for side in (left, right))
    times = [rng.choice([c for c in side.columns if c.family == "INTEGER"]) for side in (left, right)]
    condition = f"{times[0].text} {rng.choice(['>=', '>', '<=', '<'])} {times[1].text}"
    condition += f" AND {own.text} = {other.text}" if rng.random() < 0.6 and "." in own.text + other.text else ""
    outputs = [*maker.outputs(left.columns), times[1]]
    # DuckDB's ASOF JOIN sometimes finds a partner for a NULL time.
    timed = f"(FROM {left.text} WHERE {times[0].text} IS NOT NULL) {left.text.split()[-1]}"
    text = f"{select(outputs)} FROM {timed} ASOF {rng.choice(['', 'LEFT '])}JOIN {right.text} ON {condition}"
    return text, outputs, left.joined + right.joined


def _ordered_rows(maker, depth):
    """A query whose rows are all alike where they tie, its columns, and an ORDER BY of them all."""
    source = maker.input(depth)
    outputs = [one_zero(output) for output in maker.outputs(comparable(source.columns))]
    columns = [Expression(f"c{index}", output.family) for index, output in enumerate(outputs)]
    order = ", ".join(c.text + maker.rng.choice(DIRECTIONS) for c in maker.rng.sample(columns, len(columns)))
    return source, f"({select(outputs)} FROM {source.text})", columns, order


def _first_rows(maker, depth):
    rng = maker.rng
    source, rows, columns, order = _ordered_rows(maker, depth)
    key, count = rng.choice(columns).text, rng.randint(1, 4)
    text = rng.choice(
        [
            f"FROM {rows} ORDER BY {order} LIMIT {count} OFFSET {rng.choice([0, 0, 1, 3])}",
            f"SELECT DISTINCT ON ({key}) * FROM {rows} ORDER BY {order}",
            f"FROM {rows} QUALIFY row_number() OVER (PARTITION BY {key} ORDER BY {order}) {rng.choice('=<')} {count}",
        ]
    )
    return text, columns, source.joined


def _window(maker, depth):
    rng = maker.rng
    source, rows, columns, order = _ordered_rows(maker, depth)
    over = f"{rng.choice(['', f'PARTITION BY {rng.choice(columns).text}'])} ORDER BY {order}"
    first, last = sorted(rng.choices(range(-2, 3), k=2))
    edges = [f"{abs(n)} {'PRECEDING' if n < 0 else 'FOLLOWING'}" if n else "CURRENT ROW" for n in (first, last)]
    calls = [
        f"{rng.choice(['rank', 'dense_rank', 'row_number'])}() OVER ({over})",
        f"{rng.choice(['lag', 'lead'])}(c0, {rng.randint(1, 3)}) OVER ({over})",
        f"{rng.choice(['sum', 'min', 'first_value'])}(c0) OVER ({over} ROWS BETWEEN {edges[0]} AND {edges[1]})",
        f"sum(c0) OVER ({over})",
        f"count(*) OVER (PARTITION BY {rng.choice(columns).text} ORDER BY c0 RANGE 1 PRECEDING)",
    ]
    # Equal rows may trade places, so only one call may tell them apart.
    outputs = [*columns, *(Expression(call, "INTEGER") for call in [rng.choice(calls), *calls[3 : rng.randint(3, 5)]])]
    return f"{select(outputs)} FROM {rows}", outputs, source.joined


def _frame_of_peers(maker, depth):
    rng = maker.rng
    source, rows, columns, _ = _ordered_rows(maker, depth)
    key = rng.choice(columns)
    unit = "RANGE" if key.family in _RANGE_OFFSETS and rng.random() < 0.6 else "GROUPS"
    offsets = _RANGE_OFFSETS[key.family] if unit == "RANGE" else ["1", "2"]
    edges = [*(f"{n} PRECEDING" for n in reversed(offsets)), "CURRENT ROW", *(f"{n} FOLLOWING" for n in offsets)]
    first, last = sorted(rng.choices(range(len(edges)), k=2))
    if key.family == "DOUBLE" and unit == "RANGE":
        # No offset leads away from NaN or infinity, and DuckDB then cuts the frame by the row's place among its peers.
        first, last = min(first, len(offsets)), max(last, len(offsets))
    over = (
        f"{rng.choice(['', '', f'PARTITION BY {rng.choice(columns).text}'])} "
        f"ORDER BY {key.text}{rng.choice(DIRECTIONS)} {unit} BETWEEN {edges[first]} AND {edges[last]}"
        f"{rng.choice(['', '', '', ' EXCLUDE CURRENT ROW', ' EXCLUDE GROUP', ' EXCLUDE TIES'])}"
    )
    outputs = [*columns, *(Expression(f"{call} OVER ({over})", "INTEGER") for call in ("sum(c0)", "count(c0)"))]
    return f"{select(outputs)} FROM {rows}", outputs, source.joined


def _other_aggregates(maker, depth):
    rng = maker.rng
    source, rows, columns, order = _ordered_rows(maker, depth)
    key, value = rng.choice(columns), rng.choice(columns)
    calls = [
        Expression(f"count(DISTINCT {value.text})", "INTEGER"),
        Expression("sum(DISTINCT c0) FILTER (WHERE c0 <> 2)", "INTEGER"),
        Expression("quantile_disc(c0, 0.5)", "INTEGER"),
        Expression(f"first({value.text} ORDER BY {order})", value.family),
        Expression(f"list(c0::INTEGER ORDER BY {order})", "INTEGER[]"),
        Expression("round(var_samp(c0) + 0.0000001, 4)", QUOTIENT),
        Expression("round(covar_pop(c0, c0 % 2) + 0.0000001, 4)", QUOTIENT),
    ]
    outputs = [Expression("count(*)", "INTEGER"), *rng.sample(calls, 2)]
    groups = rng.choice([None, key.text, f"ROLLUP ({key.text})", f"CUBE ({key.text}, c0 % 2)"])
    outputs += [key, Expression(f"grouping({key.text})", "INTEGER")] if groups else []
    return f"{select(outputs)} FROM {rows}{f' GROUP BY {groups}' if groups else ''}", outputs, source.joined


def _set_operation(maker, depth):
    inputs = [maker.input(depth) for _ in range(2)]
    outputs = maker.outputs(comparable(inputs[0].columns))[:2]
    left, right = (
        f"{select([one_zero(expression(maker.rng, side.columns, o.family)) for o in outputs])} FROM {side.text}"
        for side in inputs
    )
    operation = maker.rng.choice(["UNION", "INTERSECT", "INTERSECT ALL", "EXCEPT", "EXCEPT ALL"])
    return f"{left} {operation} {right}", outputs, max(source.joined for source in inputs)


def _unnest(maker, depth):
    source = maker.input(depth)
    items = ", ".join(expression(maker.rng, source.columns, "INTEGER").text for _ in range(2))
    if maker.rng.random() < 0.5:
        outputs = [*maker.outputs(source.columns), Expression(f"unnest([{items}])", "INTEGER")]
        return f"{select(outputs)} FROM {source.text}", outputs, source.joined + 1
    name = maker.new_name()
    outputs = [*maker.outputs(source.columns), Expression(f"{name}.item", "INTEGER")]
    return (
        f"{select(outputs)} FROM {source.text}, unnest([{items}]) {name}(item)",
        outputs,
        source.joined + 1,
    )


def _reachable(maker, depth):
    """Follows edges between a few numbers, which are bound to form cycles."""
    rng, edges, name = maker.rng, maker.input(depth), maker.new_name()
    apart = ""
    if not edges.text.startswith("t"):
        # DuckDB cannot run an ASOF JOIN inside a recursion, and any query or view may have one.
        apart = f"{name}_edges AS MATERIALIZED (FROM {edges.text}), "
        edges = replace(edges, text=f"{name}_edges {edges.text.split()[-1]}")
    start, end = (f"({expression(rng, edges.columns, 'INTEGER').text} % 5)::BIGINT" for _ in range(2))
    union, depth_step = rng.choice([("UNION", "0"), ("UNION", "0"), ("UNION ALL", "1")])
    text = (
        f"WITH RECURSIVE {apart}{name}(c0, c1, c2) AS "
        f"(SELECT {start}, {end}, 0 FROM {edges.text}{maker.where(edges.columns)} "
        f"{union} SELECT {name}.c0, {end}, {name}.c2 + {depth_step} FROM {name} JOIN {edges.text} "
        f"ON {name}.c1 = {start} WHERE {name}.c2 < 2) FROM {name}"
    )
    return text, [Expression(f"c{index}", "INTEGER") for index in range(3)], 3 * edges.joined


# Each gives its text, output expressions, and how many tables it multiplies. Beside it: how often it is chosen.
CONSTRUCTS = {
    _filter_and_project: 2,
    _join: 5,
    _aggregate: 4,
    _union_all: 1,
    _join_with_values: 1,
    _cte_used_twice: 1,
    _outer_join: 4,
    _extremes: 2,
    _distinct: 1,
    _subquery: 5,
    _semi_join: 1,
    _as_of_join: 2,
    _first_rows: 3,
    _window: 4,
    _frame_of_peers: 3,
    _lateral_join: 1,
    _other_aggregates: 3,
    _set_operation: 2,
    _unnest: 1,
    _reachable: 2,
}
