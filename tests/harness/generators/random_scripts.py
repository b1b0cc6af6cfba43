"""A random history of tables and views, as a script. The same seed gives the same script."""

import itertools
import random
from contextlib import closing
from dataclasses import replace

from harness.generators.random_expressions import LITERALS, Expression, expression, literal, predicate, sparing_zeros
from harness.generators.random_ordered_queries import ORDERED_CONSTRUCTS
from harness.generators.random_queries import CONSTRUCTS, QueryMaker, Relation
from harness.scripts.mirror import Mirror
from harness.scripts.script import Script, Step

# Sizes that a few rows reach.
_TUNINGS = {
    "record_bytes": [0, 300],
    "packed_rows": [0, 4, 63],
    "row_group_rows": [2, 5],
    "fragment_rows": [8, 100],
    "block_bytes": [32, 100],
    "segment_bytes": [128, 600],
    "merge_fan_in": [2, 3, 4],
    "merge_step_bytes": [64, 500],
    "buffer_bytes": [64, 1000],
    "sort_bytes": [256, 4000],
    "image_rows": [0, 2],
    "replan_rows": [0],
    "checkpoint_commits": [1, 3],
}
# Keeps joins of four tables small.
_MOST_ROWS = 14


def random_script(seed, rounds, *, dense=False):
    """A dense one has more views, and changes every table in each round, so that checking a refresh costs less."""
    with closing(Mirror()) as sample:
        return Script(f"seed {seed}", _History(random.Random(seed), sample, dense).steps(rounds))


class _History:
    """`sample` holds typical rows. Most random queries give none, and so would test little."""

    def __init__(self, rng, sample, dense):
        self._dense = dense
        self._rng = rng
        self._sample = sample
        self._keys = itertools.count(1)
        self._tables = []
        self._keyed = set()
        self._views = []

    def steps(self, rounds):
        rng = self._rng
        steps = [self._reopen_tuned(), *(Step(self._create_table()) for _ in range(rng.randint(2, 3)))]
        steps += [Step(self._insert(table, 8)) for table in self._tables if rng.random() < 0.8]
        for _ in range(16 if self._dense else rng.randint(3, 5)):
            steps += self._create_view()
        for _ in range(rounds):
            steps += self._round()
        return [*steps, Step(".refresh")]

    def _round(self):
        rng, steps = self._rng, []
        if self._dense:
            steps += [Step(self._write(table)) for table in self._tables]
        for _ in range(rng.choice([0, 0, 1, 2] if self._dense else [1, 1, 2, 3, 5])):
            steps.append(Step(self._transaction() if rng.random() < 0.2 else self._write()))
            if rng.random() < 0.1:
                steps.append(rng.choice([Step(".reopen"), self._reopen_tuned()]))
        if rng.random() < 0.08:
            steps += self._create_view()
        table = rng.choice(self._tables)
        steps.append(Step(f"FROM {table.text} WHERE {predicate(rng, table.columns)}"))
        view = rng.choice(self._views).text
        refreshes = [".refresh", f".refresh {view}", f".refresh {view} full"]
        steps.append(Step(rng.choices(refreshes, [90 if self._dense else 14, 5, 1])[0]))
        steps += [Step(self._trim(table)) for table in self._tables if rng.random() < 0.4]
        return steps

    def _reopen_tuned(self):
        shrunk = self._rng.choice([0, 0.3, 0.8])
        sizes = {name: self._rng.choice(sizes) for name, sizes in _TUNINGS.items() if self._rng.random() < shrunk}
        # Tables this small are fetched from only when told to.
        sizes = sizes | {"fetch_rows": 0} if sizes else {"merge_fan_in": 4}
        return Step(".reopen " + ",".join(f"{name}={size}" for name, size in sizes.items()))

    def _create_table(self):
        name = f"t{len(self._tables)}"
        extra = self._rng.choices([*LITERALS, "INTEGER", "DOUBLE", "VARCHAR"], k=self._rng.randint(1, 3))
        columns = [Expression(f"c{index}", family) for index, family in enumerate(["INTEGER", *extra])]
        definitions = [f"{column.text} {column.family}" for column in columns]
        if self._rng.random() < 0.5:
            self._keyed.add(name)
            definitions.append("id INTEGER PRIMARY KEY")
        self._tables.append(Relation(name, columns))
        statement = f"CREATE TABLE {name} ({', '.join(definitions)})"
        self._sample.run(f"{statement}; {self._insert(self._tables[-1], 6)}")
        return statement

    def _create_view(self):
        rng, name = self._rng, f"v{len(self._views)}"
        maker = QueryMaker(rng, self._tables * (8 if self._dense else 2) + self._views, CONSTRUCTS | ORDERED_CONSTRUCTS)
        depth = rng.choice([1, 1, 2, 2, 3])
        query = maker.query(depth)
        while not self._sample.run(f"FROM {query.text} LIMIT 1") and rng.random() < 0.95:
            query = maker.query(depth)
        self._sample.run(f"CREATE TABLE {name} AS {query.text}")
        policy = rng.choices(["auto", "full", "incremental"], [1, 0, 9] if self._dense else [6, 1, 3])[0]
        self._views.append(replace(query, text=name))
        steps = [Step(f"CREATE MATERIALIZED VIEW {name} WITH (refresh = '{policy}') AS {query.text[1:-1]}")]
        if policy != "full":
            steps.append(Step(f".explain {name}", phrases=[f"{name}: incremental"]))
        return steps

    def _transaction(self):
        statements = [self._write() for _ in range(self._rng.randint(2, 4))]
        for _ in range(self._rng.choice([0, 0, 1, 2])):
            refresh = f"REFRESH MATERIALIZED VIEW {self._rng.choice(self._views).text}"
            statements.insert(self._rng.randint(0, len(statements)), refresh)
        return ";\n  ".join(["BEGIN", *statements, "ROLLBACK" if self._rng.random() < 0.15 else "COMMIT"])

    def _write(self, table=None):
        writes = [self._insert, self._update, self._delete, self._empty, self._move_keys]
        return self._rng.choices(writes, [10, 6, 4, 0.3, 1])[0](table or self._rng.choice(self._tables))

    def _insert(self, table, count=None):
        rows = []
        for _ in range(count or self._rng.choice([1, 1, 2, 3, 6])):
            repeats = rows and self._rng.random() < 0.25
            rows.append(rows[-1] if repeats else [literal(self._rng, column.family) for column in table.columns])
        if table.text in self._keyed:
            rows = [[*row, str(next(self._keys))] for row in rows]
        return f"INSERT INTO {table.text} VALUES " + ", ".join(f"({', '.join(row)})" for row in rows)

    def _update(self, table):
        rng, assignments = self._rng, []
        for column in rng.sample(table.columns, rng.randint(1, 2)):
            # Repeated arithmetic or concatenation would let values grow without bound.
            computed = column.family not in ("VARCHAR", "DOUBLE") and rng.random() < 0.4
            value = expression(rng, table.columns, column.family).text if computed else literal(rng, column.family)
            if column.family == "DOUBLE":
                value = sparing_zeros(column.text, value)
            assignments.append(f"{column.text} = {value}{' % 5' if column.family == 'INTEGER' else ''}")
        return f"UPDATE {table.text} SET {', '.join(assignments)} WHERE {predicate(rng, table.columns)}"

    def _delete(self, table):
        first, second = (predicate(self._rng, table.columns) for _ in range(2))
        return f"DELETE FROM {table.text} WHERE {first} AND {second}"

    def _empty(self, table):
        return self._rng.choice(["TRUNCATE ", "DELETE FROM "]) + table.text

    def _move_keys(self, table):
        if table.text not in self._keyed:
            return f"INSERT INTO {table.text} FROM {table.text} WHERE c0 = {self._rng.randint(0, 4)}"
        return f"UPDATE {table.text} SET id = -id WHERE {predicate(self._rng, table.columns)}"

    def _trim(self, table):
        crowded = f"(SELECT count(*) FROM {table.text}) > {_MOST_ROWS}"
        return f"DELETE FROM {table.text} WHERE {crowded} AND hash(c0, c1 IS NULL, {self._rng.randrange(99)}) % 2 = 0"
