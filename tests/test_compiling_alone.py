"""A file that is being edited leaves its batch, so it must not lean on what its neighbours declare or include."""

import importlib
import subprocess
from pathlib import Path

import pytest

CHECKOUT = Path(__file__).resolve().parents[1]
SOURCES = sorted([*CHECKOUT.glob("src/**/*.cpp"), *CHECKOUT.glob("tests/**/*_test.cpp")])


@pytest.fixture(scope="module")
def command_for():
    with pytest.MonkeyPatch.context() as patch:
        patch.syspath_prepend(CHECKOUT / "tools")
        build = importlib.import_module("build")
    commands = build.compile_commands(build.CMAKE_FOLDER)
    return lambda source: commands[build.unit_of(source, build.CMAKE_FOLDER)]


@pytest.mark.long
@pytest.mark.parametrize("source", SOURCES, ids=lambda source: str(source.relative_to(CHECKOUT)))
def test_a_source_file_compiles_alone(command_for, source):
    command = command_for(source)
    checking = [*command[: command.index("-o")], "-fsyntax-only", source]
    outcome = subprocess.run(checking, capture_output=True, text=True)
    assert outcome.returncode == 0, outcome.stderr
