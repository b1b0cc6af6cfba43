"""Random changes to random tables leave every random view equal to DuckDB's answer.

A failure is printed as a short script, to be kept in a `*.test` file.
"""

import pytest

from harness.random_scripts import random_script
from harness.runner import ScriptFailure, run_script
from harness.shrinking import shrink


def check(seed, rounds):
    print(f"seed {seed}")
    script = random_script(seed, rounds)
    try:
        run_script(script)
    except ScriptFailure as failure:
        pytest.fail(f"{failure}\n\nIt shrinks to:\n\n{shrink(script, failure)}", pytrace=False)


@pytest.mark.parametrize("seed", range(40))
def test_a_random_history(seed):
    check(seed, rounds=12)


@pytest.mark.long
@pytest.mark.parametrize("seed", range(1000, 1600))
def test_many_longer_random_histories(seed):
    check(seed, rounds=30)


def test_a_seed_decides_the_script():
    assert random_script(1, 5) == random_script(1, 5)
    assert random_script(1, 5).steps != random_script(2, 5).steps
