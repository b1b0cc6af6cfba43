"""Installs a benchmark's peers or dbt outside the checkout, unless they are there, and prints the program to run."""

import argparse
import os
import shutil
import subprocess
import sys
from pathlib import Path

from cache import cache_folder, fill_once, fingerprint, locked
from pypi import PINS, create_environment, run_python

_DBSP_SOURCE = Path(__file__).resolve().parents[1] / "bench/dbsp"


def install_environment(name: str) -> Path:
    """Gives an interpreter that has the packages of `pins/<name>.txt`."""
    pins = PINS / f"{name}.txt"
    key = f"{sys.version} {fingerprint([pins])}"

    def fill(folder: Path) -> None:
        create_environment(folder, pins)
        # dbt is started often, and would compile itself each time if PYTHONDONTWRITEBYTECODE is set.
        if name == "dbt":
            run_python(folder / "bin/python", "-m", "compileall", "-q", folder / "lib")

    return fill_once(cache_folder() / name, key, fill) / "bin/python"


def build_dbsp() -> Path:
    """Builds a copy of the source, since cargo writes its lock file beside the manifest."""
    folder = cache_folder() / "dbsp"
    program, marker = folder / "target/release/dbsp-peer", folder / ".complete"
    key = fingerprint([_DBSP_SOURCE / "Cargo.toml", *sorted(_DBSP_SOURCE.glob("src/*.rs"))])
    with locked(folder):
        if not (program.exists() and marker.exists() and marker.read_text() == key):
            if not shutil.which("cargo"):
                sys.exit("cargo is not on the PATH; install Rust 1.93.1 or later to build the dbsp program")
            marker.unlink(missing_ok=True)
            # Cargo goes by the time of a file, so a copy must look new.
            source = shutil.copytree(_DBSP_SOURCE, folder / "source", copy_function=shutil.copy, dirs_exist_ok=True)
            variables = os.environ | {"CARGO_TARGET_DIR": str(folder / "target")}
            subprocess.run(["cargo", "build", "--release"], cwd=source, env=variables, stdout=sys.stderr, check=True)
            marker.write_text(key)
    return program


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument(
        "name",
        nargs="?",
        choices=["peers", "duckstring", "pathway", "dbsp", "dbt"],
        default="peers",
        help="an incremental engine, dbt with the newest duckdb, or by default the peers of the table benchmark",
    )
    name = parser.parse_args().name
    print(build_dbsp() if name == "dbsp" else install_environment(name))
