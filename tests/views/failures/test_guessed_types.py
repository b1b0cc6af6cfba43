"""A file source's guess about a column's type reaches the hint of the error that it causes."""

import pytest

import lakelet as ll

# So many words among the numbers make a column text. Fewer are refused as mistakes.
ROWS = "id,days,fee,note\n" + "".join(
    f"{n},{'two' if n in (2, 4, 6) else n},{'free' if n in (1, 3, 5) else n + 0.5},\n" for n in range(1, 10)
)
DAYS = (
    'the type of t.days was guessed: data/a.csv, line 3: "two" in column days makes it text; '
    'to choose, set types = { days = "BIGINT" } in [sources.t]'
)


def hint_of(project, query):
    project.write("models/m.sql", query)
    outcome = project.attempt()
    assert outcome.returncode == 1
    return outcome.stderr.partition("hint:")[2].strip()


@pytest.mark.parametrize("is_pulled", [False, True])
@pytest.mark.parametrize(
    "query",
    [
        "SELECT sum(days) FROM t",
        "SELECT upper(fee) FROM t WHERE days > 3",
        "WITH c AS (SELECT days AS d FROM t) SELECT d + 1 FROM (FROM c)",
        "SELECT days::INT, fee FROM t",
        "SELECT sum(span) FROM renamed",
        "SELECT span::INT FROM renamed",
    ],
)
def test_the_hint_has_the_guess_that_is_to_blame_and_no_other(project, is_pulled, query):
    project.write("data/a.csv", ROWS)
    project.write("models/staged.sql", "FROM t")
    project.write("models/renamed.sql", "SELECT id, max(days) AS span, max(fee) AS fee FROM staged GROUP BY id")
    if is_pulled:
        project.run()
    hint = hint_of(project, query)
    assert hint.endswith(DAYS)
    assert hint.count("guessed") == 1


def test_each_guess_that_stands_in_the_way_is_told(project):
    project.write("data/a.csv", ROWS)
    hint = hint_of(project, "SELECT sum(days), sum(fee) FROM t")
    assert DAYS in hint
    assert '{ fee = "DOUBLE" }' in hint


@pytest.mark.parametrize(
    "query",
    ["SELECT days, missing FROM t", "SELECT sum(id::TEXT), days FROM t", "SELECT ('x' || id)::INT, days FROM t"],
)
def test_an_error_with_another_cause_has_no_guess(project, query):
    project.write("data/a.csv", ROWS)
    assert "guessed" not in hint_of(project, query)


def test_a_column_without_values_is_a_guess_until_it_has_one(project):
    project.write("data/a.csv", ROWS)
    project.run()
    assert "column note has no value that shows its type" in hint_of(project, "SELECT sum(note) FROM t")
    project.write("data/b.csv", "id,days,fee,note\n10,1,1,words\n")
    assert "guessed" not in hint_of(project, "SELECT sum(note) FROM t")


def test_a_guess_outlasts_other_changes_and_ends_with_a_declared_type(project):
    project.write("data/a.csv", ROWS)
    project.run()
    project.write("data/b.csv", "id,days,fee,note,more\n10,1,1,,1\n")
    project.run()
    assert hint_of(project, "SELECT sum(days) FROM t").endswith(DAYS)
    project.configure('types = { days = "VARCHAR" }')
    assert "guessed" not in hint_of(project, "SELECT sum(days) FROM t")


def test_a_number_with_a_unit_is_a_guess(project):
    project.write("data/a.jsonl", [{"id": n, "loan": {"days": None}} for n in range(3)] + [{"id": 3, "size": "12 kg"}])
    assert '"12 kg" in column size' in hint_of(project, "SELECT loan.days, sum(size) FROM t GROUP BY ALL")


def test_a_source_that_a_program_added_gets_a_hint_in_its_terms(lake, tmp_path):
    (tmp_path / "a.csv").write_text(ROWS)
    lake.add_source("t", ll.FileSource(tmp_path / "a.csv"))
    with pytest.raises(ll.InvalidInputError) as caught:
        lake.create_view("v", "SELECT sum(days) FROM t")
    assert caught.value.hint.endswith('set types = {"days": "BIGINT"} in the FileSource')
