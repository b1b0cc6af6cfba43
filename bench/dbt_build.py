"""Times the whole `dbt build` of one project on Lakelet and on dbt-duckdb, after 0.1% of its source rows change.

Each adapter also builds the project on empty sources, and that time is taken off its own. Exits with 1 if a test of
the project fails, or if a model differs between the two.
"""

import argparse
import json
import os
import statistics
import subprocess
import sys
import time
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path
from typing import Any

import dbt_models
import dbt_sources
from lines import Line, WrongAnswer
from running import announce, run_alone
from scratch import scratch_folder
from text_table import duration_text, format_table, size_text

import lakelet as ll

FULL_ROWS = 20_000_000
FULL_ROUNDS = 5
THREADS = 2

_CHECKOUT = Path(__file__).resolve().parents[1]
_NO_DOWNLOADS = {"autoinstall_known_extensions": False, "autoload_known_extensions": False}
_RUN_IN_DUCKDB = f"import duckdb, sys; duckdb.connect(sys.argv[1], config={_NO_DOWNLOADS}).execute(sys.stdin.read())"
_SUMMARY = "SELECT count(*) AS rows, sum(hash(model)) AS checksum FROM {} AS model"


@dataclass
class _Copy:
    """The project in a folder of its own, with the database of one adapter."""

    folder: Path
    adapter: str
    python: Path
    seconds: list[float] = field(default_factory=list)
    results: list[dict[str, Any]] = field(default_factory=list)

    @property
    def database(self) -> Path:
        return self.folder / f"shop.{self.adapter}"

    def set_up(self, creation: str) -> None:
        dbt_models.write_project(self.folder)
        output = {"type": self.adapter, "path": str(self.database), "threads": THREADS, "config_options": _NO_DOWNLOADS}
        (self.folder / "profiles.yml").write_text(json.dumps({"shop": {"target": "it", "outputs": {"it": output}}}))
        self.run_sql(creation)

    def run_sql(self, sql: str) -> None:
        if self.adapter == "lakelet":
            with ll.open(self.database) as lake:
                lake.sql(sql)
        else:
            subprocess.run([self.python, "-c", _RUN_IN_DUCKDB, self.database], input=sql, text=True, check=True)

    def build(self) -> None:
        packages = os.pathsep.join(str(_CHECKOUT / folder) for folder in ("build/cmake/python", "python"))
        variables = os.environ | {"PYTHONPATH": packages, "DO_NOT_TRACK": "1", "DBT_PROFILES_DIR": str(self.folder)}
        command = [str(self.python.with_name("dbt")), "build", "--quiet", "--no-version-check"]
        start = time.perf_counter()
        outcome = subprocess.run(command, cwd=self.folder, env=variables, capture_output=True, text=True, check=False)
        self.seconds.append(time.perf_counter() - start)
        if outcome.returncode != 0:
            raise WrongAnswer(f"dbt build failed on {self.adapter}:\n{outcome.stdout}{outcome.stderr}")
        self.results = json.loads((self.folder / "target/run_results.json").read_text())["results"]

    def size_bytes(self) -> int:
        return sum(file.stat().st_size for file in [self.database, *self.database.rglob("*")] if file.is_file())


def _check_models(ours: _Copy, peer: _Copy) -> None:
    """Compares the columns, and a sum of the rows' hashes, since the largest models would not fit in memory."""
    exports = {name: f"'{peer.folder / name}.parquet'" for name in (*dbt_models.TABLES, *dbt_models.VIEWS)}
    peer.run_sql(";".join(f"COPY (FROM {name}) TO {export}" for name, export in exports.items()))
    with ll.open(ours.database) as lake:
        for name, export in exports.items():
            for question in ("SELECT column_name, column_type FROM (DESCRIBE FROM {})", _SUMMARY):
                actual, expected = (lake.sql(question.format(rows)).records() for rows in (name, export))
                if actual != expected:
                    raise WrongAnswer(f"{name} has {actual}, not {expected}")


def _print_slowest_nodes(ours: _Copy, peer: _Copy) -> None:
    peer_seconds = {result["unique_id"]: result["execution_time"] for result in peer.results}
    rows = [
        [
            result["unique_id"].split(".")[2][:60],
            result["adapter_response"]["mode"],
            f"{result['adapter_response'].get('rows_read', 0):,}",
            duration_text(result["execution_time"]),
            duration_text(peer_seconds[result["unique_id"]]),
        ]
        for result in sorted(ours.results, key=lambda result: -result["execution_time"])[:12]
    ]
    print(
        format_table(["Slowest nodes of the last round", "Mode", "Rows read", "Lakelet", "dbt-duckdb"], rows),
        end="\n\n",
    )


def measure_lines(rows: int, rounds: int) -> list[Line]:
    python = Path(subprocess.check_output([sys.executable, _CHECKOUT / "tools/peers.py", "dbt"], text=True).strip())
    with scratch_folder("dbt") as folder:
        full, empty = (
            [_Copy(folder / f"{adapter}-{kind}", adapter, python) for adapter in ("lakelet", "duckdb")]
            for kind in ("full", "empty")
        )
        for copy in (*full, *empty):
            announce(f"loading and first build: {copy.folder.name}")
            copy.set_up(dbt_sources.creation(rows, is_empty=copy in empty))
            copy.build()
        # The copies take turns, so that a slow spell of the machine hits all alike.
        for number in range(rounds):
            announce(f"round {number + 1} of {rounds}")
            for copy in full:
                copy.run_sql(dbt_sources.change(rows, number))
            for copy in (*full, *empty):
                copy.build()
        announce("comparing the models")
        _check_models(*full)
        sizes = [size_text(copy.size_bytes()) for copy in full]

    later, idle = ([statistics.mean(copy.seconds[1:]) for copy in copies] for copies in (full, empty))
    net = [whole - fixed for whole, fixed in zip(later, idle, strict=True)]
    table = [
        [name, *map(duration_text, (full[i].seconds[0], later[i], idle[i], net[i])), sizes[i]]
        for i, name in enumerate(("Lakelet", "dbt-duckdb"))
    ]
    headings = [f"{rows:,} rows", "First\nbuild", "Build after\na change", "On empty\nsources", "Difference", "On disk"]
    print(format_table(headings, table), end="\n\n")
    _print_slowest_nodes(*full)

    modes = [result["adapter_response"]["mode"] for result in full[0].results]
    notes = [
        f"{modes.count('incremental')} of {len(modes) - modes.count('view')} tables and tests were incremental.",
        f"With dbt's own time left in, the ratio is {later[1] / later[0]:.2f}.",
    ]
    if min(net) <= 0:
        notes.append("At this size the rows take less time than one build differs from the next.")
    ratio = net[1] / net[0] if min(net) > 0 else None
    return [Line("dbt-duckdb ÷ ours, without what dbt takes on empty sources", ratio, "at least", 10, tuple(notes))]


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rows", type=int, default=FULL_ROWS, help="of all sources together")
    parser.add_argument("--rounds", type=int, default=FULL_ROUNDS)
    given = parser.parse_args()
    if given.rows < dbt_sources.SMALLEST_ROWS:
        parser.error(f"--rows must be at least {dbt_sources.SMALLEST_ROWS}")
    if not 1 <= given.rounds <= dbt_sources.MOST_ROUNDS:
        parser.error(f"--rounds must be from 1 to {dbt_sources.MOST_ROUNDS}")
    is_full = given.rows == FULL_ROWS and given.rounds >= FULL_ROUNDS
    return run_alone(partial(measure_lines, given.rows, given.rounds), is_full=is_full)


if __name__ == "__main__":
    sys.exit(main())
