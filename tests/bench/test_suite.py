"""What one run of all benchmarks prints, and what decides its exit status."""

import sys

import pytest
import suite
from lines import Line, WrongAnswer
from running import run_alone

MET = Line("Fast work", 12, "at least", 10, ("its detail",))
MISSED = Line("Slow work", 2.5, "at most", 2)
UNMEASURED = Line("Absent work", None, "at least", 1)


@pytest.fixture
def run(monkeypatch, capsys):
    def run(*options, **benchmarks):
        monkeypatch.setattr(suite, "BENCHMARKS", benchmarks)
        monkeypatch.setattr(sys, "argv", ["suite.py", *options])
        return suite.main(), capsys.readouterr().out

    return run


@pytest.mark.parametrize(("line", "status"), [(MET, 0), (MISSED, 1), (UNMEASURED, 1)])
def test_targets_decide_only_the_full_run(run, line, status):
    assert run(one=lambda form: [MET, line])[0] == status
    assert run_alone(lambda: [MET, line], is_full=True) == status
    short_status, output = run("--short", one=lambda form: [MET, line])
    assert short_status == 0
    assert "This is the short form" in output


def test_detail_comes_first_and_every_line_last(run):
    detail, figures = run(one=lambda form: [MET], two=lambda form: [MISSED])[1].split("All figures")
    assert "its detail" in detail
    rows = [" ".join(row.split()) for row in figures.splitlines() if " work" in row]
    assert rows == ["Fast work 12.0× at least 10× met", "Slow work 2.50× at most 2× MISSED"]


@pytest.mark.parametrize("error", [WrongAnswer, ChildProcessError])
def test_a_failure_fails_even_the_short_form_and_the_others_still_run(run, error):
    def fail(form):
        raise error("it went wrong")

    status, output = run("--short", one=fail, two=lambda form: [MET])
    assert status == 1
    assert "Fast work" in output
    assert output.splitlines()[-1].startswith("FAILED: one: ")


def test_a_wrong_answer_fails_a_benchmark_that_runs_alone():
    def fail():
        raise WrongAnswer("it went wrong")

    assert run_alone(fail, is_full=False) == 1


def test_options_reach_the_chosen_benchmarks(run, tmp_path):
    forms = []
    benchmarks = dict.fromkeys(["tables", "crossover"], lambda form: forms.append(form) or [MET])
    run("--only", "crossover", "--peer-seconds", "7", "--chart", str(tmp_path / "chart.svg"), **benchmarks)
    (form,) = forms
    assert (form.engine_peer_seconds, form.table_peer_seconds, form.chart) == (7, 7, tmp_path / "chart.svg")


@pytest.mark.parametrize("option", ["--only=nothing", "--peer-seconds=0", "--chart=no/such/folder.svg"])
def test_a_bad_option_is_named(run, option, capsys):
    with pytest.raises(SystemExit, match="2"):
        run(option, crossover=lambda form: [MET])
    assert option.partition("=")[0] in capsys.readouterr().err.splitlines()[-1]
