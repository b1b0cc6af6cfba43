"""A conflict on one view leaves a refresh its work on the others."""

import pytest

import lakelet as ll
from harness.connectors import Feed
from harness.store_costs import cost_of
from harness.tuples import tuples


class Interrupting(Feed):
    """Lets another writer commit once, when a refresh has taken its snapshot."""

    interruption = None

    def changes(self, since):
        interruption, self.interruption = self.interruption, None
        if interruption:
            interruption()
        return super().changes(since)


@pytest.fixture
def feed(lake):
    feed = Interrupting({"id": 1, "v": "a"})
    lake.add_source("fed", feed)
    lake.sql("""
        CREATE TABLE small AS SELECT 1 AS n;
        CREATE TABLE large AS SELECT hash(i) AS h FROM range(600000) r(i);
        CREATE MATERIALIZED VIEW contested AS SELECT sum(n) AS n FROM small;
        CREATE MATERIALIZED VIEW costly AS SELECT sum(h % 7) AS total, count(*) AS n FROM large;
        CREATE MATERIALIZED VIEW counted AS SELECT count(*) AS n FROM fed;
        CREATE MATERIALIZED VIEW joined AS SELECT a.n + b.n + c.n AS n FROM contested a, costly b, counted c""")
    return feed


def write_elsewhere(lake, text):
    with ll.open(lake.uri) as other:
        other.sql(text)


def test_a_full_refresh_builds_the_other_views_once(lake, feed):
    alone, _ = cost_of(lake, lambda: lake.refresh(full=True))
    lake.sql("INSERT INTO small VALUES (2)")
    feed.asked.clear()
    feed.commit([{"id": 2, "v": "b"}])
    feed.interruption = lambda: write_elsewhere(lake, "REFRESH MATERIALIZED VIEW contested")
    raced, report = cost_of(lake, lambda: lake.refresh(full=True))
    assert raced.bytes_read < 1.5 * alone.bytes_read
    assert len(feed.asked) == 1
    assert {view.mode for view in report.views.values()} == {"full"}
    assert (report.views["costly"].rows_read, list(report.sources)) == (600000, ["fed"])
    assert tuples(lake.table("joined")) == [(3 + 600000 + 2,)]


def test_the_views_that_are_kept_catch_up_with_the_other_writer(lake, feed):
    lake.sql("INSERT INTO small VALUES (2); INSERT INTO large VALUES (1)")
    other = "INSERT INTO large VALUES (2), (3); INSERT INTO small VALUES (4); REFRESH MATERIALIZED VIEW contested"
    feed.interruption = lambda: write_elsewhere(lake, other)
    report = lake.refresh()
    assert report.views["contested"].mode == "unchanged"
    assert tuples(lake.table("joined")) == [(7 + 600003 + 1,)]
    assert not any(status.stale for name, status in lake.status().items() if name in ("costly", "contested"))
    lake.sql("DELETE FROM large WHERE h <= 3; REFRESH MATERIALIZED VIEW joined")
    assert lake.verify().ok


def test_a_view_that_was_dropped_meanwhile_stays_dropped(lake, feed):
    lake.sql("INSERT INTO small VALUES (2); INSERT INTO large VALUES (1)")
    feed.interruption = lambda: write_elsewhere(lake, "DROP MATERIALIZED VIEW contested CASCADE")
    assert list(lake.refresh().views) == lake.views() == ["costly", "counted"]
    assert tuples(lake.sql("SELECT n FROM costly")) == [(600001,)]
