"""Where a JSON file has its rows, and keys and arrays that fit no plain table."""

import json

import pytest

from scratch_project import ScratchProject


@pytest.mark.parametrize(
    ("records", "text"),
    [
        ("", '{"id": 1}\nnull\n{"id": 2}\nnull'),
        ("", '[null, {"id": 1}, {"id": 2}]'),
        ("", '[[{"id": 1}], [], {"id": 2}]'),
        (
            "data.items",
            '{"n": 2, "a": ["]", {}], "s": "}\\"", "data": {"items": [{"id": 1}, {"id": 2}], "b": true}, "z": 0}',
        ),
        ("items", '{"items": [{"id": 1}]}\n{"items": []}\n{"items": [{"id": 2}]}\n'),
        ("pages.items", '[{"pages": [{"items": [{"id": 1}]}, {"items": [{"id": 2}]}]}]'),
        ("odata.value", '{"odata.count": 2, "odata.value": [{"id": 1}, {"id": 2}]}'),
        ("payload", '{"payload": {"id": 1}}\n{"payload": {"id": 2}}\n'),
    ],
)
def test_layouts_of_the_same_rows(project: ScratchProject, records: str, text: str) -> None:
    project.configure(f'records = "{records}"' if records else "")
    project.write("data/a.json", text)
    project.run()
    assert project.rows() == [(1,), (2,)]


def test_rows_that_are_null_are_counted(project: ScratchProject) -> None:
    project.write("data/a.jsonl", '{"id": 1}\nnull\nnull\n')
    assert project.pull()["notices"] == ["data/a.jsonl: skipped 2 rows that are null"]


def test_a_large_envelope_is_one_row_until_records_is_set(project: ScratchProject) -> None:
    items = [{"id": n} for n in range(40_000)]
    project.write("data/a.json", json.dumps({"links": [{"to": "x" * 600_000}], "data": {"items": items}}, indent=1))
    source = project.pull()
    assert (source["inserted"], 'records = "data.items"' in source["notices"][0]) == (1, True)
    project.configure('records = "data.items"')
    project.run()
    assert project.rows() == [(n,) for n in range(40_000)]


@pytest.mark.parametrize(
    ("text", "line", "cause"),
    [
        ('{"error": "quota",\n"code": 429}', 2, '"error", "code"'),
        ('{"items":\n"none"}', 2, "must be a JSON object"),
        ('{"items": [{"id": 1}],\n"next": 1', 2, "ends before its object"),
        ('{"items": [{"id": 1}]\n"next": 1}', 2, "comma"),
        ('{"next": [1,,],\n"items": []}', 1, "not valid JSON"),
        ("{items: []}", 1, "key in quotes"),
        ('{"items":', 1, "a value"),
        ('{"items": [\n{"id": 1},\n{"id": 1},\n{"id": "x"}]}', 4, '"x" in column id'),
        ("[" * 100_000, 1, "must be a JSON object"),
    ],
    ids=range(9),
)
def test_a_bad_envelope_is_refused_at_its_line(project: ScratchProject, text: str, line: int, cause: str) -> None:
    project.configure('records = "items"')
    project.write("data/a.json", text)
    project.fails(f"a.json, line {line}", cause)


def test_keys_that_differ_in_case_are_apart_if_an_object_has_both(project: ScratchProject) -> None:
    project.write(
        "data/a.jsonl",
        [{"id": 1, "e": "trade", "k": {"t": 1, "T": 2}}, {"ID": 2, "E": 17, "e": "x"}, {"id": 3, "E": 18}],
    )
    project.run()
    assert list(project.types()) == ["id", "e", "k", "E_2"]
    project.write("data/b.jsonl", [{"Id": 4, "E": 19, "K": {"T": 3}}])
    project.write("data/c.jsonl", [{"id": 5, "E": 20, "e": "y", "k": {"T": 5, "t": 4}}])
    assert project.pull()["deleted"] == 0
    assert project.rows() == [
        (1, "trade", {"t": 1, "T_2": 2}, None),
        (2, "x", None, 17),
        (3, None, None, 18),
        (4, None, {"t": None, "T_2": 3}, 19),
        (5, "y", {"t": 4, "T_2": 5}, 20),
    ]


def test_keys_are_told_apart_within_keys_that_are_one(project: ScratchProject) -> None:
    project.write("data/a.jsonl", [{"": 1, "o": [{"a": 1}]}, {"": 2, "O": [{"A": 2, "a": 3}]}])
    project.run()
    assert project.rows("SELECT column1, o FROM t ORDER BY 1") == [
        (1, [{"a": 1, "A_2": None}]),
        (2, [{"a": 3, "A_2": 2}]),
    ]


@pytest.mark.parametrize("is_later", [False, True])
@pytest.mark.parametrize(
    ("usual", "odd"),
    [([[[0.5, 1]]], [[[[0.5, 1]]]]), ([[1, 2]], [1, 2]), ([1], [1, [2, [3]]]), (["a", "b"], "a"), (1, [1])],
)
def test_arrays_of_mixed_depth_stay_json(project: ScratchProject, usual: object, odd: object, is_later: bool) -> None:
    rows = [{"id": n, "shape": {"kind": "k", "at": value}} for n, value in enumerate([usual, usual, usual, odd])]
    project.write("data/a.json", rows[:3] if is_later else rows)
    project.run()
    project.write("data/b.json", rows[3:] if is_later else [])
    project.run()
    assert project.types()["shape"] == 'STRUCT(kind VARCHAR, "at" JSON)'
    assert [json.loads(text) for (text,) in project.rows("SELECT shape.at FROM t ORDER BY id")] == [usual] * 3 + [odd]


def test_an_object_among_other_values_stays_json(project: ScratchProject) -> None:
    authors = [{"name": "Ana"}, {"name": "Bo"}, "Cy"]
    project.write("data/a.json", [{"id": n, "author": author} for n, author in enumerate(authors)])
    project.run()
    assert [json.loads(text) for _, text in project.rows()] == authors


@pytest.mark.parametrize(
    ("kind", "good", "bad", "blamed"),
    [
        ("MAP(VARCHAR, INTEGER)", {"a": 1, "b": None}, {"a": 1.6}, "1.6"),
        ("MAP(INTEGER, INTEGER)", {1: 2}, {"1": 1, "1.0": 2}, "twice"),
        ("INTEGER[2]", [1, 2], [1, 2.5], "2.5"),
        ("INTEGER[2]", [1, 2], [1, 2, 3], "[1,2,3]"),
    ],
)
def test_a_declared_map_or_array_rounds_nothing(
    project: ScratchProject, kind: str, good: object, bad: object, blamed: str
) -> None:
    project.configure(f'types.x = "{kind}"')
    project.write("data/a.jsonl", [{"x": good}])
    project.run()
    assert json.loads(project.rows("SELECT x::JSON FROM t")[0][0]) == json.loads(json.dumps(good))
    project.write("data/b.jsonl", [{"x": bad}])
    project.fails("b.jsonl, line 1", blamed)


@pytest.mark.parametrize("failure", ['{"data": null, "errors": ["timeout"]}', '{"data": {"items": null}}'])
def test_null_in_place_of_the_rows_deletes_none(project, failure):
    project.configure('records = "data.items"')
    project.write("data/a.json", '{"data": {"items": [{"id": 1}]}}')
    project.run()
    project.write("data/a.json", failure)
    project.fails("null", "data.items")
    assert project.rows() == [(1,)]
