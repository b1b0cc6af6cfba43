"""No row is lost or doubled when a slot or a publication is lost, or a lake or a server is restored or copied."""

import shutil
import subprocess

import pytest

from scratch_postgres_project import PostgresProject, database_on_own_server
from scratch_postgres_shop import (
    CHANGE,
    MODELS,
    ONE_CHANGE,
    SLOT_IS_AHEAD,
    SOURCES,
    UNPUBLISHED,
    assert_follows_log,
    assert_recovers_by_copy,
    both,
    counts,
    idle_slot,
    on_server,
    remove_sources,
    run,
    started_shop,
)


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
