"""Runs that race each other or a writer lose and double no row."""

import contextlib
import itertools
import json
import threading
from concurrent.futures import ThreadPoolExecutor

import pytest

import lakelet as ll
from scratch_postgres_project import RUN_SECONDS, copy_reasons
from scratch_postgres_shop import (
    CHANGE,
    NO_CHANGE,
    ONE_CHANGE,
    assert_follows_log,
    both,
    counts,
    new_shop,
    run,
    wait_until,
)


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
