"""Checks and tests in a project, and what they keep from being committed."""

import json
from textwrap import dedent

import pytest
from deltalake import DeltaTable

from scratch_project import COMMAND, PYTHON_COMMAND, ScratchProject

SINK = '[sinks.out]\nview = "top"\nformat = "delta"\npath = "out"\n'
POSITIVE = '[views.clean]\nchecks = [{ range = "v", low = 0 }]\n'
IDLE_STEP = """
    @ll.step(reads=["t"], writes=["copy"])
    def copy(run):
        run.merge_table("copy", run.read_table("t"), pk="id")
"""


def make(tmp_path, settings="", step=None):
    """The models `clean` and `top` lie between the source and a sink, and `other` stands beside them."""
    project = ScratchProject(tmp_path / "project", PYTHON_COMMAND if step else COMMAND)
    project.configure('pk = "id"\n' + SINK + settings)
    project.write("data/a.csv", "id,v\n1,10\n2,20\n")
    project.write("models/clean.sql", "SELECT id, v FROM t")
    project.write("models/top.sql", "SELECT min(v) AS least FROM clean")
    project.write("models/other.sql", "SELECT count(*) AS n FROM t")
    if step:
        project.write("models/steps.py", "import lakelet as ll\n" + dedent(step))
    return project


def sunk(project):
    return DeltaTable(project.folder / "out").to_pyarrow_table()["least"].to_pylist()


def guard_by_check(project):
    project.configure('pk = "id"\n' + SINK + POSITIVE)


def guard_plain_view(project):
    project.configure('pk = "id"\n' + SINK + POSITIVE + "materialized = false\n")


def guard_by_test(project):
    project.write("tests/positive.sql", "FROM clean WHERE v < 0;")


def guard_by_test_of_two(project):
    project.write(
        "tests/deep/both.sql", "SELECT least FROM top WHERE least < 0 AND EXISTS (FROM clean JOIN t USING (id))"
    )


def guard_through_macro(project):
    project.write("macros/negative.sql", "CREATE MACRO negative() AS TABLE FROM clean WHERE v < 0")
    project.write("tests/positive.sql", "FROM negative()")


@pytest.mark.parametrize("way", ["alone", "keep going", "with a step"])
@pytest.mark.parametrize(
    "guard", [guard_by_check, guard_plain_view, guard_by_test, guard_by_test_of_two, guard_through_macro]
)
def test_a_bad_value_reaches_neither_a_reader_nor_a_sink(tmp_path, guard, way):
    project = make(tmp_path, step=IDLE_STEP if way == "with a step" else None)
    guard(project)
    project.run()
    project.write("data/b.csv", "id,v\n3,-5\n")
    for _ in range(2):
        (failure,) = project.failing(*["--keep-going"] * (way == "keep going"))["failures"]
        assert "= -5" in failure["message"]
        assert sunk(project) == [10]
        assert project.rows("FROM top") == [(10,)]
        assert project.rows("FROM other") == [(2 if way == "alone" else 3,)]
        if guard is not guard_plain_view:
            assert project.rows("SELECT min(v) FROM clean") == [(10,)]
    with project.open() as lake, pytest.raises(ValueError, match="= -5"):
        lake.refresh("top")

    project.write("data/b.csv", "id,v\n3,5\n")
    assert project.run()["views"]["top"]["mode"] == "incremental"
    assert sunk(project) == [5]


def test_keeping_going_reports_every_failure_and_what_it_holds_back(tmp_path):
    checks = '[views.clean]\nchecks = [{ range = "v", low = 15 }, { accepted = "id", values = [1] }, { unique = "id" }]'
    project = make(tmp_path, checks)
    project.write("models/thrower.sql", "SELECT error('no') AS e FROM t")
    report = project.failing("--keep-going")
    assert [failure["name"] for failure in report["failures"]] == ["clean", "clean", "thrower"]
    assert report["postponed"] == {"top": {"status": "held back", "reason": "clean failed"}}
    assert list(report["views"]) == ["other"]
    assert project.rows("SHOW TABLES") == [("other",), ("t",)]
    assert not (project.folder / "out").exists()


def test_a_source_that_fails_a_check_keeps_its_rows_and_reads_the_file_again(tmp_path):
    project = make(tmp_path)
    project.write("lookup/ids.csv", "id\n1\n2\n")
    project.configure('checks = [{ references = "id", to = "ids.id" }]\n[sources.ids]\npath = "lookup"\n')
    project.run()
    project.write("data/b.csv", "id,v\n3,5\n")
    (failure,) = project.failing("--keep-going")["failures"]
    assert "id = 3, v = 5, _file = 'data/b.csv'" in failure["message"]
    assert project.rows("FROM other") == [(2,)]
    project.write("lookup/more.csv", "id\n3\n")
    project.run()
    assert project.rows("FROM other") == [(3,)]


DOUBLING_STEP = """
    @ll.step(reads=["clean"], writes=["doubled"])
    def double(run):
        rows = [{"id": row["id"], "v": abs(row["v"]) * 2} for row in run.read_table("clean").records()]
        run.merge_table("doubled", rows, pk="id")
"""


def test_a_test_that_awaits_a_step_on_its_model_holds_back_all_but_that_model(tmp_path):
    project = make(tmp_path, '[sinks.raw]\nview = "clean"\nformat = "delta"\npath = "raw"\n', DOUBLING_STEP)
    project.write("tests/doubled.sql", "FROM clean JOIN doubled AS d USING (id) WHERE d.v != 2 * clean.v")
    project.run()
    assert sunk(project) == [10]
    version = project.version
    project.run()
    assert project.version == version

    project.write("data/b.csv", "id,v\n3,-5\n")
    assert [failure["name"] for failure in project.failing()["failures"]] == ["tests/doubled.sql"]
    with project.open() as lake, pytest.raises(ValueError, match="tests/doubled"):
        lake.refresh()
    assert project.rows("FROM top") == [(10,)]
    assert DeltaTable(project.folder / "raw").to_pyarrow_table().num_rows == 2

    project.write("data/b.csv", "id,v\n3,5\n")
    project.run()
    assert sunk(project) == [5]
    assert DeltaTable(project.folder / "raw").to_pyarrow_table().num_rows == 3


@pytest.mark.parametrize("options", [[], ["--select", "second"]])
def test_a_test_of_a_steps_table_holds_back_the_next_step(tmp_path, options):
    second = """
    @ll.step(reads=["copy"], writes=["again"])
    def second(run):
        run.merge_table("again", run.read_table("copy"), pk="id")
    """
    project = make(tmp_path, step=IDLE_STEP + second)
    project.write("tests/positive.sql", "FROM copy WHERE v < 0")
    project.run()
    project.write("data/b.csv", "id,v\n3,-5\n")
    report = project.failing(*options)
    assert report["steps"]["second"]["reason"] == "tests/positive.sql failed"
    assert project.rows("SELECT count(*) FROM again") == [(2,)]


def test_a_new_check_or_test_builds_only_itself_and_goes_when_it_is_removed(tmp_path):
    project = make(tmp_path)
    project.run()
    guard_by_check(project)
    guard_by_test(project)
    report = project.run()
    assert {view["mode"] for view in report["views"].values()} == {"unchanged"}
    assert {name: check["rows_read"] for name, check in report["checks"].items()} == {
        "clean: Range(v, low=0)": 2,
        "tests/positive.sql": 2,
    }

    project.configure('pk = "id"\n' + SINK + POSITIVE.replace("0 }", '0, on_fail = "warn" }'))
    project.write("tests/positive.sql", "-- No negative values.\nfrom clean where v < 0")
    assert [check["rows_read"] for check in project.run()["checks"].values()] == [0, 0]

    project.configure('pk = "id"\n' + SINK)
    project.remove("tests/positive.sql")
    project.write("data/b.csv", "id,v\n3,-5\n")
    report = project.run()
    assert (report["checks"], report["dropped"]) == ({}, ["clean: Range(v, low=0)", "tests/positive.sql"])
    assert sunk(project) == [-5]


def test_a_test_costs_the_change(tmp_path):
    project = make(tmp_path)
    project.write("data/big.csv", "id,v\n" + "".join(f"{i},{i}\n" for i in range(10, 50_000)))
    project.write("tests/all_there.sql", "FROM t ANTI JOIN clean USING (id)")
    project.run()
    project.write("data/b.csv", "id,v\n3,5\n")
    assert 2 <= project.run()["checks"]["tests/all_there.sql"]["rows_read"] <= 6


def test_the_command_test_lists_failing_rows_and_commits_nothing(tmp_path):
    checks = (
        '[views.clean]\nchecks = [{ range = "v", low = 0 }, { not_null = "v" }, { unique = "v", on_fail = "warn" }]'
    )
    project = make(tmp_path, checks)
    project.write("tests/least.sql", "FROM top WHERE least < 0")
    project.write("data/b.csv", "id,v\n3,10\n")
    assert project.call("test").returncode == 0
    assert not (project.folder / "lake").exists()
    project.run()
    version = project.version

    project.write("data/c.csv", "id,v\n4,-1\n")
    outcome = project.call("test")
    assert outcome.returncode == 1
    for lines in [
        "clean: Range(v, low=0): 1 row fails\n  id = 4, v = -1\n",
        "clean: NotNull(v): passed\n",
        "clean: Unique(v): 2 rows fail (warning)\n",
        "tests/least.sql: 1 row fails\n  least = -1\n",
    ]:
        assert lines in outcome.stdout
    assert json.loads(project.call("test", "--json").stdout)["checks"]["tests/least.sql"]["failing_rows"] == 1
    assert project.version == version


@pytest.mark.parametrize(
    ("check", "phrase"),
    [
        ('{ not_null = "nope" }', "the check NotNull(nope) of clean"),
        ('{ references = "id", to = "nope.id" }', "the check References(id, to=nope.id) of clean"),
        ('{ expression = "v >" }', "the check Expression(v >) of clean"),
        ('{ accepted = "v" }', "the check accepted is incomplete"),
        ('{ accepted = "v", values = "a" }', "values must be a list"),
        ('{ unique = "v", low = 0 }', "low does not belong in the check unique"),
        ('{ unique = "v", not_null = "v" }', "just one of"),
        ('{ unique = "v", on_fail = "ignore" }', "on_fail cannot be"),
        ('{ uniqe = "v" }', "there is no setting uniqe"),
    ],
)
def test_a_faulty_check_is_an_error_that_names_its_line(tmp_path, check, phrase):
    project = make(tmp_path)
    project.run()
    project.configure(f'pk = "id"\n[views.clean]\nchecks = [{check}]')
    project.fails("lakelet.toml, line 5", phrase)


EXPORTING_STEP = """
    @ll.step(reads=["{}"], writes=["exported"])
    def {}(run):
        run.merge_table("exported", run.read_table("{}"), pk="id")
"""


@pytest.mark.parametrize(("name", "read"), [("a_export", "clean"), ("z_export", "clean"), ("z_export", "doubled")])
def test_untested_rows_reach_no_step_but_the_one_that_the_test_awaits(tmp_path, name, read):
    steps = sorted([DOUBLING_STEP, EXPORTING_STEP.format(read, name, read)], key=lambda text: "a_export" not in text)
    project = make(tmp_path, step="".join(steps))
    project.write("tests/doubled.sql", "FROM clean JOIN doubled AS d USING (id) WHERE d.v != 2 * clean.v")
    project.run()
    project.write("data/b.csv", "id,v\n3,-5\n")
    assert project.failing()["steps"][name]["status"] == "held back"
    assert project.rows("SELECT count(*) FROM exported") == [(2,)]
    project.write("data/b.csv", "id,v\n3,5\n")
    project.run()
    assert project.rows("SELECT count(*) FROM exported") == [(3,)]


def test_a_table_on_the_way_to_a_test_reaches_no_model_before_it(tmp_path):
    project = make(tmp_path, step=DOUBLING_STEP + EXPORTING_STEP.format("doubled", "export", "doubled"))
    project.write("models/top.sql", "SELECT count(*) AS least FROM doubled")
    project.write("tests/far.sql", "FROM clean JOIN exported AS e USING (id) WHERE e.v != 2 * clean.v")
    project.run()
    project.write("data/b.csv", "id,v\n3,-5\n")
    assert project.failing()["postponed"]["top"]["reason"] == "tests/far.sql failed"
    assert sunk(project) == [2]


def test_rows_that_were_committed_untested_stay_out_of_new_views_and_of_a_rolled_back_sink(tmp_path):
    project = make(
        tmp_path, '[sinks.raw]\nview = "clean"\nformat = "delta"\npath = "raw"\n', DOUBLING_STEP.replace("clean", "mid")
    )
    project.write("models/mid.sql", "FROM clean")
    project.write("tests/doubled.sql", "FROM clean JOIN doubled AS d USING (id) WHERE d.v != 2 * clean.v")
    project.run()
    project.write("data/b.csv", "id,v\n3,-5\n")
    bad = project.failing()["version"]
    with project.open() as lake, pytest.raises(ValueError, match="doubled"):
        lake.create_view("new", "FROM mid")
    project.write("data/b.csv", "id,v\n3,5\n")
    project.run()
    assert project.call("rollback", "--to", str(bad)).returncode == 0
    assert min(DeltaTable(project.folder / "raw").to_pyarrow_table()["v"].to_pylist()) == 5


def test_a_model_that_waits_for_a_step_is_edited_along_with_its_input(tmp_path):
    project = make(tmp_path, step=DOUBLING_STEP)
    for column, value, least in [("old", 1, 11), ("new", 2, 12)]:
        project.write("models/clean.sql", f"SELECT id, v, v + {value} AS {column} FROM t")
        project.write("models/top.sql", f"SELECT min({column}) AS least FROM clean JOIN doubled USING (id)")
        project.run()
        assert sunk(project) == [least]


@pytest.mark.parametrize("options", [["--keep-going"], ["--select", "t"]])
def test_a_renamed_test_never_leaves_its_models_unguarded(tmp_path, options):
    project = make(tmp_path)
    guard_by_test(project)
    project.run()
    project.rename("tests/positive.sql", "tests/renamed.sql")
    project.write("data/b.csv", "id,v\n3,-5\n")
    project.attempt(*options)
    with project.open() as lake, pytest.raises(ValueError, match="v = -5"):
        lake.refresh()
    project.write("data/b.csv", "id,v\n3,5\n")
    assert project.run()["dropped"] == ["tests/positive.sql"]


def test_an_excluded_model_is_not_tested_against_newer_inputs(tmp_path):
    project = make(tmp_path)
    project.write("tests/all_there.sql", "FROM t ANTI JOIN clean USING (id)")
    project.run()
    project.write("data/b.csv", "id,v\n3,5\n")
    project.write("models/top.sql", "SELECT max(v) AS least FROM clean")
    assert project.run("--exclude", "clean")["checks"] == {}
    assert project.rows("FROM other, top") == [(3, 20)]


def test_the_command_test_does_not_judge_by_a_steps_old_table(tmp_path):
    project = make(tmp_path, '[views.clean]\nchecks = [{ unique = "id" }]', DOUBLING_STEP)
    project.write("tests/all_there.sql", "FROM clean ANTI JOIN doubled USING (id)")
    project.run()
    assert "tests/all_there.sql: passed" in project.call("test").stdout
    project.write("data/b.csv", "id,v\n3,5\n")
    outcome = project.call("test")
    assert outcome.returncode == 0
    assert outcome.stdout.splitlines() == [
        "clean: Unique(id): passed",
        "tests/all_there.sql: not tested (the step double has to run first)",
    ]


def test_a_check_that_becomes_a_warning_but_cannot_run_stops_nothing_else(tmp_path):
    check = '[views.clean]\nchecks = [{ references = "id", to = "ids.id" }]'
    project = make(tmp_path, check)
    project.write("models/ids.sql", "FROM range(3) AS r(id)")
    project.run()
    project.configure('pk = "id"\n' + SINK + check.replace(" }", ', on_fail = "warn" }'))
    project.write("models/ids.sql", "SELECT nope")
    project.write("data/b.csv", "id,v\n3,5\n")
    assert [failure["name"] for failure in project.failing("--keep-going")["failures"]] == ["ids"]
    assert project.rows("FROM other") == [(3,)]


def test_a_plain_view_is_not_renamed_away_from_its_checks(tmp_path):
    project = make(tmp_path)
    project.configure(POSITIVE + "materialized = false")
    project.remove("models/top.sql")
    project.run()
    assert "has checks" in project.call("sql", "ALTER VIEW clean RENAME TO unchecked").stderr
