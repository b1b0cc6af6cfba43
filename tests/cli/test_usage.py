import json

import pytest

import lakelet as ll

COMMANDS = [
    "init",
    "run",
    "test",
    "sql",
    "load",
    "changes",
    "status",
    "log",
    "explain",
    "verify",
    "check",
    "report",
    "branch",
    "tag",
    "restore",
    "diff",
    "rollback",
    "maintain",
    "gc",
]


def test_version(lakelet):
    assert lakelet("--version").stdout == f"lakelet {ll.__version__}\n"


def test_help_lists_the_commands(lakelet):
    assert set(COMMANDS) <= set(lakelet("--help").stdout.split())


@pytest.mark.parametrize("command", COMMANDS)
def test_each_command_has_help_with_an_example(lakelet, command):
    text = lakelet(command, "--help").stdout
    assert f"Example:\n  lakelet {command} " in text
    assert {"--branch", "--threads", "--memory-limit"} <= set(text.split())


@pytest.mark.parametrize(
    ("arguments", "named"),
    [
        ([], "no command"),
        (["rnu"], "rnu"),
        (["sql"], "LAKE"),
        (["explain", "lake"], "VIEW"),
        (["sql", "lake", "SELECT 1", "--format", "xml"], "xml"),
        (["run", "--threads", "0"], "--threads"),
        (["run", "--at", "teatime"], "teatime"),
        (["run", "--fast"], "--fast"),
        (["run", "--watch", "--at", "2024-01-01"], "--at"),
        (["run", "--watch", "--dry-run"], "--dry-run"),
        (["load", "lake", "t", "a.csv", "--types", "zip"], "zip"),
        (["gc", "lake", "--older-than", "7"], "not an age"),
        (["log", "lake", "--limit", "-1"], "--limit"),
        (["branch", "lake", "--drop"], "NAME"),
        (["restore", "lake", "t"], "--version"),
    ],
)
def test_wrong_usage_names_the_mistake(lakelet, arguments, named):
    outcome = lakelet(*arguments, status=2)
    error, hint = outcome.stderr.splitlines()
    assert error.startswith("error: ")
    assert named in error
    assert hint.startswith("hint:  ")
    assert outcome.stdout == ""


@pytest.mark.parametrize(
    ("arguments", "meant"),
    [(["stauts"], "status"), (["load", "lake", "t", "a.csv", "--delimeter", ";"], "--delimiter")],
)
def test_a_misspelling_gets_a_suggestion(lakelet, arguments, meant):
    assert f"did you mean {meant}?" in lakelet(*arguments, status=2).stderr


@pytest.mark.parametrize(
    ("arguments", "status"),
    [
        (["run", "nowhere", "--json"], 1),
        (["status", "nowhere", "--json"], 1),
        (["explain", "lake", "t", "--json"], 1),
        (["sql", "lake", "FROM missing", "--json"], 1),
        (["changes", "lake", "missing", "--format", "json"], 1),
        (["status", "lake", "--json", "--fast"], 2),
    ],
)
def test_a_failure_is_json_too(lakelet, lake, arguments, status):
    outcome = lakelet(*arguments, status=status)
    [failure] = json.loads(outcome.stdout)["failures"]
    assert list(failure) == ["name", "message", "hint"]
    assert outcome.stderr == f"error: {failure['message']}\nhint:  {failure['hint']}\n"
