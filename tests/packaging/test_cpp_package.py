import os
import re
import shutil
import subprocess
from pathlib import Path

import pytest

import lakelet as ll
from harness.s3.server import s3_server

CHECKOUT = Path(__file__).resolve().parents[2]
TOOLCHAIN = (CHECKOUT / "build/toolchain").resolve()


def run(*command, **options):
    return subprocess.run(command, stdout=subprocess.PIPE, text=True, check=True, **options).stdout


@pytest.fixture(scope="module")
def prefix(tmp_path_factory):
    """An installed copy that has been moved since."""
    folder = tmp_path_factory.mktemp("cpp_package")
    run(TOOLCHAIN / "bin/cmake", "--install", CHECKOUT / "build/cmake", "--strip", "--prefix", folder / "first")
    yield (folder / "first").rename(folder / "moved")
    shutil.rmtree(folder)


def test_the_command_runs_without_the_checkout_or_the_toolchain(prefix):
    assert run(prefix / "bin/lakelet", "--version") == f"lakelet {ll.__version__}\n"
    libraries = run("ldd", prefix / "bin/lakelet")
    assert str(prefix) in libraries
    assert str(CHECKOUT) not in libraries
    assert str(TOOLCHAIN) not in libraries


def test_the_command_reaches_s3(prefix):
    command = ["sql", s3_server().new_folder(), "CREATE TABLE t AS SELECT 42 AS n; FROM t", "--format", "csv"]
    assert run(prefix / "bin/lakelet", *command, env=os.environ | s3_server().variables()) == "n\n42\n"


def test_a_program_finds_and_uses_it(prefix, tmp_path):
    # The system's compiler may bring an older libstdc++ than Lakelet's. Not every machine has one.
    compiler = shutil.which("g++") or TOOLCHAIN / "bin/x86_64-conda-linux-gnu-g++"
    options = [f"-DCMAKE_PREFIX_PATH={prefix}", f"-DCMAKE_CXX_COMPILER={compiler}"]
    run(TOOLCHAIN / "bin/cmake", "-S", Path(__file__).parent / "consumer", "-B", tmp_path, *options)
    run(TOOLCHAIN / "bin/cmake", "--build", tmp_path)
    assert run(tmp_path / "consumer", cwd=tmp_path) == "10.5\nnot found\n"


def test_the_library_exports_only_its_own_namespace(prefix):
    nm = TOOLCHAIN / "bin/x86_64-conda-linux-gnu-nm"
    symbols = run(nm, "--dynamic", "--defined-only", "--just-symbols", prefix / "lib/liblakelet.so")
    # Mangled, since a template's readable name starts with its return type.
    assert {re.sub(r"^_Z(NK?|T[ISV]N)", "", symbol)[:8] for symbol in symbols.splitlines()} == {"7lakelet"}


def test_it_carries_the_notices(prefix):
    assert (prefix / "share/licenses/lakelet/third_party/libduckdb/LICENSE").is_file()
