"""Excel workbooks, as two libraries write them."""

import io
import re
import zipfile
from datetime import date, datetime, time, timedelta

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


def with_cell(xml, code="General", **options):
    """A workbook whose one value is written as given, from its attributes on."""
    content = workbook([["x"], [(7, code)]], **options)
    return with_part(content, SHEET, lambda sheet: re.sub(b"><v>7</v>", lambda _: xml.encode(), sheet))


def with_built_in_formats(cells):
    """A row with a column for each pair of a format's number and a value. XlsxWriter knows only some of them."""
    content = workbook([[f"f{number}" for number, _ in cells], [(value, f"0.0 {number}") for number, value in cells]])

    def renumber(styles):
        for own, number in re.findall(rb'numFmtId="(\d+)" formatCode="0.0 (\d+)"', styles):
            styles = styles.replace(b'<xf numFmtId="%s"' % own, b'<xf numFmtId="%s"' % number)
        return styles

    return with_part(content, "xl/styles.xml", renumber)


def with_flags_as_words(content):
    return with_part(content, "xl/workbook.xml", lambda xml: re.sub(rb'(1904|OnLoad)="1"', rb'\1="true"', xml))


SHEET = "xl/worksheets/sheet1.xml"
SAME = {
    "plain": (workbook(TABLE), "", None),
    "inline texts": (workbook(TABLE, constant_memory=True), "", None),
    "dates from 1904": (workbook(TABLE, date_1904=True), "", None),
    "dates from 1904, in a word": (with_flags_as_words(workbook(TABLE, date_1904=True)), "", None),
    "a formula in a skipped row": (workbook([["=TODAY()"], *TABLE]), "skip_lines = 1", None),
    "a formula on another sheet": (workbook({"Notes": [["=TODAY()"]], "Data": TABLE}), "", 'the sheet "Data"'),
    "names with backslashes": (re.sub(rb"xl/(?=\w+\.xml)", rb"xl\\", workbook(TABLE)), "", None),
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
        ((12.5, "USD 0.00"), 12.5),
        ((12, "Standard"), 12),
        ((45304, '"a;b"yyyy-mm-dd'), date(2024, 1, 13)),
        ((45304, '[=0]"";yyyy-mm-dd'), date(2024, 1, 13)),
        ((45304, '[$-411]ggge"年"'), date(2024, 1, 13)),
        ((45304, "bbbb"), date(2024, 1, 13)),
        ((45304.25, "yyyy-mm-ddThh:mm:ssZ"), datetime(2024, 1, 13, 6)),
        ((45304.25, "h:mm"), datetime(2024, 1, 13, 6)),
        ((61, 14), date(1900, 3, 1)),
        ((-1.25, "yyyy-mm-dd hh:mm"), datetime(1899, 12, 28, 18)),
        ((37 / 24, "[h]:mm"), timedelta(hours=37)),
        ((0.5, "[mm]:ss"), timedelta(hours=12)),
        ((-1 / 16, "[h]:mm"), timedelta(hours=-1.5)),
        ((1.5 / 86400, "[ss].000"), timedelta(seconds=1.5)),
        ((37 / 24, "h:mm"), timedelta(hours=37)),
    ],
)
def test_a_cell_is_read_by_its_format(project, cell, value):
    project.write("data/a.xlsx", workbook([["x"], [cell]]))
    project.run()
    assert [(type(x), x) for (x,) in project.rows()] == [(type(value), value)]


BUILT_IN = [
    ([*range(14, 18), *range(27, 32), 36, 50, 51, 54, 57, 58, *range(71, 75), 81], 45304, date(2024, 1, 13)),
    ([22, 77], 45304, datetime(2024, 1, 13)),
    ([*range(18, 22), 32, 33, 45, 47, 75, 76, 78, 80], 0.25, time(6)),
    ([46, 79], 0.25, timedelta(hours=6)),
    # These are times in China, and dates in Japan and Korea.
    ([34, 35, 52, 53, 55, 56], 0.25, time(6)),
    ([34, 35, 52, 53, 55, 56], 45304, date(2024, 1, 13)),
    ([*range(1, 14), *range(37, 45), 48, *range(59, 63), *range(67, 71)], 0.25, 0.25),
]


@pytest.mark.parametrize(("numbers", "stored", "value"), BUILT_IN)
def test_every_built_in_format(project, numbers, stored, value):
    project.write("data/a.xlsx", with_built_in_formats([(number, stored) for number in numbers]))
    project.run()
    (row,) = project.rows()
    assert dict(zip(numbers, row, strict=True)) == dict.fromkeys(numbers, value)


@pytest.mark.parametrize(
    ("xml", "code", "value"),
    [
        (' t="b"><v>true</v>', "General", True),
        (' t="b"><v> 1 </v>', "General", True),
        (' t="b"><v>false</v>', "General", False),
        ("><v>\n 45304 </v>", "d-mmm-yy", date(2024, 1, 13)),
        ("><v>5.01E2</v>", "00000", "00501"),
        ("><v>-9007199254740993</v>", "General", -9007199254740993),
        ("><v>0.10000000000000001</v>", "General", 0.1),
        (' t="d"><v>2024-01-13</v>', "d-mmm-yy", date(2024, 1, 13)),
        (' t="d"><v>2024-01-13T08:30:00.123456</v>', "d-mmm-yy", datetime(2024, 1, 13, 8, 30, 0, 123456)),
        (' t="d"><v>2024-01-13T23:59:59.99999979045242400</v>', "d-mmm-yy", datetime(2024, 1, 14)),
        (' t="d"><v>10:59:59.9999999999984025</v>', "h:mm", time(11)),
        (' t="d"><v>PT37H30M0.500S</v>', "[h]:mm", timedelta(hours=37.5, seconds=0.5)),
        (' t="d"><v>-P1DT1M</v>', "[h]:mm", -timedelta(days=1, minutes=1)),
        (' t="inlineStr"><v>1.0</v><is><t>first</t></is>', "General", "first"),
        (' t="str"><f>A1</f><v>_xD83D__xDE00_ _xD83D_ _x005F_x0041_</v>', "General", "😀 _xD83D_ _x0041_"),
    ],
)
def test_a_value_as_other_programs_store_it(project, xml, code, value):
    project.write("data/a.xlsx", with_cell(xml, code))
    project.run()
    assert [(type(x), x) for (x,) in project.rows()] == [(type(value), value)]


def test_a_cell_whose_reference_is_in_small_letters_keeps_its_column(project):
    content = workbook([["a", "b"], [1, 2], [None, 4]])
    project.write(
        "data/a.xlsx", with_part(content, SHEET, lambda xml: re.sub(b'<c r="A3".*?/>', b"", xml).replace(b"B3", b"b3"))
    )
    project.run()
    assert project.rows() == [(1, 2), (None, 4)]


def test_a_timesheet_has_intervals_and_a_total(project):
    hours = [("a", (8 / 24, "h:mm")), ("b", (37 / 24, "[h]:mm")), ("Total", (45 / 24, "[h]:mm"))]
    project.write("data/a.xlsx", workbook([["who", "worked"], *hours], date_1904=True))
    project.run()
    assert project.rows() == [("a", timedelta(hours=8)), ("b", timedelta(hours=37))]


def test_a_later_duration_widens_a_column_of_times(project):
    project.write("data/a.xlsx", workbook([["worked"], [time(8)]]))
    project.run()
    project.write("data/b.xlsx", by_openpyxl([["worked"], [timedelta(hours=37)]]))
    project.run()
    assert project.rows() == [(timedelta(hours=8),), (timedelta(hours=37),)]


REFUSED = {
    "two tables": (workbook({"A": TABLE, "B": TABLE}), "several sheets", 'sheet = "A"'),
    "an error value": (by_openpyxl([["n"], [1], ["#DIV/0!"]]), "a.xlsx, row 3", "#DIV/0!"),
    "a formula with no value": (by_openpyxl([["n"], [1], ["=A2+1"]]), "a.xlsx, row 3", "never been calculated"),
    "a formula with 0 in its place": (workbook([["n"], [1], ["=A2+1"]]), "a.xlsx, row 3", "never been calculated"),
    "the same, in a word": (with_flags_as_words(workbook([["n"], [1], ["=A2+1"]])), "row 3", "column A has never"),
    "a formula of text with no value": (with_cell(' t="str"><f>A1</f>'), "row 2", "never been calculated"),
    "the day that only Excel has": (workbook([["day"], [(59, 14)], [(60, 14)], [(61, 14)]]), "row 3", "1900-02-29"),
    "neither true nor false": (with_cell(' t="b"><v>yes</v>'), "cell A2", '"yes"'),
    "a text that is not there": (with_cell(' t="s"><v>first</v>'), "cell A2", '"first"'),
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
