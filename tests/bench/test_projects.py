"""The benchmark of idle runs, at a size where only its answers mean anything."""

import projects
import pytest
from lines import WrongAnswer

from scratch_project import COMMAND


def test_an_idle_run_is_measured_beside_another_build():
    (line,) = projects.measure_lines(12, 2, COMMAND)
    assert line.figure > 0


def test_runs_that_keep_committing_are_caught(monkeypatch):
    write = projects._write_project

    def write_a_restless_project(folder, *arguments, **options):
        write(folder, *arguments, **options)
        (folder / "models/restless.sql").write_text("SELECT random() AS r")

    monkeypatch.setattr(projects, "_write_project", write_a_restless_project)
    with pytest.raises(WrongAnswer, match="keep committing"):
        projects.measure_lines(3, 2, None)
