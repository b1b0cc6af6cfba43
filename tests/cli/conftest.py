import subprocess

import pytest

from scratch_project import COMMAND, PYTHON_COMMAND


@pytest.fixture(params=[COMMAND, PYTHON_COMMAND], ids=["native", "python"])
def program(request):
    return request.param


@pytest.fixture
def lakelet(program, tmp_path):
    """Runs the command in the test's own folder, and checks its exit status."""

    def run(*arguments, status=0, stdin=""):
        outcome = subprocess.run(
            [program, *arguments], cwd=tmp_path, input=stdin, capture_output=True, text=True, timeout=300
        )
        assert outcome.returncode == status, outcome.stderr
        return outcome

    return run


@pytest.fixture
def lake(lakelet, tmp_path):
    lakelet("sql", "lake", "CREATE TABLE t AS FROM (VALUES (1, 'one'), (200, NULL)) t(id, name)")
    return tmp_path / "lake"
