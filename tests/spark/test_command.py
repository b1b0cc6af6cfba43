"""`lakelet run --spark`, which starts a Spark of its own."""

import os
import shlex
import signal
import subprocess
import sys
import time

import pytest

from harness.spark_cluster import processes_under, spark_variables
from harness.watching import await_total, watching
from scratch_project import PYTHON_COMMAND, ScratchProject


@pytest.fixture
def project(tmp_path):
    project = ScratchProject(tmp_path / "project", PYTHON_COMMAND)
    project.write("data/a.csv", "id,n\n1,2\n2,3\n")
    project.write("models/total.sql", "SELECT sum(n) AS n FROM t")
    project.configure('[views.total]\nshard_by = "id"\nshards = 2')
    return project


@pytest.fixture
def command(tmp_path):
    """The command of an installation that has PySpark."""
    variables = [f"{name}={value}" for name, value in spark_variables(tmp_path / "spark").items()]
    script = tmp_path / "lakelet"
    script.write_text(f'#!/bin/sh\nexec env {shlex.join([*variables, sys.executable])} -m lakelet "$@"\n')
    script.chmod(0o755)
    return script


def await_java(parent):
    while True:
        for pid, line in processes_under(parent).items():
            if "SparkSubmit" in line and "launcher.Main" not in line:
                return pid
        time.sleep(0.05)


def test_it_builds_a_project_on_spark_and_goes_on_without_it(project, command, tmp_path):
    assert "PySpark is not installed" in project.attempt("--spark").stderr

    outcome = subprocess.run([command, "run", project.folder, "--spark"], capture_output=True, text=True)
    assert outcome.returncode == 0, outcome.stderr
    assert "total: full (first build), +1 -0 rows" in outcome.stdout
    assert list(tmp_path.glob("spark/work/app-*/0/stderr"))

    project.write("data/b.csv", "id,n\n1,5\n")
    assert project.run()["views"]["total"]["mode"] == "incremental"
    assert project.rows("FROM total") == [(10,)]


@pytest.mark.long
def test_watching_outlives_java(project, command, monkeypatch):
    monkeypatch.setenv("PYSPARK_SUBMIT_ARGS", "--master local[1] pyspark-shell")
    with watching(project, command, options=["--spark"]) as (pid, lines):
        await_total(lines, project, 5)
        java = await_java(pid)
        os.kill(java, signal.SIGKILL)
        project.write("data/b.csv", "id,n\n1,5\n")
        assert await_total(lines, project, 10)["views"]["total"]["mode"] == "incremental"
        assert await_java(pid) != java


@pytest.mark.long
def test_ctrl_c_stops_it_while_spark_starts(project, command):
    with subprocess.Popen([command, "run", project.folder, "--spark"], stderr=subprocess.PIPE) as child:
        await_java(child.pid)
        child.send_signal(signal.SIGINT)
        # Java shares the pipe, so this also waits for its end.
        child.communicate(timeout=120)
    assert (child.returncode, project.version) == (130, 0)
