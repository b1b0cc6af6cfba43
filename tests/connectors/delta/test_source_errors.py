"""Damage and bad addresses give an error, never a shorter table."""

import json

import pyarrow as pa
import pytest
from deltalake import DeltaTable, write_deltalake

import lakelet as ll
from harness.delta_tables import HandWrittenTable, column, log_file, read_whole, trim_log


@pytest.fixture
def table(tmp_path):
    table = HandWrittenTable(tmp_path / "table", column("id", "long"), features=["deletionVectors"])
    table.commit({"add": table.file({"id": [1, 2]}, stats=json.dumps({"numRecords": 2}))})
    return table


def test_a_folder_without_a_log_is_no_table(tmp_path):
    with pytest.raises(ll.MissingSourceAsset, match="no Delta table at"):
        ll.DeltaSource(tmp_path / "absent").changes(None)
    assert list(tmp_path.iterdir()) == []


@pytest.mark.parametrize("make", [ll.DeltaSource, ll.DeltaSink])
@pytest.mark.parametrize(
    "uri",
    ["x://key:hunter2@bucket/t", "x://bucket/t?token=hunter2", "x://key:a/?hunter2@bucket/t", "file://hunter2@h/t"],
)
def test_an_error_about_a_uri_leaves_out_its_credentials(make, uri):
    with pytest.raises(ll.UnsupportedError, match="local folders and S3") as raised:
        make(uri)
    assert "hunter2" not in str(raised.value)


def test_a_file_uri_and_a_relative_path_name_the_same_table(tmp_path, monkeypatch):
    write_deltalake(tmp_path / "plain", pa.table({"id": [1]}))
    (tmp_path / "plain").rename(tmp_path / "a b%41*'")
    monkeypatch.chdir(tmp_path)
    sources = ll.DeltaSource((tmp_path / "a b%41*'").as_uri()), ll.DeltaSource("./a b%41*'/")
    monkeypatch.chdir("/")
    assert [len(source.changes(None).snapshot) for source in sources] == [1, 1]


@pytest.mark.parametrize("path", ["../other.parquet", "/other.parquet", "x://key:hunter2@bucket/other.parquet"])
def test_a_file_outside_the_folder_is_refused(table, path):
    table.commit({"add": table.file({"id": [3]}, path=path)})
    with pytest.raises(ll.UnsupportedError, match="outside its folder") as raised:
        read_whole(table.path)
    assert "hunter2" not in str(raised.value)


@pytest.mark.parametrize("missing", [[2], [2, 3]])
def test_a_gap_in_the_log(table, missing):
    source = ll.DeltaSource(table.path)
    source.changes(None)
    for value in range(3):
        table.commit({"add": table.file({"id": [value]})})
    for version in missing:
        log_file(table.path, version).unlink()
    for reader in (source, ll.DeltaSource(table.path)):
        with pytest.raises(ll.CorruptDataError, match=f"gap: .*0{missing[-1]}.json is missing"):
            reader.changes(1)


@pytest.mark.parametrize("text", ["", '{"add": {"path": "a.parq', '{"add": {"size": 1}}', "[]", "{}\0\0\0"])
def test_a_damaged_commit(table, text):
    log_file(table.path, 1).write_text(text)
    with pytest.raises(ll.CorruptDataError, match=r"01\.json is damaged"):
        read_whole(table.path)


def test_a_missing_cut_or_swapped_data_file(table):
    [file] = table.path.glob("*.parquet")
    file.write_bytes(file.read_bytes()[:-20])
    with pytest.raises(ll.CorruptDataError, match=f"{file.name} is damaged"):
        read_whole(table.path)
    (table.path / table.file({"id": [1]})["path"]).rename(file)
    with pytest.raises(ll.CorruptDataError, match="has 1 rows, and the log says 2"):
        read_whole(table.path)
    file.unlink()
    for since in (None, 0):
        with pytest.raises(ll.CorruptDataError, match=f"{file.name} is missing"):
            ll.DeltaSource(table.path).changes(since)


@pytest.mark.parametrize("values", [["3"], [3.5], [[3]], pa.array([2**63], pa.uint64())])
def test_a_file_whose_type_is_not_the_tables(table, values):
    table.commit({"add": table.file({"id": values})})
    with pytest.raises(ll.CorruptDataError, match=r"stores id as .* the table's BIGINT"):
        read_whole(table.path)


def test_a_damaged_deletion_vector(table):
    table.commit({"add": table.without(table.file({"id": [3, 4, 5]}), [1])})
    [vector] = table.path.glob("*.bin")
    whole = vector.read_bytes()
    vector.write_bytes(whole[:-6] + b"\2" + whole[-5:])
    with pytest.raises(ll.CorruptDataError, match="checksum"):
        read_whole(table.path)
    vector.write_bytes(whole)
    table.commit({"add": table.without(table.file({"id": [6]}), [1])})
    with pytest.raises(ll.CorruptDataError, match="past its end"):
        read_whole(table.path)


def test_a_damaged_checkpoint_is_passed_over_only_while_the_commits_are_there(tmp_path):
    for value in range(3):
        write_deltalake(tmp_path, pa.table({"id": [value]}), mode="append")
    DeltaTable(tmp_path).create_checkpoint()
    log_file(tmp_path, 2, "checkpoint.parquet").write_bytes(b"PAR1 and no more of it")
    assert len(read_whole(tmp_path)) == 3
    trim_log(tmp_path)
    with pytest.raises(ll.CorruptDataError, match=r"checkpoint\.parquet is damaged"):
        read_whole(tmp_path)


DEEP = "[" * 200_000 + "]" * 200_000


@pytest.mark.parametrize("place", ["action", "schema"])
def test_json_that_is_too_deep_is_refused(table, place):
    action = table.metadata(column("id", "long"))
    if place == "schema":
        action["metaData"]["schemaString"] = f'{{"type": "struct", "fields": [{{"name": "id", "type": {DEEP}}}]}}'
    else:
        action["metaData"]["extra"] = "deep"
    log_file(table.path, 2).write_text(json.dumps(action).replace('"deep"', DEEP))
    with pytest.raises(ll.LimitError, match="JSON of over 1000 levels"):
        ll.DeltaSource(table.path).changes(None)


def test_deep_statistics_and_brackets_in_text_do_no_harm(table):
    statistics = f'{{"numRecords": 1, "minValues": {{"id": {DEEP}}}}}'
    table.commit({"commitInfo": {"note": '"' + "[" * 2000}}, {"add": table.file({"id": [3]}, stats=statistics)})
    assert sorted(read_whole(table.path)["id"].to_pylist()) == [1, 2, 3]
