"""How a run reports several errors, and --keep-going, --dry-run, --select, --exclude and --lake."""

import pytest

import lakelet as ll
from scratch_project import PYTHON_COMMAND, ScratchProject


@pytest.fixture
def project(tmp_path):
    project = ScratchProject(tmp_path / "project")
    project.write("data/a.csv", "id,v\n1,10\n2,20\n")
    project.write("models/base.sql", "SELECT id, v FROM t")
    project.write("models/middle.sql", "SELECT id, v + 1 AS v FROM base")
    project.write("models/top.sql", "SELECT sum(v) AS total FROM middle")
    project.write("models/side.sql", "SELECT count(*) AS n FROM t")
    return project


def names(report):
    return [failure["name"] for failure in report["failures"]]


def actions(report):
    return {name: one["action"] for name, one in report["actions"].items()}


def files_of(project):
    return sorted(path for path in project.folder.rglob("*") if path.is_file())


def test_one_run_reports_every_error_in_the_sql(project):
    project.write("models/base.sql", "SELECT id, v, error('no') AS e FROM t")
    project.write("models/top.sql", "SELECT nope FROM middle")
    project.write("models/upper.sql", "SELECT FROM WHERE top")
    project.write("models/side.sql", "FROM missing")
    project.write("models/empty.sql", "-- Later.")
    project.write("tests/bad.sql", "SELECT nope FROM middle")
    assert sorted(names(project.failing())) == ["empty", "side", "tests/bad.sql", "top", "upper"]
    assert project.call("run").stderr.count("error: ") == 5

    project.remove("models/empty.sql")
    assert sorted(names(project.failing())) == ["base", "side", "tests/bad.sql", "top", "upper"]
    assert not (project.folder / "lake").exists()


def test_keeping_going_commits_what_does_not_depend_on_a_failure(project):
    project.run()
    project.write("data/b.csv", "id,v\n3,30\n")
    project.write("models/middle.sql", "SELECT id, if(id = 3, error('no'), v) AS v FROM base")
    version = project.version
    report = project.failing("--keep-going")
    assert (names(report), list(report["views"]), list(report["postponed"])) == (["middle"], ["base", "side"], ["top"])
    assert project.version == version + 1
    assert project.rows("FROM side, top") == [(3, 32)]


@pytest.mark.parametrize("edit", ["loses a column", "is deleted", "becomes plain and loses a column"])
def test_keeping_going_holds_back_an_edit_that_would_break_a_failed_view(project, edit):
    project.run()
    project.write("data/b.csv", "id,v\n3,30\n")
    project.write("models/base.sql", "SELECT id FROM t")
    if edit == "is deleted":
        project.remove("models/base.sql")
    elif "plain" in edit:
        project.configure("[views.base]\nmaterialized = false")
    report = project.failing("--keep-going")
    assert (names(report), report["dropped"]) == (["middle"], [])
    assert report["postponed"]["base"] == {"status": "held back", "reason": "middle failed"}
    assert project.rows("FROM side, (SELECT sum(v) FROM base)") == [(3, 30)]


def test_a_dry_run_of_a_new_project_writes_nothing(project):
    before = files_of(project)
    report = project.run("--dry-run")
    assert actions(report) == {"t": "pulled", "base": "built", "middle": "built", "side": "built", "top": "built"}
    assert files_of(project) == before
    assert not (project.folder / "lake").exists()


def test_a_dry_run_says_what_a_run_then_does(project):
    project.configure('[sinks.out]\nview = "top"\nformat = "delta"\npath = "out"')
    project.write("models/still.sql", "SELECT 1 AS one")
    project.run()
    assert project.call("run", "--dry-run").stdout == "nothing would be done\n"

    project.write("data/b.csv", "id,v\n3,30\n")
    project.write("models/middle.sql", "SELECT id, v + 2 AS v FROM base")
    project.write("models/still.sql", "select 1 as one -- Always.")
    project.write("models/new.sql", "FROM top")
    project.remove("models/side.sql")
    before = files_of(project)
    assert project.call("run", "--dry-run").stdout.splitlines() == [
        "side: would be dropped (the project no longer defines it)",
        "t: would be pulled (1 new file, +1 -0 rows)",
        "base: would be refreshed (t changes)",
        "middle: would be rebuilt (its definition changed)",
        "top: would be refreshed (middle changes)",
        "new: would be built (first build)",
        "still: would be redefined (its rows stay as they are)",
        "sink out: would be written (top changes)",
    ]
    assert files_of(project) == before
    modes = {name: view["mode"] for name, view in project.run()["views"].items()}
    assert modes == {"base": "incremental", "middle": "full", "top": "incremental", "new": "full", "still": "unchanged"}


def test_a_dry_run_finds_errors_in_sql_and_computes_no_view(project):
    project.write("models/base.sql", "SELECT id, error('no')::INT AS v FROM t")
    project.run("--dry-run")
    project.write("models/top.sql", "SELECT nope FROM middle")
    assert names(project.failing("--dry-run")) == ["top"]


def test_a_dry_run_runs_no_step(project):
    project.command = PYTHON_COMMAND
    step = 'import lakelet as ll\n@ll.step(reads=["base"], writes=["c"])\ndef copy(run):\n'
    project.write("models/steps.py", step + '    run.merge_table("c", run.read_table("base"), pk="id")\n')
    project.write("models/after.sql", "FROM c")
    assert actions(project.run("--dry-run"))["step copy"] == "run"
    project.run()
    assert actions(project.run("--dry-run")) == {}
    project.write("data/b.csv", "id,v\n3,30\n")
    assert actions(project.run("--dry-run")).items() >= {"step copy": "run", "after": "refreshed"}.items()
    assert project.rows("SELECT count(*) FROM c") == [(2,)]


@pytest.mark.parametrize(
    ("options", "views"),
    [
        (["--select", "middle"], ["base", "middle"]),
        (["--select", "middle+"], ["base", "middle", "top"]),
        (["--select", "t+"], ["base", "middle", "side", "top"]),
        (["--exclude", "middle"], ["base", "side", "top"]),
        (["--exclude", "middle+", "side"], ["base"]),
        (["--select", "base+", "--exclude", "top"], ["base", "middle"]),
    ],
)
def test_a_part_of_the_project_is_chosen(project, options, views):
    project.run()
    project.write("data/b.csv", "id,v\n3,30\n")
    assert sorted(project.run(*options)["views"]) == views


def test_readers_are_found_before_anything_is_built(project):
    project.configure("[views.middle]\nmaterialized = false")
    assert list(project.run("--select", "base+")["views"]) == ["base", "top"]


def test_what_reads_an_excluded_model_that_was_never_built_waits(project):
    assert project.run("--exclude", "middle")["postponed"] == {
        "top": {"status": "waiting", "reason": "middle is excluded"}
    }
    assert "did you mean middle" in project.attempt("--exclude", "midle").stderr


def test_another_lake_is_run_in_place_of_the_projects(project, tmp_path):
    project.run("--lake", tmp_path / "trial")
    assert not (project.folder / "lake").exists()
    with ll.open(tmp_path / "trial") as lake:
        assert lake.sql("FROM top").records() == [{"total": 32}]
