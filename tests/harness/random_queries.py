"""Random queries. To cover another construct, write a function like those below and add it to CONSTRUCTS."""

import itertools
from dataclasses import dataclass

from harness.random_expressions import QUOTIENT, SUMMABLE, Expression, comparable, expression, literal, predicate

# A query's rows grow with the power of this.
_MOST_JOINED = 4


@dataclass(frozen=True)
class Relation:
    """What can follow FROM: a name, or a query in parentheses. `joined` counts the tables multiplied in it."""

    text: str
    columns: list[Expression]
    joined: int = 1
    incremental: bool = True


class QueryMaker:
    def __init__(self, rng, relations, *, incremental_only):
        self.rng = rng
        self._relations = relations
        self._constructs = [entry for entry in CONSTRUCTS if entry[2] or not incremental_only]
        self._numbers = itertools.count(1)

    def query(self, depth):
        weights = [weight for _, weight, _ in self._constructs]
        while True:
            ((construct, _, has_rule),) = self.rng.choices(self._constructs, weights)
            text, outputs, inputs, joined = construct(self, depth - 1)
            if joined <= _MOST_JOINED:
                columns = [Expression(f"c{index}", output.family) for index, output in enumerate(outputs)]
                return Relation(f"({text})", columns, joined, has_rule and all(i.incremental for i in inputs))

    def input(self, depth):
        nests = depth > 0 and self.rng.random() < 0.6
        return self.aliased(self.query(depth) if nests else self.rng.choice(self._relations))

    def aliased(self, relation):
        alias = self.new_name()
        columns = [Expression(f"{alias}.{column.text}", column.family) for column in relation.columns]
        return Relation(f"{relation.text} {alias}", columns, relation.joined, relation.incremental)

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
        comparison = self.rng.choice(["="] * 7 + ["IS NOT DISTINCT FROM", "<", "<>"])
        return f"({expression(self.rng, left, family).text} {comparison} {expression(self.rng, right, family).text})"


def _select(outputs):
    return "SELECT " + ", ".join(f"{output.text} AS c{index}" for index, output in enumerate(outputs))


def _one_zero(key):
    """Either of 0.0 and -0.0 may stand for their group."""
    return Expression(f"({key.text} + 0.0)", key.family) if key.family == "DOUBLE" else key


def _filter_and_project(maker, depth):
    source = maker.input(depth)
    outputs = maker.outputs(source.columns)
    return f"{_select(outputs)} FROM {source.text}{maker.where(source.columns, 0.7)}", outputs, [source], source.joined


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
    return f"{_select(outputs)} FROM {text}{maker.where(columns)}", outputs, inputs, sum(i.joined for i in inputs)


def _outer_join(maker, depth):
    return _join(maker, depth, maker.rng.choice(["LEFT JOIN", "FULL JOIN"]))


def _aggregate_call(rng, columns, functions):
    function = rng.choice(functions)
    family = rng.choice([column.family for column in columns if column.family in SUMMABLE])
    argument = expression(rng, columns, family).text
    if function == "count":
        argument, family = rng.choice(["*", rng.choice(columns).text]), "INTEGER"
    only = f" FILTER (WHERE {predicate(rng, columns)})" if rng.random() < 0.2 else ""
    call = Expression(f"{function}({argument}){only}", QUOTIENT if function == "avg" else family)
    return _one_zero(call) if function in ("min", "max") else call


def _aggregate(maker, depth, functions=("count", "sum", "sum", "avg")):
    rng, source = maker.rng, maker.input(depth)
    chosen = rng.choices(comparable(source.columns), k=rng.choice([0, 1, 1, 1, 2]))
    keys = [expression(rng, source.columns, column.family) for column in chosen]
    calls = [_aggregate_call(rng, source.columns, functions) for _ in range(rng.randint(1, 3))]
    outputs = [*map(_one_zero, keys), *calls]
    if not any(output.family == "INTEGER" for output in outputs):
        outputs.append(Expression("count(*)", "INTEGER"))
    text = f"{_select(outputs)} FROM {source.text}{maker.where(source.columns)}"
    text += f" GROUP BY {', '.join(key.text for key in keys)}" if keys else ""
    text += f" HAVING {predicate(rng, [*calls, Expression('count(*)', 'INTEGER')])}" if rng.random() < 0.25 else ""
    return text, outputs, [source], source.joined


def _extremes(maker, depth):
    return _aggregate(maker, depth, ("min", "max", "count"))


def _union_all(maker, depth):
    inputs = [maker.input(depth) for _ in range(maker.rng.randint(2, 3))]
    outputs = maker.outputs(comparable(inputs[0].columns))
    branches = [
        f"{_select([expression(maker.rng, source.columns, output.family) for output in outputs])} "
        f"FROM {source.text}{maker.where(source.columns)}"
        for source in inputs
    ]
    return " UNION ALL ".join(branches), outputs, inputs, max(source.joined for source in inputs)


def _join_with_values(maker, depth):
    source = maker.input(depth)
    families = ["INTEGER", maker.rng.choice(comparable(source.columns)).family]
    rows = ", ".join(f"({', '.join(literal(maker.rng, family) for family in families)})" for _ in range(3))
    columns = [Expression(f"col{index}", family) for index, family in enumerate(families)]
    values = maker.aliased(Relation(f"(VALUES {rows})", columns))
    outputs = maker.outputs(source.columns + values.columns)
    condition = maker.condition(source.columns, values.columns)
    return f"{_select(outputs)} FROM {source.text} JOIN {values.text} ON {condition}", outputs, [source], source.joined


def _cte_used_twice(maker, depth):
    body, name = maker.query(max(depth, 1)), maker.new_name()
    left, right = (maker.aliased(Relation(name, body.columns)) for _ in range(2))
    outputs = maker.outputs(left.columns + right.columns)
    text = (
        f"WITH {name} AS {maker.rng.choice(['', 'MATERIALIZED '])}{body.text} {_select(outputs)} "
        f"FROM {left.text} JOIN {right.text} ON {maker.condition(left.columns, right.columns)}"
    )
    return text, outputs, [body], 2 * body.joined


def _distinct(maker, depth):
    source = maker.input(depth)
    outputs = [_one_zero(output) for output in maker.outputs(source.columns)]
    return f"{_select(outputs).replace('SELECT', 'SELECT DISTINCT', 1)} FROM {source.text}", outputs, [source], 1


def _exists(maker, depth):
    outer, inner = maker.input(depth), maker.input(0)
    outputs = maker.outputs(outer.columns)
    keys = [expression(maker.rng, side.columns, "INTEGER").text for side in (outer, inner)]
    test = f"{maker.rng.choice(['EXISTS', 'NOT EXISTS'])} (FROM {inner.text} WHERE {keys[0]} = {keys[1]})"
    return f"{_select(outputs)} FROM {outer.text} WHERE {test}", outputs, [outer, inner], outer.joined


def _window(maker, depth):
    source = maker.input(depth)
    partition, order = (column.text for column in maker.rng.choices(comparable(source.columns), k=2))
    rank = Expression(f"rank() OVER (PARTITION BY {partition} ORDER BY {order})", "INTEGER")
    outputs = [*maker.outputs(source.columns), rank]
    return f"{_select(outputs)} FROM {source.text}", outputs, [source], source.joined


# Each gives its text, output expressions, inputs, and how many tables it multiplies.
# Beside it: how often it is chosen, and whether it must be refreshed incrementally.
CONSTRUCTS = [
    (_filter_and_project, 3, True),
    (_join, 6, True),
    (_aggregate, 6, True),
    (_union_all, 2, True),
    (_join_with_values, 1, True),
    (_cte_used_twice, 1, True),
    (_outer_join, 6, False),
    (_extremes, 6, False),
    (_distinct, 6, False),
    (_exists, 6, False),
    (_window, 6, False),
]
