"""ParquetSink, called directly."""

import os
import subprocess
import sys
from decimal import Decimal

import duckdb
import pyarrow as pa
import pyarrow.parquet as pq
import pytest

import lakelet as ll
from harness.rows import rows_of


def contract(version, app_id="writer"):
    return ll.Contract({"t": version}, "plan", {"t": "id"}, app_id)


def write(sink, rows, version):
    change = ll.SinkChange(table=rows, replace=True, contract=contract(version), expected=sink.contract())
    return sink.write(change)


def numbers(*values):
    return pa.table({"n": pa.array(values, pa.int64())})


@pytest.fixture
def path(tmp_path):
    return tmp_path / "out" / "deep" / "view.parquet"


def test_rows_and_contract_are_replaced_together(path):
    sink = ll.ParquetSink(path)
    assert (sink.name, sink.app_id, sink.location) == ("view.parquet", "lakelet:view.parquet", str(path))
    assert sink.contract() is None
    assert write(sink, numbers(1, 2), 1) == ll.SinkWrite("view.parquet", "overwrite", 2, 0)
    path.chmod(0o640)
    change = ll.SinkChange(numbers(3), numbers(1), numbers(2, 3), contract=contract(2), expected=contract(1))
    assert sink.write(change) == ll.SinkWrite("view.parquet", "change", 1, 1)
    assert (pq.read_table(path), ll.ParquetSink(path).contract()) == (numbers(2, 3), contract(2))
    assert (os.listdir(path.parent), path.stat().st_mode & 0o777) == ([path.name], 0o640)
    with pytest.raises(ll.ConcurrentWriteError):
        sink.write(change)
    with pytest.raises(ValueError, match="keeps no history"):
        sink.contract(0)
    write(sink, numbers(), 3)
    assert pq.read_table(path) == sink.source().changes(None).snapshot == numbers()


def test_its_source_follows_it_and_keeps_the_file_that_it_found(path):
    sink = ll.ParquetSink(path)
    source = sink.source()
    with pytest.raises(ll.MissingSourceAsset):
        source.changes(None)
    write(sink, numbers(1), 1)
    first, table_id = source.changes(None), source.table_id
    write(sink, numbers(2, 3), 2)
    second = source.changes(first.end)
    assert (first.snapshot, second.snapshot, source.table_id) == (numbers(1), numbers(2, 3), table_id)
    assert source.changes(second.end).snapshot is None
    path.unlink()
    write(sink, numbers(4), 3)
    assert source.table_id != table_id


@pytest.mark.parametrize("other", ["parquet", "text", "empty", "sink"])
def test_another_writers_file_is_replaced_only_if_told_to(tmp_path, other):
    path = tmp_path / "view.parquet"
    if other == "sink":
        ll.ParquetSink(path).write(ll.SinkChange(table=numbers(9), replace=True, contract=contract(1, "another")))
    elif other == "parquet":
        pq.write_table(numbers(9), path)
    else:
        path.write_text("my notes, which are not Parquet" * (other == "text"))
    before = path.read_bytes()
    with pytest.raises(ll.InvalidInputError, match="was written by"):
        write(ll.ParquetSink(path), numbers(1), 1)
    assert path.read_bytes() == before
    write(ll.ParquetSink(path, take_over=True), numbers(1), 1)
    assert pq.read_table(path) == numbers(1)


def test_a_second_writer_is_refused_while_the_first_is_at_work(path):
    refusals = []

    def rows():
        if path.with_name(".view.parquet.new").exists():
            with pytest.raises(ll.ConcurrentWriteError) as caught:
                write(ll.ParquetSink(path), numbers(2), 2)
            refusals.append(caught)
        return numbers(1)

    ll.ParquetSink(path).write(ll.SinkChange(numbers(1), table=rows, contract=contract(1)))
    assert (len(refusals), pq.read_table(path)) == (1, numbers(1))


def test_a_write_that_fails_or_is_killed_leaves_the_old_file(path):
    sink = ll.ParquetSink(path)
    write(sink, numbers(1), 1)
    code = """if True:
        import io, os, sys, pyarrow as pa, pyarrow.csv, lakelet as ll
        def batches():
            yield from rows.to_batches() * 300
            os._exit(9) if sys.argv[2] == "kill" else sys.exit(9)
        sink, rows = ll.ParquetSink(sys.argv[1]), pa.csv.read_csv(io.BytesIO(b"n" + b"\\n2" * 1000))
        table = lambda: pa.RecordBatchReader.from_batches(rows.schema, batches())
        sink.write(ll.SinkChange(rows, None, table, False, sink.contract(), sink.contract()))
    """
    for how, files in [("fail", 1), ("kill", 2)]:
        assert subprocess.run([sys.executable, "-c", code, path, how]).returncode == 9
        assert (pq.read_table(path), sink.contract(), len(os.listdir(path.parent))) == (numbers(1), contract(1), files)
    write(sink, numbers(3), 2)
    assert (pq.read_table(path), os.listdir(path.parent)) == (numbers(3), [path.name])


def test_racing_processes_lose_no_write(path):
    code = """if True:
        import io, sys, time, pyarrow.csv, lakelet as ll
        sink, done = ll.ParquetSink(sys.argv[1]), 0
        while done < 15:
            held = sink.contract()
            count = held.epoch["t"] + 1 if held else 1
            contract = ll.Contract({"t": count}, "plan")
            rows = pyarrow.csv.read_csv(io.BytesIO(b"n\\n%d\\n" % count))
            try:
                sink.write(ll.SinkChange(table=rows, replace=True, contract=contract, expected=held))
                done += 1
            except ll.ConcurrentWriteError:
                time.sleep(0.01)
    """
    writers = [subprocess.Popen([sys.executable, "-c", code, path]) for _ in range(3)]
    assert [writer.wait() for writer in writers] == [0, 0, 0]
    assert (pq.read_table(path), ll.ParquetSink(path).contract().epoch) == (numbers(45), {"t": 45})


def test_no_value_is_lost(path, lake):
    huge = "99999999999999999999999999999999999999::HUGEINT"
    query = f"""SELECT * REPLACE ({huge} AS hugeint, 7::UHUGEINT AS uhugeint, INTERVAL '1 month 1 us' AS interval),
        [-{huge}] AS nested FROM test_all_types()"""
    rows = lake.sql(query).to_arrow()
    sink = ll.ParquetSink(path)
    write(sink, rows, 1)
    stored = sink.source().changes(None).snapshot
    assert rows_of(lake.sql("FROM t", tables={"t": stored})) == rows_of(lake.sql("FROM t", tables={"t": rows}))
    assert pq.read_table(path, columns=["hugeint"])["hugeint"][0].as_py() == Decimal("9" * 38)
    write(sink, pa.table({"x": [0.0, -0.0] * 500}), 2)
    assert str(pq.read_table(path)["x"].to_pylist()[:2]) == "[0.0, -0.0]"


@pytest.mark.parametrize("value", [f"{2**127 - 1}::HUGEINT", f"{10**38}::UHUGEINT", f"[{2**128 - 1}::UHUGEINT]"])
def test_an_integer_of_39_digits_in_its_own_arrow_type_is_refused(path, value):
    with duckdb.connect(config={"arrow_lossless_conversion": True}) as connection:
        rows = connection.sql(f"SELECT {value} AS x").to_arrow_table()
    with pytest.raises(ll.LakeletError, match="column x has an integer of 39 digits"):
        write(ll.ParquetSink(path), rows, 1)
    assert not path.exists()


@pytest.mark.parametrize("where", ["s3://bucket", "s3://bucket/folder/", "."])
def test_it_cannot_be_a_folder(where):
    with pytest.raises(ll.LakeletError, match="a Parquet sink is"):
        ll.ParquetSink(where)
