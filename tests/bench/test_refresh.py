"""The refresh benchmark, run at a scale where only its answers mean anything."""

import json
import subprocess
import sys
from dataclasses import replace

import pytest
import refresh
import tpch
from baseline import sampled_rounds
from lake_calls import Refresh
from lines import WrongAnswer
from refresh_figures import summarise
from refresh_lines import DEFAULT_QUERIES, lines_of_one_run, target_lines
from refresh_report import format_summary
from refresh_rounds import Measurement, Rounds, measure
from refresh_together import measure_added_bytes


def run(*options):
    return subprocess.run([sys.executable, refresh.__file__, *options], capture_output=True, text=True, timeout=600)


def measurement(query, recompute_seconds):
    rounds = Rounds([1, 1], [Refresh(seconds, "incremental", None, 10, 20, 30) for seconds in (0.5, 1.5)])
    return Measurement(query, None, [], rounds, rounds, rounds, [1], [recompute_seconds], [1], [1], build_seconds=1)


def summary_of(queries, recompute_seconds, scale=1, rounds=50):
    return summarise(list(map(measurement, queries, recompute_seconds)), scale, rounds)


def test_queries_of_orders_supplies_and_suppliers_are_incremental_and_right():
    outcome = run("--scale", "0.01", "--rounds", "2", "--queries", "2,9,16", "--together", "--json")
    assert outcome.returncode == 0, outcome.stdout + outcome.stderr
    summary = json.loads(outcome.stdout)
    assert list(summary["figures"]) == ["2", "9", "16"]
    assert summary["together_bytes"] > 0
    assert (summary["problems"], summary["refusals"], summary["lines"]) == ([], {}, [])
    for query, samples in summary["samples"].items():
        assert len(samples["recompute_seconds"]) == 2
        for series, count in {"scattered": 2, "lowest_keys": 2 if query == "9" else 0, "new_process": 1}.items():
            assert [each["mode"] for each in samples[series]["refreshes"]] == ["incremental"] * count
            assert all(each["rows_read"] > 0 for each in samples[series]["refreshes"])


@pytest.mark.long
def test_every_query_is_incremental_and_right():
    assert all(line.figure for line in refresh.measure_lines(0.01, 0.02, 2))


def test_a_wrong_answer_is_a_problem(skewed_baseline):
    skewed_baseline("count(*)", "count(*) + 1")
    scattered, lowest = measure([1], 0.01, 1)[0].problems
    assert scattered.startswith("after scattered changes, q1 has the row")
    assert lowest.startswith("after deleting the lowest keys, q1 has the row")


def test_a_wrong_answer_in_the_lake_of_all_views_is_caught(skewed_baseline):
    skewed_baseline("count(DISTINCT ps_suppkey)", "count(DISTINCT ps_suppkey) + 1")
    with pytest.raises(WrongAnswer, match="in one lake with the others, q16 has the row"):
        measure_added_bytes([16], 0.01)


def test_a_query_that_cannot_be_incremental_is_reported(monkeypatch):
    monkeypatch.setattr(tpch, "query_text", lambda number: "SELECT random() AS r FROM part")
    summary = summarise(measure([2], 0.01, 1), 0.01, 1)
    assert (summary.figures, summary.problems) == ({}, [])
    assert "q2 cannot be refreshed incrementally" in format_summary(summary)
    assert [line.figure for line in target_lines(summary, summary)] == [None] * 12


def test_recomputing_is_timed_in_evenly_spread_rounds():
    assert sampled_rounds(50, 0.1) == {5, 15, 25, 35, 45}
    assert sampled_rounds(50, 2) == {8, 25, 41}
    assert sampled_rounds(1, 0.1) == {0}


def test_the_target_is_on_the_geometric_mean_of_mean_times():
    summary = summary_of(DEFAULT_QUERIES, [2, 18] * 3)
    assert summary.figures[1]["worst_refresh_seconds"] == 1.5
    (met,) = lines_of_one_run(summary)
    assert (met.figure, met.target, met.is_met) == (pytest.approx(6), 5, True)
    (missed,) = lines_of_one_run(summary_of(DEFAULT_QUERIES, [1, 16] * 3))
    assert (missed.figure, missed.is_met) == (pytest.approx(4), False)
    assert lines_of_one_run(summary_of(DEFAULT_QUERIES, [1, 16] * 3, rounds=49)) == []


def test_two_scales_give_the_twelve_lines():
    slower = Rounds([1], [Refresh(3, "incremental", None, 10, 20, 30)])
    large = [
        replace(measurement(query, seconds), scattered=slower, peak_memory_bytes=query * 10**8)
        for query, seconds in zip(tpch.QUERIES, [6, 600] * 11, strict=True)
    ]
    lines = target_lines(summary_of(tpch.QUERIES, [2, 8] * 11), replace(summarise(large, 10, 50), together_bytes=5e9))
    assert [line.figure for line in lines] == pytest.approx([2, 4, 15, 20, 2, 3, 30, 0.5, 1, 0.25, 5, 2.2])
    assert [line.target for line in lines] == [5, 25, 30, 180, 3, 2, 10, 1.5, 3, 3.5, 4, 2.5]
    assert [line.target for line in lines if line.is_met] == [10, 3, 3.5, 2.5]


def test_a_refused_query_misses_the_target():
    first, *others = (measurement(query, 100) for query in DEFAULT_QUERIES)
    (line,) = lines_of_one_run(summarise([replace(first, refusal="no rule"), *others], 1, 50))
    assert (line.is_met, line.notes) == (False, ("q1 cannot be incremental",))


@pytest.mark.parametrize(("seconds", "status"), [(4, 1), (6, 0)])
def test_the_target_sets_the_exit_status(monkeypatch, seconds, status):
    monkeypatch.setattr(sys, "argv", ["refresh.py"])
    monkeypatch.setattr(refresh, "measure", lambda queries, *_: [measurement(query, seconds) for query in queries])
    assert refresh.main() == status


def test_a_problem_fails_the_run(monkeypatch, capsys):
    monkeypatch.setattr(sys, "argv", ["refresh.py", "--queries", "6"])
    monkeypatch.setattr(refresh, "measure", lambda *_: [replace(measurement(6, 9), problems=["wrong"])])
    assert refresh.main() == 1
    assert "FAILED: wrong" in capsys.readouterr().out
    with pytest.raises(WrongAnswer, match="wrong"):
        refresh.measure_lines(1, 10, 50)


@pytest.mark.parametrize("option", ["--queries=23", "--queries=1,x", "--scale=0", "--rounds=0"])
def test_a_bad_option_is_named(option, monkeypatch, capsys):
    monkeypatch.setattr(sys, "argv", ["refresh.py", option])
    with pytest.raises(SystemExit, match="2"):
        refresh.main()
    assert option.partition("=")[0] in capsys.readouterr().err.splitlines()[-1]
