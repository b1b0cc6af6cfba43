"""What `lakelet gc` and `lakelet log` say, and `retain` in a project."""

import json
from datetime import timedelta

import lakelet as ll
from scratch_project import run_command


def lakelet(*arguments):
    return run_command(*arguments, check=True).stdout


def contents(folder):
    return {path: path.read_bytes() for path in folder.rglob("*") if path.is_file()}


def test_a_dry_run_counts_an_expiry_and_changes_nothing(tmp_path):
    lakelet("sql", tmp_path, "CREATE OR REPLACE TABLE t AS FROM range(20000);" * 3 + "DELETE FROM t")
    before = contents(tmp_path)
    options = ["gc", tmp_path, "--older-than", "0s", "--grace-period", "0s"]
    assert lakelet(*options, "--dry-run").startswith("would forget 3 versions\nwould delete 2 data files")
    counted = json.loads(lakelet(*options, "--dry-run", "--json"))
    assert contents(tmp_path) == before
    assert json.loads(lakelet(*options, "--json")) == counted


def test_gc_says_what_the_grace_period_held_back(tmp_path):
    lakelet("sql", tmp_path, "CREATE TABLE t AS FROM range(20000); DROP TABLE t")
    assert "the grace period held back 2 objects" in lakelet("gc", tmp_path, "--older-than", "0s")
    with ll.open(tmp_path) as lake:
        held, freed = lake.garbage_collect(), lake.garbage_collect(timedelta(0))
    assert (held.bytes, held.held_back, held.held_back_bytes) == (0, sum(freed.values()), freed.bytes)
    assert "held back" not in lakelet("gc", tmp_path)


def test_log_reads_no_further_than_its_limit(tmp_path):
    lakelet(
        "sql", tmp_path, "CREATE TABLE t (n INT);" + "INSERT INTO t VALUES (1); CREATE OR REPLACE TABLE u (n INT);" * 35
    )
    (tmp_path / "log" / f"{30:020}").write_bytes(b"no reader gets past this")
    commits = json.loads(lakelet("log", tmp_path, "T", "--limit", "10", "--json"))
    assert [commit["version"] for commit in commits] == list(range(70, 50, -2))


def test_a_new_project_retains_thirty_days(tmp_path):
    lakelet("init", tmp_path)
    lakelet("run", tmp_path)
    with ll.open(tmp_path / "lake") as lake:
        assert (lake.retention, lake.version) == (timedelta(days=30), 1)


def test_a_project_takes_away_only_its_own_retention(project):
    def retention_after(setting):
        project.write("lakelet.toml", setting)
        project.run()
        with project.open() as lake:
            return lake.retention

    project.write("models/m.sql", "SELECT 1 AS n")
    assert retention_after('retain = "2w"') == timedelta(days=14)
    assert retention_after('retain = "12h"') == timedelta(hours=12)
    assert retention_after("") is None
    with project.open() as lake:
        lake.set_retention(timedelta(days=1))
    assert retention_after("") == timedelta(days=1)
    project.write("lakelet.toml", 'retain = "a month"')
    project.fails("lakelet.toml, line 1", "not an age", "7d")
