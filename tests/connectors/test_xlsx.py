"""Excel workbooks, as two libraries write them."""

import io
import zipfile
from datetime import date, datetime, time

import openpyxl
import pytest
import xlsxwriter

HEADER = ["id", "zip", "name", "amount", "day", "at", "paid"]
ROWS = [
    (1, "01234", "Zoë <&> _x0041_", 1234.5, date(2024, 1, 13), datetime(2024, 1, 13, 8, 30, 1), True),
    (2, "90210", "two\nlines", 0.1, date(1999, 12, 31), datetime(2024, 2, 3), False),
]
TABLE = [HEADER, *ROWS]


def workbook(sheets, **options):
    out = io.BytesIO()
    with xlsxwriter.Workbook(out, options) as book:
        formats = {date: "d-mmm-yy", datetime: "yyyy-mm-dd hh:mm:ss", time: "hh:mm"}
        for name, rows in (sheets if isinstance(sheets, dict) else {"Sheet1": sheets}).items():
            sheet = book.add_worksheet(name)
            for y, row in enumerate(rows):
                for x, cell in enumerate(row):
                    value, code = cell if isinstance(cell, tuple) else (cell, formats.get(type(cell), "General"))
                    sheet.write(y, x, value, book.add_format({"num_format": code}))
    return out.getvalue()


def by_openpyxl(rows):
    book, out = openpyxl.Workbook(), io.BytesIO()
    for row in rows:
        book.active.append(row)
    book.save(out)
    return out.getvalue()


def with_part(content, name, change):
    out = io.BytesIO()
    with zipfile.ZipFile(io.BytesIO(content)) as old, zipfile.ZipFile(out, "w") as new:
        for part in old.namelist():
            new.writestr(part, change(old.read(part)) if part == name else old.read(part))
    return out.getvalue()


SHEET = "xl/worksheets/sheet1.xml"
SAME = {
    "plain": (workbook(TABLE), "", None),
    "inline texts": (workbook(TABLE, constant_memory=True), "", None),
    "dates from 1904": (workbook(TABLE, date_1904=True), "", None),
    "title and margin": (workbook([["", "Orders"], [], *(["", *row] for row in TABLE)]), "", "above the header"),
    "total": (workbook([*TABLE, ["Total", "", "", 1234.6]]), "", "row 4: skipped the last row"),
    "notes first": (workbook({"Notes": [["Read me"]], "Data": TABLE}), "", 'the sheet "Data"'),
    "a named sheet": (workbook({"2023": [["a", "b"], [1, 2]], "2024": TABLE}), 'sheet = "2024"', None),
    "numbers as text": (workbook([HEADER, *([str(r[0]), *r[1:3], str(r[3]), *r[4:]] for r in ROWS)]), "", None),
    "codes by their format": (workbook([HEADER, *([r[0], (int(r[1]), "00000"), *r[2:]] for r in ROWS)]), "", None),
    "a decimal setting": (workbook(TABLE), 'decimal = ","', None),
}


@pytest.mark.parametrize("form", SAME)
def test_forms_that_give_the_same_table(project, form):
    content, settings, notice = SAME[form]
    project.configure(settings)
    project.write("data/a.xlsx", content)
    notices = [one for one in project.pull()["notices"] if "01234" not in one]
    assert project.rows() == ROWS
    assert list(project.types()) == HEADER
    assert [notice in one for one in notices] == ([True] if notice else [])


@pytest.mark.parametrize(
    ("cell", "value"),
    [
        (time(8, 5), time(8, 5)),
        ((0.25, "0%"), 0.25),
        ((1234.5, '[Red]#,##0.00 "days"'), 1234.5),
        ((45304.5, "m/d/yy"), datetime(2024, 1, 13, 12)),
        ((59, 14), date(1900, 2, 28)),
        (123456789012345, 123456789012345),
        ("12345678901234567890", "12345678901234567890"),
        (1e-7, 1e-7),
        ((12.5, "0.00 USD"), 12.5),
        ((10, "0.00"), 10.0),
        ((0.5, "hh:mm:ss.000"), time(12)),
        (("1.10", "@"), "1.10"),
        ((12345678, "00000\\-0000"), "012345678"),
    ],
)
def test_a_cell_is_read_by_its_format(project, cell, value):
    project.write("data/a.xlsx", workbook([["x"], [cell]]))
    project.run()
    assert [(type(x), x) for (x,) in project.rows()] == [(type(value), value)]


REFUSED = {
    "two tables": (workbook({"A": TABLE, "B": TABLE}), "several sheets", 'sheet = "A"'),
    "an error value": (by_openpyxl([["n"], [1], ["#DIV/0!"]]), "a.xlsx, row 3", "#DIV/0!"),
    "a formula with no value": (by_openpyxl([["n"], [1], ["=A2+1"]]), "a.xlsx, row 3", "never been calculated"),
    "a formula with 0 in its place": (workbook([["n"], [1], ["=A2+1"]]), "a.xlsx, row 3", "never been calculated"),
    "a value beside the table": (workbook([*TABLE, *ROWS * 3, [*ROWS[0], "note"]]), "a.xlsx, row 10", "8 values"),
    "cut short": (workbook(TABLE)[:-30], "a.xlsx", "cut short"),
    "text": (b"a,b\n1,2\n", "a.xlsx", ".csv"),
    "old Excel": (b"\xd0\xcf\x11\xe0" + bytes(600), "a.xlsx", ".xls workbook"),
    "broken XML": (with_part(workbook(TABLE), SHEET, lambda xml: xml[:-40]), "a.xlsx", "damaged"),
    "a flipped digit": (with_part(workbook(TABLE), "", None).replace(b"1234.5", b"1234.6"), "a.xlsx", "damaged"),
    "entities": (with_part(workbook(TABLE), SHEET, lambda xml: xml.replace(b"?>", b"?><!DOCTYPE a []>")), "DOCTYPE"),
}


@pytest.mark.parametrize("form", REFUSED)
def test_forms_that_are_refused(project, form):
    content, *phrases = REFUSED[form]
    project.write("data/a.xlsx", content)
    project.fails(*phrases)


def test_a_title_above_a_table_of_text(project):
    project.write("data/a.xlsx", workbook([["Staff"], ["name", "city"], ["Ann", "Rome"]]))
    project.run()
    assert project.rows() == [("Ann", "Rome")]


def test_a_large_sheet_beside_a_csv_file(project):
    project.write("data/a.xlsx", by_openpyxl([["n", "text"], *([n, f"row {n}"] for n in range(20_000))]))
    project.write("data/b.csv", "text,n\nrow 20000,20000\n")
    project.write("data/c.xlsx", by_openpyxl([]))
    project.run()
    assert project.rows() == [(n, f"row {n}") for n in range(20_001)]
