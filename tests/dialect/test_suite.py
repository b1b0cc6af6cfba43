"""Runs SQLAlchemy's suite for dialects, which `suite/` adapts to a lake."""

import re
import subprocess
import sys
from pathlib import Path


def test_the_suite_passes(lake):
    lake.sql("CREATE SCHEMA test_schema; CREATE SCHEMA test_schema_2")
    # pytest's own tracebacks take a second each in files of this size.
    options = ["-c", "setup.cfg", "--dburi", f"lakelet:///{lake.uri}", "-q", "--tb=native"]
    command = [sys.executable, "-m", "pytest", *options]
    outcome = subprocess.run(command, cwd=Path(__file__).with_name("suite"), capture_output=True, text=True)
    assert outcome.returncode == 0, outcome.stdout[-20_000:] + outcome.stderr
    assert int(re.search(r"(\d+) passed", outcome.stdout)[1]) >= 900
