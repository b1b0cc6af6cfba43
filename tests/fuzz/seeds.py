"""Real inputs for each fuzz target to start from. Each target's file says what its input is."""

import json
import struct
from datetime import datetime, timedelta
from pathlib import Path

import lakelet as ll

TESTS = Path(__file__).resolve().parents[1]
PUBLIC_DELTA_TABLES = TESTS.parents[1] / "shared" / "delta-tables"
ROWS = "CREATE TABLE t (k INT PRIMARY KEY, v VARCHAR); INSERT INTO t SELECT range, 'a' FROM range(20)"


def _tables(lake, folder):
    lake.sql("UPDATE t SET v = 'b' WHERE k = 1; ALTER TABLE t ADD x INT; ALTER TABLE t RENAME TO u")
    lake.commit(lake.table("u").add_columns({"y": "k + 1"}))
    lake.restore("u", version=lake.version - 1)


def _types(lake, folder):
    lake.sql("""CREATE TABLE u (a DECIMAL(5, 2), b ENUM('x', 'y'), c INT[3], d MAP(INT, STRUCT(e INT[])),
                                f UNION(g INT), h VARCHAR COLLATE nocase, i GEOMETRY, j VARIANT)""")


def _views(lake, folder):
    lake.create_view("v", "SELECT v, count(*) AS n FROM t GROUP BY v")
    lake.add_sink("v", ll.ParquetSink(folder / "v.parquet"))
    lake.add_source("s", ll.StaticSource([{"a": 1}]))
    lake.sql("DELETE FROM t WHERE k = 3")
    lake.refresh()


def _steps(lake, folder):
    with lake.run("copy", f=datetime(2026, 1, 1)) as run:
        run.merge_table("u", run.read_delta("t").upserts, pk="k", retain_n=2)


def _history(lake, folder):
    lake.create_tag("first")
    lake.create_branch("trial")
    lake.sql("DELETE FROM t WHERE k = 3")
    lake.expire_snapshots(timedelta(0))
    lake.garbage_collect(timedelta(0))


def _metadata(path):
    record = path.read_bytes()
    return record[40 : 40 + struct.unpack_from("<I", record, 20)[0]]


def log(folder):
    for write in (_tables, _types, _views, _steps, _history):
        place = folder / write.__name__
        with ll.open(place) as lake:
            lake.sql(ROWS)
            write(lake, folder)
        files = [*place.glob("log/*"), *place.glob("checkpoints/*")]
        yield b"\n".join(_metadata(path) for path in sorted(files, key=lambda path: path.name))
    shape = {"stub": True, "operation": "insert", "branch": "main", "parent": 1}
    yield json.dumps({"version": 0, "time": 5, "shapes": [shape], "stubs": [["00" * 16, 0, 0]] * 2}).encode() + b"\n\n"


def delta_log(folder):
    with ll.open(folder / "lake") as lake:
        lake.sql(ROWS)
        lake.create_view("v", "SELECT *, k::DECIMAL(9, 2) AS d, DATE '2026-01-01' + k AS day, {'a': [k]} AS s FROM t")
        lake.add_sink("v", ll.DeltaSink(folder / "out"))
        lake.refresh()
        lake.sql("DELETE FROM t WHERE k = 3")
        lake.refresh()
    for place in [folder / "out/_delta_log", *PUBLIC_DELTA_TABLES.glob("**/_delta_log")]:
        commits = [place / f"{version:020}.json" for version in range(4)]
        if commits[0].exists():
            yield b"\n\n".join(path.read_bytes().strip() for path in commits if path.exists())


def runs(folder):
    entries = [b"\x10" + struct.pack(">Q", row_id) + b"\x02" for row_id in (1, 2**62)] + [b"\x13abcdefghi\x01\x02xy"]
    leaf = b"".join(entries) + struct.pack("<4H", 0, 10, 20, 3)
    for choices in (1, 2, 2 + 8, 2 + 16 + 32 + 64, 3):
        yield bytes([choices]) + b"\xfe".join([leaf, b"abcdefghi", leaf, b"zzzzzzzz"])


def deletion_vector(folder):
    head = struct.pack("<IQI", 1_681_511_377, 1, 0)
    yield b"f\x03" + head + struct.pack("<IIHHI3H", 12346, 1, 0, 2, 16, 1, 5, 9)
    yield b"f\x05" + head + struct.pack("<HHBHH3H", 12347, 0, 1, 0, 4, 1, 10, 4)
    yield b"i\x06wi5b=000010000siXQKl0rr91000f55c8Xg0@@D72lkbi5=-{L"
    yield b"r\x00" + struct.pack("<QQ", 1, 8) + bytes(16)
    yield b"p\x00file:///memory/a%20b.bin"


def statements(folder):
    yield b"BEGIN TRANSACTION; DROP MATERIALIZED VIEW IF EXISTS v; /* ; */ ROLLBACK -- ;\n; END WORK; ABORT"
    yield b"REFRESH MATERIALIZED VIEW a.\"b\"\"c\", 'd'; SELECT $x$;$x$, e'\\';', U&\"a\", x'00', 1.5e3; COMMIT"
    yield b"CREATE OR REPLACE MATERIALIZED VIEW lake.s.v WITH (refresh = 'full') AS FROM e"
    yield b"CREATE MATERIALIZED VIEW v WITH (arrives_within = (e.t, INTERVAL 2 days)) AS FROM e"
    yield b"CREATE MATERIALIZED VIEW IF NOT EXISTS w WITH (arrives_within = ('e.t', '1 hour')) AS SELECT 1"
