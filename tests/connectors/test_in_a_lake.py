"""The Iceberg, lake, static and Parquet connectors, and a user's own, through a lake's refresh."""

import random
import subprocess
import sys
from itertools import count

import duckdb
import pyarrow as pa
import pyarrow.parquet as pq
import pytest

import lakelet as ll
from harness.repetition import first_few
from scratch_iceberg import SCHEMA, bag, compact, edit_at_random, expire, rows

TOTALS = "SELECT kind, count(*) AS n, sum(id) AS ids, max(amount) AS most FROM orders GROUP BY kind"


def expected(orders):
    return bag(duckdb.connect().register("orders", orders).sql(TOTALS).to_arrow_table())


def stored(catalog, tmp_path):
    return [bag(catalog.load_table("shop.totals").scan().to_arrow()), bag(pq.read_table(tmp_path / "totals.parquet"))]


def add_sinks(lake, catalog, tmp_path):
    lake.create_view("totals", TOTALS)
    lake.add_sink("totals", ll.IcebergSink(catalog, "shop.totals"))
    lake.add_sink("totals", ll.ParquetSink(tmp_path / "totals.parquet"))


@pytest.mark.parametrize("seed", first_few(range(6), 1))
def test_from_iceberg_to_iceberg_and_parquet_with_the_lake_reopened(catalog, tmp_path, seed):
    table, chance, ids = catalog.create_table("shop.orders", SCHEMA), random.Random(seed), count()
    with ll.open(tmp_path / "lake") as lake:
        lake.add_source("orders", ll.IcebergSource(table), pk="id", checks=[ll.Range("id", 0, None)])
        add_sinks(lake, catalog, tmp_path)
        lake.refresh()
    for _ in range(30 if seed else 8):
        edit_at_random(table, chance, ids)
        chance.choice([compact, expire, id])(catalog.load_table("shop.totals"))
        with ll.open(tmp_path / "lake") as lake:
            lake.refresh()
            view = bag(lake.table("totals").to_arrow())
        assert [view, *stored(catalog, tmp_path)] == [expected(table.refresh().scan().to_arrow())] * 3


def test_an_iceberg_source_that_adds_and_widens_columns_carries_on(catalog, lake):
    table = catalog.create_table("shop.orders", pa.schema([("id", pa.int32())]))
    table.append(pa.table({"id": pa.array([1], pa.int32())}))
    lake.add_source("orders", ll.IcebergSource(table))
    lake.create_view("ids", "SELECT id FROM orders")
    lake.add_sink("ids", ll.IcebergSink(catalog, "shop.ids"))
    lake.refresh()
    table.update_schema().union_by_name(SCHEMA).commit()
    table.append(rows((2**40, "a", 1.5)))
    lake.refresh()
    assert bag(lake.table("orders").to_arrow()) == bag(rows((1, None, None), (2**40, "a", 1.5)))
    assert sorted(catalog.load_table("shop.ids").scan().to_arrow()["id"].to_pylist()) == [1, 2**40]


def test_a_lake_follows_another_and_a_sinks_file(lake, tmp_path):
    lake.create_table("orders", rows((1, "a", 1.5), (2, "b", None)), pk="id")
    lake.create_view("totals", TOTALS)
    lake.add_sink("totals", sink := ll.ParquetSink(tmp_path / "totals.parquet"))
    lake.refresh()
    with ll.open(tmp_path / "follower") as follower:
        follower.add_source("orders", ll.LakeSource(lake.uri, "orders"), pk="id")
        follower.add_source("written", sink.source())
        follower.create_view("totals", TOTALS)
        for sql in ["UPDATE orders SET kind = 'a'", "DELETE FROM orders WHERE id = 1", "ALTER TABLE orders ADD x INT"]:
            lake.sql(sql)
            lake.refresh()
            follower.refresh()
            found = [bag(follower.table(name).to_arrow()) for name in ("totals", "written")]
            assert found == [expected(lake.table("orders").to_arrow())] * 2


@pytest.mark.parametrize("kind", [ll.DeltaSink, ll.IcebergSink, ll.ParquetSink])
def test_a_built_in_sink_takes_a_name_an_app_id_and_a_promise(catalog, lake, tmp_path, kind):
    place = [catalog, "shop.out"] if kind is ll.IcebergSink else [tmp_path / "out"]
    sink = kind(*place, name="mine", app_id="nightly", reproducible=ll.equivalent())
    lake.create_view("noisy", "SELECT random() AS luck")
    with pytest.raises(ll.InvalidInputError, match=r"random\(\)"):
        lake.add_sink("noisy", sink)
    lake.create_view("steady", "SELECT 1 AS n")
    lake.add_sink("steady", sink)
    with ll.open(lake.uri) as reopened:
        assert [write.sink for write in reopened.refresh().writes] == ["mine"]
    assert sink.contract().app_id == "nightly"


def test_other_static_rows_are_read_anew(lake):
    lake.add_source("orders", ll.StaticSource(rows((1, "a", 1.5))))
    lake.create_view("totals", TOTALS)
    lake.add_source("orders", ll.StaticSource(rows((2, "b", None))))
    lake.refresh()
    assert bag(lake.table("totals").to_arrow()) == expected(rows((2, "b", None)))


@pytest.mark.parametrize("value", [f"[{{'n': {2**127 - 1}::HUGEINT}}]", f"{2**128 - 1}::UHUGEINT"])
@pytest.mark.parametrize("kind", ["iceberg", "parquet"])
def test_an_integer_that_no_decimal_holds_is_refused(catalog, lake, tmp_path, kind, value):
    lake.sql(f"CREATE TABLE t AS SELECT {value} AS x; CREATE MATERIALIZED VIEW v AS FROM t")
    sink = ll.IcebergSink(catalog, "shop.v") if kind == "iceberg" else ll.ParquetSink(tmp_path / "v.parquet")
    lake.add_sink("v", sink)
    with pytest.raises(ll.LakeletError, match="column x"):
        lake.refresh()
    assert sink.contract() is None


class Feed(ll.VersionedSource):
    table_id = "feed"

    def __init__(self, first):
        self.first = first
        self.log = []

    def changes(self, since):
        if since is None:
            return ll.SourceBatch.from_snapshot(None, 0, self.first, reason="first read")
        if since == len(self.log):
            return ll.SourceBatch.unchanged(since)
        return ll.SourceBatch.from_changes(since, since + 1, trusted="its log", **self.log[since])


class Mirror(ll.Sink):
    keeps_retired = True
    rows = failure = None

    def write(self, change):
        if self.failure:
            raise self.failure
        self.rows = bag(change.table) if change.replace else self.rows - bag(change.deletes) + bag(change.inserts)


def test_a_users_own_source_and_sink(lake):
    feed, mirror = Feed(rows((1, "a", 1.5), (2, "b", None)).to_reader()), Mirror("mirror")
    lake.add_source("orders", feed, pk="id", checks=[ll.NotNull("kind")])
    lake.create_view("totals", TOTALS)
    lake.add_sink("totals", mirror)
    lake.refresh()
    for entry, now in [
        ({"inserts": [(3, "a", 2)], "deletes": [(2, "b", None)]}, [(1, "a", 1.5), (3, "a", 2.0)]),
        ({"upserts": [{"id": 3, "kind": "c"}], "delete_keys": [(1,)]}, [(3, "c", None)]),
    ]:
        feed.log.append(entry)
        lake.refresh()
        assert (mirror.rows, mirror.contract().epoch) == (expected(rows(*now)), {"orders": len(feed.log)})

    feed.log.append({"inserts": [(4, "d", 0.5)]})
    mirror.failure = KeyError("down")
    with pytest.raises(KeyError) as caught:
        lake.refresh()
    assert caught.value is mirror.failure
    mirror.failure = None
    lake.refresh()
    assert mirror.rows == expected(rows((3, "c", None), (4, "d", 0.5)))


def test_an_exception_in_a_sources_stream_commits_nothing(lake):
    failure = KeyError("gone")

    def batches():
        yield from rows((2, "b", None)).to_batches()
        raise failure

    lake.add_source("orders", feed := Feed(rows((1, "a", 1.5))))
    lake.refresh()
    version = lake.version
    feed.log.append({"inserts": lambda: pa.RecordBatchReader.from_batches(SCHEMA, batches())})
    with pytest.raises(KeyError) as caught:
        lake.refresh()
    assert (caught.value, lake.version) == (failure, version)


KILLED = """
import os, sys
import lakelet as ll
from pyiceberg.catalog.sql import SqlCatalog
from lakelet.iceberg.files import DataFiles

owner, name = {"files": (DataFiles, "flush"), "metadata": (SqlCatalog, "_write_metadata"),
               "commit": (SqlCatalog, "commit_table")}[sys.argv[2]]
step = owner.__dict__.get(name) or (lambda self, **given: getattr(super(owner, self), name)(**given))
setattr(owner, name, lambda *given, **more: (step(*given, **more), os._exit(9)))
ll.open(sys.argv[1]).refresh()
"""


@pytest.mark.parametrize(
    "after", ["commit", *(pytest.param(one, marks=pytest.mark.long) for one in ("files", "metadata"))]
)
def test_a_write_that_is_killed_is_neither_lost_nor_repeated(catalog, lake, tmp_path, after):
    lake.create_table("orders", rows((1, "a", 1.5), (2, "b", None)))
    add_sinks(lake, catalog, tmp_path)
    lake.refresh()
    lake.append("orders", rows((3, "a", 2.0)))
    assert subprocess.run([sys.executable, "-c", KILLED, lake.uri, after]).returncode == 9
    (write,) = [write for write in lake.refresh().writes if write.sink == "totals"]
    assert write.action == ("already committed" if after == "commit" else "change")
    assert stored(catalog, tmp_path) == [expected(lake.table("orders").to_arrow())] * 2
    assert len(catalog.load_table("shop.totals").snapshots()) == 2


RACING = """
import sys
import lakelet as ll

lake = ll.open(sys.argv[1])
for number in range(10):
    lake.sql("INSERT INTO orders VALUES (?, ?, 0.5)", [number, sys.argv[2]])
    try:
        lake.refresh()
    except ll.ConcurrentWriteError:
        pass
"""


@pytest.mark.long
def test_racing_refreshes_lose_and_repeat_no_row(catalog, lake, tmp_path):
    lake.create_table("orders", schema=SCHEMA)
    add_sinks(lake, catalog, tmp_path)
    writers = [subprocess.Popen([sys.executable, "-c", RACING, lake.uri, kind]) for kind in "abc"]
    assert [writer.wait() for writer in writers] == [0, 0, 0]
    lake.refresh()
    assert stored(catalog, tmp_path) == [expected(lake.table("orders").to_arrow())] * 2
    snapshots = catalog.load_table("shop.totals").snapshots()
    epochs = [ll.Contract.from_json(one.summary["lakelet.contract"]).epoch["orders"] for one in snapshots]
    assert epochs == sorted(set(epochs))
