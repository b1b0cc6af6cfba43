"""The benchmark's modules import each other by name, as scripts in one folder do."""

import sys
from pathlib import Path

import pytest

sys.path.append(str(Path(__file__).resolve().parents[2] / "bench"))


@pytest.fixture
def skewed_baseline(monkeypatch):
    """Makes DuckDB answer a slightly different query from Lakelet's."""
    import baseline

    def skew(old, new):
        answer = baseline.answer
        monkeypatch.setattr(baseline, "answer", lambda connection, query: answer(connection, query.replace(old, new)))

    return skew
