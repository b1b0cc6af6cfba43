"""Three years of events of ten accounts, the periods that they fall in, changes to them, and the views over them."""

from dataclasses import dataclass
from pathlib import Path

import baseline
import numpy as np
import pyarrow as pa
from change import Change
from numpy.typing import NDArray

ACCOUNTS = 10
INSERTS = 1000
DELETES = 100
PRIMARY_KEYS = {"events": ("event_id",), "periods": ("period_id",)}

_SEED = 1
_START = np.datetime64("2023-01-01", "us")
_SPAN_SECONDS = 3 * 365 * 86_400
_EVENTS_PER_VISIT = 50
_VISIT_SECONDS = 20 * 60
_EVENTS_PER_PERIOD = 10
_EVENTS_PER_SCORE = 4
_LONG_PERIODS = 3
_OPEN_PERIODS = 5


@dataclass(frozen=True)
class View:
    """`deletes` tells whether its rounds also delete scattered rows."""

    query: str
    deletes: bool = False


_IN_ORDER = "PARTITION BY account ORDER BY happened_at, event_id"
_SO_FAR = f"{_IN_ORDER} ROWS UNBOUNDED PRECEDING"


def _each_event(column: str) -> View:
    return View(f"SELECT event_id, account, happened_at, {column} FROM events")


VIEWS = {
    "running_total": _each_event(f"sum(cents) OVER ({_SO_FAR}) AS balance"),
    "row_number": _each_event(f"row_number() OVER ({_IN_ORDER}) AS number"),
    "filled_forward": _each_event(f"last_value(plan IGNORE NULLS) OVER ({_SO_FAR}) AS current_plan"),
    "visits": View(f"""
        WITH marked AS (
            SELECT *, happened_at > lag(happened_at) OVER ({_IN_ORDER}) + INTERVAL 30 MINUTE AS after_gap FROM events),
        numbered AS (SELECT *, sum(CASE WHEN after_gap THEN 1 ELSE 0 END) OVER ({_SO_FAR}) AS visit FROM marked)
        SELECT account, visit, min(happened_at) AS began_at, max(happened_at) AS ended_at, count(*) AS events
        FROM numbered GROUP BY account, visit"""),
    "moving_sum": _each_event(
        "sum(cents) OVER (PARTITION BY account ORDER BY happened_at RANGE INTERVAL 90 DAY PRECEDING) AS recent"
    ),
    "top_10": View(
        """SELECT event_id, account, score FROM events
        QUALIFY rank() OVER (PARTITION BY account ORDER BY score DESC) <= 10""",
        deletes=True,
    ),
    "percentiles": View(
        "SELECT account, median(cents) AS p50, quantile_cont(cents, 0.95) AS p95 FROM events GROUP BY account",
        deletes=True,
    ),
    # The join has no key, because DuckDB would then compare all pairs of an account, where now it uses a range join.
    "intervals": View(
        """SELECT event_id, period_id, cents FROM events
        JOIN periods ON happened_at >= starts_at AND happened_at < coalesce(ends_at, TIMESTAMP 'infinity')""",
        deletes=True,
    ),
}


class Events:
    """The tables start with `rows` events. Each change brings new ids, and deletes only ids that none has deleted."""

    def __init__(self, rows: int) -> None:
        self.rows = rows
        self._random = np.random.default_rng(_SEED)
        self._undeleted = self._random.permutation(rows)
        self._next_id = rows
        self._end_second = _SPAN_SECONDS
        self._round_seconds = max(1, INSERTS * _SPAN_SECONDS // rows)

    def write(self, folder: Path) -> dict[str, Path]:
        folder.mkdir()
        tables = {"events": self._events(0, self.rows, 0, _SPAN_SECONDS), "periods": self._periods()}
        files = {table: folder / f"{table}.parquet" for table in tables}
        with baseline.connect() as connection:
            for table, rows in tables.items():
                baseline.write_compact(connection.from_arrow(rows), files[table])
        return files

    def round(self, *, deletes: bool) -> Change:
        """Adds events after all the others, at the table's own pace."""
        start = self._end_second
        self._end_second += self._round_seconds
        return self._change(INSERTS, start, self._end_second, DELETES if deletes else 0)

    def backfill(self) -> Change:
        """Adds events before the table's first."""
        return self._change(INSERTS, -self._round_seconds, 0, 0)

    def replacement(self, count: int) -> Change:
        """Deletes scattered events, and adds as many all over the three years."""
        return self._change(count, 0, _SPAN_SECONDS, count)

    def _change(self, inserts: int, start_second: int, end_second: int, deletes: int) -> Change:
        statements = ["INSERT INTO events FROM inserted"]
        inputs = {"inserted": self._events(self._next_id, inserts, start_second, end_second)}
        self._next_id += inserts
        if deletes:
            keys, self._undeleted = np.split(self._undeleted, [deletes])
            statements.append("DELETE FROM events WHERE event_id IN (SELECT key FROM deleted)")
            inputs["deleted"] = pa.table({"key": np.sort(keys)})
        return Change(tuple(statements), inputs)

    def _events(self, first_id: int, count: int, start_second: int, end_second: int) -> pa.Table:
        """Events come in visits, with gaps between them. One in 20 names a plan, and about four share a score."""
        random, span, visits = self._random, end_second - start_second, max(1, count // _EVENTS_PER_VISIT)
        visit = random.integers(visits, size=count)
        seconds = (random.integers(span, size=visits)[visit] + random.integers(_VISIT_SECONDS, size=count)) % span
        order = np.argsort(seconds)
        return pa.table(
            {
                "event_id": np.arange(first_id, first_id + count),
                "account": random.integers(ACCOUNTS, size=visits)[visit[order]],
                "happened_at": _times(start_second + seconds[order]),
                "cents": random.lognormal(8, 1.2, count).astype(np.int64),
                "plan": pa.array(random.integers(100, size=count), mask=random.random(count) >= 0.05),
                "score": random.integers(self.rows // (ACCOUNTS * _EVENTS_PER_SCORE), size=count),
            }
        )

    def _periods(self) -> pa.Table:
        """The short ones add up to the three years, a few last for months, and the latest have not ended."""
        random, count = self._random, self.rows // _EVENTS_PER_PERIOD
        starts = np.sort(random.integers(_SPAN_SECONDS, size=count))
        shares = random.lognormal(0, 1.5, count)
        shares /= shares.sum()
        shares[random.choice(count, _LONG_PERIODS, replace=False)] = random.uniform(0.1, 0.3, _LONG_PERIODS)
        ends = starts + np.ceil(shares * _SPAN_SECONDS).astype(np.int64)
        ids = np.arange(count)
        ends_at = pa.array(_times(ends), mask=ids >= count - _OPEN_PERIODS)
        return pa.table({"period_id": ids, "starts_at": _times(starts), "ends_at": ends_at})


def _times(seconds: NDArray[np.int64]) -> NDArray[np.datetime64]:
    return np.asarray(_START + seconds.astype("timedelta64[s]"))
