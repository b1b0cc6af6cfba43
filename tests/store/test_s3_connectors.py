"""Sources and sinks on S3, for a lake that is anywhere."""

import json
import subprocess

import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from deltalake import DeltaTable, write_deltalake

import lakelet as ll
from harness.delta_tables import read_by_deltalake
from harness.s3.server import s3_server
from harness.tuples import tuples
from scratch_project import COMMAND, encode


@pytest.fixture
def server():
    return s3_server()


@pytest.fixture
def folder(server):
    return server.new_folder()


@pytest.fixture
def lake(server, tmp_path):
    """Only its options lead to the server."""
    with ll.open(tmp_path / "lake", storage_options=server.options()) as opened:
        yield opened


def rows(lake, query="SELECT n FROM t"):
    return sorted(tuples(lake.sql(query)))


@pytest.mark.parametrize("extension", ["csv", "csv.gz", "jsonl", "parquet"])
def test_files_that_arrive_change_and_go(lake, server, folder, extension):
    def write(name, *numbers):
        server.write(f"{folder}/{name}.{extension}", encode([{"n": n} for n in numbers], extension))

    write("a", 1, 2)
    lake.add_source("t", ll.FileSource(folder))
    write("deep/er/b c+%41", 3)
    assert lake.refresh().sources["t"].new_files == [f"{folder}/deep/er/b c+%41.{extension}"]
    write("a", 1, 4)
    lake.refresh()
    assert rows(lake) == [(1,), (3,), (4,)]
    server.delete(f"{folder}/a.{extension}")
    lake.refresh()
    assert rows(lake) == [(3,)]


@pytest.mark.parametrize(
    ("path", "expected"),
    [
        ("", [1, 2, 3]),
        ("/a.csv", [1]),
        ("/*.csv", [1]),
        ("/**/b.csv", [2]),
        ("/year=*/?.csv", [2, 3]),
        ("/year=2/", [3]),
    ],
)
def test_a_file_a_folder_or_a_glob(lake, server, folder, path, expected):
    for number, name in enumerate(["a.csv", "year=1/b.csv", "year=2/c.csv", ".hidden.csv", "_temporary/d.csv"], 1):
        server.write(f"{folder}/{name}", f"n\n{number}\n")
    lake.add_source("t", ll.FileSource(folder + path))
    assert rows(lake) == [(number,) for number in expected]


def test_a_prefix_with_no_objects_is_no_empty_source(lake, folder):
    with pytest.raises(ll.NotFoundError, match=f"there is no file or folder {folder}"):
        lake.add_source("t", ll.FileSource(folder))


@pytest.mark.parametrize(("settings", "left"), [({"allow_empty": True}, []), ({"on_remove": "keep"}, [(1,)])])
def test_a_prefix_may_lose_its_last_object_if_the_source_allows_for_that(lake, server, folder, settings, left):
    server.write(f"{folder}/a.csv", "n\n1\n")
    lake.add_source("t", ll.FileSource(folder, **settings))
    server.delete(f"{folder}/a.csv")
    lake.refresh()
    assert rows(lake) == left
    server.write(f"{folder}/b.csv", "n\n1\n")
    lake.refresh()
    assert rows(lake) == [*left, (1,)]


@pytest.mark.long
def test_a_listing_of_many_pages_and_no_download_of_what_is_unchanged(s3, proxy, folder):
    for number in range(1001):
        s3.write(f"{folder}/{number:04}.{'csv' if number % 500 == 0 else 'csv.tmp'}", f"n\n{number}\n")
    with ll.open(f"{folder}/lake") as lake:
        lake.add_source("t", ll.FileSource(folder))
        proxy.requests.clear()
        lake.refresh()
        assert rows(lake) == [(0,), (500,), (1000,)]
    assert [request.path for request in proxy.requests if request.path.endswith(".csv")] == []


def test_a_file_that_is_replaced_after_the_listing_is_not_taken(s3, proxy, folder, tmp_path):
    def answer(request):
        if request.path.endswith(".csv"):
            s3.write(f"{folder}/a.csv", "n\n2\n")
        return proxy.forward(request)

    s3.write(f"{folder}/a.csv", "n\n1\n")
    proxy.answer = answer
    with ll.open(tmp_path / "lake") as lake, pytest.raises(ll.InvalidInputError, match="changed while"):
        lake.add_source("t", ll.FileSource(folder))


def test_from_delta_to_delta(lake, server, folder):
    options = server.variables() | {"conditional_put": "etag"}
    write_deltalake(f"{folder}/in", pa.table({"n": [1, 2]}), storage_options=options)
    lake.add_source("t", ll.DeltaSource(f"{folder}/in"))
    lake.create_view("v", "SELECT 10 * n AS n FROM t")
    lake.add_sink("v", ll.DeltaSink(f"{folder}/out"))
    lake.refresh()
    write_deltalake(f"{folder}/in", pa.table({"n": [3]}), mode="append", storage_options=options)
    DeltaTable(f"{folder}/in", storage_options=options).delete("n = 1")
    with ll.open(lake.uri, storage_options=server.options()) as reopened:
        assert [write.action for write in reopened.refresh().writes] == ["change"]
    assert sorted(read_by_deltalake(f"{folder}/out", storage_options=options)["n"].to_pylist()) == [20, 30]


def test_another_lake_as_a_source(lake, server, folder):
    with ll.open(folder, storage_options=server.options()) as other:
        other.sql("CREATE TABLE t AS SELECT 1 AS n")
        lake.add_source("t", ll.LakeSource(folder, "t"))
        other.sql("INSERT INTO t VALUES (2)")
    lake.refresh()
    assert rows(lake) == [(1,), (2,)]


def add_parquet_sink(lake, path, **options):
    lake.sql("CREATE TABLE t AS SELECT 1 AS n; CREATE MATERIALIZED VIEW v AS FROM t")
    lake.add_sink("v", ll.ParquetSink(path, **options))


def numbers_in(server, path):
    return sorted(pq.read_table(pa.BufferReader(server.read(path)))["n"].to_pylist())


@pytest.mark.parametrize("there", [b"", b"something else"])
def test_a_parquet_sink_replaces_only_its_own_file_unless_told(lake, server, folder, there):
    path = f"{folder}/v.parquet"
    server.write(path, there)
    add_parquet_sink(lake, path)
    with pytest.raises(ll.InvalidInputError, match="written by something else"):
        lake.refresh()
    lake.remove_sink("v.parquet")
    lake.add_sink("v", ll.ParquetSink(path, take_over=True))
    lake.refresh()
    lake.sql("INSERT INTO t VALUES (2)")
    lake.refresh()
    assert (numbers_in(server, path), server.objects(folder)) == ([1, 2], [path])


@pytest.mark.parametrize("rival", [False, True])
def test_a_parquet_sink_whose_reply_is_lost_or_whose_place_is_taken(s3, proxy, folder, tmp_path, rival):
    path = f"{folder}/v.parquet"

    def answer(request):
        if request.method != "PUT" or not request.path.endswith("v.parquet"):
            return proxy.forward(request)
        proxy.answer = proxy.forward
        s3.write(path, "a rival's") if rival else proxy.forward(request)

    with ll.open(tmp_path / "lake") as lake:
        add_parquet_sink(lake, path)
        lake.refresh()
        lake.sql("INSERT INTO t VALUES (2)")
        proxy.answer = answer
        if rival:
            with pytest.raises(ll.ConcurrentWriteError):
                lake.refresh()
            assert s3.read(path) == b"a rival's"
        else:
            lake.refresh()
            assert numbers_in(s3, path) == [1, 2]


def test_a_project_with_everything_on_s3(s3, folder, tmp_path):
    options = s3.variables() | {"conditional_put": "etag"}
    write_deltalake(f"{folder}/names", pa.table({"n": [1], "name": ["one"]}), storage_options=options)
    s3.write(f"{folder}/numbers/a.csv", "n\n1\n2\n")
    (tmp_path / "models").mkdir()
    (tmp_path / "models/named.sql").write_text("SELECT n FROM numbers JOIN names USING (n)")
    (tmp_path / "lakelet.toml").write_text(f"""
        lake = "{folder}/lake"
        sources.numbers.path = "{folder}/numbers"
        sources.names.path = "{folder}/names"
        sinks.out = {{ view = "named", format = "parquet", path = "{folder}/named.parquet" }}""")
    for action in ("overwrite", "already committed"):
        report = json.loads(subprocess.check_output([COMMAND, "run", tmp_path, "--json"]))
        assert [write["action"] for write in report["writes"]] == [action]
    assert numbers_in(s3, f"{folder}/named.parquet") == [1]
