"""Runs an incremental engine on one query, and checks its answer.

A peer is a program with the arguments QUERY FOLDER ROUNDS SECONDS. It loads round 0 of the files that
`engine_feed.Feed.write` left in FOLDER, then applies ROUNDS rounds, or stops after the one in which SECONDS run out.
It prints lines of JSON: ["round", seconds] for each round, and at last ["answer", rows]. A row is a list in the order
of the query's columns, or an object.
"""

import json
import os
import re
import subprocess
import sys
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from decimal import Decimal
from pathlib import Path
from typing import Any

import pyarrow as pa
import tpch
from answers import check_answer
from engine_feed import Feed
from running import announce
from scratch import scratch_folder

_BENCH = Path(__file__).resolve().parent


class UnableToRun(Exception):
    """A peer could not be installed, failed or ran out of time."""


@dataclass(frozen=True)
class Peer:
    """`script` is None if the installed program is the peer itself, and not its interpreter.

    `fixed_point` is as in `Feed.write`; such a peer answers with each decimal as a count of its last digit.
    """

    name: str
    script: str | None
    fixed_point: bool
    has_limit: bool

    def install(self) -> list[str]:
        """Gives the command that runs the peer."""
        announce(f"installing {self.name}, unless it is there")
        command = [sys.executable, str(_BENCH.parent / "tools/peers.py"), self.name]
        installer = subprocess.run(command, capture_output=True, text=True)
        if installer.returncode != 0:
            print(installer.stderr, file=sys.stderr)
            raise UnableToRun(f"it could not be installed: {_last_words(installer)}")
        program = installer.stdout.strip()
        return [program, str(_BENCH / self.script)] if self.script else [program]


def run_rounds(
    peer: Peer, command: Sequence[str], number: int, feed: Feed, seconds: float, load_seconds: float
) -> list[float]:
    """Gives the time of each round that began within `seconds`. The load has `load_seconds` on top of them."""
    query = tpch.query_text(number)
    with scratch_folder("engines") as folder:
        feed.write(query, folder, fixed_point=peer.fixed_point)
        os.sync()
        arguments = [str(number), str(folder), str(len(feed.changes)), str(seconds)]
        printed = _run([*command, *arguments], seconds + load_seconds)
    if not (printed["round"] and printed["answer"]):
        raise UnableToRun("it gave no answer")
    done = len(printed["round"])
    expected = feed.answer(query if peer.has_limit else re.sub(r"LIMIT \d+", "", query), done)
    answer = _as_table(printed["answer"][0], expected.schema, peer)
    check_answer(f"after {done} rounds, q{number} in {peer.name}", answer, expected)
    return printed["round"]


def _run(command: list[str], seconds: float) -> dict[str, list[Any]]:
    # Pathway's variables could turn on telemetry or persistence.
    variables = {name: value for name, value in os.environ.items() if not name.startswith("PATHWAY_")}
    variables |= {"AWS_EC2_METADATA_DISABLED": "true", "OTEL_SDK_DISABLED": "true"}
    try:
        worker = subprocess.run(command, capture_output=True, text=True, env=variables, timeout=seconds)
    except subprocess.TimeoutExpired as timeout:
        done = (timeout.stdout or b"").count(b'["round"')
        progress = f"after {done} rounds" if done else "before the end of its first round"
        raise UnableToRun(f"it was stopped at {seconds:.0f} s, {progress}") from None
    if worker.returncode != 0:
        raise UnableToRun(_last_words(worker))
    printed = defaultdict(list)
    for kind, value in map(json.loads, worker.stdout.splitlines()):
        printed[kind].append(value)
    return printed


def _last_words(process: subprocess.CompletedProcess[str]) -> str:
    return (process.stderr.strip() or f"it ended with status {process.returncode}").splitlines()[-1]


def _as_table(rows: list[Any], schema: pa.Schema, peer: Peer) -> pa.Table:
    columns = []
    for position, field in enumerate(schema):
        values = [row[field.name if isinstance(row, dict) else position] for row in rows]
        if pa.types.is_decimal(field.type):
            values = [Decimal(value).scaleb(-field.type.scale if peer.fixed_point else 0) for value in values]
        is_text_date = pa.types.is_date(field.type) and not peer.fixed_point
        columns.append(pa.array(values, pa.string() if is_text_date else field.type))
    return pa.table(columns, names=schema.names).cast(schema)
