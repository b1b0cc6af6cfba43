"""Views of the kinds that other engines have got wrong, written after their public bug reports."""

import json
from pathlib import Path

import pytest

from harness.configurations import CONFIGURATIONS
from harness.runner import run_script
from harness.script import Script, Step

CASES = json.loads(Path(__file__).with_name("view_cases.json").read_text())
# The cases with a construct that has no incremental rule, and how the reason names it. All others are incremental.
RECOMPUTED = {
    "global-aggregate-starts-empty": "max()",
    "delete-all-then-refill": "min()",
    "left-join-padding-flips": "LEFT",
    "select-distinct-support-count": "DISTINCT",
    "count-distinct-repeats": "DISTINCT",
    "except-all-clamps-at-zero": "EXCEPT",
    "except-intersect-null-rows": "EXCEPT",
    "not-in-with-nulls": "subquery",
    "correlated-scalar-empty-group": "subquery",
    "top-k-refill-after-delete": "LIMIT",
    "window-change-at-partition-edge": "window",
    "recursive-cycle-loses-support": "recursive",
    "float-sum-nan-and-infinity": "min()",
}


@pytest.mark.parametrize("configuration", CONFIGURATIONS, ids=lambda configuration: configuration.name)
@pytest.mark.parametrize("case", CASES, ids=lambda case: case["name"])
def test_a_view_equals_duckdb_after_each_step(case, configuration):
    construct = RECOMPUTED.get(case["name"])
    outcome = f"v: full ... {construct}" if construct else "v: incremental"
    steps = [*map(Step, case["setup"]), Step(f"CREATE MATERIALIZED VIEW v AS {case['view']}"), Step("FROM v")]
    for statements in case["steps"]:
        steps += [*map(Step, statements), Step(".refresh", phrases=[outcome])]
    run_script(Script(case["name"], steps), configuration)
