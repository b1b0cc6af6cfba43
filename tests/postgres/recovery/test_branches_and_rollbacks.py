"""Only `main` moves a slot, and no branch, merge or rollback loses or doubles a row."""

from scratch_postgres_project import copy_reasons
from scratch_postgres_shop import (
    CHANGE,
    ONE_CHANGE,
    SINKS,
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
)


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
