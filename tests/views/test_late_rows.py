"""What `arrives_within` refuses: late rows at a refresh, and wrong settings at creation."""

from datetime import timedelta

import pytest

import lakelet as ll
from harness.scripts.configurations import open_tuned

BOUND = ("events.t", timedelta(days=2))
DAILY = "SELECT t::DATE AS day, sum(x) AS total FROM events GROUP BY day"
PAID = "SELECT e.id FROM events e JOIN payments p ON e.id = p.id AND p.t BETWEEN e.t - INTERVAL 3 DAY AND e.t"


def fill(lake, kind="TIMESTAMP"):
    """A row for each day up to 10 January, so that the bound is at the start of the 8th."""
    lake.sql(f"""
        SET TimeZone = 'UTC'; CREATE TABLE events (id INT, x INT, note VARCHAR, t {kind});
        INSERT INTO events SELECT i, 1, '', DATE '2024-01-01' + i::INT - 1 FROM range(1, 11) r(i);
        CREATE TABLE payments AS SELECT id, t FROM events""")


def insert(lake, *times):
    rows = ", ".join("(0, 1, '', " + ("NULL" if time is None else f"'{time}'") + ")" for time in times)
    lake.sql(f"INSERT INTO events VALUES {rows}")


def refresh(lake, mode="incremental", **options):
    assert lake.refresh(**options).views["v"].mode == mode
    assert lake.verify().ok


def refuse(lake, text="a late change"):
    version = lake.version
    with pytest.raises(ll.LateRowError, match=text) as caught:
        lake.refresh()
    assert "refresh(full=True)" in caught.value.hint
    assert lake.version == version


@pytest.mark.parametrize(
    ("kind", "late"),
    [
        ("DATE", "2024-01-07"),
        ("TIMESTAMP_S", "2024-01-07 23:59:59"),
        ("TIMESTAMP_MS", "2024-01-07 23:59:59.999"),
        ("TIMESTAMP", "2024-01-07 23:59:59.999999"),
        ("TIMESTAMP_NS", "2024-01-07 23:59:59.999999999"),
        ("TIMESTAMPTZ", "2024-01-07 23:59:59.999999+00"),
    ],
)
def test_the_bound_is_on_time_and_one_tick_before_it_is_late(tmp_path, kind, late):
    with ll.open(tmp_path) as lake:
        fill(lake, kind)
        lake.create_view("v", DAILY, arrives_within=BOUND)
        insert(lake, "2024-01-08 00:00:00+00" if kind == "TIMESTAMPTZ" else "2024-01-08")
        refresh(lake)
    with ll.open(tmp_path) as lake:
        insert(lake, late)
        refuse(lake, f"view v: .* events with t = {late[:23]}.* bound is 2024-01-08.* 2 days .* 2024-01-10")
        refresh(lake, "full", full=True)
        insert(lake, late)
        refuse(lake)


@pytest.mark.parametrize(
    "change",
    [
        "DELETE FROM events WHERE id = 7",
        "UPDATE events SET x = 5 WHERE id = 7",
        "UPDATE events SET t = '2024-01-09' WHERE id = 7",
        "UPDATE events SET t = '2024-01-07' WHERE id = 9",
        "UPDATE events SET t = NULL WHERE id = 7",
        "INSERT INTO events VALUES (0, 1, '', '-infinity')",
        "TRUNCATE events",
    ],
)
@pytest.mark.parametrize(
    "query",
    [
        DAILY,
        "SELECT sum(x) FROM events",
        "SELECT x FROM events WHERE t > '2030-01-01'",
        "SELECT x FROM events LIMIT 99",
    ],
)
def test_any_late_change_is_refused_even_if_the_query_would_not_show_it(lake, change, query):
    fill(lake)
    lake.create_view("v", query, arrives_within=BOUND)
    lake.sql(change)
    refuse(lake)
    refresh(lake, "full", full=True)


def test_one_change_may_come_in_any_order_and_moves_the_bound_afterwards(lake):
    fill(lake)
    lake.create_view("v", DAILY, arrives_within=BOUND)
    insert(lake, "2024-03-01")
    insert(lake, "2024-01-08")
    refresh(lake)
    lake.sql("DELETE FROM events WHERE t = '2024-03-01'")
    refresh(lake)
    insert(lake, "2024-02-01")
    refuse(lake, "bound is 2024-02-28")
    # A full refresh forgets a time that is no longer there.
    refresh(lake, "full", full=True)
    insert(lake, "2024-01-30")
    refresh(lake)


def test_null_and_infinity_are_on_time_and_leave_the_bound_alone(lake):
    fill(lake)
    lake.create_view("v", DAILY, arrives_within=BOUND)
    for day in range(8, 20):
        insert(lake, None, "infinity", f"2024-01-{day}")
        refresh(lake)
    lake.sql("DELETE FROM events WHERE t IS NULL OR isinf(t)")
    refresh(lake)


def test_a_year_of_five_digits_keeps_its_group_though_its_text_sorts_first(lake):
    fill(lake)
    lake.create_view(
        "v", "SELECT strftime(t + INTERVAL 7975 YEAR, '%Y-%m'), sum(x) FROM events GROUP BY ALL", arrives_within=BOUND
    )
    for _ in range(3):
        insert(lake, "2024-06-01", "2024-06-02")
        refresh(lake)
    for _ in range(3):
        insert(lake, "2024-12-31", "2025-01-01")
        refresh(lake)


def test_old_rows_that_stay_as_the_view_sees_them_are_no_change(lake):
    fill(lake)
    lake.create_view("v", "SELECT t::DATE, sum(x), max(x) FROM events GROUP BY ALL", arrives_within=BOUND)
    lake.sql("UPDATE events SET note = 'seen', x = CASE WHEN id = 9 THEN 4 ELSE x END")
    refresh(lake)
    lake.commit(lake.table("events").overwrite(lake.table("events").to_arrow()))
    refresh(lake)
    insert(lake, "2024-01-01")
    refuse(lake)
    lake.sql("DELETE FROM events WHERE id = 0")
    refresh(lake)


def test_auto_does_not_take_a_late_row_in_by_recomputing(tmp_path):
    with open_tuned(tmp_path, "replan_rows=0,quick_milliseconds=0") as lake:
        fill(lake)
        lake.create_view("v", DAILY, arrives_within=BOUND)
        lake.sql("UPDATE events SET x = 2")
        refuse(lake)
        lake.sql("UPDATE events SET x = 1; DELETE FROM events WHERE id = 10")
        assert "cheaper" in lake.refresh().views["v"].reason
        insert(lake, "2024-01-07")
        refuse(lake, "bound is 2024-01-08")


def test_a_view_that_is_always_recomputed_takes_any_row(lake):
    fill(lake)
    lake.create_view("v", DAILY, refresh="full", arrives_within=BOUND)
    insert(lake, "2020-01-01")
    refresh(lake, "full")


def test_a_join_ties_the_other_table_to_the_bound(lake):
    fill(lake)
    lake.create_view("v", PAID, arrives_within=BOUND)
    assert "refuses t before 2024-01-05" in str(lake.explain("v"))
    lake.sql("INSERT INTO payments VALUES (8, '2024-01-05'), (6, '2024-01-05')")
    refresh(lake)
    lake.sql("INSERT INTO payments VALUES (4, '2024-01-04')")
    refuse(lake, "payments with t = 2024-01-04.* bound is 2024-01-05.* ties it to events.t")
    refresh(lake, "full", full=True)


def test_a_table_of_days_is_tied_by_its_key(lake):
    fill(lake)
    lake.sql("CREATE TABLE rates AS SELECT t::DATE AS day, 1 AS rate FROM events")
    lake.create_view("v", "SELECT id, rate FROM events LEFT JOIN rates ON day = t::DATE", arrives_within=BOUND)
    lake.sql("UPDATE rates SET rate = 2 WHERE day >= '2024-01-08'")
    refresh(lake)
    lake.sql("UPDATE rates SET rate = 2 WHERE day = '2024-01-07'")
    refuse(lake, "rates with day = 2024-01-07")


def test_a_join_that_is_not_bounded_in_time_keeps_its_state_and_takes_any_change_of_the_other_table(lake):
    fill(lake)
    lake.create_view("v", "SELECT e.t, p.t FROM events e JOIN payments p USING (id)", arrives_within=BOUND)
    assert "cannot retire state" in str(lake.explain("v"))
    lake.sql("UPDATE payments SET t = '2000-01-01'")
    refresh(lake)


def test_the_column_may_be_a_views_in_a_schema(lake):
    fill(lake)
    lake.sql("CREATE SCHEMA clean")
    lake.create_view("clean.events", 'SELECT x, t AS "seen.at" FROM events')
    query = 'SELECT "seen.at"::DATE, sum(x) FROM clean.events GROUP BY ALL'
    lake.create_view("v", query, arrives_within=("Clean.Events.Seen.At", timedelta(0)))
    assert "retires old state" in str(lake.explain("v"))
    insert(lake, "2024-01-09")
    refuse(lake, "clean.events with seen.at = 2024-01-09")
    assert lake.table("clean.events").row_count() == 10


def test_a_branch_has_its_own_bound(tmp_path):
    with ll.open(tmp_path) as lake:
        fill(lake)
        lake.create_view("v", DAILY, arrives_within=("main.events.t", timedelta(days=2)))
        lake.create_branch("trial")
        insert(lake, "2024-02-01")
        refresh(lake)
    with ll.open(tmp_path, branch="trial") as lake:
        insert(lake, "2024-01-08")
        refresh(lake)


def test_the_column_cannot_be_dropped_or_renamed_even_if_the_query_does_not_name_it(lake):
    fill(lake)
    lake.create_view("v", "SELECT sum(x) FROM events", arrives_within=BOUND)
    for change in ("DROP COLUMN t", "RENAME COLUMN t TO moment"):
        with pytest.raises(ll.InvalidInputError, match="would break view v"):
            lake.sql(f"ALTER TABLE events {change}")


@pytest.mark.parametrize(
    ("column", "days", "text"),
    [
        ("events.missing", 1, "events has no column named missing"),
        ("events.x", 1, "type INTEGER"),
        ("payments.t", 1, "payments.t is not a column of a table whose changes the view reads"),
        ("t", 1, "t is not a column of a table"),
        ("events.t", -1, "negative"),
    ],
)
@pytest.mark.parametrize("policy", ["auto", "full"])
def test_a_wrong_bound_is_refused_at_creation(lake, column, days, text, policy):
    fill(lake)
    with pytest.raises(ll.InvalidInputError, match=text):
        lake.create_view("v", DAILY, refresh=policy, arrives_within=(column, timedelta(days=days)))
    assert lake.views() == []


@pytest.mark.parametrize(
    "settings",
    [
        "arrives_within = ('events.t', INTERVAL '2 days')",
        "refresh = 'incremental', arrives_within = (events.t, INTERVAL 48 HOUR)",
        "ARRIVES_WITHIN = ('events.t', '1 day 24:00:00'), refresh = 'auto'",
    ],
)
def test_sql_sets_the_bound(lake, settings):
    fill(lake)
    lake.sql(f"CREATE MATERIALIZED VIEW v WITH ({settings}) AS {DAILY}")
    insert(lake, "2024-01-07")
    refuse(lake, "bound is 2024-01-08")


@pytest.mark.parametrize(
    "bound",
    ["'events.t'", "('events.t')", "('events.t', '1 month')", "('events.t', 'soon')", "('events.t', INTERVAL 1.5 DAY)"],
)
def test_sql_refuses_a_malformed_bound(lake, bound):
    fill(lake)
    with pytest.raises(ll.InvalidInputError) as caught:
        lake.sql(f"CREATE MATERIALIZED VIEW v WITH (arrives_within = {bound}) AS {DAILY}")
    assert "INTERVAL '2 days'" in caught.value.hint
