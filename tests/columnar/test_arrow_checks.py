"""Arrow values that a table could not give back are refused, at any depth."""

import numpy as np
import pyarrow as pa
import pytest

import lakelet as ll

NESTINGS = {
    "plain": lambda values: values,
    "struct": lambda values: pa.StructArray.from_arrays([pa.array(range(len(values))), values], ["a", "b"]),
    "list": lambda values: pa.ListArray.from_arrays(list(range(len(values) + 1)), values),
    "large list": lambda values: pa.LargeListArray.from_arrays(list(range(len(values) + 1)), values),
    "array": lambda values: pa.FixedSizeListArray.from_arrays(values, 1),
    "map": lambda values: pa.MapArray.from_arrays(list(range(len(values) + 1)), pa.array(range(len(values))), values),
}

# The first and the last value of each are bad.
VALUES = {
    "timestamp": (pa.array([1, 2000, None, 3001], pa.timestamp("ns", "UTC")), "nanoseconds"),
    "duration": (pa.array([1, -2000, None, -3001], pa.duration("ns")), "nanoseconds"),
    "interval": (pa.array([(0, 0, 1), (1, 1, 2000), None, (0, 0, 1)], pa.month_day_nano_interval()), "nanoseconds"),
    "text": (pa.array([b"\xff", "é".encode(), None, b"caf\xe9"]).view(pa.string()), "text that is not UTF-8"),
}


@pytest.mark.parametrize("nesting", NESTINGS)
@pytest.mark.parametrize("kind", VALUES)
def test_a_value_that_would_be_lost(lake, kind, nesting):
    values, problem = VALUES[kind]
    column = NESTINGS[nesting](values)
    lake.create_table("t", pa.table({"x": column[1:3]}))
    with pytest.raises(ll.InvalidInputError, match=rf"column x \(row 3\) has {problem}"):
        lake.append("t", pa.table({"x": column[1:]}))
    assert lake.table("t").row_count() == 2


def test_a_timestamp_without_a_zone_keeps_its_nanoseconds(lake):
    data = pa.table({"x": pa.array([3001], pa.timestamp("ns"))})
    assert lake.create_table("t", data).to_arrow() == data


def test_an_unknown_type_names_its_column(lake):
    with pytest.raises(ll.UnsupportedError, match="column half"):
        lake.create_table("t", pa.table({"half": np.array([1.5], "float16")}))
