"""Which files a source's path stands for."""

import pytest


def files(project):
    return [name for (name,) in project.rows("SELECT DISTINCT _file FROM t ORDER BY ALL")]


def test_a_folder_is_read_at_any_depth_without_its_clutter(project):
    clutter = [".hidden.csv", ".git/a.csv", "_SUCCESS", "_temporary/0/a.csv", "a.csv~", "~$a.csv", "README.md"]
    for name in [*clutter, "b.csv.part", "b.csv.crdownload", "b.csv.tmp", "a.csv", "2024/01/B.CSV"]:
        project.write(f"data/{name}", "n\n1\n")
    assert project.pull()["notices"] == []
    assert files(project) == ["data/2024/01/B.CSV", "data/a.csv"]


def test_a_skipped_file_that_may_hold_data_is_named(project):
    for name in ["a.csv", "march.xls", "_old.csv"]:
        project.write(f"data/{name}", "n\n1\n")
    (notice,) = project.pull()["notices"]
    assert "data/_old.csv, data/march.xls" in notice


def test_format_covers_files_whose_extension_says_nothing(project):
    project.write("data/a.txt", "n\n1\n")
    project.fails("lakelet.toml, line 2", "set format")
    project.configure(path="data/a.txt")
    project.fails("data/a.txt", "set format")
    project.write("data/b.json", '{"n": 2}')
    project.configure('format = "csv"')
    project.run()
    assert files(project) == ["data/a.txt"]


@pytest.mark.parametrize(
    ("path", "expected"),
    [
        ("data/*.csv", ["data/a1.csv", "data/b.csv"]),
        ("./data/[ab]?.csv", ["data/a1.csv"]),
        ("data/**/*.csv", ["data/a1.csv", "data/b.csv", "data/x/c.csv", "data/x/y/d.csv"]),
        ("d*/x/*.csv", ["data/x/c.csv"]),
        ("data/x*", ["data/x/c.csv", "data/x/y/d.csv"]),
        ("data/x/", ["data/x/c.csv", "data/x/y/d.csv"]),
    ],
)
def test_globs(project, path, expected):
    for name in ["a1.csv", "b.csv", "x/c.csv", "x/y/d.csv"]:
        project.write(f"data/{name}", "n\n1\n")
    project.configure(path=path)
    project.run()
    assert files(project) == expected


@pytest.mark.parametrize("extension", ["csv", "json", "parquet"])
def test_names_with_glob_characters_and_quotes_stay_text(project, extension):
    names = sorted(f"data/{stem}.{extension}" for stem in ["a1", "a[1]", "a*", "a?", 'it\'s "so"', "剑 é"])
    for number, name in enumerate(names):
        project.write(name, [{"n": number}])
    project.run()
    assert project.rows("SELECT n, _file FROM t ORDER BY n") == list(enumerate(names))
    project.configure(path=f"data/a*.{extension}")
    project.run()
    assert files(project) == [f"data/a*.{extension}"]


def test_a_path_outside_the_project(project, tmp_path):
    project.write("../outside/a.csv", "n\n1\n")
    project.configure(path="../outside")
    project.run()
    assert files(project) == ["../outside/a.csv"]
    project.configure(path=tmp_path / "outside")
    project.run()
    assert files(project) == [str(tmp_path / "outside/a.csv")]


def test_a_source_never_reads_the_lake(project):
    project.configure(path="**/*.parquet")
    project.write("data/a.parquet", [{"n": n} for n in range(20_000)])
    project.run()
    project.write("lake/stray.parquet", [{"n": 1}])
    assert project.pull()["new_files"] == []


def test_links_are_followed_once_and_a_broken_one_is_an_error(project):
    project.write("other/a.csv", "n\n1\n")
    (project.folder / "data/link.csv").symlink_to("../other/a.csv")
    (project.folder / "data/loop").symlink_to(".")
    project.run()
    assert files(project) == ["data/link.csv"]
    project.remove("other/a.csv")
    project.fails("data/link.csv is a link")


def test_partition_folders_give_columns(project):
    project.write("data/year=2023/city=New%20York/a.parquet", [{"n": 1}])
    project.write("data/year=2024/city=__HIVE_DEFAULT_PARTITION__/a.parquet", [{"n": 2}])
    project.run()
    assert project.rows() == [(1, 2023, "New York"), (2, 2024, None)]
    project.configure("hive_partitioning = false")
    project.run()
    assert project.rows() == [(1,), (2,)]


@pytest.mark.parametrize(
    ("folder", "value"),
    [
        ("year=0999", 999),
        ("month=01", 1),
        ("Day=007", 7),
        ("hour=00", 0),
        ("minute=05", 5),
        ("order_month=09", 9),
        ("dd=03", 3),
        ("zip=01234", "01234"),
        ("holiday=01", "01"),
        ("day=01022024", "01022024"),
        ("hour=0930", "0930"),
    ],
)
def test_a_leading_zero_makes_a_code_of_a_folder_unless_it_is_part_of_a_date(project, folder, value):
    project.write(f"data/{folder}/a.csv", "n\n1\n")
    project.run()
    assert project.rows() == [(1, value)]


def test_months_compare_as_numbers_and_keep_their_zero_as_text(project):
    project.write("data/month=01/a.csv", "n\n1\n")
    project.write("data/month=10/a.csv", "n\n2\n")
    project.run()
    assert project.rows("SELECT n FROM t WHERE month < 3") == [(1,)]
    project.configure('types = { month = "VARCHAR" }')
    project.run()
    assert project.rows() == [(1, "01"), (2, "10")]


def test_a_folder_does_not_fill_the_gaps_of_a_files_own_column(project):
    project.write("data/city=Rome/a.csv", "n,city\n0,Oslo\n" + "1,\n" * 5000)
    project.run()
    assert project.rows("SELECT city, count(*) FROM t GROUP BY ALL ORDER BY ALL") == [("Oslo", 1), (None, 5000)]


@pytest.mark.parametrize(("name", "kind"), [("_delta_log/0.json", "Delta"), ("metadata/v1.metadata.json", "Iceberg")])
def test_a_table_format_is_not_read_as_plain_files(project, name, kind):
    project.write("data/a.parquet", [{"n": 1}])
    project.write(f"data/{name}", "{}")
    project.configure('format = "parquet"')
    project.fails("lakelet.toml, line 2", kind)
