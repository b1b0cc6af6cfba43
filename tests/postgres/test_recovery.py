"""Whatever happens to a slot, a lake or a server, no row is lost or doubled in a table, a view or a sink."""

import contextlib
import itertools
import json
import shutil
import subprocess
import sys
import threading
import time
from concurrent.futures import ThreadPoolExecutor

import pytest

import lakelet as ll
from scratch_postgres_project import RUN_SECONDS, PostgresProject, copy_reasons, database_on_own_server

# Only a table without a key shows a change that is applied twice.
SCHEMA = """
    CREATE TABLE orders (id int PRIMARY KEY, amount int);
    CREATE TABLE visits (id int, page text);
    ALTER TABLE visits REPLICA IDENTITY FULL;
    CREATE TABLE other (n int);
    ALTER TABLE other REPLICA IDENTITY FULL;
    INSERT INTO orders SELECT i, 10 FROM generate_series(1, 20) i;
    INSERT INTO visits SELECT i % 5, 'home' FROM generate_series(1, 20) i"""
CHANGE = """
    INSERT INTO orders SELECT max(id) + 1, 10 FROM orders;
    DELETE FROM orders WHERE id = (SELECT min(id) FROM orders);
    UPDATE orders SET amount = amount + 1 WHERE id = (SELECT min(id) FROM orders);
    INSERT INTO visits SELECT (SELECT max(id) FROM orders), NULL FROM generate_series(1, 2);
    DELETE FROM visits WHERE ctid = (SELECT ctid FROM visits ORDER BY id LIMIT 1)"""
# The rows that one CHANGE inserts and deletes.
ONE_CHANGE = {"orders": (2, 2), "visits": (2, 1)}
NO_CHANGE = {"orders": (0, 0), "visits": (0, 0)}
SOURCES = {"orders": "orders", "visits": "visits"}
MODELS = {
    "totals": "SELECT id, amount, count(v.id) AS visits FROM orders LEFT JOIN visits v USING (id) GROUP BY id, amount",
    "pages": "SELECT id, page FROM visits",
}
SINKS = {"totals": ["id"], "pages": []}
SLOT_IS_AHEAD = "the slot has moved past changes that this version lacks"


def new_shop(folder, pg):
    pg.sql(SCHEMA)
    return PostgresProject(folder / "shop", pg, SOURCES, MODELS, SINKS)


def started_shop(folder, pg):
    shop = new_shop(folder, pg)
    run(shop, copies=both("first read"))
    return shop


@pytest.fixture
def shop(tmp_path, pg):
    return started_shop(tmp_path, pg)


def both(reason):
    return dict.fromkeys(SOURCES, reason)


def counts(report):
    return {name: (source["inserted"], source["deleted"]) for name, source in report["sources"].items()}


def run(shop, *options, copies=None):
    """Runs, and checks all the rows, and that just these sources were copied for just these reasons."""
    report = shop.run(*options)
    shop.assert_current()
    assert copy_reasons(report) == (copies or {})
    return report


def assert_follows_log(shop):
    shop.pg.sql(CHANGE)
    report = run(shop)
    assert {name: counts(report)[name] for name in SOURCES} == ONE_CHANGE
    assert [write["action"] for write in report["writes"]] == ["change"] * len(shop.sinks)


def assert_recovers_by_copy(shop, copies):
    """The lake is one CHANGE behind, so comparing a copy must find just that."""
    assert counts(run(shop, copies=copies)) == ONE_CHANGE
    assert_follows_log(shop)
    assert (len(shop.pg.slots()), shop.pg.published()) == (1, ["orders", "visits"])


def on_server(pg):
    """Gives, by name, each slot's position, and each publication's comment and tables."""
    slots = (
        "SELECT slot_name, confirmed_flush_lsn - '0/0' FROM pg_replication_slots WHERE database = current_database()"
    )
    publications = """SELECT pubname, ARRAY[obj_description(p.oid, 'pg_publication')]
        || ARRAY(SELECT prrelid::regclass::text FROM pg_publication_rel WHERE prpubid = p.oid ORDER BY 1)
        FROM pg_publication p"""
    return dict(pg.sql(slots)), dict(pg.sql(publications))


def wait_until(pg, query):
    deadline = time.monotonic() + RUN_SECONDS
    while pg.sql(query) != [(True,)]:
        assert time.monotonic() < deadline, query
        time.sleep(0.01)


def idle_slot(pg):
    """Gives the slot's name once the server has noticed that its reader has gone."""
    wait_until(pg, "SELECT NOT bool_or(active) FROM pg_replication_slots WHERE database = current_database()")
    [slot] = pg.slots()
    return slot


def wait_for_blocked_run(pg):
    wait_until(
        pg, "SELECT count(*) > 0 FROM pg_stat_activity WHERE wait_event_type = 'Lock' AND datname = current_database()"
    )


def remove_sources(shop):
    shop.sources, shop.models, shop.sinks = {}, {}, {}
    shop.save()


@contextlib.contextmanager
def repeating(pg, statement):
    """Another thread runs the statement over and over, from before the block to its end."""
    stopping = threading.Event()

    def repeat():
        with pg.connect() as connection:
            while not stopping.wait(0.002):
                connection.execute(statement)

    with ThreadPoolExecutor(1) as pool:
        writer = pool.submit(repeat)
        try:
            yield
        finally:
            stopping.set()
        writer.result()


def test_a_dropped_slot(shop, pg):
    pg.sql(CHANGE)
    pg.sql("SELECT pg_drop_replication_slot(%s)", [idle_slot(pg)])
    assert_recovers_by_copy(shop, both("its replication slot is gone"))


def test_a_slot_that_was_made_again_under_its_name(shop, pg):
    slot = idle_slot(pg)
    pg.sql("SELECT pg_drop_replication_slot(%s)", [slot])
    pg.sql(CHANGE)
    pg.sql("SELECT pg_create_logical_replication_slot(%s, 'pgoutput')", [slot])
    assert_recovers_by_copy(shop, both("something else has moved its replication slot"))


def test_a_slot_whose_log_the_server_gave_up(tmp_path):
    with database_on_own_server(max_slot_wal_keep_size="1MB") as pg:
        shop = started_shop(tmp_path, pg)
        pg.sql(CHANGE)
        for _ in range(3):
            pg.sql("INSERT INTO other VALUES (1); SELECT pg_switch_wal()")
        pg.sql("CHECKPOINT")
        assert pg.sql("SELECT wal_status FROM pg_replication_slots") == [("lost",)]
        assert_recovers_by_copy(shop, both("the server has given up the log that its replication slot held"))


def test_a_slot_that_something_else_advanced(shop, pg):
    pg.sql(CHANGE)
    pg.sql("SELECT pg_replication_slot_advance(%s, pg_current_wal_lsn())", [idle_slot(pg)])
    assert_recovers_by_copy(shop, both("something else has moved its replication slot"))


ALTERED = both("its publication was dropped or altered")
UNPUBLISHED = "it has not been published all the while"


@pytest.mark.parametrize(
    ("before", "after", "copies"),
    [
        pytest.param("DROP PUBLICATION {}", "", ALTERED, id="dropped"),
        pytest.param("DROP PUBLICATION {}", "CREATE PUBLICATION {} FOR TABLE orders, visits", ALTERED, id="made again"),
        pytest.param("COMMENT ON PUBLICATION {} IS 'ours'", "", ALTERED, id="commented on"),
        pytest.param("ALTER PUBLICATION {} SET (publish = 'insert')", "", ALTERED, id="inserts only"),
        pytest.param(
            "ALTER PUBLICATION {} SET (publish = 'insert')",
            "ALTER PUBLICATION {} SET (publish = 'insert, update, delete, truncate')",
            both(UNPUBLISHED),
            id="inserts only for a while",
        ),
        pytest.param("ALTER PUBLICATION {} DROP TABLE visits", "", {"visits": UNPUBLISHED}, id="a table less"),
        pytest.param(
            "ALTER PUBLICATION {} DROP TABLE visits",
            "ALTER PUBLICATION {} ADD TABLE visits",
            {"visits": UNPUBLISHED},
            id="a table less for a while",
        ),
        pytest.param(
            "ALTER PUBLICATION {} SET TABLE orders WHERE (id < 3), visits", "", {"orders": UNPUBLISHED}, id="filtered"
        ),
        pytest.param("ALTER PUBLICATION {} SET TABLE orders (id), visits", "", {"orders": UNPUBLISHED}, id="narrowed"),
    ],
)
def test_a_publication_that_was_changed(shop, pg, before, after, copies):
    [name] = pg.slots()
    for statement in (before.format(name), CHANGE, after.format(name)):
        pg.sql(statement)
    assert_recovers_by_copy(shop, copies)


@pytest.mark.parametrize("lost_runs", [1, 2])
def test_a_lake_restored_from_a_backup(shop, pg, tmp_path, lost_runs):
    """After one lost run, the restored lake makes another commit with the number that the sinks already have."""
    shutil.copytree(shop.folder / "lake", tmp_path / "backup")
    for _ in range(lost_runs):
        assert_follows_log(shop)
    shutil.rmtree(shop.folder / "lake")
    shutil.copytree(tmp_path / "backup", shop.folder / "lake")
    pg.sql(CHANGE)
    run(shop, copies=both(SLOT_IS_AHEAD))
    assert_follows_log(shop)
    assert len(pg.slots()) == 1


def test_a_restored_lake_copies_only_the_tables_that_it_has_missed_changes_of(shop, pg, tmp_path):
    shutil.copytree(shop.folder / "lake", tmp_path / "backup")
    pg.sql("UPDATE orders SET amount = 0 WHERE id = 20")
    run(shop)
    shutil.rmtree(shop.folder / "lake")
    shutil.copytree(tmp_path / "backup", shop.folder / "lake")
    pg.sql("INSERT INTO visits VALUES (20, 'cart')")
    assert counts(run(shop, copies={"orders": SLOT_IS_AHEAD})) == {"orders": (1, 1), "visits": (1, 0)}
    assert_follows_log(shop)


def copy_of(shop, folder):
    copy = PostgresProject(folder, shop.pg, SOURCES, MODELS, {})
    shutil.copytree(shop.folder / "lake", folder / "lake")
    return copy


def test_a_copy_of_the_lake_gets_a_slot_of_its_own(shop, pg, tmp_path):
    copy = copy_of(shop, tmp_path / "copy")
    [slot] = pg.slots()
    before = on_server(pg)
    pg.sql(CHANGE)
    report = run(copy, copies=both("the lake has been moved or copied"))
    assert counts(report) == ONE_CHANGE
    [notice] = report["sources"]["orders"]["notices"]
    assert f"pg_drop_replication_slot('{slot}')" in notice
    assert_follows_log(copy)
    assert len(pg.slots()) == 2
    assert [part[slot] for part in on_server(pg)] == [part[slot] for part in before]

    remove_sources(copy)
    copy.run()
    assert on_server(pg) == before
    run(shop)


def test_a_copy_of_the_lake_that_drops_its_sources_leaves_the_slot(shop, pg, tmp_path):
    copy = copy_of(shop, tmp_path / "copy")
    before = on_server(pg)
    remove_sources(copy)
    assert set(SOURCES) <= set(copy.run()["dropped"])
    assert on_server(pg) == before
    assert_follows_log(shop)


def run_on_branch(shop):
    """Checks the branch's rows, and that the slot, the publication and the sinks stay as they are."""

    def outside():
        return on_server(shop.pg), [shop.pg.sql(f"SELECT * FROM out.{view} ORDER BY 1, 2") for view in SINKS]

    before = outside()
    report = shop.run("--branch", "trial")
    shop.assert_lake_is_current("trial")
    assert (outside(), report["writes"]) == (before, [])
    return report


def branch(shop, *options):
    outcome = shop.call("branch", "trial", *options)
    assert outcome.returncode == 0, outcome.stderr


def test_a_branch_reads_the_slot_without_moving_it(shop, pg):
    branch(shop)
    for _ in range(2):
        pg.sql(CHANGE)
        report = run_on_branch(shop)
        assert (copy_reasons(report), counts(report)) == ({}, ONE_CHANGE)
    assert counts(run(shop))["visits"] == (4, 2)


def test_a_branch_that_main_has_overtaken_compares_a_copy(shop, pg):
    branch(shop)
    assert_follows_log(shop)
    report = run_on_branch(shop)
    assert (copy_reasons(report), counts(report)) == (both(SLOT_IS_AHEAD), ONE_CHANGE)
    assert_follows_log(shop)


def test_after_a_merge_main_reads_for_itself_what_the_branch_has_read(shop, pg):
    branch(shop)
    pg.sql(CHANGE)
    run_on_branch(shop)
    branch(shop, "--merge")
    assert counts(run(shop)) == ONE_CHANGE
    assert_follows_log(shop)


def test_a_source_that_a_branch_adds_is_published_only_after_the_merge(shop, pg):
    branch(shop)
    pg.sql(CHANGE + "; INSERT INTO other VALUES (1)")
    shop.sources["other"] = "other"
    shop.save()
    assert copy_reasons(run_on_branch(shop))["other"] == "first read"
    branch(shop, "--merge")
    pg.sql(CHANGE + "; INSERT INTO other VALUES (1)")
    run(shop, copies={"other": "first read"})
    assert pg.published() == ["orders", "other", "visits"]
    assert_follows_log(shop)


def test_sources_that_a_branch_removes_keep_their_slot_until_the_merge(shop, pg):
    branch(shop)
    remove_sources(shop)
    assert set(SOURCES) <= set(run_on_branch(shop)["dropped"])
    branch(shop, "--merge")
    assert on_server(pg) == ({}, {})


def test_a_branch_does_not_replace_a_lost_slot(shop, pg):
    branch(shop)
    pg.sql(CHANGE)
    pg.sql("SELECT pg_drop_replication_slot(%s)", [idle_slot(pg)])
    assert copy_reasons(run_on_branch(shop)) == both("its replication slot is gone")
    assert_recovers_by_copy(shop, both("its replication slot is gone"))


def test_a_rollback(shop, pg):
    version, pages = shop.version, pg.sql("SELECT * FROM visits ORDER BY 1, 2")
    assert_follows_log(shop)
    with shop.open() as lake:
        lake.rollback(version)
    assert shop.rows("FROM visits ORDER BY ALL") == pg.sql("SELECT * FROM out.pages ORDER BY 1, 2") == pages
    assert_recovers_by_copy(shop, both(SLOT_IS_AHEAD))


def test_a_rollback_to_before_a_source_and_forth_again(shop, pg):
    without = shop.version
    shop.sources["other"] = "other"
    shop.save()
    having = run(shop, copies={"other": "first read"})["version"]
    with shop.open() as lake:
        lake.rollback(without)
        assert pg.published() == ["orders", "visits"]
        pg.sql(CHANGE + "; INSERT INTO other VALUES (1)")
        lake.rollback(having)
    assert counts(run(shop, copies={"other": UNPUBLISHED})) == ONE_CHANGE | {"other": (1, 0)}


def race(shop):
    """Gives the reports of two runs at once. One may have none, if the other got to a sink first."""
    with shop.running() as one, shop.running() as other:
        reports = [json.loads(process.communicate(timeout=RUN_SECONDS)[0]) for process in (one, other)]
    for failure in itertools.chain(*(report["failures"] for report in reports)):
        assert "another writer has changed out." in failure["message"]
    return [report for report in reports if "sources" in report]


def test_two_processes_race_for_the_first_copy(tmp_path, pg):
    shop = new_shop(tmp_path, pg)
    copies = [copy_reasons(report) for report in race(shop)]
    assert [reasons for reasons in copies if reasons] in ([], [both("first read")])
    assert (shop.version, len(pg.slots())) == (1, 1)
    shop.assert_current()
    assert_follows_log(shop)


def test_two_processes_race(shop, pg):
    for version in range(2, 6):
        pg.sql(CHANGE)
        for report in race(shop):
            assert (copy_reasons(report), counts(report)) in [({}, ONE_CHANGE), ({}, NO_CHANGE)]
        assert shop.version == version
        shop.assert_current()


@pytest.mark.parametrize("shares_lake", [True, False])
def test_two_threads_race(shop, pg, shares_lake):
    def refresh(lake):
        with contextlib.suppress(ll.ConcurrentWriteError):
            assert {source.kind for source in lake.refresh().sources.values()} == {"change_feed"}

    with shop.open() as one, shop.open() as other, ThreadPoolExecutor(2) as pool:
        for version in range(2, 6):
            pg.sql(CHANGE)
            list(pool.map(refresh, [one, one if shares_lake else other]))
            assert shop.version == version
            shop.assert_current()


def test_two_processes_race_beside_a_writer(shop, pg):
    with repeating(pg, CHANGE):
        reports = [report for _ in range(3) for report in race(shop)]
    assert {source["kind"] for report in reports for source in report["sources"].values()} == {"change_feed"}
    run(shop)


@pytest.mark.parametrize("writes_past_lake", [True, False])
def test_a_server_restored_from_a_backup_of_its_files(tmp_path, writes_past_lake):
    """The backup has the slot and its ledger too, so only the log itself shows that it has become another."""
    with database_on_own_server() as pg:
        shop, server = started_shop(tmp_path, pg), pg.server

        def copy_while_stopped(origin, target):
            pg.disconnect()
            server.stop()
            shutil.rmtree(target, ignore_errors=True)
            subprocess.run(["cp", "-a", origin, target], check=True)
            server.start()

        copy_while_stopped(server.data, server.folder / "backup")
        pg.sql("INSERT INTO other SELECT generate_series(1, 5000)")
        pg.sql(CHANGE)
        position = run(shop)["sources"]["orders"]["end"]
        copy_while_stopped(server.folder / "backup", server.data)

        pg.sql("UPDATE orders SET amount = 0 WHERE id = 7; INSERT INTO visits VALUES (7, 'before the position')")
        if writes_past_lake:
            pg.sql("INSERT INTO other SELECT generate_series(1, 20000)")
            pg.sql("INSERT INTO visits VALUES (8, 'past the position')")
        assert pg.sql("SELECT pg_current_wal_lsn() - '0/0' > %s", [position]) == [(writes_past_lake,)]
        run(shop, copies=both("the server's log is not the one that the lake has read"))
        assert_follows_log(shop)


@pytest.mark.parametrize("fault", ["model", "check", "value"])
def test_a_first_run_that_fails_leaves_nothing(tmp_path, pg, fault):
    shop = new_shop(tmp_path, pg)
    pg.sql("CREATE TABLE odd (n numeric(5, 2) PRIMARY KEY); INSERT INTO odd VALUES ('NaN')")
    if fault == "model":
        shop.models["broken"], culprit = "SELECT page::int AS n FROM visits", "home"
    elif fault == "check":
        shop.source_settings["visits"], culprit = 'checks = [{ unique = "id" }]', "Unique(id)"
    else:
        shop.sources["odd"], culprit = "odd", "NaN"
    shop.save()
    shop.fails(culprit)
    assert on_server(pg) == ({}, {})

    shop.sources, shop.models, shop.source_settings = SOURCES, MODELS, {}
    shop.save()
    run(shop, copies=both("first read"))


@pytest.mark.parametrize(
    "obstacle",
    [
        pytest.param("LOCK visits IN SHARE MODE", id="while it publishes"),
        pytest.param("INSERT INTO other VALUES (1)", id="while it makes the slot"),
    ],
)
def test_the_next_run_takes_over_from_a_first_run_that_was_killed(tmp_path, pg, obstacle):
    shop = new_shop(tmp_path, pg)
    with pg.connect() as blocker, blocker.transaction():
        blocker.execute(obstacle)
        with shop.running():
            wait_for_blocked_run(pg)
    assert shop.version == 0
    pg.sql(CHANGE)
    run(shop, copies=both("first read"))
    assert [len(part) for part in on_server(pg)] == [1, 1]
    assert_follows_log(shop)


def test_a_first_run_that_is_killed_after_its_copy(tmp_path, pg):
    shop = new_shop(tmp_path, pg)
    shop.models["endless"] = "SELECT sum(hash(i + id)) AS n FROM orders, range(100000000000) numbers(i)"
    shop.save()
    with shop.running():
        wait_until(
            pg,
            """SELECT count(*) = 1 FROM pg_publication
            WHERE (obj_description(oid, 'pg_publication')::json->>'confirmed')::bigint > 0""",
        )
    slots = pg.slots()
    assert (shop.version, len(slots)) == (0, 1)
    del shop.models["endless"]
    shop.save()
    pg.sql(CHANGE)
    run(shop, copies=both("first read"))
    assert pg.slots() == slots
    assert_follows_log(shop)


def test_a_second_source_of_a_table_that_fails_costs_the_first_no_copy(shop, pg):
    shop.sources["again"], shop.source_settings["again"] = "visits", 'checks = [{ unique = "id" }]'
    shop.save()
    shop.fails("Unique(id)")
    del shop.sources["again"]
    shop.save()
    assert_follows_log(shop)


def test_a_run_that_is_killed_between_its_commit_and_its_sinks(shop, pg):
    version = shop.version
    pg.sql(CHANGE)
    with pg.connect() as blocker, blocker.transaction():
        blocker.execute("LOCK out.totals, out.pages IN SHARE MODE")
        with shop.running():
            wait_for_blocked_run(pg)
    assert shop.version == version + 1
    report = run(shop)
    assert (counts(report), [write["action"] for write in report["writes"]]) == (NO_CHANGE, ["change", "change"])


@pytest.mark.parametrize("options", [(), ("--keep-going",)])
def test_a_failed_check_holds_back_every_table_and_the_slot(shop, pg, options):
    shop.source_settings["orders"] = 'checks = [{ range = "amount", low = 0 }]'
    shop.save()
    run(shop)
    tables = [f"SELECT * FROM {name} ORDER BY 1, 2" for name in (*SOURCES, *MODELS)]
    before = [shop.rows(query) for query in tables], on_server(pg)
    pg.sql(CHANGE + "; UPDATE orders SET amount = -1 WHERE id = 9")
    failures = shop.failing(*options)["failures"]
    assert "id = 9, amount = -1" in failures[0]["message"]
    assert ([shop.rows(query) for query in tables], on_server(pg)) == before

    pg.sql("UPDATE orders SET amount = 10 WHERE id = 9")
    assert counts(run(shop)) == ONE_CHANGE


REFRESH = "REFRESH MATERIALIZED VIEW totals; REFRESH MATERIALIZED VIEW pages"


def visits_in(transaction):
    return [tuple(row.values()) for row in transaction.sql("FROM pages ORDER BY ALL").records()]


def test_a_refresh_that_is_rolled_back_leaves_the_slot(shop, pg):
    before = shop.version, on_server(pg)
    pg.sql(CHANGE)
    with shop.open() as lake, lake.transaction() as transaction:
        transaction.sql(REFRESH)
        assert visits_in(transaction) == pg.sql("SELECT * FROM visits ORDER BY 1, 2")
        transaction.rollback()
        assert (shop.version, on_server(pg)) == before
        assert counts(run(shop)) == ONE_CHANGE


@pytest.mark.parametrize("between", ["", "ALTER TABLE visits ALTER page TYPE text USING 'rewritten'"])
@pytest.mark.parametrize("commits", [True, False])
def test_two_refreshes_in_one_transaction(shop, pg, between, commits):
    version, slots = shop.version, on_server(pg)[0]
    with shop.open() as lake, lake.transaction() as transaction:
        for change in (CHANGE, f"{CHANGE}; {between}"):
            pg.sql(change)
            transaction.sql(REFRESH)
            assert visits_in(transaction) == pg.sql("SELECT * FROM visits ORDER BY 1, 2")
        assert on_server(pg)[0] == slots
        if not commits:
            transaction.rollback()
    assert shop.version == version + commits
    if commits:
        shop.assert_current()
    else:
        assert set(copy_reasons(shop.run())) == ({"visits"} if between else set())
    assert_follows_log(shop)


@pytest.mark.parametrize("options", [("--select", "pages"), ("--exclude", "totals")])
def test_a_run_of_some_models_pulls_all_tables_of_their_connection(shop, pg, options):
    totals = shop.rows("FROM totals ORDER BY ALL")
    pg.sql(CHANGE)
    report = shop.run(*options)
    assert (copy_reasons(report), counts(report), list(report["views"])) == ({}, ONE_CHANGE, ["pages"])
    assert shop.rows("FROM totals ORDER BY ALL") == totals
    assert counts(run(shop)) == NO_CHANGE
    assert_follows_log(shop)


def test_selecting_one_table_pulls_the_other_too(shop, pg):
    pg.sql(CHANGE)
    report = shop.run("--select", "visits")
    assert (copy_reasons(report), counts(report), report["views"]) == ({}, ONE_CHANGE, {})
    assert counts(run(shop)) == NO_CHANGE


def test_excluding_one_table_leaves_the_other_and_the_slot_too(shop, pg):
    before = shop.version, on_server(pg)
    pg.sql(CHANGE)
    assert shop.run("--exclude", "orders")["sources"] == {}
    assert (shop.version, on_server(pg)) == before
    assert counts(run(shop)) == ONE_CHANGE


def test_a_table_that_is_added_beside_a_writer_meets_the_log_exactly(shop, pg):
    """Each transaction adds a row to both tables, so that a gap or an overlap shows in every later version."""
    shop.models["gap"] = "SELECT (SELECT count(*) FROM visits) - count(*) AS gap, count(*) AS n FROM other"
    shop.sources["other"] = "other"
    shop.save()
    with repeating(pg, "INSERT INTO other VALUES (1); INSERT INTO visits VALUES (1, 'again')"):
        wait_until(pg, "SELECT count(*) > 0 FROM other")
        assert copy_reasons(shop.run()) == {"other": "first read"}
        wait_until(pg, f"SELECT count(*) > {shop.rows('SELECT n FROM gap')[0][0]} FROM other")
        assert copy_reasons(shop.run()) == {}
    run(shop)
    gaps = list(itertools.chain(*shop.values_in_history("gap", "gap").values()))
    assert gaps in ([20] * 2, [20] * 3)
    assert len(pg.slots()) == 1


def test_the_slot_moves_without_a_commit_when_only_other_tables_changed(shop, pg):
    version = shop.version
    for _ in range(2):
        pg.sql("INSERT INTO other SELECT generate_series(1, 1000); SELECT pg_switch_wal()")
        [(written,)] = pg.sql("SELECT pg_current_wal_lsn() - '0/0'")
        assert counts(run(shop)) == NO_CHANGE
        [confirmed] = on_server(pg)[0].values()
        assert (confirmed >= written, shop.version) == (True, version)
    assert_follows_log(shop)


MEASURED_REFRESH = """
import json, sys
import lakelet as ll
peak = lambda: int(open("/proc/self/status").read().split("VmHWM:")[1].split()[0]) // 1024
with ll.open(sys.argv[1], memory_limit="64MB", threads=2) as lake:
    lake.refresh()
    before = peak()
    print(flush=True)
    input()
    source = lake.refresh().sources["wide"]
    print(json.dumps([source.kind, source.inserted, source.deleted, peak() - before]))
"""


@pytest.mark.parametrize(
    "identity", ["ADD PRIMARY KEY (id)", pytest.param("REPLICA IDENTITY FULL", marks=pytest.mark.long)]
)
def test_a_transaction_much_larger_than_the_memory_limit(tmp_path, pg, identity):
    """The server compresses the values, so it is only the stream that has their 400 MB."""
    pg.sql(f"CREATE TABLE wide (id int, body text); ALTER TABLE wide {identity}; INSERT INTO wide VALUES (0, 'old')")
    sums = """SELECT id % 7 AS part, count(*) AS n, sum(length(body))::bigint AS size, min(md5(body)) AS sample
        FROM wide GROUP BY 1"""
    project = PostgresProject(tmp_path / "wide", pg, {"wide": "wide"}, {"sums": sums}, {"sums": ["part"]})
    project.run()
    command = [sys.executable, "-c", MEASURED_REFRESH, project.folder / "lake"]
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True) as process:
        process.stdout.readline()
        pg.sql("""INSERT INTO wide SELECT i, repeat(md5(i::text), 125) FROM generate_series(1, 100000) i;
            DELETE FROM wide WHERE id % 100 = 0; UPDATE wide SET id = -id WHERE id % 100 = 1""")
        output, _ = process.communicate("\n")
    assert process.returncode == 0
    *pulled, growth_megabytes = json.loads(output)
    assert pulled == ["change_feed", 99_000, 1]
    expected = sorted(pg.sql(sums))
    assert sorted(project.rows(sums)) == sorted(project.rows("FROM sums")) == expected
    assert sorted(pg.sql("SELECT * FROM out.sums")) == expected
    assert growth_megabytes < 200
