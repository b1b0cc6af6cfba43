"""Measures a whole pipeline: writes to a star schema and refreshes of all its marts, against DuckDB recomputing them.

Exits with 1 on a wrong answer, a refresh that was not incremental, or a missed target at the default sizes.
"""

import argparse
import os
import pickle
import shutil
import sys
from collections.abc import Mapping
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path
from statistics import fmean

import baseline
import lake_calls
import pyarrow as pa
from answers import check_answer
from baseline import ChangedTables
from lake_process import MEMORY_LIMIT, LakeProcess
from lines import Line
from running import announce, run_alone
from scratch import scratch_folder
from star import PRIMARY_KEYS, Star, describe_round, write_star
from star_options import add_star_options, chosen_stars
from table_worker import timed
from text_table import duration_text, format_table, size_text

FULL_STARS = {"small": Star(2_000_000, 8), "large": Star(10_000_000, 12)}
FULL_ROUNDS = 50

_SPEEDUP_TARGETS = {"small": 25, "large": 100}


@dataclass
class Mart:
    """The samples of one mart. `added_bytes` is how much the lake grew when it was built after the earlier ones."""

    build_seconds: float
    added_bytes: int
    rows: int = 0
    recompute_seconds: list[float] = field(default_factory=list)


@dataclass
class Measurement:
    """The samples of one star. `table_bytes` is the lake before its first view, and `final_bytes` after its rounds."""

    star: Star
    table_bytes: int
    marts: dict[str, Mart] = field(default_factory=dict)
    write_seconds: list[float] = field(default_factory=list)
    refresh_seconds: list[float] = field(default_factory=list)
    final_bytes: int = 0
    peak_memory_bytes: int = 0

    @property
    def recompute_seconds(self) -> float:
        return sum(fmean(mart.recompute_seconds) for mart in self.marts.values())

    @property
    def build_seconds(self) -> float:
        return sum(mart.build_seconds for mart in self.marts.values())

    @property
    def built_view_bytes(self) -> int:
        return sum(mart.added_bytes for mart in self.marts.values())

    @property
    def final_view_bytes(self) -> int:
        """This includes the little that the rounds added to the tables."""
        return self.final_bytes - self.table_bytes


def measure_lines(stars: Mapping[str, Star], rounds: int, keep: Path | None = None) -> list[Line]:
    """`stars` are by the size whose targets they are held to: "small" or "large"."""
    print(
        f"{describe_round()} Times are means of {rounds} rounds, with durable commits.\n"
        "DuckDB recomputes from compact Parquet files: it is warmed up once, and then timed in up to five evenly "
        "spread rounds.\n"
    )
    lines = []
    for size, star in stars.items():
        measured = measure(star, rounds, keep / size if keep else None)
        print(_format_marts(measured), _format_totals(measured), sep="\n\n", end="\n\n", flush=True)
        lines += target_lines(measured, size)
    return lines


def measure(star: Star, rounds: int, keep: Path | None = None) -> Measurement:
    announce(f"loading {star}")
    with scratch_folder("pipeline") as folder:
        files, changes = write_star(star, rounds, folder / "given")
        with LakeProcess(folder / "lake") as loader:
            loader.call(lake_calls.load, files, PRIMARY_KEYS)
        with LakeProcess(folder / "lake") as lake:
            measured = _build(lake, star)
            with baseline.connect_to_parquet(files) as given:
                check_marts(lake, baseline.answers(given, star.marts), "as built")
            if keep:
                shutil.copytree(folder / "lake", keep / "lake")
                (keep / "changes.pickle").write_bytes(pickle.dumps(changes))
            _run_rounds(lake, ChangedTables(files, changes, folder / "duckdb"), measured)
    return measured


def check_marts(lake: LakeProcess, expected: Mapping[str, pa.Table], occasion: str) -> None:
    for name, rows in expected.items():
        check_answer(f"{occasion}, {name}", lake.call(lake_calls.rows, name), rows)


def _build(lake: LakeProcess, star: Star) -> Measurement:
    measured = Measurement(star, lake.call(lake_calls.live_bytes))
    os.sync()
    for name, query in star.marts.items():
        announce(f"building {name}")
        seconds = lake.call(lake_calls.build, name, query)
        added_bytes = lake.call(lake_calls.live_bytes) - measured.table_bytes - measured.built_view_bytes
        measured.marts[name] = Mart(seconds, added_bytes)
    return measured


def _run_rounds(lake: LakeProcess, tables: ChangedTables, measured: Measurement) -> None:
    """DuckDB reads the rows as they are after the last round."""
    changes = tables.changes
    announce(f"measuring {len(changes)} rounds")
    queries, parquet = measured.star.marts, tables.parquet
    warm_up_seconds, expected = timed(lambda: baseline.answers(parquet, queries))
    sampled = baseline.sampled_rounds(len(changes), warm_up_seconds)
    # Otherwise our first commits would wait for the disk to take the baseline's files.
    os.sync()
    for number, change in enumerate(changes):
        measured.write_seconds.append(lake.call(lake_calls.write, change))
        measured.refresh_seconds.append(lake.refresh_incrementally())
        if number in sampled:
            for name, query in queries.items():
                measured.marts[name].recompute_seconds.append(baseline.query_seconds(parquet, query))
    tables.release_memory()
    measured.peak_memory_bytes = lake.peak_memory_bytes()
    measured.final_bytes = lake.call(lake_calls.live_bytes)
    check_marts(lake, expected, "after the rounds")
    for name, rows in expected.items():
        measured.marts[name].rows = len(rows)


def target_lines(measured: Measurement, size: str) -> list[Line]:
    star, recompute = measured.star, measured.recompute_seconds
    speedup = recompute / (fmean(measured.write_seconds) + fmean(measured.refresh_seconds))
    growth = max(measured.built_view_bytes, measured.final_view_bytes) / measured.table_bytes
    return [
        Line(f"Recompute ÷ (write + refresh), {star}", speedup, "at least", _SPEEDUP_TARGETS[size]),
        Line(f"Bytes that the views add ÷ bytes of the tables, {star}", growth, "at most", 1),
        Line(f"Building all ÷ recomputing all, {star}", measured.build_seconds / recompute, "at most", 3),
    ]


def _format_marts(measured: Measurement) -> str:
    rows = [
        [
            name,
            f"{mart.rows:,}",
            duration_text(fmean(mart.recompute_seconds)),
            duration_text(mart.build_seconds),
            size_text(mart.added_bytes),
        ]
        for name, mart in measured.marts.items()
    ]
    seconds = map(duration_text, (measured.recompute_seconds, measured.build_seconds))
    rows.append(["all", "", *seconds, size_text(measured.built_view_bytes)])
    return format_table([str(measured.star), "rows", "recompute", "first\nbuild", "bytes\nadded"], rows)


def _format_totals(measured: Measurement) -> str:
    writes, refreshes = measured.write_seconds, measured.refresh_seconds
    return (
        f"A write takes {duration_text(fmean(writes))} (at worst {duration_text(max(writes))}), "
        f"and a refresh {duration_text(fmean(refreshes))} (at worst {duration_text(max(refreshes))}).\n"
        f"The tables take {size_text(measured.table_bytes)}. The views add {size_text(measured.built_view_bytes)} "
        f"as built, and {size_text(measured.final_view_bytes)} after the rounds. The larger counts.\n"
        f"The peak resident size is {size_text(measured.peak_memory_bytes)}, with memory_limit={MEMORY_LIMIT}."
    )


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    add_star_options(parser, FULL_STARS, FULL_ROUNDS)
    parser.add_argument(
        "--keep",
        type=Path,
        metavar="FOLDER",
        help="leave the lake as it is before its rounds in FOLDER/SIZE/lake, and the rounds' changes beside it",
    )
    arguments = parser.parse_args()
    stars = chosen_stars(parser, arguments, FULL_STARS)
    if arguments.keep and (taken := [size for size in stars if (arguments.keep / size).exists()]):
        parser.error(f"--keep would overwrite {arguments.keep / taken[0]}")
    is_full = stars.items() <= FULL_STARS.items() and arguments.rounds >= FULL_ROUNDS
    return run_alone(partial(measure_lines, stars, arguments.rounds, arguments.keep), is_full=is_full)


if __name__ == "__main__":
    sys.exit(main())
