"""Random changes to random tables leave every random view equal to DuckDB's answer.

A failure is printed as a short script, to be kept in a `*.test` file.
"""

import itertools
from collections import Counter

import pytest

from harness.generators.random_scripts import random_script
from harness.repetition import first_few
from harness.scripts.configurations import PLAIN, SHARDED
from harness.scripts.runner import ScriptFailure, run_script
from harness.scripts.shrinking import shrink


def check(seed, rounds, *, dense=False, configuration=PLAIN):
    print(f"seed {seed}")
    script = random_script(seed, rounds, dense=dense)
    try:
        return run_script(script, configuration)
    except ScriptFailure as failure:
        pytest.fail(f"{failure}\n\nIt shrinks to:\n\n{shrink(script, failure, configuration)}", pytrace=False)


@pytest.mark.parametrize("seed", first_few(range(40), 12))
def test_a_random_history(seed):
    check(seed, rounds=12)


@pytest.mark.long
def test_a_hundred_thousand_refreshes():
    """One view, brought up to date by its operators and then compared with DuckDB's answer, counts as one."""
    refreshes, seeds = Counter(), itertools.count(10_000)
    while refreshes["incremental"] < 100_000:
        refreshes += check(next(seeds), rounds=40, dense=True)
    print(dict(refreshes))
    assert refreshes["changed rows"] > refreshes["incremental"] / 2


@pytest.mark.parametrize(
    ("configuration", "refreshes"),
    [
        (SHARDED[0], 150),
        (SHARDED[2], 100),
        pytest.param(SHARDED[0], 15_000, marks=pytest.mark.long),
        pytest.param(SHARDED[2], 2000, marks=pytest.mark.long),
    ],
    ids=lambda value: getattr(value, "name", None),
)
def test_random_histories_of_sharded_views(configuration, refreshes):
    counts, seeds = Counter(), itertools.count(20_000 + refreshes + 5000 * configuration.is_remote)
    for seed in itertools.islice(seeds, refreshes // 10):
        counts += check(seed, rounds=10, dense=True, configuration=configuration)
        if counts["sharded"] >= refreshes:
            break
    print(dict(counts))
    assert counts["sharded"] >= refreshes


def test_a_seed_decides_the_script():
    assert random_script(1, 5) == random_script(1, 5)
    assert random_script(1, 5).steps != random_script(2, 5).steps
