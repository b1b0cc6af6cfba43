import subprocess
from pathlib import Path

import pytest

BUILD = Path(__file__).resolve().parents[2] / "build"


@pytest.fixture(params=["cmake/bin/lakelet", "env/bin/lakelet"], ids=["native", "python"])
def program(request):
    return BUILD / request.param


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
