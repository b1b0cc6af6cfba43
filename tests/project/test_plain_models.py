"""Plain views, macros and defaults in a project."""

import pytest

from scratch_project import ScratchProject

PLAIN = "[defaults]\nmaterialized = false\n[views.mart]\nmaterialized = true\n"


@pytest.fixture
def project(tmp_path):
    project = ScratchProject(tmp_path / "project")
    project.configure(PLAIN)
    project.write("data/a.csv", "id,cents\n1,150\n2,250\n")
    project.write("macros/money.sql", "-- Money.\nCREATE MACRO euros(cents) AS cents / 100;")
    project.write("models/a_outer.sql", "FROM staged WHERE amount > 0")
    project.write("models/staged.sql", "SELECT id, euros(cents) AS amount FROM t")
    project.write("models/mart.sql", "SELECT sum(amount) AS total FROM a_outer")
    project.run()
    return project


def test_a_mart_over_plain_views_is_incremental_and_an_idle_run_commits_nothing(project):
    version = project.version
    assert project.run()["actions"] == {}
    assert project.version == version
    project.write("data/b.csv", "id,cents\n3,100\n")
    assert project.run()["views"]["mart"]["mode"] == "incremental"
    assert project.rows("FROM mart") == project.rows("SELECT sum(amount) FROM staged") == [(5,)]


@pytest.mark.parametrize(
    ("file", "text", "total", "edited"),
    [
        ("macros/money.sql", "CREATE MACRO euros(cents) AS cents / 10", 40, "macro euros"),
        ("models/staged.sql", "SELECT id, euros(cents) + 1 AS amount FROM t", 6, "staged"),
    ],
)
def test_an_edit_reaches_the_marts(project, file, text, total, edited):
    project.write(file, text)
    assert {name: one["action"] for name, one in project.run()["actions"].items()} == {edited: "redefined"}
    assert project.rows("FROM mart") == [(total,)]


@pytest.mark.parametrize(
    ("file", "text"),
    [
        ("macros/money.sql", "create macro euros(cents) as cents/100 -- Not rounded."),
        ("models/staged.sql", "/* Staging. */ select id,\n  euros(cents) as amount from t;"),
        ("models/staged.sql", "SELECT id, euros(cents) AS amount, cents FROM t"),
        ("models/new.sql", "FROM mart, staged"),
    ],
)
def test_an_edit_that_changes_nothing_for_the_mart_costs_it_nothing(project, file, text):
    project.write(file, text)
    assert project.run()["views"]["mart"]["rows_read"] == 0
    assert project.rows("FROM mart") == [(4,)]


def test_a_model_changes_its_kind_both_ways(project):
    kinds = "SELECT table_name FROM information_schema.tables WHERE table_type = 'VIEW' AND table_name = 'staged'"
    for number, materialized in enumerate(["true", "false", "true"], 1):
        project.configure(PLAIN + f'[views.staged]\nmaterialized = {materialized}\nchecks = [{{ unique = "id" }}]')
        project.write(f"data/{number}.csv", f"id,cents\n{number + 10},100\n")
        assert ("staged" in project.run()["views"]) == (materialized == "true")
        assert project.rows("FROM mart") == [(4 + number,)]
        assert materialized == "true" or project.rows(kinds) == [("staged",)]


def test_two_models_swap_the_direction_in_which_they_read(project):
    project.write("models/staged.sql", "FROM a_outer")
    project.write("models/a_outer.sql", "SELECT 7 AS amount FROM mart")
    project.write("models/mart.sql", "SELECT sum(cents) AS total FROM t")
    project.run()
    assert project.rows("FROM staged, mart") == [(7, 400)]


def test_what_has_no_file_any_more_is_dropped(project):
    project.write("models/mart.sql", "FROM t")
    for file in ["macros/money.sql", "models/staged.sql", "models/a_outer.sql"]:
        project.remove(file)
    assert sorted(project.run()["dropped"]) == ["a_outer", "macro euros", "staged"]
    assert project.rows("SHOW TABLES") == [("mart",), ("t",)]


@pytest.mark.parametrize(
    ("file", "text", "phrases"),
    [
        ("models/staged.sql", "FROM a_outer", ["cycle", "models/staged.sql", "models/a_outer.sql"]),
        ("models/staged.sql", "SELECT total AS amount FROM mart", ["cycle", "models/staged.sql", "models/mart.sql"]),
        ("models/staged.sql", "SELECT nope FROM t", ["models/staged.sql, line 1", "nope"]),
        ("models/staged.sql", "SELECT id FROM t", ["models/a_outer.sql, line 1", "amount"]),
        ("macros/money.sql", "CREATE MACRO euros(c) AS euros(c)", ["macros/money.sql", "itself"]),
        ("macros/money.sql", "CREATE MACRO euros(c) AS f(c); CREATE MACRO f(c) AS euros(c)", ["macros/money.sql"]),
        ("macros/money.sql", "-- None.", ["models/staged.sql", "euros"]),
        ("macros/money.sql", "DROP TABLE t", ["macros/money.sql"]),
        ("macros/other.sql", "CREATE MACRO euros(c) AS c", ["macros/other.sql", "macros/money.sql"]),
        ("tests/broken.sql", "SELEC 1", ["tests/broken.sql, line 1"]),
    ],
)
def test_a_faulty_file_is_named_and_nothing_changes(project, file, text, phrases):
    project.write("data/b.csv", "id,cents\n3,100\n")
    project.write(file, text)
    project.fails(*phrases)


@pytest.mark.parametrize(
    ("settings", "phrase"),
    [
        ("[defaults]\nmaterialised = false", "there is no setting materialised in [defaults]"),
        ('[views.staged]\nmaterialized = false\nrefresh = "full"', "refresh has no meaning for a plain view"),
        (PLAIN + '[sinks.s]\nview = "staged"\nformat = "delta"\npath = "out"', "a sink cannot read staged"),
    ],
)
def test_a_faulty_setting_is_named(project, settings, phrase):
    project.configure(settings)
    project.fails("lakelet.toml, line", phrase)


def test_a_models_own_setting_overrides_the_default(project):
    project.configure('[defaults]\nrefresh = "full"\n[views.mart]\nrefresh = "auto"')
    project.run()
    project.write("data/b.csv", "id,cents\n3,100\n")
    modes = {name: view["mode"] for name, view in project.run()["views"].items()}
    assert modes == {"staged": "full", "a_outer": "full", "mart": "incremental"}


def test_a_project_leaves_a_users_own_plain_view_and_macro_alone(project):
    with project.open() as lake:
        lake.sql("CREATE VIEW mine AS SELECT 1 AS one; CREATE MACRO twice(x) AS 2 * x")
    project.run()
    assert project.rows("SELECT twice(one) FROM mine") == [(2,)]
    project.write("models/mine.sql", "SELECT 2")
    project.fails("models/mine.sql", "did not create")
    project.remove("models/mine.sql")
    project.write("macros/twice.sql", "CREATE MACRO twice(x) AS x")
    project.fails("macros/twice.sql", "did not create")


def test_an_error_names_the_plain_view_in_which_the_expression_is_written(project):
    project.write("models/staged.sql", "SELECT id, cents::TINYINT AS amount FROM t")
    project.fails("models/staged.sql, read by models/mart.sql: column amount: ", "id = 1", "data/a.csv")


def test_a_comment_in_a_model_does_not_rewrite_its_sink(project):
    project.configure(PLAIN + '[sinks.out]\nview = "mart"\nformat = "delta"\npath = "out"')
    project.run()
    for name in ["mart", "staged"]:
        file = f"models/{name}.sql"
        project.write(file, "-- A remark.\n" + (project.folder / file).read_text().replace("SELECT", "select"))
    assert [(write["inserted"], write["deleted"]) for write in project.run()["writes"]] == [(0, 0)]


@pytest.mark.parametrize("materialized", ["true", "false"])
def test_a_new_staging_column_gives_the_sink_of_a_mart_only_its_changed_rows(project, materialized):
    sink = '[sinks.out]\nview = "mart"\nformat = "delta"\npath = "out"\n'
    project.configure(f"{PLAIN}{sink}[views.staged]\nmaterialized = {materialized}")
    project.run()
    project.write("models/staged.sql", "SELECT id, euros(cents) AS amount, cents FROM t")
    assert [(write["action"], write["inserted"]) for write in project.run()["writes"]] == [("change", 0)]
    project.write("data/b.csv", "id,cents\n3,100\n")
    assert [(write["action"], write["inserted"]) for write in project.run()["writes"]] == [("change", 1)]
