"""Runs the Python and SQL examples of the manual. A comment after `print` is what it prints; `...` is any text."""

import re
from pathlib import Path

import pytest

ROOT = Path(__file__).resolve().parents[1]
EXAMPLE = re.compile(r"^```(python|sql)\n(.*?)^```$", re.MULTILINE | re.DOTALL)


@pytest.mark.parametrize("page", ["README.md", "docs/tables.md", "docs/views.md"])
def test_the_examples_print_what_the_page_shows(page, tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    names, shown = {}, []
    for language, text in EXAMPLE.findall((ROOT / page).read_text()):
        if language == "sql":
            names["lake"].sql(text)
        else:
            exec(text, names)
            shown += re.findall(r"^print\(.*\)  # (.*)$", text, re.MULTILINE)
    assert shown
    for line, expected in zip(capsys.readouterr().out.splitlines(), shown, strict=True):
        assert re.fullmatch(".*".join(map(re.escape, expected.split("..."))), line)
