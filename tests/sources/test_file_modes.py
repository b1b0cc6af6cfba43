"""File sources' modes "upsert" and "latest"."""

import random

import pytest

from harness.repetition import first_few
from harness.scripts.configurations import PARQUET, TINY

UPSERT = 'mode = "upsert"\npk = ["id"]\n'
LATEST = 'mode = "latest"\n'
KEEP = 'on_remove = "keep"\n'
WITH_FILES = "SELECT id, n, _file[6] FROM t ORDER BY ALL"


def put(project, name, rows):
    project.write(f"data/{name}.csv", "id,n\n" + "".join(f"{key},{value}\n" for key, value in rows))


def counts(report):
    return report["inserted"], report["deleted"]


def test_the_last_file_wins_whenever_it_came(project):
    project.configure(UPSERT)
    put(project, "b", [(1, 10), (2, 20)])
    put(project, "d", [(2, 22), (3, 30)])
    assert counts(project.pull()) == (3, 0)
    put(project, "c", [(1, 11), (2, 21), (4, 40)])
    assert counts(project.pull()) == (2, 1)
    assert project.rows(WITH_FILES) == [(1, 11, "c"), (2, 22, "d"), (3, 30, "d"), (4, 40, "c")]
    project.remove("data/d.csv")
    assert counts(project.pull()) == (1, 2)
    put(project, "c", [(4, 40)])
    assert counts(project.pull()) == (2, 2)
    assert project.rows(WITH_FILES) == [(1, 10, "b"), (2, 20, "b"), (4, 40, "c")]


@pytest.mark.parametrize("mode", [UPSERT, LATEST + 'pk = ["id"]'])
def test_a_key_twice_in_one_file_is_refused(project, mode):
    project.configure(mode)
    put(project, "a", [(1, 10), (2, 20), (1, 11)])
    project.fails("data/a.csv, line 4: duplicate key id = 1 in t, also in data/a.csv, line 2")


@pytest.mark.parametrize("mode", [UPSERT, LATEST])
def test_a_row_that_comes_again_is_no_change(project, mode):
    project.configure(mode)
    project.write("models/copy.sql", "SELECT id, n FROM t")
    put(project, "a", [(key, key) for key in range(1000)])
    project.run()
    put(project, "b", [(key, key or -1) for key in range(1000)])
    report = project.run()
    assert counts(report["sources"]["t"]) == counts(report["views"]["copy"]) == (1, 1)
    assert (report["sources"]["t"]["new_files"], report["sources"]["t"]["removed_files"]) == (["data/b.csv"], [])
    assert project.rows("SELECT DISTINCT _file FROM t") == [("data/b.csv",)]


def test_numbers_that_run_against_the_order_of_the_files_get_a_notice(project):
    project.configure(LATEST)
    put(project, "dump-9", [(1, 9)])
    put(project, "dump-8", [(1, 8)])
    assert project.pull()["notices"] == []
    put(project, "dump-10", [(1, 10)])
    assert "data/dump-8.csv counts as later than data/dump-10.csv" in project.pull()["notices"][0]


def test_only_the_latest_file_is_opened(project):
    project.configure(LATEST)
    project.write("data/a.csv", 'id,n\n"broken')
    put(project, "b", [(1, 10), (1, 10)])
    project.run()
    version = project.version
    project.write("data/a.csv", "still broken\n1,2,3")
    project.run()
    assert (project.rows(), project.version) == ([(1, 10), (1, 10)], version)


@pytest.mark.parametrize("mode", [UPSERT, LATEST])
def test_a_removed_file_that_is_kept_keeps_its_place(project, mode):
    project.configure(mode + KEEP)
    put(project, "b", [(1, 11)])
    project.run()
    project.remove("data/b.csv")
    project.write("data/a.csv", "id,n\n1,0.5\n")
    for options in [(), ("--full",)]:
        project.run(*options)
        assert project.rows(WITH_FILES) == [(1, 11, "b")]
    put(project, "c", [(1, 12)])
    project.run()
    assert project.rows(WITH_FILES) == [(1, 12, "c")]


@pytest.mark.parametrize("mode", [UPSERT, LATEST])
@pytest.mark.parametrize("seed", first_few(range(10), 2))
def test_random_files_against_a_model(project, mode, seed, monkeypatch):
    monkeypatch.setenv("LAKELET_TUNING", [TINY, PARQUET, ""][seed % 3])
    chance, files = random.Random(seed), {}
    project.configure(mode + 'allow_empty = true\ntypes = { id = "INT", n = "INT" }')
    project.write("models/totals.sql", "SELECT _file AS name, sum(n) FROM t GROUP BY ALL")
    project.write("models/copy.sql", "SELECT id, n FROM t")
    project.run()
    with project.open() as lake:
        for _ in range(60):
            for name in chance.sample("abcdef", chance.randint(1, 2)):
                if name in files and chance.random() < 0.4:
                    project.remove(f"data/{name}.csv")
                    del files[name]
                else:
                    files[name] = [(key, chance.randrange(3)) for key in chance.sample(range(8), chance.randrange(6))]
                    put(project, name, files[name])
            lake.refresh()
            counted = sorted(files)[-1:] if mode == LATEST else sorted(files)
            expected = {key: (key, value, name) for name in counted for key, value in files[name]}
            assert [tuple(row.values()) for row in lake.sql(WITH_FILES).records()] == sorted(expected.values())
            assert lake.verify().ok
