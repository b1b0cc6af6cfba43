"""Measures whether refreshes slow down, and whether disk use grows, while the live data stays the same size.

Exits with 1 on a wrong answer, a refresh that was not incremental, or a missed target at the default sizes.
"""

import argparse
import sys
from datetime import timedelta
from functools import partial
from pathlib import Path
from statistics import fmean

import baseline
import lake_calls
import numpy as np
from answers import check_answer
from lines import Line, WrongAnswer
from running import announce, run_alone
from sales import QUERY, Ids, Sales
from scratch import scratch_folder
from text_table import duration_text, size_text

import lakelet as ll

FULL_ROWS = 50_000
FULL_REFRESHES = 5000
ROWS_PER_ROUND = 100

_SEED = 1
_VIEW = "revenue"


def measure_lines(rows: int, refreshes: int) -> list[Line]:
    print(
        f"{refreshes:,} refreshes of a join plus aggregate over {rows:,} orders. Each follows a commit that replaces "
        f"{ROWS_PER_ROUND} random ones.\n"
        "Then all earlier versions are expired and garbage is collected. maintain() is never called.\n"
    )
    sales, live = Sales(rows), np.arange(rows)
    with scratch_folder("endurance") as folder:
        worn, fresh = folder / "worn", folder / "fresh"
        _build(worn, sales, live)
        with ll.open(worn) as lake:
            writes, seconds = _run_rounds(lake, sales, live, refreshes)
            before_bytes = disk_bytes(worn)
            lake.expire_snapshots(timedelta(0))
            lake.garbage_collect(timedelta(0))
        _check(worn, sales, live)
        _build(fresh, sales, np.sort(live))
        return [_pace_line(writes, seconds), _disk_line(before_bytes, worn, fresh)]


def disk_bytes(folder: Path) -> int:
    """Counts as `du` does: whole blocks, and a file with several names once."""
    return 512 * sum({status.st_ino: status.st_blocks for status in map(Path.lstat, folder.rglob("*"))}.values())


def _build(folder: Path, sales: Sales, ids: Ids) -> None:
    with ll.open(folder) as lake:
        sales.load(lake, ids)
        lake_calls.build(lake, _VIEW, QUERY)


def _run_rounds(lake: ll.Lake, sales: Sales, live: Ids, count: int) -> tuple[list[float], list[float]]:
    """Gives the seconds of each write and of each refresh, and keeps `live` at the ids of the table's rows."""
    random = np.random.default_rng(_SEED)
    writes, refreshes = [], []
    for number in range(count):
        if number % 1000 == 0:
            announce(f"refresh {number + 1:,}")
        positions = random.choice(len(live), ROWS_PER_ROUND, replace=False)
        new = len(live) + number * ROWS_PER_ROUND + np.arange(ROWS_PER_ROUND)
        writes.append(lake_calls.write(lake, sales.replacement(live[positions], new)))
        live[positions] = new
        refresh = lake_calls.refresh(lake, _VIEW)
        if refresh.mode != "incremental":
            raise WrongAnswer(f"refresh {number + 1:,} was {refresh.mode}: {refresh.reason}")
        refreshes.append(refresh.seconds)
    return writes, refreshes


def _check(folder: Path, sales: Sales, live: Ids) -> None:
    """Opens the lake anew, so that no cache stands in for a file that was collected."""
    orders = sales.orders(live)
    with baseline.connect() as connection, ll.open(folder) as lake:
        connection.register("orders", orders)
        connection.register("customers", sales.customers)
        if problems := lake.check():
            raise WrongAnswer(f"after garbage collection, {problems[0]}")
        check_answer(_VIEW, lake_calls.rows(lake, _VIEW), baseline.answer(connection, QUERY))
        check_answer("orders", lake_calls.rows(lake, "orders"), orders)


def _pace_line(writes: list[float], refreshes: list[float]) -> Line:
    tenth = len(refreshes) // 10

    def by_tenth(seconds: list[float]) -> str:
        return ", ".join(duration_text(fmean(part)) for part in np.array_split(seconds, 10))

    notes = (
        f"mean refresh in each tenth: {by_tenth(refreshes)}",
        f"mean write in each tenth: {by_tenth(writes)}",
        f"worst refresh: {duration_text(max(refreshes))}",
    )
    work = f"{len(refreshes):,} refreshes: the last {tenth:,} ÷ the first {tenth:,}"
    return Line(work, fmean(refreshes[-tenth:]) / fmean(refreshes[:tenth]), "at most", 1.5, notes)


def _disk_line(before_bytes: int, worn: Path, fresh: Path) -> Line:
    def usage(folder: Path) -> str:
        sizes = [file.stat().st_size for file in folder.rglob("*") if file.is_file()]
        return f"{size_text(disk_bytes(folder))} on disk, for {len(sizes):,} files that hold {size_text(sum(sizes))}"

    notes = (
        f"before: {size_text(before_bytes)} on disk",
        f"after: {usage(worn)}",
        f"a fresh lake of the same rows and view: {usage(fresh)}",
    )
    work = "Disk use after expiry and garbage collection ÷ a fresh lake's"
    return Line(work, disk_bytes(worn) / disk_bytes(fresh), "at most", 3, notes)


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rows", type=int, default=FULL_ROWS, help="the live orders (default: %(default)s)")
    parser.add_argument("--refreshes", type=int, default=FULL_REFRESHES, help="how many (default: %(default)s)")
    arguments = parser.parse_args()
    if arguments.rows < ROWS_PER_ROUND:
        parser.error(f"--rows must be at least {ROWS_PER_ROUND}")
    if arguments.refreshes < 10:
        parser.error("--refreshes must be at least 10")
    is_full = arguments.rows == FULL_ROWS and arguments.refreshes >= FULL_REFRESHES
    return run_alone(partial(measure_lines, arguments.rows, arguments.refreshes), is_full=is_full)


if __name__ == "__main__":
    sys.exit(main())
