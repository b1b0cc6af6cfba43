"""Random changes to random tables leave every random view equal to DuckDB's answer.

A failure is printed as a short script, to be kept in a `*.test` file.
"""

import itertools
import os
from collections import Counter

import pytest

from harness.generators.random_ordered_scripts import ordered_script
from harness.generators.random_scripts import random_script
from harness.repetition import first_few
from harness.scripts.configurations import CONFIGURATIONS, PLAIN, SHARDED
from harness.scripts.runner import ScriptFailure, run_script
from harness.scripts.shrinking import shrink

NAMED = {configuration.name: configuration for configuration in CONFIGURATIONS + SHARDED}
ORDERED_PARTS = 10


def check(seed, rounds, *, dense=False, configuration=PLAIN):
    return check_script(random_script(seed, rounds, dense=dense), configuration)


def check_script(script, configuration):
    print(script.title)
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


@pytest.mark.parametrize(
    ("name", "seed", "rows"),
    [
        ("plain", 0, 300),
        ("plain", 1, 40),
        ("plain", 2, 12),
        ("tiny", 3, 100),
        ("tiny", 4, 40),
        ("tiny", 5, 12),
        ("sharded", 6, 60),
        ("sharded_tiny", 7, 20),
    ],
)
def test_a_history_of_ordered_views(name, seed, rows):
    refreshes = check_script(ordered_script(seed, rounds=8, views=14, rows=rows), NAMED[name])
    assert refreshes["changed rows"] > refreshes["incremental"] / 3
    assert (refreshes["sharded"] > 0) == NAMED[name].shards


@pytest.mark.long
@pytest.mark.parametrize("part", range(ORDERED_PARTS))
def test_a_hundred_thousand_refreshes_of_ordered_views(part):
    """Each part runs a tenth of them, on seeds of its own. LAKELET_FIRST_SEED moves all parts to other seeds."""
    seeds = itertools.count(int(os.environ.get("LAKELET_FIRST_SEED", "30000")) + part, ORDERED_PARTS)
    # Large tables and tiny sizes cost the most, so they seldom meet.
    settings = [("plain", 30), ("tiny", 12), ("plain", 12), ("plain", 300), ("plain", 20), ("sharded", 20)]
    settings += [("plain", 60), ("tiny", 40), ("plain", 8), ("plain", 30), ("sharded_tiny", 12), ("tiny", 150)]
    refreshes = Counter()
    while refreshes["incremental"] < 100_000 / ORDERED_PARTS:
        seed = next(seeds)
        name, rows = settings[seed // ORDERED_PARTS % len(settings)]
        rounds = 40 if name == "plain" and rows < 100 else 8 if rows > 100 or "sharded" in name else 20
        print(name, end=", ")
        refreshes += check_script(ordered_script(seed, rounds, views=30, rows=rows), NAMED[name])
    print(dict(refreshes))
    assert refreshes["changed rows"] > refreshes["incremental"] / 2


def test_a_seed_decides_the_script():
    assert random_script(1, 5) == random_script(1, 5)
    assert random_script(1, 5).steps != random_script(2, 5).steps
    assert ordered_script(1, 5, views=5, rows=20) == ordered_script(1, 5, views=5, rows=20)
