"""Random joins over tables with keys stay right while they share and declare indexes, lag, branch and roll back."""

import itertools
import random
import re
from collections import Counter
from datetime import timedelta

import pytest

import lakelet as ll
from harness.repetition import first_few
from harness.scripts.configurations import PARQUET, TINY, open_tuned

# Each table's key, and its other columns. Columns of one letter join each other.
TABLES = {
    "facts": ("id", {"id": "BIGINT", "i1": "INTEGER", "i2": "BIGINT", "s1": "VARCHAR", "d1": "DOUBLE"}),
    "lines": ("i1, id", {"i1": "INTEGER", "id": "BIGINT", "i2": "SMALLINT", "s1": "VARCHAR"}),
    "parts": ("i1", {"i1": "INTEGER", "i2": "INTEGER", "s1": "VARCHAR", "d1": "DOUBLE"}),
    "notes": (None, {"i1": "BIGINT", "i2": "INTEGER", "s1": "VARCHAR"}),
}
VALUES = {
    "i": ["0", "1", "2", "3", "4", "-1", "3000"],
    "s": ["''", "'a'", "'b'", "'a value that is not inlined'"],
    "d": ["'0.0'", "'-0.0'", "1.5", "'nan'"],
}
TUNINGS = ["fetch_rows=0", TINY, PARQUET, f"{PARQUET},parallel_entries=1,merge_fan_in=2,merge_step_bytes=64"]
# All that a history does which can force a rebuild that nobody asked for.
REASONS_TO_REBUILD = "has expired|state is not kept|inputs have grown"


def columns_of(table, kind=""):
    return [name for name in TABLES[table][1] if name != "id" and name.startswith(kind)]


class History:
    def __init__(self, seed, folder, tuning):
        self.rng = random.Random(seed)
        self.folder = folder
        self.tuning = tuning
        self.lake = open_tuned(folder, self.tuning)
        self.numbers = itertools.count(1)
        self.versions = []
        self.seen = Counter()
        for name, (key, columns) in TABLES.items():
            definitions = [f"{column} {kind}" for column, kind in columns.items()]
            self.lake.sql(f"CREATE TABLE {name} ({', '.join(definitions + [f'PRIMARY KEY ({key})'] * bool(key))})")
            self.lake.sql(self.insert(name, 6))

    def value(self, table, column):
        is_key = column in (TABLES[table][0] or "")
        if column == "id":
            return str(next(self.numbers))
        return "NULL" if not is_key and self.rng.random() < 0.12 else self.rng.choice(VALUES[column[0]])

    def insert(self, table, count):
        rows = [f"({', '.join(self.value(table, column) for column in TABLES[table][1])})" for _ in range(count)]
        return f"INSERT {'OR IGNORE ' * bool(TABLES[table][0])}INTO {table} VALUES {', '.join(rows)}"

    def condition(self, table, alias):
        column = self.rng.choice(columns_of(table, "i") + columns_of(table, "s"))
        return f"{alias}.{column} {self.rng.choice(['=', '<', '>=', '<>'])} {self.rng.choice(VALUES[column[0]])}"

    def write(self):
        table = self.rng.choice(list(TABLES))
        key = TABLES[table][0] or ""
        column = self.rng.choice([name for name in columns_of(table) if name not in key])
        some, few = self.condition(table, table), self.condition(table, table)
        indexed = self.rng.sample(columns_of(table), self.rng.choice([1, 1, 1, 2]))
        index = f"{table}_{self.rng.randrange(3)}"
        writes = {
            f"CREATE OR REPLACE INDEX {index} ON {table} ({', '.join(indexed)})": 3,
            f"DROP INDEX IF EXISTS {index}": 2,
            self.insert(table, self.rng.choice([1, 2, 4])): 8,
            f"UPDATE {table} SET {column} = {self.value(table, column)} WHERE {some} AND {few}": 6,
            f"DELETE FROM {table} WHERE {some} AND {few}": 3,
            f"DELETE FROM {table} WHERE (SELECT count(*) FROM {table}) > 10 AND {some}": 3,
            f"TRUNCATE {table}": 0.2,
            f"UPDATE {table} SET id = -id WHERE {some}": 2 * ("id" in key),
        }
        return self.rng.choices(list(writes), list(writes.values()))[0]

    def query(self):
        rng = self.rng
        tables = [rng.choice(["facts", "facts", *TABLES]) for _ in range(rng.choice([2, 2, 3, 3, 4]))]
        text = f"{tables[0]} t0"
        for number, table in list(enumerate(tables))[1:]:
            other = rng.randrange(number)
            kinds = [kind for kind in "iiiisd" if columns_of(table, kind) and columns_of(tables[other], kind)]
            equalities = [
                " = ".join(f"t{one}.{rng.choice(columns_of(tables[one], kind))}" for one in (number, other))
                for kind in rng.choices(kinds, k=rng.choice([1, 1, 1, 2]))
            ]
            rows = rng.choice([table] * 4 + [f"(FROM {table} WHERE {self.condition(table, table)})"])
            rows = rng.choice([rows] * 6 + [f"(SELECT DISTINCT {', '.join(columns_of(table))} FROM {rows})"])
            join = rng.choice(["JOIN"] * 5 + ["LEFT JOIN"] * 3 + ["RIGHT JOIN", "FULL JOIN"])
            text += f" {join} {rows} t{number} ON {' AND '.join(equalities)}"
        filters = [self.condition(table, f"t{number}") for number, table in enumerate(tables) if rng.random() < 0.15]
        filters += [f"t0.i2 {'NOT ' * (rng.random() < 0.3)}IN (SELECT i2 FROM parts)"] * (rng.random() < 0.15)
        where = f" WHERE {' AND '.join(filters)}" * bool(filters)
        shown = [f"t{number}.{rng.choice(['i1', 'i2', 's1'])} AS c{number}" for number in range(len(tables))]
        if rng.random() < 0.5:
            return f"SELECT {', '.join(shown)} FROM {text}{where}"
        return f"SELECT {shown[-1]}, count(*) AS n, sum(t0.i2) AS total FROM {text}{where} GROUP BY ALL"

    def create_view(self, lake):
        name = f"v{next(self.numbers)}"
        query = self.query()
        if self.rng.random() < 0.15:
            # A sharded view keeps its own rows, beside those that share an index of the same tables.
            query = (
                "SELECT parts.s1, count(*) AS n, sum(facts.i2) AS total FROM facts JOIN parts USING (i1) GROUP BY ALL"
            )
            lake.create_view(name, query, refresh="incremental", shard_by="parts.i1", shards=3)
        else:
            lake.create_view(name, query, refresh="incremental")
        plan = str(lake.explain(name))
        self.seen.update(phrase for phrase in ("by an index", "by its key", "shared with") if phrase in plan)

    def check_lookups(self, lake):
        """No index answers a filter on an expression."""
        for table in TABLES:
            column = self.rng.choice(columns_of(table))
            value = f"{self.rng.choice(VALUES[column[0]])}::{TABLES[table][1][column]}"
            found, scanned = (
                Counter(map(repr, lake.sql(f"FROM {table} WHERE {side} = {value}").records()))
                for side in (column, f"[{column}][1]")
            )
            assert found == scanned, (table, column, value)

    def refresh(self, lake):
        self.check_lookups(lake)
        views = list(lake.status())
        names = views if self.rng.random() < 0.4 else self.rng.sample(views, min(len(views), 3))
        is_full = self.rng.random() < 0.03
        report = lake.refresh(*names, full=is_full)
        for name in names:
            done = report.views[name]
            if not is_full:
                self.seen[done.mode] += 1
                assert done.mode != "full" or re.search(REASONS_TO_REBUILD, done.reason), done.reason
            query = lake.explain(name).query
            assert Counter(map(repr, lake.sql(f"FROM {name}").records())) == Counter(
                map(repr, lake.sql(query).records())
            ), query

    def transact(self):
        views = list(self.lake.status())
        statements = [self.write() for _ in range(3)] + [
            f"REFRESH MATERIALIZED VIEW {self.rng.choice(views)}" for _ in range(3)
        ]
        self.rng.shuffle(statements)
        self.lake.sql("; ".join(["BEGIN", *statements, self.rng.choice(["COMMIT"] * 4 + ["ROLLBACK"])]))

    def branch(self):
        name = f"b{next(self.numbers)}"
        self.lake.create_branch(name, version=self.rng.choice([None, None, *self.versions[-3:]]))
        with open_tuned(self.folder, self.tuning, branch=name) as branch:
            branch.sql(self.write())
            self.create_view(branch)
            self.refresh(self.lake)
            self.lake.garbage_collect(grace_period=timedelta(0))
            self.refresh(branch)
        try:
            self.lake.merge_branch(name)
        except ll.ConflictError:
            self.seen["conflicts"] += 1
        self.lake.drop_branch(name)

    def roll_back(self):
        if self.versions:
            self.lake.rollback(self.rng.choice(self.versions[-6:]))

    def replace_view(self):
        self.lake.drop(self.rng.choice(list(self.lake.status())))
        self.create_view(self.lake)

    def collect(self):
        if self.rng.random() < 0.5:
            self.lake.expire_snapshots(timedelta(0))
            self.versions.clear()
        self.lake.garbage_collect(grace_period=timedelta(0))
        assert self.lake.check() == []

    def reopen(self):
        self.lake.close()
        self.lake = open_tuned(self.folder, self.tuning)

    def run(self, rounds):
        for _ in range(10):
            self.create_view(self.lake)
        others = [
            self.transact,
            self.transact,
            self.branch,
            self.roll_back,
            self.replace_view,
            self.collect,
            self.reopen,
        ]
        for _ in range(rounds):
            for _ in range(self.rng.randint(1, 4)):
                self.lake.sql(self.write())
            if self.rng.random() < 0.4:
                self.rng.choice(others)()
            self.refresh(self.lake)
            self.versions.append(self.lake.version)
        self.collect()
        self.lake.close()


@pytest.mark.parametrize("seed", first_few(range(120), 4))
def test_every_view_is_right(seed, tmp_path):
    history = History(seed, tmp_path / "lake", TUNINGS[seed % len(TUNINGS)])
    history.run(rounds=20)
    assert history.seen["by an index"] > 0
    assert history.seen["incremental"] > history.seen["full"]


@pytest.mark.parametrize("seed", first_few(range(30), 1))
def test_every_view_is_right_when_sizes_decide_what_is_fetched(seed, tmp_path):
    history = History(seed, tmp_path / "lake", "fetch_rows=1,parallel_entries=1")
    history.run(rounds=20)
    assert history.seen["incremental"] > history.seen["full"]
