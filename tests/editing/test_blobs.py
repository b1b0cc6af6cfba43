"""Blobs are streamed, checked, and kept alive by rows."""

import io
import pickle
import random
from datetime import timedelta
from pathlib import Path

import pyarrow as pa
import pytest

import lakelet as ll
from harness.store_costs import cost_of

PAYLOAD = random.Random(1).randbytes(3_000_000)


@pytest.fixture
def table(lake):
    return lake.create_table(
        "docs", schema=pa.schema({"id": pa.int64(), "doc": ll.blob_type(), "parts": pa.list_(ll.blob_type())})
    )


def collect(lake):
    lake.expire_snapshots(timedelta(0))
    return lake.garbage_collect(timedelta(0))["blobs"]


@pytest.mark.parametrize("size", [0, 1, 65536, 1 << 20, len(PAYLOAD)])
def test_every_kind_of_stream_comes_back(table, size):
    payload = PAYLOAD[:size]
    pieces = (payload[at : at + 700_001] for at in range(0, size, 700_001))
    blobs = [table.write_blob("image/png", size, stream) for stream in (payload, io.BytesIO(payload), pieces)]
    assert [table.read_blob(blob).read() for blob in blobs] == [payload] * 3
    assert len({blob.digest for blob in blobs} | {table.write_blob("image/png", 9, b"other").digest}) == 2


def test_a_row_holds_it_and_a_range_reads_little(lake, table):
    written = table.write_blob("video/mp4", 10**7, PAYLOAD)
    stored = lake.append("docs", [{"id": 1, "doc": written}]).scan().records()[0]["doc"]
    cost, facts = cost_of(lake, lambda: table.stat_blob(stored))
    assert (facts.size, facts.media_type, facts.digest, cost.bytes_read) == (
        len(PAYLOAD),
        "video/mp4",
        written.digest,
        0,
    )
    assert pickle.loads(pickle.dumps(written)) == stored
    cost, part = cost_of(lake, lambda: table.read_blob(stored, (65_530, 65_540)).read())
    assert part == PAYLOAD[65_530:65_540]
    assert cost.bytes_read < 140_000
    assert table.read_blob(stored, (len(PAYLOAD), len(PAYLOAD))).read() == b""
    with pytest.raises(ll.InvalidInputError, match="not within the blob"):
        table.read_blob(stored, (1, len(PAYLOAD) + 1))


@pytest.mark.on_disk
def test_a_failed_write_stores_nothing(lake, table):
    def broken():
        yield PAYLOAD
        raise ConnectionError("reset")

    stream = io.BytesIO(PAYLOAD)
    with pytest.raises(ll.LimitError, match="more than max_bytes, 1000"):
        table.write_blob("text/plain", 1000, stream)
    assert stream.tell() == 1001
    with pytest.raises(ConnectionError):
        table.write_blob("text/plain", 10**7, broken())
    with pytest.raises(ll.InvalidInputError, match="gave a str"):
        table.write_blob("text/plain", 10, io.StringIO("text"))
    assert [path for folder in ("blobs", "leases") for path in Path(lake.uri, folder).iterdir()] == []


def test_a_reference_counts_in_any_order(lake, table):
    reference = dict(sorted(table.write_blob("text/plain", 9, b"x").items())) | {"note": "mine"}
    lake.create_table("copy", [{"doc": reference}])
    assert collect(lake) == 0


@pytest.mark.on_disk
def test_damage_is_found(lake, table):
    blob = table.write_blob("text/plain", 10**7, PAYLOAD)
    lake.append("docs", [{"doc": blob}])
    path = Path(lake.uri, blob["blob_key"])
    path.write_bytes(PAYLOAD[:-1] + b"?" + path.read_bytes()[len(PAYLOAD) :])
    assert table.read_blob(blob, (0, 10)).read() == PAYLOAD[:10]
    with pytest.raises(ll.CorruptDataError, match=path.name):
        table.read_blob(blob).read()
    assert [path.name in problem for problem in lake.check()] == [True]


def test_it_lives_as_long_as_a_row_holds_it(lake, table):
    blobs = [table.write_blob("text/plain", 9, bytes([number])) for number in range(4)]
    assert collect(lake) == 0
    draft = table.append([{"id": 1, "doc": blobs[0]}, {"id": 2, "parts": [blobs[1]]}, {"id": 3, "doc": blobs[2]}])
    first, second = dict(blobs[0]), dict(blobs[1])
    del blobs
    assert collect(lake) == 1
    lake.commit(draft)
    lake.sql("CREATE TABLE copy AS SELECT doc FROM docs WHERE id = 1; DELETE FROM docs WHERE id <> 2")
    assert lake.garbage_collect(timedelta(0))["blobs"] == 0
    assert collect(lake) == 1
    lake.sql("ALTER TABLE docs DROP COLUMN parts")
    assert collect(lake) == 1
    assert table.read_blob(first).read() == b"\0"
    with pytest.raises(ll.NotFoundError, match="no blob"):
        table.stat_blob(second)
    with pytest.raises(ll.InvalidInputError, match="does not have"):
        lake.append("docs", [{"doc": second}])


@pytest.mark.parametrize("key", ["log/00000000000000000001", "blobs/../log/00000000000000000001", "blobs/"])
def test_a_reference_leads_only_to_a_blob(lake, table, key):
    forged = table.write_blob("text/plain", 9, b"x") | {"blob_key": key}
    for use in (table.read_blob, lambda blob: lake.append("docs", [{"doc": blob}])):
        with pytest.raises(ll.InvalidInputError, match="not a blob"):
            use(forged)
