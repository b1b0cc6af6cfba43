"""Measures refreshing TPC-H queries as views, against DuckDB recomputing them.

Exits with 1 on a wrong answer, a refresh that was not incremental, or a missed target.
"""

import argparse
import json
import math
import sys
import tempfile
import time
from dataclasses import asdict
from pathlib import Path

import tpch
from refresh_figures import DEFAULT_QUERIES, FULL_ROUNDS, summarise
from refresh_report import format_summary
from refresh_rounds import Workload, measure

# Below this, the generator repeats keys of `partsupp`.
_SMALLEST_SCALE = 0.01


def query_numbers(text: str) -> tuple[int, ...]:
    if text == "all":
        return tpch.QUERIES
    numbers = {number.strip() for number in text.split(",")}
    if not numbers <= set(map(str, tpch.QUERIES)):
        raise argparse.ArgumentTypeError(f'"{text}" is neither "all" nor numbers from 1 to 22, such as 1,6')
    return tuple(sorted(map(int, numbers)))


def parse_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--scale", type=float, default=1, help="TPC-H's scale factor (default: %(default)s)")
    parser.add_argument(
        "--queries",
        type=query_numbers,
        default=",".join(map(str, DEFAULT_QUERIES)),
        help='numbers with commas between, or "all" (default: %(default)s)',
    )
    parser.add_argument("--rounds", type=int, default=FULL_ROUNDS, help="rounds for each query (default: %(default)s)")
    parser.add_argument("--json", action="store_true", help="print the figures and every round's samples as JSON")
    arguments = parser.parse_args()
    if not _SMALLEST_SCALE <= arguments.scale < math.inf:
        parser.error(f"--scale must be at least {_SMALLEST_SCALE}")
    if arguments.rounds < 1:
        parser.error("--rounds must be at least 1")
    return arguments


def main() -> int:
    arguments = parse_arguments()
    start = time.monotonic()

    def announce(work: str) -> None:
        print(f"[{time.monotonic() - start:4.0f} s] {work}", file=sys.stderr)

    measurements = []
    with tempfile.TemporaryDirectory(prefix="refresh-", dir=tpch.bench_folder()) as scratch:
        announce(f"loading TPC-H at scale {arguments.scale:g}")
        workload = Workload(arguments.scale, arguments.rounds, Path(scratch))
        for number in arguments.queries:
            announce(f"measuring q{number}")
            measurements.append(measure(number, workload))
    announce("done")

    summary = summarise(measurements, arguments.scale, arguments.rounds)
    if arguments.json:
        print(json.dumps(asdict(summary) | {"samples": {each.query: asdict(each) for each in measurements}}))
    else:
        print(format_summary(summary))
    return 1 if summary.problems else 0


if __name__ == "__main__":
    sys.exit(main())
