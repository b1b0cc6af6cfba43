"""Times `lakelet run` on a project of many models when there is nothing to do.

With --against, it is held to being no slower than another build of the command. Exits with 1 if a run does work.
"""

import argparse
import json
import statistics
import subprocess
import sys
import tempfile
import time
from functools import partial
from pathlib import Path

from lines import Line, WrongAnswer
from running import announce, run_alone
from text_table import duration_text, format_table

FULL_MODELS = 1000
FULL_ROUNDS = 21

_COMMAND = Path(__file__).resolve().parents[1] / "build/cmake/bin/lakelet"
_CHAIN = 10


def _write_project(folder: Path, models: int, *, is_guarded: bool) -> None:
    """The models form chains of ten. In a guarded project, two thirds are plain views and the others have a check."""
    (folder / "models").mkdir(parents=True)
    (folder / "rows.csv").write_text("id,amount\n" + "".join(f"{i},{i % 97}\n" for i in range(100)))
    settings = ['[sources.rows]\npath = "rows.csv"\n']
    for number in range(models):
        source = f"m{number - 1}" if number % _CHAIN else "rows"
        query = f"SELECT id, amount + {number} AS amount\nFROM {source}\nWHERE amount >= 0\n"
        (folder / f"models/m{number}.sql").write_text(query)
        setting = "materialized = false" if number % 3 else 'checks = [{ unique = "id" }]'
        if is_guarded:
            settings.append(f"[views.m{number}]\n{setting}\n")
    (folder / "lakelet.toml").write_text("".join(settings))


def _run(command: Path, folder: Path) -> tuple[float, int]:
    """Gives the seconds of the whole process, and the lake's version afterwards."""
    start = time.perf_counter()
    outcome = subprocess.run([command, "run", folder, "--json"], capture_output=True, text=True, check=False)
    seconds = time.perf_counter() - start
    if outcome.returncode != 0:
        raise WrongAnswer(outcome.stderr)
    return seconds, json.loads(outcome.stdout)["version"]


def measure_lines(models: int, rounds: int, against: Path | None) -> list[Line]:
    cases = {"materialized": (_COMMAND, False), "plain views and checks": (_COMMAND, True)}
    if against:
        cases["materialized, by the other build"] = (against, False)
    idle: dict[str, list[float]] = {name: [] for name in cases}
    with tempfile.TemporaryDirectory() as scratch:
        first = {}
        for name, (command, is_guarded) in cases.items():
            announce(f"building {models:,} models: {name}")
            _write_project(Path(scratch, name), models, is_guarded=is_guarded)
            first[name] = _run(command, Path(scratch, name))
        # The cases take turns, so that a slow spell of the machine hits all alike.
        for _ in range(rounds):
            for name, (command, _) in cases.items():
                seconds, version = _run(command, Path(scratch, name))
                # The first idle run may record the stamps of a file that was too new to be trusted.
                if version > first[name][1] + 1:
                    raise WrongAnswer(f"runs with nothing to do keep committing: {name}")
                idle[name].append(seconds)
    medians = {name: statistics.median(times) for name, times in idle.items()}
    rows = [[name, duration_text(first[name][0]), duration_text(medians[name])] for name in cases]
    print(format_table([f"{models:,} models", "First run", "Run with nothing to do"], rows), end="\n\n")
    if not against:
        return []
    ratio = medians["materialized"] / medians["materialized, by the other build"]
    return [Line("A run with nothing to do ÷ the same by the other build", ratio, "at most", 1)]


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--models", type=int, default=FULL_MODELS)
    parser.add_argument("--rounds", type=int, default=FULL_ROUNDS)
    parser.add_argument("--against", type=Path, metavar="COMMAND", help="the native lakelet command of another build")
    given = parser.parse_args()
    measure = partial(measure_lines, given.models, given.rounds, given.against)
    return run_alone(measure, is_full=(given.models, given.rounds) == (FULL_MODELS, FULL_ROUNDS))


if __name__ == "__main__":
    sys.exit(main())
