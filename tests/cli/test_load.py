"""`lakelet load`. The forms of files are in tests/formats."""

import json
from datetime import datetime

import openpyxl
import pytest


def test_several_files_are_one_commit_that_creates_lake_and_table(load, rows, tmp_path):
    report = json.loads(load("--json", "--pk", "id", a="id,zip\n1,01234\n", b="ZIP;Id\n90210;2\n"))
    assert (report["version"], report["created"], report["inserted"]) == (1, True, 2)
    assert report["notices"] == ["b.csv: the delimiter is ';'", 'a.csv, line 2: "01234" in column zip makes it text']
    assert rows() == [(1, "01234"), (2, "90210")]
    assert "duplicate key" in load(c="id,zip\n3,1\n2,1\n", status=1)
    assert len(rows()) == 2


def test_modes(load, rows):
    load("--pk", "id", a="id,x,y\n1,a,p\n2,b,q\n")
    assert "+1 -0 rows, 2 updated" in load("--mode", "merge", b="id,x\n2,c\n3,d\n", c="id,x\n3,e\n")
    assert rows() == [(1, "a", "p"), (2, "c", "q"), (3, "e", None)]
    assert "+1 -3 rows" in load("--mode", "replace", d="id,x,y\n2,f,r\n")
    assert rows() == [(2, "f", "r")]


def test_a_merge_needs_a_key(load, rows):
    load(a="id,x\n1,a\n")
    assert "--pk" in load("--mode", "merge", a="id,x\n1,b\n", status=1)
    assert "not its primary key" in load("--pk", "id", a="id,x\n1,b\n", status=1)
    load("--mode", "merge", "--pk", "id", a="id,x\n1,b\n")
    assert rows() == [(1, "b")]


def test_a_later_file_takes_the_tables_types_and_may_add_a_column(load, rows):
    load(a="order id,zip,price\n1,01234,1.5\n")
    printed = load(b="Order_ID,zip,price,note\n2.0,20095,3,new\n")
    assert "column note is new" in printed
    assert "column Order_ID is read as order id" in printed
    assert rows() == [(1, "01234", 1.5, None), (2, "20095", 3.0, "new")]


@pytest.mark.parametrize(
    ("text", "phrase"),
    [
        ("n,x\n1.6,1\n", 'b.csv, line 2: "1.6" in column n is not a BIGINT'),
        ("n,x\n007,1\n", 'b.csv, line 2: "007" in column n would lose digits'),
        ("n,x\n1,9007199254740993\n", "ALTER TABLE t ALTER x TYPE DECIMAL"),
        ("n,x\n1.23457E+11,1\n", "is not a BIGINT"),
        ("p,q\n1,2\n", "none of the columns"),
        ('n,x\n"1,234",1\n', "pass --decimal . or --decimal ,"),
    ],
)
def test_a_bad_file_loads_none_of_the_others(load, rows, text, phrase):
    load(a="n,x\n1,0.5\n")
    assert phrase in load(good="n,x,more\n2,2,2\n", b=text, status=1)
    assert rows() == [(1, 0.5)]


@pytest.mark.parametrize(("row", "phrase"), [({"n": "007"}, "is text"), ({"at": "2024-01-01T10:00:00+02"}, "offset")])
def test_a_value_of_another_kind_is_not_cast(load, tmp_path, row, phrase):
    load(a="n,at\n1,2024-01-01 10:00:00\n")
    (tmp_path / "b.json").write_text(json.dumps(row))
    assert phrase in load("b.json", status=1)


def test_a_load_that_fails_or_has_no_row_leaves_no_lake(load, tmp_path):
    load(a="n\n1\n2\nx\n", status=1)
    assert "no file or folder absent.csv" in load("absent.csv", status=1)
    assert "not created" in load(a="n,x\n")
    assert not (tmp_path / "lake").exists()


def test_empty_files_add_nothing_and_never_wipe_a_table(load, rows):
    load(a="n\n1\n")
    assert json.loads(load("--json", b="", c="n,other\n"))["version"] == 1
    assert "not replaced" in load("--mode", "replace", b="", status=1)
    assert rows() == [(1,)]


def test_each_choice_has_a_flag(load, rows, tmp_path):
    (tmp_path / "a.txt").write_bytes("x\nn^day^town\nkg^-^-\n1.234^01/02/2024^'Уфа'\nnil^^\nend\n".encode("cp1251"))
    flags = """--format csv --encoding windows-1251 --delimiter ^ --quote ' --skip-lines 1 --header true --decimal ,
               --skip-after-header 1 --skip-footer 1 --date-format %d/%m/%Y --null-values nil --types n=SMALLINT"""
    load("a.txt", *flags.split())
    assert [tuple(map(str, row)) for row in rows()] == [("1234", "2024-02-01", "Уфа"), ("None", "None", "None")]


def test_a_sheet_times_and_partition_folders_have_flags(load, rows, tmp_path):
    book = openpyxl.Workbook()
    for name in ("old", "new"):
        sheet = book.create_sheet(name)
        sheet.append(["name", "seen"])
        sheet.append([name, "01/02/2024 03h04"])
    (tmp_path / "in/year=2024").mkdir(parents=True)
    book.save(tmp_path / "in/year=2024/a.xlsx")
    load("in", "--sheet", "new", "--timestamp-format", "%d/%m/%Y %Hh%M", "--hive-partitioning", "false")
    assert rows() == [("new", datetime(2024, 2, 1, 3, 4))]


def test_a_file_that_is_still_open_is_refused(load, rows, tmp_path):
    with (tmp_path / "a.csv").open("w") as file:
        print("n\n1", file=file, flush=True)
        assert "still writing" in load("a.csv", status=1)
        load("a.csv", "--read-open-files")
    assert rows() == [(1,)]


def test_a_view_is_not_loaded_into(load, lakelet):
    lakelet("sql", "lake", "CREATE MATERIALIZED VIEW t AS SELECT 1 AS n")
    assert "view" in load(a="n\n2\n", status=1)
