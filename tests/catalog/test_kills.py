"""Two writers pay, refresh and tidy without end, and are killed with SIGKILL at random moments."""

import itertools
import os
import random
import signal
import subprocess
import sys
import time
from contextlib import suppress
from datetime import timedelta

import pytest

import lakelet as ll

# Small sizes make commits write objects, merge and checkpoint, so that a kill can land in each of those.
TUNING = "record_bytes=200,packed_rows=16,merge_fan_in=2,checkpoint_commits=5"
PAYMENTS_OF_A_WRITER = 10_000


def work(lake, writer):
    """Prints each payment once it is acknowledged. The ledger has no key, so a second copy would show."""
    chance = random.Random(writer)
    for payment in itertools.count(writer * PAYMENTS_OF_A_WRITER):
        lake.sql(f"""
            BEGIN;
            INSERT INTO ledger SELECT {payment}, part, {payment % 7} FROM range(3) r(part);
            UPDATE accounts SET payments = payments + 1 WHERE id = {payment % 7};
            COMMIT""")
        os.write(1, b"%d\n" % payment)
        if chance.random() < 0.5:
            lake.refresh()
        if chance.random() < 0.1 and (task := lake.table("ledger").maintain()):
            task.result()
        if chance.random() < 0.05:
            lake.expire_snapshots(timedelta(seconds=30))
            with suppress(ll.ConflictError):
                lake.garbage_collect(timedelta(seconds=30))


def start(uri, writer):
    return subprocess.Popen([sys.executable, __file__, str(uri), str(writer)], stdout=subprocess.PIPE, text=True)


def kill(process):
    """Gives the payments that it had acknowledged and that have not been read yet."""
    with process:
        process.kill()
        return [int(line) for line in process.stdout]


def run_and_kill(uri, kills):
    """Each writer lives until its first payment, so that none is killed while Python starts."""
    chance, acknowledged = random.Random(1), []
    writers = [start(uri, 0)]
    try:
        for number in range(1, kills + 1):
            writers.append(start(uri, number))
            acknowledged.append(int(writers[0].stdout.readline()))
            time.sleep(chance.uniform(0, 0.4))
            acknowledged += kill(writers[0])
            assert writers.pop(0).returncode == -signal.SIGKILL
    finally:
        for writer in writers:
            acknowledged += kill(writer)
    return acknowledged


@pytest.mark.parametrize("kills", [10, pytest.param(500, marks=pytest.mark.long)])
@pytest.mark.parametrize("lake_uri", ["disk", "s3"], indirect=True)
def test_killed_writers_lose_and_double_nothing(lake, lake_uri, monkeypatch, kills):
    monkeypatch.setenv("LAKELET_TUNING", TUNING)
    lake.sql("""
        CREATE TABLE ledger (payment INTEGER, part INTEGER, account INTEGER);
        CREATE TABLE accounts (id INTEGER PRIMARY KEY, payments INTEGER);
        INSERT INTO accounts SELECT *, 0 FROM range(7)""")
    lake.create_view(
        "unexplained",
        """SELECT id, 3 * any_value(payments) - count(payment) AS parts
           FROM accounts LEFT JOIN ledger ON id = account GROUP BY id""",
        refresh="incremental",
    )
    acknowledged = run_and_kill(lake_uri, kills)

    stored = lake.sql("SELECT payment, list(part ORDER BY part) AS parts FROM ledger GROUP BY payment").records()
    assert all(row["parts"] == [0, 1, 2] for row in stored)
    payments = {row["payment"] for row in stored}
    assert payments >= set(acknowledged)
    # A writer can die between a commit and its word of it, but only once.
    assert len(payments) - len(acknowledged) <= kills + 1
    assert lake.check() == []
    assert lake.verify().ok
    lake.refresh()
    assert lake.sql("FROM unexplained ORDER BY id").records() == [{"id": id_, "parts": 0} for id_ in range(7)]


if __name__ == "__main__":
    work(ll.open(sys.argv[1]), int(sys.argv[2]))
