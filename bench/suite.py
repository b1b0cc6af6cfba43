"""Runs the benchmarks, prints each one's detail as it finishes, and then every figure beside its target.

Exits with 1 on a wrong answer, or if a target of the full run is missed or could not be measured.
"""

import argparse
import math
import sys
import traceback
from collections.abc import Callable, Mapping
from dataclasses import dataclass, replace
from pathlib import Path

import cold_s3
import constructs
import contention
import crossover
import dbt_build
import endurance
import engines
import groups
import nexmark
import pgbench
import pipeline
import refresh
import refresh_lines
import shards
import tables
from constructs_cases import CASES
from lines import Line, WrongAnswer, format_lines, format_verdicts
from nexmark_queries import QUERIES as NEXMARK_QUERIES
from running import announce, conclude
from star import Star

import views


@dataclass(frozen=True)
class Form:
    """The sizes of a run. None means all peers, or all cases. Seconds are what a peer gets for a line."""

    refresh_scales: tuple[float, float]
    refresh_rounds: int
    pipeline_stars: Mapping[str, Star]
    pipeline_rounds: int
    cold_s3_stars: Mapping[str, Star]
    cold_s3_rounds: int
    engine_scale: float
    engine_rounds: int
    engine_peers: tuple[str, ...] | None
    engine_peer_seconds: float
    table_scale: float
    table_peer_seconds: float
    view_rows: int
    view_rounds: int
    group_sizes: groups.Sizes
    group_peer_seconds: float
    construct_rows: int
    construct_cases: tuple[str, ...] | None
    endurance_refreshes: int
    contention_rows: int
    crossover_rows: tuple[int, ...]
    shard_scales: tuple[float, float]
    shard_rounds: int
    spark_queries: tuple[int, ...]
    dbt_rows: int
    dbt_rounds: int
    nexmark_sizes: nexmark.Sizes
    nexmark_queries: tuple[int, ...]
    nexmark_peer_seconds: float
    pgbench_sizes: pgbench.Sizes
    chart: Path | None = None


FULL = Form(
    refresh_scales=(refresh_lines.SMALL_SCALE, refresh_lines.LARGE_SCALE),
    refresh_rounds=refresh_lines.FULL_ROUNDS,
    pipeline_stars=pipeline.FULL_STARS,
    pipeline_rounds=pipeline.FULL_ROUNDS,
    cold_s3_stars=cold_s3.FULL_STARS,
    cold_s3_rounds=cold_s3.FULL_ROUNDS,
    engine_scale=1,
    engine_rounds=50,
    engine_peers=None,
    engine_peer_seconds=300,
    table_scale=1,
    table_peer_seconds=300,
    view_rows=views.FULL_ROWS,
    view_rounds=views.FULL_ROUNDS,
    group_sizes=groups.FULL,
    group_peer_seconds=groups.FULL_PEER_SECONDS,
    construct_rows=constructs.FULL_ROWS,
    construct_cases=None,
    endurance_refreshes=endurance.FULL_REFRESHES,
    contention_rows=contention.FULL_ROWS,
    crossover_rows=crossover.FULL_ROWS,
    shard_scales=shards.FULL_SCALES,
    shard_rounds=shards.FULL_ROUNDS,
    spark_queries=shards.QUERIES,
    dbt_rows=dbt_build.FULL_ROWS,
    dbt_rounds=dbt_build.FULL_ROUNDS,
    nexmark_sizes=nexmark.FULL,
    nexmark_queries=tuple(NEXMARK_QUERIES),
    nexmark_peer_seconds=nexmark.FULL_PEER_SECONDS,
    pgbench_sizes=pgbench.FULL,
)
SHORT = Form(
    refresh_scales=(0.01, 0.05),
    refresh_rounds=2,
    pipeline_stars={"large": Star(20_000, 12)},
    pipeline_rounds=5,
    cold_s3_stars={"small": Star(20_000, 2)},
    cold_s3_rounds=1,
    engine_scale=0.1,
    engine_rounds=10,
    engine_peers=("duckstring", "pathway"),
    engine_peer_seconds=10,
    table_scale=0.02,
    table_peer_seconds=1,
    view_rows=200_000,
    view_rounds=5,
    group_sizes=groups.Sizes(rows=10_000, rounds=2, auto_rows=2000, auto_tries=1),
    group_peer_seconds=10,
    construct_rows=500,
    construct_cases=("interval", "quantiles", "running_totals"),
    endurance_refreshes=300,
    contention_rows=100_000,
    crossover_rows=(10_000, 100_000),
    shard_scales=(0.05, 0.01),
    shard_rounds=2,
    spark_queries=(3,),
    dbt_rows=200_000,
    dbt_rounds=1,
    nexmark_sizes=nexmark.Sizes(20_000, 10_000, small_batches=(1000,), small_rounds=20),
    nexmark_queries=(4, 5),
    nexmark_peer_seconds=0,
    pgbench_sizes=pgbench.Sizes(scale=2, backlog=2000, long_rounds=1, short_rounds=2),
)


def _engine_lines(form: Form) -> list[Line]:
    peers = list(form.engine_peers or engines.PEERS)
    return engines.measure_lines(form.engine_scale, form.engine_rounds, peers, form.engine_peer_seconds)


def _construct_lines(form: Form) -> list[Line]:
    cases = list(form.construct_cases or CASES)
    return constructs.measure_lines(form.construct_rows, constructs.FULL_SECONDS, cases)


BENCHMARKS: dict[str, Callable[[Form], list[Line]]] = {
    "refresh": lambda form: refresh.measure_lines(*form.refresh_scales, form.refresh_rounds),
    "pipeline": lambda form: pipeline.measure_lines(form.pipeline_stars, form.pipeline_rounds),
    "cold_s3": lambda form: cold_s3.measure_lines(form.cold_s3_stars, form.cold_s3_rounds),
    "engines": _engine_lines,
    "tables": lambda form: tables.measure_lines(form.table_scale, tables.PEERS, form.table_peer_seconds),
    "views": lambda form: views.measure_lines(form.view_rows, form.view_rounds),
    "groups": lambda form: groups.measure_lines(form.group_sizes, form.group_peer_seconds),
    "constructs": _construct_lines,
    "endurance": lambda form: endurance.measure_lines(endurance.FULL_ROWS, form.endurance_refreshes),
    "contention": lambda form: contention.measure_lines(form.contention_rows, contention.FULL_ROUNDS),
    "crossover": lambda form: crossover.measure_lines(form.crossover_rows, form.chart),
    "shards": lambda form: shards.measure_lines(*form.shard_scales, form.shard_rounds, form.spark_queries),
    "dbt": lambda form: dbt_build.measure_lines(form.dbt_rows, form.dbt_rounds),
    "nexmark": lambda form: nexmark.measure_lines(form.nexmark_sizes, form.nexmark_peer_seconds, form.nexmark_queries),
    "pgbench": lambda form: pgbench.measure_lines(form.pgbench_sizes),
}


def parse_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--only", nargs="+", choices=BENCHMARKS, default=list(BENCHMARKS), help="the benchmarks to run")
    parser.add_argument("--short", action="store_true", help="smaller sizes and fewer rounds, within five minutes")
    parser.add_argument("--peer-seconds", type=float, help="a peer's time for a line (default: 300 in the full run)")
    parser.add_argument("--chart", type=crossover.chart_path, metavar="FILE", help="write crossover's SVG chart there")
    arguments = parser.parse_args()
    if arguments.peer_seconds is not None and not 0 < arguments.peer_seconds < math.inf:
        parser.error("--peer-seconds must be above 0")
    if arguments.chart and "crossover" not in arguments.only:
        parser.error("--chart needs crossover among the benchmarks of --only")
    return arguments


def _describe_short(form: Form) -> str:
    small, large = form.refresh_scales
    on_threads, on_spark = form.shard_scales
    return (
        "This is the short form, with smaller sizes and fewer rounds than the targets are set for.\n"
        f"  refresh:   {form.refresh_rounds} rounds at scale {small:g} and {large:g}\n"
        f"  pipeline:  {form.pipeline_rounds} rounds on {'; '.join(map(str, form.pipeline_stars.values()))}\n"
        f"  cold_s3:   {form.cold_s3_rounds} round on {'; '.join(map(str, form.cold_s3_stars.values()))}\n"
        f"  engines:   {form.engine_rounds} rounds at scale {form.engine_scale:g}, "
        f"against {' and '.join(form.engine_peers or ['all peers'])}\n"
        f"  tables:    {form.table_scale:.0%} of each size\n"
        f"  views:     {form.view_rounds} rounds on {form.view_rows:,} rows\n"
        f"  groups:    {form.group_sizes.rounds} rounds on {form.group_sizes.rows:,} rows\n"
        f"  constructs: {len(form.construct_cases or CASES)} of {len(CASES)} cases, from {form.construct_rows:,} rows\n"
        f"  endurance: {form.endurance_refreshes:,} refreshes\n"
        f"  contention: writes of {form.contention_rows:,} rows\n"
        f"  crossover: tables of up to {max(form.crossover_rows):,} rows\n"
        f"  shards:    {form.shard_rounds} rounds at scale {on_threads:g}, and on Spark at {on_spark:g} "
        f"for query {' and '.join(map(str, form.spark_queries))}\n"
        f"  dbt:       {form.dbt_rounds} round on {form.dbt_rows:,} source rows\n"
        f"  nexmark:   {len(form.nexmark_queries)} queries over {form.nexmark_sizes.events:,} events, without Flink\n"
        f"  pgbench:   scale {form.pgbench_sizes.scale}, and a backlog of {form.pgbench_sizes.backlog:,} transactions"
    )


def _print_heading(title: str) -> None:
    print(f"\n{title}\n{'=' * len(title)}\n", flush=True)


def main() -> int:
    arguments = parse_arguments()
    form = replace(SHORT if arguments.short else FULL, chart=arguments.chart)
    if seconds := arguments.peer_seconds:
        form = replace(form, engine_peer_seconds=seconds, table_peer_seconds=seconds, group_peer_seconds=seconds)
        form = replace(form, nexmark_peer_seconds=seconds)
    if arguments.short:
        print(_describe_short(form))
    lines, failures = [], []
    for name in dict.fromkeys(arguments.only):
        _print_heading(name.capitalize())
        try:
            measured = BENCHMARKS[name](form)
        except WrongAnswer as problem:
            failures.append(f"{name}: {problem}")
            print(f"FAILED: {problem}", flush=True)
        except Exception as error:
            # One benchmark's failure should not cost a long run the figures of the others.
            failures.append(f"{name}: {type(error).__name__}: {error}")
            traceback.print_exc()
        else:
            lines += measured
            print(format_lines(measured), flush=True)
    announce("done")
    _print_heading("All figures, in the short form" if arguments.short else "All figures")
    print(format_verdicts(lines), end="\n\n")
    return conclude(lines, failures, is_full=not arguments.short)


if __name__ == "__main__":
    sys.exit(main())
