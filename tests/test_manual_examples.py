"""Runs the Python and SQL examples of the manual. A comment after `print` is what it prints; `...` is any text."""

import re
from pathlib import Path

import pytest

ROOT = Path(__file__).resolve().parents[1]
# A block under a file's name is that file, and no example.
EXAMPLE = re.compile(r"(?<!\w`\n\n)^```(python|sql)\n(.*?)^```$", re.MULTILINE | re.DOTALL)


PAGES = ["tables", "views", "steps", "sources-and-sinks", "delta", "iceberg", "s3"]


@pytest.mark.parametrize("page", ["README.md", *(f"docs/{name}.md" for name in PAGES)])
def test_the_examples_print_what_the_page_shows(page, tmp_path, monkeypatch, capsys, s3):
    s3.files.create_dir("shop")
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
