"""The pages that show the `lakelet` command."""

import re
import shutil
import subprocess
from pathlib import Path

import pytest
from deltalake import DeltaTable

from harness.console import follow
from scratch_project import COMMAND, PYTHON_COMMAND

ROOT = Path(__file__).resolve().parents[2]


@pytest.mark.parametrize(
    ("page", "command"),
    [
        ("projects.md", COMMAND),
        ("checks.md", COMMAND),
        ("files.md", COMMAND),
        ("../README.md", PYTHON_COMMAND),
        ("command-line.md", COMMAND),
        ("steps.md", PYTHON_COMMAND),
        ("sources-and-sinks.md", COMMAND),
    ],
)
def test_the_examples_print_what_the_manual_shows(tmp_path, page, command):
    follow(ROOT / "docs" / page, tmp_path, command)


def test_the_tutorial_ends_with_a_cron_line_that_keeps_its_delta_table_up_to_date(tmp_path):
    page = ROOT / "docs/tutorial.md"
    follow(page, tmp_path, PYTHON_COMMAND)

    (tmp_path / "lakelet-env").symlink_to(PYTHON_COMMAND.parents[1])
    (tmp_path / "shop/data/orders/march.csv").write_text("id,day,region,amount\n6,2026-03-02,east,8.00\n")
    (job,) = re.findall(r"^```crontab\n(?:\S+ ){5}(.*)$", page.read_text(), re.MULTILINE)
    cron_environment = {"HOME": str(tmp_path), "PATH": "/usr/bin:/bin"}
    outcome = subprocess.run(job, shell=True, cwd=tmp_path, env=cron_environment, capture_output=True, text=True)

    # Cron mails whatever a job prints, so a good run must print nothing.
    assert (outcome.returncode, outcome.stdout, outcome.stderr) == (0, "", "")
    assert "orders: 1 new file" in (tmp_path / "shop/run.log").read_text()
    rows = DeltaTable(tmp_path / "shop/out/revenue").to_pyarrow_table().to_pylist()
    assert {row["region"]: row["total"] for row in rows} == {"north": 37.25, "south": 52.5, "west": 61, "east": 8}


def test_the_daily_dump_example_does_what_its_page_shows(tmp_path):
    copy = shutil.copytree(ROOT / "examples/daily_dump", tmp_path / "copy", ignore=shutil.ignore_patterns("lake"))
    follow(copy / "README.md", copy, PYTHON_COMMAND)


def test_the_shop_example_does_what_its_page_shows(tmp_path):
    copy = shutil.copytree(ROOT / "examples/shop", tmp_path / "copy", ignore=shutil.ignore_patterns("lake", "out"))
    follow(copy / "README.md", copy, COMMAND)
    rows = DeltaTable(copy / "out/revenue").to_pyarrow_table().to_pylist()
    assert {row["region"]: row["orders"] for row in rows} == {"north": 1, "south": 2, "west": 1}
