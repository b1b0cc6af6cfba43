"""The pages that show the `lakelet` command."""

import shutil
from pathlib import Path

import pytest

from harness.console import follow
from scratch_project import COMMAND, PYTHON_COMMAND

ROOT = Path(__file__).resolve().parents[2]


@pytest.mark.parametrize(
    ("page", "command"),
    [
        ("projects.md", COMMAND),
        ("files.md", COMMAND),
        ("../README.md", PYTHON_COMMAND),
        ("command-line.md", COMMAND),
        ("steps.md", PYTHON_COMMAND),
        ("sources-and-sinks.md", COMMAND),
    ],
)
def test_the_examples_print_what_the_manual_shows(tmp_path, page, command):
    follow(ROOT / "docs" / page, tmp_path, command)


def test_the_daily_dump_example_does_what_its_page_shows(tmp_path):
    copy = shutil.copytree(ROOT / "examples/daily_dump", tmp_path / "copy", ignore=shutil.ignore_patterns("lake"))
    follow(copy / "README.md", copy, PYTHON_COMMAND)
