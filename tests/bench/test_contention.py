"""The contention benchmark, run at a size where only its answers mean anything."""

import contention
import pytest
from lines import WrongAnswer


def test_every_write_is_measured_beside_the_other_writer():
    assert [line.figure > 0 for line in contention.measure_lines(5000, 1)] == [True] * 5


def test_a_wrong_answer_is_caught(monkeypatch):
    monkeypatch.setattr(contention, "_WRITES", {"update": ("UPDATE t SET v = 3 WHERE id > 0", 3)})
    with pytest.raises(WrongAnswer, match="after the update"):
        contention.measure_lines(500, 1)
