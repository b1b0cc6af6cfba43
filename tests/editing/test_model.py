"""Random writes, merges and upkeep on two branches, against a model that keeps every version in memory."""

import copy
import itertools
from collections import defaultdict
from contextlib import suppress
from dataclasses import dataclass, field
from datetime import timedelta
from random import Random

import pytest

import lakelet as ll
from harness.scripts.configurations import PARQUET, TINY, open_tuned
from harness.table_model import Drafts, RandomWrites, first_model

LAYOUTS = [
    {},
    {"pk": "id"},
    {"pk": "id", "partition_by": "g"},
    {"cluster_by": ["n", "id"], "cluster_bits": 4},
    {"pk": "id", "cluster_by": ["g", "n"], "interleave": False},
]
TUNINGS = ["", PARQUET, TINY]


@dataclass
class Branch:
    """`versions` has the model after each commit that the branch can see; `changes`, all writes that it includes."""

    lake: ll.Lake
    versions: dict
    changes: set = field(default_factory=set)
    last_change: int = 0

    @property
    def model(self):
        return self.versions[max(self.versions)]


class Simulation:
    def __init__(self, seed, folder):
        self.random = Random(seed)
        self.writes = RandomWrites(self.random, folder)
        self.open = lambda branch: open_tuned(folder / "lake", TUNINGS[seed % len(TUNINGS)], branch=branch)
        self.used_row_ids = set()
        self.oldest = 0
        self.tags = {}
        lake = self.open("main")
        schema = {"id": "BIGINT", "g": "VARCHAR", "n": "INTEGER", "doc": ll.blob_type()}
        lake.create_table("t", schema=schema, **LAYOUTS[seed % len(LAYOUTS)])
        lake.create_view("v", "SELECT g, count(*) AS c, sum(n) AS total FROM t GROUP BY g", refresh="incremental")
        self.branches = {"main": Branch(lake, {1: first_model(), 2: first_model()}, {0})}
        if seed % 2 == 1:
            # The model's filters are on g, and its merges on id.
            lake.sql("BEGIN; CREATE INDEX by_g ON t (g, n); CREATE UNIQUE INDEX once ON t (id); COMMIT")
            self.note(self.branches["main"], first_model())
        self.fork()

    def step(self):
        name = self.random.choice(list(self.branches))
        writes = [self.commit_drafts] * 6 + [self.transact] * 4 + [self.commit_late, self.restore, self.merge] * 2
        self.random.choice(
            [
                *writes,
                *[self.refresh] * 4,
                self.maintain,
                self.maintain,
                self.tag,
                self.expire,
                self.collect,
                self.reopen,
            ]
        )(self.branches[name])
        self.writes.new_blobs.clear()
        branch = self.branches[name]
        assert read(branch.lake.table("t")) == branch.model.records()
        self.writes.check_filter(branch.lake.table("t"), branch.model)
        self.check_changes(branch, *sorted(self.random.choices(self.retained(branch), k=2)))

    def note(self, branch, model, is_write=True):
        """Learns the new rows' ids, which must never have been used."""
        if branch.lake.version in branch.versions:
            assert model.records() == branch.model.records()
            return
        for row in branch.lake.table("t").scan(["id"], row_ids=True).records():
            if model.rows[row["id"]].row_id is None:
                assert row["_row_id"] not in self.used_row_ids
                model.rows[row["id"]].row_id = row["_row_id"]
                self.used_row_ids.add(row["_row_id"])
        branch.versions[branch.lake.version] = model
        if is_write:
            branch.last_change = branch.lake.version
            branch.changes.add(branch.last_change)

    def write_some(self, target, model):
        for _ in range(self.random.choice([1, 1, 2, 4])):
            model = self.writes.apply(target, model)
            assert read(target.table("t"), row_ids=False) == [
                model.record(row) for _, row in sorted(model.rows.items())
            ]
        return model

    def commit_drafts(self, branch):
        drafts = Drafts(branch.lake.table("t"))
        model = self.write_some(drafts, branch.model)
        branch.lake.commit(drafts.current)
        self.note(branch, model)

    def transact(self, branch):
        with branch.lake.transaction() as transaction:
            model = self.write_some(transaction, branch.model)
        self.note(branch, model)

    def commit_late(self, branch):
        """A draft follows whatever upkeep happens before its commit."""
        drafts = Drafts(branch.lake.table("t"))
        model = self.write_some(drafts, branch.model)
        self.maintain(branch)
        branch.lake.garbage_collect(timedelta(0))
        branch.lake.commit(drafts.current)
        self.note(branch, model)

    def restore(self, branch):
        version = self.random.choice(self.retained(branch))
        branch.lake.restore("t", version=version)
        self.note(branch, copy.deepcopy(branch.versions[version]))

    def fork(self):
        main = self.branches["main"]
        main.lake.create_branch("trial")
        self.branches["trial"] = Branch(self.open("trial"), dict(main.versions), set(main.changes), main.last_change)

    def merge(self, branch):
        name, other = next((name, other) for name, other in self.branches.items() if other is not branch)
        has_news = other.last_change not in branch.changes
        if has_news and branch.last_change not in other.changes:
            with pytest.raises(ll.ConflictError, match="changed the table t"):
                branch.lake.merge_branch(name)
            self.branches["main"].lake.drop_branch("trial")
            self.fork()
            return
        branch.lake.merge_branch(name)
        self.note(branch, copy.deepcopy(other.model if has_news else branch.model), is_write=False)
        if has_news:
            branch.changes |= other.changes
            branch.last_change = other.last_change

    def refresh(self, branch):
        report = branch.lake.refresh().views["v"]
        assert report.mode != "full" or "columns of t changed" in report.reason or "has expired" in report.reason
        self.note(branch, branch.model, is_write=False)
        groups = defaultdict(list)
        for row in branch.model.records():
            groups[row["g"]].append(row["n"])
        expected = {g: (len(ns), sum(filter(None, ns)) if set(ns) != {None} else None) for g, ns in groups.items()}
        assert {row["g"]: (row["c"], row["total"]) for row in branch.lake.sql("FROM v").records()} == expected

    def maintain(self, branch):
        for name in ("t", "v"):
            for version in branch.lake.table(name).maintain().result():
                branch.versions[version] = branch.model
        assert all(path.endswith(".parquet") for path in branch.lake.table("t").files())

    def tag(self, branch):
        if len(self.tags) == 2:
            branch.lake.drop_tag(name := self.random.choice(sorted(self.tags)))
            del self.tags[name]
            return
        version = self.random.choice(self.retained(branch))
        name = min({"one", "two"} - self.tags.keys())
        branch.lake.create_tag(name, version=version)
        self.tags[name] = (version, branch.versions[version])

    def expire(self, branch):
        commit = self.random.choice(branch.lake.history()[:8])
        branch.lake.expire_snapshots(commit.time)
        self.oldest = max(self.oldest, commit.version)

    def collect(self, branch):
        branch.lake.garbage_collect(timedelta(0))
        assert branch.lake.check() == []

    def reopen(self, branch):
        branch.lake.close()
        branch.lake = self.open(branch.lake.branch)

    def retained(self, branch):
        held = {version for version, _ in self.tags.values()} | {one.lake.version for one in self.branches.values()}
        return [version for version in sorted(branch.versions) if version >= self.oldest or version in held]

    def check_changes(self, branch, first, last):
        earlier, later = branch.versions[first], branch.versions[last]
        since, table = (branch.lake.table("t", version=version) for version in (first, last))
        assert read(since) == earlier.records()
        numbers, names = {one.number for one in earlier.columns}, {one.name for one in earlier.columns}
        columns = [
            one
            for one in later.columns
            if one in earlier.columns or (one.number not in numbers and one.name not in names)
        ]
        if columns != later.columns:
            with pytest.raises(ll.InvalidInputError, match="renamed, retyped or replaced"):
                table.changes_since(since)
        expected = later.changes_since(earlier, columns)
        assert table.changes_since(since, [column.name for column in columns]).records() == expected

        plan = table.plan_changes(since, [column.name for column in columns])
        planned = {
            kind: {row_id for one in plan.kept + plan.added + plan.removed for row_id in getattr(one, kind)}
            for kind in ("appended", "deleted", "patched")
        }
        changed = {
            kind: {row["_row_id"] for row in expected if row["_change_kind"] == kind}
            for kind in ("insert", "delete", "update_after")
        }
        assert (planned["appended"], planned["deleted"]) == (changed["insert"], changed["delete"])
        assert planned["patched"] >= changed["update_after"]

    def check_everything(self):
        self.collect(self.branches["main"])
        for branch in self.branches.values():
            self.refresh(branch)
            assert branch.lake.verify().ok
            retained = self.retained(branch)
            for version in branch.versions.keys() - retained:
                with suppress(ll.NotFoundError):
                    # Only if it is also the table of the oldest retained version.
                    table = branch.lake.table("t", version=version)
                    assert table == branch.lake.table("t", version=self.oldest)
                    self.check_version(table, branch.versions[version])
            for version in retained:
                self.check_version(branch.lake.table("t", version=version), branch.versions[version])
            pairs = list(itertools.combinations(retained, 2))
            for pair in self.random.sample(pairs, min(len(pairs), 15)):
                self.check_changes(branch, *pair)
        for name, (_, model) in self.tags.items():
            self.check_version(self.open(name).table("t"), model)

    def check_version(self, table, model):
        rows = read(table)
        assert (rows, table.row_count(), table.schema.names) == (
            model.records(),
            len(rows),
            [one.name for one in model.columns],
        )
        for blob in filter(None, (row["doc"] for row in rows)):
            assert table.read_blob(blob).read() == self.writes.payloads[blob["blob_key"]]


def read(table, row_ids=True):
    return sorted(table.scan(row_ids=row_ids).records(), key=lambda row: row["id"])


def simulate(seed, folder, steps):
    simulation = Simulation(seed, folder)
    for _ in range(steps):
        simulation.step()
    simulation.check_everything()


@pytest.mark.parametrize("seed", range(len(LAYOUTS) * len(TUNINGS)))
def test_a_lake_agrees_with_the_model(seed, tmp_path):
    simulate(seed, tmp_path, steps=40)


@pytest.mark.long
@pytest.mark.parametrize("seed", range(100, 190))
def test_a_lake_agrees_with_the_model_for_long(seed, tmp_path):
    simulate(seed, tmp_path, steps=100)
