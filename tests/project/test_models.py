"""`lakelet run` makes the lake's views match models/, in one commit or not at all."""

import subprocess

import pytest

from scratch_project import COMMAND

TOTALS = "SELECT region, sum(amount) AS total FROM t GROUP BY region"


@pytest.fixture(autouse=True)
def built(project):
    project.write("data/a.csv", "region,amount\nnorth,30\nsouth,12\n")
    project.write("models/totals.sql", TOTALS)
    project.write("models/big.sql", "SELECT region FROM totals WHERE total > 20")
    return project.run()


def modes(report):
    return {name: view["mode"] for name, view in report["views"].items()}


def test_the_first_run_is_one_commit_in_dependency_order(project, built):
    assert (built["version"], list(built["views"])) == (1, ["totals", "big"])
    assert project.rows("FROM big") == [("north",)]


def test_a_run_with_nothing_to_do_commits_nothing(project):
    report = project.run()
    assert (report["version"], project.version) == (1, 1)
    assert modes(report) == {"totals": "unchanged", "big": "unchanged"}


def test_new_edited_and_removed_models(project):
    project.write("models/marts/regions.sql", "SELECT count(*) AS n FROM totals")
    assert modes(project.run()) == {"totals": "unchanged", "big": "unchanged", "regions": "full"}

    project.write("models/big.sql", "SELECT region FROM totals WHERE total > 10")
    assert modes(project.run()) == {"totals": "unchanged", "big": "full", "regions": "unchanged"}
    assert project.rows("FROM big ORDER BY ALL") == [("north",), ("south",)]

    project.rename("models/marts/regions.sql", "models/regions.sql")
    project.remove("models/big.sql")
    report = project.run()
    assert (report["dropped"], modes(report)) == (["big"], {"totals": "unchanged", "regions": "unchanged"})
    with project.open() as lake:
        assert lake.views() == ["regions", "totals"]


def test_a_removed_source_is_dropped_and_its_name_can_become_a_model(project):
    project.remove("lakelet.toml")
    project.fails("models/totals.sql")
    project.write("models/t.sql", "SELECT 'east' AS region, 99 AS amount")
    assert project.run()["dropped"] == ["t"]
    assert project.rows("FROM big") == [("east",)]


@pytest.mark.parametrize("options", [(), ("--select", "a.report")])
def test_models_and_sources_in_schemas_build_in_any_order(project, options):
    project.configure('[sources."raw.orders"]\npath = "data"')
    project.write("models/a.report.sql", "SELECT sum(amount) AS total FROM Marts.revenue")
    project.write("models/marts.revenue.sql", "FROM staging.orders")
    project.write("models/staging.orders.sql", "FROM raw.orders")
    version = project.run(*options)["version"]
    assert project.rows("FROM a.report") == [(42,)]
    assert project.run(*options)["version"] == version


def test_removing_a_model_that_another_reads_fails(project):
    project.remove("models/totals.sql")
    project.fails("models/big.sql", "totals")


def test_select_runs_those_models_and_what_they_read(project):
    project.configure('[sources.other]\npath = "missing"')
    project.write("models/unrelated.sql", "FROM other")
    project.write("data/b.csv", "region,amount\nsouth,12\n")
    report = project.run("--select", "totals")
    assert (list(report["sources"]), modes(report)) == (["t"], {"totals": "incremental"})
    assert project.rows("FROM big") == [("north",)]
    assert modes(project.run("--select", "big")) == {"totals": "unchanged", "big": "incremental"}
    assert project.rows("FROM big ORDER BY ALL") == [("north",), ("south",)]
    assert "totls" in project.attempt("--select", "totls").stderr


def test_select_spares_a_removed_model_until_its_readers_are_rebuilt(project):
    project.rename("models/totals.sql", "models/sums.sql")
    project.write("models/big.sql", "SELECT region FROM sums WHERE total > 20")
    assert project.run("--select", "sums")["dropped"] == []
    assert project.run("--select", "big")["dropped"] == ["totals"]


def test_full_recomputes_everything(project):
    report = project.run("--full")
    assert modes(report) == {"totals": "full", "big": "full"}
    assert (report["sources"]["t"]["inserted"], project.rows("FROM big")) == (0, [("north",)])


@pytest.mark.parametrize(
    "text",
    [
        "\ufeffSELECT ';' AS s\r\nFROM totals\r\nLIMIT 1;\r\n",
        "-- first; line\nSELECT ';' AS s; ; -- the end; really\n/* and; more */",
        "SELECT ';' AS s -- no line end",
    ],
)
def test_a_model_as_editors_save_it(project, text):
    project.write("models/Saved.SQL", text)
    project.run()
    assert project.rows("FROM saved") == [(";",)]


def test_other_line_ends_are_no_edit_and_clutter_is_no_model(project):
    project.write("models/totals.sql", TOTALS + ";\r\n")
    for name in [".#totals.sql", "totals.sql~", "#totals.sql#", "totals.sql.bak", ".old/totals.sql", "README.md"]:
        project.write(f"models/{name}", "not SQL")
    assert project.run()["version"] == 1


@pytest.mark.parametrize(
    ("name", "content", "phrases"),
    [
        ("bad.sql", "SELECT region\nFROM t\nWHERE WHERE", ["models/bad.sql, line 3"]),
        ("bad.sql", "-- totals\r\nSELECT\r\n  amont\r\nFROM t", ["models/bad.sql, line 3", "amont"]),
        ("bad.sql", "FROM nowhere", ["models/bad.sql", "nowhere"]),
        ("bad.sql", "SELECT 1 AS a; SELECT 2 AS a;", ["models/bad.sql"]),
        ("bad.sql", "SELECT 1 AS a; 'open", ["models/bad.sql"]),
        ("bad.sql", "DELETE FROM t", ["models/bad.sql"]),
        ("bad.sql", "SELECT region::INTEGER AS n FROM t", ["bad", "north"]),
        ("bad.sql", "-- later\n", ["models/bad.sql holds no query"]),
        ("bad.sql", "SELECT\n'é'".encode("latin-1"), ["models/bad.sql, line 2", "UTF-8"]),
        ("bad.sql", "SELECT 1".encode("utf-16"), ["models/bad.sql", "UTF-16"]),
        ("totals.sql", "SELECT region, 1 AS total FROM big", ["models/", "totals", "big"]),
        ("more/Totals.sql", TOTALS, ["models/more/Totals.sql", "models/totals.sql"]),
        ("T.sql", "SELECT 1 AS a", ["models/T.sql", "lakelet.toml, line 1"]),
        ("a.b.c.sql", "SELECT 1 AS a", ["models/a.b.c.sql"]),
        ("temp.bad.sql", "SELECT 1 AS a", ["models/temp.bad.sql", "reserved"]),
        ("bad.sql.txt", "SELECT 1 AS a", ["models/bad.sql.txt"]),
        ("score.py", "", ["models/score.py", "Python"]),
    ],
)
def test_a_bad_model_holds_back_the_whole_run(project, name, content, phrases):
    project.write("data/b.csv", "region,amount\nnorth,1\n")
    project.write(f"models/{name}", content)
    project.fails(*phrases)
    assert project.rows("SELECT count(*) FROM t") == [(2,)]


def test_what_the_project_did_not_create_is_left_alone(project):
    with project.open() as lake:
        lake.sql("CREATE TABLE notes AS SELECT 'hello' AS note")
        lake.create_view("mine", "SELECT count(*) AS n FROM big")
    project.write("models/loud.sql", "SELECT upper(note) AS note FROM notes")
    assert project.run()["dropped"] == []
    assert project.rows("FROM mine, loud") == [(1, "HELLO")]

    project.write("models/Mine.sql", "SELECT 1 AS a")
    project.fails("models/Mine.sql", "did not create")
    project.remove("models/Mine.sql")
    project.configure('[sources.notes]\npath = "data"')
    project.fails("lakelet.toml, line 3", "did not create")
    project.configure()
    project.remove("models/big.sql")
    project.fails("mine", "big")


def test_runs_that_race_take_each_file_once(project):
    project.write("data/b.csv", "region,amount\n" + "north,1\n" * 50_000)
    runs = [subprocess.Popen([COMMAND, "run", project.folder], stdout=subprocess.DEVNULL) for _ in range(4)]
    assert [run.wait() for run in runs] == [0] * 4
    assert (project.version, project.rows("SELECT sum(total) FROM totals")) == (2, [(50_042,)])
