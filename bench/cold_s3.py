"""Measures a new machine that writes to a star schema on S3 and refreshes its marts, against one that recomputes them.

The lake is on a MinIO on loopback, behind a proxy that delays each request and counts them. Exits with 1 on a wrong
answer, a refresh that was not incremental, or a missed target at the default sizes.
"""

import argparse
import os
import sys
from collections.abc import Iterator, Mapping, Sequence
from contextlib import closing, contextmanager
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path
from statistics import fmean

import baseline
import lake_calls
import pyarrow as pa
from answers import check_answer
from baseline import ChangedTables
from change import Change
from lake_process import LakeProcess
from lines import Line
from minio_server import S3Server, keep_off_the_network
from pipeline import check_marts
from running import announce, run_alone
from s3_proxy import DistantS3, Traffic
from scratch import scratch_folder
from star import PRIMARY_KEYS, Star, describe_round, write_star
from star_options import add_star_options, chosen_stars
from stream import Views
from text_table import duration_text, format_table, size_text

FULL_STARS = {"small": Star(4_000_000, 2), "large": Star(10_000_000, 12)}
FULL_ROUNDS = 10
DELAY_SECONDS = 0.02


@dataclass(frozen=True)
class Sample:
    seconds: float
    traffic: Traffic


@dataclass
class Measurement:
    """The samples of one star. `opens` are those of the rounds' processes."""

    star: Star
    opens: list[Sample] = field(default_factory=list)
    writes: list[Sample] = field(default_factory=list)
    refreshes: list[Sample] = field(default_factory=list)
    recomputes: list[Sample] = field(default_factory=list)


class _RemoteLake:
    """One lake on the server, which each process reaches with an empty cache of its own."""

    def __init__(self, server: S3Server, proxy: DistantS3) -> None:
        self._server, self._proxy, self._uri = server, proxy, f"{server.new_folder()}/lake"

    @contextmanager
    def new_machine(self, *, is_measured: bool) -> Iterator[LakeProcess]:
        """Only a process that is measured goes through the proxy."""
        endpoint = self._proxy.endpoint if is_measured else self._server.endpoint
        with scratch_folder("s3-cache") as cache:
            variables = self._server.variables() | {"AWS_ENDPOINT_URL": endpoint, "LAKELET_S3_CACHE_FOLDER": str(cache)}
            with LakeProcess(self._uri, variables=variables) as lake:
                yield lake

    def build(self, files: Mapping[str, Path], marts: Views) -> None:
        with self.new_machine(is_measured=False) as lake:
            lake.call(lake_calls.load, files, PRIMARY_KEYS)
            for name, query in marts.items():
                announce(f"building {name}")
                lake.call(lake_calls.build, name, query)

    def run_round(self, change: Change, measured: Measurement) -> None:
        with self.new_machine(is_measured=True) as lake:
            measured.opens.append(self._sample(lake.open_seconds))
            measured.writes.append(self._sample(lake.call(lake_calls.write, change)))
            seconds = lake.refresh_incrementally()
        # Requests that a refresh leaves for the closing of the lake count as its own.
        measured.refreshes.append(self._sample(seconds))

    def recompute(self, measured: Measurement) -> dict[str, pa.Table]:
        with self.new_machine(is_measured=True) as lake:
            # Opening the lake is left out here, as it is from a round.
            self._proxy.take_traffic()
            seconds, answers = lake.call(lake_calls.recompute, measured.star.marts)
        measured.recomputes.append(self._sample(seconds))
        return answers

    def _sample(self, seconds: float) -> Sample:
        return Sample(seconds, self._proxy.take_traffic())


def measure_lines(stars: Mapping[str, Star], rounds: int) -> list[Line]:
    """`stars` are by the size whose targets they are held to: "small" or "large"."""
    print(
        f"{describe_round()} Figures are means of {rounds} rounds.\n"
        f"Each request takes {duration_text(DELAY_SECONDS)} longer. Each round is a new process with an empty cache, "
        "and so is each recompute,\nwhich runs all marts through lake.sql after one of up to three evenly spread "
        "rounds. Opening the lake counts for neither.\n"
    )
    lines = []
    for size, star in stars.items():
        measured = measure(star, rounds)
        print(_format_samples(measured), end="\n\n", flush=True)
        lines += target_lines(measured, size)
    return lines


def measure(star: Star, rounds: int) -> Measurement:
    announce(f"loading {star}")
    keep_off_the_network()
    measured = Measurement(star)
    with (
        scratch_folder("cold-s3") as folder,
        closing(S3Server(folder)) as server,
        closing(DistantS3(server.port, DELAY_SECONDS)) as proxy,
    ):
        files, changes = write_star(star, rounds, folder / "given")
        lake = _RemoteLake(server, proxy)
        lake.build(files, star.marts)
        tables = ChangedTables(files, [], folder / "duckdb")
        sampled = baseline.sampled_rounds(rounds, warm_up_seconds=1)
        for number, change in enumerate(changes):
            announce(f"round {number + 1} of {rounds}")
            tables.apply([change])
            expected = baseline.answers(tables.database, star.marts)
            tables.release_memory()
            # Otherwise the server's commits would wait for the disk to take the baseline's files.
            os.sync()
            lake.run_round(change, measured)
            if number in sampled:
                for name, rows in lake.recompute(measured).items():
                    check_answer(f"recomputed after round {number + 1}, {name}", rows, expected[name])
            with lake.new_machine(is_measured=False) as reader:
                check_marts(reader, expected, f"after round {number + 1}")
    return measured


def target_lines(measured: Measurement, size: str) -> list[Line]:
    star, is_large = measured.star, size == "large"
    downloads = (_downloaded(measured.writes) + _downloaded(measured.refreshes)) / _downloaded(measured.recomputes)
    write, refresh, recompute = map(_seconds, (measured.writes, measured.refreshes, measured.recomputes))
    return [
        Line(
            f"S3: downloaded by write + refresh ÷ by recomputing, {star}", downloads, "at most", 0.3 if is_large else 1
        ),
        Line(f"S3: recompute ÷ (write + refresh), {star}", recompute / (write + refresh), "at least", 3)
        if is_large
        else Line(f"S3: recompute ÷ refresh, {star}", recompute / refresh, "at least", 2),
    ]


def _seconds(samples: Sequence[Sample]) -> float:
    return fmean(sample.seconds for sample in samples)


def _downloaded(samples: Sequence[Sample]) -> float:
    return fmean(sample.traffic.downloaded_bytes for sample in samples)


def _format_samples(measured: Measurement) -> str:
    series = {
        "open": measured.opens,
        "write": measured.writes,
        "refresh": measured.refreshes,
        "recompute": measured.recomputes,
    }
    rows = [
        [
            work,
            duration_text(_seconds(samples)),
            duration_text(max(sample.seconds for sample in samples)),
            f"{fmean(sample.traffic.requests for sample in samples):,.0f}",
            f"{fmean(sample.traffic.round_trips for sample in samples):,.0f}",
            str(max(sample.traffic.most_at_once for sample in samples)),
            size_text(_downloaded(samples)),
            size_text(fmean(sample.traffic.uploaded_bytes for sample in samples)),
        ]
        for work, samples in series.items()
    ]
    headings = ["time", "worst\ntime", "requests", "round\ntrips", "most\nat once", "downloaded", "uploaded"]
    return format_table([str(measured.star), *headings], rows)


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    add_star_options(parser, FULL_STARS, FULL_ROUNDS)
    arguments = parser.parse_args()
    stars = chosen_stars(parser, arguments, FULL_STARS)
    is_full = stars.items() <= FULL_STARS.items() and arguments.rounds >= FULL_ROUNDS
    return run_alone(partial(measure_lines, stars, arguments.rounds), is_full=is_full)


if __name__ == "__main__":
    sys.exit(main())
