"""How a source's columns get their types, and what later files do to them."""

from datetime import date, datetime
from decimal import Decimal

import pytest

import lakelet as ll


def column(*values):
    return "id,x\n" + "".join(f'{number},"{value}"\n' for number, value in enumerate(values))


def texts(project):
    return [text for (text,) in project.rows("SELECT x::VARCHAR FROM t ORDER BY _file, id")]


@pytest.mark.parametrize(
    ("values", "kind"),
    [
        (["1", "-9223372036854775808"], "BIGINT"),
        (["1.5", "2.0", "1e+100", "nan", "-inf"], "DOUBLE"),
        (["007", "12"], "VARCHAR"),
        (["001.0", "038.10"], "VARCHAR"),
        (["12345678901234567890123", "1"], "VARCHAR"),
        (["+4915112345678"], "VARCHAR"),
        (["1E5", "12E10"], "VARCHAR"),
        (["true", "false"], "BOOLEAN"),
        (["T", "F", "yes"], "VARCHAR"),
        (["2024-02-29"], "DATE"),
        (["2024-02-29 10:00:00.5"], "TIMESTAMP"),
        (["10:30:00"], "TIME"),
        (["1.2.3", "10.0.0.1", "1-2-3"], "VARCHAR"),
        (["737-800", "A320", "150", "NA"], "VARCHAR"),
    ],
)
def test_a_first_file_loses_no_digit(project, values, kind):
    project.write("data/a.csv", column(*values))
    project.run()
    assert (project.types()["x"], texts(project)) == (kind, values)


def test_na_is_null_except_in_text(project):
    project.write("data/a.csv", "n,country,day\nNA,NA,n/a\nn/a,DE,2024-01-02\n1,FR,NULL\n")
    assert project.pull()["notices"][0] == 'data/a.csv, line 2: "NA" in column n is read as NULL, with 1 more like it'
    project.write("data/b.csv", "n,country,day\n#N/A,None,NA\n")
    assert len(project.pull()["notices"]) == 2
    assert project.rows() == [(1, "FR", None), (None, "DE", date(2024, 1, 2)), (None, "NA", None), (None, "None", None)]


@pytest.mark.parametrize("values", [["12 kg", "3.5 kg"], ["$1,200.50", "$-3"], ["(1.5)", "(2)", "(3)", "4"], ["5%"]])
def test_numbers_with_units_or_signs_are_text_with_a_notice(project, values):
    project.write("data/a.csv", column(*values))
    assert "is not a plain number" in project.pull()["notices"][0]
    assert texts(project) == values


def test_numbers_that_may_be_something_else_get_a_notice(project):
    project.write("data/a.csv", "n,price,order_date\n1.0,30.00,45322\n")
    whole, day = project.pull()["notices"]
    assert '"1.0" in column n makes it DOUBLE' in whole
    assert "number of a day" in day
    assert project.rows("SELECT DATE '1899-12-30' + order_date::INTEGER FROM t") == [(date(2024, 1, 31),)]


def test_a_long_id_with_a_point_keeps_its_digits(project):
    project.write("data/a.csv", column("9007199254740993.0", "1.0"))
    project.run()
    assert texts(project) == ["9007199254740993", "1"]


def test_an_hour_of_one_digit(project):
    project.write("data/a.csv", column("8:30:00", "10:30:00"))
    project.run()
    assert texts(project) == ["08:30:00", "10:30:00"]


def test_times_on_a_twelve_hour_clock(project):
    project.write("data/a.csv", column("1/13/2024 12:05 AM", "1/2/2024 2:05:07 PM", "2024-01-02 12:00:00 pm"))
    project.run()
    assert texts(project) == ["2024-01-13 00:05:00", "2024-01-02 14:05:07", "2024-01-02 12:00:00"]


def test_a_source_of_a_program_takes_the_same_settings(tmp_path):
    (tmp_path / "a.csv").write_text(column("1,234"))
    with ll.open(tmp_path / "lake") as lake:
        with pytest.raises(ll.InvalidInputError, match="decimal cannot be"):
            lake.add_source("t", ll.FileSource(tmp_path / "a.csv", decimal="comma"))
        lake.add_source("t", ll.FileSource(tmp_path / "a.csv", decimal=",", types={"x": "DECIMAL(6,3)"}))
    (tmp_path / "a.csv").write_text(column("5,678"))
    with ll.open(tmp_path / "lake") as lake:
        lake.refresh()
        assert lake.sql("SELECT x FROM t").records() == [{"x": Decimal("5.678")}]


def test_offsets_make_instants(project):
    project.write("data/a.csv", column("2024-01-01T00:00:00Z", "2024-01-01 01:00:00+01:00", "2024-01-01 00:00:00 UTC"))
    project.run()
    assert project.types()["x"] == "TIMESTAMP WITH TIME ZONE"
    assert project.rows("SELECT DISTINCT epoch(x) FROM t") == [(1704067200,)]


@pytest.mark.parametrize(
    ("values", "line", "setting"),
    [
        (["1", "2", "1O"], 4, 'x = "VARCHAR"'),
        ([*["1"] * 30_000, "oops"], 30_002, "null_values"),
        (["-", "-", "-", "1"], 2, 'null_values = ["-"]'),
        (["01/02/2024", "03/02/2024"], 2, "date_format"),
        (["2024-01-01", "2024-01-02", "2024-02-30"], 4, "null_values"),
        (["2024-01-01 10:00:00", "2024-01-01 10:00:00+02"], 3, "types"),
        (["7", "1,234"], 3, "comma"),
    ],
    ids=range(7),
)
def test_what_would_take_a_guess_is_refused(project, values, line, setting):
    project.write("data/a.csv", column(*values))
    project.fails(f"data/a.csv, line {line}", "column x", setting)


@pytest.mark.parametrize(
    ("first", "later", "kind", "stored"),
    [("007", "12", "VARCHAR", "12"), ("1.5", "2", "DOUBLE", "2.0"), ("1", "3.0", "BIGINT", "3")],
)
def test_a_later_file_takes_the_tables_type(project, first, later, kind, stored):
    project.write("data/a.csv", column(first))
    project.run()
    project.write("data/b.csv", column(later))
    source = project.pull()
    assert (source["deleted"], source["notices"]) == (0, [])
    assert (project.types()["x"], texts(project)) == (kind, [first, stored])


@pytest.mark.parametrize(
    ("first", "later", "change", "stored"),
    [
        ("1", "1.6", "BIGINT to DOUBLE", ["1.0", "1.6"]),
        ("90210", "01234", "BIGINT to VARCHAR", ["90210", "01234"]),
        ("2024-01-01", "2024-01-02 03:04:05", "DATE to TIMESTAMP", ["2024-01-01 00:00:00", "2024-01-02 03:04:05"]),
        ("", "5", "VARCHAR to BIGINT", [None, "5"]),
    ],
)
def test_a_later_file_widens_a_column_and_says_so(project, first, later, change, stored):
    project.write("models/latest.sql", "SELECT x FROM t WHERE _file = 'data/b.csv'")
    project.write("data/a.csv", column(first))
    project.run()
    project.write("data/b.csv", column(later))
    report = project.run()
    assert f"column x went from {change}" in report["sources"]["t"]["notices"][-1]
    assert report["views"]["latest"]["mode"] == "full"
    assert texts(project) == stored
    assert project.rows("SELECT x::VARCHAR FROM latest") == [(stored[1],)]


def test_text_in_a_later_file_never_turns_numbers_into_text(project):
    project.write("data/a.csv", column("1"))
    project.run()
    project.write("data/b.csv", column("2", "two", "three", "four", "five"))
    project.fails("data/b.csv, line 3", '"two" in column x is not a BIGINT', 'types = { x = "VARCHAR" } in [sources.t]')
    project.configure('types = { x = "VARCHAR" }')
    project.run()
    assert texts(project)[:3] == ["1", "2", "two"]


def test_an_empty_column_that_turns_out_to_be_text_stays_text(project):
    project.write("data/a.csv", column(""))
    assert "column x has no value" in project.pull()["notices"][0]
    project.write("data/b.csv", column("word"))
    assert project.pull()["deleted"] == 0
    project.remove("data/b.csv")
    project.write("data/c.csv", column("5"))
    assert (project.pull()["notices"], project.types()["x"]) == ([], "VARCHAR")


def test_columns_come_and_go_with_a_notice(project):
    project.write("data/a.csv", "id,old\n1,a\n")
    project.run()
    project.write("data/b.csv", "id,new\n2,b\n")
    notices = " ".join(project.pull()["notices"])
    assert "column new is new" in notices
    assert "column old is not in data/b.csv" in notices
    assert project.rows() == [(1, "a", None), (2, None, "b")]
    project.remove("data/a.csv")
    project.write("data/b.csv", "id,new\n2,c\n")
    assert "column old is gone" in project.pull()["notices"][0]
    assert project.rows() == [(2, "c")]


def test_a_new_column_leaves_the_other_types_alone_until_a_full_run(project):
    project.write("data/a.csv", "zip\n01234\n")
    project.run()
    project.write("data/a.csv", "zip,city\n90210,LA\n")
    project.run()
    assert project.rows() == [("90210", "LA")]
    project.run("--full")
    assert project.rows() == [(90210, "LA")]


def test_a_file_that_shares_no_column_is_refused(project):
    project.write("data/a.csv", "name,city\nAda,London\n")
    project.run()
    project.write("data/b.csv", "Bo,Oslo\nCy,Rome\n")
    project.fails("data/b.csv", "none of the columns")


@pytest.mark.parametrize(
    ("settings", "good", "value", "bad"),
    [
        ('types.x = "INTEGER"', "3.0", 3, "1.6"),
        ('types.x = "BIGINT"', "007", 7, "1e-1"),
        ('types.x = "TINYINT"', "-128", -128, "128"),
        ('types.x = "DECIMAL(6,2)"', "12.500", Decimal("12.5"), "12.505"),
        ('types.x = "DATE"', "2024/01/02", date(2024, 1, 2), "2024-01-02 03:00:00"),
        ('types.x = "DATE"\ndate_format = "%Y%m%d"', "20240102", date(2024, 1, 2), "20241302"),
        ('date_format = "%m/%d/%Y"', "01/02/2024", date(2024, 1, 2), "13/02/2024"),
        ('date_format = "%m/%d/%Y"', "1/2/2024", date(2024, 1, 2), "1/2/24"),
        ('timestamp_format = "%d.%m.%Y %H:%M"', "02.01.2024 03:04", datetime(2024, 1, 2, 3, 4), "soon"),
    ],
)
def test_settings_decide_and_nothing_is_rounded(project, settings, good, value, bad):
    project.configure(settings)
    project.write("data/a.csv", column(good))
    project.run()
    assert project.rows() == [(0, value)]
    project.write("data/b.csv", column(good, bad))
    project.fails("data/b.csv, line 3", f'"{bad}" in column x')


def test_types_stand_in_for_files_that_have_yet_to_come(project):
    project.fails("lakelet.toml, line 2", "the columns of t are not known")
    project.configure('types = { n = "INTEGER" }')
    project.write("models/total.sql", "SELECT sum(n) AS total FROM t")
    project.run()
    project.write("data/a.csv", "n\n4\n")
    project.run()
    assert project.rows("FROM total") == [(4,)]
