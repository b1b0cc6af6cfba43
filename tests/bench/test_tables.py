"""The table benchmark, run at a scale where only its answers mean anything."""

import subprocess
import sys
from pathlib import Path

import pytest
import table_lines
import tables
import tpch


def run(*options):
    outcome = subprocess.run(
        [sys.executable, tables.__file__, "--scale", "0.01", *options], capture_output=True, text=True
    )
    assert outcome.returncode == 0, outcome.stdout + outcome.stderr
    return outcome.stdout


def test_every_line_is_measured(monkeypatch, capsys):
    monkeypatch.setattr(tpch, "QUERIES", (3, 6))
    monkeypatch.setattr(sys, "argv", ["tables.py", "--scale", "0.01", "--peers"])
    assert tables.main() == 0
    output = capsys.readouterr().out
    for work in (
        "10 commits",
        "Open and count",
        "Upsert",
        "Read the changes",
        "Bulk load",
        "TPC-H",
        "two-column range",
    ):
        assert work in output


def test_a_peer_that_fails_is_reported_and_not_compared():
    setting = table_lines.Setting(0.01, {"deltalake": Path("/bin/false")}, peer_seconds=1)
    line = table_lines.upsert_lines(setting)[0]
    assert (line.figure, line.notes[1:]) == (None, ("deltalake: it ended with status 1",))


@pytest.mark.long
def test_every_peer_runs():
    output = run()
    figures = [line for line in output.splitlines() if line.endswith(" ms") and ": " in line]
    assert [sum(f"{peer}: " in line for line in figures) for peer in tables.PEERS] == [4, 3, 4, 2]
