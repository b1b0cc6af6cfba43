"""A run or a transaction that fails, is killed or covers only some tables loses and doubles no row."""

import json
import subprocess
import sys

import pytest

from scratch_postgres_project import PostgresProject, copy_reasons
from scratch_postgres_shop import (
    CHANGE,
    MODELS,
    NO_CHANGE,
    ONE_CHANGE,
    SOURCES,
    assert_follows_log,
    both,
    counts,
    new_shop,
    on_server,
    run,
    wait_until,
)


def wait_for_blocked_run(pg):
    wait_until(
        pg, "SELECT count(*) > 0 FROM pg_stat_activity WHERE wait_event_type = 'Lock' AND datname = current_database()"
    )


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
