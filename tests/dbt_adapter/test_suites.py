"""The suites of dbt-tests-adapter, which run in dbt's own environment."""

import shutil
import subprocess
from pathlib import Path

import pytest

from scratch_dbt import dbt_python, dbt_variables

SUITES = Path(__file__).with_name("suites")


@pytest.mark.long
@pytest.mark.parametrize("suite", sorted(file.name for file in SUITES.glob("suite_*.py")))
def test_a_suite_of_dbt_passes(suite, tmp_path):
    # The suites write their logs beside themselves.
    folder = shutil.copytree(SUITES, tmp_path / "suites")
    command = [dbt_python(), "-m", "pytest", "-q", "--tb=short", f"--basetemp={tmp_path / 'runs'}", suite]
    outcome = subprocess.run(command, cwd=folder, env=dbt_variables(), capture_output=True, text=True)
    assert outcome.returncode == 0, outcome.stdout + outcome.stderr
    assert "skipped" not in outcome.stdout.splitlines()[-1]
