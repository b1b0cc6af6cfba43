"""Orders, their customers, and a join plus aggregate over them. A row's values follow from its id, and look random."""

import numpy as np
import pyarrow as pa
from change import Change
from numpy.typing import NDArray

import lakelet as ll

QUERY = """
    SELECT city, count(*) AS orders, sum(cents) AS cents FROM orders JOIN customers USING (customer_id) GROUP BY city"""

_ORDERS_PER_CUSTOMER = 10
_CITIES = pa.array(f"City {number}" for number in range(1000))

Ids = NDArray[np.int64]


class Sales:
    """The tables for `rows` orders, whose first ids are those below `rows`."""

    def __init__(self, rows: int) -> None:
        ids = np.arange(max(1, rows // _ORDERS_PER_CUSTOMER))
        self.customers = pa.table({"customer_id": ids, "city": _CITIES.take(_noise(ids) % len(_CITIES))})

    def orders(self, ids: Ids) -> pa.Table:
        cents, customers = np.divmod(_noise(ids), len(self.customers))
        return pa.table({"order_id": ids, "customer_id": customers, "cents": cents % 100_000})

    def load(self, lake: ll.Lake, ids: Ids) -> None:
        lake.create_table("customers", self.customers, pk="customer_id")
        lake.create_table("orders", self.orders(ids), pk="order_id")

    def replacement(self, old: Ids, new: Ids) -> Change:
        return Change(
            ("DELETE FROM orders WHERE order_id IN (SELECT key FROM deleted)", "INSERT INTO orders FROM inserted"),
            {"deleted": pa.table({"key": old}), "inserted": self.orders(new)},
        )


def _noise(ids: Ids) -> Ids:
    mixed = (ids + 1).astype(np.uint64) * np.uint64(0x9E3779B97F4A7C15)
    mixed = (mixed ^ (mixed >> np.uint64(32))) * np.uint64(0xBF58476D1CE4E5B9)
    return np.asarray(mixed >> np.uint64(16), dtype=np.int64)
