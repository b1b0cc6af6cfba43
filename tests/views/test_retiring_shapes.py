"""Views that retire state stay equal to DuckDB's answer under random changes that are on time."""

import random
from dataclasses import dataclass
from datetime import datetime, timezone

import pytest

import lakelet as ll
from harness.rows import describe_difference, rows_of
from harness.scripts.configurations import PARQUET, TINY, open_tuned
from harness.scripts.mirror import Mirror

HOUR, DAY = 3600, 86_400
NEAR = "p.t BETWEEN e.t - INTERVAL 1 DAY AND e.t + INTERVAL 5 HOUR"
FINITE = "(FROM events WHERE isfinite(t)) e JOIN payments p"
DAILY = "SELECT t::DATE AS day, sum(x) AS total FROM {} GROUP BY day"
BUCKETS = [
    "t",
    "t::DATE",
    "date_trunc('minute', t)",
    "date_trunc('hour', t)",
    "date_trunc('day', t)",
    "date_trunc('week', t)",
    "date_trunc('month', t)",
    "date_trunc('hour', t + INTERVAL 1 MONTH)",
    "date_trunc('hour', t - INTERVAL 3 DAY)",
    "date_trunc('hour', t::TIMESTAMPTZ AT TIME ZONE 'America/St_Johns')",
    "time_bucket(INTERVAL 90 MINUTE, t)",
    "time_bucket(INTERVAL 2 DAY, t, INTERVAL 5 HOUR)",
    "time_bucket(INTERVAL 1 DAY, t::TIMESTAMPTZ, 'Europe/Berlin')",
    "t::DATE - 3",
    "year(t)",
    "yearweek(t)",
    "strftime(t, '%Y-%m-%d %H')",
    "epoch_ms(t) // 7200000",
    "to_timestamp(floor(epoch(t) / 3000) * 3000)",
]
# Every operator of these retires state.
RETIRING = [
    *(f"SELECT k, {bucket} AS b, sum(x) AS total FROM events GROUP BY k, b" for bucket in BUCKETS),
    "SELECT t::DATE AS day, k, min(x), max(t), count(DISTINCT x), median(x), avg(x) FROM events GROUP BY ALL",
    "SELECT t::DATE AS day, hour(t::TIMESTAMP) AS h, count(*) FROM events WHERE x > 2 GROUP BY ALL",
    "SELECT DISTINCT k, date_trunc('day', t) FROM events",
    "SELECT day, tag, count(*) FROM (SELECT t::DATE AS day, unnest([k, x]) AS tag FROM events) GROUP BY ALL",
    "SELECT t::DATE AS day, k, sum(x) FROM events GROUP BY day, ROLLUP (k)",
    "SELECT id FROM events QUALIFY row_number() OVER (PARTITION BY k, t::DATE ORDER BY x, id) <= 2",
    "SELECT id, rank() OVER w, lag(x) OVER w FROM events WINDOW w AS (PARTITION BY t::DATE ORDER BY id)",
    """SELECT date_trunc('hour', t) AS h, sum(place) FROM
       (SELECT t, rank() OVER (PARTITION BY t::DATE ORDER BY x) AS place FROM events) GROUP BY h""",
    f"SELECT date_trunc('week', day) AS week, max(total) FROM ({DAILY.format('events')}) GROUP BY week",
    "SELECT t::DATE FROM events WHERE k = 0 EXCEPT ALL SELECT t::DATE FROM events WHERE k = 1",
    f"SELECT id, total - x FROM events JOIN ({DAILY.format('events')}) ON day = t::DATE",
    "SELECT e.id, p.id FROM events e JOIN payments p ON e.t = p.t",
    "SELECT e.id, p.id FROM events e JOIN payments p ON e.k = p.k AND e.t::DATE IS NOT DISTINCT FROM p.t::DATE",
    "SELECT e.id, p.id FROM events e FULL JOIN payments p ON e.k = p.k AND e.t::DATE = p.t::DATE",
    "SELECT e.id, p.id FROM events e JOIN payments p ON strftime(e.t, '%Y%m%d') = strftime(p.t, '%Y%m%d')",
    f"SELECT e.id, p.id FROM events e JOIN payments p ON {NEAR}",
    f"SELECT e.id, p.id FROM events e JOIN payments p ON e.k = p.k AND {NEAR}",
    f"SELECT e.id, p.id FROM events e JOIN events p ON e.k = p.k AND {NEAR}",
    f"SELECT e.id, p.id FROM events e LEFT JOIN payments p ON e.k = p.k AND {NEAR}",
    f"SELECT e.id, p.id FROM events e RIGHT JOIN payments p ON e.k = p.k AND {NEAR}",
    f"SELECT e.id, p.id FROM events e FULL JOIN events p ON e.k < p.k AND {NEAR}",
    f"SELECT id FROM events e WHERE NOT EXISTS (FROM payments p WHERE e.k = p.k AND {NEAR})",
    f"SELECT e.id, p.id FROM {FINITE} ON e.k = p.k AND abs(date_diff('hour', e.t, p.t)) <= 6",
    f"SELECT e.id, p.id FROM {FINITE} ON e.k = p.k AND p.t >= e.t AND p.t::TIMESTAMP - e.t::TIMESTAMP < INTERVAL 1 DAY",
    f"SELECT e.id, p.id FROM {FINITE} ON e.k = p.k AND epoch(p.t) - epoch(e.t) BETWEEN -9000 AND 20000",
    f"SELECT e.t::DATE, sum(p.x), max(p.x) FROM events e LEFT JOIN payments p ON e.k = p.k AND {NEAR} GROUP BY ALL",
    f"SELECT p.t::DATE, count(*) FROM events e JOIN payments p ON e.k = p.k AND {NEAR} GROUP BY ALL",
    f"""SELECT day, sum(a.total - b.total), count(*) FROM ({DAILY.format("events")}) a
        FULL JOIN ({DAILY.format("payments")}) b USING (day) GROUP BY day""",
    f"""SELECT e.id, p.id, q.id FROM events e JOIN payments p ON e.k = p.k AND {NEAR}
        JOIN payments q ON q.x = p.x AND q.t::DATE = p.t::DATE""",
]
# A change that is on time can reach any row of some operator of these.
KEEPING = [
    "SELECT k, sum(x) FROM events GROUP BY k",
    "SELECT dayofweek(t), sum(x) FROM events GROUP BY ALL",
    "SELECT strftime(t, '%d.%m.%Y'), sum(x) FROM events GROUP BY ALL",
    "SELECT epoch_ms(t) // -7200000, sum(x) FROM events GROUP BY ALL",
    "SELECT t::DATE AS day, sum(x) FROM events GROUP BY ROLLUP (day)",
    "SELECT t::DATE, name, sum(x) FROM events JOIN kinds USING (k) GROUP BY ALL",
    "SELECT t::DATE, sum(x) FROM (FROM events UNION ALL FROM payments) GROUP BY ALL",
    "SELECT e.id, p.id FROM events e JOIN payments p ON e.k = p.k AND e.x = p.x AND p.t >= e.t",
    "SELECT e.id, p.id FROM events e JOIN events p ON e.k = p.k AND e.x = p.x AND p.t >= e.t",
    f"SELECT e.id, p.id FROM events e JOIN payments p ON e.k = p.k AND (e.x = p.x OR {NEAR})",
    f"SELECT e.id, p.id FROM events e LEFT JOIN events p ON e.k = p.k AND e.x = p.x + 5 WHERE p.id IS NULL OR {NEAR}",
    "SELECT id FROM events JOIN (SELECT k, max(t) AS t FROM events WHERE isfinite(t) GROUP BY k) USING (k, t)",
    "SELECT last::DATE, count(*) FROM (SELECT x, max(t) AS last FROM events GROUP BY x) GROUP BY ALL",
    "SELECT t::DATE, sum(n) FROM (SELECT t, rank() OVER (PARTITION BY k ORDER BY id) AS n FROM events) GROUP BY ALL",
    "SELECT t::DATE, count(*) FROM events WHERE x > (SELECT avg(x) FROM events) GROUP BY ALL",
]


@dataclass(frozen=True)
class Setting:
    type: str
    zone: str
    start: str
    tuning: str = ""
    # All times are multiples of this many seconds.
    grain: int = 1200
    delay: int = 4 * HOUR

    def time(self, seconds):
        if self.type == "TIMESTAMPTZ":
            return f"to_timestamp({seconds})"
        return f"make_timestamp({seconds * 10**6})::{self.type}"


SETTINGS = {
    "timestamp": Setting("TIMESTAMP", "UTC", "2023-12-27", TINY),
    "date": Setting("DATE", "Asia/Tokyo", "2024-01-20", grain=DAY, delay=DAY + 12 * HOUR),
    "repeated_hour": Setting("TIMESTAMPTZ", "America/New_York", "2023-11-01", delay=0),
}
MORE_SETTINGS = {
    "seconds": Setting("TIMESTAMP_S", "UTC", "1969-12-27", PARQUET),
    "milliseconds": Setting("TIMESTAMP_MS", "America/Havana", "2023-10-31", TINY),
    "nanoseconds": Setting("TIMESTAMP_NS", "UTC", "1969-12-27"),
    "end_of_month": Setting("TIMESTAMPTZ", "UTC", "2023-01-26", TINY),
    "skipped_day": Setting("TIMESTAMPTZ", "Pacific/Apia", "2011-12-25", TINY),
    "repeated_midnight": Setting("TIMESTAMPTZ", "America/St_Johns", "2010-11-02", delay=HOUR),
}


class History:
    def __init__(self, folder, setting, seed):
        print(f"seed {seed}")
        self.folder, self.setting, self.rng = folder, setting, random.Random(seed)
        self.lake, self.mirror = open_tuned(folder, setting.tuning), Mirror()
        self.newest = int(datetime.fromisoformat(setting.start).replace(tzinfo=timezone.utc).timestamp())
        self.rows = 0
        self.zone = f"SET TimeZone = '{setting.zone}';"
        self.run(f"""{self.zone}
            CREATE TABLE events (id INT, k INT, x INT, t {setting.type}); CREATE TABLE payments AS FROM events;
            CREATE TABLE kinds AS SELECT i::INT AS k, 'a' AS name FROM range(3) r(i)""")
        for table in ("events", "payments"):
            self.run(self.insert(table, [self.newest, *(self.newest - i * 9 * setting.grain for i in range(8))]))
        self.queries = {f"v{i}": query for i, query in enumerate(RETIRING + KEEPING)}
        bound = f"arrives_within = ('events.t', INTERVAL {setting.delay} SECOND)"
        for name, query in self.queries.items():
            self.lake.sql(
                f"{self.zone} CREATE MATERIALIZED VIEW {name} WITH (refresh = 'incremental', {bound}) AS {query}"
            )

    def close(self):
        self.lake.close()
        self.mirror.close()

    def run(self, text):
        self.lake.sql(text)
        self.mirror.run(text)

    def insert(self, table, times):
        rows = []
        for time in times:
            self.rows += 1
            value = time if isinstance(time, str) else self.setting.time(time)
            rows.append(f"({self.rows}, {self.rng.randrange(3)}, {self.rng.randrange(9)}, {value})")
        return f"INSERT INTO {table} VALUES {', '.join(rows)};"

    def change(self):
        """Crowds the bound, where a watermark that is too high would show."""
        rng, setting = self.rng, self.setting
        bound = self.newest - setting.delay // setting.grain * setting.grain
        self.newest += setting.grain * rng.choice([0, 1, 2, 3] if setting.grain == DAY else [0, 1, 2, 15, 50, 80])
        script = f"UPDATE kinds SET name = '{rng.choice('ab')}' WHERE k = {rng.randrange(3)};"
        for table in ("events", "payments"):
            times = [bound, *(rng.randrange(bound, self.newest + 1, setting.grain) for _ in range(3))]
            # DuckDB cannot cast the infinity of a timestamp with another unit to a date.
            is_finite = table == "payments" or "_" in setting.type
            odd = rng.choices(["NULL"] if is_finite else ["NULL", "'infinity'"], k=int(rng.random() < 0.2))
            on_time = f"(t >= {setting.time(bound)} OR t IS NULL) AND id % 4"
            script += f"""
                UPDATE {table} SET x = (x + 1) % 9, k = (k + x) % 3 WHERE {on_time} = {rng.randrange(4)};
                UPDATE {table} SET t = {setting.time(rng.choice(times))} WHERE {on_time} = {rng.randrange(8)};
                DELETE FROM {table} WHERE {on_time} = {rng.randrange(6)};
                {self.insert(table, times + odd)}"""
        self.run(f"BEGIN; {script} {self.insert('events', [self.newest])} COMMIT")

    def change_old_payments(self):
        """A view refuses this if it has tied the table to its bound and the change is late. Else it must be right."""
        age = self.setting.delay + self.rng.randrange(3 * DAY)
        time = (self.newest - age) // self.setting.grain * self.setting.grain
        self.run(
            f"UPDATE payments SET x = x + 1 WHERE t = {self.setting.time(time)}; {self.insert('payments', [time])}"
        )
        for name, query in self.queries.items():
            try:
                self.lake.refresh(name)
            except ll.LateRowError:
                assert query in RETIRING
                self.lake.refresh(name, full=True)

    def reopen(self):
        self.lake.close()
        self.lake = open_tuned(self.folder, self.setting.tuning)

    def compare(self):
        for name, query in self.queries.items():
            actual = sorted(rows_of(self.lake.sql(f"{self.zone} SELECT COLUMNS(*)::VARCHAR FROM {name}")))
            expected = sorted(self.mirror.run(f"SELECT COLUMNS(*)::VARCHAR FROM ({query})"))
            assert actual == expected, f"{query}\n{describe_difference(actual, expected)}"


def check(folder, setting, seed, rounds):
    history = History(folder, setting, seed)
    try:
        for number in range(1, rounds + 1):
            history.change()
            assert {view.mode for view in history.lake.refresh().views.values()} == {"incremental"}
            if number % 3 == 0:
                history.reopen()
            if number % 8 == 0:
                history.compare()
                history.change_old_payments()
        history.compare()
        assert history.lake.verify().ok
        for name, query in history.queries.items():
            text = str(history.lake.explain(name))
            assert ("cannot retire" in text or "one side only" in text) == (query in KEEPING), text
    finally:
        history.close()


@pytest.mark.parametrize("name", SETTINGS)
def test_on_time_changes_give_duckdbs_rows(tmp_path, name):
    check(tmp_path, SETTINGS[name], seed=1, rounds=20)


@pytest.mark.long
@pytest.mark.parametrize("seed", range(2, 4))
@pytest.mark.parametrize("name", SETTINGS | MORE_SETTINGS)
def test_longer_histories_with_every_type_and_odd_zones(tmp_path, name, seed):
    check(tmp_path, (SETTINGS | MORE_SETTINGS)[name], seed, rounds=44)
