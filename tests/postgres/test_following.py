"""A source's first copy, and the changes that follow it."""

import pytest

import lakelet as ll

LARGE = "(SELECT string_agg(md5(i::text || {}), '') FROM generate_series(1, 300) i)"


def follow(lake, pg, *tables):
    for table in tables:
        lake.add_source(table, ll.PostgresSource(pg.connection, table))


def pull(lake, pg, table="t"):
    """Refreshes, and checks that the table came from the log alone and is right."""
    report = lake.refresh()
    assert (report.sources[table].kind, report.sources[table].fallback, report.notices) == ("change_feed", None, [])
    pg.assert_same(lake, f"SELECT * FROM {table}")
    return report.sources[table]


def test_a_copy_and_each_kind_of_change(lake, pg):
    pg.sql(
        "CREATE TABLE t (id int PRIMARY KEY, v text); INSERT INTO t SELECT i, 'v' || i FROM generate_series(1, 5000) i"
    )
    follow(lake, pg, "t")
    pg.assert_same(lake, "SELECT * FROM t")
    assert lake.table("t").pk == ("id",)

    pg.sql("INSERT INTO t VALUES (0, NULL); UPDATE t SET v = '' WHERE id = 1; DELETE FROM t WHERE id = 2")
    pg.sql("UPDATE t SET id = -3 WHERE id = 3")
    pulled = pull(lake, pg)
    assert (pulled.inserted, pulled.deleted) == (3, 3)

    pg.sql("INSERT INTO t VALUES (-1, 'lost'); TRUNCATE t; INSERT INTO t VALUES (1, 'again')")
    pulled = pull(lake, pg)
    assert (pulled.inserted, pulled.deleted) == (1, 5000)


def test_a_pull_that_finds_nothing_commits_nothing(lake, pg):
    pg.sql("CREATE TABLE t (id int PRIMARY KEY); CREATE TABLE other (id int)")
    follow(lake, pg, "t")
    version = lake.version
    pg.sql("INSERT INTO other VALUES (1); INSERT INTO other VALUES (2)")
    pull(lake, pg)
    assert lake.version == version


@pytest.mark.parametrize("identity", ["DEFAULT", "FULL"])
def test_large_values_survive_updates_and_changes_of_key(lake, pg, identity):
    pg.sql(f"CREATE TABLE t (id int PRIMARY KEY, n int, a text, b text); ALTER TABLE t REPLICA IDENTITY {identity}")
    pg.sql(f"INSERT INTO t SELECT k, 0, {LARGE.format('k')}, {LARGE.format('-k')} FROM generate_series(1, 5) k")
    follow(lake, pg, "t")
    for change in [
        "UPDATE t SET n = 1",
        "UPDATE t SET id = 0 WHERE id = 1; UPDATE t SET id = 1 WHERE id = 2; UPDATE t SET id = 2 WHERE id = 0",
        f"UPDATE t SET a = {LARGE.format(77)} WHERE id = 3; UPDATE t SET id = 30 WHERE id = 3; UPDATE t SET n = 2",
        f"INSERT INTO t VALUES (3, 0, {LARGE.format(8)}); UPDATE t SET id = 33 WHERE id = 3; UPDATE t SET n = 3",
        "UPDATE t SET id = 40 WHERE id = 4; DELETE FROM t WHERE id = 40; UPDATE t SET id = 4 WHERE id = 5",
    ]:
        pg.sql(change)
        pull(lake, pg)


def test_a_table_without_a_key_is_a_bag(lake, pg):
    pg.sql("CREATE TABLE t (a int, b text); ALTER TABLE t REPLICA IDENTITY FULL")
    pg.sql("INSERT INTO t VALUES (1, NULL), (1, NULL), (1, NULL), (NULL, NULL)")
    follow(lake, pg, "t")
    pg.sql("DELETE FROM t WHERE ctid = (SELECT min(ctid) FROM t); UPDATE t SET b = 'x' WHERE a IS NULL")
    pull(lake, pg)


def test_partitions_with_their_own_order_of_columns(lake, pg):
    pg.sql("""
        CREATE TABLE t (id int PRIMARY KEY, v text) PARTITION BY RANGE (id);
        CREATE TABLE low PARTITION OF t FOR VALUES FROM (0) TO (10);
        CREATE TABLE high (v text, id int NOT NULL);
        ALTER TABLE t ATTACH PARTITION high FOR VALUES FROM (10) TO (20);
        INSERT INTO t VALUES (1, 'a'), (11, 'b')""")
    follow(lake, pg, "t")
    pg.sql("UPDATE t SET id = 12 WHERE id = 1; INSERT INTO t VALUES (2, 'c')")
    pull(lake, pg)


def test_a_view_of_two_tables_reaches_a_sink(lake, pg):
    pg.sql("CREATE TABLE a (id int PRIMARY KEY, n numeric(9, 2)); CREATE TABLE b (id int PRIMARY KEY, name text)")
    pg.sql("INSERT INTO a VALUES (1, 1.5), (2, 2); INSERT INTO b VALUES (1, 'x'), (2, NULL)")
    follow(lake, pg, "a", "b")
    query = "SELECT id, name, n FROM a JOIN b USING (id)"
    lake.create_view("v", query)
    lake.add_sink("v", ll.PostgresSink(pg.connection, "keyed", pk="id"))
    lake.add_sink("v", ll.PostgresSink(pg.connection, "out.bag"))
    for change, action in [("SELECT", "overwrite"), ("UPDATE a SET n = n + 1; DELETE FROM b WHERE id = 1", "change")]:
        pg.sql(change)
        assert [write.action for write in lake.refresh().writes] == [action, action]
        for copy in (query, "SELECT * FROM keyed", "SELECT * FROM out.bag"):
            pg.assert_same(lake, "FROM v", copy)
    assert (len(pg.slots()), pg.published()) == (1, ["a", "b"])

    lake.drop("v")
    lake.remove_source("a")
    assert (len(pg.slots()), pg.published()) == (1, ["b"])
    lake.remove_source("b")
    assert (pg.slots(), pg.sql("SELECT * FROM pg_publication")) == ([], [])
