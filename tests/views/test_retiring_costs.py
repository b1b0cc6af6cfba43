"""With `arrives_within`, state stays flat as time advances. Work and sizes are counted, never timed."""

from datetime import timedelta

import pytest

from harness.scripts.configurations import open_tuned
from harness.store_costs import cost_of

BOUND = ("events.t", timedelta(hours=2))
PAIRS = "events e LEFT JOIN payments p ON e.k = p.k AND p.t BETWEEN e.t AND e.t + INTERVAL 30 MINUTE"
VIEWS = {
    "aggregate": "SELECT k, time_bucket(INTERVAL 20 MINUTE, t), sum(x), max(x), median(x) FROM events GROUP BY ALL",
    "join": f"SELECT e.k, e.t, p.x FROM {PAIRS}",
    "aggregate_of_join": f"SELECT date_trunc('hour', e.t), sum(p.x) FROM {PAIRS} GROUP BY ALL",
}
TABLES = "CREATE TABLE events (k INT, x INT, t TIMESTAMP); CREATE TABLE payments AS FROM events"


def add_rows(lake, first, count=1, keys=6):
    """`keys` rows in both tables for each of `count` steps of ten minutes."""
    rows = f"""SELECT i % {keys}, hash(i) % 100, TIMESTAMP '2024-01-01' + INTERVAL (10 * (i // {keys})) MINUTE
               FROM range({first * keys}, {(first + count) * keys}) r(i)"""
    lake.sql(f"BEGIN; INSERT INTO events {rows}; INSERT INTO payments {rows}; COMMIT")


def state_of(lake, name):
    operators = lake.explain(name).operators
    return sum(each.state_rows for each in operators), sum(each.state_bytes for each in operators)


@pytest.mark.parametrize("name", ["aggregate", "aggregate_of_join", pytest.param("join", marks=pytest.mark.long)])
def test_state_stays_flat_over_a_thousand_refreshes(lake, name):
    lake.sql(TABLES)
    lake.create_view("v", VIEWS[name], arrives_within=BOUND)
    sizes = []
    for step in range(1000):
        add_rows(lake, step)
        assert lake.refresh().views["v"].mode == "incremental"
        if step < 100 or step >= 900:
            sizes.append(state_of(lake, "v"))
    for measure in (0, 1):
        early, late = (max(size[measure] for size in part) for part in (sizes[:100], sizes[100:]))
        assert 0 < late <= 1.15 * early
    assert lake.verify().ok


@pytest.mark.parametrize(
    ("name", "steps"),
    [("aggregate_of_join", 200), *(pytest.param(name, 1000, marks=pytest.mark.long) for name in VIEWS)],
)
def test_retired_state_leaves_the_disk(tmp_path, name, steps):
    # Each run is an object, and a view of one row has next to no key index.
    with open_tuned(tmp_path, "record_bytes=0") as lake:
        lake.sql(TABLES)
        lake.create_view("v", f"SELECT count(COLUMNS(*)) FROM ({VIEWS[name]})", arrives_within=BOUND)
        sizes = []
        for step in range(0, steps, 1 if steps == 1000 else 5):
            add_rows(lake, step, 1 if steps == 1000 else 5, keys=20)
            lake.refresh()
            if step % (steps // 8) == 0 and step > 0:
                lake.expire_snapshots(timedelta(0))
                lake.garbage_collect(timedelta(0))
                sizes.append(sum(file.stat().st_size for file in tmp_path.rglob("*.run")))
        assert 0 < max(sizes[-3:]) <= 1.5 * max(sizes[:3])
        assert lake.check() == []
        assert lake.verify().ok


@pytest.mark.parametrize("name", VIEWS)
def test_a_build_ends_with_only_the_recent_state(lake, name):
    lake.sql(TABLES)
    add_rows(lake, 0, 600)
    lake.create_view("all_of_it", VIEWS[name])
    lake.create_view("v", VIEWS[name], arrives_within=BOUND)
    built = state_of(lake, "v")
    assert 0 < built[0] < state_of(lake, "all_of_it")[0] / 20
    lake.refresh("v", full=True)
    assert state_of(lake, "v") == built
    assert lake.verify().ok


@pytest.mark.parametrize(
    "query",
    [
        "SELECT e.t, p.x FROM events e JOIN payments p ON e.k = p.k AND p.t BETWEEN e.t AND e.t + INTERVAL 30 MINUTE",
        "SELECT k, t, sum(x) OVER (PARTITION BY k, t::DATE ORDER BY t) FROM events",
        "SELECT k, t, x / sum(x) OVER (PARTITION BY t::DATE) FROM events",
        "FROM events QUALIFY rank() OVER (PARTITION BY t::DATE ORDER BY x) <= 3",
        "SELECT t::DATE, median(x), quantile_disc(t, [0.5, 0.95]) FROM events GROUP BY ALL",
    ],
    ids=["band", "running_total", "share", "top_with_ties", "percentiles"],
)
def test_ordered_state_is_retired_where_each_key_has_thousands_of_rows(lake, query):
    day = 144
    lake.sql(TABLES)
    add_rows(lake, 0, 20 * day, keys=2)
    lake.create_view("all_of_it", query, refresh="incremental")
    lake.create_view("v", query, refresh="incremental", arrives_within=BOUND)
    assert 0 < state_of(lake, "v")[0] < state_of(lake, "all_of_it")[0] / 8
    sizes = []
    for step in range(20 * day, 40 * day, day // 2):
        add_rows(lake, step, day // 2, keys=2)
        lake.sql("DELETE FROM events WHERE k = 0 AND t = (SELECT max(t) - INTERVAL 1 HOUR FROM events)")
        assert lake.refresh("v").views["v"].mode == "incremental"
        sizes.append(state_of(lake, "v")[0])
    assert max(sizes[20:]) <= 1.25 * max(sizes[:20])
    assert lake.verify("v").ok


@pytest.mark.parametrize("tuning", ["", "block_bytes=64,segment_bytes=256,merge_step_bytes=512"])
def test_a_burst_does_not_stay_behind_a_trickle(tmp_path, tuning):
    with open_tuned(tmp_path, tuning) as lake:
        lake.sql(TABLES)
        add_rows(lake, 0, 4, keys=100)
        lake.create_view("v", VIEWS["aggregate"], arrives_within=BOUND)
        assert state_of(lake, "v")[0] > 900
        for step in range(4, 70):
            add_rows(lake, step, keys=1)
            lake.refresh()
        assert state_of(lake, "v")[0] < 100
        assert lake.verify().ok


def test_the_work_of_retiring_follows_the_change_and_not_the_live_state(tmp_path):
    def bytes_written(window):
        with open_tuned(tmp_path / str(window), "merge_step_bytes=8192") as lake:
            lake.sql(TABLES)
            add_rows(lake, 0, window, keys=50)
            query = "SELECT count(*) FROM (SELECT DISTINCT k, t FROM events)"
            lake.create_view("v", query, arrives_within=("events.t", window * timedelta(minutes=10)))
            costs = []
            for step in range(window, window + 200):
                add_rows(lake, step, keys=50)
                costs.append(cost_of(lake, lake.refresh)[0].bytes_written)
            assert state_of(lake, "v")[0] < 1.5 * 50 * window
            return sum(costs), max(costs)

    small, large = bytes_written(30), bytes_written(300)
    assert large[0] < 2 * small[0]
    assert large[1] < 3 * small[1]
