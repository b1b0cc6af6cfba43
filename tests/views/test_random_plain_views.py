"""Random plain views and macros lie between tables and views. They are replaced, branched, merged and rolled back, and
every view stays equal to DuckDB's answer."""

import random
import re
from collections import Counter
from contextlib import ExitStack, closing
from dataclasses import replace

import pytest

import lakelet as ll
from harness.generators.random_expressions import Expression, literal, predicate
from harness.generators.random_ordered_queries import ORDERED_CONSTRUCTS
from harness.generators.random_queries import CONSTRUCTS, QueryMaker, Relation
from harness.repetition import first_few
from harness.rows import describe_difference, rows_of
from harness.scripts.mirror import Mirror

COLUMNS = [Expression("c0", "INTEGER"), Expression("c1", "VARCHAR"), Expression("c2", "DOUBLE")]
TABLES = [Relation(name, COLUMNS) for name in ["t0", "t1"]]
SCALARS = ["x", "x % 3", "coalesce(x, 2)", "CASE WHEN x > 1 THEN x END", "(SELECT min(c0) FROM t1 WHERE c0 >= x)"]


def without_signed_zeros(rows):
    """A plain view is read through DuckDB's optimizer, which takes `x + 0.0` for `x` even if that is -0.0."""
    return Counter(re.sub(r"-(0\.0)\b", r"\1", row) for row in rows)


class Branch:
    """`log` has the statements that make a DuckDB database like this branch."""

    def __init__(self, lake, log):
        self.lake, self.mirror = lake, None
        self.go_back_to(log)

    def go_back_to(self, log):
        if self.mirror:
            self.mirror.close()
        self.log, self.mirror = list(log), Mirror()
        for statement in log:
            self.mirror.run(statement)

    def run(self, statement):
        print(f"-- {self.lake.branch}\n{statement};")
        self.lake.sql(statement)
        self.mirror.run(statement)
        self.log.append(statement)

    def close(self):
        self.mirror.close()


class History:
    def __init__(self, rng, main):
        self.rng, self.main = rng, main
        self.relations = list(TABLES)
        # How each plain view and macro is created, and its first query.
        self.objects = {}
        self.counts = Counter()

    def start(self):
        for table in TABLES:
            self.main.run(f"CREATE TABLE {table.text} ({', '.join(f'{c.text} {c.family}' for c in COLUMNS)})")
            self.main.run(self.insert(table, 7))
        self.main.run("CREATE MACRO bend(x) AS x")
        self.main.run("CREATE VIEW bent AS SELECT * REPLACE (bend(c0) AS c0) FROM t0 UNION ALL FROM t1")
        self.main.run("CREATE MATERIALIZED VIEW stored WITH (refresh = 'incremental') AS FROM bent")
        self.relations += [Relation("bent", COLUMNS), Relation("stored", COLUMNS)]
        for number in range(9):
            self.create(
                f"n{number}", "view" if number % 3 == 2 else self.rng.choice(["plain", "plain", "macro", "view"])
            )

    def create(self, name, kind):
        maker = QueryMaker(self.rng, TABLES + self.relations + self.relations[-2:] * 2, CONSTRUCTS | ORDERED_CONSTRUCTS)
        query = maker.query(1)
        while self.has_untyped_column(query) or (self.is_empty(query) and self.rng.random() < 0.95):
            query = maker.query(1)
        if kind == "view":
            policy = self.rng.choice(["incremental", "incremental", "auto", "full"])
            self.main.run(f"CREATE MATERIALIZED VIEW {name} WITH (refresh = '{policy}') AS {query.text[1:-1]}")
        else:
            head = f"VIEW {name} AS" if kind == "plain" else f"MACRO {name}() AS TABLE"
            self.objects[head] = query
            self.main.run(f"CREATE {head} {self.variant(query)}")
        self.relations.append(replace(query, text=name + "()" * (kind == "macro")))

    def is_empty(self, query):
        return not self.main.mirror.run(f"FROM {query.text} LIMIT 1")

    def has_untyped_column(self, query):
        """`text || NULL` has the type NULL, which is stored as INTEGER. The mirror's views store nothing."""
        rows = self.main.mirror.run(f"SELECT typeof(COLUMNS(*)) FROM {query.text} LIMIT 1")
        return any("NULL" in types for types in rows)

    def variant(self, query):
        """A query with the columns of `query`, and other rows or the same."""
        variants = [
            query.text[1:-1],
            f"/* {self.rng.random()} */ {query.text[1:-1]}",
            f"FROM {query.text} WHERE {predicate(self.rng, query.columns)}",
        ]
        if query.columns[0].family == "INTEGER":
            variants += [
                f"SELECT * REPLACE (bend(c0) AS c0) FROM {query.text}",
                f"FROM {query.text} WHERE bend(c0) > 0",
            ]
        return self.rng.choice(variants)

    def insert(self, table, count):
        rows = [", ".join(literal(self.rng, column.family) for column in COLUMNS) for _ in range(count)]
        return f"INSERT INTO {table.text} VALUES ({'), ('.join(rows)})"

    def write(self, branch):
        table = self.rng.choice(TABLES)
        if len(branch.mirror.run(f"FROM {table.text}")) < self.rng.randint(5, 12):
            branch.run(self.insert(table, 3))
        else:
            edit = self.rng.choice([f"DELETE FROM {table.text}", f"UPDATE {table.text} SET c0 = (c0 + 1) % 5"])
            branch.run(f"{edit} WHERE {predicate(self.rng, COLUMNS)}")

    def redefine(self, branch):
        if not self.objects or self.rng.random() < 0.3:
            branch.run(f"CREATE OR REPLACE MACRO bend(x) AS {self.rng.choice(SCALARS)}")
        else:
            head, query = self.rng.choice(list(self.objects.items()))
            branch.run(f"CREATE OR REPLACE {head} {self.variant(query)}")

    def refresh(self, branch):
        print(f"-- {branch.lake.branch}: refresh")
        self.counts.update(view.mode for view in branch.lake.refresh().views.values())
        for relation in self.relations:
            query = f"FROM {relation.text}"
            actual, expected = rows_of(branch.lake.sql(query)), branch.mirror.run(query)
            assert without_signed_zeros(actual) == without_signed_zeros(expected), (
                f"{query}: {describe_difference(actual, expected)}"
            )
        assert not any(view.stale for view in branch.lake.status().values())

    def play(self, branch, steps):
        """Changes the branch, and now and then rolls it back to one of its own earlier versions."""
        logs = {branch.lake.version: list(branch.log)}
        for _ in range(steps):
            action = self.rng.choices([self.write, self.redefine, self.refresh, None], [5, 3, 5, 1])[0]
            if action:
                action(branch)
            else:
                version = self.rng.choice(list(logs))
                print(f"-- {branch.lake.branch}: roll back to {version}")
                branch.lake.rollback(version)
                branch.go_back_to(logs[version])
            logs[branch.lake.version] = list(branch.log)


@pytest.mark.parametrize("seed", first_few(range(300), 6))
def test_a_random_history(seed, tmp_path):
    with ExitStack() as stack:
        lake = stack.enter_context(ll.open(tmp_path))
        main = stack.enter_context(closing(Branch(lake, [])))
        history = History(random.Random(seed), main)
        history.start()
        for name in ["first", "second"]:
            history.play(main, 12)
            lake.create_branch(name)
            trial = stack.enter_context(closing(Branch(stack.enter_context(ll.open(tmp_path, branch=name)), main.log)))
            history.play(trial, 12)
            history.refresh(trial)
            history.refresh(main)
            print(f"-- merge {name}")
            lake.merge_branch(name)
            main.go_back_to(trial.log)
            history.refresh(main)
        assert history.counts["incremental"] > 0
        assert lake.check() == []
