"""`lakelet run` is killed at random moments while files and models change."""

import os
import random
import signal
import subprocess
import time
from collections import Counter

import duckdb
import pyarrow as pa
import pytest

from scratch_project import COMMAND

MODELS = {
    "totals": "SELECT region, count(*) AS n, sum(amount) AS total FROM t WHERE amount > {k} GROUP BY region",
    "large": "SELECT region, total FROM totals WHERE n > {k}",
    "named": "SELECT id, label FROM t JOIN regions USING (region) WHERE amount = {k}",
    "highest": "SELECT region, max(amount) + {k} AS highest FROM t GROUP BY region",
}
# Small sizes make commits write objects, merge and checkpoint, so that a kill can land in each of those.
TUNING = "record_bytes=2000,packed_rows=200,row_group_rows=2048,merge_fan_in=2,checkpoint_commits=3"


class ChangingProject:
    def __init__(self, project, chance):
        self.project, self.chance = project, chance
        self.files, self.models, self.next_id = {}, {}, 0
        self.regions = [{"region": f"r{n}", "label": f"label {n}"} for n in range(5)]
        project.configure('pk = ["id"]\n[sources.regions]\npath = "regions.csv"')
        project.write("regions.csv", self.regions)
        self.add_file()
        for name in MODELS:
            self.write_model(name)

    def change(self):
        choices = [self.add_file, self.edit_file, self.remove_file, self.rename_file, self.relabel, self.change_model]
        for step in [self.edit_file, *self.chance.choices(choices, [3, 2, 2, 1, 1, 2], k=self.chance.randint(0, 2))]:
            step()

    def add_file(self):
        first = self.next_id
        self.next_id += self.chance.choice([3, 100, 3000])
        name = f"data/{first}.{self.chance.choice(['csv', 'csv.gz', 'jsonl', 'parquet'])}"
        self.files[name] = [self.row(number) for number in range(first, self.next_id)]
        self.project.write(name, self.files[name])

    def row(self, number):
        return {"id": number, "region": f"r{self.chance.randrange(6)}", "amount": self.chance.randrange(50)}

    def edit_file(self):
        name = self.chance.choice(list(self.files))
        for row in self.chance.sample(self.files[name], 2):
            row.update(self.row(row["id"]))
        self.project.write(name, self.files[name])

    def remove_file(self):
        if len(self.files) > 1:
            name = self.chance.choice(list(self.files))
            del self.files[name]
            self.project.remove(name)

    def rename_file(self):
        name = self.chance.choice(list(self.files))
        self.files[name.replace("/", "/x")] = self.files.pop(name)
        self.project.rename(name, name.replace("/", "/x"))

    def relabel(self):
        self.chance.choice(self.regions)["label"] = f"label {self.chance.randrange(1000)}"
        self.project.write("regions.csv", self.regions)

    def write_model(self, name):
        self.models[name] = MODELS[name].format(k=self.chance.randrange(20))
        self.project.write(f"models/{name}.sql", self.models[name])

    def change_model(self):
        name = self.chance.choice(list(MODELS))
        if name == "totals" or name not in self.models or self.chance.random() < 0.5:
            self.write_model(name)
        else:
            del self.models[name]
            self.project.remove(f"models/{name}.sql")

    def expected(self):
        with duckdb.connect(config={"autoinstall_known_extensions": False}) as oracle:
            oracle.register("t", pa.Table.from_pylist([row for rows in self.files.values() for row in rows]))
            oracle.register("regions", pa.Table.from_pylist(self.regions))
            for name, query in self.models.items():
                oracle.execute(f"CREATE VIEW {name} AS {query}")
            return {name: Counter(oracle.sql(f"FROM {name}").fetchall()) for name in ["t", *self.models]}

    def stored(self):
        with self.project.open() as lake:
            records = {name: lake.table(name).scan().records() for name in ["t", *lake.views()]}
        return {name: Counter(tuple(record.values()) for record in rows) for name, rows in records.items()}


def lake_files(project):
    return set((project.folder / "lake").rglob("*"))


def kill_a_run(project, chance, usual_seconds):
    """Kills at a random time, or soon after the run first writes. Tells whether the run was still going."""
    before = lake_files(project)
    run = subprocess.Popen([COMMAND, "run", project.folder], stdout=subprocess.DEVNULL)
    if chance.random() < 0.5:
        time.sleep(chance.uniform(0, usual_seconds))
    else:
        while run.poll() is None and lake_files(project) == before:
            os.sched_yield()
        time.sleep(chance.uniform(0, usual_seconds / 10))
    run.kill()
    assert run.wait() in (0, -signal.SIGKILL)
    return run.returncode != 0


@pytest.mark.parametrize(
    ("seed", "rounds"), [(1, 30), *(pytest.param(seed, 150, marks=pytest.mark.long) for seed in range(2, 6))]
)
def test_a_killed_run_leaves_all_or_nothing_and_the_next_is_right(project, monkeypatch, seed, rounds):
    monkeypatch.setenv("LAKELET_TUNING", TUNING)
    chance = random.Random(seed)
    changing = ChangingProject(project, chance)
    usual_seconds = 0.1
    kill_a_run(project, chance, usual_seconds)
    project.run()
    committed = changing.expected()
    kills = kills_while_writing = 0
    for number in range(rounds):
        changing.change()
        expected = changing.expected()
        version, files = project.version, lake_files(project)
        killed = kill_a_run(project, chance, usual_seconds)
        kills += killed
        kills_while_writing += killed and project.version == version and lake_files(project) != files
        if project.version != version:
            committed = expected
        assert changing.stored() == committed, f"seed {seed}, round {number}"

        if chance.random() < 0.7:
            has_work, start = project.version == version, time.monotonic()
            project.run()
            usual_seconds = time.monotonic() - start if has_work else usual_seconds
            committed = expected
            assert changing.stored() == committed, f"seed {seed}, round {number}"
    project.run()
    with project.open() as lake:
        assert lake.verify().ok
    assert kills >= rounds // 5
    assert kills_while_writing > 0
