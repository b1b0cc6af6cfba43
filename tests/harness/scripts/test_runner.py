"""A script that is wrong must fail, or those that pass would show nothing."""

import pytest

from harness.scripts.runner import ScriptFailure, run_script
from harness.scripts.script import Step, parse_scripts
from harness.scripts.shrinking import shrink

SETUP = """\
=== example
CREATE TABLE t AS
  SELECT 1 AS n, -0.0::DOUBLE AS d
CREATE MATERIALIZED VIEW v AS SELECT n FROM t
"""


def failure_of(script):
    with pytest.raises(ScriptFailure) as caught:
        run_script(script)
    return caught.value


@pytest.mark.parametrize(
    ("steps", "kind"),
    [
        ("FROM t\n| 1 | 0.0", "wrong rows"),
        ("FROM v\n| 1\n| 1", "wrong rows"),
        ("FROM v\n| (no rows)", "wrong rows"),
        ("FROM range(2) ORDER BY 1\n| 1\n| 0", "wrong rows"),
        ("DELETE FROM t\nFROM v", "wrong rows"),
        ("FROM t\n! NotFoundError: t", "no error"),
        ("FROM u\n! ConflictError: u", "wrong error"),
        ("FROM u\n! NotFoundError: other words", "wrong error"),
        ("FROM u", "unexpected NotFoundError"),
        ("DELETE FROM t; FROM u\n! NotFoundError: u", "a failure changed the lake"),
        ("DELETE FROM t\n.refresh\n~ v: incremental +0 -2", "wrong text"),
        ("CREATE OR REPLACE TABLE t AS SELECT 2 AS n\n.refresh", "not incremental"),
        ("CREATE MATERIALIZED VIEW w AS SELECT uuid()\n.refresh", "a view differs from DuckDB's"),
        ("UPDATE t SET d = random()", "a table differs from DuckDB's"),
        (".version\n| 1", "wrong version"),
    ],
)
def test_a_wrong_expectation_fails(steps, kind):
    assert failure_of(*parse_scripts(SETUP + steps)).kind == kind


def test_a_script_prints_as_it_was_written():
    text = SETUP + "FROM t\n| 1 | -0.0\n.refresh\n~ v: unchanged\nFROM u\n! NotFoundError: u\n"
    assert str(*parse_scripts(text)) == text


def test_shrinking_keeps_only_what_the_failure_needs():
    (script,) = parse_scripts(
        SETUP + "INSERT INTO t VALUES (2, 0), (3, 0), (4, 0)\n.refresh\nDELETE FROM t WHERE n = 9"
    )
    script.steps.append(Step("UPDATE t SET d = random() WHERE n = 3"))
    assert [step.text for step in shrink(script, failure_of(script)).steps] == [
        script.steps[0].text,
        "INSERT INTO t VALUES (3, 0)",
        "UPDATE t SET d = random() WHERE n = 3",
    ]
