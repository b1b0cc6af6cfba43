"""A chain of steps and views under random data, crashes, replays, lagging consumers, retention and upkeep."""

import random
from collections import Counter
from contextlib import suppress
from datetime import timedelta

import pyarrow as pa
import pytest

from harness.scripts.configurations import CONFIGURATIONS, open_tuned
from harness.steps import bag, day, weights

SCHEMA = pa.schema({"id": pa.int64(), "g": pa.int64(), "v": pa.int64()})
VIEWS = {
    "sums": "SELECT g, count(*) AS n, sum(v) AS total FROM doubled GROUP BY g",
    "pairs": "SELECT e.id, e.g, s.v FROM events e LEFT JOIN state s ON e.g = s.g",
    "same": "SELECT p.g, count(*) AS n FROM plain p JOIN sums s ON p.g IS NOT DISTINCT FROM s.g GROUP BY p.g",
}
TABLES = ["state", "events", "plain", "doubled", "mirror", *VIEWS]


class Crash(Exception):
    pass


def arrow(tuples):
    return pa.Table.from_pylist([dict(zip(SCHEMA.names, row, strict=True)) for row in tuples], SCHEMA)


class Chain:
    def __init__(self, folder, seed):
        self.random = random.Random(seed)
        self.folder, self.tuning = folder, CONFIGURATIONS[seed % len(CONFIGURATIONS)].tuning
        self.lake = open_tuned(folder, self.tuning)
        self.retain_n = self.random.choice([None, 2, 4])
        self.retain_t = self.random.choice([None, timedelta(days=3)])
        self.today = 0
        # The model: each table before the producer's last run and after it; each event's day.
        self.before = self.after = {"state": {}, "events": {}, "plain": []}
        self.produced = 0
        self.next_event = 0
        self.can_replay = set()
        self.last_day = {}
        # For each table, what a consumer made of its deltas, before its last run and after it.
        self.copies = {name: (Counter(), Counter()) for name in TABLES}
        self.ever_kept = set()
        self.seen = Counter()

    def row(self, key):
        return key, self.random.choice([None, 0, 1, 2]), self.random.choice([None, 1, 2, 3])

    def run(self, step, work, *, crashes=True):
        """Says whether it committed."""
        number = self.today
        if self.last_day.get(step) == number and step not in self.can_replay:
            return False
        with suppress(Crash), self.lake.run(step, f=day(number), full=self.random.random() < 0.03) as run:
            commit = work(run)
            if crashes and self.random.random() < 0.15:
                raise Crash
            run.commit()
            self.seen["replay"] += run.is_replay
            self.last_day[step] = number
            self.can_replay.add(step)
            if commit:
                commit()
            return True
        return False

    def produce(self, run):
        start = self.before if run.is_replay else self.after
        state, plain = dict(start["state"]), start["plain"]
        events = {row: number for row, number in self.after["events"].items() if number != self.today}
        retention = {"retain_n": self.retain_n, "retain_t": self.retain_t}
        is_idle = self.produced and self.random.random() < 0.2
        self.seen["undone"] += bool(is_idle and run.is_replay)
        for _ in range(0 if is_idle else self.random.randint(1, 2)):
            self.change_state(run, state, retention)
        if not is_idle:
            new = [self.row(self.next_event + key) for key in range(self.random.randint(0, 4))]
            self.next_event += self.random.choice([4, 8])
            run.append_table("events", arrow(new), pk="id", **retention)
            events |= dict.fromkeys(new, self.today)
            days = sorted(set(events.values()))[-(self.retain_n or 0) :]
            oldest = self.today - self.retain_t.days if self.retain_t else 0
            events = {row: number for row, number in events.items() if number in days and number >= oldest}
        if not is_idle and (not self.produced or run.is_replay or self.random.random() < 0.4):
            plain = [self.row(0) for _ in range(self.random.randint(0, 4))]
            run.write_table("plain", arrow(plain))

        def commit():
            self.before, self.after = start, {"state": state, "events": events, "plain": plain}
            self.produced += 1

        return commit

    def change_state(self, run, state, retention):
        old = dict(state)
        put = {key: self.row(key) for key in self.random.sample(range(15), self.random.randint(0, 6))}
        gone = self.random.sample(range(15), self.random.randint(0, 3))
        for key in gone:
            state.pop(key, None)
        state |= put
        options = {"pk": "id", "compact_threshold": self.random.choice([None, None, 1]), **retention}
        way = self.random.randrange(3)
        if way == 0:
            run.merge_table("state", arrow(state.values()), **options)
        elif way == 1:
            run.upsert_table("state", arrow(put.values()), delete_keys=gone, **options)
        else:
            signs = pa.array([-1] * len(old) + [1] * len(state), pa.int64())
            run.apply_zset("state", arrow([*old.values(), *state.values()]).append_column("_weight", signs), **options)

    def double(self, run):
        delta = run.read_delta("state")
        doubled = run.sql("SELECT id, g, 2 * v AS v FROM fresh", tables={"fresh": delta.upserts})
        if delta.is_full:
            run.merge_table("doubled", doubled, pk="id")
        else:
            run.upsert_table("doubled", doubled, pk="id", delete_keys=delta.deletes)

    def mirror(self, run):
        delta = run.read_delta("doubled")
        if delta.is_full:
            run.merge_table("mirror", delta.upserts, pk="id")
        else:
            run.apply_zset("mirror", delta.zset, pk="id")

    def consume(self, name, crashes=True):
        def work(run):
            delta = run.read_delta(name)
            start = self.copies[name][0 if run.is_replay else 1]
            copy = Counter() if delta.is_full else Counter(start)
            copy.update(weights(delta))
            assert min(copy.values(), default=0) >= 0
            copy, table = +copy, bag(run.read_table(name))
            self.seen["full" if delta.is_full else "incremental"] += 1
            self.seen["behind"] += bool(delta.is_full and run.previous_f and name in ("events", "state"))
            if name == "events":
                # It keeps the rows that retention dropped, and no row that a replay took back.
                assert table <= copy
                assert set(copy) <= self.ever_kept | set(table)
            else:
                assert copy == table
            return lambda: self.copies.update({name: (start, copy)})

        self.run(f"consume {name}", work, crashes=crashes)

    def check_producer(self):
        assert bag(self.lake.sql("FROM state")) == Counter(self.after["state"].values())
        assert bag(self.lake.sql("FROM events")) == Counter(list(self.after["events"]))
        assert bag(self.lake.sql("FROM plain")) == Counter(self.after["plain"])

    def upkeep(self):
        action = self.random.randrange(4)
        if action == 0:
            self.lake.close()
            self.lake = open_tuned(self.folder, self.tuning)
        elif action == 1:
            self.lake.expire_snapshots(timedelta(0))
            self.lake.garbage_collect(timedelta(0))
            self.can_replay.clear()
        else:
            self.lake.table(self.random.choice(TABLES)).maintain().result()

    def next_day(self):
        self.today += self.random.choice([1, 1, 1, 2])
        self.ever_kept |= set(self.after["events"])

    def catch_up(self):
        self.next_day()
        if not self.produced:
            self.run("produce", self.produce, crashes=False)
        assert self.run("double", self.double, crashes=False)
        assert self.run("mirror", self.mirror, crashes=False)

    def play(self, actions):
        self.catch_up()
        for name, query in VIEWS.items():
            self.lake.create_view(name, query, refresh="incremental")
        choices = [
            (3, self.next_day),
            (6, lambda: self.run("produce", self.produce) and self.check_producer()),
            (3, lambda: self.run("double", self.double)),
            (2, lambda: self.run("mirror", self.mirror)),
            (2, self.lake_refresh),
            (3, lambda: self.consume(self.random.choice(["events", "state"]))),
            (4, lambda: self.consume(self.random.choice(TABLES))),
            (1, self.upkeep),
        ]
        for _ in range(actions):
            self.random.choices([action for _, action in choices], [weight for weight, _ in choices])[0]()
        self.catch_up()
        self.lake_refresh()
        for name in TABLES:
            self.consume(name, crashes=False)
        expected = Counter((key, group, value and 2 * value) for key, group, value in self.after["state"].values())
        assert self.copies["mirror"][1] == self.copies["doubled"][1] == expected
        for name, query in VIEWS.items():
            assert self.copies[name][1] == bag(self.lake.sql(query))
        assert self.lake.check() == []
        self.lake.close()

    def lake_refresh(self):
        self.lake.refresh()
        assert self.lake.verify().ok


def test_every_consumer_ends_equal_to_its_source(tmp_path):
    seen = Counter()
    for seed in range(8):
        print("seed", seed)
        chain = Chain(tmp_path / str(seed), seed)
        chain.play(150)
        seen += chain.seen
    assert min(seen[event] for event in ("replay", "undone", "behind", "full", "incremental")) >= 5


@pytest.mark.long
@pytest.mark.parametrize("seed", range(8, 108))
def test_many_chains(tmp_path, seed):
    Chain(tmp_path / "lake", seed).play(300)
