"""Expiry, garbage collection and checking."""

import os
import subprocess
import sys
import time
from datetime import datetime, timedelta
from pathlib import Path

import pytest

import lakelet as ll
from harness.scripts.configurations import PARQUET, open_tuned
from harness.tuples import tuples

AT_ONCE = timedelta(0)


@pytest.fixture
def lake(tmp_path):
    """Every extent is a file."""
    with open_tuned(tmp_path, PARQUET + ",checkpoint_commits=4") as opened:
        opened.sql("CREATE TABLE t (id INT PRIMARY KEY, n INT); INSERT INTO t VALUES (1, 1), (2, 2)")
        opened.create_view("v", "SELECT n, count(*) AS c FROM t GROUP BY n", refresh="incremental")
        yield opened


def files(lake, folder="data"):
    return set(Path(lake.uri, folder).iterdir())


def age(paths):
    for path in paths:
        os.utime(path, (time.time() - 7200,) * 2)


def test_expiry_forgets_old_versions_but_no_head(lake):
    lake.sql("CREATE TABLE other (n INT); DELETE FROM t WHERE id = 1; DROP TABLE other")
    assert lake.expire_snapshots(timedelta(days=1)) == lake.expire_snapshots(datetime(2000, 1, 1)) == 0
    assert lake.expire_snapshots(lake.history()[1].time) == 4
    assert [commit.version for commit in lake.history()] == [6, 5]
    with pytest.raises(ll.NotFoundError, match="version 4 has expired"):
        lake.sql("FROM t AT (VERSION => 4)")
    assert (lake.expire_snapshots(AT_ONCE), lake.expire_snapshots(AT_ONCE)) == (1, 0)
    lake.garbage_collect(AT_ONCE)
    with ll.open(lake.uri) as fresh:
        assert (fresh.version, tuples(fresh.table("t"))) == (6, [(2, 2)])
        assert [(one.version, one.operation) for one in fresh.table("t").snapshots()] == [(5, "delete")]


def test_a_view_whose_history_expired_recovers_and_says_why(lake):
    lake.expire_snapshots(AT_ONCE)
    lake.sql("UPDATE t SET n = 5")
    assert lake.refresh().views["v"].mode == "incremental"
    lake.sql("DELETE FROM t WHERE id = 1")
    lake.expire_snapshots(AT_ONCE)
    lake.garbage_collect(AT_ONCE)
    assert "expired" in lake.verify().skipped["v"]
    assert lake.refresh().views["v"].reason == "the history of t after version 5 has expired"
    assert tuples(lake.table("v")) == [(5, 1)]


def test_a_dry_run_counts_what_collection_deletes(lake):
    lake.sql("DROP TABLE t CASCADE")
    assert lake.garbage_collect(AT_ONCE)["records"] == 0
    assert tuples(lake.table("t", version=2)) == [(1, 1), (2, 2)]
    lake.expire_snapshots(AT_ONCE)
    before = files(lake)
    counts = lake.garbage_collect(AT_ONCE, dry_run=True)
    assert (files(lake), counts["data"], counts["records"] > 0) == (before, len(before), True)
    assert lake.garbage_collect(AT_ONCE) == counts
    assert (files(lake), set(lake.garbage_collect(AT_ONCE).values())) == (set(), {0})


def test_grace_counts_from_removal_and_not_from_creation(lake):
    old = lake.table("t")
    age(files(lake))
    lake.sql("DROP TABLE t CASCADE")
    lake.expire_snapshots(AT_ONCE)
    orphans = [Path(lake.uri, "data", f"{'0' * 32}-{number}.parquet") for number in (1, 2)]
    for orphan in orphans:
        orphan.write_text("left by a crash")
    age(orphans[:1])
    assert lake.garbage_collect() == {"data": 1, "blobs": 0, "records": 0, "checkpoints": 0, "leftovers": 0}
    assert ([orphan.exists() for orphan in orphans], old.to_arrow().num_rows) == ([False, True], 2)


def test_a_users_own_files_are_left_alone(lake):
    own = [Path(lake.uri, name) for name in ("data/orders.csv", f"data/{'0' * 32}.csv", "tmp/notes.txt", "blobs/a")]
    for path in own:
        path.parent.mkdir(exist_ok=True)
        path.write_text("mine")
    age(own)
    lake.garbage_collect(AT_ONCE)
    assert all(path.exists() for path in own)


def test_an_idle_table_keeps_its_address(lake):
    table = lake.table("t")
    (split,) = table.scan().splits()
    lake.sql("CREATE TABLE other (n INT)")
    lake.expire_snapshots(AT_ONCE)
    lake.garbage_collect(AT_ONCE)
    lake.sql("DELETE FROM t WHERE id = 1")
    assert tuples(lake.table("t", version=table.version)) == tuples(ll.read(split)) == [(1, 1), (2, 2)]
    assert tuples(lake.sql("SELECT id FROM table_changes('t', ?)", [table.version])) == [(1,)]
    assert lake.restore("t", version=table.version).row_count() == 2


def test_a_handle_that_outlived_its_files_says_so(lake):
    old = lake.table("t")
    draft = old.add_columns({"x": "n"})
    old.maintain().result()
    lake.expire_snapshots(AT_ONCE)
    lake.garbage_collect(AT_ONCE)
    for read in (old.to_arrow, draft.to_arrow):
        with pytest.raises(ll.NotFoundError, match="version 2 of t has expired"):
            read()
    for write in (lambda: old.delete_rows("n = 1"), lambda: lake.commit(draft)):
        with pytest.raises(ll.ConflictError, match="version 2 of t has expired"):
            write()


def test_a_transaction_that_outlived_its_files_starts_again(lake):
    with lake.transaction() as tx:
        tx.patch_rows("t", {"id": 1}, {"n": "n + 10"})
        lake.table("t").maintain().result()
        lake.expire_snapshots(AT_ONCE)
        lake.garbage_collect(AT_ONCE)
        tx.delete_rows("t", "n = 2")
    assert tuples(lake.table("t")) == [(1, 11)]


def test_only_heads_keep_state_alive(lake):
    for number in range(3, 12):
        lake.sql(f"INSERT INTO t VALUES ({number}, {number}); REFRESH MATERIALIZED VIEW v")
    assert lake.garbage_collect(AT_ONCE)["data"] > 0
    lake.sql("INSERT INTO t VALUES (0, 1)")
    assert (lake.refresh().views["v"].mode, lake.check()) == ("incremental", [])
    assert [lake.table("v", version=commit.version).to_arrow().num_rows for commit in lake.history()[:-2]][-1] == 2


def test_a_record_stays_whole_while_rows_live_in_it(tmp_path):
    lake = ll.open(tmp_path)
    lake.sql("CREATE TABLE t AS SELECT repeat('x', 5000) AS s; CREATE TABLE u (n INT); DROP TABLE u")
    record = min(files(lake, "log"), key=lambda path: -path.stat().st_size)
    lake.expire_snapshots(AT_ONCE)
    assert lake.garbage_collect(AT_ONCE)["records"] == 1
    assert (record.stat().st_size > 5000, lake.check()) == (True, [])
    lake.table("t").maintain().result()
    lake.expire_snapshots(AT_ONCE)
    lake.garbage_collect(AT_ONCE)
    assert (record.stat().st_size < 300, tuples(ll.open(tmp_path).table("t"))) == (True, [("x" * 5000,)])


def test_a_lake_that_slept_through_a_collection_catches_up(lake):
    sleeper = ll.open(lake.uri)
    draft = sleeper.table("t").append([{"id": 0}])
    for number in range(3, 20):
        lake.sql(f"INSERT INTO t VALUES ({number}, 0)")
    lake.expire_snapshots(AT_ONCE)
    assert lake.garbage_collect(AT_ONCE)["checkpoints"] > 0
    assert sleeper.commit(draft) == lake.version
    assert lake.table("t").row_count() == 20


def test_a_write_in_flight_is_protected_whatever_its_age(lake):
    draft = lake.table("t").append([{"id": 3}])
    age(files(lake))
    assert ll.open(lake.uri).garbage_collect(AT_ONCE)["data"] == 0
    lake.commit(draft)
    assert (lake.check(), files(lake, "leases")) == ([], set())


def test_a_lease_is_renewed(tmp_path):
    lake = open_tuned(tmp_path, PARQUET + ",lease_milliseconds=40")
    draft = lake.create_table("t", schema={"n": "INT"}).append([{"n": 1}])
    (lease,) = files(lake, "leases")
    age([lease])
    deadline = time.time() + 60
    while lease.stat().st_mtime < time.time() - 3600:
        assert time.time() < deadline
        time.sleep(0.01)
    lake.commit(draft)


def test_a_write_that_stalled_past_its_lease_fails_cleanly(lake):
    draft = lake.table("t").append([{"id": 3}])
    age(files(lake, "leases"))
    assert ll.open(lake.uri).garbage_collect(AT_ONCE)["leftovers"] == 1
    with pytest.raises(ll.ConflictError, match="stalled past its lease"):
        lake.commit(draft)
    assert (lake.table("t").row_count(), lake.check()) == (2, [])


@pytest.mark.parametrize("damaged", ["log/00000000000000000005", "checkpoints/00000000000000000004"])
def test_unreadable_metadata_stops_all_deleting(lake, damaged):
    lake.sql("DROP TABLE t CASCADE")
    lake.expire_snapshots(AT_ONCE)
    lake.sql("CREATE TABLE a (n INT); CREATE TABLE b (n INT); CREATE TABLE c (n INT)")
    before = files(lake)
    Path(lake.uri, damaged).write_bytes(Path(lake.uri, damaged).read_bytes()[:-2] + b"??")
    with pytest.raises(ll.GarbageCollectionAborted, match=damaged):
        ll.open(lake.uri).garbage_collect(AT_ONCE)
    assert files(lake) == before
    assert any(damaged in problem for problem in lake.check())


def test_check_names_each_damaged_or_missing_file(lake):
    lake.sql("DELETE FROM t WHERE id = 1; ALTER TABLE t ADD x INT DEFAULT 1")
    lake.table("t").maintain().result()
    lake.garbage_collect(AT_ONCE)
    assert {path.suffix for path in files(lake)} == {".parquet", ".sums", ".run", ".plan", ".ids"}
    for path in files(lake):
        contents = path.read_bytes()
        for damage in (lambda: path.write_bytes(contents[:-1] + bytes([contents[-1] ^ 1])), path.unlink):  # noqa: B023
            damage()
            problems = lake.check()
            assert len(problems) == 1
            assert path.name in problems[0]
        path.write_bytes(contents)
    assert lake.check() == []


WORKER = """
import sys, time
from datetime import timedelta
from pathlib import Path
import lakelet as ll

folder, role = sys.argv[1:]
lake = ll.open(folder)
rounds = 0
while rounds < 200 if role in ("sql", "patch", "read") else not (rounds and Path(folder, "stop").exists()):
    try:
        if role == "sql":
            lake.sql("UPDATE t SET n = n + 1 WHERE id = 0")
        elif role == "patch":
            with lake.transaction() as tx:
                tx.patch_rows("t", {"id": 0}, {"n": "n + 1"})
        elif role == "read":
            with lake.transaction() as tx:
                (row,) = tx.sql("SELECT n FROM t WHERE id = 0").records()
                tx.sql("UPDATE t SET n = ? WHERE id = 0", [row["n"] + 1])
        elif role == "append":
            lake.append("t", [{"id": -1 - rounds, "n": 1}])
        elif role == "maintain":
            lake.table("t").maintain().result()
        else:
            lake.expire_snapshots(timedelta(0))
            lake.garbage_collect(timedelta(0))
    except ll.ConflictError:
        if role in ("sql", "patch"):
            raise
        continue
    rounds += 1
    if role not in ("sql", "patch", "read"):
        time.sleep(0.02)
print(rounds)
"""


@pytest.mark.parametrize("tuning", ["", "record_bytes=0"])
def test_racing_processes_lose_no_update(tmp_path, tuning):
    lake = ll.open(tmp_path)
    lake.sql("CREATE TABLE t (id BIGINT PRIMARY KEY, n BIGINT); INSERT INTO t SELECT i, 0 FROM range(20000) r(i)")
    roles = ["sql", "sql", "patch", "read", "append", "maintain", "collect"]
    environment = os.environ | {"LAKELET_TUNING": tuning}
    workers = [
        subprocess.Popen([sys.executable, "-c", WORKER, tmp_path, role], stdout=subprocess.PIPE, env=environment)
        for role in roles
    ]
    try:
        for worker in workers[:4]:
            worker.wait(900)
        (tmp_path / "stop").touch()
        outputs = [worker.communicate(timeout=900)[0] for worker in workers]
    finally:
        for worker in workers:
            worker.kill()
    assert [worker.returncode for worker in workers] == [0] * len(roles)
    assert tuples(lake.sql("SELECT sum(n) FILTER (id = 0), sum(n) FILTER (id <> 0) FROM t")) == [(800, int(outputs[4]))]
    assert lake.check() == []


@pytest.mark.parametrize("on_s3", [False, True])
def test_dead_state_is_cut_off_records_whose_rows_stay(tmp_path, s3, on_s3):
    """Another process has read those records before, and on S3 knows them by the ETags that they had then."""
    uri = s3.new_folder() if on_s3 else tmp_path
    with ll.open(uri) as lake, ll.open(uri, storage_options={"cache_size": "0"} if on_s3 else {}) as other:
        lake.sql("CREATE TABLE t (id INT, note TEXT)")
        lake.create_view("v", "SELECT id, count(DISTINCT note) AS notes FROM t GROUP BY id", refresh="incremental")
        for number in range(12):
            lake.sql(f"INSERT INTO t SELECT {number}, repeat(md5(i::TEXT), 20) FROM range(20) r(i)")
            lake.refresh()
            assert len(tuples(other.table("v"))) == number + 1
        collected = lake.garbage_collect(AT_ONCE)
        assert collected["records"] >= 6
        assert collected.bytes > 6 * 20 * 640
        assert lake.garbage_collect(AT_ONCE).bytes == 0
        for number in range(12):
            assert sorted(tuples(other.table("v", version=4 + 2 * number))) == [(id, 20) for id in range(number + 1)]
        other.sql("DELETE FROM t WHERE id = 0")
        assert (other.refresh().views["v"].mode, other.check()) == ("incremental", [])
