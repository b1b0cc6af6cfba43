"""Runs clang-tidy in parallel, skipping each file that has already passed with the same contents and includes."""

import hashlib
import json
import os
import re
import shlex
import subprocess
from concurrent.futures import ThreadPoolExecutor
from functools import cache
from pathlib import Path

from build import CHECKOUT, CMAKE_FOLDER
from cache import cache_folder, fingerprint
from pypi import PINS

_INCLUDE = re.compile(r'^#include "(.+)"', re.MULTILINE)
_INCLUDE_FOLDERS = [CHECKOUT / name for name in ("src", "include", "tests")]


def run_clang_tidy(clang: Path, files: list[Path]) -> bool:
    """Checks the files, and the project's headers that they include. Says whether all passed."""
    commands = {
        Path(entry["file"]): shlex.split(entry["command"])
        for entry in json.loads((CMAKE_FOLDER / "compile_commands.json").read_text())
    }
    passes = cache_folder() / "clang-tidy"
    passes.mkdir(exist_ok=True)
    settings = fingerprint([CHECKOUT / ".clang-tidy", PINS / "clang.txt", PINS / "python.txt"])

    plain_flags = ["-std=c++20", f"-I{CHECKOUT / 'include'}", *filter(_names_platform, next(iter(commands.values())))]

    def check(file: Path) -> bool:
        # CMake does not build examples and the like, which see the public headers alone.
        flags = _reading_flags(commands[file]) if file in commands else plain_flags
        command = [str(clang / "bin/clang-tidy"), "--quiet", str(file), "--", *flags]
        inputs = [settings, shlex.join(command).replace(str(CHECKOUT), ""), fingerprint(_with_includes(file))]
        passed_before = passes / hashlib.sha256("\n".join(inputs).encode()).hexdigest()
        if passed_before.exists():
            return True
        outcome = subprocess.run(command, cwd=CMAKE_FOLDER, capture_output=True, text=True, check=False)
        if outcome.returncode != 0:
            print(outcome.stdout or outcome.stderr, end="", flush=True)
            return False
        passed_before.touch()
        return True

    with ThreadPoolExecutor(len(os.sched_getaffinity(0))) as pool:
        return all(list(pool.map(check, files)))


def _names_platform(argument: str) -> bool:
    return argument.startswith(("--target=", "--gcc-toolchain=", "--sysroot="))


def _reading_flags(command: list[str]) -> list[str]:
    """Leaves out the compiler, its files and its warnings."""
    return [argument for argument in command[1 : command.index("-o")] if not argument.startswith("-W")]


def _with_includes(file: Path) -> list[Path]:
    found = [file]
    for including in found:
        found += [header for header in _direct_includes(including) if header not in found]
    return found


@cache
def _direct_includes(file: Path) -> list[Path]:
    names = dict.fromkeys(_INCLUDE.findall(file.read_text()))
    return [folder / name for name in names for folder in (file.parent, *_INCLUDE_FOLDERS) if (folder / name).is_file()]
