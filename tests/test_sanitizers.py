"""The C++ tests under the sanitizers."""

import re

import pytest

from harness.sanitizers import run_sanitized

pytestmark = pytest.mark.long
CONCURRENT = "*Concurrency.*:Threads.*:Simulation.LosesAndDoublesNothing"


def assert_passed(outcome, least_tests):
    assert outcome.returncode == 0, outcome.stdout[-12000:]
    assert int(re.search(r"PASSED +\] (\d+) tests", outcome.stdout)[1]) >= least_tests


def test_no_bad_memory_access_leak_or_undefined_behaviour():
    assert_passed(run_sanitized("address", "lakelet_tests", "--gtest_brief=1", LAKELET_SEEDS="0 40"), 70)


def test_no_race():
    assert_passed(run_sanitized("thread", "lakelet_tests", f"--gtest_filter={CONCURRENT}", LAKELET_SEEDS="0 10"), 6)


@pytest.mark.parametrize(
    ("sanitizer", "fault", "report"),
    [
        ("address", "memory", "heap-buffer-overflow"),
        ("address", "overflow", "signed integer overflow"),
        ("thread", "race", "data race"),
    ],
)
def test_a_deliberate_fault_is_reported(sanitizer, fault, report):
    outcome = run_sanitized(sanitizer, "deliberate_fault", fault)
    assert outcome.returncode != 0
    assert report in outcome.stdout
