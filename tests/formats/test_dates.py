"""Dates and times as people spell them, in CSV and in JSON."""

import random
from datetime import date, datetime, timedelta, timezone
from pathlib import Path

import pytest

import lakelet as ll
from scratch_project import ScratchProject


def write_column(project: ScratchProject, *values: str, name: str = "a.csv") -> None:
    project.write(f"data/{name}", [{"id": number, "x": value} for number, value in enumerate(values)])


def stored(project: ScratchProject, column: str = "x") -> list[str]:
    """As text, where an instant is in UTC and ends in Z."""
    is_instant = project.types()[column] == "TIMESTAMP WITH TIME ZONE"
    value = f"make_timestamp(epoch_us({column})) || 'Z'" if is_instant else f"{column}::VARCHAR"
    return [text for (text,) in project.rows(f"SELECT {value} FROM t ORDER BY _file, id")]


SPELLINGS = {
    "2024-01-31": [
        *("2024-1-31", "2024/01/31", "2024.01.31", "2024.1.31", "2024. 01. 31.", "2024-Jan-31", "2024年1月31日"),
        *(
            "2024년 1월 31일",
            "31.1.2024",
            "31. 1. 2024",
            "1/31/2024",
            "31-01-2024",
            "31 Jan 2024",
            "31st of January 2024",
        ),
        *(
            "Jan. 31, 2024",
            "Wednesday, January 31st, 2024",
            "31JAN2024",
            "31-Jan-24",
            "Jan 31, 24",
            "1/31/24",
            "1-31-24",
        ),
    ],
    "2024-01-31 14:05:00": [
        *("2024-01-31T14:05", "2024.01.31T14:05:00", "2024.1.31 14:05", "1/31/24 2:05 PM", "31/01/2024, 14:05:00"),
        *("January 31, 2024 at 2:05\u202fp.m.", "Wed Jan 31 14:05:00 2024", "31JAN2024:14:05:00", "20240131T140500"),
    ],
    "2024-01-31 14:05:00.25": ["2024-01-31 14:05:00,250", "2024-01-31T14:05:00.2500000"],
    "2024-01-31 14:05:00Z": [
        *("2024-01-31 10:05:00 -0400", "2024-01-31 19:35:00 +05:30", "2024-01-31T15:05+01", "2024/01/31 14:05:00 GMT"),
        *("2024-01-31 15:05:00 UTC+1", "2024-01-31 09:05:00 -0500 EST", "2024-01-31T15:05:00+01:00[Europe/Paris]"),
        *("Wed, 31 Jan 2024 14:05:00 GMT", "Wed Jan 31 14:05:00 +0000 2024", "31/Jan/2024:07:05:00 -0700"),
        *("Wed Jan 31 2024 15:05:00 GMT+0100 (Central European Time)", "1/31/2024 9:05:00 AM -05:00"),
        *("20240131T140500Z", "2024-02-01 00:05:00+10:00"),
    ],
    "14:05:00": ["2:05 PM", "2:05:00pm"],
}


@pytest.mark.parametrize("extension", ["csv", "json"])
@pytest.mark.parametrize("right", SPELLINGS)
def test_spellings_of_one_moment(project: ScratchProject, right: str, extension: str) -> None:
    columns = {f"c{number}": text for number, text in enumerate(SPELLINGS[right])}
    project.write(f"data/a.{extension}", [{"id": 1, **columns}])
    project.run()
    assert "VARCHAR" not in project.types().values()
    assert {text: stored(project, name) for name, text in columns.items()} == {
        text: [right] for text in columns.values()
    }


def test_what_only_resembles_a_date_is_text(project: ScratchProject) -> None:
    texts = ["2024.1.3", "1.2.24", "40-47-84", "45/50/60", "10:30", "2024-01-31 09:00-17:00", "2024-01-31 10:00 CST"]
    texts += ["Tue, 31 Jan 2024", "2024-01-31 25:00:00", "12MAR24", "10:00:00+02", "May 2024"]
    project.write("data/a.csv", [{f"c{number}": text for number, text in enumerate(texts)}])
    project.run()
    assert project.rows() == [tuple(texts)]


@pytest.mark.parametrize("name", ["a.csv", "a.json"])
@pytest.mark.parametrize(
    ("settings", "values", "right"),
    [
        ("", ["9/24/16", "1/2/18"], ["2016-09-24", "2018-01-02"]),
        ("", ["24/9/16", "1/2/69"], ["2016-09-24", "1969-02-01"]),
        ("", ["99/01/02", "01/02/03"], ["1999-01-02", "2001-02-03"]),
        ("", ["31.12.99", "01.02.29"], ["1999-12-31", "2029-02-01"]),
        ("", ["2024.1.3", "2024.1.13"], ["2024-01-03", "2024-01-13"]),
        ("century = 1950", ["23-Jan-49", "23-Jan-50"], ["2049-01-23", "1950-01-23"]),
        ("century = 1900", ["9/24/16"], ["1916-09-24"]),
        ("date_format = '%d/%m/%y'", ["01/02/68", "01/02/69"], ["2068-02-01", "1969-02-01"]),
        ("date_format = '%d/%m/%y'\ncentury = 1930", ["01/02/68", "01/02/29"], ["1968-02-01", "2029-02-01"]),
        ("date_format = '%d/%m/%Y'\ncentury = 1930", ["01/02/2068"], ["2068-02-01"]),
        ("timestamp_format = '%d/%m/%y %H%M %z'", ["01/02/24 1000 +0130"], ["2024-02-01 08:30:00Z"]),
    ],
)
def test_a_column_or_a_setting_decides(
    project: ScratchProject, name: str, settings: str, values: list[str], right: list[str]
) -> None:
    project.configure(settings)
    write_column(project, *values, name=name)
    project.run()
    assert stored(project) == right


@pytest.mark.parametrize("name", ["a.csv", "a.json"])
@pytest.mark.parametrize(
    ("values", "blamed", "setting"),
    [
        (["13/02/24", "14/02/24"], "13/02/24", "date_format"),
        (["01-02-03"], "01-02-03", "date_format"),
        (["9/24/16", "24/9/16"], "9/24/16", "date_format"),
        (["9/24/16", "1/2/30"], "1/2/30", "century"),
        (["23-Jan-68"], "23-Jan-68", "century"),
    ],
)
def test_a_year_of_two_digits_is_not_guessed(
    project: ScratchProject, name: str, values: list[str], blamed: str, setting: str
) -> None:
    write_column(project, *values, name=name)
    project.fails(f'"{blamed}" in column x', setting)


def test_a_century_is_a_year_in_full(project: ScratchProject) -> None:
    project.configure("century = 19")
    project.fails("lakelet.toml, line 3", "century cannot be 19")


def test_each_nested_field_has_its_own_order(project: ScratchProject) -> None:
    rows = [{"o": {"us": "01/02/2015"}, "eu": ["01/02/2015"]}, {"o": {"us": "01/31/2015"}, "eu": ["31/01/2015"]}]
    project.write("data/a.jsonl", rows)
    assert project.pull()["notices"] == [
        "data/a.jsonl: column o.us has the month before the day",
        "data/a.jsonl: column eu[] has the day before the month",
    ]
    assert project.rows()[0] == ({"us": date(2015, 1, 2)}, [date(2015, 2, 1)])


def test_a_lake_remembers_century_and_records(tmp_path: Path) -> None:
    (tmp_path / "a.json").write_text('{"rows": [{"born": "3 May 45"}]}')
    with ll.open(tmp_path / "lake") as lake:
        lake.add_source("t", ll.FileSource(tmp_path / "a.json", century=1920, records="rows"))
    (tmp_path / "a.json").write_text('{"rows": [{"born": "3 May 25"}]}')
    with ll.open(tmp_path / "lake") as lake:
        lake.refresh()
        assert lake.sql("FROM t").records() == [{"born": date(1925, 5, 3)}]


@pytest.mark.parametrize(
    ("value", "kind"),
    [
        ("2024-01-31 08:00:00.123456789", "TIMESTAMP_NS"),
        ("1969-12-31 23:59:59.9999999", "TIMESTAMP_NS"),
        ("08:00:00.0000001", "TIME_NS"),
        ("2024-01-31T08:00:00.1234567Z", "VARCHAR"),
        ("2024-01-31 08:00:00.1234567891", "VARCHAR"),
    ],
)
def test_no_digit_of_a_second_is_lost(project: ScratchProject, value: str, kind: str) -> None:
    write_column(project, value)
    assert "has more digits than" in project.pull()["notices"][0]
    assert (project.types()["x"], stored(project)) == (kind, [value])


def test_a_later_file_with_nanoseconds_widens_a_source(project: ScratchProject) -> None:
    write_column(project, "2024-01-31 08:00:00")
    project.run()
    write_column(project, "2024-01-31 08:00:00.000000001", name="b.csv")
    project.run()
    assert stored(project) == ["2024-01-31 08:00:00", "2024-01-31 08:00:00.000000001"]


@pytest.mark.parametrize(
    ("kind", "good", "bad", "cause"),
    [
        ("TIMESTAMP", "2024-01-31 08:00:00+00:00", "2024-01-31 08:00:00+03:00", "lose its offset"),
        ("DATE", "2024-01-31T00:00:00Z", "2024-01-31T03:00:00+03:00", "lose its offset"),
        ("TIMESTAMP", "2024-01-31 08:00:00.123456000", "2024-01-31 08:00:00.1234567", "lose digits"),
        ("TIMESTAMPTZ", "2024-01-31 08:00:00.123456Z", "2024-01-31 08:00:00.1234567Z", "lose digits"),
        ("TIME", "08:00", "08:00:00.1234567", "lose digits"),
        ("TIMESTAMP_MS", "2024-01-31 08:00:00.123", "2024-01-31 08:00:00.1234", "is not"),
        ("TIMESTAMP_S", "31 Jan 1960 08:00:01", "2024-01-31 08:00:00.5", "is not"),
        ("TIMESTAMP_NS", "2262-01-01 00:00:00", "2263-01-01 00:00:00", "is not"),
    ],
)
def test_a_declared_type_takes_only_what_it_holds(
    project: ScratchProject, kind: str, good: str, bad: str, cause: str
) -> None:
    project.configure(f'types.x = "{kind}"')
    write_column(project, good, bad)
    project.fails("a.csv, line 3", f'"{bad}" in column x', cause)


def test_random_moments_come_back_from_pythons_spellings(project: ScratchProject) -> None:
    chance = random.Random(1)
    formats = [
        "%Y-%m-%dT%H:%M:%S.%f%z",
        "%a, %d %b %Y %H:%M:%S.%f %z",
        "%m/%d/%y %I:%M:%S.%f %p %z",
        "%-d.%-m.%Y %-H:%M:%S,%f %z",
    ]
    epoch = datetime(1970, 1, 1, tzinfo=timezone.utc)
    micros = [chance.randrange(-(10**13), 18 * 10**14) for _ in range(3000)]
    zones = [timezone(timedelta(minutes=15 * chance.randint(-48, 56))) for _ in micros]
    moments = [(epoch + timedelta(microseconds=one)).astimezone(zone) for one, zone in zip(micros, zones, strict=True)]
    project.write(
        "data/a.csv",
        [{"id": n, **{f"c{i}": one.strftime(form) for i, form in enumerate(formats)}} for n, one in enumerate(moments)],
    )
    project.run()
    assert project.rows("SELECT epoch_us(COLUMNS('c\\d')) FROM t ORDER BY id") == [
        (one,) * len(formats) for one in micros
    ]
