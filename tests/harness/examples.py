"""Runs the Python and SQL examples of a page. A comment after `print` is what it prints; `...` is any text."""

import re
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
# A block under a file's name is that file, and no example.
EXAMPLE = re.compile(r"(?<!\w`\n\n)^```(python|sql)\n(.*?)^```$", re.MULTILINE | re.DOTALL)


def run_examples(page, capsys):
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
