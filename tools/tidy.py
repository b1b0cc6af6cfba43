"""Runs clang-tidy in parallel, skipping each file that has already passed with the same contents and includes."""

import hashlib
import json
import os
import re
import shlex
import subprocess
import tempfile
import threading
from concurrent.futures import ThreadPoolExecutor
from functools import cache
from pathlib import Path

from build import CHECKOUT, CMAKE_FOLDER
from cache import cache_folder, fingerprint
from pypi import PINS

_INCLUDE = re.compile(r'^#include "(.+)"', re.MULTILINE)
_INCLUDE_FOLDERS = [CHECKOUT / name for name in ("src", "include", "tests")]
_PRECOMPILED = CHECKOUT / "src/columnar/duckdb.h"


class _PrecompiledLibraries:
    """The library headers that most files include, which take longer to parse than those files take to check."""

    def __init__(self, clang: Path, folder: Path) -> None:
        (self._compiler,) = clang.glob("bin/clang-[0-9]*")
        self._header = folder / "libraries.h"
        self._header.write_text("".join(re.findall(r"^#include <.+\n", _PRECOMPILED.read_text(), re.MULTILINE)))
        self._built: dict[tuple[str, ...], Path] = {}
        self._lock = threading.Lock()

    def flags_for(self, flags: list[str]) -> list[str]:
        """Builds them once for each set of flags."""
        own = tuple(flag for flag in flags if not flag.startswith("-DLAKELET_"))
        with self._lock:
            if own not in self._built:
                output = self._header.with_suffix(f".{len(self._built)}.pch")
                options = ["-xc++-header", "-fpch-instantiate-templates", "-w", "-o", str(output)]
                subprocess.run([self._compiler, *own, *options, self._header], cwd=CMAKE_FOLDER, check=True)
                self._built[own] = output
        return ["-include-pch", str(self._built[own])]


def run_clang_tidy(clang: Path, toolchain: Path, files: list[Path]) -> bool:
    """Checks the files, and the project's headers that they include. Says whether all passed."""
    commands = {
        Path(entry["file"]): shlex.split(entry["command"])
        for entry in json.loads((CMAKE_FOLDER / "compile_commands.json").read_text())
    }
    passes = cache_folder() / "clang-tidy"
    passes.mkdir(exist_ok=True)
    settings = fingerprint([CHECKOUT / ".clang-tidy", PINS / "clang.txt", PINS / "python.txt"])

    def check(file: Path) -> bool:
        # CMake does not build examples and the like, which see the public headers alone.
        flags = _clang_flags(commands[file]) if file in commands else ["-std=c++20", f"-I{CHECKOUT / 'include'}"]
        flags += [f"--gcc-toolchain={toolchain}", "--target=x86_64-conda-linux-gnu"]
        flags += [f"--sysroot={toolchain / 'x86_64-conda-linux-gnu/sysroot'}"]
        command = [str(clang / "bin/clang-tidy"), "--quiet", str(file), "--", *flags]
        inputs = [settings, shlex.join(command).replace(str(CHECKOUT), ""), fingerprint(_with_includes(file))]
        passed_before = passes / hashlib.sha256("\n".join(inputs).encode()).hexdigest()
        if passed_before.exists():
            return True
        if _PRECOMPILED in _with_includes(file):
            command += libraries.flags_for(flags)
        outcome = subprocess.run(command, cwd=CMAKE_FOLDER, capture_output=True, text=True, check=False)
        if outcome.returncode != 0:
            print(outcome.stdout or outcome.stderr, end="", flush=True)
            return False
        passed_before.touch()
        return True

    with tempfile.TemporaryDirectory() as scratch, ThreadPoolExecutor(len(os.sched_getaffinity(0))) as pool:
        libraries = _PrecompiledLibraries(clang, Path(scratch))
        return all(list(pool.map(check, files)))


def _clang_flags(command: list[str]) -> list[str]:
    """Keeps what decides how the code reads. Clang knows neither GCC's precompiled header nor all of its options."""
    flags = []
    arguments = iter(command)
    for argument in arguments:
        if argument == "-isystem":
            flags += [argument, next(arguments)]
        elif argument.startswith(("-D", "-I", "-std=")):
            flags.append(argument)
    return flags


def _with_includes(file: Path) -> list[Path]:
    found = [file]
    for including in found:
        found += [header for header in _direct_includes(including) if header not in found]
    return found


@cache
def _direct_includes(file: Path) -> list[Path]:
    names = dict.fromkeys(_INCLUDE.findall(file.read_text()))
    return [folder / name for name in names for folder in (file.parent, *_INCLUDE_FOLDERS) if (folder / name).is_file()]
