"""Measures Lakelet's tables against deltalake, pyiceberg, pylance, datashard and DuckDB.

Exits with 1 on a wrong answer, or on a missed target at scale 1 with all peers.
"""

import argparse
import subprocess
import sys
from collections.abc import Sequence
from functools import partial
from pathlib import Path

import table_lines
from lines import Line
from running import announce, run_alone
from table_engines import ENGINES

WORKLOADS = {
    "commits": table_lines.commit_lines,
    "upserts": table_lines.upsert_lines,
    "load": table_lines.load_lines,
    "queries": table_lines.query_lines,
    "clustering": table_lines.clustering_lines,
}
PEERS = [name for name in ENGINES if name != "lakelet"]


def parse_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--only", nargs="+", choices=WORKLOADS, default=list(WORKLOADS), help="the workloads to run")
    parser.add_argument("--peers", nargs="*", choices=PEERS, default=PEERS, help="the peers to run (default: all)")
    parser.add_argument("--scale", type=float, default=1, help="a factor on all sizes (default: %(default)s)")
    parser.add_argument(
        "--peer-seconds", type=float, default=300, help="a peer's time for a line (default: %(default)s)"
    )
    arguments = parser.parse_args()
    if not 0.01 <= arguments.scale <= 100:
        parser.error("--scale must be from 0.01 to 100")
    return arguments


def peer_interpreter() -> Path:
    installer = Path(__file__).resolve().parents[1] / "tools/peers.py"
    return Path(
        subprocess.run([sys.executable, installer], stdout=subprocess.PIPE, text=True, check=True).stdout.strip()
    )


def measure_lines(
    scale: float, peers: Sequence[str], peer_seconds: float, workloads: Sequence[str] = tuple(WORKLOADS)
) -> list[Line]:
    has_peers = peers and {"commits", "upserts"} & set(workloads)
    setting = table_lines.Setting(scale, dict.fromkeys(peers, peer_interpreter()) if has_peers else {}, peer_seconds)
    lines = []
    for name in workloads:
        announce(f"measuring {name}")
        lines += WORKLOADS[name](setting)
    return lines


def main() -> int:
    arguments = parse_arguments()
    measure = partial(measure_lines, arguments.scale, arguments.peers, arguments.peer_seconds, arguments.only)
    return run_alone(measure, is_full=arguments.scale == 1 and set(arguments.peers) == set(PEERS))


if __name__ == "__main__":
    sys.exit(main())
