"""A lake that uses every stored feature, and all that can be read of it.

`PYTHONPATH=tests build/env/bin/python tests/compatibility/kept_lake.py NAME` keeps one as `NAME.zip`. Add one when
the format gains something, and never write one again: it stands for users' lakes.
"""

import json
import os
import subprocess
import sys
import tempfile
import time
from datetime import datetime, timedelta
from decimal import Decimal
from pathlib import Path
from zipfile import ZIP_DEFLATED, ZipFile

import pyarrow as pa
import pyarrow.parquet as pq

import lakelet as ll
from harness.s3.server import BUCKET, keep_off_the_network, s3_server
from harness.scripts.configurations import open_tuned
from harness.scripts.sharding import with_runner
from scratch_project import COMMAND

# A lake records where it and its sources and sinks are, and only an address on S3 is the same on every machine.
HOME = f"s3://{BUCKET}/kept"
OUTSIDE = f"{HOME}/outside"
SMALL = "record_bytes=300,packed_rows=8,row_group_rows=64,page_rows=16,block_bytes=256,merge_step_bytes=256"
VIEWS = {
    "joined": "SELECT id, label FROM orders LEFT JOIN labels USING (k)",
    "totals": "SELECT label, count(DISTINCT id % 9) AS n, min(id) AS first, sum(id / 4) AS x FROM joined GROUP BY 1",
    "ranked": "SELECT id, rank() OVER (PARTITION BY k ORDER BY amount) AS place FROM orders QUALIFY place < 3",
    "highest": "SELECT id, amount FROM orders ORDER BY amount DESC, id LIMIT 5",
    "past": "SELECT count(*) AS n FROM events WHERE happened_at < now()",
}


def run_step(lake, day):
    """Gives whether it had to read the whole table."""
    with lake.run("copy", f=datetime(2026, 1, day)) as run:
        delta = run.read_delta("labels")
        run.upsert_table("copied", delta.upserts, pk="k", delete_keys=delta.deletes, retain_n=2)
        run.append_table("days", [{"day": day}], pk="day", fail_on_conflict=False, retain_t=timedelta(days=1))
        run.write_table("today", [{"day": day}])
        return delta.is_full


def write_expired_history(lake):
    lake.sql("CREATE TABLE counter AS SELECT 0 AS n")
    lake.create_tag("first")
    for _ in range(260):
        lake.sql("UPDATE counter SET n = n + 1")
    lake.expire_snapshots(timedelta(0))
    lake.garbage_collect(timedelta(0))


def write_tables(lake, scratch):
    lake.sql("""
        CREATE SCHEMA other;
        CREATE TABLE other.types AS FROM test_all_types();
        CREATE TABLE other.types_in_parquet AS SELECT t.* FROM test_all_types() t, range(4);
        CREATE TABLE orders (id INTEGER PRIMARY KEY, k INTEGER NOT NULL DEFAULT 1, amount DECIMAL(9, 2), gone TEXT);
        INSERT INTO orders SELECT i, i % 7, i * 1.25, 'x' FROM range(700) r(i);
        CREATE TABLE labels (k INTEGER PRIMARY KEY, label VARCHAR COLLATE NOCASE);
        INSERT INTO labels VALUES (0, 'a'), (1, 'b'), (2, NULL);
        CREATE TABLE events AS SELECT TIMESTAMP '2026-01-01' + to_hours(i) AS happened_at FROM range(100) r(i)""")
    orders = lake.table("orders").add_columns({"even": "id % 2 = 0"})
    changes = [ll.DropColumn("gone"), ll.WidenColumn("id", "BIGINT"), ll.RenameColumn("even", "is_even")]
    lake.commit(orders.alter_schema(changes), message="reshaped")

    grid = lake.sql("SELECT i % 2 AS day, i * 7 % 31 AS x, i * 11 % 37 AS y FROM range(300) r(i)")
    lake.create_table("grid", grid, partition_by="day", cluster_by=["x", "y"]).maintain().result()
    lake.create_table("coarse", lake.table("grid").scan(), cluster_by=["x", "y"], cluster_bits=4)
    in_turn = lake.create_table("in_turn", grid, partition_by="day", cluster_by=["x", "y"], interleave=False)
    lake.commit(in_turn.delete_files(in_turn.files()[:1]))
    lake.sql("DELETE FROM grid WHERE x = 3; UPDATE grid SET day = 5 WHERE y = 4")

    pq.write_table(pa.table({"n": range(20)}), scratch / "foreign.parquet")
    adopted = lake.create_table("to_rename", schema={"n": "BIGINT"}).append_files([scratch / "foreign.parquet"])
    version = lake.commit(adopted)
    lake.commit(lake.table("to_rename").overwrite([{"n": -1}]))
    lake.restore("to_rename", version=version)
    lake.rename("to_rename", "adopted")

    docs = lake.create_table("docs", schema={"body": ll.blob_type()})
    lake.append("docs", [{"body": docs.write_blob("text/plain", 100_000, b"0123456789" * 7000)}])


def write_pipeline(lake):
    for name, query in VIEWS.items():
        lake.create_view(name, query, refresh="incremental")
    lake.create_view("recomputed", "SELECT median(amount) AS middle FROM orders", refresh="full")
    lake.create_view("unrepeatable", "SELECT count(*) AS n FROM orders WHERE random() < 2")
    daily = "SELECT date_trunc('day', happened_at) AS day, count(*) AS n FROM events GROUP BY day"
    lake.create_view("daily", daily, arrives_within=("events.happened_at", timedelta(days=1)))
    s3_server().write(f"{OUTSIDE}/files/a.csv", "id,name\n1,one\n2,two\n")
    lake.add_source("files", ll.FileSource(f"{OUTSIDE}/files"), pk="id", checks=[ll.NotNull("name")])
    lake.add_sink("totals", ll.DeltaSink(f"{OUTSIDE}/delta"))
    close_enough = ll.equivalent(floats=ll.within(rel=1e-12))
    lake.add_sink("highest", ll.ParquetSink(f"{OUTSIDE}/highest.parquet", take_over=True, reproducible=close_enough))
    lake.refresh()
    lake.add_source("from_delta", ll.DeltaSource(f"{OUTSIDE}/delta"))
    lake.add_source("static", ll.StaticSource([{"n": 1}]))
    for day in range(1, 5):
        lake.sql(f"DELETE FROM orders WHERE id % 50 = {day}; UPDATE orders SET amount = -amount WHERE id % 60 = {day}")
        lake.sql(f"INSERT INTO labels VALUES ({day + 2}, 'day {day}')")
        lake.refresh()
        run_step(lake, day)
    with lake.run("idle") as run:
        run.append_table("heartbeats", [{"n": 1}])
        run.skip()
    lake.refresh()


def write_batch(lake, number):
    part = lake._lake.write_part("streamed", pa.table({"n": [number]}).__arrow_c_stream__(), "a write", [], [], [])
    lake._lake.commit_parts("streamed", [part], False, ("a stream", number))


def write_from_elsewhere(lake):
    with_runner(lake).create_view("sharded", VIEWS["joined"], shard_by="id", shards=3)
    with_runner(lake).create_view("combined", "SELECT k, sum(id), max(id) FROM orders GROUP BY k", shard_by="id")
    write_batch(lake, 7)


def load(lake, file, text):
    file.write_text(text)
    return subprocess.run([COMMAND, "load", lake.uri, "loaded", file], capture_output=True, text=True)


def write_inferred_columns(lake, scratch):
    lake.create_table("inferred", [{"n": 1, "code": None, "more": {"tags": [], "day": None}, "price": Decimal("1.5")}])
    lake.append("inferred", [{"n": 2, "more": {"tags": [7]}}])
    assert load(lake, scratch / "first.tsv", "n\tamount\n1\t1.234,50\n").returncode == 0


def write_objects_and_checks(lake):
    lake.sql("""
        CREATE TYPE size AS ENUM ('small', 'large');
        CREATE TABLE parcels (id INT, grams INT CHECK (grams > 0));
        INSERT INTO parcels VALUES (1, 20), (2, 2000);
        ALTER TABLE parcels ADD PRIMARY KEY (id);
        CREATE MACRO size_of(grams, most := 100) AS if(grams > most, 'large', 'small')::size;
        CREATE MACRO all_parcels() AS TABLE FROM parcels;
        CREATE VIEW sized (parcel) AS SELECT id, size_of(grams) AS size FROM all_parcels();
        COMMENT ON COLUMN parcels.grams IS 'With the box'""")
    checks = [ll.Range("n", high=2), ll.Unique("n", on_fail="warn")]
    lake.create_view("sizes", "SELECT size::VARCHAR AS size, count(*) AS n FROM sized GROUP BY ALL", checks=checks)


def write_shared_index(uri):
    with open_tuned(uri, f"{SMALL},fetch_rows=100") as lake:
        for name, value in (("most", "max(amount)"), ("fewest", "min(id)")):
            lake.create_view(name, f"SELECT k, {value} AS x FROM orders JOIN labels USING (k) GROUP BY k")


def write_declared_indexes(uri):
    with open_tuned(uri, f"{SMALL},fetch_rows=100") as lake:
        lake.sql("""
            CREATE TABLE tickets (id INTEGER PRIMARY KEY, k INTEGER, code VARCHAR UNIQUE);
            INSERT INTO tickets SELECT i, nullif(i % 7, 6), 'c' || i FROM range(300) r(i);
            CREATE INDEX by_k ON tickets (k);
            CREATE TABLE seats (line INTEGER, seat INTEGER);
            CREATE UNIQUE INDEX once ON seats (line, seat);
            INSERT INTO seats SELECT i // 10, nullif(i % 10, 9) FROM range(300) r(i)""")
        lake.create_view("sold", "SELECT label, count(*) AS n FROM tickets JOIN labels USING (k) GROUP BY label")
        lake.sql("UPDATE tickets SET k = 1, code = 'moved' WHERE id = 0; DELETE FROM seats WHERE line = 3")
        lake.refresh("sold")


def write_join_on_keys(uri):
    with open_tuned(uri, f"{SMALL},fetch_rows=100") as lake:
        lake.sql("""
            CREATE TABLE invoices (invoice INTEGER PRIMARY KEY, k INTEGER);
            INSERT INTO invoices SELECT i, i % 7 FROM range(200) r(i);
            CREATE TABLE items (invoice INTEGER, item INTEGER, price INTEGER, PRIMARY KEY (invoice, item));
            INSERT INTO items SELECT i // 3, i % 3, i FROM range(600) r(i)""")
        lake.create_view("billed", "SELECT k, sum(price) AS total FROM invoices JOIN items USING (invoice) GROUP BY k")
        lake.sql("DELETE FROM items WHERE invoice = 5; UPDATE invoices SET k = 1 WHERE invoice = 6")
        lake.refresh("billed")


def write_branches(lake):
    lake.create_branch("trial")
    with ll.open(lake.uri, branch="trial") as trial:
        trial.sql("CREATE TABLE merged AS SELECT 1 AS n")
        lake.merge_branch("trial")
        trial.sql("INSERT INTO merged VALUES (2); DROP TABLE counter")
    lake.create_tag("last")


def write_retention(lake):
    """The view's version expires by itself, and only its pin keeps it."""
    lake.sql("CREATE TABLE pinned AS SELECT 1 AS n")
    lake.create_view("as_it_was", f"FROM pinned AT (VERSION => {lake.version})")
    lake.sql("UPDATE pinned SET n = 2")
    lake.set_retention(timedelta(0))
    time.sleep(1)
    lake.refresh()
    lake.set_retention(timedelta(days=36_500))


def describe_table(lake, name):
    rows = lake.sql(f"SELECT COLUMNS(*)::VARCHAR FROM (SELECT _row_id, * FROM {name})").records()
    table = lake.table(name)
    return {
        "columns": [[row["column_name"], row["column_type"]] for row in lake.sql(f"DESCRIBE {name}").records()],
        "pk": list(table.pk or ()),
        "id": table.identity.table_id,
        "address": table.address,
        "rows": sorted(map(json.dumps, rows)),
        "snapshots": [[each.version, each.operation, each.row_count] for each in table.snapshots()],
    }


def describe(uri):
    with ll.open(uri, read_only=True) as lake:
        refs = [*lake.branches(), *lake.tags()]
        past = [lake.table("orders", version=each.version) for each in lake.table("orders").snapshots()]
        found = {table.address: sorted(map(str, table.scan().records())) for table in past}
    for ref in refs:
        with ll.open(uri, branch=ref, read_only=True) as lake:
            lake.sql("SET TimeZone = 'UTC'")
            found[ref] = {name: describe_table(lake, name) for name in [*lake.tables(), *lake.views()]}
            found[f"history of {ref}"] = [[each.version, each.operation, each.message] for each in lake.history()]
    return found


def keep(archive_path, scratch):
    with open_tuned(f"{HOME}/lake", SMALL) as lake:
        write_retention(lake)
        write_expired_history(lake)
        write_tables(lake, scratch)
        write_pipeline(lake)
        write_from_elsewhere(lake)
        write_inferred_columns(lake, scratch)
        write_objects_and_checks(lake)
        write_shared_index(lake.uri)
        write_declared_indexes(lake.uri)
        write_join_on_keys(lake.uri)
        write_branches(lake)
    with ZipFile(archive_path, "x", ZIP_DEFLATED) as archive:
        archive.writestr("described.json", json.dumps(describe(lake.uri)))
        for uri in s3_server().objects(HOME):
            archive.writestr(uri.removeprefix(f"{HOME}/"), s3_server().read(uri))


if __name__ == "__main__":
    keep_off_the_network()
    os.environ.update(s3_server().variables())
    with tempfile.TemporaryDirectory() as temporary:
        keep(Path(__file__).with_name(f"{sys.argv[1]}.zip"), Path(temporary))
