"""TPC-H queries sharded on the order key: one shard's part of the work and state, and Spark against Spark SQL."""

import argparse
import sys
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field
from functools import partial
from statistics import fmean, geometric_mean

import lake_calls
import tpch
from change import Change
from lines import Line, WrongAnswer
from running import announce, run_alone
from scratch import scratch_folder
from spark_session import spark_session
from text_table import duration_text, format_table, ratio_text, size_text
from tpch_changes import order_changes

import lakelet as ll

QUERIES = (1, 3, 5, 10, 18)
SHARDS = (1, 2, 4, 8)
FULL_SCALES = (1.0, 10.0)
FULL_ROUNDS = 10
_KEY = "l_orderkey"


@dataclass
class Refreshes:
    """Of one view, a figure for each round. `shard_rows` are those that its busiest shard read."""

    seconds: list[float] = field(default_factory=list)
    task_seconds: list[float] = field(default_factory=list)
    shard_rows: list[int] = field(default_factory=list)


def _seconds(work: Callable[[], object]) -> float:
    start = time.perf_counter()
    work()
    return time.perf_counter() - start


@contextmanager
def _loaded_lake(scale: float, rounds: int) -> Iterator[tuple[ll.Lake, list[Change]]]:
    announce(f"loading TPC-H at scale {scale:g}")
    files = tpch.table_files(scale)
    with scratch_folder("shards") as folder, ll.open(folder / "lake", memory_limit="4GB") as lake:
        lake_calls.load(lake, files, tpch.PRIMARY_KEYS)
        yield lake, order_changes(files, rounds, scattered=True)
        if not (verification := lake.verify()):
            raise WrongAnswer(str(verification))


def _run_rounds(lake: ll.Lake, changes: Sequence[Change], refresh: Callable[[str], ll.Report]) -> dict[str, Refreshes]:
    measured = {name: Refreshes() for name in lake.views()}
    for change in changes:
        lake_calls.write(lake, change)
        for name, figures in measured.items():
            start = time.perf_counter()
            view = refresh(name).views[name]
            figures.seconds.append(time.perf_counter() - start)
            if view.mode != "incremental":
                raise WrongAnswer(f"a refresh of {name} was {view.mode}: {view.reason}")
            figures.task_seconds.append(sum(task.seconds for task in view.tasks))
            figures.shard_rows.append(max((task.rows_read for task in view.tasks if task.stage == "shard"), default=0))
    return measured


def measure_shards(scale: float, rounds: int) -> list[Line]:
    # Query 1 is added up where its rows are read, so its shards have neither work nor state.
    views = {f"q{query}_{shards}": (query, shards) for query in QUERIES[1:] for shards in SHARDS}
    with _loaded_lake(scale, rounds) as (lake, changes):
        builds = {}
        for name, (query, shards) in views.items():
            create = partial(lake.create_view, refresh="incremental", shard_by=_KEY, shards=shards)
            builds[name] = _seconds(partial(create, name, tpch.query_text(query)))
        measured = _run_rounds(lake, changes, lake.refresh)
        state = {name: max(lake.explain(name).shards, key=lambda shard: shard.partitioned_bytes) for name in views}
    work = {name: fmean(figures.shard_rows) for name, figures in measured.items()}
    headings = [
        "Query",
        "Shards",
        "Busiest shard:\nrows read",
        "Largest shard:\npartitioned",
        "replicated",
        "First build",
        "Refresh\non threads",
    ]
    rows = [
        [
            str(query),
            str(shards),
            f"{work[name]:,.0f}",
            size_text(state[name].partitioned_bytes),
            size_text(state[name].replicated_bytes),
            duration_text(builds[name]),
            duration_text(fmean(measured[name].seconds)),
        ]
        for name, (query, shards) in views.items()
    ]
    print(format_table(headings, rows), end="\n\n")
    partitioned = {name: shard.partitioned_bytes for name, shard in state.items()}
    return [
        Line(
            f"{what} of one shard, 1 ÷ 8 shards: the worst query",
            min(by_view[f"q{query}_1"] / by_view[f"q{query}_8"] for query in QUERIES[1:]),
            "at least",
            6,
        )
        for what, by_view in (("Work", work), ("Partitioned state", partitioned))
    ]


def _measure_spark(scale: float, rounds: int, queries: tuple[int, ...]) -> Line:
    with (
        _loaded_lake(scale, rounds) as (lake, changes),
        scratch_folder("spark") as folder,
        spark_session(folder / "home") as spark,
    ):
        for table, file in tpch.table_files(scale).items():
            spark.read.parquet(str(file)).createTempView(table)
        builds, recomputes = {}, {}
        for query in queries:
            announce(f"query {query} on Spark")
            name, text = f"q{query}", tpch.query_text(query)
            builds[name] = _seconds(
                partial(ll.spark.create_view, spark, lake, name, text, refresh="incremental", shard_by=_KEY)
            )
            if len(spark.sql(text).collect()) != lake.table(name).row_count():
                raise WrongAnswer(f"Spark SQL gives another number of rows for {name}")
            recomputes[name] = _seconds(spark.sql(text).collect)
        measured = _run_rounds(lake, changes, partial(ll.spark.refresh, spark, lake))
    ratios = {name: recompute / fmean(measured[name].seconds) for name, recompute in recomputes.items()}
    rows = [
        [
            name[1:],
            *map(duration_text, (recomputes[name], fmean(measured[name].seconds), fmean(measured[name].task_seconds))),
            ratio_text(ratio),
            duration_text(builds[name]),
        ]
        for name, ratio in ratios.items()
    ]
    print(
        format_table(["Query", "Spark SQL", "Refresh\non Spark", "Its tasks'\nown time", "Ratio", "First build"], rows),
        end="\n\n",
    )
    return Line(f"Spark SQL ÷ refresh on Spark, scale {scale:g}", geometric_mean(ratios.values()), "at least", 1)


def measure_lines(
    shard_scale: float, spark_scale: float, rounds: int, spark_queries: tuple[int, ...] = QUERIES
) -> list[Line]:
    return [*measure_shards(shard_scale, rounds), _measure_spark(spark_scale, rounds, spark_queries)]


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument(
        "--scales",
        type=float,
        nargs=2,
        default=FULL_SCALES,
        metavar=("SHARDS", "SPARK"),
        help="TPC-H's scale for each part (default: 1 and 10)",
    )
    parser.add_argument("--rounds", type=int, default=FULL_ROUNDS, help="rounds of changes (default: %(default)s)")
    arguments = parser.parse_args()
    if arguments.rounds < 1 or min(arguments.scales) <= 0:
        parser.error("--rounds and --scales must be above 0")
    on_threads, on_spark = arguments.scales
    is_full = (on_threads, on_spark) == FULL_SCALES and arguments.rounds >= FULL_ROUNDS
    return run_alone(partial(measure_lines, on_threads, on_spark, arguments.rounds), is_full=is_full)


if __name__ == "__main__":
    sys.exit(main())
