"""Measures refreshing TPC-H queries as views, against DuckDB recomputing them.

Exits with 1 on a wrong answer, a refresh that was not incremental, or a missed target. Targets are set for all queries
at scale 1 and 10, which `suite.py --only refresh` measures in one run, and for the default queries at scale 1.
"""

import argparse
import json
import math
import sys
from dataclasses import asdict, replace

import tpch
from lines import Line, WrongAnswer, format_lines
from refresh_figures import Summary, summarise
from refresh_lines import DEFAULT_QUERIES, FULL_ROUNDS, LARGE_SCALE, lines_of_one_run, target_lines
from refresh_report import format_summary
from refresh_rounds import measure
from refresh_together import measure_added_bytes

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
    parser.add_argument("--together", action="store_true", help="also measure the bytes of these views in one lake")
    parser.add_argument("--json", action="store_true", help="print the figures and every round's samples as JSON")
    arguments = parser.parse_args()
    if not _SMALLEST_SCALE <= arguments.scale < math.inf:
        parser.error(f"--scale must be at least {_SMALLEST_SCALE}")
    if arguments.rounds < 1:
        parser.error("--rounds must be at least 1")
    return arguments


def measure_lines(small_scale: float, large_scale: float, rounds: int) -> list[Line]:
    """Measures every query at both scales, and prints each scale's figures."""
    small = _print_checked(summarise(measure(tpch.QUERIES, small_scale, rounds), small_scale, rounds))
    large = summarise(measure(tpch.QUERIES, large_scale, rounds), large_scale, rounds)
    return target_lines(small, _print_checked(_with_views_together(large)))


def _with_views_together(summary: Summary) -> Summary:
    try:
        return replace(summary, together_bytes=measure_added_bytes(list(summary.figures), summary.scale))
    except WrongAnswer as problem:
        return replace(summary, problems=[*summary.problems, str(problem)])


def _print_checked(summary: Summary) -> Summary:
    print(format_summary(summary), end="\n\n", flush=True)
    if summary.problems:
        raise WrongAnswer("; ".join(summary.problems))
    return summary


def main() -> int:
    arguments = parse_arguments()
    measurements = measure(arguments.queries, arguments.scale, arguments.rounds)
    summary = summarise(measurements, arguments.scale, arguments.rounds)
    if arguments.together or (arguments.queries, arguments.scale) == (tpch.QUERIES, LARGE_SCALE):
        summary = _with_views_together(summary)
    lines = lines_of_one_run(summary)
    if arguments.json:
        samples = {each.query: asdict(each) for each in measurements}
        print(json.dumps(asdict(summary) | {"lines": list(map(asdict, lines)), "samples": samples}))
    else:
        print(format_summary(summary), end="\n\n")
        print(format_lines(lines) if lines else "No target is set for these queries, this scale and these rounds.")
        for problem in summary.problems:
            print(f"FAILED: {problem}")
    return 0 if not summary.problems and all(line.is_met for line in lines) else 1


if __name__ == "__main__":
    sys.exit(main())
