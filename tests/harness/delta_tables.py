"""Reading, following, changing and hand-writing Delta tables."""

import json
import struct
import uuid
import warnings
import zlib
from collections import Counter
from datetime import date, datetime, timedelta, timezone
from decimal import Decimal

import pyarrow as pa
import pyarrow.parquet as pq
from deltalake import DeltaTable, write_deltalake

import lakelet as ll
from harness.rows import row_text

FEED = {"delta.enableChangeDataFeed": "true"}


def bag(table):
    """The rows as text, with the columns in the order of their names."""
    table = pa.table(table)
    return Counter(map(row_text, zip(*(table[name].to_pylist() for name in sorted(table.column_names)), strict=True)))


def ids(*values):
    return pa.table({"id": pa.array(values, pa.int64())})


def net(batch):
    """The ids that it inserts, and those that it deletes."""
    return sorted(batch.changes.inserts["id"].to_pylist()), sorted(batch.changes.deletes["id"].to_pylist())


def read_whole(path):
    return ll.DeltaSource(path).changes(None).snapshot


def read_by_deltalake(path, **options):
    """With the default engine, which reads the fewest features."""
    with warnings.catch_warnings():
        warnings.simplefilter("ignore", DeprecationWarning)
        return DeltaTable(path, **options).to_pyarrow_table()


def log_file(path, version, suffix="json"):
    return path / "_delta_log" / f"{version:020}.{suffix}"


def trim_log(path):
    """Deletes all that comes before the newest checkpoint."""
    files = [file for file in (path / "_delta_log").iterdir() if file.name[0].isdigit()]
    newest = max(file.name[:20] for file in files if "checkpoint" in file.name)
    for file in files:
        if file.name[:20] < newest:
            file.unlink()


def vacuum(path):
    return DeltaTable(path).vacuum(retention_hours=0, dry_run=False, enforce_retention_duration=False, full=True)


def assert_facts_hold(facts, table):
    for fact in facts:
        values = table[fact.column].to_pylist()
        if isinstance(fact, ll.NotNull):
            assert None not in values, fact
            continue
        for value in values:
            if value != value:
                assert fact.high is None, fact
            elif value is not None:
                assert fact.low is None or fact.low <= value, (fact, value)
                assert fact.high is None or value <= fact.high, (fact, value)


class Follower:
    """Keeps a table's rows from its batches alone, and checks their facts."""

    def __init__(self, path, *, restarts=False):
        self.path, self.restarts = path, restarts
        self.source = ll.DeltaSource(path)
        self.version, self.rows = None, None

    def poll(self):
        batch = (ll.DeltaSource(self.path) if self.restarts else self.source).changes(self.version)
        assert batch.start == self.version
        self.version = batch.end
        if batch.snapshot is not None:
            assert_facts_hold(batch.snapshot_facts, batch.snapshot)
            self.rows = batch.snapshot
            return batch
        assert_facts_hold(batch.facts, batch.changes.inserts)
        schema = batch.changes.inserts.schema
        old = {field.name: pa.nulls(len(self.rows), field.type) for field in schema}
        old |= {name: self.rows[name].cast(schema.field(name).type) for name in self.rows.column_names}
        rows = pa.concat_tables([pa.table(old, schema), batch.changes.inserts])
        doomed, kept = bag(batch.changes.deletes), []
        for index in range(len(rows)):
            [text] = bag(rows.slice(index, 1))
            kept.append(doomed[text] == 0)
            doomed[text] -= not kept[-1]
        assert not +doomed, "it deleted rows that it never had"
        self.rows = rows.filter(pa.array(kept, pa.bool_()))
        return batch


RANDOM_SCHEMA = pa.schema(
    {
        "id": pa.int64(),
        "part": pa.string(),
        "n": pa.int32(),
        "x": pa.float64(),
        "price": pa.decimal128(12, 2),
        "note": pa.string(),
        "day": pa.date32(),
        "seen": pa.timestamp("us", "UTC"),
    }
)


def random_rows(rng, ids):
    def maybe(value):
        return None if rng.random() < 0.15 else value

    start = datetime(1970, 1, 1, tzinfo=timezone.utc)
    rows = [
        {
            "id": key,
            "part": maybe(rng.choice(["a", "b c", "é/%41"])),
            "n": maybe(rng.randint(-5, 5)),
            "x": maybe(rng.choice([0.7, -1.5, 1e300, float("nan"), rng.random()])),
            "price": maybe(Decimal(rng.randint(-(10**11), 10**11)) / 100),
            "note": maybe(rng.choice(["", "z" * 70, "é" * 50, "m"]) + rng.choice(["", "q", "😀"])),
            "day": maybe(date(2020, 1, 1) + timedelta(rng.randint(0, 9))),
            "seen": maybe(start + timedelta(microseconds=rng.randint(-(10**12), 10**15))),
        }
        for key in ids
    ]
    return pa.Table.from_pylist(rows, RANDOM_SCHEMA)


def change_at_random(rng, path, fresh_ids):
    """Has the deltalake package do one thing to a table of `random_rows`, and names it."""
    table = DeltaTable(path)
    kinds = ["append", "append", "update", "delete", "merge", "compact", "vacuum", "checkpoint", "overwrite"]
    kind = rng.choice(kinds)
    some = f"id % {rng.randint(2, 5)} = {rng.randint(0, 1)}"
    new_ids = [next(fresh_ids) for _ in range(rng.randint(1, 8))]
    if kind in ("append", "overwrite"):
        write_deltalake(table, random_rows(rng, new_ids), mode=kind)
    elif kind == "update":
        table.update(rng.choice([{"n": "n + 1"}, {"part": "'a'"}, {"note": "NULL"}]), predicate=some)
    elif kind == "delete":
        table.delete(rng.choice([some, "part = 'a'"]))
    elif kind == "merge":
        rows = random_rows(rng, sorted({*new_ids, *rng.choices(range(new_ids[0]), k=6)}))
        merge = table.merge(rows, "t.id = s.id", source_alias="s", target_alias="t")
        merge.when_matched_delete("s.n < 0").when_matched_update_all().when_not_matched_insert_all().execute()
    elif kind == "compact":
        table.optimize.compact()
    elif kind == "vacuum":
        vacuum(path)
    else:
        table.create_checkpoint()
    return kind


def column(name, kind, **metadata):
    return {"name": name, "type": kind, "nullable": True, "metadata": metadata}


def mapped(name, kind, number):
    return column(name, kind, **{"delta.columnMapping.id": number, "delta.columnMapping.physicalName": f"c{number}"})


def struct_of(*fields):
    return {"type": "struct", "fields": list(fields)}


class HandWrittenTable:
    """For what the deltalake package cannot write."""

    def __init__(self, path, *columns, features=(), partitions=(), properties=None):
        self.path, self.version, self.id = path, -1, str(uuid.uuid4())
        self.partitions, self.properties = list(partitions), properties or {}
        (path / "_delta_log").mkdir(parents=True)
        self.commit(self.protocol(*features), self.metadata(*columns))

    def protocol(self, *features):
        lists = {"readerFeatures": features, "writerFeatures": features}
        return {"protocol": {"minReaderVersion": 3, "minWriterVersion": 7, **lists}}

    def metadata(self, *columns):
        return {
            "metaData": {
                "id": self.id,
                "format": {"provider": "parquet", "options": {}},
                "schemaString": json.dumps(struct_of(*columns)),
                "partitionColumns": self.partitions,
                "configuration": self.properties,
            }
        }

    def file(self, rows, **fields):
        """Writes a Parquet file, and gives the body of an action about it."""
        name = f"{uuid.uuid4()}.parquet"
        pq.write_table(pa.table(rows), self.path / name, row_group_size=4)
        size = (self.path / name).stat().st_size
        return {"path": name, "size": size, "partitionValues": {}, "modificationTime": 0, "dataChange": True, **fields}

    def without(self, file, positions):
        """That file with a deletion vector, which has one array of 16-bit positions."""
        count = len(positions)
        bitmap = struct.pack(f"<IQIIIHHI{count}H", 1681511377, 1, 0, 12346, 1, 0, count - 1, 16, *sorted(positions))
        path = self.path / f"{uuid.uuid4()}.bin"
        path.write_bytes(b"\1" + struct.pack(">I", len(bitmap)) + bitmap + struct.pack(">I", zlib.crc32(bitmap)))
        sizes = {"offset": 1, "sizeInBytes": len(bitmap), "cardinality": count}
        return {**file, "deletionVector": {"storageType": "p", "pathOrInlineDv": path.as_uri(), **sizes}}

    def commit(self, *actions):
        self.version += 1
        log_file(self.path, self.version).write_text("".join(json.dumps(action) + "\n" for action in actions))
