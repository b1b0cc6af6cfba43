"""The refresh benchmark, run at a scale where only its answers mean anything."""

import json
import subprocess
import sys
from dataclasses import replace

import pytest
import refresh
import tpch
from change import Change
from lake_calls import Refresh
from refresh_figures import DEFAULT_QUERIES, summarise
from refresh_report import format_summary
from refresh_rounds import Measurement, Rounds, Workload, measure


def run(*options):
    return subprocess.run([sys.executable, refresh.__file__, *options], capture_output=True, text=True, timeout=600)


def measurement(query, recompute_seconds):
    rounds = Rounds([1, 1], [Refresh(seconds, "incremental", None, 10, 20, 30) for seconds in (0.5, 1.5)])
    return Measurement(query, None, [], rounds, rounds, rounds, [1], [recompute_seconds], [1], [1], build_seconds=1)


@pytest.fixture
def workload(tmp_path):
    return Workload(0.01, 1, tmp_path)


def test_the_default_queries_are_incremental_and_right():
    outcome = run("--scale", "0.01", "--rounds", "2", "--json")
    assert outcome.returncode == 0, outcome.stdout + outcome.stderr
    summary = json.loads(outcome.stdout)
    assert list(summary["figures"]) == ["1", "5", "6", "12", "14", "19"]
    assert (summary["problems"], summary["refusals"], summary["target"]) == ([], {}, None)
    for samples in summary["samples"].values():
        assert len(samples["recompute_seconds"]) == 2
        for series in ("scattered", "lowest_keys", "new_process"):
            assert [each["mode"] for each in samples[series]["refreshes"]] == ["incremental"] * 2
            assert all(each["rows_read"] > 0 for each in samples[series]["refreshes"])


def test_a_query_without_orders_gets_updated_supplies(workload, monkeypatch):
    query = "SELECT ps_suppkey, sum(ps_supplycost * ps_availqty) AS value FROM partsupp GROUP BY ALL"
    monkeypatch.setattr(tpch, "query_text", lambda number: query)
    measured = measure(11, workload)
    assert measured.problems == []
    assert [each.mode for each in measured.scattered.refreshes] == ["incremental"]
    assert measured.lowest_keys.refreshes == []
    assert "q11" in format_summary(summarise([measured], 0.01, 1))


def test_a_wrong_answer_is_a_problem(workload):
    tables = workload.scattered_orders
    tables.changes = [Change(change.statements[:2], change.inputs) for change in tables.changes]
    (problem,) = measure(1, workload).problems
    assert problem.startswith("after scattered changes, q1 has the row")


def test_a_query_that_cannot_be_incremental_is_reported(workload, monkeypatch):
    monkeypatch.setattr(tpch, "query_text", lambda number: "SELECT random() AS r FROM orders")
    summary = summarise([measure(2, workload)], 0.01, 1)
    assert (summary.figures, summary.problems) == ({}, [])
    assert "q2 cannot be refreshed incrementally" in format_summary(summary)


def test_the_target_is_on_the_geometric_mean_of_mean_times():
    met = summarise(list(map(measurement, DEFAULT_QUERIES, [2, 18] * 3)), 1, 50)
    assert (met.geometric_means["speedup"], met.target, met.problems) == (pytest.approx(6), 5, [])
    assert met.figures[1]["worst_refresh_seconds"] == 1.5

    missed = summarise(list(map(measurement, DEFAULT_QUERIES, [1, 16] * 3)), 1, 50)
    assert "FAILED: missed the target: recompute ÷ refresh is 4.00, below 5" in format_summary(missed)


def test_a_refused_query_misses_the_target():
    first, *others = (measurement(query, 100) for query in DEFAULT_QUERIES)
    summary = summarise([replace(first, refusal="no rule"), *others], 1, 50)
    assert summary.problems == ["missed the target: 1 of its 6 queries cannot be incremental"]


def test_a_problem_sets_the_exit_status(monkeypatch, capsys):
    monkeypatch.setattr(sys, "argv", ["refresh.py", "--queries", "6"])
    monkeypatch.setattr(refresh, "Workload", lambda *arguments: None)
    monkeypatch.setattr(refresh, "measure", lambda number, _: replace(measurement(number, 9), problems=["wrong"]))
    assert refresh.main() == 1
    assert "FAILED: wrong" in capsys.readouterr().out


@pytest.mark.parametrize("option", ["--queries=23", "--queries=1,x", "--scale=0", "--rounds=0"])
def test_a_bad_option_is_named(option):
    outcome = run(option)
    assert outcome.returncode == 2
    assert option.partition("=")[0] in outcome.stderr.splitlines()[-1]
