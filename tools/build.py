"""Sets up whatever is missing or out of date under build/, then runs ninja.

Usage: build.py [--sanitize=address|thread] [TARGET | SOURCE_FILE | NINJA_OPTION]...
"""

import json
import os
import shlex
import subprocess
import sys
import sysconfig
from functools import cache
from pathlib import Path

from cache import fill_once, fingerprint, locked
from pypi import PINS, create_environment, pip
from toolchain import build_variables, provide_toolchain

CHECKOUT = Path(__file__).resolve().parent.parent
ENVIRONMENT = CHECKOUT / "build/env"
CMAKE_FOLDER = CHECKOUT / "build/cmake"
# When more files than this have been edited, compiling them in their batches is quicker.
_MOST_COMPILED_ALONE = 16


def cmake_folder(sanitizer: str) -> Path:
    return CMAKE_FOLDER.with_name(sanitizer) if sanitizer else CMAKE_FOLDER


def prepare(sanitizer: str = "") -> Path:
    """Installs the toolchain and build/env, configures that build, and gives the toolchain's folder."""
    _check_python()
    toolchain = provide_toolchain()
    interpreter = Path(sys.executable).resolve()
    python_pins = fingerprint([PINS / "python.txt", PINS / "data.txt"])
    fill_once(ENVIRONMENT, f"{CHECKOUT} {interpreter} {python_pins}", _fill_environment)

    options = [f"-DLAKELET_WERROR={os.environ.get('LAKELET_WERROR', 'OFF')}", f"-DLAKELET_SANITIZE={sanitizer}"]
    key = f"{CHECKOUT} {interpreter} {toolchain} {options}"
    fill_once(cmake_folder(sanitizer), key, lambda folder: _configure(folder, toolchain, options))
    _list_edited_sources(cmake_folder(sanitizer))
    return toolchain


def _list_edited_sources(folder: Path) -> None:
    """Tells tools/cmake/batches.cmake which files differ from the last commit. A new list makes CMake run again."""
    edited = []
    if (CHECKOUT / ".git").exists():
        command = ["git", "diff", "--name-only", "HEAD", "--", "*.cpp"]
        edited = subprocess.check_output(command, cwd=CHECKOUT, text=True).splitlines(keepends=True)
    text = "".join(edited) if len(edited) <= _MOST_COMPILED_ALONE else ""
    if (folder / "edited_sources.txt").read_text() != text:
        (folder / "edited_sources.txt").write_text(text)


def _check_python() -> None:
    if sys.version_info < (3, 10):  # noqa: UP036
        sys.exit("error: Lakelet needs Python 3.10 or later\nhint:  name one with `make PYTHON=python3.12 ...`")
    if not Path(sysconfig.get_path("include"), "Python.h").exists():
        sys.exit(f"error: {sys.executable} has no C headers\nhint:  on Debian, install python3-dev and python3-venv")


def _fill_environment(folder: Path) -> None:
    print(f"Installing Python packages into {folder}", file=sys.stderr)
    create_environment(folder, PINS / "python.txt")
    pip(folder, "install", PINS / "data.txt", "--no-build-isolation", "--use-pep517")
    (site_packages,) = folder.glob("lib/python*/site-packages")
    (site_packages / "lakelet.pth").write_text(f"{CMAKE_FOLDER / 'python'}\n")
    _declare_dialect(site_packages)
    command = folder / "bin/lakelet"
    command.write_text(f'#!/bin/sh\nexec {shlex.quote(str(folder / "bin/python"))} -I -m lakelet "$@"\n')
    command.chmod(0o755)


def _declare_dialect(site_packages: Path) -> None:
    """SQLAlchemy finds a dialect by an entry point, which only an installed distribution can have."""
    metadata = site_packages / "lakelet_checkout-0.dist-info"
    metadata.mkdir()
    (metadata / "METADATA").write_text("Metadata-Version: 2.1\nName: lakelet-checkout\nVersion: 0\n")
    entries = "".join(f"{name} = lakelet.sqlalchemy:LakeletDialect\n" for name in ("lakelet", "lakelet.adbc"))
    (metadata / "entry_points.txt").write_text(f"[sqlalchemy.dialects]\n{entries}")


def _configure(folder: Path, toolchain: Path, options: list[str]) -> None:
    link = CHECKOUT / "build/toolchain"
    link.unlink(missing_ok=True)
    link.symlink_to(toolchain)
    (folder / "edited_sources.txt").touch()
    options = [f"-DPython_EXECUTABLE={ENVIRONMENT / 'bin/python'}", *options]
    command = ["cmake", "-S", str(CHECKOUT), "-B", str(folder), "-G", "Ninja", "--log-level=WARNING", *options]
    subprocess.run(command, env=os.environ | build_variables(toolchain), check=True)


def compile_commands(folder: Path) -> dict[Path, list[str]]:
    """Gives the command for each translation unit: a batch of source files, or a file that is compiled alone."""
    entries = json.loads((folder / "compile_commands.json").read_text())
    return {Path(entry["file"]): shlex.split(entry["command"]) for entry in entries}


def unit_of(source: Path, folder: Path) -> Path:
    """Gives the batch that includes a source file, or else the file itself."""
    line = f'#include "{Path(*source.relative_to(CHECKOUT).parts[1:])}"'
    return next((batch for batch, text in _batches(folder).items() if line in text), source)


@cache
def _batches(folder: Path) -> dict[Path, str]:
    return {unit: unit.read_text() for unit in compile_commands(folder) if unit.is_relative_to(folder / "batches")}


def main(arguments: list[str]) -> int:
    sanitizer = ""
    if arguments and arguments[0] in ("--sanitize=address", "--sanitize=thread"):
        sanitizer = arguments.pop(0).partition("=")[2]
    toolchain = prepare(sanitizer)
    # To ninja, "file^" is whatever is built from that file.
    targets = [
        f"{unit_of(Path(name).resolve(), cmake_folder(sanitizer))}^" if name.endswith(".cpp") else name
        for name in arguments
    ]
    # Ninja's own default is two more than the cores, which only makes compilers compete for them.
    jobs = f"-j{len(os.sched_getaffinity(0))}"
    with locked(cmake_folder(sanitizer)):
        return subprocess.call([toolchain / "bin/ninja", "-C", cmake_folder(sanitizer), jobs, *targets])


if __name__ == "__main__":
    sys.exit(main(sys.argv[1:]))
