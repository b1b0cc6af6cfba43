"""The flights demo, and the project that it leaves behind."""

import re
import shlex
import subprocess
import sys
from pathlib import Path

import pytest

import lakelet as ll

DEMO = Path(__file__).resolve().parents[2] / "examples/flights/demo.py"
MODELS = sorted(file.stem for file in DEMO.with_name("models").glob("*.sql"))


def run(*command, cwd):
    return subprocess.run(command, cwd=cwd, capture_output=True, text=True, timeout=600)


@pytest.fixture(scope="module")
def demo(tmp_path_factory):
    folder = tmp_path_factory.mktemp("demo")
    outcome = run(sys.executable, DEMO, "flights", cwd=folder)
    assert outcome.returncode == 0, outcome.stdout + outcome.stderr
    return folder, outcome.stdout


def test_each_day_is_timed_and_each_view_verified(demo):
    _, output = demo
    days = re.findall(r"^Dec +(\d+) +\+[\d,]+(?: -[\d,]+)?(?: +[\d,]+ ms){3}", output, flags=re.MULTILINE)
    assert list(map(int, days)) == list(range(1, 32))
    assert sorted(re.findall(r"^(\w+): ok$", output, flags=re.MULTILINE)) == MODELS


def test_the_corrections_reach_the_views_and_the_suggested_commands_work(demo):
    folder, output = demo

    def flights(rows):
        with ll.open(folder / "flights/lake", read_only=True) as lake:
            return lake.sql(f"SELECT coalesce(sum(flights), 0) AS n FROM {rows}").records()[0]["n"]

    assert flights("airline_months") == 336_776
    assert flights("route_delays WHERE destination = 'Luis Munoz Marin Intl'") == 5819
    assert flights("route_delays WHERE destination = 'Martha''s Vineyard'") == 221
    assert flights("manufacturer_miles WHERE manufacturer = 'AIRBUS INDUSTRIE'") == 0

    for line in output.partition("Try:")[2].strip().splitlines():
        outcome = run(*shlex.split(line), cwd=folder)
        assert outcome.returncode == 0, line + outcome.stderr
    assert flights("airline_months") == 336_776 - 719


def test_a_folder_that_exists_is_left_alone(tmp_path):
    (tmp_path / "notes.txt").write_text("mine")
    outcome = run(sys.executable, DEMO, tmp_path, cwd=tmp_path)
    assert outcome.returncode == 2
    assert "already exists" in outcome.stderr
    assert [file.name for file in tmp_path.iterdir()] == ["notes.txt"]
