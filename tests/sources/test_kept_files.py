"""Under `on_remove="keep"`, neither a look-alike of a file nor the merge of a branch deletes a row."""

import os
from pathlib import Path

import pytest

import lakelet as ll
from harness.tuples import tuples

pytestmark = pytest.mark.on_disk


@pytest.fixture(autouse=True)
def inbox(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("in").mkdir()


def put(name, *values):
    Path(name).write_text("".join(f"{line}\n" for line in ["x", *values]))


def keeping(**settings):
    return ll.FileSource("in/*.csv", on_remove="keep", **settings)


def values(lake):
    return [x for (x,) in tuples(lake.sql("SELECT x FROM s"))]


@pytest.fixture
def archived(lake):
    put("in/a.csv", 1)
    lake.add_source("s", keeping())
    Path("in/a.csv").unlink()
    put("in/b.csv", 2)
    lake.refresh()
    return lake


def test_a_twin_from_the_same_archive_is_no_rename(lake):
    for name in ("a.csv", "b.csv"):
        put(name, 1)
        os.utime(name, (1e9, 1e9))
    Path("a.csv").rename("in/a.csv")
    lake.add_source("s", keeping())
    Path("in/a.csv").unlink()
    Path("b.csv").rename("in/b.csv")
    lake.refresh()
    assert values(lake) == [1, 1]


def test_a_file_that_comes_back_changed_is_pointed_out(archived):
    put("in/a.csv", 3)
    (notice,) = archived.refresh().sources["s"].notices
    assert notice.endswith("a.csv: it has come back changed, and replaces the rows that were kept")
    assert values(archived) == [2, 3]


@pytest.mark.parametrize("allow_empty", [False, True])
def test_a_file_that_was_cut_to_nothing_counts_as_removed(lake, allow_empty):
    put("in/a.csv", 1)
    put("in/b.csv", 2)
    lake.add_source("s", keeping(allow_empty=allow_empty))
    lake.create_view("v", "SELECT x FROM s")
    Path("in/a.csv").write_text("")
    lake.refresh()
    assert (values(lake), lake.status()["v"].stale) == ([1, 2], False)


def test_merging_new_settings_keeps_the_rows(archived):
    archived.create_branch("trial")
    with ll.open(archived.uri, branch="trial") as trial:
        trial.add_source("s", keeping(types={"x": "VARCHAR"}), checks=[ll.NotNull("x")])
    archived.merge_branch("trial")
    assert values(archived) == ["1", "2"]
    put("in/c.csv", 3)
    archived.refresh()
    assert values(archived) == ["1", "2", "3"]


def test_merging_its_removal_is_refused(archived):
    archived.create_branch("trial")
    with ll.open(archived.uri, branch="trial") as trial:
        trial.remove_source("s")
    with pytest.raises(ll.InvalidInputError, match="rows that its files no longer have"):
        archived.merge_branch("trial")
    assert values(archived) == [1, 2]
