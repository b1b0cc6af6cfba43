"""Branches, tags, merges and restores."""

from datetime import datetime, timedelta, timezone

import pytest

import lakelet as ll
from harness.store_costs import cost_of
from harness.tuples import tuples


@pytest.fixture
def trial(lake):
    lake.sql("CREATE TABLE t AS SELECT 1 AS n; CREATE TABLE u AS SELECT 1 AS n")
    lake.create_view("v", "SELECT sum(n) AS total FROM t", refresh="incremental")
    lake.create_branch("trial")
    return ll.open(lake.uri, branch="trial")


def test_a_branch_has_its_own_future_and_the_shared_past(lake, trial):
    assert (trial.version, lake.version, lake.branches(), trial.branch) == (3, 3, ["main", "trial"], "trial")
    lake.sql("INSERT INTO t VALUES (10)")
    trial.sql("INSERT INTO t VALUES (100)")
    assert trial.refresh().views["v"].mode == "incremental"
    assert (tuples(trial.table("v")), tuples(lake.table("v"))) == ([(101,)], [(1,)])
    assert [commit.version for commit in trial.history()] == [7, 6, 3, 2, 1]
    assert [(one.version, one.operation, one.row_count) for one in trial.table("t").snapshots()] == [
        (6, "insert", 2),
        (1, "create", 1),
    ]
    assert tuples(trial.table("t", version=lake.version)) == [(1,)]
    assert tuples(trial.table("t", timestamp=trial.history()[1].time)) == [(1,), (100,)]
    assert trial.table("t").snapshots()[0].timestamp == trial.history()[1].time
    assert abs(trial.history()[0].time - datetime.now(timezone.utc)) < timedelta(hours=1)


def test_a_branch_copies_no_data(lake):
    lake.sql("CREATE TABLE t AS SELECT hash(i) AS h FROM range(200000) r(i)")
    cost, _ = cost_of(lake, lambda: lake.create_branch("trial"))
    assert (cost.writes, cost.bytes_written < 2000) == (1, True)


def test_a_branch_from_the_past_builds_its_state_again(lake, trial):
    lake.sql("INSERT INTO t VALUES (10); REFRESH MATERIALIZED VIEW v")
    lake.create_branch("past", version=3)
    past = ll.open(lake.uri, branch="past")
    past.sql("INSERT INTO t VALUES (5)")
    assert "older version" in past.refresh().views["v"].reason
    assert tuples(past.table("v")) == [(6,)]


def test_a_tag_is_read_only_and_outlives_expiry(lake, trial):
    lake.create_tag("first", version=1)
    lake.sql("DELETE FROM t; DROP TABLE u")
    lake.drop_branch("trial")
    lake.expire_snapshots(timedelta(0))
    lake.garbage_collect(timedelta(0))
    tag = ll.open(lake.uri, branch="first")
    assert (lake.tags(), tag.version, tag.tables(), tuples(tag.table("t"))) == (["first"], 1, ["t"], [(1,)])
    assert [row["_change_kind"] for row in lake.table("t").changes_since(lake.table("t", version=1)).records()] == [
        "delete"
    ]
    for write in (lambda: tag.sql("DELETE FROM t"), tag.table("t").delete_rows, lambda: tag.create_branch("b")):
        with pytest.raises(ll.InvalidInputError, match="first is a tag"):
            write()


def test_names_of_branches_are_checked(lake, trial):
    for call, error in [
        (lambda: lake.create_tag("trial"), "already a branch named trial"),
        (lambda: lake.create_branch(""), "cannot be the name"),
        (lambda: lake.create_branch("b", version=99), "no version 99"),
        (lambda: lake.drop_tag("trial"), "no tag named trial"),
        (lambda: trial.drop_branch("main"), "main cannot be dropped"),
        (lambda: trial.drop_branch("trial"), "open on the branch"),
        (lambda: lake.merge_branch("nope"), "no branch named nope"),
        (lambda: ll.open(lake.uri, branch="nope"), "no branch or tag named nope"),
    ]:
        with pytest.raises(ll.LakeletError, match=error):
            call()
    lake.drop_branch("trial")
    lake.create_branch("trial")
    with pytest.raises(ll.NotFoundError, match="trial was dropped"):
        trial.sql("DELETE FROM t")


def test_a_merge_is_one_commit_and_views_catch_up(lake, trial):
    for number in (10, 100):
        trial.sql(f"INSERT INTO t VALUES ({number}); REFRESH MATERIALIZED VIEW v")
        lake.sql("INSERT INTO u VALUES (2)")
        commits, before = len(lake.history()), tuples(lake.table("v"))
        assert lake.merge_branch("trial") == lake.version
        assert (len(lake.history()), tuples(lake.table("v"))) == (commits + 1, before)
        report = lake.refresh().views["v"]
        assert (report.mode, tuples(lake.table("v"))) == ("incremental", tuples(trial.table("v")))
        lake.expire_snapshots(timedelta(0))
    assert lake.merge_branch("trial") == lake.history()[0].version
    trial.merge_branch("main")
    assert tuples(trial.table("u")) == [(1,), (2,), (2,)]


def test_a_merge_brings_new_dropped_and_redefined_things(lake, trial):
    trial.sql("ALTER TABLE u RENAME TO w; CREATE SCHEMA s; CREATE TABLE s.x AS SELECT 5 AS n")
    trial.create_view("v", "SELECT sum(n) + 1 AS total FROM t", replace=True)
    trial.create_view("both", "SELECT total + n AS n FROM v, s.x")
    lake.sql("INSERT INTO t VALUES (10); REFRESH MATERIALIZED VIEW v")
    lake.merge_branch("trial")
    lake.refresh()
    assert (lake.tables(), tuples(lake.table("both"))) == (["s.x", "t", "w"], [(17,)])
    assert (lake.table("w").identity, lake.table("w").snapshots()[-1].version) == (trial.table("w").identity, 2)


@pytest.mark.parametrize(
    ("ours", "theirs"),
    [
        ("INSERT INTO t VALUES (2)", "INSERT INTO t VALUES (3)"),
        ("DROP TABLE u", "DELETE FROM u"),
        ("DELETE FROM u", "DROP TABLE u"),
        ("ALTER TABLE u RENAME TO a", "ALTER TABLE u RENAME TO b"),
        ("CREATE TABLE w (n INT)", "CREATE TABLE w (n INT)"),
        ("CREATE OR REPLACE MATERIALIZED VIEW v AS FROM t", "CREATE OR REPLACE MATERIALIZED VIEW v AS FROM u"),
    ],
)
def test_a_merge_refuses_what_both_changed(lake, trial, ours, theirs):
    lake.sql(ours)
    trial.sql(f"{theirs}; CREATE TABLE harmless (n INT)")
    version = lake.version
    with pytest.raises(ll.ConflictError, match="both this branch and trial changed"):
        lake.merge_branch("trial")
    assert lake.version == version


def test_compaction_is_no_change_to_a_merge(lake, trial):
    assert lake.table("t").maintain().result()
    trial.sql("INSERT INTO t VALUES (3)")
    lake.merge_branch("trial")
    assert tuples(lake.table("t")) == [(1,), (3,)]


def test_restore_brings_back_rows_ids_and_dropped_tables(lake, trial):
    before = tuples(lake.table("t").scan(row_ids=True))
    lake.sql("UPDATE t SET n = 5; INSERT INTO t VALUES (6); ALTER TABLE t ADD x INT")
    lake.sql("REFRESH MATERIALIZED VIEW v; DROP TABLE u")
    restored = lake.restore("t", version=3)
    assert (restored.version, tuples(restored.scan(row_ids=True))) == (lake.version, before)
    assert (lake.refresh().views["v"].mode, tuples(lake.table("v"))) == ("incremental", [(1,)])
    assert lake.restore("u", version=3).identity != trial.table("u").identity
    with pytest.raises(ll.InvalidInputError, match="only a refresh writes"):
        lake.restore("v", version=3)


def test_a_renamed_table_keeps_its_identity_and_history(lake, trial):
    before = lake.table("u")
    lake.rename("u", "archive.u")
    after = lake.append("archive.u", [{"n": 2}])
    assert (after.identity, len(after.snapshots()), len(after.changes_since(before).records())) == (
        before.identity,
        3,
        1,
    )
    with pytest.raises(ll.InvalidInputError, match="renaming t would break the view v"):
        lake.rename("t", "other")
    with pytest.raises(ll.InvalidInputError, match="already a table named t"):
        lake.rename("v", "t")
