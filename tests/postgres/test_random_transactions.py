"""Random transactions and schema changes, while runs are killed and the server restarts.

A seed fixes what is done, but not where in a run a kill or a restart lands. So a failure prints each event as well.
"""

import contextlib
import json
import random
import signal
import time
from collections import Counter, defaultdict

import pytest

from harness.generators.random_postgres_writes import (
    SCHEMA,
    TOTAL,
    RandomAlterations,
    interleaved_sessions,
    writing_in_background,
)
from scratch_postgres_project import RUN_SECONDS, PostgresProject, copy_reasons, database_on_own_server, report_of

SOURCES = {name: name for name in ("accounts", "wallets", "tallies", "events")}
OPTIONAL_SOURCES = {"notes": "notes", "wallets_again": "wallets"}
MODELS = {
    "money": """SELECT sum(balance)::bigint AS total, count(*) AS holders, sum(abs(balance))::bigint AS turnover
        FROM (SELECT balance FROM accounts UNION ALL SELECT balance FROM wallets) balances""",
    "holdings": """SELECT a.id, a.n, a.mood::text AS mood, a.doc, sum(w.balance)::bigint AS held, count(w.id) AS wallets
        FROM accounts a LEFT JOIN wallets w ON w.id = a.id GROUP BY a.id, a.n, a.mood, a.doc""",
    "matches": """SELECT t.id, t.n, md5(t.memo) AS memo, e.n AS event FROM tallies t
        LEFT JOIN events e ON e.id % 16 = t.id""",
}
SINKS = {"holdings": ["id"], "matches": []}
SPILLING = (
    "sort_bytes=8192,buffer_bytes=64,block_bytes=256,merge_fan_in=2,record_bytes=0,packed_rows=4,row_group_rows=8,"
    "page_rows=4,fragment_rows=32,image_rows=4,checkpoint_commits=5"
)
# With so little memory, some sixty changes of key are too many to remember.
TOO_MANY_MOVES = "very many rows with large values changed their keys"


def calls_for_copy(table, kinds):
    """Whether these kinds of events, between two pulls of a table, can have changed rows that its log does not show."""
    if kinds & {"new source", "fill", "retype", "label", "partition", "columns changed during a run"}:
        return True
    if table == "events":
        return bool(kinds & {"add", "truncate"})
    # A truncate looks like the rewrite for a volatile default, and a drop may have freed the name of the new column.
    return "add" in kinds and bool(kinds & {"truncate", "drop"})


class RandomHistory:
    def __init__(self, folder, pg, seed):
        self.pg = pg
        self.chance = random.Random(seed)
        self.tuning = SPILLING if seed % 2 else ""
        pg.sql(SCHEMA)
        self.project = PostgresProject(folder, pg, SOURCES, MODELS, SINKS)
        self.alterations = RandomAlterations(pg, self.chance)
        # The kinds of events that each source may not have seen yet.
        self.unseen = defaultdict(set, {name: {"new source"} for name in SOURCES})
        self.pulls = Counter()
        self.run_seconds = 0.3

    def play_round(self):
        for _ in range(self.chance.randint(1, 3)):
            self.write()
            draw = self.chance.random()
            if draw < 0.3:
                self.alter()
            elif draw < 0.4:
                self.add_or_remove_source()
            elif draw < 0.45:
                self.restart_server()
        for _ in range(self.chance.choice([0, 1, 1, 2])):
            self.disturbed_run()
        # A copy waits for open transactions, and a pull from the log must not.
        leaves_open = self.chance.random() < 0.5 and not self.may_be_copied() and not self.tuning
        with interleaved_sessions(self.pg, self.chance, 20 if leaves_open else 0):
            self.quiet_run()

    def write(self):
        with interleaved_sessions(self.pg, self.chance, self.chance.choice([3, 30, 90])):
            pass

    def alter(self, is_during_run=False):
        """Gives what it has added to `unseen`."""
        alteration = self.alterations.make_one()
        if alteration is None:
            return {}
        statement, tables, kind = alteration
        print(" ".join(statement.split()))
        # A run may see the new columns, and yet leave some rows with the old ones to the next run.
        kind = "columns changed during a run" if is_during_run and kind in ("add", "drop") else kind
        events = {name: {kind} for name, table in (SOURCES | OPTIONAL_SOURCES).items() if table in tables}
        for name in events:
            self.unseen[name].add(kind)
        return events

    def add_or_remove_source(self):
        name = self.chance.choice(list(OPTIONAL_SOURCES))
        if self.project.sources.pop(name, None) is None:
            self.project.sources[name] = OPTIONAL_SOURCES[name]
            self.unseen[name].add("new source")
        print("the sources are", *self.project.sources)
        self.project.save()

    def restart_server(self):
        crash = self.chance.random() < 0.6
        print("the server crashes" if crash else "the server restarts")
        self.pg.disconnect()
        self.pg.server.stop(crash=crash)
        self.pg.server.start()

    def may_be_copied(self):
        return {name for name, table in self.project.sources.items() if calls_for_copy(table, self.unseen[name])}

    def take_report(self, report, events_during_run=()):
        copies = copy_reasons(report)
        print("version", report["version"], "copied", copies)
        assert set(report["sources"]) == set(self.project.sources)
        for name, reason in copies.items():
            assert name in self.may_be_copied() or (self.tuning and reason == TOO_MANY_MOVES), f"{name}: {reason}"
        self.pulls.update(source["kind"] for source in report["sources"].values())
        self.unseen = defaultdict(set, events_during_run)

    def disturbed_run(self):
        [disturbance] = self.chance.choices(["kill", "restart", "alter", "nothing"], [5, 2, 2, 1])
        has_writer, writer_seed = self.chance.random() < 0.6, self.chance.random()
        delay = self.run_seconds * self.chance.uniform(0.1, 1)
        print(f"a run {'beside a writer' if has_writer else 'alone'}, with {disturbance} after {delay:.3f} s")
        events = {}
        with (
            writing_in_background(self.pg, writer_seed) if has_writer else contextlib.nullcontext(),
            self.project.running(tuning=self.tuning) as process,
        ):
            time.sleep(delay)
            if disturbance == "kill":
                process.kill()
            elif disturbance == "restart":
                self.restart_server()
            elif disturbance == "alter":
                events = self.alter(is_during_run=True)
            output, errors = process.communicate(timeout=RUN_SECONDS)
        if process.returncode == 0:
            return self.take_report(json.loads(output), events)
        print("it ended with", process.returncode, errors)
        assert (disturbance, process.returncode) in {("kill", -signal.SIGKILL), ("restart", 1)}, errors
        assert "internal" not in errors.lower()

    def quiet_run(self):
        start = time.monotonic()
        with self.project.running(tuning=self.tuning) as process:
            report = report_of(process)
        # A longer delay would let the writer add more, which makes the next run longer still.
        self.run_seconds = min(time.monotonic() - start, 0.6)
        self.take_report(report)
        self.project.assert_current()
        assert self.pg.published() == sorted(set(self.project.sources.values()))

    def check_whole_history(self):
        totals = self.project.values_in_history("money", "total")
        assert len(totals) > 2
        assert totals == {version: [TOTAL] for version in totals}
        print(dict(self.pulls))
        assert self.pulls["change_feed"] > 2 * self.pulls["snapshot_diff"]
        assert len(self.pg.slots()) == 1
        with self.project.open() as lake:
            assert lake.check() == []


def play(folder, seed, rounds):
    print("seed", seed)
    with database_on_own_server() as pg:
        history = RandomHistory(folder, pg, seed)
        for _ in range(rounds):
            history.play_round()
        history.check_whole_history()


@pytest.mark.parametrize("seed", range(3))
def test_a_short_random_history(tmp_path, seed):
    play(tmp_path, seed, rounds=6)


@pytest.mark.long
@pytest.mark.parametrize("seed", range(100, 112))
def test_a_long_random_history(tmp_path, seed):
    play(tmp_path, seed, rounds=30)
