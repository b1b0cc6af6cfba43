"""The benchmark of every construct, run at a size where only its answers mean anything."""

import re
from pathlib import Path

import constructs
import pytest
from constructs import Measurement, Sample
from constructs_cases import CASES, CONSTRUCTS, Case
from lines import WrongAnswer


def measurement(build_growth, result_growth):
    return Measurement("case", [Sample(10_000, 1, 1, 5), Sample(100_000, build_growth, 1, 5 * result_growth)])


def test_every_row_of_the_manuals_table_has_a_case_and_every_case_a_row():
    manual = (Path(__file__).resolve().parents[2] / "docs/views.md").read_text(encoding="utf-8")
    section = manual.partition("## What each construct costs")[2].partition("\n#")[0]
    _heading, *first_cells = re.findall(r"^\| (.+?) \|", section, re.MULTILINE)
    assert sorted(first_cells) == sorted(CONSTRUCTS)
    assert all(CONSTRUCTS.values())
    assert len(CASES) == sum(map(len, CONSTRUCTS.values())), "two cases share a name"


def test_a_case_is_measured_at_both_sizes_and_in_each_shape_that_it_can_see():
    measurements = constructs.measure_cases(200, 60, ["running_totals", "now_filter"])
    assert {each.name: [sample.result_rows for sample in each.samples] for each in measurements} == {
        "running_totals, one group": [200, 2000],
        "running_totals, small groups": [200, 2000],
        "now_filter, one group": [100, 1000],
    }


@pytest.mark.long
@pytest.mark.parametrize("construct", CONSTRUCTS)
def test_every_case_is_incremental_and_right(construct):
    (line,) = constructs.measure_lines(200, 60, list(CONSTRUCTS[construct]))
    assert line.figure > 0


def test_a_wrong_answer_is_caught(skewed_baseline):
    skewed_baseline("count(*)", "count(*) + 1")
    with pytest.raises(WrongAnswer, match="totals, one group has the row"):
        constructs.measure_lines(200, 60, ["totals"])


def test_a_case_that_runs_out_of_time_fails_the_line(monkeypatch):
    endless = Case("SELECT id FROM t, range(1_000_000_000_000) r(i) WHERE hash(i, id) = 0")
    monkeypatch.setitem(CASES, "endless", endless)
    (line,) = constructs.measure_lines(200, 2, ["endless"])
    assert not line.is_met
    assert line.notes[0].startswith("endless, one group: Lakelet was stopped after 2 s")


@pytest.mark.parametrize(
    ("build_growth", "result_growth", "is_met"), [(13, 1, True), (32, 10, False), (100, 10, False), (100, 100, True)]
)
def test_a_build_may_grow_like_n_log_n_or_like_its_result(build_growth, result_growth, is_met):
    line = constructs.growth_line([measurement(1, 1), measurement(build_growth, result_growth)])
    assert line.is_met == is_met
