"""The crossover benchmark, run at a size where only its answers mean anything, and its chart."""

from xml.etree import ElementTree

import crossover
import pytest
from crossover_chart import recomputing_wins
from crossover_points import Point, change_sizes
from lines import WrongAnswer


def point(changed, incremental, rebuild=10, auto=1):
    return Point(1000, changed, incremental, rebuild, auto, duckdb=1, auto_mode="incremental")


def test_each_way_is_measured_and_drawn(tmp_path):
    (line,) = crossover.measure_lines([100], tmp_path / "chart.svg")
    assert line.figure > 0
    curves = ElementTree.parse(tmp_path / "chart.svg").findall("{*}polyline")
    assert [len(curve.get("points").split()) for curve in curves] == [len(change_sizes(100))] * 4


def test_a_wrong_answer_is_caught(skewed_baseline):
    skewed_baseline("count(*)", "count(*) + 1")
    with pytest.raises(WrongAnswer, match="the incremental view has the row"):
        crossover.measure_lines([100], None)


@pytest.mark.parametrize("rows", crossover.FULL_ROWS)
def test_changes_range_from_ten_rows_to_the_whole_table(rows):
    sizes = change_sizes(rows)
    assert (sizes[0], sizes[-1]) == (10, rows)


def test_auto_is_held_to_the_better_way_at_its_worst_point():
    line = crossover.auto_line([point(10, 1, auto=1.5), point(100, 30, auto=30), point(1000, 90, auto=10)])
    assert (line.figure, line.is_met) == (3, False)
    assert line.notes[0].startswith("with 100 of 1,000 rows")


def test_a_quick_refresh_is_not_held_to_the_target():
    assert crossover.auto_line([point(10, 0.09, rebuild=0.01, auto=0.09), point(100, 1, auto=1.5)]).figure == 1.5


def test_recomputing_wins_from_where_the_lines_cross():
    assert recomputing_wins([point(1, 0.1), point(100, 10), point(1000, 20)]) == [(pytest.approx(10), 1000)]
    assert recomputing_wins([point(1, 10), point(100, 0.1), point(1000, 0.5)]) == [(1, pytest.approx(10))]
    assert recomputing_wins([point(1, 0.1), point(100, 0.5)]) == []
