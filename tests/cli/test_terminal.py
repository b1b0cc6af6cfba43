"""The command on a terminal: colour, progress, control codes, the prompt, and completion."""

import os
import subprocess

import pexpect
import pytest

SLOW = "SELECT count(*) FROM t, range(1000000000000) r(n) WHERE hash(n + id) = 0"
HOSTILE = "\x1b]0;title\x07\x1b[31m\u009b2J\r\u202e"


@pytest.fixture
def terminal(program, tmp_path):
    started = []

    def start(*arguments, **variables):
        environment = os.environ | {"TERM": "xterm", "NO_COLOR": "", "XDG_STATE_HOME": str(tmp_path)} | variables
        options = {"cwd": tmp_path, "env": environment, "encoding": "utf-8", "timeout": 120}
        started.append(pexpect.spawn(str(program), [str(argument) for argument in arguments], **options))
        return started[-1]

    yield start
    for child in started:
        child.close(force=True)


def test_colour_only_on_a_terminal_that_wants_it(terminal, lakelet, lake):
    for arguments, status in [(["status", lake], 0), (["status", "typo"], 1)]:
        assert "\x1b[1" in terminal(*arguments).read()
        assert "\x1b" not in terminal(*arguments, NO_COLOR="1").read()
        assert "\x1b" not in terminal(*arguments, TERM="dumb").read()
        piped = lakelet(*arguments, status=status)
        assert "\x1b" not in piped.stdout + piped.stderr


def test_long_work_shows_progress_and_erases_it(terminal, lake):
    child = terminal("sql", lake, SLOW, NO_COLOR="1")
    child.expect(r"\r. running the SQL \(\d+ s\)")
    child.sendintr()
    child.expect(r"\r\x1b\[Kerror: cancelled")


def test_a_pipe_gets_no_progress(program, lake):
    with subprocess.Popen([program, "sql", lake, SLOW], stderr=subprocess.PIPE, text=True) as child:
        with pytest.raises(subprocess.TimeoutExpired):
            child.wait(2)
        child.terminate()
        assert child.stderr.read().startswith("error: cancelled")
    assert child.returncode == 143


def test_users_text_sends_no_control_code(terminal, lakelet, tmp_path):
    (tmp_path / f"{HOSTILE}.csv").write_text(f'"{HOSTILE}";n\n"{HOSTILE}";1\n', newline="")
    name = "title\u009b2J\u202e"
    for arguments in [
        ["load", "lake", name, f"{HOSTILE}.csv"],
        ["sql", "lake", f"CREATE MATERIALIZED VIEW v AS SELECT *, '{HOSTILE}' AS x FROM \"{name}\" WHERE x != n::TEXT"],
        *(["sql", "lake", "FROM v", "--format", form] for form in ["table", "csv", "json", "jsonl"]),
        ["sql", "lake", f"SELECT error('{HOSTILE}')"],
        ["status", "lake"],
        ["status", "lake", "--json"],
        ["log", "lake"],
        ["explain", "lake", "v"],
        ["report", "lake", "-o", "-"],
        [HOSTILE],
    ]:
        shown = terminal(*arguments, TERM="dumb").read().replace("\r\n", "\n")
        assert "title" in shown or arguments[2].startswith("CREATE"), arguments
        assert not set(shown) & set("\x1b\x07\u009b\r\u202e"), arguments
    assert "\x1b]0;title" in lakelet("sql", "lake", "FROM v", "--format", "csv").stdout


def answer(child, typed, expected):
    child.expect("lakelet> ")
    child.send(typed)
    child.expect(expected)


def test_the_prompt_edits_completes_and_remembers(terminal, lake, tmp_path):
    child = terminal("sql", lake, "--format", "csv")
    answer(child, "SELECT 'a;\nbé' || na\t AS x\nFROM t WHERE id = 1;\n", "béone")
    answer(child, "SELEC 1;\n", "error:")
    answer(child, "6 * 7;\x01SELECT \n", "\n42")
    answer(child, "BEGIN;\nDELETE FROM t;\nROLLBACK;\n", "done")
    answer(child, SLOW + ";\n", "running the SQL")
    child.sendintr()
    child.expect("cancelled")
    answer(child, "SELECT 'dropped\n", r"\.\.\. ")
    child.sendintr()
    answer(child, "SELECT sum(id) FROM t;\n", "\n201")
    child.expect("lakelet> ")
    child.sendeof()
    child.expect(pexpect.EOF)
    assert child.wait() == 0
    assert (tmp_path / "lakelet/history").stat().st_mode & 0o077 == 0
    answer(terminal("sql", lake, "--format", "csv"), "\x1b[A\n", "\n201")


@pytest.mark.parametrize(
    ("typed", "offers"),
    [
        ("re", ["report", "restore"]),
        ("run --w", ["--watch"]),
        ("load x --mode ''", ["append", "replace", "merge"]),
        ("load ''", []),
    ],
)
def test_bash_completes(lakelet, typed, offers):
    script = lakelet("completion", "bash").stdout
    script += (
        f'COMP_WORDS=(lakelet {typed}); COMP_CWORD=$((${{#COMP_WORDS[@]}} - 1)); _lakelet; echo "${{COMPREPLY[@]}}"'
    )
    assert subprocess.check_output(["bash", "-c", script], text=True).split() == offers
