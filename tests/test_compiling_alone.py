"""A file that is being edited leaves its batch, so it must not lean on what its neighbours declare or include."""

import json
import shlex
import subprocess
from pathlib import Path

import pytest

CHECKOUT = Path(__file__).resolve().parents[1]
BUILD = CHECKOUT / "build/cmake"
SOURCES = sorted([*CHECKOUT.glob("src/**/*.cpp"), *CHECKOUT.glob("tests/**/*_test.cpp")])


def command_for(source):
    line = f'#include "{Path(*source.relative_to(CHECKOUT).parts[1:])}"'
    for entry in json.loads((BUILD / "compile_commands.json").read_text()):
        unit = Path(entry["file"])
        if unit == source or (unit.is_relative_to(BUILD) and line in unit.read_text()):
            command = shlex.split(entry["command"])
            return command[: command.index("-o")]
    raise AssertionError(f"nothing builds {source}")


@pytest.mark.long
@pytest.mark.parametrize("source", SOURCES, ids=lambda source: str(source.relative_to(CHECKOUT)))
def test_a_source_file_compiles_alone(source):
    outcome = subprocess.run([*command_for(source), "-fsyntax-only", source], capture_output=True, text=True)
    assert outcome.returncode == 0, outcome.stderr
