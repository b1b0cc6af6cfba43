"""Runs clang-tidy on the build's translation units, skipping each that has passed with the same contents."""

import hashlib
import os
import re
import shlex
import subprocess
from concurrent.futures import ThreadPoolExecutor
from functools import cache
from pathlib import Path

from build import CHECKOUT, CMAKE_FOLDER, compile_commands, unit_of
from cache import cache_folder, fingerprint
from pypi import PINS

_INCLUDE = re.compile(r'^#include "(.+)"', re.MULTILINE)
_INCLUDE_FOLDERS = [CHECKOUT / name for name in ("src", "include", "tests")]


def run_clang_tidy(clang: Path, files: list[Path]) -> bool:
    """Checks the files with the others of their batches, and the headers that they include. Says whether all passed."""
    commands = compile_commands(CMAKE_FOLDER)
    passes = cache_folder() / "clang-tidy"
    passes.mkdir(exist_ok=True)
    # Of the Python packages, only nanobind has headers.
    nanobind = re.findall(r"^nanobind==\S+", (PINS / "python.txt").read_text(), re.MULTILINE)
    settings = f"{fingerprint([CHECKOUT / '.clang-tidy', PINS / 'clang.txt'])} {nanobind}"
    # CMake does not build examples and the like, which see the public headers alone.
    plain_flags = ("-std=c++20", f"-I{CHECKOUT / 'include'}", *filter(_names_platform, next(iter(commands.values()))))

    def check(unit: Path) -> bool:
        flags = _reading_flags(commands[unit]) if unit in commands else plain_flags
        inputs = [settings, shlex.join(flags).replace(str(CHECKOUT), ""), fingerprint(_with_includes(unit))]
        mark = passes / hashlib.sha256("\n".join(inputs).encode()).hexdigest()
        if mark.exists():
            return True
        command = [str(clang / "bin/clang-tidy"), "--quiet", str(unit), "--", *flags]
        outcome = subprocess.run(command, cwd=CMAKE_FOLDER, capture_output=True, text=True, check=False)
        if outcome.returncode != 0:
            print(outcome.stdout or outcome.stderr, end="", flush=True)
            return False
        mark.touch()
        return True

    with ThreadPoolExecutor(len(os.sched_getaffinity(0))) as pool:
        return all(list(pool.map(check, dict.fromkeys(unit_of(file, CMAKE_FOLDER) for file in files))))


def _names_platform(argument: str) -> bool:
    return argument.startswith(("--target=", "--gcc-toolchain=", "--sysroot="))


def _reading_flags(command: list[str]) -> tuple[str, ...]:
    """Leaves out the compiler, its files and its warnings."""
    return tuple(argument for argument in command[1 : command.index("-o")] if not argument.startswith("-W"))


def _with_includes(file: Path) -> list[Path]:
    found = [file]
    for including in found:
        found += [header for header in _direct_includes(including) if header not in found]
    return found


@cache
def _direct_includes(file: Path) -> list[Path]:
    names = dict.fromkeys(_INCLUDE.findall(file.read_text()))
    return [folder / name for name in names for folder in (file.parent, *_INCLUDE_FOLDERS) if (folder / name).is_file()]
