"""Views of the kinds that other engines have got wrong, written after their public bug reports."""

import json
from pathlib import Path

import pytest

from harness.repetition import first_few
from harness.scripts.configurations import CONFIGURATIONS, SHARDED
from harness.scripts.runner import run_script
from harness.scripts.script import Script, Step

CASES = json.loads(Path(__file__).with_name("view_cases.json").read_text())
# After the two with tiny sizes, which reach the most code, comes the plain one.
ORDERED = sorted(CONFIGURATIONS + SHARDED, key=lambda configuration: "tiny" not in configuration.name)


@pytest.mark.parametrize("configuration", first_few(ORDERED, 3), ids=lambda configuration: configuration.name)
@pytest.mark.parametrize("case", CASES, ids=lambda case: case["name"])
def test_a_view_equals_duckdb_after_each_step(case, configuration):
    create = f"CREATE MATERIALIZED VIEW v WITH (refresh = 'incremental') AS {case['view']}"
    steps = [*map(Step, case["setup"]), Step(create), Step("FROM v")]
    for statements in case["steps"]:
        steps += [*map(Step, statements), Step(".refresh", phrases=["v: incremental"])]
    run_script(Script(case["name"], steps), configuration)
