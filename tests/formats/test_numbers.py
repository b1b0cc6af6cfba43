"""Numbers keep their digits, and a decimal mark is read from evidence."""

import itertools
import random
import struct
from decimal import Decimal
from math import isfinite

import pyarrow as pa
import pytest

from scratch_project import ScratchProject


def write_column(project: ScratchProject, name: str, *values: str) -> None:
    if name.endswith(".jsonl"):
        project.write(f"data/{name}", "".join(f'{{"id": {n}, "x": {value}}}\n' for n, value in enumerate(values)))
    else:
        project.write(f"data/{name}", "id\tx\n" + "".join(f"{n}\t{value}\n" for n, value in enumerate(values)))


def stored(project: ScratchProject) -> list[object]:
    return [value for (value,) in project.rows("SELECT x FROM t ORDER BY _file, id")]


@pytest.mark.parametrize("name", ["a.tsv", "a.jsonl"])
@pytest.mark.parametrize(
    ("values", "kind"),
    [
        (["12345678901234567.89", "-1"], "DECIMAL(38,2)"),
        (["0.5", "9007199254740993"], "DECIMAL(38,1)"),
        (["0.5", "123456789012345678901234567890"], "DECIMAL(38,1)"),
        (["0.12345678901234567890", "1.5e3", "25e-4"], "DECIMAL(38,20)"),
        (["1." + "3" * 38], "VARCHAR"),
        (["1e999", "1.5"], "VARCHAR"),
        (["1e-999", "1.5"], "VARCHAR"),
        (["12345678901234567.89", "NaN"], "VARCHAR"),
    ],
)
def test_digits_that_a_double_would_lose(project: ScratchProject, name: str, values: list[str], kind: str) -> None:
    write_column(project, name, *values)
    assert "more digits than a DOUBLE keeps" in project.pull()["notices"][0]
    assert project.types()["x"] == kind
    assert stored(project) == (values if kind == "VARCHAR" else [Decimal(value) for value in values])


def test_whatever_a_program_printed_from_doubles_stays_double(project: ScratchProject) -> None:
    chance = random.Random(1)
    numbers = [chance.random() * 10 ** chance.randint(-12, 15) for _ in range(3000)] + [
        2.0**n for n in range(-1074, 1024)
    ]
    numbers += filter(isfinite, struct.unpack("3000d", chance.randbytes(24_000)))
    write_column(project, "a.tsv", *(text for one in numbers for text in (repr(one), f"{one:.17g}", f"{one:.18e}")))
    project.run()
    assert project.types()["x"] == "DOUBLE"
    assert stored(project) == [one for one in numbers for _ in range(3)]


def test_random_digits_make_a_double_only_if_it_gives_them_back(project: ScratchProject) -> None:
    chance = random.Random(2)
    values = [
        Decimal(chance.randrange(10**14, 10 ** chance.randint(16, 18)) * 10 + 7).scaleb(-chance.randint(1, 20))
        for _ in range(600)
    ]
    project.write("data/a.csv", [{f"c{n}": f"{value:f}" for n, value in enumerate(values)}])
    project.run()
    kept = [Decimal(f"{float(value):.{len(value.as_tuple().digits) - 1}e}") == value for value in values]
    assert 20 < sum(kept) < 580
    assert project.rows() == [
        tuple(float(value) if is_kept else value for value, is_kept in zip(values, kept, strict=True))
    ]


def test_a_source_widens_for_more_digits_and_then_has_room(project: ScratchProject) -> None:
    values = ["0.1", "12345678901234567.89", "123456789012345678901234.5", "0.0625"]
    kinds = []
    for number, value in enumerate(values):
        write_column(project, f"{number}.tsv", value)
        project.run()
        kinds.append(project.types()["x"])
    assert kinds == ["DOUBLE", "DECIMAL(38,2)", "DECIMAL(38,2)", "DECIMAL(38,4)"]
    assert stored(project) == [Decimal(value) for value in values]


def test_text_beside_a_decimal_of_parquet_stays_decimal(project: ScratchProject) -> None:
    project.write("data/a.parquet", pa.table({"id": [0], "x": [Decimal("12345678901234567.89")]}))
    write_column(project, "b.tsv", "0.0625")
    project.run()
    assert stored(project) == [Decimal("12345678901234567.89"), Decimal("0.0625")]


@pytest.mark.parametrize(
    ("kind", "good", "bad"),
    [
        ("DOUBLE", "0.30000000000000004", "12345678901234567.89"),
        ("DOUBLE", "9007199254740992", "9007199254740993"),
        ("FLOAT", "16777216", "16777217"),
        ("FLOAT", "0.25", "1e39"),
        ("UTINYINT", "2.55e2", "-1"),
        ("HUGEINT", str(-(2**127) + 1), str(2**127)),
        ("UBIGINT", str(2**64 - 1), str(2**64)),
        ("DECIMAL(4,2)", "-99.990", "100"),
        ("DECIMAL(4,2)", "1200e-4", "1e-3"),
    ],
)
def test_a_declared_type_rounds_nothing(project: ScratchProject, kind: str, good: str, bad: str) -> None:
    project.configure(f'types.x = "{kind}"')
    write_column(project, "a.tsv", good)
    project.run()
    assert Decimal(project.rows("SELECT x::VARCHAR FROM t")[0][0]) == Decimal(good)
    write_column(project, "b.tsv", bad)
    project.fails("b.tsv, line 2", f'"{bad}" in column x')


@pytest.mark.parametrize("is_pulled_each_time", [False, True])
@pytest.mark.parametrize(
    "files",
    [
        *itertools.permutations([("2.345", 2345), ("1.234,50", 1234.5)]),
        *itertools.permutations([("2.345", 2.345), ("1,234.50", 1234.5)]),
        *itertools.permutations([("1,5", 1.5), ("1.5", 1.5)]),
    ],
)
def test_a_file_without_evidence_follows_the_others_in_any_order(
    project: ScratchProject, files: list[tuple[str, float]], is_pulled_each_time: bool
) -> None:
    for number, (text, _) in enumerate(files):
        write_column(project, f"{number}.tsv", text)
        if is_pulled_each_time:
            project.run()
    project.run()
    assert stored(project) == [value for _, value in files]


@pytest.mark.parametrize(("other", "value"), [("0,5", 2.345), ("0.5", 2345)])
def test_a_comma_waits_for_a_later_file(project: ScratchProject, other: str, value: float) -> None:
    write_column(project, "a.tsv", "2,345")
    project.fails('"2,345" in column x', "decimal")
    write_column(project, "b.tsv", other)
    project.run()
    assert stored(project) == [value, 0.5]


@pytest.mark.parametrize("texts", list(itertools.permutations(["2.345", "1,5", "1.5"])))
def test_files_that_disagree_settle_nothing(project: ScratchProject, texts: list[str]) -> None:
    for number, text in enumerate(texts):
        if number == 2:
            project.run()
        write_column(project, f"{number}.tsv", text)
    project.fails(f"{texts.index('2.345')}.tsv, line 2", '"2.345" in column x', "both decimal marks")
    write_column(project, f"{texts.index('1.5')}.tsv", "1,5")
    project.run()
    assert sorted(project.rows("SELECT x FROM t")) == [(1.5,), (1.5,), (2345,)]


def test_a_dump_follows_the_one_that_it_replaces(project: ScratchProject) -> None:
    for text, value in [("1.234,50", 1234.5), ("2.345", 2345), ("0.5", 0.5), ("2.345", 2.345)]:
        write_column(project, "dump.tsv", text)
        project.run()
        assert stored(project) == [value]


def test_a_total_is_judged_with_the_mark_of_a_later_file(project: ScratchProject) -> None:
    project.write("data/a.tsv", "id\tx\na\t1.234\nb\t500\nTotal\t1.734\n")
    project.write("data/b.tsv", "id\tx\nc\t0,5\n")
    project.run()
    assert stored(project) == [1234, 500, 0.5]


def test_a_decimal_point_in_a_csv_file_makes_its_commas_thousands(project: ScratchProject) -> None:
    project.write("data/a.csv", 'share,people\n0.5,"1,234"\n')
    project.run()
    assert project.rows() == [(0.5, 1234)]
