"""`lakelet run --watch`."""

import signal

import deltalake
import pyarrow as pa
import pytest

from harness.watching import await_line, await_total, watching
from scratch_project import COMMAND, PYTHON_COMMAND


@pytest.mark.parametrize("stop", [signal.SIGINT, signal.SIGTERM])
@pytest.mark.parametrize("command", [COMMAND, PYTHON_COMMAND], ids=["native", "python"])
def test_it_follows_files_and_models_and_outlives_bad_ones(project, command, stop):
    project.write("data/a.csv", "n\n1\n")
    project.write("models/total.sql", "SELECT sum(n) AS total FROM t")
    with watching(project, command, stop) as (_, lines):
        await_total(lines, project, 1)
        project.write("data/b.csv", "n\n2\nbad\n")
        assert "data/b.csv, line 3" in await_line(lines, "error:")
        project.write("data/b.csv", "n\n2\n")
        assert await_total(lines, project, 3)["views"]["total"]["mode"] == "incremental"
        project.write("lakelet.toml", "[sources")
        assert "lakelet.toml, line 1" in await_line(lines, "error:")
        project.configure()
        project.write("models/total.sql", "SELECT 10 * sum(n) AS total FROM t")
        await_total(lines, project, 30)
        with (project.folder / "data/c.csv").open("w") as file:
            print("n\n4", end="", file=file, flush=True)
            project.remove("data/a.csv")
            await_total(lines, project, 20)
            print("0", file=file, flush=True)
        await_total(lines, project, 420)


def test_it_follows_a_delta_table_and_other_writers(project):
    deltalake.write_deltalake(project.folder / "data", pa.table({"n": [1]}))
    with project.open() as lake:
        lake.sql("CREATE TABLE own (n INT)")
    project.write("models/total.sql", "SELECT sum(n) AS total FROM (FROM t UNION ALL FROM own)")
    with watching(project) as (_, lines):
        await_total(lines, project, 1)
        deltalake.write_deltalake(project.folder / "data", pa.table({"n": [2]}), mode="append")
        await_total(lines, project, 3)
        with project.open() as lake:
            lake.sql("INSERT INTO own VALUES (4)")
        await_total(lines, project, 7)


def test_it_drops_archived_rows_if_that_is_allowed(project):
    project.configure('on_remove = "keep"')
    project.write("data/a.csv", "n\n1\n")
    project.write("data/b.csv", "n\n2\n")
    project.write("models/total.sql", "SELECT sum(n) AS total FROM t")
    project.run()
    project.remove("data/a.csv")
    with watching(project, options=["--allow-drop"]) as (_, lines):
        await_total(lines, project, 3)
        project.configure()
        await_total(lines, project, 2)
    project.configure('on_remove = "keep"')
    project.write("data/c.csv", "n\n4\n")
    project.run()
    project.remove("data/b.csv")
    project.configure()
    with watching(project) as (_, lines):
        assert "data/b.csv" in await_line(lines, "error:")
    assert project.rows("FROM total") == [(6,)]
