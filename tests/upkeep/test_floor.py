"""Garbage collection deletes the slots of expired commits, and raises the log's floor above them."""

import json
import shutil
import struct
from datetime import timedelta
from pathlib import Path

import pytest

import lakelet as ll
from harness.scripts.configurations import open_tuned
from harness.tuples import tuples

AT_ONCE = timedelta(0)


@pytest.fixture
def lake(tmp_path):
    """Its floor follows four commits behind its expiry."""
    with open_tuned(tmp_path / "lake", "upkeep_commits=8") as opened:
        opened.sql("CREATE TABLE idle AS SELECT 7 AS n; CREATE TABLE t AS SELECT 0 AS n")
        yield opened


def commit_and_collect(lake, commits=20):
    lake.sql("UPDATE t SET n = n + 1;" * commits)
    lake.garbage_collect(AT_ONCE, older_than=AT_ONCE)


def metadata_of(path):
    content = path.read_bytes()
    (size,) = struct.unpack_from("<I", content, 20)
    return json.loads(content[40 : 40 + size])


@pytest.mark.parametrize("commits", [1000, pytest.param(30_000, marks=pytest.mark.long)])
def test_expired_commits_leave_no_objects(tmp_path, commits, record_property):
    with ll.open(tmp_path) as lake:
        lake.sql("CREATE TABLE t (n INT PRIMARY KEY)")
        for number in range(commits):
            lake.sql("INSERT INTO t VALUES (?)", [number])
        lake.garbage_collect(AT_ONCE, older_than=AT_ONCE)
        assert lake.garbage_collect(AT_ONCE).bytes == 0
    objects = sum(path.is_file() for path in tmp_path.rglob("*"))
    record_property("objects", objects)
    assert objects < 200
    with ll.open(tmp_path) as lake:
        assert (tuples(lake.sql("SELECT count(DISTINCT n) FROM t")), lake.check()) == ([(commits,)], [])


@pytest.mark.parametrize("earlier", range(4))
def test_a_lake_that_slept_through_the_floor_reads_and_writes_on(lake, earlier):
    """It sleeps at a record that stays, since it holds rows, or at one that goes."""
    lake.sql("CREATE TABLE rows AS SELECT 1 AS n;" + "UPDATE t SET n = n + 1;" * earlier)
    reader, writer = ll.open(lake.uri), ll.open(lake.uri)
    draft = writer.table("idle").append([{"n": 8}])
    commit_and_collect(lake)
    assert tuples(reader.sql("FROM t")) == [(20 + earlier,)]
    assert writer.commit(draft) == lake.version
    assert sorted(tuples(lake.sql("FROM idle"))) == [(7,), (8,)]


def test_on_s3(s3):
    uri = s3.new_folder()
    with open_tuned(uri, "upkeep_commits=8") as lake, ll.open(uri) as sleeper:
        lake.sql("CREATE TABLE t AS SELECT 0 AS n")
        sleeper.sql("FROM t")
        for _ in range(2):
            commit_and_collect(lake)
        sleeper.sql("UPDATE t SET n = -n")
        assert (tuples(lake.sql("FROM t")), lake.check()) == ([(-40,)], [])


def test_every_way_into_the_log_names_the_feature(lake):
    """So a release that does not know the floor refuses the lake, wherever it had read to."""
    for _ in range(3):
        commit_and_collect(lake)
    (floor,) = [int(path.name) for path in Path(lake.uri, "floors").iterdir()]
    records = {int(path.name): metadata_of(path) for path in Path(lake.uri, "log").iterdir()}
    kept = [version for version in sorted(records) if version < floor and "features" not in records[version]]
    assert kept[:2] == [0, 1]
    assert all(version + 1 in records for version in kept)
    assert records[max(records)]["features"] == ["floor"]
    assert [metadata_of(path)["features"] for path in Path(lake.uri, "checkpoints").iterdir()] == [["floor"]]


def test_what_names_an_old_commit_still_tells_of_it(lake):
    lake.commit(lake.table("idle").append([{"n": 8}]), message="the last")
    lake.create_tag("old")
    (commit,), before = lake.history(1), lake.table("idle").snapshots()[:1]
    for _ in range(2):
        commit_and_collect(lake)
    with ll.open(lake.uri) as fresh, ll.open(lake.uri, branch="old") as tag:
        assert (fresh.table("idle").snapshots(), tag.history()) == (before, [commit])
        assert len(tuples(fresh.sql("FROM idle AT (TIMESTAMP => ?)", [commit.time]))) == 2
        for table, time in [("idle", commit.time - timedelta(microseconds=1)), ("t", commit.time)]:
            with pytest.raises(ll.NotFoundError, match="has expired"):
                fresh.sql(f"FROM {table} AT (TIMESTAMP => ?)", [time])


def test_a_sinks_contract_survives(lake, tmp_path):
    lake.create_view("v", "FROM idle")
    lake.add_sink("v", ll.DeltaSink(tmp_path / "out"))
    lake.refresh()
    for _ in range(2):
        commit_and_collect(lake)
    with ll.open(lake.uri) as fresh:
        assert [write.action for write in fresh.refresh().writes] == ["already committed"]
    with ll.open(lake.uri) as fresh:
        fresh.sql("INSERT INTO idle VALUES (8)")
        assert [(write.action, write.inserted) for write in fresh.refresh().writes] == [("change", 1)]


def test_another_lake_with_a_higher_floor_is_still_noticed(lake):
    shutil.rmtree(lake.uri)
    with open_tuned(lake.uri, "upkeep_commits=8") as successor:
        successor.sql("CREATE TABLE t AS SELECT 0 AS n")
        commit_and_collect(successor)
    with pytest.raises(ll.StorageError, match="deleted or replaced"):
        lake.sql("INSERT INTO t VALUES (1)")


def test_check_names_a_damaged_floor_and_the_next_replaces_it(lake):
    commit_and_collect(lake)
    (floor,) = Path(lake.uri, "floors").iterdir()
    floor.write_bytes(floor.read_bytes()[:-1])
    with open_tuned(lake.uri, "upkeep_commits=8") as fresh:
        assert [floor.name in problem for problem in fresh.check()] == [True]
        commit_and_collect(fresh)
        assert (fresh.check(), tuples(fresh.sql("FROM idle"))) == ([], [(7,)])


def test_a_lost_expired_record_does_not_hold_up_collection(lake):
    commit_and_collect(lake)
    Path(lake.uri, "log", f"{20:020}").unlink()
    commit_and_collect(lake)
    assert lake.check() == []
