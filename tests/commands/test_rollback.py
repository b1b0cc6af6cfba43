"""A rollback is one commit after which the lake is, and goes on, as it was."""

from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from datetime import timedelta

import pyarrow as pa
import pytest

import lakelet as ll
from harness.connectors import Durable, Feed, Store
from harness.steps import day, read, rows, table_of, weights, write
from harness.tuples import tuples

TOTALS = "SELECT g, sum(n)::INT AS total FROM t GROUP BY g"


@pytest.fixture
def lake(lake):
    lake.sql(
        "CREATE TABLE t (id INT PRIMARY KEY, g INT, n INT); INSERT INTO t VALUES (1, 1, 10), (2, 1, 20), (3, 2, 5)"
    )
    lake.create_view("totals", TOTALS)
    lake.create_tag("good")
    return lake


def spoil(lake):
    lake.sql("UPDATE t SET n = -1 WHERE id = 1; INSERT INTO t VALUES (4, 3, 7)")
    lake.refresh()


def modes(report):
    return {name: view.mode for name, view in report.views.items()}


def forget_history(lake):
    lake.garbage_collect(timedelta(0), older_than=timedelta(0))


def test_it_is_one_commit_that_can_be_rolled_back(lake):
    good = lake.version
    spoil(lake)
    lake.sql("CREATE SCHEMA s; CREATE TABLE s.later AS SELECT 1 AS x")
    bad = lake.version
    report = lake.rollback("good")
    assert (report.version, report.committed) == (bad + 1, True)
    assert (report.restored, report.dropped) == (["t", "totals"], ["s.later"])
    assert (lake.history(1)[0].operation, lake.history(1)[0].message) == ("rollback", "to good")
    assert tuples(lake.table("totals")) == [(1, 30), (2, 5)]
    assert (report.target, lake.diff(against=good)) == (good, [])
    assert lake.sql("FROM duckdb_schemas() WHERE schema_name = 's'").records() == []
    lake.rollback(bad)
    assert tuples(lake.table("totals")) == [(1, 19), (2, 5), (3, 7)]
    assert tuples(lake.table("s.later")) == [(1,)]
    assert lake.tags() == ["good"]
    assert lake.check() == []


def test_going_where_the_lake_is_commits_nothing(lake):
    write(lake, 1, "merge_table", rows((1, "a")), name="merged", pk="id")
    read(lake, 1)
    lake.create_tag("stepped")
    assert not lake.rollback("main").committed
    spoil(lake)
    write(lake, 2, "merge_table", rows((2, "b")), name="merged", pk="id")
    version = lake.rollback("stepped").version
    again = lake.rollback("stepped")
    assert (again.committed, again.version, again.restored, lake.version) == (False, version, [], version)


def test_the_next_refresh_is_incremental(lake):
    lake.create_view("top", "FROM totals ORDER BY total DESC LIMIT 1")
    lake.create_view("large", "FROM t WHERE n > 6")
    lake.create_tag("more")
    spoil(lake)
    lake.rollback("more")
    assert set(modes(lake.refresh()).values()) == {"unchanged"}
    lake.sql("INSERT INTO t VALUES (4, 2, 100)")
    assert set(modes(lake.refresh()).values()) == {"incremental"}
    assert tuples(lake.table("top")) == [(2, 105)]
    assert lake.verify().ok


def test_a_view_that_never_saw_the_change_is_not_touched(lake):
    lake.sql("DELETE FROM t")
    assert lake.rollback("good").restored == ["t"]
    assert modes(lake.refresh()) == {"totals": "unchanged"}
    lake.sql("DELETE FROM t WHERE id = 2")
    assert modes(lake.refresh()) == {"totals": "incremental"}
    assert tuples(lake.table("totals")) == [(1, 10), (2, 5)]


def test_it_copies_no_rows(lake):
    lake.sql("INSERT INTO t SELECT i, i, hash(i) % 1000 FROM range(10, 100000) r(i)")
    version = lake.refresh().version
    lake.sql("DELETE FROM t WHERE id % 2 = 0")
    lake.refresh()
    before = lake.store_counts().bytes_written
    lake.rollback(version)
    assert lake.store_counts().bytes_written - before < 20_000
    lake.sql("DELETE FROM t WHERE id = 12")
    lake.refresh()
    assert lake.table("totals").row_count() == 99_991
    assert lake.verify().ok


@pytest.mark.parametrize("expires", [False, True])
def test_a_view_that_lagged_lags_again(lake, expires):
    lake.create_view("large", "SELECT id FROM t WHERE n > 6")
    lake.sql("INSERT INTO t VALUES (9, 2, 9)")
    lake.create_tag("lagging")
    spoil(lake)
    if expires:
        forget_history(lake)
    lake.rollback("lagging")
    assert [view.behind for view in lake.status().values()] == [["t"], ["t"]]
    assert tuples(lake.table("totals")) == [(1, 30), (2, 5)]
    lake.refresh()
    assert tuples(lake.table("totals")) == [(1, 30), (2, 14)]
    assert tuples(lake.table("large")) == [(1,), (2,), (9,)]


@pytest.mark.parametrize(
    "damage",
    [
        "DROP TABLE t CASCADE",
        "CREATE OR REPLACE TABLE t AS SELECT 7 AS g, 8 AS n; REFRESH MATERIALIZED VIEW totals",
        "DROP VIEW totals; ALTER TABLE t RENAME TO u; INSERT INTO u VALUES (7, 7, 7); CREATE TABLE t (x INT)",
        "DROP VIEW totals; ALTER TABLE t RENAME TO totals; CREATE MATERIALIZED VIEW t AS FROM totals",
        "ALTER TABLE t ADD x INT DEFAULT 4; ALTER TABLE t ALTER n TYPE BIGINT; REFRESH MATERIALIZED VIEW totals",
        "CREATE OR REPLACE MATERIALIZED VIEW totals AS SELECT id FROM t; ALTER TABLE t DROP n",
        "CREATE OR REPLACE MATERIALIZED VIEW totals AS SELECT g, max(n) AS total FROM t GROUP BY g",
    ],
)
def test_tables_and_views_that_were_reshaped(lake, damage):
    lake.sql(damage)
    lake.rollback("good")
    forget_history(lake)
    with ll.open(lake.uri) as reopened:
        assert (reopened.tables(), reopened.views(), reopened.diff(against="good")) == (["t"], ["totals"], [])
        assert not reopened.status()["totals"].stale
        with pytest.raises(ll.InvalidInputError, match="key"):
            reopened.sql("INSERT INTO t VALUES (1, 1, 1)")
        reopened.sql("INSERT INTO t VALUES (7, 2, 1)")
        reopened.refresh()
        assert tuples(reopened.table("totals")) == [(1, 30), (2, 6)]
        assert reopened.check() == []


def test_names_that_were_swapped(lake):
    lake.sql("CREATE TABLE a AS SELECT 1 AS x; CREATE TABLE b AS SELECT 'b' AS y")
    version = lake.version
    lake.sql(
        "ALTER TABLE a RENAME TO c; ALTER TABLE b RENAME TO a; ALTER TABLE c RENAME TO B; INSERT INTO b VALUES (2)"
    )
    before = lake.table("b")
    lake.rollback(version)
    assert lake.tables() == ["a", "b", "t"]
    assert (tuples(lake.table("a")), tuples(lake.table("b"))) == ([(1,)], [("b",)])
    assert [row["_change_kind"] for row in lake.table("a").changes_since(before).records()] == ["delete"]


def test_a_view_of_the_time_goes_back_to_its_time(lake):
    lake.create_view("due", "SELECT id FROM t WHERE DATE '2030-01-01' + id <= current_date")
    version = lake.refresh(at="2030-01-02 12:00").version
    lake.refresh(at="2030-01-09")
    lake.rollback(version)
    assert tuples(lake.table("due")) == [(1,)]
    lake.refresh(at="2030-01-03 12:00")
    assert tuples(lake.table("due")) == [(1,), (2,)]


def test_the_watermark_goes_back_too(lake):
    lake.sql("CREATE TABLE e AS SELECT DATE '2030-01-10' AS day")
    lake.create_view("daily", "SELECT day, count(*) FROM e GROUP BY day", arrives_within=("e.day", timedelta(days=2)))
    version = lake.version
    lake.sql("INSERT INTO e VALUES ('2099-01-01')")
    lake.refresh()
    lake.rollback(version)
    lake.sql("INSERT INTO e VALUES ('2030-01-10')")
    lake.refresh()
    assert [count for _, count in tuples(lake.table("daily"))] == [2]
    lake.sql("INSERT INTO e VALUES ('2030-01-01')")
    with pytest.raises(ll.LateRowError):
        lake.refresh()


def test_a_sink_gets_the_difference_at_once(lake):
    store = Store()
    lake.add_sink("totals", Durable(store))
    spoil(lake)
    lake.rename("totals", "sums")
    [sent] = lake.rollback("good").writes
    assert (sent.action, sent.inserted, sent.deleted) == ("change", 1, 2)
    assert store.rows == Counter([(1, 30), (2, 5)])
    assert [sent.action for sent in lake.refresh().writes] == ["already committed"]


def test_a_sink_that_fails_is_written_later(lake):
    def fail():
        raise ll.StorageError("it is full")

    store = Store()
    sink = Durable(store)
    lake.add_sink("totals", sink)
    spoil(lake)
    sink.before = fail
    with pytest.raises(ll.StorageError, match=r"was committed .* it is full"):
        lake.rollback("good")
    sink.before = lambda: None
    lake.refresh()
    assert store.rows == Counter([(1, 30), (2, 5)])


def test_a_sink_is_not_left_without_its_view(lake):
    lake.create_view("later", "FROM t")
    lake.add_sink("later", Durable(Store(), "out"))
    lake.create_branch("trial")
    with pytest.raises(ll.InvalidInputError, match="sink out writes the view later"):
        lake.rollback("good")
    with ll.open(lake.uri, branch="trial") as trial:
        assert trial.rollback("good").dropped == ["later"]
    lake.remove_sink("out")
    assert lake.rollback("good").dropped == ["later"]


def test_a_source_reads_on_from_its_old_position(lake):
    feed, store = Feed({"id": 1, "v": "a"}), Store()
    lake.add_source("fed", feed)
    lake.create_view("copied", "FROM fed")
    lake.add_sink("copied", Durable(store))
    version = lake.refresh().version
    feed.commit([{"id": 2, "v": "b"}])
    lake.refresh()
    assert [(sent.action, sent.deleted) for sent in lake.rollback(version).writes] == [("change", 1)]
    assert store.rows == Counter([(1, "a")])
    lake.refresh()
    assert feed.asked[-1] == 1
    assert store.rows == Counter([(1, "a"), (2, "b")])


def test_a_run_reads_the_files_that_changed_since(project):
    project.write("data/a.csv", "n\n1\n")
    project.write("data/b.csv", "n\n2\n")
    version = project.run()["version"]
    project.write("data/b.csv", "n\n20\n")
    project.write("data/c.csv", "n\n3\n")
    project.run()
    with project.open() as lake:
        lake.rollback(version)
    assert project.rows() == [(1,), (2,)]
    pulled = project.pull()
    assert (pulled["new_files"], pulled["edited_files"]) == (["data/c.csv"], ["data/b.csv"])
    assert project.rows() == [(1,), (3,), (20,)]


def test_rows_that_only_the_lake_has_are_dropped_only_on_purpose(project):
    project.configure('on_remove = "keep"')
    project.write("data/a.csv", "n\n1\n2\n3\n")
    project.write("data/z.csv", "n\n0\n")
    early = project.run()["version"]
    project.write("data/a.csv", "n\n4\n")
    late = project.run()["version"]
    project.remove("data/a.csv")
    project.write("data/b.csv", "n\n5\n")
    project.run()
    with project.open() as lake:
        assert lake.rollback(late).committed
        for target in (early, 0):
            with pytest.raises(ll.InvalidInputError, match=r"from data/a\.csv, and the rollback would delete 1 "):
                lake.rollback(target)
        lake.rollback(early, allow_drop=True)
    assert project.rows() == [(0,), (1,), (2,), (3,)]


def test_a_step_goes_on_from_its_old_window(lake):
    read(lake, 1)
    version = lake.version
    spoil(lake)
    read(lake, 5)
    read(lake, 5, step="later")
    assert lake.rollback(version).dropped == ["step later"]
    lake.sql("INSERT INTO t VALUES (8, 8, 8)")
    delta = read(lake, 2)
    assert (delta.is_full, weights(delta)) == (False, {(8, 8, 8): 1})
    assert read(lake, 2, step="later").is_full


@pytest.mark.parametrize(("method", "options"), [("append_table", {}), ("upsert_table", {"pk": "id"})])
def test_the_last_run_of_then_can_be_replayed(lake, method, options):
    for number in (1, 2, 3):
        write(lake, number, method, rows((number, "first")), name="out", **options)
        if number == 2:
            version = lake.version
    lake.rollback(version)
    write(lake, 2, method, rows((7, "again")), name="out", **options)
    assert table_of(lake, "out") == [(1, "first"), (7, "again")]
    with lake.run("producer", f=day(3)) as run:
        assert (run.is_replay, run.previous_f) == (False, day(2))


@pytest.mark.parametrize("target", [0, 1])
def test_a_stream_takes_the_batches_that_were_undone(lake, target):
    def send(number):
        part = lake._lake.write_part("log", pa.table({"n": [number]}).__arrow_c_stream__(), "w", [], [], [])
        return lake._lake.commit_parts("log", [part], False, ("stream", number))

    lake.rollback([lake.version, send(0), send(1)][target])
    send(0)
    send(1)
    assert tuples(lake.table("log")) == [(0,), (1,)]


def test_expired_versions_are_gone_but_tags_stay(lake):
    spoil(lake)
    version = lake.version
    lake.sql("DROP TABLE t CASCADE")
    forget_history(lake)
    with pytest.raises(ll.NotFoundError, match="expired"):
        lake.rollback(version)
    lake.rollback("good")
    lake.drop_tag("good")
    forget_history(lake)
    with ll.open(lake.uri) as reopened:
        reopened.sql("DELETE FROM t WHERE id = 3")
        reopened.refresh()
        assert (tuples(reopened.table("totals")), reopened.check()) == ([(1, 30)], [])


def test_a_merge_treats_it_as_any_other_change(lake):
    spoil(lake)
    for name in ("undone", "idle", "busy"):
        lake.create_branch(name)
    with ll.open(lake.uri, branch="undone") as undone, ll.open(lake.uri, branch="busy") as busy:
        undone.rollback("good")
        busy.sql("DELETE FROM t")
    lake.merge_branch("undone")
    lake.merge_branch("idle")
    lake.refresh()
    assert lake.diff(against="good") == []
    with pytest.raises(ll.ConflictError):
        lake.merge_branch("busy")


def test_other_writers_come_before_it_or_after_it(lake):
    def insert():
        with ll.open(lake.uri) as other:
            for key in range(10, 40):
                other.sql(f"INSERT INTO t VALUES ({key}, 1, 1)")
                other.refresh()

    with ThreadPoolExecutor() as pool:
        writer = pool.submit(insert)
        reports = [lake.rollback("good") for _ in range(30)]
        writer.result()
    for report in reports:
        assert tuples(lake.table("totals", version=report.version)) == [(1, 30), (2, 5)]
        assert lake.table("t", version=report.version).row_count() == 3
    lake.refresh()
    assert lake.verify().ok


@pytest.mark.parametrize(
    ("ref", "error", "words"),
    [
        ("god", ll.NotFoundError, "no branch or tag named god"),
        (999, ll.NotFoundError, "no version 999"),
        (-1, ll.InvalidInputError, "ref is -1"),
        (None, ll.InvalidInputError, "ref is None"),
    ],
)
def test_a_bad_ref(lake, ref, error, words):
    with pytest.raises(error, match=words):
        lake.rollback(ref)


def test_a_tag_cannot_be_rolled_back(lake):
    with ll.open(lake.uri, branch="good") as tag, pytest.raises(ll.InvalidInputError):
        tag.rollback(1)
