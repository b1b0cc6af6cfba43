"""What `verify` and `explain` report."""

import shutil

import pytest

import lakelet as ll
from harness.rows import rows_of


def test_verify_compares_a_stale_view_with_the_versions_that_it_reflects(lake):
    lake.sql("CREATE TABLE t AS SELECT 1 AS n; CREATE MATERIALIZED VIEW v AS FROM t; UPDATE t SET n = 2")
    verification = lake.verify("v")
    assert (verification.ok, verification.skipped, lake.version) == (True, {}, 3)
    assert lake.explain("v").inputs == {"t": 1}


def test_explain_gives_each_operators_strategy_and_state(lake):
    lake.sql("CREATE TABLE t AS SELECT range % 3 AS g, range AS n FROM range(30)")
    lake.create_view("v", "SELECT g, sum(n) FROM t GROUP BY g")
    assert [(one.kind, one.strategy, one.state_rows, one.state_bytes > 0) for one in lake.explain("v").operators] == [
        ("aggregate", "adjusts the totals of changed groups", 3, True),
        ("scan", "reads the changes", 0, False),
    ]


def test_verify_shows_the_rows_that_differ(tmp_path):
    for name, rows in {"lake": "(1), (2), (2)", "other": "(1), (3), (4)"}.items():
        with ll.open(tmp_path / name) as lake:
            lake.sql(f"CREATE TABLE t AS FROM (VALUES {rows}) v(n)")
    with ll.open(tmp_path / "lake") as lake:
        lake.sql("CREATE MATERIALIZED VIEW wrong AS FROM t; CREATE MATERIALIZED VIEW sound AS SELECT count(*) FROM t")
    # The other lake's first commit is a valid record, which gives `t` other rows behind the views' backs.
    shutil.copy(max((tmp_path / "other/log").iterdir()), tmp_path / "lake/log")
    with ll.open(tmp_path / "lake") as lake:
        verification = lake.verify()
        assert (verification.ok, list(verification.differences)) == (False, ["wrong"])
        assert sorted(rows_of(verification.differences["wrong"])) == ["2 | 2", "3 | -1", "4 | -1"]
        assert lake.verify("sound").ok
        lake.refresh(full=True)
        assert lake.verify().ok


def test_verify_says_why_it_cannot_check_a_view(lake):
    lake.create_view("dice", "SELECT random() AS x")
    lake.create_view("steady", "SELECT 1 AS x")
    verification = lake.verify()
    assert list(verification.skipped) == ["dice"]
    assert "other rows each time" in verification.skipped["dice"]


@pytest.mark.parametrize(
    ("query", "epsilon"),
    [("SELECT sum(x) FROM t", 0), ("SELECT max(x), avg(x) FROM t", 0), ("SELECT x * random() FROM t", None)],
)
def test_epsilon_says_whether_a_rerun_gives_the_same_bits(lake, query, epsilon):
    lake.sql("CREATE TABLE t (x DOUBLE)")
    lake.create_view("v", query)
    assert lake.explain("v").epsilon == epsilon


@pytest.mark.parametrize("policy", ["auto", "incremental"])
def test_a_rebuild_for_a_new_join_order_is_reported_as_full(lake, policy):
    lake.sql("""CREATE TABLE a AS SELECT range AS id, range AS kind FROM range(5); CREATE TABLE b AS FROM a;
        CREATE TABLE links AS SELECT range % 5 AS a, range % 5 AS b FROM range(2000)""")
    query = "SELECT count(*) FROM a JOIN b ON a.kind = b.kind JOIN links ON links.a = a.id AND links.b = b.id"
    lake.create_view("v", query, refresh=policy)
    lake.sql("INSERT INTO a SELECT range, range % 20 FROM range(20000); INSERT INTO b FROM a")
    report = lake.refresh().views["v"]
    assert (report.mode, report.reason) == ("full", "its inputs have grown, so its joins were ordered again")
