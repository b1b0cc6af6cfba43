"""Times a project that follows pgbench's four tables, adds up the accounts of each branch, and writes that back.

Copying and catching up are timed as a whole `lakelet run`. A small change is timed both so and as `refresh` of a lake
that stays open. The peers are PostgreSQL's own programs. Exits with 1 if a table, the view or the sink differs from
the server's answer.
"""

import argparse
import json
import os
import shutil
import statistics
import subprocess
import sys
import time
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from pathlib import Path

from lines import Line, WrongAnswer
from postgres_server import PostgresServer
from running import announce, run_alone
from scratch import scratch_folder
from text_table import duration_text, format_table, size_text

import lakelet as ll


@dataclass(frozen=True)
class Sizes:
    scale: int
    backlog: int
    long_rounds: int
    short_rounds: int


FULL = Sizes(scale=100, backlog=100_000, long_rounds=3, short_rounds=10)
SMALL_CHANGE = 1000

_COMMAND = Path(__file__).resolve().parents[1] / "build/cmake/bin/lakelet"
_VIEW = """
    SELECT bid, count(*) AS accounts, sum(abalance) AS balance
    FROM pgbench_accounts JOIN pgbench_branches USING (bid) GROUP BY bid"""
# Each table, and what sums up its rows.
_TABLES = {
    "pgbench_accounts": "abalance::bigint * aid",
    "pgbench_branches": "bbalance::bigint * bid",
    "pgbench_tellers": "tbalance::bigint * tid",
    "pgbench_history": "delta::bigint * aid",
}
_SETTINGS = {"wal_level": "logical", "shared_buffers": "2GB", "max_wal_size": "8GB", "work_mem": "64MB"}

_Times = list[tuple[float, float]]


class _Bench:
    def __init__(self, server: PostgresServer, folder: Path) -> None:
        self.server = server
        self.folder = folder
        self.most_memory_bytes = 0

    def client(self, program: str, *arguments: object, options: str = "") -> str:
        command = [str(word) for word in (self.server.programs / program, *arguments)]
        variables = os.environ | {"PGOPTIONS": options}
        return subprocess.run(command, env=variables, capture_output=True, text=True, check=True).stdout.strip()

    def sql(self, *commands: str) -> str:
        options = [f"--command={command}" for command in commands]
        return self.client("psql", "-XqAt", "--set=ON_ERROR_STOP=1", *options, self.server.connection())

    def transact(self, count: int) -> None:
        self.client(
            "pgbench", "-n", "-Mprepared", "-t", count, self.server.connection(), options="-c synchronous_commit=off"
        )
        # A commit that waits leaves all the others on disk too.
        self.sql("SELECT pg_logical_emit_message(true, 'bench', '')")

    def write_project(self, *, has_view: bool) -> None:
        place = f'format = "postgres"\nconnection = "{self.server.connection()}"'
        sections = [f'[sources.{table}]\n{place}\ntable = "{table}"\n' for table in _TABLES]
        if has_view:
            sections.append(f'[sinks.back]\nview = "totals"\n{place}\ntable = "totals"\npk = "bid"\n')
            (self.folder / "models").mkdir()
            (self.folder / "models/totals.sql").write_text(_VIEW)
        (self.folder / "lakelet.toml").write_text("\n".join(sections))

    def run(self, kind: str) -> None:
        with subprocess.Popen([_COMMAND, "run", self.folder, "--json"], stdout=subprocess.PIPE, text=True) as process:
            assert process.stdout is not None
            text = process.stdout.read()
            _, status, usage = os.wait4(process.pid, 0)
        self.most_memory_bytes = max(self.most_memory_bytes, usage.ru_maxrss * 1024)
        if status != 0 or {source["kind"] for source in json.loads(text)["sources"].values()} != {kind}:
            raise WrongAnswer(f"the run was not a {kind}: {text}")

    def check(self) -> None:
        totals = "SELECT * FROM totals ORDER BY bid"
        questions = [f"SELECT count(*), coalesce(sum({sums}), 0) FROM {table}" for table, sums in _TABLES.items()]
        with ll.open(self.folder / "lake") as lake:
            for ours, theirs in [
                *zip(questions, questions, strict=True),
                (totals, totals),
                (totals, f"{_VIEW} ORDER BY bid"),
            ]:
                rows = "\n".join("|".join(map(str, row.values())) for row in lake.sql(ours).records())
                if rows != self.sql(theirs):
                    raise WrongAnswer(f"the lake and the server differ on: {theirs}")


def _seconds(work: Callable[[], object]) -> float:
    start = time.perf_counter()
    work()
    return time.perf_counter() - start


def _time_first_copies(bench: _Bench, rounds: int) -> _Times:
    copies = [f"\\copy {table} TO '{bench.folder / table}.tsv'" for table in _TABLES]
    times = []
    for _ in range(rounds):
        shutil.rmtree(bench.folder / "lake", ignore_errors=True)
        times.append((_seconds(partial(bench.run, "snapshot_diff")), _seconds(partial(bench.sql, *copies))))
        for file in bench.folder.glob("*.tsv"):
            file.unlink()
    return times


def _time_catching_up(bench: _Bench, sizes: Sizes) -> _Times:
    """The peer reads the same publication through a copy of our slot, and so the same log from the same place."""
    slot = bench.sql("SELECT slot_name FROM pg_replication_slots")
    times = []
    for _ in range(sizes.long_rounds):
        bench.run("change_feed")
        bench.sql(f"SELECT pg_copy_logical_replication_slot('{slot}', 'peer')")
        bench.transact(sizes.backlog)
        options = ["--start", "--slot=peer", f"--endpos={bench.sql('SELECT pg_current_wal_flush_lsn()')}"]
        options += ["-oproto_version=1", f"-opublication_names={slot}", f"--file={bench.folder / 'drained'}"]
        theirs = _seconds(partial(bench.client, "pg_recvlogical", "--dbname", bench.server.connection(), *options))
        times.append((_seconds(partial(bench.run, "change_feed")), theirs))
        (bench.folder / "drained").unlink()
        bench.sql("SELECT pg_drop_replication_slot('peer')")
    return times


def _time_refreshes(bench: _Bench, refresh: Callable[[], object], rounds: int) -> _Times:
    times = []
    for _ in range(rounds):
        bench.transact(SMALL_CHANGE)
        times.append((_seconds(refresh), _seconds(partial(bench.sql, "REFRESH MATERIALIZED VIEW recomputed"))))
    return times


def measure_lines(sizes: Sizes) -> list[Line]:
    server = PostgresServer(None, **_SETTINGS)
    try:
        with scratch_folder("postgres") as folder:
            bench = _Bench(server, folder)
            announce(f"pgbench's tables at scale {sizes.scale}")
            bench.client("pgbench", "--initialize", "--init-steps=dtGvp", f"--scale={sizes.scale}", server.connection())
            bench.sql("ALTER TABLE pgbench_history REPLICA IDENTITY FULL", "CHECKPOINT")
            announce("first copies")
            bench.write_project(has_view=False)
            copies = _time_first_copies(bench, sizes.long_rounds)
            copy_memory = size_text(bench.most_memory_bytes)
            bench.write_project(has_view=True)
            bench.run("change_feed")
            announce("small changes")
            bench.sql(f"CREATE MATERIALIZED VIEW recomputed AS {_VIEW}")
            with ll.open(folder / "lake") as lake:
                lake.refresh()
                refreshes = _time_refreshes(bench, lake.refresh, sizes.short_rounds)
            bench.check()
            runs = _time_refreshes(bench, partial(bench.run, "change_feed"), sizes.short_rounds)
            bench.check()
            announce("catching up")
            backlogs = _time_catching_up(bench, sizes)
            bench.check()
    finally:
        server.remove()

    works = [
        ("The first copy", "psql", copies),
        (f"Catching up on {sizes.backlog:,} transactions", "pg_recvlogical", backlogs),
        (f"A refresh after {SMALL_CHANGE:,} transactions", "REFRESH MATERIALIZED VIEW", refreshes),
        ("The same as a new `lakelet run`", "REFRESH MATERIALIZED VIEW", runs),
    ]
    means = [[statistics.mean(side) for side in zip(*times, strict=True)] for _, _, times in works]
    rows = [[work, *map(duration_text, pair), peer] for (work, peer, _), pair in zip(works, means, strict=True)]
    print(format_table([f"Scale {sizes.scale}", "Lakelet", "Peer", ""], rows), end="\n\n")
    copying, catching_up, refreshing, running = (ours / theirs for ours, theirs in means)
    return [
        Line("The first copy ÷ psql copying to a file", copying, "at most", 2, (f"It held at most {copy_memory}.",)),
        Line("Catching up ÷ pg_recvlogical draining the same", catching_up, "at most", 1.5),
        Line(
            "REFRESH MATERIALIZED VIEW ÷ our pull, refresh and write back",
            1 / refreshing,
            "at least",
            10,
            (f"As a new process each time, it is {1 / running:.1f}.",),
        ),
    ]


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--scale", type=int, default=FULL.scale, help="pgbench's, of 100,000 accounts")
    parser.add_argument("--backlog", type=int, default=FULL.backlog, help="the transactions to catch up on")
    parser.add_argument("--long-rounds", type=int, default=FULL.long_rounds, help="of copying, and of catching up")
    parser.add_argument("--short-rounds", type=int, default=FULL.short_rounds, help="of small changes")
    given = vars(parser.parse_args())
    if min(given.values()) < 1:
        parser.error("each size must be at least 1")
    sizes = Sizes(**given)
    return run_alone(partial(measure_lines, sizes), is_full=sizes == FULL)


if __name__ == "__main__":
    sys.exit(main())
