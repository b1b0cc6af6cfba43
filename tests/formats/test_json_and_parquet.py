import json
from datetime import date
from decimal import Decimal

import pyarrow as pa
import pytest

from scratch_project import encode


def test_json_keeps_its_own_kinds_and_nesting(project):
    row = {"id": 1, "code": "7", "day": "2024-01-13", "big": 2**70, "who": {"tags": ["a"], "pets": [{"age": 1.5}]}}
    project.write("data/a.jsonl", [row, {"id": 2, "who": None}, {"who": {"pets": [None, {}]}, "id": 3}])
    project.run()
    assert project.types() == {
        "id": "BIGINT",
        "code": "VARCHAR",
        "day": "DATE",
        "big": "VARCHAR",
        "who": "STRUCT(tags VARCHAR[], pets STRUCT(age DOUBLE)[])",
    }
    assert project.rows("FROM t ORDER BY id") == [
        (1, "7", date(2024, 1, 13), str(2**70), row["who"]),
        (2, None, None, None, None),
        (3, None, None, None, {"tags": None, "pets": [None, {"age": None}]}),
    ]


@pytest.mark.parametrize("extension", ["json", "jsonl"])
def test_many_nested_rows_come_back(project, extension):
    rows = [
        {"id": n, "items": [{"name": '}\\"é' * (n % 7), "sizes": list(range(n % 4))}] * (n % 5)} for n in range(9000)
    ]
    project.write(f"data/a.{extension}", rows)
    project.run()
    assert project.rows("FROM t ORDER BY id") == [tuple(row.values()) for row in rows]


def test_a_later_file_adds_to_nested_types(project):
    project.write("data/a.jsonl", [{"who": {"name": "a"}, "tags": [], "more": {}}])
    project.run()
    project.write("data/b.jsonl", [{"who": {"age": 3}, "tags": [1], "more": {"x": True}}])
    project.run()
    assert project.types() == {
        "who": 'STRUCT("name" VARCHAR, age BIGINT)',
        "tags": "BIGINT[]",
        "more": "STRUCT(x BOOLEAN)",
    }
    project.write("data/c.jsonl", [{"tags": [2]}, {"who": {"age": "old"}}])
    project.fails("c.jsonl, line 2", '"old" in column who.age', 'who = "JSON"')
    project.configure('types = { who = "JSON" }')
    project.run()
    assert project.rows("SELECT who ->> 'age' FROM t ORDER BY ALL LIMIT 2") == [("3",), ("old",)]


def test_an_object_of_many_keys_stays_json_unless_given_a_type(project):
    counts = {f"k{n}": n for n in range(300)}
    project.write("data/a.jsonl", [{"counts": counts}])
    project.run()
    assert (project.types(), json.loads(project.rows()[0][0])) == ({"counts": "JSON"}, counts)
    project.configure('types = { counts = "MAP(VARCHAR, INTEGER)" }')
    project.run()
    assert project.rows("SELECT counts['k7'] FROM t") == [(7,)]


@pytest.mark.parametrize(
    ("text", "line", "cause"),
    [
        ('{"a": 1}\n{"a": 2,}\n{"a": 3}\n', 2, "not valid JSON"),
        ('{"a": 1}\n{"a": "cut', 2, "not valid JSON"),
        ('[\n{"a": 1},\n{"a": 2}', 3, "ends before its array"),
        ('[{"a": 1}\n{"a": 2}]', 2, "comma"),
        ('[{"a": 1}]\n[{"a": 2}]', 2, "goes on after"),
        ("[1, 2]", 1, "must be a JSON object"),
        ('{"a": 1}\n{"a": 1, "a": 2}', 2, "twice"),
        ('{"a": 1}\n{"a": 2}\n{"a": "3"}', 3, '"3" in column a'),
    ],
)
def test_bad_json_is_refused_at_its_line(project, text, line, cause):
    project.write("data/a.json", text)
    project.fails(f"a.json, line {line}", cause)


def test_parquet_keeps_its_types_and_widens_them(project):
    def table(number, price, note):
        return pa.table({"n": pa.array([1], number), "price": pa.array([Decimal("1.5")], price), "note": [note]})

    project.write("data/a.parquet", table(pa.int32(), pa.decimal128(5, 1), None))
    project.run()
    project.write("data/b.parquet", table(pa.int16(), pa.decimal128(4, 1), None))
    assert project.pull()["deleted"] == 0
    project.write("data/c.parquet", table(pa.int64(), pa.decimal128(5, 2), date(2024, 1, 1)))
    project.run()
    assert project.types() == {"n": "BIGINT", "price": "DECIMAL(6,2)", "note": "DATE"}
    assert project.rows("SELECT sum(n), sum(price), count(note) FROM t") == [(3, Decimal("4.5"), 1)]


def test_parquet_structs_are_matched_by_name(project):
    project.write("data/a.parquet", [{"s": {"a": 1, "b": 2}}])
    project.run()
    project.write("data/b.parquet", [{"s": {"b": 4, "a": 3}}])
    project.write("data/c.parquet", [{"s": {"b": 5, "c": [6]}}])
    project.run()
    assert project.rows("SELECT s.* FROM t ORDER BY s.b") == [(1, 2, None), (3, 4, None), (None, 5, [6])]


def test_parquet_files_that_disagree_need_a_type(project):
    project.write("data/a.parquet", [{"n": 1}])
    project.run()
    project.write("data/b.parquet", [{"n": "2"}, {"n": "1.6"}])
    project.fails("a.parquet", "b.parquet", "column n", "types")
    project.configure('types = { n = "BIGINT" }')
    project.fails("b.parquet", "1.6", "row 2")
    project.configure('types = { n = "DOUBLE" }')
    project.run()
    assert project.rows() == [(1,), (1.6,), (2,)]


def test_a_cut_parquet_file_is_refused(project):
    project.write("data/a.parquet", encode([{"n": 1}], "parquet")[:-20])
    project.fails("data/a.parquet cannot be read as Parquet")


def test_formats_mix_in_one_source(project):
    project.write("data/a.parquet", pa.table({"n": pa.array([1], pa.int32()), "s": ["x"]}))
    project.run()
    project.write("data/b.csv", "n,s\n2,007\n")
    project.write("data/c.json", [{"s": "z", "n": 3}])
    project.run()
    assert project.rows() == [(1, "x"), (2, "007"), (3, "z")]


def test_one_object_with_a_key_for_each_row_is_refused(project):
    project.write("data/a.jsonl", [{f"row{n}": n for n in range(10_001)}])
    project.fails("a.jsonl, line 1", "over 10,000 different keys")
