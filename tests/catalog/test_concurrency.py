"""Writers that race lose nothing and double nothing, whether they are processes or threads of one Lake."""

import json
import subprocess
import sys
import threading
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress

import pytest

import lakelet as ll

WRITERS = 8
ROUNDS = 10

pytestmark = pytest.mark.parametrize("lake_uri", ["disk", pytest.param("s3", marks=pytest.mark.on_s3)], indirect=True)


def append(lake, writer):
    for number in range(ROUNDS):
        lake.sql("INSERT INTO t VALUES (?, 1)", [writer * ROUNDS + number])


def increment(lake, _writer):
    for _ in range(ROUNDS):
        lake.sql("UPDATE t SET x = x + 1 WHERE id = -1")


def claim_keys(lake, writer):
    won = []
    for key in range(ROUNDS):
        with suppress(ll.InvalidInputError):
            lake.sql("INSERT INTO t VALUES (?, ?)", [key, writer])
            won.append(key)
    return won


def edit_own_rows(lake, writer):
    """Each commit also compacts what the others are editing."""
    for number in range(ROUNDS):
        key = writer * ROUNDS + number
        lake.sql(f"INSERT INTO t VALUES ({key}, 0); UPDATE t SET x = x + 1 WHERE id // {ROUNDS} = {writer}")
        if number % 2:
            lake.sql(f"DELETE FROM t WHERE id = {key - 1}")


def transfer(lake, writer):
    """Gives each total that it saw of two tables, between which the writers move units."""
    totals = []
    source, target = ("t", "u") if writer % 2 else ("u", "t")
    for _ in range(ROUNDS):
        lake.sql(f"BEGIN; UPDATE {source} SET x = x - {writer}; UPDATE {target} SET x = x + {writer}; COMMIT")
        totals.append(lake.sql("SELECT t.x + u.x AS total FROM t, u").records()[0]["total"])
    return totals


def write_and_refresh(lake, writer):
    """Gives the keys that a view lacked, though it was refreshed after their insertion."""
    missed = []
    for number in range(ROUNDS):
        key = writer * ROUNDS + number
        lake.sql(f"INSERT INTO t VALUES ({key}, {number % 3}); DELETE FROM t WHERE id = {key - 1} AND x = 1")
        lake.refresh()
        if not lake.sql(f"FROM pairs WHERE id = {key}").records():
            missed.append(key)
    return missed


def create_and_drop(lake, writer):
    """Gives how many more tables it created than it dropped."""
    balance = 0
    for _ in range(ROUNDS):
        with suppress(ll.InvalidInputError):
            lake.sql(f"CREATE TABLE contested AS SELECT {writer} AS n")
            balance += 1
        with suppress(ll.NotFoundError):
            lake.sql("CREATE OR REPLACE MATERIALIZED VIEW reader AS FROM contested; INSERT INTO contested VALUES (9)")
        lake.refresh()
        with suppress(ll.NotFoundError):
            lake.sql("DROP TABLE contested CASCADE")
            balance -= 1
    return balance


def create_own_table(lake, writer):
    lake.sql(f"CREATE TABLE t{writer} AS SELECT {writer} AS n")


def in_threads(folder, job):
    start = threading.Barrier(WRITERS)

    def run(writer):
        start.wait()
        return job(lake, writer)

    with ll.open(folder) as lake, ThreadPoolExecutor(WRITERS) as pool:
        return list(pool.map(run, range(WRITERS)))


def in_processes(folder, job):
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "text": True}
    command = [sys.executable, __file__, str(folder), job.__name__]
    children = [subprocess.Popen([*command, str(writer)], **pipes) for writer in range(WRITERS)]
    try:
        for child in children:
            assert child.stdout.readline() == "ready\n"
        for child in children:
            child.stdin.close()
        outputs = [child.stdout.read() for child in children]
        assert [child.wait() for child in children] == [0] * WRITERS
        return [json.loads(output) for output in outputs]
    finally:
        for child in children:
            with child:
                child.kill()


@pytest.fixture(params=[in_threads, in_processes], ids=["threads", "processes"])
def race(request, lake_uri, monkeypatch):
    """Runs a job in every writer at once, and gives what each returned."""
    monkeypatch.setenv("LAKELET_TUNING", "merge_fan_in=2,checkpoint_commits=5,packed_rows=63")
    return lambda job: request.param(lake_uri, job)


@pytest.fixture
def lake(lake):
    lake.sql("CREATE TABLE t (id INTEGER PRIMARY KEY, x INTEGER)")
    return lake


def contents(lake):
    return sorted((row["id"], row["x"]) for row in lake.sql("FROM t").records())


def test_appends_all_land_once(lake, race):
    race(append)
    assert contents(lake) == [(key, 1) for key in range(WRITERS * ROUNDS)]
    assert lake.version == 1 + WRITERS * ROUNDS
    assert lake.sql("SELECT count(DISTINCT _row_id) AS n FROM t").records() == [{"n": WRITERS * ROUNDS}]


def test_no_increment_is_lost(lake, race):
    lake.sql("INSERT INTO t VALUES (-1, 0)")
    race(increment)
    assert contents(lake) == [(-1, WRITERS * ROUNDS)]


def test_each_key_has_one_winner(lake, race):
    claims = sorted((key, writer) for writer, won in enumerate(race(claim_keys)) for key in won)
    assert [key for key, _ in claims] == list(range(ROUNDS))
    assert contents(lake) == claims


def test_compaction_loses_no_concurrent_edit(lake, race):
    race(edit_own_rows)
    assert contents(lake) == [(key, ROUNDS - key % ROUNDS) for key in range(1, WRITERS * ROUNDS, 2)]


def test_a_transaction_is_seen_whole_or_not_at_all(lake, race):
    lake.sql("INSERT INTO t VALUES (0, 500); CREATE TABLE u AS FROM t")
    assert {total for totals in race(transfer) for total in totals} == {1000}
    assert contents(lake) == [(0, 500 + ROUNDS * sum(-writer if writer % 2 else writer for writer in range(WRITERS)))]


def test_racing_refreshes_apply_each_change_once(lake, race):
    lake.create_view("sizes", "SELECT x, count(*) AS n FROM t GROUP BY x")
    lake.create_view("pairs", "SELECT id, n FROM t JOIN sizes USING (x)")
    missed = race(write_and_refresh)
    # A writer's last row may already have been deleted by the next writer's first round.
    assert [key for keys in missed for key in keys if key % ROUNDS != ROUNDS - 1] == []
    lake.refresh()
    expected = lake.sql("SELECT id, count(*) OVER (PARTITION BY x) AS n FROM t ORDER BY id").records()
    assert lake.sql("FROM pairs ORDER BY id").records() == expected


def test_a_name_is_created_and_dropped_once_at_a_time(lake, race):
    assert sum(race(create_and_drop)) == 0
    assert (lake.tables(), lake.views()) == (["t"], [])


def test_writers_race_to_create_the_lake(lake_uri, race):
    race(create_own_table)
    with ll.open(lake_uri) as lake:
        assert (lake.tables(), lake.version) == ([f"t{writer}" for writer in range(WRITERS)], WRITERS)


def test_each_call_sees_the_commits_before_it(lake):
    with ll.open(lake.uri) as other:
        other.sql("INSERT INTO t VALUES (1, 1)")
        assert lake.version == 2
        other.sql("CREATE TABLE u (n INTEGER)")
        assert lake.tables() == ["t", "u"]
        other.create_view("v", "SELECT sum(x) AS total FROM t")
        assert lake.views() == ["v"]
        other.sql("UPDATE t SET x = 5")
        assert contents(lake) == [(1, 5)]
        other.sql("INSERT INTO t VALUES (2, 2)")
        assert lake.refresh().views["v"].mode == "incremental"
        assert other.table("v").scan().records() == [{"total": 7}]
        other.sql("CREATE OR REPLACE TABLE u (s VARCHAR)")
        assert lake.append("u", [{"s": "new column"}]).row_count() == 1


if __name__ == "__main__":
    print("ready", flush=True)
    sys.stdin.read()
    with ll.open(sys.argv[1]) as opened:
        print(json.dumps(globals()[sys.argv[2]](opened, int(sys.argv[3]))))
