"""Measures Lakelet's refresh of TPC-H queries 1, 3 and 5 against duckstring, pathway and Feldera's dbsp crate.

Exits with 1 on a wrong answer. A missed target is only marked.
"""

import argparse
import sys
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from statistics import geometric_mean, mean

import engine_lakelet
import engine_peers
import tpch
from answers import check_answer
from engine_feed import Feed
from engine_lakelet import Round
from engine_peers import Peer, UnableToRun
from lines import Line, WrongAnswer, format_lines
from running import announce
from scratch import scratch_folder
from text_table import duration_text
from tpch_changes import order_changes

import lakelet as ll

QUERIES = (1, 3, 5)

_LEAST_LOAD_SECONDS = 60


@dataclass(frozen=True)
class Comparison:
    """The figure is the peer's time ÷ our refresh, or with `operators_alone` our operators' time ÷ the peer's."""

    peer: Peer
    target: float
    differences: tuple[str, ...]
    operators_alone: bool = False


_COMPARISONS = {
    comparison.peer.name: comparison
    for comparison in (
        Comparison(
            Peer("duckstring", "engine_duckstring.py", fixed_point=False, has_limit=False),
            target=30,
            differences=("its refresh is durable but not atomic: it makes several commits to a DuckDB file",),
        ),
        Comparison(
            Peer("pathway", "engine_pathway.py", fixed_point=True, has_limit=False),
            target=1,
            differences=(
                "it keeps everything in memory, while our refresh ends in a durable commit",
                "its time includes taking in the rows through its Python connector, while ours leaves out the write",
            ),
        ),
        Comparison(
            Peer("dbsp", None, fixed_point=True, has_limit=True),
            target=3,
            differences=("it keeps everything in memory, while we read the change and our state from the lake",),
            operators_alone=True,
        ),
    )
}
PEERS = tuple(_COMPARISONS)


def measure_lines(scale: float, rounds: int, peers: Sequence[str], peer_seconds: float) -> list[Line]:
    """Gives a line for each peer. Its `peer_seconds` are shared equally by the rounds of the three queries.

    Loading is not counted, but each query's load is stopped after `peer_seconds`, or a minute if that is longer.
    """
    commands: dict[str, list[str]] = {}
    problems: dict[str, list[str]] = {name: [] for name in peers}
    for name in problems:
        try:
            commands[name] = _COMPARISONS[name].peer.install()
        except UnableToRun as reason:
            problems[name].append(str(reason))

    round_seconds, load_seconds = peer_seconds / len(QUERIES), max(peer_seconds, _LEAST_LOAD_SECONDS)
    ours: dict[int, list[Round]] = {}
    theirs: dict[str, dict[int, list[float]]] = {name: {} for name in peers}
    if commands:
        files = tpch.table_files(scale)
        changes = order_changes(files, rounds, scattered=True)
        feed = Feed(files, changes)
        with scratch_folder("engines") as loaded:
            engine_lakelet.load(files, loaded)
            for number in QUERIES:
                ours[number] = _measure_lakelet(number, loaded, feed)
                for name, command in commands.items():
                    announce(f"measuring q{number} in {name}")
                    try:
                        theirs[name][number] = engine_peers.run_rounds(
                            _COMPARISONS[name].peer, command, number, feed, round_seconds, load_seconds
                        )
                    except UnableToRun as reason:
                        problems[name].append(f"q{number}: {reason}")
    return [compare(name, ours, theirs[name], problems[name]) for name in problems]


def compare(name: str, ours: Mapping[int, list[Round]], theirs: Mapping[int, list[float]], problems: list[str]) -> Line:
    """A peer that stopped early is compared on the rounds that it did. One that lacks a query gets no figure."""
    comparison = _COMPARISONS[name]
    ratios, notes = [], []
    for number, rounds in theirs.items():
        same_rounds = ours[number][: len(rounds)]
        own = mean(one.operator_seconds if comparison.operators_alone else one.refresh_seconds for one in same_rounds)
        other = mean(rounds)
        ratios.append(own / other if comparison.operators_alone else other / own)
        note = f"q{number}: {duration_text(other)} against our {duration_text(own)}"
        if len(same_rounds) < len(ours[number]):
            note += f"; it got to round {len(same_rounds)} of {len(ours[number])}"
        notes.append(note)
    if 3 in theirs and not comparison.peer.has_limit:
        notes.append("it has no incremental LIMIT, so it keeps all the groups of q3 and is spared picking the top ten")
    if theirs:
        notes += comparison.differences
    figure = geometric_mean(ratios) if len(ratios) == len(QUERIES) else None
    if comparison.operators_alone:
        return Line(f"Our operators ÷ {name}", figure, "at most", comparison.target, (*problems, *notes))
    return Line(f"{name} ÷ our refresh", figure, "at least", comparison.target, (*problems, *notes))


def _measure_lakelet(number: int, loaded: Path, feed: Feed) -> list[Round]:
    announce(f"measuring q{number} in lakelet")
    query = tpch.query_text(number)
    try:
        rounds, answer = engine_lakelet.run_rounds(loaded, query, feed.changes)
    except ll.LakeletError as error:
        raise WrongAnswer(f"q{number} in lakelet failed: {error}") from error
    check_answer(f"q{number} in lakelet", answer, feed.answer(query, len(rounds)))
    return rounds


def parse_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--scale", type=float, default=1, help="TPC-H's scale (default: %(default)s)")
    parser.add_argument("--rounds", type=int, default=50, help="the rounds for each query (default: %(default)s)")
    parser.add_argument("--peers", nargs="+", choices=PEERS, default=PEERS, help="the peers to run (default: all)")
    parser.add_argument(
        "--peer-seconds", type=float, default=300, help="a peer's time for all its rounds (default: %(default)s)"
    )
    arguments = parser.parse_args()
    # Further up, the sums of query 1 come near the end of the peers' 64-bit integers.
    if not 0.01 <= arguments.scale <= 30:
        parser.error("--scale must be from 0.01 to 30")
    if arguments.rounds < 1:
        parser.error("--rounds must be at least 1")
    if not 0 < arguments.peer_seconds <= 86400:
        parser.error("--peer-seconds must be above 0, and at most 86400")
    return arguments


def main() -> int:
    arguments = parse_arguments()
    try:
        lines = measure_lines(arguments.scale, arguments.rounds, arguments.peers, arguments.peer_seconds)
    except WrongAnswer as problem:
        print(f"FAILED: {problem}")
        return 1
    print(format_lines(lines))
    return 0


if __name__ == "__main__":
    sys.exit(main())
