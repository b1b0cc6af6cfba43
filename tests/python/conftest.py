import subprocess
import sys
from textwrap import dedent

import pytest


@pytest.fixture
def shop(lake):
    lake.sql("CREATE TABLE orders (id BIGINT PRIMARY KEY, region VARCHAR, amount INTEGER)")
    lake.sql("INSERT INTO orders VALUES (1, 'north', 30), (2, 'south', 12)")
    return lake


@pytest.fixture
def run_script(tmp_path):
    """Runs Python code in a new process, where `path` is a folder for a lake, and gives what it prints."""

    def run(code):
        source = f"import lakelet as ll\npath = {str(tmp_path / 'lake')!r}\n{dedent(code)}"
        outcome = subprocess.run([sys.executable, "-c", source], capture_output=True, text=True, timeout=300)
        assert outcome.returncode == 0, outcome.stderr
        return outcome.stdout.strip()

    return run
