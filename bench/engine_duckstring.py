"""Maintains a TPC-H query with duckstring's incremental builder, Trickle, in a DuckDB database file.

Usage: engine_duckstring.py QUERY FOLDER ROUNDS SECONDS
engine_peers.py describes the arguments and the output.

A builder takes filters only after its joins. It makes one SQL query of both, in which DuckDB pushes them down.
"""

import json
import sys
import tempfile
import time
from collections.abc import Callable
from functools import partial
from pathlib import Path

import duckdb
import trickle
from tpch import PRIMARY_KEYS
from trickle import agg

Source = Callable[[str], trickle.TrickleBuilder]


def pricing_summary(source: Source) -> trickle.TrickleBuilder:
    return (
        source("lineitem")
        .filter("s0.l_shipdate <= DATE '1998-09-02'")
        .select(
            """s0.l_returnflag, s0.l_linestatus, s0.l_quantity, s0.l_extendedprice, s0.l_discount,
            s0.l_extendedprice * (1 - s0.l_discount) AS discounted,
            s0.l_extendedprice * (1 - s0.l_discount) * (1 + s0.l_tax) AS charge"""
        )
        .aggregate(
            by=["l_returnflag", "l_linestatus"],
            sum_qty=agg.sum("l_quantity"),
            sum_base_price=agg.sum("l_extendedprice"),
            sum_disc_price=agg.sum("discounted"),
            sum_charge=agg.sum("charge"),
            avg_qty=agg.mean("l_quantity"),
            avg_price=agg.mean("l_extendedprice"),
            avg_disc=agg.mean("l_discount"),
            count_order=agg.count(),
        )
    )


def shipping_priority(source: Source) -> trickle.TrickleBuilder:
    return (
        source("orders")
        .join(source("customer"), on={"o_custkey": "c_custkey"})
        .join(source("lineitem"), on={"o_orderkey": "l_orderkey"})
        .filter("s1.c_mktsegment = 'BUILDING'")
        .filter("s0.o_orderdate < DATE '1995-03-15' AND s2.l_shipdate > DATE '1995-03-15'")
        .select("s2.l_orderkey, s0.o_orderdate, s0.o_shippriority, s2.l_extendedprice * (1 - s2.l_discount) AS revenue")
        .aggregate(by=["l_orderkey", "o_orderdate", "o_shippriority"], revenue=agg.sum("revenue"))
    )


def local_supplier_volume(source: Source) -> trickle.TrickleBuilder:
    """Storing the region's suppliers takes two joins out of each refresh."""
    suppliers = (
        source("supplier")
        .join(source("nation"), on={"s_nationkey": "n_nationkey"})
        .join(source("region"), on={"n_regionkey": "r_regionkey"})
        .filter("s2.r_name = 'ASIA'")
        .select("s0.s_suppkey, s0.s_nationkey, s1.n_name")
        .merge("suppliers_in_region", pk="s_suppkey")
    )
    return (
        source("orders")
        .join(source("lineitem"), on={"o_orderkey": "l_orderkey"})
        .join(source("customer"), on={"o_custkey": "c_custkey"})
        .join(suppliers, on={"l_suppkey": "s_suppkey", "c_nationkey": "s_nationkey"})
        .filter("s0.o_orderdate >= DATE '1994-01-01' AND s0.o_orderdate < DATE '1995-01-01'")
        .select("s3.n_name, s1.l_extendedprice * (1 - s1.l_discount) AS revenue")
        .aggregate(by="n_name", revenue=agg.sum("revenue"))
    )


def write(database: duckdb.DuckDBPyConnection, files: list[Path], number: int) -> None:
    with trickle.run(database, pipeline="write") as run:
        for file in files:
            rows = database.read_parquet(str(file)).filter(f"round = {number}")
            change = rows.project(f"* EXCLUDE (round, weight), weight AS {trickle.D_COL}")
            run.apply_zset(file.stem, change, pk=PRIMARY_KEYS[file.stem])


def refresh(database: duckdb.DuckDBPyConnection, query: Callable[[Source], trickle.TrickleBuilder]) -> trickle.Run:
    with trickle.run(database, pipeline="refresh") as run:
        # With p=1 it does not count a source's rows to decide whether to recompute.
        query(partial(run.source, p=1.0)).merge("answer")
    return run


def main(number: int, folder: Path, rounds: int, seconds: float) -> None:
    query = {1: pricing_summary, 3: shipping_priority, 5: local_supplier_volume}[number]
    files = sorted(folder.glob("*.parquet"))
    offline: dict[str, str | bool | int | float | list[str]] = {"autoinstall_known_extensions": False}
    with (
        tempfile.TemporaryDirectory(dir=folder) as scratch,
        duckdb.connect(Path(scratch, "tables.duckdb"), config=offline) as database,
    ):
        database.execute("SET enable_progress_bar = false")
        write(database, files, 0)
        # Until a table's change log is folded into a base, each read of the table adds up the whole log.
        with trickle.run(database, pipeline="write") as run:
            for file in files:
                trickle.checkpoint(database, file.stem, run.f)
        trickle.checkpoint(database, "answer", refresh(database, query).f)
        database.execute("CHECKPOINT")

        deadline = time.monotonic() + seconds
        for round_number in range(1, rounds + 1):
            write(database, [file for file in files if file.stem in ("orders", "lineitem")], round_number)
            start = time.perf_counter()
            refresh(database, query)
            print(json.dumps(["round", time.perf_counter() - start]), flush=True)
            if time.monotonic() > deadline:
                break
        answer = trickle.current_state(database, "answer").to_arrow_table().to_pylist()
        print(json.dumps(["answer", answer], default=str))


if __name__ == "__main__":
    main(int(sys.argv[1]), Path(sys.argv[2]), int(sys.argv[3]), float(sys.argv[4]))
