"""Maintains a TPC-H query with pathway, in memory. Decimals are in hundredths, and dates in days since 1970.

Usage: engine_pathway.py QUERY FOLDER ROUNDS SECONDS
engine_peers.py describes the arguments and the output.

Pathway does not tell when a change that leaves the answer alone is done. So each change ends in a mark: a row with a
negative order key and a date far ahead, which no query counts, and which is sent to the output beside the answer.
"""

import json
import os
import queue
import sys
import threading
import time
from collections import Counter
from collections.abc import Callable, Iterable, Iterator
from datetime import date
from itertools import chain
from pathlib import Path
from typing import Any

import pathway as pw
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.csv
from tpch import PRIMARY_KEYS

Row = dict[str, Any]
WeightedRows = Iterable[tuple[int, Row]]
Source = Callable[[str], pw.Table]

this = pw.this


def day(text: str) -> int:
    return (date.fromisoformat(text) - date(1970, 1, 1)).days


def revenue() -> pw.ColumnExpression:
    return this.l_extendedprice * (100 - this.l_discount)


def pricing_summary(source: Source) -> pw.Table:
    total = pw.reducers.sum
    return (
        source("lineitem")
        .filter(this.l_shipdate <= day("1998-09-02"))
        .groupby(this.l_returnflag, this.l_linestatus)
        .reduce(
            this.l_returnflag,
            this.l_linestatus,
            sum_qty=total(this.l_quantity),
            sum_base_price=total(this.l_extendedprice),
            sum_disc_price=total(revenue()),
            sum_charge=total(revenue() * (100 + this.l_tax)),
            sum_disc=total(this.l_discount),
            count_order=pw.reducers.count(),
        )
        .with_columns(
            avg_qty=this.sum_qty / this.count_order / 100,
            avg_price=this.sum_base_price / this.count_order / 100,
            avg_disc=this.sum_disc / this.count_order / 100,
        )
        .without(this.sum_disc)
    )


def shipping_priority(source: Source) -> pw.Table:
    customers = source("customer").filter(this.c_mktsegment == "BUILDING").select(this.c_custkey)
    orders = source("orders").filter(this.o_orderdate < day("1995-03-15"))
    lines = source("lineitem").filter(this.l_shipdate > day("1995-03-15")).select(this.l_orderkey, revenue=revenue())
    return (
        orders.join(customers, pw.left.o_custkey == pw.right.c_custkey)
        .select(this.o_orderkey, this.o_orderdate, this.o_shippriority)
        .join(lines, pw.left.o_orderkey == pw.right.l_orderkey)
        .select(this.l_orderkey, this.o_orderdate, this.o_shippriority, this.revenue)
        .groupby(this.l_orderkey, this.o_orderdate, this.o_shippriority)
        .reduce(this.l_orderkey, this.o_orderdate, this.o_shippriority, revenue=pw.reducers.sum(this.revenue))
    )


def local_supplier_volume(source: Source) -> pw.Table:
    customers = (
        source("region")
        .filter(this.r_name == "ASIA")
        .join(source("nation"), pw.left.r_regionkey == pw.right.n_regionkey)
        .select(this.n_nationkey, this.n_name)
        .join(source("customer"), pw.left.n_nationkey == pw.right.c_nationkey)
        .select(this.c_custkey, this.c_nationkey, this.n_name)
    )
    orders = (
        source("orders")
        .filter((this.o_orderdate >= day("1994-01-01")) & (this.o_orderdate < day("1995-01-01")))
        .select(this.o_orderkey, this.o_custkey)
    )
    lines = source("lineitem").select(this.l_orderkey, this.l_suppkey, revenue=revenue())
    return (
        orders.join(customers, pw.left.o_custkey == pw.right.c_custkey)
        .select(this.o_orderkey, this.c_nationkey, this.n_name)
        .join(lines, pw.left.o_orderkey == pw.right.l_orderkey)
        .select(this.l_suppkey, this.c_nationkey, this.n_name, this.revenue)
        .join(source("supplier"), pw.left.l_suppkey == pw.right.s_suppkey, pw.left.c_nationkey == pw.right.s_nationkey)
        .select(this.n_name, this.revenue)
        .groupby(this.n_name)
        .reduce(this.n_name, revenue=pw.reducers.sum(this.revenue))
    )


def read_schema(file: Path) -> type[pw.Schema]:
    with pyarrow.csv.open_csv(file) as rows:
        columns = {
            field.name: pw.column_definition(
                dtype=int if pa.types.is_integer(field.type) else str, primary_key=field.name in PRIMARY_KEYS[file.stem]
            )
            for field in rows.schema
            if field.name not in ("round", "weight")
        }
    schema: type[pw.Schema] = pw.schema_builder(columns)
    return schema


class ChangingTable(pw.io.python.ConnectorSubject):  # type: ignore[misc]
    """Commits each change that is put into `changes`, until None."""

    def __init__(self, file: Path) -> None:
        super().__init__()
        self.changes: queue.SimpleQueue[WeightedRows | None] = queue.SimpleQueue()
        self._rows = pyarrow.csv.read_csv(file)
        self._order_key = PRIMARY_KEYS[file.stem][0]
        schema = read_schema(file)
        self._mark = {name: 10**6 if kind is int else "" for name, kind in schema.typehints().items()}
        self.table = pw.io.python.read(self, schema=schema, autocommit_duration_ms=None)
        self.marks = self.table.filter(this[self._order_key] < 0)

    def change(self, number: int) -> WeightedRows:
        return chain(self._rows_of(number), [(1, self._mark | {self._order_key: -1 - number})])

    def run(self) -> None:
        for change in iter(self.changes.get, None):
            for weight, row in change:
                if weight > 0:
                    self.next(**row)
                else:
                    self.delete(**row)
            self.commit()

    def _rows_of(self, number: int) -> Iterator[tuple[int, Row]]:
        for batch in self._rows.filter(pc.field("round") == number).to_batches():
            rows = batch.drop_columns(["round", "weight"]).to_pylist()
            yield from zip(batch["weight"].to_pylist(), rows, strict=True)


class Answer:
    """Keeps the rows of `table`, and tells when all that came before a mark has reached them."""

    def __init__(self, table: pw.Table, marks: list[pw.Table]) -> None:
        self._columns = list(table.column_names())
        self._counts: Counter[tuple[Any, ...]] = Counter()
        self._new_marks = 0
        self._finished_marks = threading.Semaphore(0)
        blanks = [rows.select(**dict.fromkeys(self._columns), is_mark=True) for rows in marks]
        output = table.with_columns(is_mark=False).concat_reindex(*blanks)
        pw.io.subscribe(output, on_change=self._on_change, on_time_end=self._on_time_end)

    def wait_for_mark(self) -> None:
        self._finished_marks.acquire()

    def rows(self) -> list[Row]:
        if -self._counts:
            raise AssertionError("it deleted a row that its answer did not have")
        return [dict(zip(self._columns, values, strict=True)) for values in self._counts.elements()]

    def _on_change(self, key: object, row: Row, time: int, is_addition: bool) -> None:
        if row["is_mark"]:
            self._new_marks += 1
        else:
            self._counts[tuple(row[name] for name in self._columns)] += 1 if is_addition else -1

    def _on_time_end(self, time: int) -> None:
        if self._new_marks:
            self._finished_marks.release(self._new_marks)
            self._new_marks = 0


def run_rounds(tables: list[ChangingTable], answer: Answer, rounds: int, seconds: float) -> None:
    def apply(changes: list[WeightedRows]) -> None:
        for table, change in zip(tables, changes, strict=True):
            table.changes.put(change)
        for _ in tables:
            answer.wait_for_mark()

    try:
        apply([table.change(0) for table in tables])
        deadline = time.monotonic() + seconds
        for number in range(1, rounds + 1):
            changes: list[WeightedRows] = [list(table.change(number)) for table in tables]
            start = time.perf_counter()
            apply(changes)
            print(json.dumps(["round", time.perf_counter() - start]), flush=True)
            if time.monotonic() > deadline:
                break
        print(json.dumps(["answer", answer.rows()]), flush=True)
    finally:
        for table in tables:
            table.changes.put(None)


def main(number: int, folder: Path, rounds: int, seconds: float) -> None:
    # Pathway sends telemetry only with a licence key or a monitoring server.
    pw.set_license_key(None)
    pw.set_monitoring_config(server_endpoint=None)
    os.environ["PATHWAY_THREADS"] = str(len(os.sched_getaffinity(0)))
    changing: list[ChangingTable] = []

    def source(table: str) -> pw.Table:
        file = folder / f"{table}.csv"
        if table not in ("orders", "lineitem"):
            return pw.io.csv.read(file, schema=read_schema(file), mode="static")
        changing.append(ChangingTable(file))
        return changing[-1].table

    query = {1: pricing_summary, 3: shipping_priority, 5: local_supplier_volume}[number]
    answer = Answer(query(source), [table.marks for table in changing])
    threading.Thread(target=run_rounds, args=(changing, answer, rounds, seconds), daemon=True).start()
    pw.run(monitoring_level=pw.MonitoringLevel.NONE, with_http_server=False, default_logging=False)


if __name__ == "__main__":
    main(int(sys.argv[1]), Path(sys.argv[2]), int(sys.argv[3]), float(sys.argv[4]))
