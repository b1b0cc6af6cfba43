"""Follows docs/projects.md: writes each file that it shows, and runs each command."""

import os
import re
import subprocess
from pathlib import Path

from scratch_project import COMMAND

MANUAL = Path(__file__).resolve().parents[2] / "docs/projects.md"
BLOCK = re.compile(r"(?:^`([^`\n]+)`\n\n)?^```(\w+)\n(.*?)^```$", re.MULTILINE | re.DOTALL)


def test_the_examples_print_what_the_manual_shows(tmp_path):
    environment = os.environ | {"PATH": f"{COMMAND.parent}:{os.environ['PATH']}"}
    commands = 0
    for name, language, text in BLOCK.findall(MANUAL.read_text()):
        if language != "console":
            (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
            (tmp_path / name).write_text(text)
            continue
        for example in re.split(r"^\$ ", text, flags=re.MULTILINE)[1:]:
            command, _, shown = example.partition("\n")
            outcome = subprocess.run(command, shell=True, cwd=tmp_path, env=environment, capture_output=True, text=True)
            printed = outcome.stdout + outcome.stderr
            assert outcome.returncode == shown.startswith("error:"), printed
            assert re.fullmatch(".*".join(map(re.escape, shown.split("..."))), printed, re.DOTALL), printed
            commands += 1
    assert commands > 0
