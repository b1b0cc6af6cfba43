"""Chains of views are edited at random between random changes, and stay equal to DuckDB's answers.

So do a sink and a step that follow one of them. A failure prints its seed and all that was done.
"""

import random
from collections import Counter
from datetime import timedelta

import duckdb
import pytest

from harness.connectors import Durable, Store
from harness.repetition import first_few
from harness.scripts.configurations import PARQUET, TINY, open_tuned
from harness.steps import bag, day, weights

# Each view has a column `k`, which no edit takes away. The other columns are made from `k` and an input's column.
EXPRESSIONS = [
    "{}",
    "hash({}) % 3",
    "(hash({}) % 1000)::INTEGER",
    "(hash({}, k) % 1000)::INTEGER",
    "if(k = 1, NULL, {})",
    "{}::VARCHAR",
    "concat({}, k)",
    "{} IS NULL",
    "k + 1",
    "5 - k",
]
NAMES = "abcdef"
POLICIES = ["auto", "incremental", "incremental", "full"]


class Model:
    def __init__(self, name, source, shape):
        self.name, self.source, self.shape = name, source, shape
        # Each column is a name, an expression and the input's column.
        self.columns = []
        self.condition, self.comment, self.options = "true", "", {}

    def query(self):
        items = ", ".join(["k", *(f"{text.format(column)} AS {name}" for name, text, column in self.columns)])
        rest = f"WHERE {self.condition} {self.comment}"
        return {
            "plain": f"SELECT {items} FROM {self.source} {rest}",
            "star": f"SELECT * FROM {self.source} {rest}",
            "staged": f"WITH s AS (SELECT * FROM {self.source}) SELECT {items} FROM s {rest}",
            "grouped": f"SELECT *, count(*) AS copies FROM (SELECT {items} FROM {self.source} {rest}) GROUP BY ALL",
        }[self.shape]


class History:
    def __init__(self, lake, seed):
        self.lake, self.rng, self.duck = lake, random.Random(seed), duckdb.connect()
        self.models, self.modes = [], Counter()
        self.store, self.stepped, self.runs = Store(), Counter(), 0
        self.both("CREATE TABLE t (id INTEGER, k INTEGER, x INTEGER, y VARCHAR)")
        self.insert(self.rng.choice([5, 40, 150]))
        for number in range(6):
            source = self.rng.choice(self.models[-3:]).name if self.models else "t"
            shape = self.rng.choice(["plain", "plain", "star", "staged", "grouped"]) if self.models else "plain"
            model = Model(f"v{number}", source, shape)
            model.columns = [self.new_column(model, name) for name in NAMES[:3]]
            self.choose_options(model)
            self.models.append(model)
            self.lake.sql(self.define(model))
        self.followed = self.rng.choice(self.models[:4]).name
        lake.add_sink(self.followed, Durable(self.store))

    def both(self, statement):
        print(statement)
        self.lake.sql(statement)
        self.duck.execute(statement)

    def insert(self, count):
        pick = self.rng.randrange
        rows = (f"({pick(1000)}, {pick(6)}, nullif({pick(5)}, 0), 'y{pick(3)}')" for _ in range(count))
        self.both(f"INSERT INTO t VALUES {', '.join(rows)}")

    def change_rows(self):
        some = f"id % {self.rng.choice([1, 3, 9, 30, 30])} = {self.rng.randrange(2)}"
        match self.rng.randrange(4):
            case 0:
                self.both(f"DELETE FROM t WHERE {some}")
            case 1:
                self.both(f"UPDATE t SET {self.rng.choice(['x = x + 1', 'k = (k + 1) % 6'])} WHERE {some}")
            case _:
                self.insert(self.rng.choice([1, 3, 20]))

    def columns_of(self, name):
        return [column for column, *_ in self.duck.execute(f"DESCRIBE {name}").fetchall()]

    def new_column(self, model, name):
        return name, self.rng.choice(EXPRESSIONS), self.rng.choice(self.columns_of(model.source))

    def choose_options(self, model):
        model.options = {"refresh": f"'{self.rng.choice(POLICIES)}'"}
        if "full" not in model.options["refresh"] and self.rng.random() < 0.25:
            model.options |= {"shard_by": "'k'", "shards": "3"}

    def define(self, model):
        self.duck.execute(f"CREATE OR REPLACE VIEW {model.name} AS {model.query()}")
        options = ", ".join(f"{key} = {value}" for key, value in model.options.items())
        statement = f"CREATE OR REPLACE MATERIALIZED VIEW {model.name} WITH ({options}) AS {model.query()}"
        print(statement)
        return statement

    def edit(self, model):
        rng, columns = self.rng, model.columns
        free = [name for name in NAMES if name not in [column[0] for column in columns]]
        at = rng.randrange(len(columns))
        match rng.choice(["gain", "lose", "rename", "swap", "reorder", "change", "change", "filter", "reword", "set"]):
            case "gain" if free:
                columns.insert(at, self.new_column(model, rng.choice(free)))
            case "lose" if len(columns) > 1:
                del columns[at]
            case "rename" if free:
                columns[at] = (rng.choice(free), *columns[at][1:])
            case "swap":
                columns[0], columns[at] = (columns[at][0], *columns[0][1:]), (columns[0][0], *columns[at][1:])
            case "reorder":
                rng.shuffle(columns)
            case "change":
                columns[at] = self.new_column(model, columns[at][0])
            case "filter":
                model.condition = rng.choice(["true", "k <> 2", "k < 3", "k > 9"])
            case "set":
                self.choose_options(model)
            case _:
                model.comment = f"/* {rng.random()} */"

    def edit_views(self):
        """Edits one view, and in the same commit the readers of any column that it has lost."""
        edited = self.rng.choice(self.models[: self.rng.choice([2, 6])])
        for _ in range(self.rng.choice([1, 1, 3])):
            self.edit(edited)
        statements = []
        for model in self.models:
            there = self.columns_of(model.source)
            mended = [(name, text, column if column in there else "k") for name, text, column in model.columns]
            if model is edited or mended != model.columns:
                model.columns = mended
                statements += [*self.refresh_source(model), self.define(model)]
        self.lake.sql(f"BEGIN; {'; '.join(statements)}; COMMIT")

    def refresh_source(self, model):
        """A view of `*` has its new columns only once it is refreshed."""
        names = self.lake.table(model.source).schema.names
        is_needed = model.source != "t" and (names != self.columns_of(model.source) or self.rng.random() < 0.3)
        statements = [f"REFRESH MATERIALIZED VIEW {model.source}"] if is_needed else []
        print(*statements)
        return statements

    def follow_with_step(self):
        self.runs += 1
        with self.lake.run("reader", f=day(self.runs)) as run:
            delta = run.read_delta(self.followed)
        columns = self.lake.table(self.followed).schema.names
        if delta.is_full:
            self.stepped = Counter()
        # The step's rows so far have NULL in a column that is new, and no longer have one that is gone.
        rows = Counter()
        for row, copies in self.stepped.items():
            rows[tuple(dict(row).get(column) for column in columns)] += copies
        rows.update(weights(delta))
        rows = Counter({row: copies for row, copies in rows.items() if copies})
        assert rows == bag(self.lake.table(self.followed).scan())
        self.stepped = Counter({tuple(zip(columns, row, strict=True)): copies for row, copies in rows.items()})

    def compare(self):
        print("refresh")
        for view in self.lake.refresh().views.values():
            self.modes[view.mode] += 1
        for model in self.models:
            answer = self.duck.sql(f"FROM {model.name}")
            described = [(row["column_name"], row["column_type"]) for row in self.describe(model.name)]
            assert described == list(zip(answer.columns, map(str, answer.types), strict=True)), model.name
            assert bag(self.lake.sql(f"FROM {model.name}")) == Counter(answer.fetchall()), model.name
        assert self.store.rows == Counter(self.duck.sql(f"FROM {self.followed}").fetchall())

    def describe(self, name):
        return self.lake.sql(f"DESCRIBE FROM {name}").records()

    def take_step(self):
        match self.rng.choice(["edit"] * 4 + ["rows"] * 3 + ["compare"] * 2 + ["one", "step", "upkeep"]):
            case "edit":
                self.edit_views()
            case "rows":
                self.change_rows()
            case "compare":
                self.compare()
            case "one":
                print("refresh", name := self.rng.choice(self.models).name)
                self.lake.refresh(name)
            case "step":
                self.follow_with_step()
            case _:
                print("maintain")
                self.lake.table(self.rng.choice(self.models).name).maintain().result()
                self.lake.garbage_collect(timedelta(0))


@pytest.mark.parametrize("seed", first_few(range(300), 9))
def test_random_edits(tmp_path, seed):
    print("seed", seed)
    with open_tuned(tmp_path / "lake", ["", TINY, PARQUET][seed % 3]) as lake:
        history = History(lake, seed)
        for _ in range(50):
            history.take_step()
        history.compare()
        history.both("DELETE FROM t")
        history.compare()
        assert lake.check() == []
        assert history.modes["incremental"] > 0
