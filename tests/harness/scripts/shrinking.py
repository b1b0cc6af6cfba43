"""Cuts a failing script down to one that fails in the same way."""

import re
from dataclasses import replace

from harness.scripts.configurations import PLAIN
from harness.scripts.runner import ScriptFailure, run_script
from harness.scripts.script import Script

_MOST_RUNS = 600


def shrink(script, failure, configuration=PLAIN):
    runs = 0

    def still_fails(steps):
        nonlocal runs
        runs += 1
        if not steps or runs > _MOST_RUNS:
            return False
        try:
            run_script(Script(script.title, steps), configuration)
        except ScriptFailure as other:
            return other.kind == failure.kind
        return False

    last = next((index for index, step in enumerate(script.steps) if step is failure.step), len(script.steps))
    steps = _without_needless(script.steps[: last + 1], still_fails)
    for index in range(len(steps)):
        steps[index] = _shrink_step(steps[:index], steps[index], steps[index + 1 :], still_fails)
    return Script(script.title, _without_needless(steps, still_fails))


def _without_needless(items, still_fails):
    """Removes ever shorter stretches, from the end, since later items depend on earlier ones."""
    length = len(items)
    while length > 1:
        length //= 2
        for start in reversed(range(0, len(items), length)):
            if still_fails(rest := items[:start] + items[start + length :]):
                items = rest
    return items


def _shrink_step(before, step, after, still_fails):
    """Drops statements from a transaction, or rows from an INSERT."""
    if found := re.fullmatch(r"(BEGIN;\n  )(.*)(;\n  \w+)", step.text, flags=re.DOTALL):
        separator = ";\n  "
    elif found := re.fullmatch(r"(INSERT INTO \w+ VALUES \()(.*)(\))", step.text):
        separator = "), ("
    else:
        return step

    def step_of(parts):
        return replace(step, text=found[1] + separator.join(parts) + found[3])

    parts = found[2].split(separator)
    return step_of(_without_needless(parts, lambda rest: rest and still_fails([*before, step_of(rest), *after])))
