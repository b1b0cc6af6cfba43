"""Which line is the header, and what its columns are called."""

import pytest

from scratch_project import ScratchProject

READ = {
    "a padded title over text": ("Staff list,,\nname,team,city\nAna,red,Leeds\n", ["name", "team", "city"], 1),
    "two padded titles": ("Staff;\nMarch;\nname;team\nAna;red\nBo;red\n", ["name", "team"], 2),
    "a name that repeats": ("id,Other,Other,Other\n1,a,b,c\n", ["id", "Other", "Other_2", "Other_3"], 1),
    "a number that is taken": ("a,a,a_2\n1,2,3\n", ["a", "a_3", "a_2"], 1),
    "letter case": ("e,E\nx,1\n", ["e", "E_2"], 1),
    "an empty name": ("a,,c\n1,2,3\n", ["a", "column2", "c"], 1),
    "an empty last name": ("a,b,\n1,2,x\n3,4,y\n", ["a", "b", "column3"], 2),
    "a late value under no name": ("a,,c,\n" + "1,,3,\n" * 100 + "1,2,3,\n", ["a", "column2", "c"], 101),
    "empty names over data": ("name,,\nAna,red,Leeds\nBo,red,York\n", ["name", "column2", "column3"], 2),
    "years": ("state,2018,2019\nOhio,1.5,2.5\nUtah,3.5,4.5\n", ["state", "2018", "2019"], 2),
    "years over counts": ("state,2019,2018\nOhio,2000,350\nUtah,12,45\n", ["state", "2019", "2018"], 2),
    "one year": ("id,2018\n1,5\n2,6\n", ["id", "2018"], 2),
    "years below a title": ("Source,Census\n\nstate,2018,2019\nOhio,1,2\n", ["state", "2018", "2019"], 1),
    "pandas' numbers": (",0,1,2\n0,0.5,1.5,2.5\n", ["column1", "0", "1", "2"], 1),
    "days": ("place,1/22/20,1/23/20\nRome,0,3\n", ["place", "1/22/20", "1/23/20"], 1),
}


@pytest.mark.parametrize("form", READ)
def test_headers_that_are_read(project: ScratchProject, form: str) -> None:
    content, names, count = READ[form]
    project.write("data/a.csv", content)
    project.run()
    assert list(project.types()) == names
    last = content.splitlines()[-1].replace(";", ",").rstrip(",").split(",")
    rows = [[str(value) for value in row] for row in project.rows()]
    assert (len(rows), last in rows) == (count, True)


@pytest.mark.parametrize(
    "content",
    [
        "Ann,1985\nBo,1990\n",
        "Ohio,2018,2019\nUtah,2017,2020\n",
        "Ohio,2018\nUtah,350\nIowa,12000\n",
        "Ohio,2018,1.5\nUtah,3,4.5\n",
        "Ohio,2018,1900,2100\nUtah,3,4,5\n",
        "2024-01-01,open\n2024-01-02,shut\n",
        "Ann,1985\n",
        "0,1,2\n3,4,5\n",
    ],
)
def test_a_first_row_that_may_be_data_is_not_taken_for_years(project: ScratchProject, content: str) -> None:
    project.write("data/a.csv", content)
    project.fails("a.csv, line 1", "may not be a header", "header = false")


def test_a_later_file_finds_its_columns_by_their_spelling(project: ScratchProject) -> None:
    project.write("data/a.csv", "id,e,E,x,x\n1,a,10,p,q\n")
    assert project.pull()["notices"] == [
        "data/a.csv: column E is read as E_2",
        "data/a.csv: a further column x is read as x_2",
    ]
    project.write("data/b.csv", "ID,E,e,X,X\n2,20,b,r,s\n")
    project.write("data/c.csv", "id,E\n3,30\n")
    project.run()
    assert project.rows() == [(1, "a", 10, "p", "q"), (2, "b", 20, "r", "s"), (3, None, 30, None, None)]


@pytest.mark.parametrize(
    "content", ["Details,Values,\nname,low,high\nAna,1,2\n", "Who,,Agree?,\nname,firm,Yes,No\nAna,Acme,Yes,\n"]
)
def test_a_second_header_row_is_not_data(project: ScratchProject, content: str) -> None:
    project.write("data/a.csv", content)
    project.fails("a.csv, line 2", "second header")
    project.configure("skip_lines = 1")
    assert project.pull()["inserted"] == 1
