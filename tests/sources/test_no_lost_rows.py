"""An accident with a source's files or settings deletes no row unless its user has allowed that."""

import gzip
import os
import shutil

import deltalake
import pyarrow as pa
import pytest

import lakelet as ll
from harness.steps import table_of

KEEP = 'on_remove = "keep"\n'
LATEST = 'mode = "latest"\n'
BLANK_FILES = {
    "empty": ("csv", b""),
    "line ends": ("csv", b"\r\n\r\n"),
    "byte-order mark": ("csv", b"\xef\xbb\xbf"),
    "archive": ("csv.gz", gzip.compress(b"")),
    "json": ("json", b" \n"),
    "null": ("json", b"null"),
    "parquet": ("parquet", b""),
}
blank_files = pytest.mark.parametrize(("extension", "content"), BLANK_FILES.values(), ids=BLANK_FILES)


@blank_files
def test_a_newest_dump_without_a_header_needs_allow_empty(project, extension, content):
    project.configure(LATEST)
    project.write("data/1.csv", "id\n1\n")
    project.run()
    project.write(f"data/2.{extension}", content)
    project.fails(f"data/2.{extension} has not even its header", "allow_empty = true in [sources.t]")
    assert project.attempt("--full", "--allow-drop").returncode == 1
    assert project.rows() == [(1,)]
    project.configure(LATEST + "allow_empty = true")
    assert (project.pull()["deleted"], project.rows()) == (1, [])


def test_an_error_message_is_no_header(project):
    project.configure(LATEST)
    project.write("data/1.csv", "id\n1\n")
    project.run()
    project.write("data/2.csv", "Service Unavailable\n")
    project.fails("data/2.csv", "allow_empty")


@pytest.mark.parametrize(("name", "content"), [("2.csv", "id\n"), ("2.json", "[]")])
def test_a_dump_with_only_a_header_is_an_empty_table(project, name, content):
    project.configure(LATEST)
    project.write("data/1.csv", "id\n1\n")
    project.run()
    project.write(f"data/{name}", content)
    project.run()
    assert (project.rows(), project.types()) == ([], {"id": "BIGINT"})
    project.write("data/3.csv", "")
    project.run()


@pytest.mark.parametrize("mode", ["", LATEST, 'mode = "upsert"\npk = "id"\n'])
def test_finding_no_file_needs_allow_empty(project, mode):
    project.configure(mode)
    project.write("data/a.csv", "id\n1\n")
    project.run()
    project.configure(mode, path="data/*.json")
    project.fails("no file to read in data/*.json", "allow_empty")
    project.configure(mode)
    project.write("data/a.csv", "")
    project.fails("data/a.csv", "allow_empty")
    project.remove("data/a.csv")
    project.fails("lakelet.toml, line 2", "no file to read in data", "allow_empty")
    project.configure(mode + "allow_empty = true")
    project.run()
    project.run("--full")
    assert (project.rows(), project.types()) == ([], {"id": "BIGINT"})


@pytest.mark.parametrize("full", [False, True])
def test_a_lake_remembers_allow_empty(lake, tmp_path, full):
    (tmp_path / "a.csv").write_text("id\n1\n")
    lake.add_source("t", ll.FileSource(tmp_path / "*.csv", allow_empty=True))
    lake.add_source("u", ll.FileSource(tmp_path / "*.csv"))
    (tmp_path / "a.csv").unlink()
    with pytest.raises(ll.InvalidInputError, match=r"(?s)u would lose all its rows.*allow_empty = True"):
        lake.refresh(full=full)
    assert table_of(lake) == [(1,)]
    lake.remove_source("u")
    lake.refresh(full=full)
    assert table_of(lake) == []


@blank_files
@pytest.mark.parametrize("mode", ["", LATEST])
def test_kept_rows_outlast_blank_files(project, mode, extension, content):
    project.configure(mode + KEEP)
    project.write(f"data/1.{extension}", [{"id": 1}])
    project.run()
    project.write(f"data/1.{extension}", content)
    project.write(f"data/2.{extension}", content)
    assert "is passed over" in project.pull()["notices"][0]
    assert project.rows() == [(1,)]
    project.write(f"data/1.{extension}", [{"id": 5}])
    project.run()
    assert project.rows() == [(5,)]


@pytest.fixture
def archive(project):
    """The row with the id 1 is only in the lake."""
    project.configure(KEEP)
    project.write("data/1.csv", "id,day\n1,mon\n")
    project.run()
    project.remove("data/1.csv")
    project.write("data/2.csv", "id,day\n2,mon\n")
    return project


def become_delta(project):
    deltalake.write_deltalake(project.folder / "delta", pa.table({"id": [7]}))
    project.configure(path="delta")


def become_model(project):
    project.write("lakelet.toml", "")
    project.write("models/t.sql", "SELECT 7 AS id")


RESETS = {
    "removed": lambda project: project.write("lakelet.toml", ""),
    "renamed": lambda project: project.write("lakelet.toml", '[sources.u]\npath = "data"\n' + KEEP),
    "model": become_model,
    "delta": become_delta,
    "on_remove": lambda project: project.configure(),
    "latest": lambda project: project.configure(KEEP + LATEST),
    "upsert": lambda project: project.configure(KEEP + 'mode = "upsert"\npk = "day"'),
}


@pytest.mark.parametrize("has_noticed", [False, True])
@pytest.mark.parametrize("reset", RESETS.values(), ids=RESETS)
def test_losing_archived_rows_needs_allow_drop(archive, reset, has_noticed):
    if has_noticed:
        archive.run()
    reset(archive)
    archive.fails("the source t holds rows that its files no longer have, from data/1.csv", "--allow-drop")
    assert archive.attempt("--full").returncode == 1
    assert archive.rows("SELECT day FROM t WHERE id = 1") == [("mon",)]
    archive.run("--allow-drop")
    with archive.open() as lake:
        assert all(row[0] != 1 for name in [*lake.tables(), *lake.views()] for row in table_of(lake, name))


@pytest.mark.parametrize("reset", RESETS.values(), ids=RESETS)
def test_a_source_whose_files_have_all_its_rows_goes_unasked(archive, reset):
    archive.write("data/1.csv", "id,day\n1,mon\n")
    archive.run()
    archive.rename("data/1.csv", "data/0.csv")
    reset(archive)
    archive.run()


@pytest.mark.parametrize(
    ("settings", "path"),
    [
        ('pk = "id"', "data"),
        ('mode = "upsert"\npk = "id"', "data"),
        ('types = { id = "INTEGER" }', "data"),
        ('pk = "id"\ntypes = { id = "INTEGER" }', "data"),
        ('null_values = ["none"]', "data"),
        ("", "data/2.csv"),
    ],
)
def test_other_settings_and_a_full_run_keep_archived_rows(archive, settings, path):
    archive.run()
    archive.configure(KEEP + settings, path=path)
    for options in [(), ("--full",)]:
        archive.run(*options)
        assert archive.rows() == [(1, "mon"), (2, "mon")]


def test_archived_rows_follow_a_table_that_is_renamed_with_its_source(archive):
    RESETS["renamed"](archive)
    with archive.open() as lake:
        lake.sql("ALTER TABLE t RENAME TO u")
    archive.run()
    assert archive.rows("SELECT id FROM u ORDER BY id") == [(1,), (2,)]


def test_a_source_whose_folder_is_gone_is_not_dropped_unasked(project):
    project.write("data/a.csv", "id\n1\n")
    project.run()
    shutil.rmtree(project.folder / "data")
    project.write("lakelet.toml", "")
    project.fails("data/a.csv", "--allow-drop")
    assert project.run("--allow-drop")["dropped"] == ["t"]


@pytest.mark.parametrize("other", [ll.FileSource, lambda _: ll.StaticSource([{"id": 7}])], ids=["files", "static"])
def test_adding_a_source_again_keeps_archived_rows(lake, tmp_path, other):
    for number in (1, 2):
        (tmp_path / f"{number}.csv").write_text(f"id\n{number}\n")
    lake.add_source("t", ll.FileSource(tmp_path / "*.csv", on_remove="keep"))
    (tmp_path / "1.csv").unlink()
    with pytest.raises(ll.InvalidInputError, match=r"(?s)1\.csv.*remove_source"):
        lake.add_source("t", other(tmp_path / "*.csv"))
    lake.refresh(full=True)
    assert table_of(lake) == [(1,), (2,)]
    lake.remove_source("t")
    lake.add_source("t", other(tmp_path / "*.csv"))
    assert len(table_of(lake)) == 1


@pytest.mark.parametrize("copy", [shutil.copyfile, shutil.copy2])
def test_a_new_file_that_equals_a_removed_one_is_no_rename(project, copy):
    project.configure(KEEP)
    project.write("data/monday.csv", "sold\n3\n")
    project.run()
    copy(project.folder / "data/monday.csv", project.folder / "data/tuesday.csv")
    project.remove("data/monday.csv")
    assert "equals the removed data/monday.csv" in project.pull()["notices"][0]
    assert project.rows("SELECT sold, _file[6:8] FROM t ORDER BY ALL") == [(3, "mon"), (3, "tue")]


def test_a_kept_file_that_is_renamed_counts_once(project):
    project.configure(KEEP)
    project.write("data/a.csv", "n\n1\n")
    project.run()
    os.utime(project.folder / "data/a.csv", (5, 5))
    project.run()
    for old, new in [("data/a.csv", "data/b.csv"), ("data/b.csv", "away.csv"), ("away.csv", "data/c.csv")]:
        project.rename(old, new)
        project.run()
    assert project.rows("SELECT n, _file FROM t") == [(1, "data/c.csv")]


@pytest.mark.parametrize("mode", ["", LATEST])
def test_kept_files_that_move_with_their_path_count_once(project, mode):
    project.configure(mode + KEEP)
    project.write("data/a.csv", "n\n1\n")
    project.run()
    project.write("bucket/a.csv", "n\n1\n")
    shutil.rmtree(project.folder / "data")
    project.configure(mode + KEEP, path="bucket")
    project.run()
    assert project.rows("SELECT n, _file FROM t") == [(1, "bucket/a.csv")]
