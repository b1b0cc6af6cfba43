"""lakelet.toml: nothing in it is ignored, and every error names its line."""

import pytest

import lakelet as ll
from scratch_project import run_command

SOURCE = '[sources.t]\npath = "data"\n'


@pytest.fixture(autouse=True)
def files(project):
    project.write("data/a.csv", "id,n\n1,2\n")
    project.write("models/total.sql", "SELECT sum(n) AS total FROM t")


@pytest.mark.parametrize(
    ("text", "line", "phrase"),
    [
        ("[sources.t]\npath = data\n", 2, "quotes"),
        (SOURCE + 'path = "other"', 3, "path"),
        ('\nlaek = "x"\n' + SOURCE, 2, "did you mean lake?"),
        ('[source.t]\npath = "data"', 1, "did you mean sources?"),
        ("lake = 3\n" + SOURCE, 1, "lake must be text"),
        ('lake = ""\n' + SOURCE, 1, "lake is empty"),
        ('lake = "."\n' + SOURCE, 1, "own folder"),
        ('[sources]\npath = "data"', 2, "[sources.NAME]"),
        ('[[sources]]\npath = "data"', 1, "must be a table"),
        ('\n[sources.t]\npk = ["id"]', 2, "has no path"),
        ('[sources."a.b.c"]\npath = "data"', 1, "cannot be the name"),
        (SOURCE + 'null_value = ["NA"]', 3, "did you mean null_values?"),
        (SOURCE + "zzz = 1", 3, "the settings in [sources.t] are path"),
        (SOURCE + "pk = [1]", 3, "a list of texts"),
        (SOURCE + 'pk = ["id", "ID"]', 3, "twice"),
        (SOURCE + 'pk = ["key"]', 3, "its columns are id, n"),
        (SOURCE + 'format = "xml"', 3, '"parquet"'),
        (SOURCE + 'on_remove = "never"', 3, '"keep"'),
        (SOURCE + 'header = "yes"', 3, "true or false"),
        (SOURCE + "skip_lines = -1", 3, "whole number"),
        (SOURCE + "delimiter = '\\t'", 3, "one ASCII character"),
        (SOURCE + 'date_format = "DD/MM/YYYY"', 3, "%d/%m/%Y"),
        (SOURCE + '[sources.t.types]\nid = "INT"\nn = "NUMBR"', 5, "is not a type"),
        (SOURCE + 'types = { m = "INT" }', 3, "the column m"),
        (SOURCE + 'encoding = "ansi"', 3, "windows-1251"),
        (SOURCE + 'decimal = "comma"', 3, 'use "." or ","'),
        (SOURCE + "skip_foter = 1", 3, "did you mean skip_footer?"),
        (SOURCE + 'mode = "upsert"', 3, "needs a key"),
        (SOURCE + '[views.totl]\nrefresh = "full"', 3, "did you mean total?"),
        (SOURCE + '[views.total]\nrefresh = "often"', 4, '"incremental"'),
        (SOURCE + "[views.total]\nshards = 4", 4, "shards needs shard_by"),
    ],
)
def test_a_bad_setting_is_named_with_its_line(project, text, line, phrase):
    project.write("lakelet.toml", text)
    project.fails(f"lakelet.toml, line {line}:", phrase)


def test_windows_line_ends_and_a_byte_order_mark(project):
    project.write("lakelet.toml", "\ufeff" + SOURCE.replace("\n", "\r\n"))
    project.run()
    assert project.rows("FROM total") == [(2,)]


def test_settings_under_a_nearly_right_name_are_not_passed_over(project):
    project.rename("lakelet.toml", "Lakelet.TOML")
    project.fails("Lakelet.TOML", "rename it")


def test_the_lake_is_relative_to_the_project(project):
    project.write("lakelet.toml", 'lake = "../elsewhere/"\n' + SOURCE)
    project.run()
    with ll.open(project.folder.parent / "elsewhere", create=False) as lake:
        assert lake.views() == ["total"]


def test_a_refresh_policy_reaches_its_view(project):
    project.configure('[views.total]\nrefresh = "full"')
    project.run()
    project.write("data/b.csv", "id,n\n2,3\n")
    assert project.run()["views"]["total"]["mode"] == "full"


def test_a_folder_that_is_no_project_is_left_alone(tmp_path):
    (tmp_path / "empty").mkdir()
    outcome = run_command("run", cwd=tmp_path / "empty")
    assert (outcome.returncode, list((tmp_path / "empty").iterdir())) == (1, [])
    assert "there is no project" in outcome.stderr
