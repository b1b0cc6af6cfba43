"""Installs the pinned compiler, build tools and C++ libraries into the cache folder, without root."""

import os
import platform
import shutil
import sys
import tarfile
import tempfile
from collections.abc import Callable
from pathlib import Path, PurePosixPath

from cache import cache_folder, fill_once, fingerprint
from notices import collect_notices
from private_libraries import make_private_libraries
from pypi import PINS, create_environment, pip, run_python

TOOLS = Path(__file__).resolve().parent


def provide_toolchain() -> Path:
    """Gives a conda prefix that also has `duckdb/` and `nanoarrow/` (source), `private/` (to bundle) and `notices/`."""
    if (platform.system(), platform.machine()) != ("Linux", "x86_64"):
        sys.exit(f"error: Lakelet builds on Linux x86_64, and this is {platform.system()} {platform.machine()}")
    recipe = [TOOLS / name for name in ("toolchain.py", "private_libraries.py", "notices.py")]
    key = fingerprint([PINS / "toolchain.txt", PINS / "duckdb.txt", PINS / "nanoarrow.txt", *recipe])
    return fill_once(cache_folder() / f"toolchain-{key}", key, _install_toolchain)


def provide_clang() -> Path:
    """Gives a conda prefix with clang-format and clang-tidy."""
    pins = PINS / "clang.txt"
    key = fingerprint([pins])
    return fill_once(cache_folder() / f"clang-{key}", key, lambda prefix: conda_install(pins, prefix))


def build_variables(toolchain: Path) -> dict[str, str]:
    """Gives the environment variables under which CMake configures Lakelet with that toolchain."""
    return {
        "LAKELET_TOOLCHAIN": str(toolchain),
        "PATH": f"{toolchain / 'bin'}{os.pathsep}{os.environ.get('PATH', os.defpath)}",
    }


def _install_toolchain(prefix: Path) -> None:
    conda_install(PINS / "toolchain.txt", prefix)
    # conda-forge's libduckdb has no headers. pip asks the package for its metadata, which would look for CMake.
    _unpack_source("duckdb", "/external/duckdb/", _is_needed_of_duckdb, prefix, SKBUILD_WHEEL_CMAKE="false")
    _unpack_source("nanoarrow", "/arrow-nanoarrow/src/", _is_c_source, prefix, PYTHONPATH=str(TOOLS / "metadata_only"))
    make_private_libraries(prefix)
    collect_notices(prefix)


def _bootstrap_environment() -> Path:
    pins = PINS / "bootstrap.txt"
    folder = cache_folder() / f"bootstrap-{fingerprint([pins])}-{sys.implementation.cache_tag}"
    interpreter = str(Path(sys.executable).resolve())
    return fill_once(folder, interpreter, lambda empty: create_environment(empty, pins))


def conda_install(pins: Path, prefix: Path) -> None:
    print(f"Installing the packages of {pins.name} into {prefix}", file=sys.stderr)
    python = _bootstrap_environment() / "bin/python"
    run_python(python, TOOLS / "conda_install.py", pins, prefix, cache_folder() / "conda")


def _unpack_source(
    name: str, root: str, is_kept: Callable[[PurePosixPath], bool], prefix: Path, **settings: str
) -> None:
    """Copies files from the folder `root` of the pinned source package to the folder `name` of `prefix`."""
    with tempfile.TemporaryDirectory() as downloads:
        options = [f"--no-binary={name}", "--no-build-isolation", "--dest", downloads]
        pip(_bootstrap_environment(), "download", PINS / f"{name}.txt", *options, **settings)
        with tarfile.open(next(Path(downloads).iterdir())) as archive:
            for member in archive:
                path = PurePosixPath(member.name.partition(root)[2])
                if is_kept(path) and (source := archive.extractfile(member)):
                    (prefix / name / path).parent.mkdir(parents=True, exist_ok=True)
                    with (prefix / name / path).open("wb") as copy:
                        shutil.copyfileobj(source, copy)


def _is_c_source(path: PurePosixPath) -> bool:
    return path.suffix in (".c", ".h", ".hpp", ".in")


def _is_needed_of_duckdb(path: PurePosixPath) -> bool:
    if path.parent.name == "queries":
        return path.parts[0] == "extension"
    in_library = len(path.parts) > 1 and path.parts[0] in ("src", "extension", "third_party")
    return in_library and (path.suffix in (".h", ".hpp", ".tcc") or path.name in ("LICENSE", "NOTICES"))
