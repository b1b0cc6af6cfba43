"""The changes that rounds make to TPC-H's tables. Every run makes the same ones."""

from collections.abc import Iterator, Mapping
from pathlib import Path

import baseline
import duckdb
import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from change import Change
from numpy.typing import NDArray

ROWS_PER_ROUND = 1500

_SEED = 1
_SUPPLIERS_PER_PART = 4
_REPLACE_ORDERS = (
    "INSERT INTO orders FROM new_orders",
    "INSERT INTO lineitem FROM new_lines",
    "DELETE FROM lineitem WHERE l_orderkey IN (SELECT key FROM deleted_orders)",
    "DELETE FROM orders WHERE o_orderkey IN (SELECT key FROM deleted_orders)",
)
_UPDATE_SUPPLIES = (
    """UPDATE partsupp SET ps_availqty = supplies.ps_availqty, ps_supplycost = supplies.ps_supplycost FROM supplies
    WHERE partsupp.ps_partkey = supplies.ps_partkey AND partsupp.ps_suppkey = supplies.ps_suppkey""",
)
_REPLACE_SUPPLIERS = (
    """DELETE FROM partsupp USING old_supplies
    WHERE partsupp.ps_partkey = old_supplies.ps_partkey AND partsupp.ps_suppkey = old_supplies.ps_suppkey""",
    "INSERT INTO partsupp FROM new_supplies",
)

Keys = NDArray[np.int64]


def order_changes(files: Mapping[str, Path], rounds: int, *, scattered: bool) -> list[Change]:
    """Each round inserts orders above the highest key and deletes as many: at random, or else the lowest keys."""
    random = np.random.default_rng(_SEED)
    with baseline.connect_to_parquet(files) as tables:
        keys = tables.sql("SELECT o_orderkey FROM orders ORDER BY ALL").to_arrow_table()[0].to_numpy()
        new_keys = keys[-1] + 1 + np.arange(rounds * ROWS_PER_ROUND)
        orders, lines = _new_orders(tables, new_keys, random.choice(keys, len(new_keys)), random)

    inserted = np.split(new_keys, rounds)
    if scattered:
        deleted = list(_random_live_keys(keys, inserted, random))
    else:
        deleted = np.split(np.concatenate([keys, new_keys])[: len(new_keys)], rounds)
    return [
        Change(
            _REPLACE_ORDERS,
            {
                "new_orders": orders.filter(pc.field("o_orderkey").isin(new)),
                "new_lines": lines.filter(pc.field("l_orderkey").isin(new)),
                "deleted_orders": pa.table({"key": old}),
            },
        )
        for new, old in zip(inserted, deleted, strict=True)
    ]


def supply_changes(files: Mapping[str, Path], rounds: int) -> list[Change]:
    """Each round gives random `partsupp` rows the quantity and cost of other random rows."""
    random = np.random.default_rng(_SEED)
    with baseline.connect_to_parquet(files) as tables:
        rows = tables.sql("SELECT ps_partkey, ps_suppkey, ps_availqty, ps_supplycost FROM partsupp").to_arrow_table()

    def draw(*columns: str) -> dict[str, pa.ChunkedArray]:
        positions = random.choice(len(rows), ROWS_PER_ROUND, replace=False)
        return {column: rows[column].take(positions) for column in columns}

    supplies = (draw("ps_partkey", "ps_suppkey") | draw("ps_availqty", "ps_supplycost") for _ in range(rounds))
    return [Change(_UPDATE_SUPPLIES, {"supplies": pa.table(columns)}) for columns in supplies]


def supplier_changes(files: Mapping[str, Path], rounds: int) -> list[Change]:
    """Each round replaces random `partsupp` rows, each of another part, with rows from a supplier new to that part."""
    random = np.random.default_rng(_SEED)
    with baseline.connect_to_parquet(files) as tables:
        rows = tables.sql("FROM partsupp ORDER BY ps_partkey, ps_suppkey").to_arrow_table()
        suppliers = tables.sql("SELECT s_suppkey FROM supplier ORDER BY ALL").to_arrow_table()[0].to_numpy()
    # Row i holds the current suppliers of the ith part.
    current = rows["ps_suppkey"].to_numpy().reshape(-1, _SUPPLIERS_PER_PART).copy()
    changes = []
    for _ in range(rounds):
        parts = random.choice(len(current), ROWS_PER_ROUND, replace=False)
        places = random.integers(_SUPPLIERS_PER_PART, size=ROWS_PER_ROUND)
        new_keys = random.choice(suppliers, ROWS_PER_ROUND)
        while (is_taken := (current[parts] == new_keys[:, None]).any(axis=1)).any():
            new_keys[is_taken] = random.choice(suppliers, is_taken.sum())
        models = rows.take(parts * _SUPPLIERS_PER_PART + places)
        old = pa.table({"ps_partkey": models["ps_partkey"], "ps_suppkey": current[parts, places]})
        new = models.set_column(models.column_names.index("ps_suppkey"), "ps_suppkey", pa.array(new_keys))
        current[parts, places] = new_keys
        changes.append(Change(_REPLACE_SUPPLIERS, {"old_supplies": old, "new_supplies": new}))
    return changes


def _random_live_keys(keys: Keys, inserted: list[Keys], random: np.random.Generator) -> Iterator[Keys]:
    live = keys.copy()
    for new in inserted:
        positions = random.choice(len(live), len(new), replace=False)
        yield live[positions]
        live[positions] = new


def _new_orders(
    tables: duckdb.DuckDBPyConnection, new_keys: Keys, model_keys: Keys, random: np.random.Generator
) -> tuple[pa.Table, pa.Table]:
    """Gives orders and lines with TPC-H's distributions, each modelled on an existing order.

    The generator draws customers and goods independently of the rest, so shuffling them keeps the distributions.
    Plain copies would tie with their models under ORDER BY ... LIMIT, which leaves the answer open.
    """
    tables.register("models", pa.table({"new_key": new_keys, "model_key": model_keys}))
    lines = tables.sql("""
        SELECT lineitem.* REPLACE (new_key AS l_orderkey) FROM lineitem JOIN models ON l_orderkey = model_key
        ORDER BY new_key, l_linenumber""").to_arrow_table()
    lines = _shuffle(lines, ["l_partkey", "l_suppkey", "l_quantity", "l_extendedprice", "l_discount", "l_tax"], random)
    tables.register("new_lines", lines)
    orders = tables.sql("""
        WITH totals AS (
            SELECT l_orderkey, sum(l_extendedprice * (1 + l_tax) * (1 - l_discount))::DECIMAL(15, 2) AS total
            FROM new_lines GROUP BY l_orderkey)
        SELECT orders.* REPLACE (new_key AS o_orderkey, total AS o_totalprice)
        FROM orders JOIN models ON o_orderkey = model_key JOIN totals ON l_orderkey = new_key
        ORDER BY new_key""").to_arrow_table()
    return _shuffle(orders, ["o_custkey"], random), lines


def _shuffle(rows: pa.Table, columns: list[str], random: np.random.Generator) -> pa.Table:
    """Moves the values of `columns`, together, to other rows."""
    order = random.permutation(len(rows))
    return pa.table({name: rows[name].take(order) if name in columns else rows[name] for name in rows.column_names})
