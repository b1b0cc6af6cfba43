"""Random nested Arrow data, sliced and chunked at random, comes out of every door as it went in."""

from random import Random

import polars as pl
import pyarrow as pa
import pytest

from harness import doors
from harness.generators.random_arrow import PLAIN_LAYOUTS, SCALARS, RandomArrow
from harness.repetition import first_few

SEEDS = first_few(range(150), 6)

# What the other libraries can carry.
FILE_SCALARS = [(kind, make) for kind, make in SCALARS if kind not in (pa.date64(), pa.string_view(), pa.binary_view())]
TABLE_FORMAT_TYPES = ["bool", "int32", "int64", "float", "double", "string", "binary", "date32[day]", "timestamp[us]"]
TABLE_FORMAT_SCALARS = [
    (kind, make) for kind, make in SCALARS if str(kind) in (*TABLE_FORMAT_TYPES, "decimal128(20, 2)")
]
JSON_TYPES = ["bool", "int64", "double", "string", "date32[day]", "timestamp[us]"]
CARRIED = {
    doors.load_json: (["struct", "list"], [(kind, make) for kind, make in SCALARS if str(kind) in JSON_TYPES]),
    doors.load_parquet: (["struct", "list", "large list", "map"], FILE_SCALARS),
    doors.append_files: (["struct", "list", "large list", "map"], FILE_SCALARS),
    doors.delta: (["struct", "list", "map"], TABLE_FORMAT_SCALARS),
    doors.iceberg: (["struct", "list"], TABLE_FORMAT_SCALARS),
}


def random_table(seed, *limits):
    random = Random(seed)
    return RandomArrow(random, *limits).table(random.choice([2, 40, 2500]))


@pytest.mark.parametrize("seed", SEEDS)
@pytest.mark.parametrize("door", [*doors.IN_MEMORY, *CARRIED])
def test_the_same_values_come_back(lake, tmp_path, door, seed):
    table, records = random_table(f"{door.__name__} {seed}", *CARRIED.get(door, ()))
    assert door(lake, table, tmp_path) == records


@pytest.mark.parametrize("seed", SEEDS)
def test_the_same_values_come_back_by_way_of_polars(lake, tmp_path, seed):
    table, _ = random_table(seed, [layout for layout in PLAIN_LAYOUTS if layout != "map"], TABLE_FORMAT_SCALARS)
    frame = pl.from_arrow(table)[1:]
    assert doors.create_table(lake, frame, tmp_path) == frame.to_dicts()
