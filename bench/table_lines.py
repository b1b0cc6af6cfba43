"""The lines of the table benchmark."""

import json
import os
import subprocess
import sys
from collections import defaultdict
from collections.abc import Mapping
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from statistics import geometric_mean, mean, median
from typing import Any

import baseline
import table_worker
import tpch
from answers import check_answer
from lines import Line, WrongAnswer
from scratch import scratch_folder
from table_worker import ROUNDS, id_range, make_rows, timed
from text_table import duration_text, size_text

import lakelet as ll

Samples = dict[str, list[Any]]


@dataclass(frozen=True)
class Setting:
    """`peers` gives each one's interpreter. At a `scale` of 1, the sizes are those that the targets are for."""

    scale: float
    peers: Mapping[str, Path]
    peer_seconds: float

    @property
    def rows(self) -> int:
        return round(10_000_000 * self.scale)

    @property
    def commits(self) -> int:
        return round(10_000 * self.scale)


def commit_lines(setting: Setting) -> list[Line]:
    runs = _run_everywhere(setting, "commits", setting.commits)
    count, ours = setting.commits // 10, runs["lakelet"]["commit"]
    first, last = sum(ours[: count // 10]), sum(ours[count - count // 10 : count])
    tenths = (f"first: {duration_text(first)}", f"last: {duration_text(last)}")
    # A peer that ran out of time only gets slower, so its pace so far flatters it.
    totals = {
        name: (mean(run["commit"][:count]) * count, _reach(run, count)) for name, run in runs.items() if run["commit"]
    }
    opens = {name: (median(run["open"]), _reach(run, setting.commits)) for name, run in runs.items() if run["open"]}
    return [
        _compare(f"{count:,} commits of 100 rows", totals, runs, 2),
        Line(f"{count:,} commits: the last tenth ÷ the first", last / first, "at most", 1.3, tenths),
        _compare(f"Open and count after {setting.commits:,} commits", opens, runs, 1),
    ]


def upsert_lines(setting: Setting) -> list[Line]:
    runs = _run_everywhere(setting, "upserts", setting.rows)
    works = {
        "upsert": f"Upsert 1,000 scattered keys into {setting.rows:,} rows",
        "changes": "Read the changes of that upsert",
    }
    return [
        _compare(work, {name: (mean(run[kind]), "") for name, run in runs.items() if run[kind]}, runs, 2)
        for kind, work in works.items()
    ]


def load_lines(setting: Setting) -> list[Line]:
    rows, connection = make_rows(id_range(0, setting.rows)), baseline.connect()
    connection.register("given", rows)
    ours, theirs = [], []
    with scratch_folder("tables") as folder, ll.open(Path(folder, "lake")) as lake:
        for number in range(ROUNDS):
            ours.append(timed(partial(lake.create_table, f"t{number}", rows))[0])
            copy = partial(connection.execute, "COPY given TO ? (FORMAT parquet)", [f"{folder}/{number}.parquet"])
            theirs.append(timed(copy)[0])
        if lake.table("t0").to_arrow() != rows:
            raise WrongAnswer("the loaded table has other rows")
    return [_against_duckdb(f"Bulk load {setting.rows:,} rows", median(ours), median(theirs), 1.3)]


def query_lines(setting: Setting) -> list[Line]:
    ours, theirs = [], []
    with scratch_folder("tables") as folder, ll.open(Path(folder, "lake")) as lake:
        tables = baseline.ChangedTables(tpch.table_files(setting.scale), [], Path(folder, "plain"))
        for table, file in tpch.table_files(setting.scale).items():
            lake.sql(f"CREATE TABLE {table} AS FROM read_parquet(?)", [str(file)])
        for number in tpch.QUERIES:
            query = tpch.query_text(number)
            check_answer(f"q{number}", lake.sql(query).to_arrow(), baseline.answer(tables.parquet, query))
            pairs = [(_lake_seconds(lake, query), baseline.query_seconds(tables.parquet, query)) for _ in range(3)]
            ours.append(median(own for own, _ in pairs))
            theirs.append(median(other for _, other in pairs))
    work = f"TPC-H at scale {setting.scale:g} through lake.sql, geometric mean"
    return [_against_duckdb(work, geometric_mean(ours), geometric_mean(theirs), 1.2)]


def clustering_lines(setting: Setting) -> list[Line]:
    """Each filter takes a tenth of the values of both columns."""
    filters = [
        {"x": ("between", (x, x + 9999)), "y": ("between", (y, y + 9999))}
        for x, y in [(7000, 81000), (45000, 45000), (62000, 19000)]
    ]
    with scratch_folder("tables") as folder, ll.open(folder) as lake:
        lake.create_table("t", schema={"x": "INTEGER", "y": "INTEGER", "value": "UBIGINT"}, cluster_by=["x", "y"])
        lake.sql(
            "INSERT INTO t SELECT hash(i) % 100000, hash(hash(i)) % 100000, hash(i, 2) FROM range(?) r(i)",
            [setting.rows],
        )
        plain = lake.table("t")
        if task := plain.maintain():
            task.result()
        sizes, answers = [], []
        for table in (plain, plain.latest()):
            before = lake.store_counts().bytes_read
            answers.append([table.to_arrow(filter=filter).sort_by("value") for filter in filters])
            sizes.append((lake.store_counts().bytes_read - before) / len(filters))
    if answers[0] != answers[1]:
        raise WrongAnswer("clustering changed the rows")
    notes = (f"unclustered: {size_text(sizes[0])}", f"clustered: {size_text(sizes[1])}")
    return [Line("Bytes for a two-column range: clustered ÷ unclustered", sizes[1] / sizes[0], "at most", 0.1, notes)]


def _lake_seconds(lake: ll.Lake, query: str) -> float:
    return timed(lambda: lake.sql(query).to_arrow())[0]


def _run_everywhere(setting: Setting, workload: str, size: int) -> dict[str, Samples]:
    """Gives each engine's samples. Under "unable" is why it stopped early."""
    runs: dict[str, Samples] = {}
    for name, python in {"lakelet": Path(sys.executable), **setting.peers}.items():
        seconds = 3600 if name == "lakelet" else setting.peer_seconds
        samples = runs[name] = defaultdict(list)
        with scratch_folder("tables") as folder:
            command = [str(part) for part in (python, table_worker.__file__, name, workload, folder, size, seconds)]
            environment = os.environ | {"AWS_EC2_METADATA_DISABLED": "true"}
            with subprocess.Popen(
                command, stdout=subprocess.PIPE, stderr=subprocess.PIPE, text=True, env=environment
            ) as worker:
                try:
                    output, errors = worker.communicate(timeout=3 * seconds + 60)
                except subprocess.TimeoutExpired:
                    worker.kill()
                    output, errors = worker.communicate()[0], "it ran out of time"
        for kind, value in map(json.loads, output.splitlines()):
            samples[kind].append(value)
        if worker.returncode != 0:
            samples["unable"].append((errors.strip() or f"it ended with status {worker.returncode}").splitlines()[-1])
    if runs["lakelet"]["unable"]:
        raise WrongAnswer(runs["lakelet"]["unable"][0])
    return runs


def _reach(run: Samples, count: int) -> str:
    return "" if len(run["commit"]) >= count else f" (got to {len(run['commit']):,} commits)"


def _compare(work: str, figures: dict[str, tuple[float, str]], runs: dict[str, Samples], target: float) -> Line:
    notes = [f"{name}: {duration_text(seconds)}{reach}" for name, (seconds, reach) in figures.items()]
    notes += [f"{name}: {run['unable'][0]}" for name, run in runs.items() if run["unable"] and name not in figures]
    peers = [seconds for name, (seconds, _) in figures.items() if name != "lakelet"]
    ratio = min(peers) / figures["lakelet"][0] if peers else None
    return Line(f"{work}: fastest peer ÷ Lakelet", ratio, "at least", target, tuple(notes))


def _against_duckdb(work: str, ours: float, theirs: float, target: float) -> Line:
    notes = (f"lakelet: {duration_text(ours)}", f"duckdb: {duration_text(theirs)}")
    return Line(f"{work}: Lakelet ÷ DuckDB", ours / theirs, "at most", target, notes)
