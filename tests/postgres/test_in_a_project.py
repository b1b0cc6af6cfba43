"""Sources and sinks of `lakelet.toml`, through the native command."""

import json
import re
import signal
import subprocess
import time

import pytest

from harness.watching import await_line, await_total, watching
from scratch_postgres import ScratchDatabase, start_server

TABLES = """
    CREATE TABLE t (id int PRIMARY KEY, n int); INSERT INTO t VALUES (1, 1), (2, 2);
    CREATE TABLE u (id int PRIMARY KEY); INSERT INTO u VALUES (1)"""


def source(connection, name="t", more=""):
    return f'[sources.{name}]\nformat = "postgres"\nconnection = "{connection}"\ntable = "public.{name}"\n{more}\n'


def sink(connection, more=""):
    return f'[sinks.back]\nview = "total"\nformat = "postgres"\nconnection = "{connection}"\ntable = "out"\n{more}\n'


def set_up(project, pg, *sections):
    pg.sql(TABLES)
    project.write("lakelet.toml", "".join(sections or [source(pg.connection), sink(pg.connection)]))
    project.write("models/total.sql", "SELECT sum(n) AS total FROM t")


def remove_everything(project):
    project.write("lakelet.toml", "")
    project.write("models/total.sql", "SELECT 0 AS total")


def parts(project):
    outcome = project.call("status", "--json")
    assert outcome.returncode == 0, outcome.stderr
    return {part["name"]: part for part in json.loads(outcome.stdout)["parts"]}


def on_server(pg):
    """All that a run makes or moves there."""
    return [
        pg.sql("SELECT slot_name, confirmed_flush_lsn FROM pg_replication_slots WHERE database = current_database()"),
        pg.sql("SELECT pubname, obj_description(oid) FROM pg_publication"),
        pg.published(),
        pg.sql("SELECT relname FROM pg_class WHERE relnamespace = 'public'::regnamespace ORDER BY 1"),
    ]


def await_rows(pg, query, rows):
    while pg.sql(query) != rows:
        time.sleep(0.02)


@pytest.fixture
def own_pg():
    """A database on a server that the test may stop."""
    server = start_server()
    try:
        database = ScratchDatabase(server)
        yield database
        database.disconnect()
    finally:
        server.remove()


def test_from_the_server_and_back(project, pg):
    set_up(project, pg)
    report = project.run()
    assert (report["sources"]["t"]["fallback"], report["writes"][0]["action"]) == ("first read", "overwrite")
    pg.sql("UPDATE t SET n = 10 WHERE id = 1")
    printed = project.call("run").stdout
    assert "change feed, +1 -1 rows" in printed
    assert "sink back: change, +1 -1 rows" in printed
    assert project.rows("FROM total") == pg.sql("TABLE out") == [(12,)]
    version = project.version
    assert (project.run()["writes"][0]["action"], project.version) == ("already committed", version)


def test_the_other_settings(project, pg):
    more = 'columns = ["id", "n"]\ntypes = { n = "BIGINT" }\nchecks = [{ range = "n", low = 0 }]'
    reading = source(pg.connection, more=more).replace('format = "postgres"\n', "")
    set_up(project, pg, reading, sink(pg.connection, 'pk = "total"\napp_id = "mine"\ntake_over = true'))
    pg.sql("ALTER TABLE t ADD secret text; CREATE TABLE out (theirs int)")
    project.run()
    assert project.types() == {"id": "INTEGER", "n": "BIGINT"}
    assert pg.sql("SELECT contract::json->>'app_id', to_regclass('out_pkey')::text FROM lakelet_sinks") == [
        ("mine", "out_pkey")
    ]
    pg.sql("INSERT INTO t VALUES (3, -1), (4, 4)")
    project.fails("Range(n, low=0)", "id = 3")
    pg.sql("DELETE FROM t WHERE id = 3")
    assert project.pull()["kind"] == "change_feed"
    assert pg.sql("TABLE out") == [(7,)]


@pytest.mark.parametrize(
    ("section", "old", "new", "phrases"),
    [
        (source, "connection =", "# ", ["lakelet.toml, line 1", "connection is missing"]),
        (source, "table =", "# ", ["lakelet.toml, line 1", "table is missing"]),
        (source, "table =", "tabel =", ["lakelet.toml, line 4", "tabel", "table"]),
        (source, '"postgres"', '"postgresql"', ["lakelet.toml, line 2", 'use "postgres"']),
        (source, '"public.t"', "7", ["lakelet.toml, line 4", "table"]),
        (source, '"public.t"', '"a.b.c"', ["lakelet.toml", "not the name of a table"]),
        (source, '"public.t"', '"missing"', ["source t", "no table named missing"]),
        (source, "host=", "hots=", ["lakelet.toml", "libpq"]),
        (source, "user=postgres", "user=${NOT_SET}", ["lakelet.toml, line 3", "NOT_SET"]),
        (source, "\n\n", '\npath = "data"', ["lakelet.toml, line 5", "path"]),
        (source, "\n\n", "\ncolumns = []", ["lakelet.toml", "columns"]),
        (source, "\n\n", '\ncolumns = ["id", "m"]', ["source t", "columns names m"]),
        (source, "\n\n", "\ntypes = { n = 5 }", ["lakelet.toml, line 5"]),
        (source, "\n\n", '\npk = "n"', ["its key on the server is id", "leave pk out"]),
        (sink, "connection =", "# ", ["lakelet.toml", "connection is missing"]),
        (sink, '"postgres"', '"pg"', ["lakelet.toml", '"postgres"']),
        (sink, '"out"', '"a.b.c"', ["lakelet.toml", "not the name of a table"]),
        (sink, "\n\n", '\npath = "out"', ["lakelet.toml", "path"]),
    ],
)
def test_a_mistake_in_the_settings(project, pg, section, old, new, phrases):
    wrong = section(pg.connection).replace(old, new)
    set_up(project, pg, source(pg.connection) if section is sink else "", wrong)
    before = on_server(pg)
    project.fails(*phrases)
    assert on_server(pg) == before


def test_status_tells_what_is_stale_and_how_much_log_the_slot_holds(project, pg):
    set_up(project, pg, source(pg.connection), source(pg.connection, "u"), sink(pg.connection))
    project.run()
    found = parts(project)
    assert {name: part["stale"] for name, part in found.items()} == dict.fromkeys(["t", "u", "total", "back"], False)

    pg.sql("INSERT INTO t SELECT i, 0 FROM generate_series(3, 5000) i")
    before = on_server(pg)
    held = "SELECT pg_current_wal_lsn() - restart_lsn FROM pg_replication_slots WHERE database = current_database()"
    [(least,)], found, [(most,)] = pg.sql(held), parts(project), pg.sql(held)
    assert 300_000 < least <= found["t"]["held_log_bytes"] == found["u"]["held_log_bytes"] <= most
    assert [found[name]["stale"] for name in ("t", "u", "total", "back")] == [True, False, True, True]
    printed = project.call("status").stdout
    assert re.search(r"^t .*stale: the server's log has changes to it; its slot holds [\d.]+ .B of log$", printed, re.M)
    assert re.search(r"^u .*up to date; its slot holds", printed, re.M)
    assert on_server(pg) == before

    project.run()
    pg.sql("ALTER TABLE t ADD c int; ALTER TABLE u ADD c int DEFAULT 1")
    found = parts(project)
    assert found["t"]["reason"] == "its columns have changed"
    assert found["u"]["reason"].startswith("it needs a copy (column c is new")


@pytest.mark.parametrize("command", [["run", "--dry-run"], ["test"]], ids=["dry run", "test"])
def test_a_trial_changes_nothing_on_the_server(project, pg, command):
    def assert_changes_nothing():
        before = on_server(pg), project.version
        outcome = project.call(*command)
        assert outcome.returncode == 0, outcome.stdout + outcome.stderr
        assert (on_server(pg), project.version) == before

    set_up(project, pg)
    project.write("tests/positive.sql", "FROM total WHERE total < 0")
    assert_changes_nothing()
    project.run()
    pg.sql("INSERT INTO t VALUES (3, 4)")
    assert_changes_nothing()
    project.write("lakelet.toml", source(pg.connection) + source(pg.connection, "u") + sink(pg.connection))
    assert_changes_nothing()
    remove_everything(project)
    assert_changes_nothing()
    assert pg.sql("TABLE out") == [(3,)]

    project.write("lakelet.toml", source(pg.connection))
    pulled = project.pull()
    assert (pulled["kind"], pulled["inserted"]) == ("change_feed", 1)


def test_removing_one_source_and_then_the_last(project, pg):
    set_up(project, pg, source(pg.connection), source(pg.connection, "u"))
    project.run()
    slots = pg.slots()
    assert (len(slots), pg.published()) == (1, ["t", "u"])
    pg.sql("DELETE FROM t WHERE id = 1; DELETE FROM u")
    project.write("lakelet.toml", source(pg.connection))
    report = project.run()
    assert (report["dropped"], report["sources"]["t"]["kind"]) == (["u"], "change_feed")
    assert (pg.slots(), pg.published(), project.rows("FROM total")) == (slots, ["t"], [(2,)])
    remove_everything(project)
    assert project.run()["dropped"] == ["t"]
    assert on_server(pg)[:3] == [[], [], []]


def test_removing_a_source_whose_table_is_gone(project, pg):
    set_up(project, pg, source(pg.connection), source(pg.connection, "u"))
    project.run()
    pg.sql("DROP TABLE u; DELETE FROM t WHERE id = 1")
    project.fails("no table named public.u", "remove the source")
    project.write("lakelet.toml", source(pg.connection))
    assert project.run()["dropped"] == ["u"]
    assert project.rows("FROM total") == [(2,)]


def test_status_and_removal_while_the_server_is_down(project, own_pg):
    pg = own_pg
    set_up(project, pg)
    project.run()
    pg.disconnect()
    pg.server.stop()
    project.fails("source t", "cannot connect")
    assert "cannot connect" in parts(project)["t"]["unchecked"]["t"]
    remove_everything(project)
    outcome = project.call("run")
    assert "t" not in parts(project)
    printed = outcome.stdout + outcome.stderr
    assert "its slot is still on the server" in printed
    pg.server.start()
    pg.sql(re.search("on the server, run: (.*)", printed)[1])
    assert on_server(pg)[:3] == [[], [], []]


def test_another_connection_string_leaves_no_slot_behind(project, pg):
    set_up(project, pg)
    project.run()
    slots = pg.slots()
    for connection, kind in [
        (" ".join(reversed(pg.connection.split())), "change_feed"),
        (f"postgresql://postgres@127.0.0.1:{pg.server.port}/{pg.name}", "change_feed"),
        (pg.connection + " application_name=other", "snapshot_diff"),
    ]:
        pg.sql("UPDATE t SET n = n + 1 WHERE id = 1")
        project.write("lakelet.toml", source(connection) + sink(connection))
        report = project.run()
        pulled = report["sources"]["t"]
        assert (pulled["kind"], pulled["inserted"], report["writes"][0]["action"]) == (kind, 1, "change")
        assert (len(pg.slots()), pg.published(), pg.slots() == slots) == (1, ["t"], kind == "change_feed")
    assert pg.sql("TABLE out") == [(6,)]


def test_a_connection_to_another_database(project, pg):
    set_up(project, pg, source(pg.connection))
    project.run()
    other = ScratchDatabase(pg.server)
    try:
        other.sql(f"{TABLES}; UPDATE t SET n = 5")
        project.write("lakelet.toml", source(other.connection))
        project.run()
        assert (project.rows("FROM total"), on_server(pg)[:3], other.published()) == ([(10,)], [[], [], []], ["t"])
    finally:
        other.drop()


def test_watch_wakes_on_a_change_of_rows_or_columns(project, pg):
    set_up(project, pg)
    with watching(project) as (_, lines):
        await_total(lines, project, 3)
        pg.sql("INSERT INTO t VALUES (3, 4)")
        await_total(lines, project, 7)
        pg.sql("ALTER TABLE t ALTER n TYPE int USING n * 2")
        await_total(lines, project, 14)
        pg.sql("ALTER TABLE t RENAME n TO m")
        assert "column n is gone" in await_line(lines, "error:")
        pg.sql("ALTER TABLE t RENAME m TO n; TRUNCATE t; INSERT INTO t VALUES (1, 1)")
        await_total(lines, project, 1)
        await_rows(pg, "TABLE out", [(1,)])


def test_watch_does_not_run_for_its_own_sink_or_for_other_tables(project, pg):
    set_up(project, pg)
    with watching(project) as (_, lines):
        await_total(lines, project, 3)
        for row in (2, 3, 4):
            pg.sql(f"INSERT INTO u VALUES ({row})")
            # The pause only gives a needless run its chance, whose report would then be the next.
            time.sleep(0.4)
            pg.sql(f"INSERT INTO t VALUES ({row + 1}, 1)")
            report = json.loads(await_line(lines, "{"))
            assert (report["sources"]["t"]["inserted"], report["writes"][0]["action"]) == (1, "change")
    assert pg.sql("TABLE out") == [(6,)]


@pytest.mark.parametrize("crash", [False, True], ids=["shutdown", "crash"])
def test_watch_outlives_a_restart_of_the_server(project, own_pg, crash):
    pg = own_pg
    set_up(project, pg)
    with watching(project) as (_, lines):
        await_total(lines, project, 3)
        pg.disconnect()
        pg.server.stop(crash=crash)
        assert "PostgreSQL" in await_line(lines, "error:")
        pg.server.start()
        pg.sql("INSERT INTO t VALUES (3, 4)")
        await_total(lines, project, 7)
        await_rows(pg, "TABLE out", [(7,)])
    assert len(pg.slots()) == 1


@pytest.mark.parametrize("is_first", [True, False], ids=["first source", "later source"])
def test_ctrl_c_while_a_snapshot_waits_for_an_open_transaction(project, pg, is_first):
    set_up(project, pg, source(pg.connection))
    if not is_first:
        project.run()
    before = pg.slots(), pg.published(), project.version
    project.write("lakelet.toml", source(pg.connection) + source(pg.connection, "u"))
    waiting = "SELECT count(*) FROM pg_stat_activity WHERE datname = current_database() AND wait_event_type = 'Lock'"
    with pg.connect() as writer:
        writer.execute("BEGIN; INSERT INTO t VALUES (3, 4)")
        with subprocess.Popen([project.command, "run", project.folder], stderr=subprocess.PIPE, text=True) as child:
            try:
                await_rows(pg, waiting, [(1,)])
                child.send_signal(signal.SIGINT)
                child.communicate(timeout=60)
            finally:
                child.kill()
        assert child.returncode in (130, -signal.SIGINT)
        # The server drops a slot that was never finished a moment after its client has gone.
        await_rows(pg, "SELECT count(*) FROM pg_stat_activity WHERE backend_type = 'walsender'", [(0,)])
        assert (pg.slots(), pg.published(), project.version) == before
        writer.execute("COMMIT")
    project.run()
    assert project.rows("FROM total") == [(7,)]
