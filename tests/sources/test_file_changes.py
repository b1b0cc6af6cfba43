"""A source follows its files, and its views do work in proportion to the change."""

import os
import shutil
import threading

import pytest

import lakelet as ll

FORMATS = ["csv", "tsv", "csv.gz", "json", "jsonl", "jsonl.gz", "parquet"]
TOTALS = "SELECT region, sum(amount) AS total FROM t GROUP BY region"


def orders(first, count):
    return [{"id": i, "region": f"r{i % 3}", "amount": i} for i in range(first, first + count)]


def summary(source):
    return [source[field] for field in ("inserted", "deleted", "new_files", "edited_files", "removed_files")]


@pytest.mark.parametrize("extension", FORMATS)
def test_new_edited_renamed_touched_and_removed_files(project, extension):
    a, b, c = (f"data/{name}.{extension}" for name in "abc")
    project.configure('pk = ["id"]')
    project.write("models/totals.sql", TOTALS)
    project.write(a, orders(0, 5))
    assert summary(project.pull()) == [5, 0, [a], [], []]

    project.write(b, orders(5, 3))
    assert summary(project.pull()) == [3, 0, [b], [], []]

    project.write(a, [*orders(0, 4), {"id": 4, "region": "r1", "amount": 100}])
    assert summary(project.pull()) == [1, 1, [], [a], []]

    project.rename(b, c)
    assert summary(project.pull()) == [3, 3, [c], [], [b]]
    assert project.rows("SELECT _file, count(*) FROM t GROUP BY ALL ORDER BY ALL") == [(a, 5), (c, 3)]

    version = project.version
    os.utime(project.folder / a, (1, 1))
    assert summary(project.pull()) == [0, 0, [], [], []]
    assert project.version == version

    project.remove(c)
    assert summary(project.pull()) == [0, 3, [], [], [c]]
    assert project.rows("FROM totals ORDER BY ALL") == [("r0", 3), ("r1", 101), ("r2", 2)]


@pytest.mark.parametrize("extension", ["csv", "jsonl", "parquet"])
def test_one_edited_line_of_a_big_file_costs_a_view_a_few_rows(project, extension):
    rows = orders(0, 40_000)
    project.write("models/totals.sql", TOTALS)
    project.write(f"data/a.{extension}", rows)
    project.write(f"data/b.{extension}", orders(40_000, 10))
    project.run()
    rows[31_000]["amount"] += 1
    project.write(f"data/a.{extension}", rows)
    report = project.run()
    assert (report["sources"]["t"]["inserted"], report["sources"]["t"]["deleted"]) == (1, 1)
    assert report["views"]["totals"]["mode"] == "incremental"
    assert report["views"]["totals"]["rows_read"] < 20
    assert project.rows("SELECT sum(total) FROM totals") == [(sum(range(40_010)) + 1,)]


def test_a_new_file_keeps_its_order_and_file_stays_hidden(project):
    project.write("data/a.csv", "n\n3\n1\n2\n")
    project.run()
    assert project.rows("FROM t") == [(3,), (1,), (2,)]


def test_equal_rows_count_once_each(project):
    project.write("data/a.csv", "n\n1\n1\n1\n")
    project.write("data/b.csv", "n\n1\n")
    project.run()
    project.write("data/a.csv", "n\n1\n1\n")
    assert summary(project.pull())[:2] == [0, 1]
    assert project.rows("SELECT _file, count(*) FROM t GROUP BY ALL ORDER BY ALL") == [
        ("data/a.csv", 2),
        ("data/b.csv", 1),
    ]


def test_an_edit_that_keeps_size_and_modification_time_is_seen(project):
    file = project.folder / "data/a.csv"
    for value in range(1, 6):
        project.write("data/a.csv", f"n\n{value}\n")
        os.utime(file, (1000, 1000))
        project.run()
        assert project.rows() == [(value,)]


def test_a_commit_holds_only_the_files_that_changed(project):
    for number in range(400):
        project.write(f"data/{number:03}.csv", f"n\n{number}\n")
    project.run()
    with project.open() as lake:
        written = []
        for number in range(400, 403):
            project.write(f"data/{number}.csv", f"n\n{number}\n")
            before = lake.store_counts().bytes_written
            lake.refresh()
            written.append(lake.store_counts().bytes_written - before)
    assert min(written) < 400 * 16


def test_a_key_moves_between_files_in_one_run(project):
    project.configure('pk = ["id"]')
    project.write("data/a.csv", "id\n1\n2\n")
    project.write("data/b.csv", "id\n3\n")
    project.run()
    project.write("data/a.csv", "id\n3\n")
    project.write("data/b.csv", "id\n1\n")
    project.write("data/c.csv", "id\n2\n")
    project.run()
    assert project.rows("SELECT id, _file FROM t ORDER BY id") == [
        (1, "data/b.csv"),
        (2, "data/c.csv"),
        (3, "data/a.csv"),
    ]


def test_a_duplicate_key_is_named_with_both_places(project):
    project.configure('pk = ["day", "id"]')
    project.write("data/a.csv", "id,day\n1,mon\n2,mon\n1,mon\n")
    project.fails("data/a.csv, line 4", "(day, id) = ('mon', 1)", "data/a.csv, line 2")
    project.write("data/a.csv", "id,day\n1,mon\n2,mon\n")
    project.run()
    project.write("data/b.parquet", [{"id": 3, "day": "mon"}, {"id": 2, "day": "mon"}])
    project.fails("data/b.parquet, row 2", "('mon', 2)", "data/a.csv")


@pytest.mark.parametrize(
    ("name", "content", "place"),
    [
        ("b.csv", "id,x\n2,a\n,b\n", "b.csv, line 3"),
        ("b.jsonl", '{"id": 2}\n{"x": "b"}\n', "b.jsonl, line 2"),
        ("b.parquet", [{"id": 2}, {"id": None}], "b.parquet, row 2"),
    ],
)
def test_a_null_key_is_named_with_its_place(project, name, content, place):
    project.configure('pk = "id"')
    project.write("data/a.csv", "id,x\n1,a\n")
    project.run()
    project.write(f"data/{name}", content)
    project.fails(place, "column id is NULL")


def test_kept_rows_outlive_their_file(project):
    project.configure('on_remove = "keep"')
    project.write("data/a.csv", "n,old\n1,x\n")
    project.write("data/b.csv", "n\n2\n")
    project.run()
    project.remove("data/a.csv")
    project.rename("data/b.csv", "data/c.csv")
    assert project.pull()["removed_files"] == ["data/a.csv", "data/b.csv"]
    assert project.pull("--full")["removed_files"] == []
    assert project.rows() == [(1, "x"), (2, None)]

    project.write("data/d.csv", "n,new\n2.5,y\n")
    project.run()
    assert project.rows() == [(1, "x", None), (2, None, None), (2.5, None, "y")]

    project.write("data/a.csv", "n\n7\n")
    project.remove("data/d.csv")
    project.run()
    assert project.rows("SELECT n FROM t ORDER BY n") == [(2,), (2.5,), (7,)]
    project.configure()
    project.run("--allow-drop")
    assert project.rows("SELECT n FROM t ORDER BY n") == [(2,), (7,)]


def test_changed_settings_read_the_files_again(project):
    project.write("data/a.csv", "name\nNA\nAda\n")
    project.run()
    project.configure('null_values = ["NA"]')
    source = project.pull()
    assert summary(source) == [1, 1, [], [], []]
    assert "settings changed" in source["notices"][0]
    assert project.rows() == [("Ada",), (None,)]


def test_refresh_pulls_a_remembered_source(project):
    project.configure('null_values = ["NA"]')
    project.write("models/total.sql", "SELECT sum(n) AS total FROM t")
    project.write("data/a.csv", "n\n1\n")
    project.run()
    project.write("data/b.csv", "n\nNA\n2\n")
    with project.open() as lake:
        assert lake.refresh().sources["t"].inserted == 2
        assert lake.sql("FROM total").records() == [{"total": 3}]
    version = project.version
    assert project.run()["version"] == version


@pytest.mark.parametrize("relocate", [shutil.move, shutil.copytree])
def test_a_moved_or_copied_project_changes_no_row(project, relocate):
    project.write("data/a.csv", "n\n1\n")
    project.run()
    project.folder = relocate(project.folder, project.folder.with_name("elsewhere"))
    with project.open() as lake, pytest.raises(ll.InvalidInputError, match="has moved"):
        lake.refresh()
    assert summary(project.pull()) == [0, 0, [], [], []]
    project.write("data/b.csv", "n\n2\n")
    with project.open() as lake:
        assert lake.refresh().sources["t"].inserted == 1


@pytest.mark.parametrize("path", ["data", "data/*.csv", "data/a.csv"])
def test_a_vanished_root_deletes_nothing(project, path):
    project.configure(path=path)
    project.write("data/a.csv", "n\n1\n")
    project.run()
    project.rename("data", "away")
    project.fails("lakelet.toml, line 2", "there is no file or folder data")
    with project.open() as lake, pytest.raises(ll.NotFoundError, match="data"):
        lake.refresh()
    assert project.rows() == [(1,)]


def test_a_file_that_is_being_rewritten_is_never_taken_in_half(project):
    rows = 300_000
    project.configure("read_open_files = true")
    project.write("data/a.csv", "n\n" + "1\n" * rows)
    project.run()
    done = threading.Event()

    def flip_both_ends():
        with open(project.folder / "data/a.csv", "r+b", buffering=0) as file:
            step = 0
            while not done.is_set():
                step += 1
                for offset in (2, 2 * rows):
                    os.pwrite(file.fileno(), str(step % 9 + 1).encode(), offset)

    writer = threading.Thread(target=flip_both_ends)
    writer.start()
    try:
        outcomes = [project.attempt() for _ in range(5)]
    finally:
        done.set()
        writer.join()
    refused = [outcome for outcome in outcomes if outcome.returncode != 0]
    assert refused
    assert all("data/a.csv changed while it was being read" in outcome.stderr for outcome in refused)
    project.run()
    values = (project.folder / "data/a.csv").read_text().split()[1:]
    assert project.rows("SELECT count(*), sum(n) FROM t") == [(rows, sum(map(int, values)))]
