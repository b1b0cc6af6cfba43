"""A source whose columns change keeps its table, its row ids and its history."""

import random
from collections import Counter

import pytest

import lakelet as ll
from harness.connectors import Feed
from harness.repetition import first_few
from harness.scripts.configurations import PARQUET, TINY
from harness.steps import read, table_of

IDS = "SELECT id, _row_id FROM t WHERE id BETWEEN 1 AND 2999 ORDER BY id"
MODES = {
    "union": ("", "a"),
    "union with a key": ('pk = "id"', "a"),
    "latest": ('mode = "latest"', "b"),
    "upsert": ('mode = "upsert"\npk = "id"', "b"),
}


def test_a_new_file_brings_a_column(project):
    project.configure('pk = ["id"]')
    project.write("models/total.sql", "SELECT sum(a) AS s FROM t")
    project.write("models/everything.sql", "FROM t")
    project.write("data/1.csv", "id,a\n1,1\n")
    project.run()
    project.write("data/2.csv", "id,a,b\n2,2,x\n")
    report = project.run()
    assert (report["sources"]["t"]["deleted"], report["sources"]["t"]["notices"]) == (0, ["column b is new"])
    assert report["views"]["total"]["mode"] == "incremental"
    assert project.rows("SELECT id FROM table_changes('t', 1)") == [(2,)]
    assert project.rows("FROM everything ORDER BY id") == [(1, 1, None), (2, 2, "x")]
    assert project.rows("FROM t AT (VERSION => 1)") == [(1, 1)]


@pytest.mark.parametrize("was_blank", [False, True])
@pytest.mark.parametrize(("settings", "name"), MODES.values(), ids=MODES)
def test_rows_that_come_again_with_a_new_column_keep_their_ids(project, settings, name, was_blank):
    project.configure(settings)
    project.write("models/total.sql", "SELECT sum(a) AS s FROM t")
    blank = {"b": "NA"} if was_blank else {}
    project.write("data/a.csv", [{"id": i, "a": 1} | blank for i in range(3000)])
    project.run()
    ids = project.rows(IDS)
    project.write(f"data/{name}.csv", [{"id": i, "b": -i, "a": 1 if i else 5} for i in range(3001)])
    total = project.run()["views"]["total"]
    assert (total["mode"], total["rows_read"] < 10) == ("incremental", True)
    assert project.rows(IDS) == ids
    assert project.rows("SELECT count(*), s FROM t, total WHERE b = -id GROUP BY s") == [(3001, 3005)]
    with project.open() as lake:
        assert lake.check() == []


def test_equal_rows_get_their_own_new_values(project):
    project.write("data/a.csv", "n\n1\n1\n1\n2\n2\n")
    project.run()
    project.write("data/a.csv", "n,b\n1,x\n1,x\n1,\n1,y\n2,z\n")
    source = project.pull()
    assert (source["inserted"], source["deleted"]) == (1, 1)
    assert project.rows() == [(1, "x"), (1, "x"), (1, "y"), (1, None), (2, "z")]


@pytest.mark.parametrize(
    ("first", "later", "stored"),
    [
        (1, 1.5, "1.0"),
        ("2024-01-01", "2024-01-01 08:00:00", "2024-01-01 00:00:00"),
        ({"p": 1}, {"q": 2}, "{'p': 1, 'q': NULL}"),
        (None, 5, None),
    ],
)
def test_a_column_that_widens_costs_other_views_nothing(project, first, later, stored):
    project.write("models/total.sql", "SELECT sum(id) AS s FROM t")
    project.write("data/a.jsonl", [{"id": i, "x": first} for i in range(3000)])
    project.run()
    ids = project.rows(IDS)
    project.write("data/b.jsonl", [{"id": -1, "x": later}])
    report = project.run()
    total = report["views"]["total"]
    assert (report["sources"]["t"]["deleted"], total["mode"], total["rows_read"] < 10) == (0, "incremental", True)
    assert project.rows(IDS) == ids
    assert project.rows("SELECT DISTINCT x::VARCHAR FROM t WHERE id >= 0") == [(stored,)]


def test_numbers_that_become_text_are_spelled_as_in_their_files(project):
    project.write("data/a.csv", "id,zip\n1,90210\n2,12.0\n3,NA\n")
    project.run()
    project.write("data/b.csv", "id,zip\n4,01234\n")
    project.configure('types = { zip = "VARCHAR" }')
    assert project.pull()["deleted"] == 2
    assert project.rows() == [(1, "90210"), (2, "12.0"), (3, "NA"), (4, "01234")]


@pytest.mark.parametrize(
    ("before", "after", "content", "rows"),
    [
        ('pk = "id"', 'pk = "id"', "id,x\n007,a\n", [("007", "a"), ("1", "1,5")]),
        ("", 'types = { x = "DOUBLE" }\ndecimal = ","', "id,x\n2,2\n", [(1, 1.5), (2, 2.0)]),
    ],
    ids=["key", "stored text"],
)
def test_a_type_that_the_table_cannot_take_builds_it_again(project, before, after, content, rows):
    project.configure(before + '\ntypes = { x = "VARCHAR" }')
    project.write("data/a.csv", 'id,x\n1,"1,5"\n')
    project.run()
    project.configure(after if "types" in after else after + '\ntypes = { x = "VARCHAR" }')
    project.write("data/b.csv", content)
    assert any("built again" in notice for notice in project.pull()["notices"])
    assert project.rows() == rows


def test_a_view_of_all_columns_follows_when_it_is_next_refreshed(project):
    project.write("models/total.sql", "SELECT sum(id) AS s FROM t")
    project.write("models/everything.sql", "FROM t")
    project.write("data/a.csv", "id,old\n1,x\n")
    project.run()
    project.write("data/a.csv", "id,new\n1,y\n")
    project.run("--select", "total")
    project.run()
    assert (project.types("everything"), project.rows("FROM everything")) == (project.types(), [(1, "y")])


def test_checks_hold_for_values_that_are_filled_in(project):
    project.configure('checks = [{ unique = ["code"] }]')
    project.write("data/a.csv", "id,code\n1,\n2,\n")
    project.run()
    project.write("data/a.csv", "id,code\n1,7\n2,7\n")
    project.fails("Unique(code)")


@pytest.mark.parametrize("pk", [None, "id"])
def test_a_versioned_source_fills_in_a_new_column(lake, pk):
    feed = Feed(*((i, "a") for i in range(3000)))
    lake.add_source("t", feed, pk=pk)
    lake.create_view("texts", "SELECT v, count(*) AS n FROM t GROUP BY v")
    lake.create_view("everything", "FROM t")
    read(lake, 1)
    ids, version = lake.sql(IDS).records(), lake.version
    rows = [(i, "a" if i else "b", -i) for i in range(3001)]
    columns = {"id": "INTEGER", "v": "VARCHAR", "w": "INTEGER"}
    feed.next_batch = ll.SourceBatch.from_snapshot(1, 2, rows, reason="rewritten", schema=columns)
    texts = lake.refresh().views["texts"]
    assert (texts.mode, texts.rows_read < 10) == ("incremental", True)
    assert lake.sql(IDS).records() == ids
    assert table_of(lake, "everything") == table_of(lake) == sorted(rows, key=repr)
    assert not read(lake, 2).is_full
    assert lake.sql(f"SELECT count(DISTINCT id) AS n FROM table_changes('t', {version})").records() == [{"n": 3001}]
    feed.next_batch = ll.SourceBatch.from_changes(2, 3, deletes=rows[:5], trusted="")
    lake.refresh()
    assert (table_of(lake, "texts"), lake.check()) == ([("a", 2996)], [])


@pytest.mark.parametrize("mode", ["union", "upsert", "latest"])
@pytest.mark.parametrize("seed", first_few(range(10), 2))
def test_random_columns_against_a_model(tmp_path, monkeypatch, mode, seed):
    monkeypatch.setenv("LAKELET_TUNING", [TINY, PARQUET, ""][seed % 3])
    chance, files = random.Random(seed), {"a": [{"id": 0}]}
    (tmp_path / "a.csv").write_text("id\n0\n")
    with ll.open(tmp_path / "lake") as lake:
        lake.add_source("t", ll.FileSource(tmp_path / "*.csv", mode=mode), pk="id" if mode == "upsert" else None)
        lake.create_view("ids", "SELECT id, count(*) AS n FROM t GROUP BY id")
        lake.create_view("everything", "FROM t")
        for step in range(40):
            name, columns = chance.choice("abc"), ["id", *chance.sample([f"c{step // 5 + i}" for i in range(3)], 2)]
            values = chance.choice([[None], [None, 1, 2], [None, 1, 2], [1, 2.5]])
            keys = chance.sample(range(6), 4) if mode == "upsert" else chance.choices(range(3), k=4)
            files[name] = [{column: chance.choice(values) for column in columns} | {"id": key} for key in keys]
            lines = [columns, *(["" if value is None else str(value) for value in row.values()] for row in files[name])]
            (tmp_path / f"{name}.csv").write_text("".join(",".join(line) + "\n" for line in lines))
            assert "replaced" not in (lake.refresh().views["ids"].reason or "")
            rows = [row for one in sorted(files)[-1 if mode == "latest" else 0 :] for row in files[one]]
            expected = {row["id"]: row for row in rows}.values() if mode == "upsert" else rows
            assert filled(lake.sql("FROM everything").records()) == filled(expected)
            assert lake.verify().ok
        assert lake.check() == []


def filled(records):
    return Counter(frozenset(item for item in record.items() if item[1] is not None) for record in records)
