"""The benchmark of shards runs, and its figures fall with the shards."""

import subprocess
import sys
from pathlib import Path

import pytest
import shards


def test_a_shard_has_a_part_of_the_work_and_the_state(capsys):
    lines = shards.measure_shards(0.01, rounds=1)
    assert [line.figure > 5 for line in lines] == [True, True]
    assert len(capsys.readouterr().out.strip().splitlines()) == 3 + 4 * 4


@pytest.mark.long
def test_the_comparison_with_spark_sql_runs():
    command = [sys.executable, Path(shards.__file__), "--scales", "0.01", "0.01", "--rounds", "1"]
    assert "Spark SQL ÷ refresh on Spark" in subprocess.check_output(command, text=True)
