"""The `duckdb` package reads only what it needs of a table's dataset."""

import os
import subprocess
import sys
from pathlib import Path

import pytest

from scratch_dbt import CHECKOUT, dbt_python


@pytest.mark.parametrize("release", ["pinned", "newest"])
def test_queries_get_the_right_rows_and_skip_the_rest(release, large_lake, tmp_path):
    python = sys.executable if release == "pinned" else dbt_python()
    packages = os.pathsep.join(str(CHECKOUT / folder) for folder in ("build/cmake/python", "tests"))
    command = [python, Path(__file__).with_name("duckdb_queries.py"), tmp_path / "lake", large_lake]
    outcome = subprocess.run(command, env=os.environ | {"PYTHONPATH": packages}, capture_output=True, text=True)
    assert outcome.returncode == 0, outcome.stdout + outcome.stderr
