"""The project of tests/postgres/recovery: two sources, two views and their sinks, and one change to repeat."""

import time

from scratch_postgres_project import RUN_SECONDS, PostgresProject, copy_reasons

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
UNPUBLISHED = "it has not been published all the while"


def new_shop(folder, pg):
    pg.sql(SCHEMA)
    return PostgresProject(folder / "shop", pg, SOURCES, MODELS, SINKS)


def started_shop(folder, pg):
    shop = new_shop(folder, pg)
    run(shop, copies=both("first read"))
    return shop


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


def remove_sources(shop):
    shop.sources, shop.models, shop.sinks = {}, {}, {}
    shop.save()
