"""A shop's events, whose visitors, products and pages each follow Zipf's law."""

import itertools
from collections.abc import Iterator

import numpy as np
import pyarrow as pa
from stream import Stream

_SEED = 1
_BATCH_ROWS = 100_000
_START = np.datetime64("2024-01-01", "us")
_EVENT_GAP = np.timedelta64(250, "ms")
_LATEST_ARRIVAL = np.timedelta64(60_000, "ms")

_VIEWS = {
    "skewed_join": """
        SELECT product_id, name, category, count(*) AS events, sum(cents) AS cents
        FROM events JOIN products USING (product_id) GROUP BY product_id, name, category""",
    "string_keys": "SELECT page, count(*) AS events, sum(cents) AS cents FROM events GROUP BY page",
    "latest_row_per_key": """
        SELECT * FROM events
        QUALIFY row_number() OVER (PARTITION BY visitor ORDER BY happened_at DESC, event_id DESC) = 1""",
    "top_10": "SELECT visitor, sum(cents) AS spent FROM events GROUP BY visitor ORDER BY spent DESC, visitor LIMIT 10",
    "distinct_count": "SELECT happened_at::DATE AS day, count(DISTINCT visitor) AS visitors FROM events GROUP BY day",
}


def events(rows: int) -> Stream:
    """There is a visitor for every 10 of `rows`, and a product and a page for every 100."""
    random = np.random.default_rng(_SEED)
    ids = random.permutation(rows // 100)
    products = pa.table(
        {
            "product_id": ids,
            "name": [f"Product {number}" for number in ids],
            "category": [f"Category {number % 50}" for number in ids],
        }
    )
    keys = {
        "visitor": pa.array(f"{number:016x}" for number in random.integers(2**63, size=rows // 10).tolist()),
        "product_id": pa.array(ids),
        "page": pa.array(f"/shop/department-{number % 50}/article-{number}" for number in random.permutation(ids)),
    }
    return Stream(
        "events",
        _batches(keys, min(rows, _BATCH_ROWS), random),
        (*keys, "cents"),
        {"products": products.sort_by("product_id")},
        {"events": ("event_id",), "products": ("product_id",)},
        {name: {name: query} for name, query in _VIEWS.items()},
    )


def _batches(keys: dict[str, pa.Array], size: int, random: np.random.Generator) -> Iterator[pa.Table]:
    """The nth of a column's keys is drawn 1/n as often as the first. Events arrive up to a minute late."""
    weights = {name: np.cumsum(1 / np.arange(1, len(values) + 1)) for name, values in keys.items()}
    for first in itertools.count(0, size):
        ids = np.arange(first, first + size)
        times = _START + ids * _EVENT_GAP - random.random(size) * _LATEST_ARRIVAL
        ranks = {name: np.searchsorted(sums, random.random(size) * sums[-1]) for name, sums in weights.items()}
        drawn = {name: values.take(ranks[name]) for name, values in keys.items()}
        yield pa.table({"event_id": ids, "happened_at": times, **drawn, "cents": random.integers(1, 20_000, size)})
