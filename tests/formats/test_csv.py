"""CSV as people save it is read right, or refused with its cause."""

import csv
import gzip
import io
import random
from datetime import date

import pyarrow as pa
import pytest

CLEAN = 'id,zip,name,amount,day\n1,01234,Zoë,1234.5,2024-01-13\n2,90210,"Bo, Jr",7.25,2024-02-03\n'
ROWS = [(1, "01234", "Zoë", 1234.5, date(2024, 1, 13)), (2, "90210", "Bo, Jr", 7.25, date(2024, 2, 3))]
HEADER, FIRST, SECOND = CLEAN.splitlines()


def separated_by(mark):
    return CLEAN.replace(",", mark).replace(f"Bo{mark}", "Bo,")


def amounts(first, second, mark=";"):
    return separated_by(mark).replace("1234.5", first).replace("7.25", second)


def days(first, second):
    return CLEAN.replace("2024-01-13", first).replace("2024-02-03", second)


def zstd(text):
    return pa.compress(text.encode(), "zstd", asbytes=True)


# Each form's content, its settings, and what is said of it besides its delimiter.
SAME = {
    "byte-order mark": ("\ufeff" + CLEAN, "", None),
    "utf-16": (CLEAN.encode("utf-16"), "", "UTF-16LE"),
    "own encoding": (CLEAN.encode("mac-roman"), 'encoding = "macintosh"', None),
    "crlf": (CLEAN.replace("\n", "\r\n"), "", None),
    "mixed line ends": (f"{HEADER}\r\n{FIRST}\r{SECOND}", "", None),
    "blank lines": (f"\n{HEADER}\n\n{FIRST}\n  \n{SECOND}\n,,,,\n\n", "", "skipped 1 row with no value"),
    "semicolons": (separated_by(";"), "", None),
    "tabs": (separated_by("\t"), "", None),
    "bars": (separated_by("|"), "", None),
    "sep line": ("sep=:\n" + separated_by(":"), "", None),
    "spaces": (separated_by(" , "), "", None),
    "no-break spaces": (CLEAN.replace("Zoë,", "\u00a0Zoë\u00a0,\u00a0"), "", None),
    "spaces in quotes": (CLEAN.replace("7.25", '" 7.25 "'), "", None),
    "trailing delimiter": (CLEAN.replace("\n", ",\n"), "", None),
    "empty first column": ("".join(f",{line}\n" for line in CLEAN.splitlines()), "", None),
    "whole number with a point": (CLEAN.replace("\n2,", "\n2.0,"), "", None),
    "two gzip members": (gzip.compress(CLEAN[:30].encode()) + gzip.compress(CLEAN[30:].encode()), "", None),
    "two zstd frames": (zstd(CLEAN[:30]) + zstd(CLEAN[30:]), "", None),
    "title": ("Orders\n" + CLEAN, "", 'skipped 1 line above the header, from "Orders"'),
    "title with a comma over semicolons": ("Orders, 2024\n" + separated_by(";"), "", "above the header"),
    "padded title": ("Orders,,,,\n,,,,\n" + CLEAN, "", "above the header"),
    "details above": ("Exported,2024-03-01\nBy,the,shop\n\n" + CLEAN, "", "skipped 2 lines"),
    "skipped lines": ("a,b,c,d,e\n\n" + CLEAN, "skip_lines = 2", None),
    "two files in one": (f"{HEADER}\n{FIRST}\n{HEADER}\n{SECOND}\n", "", "with the header again"),
    "total": (CLEAN + "Total,,,1241.75,\n", "", "line 4: skipped the last row"),
    "total in a column of text": (CLEAN + ",,Total,1241.75,\n", "", "skipped the last row"),
    "total with a longer label": (CLEAN + "Total Q1,,,1241.75,\n", "", "skipped the last row"),
    "two files with marks": (f"\ufeff{HEADER}\n{FIRST}\n\ufeff{HEADER}\n{SECOND}\n", "", "with the header again"),
    "double spacing": (CLEAN.replace("\n", "\r\r\n"), "", None),
    "units": (f"{HEADER}\n,,,EUR,\n{FIRST}\n{SECOND}\n", "skip_after_header = 1", None),
    "footer": (CLEAN + "2 rows\nPage 1\n", "skip_footer = 2", None),
    "own delimiter": (separated_by("^"), 'delimiter = "^"', None),
    "own quote": (CLEAN.replace('"', "'"), 'quote = "\'"', None),
    "no header": (f"{FIRST}\n{SECOND}\n", "header = false", None),
    "decimal commas": (amounts("1234,5", "7,25"), "", "column amount has decimal commas"),
    "thousands points": (amounts("1.234,5", "7,250"), "", "decimal commas"),
    "thousands spaces": (amounts("1\u202f234,5", "7,25"), "", "decimal commas"),
    "thousands commas": (amounts('"1,234.5"', "7.25", ","), "", "thousands commas"),
    "thousands apostrophes": (amounts("1'234.5", "7.25"), "", None),
    "a stated decimal comma": (amounts("1234,500", "7,250"), 'decimal = ","', None),
    "day first": (days("13/01/2024", "3/2/2024"), "", "the day before the month"),
    "month first": (days("01/13/2024", "2/3/2024"), "", "the month before the day"),
    "dots": (days("13.01.2024", "03.02.2024"), "", "the day before the month"),
    "year first": (days("2024/01/13", "2024.02.03"), "", None),
    "names of months": (days("13-Jan-2024", '"February 3, 2024"'), "", None),
    "a stated date format": (days("13/01/24", "3/2/24"), "date_format = '%d/%m/%y'", None),
}


@pytest.mark.parametrize("form", SAME)
def test_forms_that_give_the_same_table(project, form):
    content, settings, notice = SAME[form]
    project.configure(settings)
    project.write("data/a.csv", content)
    notices = [one for one in project.pull()["notices"] if "the delimiter is" not in one and "01234" not in one]
    assert project.rows() == ROWS
    assert list(project.types().values()) == ["BIGINT", "VARCHAR", "VARCHAR", "DOUBLE", "DATE"]
    assert len(notices) == (notice is not None)
    assert notice is None or notice in notices[0]


REFUSED = {
    "a title or an unquoted comma": ("name\nLee, Bo\nKim, Al\n", "a.csv, line 2", "skip_lines"),
    "units": (f"{HEADER}\n,,,EUR,\n{FIRST}\n{SECOND}\n", "a.csv, line 2", "skip_after_header = 1"),
    "a total that does not add up": (CLEAN + ",,Total,1000,\n", "a.csv, line 4", "skip_footer = 1"),
    "a total with no label": (CLEAN + ",,,1241.75,\n", "a.csv, line 4", "skip_footer = 1"),
    "a footnote below a total": ("r,n\nA,1\nB,2\nTotal,3\nSource: ERP,\n", "a.csv, line 4", "skip_footer = 2"),
    "a total with an average": ("r,c,n,p\nA,EUR,1,10\nB,EUR,2,20\nTotal,EUR,3,15\n", "a.csv, line 4", "a total"),
    "a total on top": ("r,n\nTotal,3\nA,1\nB,2\n", "a.csv, line 2", "skip_after_header = 1"),
    "total as a value": ("item,kind,n\na,unit,1\nb,unit,2\nc,total,3\n", "a.csv, line 4", "skip_footer = 0"),
    "a title as wide as the table": ("Sales, Q1\n\nname,city\nAnn,Rome\n", "a.csv, line 3", "skip_lines = 2"),
    "details as wide as the table": ("Account,Main\nOwner,Bob\n\nday,n\n2024-01-01,5\n", "line 4", "skip_lines = 3"),
    "addresses": ("address\nMain St, Rome\nHigh St, Oslo\nVia Roma, 5\nLow St, Bern\n", "a.csv, line 2", "2 values"),
    "a dotted year of two digits": (days("31.01.24", "14.02.24"), "a.csv, line 2", "date_format"),
    "footer": (CLEAN + "2 rows\n", "a.csv, line 4", "skip_footer"),
    "both decimal marks": (amounts("1234,5", "7.25"), "a.csv, line 2", "decimal comma"),
    "a point among semicolons": (amounts("1.234", "7"), "a.csv, line 2", 'decimal = ","'),
    "a point beside decimal commas": ("a|b\n1,5|48.137\n", '"48.137" in column b', "decimal"),
    "days that could be months": (days("01/02/2024", "03/02/2024"), "a.csv, line 2", "date_format"),
    "both orders of day and month": (days("13/02/2024", "02/13/2024"), "a.csv, line 2", "date_format"),
    "a year of two digits": (days("13/02/24", "14/02/24"), "a.csv, line 2", "date_format"),
    "no header": (f"{FIRST}\n{SECOND}\n", "a.csv, line 1", "header = false"),
    "short row": (CLEAN + "3,10001\n", "a.csv, line 4", "2 values"),
    "long row": (CLEAN + "3,10001,Cy,1,5,2024-01-01\n", "a.csv, line 4", "6 values"),
    "long row that ends empty": (CLEAN + "3,10001,Cy,1,5,\n", "a.csv, line 4", "6 values"),
    "open quote": (CLEAN + '3,10001,"Cy,1,2024-01-01\n', "a.csv, line 4", "never closed"),
    "text after a quote": (CLEAN + '3,10001,"Cy" Jr,1,2024-01-01\n', "a.csv, line 4", "closing quote"),
    "reserved column": ("a,_file\n1,2\n", "a.csv", "_file"),
    "cut utf-16": (CLEAN.encode("utf-16")[:-1], "a.csv, line 3", "encoding"),
    "a workbook": (b"PK\x03\x04" + bytes(40), "a.csv", "Excel"),
    "cut zstd": (zstd(CLEAN)[:-5], "a.csv", "cut short"),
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
    project.write("data/c.csv", "id;name\n3;c\n")
    assert project.pull()["notices"] == ["data/b.csv, data/c.csv: the delimiter is ';'"]
    assert project.rows() == [(1, "a"), (2, "b"), (3, "c")]


def test_a_name_is_matched_whatever_its_spacing(project):
    project.write("data/a.csv", "order id,a_b,ab\n1,2,3\n")
    project.write("data/b.csv", '"Order\n ID",ab\n2,4\n')
    project.run()
    project.write("data/c.csv", "OrderId,A B,ab\n3,5,6\n")
    project.run()
    assert list(project.types()) == ["order id", "a_b", "ab"]
    assert project.rows() == [(1, 2, 3), (2, None, 4), (3, 5, 6)]


def test_one_column_shows_what_a_mark_means_in_another(project):
    project.write("data/a.csv", "price;units;address\n1.234,5;2.500;192.168.100.200\n")
    project.write("data/b.csv", 'price,units,address\n"12,34,567.5","2,500",10.0.0.1\n')
    project.run()
    assert project.rows() == [(1234.5, 2500, "192.168.100.200"), (1234567.5, 2500, "10.0.0.1")]


def test_known_columns_show_which_line_is_the_header(project):
    project.write("data/a.csv", "name,Ärger\nAnn,Rome\n")
    project.write("data/b.csv", "Staff, March\nName,Ärger\nBo,Oslo\n")
    project.write("data/c.csv", "name,ÄRGER\nCy,Bern\n")
    project.write("data/d.csv", "name,ärger\nDi,Graz\n")
    project.run()
    assert project.rows() == [("Ann", "Rome"), ("Bo", "Oslo"), ("Cy", "Bern"), ("Di", "Graz")]


def test_a_row_named_total_can_be_data(project):
    project.write("data/a.csv", "company,n\nShell,1\nBP,2\nTotal,3\n")
    project.configure("skip_footer = 0")
    project.run()
    assert ("Total", 3) in project.rows()


def test_a_file_that_is_open_for_writing_waits(project):
    project.write("data/a.csv", "n\n1\n")
    project.run()
    with (project.folder / "data/a.csv").open("w") as known, (project.folder / "data/b.csv").open("w") as new:
        for file in (known, new):
            print("n\n2", end="", file=file, flush=True)
        assert "data/a.csv, data/b.csv: a program is still writing it" in project.pull()["notices"][0]
        assert project.rows() == [(1,)]
        for file in (known, new):
            print("5", file=file)
    project.run()
    assert project.rows() == [(25,), (25,)]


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
    plain = text.getvalue()
    packed = {"a.csv.gz": gzip.compress(plain.encode(), 1), "a.csv.zst": zstd(plain), "b.csv": plain.encode("utf-16")}
    for name, content in {"a.csv": plain, **packed}.items():
        project.write(f"data/{name}", content)
        project.configure(path=f"data/{name}")
        project.run()
        assert project.rows("FROM t ORDER BY n") == rows


def test_a_quote_that_stays_open_past_the_longest_row_is_refused(project):
    project.write("data/a.csv.gz", gzip.compress(b'id,text\n1,a\n2,"' + b"x" * (300 << 20), 1))
    project.fails("a.csv.gz, line 3", "longer than 256 MB")
