"""Orders of events after which the log looks whole and is not, and what else is seldom met."""

import os
import shutil
import signal
import subprocess

import pytest

import lakelet as ll
from scratch_postgres import ScratchDatabase, start_server
from scratch_project import COMMAND


def configure(project, pg, *tables):
    place = f'format = "postgres"\nconnection = "{pg.connection}"'
    project.write("lakelet.toml", "".join(f'[sources.{name}]\n{place}\ntable = "{name}"\n' for name in tables))


def test_a_failed_run_that_made_a_new_slot_loses_no_row_of_the_source_that_it_was_to_remove(project, pg):
    pg.sql("CREATE TABLE a (id int PRIMARY KEY); CREATE TABLE b (id int PRIMARY KEY); INSERT INTO a VALUES (1)")
    project.write("models/v.sql", "SELECT * FROM a JOIN (SELECT 1) ON true")
    configure(project, pg, "a")
    project.run()
    pg.sql("INSERT INTO a VALUES (2)")
    configure(project, pg, "b")
    project.failing()
    configure(project, pg, "a")
    assert project.run()["sources"]["a"]["kind"] == "snapshot_diff"
    assert project.rows("FROM a ORDER BY id") == [(1,), (2,)]


def test_a_new_column_that_had_the_name_of_a_dropped_one(lake, pg):
    pg.sql("CREATE TABLE t (id int PRIMARY KEY, a text); INSERT INTO t VALUES (1, 'old')")
    lake.add_source("t", ll.PostgresSource(pg.connection, "t"))
    pg.sql("ALTER TABLE t DROP a; ALTER TABLE t ADD a text; UPDATE t SET a = 'x'; ALTER TABLE t RENAME a TO b")
    lake.refresh()
    assert lake.sql("FROM t").records() == [{"id": 1, "b": "x"}]


def test_a_partitioned_table_without_a_key_comes_with_a_warning(project, pg):
    pg.sql("CREATE TABLE t (id int) PARTITION BY RANGE (id)")
    configure(project, pg, "t")
    assert "give each new partition a replica identity" in project.pull()["notices"][0]


def test_removing_the_last_source_of_a_moved_lake_names_the_old_slot(pg, tmp_path):
    pg.sql("CREATE TABLE t (id int PRIMARY KEY)")
    with ll.open(tmp_path / "old") as lake:
        lake.add_source("t", ll.PostgresSource(pg.connection, "t"))
    with ll.open(shutil.move(tmp_path / "old", tmp_path / "new")) as lake:
        with pytest.raises(ll.LakeletError, match="its slot belongs to the lake at") as failure:
            lake.remove_source("t")
        assert lake.tables() == []
    pg.sql(failure.value.hint.partition("server: ")[2])
    assert pg.slots() == []


def test_ctrl_c_ends_a_run_whose_server_does_not_answer(project):
    server = start_server()
    postmaster = int((server.data / "postmaster.pid").read_text().split()[0])
    try:
        pg = ScratchDatabase(server)
        pg.sql("CREATE TABLE t (id int PRIMARY KEY)")
        configure(project, pg, "t")
        with pg.connect() as writer:
            writer.execute("BEGIN; INSERT INTO t VALUES (1)")
            with subprocess.Popen([COMMAND, "run", project.folder], stderr=subprocess.DEVNULL) as run:
                while not pg.slots():
                    assert run.poll() is None
                os.kill(postmaster, signal.SIGSTOP)
                run.send_signal(signal.SIGINT)
                try:
                    assert run.wait(timeout=120) in (130, -signal.SIGINT)
                finally:
                    run.kill()
    finally:
        os.kill(postmaster, signal.SIGCONT)
        server.remove()
