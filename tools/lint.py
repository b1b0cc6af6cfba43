"""Runs the formatters' checks, the linters and the type checker."""

import argparse
import subprocess
import sys
from pathlib import Path

from build import CHECKOUT, ENVIRONMENT, prepare
from tidy import run_clang_tidy
from toolchain import provide_clang

_CODE_FOLDERS = ("include", "src", "python", "tests", "tools", "bench", "examples")


def find_files(places: list[Path], *suffixes: str) -> list[Path]:
    files = (file for place in places for file in (place.rglob("*") if place.is_dir() else [place]))
    return sorted(file for file in files if file.suffix in suffixes)


def run(tool: Path, options: list[str], files: list[Path]) -> bool:
    return not files or subprocess.call([tool, *options, *files], cwd=CHECKOUT) == 0


def mypy_options(folder: Path) -> list[str]:
    """The dbt adapter lies in namespace packages, and uses the decorators of dbt, which build/env does not have."""
    is_adapter = folder.is_relative_to(CHECKOUT / "python/dbt")
    return ["--no-error-summary", *(["--explicit-package-bases", "--allow-untyped-decorators"] if is_adapter else [])]


def check_types(files: list[Path]) -> bool:
    """Checks each folder apart, since scripts in different folders may share a name. Tests carry no annotations."""
    sources = [file for file in files if not file.is_relative_to(CHECKOUT / "tests")]
    folders = sorted({file.parent for file in sources})
    outcomes = [
        run(ENVIRONMENT / "bin/mypy", mypy_options(folder), [file for file in sources if file.parent == folder])
        for folder in folders
    ]
    return all(outcomes)


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--format", action="store_true", help="rewrite the files instead of checking them")
    parser.add_argument("places", nargs="*", type=Path, help="files or folders (default: all code)")
    arguments = parser.parse_args()
    places = [place.resolve() for place in arguments.places] or [CHECKOUT / name for name in _CODE_FOLDERS]
    cpp, python = find_files(places, ".cpp", ".h"), find_files(places, ".py", ".pyi")

    prepare()
    clang = provide_clang()
    clang_format, ruff = clang / "bin/clang-format", ENVIRONMENT / "bin/ruff"
    if arguments.format:
        outcomes = {
            "clang-format": run(clang_format, ["-i"], cpp),
            "ruff check": run(ruff, ["check", "--quiet", "--select=I", "--fix"], python),
            "ruff format": run(ruff, ["format", "--quiet"], python),
        }
    else:
        # Brings the compile commands up to date with files that were added since the last build.
        subprocess.run([sys.executable, CHECKOUT / "tools/build.py", "--quiet", "build.ninja"], check=True)
        outcomes = {
            "clang-format": run(clang_format, ["--dry-run", "--Werror"], cpp),
            "ruff format": run(ruff, ["format", "--quiet", "--check"], python),
            "ruff check": run(ruff, ["check", "--quiet"], python),
            "mypy": check_types(python),
            "clang-tidy": run_clang_tidy(clang, find_files(places, ".cpp")),
        }
    for tool, passed in outcomes.items():
        print(f"{tool}: {'passed' if passed else 'FAILED'}")
    return 0 if all(outcomes.values()) else 1


if __name__ == "__main__":
    sys.exit(main())
