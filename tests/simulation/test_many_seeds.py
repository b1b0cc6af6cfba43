"""The simulation of `simulation_test.cpp`, with many more seeds."""

import os
import subprocess
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest

TESTS = Path(__file__).resolve().parents[2] / "build/cmake/bin/lakelet_tests"
SEEDS = 10_000
BATCH = 500


def simulate(first):
    command = [TESTS, "--gtest_filter=Simulation.LosesAndDoublesNothing"]
    variables = os.environ | {"LAKELET_SEEDS": f"{first} {BATCH}"}
    return subprocess.run(command, env=variables, capture_output=True, text=True, check=False)


@pytest.mark.long
def test_ten_thousand_seeds():
    with ThreadPoolExecutor(len(os.sched_getaffinity(0))) as pool:
        for outcome in pool.map(simulate, range(0, SEEDS, BATCH)):
            assert outcome.returncode == 0, outcome.stdout + outcome.stderr
            assert "1 test." in outcome.stdout
