"""Plain views, macros, types and comments with branches, other writers, retention and the Python API."""

from datetime import timedelta

import pytest

import lakelet as ll
from harness.scripts.configurations import open_tuned
from harness.store_costs import cost_of
from harness.tuples import tuples

SETUP = """BEGIN;
    CREATE SCHEMA s; CREATE TABLE t AS SELECT 1 AS n, 2 AS k; CREATE TABLE spare AS SELECT 1 AS n;
    CREATE MACRO f(x) AS x + 1; CREATE MACRO unused(x) AS x; CREATE TYPE mood AS ENUM ('ok');
    CREATE VIEW p AS SELECT f(n) AS n FROM t; CREATE VIEW a AS SELECT 1 AS n; CREATE VIEW b AS SELECT 2 AS n;
    CREATE MATERIALIZED VIEW m AS FROM p; COMMENT ON TABLE t IS 'first'; COMMIT"""


@pytest.fixture(autouse=True)
def _objects(lake):
    lake.sql(SETUP)


@pytest.fixture
def trial(lake):
    lake.create_branch("trial")
    with ll.open(lake.uri, branch="trial") as opened:
        yield opened


def comments(lake):
    query = """SELECT table_name, table_comment FROM information_schema.tables WHERE table_comment IS NOT NULL
               UNION ALL
               SELECT table_name || '.' || column_name, comment FROM duckdb_columns WHERE comment IS NOT NULL"""
    return dict(tuples(lake.sql(query)))


def test_a_replaced_macro_makes_its_users_stale_until_they_are_refreshed(lake):
    lake.sql("CREATE OR REPLACE MACRO f(x) AS x + 10")
    assert (lake.status()["m"].stale, lake.status()["m"].reason) == (True, "the macro f changed")
    assert "the macro f changed" in lake.verify().skipped["m"]
    assert tuples(lake.table("m")) == [(2,)]
    lake.refresh()
    assert (lake.status()["m"].stale, lake.verify().skipped) == (False, {})
    assert tuples(lake.table("m")) == [(11,)]


def test_a_stale_view_whose_input_is_now_a_plain_view_can_be_inspected(lake):
    lake.sql("CREATE OR REPLACE VIEW p AS FROM a; DROP TABLE t; CREATE VIEW t AS SELECT 9 AS n")
    assert lake.status()["m"].stale
    assert lake.verify().ok
    assert "the view p changed" in str(lake.explain("m"))
    lake.refresh()
    assert tuples(lake.table("m")) == [(1,)]


def test_the_calls_that_need_rows_refuse_a_plain_view(lake):
    for call in (lake.table, lake.explain, lake.verify, lambda name: lake.append(name, [{"n": 1}])):
        with pytest.raises(ll.InvalidInputError, match="p is a plain view"):
            call("p")
    with pytest.raises(ll.InvalidInputError, match="already a plain view named p"):
        lake.create_table("p", [{"n": 1}])


def test_refreshing_a_plain_view_refreshes_what_it_reads(lake):
    lake.sql("CREATE VIEW over_m AS FROM m; DELETE FROM t")
    assert {name: view.mode for name, view in lake.refresh("over_m").views.items()} == {"m": "incremental"}


def test_drop_and_rename_take_a_plain_view(lake):
    lake.rename("a", "s.moved")
    assert tuples(lake.sql("FROM s.moved")) == [(1,)]
    lake.drop("p", cascade=True)
    assert lake.views() == []
    assert lake.history()[0].tables == ["m", "p"]


def test_a_table_of_the_call_does_not_replace_what_a_plain_view_reads(lake):
    assert tuples(lake.sql("SELECT p.n, t.n FROM p, t", tables={"t": [{"n": 50}]})) == [(2, 50)]
    assert tuples(lake.sql("FROM p", tables={"p": [{"n": 50}]})) == [(50,)]
    with pytest.raises(ll.UnsupportedError, match="tables="):
        lake.sql("CREATE VIEW q AS FROM given", tables={"given": [{"n": 50}]})


def test_objects_outlast_checkpoints_and_collection(lake):
    for number in range(130):
        lake.sql(f"COMMENT ON VIEW p IS 'edit {number}'")
    lake.expire_snapshots(timedelta(0))
    lake.garbage_collect(timedelta(0))
    with ll.open(lake.uri) as again:
        assert tuples(again.sql("SELECT n, 'ok'::mood FROM p")) == [(2, "ok")]
        assert comments(again) == {"t": "first", "p": "edit 129"}


@pytest.mark.on_disk
@pytest.mark.parametrize(
    "definition",
    [
        "CREATE VIEW old AS FROM p AT (VERSION => 1)",
        "CREATE MACRO then_t() AS TABLE SELECT f(n) FROM t AT (VERSION => 1); CREATE VIEW old AS FROM then_t()",
    ],
)
def test_retention_keeps_the_versions_that_plain_views_name(lake, definition):
    lake.sql("UPDATE t SET n = 5")
    lake.sql(definition)
    lake.set_retention(timedelta(0))
    with open_tuned(lake.uri, "upkeep_commits=2") as busy:
        for _ in range(12):
            busy.sql("UPDATE t SET n = n + 1; REFRESH MATERIALIZED VIEW m")
        busy.garbage_collect(timedelta(0))
    with pytest.raises(ll.NotFoundError, match="expired"):
        lake.table("t", version=2)
    assert tuples(lake.sql("FROM old")) == [(2,)]


def test_a_broken_view_does_not_keep_the_others_from_being_listed(lake, tmp_path):
    file = tmp_path / "rows.csv"
    file.write_text("n\n1\n")
    lake.sql(f"CREATE VIEW outside AS FROM '{file}'")
    file.unlink()
    kinds = {row["name"]: row["kind"] for row in lake.sql("SHOW ALL TABLES").records()}
    assert (kinds["outside"], kinds["p"], kinds["m"], kinds["t"]) == ("view", "view", "materialized view", "table")


def test_a_step_reads_through_a_plain_view(lake):
    with lake.run("copy") as run:
        run.write_table("copied", run.sql("FROM p"))
    assert tuples(lake.table("copied")) == [(2,)]


def test_a_source_is_listed_as_one_with_its_comments(lake, tmp_path):
    (tmp_path / "rows.csv").write_text("n\n1\n")
    lake.add_source("files", ll.FileSource(tmp_path / "rows.csv"))
    lake.refresh()
    lake.sql("COMMENT ON TABLE files IS 'outside'; COMMENT ON COLUMN files.n IS 'read'")
    (tmp_path / "rows.csv").write_text("added,n\n1,2\n")
    lake.refresh()
    assert comments(lake) == {"t": "first", "files": "outside", "files.n": "read"}
    assert tuples(lake.sql("SELECT tags['kind'] FROM duckdb_tables() WHERE table_name = 'files'")) == [("source",)]


def test_a_commit_of_rows_stores_no_objects_again(lake):
    def written():
        return cost_of(lake, lambda: lake.sql("INSERT INTO spare VALUES (1)"))[0].bytes_written

    before = written()
    lake.sql("BEGIN;" + "".join(f"CREATE VIEW v{i} AS FROM spare;" for i in range(200)) + "COMMIT")
    assert written() < before + 500


def test_a_merge_brings_what_only_the_branch_changed(lake, trial):
    trial.sql("""CREATE OR REPLACE MACRO f(x) AS x + 10; DROP MACRO unused; DROP VIEW a; CREATE TABLE a AS SELECT 7;
                 CREATE SCHEMA fresh; CREATE VIEW fresh.q AS FROM p; CREATE MATERIALIZED VIEW n AS FROM fresh.q;
                 DROP TABLE spare; CREATE VIEW spare AS SELECT 8; COMMENT ON COLUMN t.n IS 'theirs'""")
    lake.sql("CREATE OR REPLACE VIEW b AS SELECT 3; COMMENT ON COLUMN t.k IS 'ours'")
    assert tuples(lake.sql("FROM p")) == [(2,)]
    version = lake.merge_branch("trial")
    assert tuples(lake.sql("FROM n, a, b, spare")) == [(11, 7, 3, 8)]
    assert lake.status()["m"].stale
    assert comments(lake) == {"t": "first", "t.n": "theirs", "t.k": "ours"}
    with pytest.raises(ll.NotFoundError):
        lake.sql("SELECT unused(1)")
    assert lake.merge_branch("trial") == version
    trial.sql("CREATE OR REPLACE MACRO f(x) AS x + 20")
    lake.merge_branch("trial")
    assert tuples(lake.sql("FROM p")) == [(21,)]


def test_a_merge_does_not_lose_the_other_branchs_comment_to_a_rename(lake, trial):
    trial.sql("COMMENT ON TABLE spare IS 'theirs'")
    lake.sql("ALTER TABLE spare RENAME TO other")
    with pytest.raises(ll.ConflictError, match="changed the table spare"):
        lake.merge_branch("trial")


def test_comments_follow_a_merged_rename(lake, trial):
    trial.sql("ALTER TABLE spare RENAME TO other; ALTER TABLE t RENAME k TO j")
    lake.sql("COMMENT ON TABLE spare IS 'ours'; COMMENT ON COLUMN t.k IS 'column'")
    lake.merge_branch("trial")
    assert comments(lake) == {"t": "first", "other": "ours", "t.j": "column"}


@pytest.mark.parametrize(
    ("ours", "theirs", "error", "words"),
    [
        ("CREATE OR REPLACE VIEW a AS SELECT 5", "CREATE OR REPLACE VIEW a AS SELECT 6", ll.ConflictError, "view a"),
        ("DROP MACRO unused", "CREATE OR REPLACE MACRO unused(x) AS 0", ll.ConflictError, "macro unused"),
        ("CREATE OR REPLACE TYPE mood AS INTEGER", "DROP TYPE mood", ll.ConflictError, "type mood"),
        ("COMMENT ON TABLE t IS 'x'", "COMMENT ON TABLE t IS 'y'", ll.ConflictError, "comment on"),
        ("CREATE TABLE x (n INTEGER)", "CREATE VIEW x AS SELECT 1", ll.ConflictError, "name x"),
        ("CREATE VIEW x AS SELECT 1", "CREATE TABLE x (n INTEGER)", ll.ConflictError, "name x"),
        ("CREATE VIEW x AS FROM spare", "DROP TABLE spare", ll.InvalidInputError, "would break view x"),
        ("CREATE MACRO x(y) AS y + unused(y)", "DROP MACRO unused", ll.InvalidInputError, "would break the macro x"),
        ("CREATE OR REPLACE VIEW a AS FROM b", "CREATE OR REPLACE VIEW b AS FROM a", ll.InvalidInputError, "cycle"),
    ],
)
def test_a_merge_that_cannot_be_right_changes_nothing(lake, trial, ours, theirs, error, words):
    trial.sql(theirs)
    lake.sql(ours)
    version = lake.version
    with pytest.raises(error, match=words):
        lake.merge_branch("trial")
    assert lake.version == version


def race(lake, first, second):
    """`second` begins before `first` and commits after it. After a conflict, it is run again."""
    with lake.transaction() as transaction:
        transaction.sql(second)
        with ll.open(lake.uri) as other:
            other.sql(first)


def outcome(lake, work):
    try:
        work()
        error = None
    except (ll.InvalidInputError, ll.NotFoundError) as refusal:
        error = str(refusal)
    return (
        error,
        lake.sql("SHOW ALL TABLES").records(),
        tuples(lake.sql("SELECT sql FROM duckdb_views")),
        comments(lake),
    )


CONFLICTS = [
    ("CREATE OR REPLACE VIEW a AS SELECT 5", "CREATE OR REPLACE VIEW a AS SELECT 6"),
    ("CREATE TABLE x (n INTEGER)", "CREATE VIEW x AS SELECT 1"),
    ("DROP VIEW a", "CREATE VIEW x AS FROM a"),
    ("DROP TABLE spare", "CREATE VIEW x AS FROM spare"),
    ("ALTER TABLE t DROP k", "CREATE VIEW x AS SELECT k FROM t"),
    ("DROP MACRO unused", "CREATE MATERIALIZED VIEW x AS SELECT unused(1) AS n"),
    ("DROP MACRO unused", "CREATE TABLE x (n INTEGER DEFAULT unused(1))"),
    ("DROP TYPE mood", "CREATE VIEW x AS SELECT 'ok'::mood"),
    ("CREATE OR REPLACE VIEW a AS SELECT 1 AS other", "CREATE MATERIALIZED VIEW x AS SELECT n FROM a"),
    ("CREATE OR REPLACE VIEW a AS FROM b", "CREATE OR REPLACE VIEW b AS FROM a"),
    ("CREATE OR REPLACE VIEW a AS FROM m", "CREATE OR REPLACE MATERIALIZED VIEW m AS FROM a"),
    ("CREATE TABLE s.t (other INTEGER)", "CREATE VIEW s.x AS SELECT n FROM t"),
    ("DROP SCHEMA s", "CREATE MACRO s.x() AS 1"),
    ("DROP TABLE spare", "COMMENT ON TABLE spare IS 'x'"),
    ("ALTER TABLE t RENAME k TO j", "COMMENT ON COLUMN t.k IS 'x'"),
]


@pytest.mark.parametrize(("first", "second"), CONFLICTS + [pair[::-1] for pair in CONFLICTS])
def test_two_writers_end_as_if_one_came_after_the_other(lake, trial, first, second):
    trial.sql(first)
    assert outcome(lake, lambda: race(lake, first, second)) == outcome(trial, lambda: trial.sql(second))
    assert lake.verify().ok


HARMLESS = [
    ("INSERT INTO t VALUES (3, 4)", "COMMENT ON TABLE t IS 'x'; COMMENT ON COLUMN t.n IS 'x'"),
    ("INSERT INTO t VALUES (3, 4)", "CREATE VIEW x AS FROM t"),
    ("INSERT INTO t VALUES (3, 4); REFRESH MATERIALIZED VIEW m", "COMMENT ON MATERIALIZED VIEW m IS 'x'"),
    ("INSERT INTO t VALUES (3, 4); REFRESH MATERIALIZED VIEW m", "CREATE OR REPLACE MACRO f(x) AS x"),
    ("COMMENT ON COLUMN t.n IS 'x'", "COMMENT ON COLUMN t.k IS 'x'"),
    ("CREATE VIEW x AS FROM p", "CREATE VIEW y AS FROM p"),
]


@pytest.mark.parametrize(("first", "second"), HARMLESS + [pair[::-1] for pair in HARMLESS])
def test_two_writers_do_not_conflict(lake, first, second):
    with lake.transaction() as transaction, ll.open(lake.uri) as other:
        # A transaction that ran again would count the other writer's table too.
        transaction.sql(f"{second}; INSERT INTO spare SELECT count(*) FROM duckdb_tables()")
        other.sql(f"{first}; CREATE TABLE more (n INTEGER)")
    assert tuples(lake.sql("SELECT max(n) FROM spare")) == [(2,)]
    lake.refresh()
    assert tuples(lake.table("m")) == tuples(lake.sql("FROM p"))
