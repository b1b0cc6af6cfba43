"""Steps among the models of `lakelet run`."""

import json
import signal
import subprocess
from textwrap import dedent

import pytest

from scratch_project import PYTHON_COMMAND, ScratchProject

SCORE = """
    FACTOR = 2

    @ll.step(reads=["clean"], writes=["scores"])
    def score(run):
        delta = run.read_delta("clean")
        print("scoring", delta)
        scored = [{"id": row["id"], "score": row["v"] * FACTOR} for row in delta.upserts.records()]
        if delta.is_full:
            run.merge_table("scores", scored, pk="id")
        else:
            run.upsert_table("scores", scored, pk="id", delete_keys=delta.deletes)
"""


def steps(project, text, name="models/steps.py"):
    project.write(name, "import lakelet as ll\n" + dedent(text))


def statuses(report):
    return {name: step["status"] for name, step in report["steps"].items()}


def failing(project, *options):
    outcome = project.attempt(*options)
    assert outcome.returncode == 1, outcome.stdout + outcome.stderr
    return json.loads(outcome.stdout), outcome.stderr


@pytest.fixture
def project(tmp_path):
    project = ScratchProject(tmp_path / "project", PYTHON_COMMAND)
    project.configure('pk = "id"')
    project.write("data/a.csv", "id,v\n1,10\n2,20\n")
    project.write("models/clean.sql", "FROM t WHERE v > 0")
    project.write("models/total.sql", "SELECT sum(score) AS total FROM scores")
    steps(project, SCORE.replace('"clean"', '"t"'))
    return project


def test_a_step_runs_between_views_and_only_for_a_change(project):
    steps(
        project,
        SCORE.replace("delta.upserts.records()", 'run.read_table("clean").records()').replace("delta.is_full", "True"),
    )
    report = project.run()
    assert (statuses(report), list(report["views"])) == ({"score": "ran"}, ["clean", "total"])
    version = project.version
    assert (statuses(project.run()), project.version) == ({"score": "unchanged"}, version)
    project.write("data/b.csv", "id,v\n3,-1\n")
    assert statuses(project.run()) == {"score": "unchanged"}
    project.write("data/b.csv", "id,v\n3,5\n")
    report = project.run()
    assert (report["steps"]["score"]["changed"], report["views"]["total"]["mode"]) == (["scores"], "incremental")
    assert project.rows("FROM total") == [(70,)]


def test_only_an_edit_of_what_a_step_uses_runs_it_again_in_full(project):
    own = SCORE.replace('"clean"', '"t"').replace("FACTOR = 2", "from rates import RATE\n    FACTOR = 2 * RATE")
    project.write("models/rates.py", "RATE = 1\n")
    steps(project, own)
    project.run()
    steps(project, own.replace("(run):", '(run):\n        """Scores."""  # At last.') + "\n    def unused(): pass\n")
    assert statuses(project.run()) == {"score": "unchanged"}
    steps(project, own.replace("2 * RATE", "3 * RATE"))
    assert "scoring <lakelet.Delta full, 2 rows" in project.attempt().stderr
    project.write("models/rates.py", "RATE = 2\n")
    project.run()
    assert project.rows("FROM total") == [(180,)]
    assert "Delta full" in project.attempt("--full").stderr


@pytest.mark.parametrize(
    "change", ["DROP TABLE scores CASCADE", "CREATE OR REPLACE TABLE scores AS FROM scores LIMIT 0"]
)
def test_a_step_whose_table_was_dropped_fills_it_again(project, change):
    project.run()
    with project.open() as lake:
        lake.sql(change)
    project.run()
    assert project.rows("FROM total") == [(60,)]


def test_steps_import_their_neighbours_and_write_to_new_schemas(project):
    for folder in "ab":
        project.write(f"models/{folder}/util.py", f"NAME = {folder!r}")
        step = f'@ll.step(writes="x.names")\ndef {folder}(run): run.append_table("x.names", [{{"name": NAME}}])'
        steps(project, f"import os\nfrom .util import NAME\nos.system('echo noise')\n{step}", f"models/{folder}/m.py")
    project.write("models/seen.sql", "FROM x.names")
    project.run()
    assert project.rows("FROM seen ORDER BY name") == [("a",), ("b",)]
    project.write("models/b/m.py", "import util")
    project.fails("could mean models/a/util.py or models/b/util.py")


def test_a_file_that_cannot_be_loaded_holds_back_no_other(project):
    project.write("models/more.py", "import nowhere")
    report, errors = failing(project)
    assert (statuses(report), project.rows("FROM total")) == ({"models/more.py": "failed", "score": "ran"}, [(60,)])
    assert "No module named 'nowhere'" in errors


def test_a_step_with_no_inputs_runs_every_time_and_may_skip(project):
    project.write("models/total.sql", "FROM copy")
    project.write("feed.txt", "1")
    steps(
        project,
        """
        @ll.step(reads="feed", writes="copy")
        def follow(run):
            run.write_table("copy", run.read_table("feed"))

        @ll.step(writes="feed")
        def poll(run):
            text = open("feed.txt").read()
            run.write_table("feed", [{"n": int(text)}])
            if text == "0":
                run.skip()
        """,
    )
    assert list(statuses(project.run()).items()) == [("poll", "ran"), ("follow", "ran")]
    project.write("feed.txt", "0")
    assert statuses(project.run()) == {"poll": "skipped", "follow": "unchanged"}
    project.write("feed.txt", "2")
    assert statuses(project.run("--at", "2100-01-01")) == {"poll": "ran", "follow": "ran"}
    assert statuses(project.run("--at", "2100-01-01")) == {"poll": "ran", "follow": "unchanged"}
    assert project.rows("FROM total") == [(2,)]


def test_a_step_whose_input_is_not_published_waits_and_so_do_its_views(project):
    steps(project, SCORE.replace('"clean"', '"later"'))
    report = project.run()
    assert report["steps"]["score"]["status"] == "waiting"
    assert report["postponed"] == {"total": {"status": "waiting", "reason": "later is not published yet"}}
    with project.open() as lake:
        lake.create_table("later", [{"id": 1, "v": 4}], pk="id")
    project.run()
    assert project.rows("FROM total") == [(8,)]


def test_a_step_that_raises_shows_its_traceback_and_holds_back_only_what_depends_on_it(project):
    project.run()
    project.write("data/b.csv", "id,v\n3,5\n")
    steps(
        project,
        """
        def divide(a, b):
            return a / b

        @ll.step(reads="t", writes="scores")
        def score(run):
            run.merge_table("scores", [], pk="id")
            divide(1, 0)

        @ll.step(reads="total", writes="after")
        def downstream(run):
            run.write_table("after", run.read_table("total"))

        @ll.step(reads="clean", writes="beside")
        def unrelated(run):
            run.write_table("beside", run.read_table("clean"))
        """,
    )
    report, errors = failing(project)
    assert statuses(report) == {"score": "failed", "unrelated": "ran", "downstream": "held back"}
    assert report["postponed"]["total"] == {"status": "held back", "reason": "the step score failed"}
    for phrase in ('steps.py", line 9, in score', "return a / b", "ZeroDivisionError"):
        assert phrase in errors
    assert "_project_steps" not in errors
    assert (project.rows("SELECT count(*) FROM beside"), project.rows("FROM total")) == ([(3,)], [(60,)])
    assert project.rows("SELECT count(*) FROM scores") == [(2,)]


def test_a_model_that_fails_holds_back_only_what_depends_on_it(project):
    project.write("models/clean.sql", "SELECT nope FROM t")
    steps(project, SCORE.replace("score(", "other(").replace("scores", "others"), "models/more/other.py")
    report, errors = failing(project)
    assert statuses(report) == {"score": "ran", "other": "held back"}
    assert "models/clean.sql" in errors
    assert project.rows("FROM total") == [(60,)]


@pytest.mark.parametrize(("selected", "views"), [("total", ["total"]), ("score", []), ("scores", [])])
def test_selecting_a_model_runs_the_steps_that_it_needs(project, selected, views):
    steps(project, '@ll.step(writes="x")\ndef other(run): raise RuntimeError', "models/other.py")
    report = project.run("--select", selected)
    assert (statuses(report), list(report["views"]), list(report["sources"])) == ({"score": "ran"}, views, ["t"])


def test_a_model_can_become_a_step(project):
    project.remove("models/steps.py")
    project.write("models/scores.sql", "SELECT id, v AS score FROM t")
    project.run()
    project.remove("models/scores.sql")
    steps(project, SCORE.replace('"clean"', '"t"'))
    project.run()
    assert project.rows("FROM total") == [(60,)]


@pytest.mark.parametrize(
    ("text", "phrases"),
    [
        ("def broken(:", ["cannot load models/more.py", "line 2", "SyntaxError"]),
        ("@ll.step\ndef score(run): pass", ["the name score is already taken"]),
        ('@ll.step(writes="clean")\ndef more(run): pass', ["models/more.py, line 2", "taken by models/clean.sql"]),
        ('@ll.step\ndef more(run): run.sql("FROM t")', ["reads t, but does not declare", "reads=["]),
        ('@ll.step\ndef more(run): run.write_table("x", [{"a": 1}])', ["writes x, but does not declare"]),
        ("@ll.step\nasync def more(run): pass", ["is async or yields"]),
        ("@ll.step\ndef more(run): raise SystemExit(0)", ["SystemExit"]),
        ('@ll.step(reads="total", writes="scores")\ndef more(run): pass', ["steps form a cycle"]),
    ],
)
def test_mistakes_are_named(project, text, phrases):
    steps(project, text, "models/more.py")
    outcome = project.attempt()
    assert outcome.returncode == 1
    for phrase in phrases:
        assert phrase in outcome.stderr


def test_ctrl_c_stops_a_step_and_commits_none_of_it(project):
    steps(
        project,
        """
        import time

        @ll.step(writes="scores")
        def slow(run):
            run.write_table("scores", [{"score": 1}])
            print("started", flush=True)
            time.sleep(600)
        """,
    )
    with subprocess.Popen([PYTHON_COMMAND, "run", project.folder], stderr=subprocess.PIPE, text=True) as process:
        assert process.stderr.readline() == "started\n"
        process.send_signal(signal.SIGINT)
        assert (process.wait(60), "Traceback" in process.stderr.read()) == (130, False)
    with project.open() as lake:
        assert lake.tables() == ["t"]
