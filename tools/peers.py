"""Installs a benchmark's peers or dbt outside the checkout, unless they are there, and prints the program to run."""

import argparse
import os
import shutil
import subprocess
import sys
from pathlib import Path

from cache import cache_folder, fill_once, fingerprint, locked
from pypi import PINS, create_environment, run_python
from spark import provide_java

_BENCH = Path(__file__).resolve().parents[1] / "bench"
# Each Rust program's source folder and the name of its binary.
_RUST_PROGRAMS = {
    "dbsp": (_BENCH / "dbsp", "dbsp-peer"),
    "nexmark": (_BENCH / "nexmark_generator", "nexmark-generator"),
}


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


def build_rust_program(name: str) -> Path:
    """Builds a copy of the source, since cargo writes its lock file beside the manifest."""
    original, binary = _RUST_PROGRAMS[name]
    folder = cache_folder() / name
    program, marker = folder / "target/release" / binary, folder / ".complete"
    key = fingerprint([original / "Cargo.toml", *sorted(original.glob("src/*.rs"))])
    with locked(folder):
        if not (program.exists() and marker.exists() and marker.read_text() == key):
            if not shutil.which("cargo"):
                sys.exit(f"cargo is not on the PATH; install Rust 1.93.1 or later to build the {name} program")
            marker.unlink(missing_ok=True)
            # Cargo goes by the time of a file, so a copy must look new.
            source = shutil.copytree(original, folder / "source", copy_function=shutil.copy, dirs_exist_ok=True)
            variables = os.environ | {"CARGO_TARGET_DIR": str(folder / "target")}
            subprocess.run(["cargo", "build", "--release"], cwd=source, env=variables, stdout=sys.stderr, check=True)
            marker.write_text(key)
    return program


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument(
        "name",
        nargs="?",
        choices=["peers", "duckstring", "pathway", "dbsp", "flink", "java", "nexmark", "dbt"],
        default="peers",
        help="an incremental engine, the Java for Flink, Nexmark's generator, dbt with the newest duckdb, "
        "or by default the peers of the table benchmark",
    )
    name = parser.parse_args().name
    if name == "java":
        print(provide_java() / "bin/java")
    else:
        print(build_rust_program(name) if name in _RUST_PROGRAMS else install_environment(name))
