"""A connection that may break views leaves them their rows, and every other caller a lake that still works."""

import pytest

import lakelet as ll
import lakelet.dbapi
from harness.tuples import tuples

BREAKS = {
    "a dropped table": ("DROP TABLE t", "CREATE TABLE t AS SELECT 1 AS a, 5 AS b"),
    "a renamed table": ("ALTER TABLE t RENAME TO u", "ALTER TABLE u RENAME TO t; UPDATE t SET b = 5"),
    "a dropped column": ("ALTER TABLE t DROP COLUMN b", "ALTER TABLE t ADD COLUMN b INTEGER DEFAULT 5"),
    "a replaced table": ("CREATE OR REPLACE TABLE t AS SELECT 1 AS a", "CREATE OR REPLACE TABLE t AS SELECT 5 AS b"),
    "a dropped plain view": ("DROP VIEW plain", "CREATE MATERIALIZED VIEW plain AS SELECT 5 AS b"),
    "an edited plain view": (
        "CREATE OR REPLACE VIEW plain AS SELECT 1 AS c",
        "CREATE OR REPLACE VIEW plain AS SELECT 5 AS b",
    ),
}


@pytest.fixture
def as_dbt(lake, lake_uri):
    lake.sql("""
        CREATE TABLE t AS SELECT 1 AS a, 2 AS b;
        CREATE VIEW plain AS SELECT b FROM t;
        CREATE MATERIALIZED VIEW v WITH (checks = (not_null(total))) AS SELECT sum(b)::INTEGER AS total FROM plain;
        CREATE MATERIALIZED VIEW w AS SELECT total + 1 AS more FROM v""")
    options = {"lakelet.may_break_views": "true"}
    with lakelet.dbapi.connect(lake_uri, autocommit=True, conn_kwargs=options) as connection:
        yield lambda text: connection.execute(text).close()


@pytest.mark.parametrize(("breaking", "mending"), BREAKS.values(), ids=BREAKS)
def test_a_broken_view_keeps_its_rows_until_it_can_be_refreshed(lake, as_dbt, breaking, mending):
    with pytest.raises(ll.InvalidInputError):
        lake.sql(breaking)
    as_dbt(breaking)
    status = lake.status()
    assert (status["v"].broken.startswith("view v"), status["v"].stale) == (True, True)
    assert (status["w"].broken, status["w"].stale) == (None, True)
    with pytest.raises(ll.LakeletError, match="view v"):
        lake.refresh("w")
    assert tuples(lake.sql("FROM v, w")) == [(2, 3)]

    lake.sql("CREATE TABLE other AS SELECT 1 AS n; CREATE VIEW another AS FROM other")
    assert (lake.verify().ok, lake.explain("v").name, len(lake.sql("SHOW ALL TABLES").records()) > 3) == (
        True,
        "v",
        True,
    )
    lake.garbage_collect()
    assert lake.check() == []

    lake.sql(mending)
    assert lake.status()["v"].broken is None
    lake.refresh()
    assert tuples(lake.sql("FROM v, w")) == [(5, 6)]


def test_defining_it_again_mends_it(lake, as_dbt):
    as_dbt("CREATE OR REPLACE MATERIALIZED VIEW v WITH (checks = ()) AS SELECT 7 AS renamed")
    assert "total" in lake.status()["w"].broken
    as_dbt("CREATE OR REPLACE MATERIALIZED VIEW w AS SELECT renamed + 1 AS more FROM v")
    assert (lake.status()["w"].stale, tuples(lake.sql("FROM w"))) == (False, [(8,)])


def test_others_may_alter_the_table_of_a_view_that_is_already_broken(lake, as_dbt):
    as_dbt("ALTER TABLE t DROP COLUMN b")
    lake.sql("ALTER TABLE t ADD COLUMN c INTEGER; INSERT INTO t VALUES (3, 4)")
    assert tuples(lake.sql("SELECT a FROM t")) == [(1,), (3,)]


def test_a_broken_state_can_be_branched_and_rolled_back_to_and_from(lake, as_dbt):
    whole = lake.version
    as_dbt("DROP TABLE t")
    broken = lake.version
    lake.create_branch("copy")
    lake.rollback(whole)
    assert (lake.status()["v"].stale, lake.verify().ok) == (False, True)
    lake.rollback(broken)
    assert lake.status()["v"].broken is not None


@pytest.mark.parametrize(
    ("statement", "message"),
    [
        ("CREATE OR REPLACE VIEW plain AS SELECT more AS b FROM w", "cycle"),
        ("CREATE OR REPLACE VIEW plain AS SELECT nope FROM t", "nope"),
        ("CREATE OR REPLACE MATERIALIZED VIEW v AS SELECT NULL::INTEGER AS total", "NotNull"),
    ],
)
def test_what_it_defines_must_still_be_sound(lake, as_dbt, statement, message):
    version = lake.version
    with pytest.raises(lakelet.dbapi.Error, match=message):
        as_dbt(statement)
    assert lake.version == version


def test_a_refresh_of_everything_passes_over_it_and_its_readers(lake, as_dbt):
    lake.sql("""
        CREATE TABLE other AS SELECT 1 AS n; CREATE MATERIALIZED VIEW apart AS FROM other;
        CREATE VIEW between_them AS FROM w; CREATE MATERIALIZED VIEW both_ AS FROM other, between_them;
        INSERT INTO other VALUES (2)""")
    as_dbt("DROP TABLE t")
    report = lake.refresh()
    assert (list(report.views), "v is broken" in str(report)) == (["apart"], True)
    lake.rename("both_", "renamed")


@pytest.mark.parametrize(
    "statement", ["CREATE MATERIALIZED VIEW t AS SELECT more AS b FROM w", "ALTER MATERIALIZED VIEW w RENAME TO t"]
)
def test_no_view_closes_a_cycle_by_taking_the_missing_name(lake, as_dbt, statement):
    as_dbt("DROP TABLE t")
    with pytest.raises(lakelet.dbapi.Error, match="cycle"):
        as_dbt(statement)


def test_a_view_that_can_no_longer_be_incremental_is_broken(lake, as_dbt):
    lake.sql("CREATE MATERIALIZED VIEW strict WITH (refresh = 'incremental') AS FROM plain")
    as_dbt("CREATE OR REPLACE VIEW plain AS SELECT (b * random())::INTEGER AS b FROM t")
    assert "random" in lake.status()["strict"].broken


def test_a_broken_check_shows_on_its_view(lake, as_dbt):
    lake.sql("CREATE TABLE known AS SELECT 2 AS n")
    lake.sql("CREATE MATERIALIZED VIEW checked WITH (checks = (references(b, 'known.n'))) AS FROM t")
    as_dbt("DROP TABLE known")
    assert "References" in lake.status()["checked"].broken


def test_a_broken_view_can_be_renamed(lake, as_dbt):
    as_dbt("DROP MATERIALIZED VIEW v")
    lake.rename("w", "renamed")
    assert lake.status()["renamed"].broken is not None


def test_only_such_a_connection_gives_a_replaced_view_its_own_time_zone(lake, as_dbt):
    days = "CREATE OR REPLACE MATERIALIZED VIEW days AS SELECT day(moment) AS day FROM moments"
    lake.sql(
        f"SET TimeZone = 'UTC'; CREATE TABLE moments AS SELECT TIMESTAMPTZ '2030-01-01 20:00:00+00' AS moment; {days}"
    )
    assert tuples(lake.sql(f"SET TimeZone = 'Asia/Tokyo'; {days}; FROM days")) == [(1,)]
    as_dbt(f"SET TimeZone = 'Asia/Tokyo'; {days}")
    assert tuples(lake.sql("FROM days")) == [(2,)]
