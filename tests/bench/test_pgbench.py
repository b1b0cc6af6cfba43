"""The PostgreSQL benchmark, at a size where only its answers mean anything."""

import pgbench
import pytest
from lines import WrongAnswer

SMALL = pgbench.Sizes(scale=1, backlog=200, long_rounds=1, short_rounds=1)


def test_each_target_is_measured():
    assert [(line.target, line.figure > 0) for line in pgbench.measure_lines(SMALL)] == [
        (2, True),
        (1.5, True),
        (10, True),
    ]


@pytest.mark.long
def test_a_view_that_differs_is_caught(monkeypatch):
    monkeypatch.setattr(pgbench, "_VIEW", pgbench._VIEW.replace("count(*)", "length(version())"))
    with pytest.raises(WrongAnswer, match="the lake and the server differ"):
        pgbench.measure_lines(SMALL)
