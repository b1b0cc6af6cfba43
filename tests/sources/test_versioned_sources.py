"""How a lake follows a source that has versions."""

import shutil

import pytest

import lakelet as ll
from harness.connectors import COLUMNS, Feed
from harness.steps import read, table_of, weights

Batch = ll.SourceBatch


@pytest.fixture(params=[None, "id"], ids=["no key", "key"])
def pk(request):
    return request.param


@pytest.fixture
def feed(lake, pk):
    feed = Feed((1, "a"), (2, "b"))
    lake.add_source("t", feed, pk=pk)
    lake.create_view("ids", "SELECT sum(id) AS total FROM t", refresh="incremental")
    return feed


def refused(lake, phrase, error=ll.InvalidInputError):
    version = lake.version
    with pytest.raises(error, match=phrase) as refusal:
        lake.refresh()
    assert (lake.version, bool(refusal.value.hint)) == (version, True)


def test_changes_reach_views_and_steps_with_their_version(lake, feed):
    read(lake, 1)
    feed.commit([(3, "c"), (4, "never")])
    feed.commit([(1, "A")], [(1, "a"), (4, "never")])
    report = lake.refresh()
    source = report.sources["t"]
    assert (source.start, source.end, source.kind, source.trusted, source.fallback) == (
        1,
        3,
        "change_feed",
        "its log",
        None,
    )
    assert (source.inserted, source.deleted, report.views["ids"].mode) == (2, 1, "incremental")
    assert "t: version 1 to 3, change feed (rests on its log), +2 -1 rows" in str(report)
    assert weights(read(lake, 2)) == {(1, "a"): -1, (1, "A"): 1, (3, "c"): 1}
    version = lake.version
    assert (lake.refresh().version, feed.asked) == (version, [None, 1, 3])


def test_changes_that_a_source_calls_exact_are_reported_so(lake, feed):
    feed.next_batch = Batch.from_changes(1, 2, inserts=[(3, "c")], trusted="its files", kind="snapshot_diff")
    source = lake.refresh().sources["t"]
    assert (source.kind, source.fallback, table_of(lake, "ids")) == ("snapshot_diff", None, [(6,)])


def test_a_snapshot_is_compared_with_the_stored_rows(lake, feed):
    feed.next_batch = Batch.from_snapshot(1, 7, [(2, "b"), (5, "e")], reason="log trimmed")
    report = lake.refresh()
    source = report.sources["t"]
    assert (source.kind, source.fallback, source.inserted, source.deleted) == ("snapshot_diff", "log trimmed", 1, 1)
    assert (report.views["ids"].mode, table_of(lake, "ids")) == ("incremental", [(7,)])


def test_a_users_source_is_detached_until_it_is_added_again(lake, feed, pk):
    feed.commit([(3, "c")])
    with ll.open(lake.uri) as reopened:
        report = reopened.refresh()
        assert (report.sources["t"].detached, "t: detached" in str(report), report.version) == (
            True,
            True,
            lake.version,
        )
        reopened.add_source("t", feed, pk=pk)
        assert reopened.refresh().sources["t"].start == 1
    assert table_of(lake, "ids") == [(6,)]


@pytest.mark.parametrize(("table_id", "reason"), [("other", "another table"), ("feed", "went back from 2 to 1")])
def test_a_source_that_was_created_again_is_read_anew(lake, feed, table_id, reason):
    feed.commit([(3, "c")])
    lake.refresh()
    feed.table_id, feed.log = table_id, [([(2, "b"), (9, "z")], [])]
    assert reason in lake.refresh().sources["t"].fallback
    assert (table_of(lake), table_of(lake, "ids")) == ([(2, "b"), (9, "z")], [(11,)])
    feed.commit([], [(2, "b")])
    lake.refresh()
    assert table_of(lake, "ids") == [(9,)]


@pytest.mark.parametrize(
    ("batch", "phrase"),
    [
        (Batch.from_changes(1, 2, deletes=[(7, "x")], trusted=""), r"source t: .*\(7, 'x'\)"),
        (Batch.from_changes(1, 2, deletes=[(1, "other")], trusted=""), r"source t: .*\(1, 'other'\)"),
        (Batch.from_changes(1, 2, deletes=[(1, "a")] * 2, trusted=""), r"source t: .*\(1, 'a'\)"),
        (
            Batch.from_changes(2, 3, inserts=[(7, "x")], trusted=""),
            "since version 1, but its batch starts at version 2",
        ),
        (Batch.unchanged(9), "starts at version 9"),
        (Batch.from_changes(None, 3, trusted=""), "starts at the beginning"),
        (Batch.from_changes(1, 1, inserts=[(7, "x")], trusted=""), "starts and ends at version 1"),
        (Batch.from_changes(1, 2, deletes=[{"id": 1, "w": 1}], trusted=""), "no column named w"),
        (Batch.from_changes(1, 2, inserts=[(1.5, "x")], trusted=""), "1.5"),
        (Batch.from_changes(1, 2, trusted="", schema={"v": "VARCHAR"}), "column id is gone, and the view ids reads it"),
        (Batch.from_changes(1, 2, trusted="", schema=COLUMNS | {"id": "SMALLINT"}), "from INTEGER to SMALLINT"),
        (
            Batch.from_snapshot(1, 2, [{"id": "x", "v": "a"}], reason="r", schema=COLUMNS | {"id": "VARCHAR"}),
            "to VARCHAR",
        ),
    ],
)
def test_a_wrong_batch_fails_with_its_cause_and_commits_nothing(lake, feed, batch, phrase):
    feed.next_batch = batch
    refused(lake, phrase)
    feed.commit([(3, "c")])
    lake.refresh()
    assert table_of(lake, "ids") == [(6,)]


def test_new_wider_and_unread_columns_carry_on(lake, feed):
    wider = {"id": "BIGINT", "w": "DATE", "v": "VARCHAR"}
    feed.next_batch = Batch.from_changes(
        1, 2, inserts=[(2**40, None, "c")], deletes=[(1, None, "a")], trusted="", schema=wider
    )
    assert lake.refresh().sources["t"].notices == ["column id went from INTEGER to BIGINT", "column w is new"]
    feed.next_batch = Batch.from_changes(2, 3, deletes=[(2,)], trusted="", schema={"id": "BIGINT"})
    lake.refresh()
    assert (table_of(lake), table_of(lake, "ids"), lake.check()) == ([(2**40,)], [(2**40,)], [])


def test_a_column_that_may_have_been_renamed_is_read_whole(lake, feed):
    renamed = {"id": "INTEGER", "w": "VARCHAR"}
    feed.changes = lambda since: Batch.from_changes(
        since, 2, inserts=[] if since else [(1, "a")], trusted="", schema=renamed
    )
    assert lake.refresh().sources["t"].fallback == "column v is gone"
    assert lake.sql("FROM t").records() == [{"id": 1, "w": "a"}]


def test_a_full_refresh_accepts_another_type(lake, feed):
    lake.create_view("texts", "SELECT max(v) AS top FROM t")
    feed.changes = lambda since: Batch.from_snapshot(since, 2, [(1, 5)], reason="r", schema=COLUMNS | {"v": "INTEGER"})
    refused(lake, "the view texts reads it")
    lake.refresh(full=True)
    assert table_of(lake, "texts") == [(5,)]


def test_upserts_and_keys_to_delete_need_a_key(lake, feed, pk):
    gone = [(2,), (3,), (8,)] if pk else [{"id": 2}]
    feed.next_batch = Batch.from_changes(1, 2, upserts=[(1, "A"), (3, "c")], delete_keys=gone, trusted="")
    if pk is None:
        refused(lake, "it has no key")
        return
    lake.refresh()
    assert table_of(lake) == [(1, "A"), (3, "c")]
    feed.next_batch = Batch.from_changes(2, 3, inserts=[(1, "again")], trusted="")
    refused(lake, "duplicate key id = 1")


def test_a_source_is_removed_only_when_no_view_reads_it(lake, feed):
    with pytest.raises(ll.InvalidInputError, match="read by the view ids"):
        lake.remove_source("t")
    with pytest.raises(ll.InvalidInputError, match="already a view named ids"):
        lake.add_source("ids", feed)
    lake.drop("ids")
    lake.remove_source("t")
    assert lake.tables() == []


def test_the_users_own_error_comes_out_as_it_is(lake, feed):
    feed.changes = lambda since: {}[since]
    with pytest.raises(KeyError):
        lake.refresh()


def test_a_source_that_takes_a_dropped_ones_name_does_not_get_its_object(lake):
    lake.add_source("old", Feed((1, "old"), table_id="old"))
    lake.add_source("new", Feed((2, "new")))
    lake.drop("old")
    lake.rename("new", "old")
    assert (lake.refresh().sources["old"].detached, table_of(lake, "old")) == (True, [(2, "new")])


def test_a_copy_that_went_another_way_is_read_anew(lake, tmp_path):
    ll.open(tmp_path / "one").create_table("t", [{"id": 1}])
    shutil.copytree(tmp_path / "one", tmp_path / "two")
    for number, place in enumerate(["one", "two"], 2):
        ll.open(tmp_path / place).append("t", [{"id": number}])
        lake.add_source("t", ll.LakeSource(tmp_path / place, "t"))
        assert table_of(lake) == [(1,), (number,)]


CHECKS = [ll.NotNull("v"), ll.Range("id", 0, 10), ll.Unique("v")]
NAMES = ["NotNull(v)", "Range(id, low=0, high=10)", "Unique(v)"]


@pytest.mark.parametrize(
    ("facts", "proved"),
    [
        ({}, []),
        ({"facts": CHECKS}, NAMES[:2]),
        ({"snapshot_facts": CHECKS}, NAMES),
        ({"facts": [ll.Range("id", 3, 3), ll.NotNull("id")], "snapshot_facts": [ll.Unique("id", "v")]}, NAMES[1:2]),
        ({"facts": [ll.Range("id", 3, 11), ll.Range("id", 3, None), ll.Range("id", "x", "y")]}, []),
    ],
)
def test_facts_prove_checks(lake, facts, proved):
    feed = Feed((1, "a"))
    lake.add_source("t", feed, checks=CHECKS)
    feed.next_batch = Batch.from_changes(1, 2, inserts=[(3, "c")], trusted="", **facts)
    source = lake.refresh().sources["t"]
    assert (source.proved, source.checked) == (proved, [name for name in NAMES if name not in proved])


@pytest.mark.parametrize(
    ("row", "shown"), [((3, None), "id = 3, v = NULL"), ((11, "c"), "id = 11, v = 'c'"), ((3, "a"), "2 rows of t fail")]
)
def test_a_row_that_fails_a_check_is_shown_and_nothing_is_committed(lake, pk, row, shown):
    feed = Feed((1, "a"))
    lake.add_source("t", feed, pk=pk, checks=CHECKS)
    feed.next_batch = Batch.from_changes(1, 2, inserts=[row], trusted="", facts=[ll.Unique("v")])
    refused(lake, shown, ll.CheckError)


def test_a_new_check_is_held_against_the_rows_that_are_there(lake, feed, pk):
    with pytest.raises(ll.CheckError, match="id = 2"):
        lake.add_source("t", feed, pk=pk, checks=[ll.Range("id", None, 1)])
    with pytest.raises(ll.InvalidInputError, match="no column named nope"):
        lake.add_source("t", feed, pk=pk, checks=[ll.NotNull("nope")])


def test_files_static_rows_and_other_lakes_are_sources(lake, tmp_path):
    (tmp_path / "in").mkdir()
    (tmp_path / "in/1.csv").write_text("id,v\n1,a\n2,b\n")
    with ll.open(tmp_path / "other") as other:
        other.create_table("t", [{"id": 1, "n": 5}])
        lake.add_source("far", ll.LakeSource(other.uri, "t"))
        lake.add_source("files", ll.FileSource(tmp_path / "in", mode="upsert"), pk="id", checks=[ll.NotNull("v")])
        lake.add_source("fixed", ll.StaticSource([{"v": "B", "word": "bee"}]))
        lake.create_view("joined", "SELECT n, word FROM files JOIN far USING (id) JOIN fixed USING (v)")
        other.append("t", [{"id": 2, "n": 6}])
    (tmp_path / "in/2.csv").write_text("id,v\n2,B\n")
    with ll.open(lake.uri) as reopened:
        assert [name for name, source in reopened.refresh().sources.items() if source.detached] == ["fixed"]
    assert table_of(lake, "joined") == [(6, "bee")]
    (tmp_path / "in/3.csv").write_text("id,v\n3,\n")
    refused(lake, r"NotNull\(v\)", ll.CheckError)


@pytest.mark.parametrize(
    ("settings", "left"), [({}, [2, 3]), ({"on_remove": "keep"}, [1, 2, 3]), ({"mode": "latest"}, [3])]
)
def test_a_file_source_takes_its_mode_and_on_remove(lake, tmp_path, settings, left):
    for number in (1, 2, 3):
        (tmp_path / f"{number}.csv").write_text(f"id\n{number}\n")
    lake.add_source("t", ll.FileSource(tmp_path / "*.csv", **settings))
    (tmp_path / "1.csv").unlink()
    lake.refresh()
    assert table_of(lake) == [(number,) for number in left]
