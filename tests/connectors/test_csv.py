"""CSV as people save it is read right, or refused with its cause."""

import csv
import gzip
import io
import random
from datetime import date

import pytest

CLEAN = 'id,zip,name,amount,day\n1,01234,Zoë,1234.5,2024-01-13\n2,90210,"Bo, Jr",7.25,2024-02-03\n'
ROWS = [(1, "01234", "Zoë", 1234.5, date(2024, 1, 13)), (2, "90210", "Bo, Jr", 7.25, date(2024, 2, 3))]
HEADER, FIRST, SECOND = CLEAN.splitlines()


def separated_by(mark):
    return CLEAN.replace(",", mark).replace(f"Bo{mark}", "Bo,")


SAME = {
    "byte-order mark": ("\ufeff" + CLEAN, ""),
    "crlf": (CLEAN.replace("\n", "\r\n"), ""),
    "mixed line ends": (f"{HEADER}\r\n{FIRST}\r{SECOND}", ""),
    "blank lines": (f"\n{HEADER}\n\n{FIRST}\n  \n{SECOND}\n,,,,\n\n", ""),
    "semicolons": (separated_by(";"), ""),
    "tabs": (separated_by("\t"), ""),
    "bars": (separated_by("|"), ""),
    "sep line": ("sep=:\n" + separated_by(":"), ""),
    "spaces": (separated_by(" , "), ""),
    "trailing delimiter": (CLEAN.replace("\n", ",\n"), ""),
    "whole number with a point": (CLEAN.replace("\n2,", "\n2.0,"), ""),
    "two gzip members": (gzip.compress(CLEAN[:30].encode()) + gzip.compress(CLEAN[30:].encode()), ""),
    "title": ("Orders\n\n" + CLEAN, "skip_lines = 2"),
    "own delimiter": (separated_by("^"), 'delimiter = "^"'),
    "own quote": (CLEAN.replace('"', "'"), 'quote = "\'"'),
    "no header": (f"{FIRST}\n{SECOND}\n", "header = false"),
    "day first": (
        CLEAN.replace("2024-01-13", "13/01/2024").replace("2024-02-03", "3/2/2024"),
        "date_format = '%d/%m/%Y'",
    ),
}


@pytest.mark.parametrize("form", SAME)
def test_forms_that_give_the_same_table(project, form):
    content, settings = SAME[form]
    project.configure(settings)
    project.write("data/a.csv", content)
    project.run()
    assert project.rows() == ROWS
    assert list(project.types().values()) == ["BIGINT", "VARCHAR", "VARCHAR", "DOUBLE", "DATE"]


REFUSED = {
    "title": ("Orders\n" + CLEAN, "a.csv, line 2", "skip_lines"),
    "title over semicolons": ("Orders\n" + separated_by(";"), "a.csv, line 2", "skip_lines"),
    "padded title": ("Orders,,,,\n" + CLEAN, "a.csv, line 2", "skip_lines"),
    "no header": (f"{FIRST}\n{SECOND}\n", "a.csv, line 1", "header = false"),
    "short row": (CLEAN + "3,10001\n", "a.csv, line 4", "2 values"),
    "long row": (CLEAN + "3,10001,Cy,1,5,2024-01-01\n", "a.csv, line 4", "6 values"),
    "long row that ends empty": (CLEAN + "3,10001,Cy,1,5,\n", "a.csv, line 4", "6 values"),
    "open quote": (CLEAN + '3,10001,"Cy,1,2024-01-01\n', "a.csv, line 4", "never closed"),
    "text after a quote": (CLEAN + '3,10001,"Cy" Jr,1,2024-01-01\n', "a.csv, line 4", "closing quote"),
    "two columns of one name": ("a,A\n1,2\n", "a.csv, line 1", "two columns"),
    "reserved column": ("a,_file\n1,2\n", "a.csv", "_file"),
    "latin-1": (CLEAN.encode("latin-1"), "a.csv, line 2", "UTF-8"),
    "utf-16": (CLEAN.encode("utf-16"), "a.csv", "UTF-16"),
    "total row": (CLEAN + "Total,,,1241.75,\n", "a.csv, line 4", '"Total" in column id'),
    "line after a quoted line end": ('n,s\n1,"a\r\nb"\n2,c\nx,d\n', "a.csv, line 5", '"x" in column n'),
    "cut gzip": (gzip.compress(CLEAN.encode())[:-12], "a.csv", "cut short"),
    "damaged gzip": (gzip.compress(CLEAN.encode())[:-8] + bytes(8), "a.csv", "checksum"),
}


@pytest.mark.parametrize("form", REFUSED)
def test_forms_that_are_refused(project, form):
    content, *phrases = REFUSED[form]
    project.write("data/a.csv", content)
    project.fails(*phrases)


def test_each_file_has_its_own_dialect_and_column_order(project):
    project.write("data/a.csv", "id,name\n1,a\n")
    project.run()
    project.write("data/b.csv", "NAME;Id\nb;2\n")
    assert project.pull()["notices"] == []
    assert project.rows() == [(1, "a"), (2, "b")]


def test_empty_and_header_only_files_add_nothing(project):
    project.write("data/a.csv", "id\n1\n")
    project.run()
    for name, content in {"b.csv": "", "c.csv": "id\n", "d.json": "[]", "e.parquet": "", "f.csv": "\n\n"}.items():
        project.write(f"data/{name}", content)
    source = project.pull()
    assert (source["inserted"], source["notices"], project.types()) == (0, [], {"id": "BIGINT"})


def test_random_text_comes_back_from_a_large_file(project):
    chance = random.Random(1)
    pieces = ["a", "é", "剑", ",", '"', "\n", "\r\n", "\r", " ", ";", "\t"]
    rows = [(n, "".join(chance.choices(pieces, k=chance.randint(1, 30)))) for n in range(40_000)]
    rows.append((len(rows), "long" * 300_000))
    text = io.StringIO()
    csv.writer(text, quoting=csv.QUOTE_NONNUMERIC).writerows([("n", "text"), *rows])
    for name, content in [("a.csv", text.getvalue()), ("a.csv.gz", gzip.compress(text.getvalue().encode(), 1))]:
        project.write(f"data/{name}", content)
        project.configure(path=f"data/{name}")
        project.run()
        assert project.rows("FROM t ORDER BY n") == rows


def test_a_quote_that_stays_open_past_the_longest_row_is_refused(project):
    project.write("data/a.csv.gz", gzip.compress(b'id,text\n1,a\n2,"' + b"x" * (300 << 20), 1))
    project.fails("a.csv.gz, line 3", "longer than 256 MB")
