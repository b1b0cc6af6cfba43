"""Random dicts and frames come out of every door as they went in, or are refused by their column."""

import math
from datetime import date, datetime, time, timedelta, timezone
from decimal import Decimal
from fractions import Fraction
from random import Random
from uuid import UUID

import numpy as np
import pandas as pd
import pytest

import lakelet as ll
from harness import doors
from harness.repetition import first_few

SEEDS = first_few(range(150), 6)


def offset(random):
    return timezone(timedelta(hours=random.choice([0, 0, 3, -8])))


MAKERS = [
    lambda random: random.random() < 0.5,
    lambda random: random.randrange(-9, 9) * random.choice([1, 1000, 2**40]),
    lambda random: np.int16(random.randrange(99)),
    lambda random: random.random() * random.choice([1, 1e9]),
    lambda random: Decimal(random.randrange(10**6)).scaleb(-random.randrange(6)),
    lambda random: random.choice(["007", "", "é", "1.50", "a" * 20]),
    lambda random: random.randbytes(3),
    lambda random: UUID(int=random.getrandbits(128)),
    lambda random: date(2024, 1, 1) + timedelta(days=random.randrange(999)),
    lambda random: datetime(2024, 1, 1) + timedelta(microseconds=random.randrange(10**12)),
    lambda random: datetime(2024, 1, 1, random.randrange(24), tzinfo=offset(random)),
    lambda random: time(random.randrange(24), 5),
    lambda random: timedelta(microseconds=random.randrange(10**12)),
]


def random_maker(random, depth):
    """Gives a function that makes values of one nested type, many of them empty or missing."""
    shape = random.choice(["list", "dict"]) if depth else "scalar"
    scalar = random.choice(MAKERS)
    inner = {name: random_maker(random, random.randrange(depth)) for name in "ab"} if depth else {}

    def make():
        if random.random() < 0.3:
            return random.choice([None, None, pd.NA, pd.NaT])
        if shape == "list":
            return [inner["a"]() for _ in range(random.randrange(3))]
        return {name: each() for name, each in inner.items()} if depth else scalar(random)

    return make


def meaning(value):
    if isinstance(value, dict):
        return {name: meaning(each) for name, each in value.items()}
    if isinstance(value, list):
        return list(map(meaning, value))
    return None if value is pd.NA or value is pd.NaT else value


@pytest.mark.parametrize("seed", SEEDS)
@pytest.mark.parametrize("as_frame", [False, True], ids=["dicts", "frame"])
@pytest.mark.parametrize("door", doors.IN_MEMORY)
def test_the_same_values_come_back(lake, tmp_path, door, as_frame, seed):
    random = Random(f"{door.__name__} {seed}")
    makers = {f"c{number}": random_maker(random, number % 3) for number in range(6)}
    rows = [{"id": n} | {name: make() for name, make in makers.items()} for n in range(random.choice([2, 4, 60]))]
    data = pd.DataFrame(rows, dtype=object) if as_frame else rows
    assert door(lake, data, tmp_path) == meaning(rows)


NUMBERS = [
    0,
    7,
    -1,
    2**24 + 1,
    2**53 + 1,
    2**63,
    10**30,
    7.0,
    0.1,
    1.5,
    1 / 3,
    1e22,
    1e-7,
    Decimal("12345678901234567.89"),
]
NUMBER_TYPES = ["TINYINT", "UBIGINT", "HUGEINT", "FLOAT", "DOUBLE", "DECIMAL(9, 2)", "DECIMAL(38, 7)", "VARCHAR"]


def readings(number):
    """A float stands for its exact value, and for the digits that it prints as."""
    return {Fraction(number), Fraction(str(number))} if isinstance(number, float) else {Fraction(number)}


@pytest.mark.parametrize("seed", SEEDS)
def test_mixed_numbers_keep_their_values_in_any_column_or_are_refused(lake, seed):
    random = Random(seed)
    lake.create_table("t", schema={"id": "INTEGER"} | {f"c{n}": kind for n, kind in enumerate(NUMBER_TYPES)})
    accepted = 0
    for n in [*range(len(NUMBER_TYPES))] * 6:
        numbers = random.choices(NUMBERS, k=2)
        values = [random.choice([number, number, str(number)]) for number in numbers]
        rows = [{"id": id_, f"c{n}": value} for id_, value in enumerate(values)]
        try:
            draft = lake.table("t").append(random.choice([list, lambda rows: pd.DataFrame(rows, dtype=object)])(rows))
        except ll.InvalidInputError as error:
            assert f"c{n}" in str(error)
            continue
        accepted += 1
        stored = lake.sql(f"SELECT c{n} AS v, c{n}::VARCHAR AS text FROM d ORDER BY id", tables={"d": draft}).records()
        for number, row in zip(numbers, stored, strict=True):
            assert not isinstance(row["v"], float) or math.isfinite(row["v"])
            assert readings(number) & {Fraction(row["v"]), Fraction(row["text"])}, (values, NUMBER_TYPES[n])
    assert accepted > 0
