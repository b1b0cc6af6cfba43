"""TPC-H's tables, keys and queries."""

import os
import re
import subprocess
import sys
import tempfile
from pathlib import Path

QUERIES = tuple(range(1, 23))
PRIMARY_KEYS = {
    "region": ("r_regionkey",),
    "nation": ("n_nationkey",),
    "supplier": ("s_suppkey",),
    "customer": ("c_custkey",),
    "part": ("p_partkey",),
    "partsupp": ("ps_partkey", "ps_suppkey"),
    "orders": ("o_orderkey",),
    "lineitem": ("l_orderkey", "l_linenumber"),
}

_QUERY_FOLDER = Path(__file__).resolve().parents[1] / "build/toolchain/duckdb/extension/tpch/dbgen/queries"


def query_text(number: int) -> str:
    """Gives a query as DuckDB ships it."""
    return (_QUERY_FOLDER / f"q{number:02}.sql").read_text()


def tables_read(query: str) -> set[str]:
    return set(re.findall(r"\w+", query)) & PRIMARY_KEYS.keys()


def bench_folder() -> Path:
    """Gives the folder for generated data and scratch lakes. The system's own may be in memory, where fsync is free."""
    user_cache = Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache")
    folder = Path(os.environ.get("LAKELET_CACHE_DIR") or user_cache / "lakelet").resolve() / "bench"
    folder.mkdir(parents=True, exist_ok=True)
    return folder


def table_files(scale: float) -> dict[str, Path]:
    """Gives each table's Parquet file, which is generated on first use."""
    folder = bench_folder() / f"tpch-{scale:g}"
    if not folder.exists():
        with tempfile.TemporaryDirectory(dir=folder.parent) as scratch:
            generated = Path(scratch) / "tables"
            generator = Path(sys.executable).with_name("tpchgen-cli")
            subprocess.run([generator, "parquet", "--quiet", "-s", f"{scale:g}", "-o", generated], check=True)
            try:
                generated.rename(folder)
            except OSError:
                # Another run may have generated the same files meanwhile.
                if not folder.exists():
                    raise
    return {table: folder / f"{table}.parquet" for table in PRIMARY_KEYS}
