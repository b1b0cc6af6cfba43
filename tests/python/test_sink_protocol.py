"""Sinks between Python and C++. `through_engine` shows a Python sink to C++, and that to Python again."""

import json
import pickle
from dataclasses import replace
from datetime import datetime, timezone

import pyarrow as pa
import pytest

import lakelet as ll
from lakelet import _core
from lakelet.connectors.sink import NativeSink

FIRST = ll.Contract({"orders": 1}, "plan", {"orders": "a1"}, "lakelet:out")
SECOND = replace(FIRST, epoch={"orders": 2})
OLD, NEW, ALL = (pa.table({"n": numbers}) for numbers in ([1], [2, 3], [0, 2, 3]))


class Scripted(ll.Sink):
    def __init__(self, act, **options):
        super().__init__("out", **options)
        self.act = act

    def write(self, change):
        return self.act(change)


def through_engine(sink):
    return NativeSink(lambda *_: _core.to_sink(sink), None, None, None, False)


def a_change(table=ALL):
    return ll.SinkChange(inserts=NEW, deletes=OLD, table=table, contract=SECOND, expected=FIRST)


def test_a_contract_survives_json_and_pickling():
    timed = replace(FIRST, epoch=ll.Epoch({"orders": 1}, datetime(2025, 1, 1, 0, 0, 0, 7)), view_id="v", view_version=4)
    assert timed.epoch.time == datetime(2025, 1, 1, 0, 0, 0, 7, timezone.utc)
    for contract in (FIRST, timed):
        assert ll.Contract.from_json(contract.to_json()) == pickle.loads(pickle.dumps(contract)) == contract
        assert contract.epoch == {"orders": 1} == json.loads(json.dumps(contract.epoch))
    assert timed.epoch != FIRST.epoch
    assert len({FIRST, SECOND, replace(FIRST)}) == 2
    with pytest.raises(ll.InvalidInputError, match="not a sink's contract"):
        ll.Contract.from_json("{}")


def test_a_sinks_defaults():
    sink = Scripted(None)
    assert (sink.app_id, sink.location, sink.reproducible) == ("lakelet:out", "out", ll.equivalent(floats="plan"))
    assert (sink.keeps_retired, sink.contract(), sink.source()) == (False, None, None)
    assert repr(ll.equivalent(floats=ll.within(rel=1e-12))) == "equivalent(floats=within(rel=1e-12))"
    with pytest.raises(ValueError, match="keeps no history"):
        through_engine(sink).contract(0)


def test_the_default_contract_is_what_the_lake_last_told_it():
    sink = Scripted(None)
    native = _core.to_sink(sink)
    native.remember(FIRST.to_json())
    assert (sink.contract(), native.contract(None)) == (FIRST, FIRST.to_json())
    native.remember(None)
    assert sink.contract() is None


def test_a_change_arrives_whole_and_its_table_is_read_only_if_asked_for():
    def write(change):
        assert (change.inserts, change.deletes, change.replace) == (NEW, OLD, False)
        assert (change.contract, change.expected) == (SECOND, FIRST)

    written = through_engine(Scripted(write)).write(a_change(table=lambda: pytest.fail("the table was read")))
    assert written == ll.SinkWrite("out", "change", 2, 1)


def test_a_replacement_inserts_its_table():
    def write(change):
        assert change.stream().read_all() == change.inserts == change.table == ALL
        assert change.deletes == ALL.slice(0, 0)
        return ll.SinkWrite("out", "already committed")

    written = through_engine(Scripted(write)).write(ll.SinkChange(table=ALL, replace=True, contract=FIRST))
    assert written == ll.SinkWrite("out", "already committed", 0, 0)


def test_a_kept_change_has_its_rows_and_a_kept_stream_ends():
    kept = []
    sink = Scripted(lambda change: kept.extend([change, change.stream()]))
    sink.keeps_retired = True
    through_engine(sink).write(a_change())
    assert (kept[0].inserts, kept[0].deletes) == (NEW, OLD)
    for read in (lambda: kept[0].table, kept[1].read_all):
        with pytest.raises(ll.InvalidInputError, match="table can no longer be read"):
            read()


@pytest.mark.parametrize("error", [ll.ConcurrentWriteError("lost"), OSError(28, "full")])
def test_an_exception_comes_back_as_itself(error):
    def write(change):
        raise error

    with pytest.raises(type(error)) as caught:
        through_engine(Scripted(write)).write(a_change())
    assert caught.value is error


def test_what_a_sink_gives_is_checked():
    class Nameless(ll.Sink):
        def __init__(self):
            pass

    sink = Scripted(lambda change: True)
    sink.contract, sink.source = FIRST.to_json, lambda: ALL
    wrapped = through_engine(sink)
    for call, message in [
        (lambda: wrapped.write(a_change()), "write returned True"),
        (wrapped.contract, "contract returned a str"),
        (wrapped.source, "source returned a Table"),
        (lambda: _core.to_sink(Nameless()), "has no name"),
        (lambda: _core.to_sink("out"), "a str is not a sink"),
        (lambda: Scripted(None, reproducible=1e-9), "reproducible is 1e-09"),
        (lambda: ll.within(rel=-1), "rel is -1"),
    ]:
        with pytest.raises(ll.InvalidInputError, match=message):
            call()


def test_a_native_sink_is_unwrapped_unless_it_is_overridden(tmp_path):
    class Counting(ll.ParquetSink):
        writes = 0

        def write(self, change):
            self.writes += 1
            return super().write(change)

    path = tmp_path / "out.parquet"
    assert _core.to_sink(ll.ParquetSink(path)).settings() == ("parquet", {"path": str(path)})
    sink = Counting(path)
    assert _core.to_sink(sink).settings() is None
    through_engine(sink).write(ll.SinkChange(table=ALL, replace=True, contract=FIRST))
    assert (sink.writes, sink.contract(), sink.source().changes(None).snapshot) == (1, FIRST, ALL)
