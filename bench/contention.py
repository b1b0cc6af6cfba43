"""Measures how long a large write takes beside a process that commits 200 times a second, and a long transaction.

Exits with 1 on a wrong answer, or a missed target at the default size.
"""

import argparse
import multiprocessing
import sys
import time
from collections.abc import Iterator
from contextlib import contextmanager, nullcontext
from functools import partial
from multiprocessing.sharedctypes import Synchronized
from multiprocessing.synchronize import Event
from pathlib import Path
from statistics import median

from lines import Line, WrongAnswer
from running import announce, run_alone
from scratch import copy_of_lake, scratch_folder
from text_table import duration_text

import lakelet as ll

FULL_ROWS = 1_000_000
FULL_ROUNDS = 5
COMMITS_PER_SECOND = 200

# Each has a statement, and the sum of `v` that it leaves in the rows which are not the other writer's.
_WRITES = {
    "insert": ("INSERT INTO t SELECT i, 1 FROM range({rows}, 2 * {rows}) r(i)", 2),
    "update": ("UPDATE t SET v = 3 WHERE id >= 0", 3),
    "ALTER of a type": ("ALTER TABLE t ALTER v TYPE DOUBLE USING v * 4", 4),
    "full refresh": (None, 1),
}
_VIEW = "SELECT id, v FROM t WHERE id >= 0"


def measure_lines(rows: int, rounds: int) -> list[Line]:
    print(
        f"Writes of {rows:,} rows to a keyed table, alone and beside a process that inserts a row into it "
        f"{COMMITS_PER_SECOND} times a second. Each time is the median of {rounds}.\n"
    )
    with scratch_folder("contention") as folder:
        lines = [_write_line(folder / str(number), name, rows, rounds) for number, name in enumerate(_WRITES)]
        return [*lines, _transaction_line(folder / "transaction", rows // 500)]


def _write_line(original: Path, name: str, rows: int, rounds: int) -> Line:
    announce(name)
    with ll.open(original) as lake:
        lake.sql(f"CREATE TABLE t (id BIGINT PRIMARY KEY, v BIGINT); INSERT INTO t SELECT *, 1 FROM range({rows})")
        if _WRITES[name][0] is None:
            lake.create_view("v", _VIEW)
    alone, beside = (
        [_time_write(original, name, rows, has_rival=has_rival) for _ in range(rounds)] for has_rival in (False, True)
    )
    seconds = [median(seconds for seconds, _ in runs) for runs in (alone, beside)]
    pace = sum(commits for _, commits in beside) / sum(seconds for seconds, _ in beside)
    notes = (
        f"alone: {duration_text(seconds[0])}",
        f"beside the other: {duration_text(seconds[1])}, while that made {pace:.0f} commits a second",
    )
    return Line(f"A large {name} beside a small writer ÷ alone", seconds[1] / seconds[0], "at most", 3, notes)


def _time_write(original: Path, name: str, rows: int, *, has_rival: bool) -> tuple[float, int]:
    """Gives the seconds, and how many commits the other writer made in them."""
    statement, factor = _WRITES[name]
    commits = multiprocessing.get_context("spawn").Value("q", 0)
    with copy_of_lake(original) as folder, ll.open(folder) as lake:
        lake.sql("SELECT 1")
        with _rival(folder, commits) if has_rival else nullcontext():
            before, start = commits.value, time.perf_counter()
            lake.refresh(full=True) if statement is None else lake.sql(statement.format(rows=rows))
            seconds, during = time.perf_counter() - start, commits.value - before
        query = "SELECT sum(v) FILTER (id >= 0)::BIGINT AS total, count(*) FILTER (id < 0) AS small FROM t"
        found, expected = lake.sql(query).records(), [{"total": factor * rows, "small": commits.value}]
        if found != expected:
            raise WrongAnswer(f"after the {name}, the table has {found}, and should have {expected}")
    return seconds, during


@contextmanager
def _rival(folder: Path, commits: "Synchronized[int]") -> Iterator[None]:
    processes = multiprocessing.get_context("spawn")
    started, stop = processes.Event(), processes.Event()
    writer = processes.Process(target=_trickle, args=(folder, commits, started, stop))
    writer.start()
    try:
        if not started.wait(60):
            raise WrongAnswer("the small writer did not start")
        yield
    finally:
        stop.set()
        writer.join()
    if writer.exitcode != 0:
        raise WrongAnswer("the small writer failed")


def _trickle(folder: Path, commits: "Synchronized[int]", started: Event, stop: Event) -> None:
    with ll.open(folder) as lake:
        due = time.monotonic()
        while not stop.wait(max(due - time.monotonic(), 0)):
            due = max(due, time.monotonic()) + 1 / COMMITS_PER_SECOND
            lake.sql("INSERT INTO t VALUES (?, 0)", [-1 - commits.value])
            commits.value += 1
            if commits.value == 20:
                started.set()


def _transaction_line(folder: Path, count: int) -> Line:
    announce("long transactions")
    seconds = []
    for statements in (count, 10 * count):
        with ll.open(folder / str(statements)) as lake:
            lake.sql("CREATE TABLE t (id BIGINT PRIMARY KEY, v BIGINT)")
            start = time.perf_counter()
            with lake.transaction() as transaction:
                for key in range(statements):
                    transaction.sql("INSERT INTO t VALUES (?, 1)", [key])
            seconds.append((time.perf_counter() - start) / statements)
            if lake.sql("SELECT sum(v) AS total FROM t").records() != [{"total": statements}]:
                raise WrongAnswer(f"a transaction of {statements:,} inserts left other rows")
    notes = (f"a statement takes {duration_text(seconds[0])} and {duration_text(seconds[1])}",)
    work = f"A statement in a transaction of {10 * count:,} ÷ in one of {count:,}"
    return Line(work, seconds[1] / seconds[0], "at most", 1.5, notes)


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rows", type=int, default=FULL_ROWS, help="of a large write (default: %(default)s)")
    parser.add_argument("--rounds", type=int, default=FULL_ROUNDS, help="of each write (default: %(default)s)")
    arguments = parser.parse_args()
    if arguments.rows < 500 or arguments.rounds < 1:
        parser.error("--rows must be at least 500, and --rounds at least 1")
    return run_alone(partial(measure_lines, arguments.rows, arguments.rounds), is_full=arguments.rows >= FULL_ROWS)


if __name__ == "__main__":
    sys.exit(main())
