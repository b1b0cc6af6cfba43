"""The endurance benchmark, run at a size where only its answers mean anything."""

import os
from dataclasses import replace

import endurance
import lake_calls
import pytest
from lines import WrongAnswer


def test_the_pace_compares_the_last_tenth_with_the_first(monkeypatch):
    refresh, seconds = lake_calls.refresh, iter(range(1, 21))
    monkeypatch.setattr(lake_calls, "refresh", lambda *arguments: replace(refresh(*arguments), seconds=next(seconds)))
    pace, disk = endurance.measure_lines(500, 20)
    assert (pace.figure, pace.is_met) == (19.5 / 1.5, False)
    assert disk.figure > 0


def test_a_wrong_answer_is_caught(skewed_baseline):
    skewed_baseline("count(*)", "count(*) + 1")
    with pytest.raises(WrongAnswer, match="revenue has the row"):
        endurance.measure_lines(500, 10)


def test_disk_use_counts_whole_blocks_and_a_linked_file_once(tmp_path):
    (tmp_path / "file").write_bytes(os.urandom(5000))
    size_bytes = endurance.disk_bytes(tmp_path)
    os.link(tmp_path / "file", tmp_path / "link")
    assert endurance.disk_bytes(tmp_path) == size_bytes > 5000
