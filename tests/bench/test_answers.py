"""What the benchmarks count as the same answer."""

import pyarrow as pa
import pytest
from answers import describe_difference

EXPECTED = pa.table({"mean": [0.3, 0.3, None], "name": ["a", "b", None]})


def test_order_and_the_rounding_of_doubles_do_not_matter():
    assert describe_difference(pa.table({"mean": [None, 0.3, 0.1 + 0.2], "name": [None, "b", "a"]}), EXPECTED) is None


@pytest.mark.parametrize(
    ("actual", "phrase"),
    [
        (EXPECTED.slice(1), "has 2 rows, not 3"),
        (EXPECTED.take([0, 0, 2]), "has the row (0.3, 'a'), not (0.3, 'b')"),
        (pa.table({"mean": [0.3, 0.3001, None], "name": EXPECTED["name"]}), "has the row (0.3001, 'b')"),
        (EXPECTED.rename_columns(["avg", "name"]), "has the columns ['avg double'"),
        (pa.table({"mean": [0, 0, None], "name": EXPECTED["name"]}), "has the columns ['mean int64'"),
    ],
)
def test_a_difference_is_described(actual, phrase):
    assert phrase in describe_difference(actual, EXPECTED)
