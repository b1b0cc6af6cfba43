"""`lakelet run --watch`."""

import json
import signal
import subprocess
from contextlib import contextmanager
from threading import Timer

import deltalake
import pyarrow as pa
import pytest

from scratch_project import COMMAND, PYTHON_COMMAND


@contextmanager
def watching(project, command=COMMAND, stop=signal.SIGINT):
    arguments = [command, "run", project.folder, "--watch", "--interval", "0.05", "--json"]
    with subprocess.Popen(arguments, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, text=True) as child:
        guard = Timer(120, child.kill)
        guard.start()
        try:
            yield child.stdout
        finally:
            child.send_signal(stop)
            rest = child.stdout.read()
            guard.cancel()
    assert (child.returncode, rest.splitlines()[-1]) == (0, "Stopped.")


def await_line(lines, start):
    return next(line for line in lines if line.startswith(start))


def await_total(lines, project, total):
    while True:
        report = json.loads(await_line(lines, "{"))
        if project.rows("FROM total") == [(total,)]:
            return report


@pytest.mark.parametrize("stop", [signal.SIGINT, signal.SIGTERM])
@pytest.mark.parametrize("command", [COMMAND, PYTHON_COMMAND], ids=["native", "python"])
def test_it_follows_files_and_models_and_outlives_bad_ones(project, command, stop):
    project.write("data/a.csv", "n\n1\n")
    project.write("models/total.sql", "SELECT sum(n) AS total FROM t")
    with watching(project, command, stop) as lines:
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
    with watching(project) as lines:
        await_total(lines, project, 1)
        deltalake.write_deltalake(project.folder / "data", pa.table({"n": [2]}), mode="append")
        await_total(lines, project, 3)
        with project.open() as lake:
            lake.sql("INSERT INTO own VALUES (4)")
        await_total(lines, project, 7)
