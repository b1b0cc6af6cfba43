"""Sources between Python and C++. `through_engine` shows a Python source to C++, and that to Python again."""

import traceback
from datetime import date, datetime
from decimal import Decimal

import pandas as pd
import polars as pl
import pyarrow as pa
import pytest

import lakelet as ll
from lakelet import _core
from lakelet.connectors.source import NativeSource

SCHEMA = pa.schema([("id", pa.int64()), ("name", pa.string())])
ROWS = [{"id": 1, "name": "a"}, {"id": 2, "name": None}]


class Scripted(ll.VersionedSource):
    table_id = "scripted"

    def __init__(self, make):
        self.make = make

    def changes(self, since):
        return self.make(since)


def through_engine(make, recorded=None):
    native = _core.to_source(Scripted(make))
    if recorded:
        native.expect_columns([_core.Column(name, kind) for name, kind in recorded.items()])
    return NativeSource(native)


def changes(**options):
    return lambda since: ll.SourceBatch.from_changes(since, 2, trusted="a log", **options)


def snapshot(rows, **options):
    return lambda since: ll.SourceBatch.from_snapshot(since, 2, rows, reason="no log", **options)


def test_the_three_kinds_of_batch():
    same = ll.SourceBatch.unchanged(3, schema=SCHEMA)
    assert (same.start, same.end, same.snapshot, same.fallback, same.schema) == (3, 3, None, None, SCHEMA)
    assert same.changes.inserts == same.changes.deletes == SCHEMA.empty_table()
    whole = snapshot(ROWS, snapshot_facts=[ll.NotNull("id")])(1)
    assert (whole.kind, whole.fallback, whole.changes, whole.schema) == ("snapshot_diff", "no log", None, None)
    assert (whole.snapshot.to_pylist(), whole.snapshot_facts) == (ROWS, (ll.NotNull("id"),))
    fed = changes(inserts=ROWS)(None)
    assert (fed.start, fed.end, fed.kind, fed.trusted) == (None, 2, "change_feed", "a log")
    assert repr(whole) == "<lakelet.SourceBatch from 1 to 2: a snapshot (no log)>"


def test_changes_are_net_by_exact_values():
    nan = float("nan")
    inserts, deletes = [(1.0, [1]), (1.0, [1]), (nan, None), (0.0, [])], [(1, [1]), (nan, None), (-0.0, [])]
    net = changes(inserts=inserts, deletes=deletes, schema={"x": "DOUBLE", "y": "INT[]"})(1).changes
    assert str(net.inserts.to_pydict()) == "{'x': [1.0, 0.0], 'y': [[1], []]}"
    assert str(net.deletes.to_pydict()) == "{'x': [-0.0], 'y': [[]]}"


@pytest.mark.parametrize(
    "make",
    [
        lambda: ROWS,
        lambda: [(1, "a"), (2, None)],
        lambda: iter([(1, "a"), (2, None)]),
        lambda: pa.Table.from_pylist(ROWS),
        lambda: pa.Table.from_pylist(ROWS).to_reader(),
        lambda: pd.DataFrame(ROWS),
        lambda: pl.DataFrame(ROWS),
        lambda: lambda: pa.Table.from_pylist(ROWS).to_reader(),
    ],
)
def test_rows_of_any_form_can_be_read_again(make):
    batch = changes(inserts=make())(1)
    source = through_engine(lambda since: batch, {"id": "BIGINT", "name": "VARCHAR"})
    assert [source.changes(1).changes.inserts.to_pylist() for _ in range(2)] == [ROWS, ROWS]


def test_facts_keep_their_values():
    facts = (
        ll.NotNull("id"),
        ll.Unique("id", "name"),
        ll.Range("id", 1, None),
        ll.Range("price", Decimal("0.50"), 2**70),
        ll.Range("day", date(2024, 1, 1), datetime(2025, 1, 1, 8)),
        ll.Range("name", "a", "b"),
    )
    batch = through_engine(changes(inserts=ROWS, facts=facts, snapshot_facts=facts[0])).changes(1)
    assert (batch.facts, batch.snapshot_facts, batch.trusted) == (facts, facts[:1], "a log")
    assert through_engine(lambda since: ll.SourceBatch.unchanged(since, facts=facts)).changes(1).facts == facts


def test_a_snapshot_streams_and_is_read_once():
    produced = []

    def batches():
        for number in range(3):
            produced.append(number)
            yield pa.record_batch({"id": [number], "name": ["a"]}, SCHEMA)

    source = _core.to_source(Scripted(snapshot(pa.RecordBatchReader.from_batches(SCHEMA, batches()))))
    rows = source.changes(None)["snapshot"]
    _core.read(rows.open()).schema()
    reader = _core.read(rows.open())
    reader.next_batch()
    assert produced == [0]
    with pytest.raises(ll.InvalidInputError, match="already been read"):
        _core.read(rows.open()).next_batch()


def test_keys_to_delete_may_be_bare():
    schema = pa.schema([("name", pa.string()), pa.field("id", pa.int64(), nullable=False)])
    batch = through_engine(changes(delete_keys=[1, (2,)], schema=schema)).changes(1)
    assert batch.changes.delete_keys.to_pydict() == {"id": [1, 2]}


@pytest.mark.parametrize("error", [KeyError("gone"), ll.StorageError("gone", "wait"), KeyboardInterrupt()])
@pytest.mark.parametrize("in_stream", [False, True])
def test_an_exception_comes_back_as_itself(error, in_stream):
    def fail(*_):
        raise error

    make = snapshot(pa.RecordBatchReader.from_batches(SCHEMA, map(fail, [1]))) if in_stream else fail
    with pytest.raises(type(error)) as caught:
        _ = through_engine(make).changes(None).snapshot
    assert caught.value is error
    assert traceback.extract_tb(error.__traceback__)[-1].name == "fail"


@pytest.mark.parametrize(
    ("make", "message"),
    [
        (lambda since: ROWS, "Scripted.changes returned a list"),
        (changes(inserts=[(1, "a")]), "name no columns"),
        (changes(inserts=[(1, "a"), (2,)], schema=SCHEMA), r"row 1 of inserts is \(2,\)"),
        (changes(inserts="abc"), "inserts is a str"),
        (changes(kind="guess"), "kind cannot be 'guess'"),
        (changes(facts=["id"]), "'id' is not a fact"),
        (changes(schema=["id"]), "schema is"),
        (lambda since: ll.SourceBatch.unchanged("3"), "since is '3'"),
    ],
)
def test_what_a_source_gives_is_checked(make, message):
    with pytest.raises(ll.InvalidInputError, match=message):
        _ = through_engine(make).changes(None).changes


def test_only_a_source_with_a_table_id_is_one():
    with pytest.raises(ll.InvalidInputError, match="a list is not a source"):
        _core.to_source(ROWS)
    with pytest.raises(ll.InvalidInputError, match="has no table_id"):
        _core.to_source(ll.VersionedSource()).table_id()


def test_a_native_source_is_unwrapped_unless_it_is_overridden(tmp_path):
    class Renamed(ll.LakeSource):
        table_id = "mine"

    assert _core.to_source(ll.LakeSource(tmp_path, "t")).settings() == ("lake", {"path": str(tmp_path), "table": "t"})
    overridden = _core.to_source(Renamed(tmp_path, "t"))
    assert (overridden.table_id(), overridden.settings()) == ("mine", None)


def test_python_can_exit_while_a_source_is_at_work(run_script):
    code = """
        import sys, threading, time
        from lakelet import _core
        assert not {"pyarrow", "pyiceberg"} & set(sys.modules)
        begun = threading.Event()

        class Endless(ll.VersionedSource):
            def changes(self, since):
                begun.set()
                while True:
                    time.sleep(0)

        kept = _core.to_source(Endless())
        threading.Thread(target=_core.to_source(Endless()).changes, args=(None,), daemon=True).start()
        print(begun.wait())
    """
    assert run_script(code) == "True"
