"""Random writes, refreshes, edits, branches and rollbacks, beside DuckDB, in which each view is a table."""

import random
from collections import Counter
from datetime import timedelta

import duckdb
import pytest

import lakelet as ll
from harness.delta_tables import read_by_deltalake

# Each view comes after those that it reads, and has several definitions.
VIEWS = {
    "kept": [
        "SELECT k, n FROM a WHERE n % 3 > 0",
        "SELECT k, n + 1 AS n FROM a",
        "SELECT DISTINCT k, n, 1 AS c FROM a",
    ],
    "joined": [
        "SELECT k, x.n + b.n AS n FROM kept x JOIN b USING (k)",
        "SELECT k, b.n FROM kept LEFT JOIN b USING (k)",
    ],
    "sunk": [
        "SELECT k, count(*) AS n, max(n) AS most FROM joined GROUP BY k",
        "SELECT k, count(n) AS n, min(n) AS most FROM joined GROUP BY k",
        "SELECT k, n FROM joined ORDER BY k, n LIMIT 4",
    ],
}
TUNINGS = ["", "packed_rows=4,fragment_rows=32,row_group_rows=8,record_bytes=256,merge_fan_in=2,checkpoint_commits=5"]


def bag(table, columns=None):
    return Counter(zip(*(table[name].to_pylist() for name in columns or table.column_names), strict=True))


class Branch:
    def __init__(self, lake, chance):
        self.lake, self.chance = lake, chance
        self.duck = duckdb.connect(config={"threads": 1})
        self.queries = {}

    def both(self, text):
        print(self.lake.branch, text)
        self.lake.sql(text)
        self.duck.sql(text)

    def names(self):
        return sorted(name for (name,) in self.duck.sql("SHOW TABLES").fetchall())

    def save(self):
        return {name: self.duck.table(name).to_arrow_table() for name in self.names()}, dict(self.queries)

    def load(self, saved):
        for name in self.names():
            self.duck.sql(f"DROP TABLE {name}")
        for name, table in saved[0].items():
            self.duck.from_arrow(table).create(name)
        self.queries = dict(saved[1])

    def compute(self, names):
        for name in names:
            self.duck.sql(f"CREATE OR REPLACE TABLE {name} AS {self.queries[name]}")

    def values(self):
        return ", ".join(f"({self.chance.randrange(6)}, {self.chance.randrange(9)})" for _ in range(4))

    def write(self):
        table, key = self.chance.choice("ab"), self.chance.randrange(6)
        insert = f"INSERT INTO {table} (k, n) VALUES {self.values()}"
        edits = [f"DELETE FROM {table} WHERE k = {key}", f"UPDATE {table} SET n = n + 1 WHERE k = {key}"]
        self.both(self.chance.choice([insert, insert, *edits]))

    def refresh(self):
        names = list(VIEWS)[: self.chance.choice([1, 2, 3, 3])]
        print(self.lake.branch, "refresh", names[-1])
        self.lake.refresh(names[-1])
        self.compute(names)

    def edit(self, name=None):
        name = name or self.chance.choice(list(VIEWS))
        self.queries[name] = self.chance.choice([one for one in VIEWS[name] if one != self.queries.get(name)])
        print(self.lake.branch, "define", name, self.queries[name])
        self.lake.create_view(name, self.queries[name], replace=True)
        self.compute([name])

    def reshape(self):
        table, spare = self.chance.choice("ab"), self.chance.choice(["x", "y"])
        other = "y" if spare == "x" else "x"
        choices = [
            f"CREATE OR REPLACE TABLE {table} AS FROM (VALUES {self.values()}) t(k, n)",
            f"ALTER TABLE {table} ADD COLUMN IF NOT EXISTS more INT DEFAULT {self.chance.randrange(9)};"
            f"ALTER TABLE {table} ALTER more DROP DEFAULT",
            f"ALTER TABLE {table} DROP COLUMN IF EXISTS more",
            f"CREATE OR REPLACE TABLE {spare} AS FROM {table}",
            f"DROP TABLE IF EXISTS {other}; ALTER TABLE IF EXISTS {spare} RENAME TO {other}",
        ]
        self.both(self.chance.choice(choices))

    def maintain(self):
        self.lake.table(self.chance.choice(self.names())).maintain().result()

    def check(self):
        assert sorted(self.lake.tables() + self.lake.views()) == self.names()
        for name, table in self.save()[0].items():
            assert bag(self.lake.table(name).scan().to_arrow()) == bag(table), name

    def check_diff(self, ref, saved):
        here, there = self.save()[0], saved[0]
        expected = {}
        for name in here.keys() | there.keys():
            sides = [tables.get(name) for tables in (here, there)]
            columns = set.intersection(*(set(side.column_names) for side in sides if side is not None))
            own, other = (Counter() if side is None else bag(side, sorted(columns)) for side in sides)
            if own != other:
                expected[name] = ((own - other).total(), (other - own).total())
        found = {one.name: (one.only_here, one.only_there) for one in self.lake.diff(against=ref)}
        assert {name: counts for name, counts in found.items() if any(counts)} == expected


def play(seed, folder, steps):
    chance = random.Random(seed)
    with ll.open(folder / "lake") as lake:
        main = Branch(lake, chance)
        for table in "ab":
            main.both(f"CREATE TABLE {table} AS FROM (VALUES {main.values()}) t(k, n)")
        for name in VIEWS:
            main.edit(name)
        lake.add_sink("sunk", ll.DeltaSink(folder / "sink"))
        lake.refresh()
        lake.create_branch("trial")
        with ll.open(folder / "lake", branch="trial") as other:
            trial = Branch(other, chance)
            trial.load(main.save())
            tags, versions = {}, {main: {}, trial: {}}
            for step in range(steps):
                branch = chance.choice([main, main, trial])
                before = branch.lake.version
                action = chance.choices(
                    ["write", "refresh", "edit", "reshape", "maintain", "rollback", "tag", "collect"],
                    [8, 8, 1.5, 2, 1, 5, 1, 0.5],
                )[0]
                if action == "rollback":
                    refs = {"main": main.save(), "trial": trial.save()} | tags | versions[branch]
                    ref = chance.choice(list(refs)[-4:] if chance.random() < 0.5 else list(refs))
                    print(branch.lake.branch, "rollback", ref)
                    branch.check_diff(ref, refs[ref])
                    branch.lake.rollback(ref)
                    branch.load(refs[ref])
                    assert branch.lake.diff(against=ref) == []
                    assert not branch.lake.rollback(ref).committed
                elif action == "tag":
                    branch.lake.create_tag(f"tag{step}")
                    tags[f"tag{step}"] = branch.save()
                elif action == "collect":
                    print("collect")
                    lake.garbage_collect(timedelta(0), older_than=timedelta(0))
                    versions = {main: {}, trial: {}}
                else:
                    getattr(branch, action)()
                branch.check()
                if branch.lake.version > before:
                    versions[branch][branch.lake.version] = branch.save()
                if action == "rollback":
                    sunk = read_by_deltalake(folder / "sink")
                    assert bag(sunk) == bag(main.save()[0]["sunk"])
        assert lake.check() == []


@pytest.mark.parametrize("seed", [*range(6), *(pytest.param(seed, marks=pytest.mark.long) for seed in range(6, 200))])
def test_random_rollbacks(seed, tmp_path, monkeypatch):
    monkeypatch.setenv("LAKELET_TUNING", TUNINGS[seed % 2])
    play(seed, tmp_path, 100)
