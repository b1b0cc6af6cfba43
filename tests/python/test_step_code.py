"""Which edits of a file count as edits of one of its steps."""

from textwrap import dedent

import pytest

from lakelet._step_code import code_of

STEP = "\n@ll.step(writes=NAMES)\ndef own(run):\n    return X\n"


def counts(tmp_path, text):
    """Whether the step's code depends on the number that stands for `?`."""
    codes = set()
    for number in "12":
        source = "import lakelet as ll\nNAMES = []\n" + dedent(text).replace("?", number) + STEP
        (tmp_path / "m.py").write_text(source)
        codes.add(code_of(tmp_path, tmp_path / "m.py", source.count("\n") - 2))
    return len(codes) == 2


@pytest.mark.parametrize(
    "text",
    [
        "X = ?",
        "def f(): return Y\nY = ?\nX = f",
        "X = {}\nX['a'] = ?",
        "X = []\nfor one in range(?): X.append(one)",
        "def setup(n):\n    global X\n    X = n\nsetup(?)",
        "X = []\ndef rule(f): X.append(f)\n@rule\ndef first(): return ?",
        "@functools.singledispatch\ndef X(a): pass\n@X.register\ndef _(a: int): return ?",
    ],
)
def test_what_a_step_uses_counts(tmp_path, text):
    assert counts(tmp_path, text)


@pytest.mark.parametrize(
    "text",
    [
        "X = 0  # ?",
        "X = 0\nY = ?",
        "def X():\n    'Version ?.'",
        "X = 0\n@ll.step(reads=NAMES)\ndef other(run): return X + ?",
        "X = 0\n@functools.cache\ndef other(): return X + ?",
        "X = 0\nif __name__ == '__main__': print(X, ?)",
    ],
)
def test_nothing_else_does(tmp_path, text):
    assert not counts(tmp_path, text)
