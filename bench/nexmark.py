"""Measures the events a second that Lakelet and Apache Flink take in, for each of Nexmark's queries.

Exits with 1 on a wrong answer, or if a target of the full run is missed or could not be measured.
"""

import argparse
import math
import sys
from collections.abc import Sequence
from contextlib import ExitStack
from dataclasses import dataclass, field, replace
from functools import partial
from statistics import fmean, geometric_mean

import nexmark_lakelet
from engine_peers import UnableToRun
from lines import Line, WrongAnswer
from nexmark_events import EVENT_MULTIPLE, generated_events
from nexmark_flink import Flink, Pace, Run
from nexmark_lakelet import Round, events_per_second
from nexmark_queries import LEFT_OUT, QUERIES
from running import announce, run_alone
from text_table import duration_text, format_table, ratio_text

import lakelet as ll


@dataclass(frozen=True)
class Sizes:
    """Each of `small_batches` runs for `small_rounds`. Flink's answers are checked over the first `check_events`."""

    events: int
    batch_events: int = 100_000
    small_batches: tuple[int, ...] = (10_000, 1000)
    small_rounds: int = 100
    # They span 15 seconds of event time, which closes some windows and sessions.
    check_events: int = 150_000


FULL = Sizes(events=10_000_000)
FULL_PEER_SECONDS = 300

_MEAN = Line("Events a second ÷ Flink's: Nexmark's geometric mean", None, "at least", 2)
_SLOWEST = Line("Events a second ÷ Flink's: Nexmark's slowest query", None, "at least", 0.7)
_DIFFERENCES = (
    "both parse the same CSV files, within their time; Flink's start-up and planning are left out",
    "Flink keeps its state in RocksDB, and its interval of checkpoints and mini-batches is our mean round",
    "it stores no events, and discards every result but q10's, while we commit the events and the results",
    "it gives a window's result once the window has closed, while we also keep the open windows up to date",
)


@dataclass
class Measurement:
    """`rounds` are ours, by the size of their batches. `flink` is None if it could not be run."""

    number: int
    rounds: dict[int, list[Round]] = field(default_factory=dict)
    flink: Run | None = None

    def ratio(self, batch_events: int) -> float | None:
        """A Flink that was stopped is compared with our rounds up to the one that it had reached."""
        if not (self.flink and self.flink.events):
            return None
        same_rounds = self.rounds[batch_events][: math.ceil(self.flink.events / batch_events)]
        return events_per_second(same_rounds) / self.flink.events_per_second


def measure_lines(sizes: Sizes, peer_seconds: float, numbers: Sequence[int] = tuple(QUERIES)) -> list[Line]:
    """Prints a table of the queries. Flink gets `peer_seconds` for each, or is left out if they are 0."""
    stretches = {batch: min(sizes.events, batch * sizes.small_rounds) for batch in sizes.small_batches}
    stretches[sizes.batch_events] = sizes.events
    check_count = min(sizes.events, sizes.check_events) if peer_seconds else sizes.events
    try:
        events = {count: generated_events(count) for count in {*stretches.values(), check_count}}
    except UnableToRun as reason:
        return [replace(line, notes=(f"the events' generator: {reason}",)) for line in (_MEAN, _SLOWEST)]

    measurements, problems = [Measurement(number) for number in dict.fromkeys(numbers)], []
    with ExitStack() as resources:
        flink = None
        try:
            flink = resources.enter_context(Flink()) if peer_seconds else None
        except UnableToRun as reason:
            problems.append(f"Flink: {reason}")
        announce("loading the events into DuckDB")
        tables = {count: resources.enter_context(stretch.in_duckdb()) for count, stretch in events.items()}
        batches = {batch: events[count].batches(batch) for batch, count in stretches.items()}
        for measured in measurements:
            label, query = f"q{measured.number}", QUERIES[measured.number]
            announce(f"measuring {label} in lakelet")
            for batch, count in stretches.items():
                name = f"{label} in lakelet, at batches of {batch:,},"
                try:
                    measured.rounds[batch] = nexmark_lakelet.run_rounds(name, query, batches[batch], tables[count])
                except ll.LakeletError as error:
                    raise WrongAnswer(f"{name} failed: {error}") from error
            ours = measured.rounds[sizes.batch_events]
            announce(f"{label} in lakelet took in {events_per_second(ours):,.0f} events a second")
            if flink:
                announce(f"measuring {label} in flink")
                pace = Pace(sizes.batch_events, fmean(one.seconds for one in ours))
                try:
                    # The check comes first, so that it also warms the JVM up for this query.
                    flink.check(f"{label} in flink", query, events[check_count], pace, tables[check_count])
                    measured.flink = flink.measure(query, events[sizes.events], pace, peer_seconds)
                    announce(f"{label} in flink took in {measured.flink.events_per_second:,.0f} events a second")
                except UnableToRun as reason:
                    problems.append(f"{label} in Flink: {reason}")
    print(_format_measurements(measurements, sizes, stretches), end="\n\n", flush=True)
    return target_lines(measurements, sizes, problems if peer_seconds else ["Flink was left out"])


def target_lines(measurements: Sequence[Measurement], sizes: Sizes, problems: Sequence[str]) -> list[Line]:
    """There are no figures unless every query has one."""
    notes, ratios = list(problems), {}
    for measured in measurements:
        label = f"q{measured.number}"
        if (ratio := measured.ratio(sizes.batch_events)) is not None:
            ratios[label] = ratio
        if measured.flink and measured.flink.was_stopped:
            progress = f"{measured.flink.events:,} of {sizes.events:,} events"
            notes.append(f"{label}: Flink was stopped after {measured.flink.seconds:.0f} s, and had read {progress}")
        for batch, rounds in measured.rounds.items():
            if reasons := [one.rebuilt for one in rounds if one.rebuilt]:
                share = f"{len(reasons)} of {len(rounds)} refreshes at batches of {batch:,}"
                notes.append(f"{label}: we recomputed in {share}: {reasons[0]}")
    notes += [f"q{number} is left out: {reason}" for number, reason in LEFT_OUT.items()]
    if ratios:
        checked = min(sizes.events, sizes.check_events)
        notes += [*_DIFFERENCES, f"its answers are checked in a run of their own, over {checked:,} events"]
    if len(ratios) < len(measurements):
        return [replace(_MEAN, notes=tuple(notes)), _SLOWEST]
    slowest = min(ratios, key=ratios.__getitem__)
    return [
        replace(_MEAN, figure=geometric_mean(ratios.values()), notes=tuple(notes)),
        replace(_SLOWEST, figure=ratios[slowest], notes=(slowest,)),
    ]


def _format_measurements(measurements: Sequence[Measurement], sizes: Sizes, stretches: dict[int, int]) -> str:
    small_batches = [batch for batch in stretches if batch != sizes.batch_events]
    headings = ["Query", "Parse", "Append", "Refresh", "Last\nrefresh", "Events/s", "Flink's\nevents/s"]
    headings += ["Flink's\ncheckpoints", "Ours ÷\nFlink's", *(f"Events/s\nat {batch:,}" for batch in small_batches)]
    rows = []
    for measured in measurements:
        rounds, run, ratio = measured.rounds[sizes.batch_events], measured.flink, measured.ratio(sizes.batch_events)
        parts = zip(*((one.parse_seconds, one.append_seconds, one.refresh_seconds) for one in rounds), strict=True)
        rows.append(
            [
                f"q{measured.number} {QUERIES[measured.number].title}",
                *map(duration_text, [*map(fmean, parts), rounds[-1].refresh_seconds]),
                f"{events_per_second(rounds):,.0f}",
                *([f"{run.events_per_second:,.0f}", str(run.checkpoints)] if run else ["", ""]),
                ratio_text(ratio) if ratio else "",
                *(f"{events_per_second(measured.rounds[batch]):,.0f}" for batch in small_batches),
            ]
        )
    described = "; ".join(f"{count:,} events in batches of {batch:,}" for batch, count in stretches.items())
    return f"{described}. Times are for a batch of {sizes.batch_events:,}.\n\n{format_table(headings, rows)}"


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.ArgumentDefaultsHelpFormatter)
    parser.add_argument("--only", nargs="+", type=int, choices=QUERIES, default=list(QUERIES), help="the queries")
    parser.add_argument("--events", type=int, default=FULL.events, help="the events for each query")
    parser.add_argument("--batch", type=int, default=FULL.batch_events, help="the events that a round appends")
    parser.add_argument(
        "--small-rounds", type=int, default=FULL.small_rounds, help="the rounds at each smaller batch; 0 for none"
    )
    parser.add_argument(
        "--peer-seconds", type=float, default=FULL_PEER_SECONDS, help="Flink's time for a query; 0 leaves it out"
    )
    arguments = parser.parse_args()
    if any(count <= 0 or count % EVENT_MULTIPLE for count in (arguments.events, arguments.batch)):
        parser.error(f"--events and --batch must be positive multiples of {EVENT_MULTIPLE}")
    if arguments.small_rounds < 0:
        parser.error("--small-rounds must be at least 0")
    if not 0 <= arguments.peer_seconds <= 86400:
        parser.error("--peer-seconds must be from 0 to 86400")
    small_batches = FULL.small_batches if arguments.small_rounds else ()
    sizes = Sizes(arguments.events, arguments.batch, small_batches, arguments.small_rounds)
    is_full = sizes == FULL and set(arguments.only) == set(QUERIES) and arguments.peer_seconds > 0
    return run_alone(partial(measure_lines, sizes, arguments.peer_seconds, arguments.only), is_full=is_full)


if __name__ == "__main__":
    sys.exit(main())
