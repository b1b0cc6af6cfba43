"""Measures Lakelet's tables against deltalake, pyiceberg, pylance, datashard and DuckDB.

Exits with 1 on a wrong answer. A missed target is only marked.
"""

import argparse
import subprocess
import sys
from pathlib import Path

import table_lines
from table_engines import ENGINES
from text_table import format_table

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


def format_lines(lines: list[table_lines.Line]) -> str:
    rows = [
        [line.work, line.ours, "", "", ""]
        if line.ratio is None
        else [
            line.work,
            line.ours,
            f"{line.ratio:.3f}",
            f"{line.target:g}",
            "met" if line.ratio <= line.target else "MISSED",
        ]
        for line in lines
    ]
    table = format_table(["Work", "Lakelet", "÷ the best\nother", "Target:\nat most", ""], rows)
    others = [f"{line.work.strip()}, {name}: {figure}" for line in lines for name, figure in line.others.items()]
    return "\n".join([table, "", *others])


def main() -> int:
    arguments = parse_arguments()
    has_peers = arguments.peers and {"commits", "upserts"} & set(arguments.only)
    peers = dict.fromkeys(arguments.peers, peer_interpreter()) if has_peers else {}
    setting = table_lines.Setting(arguments.scale, peers, arguments.peer_seconds)
    lines = []
    for name in arguments.only:
        print(f"measuring {name}", file=sys.stderr)
        try:
            lines += WORKLOADS[name](setting)
        except table_lines.WrongAnswer as problem:
            print(f"FAILED: {name}: {problem}")
            return 1
    print(format_lines(lines))
    return 0


if __name__ == "__main__":
    sys.exit(main())
