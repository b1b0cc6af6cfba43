"""Divides the repetitions of a test between `make test` and `make test-long`."""

import pytest


def first_few(values, count):
    """Gives the parameters for a test, of which all but the first `count` are marked `long`."""
    return [
        value if place < count else pytest.param(value, marks=pytest.mark.long) for place, value in enumerate(values)
    ]
