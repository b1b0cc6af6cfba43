"""Drafts, and what `commit` rebases over."""

import gc
import warnings
from contextlib import nullcontext
from datetime import timedelta

import pytest

import lakelet as ll
from harness.scripts.configurations import PARQUET, open_tuned
from harness.tuples import tuples


def test_a_draft_is_seen_by_nobody_else(lake, table):
    draft = table.append([{"id": 4}]).delete_rows({"id": 1}).table
    assert (draft.version, draft.address, draft.row_count()) == (None, None, 3)
    assert [row[0] for row in tuples(draft)] == [2, 3, 4]
    assert tuples(lake.table("t")) == tuples(table)
    assert lake.commit(draft, message="tidy up") == lake.version == table.version + 1
    assert tuples(table.latest()) == tuples(draft)
    assert (lake.history()[0].message, lake.history()[0].tables) == ("tidy up", ["t"])


def test_several_tables_commit_together_or_not_at_all(lake, table):
    other = lake.create_table("u", [{"k": 1}])
    drafts = [table.patch_rows({"id": 1}, {"n": "n + 1"}), other.append([{"k": 2}])]
    lake.sql("DELETE FROM t WHERE id = 1")
    with pytest.raises(ll.ConflictError, match="same rows of t"):
        lake.commit(*drafts)
    assert tuples(other.latest()) == [(1,)]
    version = lake.commit(table.latest().append([{"id": 9}]), drafts[1])
    assert lake.table("t").version == lake.table("u").version == version
    assert len(tuples(lake.sql("SELECT _row_id FROM t UNION SELECT _row_id FROM u"))) == 5


def test_a_write_with_no_effect_gives_its_table(lake, table):
    written = lake.store_counts().writes
    assert table.append([]) is table
    assert table.delete_rows("id > 9").table is table
    assert table.patch_rows(None, {"n": "n"}).table is table
    assert table.merge_rows([{"id": 1, "n": 10}], "id").table is table
    assert table.alter_schema([ll.MoveColumn("id")]) is table
    assert table.writer().finish() is table
    assert lake.commit(table) == table.version
    assert lake.store_counts().writes == written


def test_a_draft_that_is_dropped_unused_warns(lake, table):
    with pytest.warns(ll.UnusedDraftWarning, match="draft of t"):
        table.append([{"id": 4}])
    with warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("always")
        lake.commit(table.append([{"id": 4}]).delete_rows({"id": 1}))
    assert caught == []


def test_a_chain_is_committed_once(lake, table):
    first = lake.create_table("u", [{"k": 1}]).append([{"k": 2}])
    second, sibling = first.append([{"k": 3}]), first.append([{"k": 4}])
    with pytest.raises(ll.InvalidInputError, match="two drafts of u"):
        lake.commit(second, sibling)
    lake.commit(second, first)
    for draft in (first, second, sibling):
        with pytest.raises(ll.ConflictError, match="already committed"):
            lake.commit(draft)
    assert tuples(lake.table("u")) == [(1,), (2,), (3,)]


def test_a_draft_belongs_to_its_branch(lake, table):
    lake.create_branch("trial")
    with pytest.raises(ll.InvalidInputError, match="another lake or branch"):
        ll.open(lake.uri, branch="trial").commit(table.append([{"id": 4}]))


def test_an_abandoned_draft_leaves_no_file(tmp_path):
    lake = open_tuned(tmp_path, PARQUET)
    table = lake.create_table("t", [{"k": 1}])
    files = set(tmp_path.rglob("*"))
    draft = table.append([{"k": 2}])
    assert draft.row_count() == 2
    assert set(tmp_path.rglob("*")) > files
    del draft
    gc.collect()
    assert set(tmp_path.rglob("*")) == files


WRITES = {
    "append": lambda table: table.append([{"id": 7, "region": "east"}]),
    "patch": lambda table: table.patch_rows({"id": 1}, {"n": "n + 1"}),
    "overwrite": lambda table: table.overwrite([{"id": 7}]),
    "alter": lambda table: table.alter_schema([ll.AddColumn("x", "INTEGER")]),
    "add_columns": lambda table: table.add_columns({"x": "n * 2"}),
    "derive": lambda table: table.add_columns({"x": "n * 2"}).alter_schema([ll.DropColumn("n")]),
    "merge": lambda table: table.merge_rows([{"id": 7, "region": "east"}], "region"),
}


@pytest.mark.parametrize(
    ("write", "meanwhile", "conflicts"),
    [
        ("append", "INSERT INTO t (id) VALUES (8)", False),
        ("append", "INSERT INTO t (id) VALUES (7)", True),
        ("append", "ALTER TABLE t DROP COLUMN n", True),
        ("append", "CREATE OR REPLACE TABLE t AS FROM t", True),
        ("patch", "DELETE FROM t WHERE id = 2", False),
        ("patch", "UPDATE t SET region = 'x' WHERE id = 1", True),
        ("overwrite", "INSERT INTO t (id) VALUES (8)", True),
        ("alter", "UPDATE t SET n = 0", False),
        ("alter", "ALTER TABLE t ADD COLUMN y INTEGER; ALTER TABLE t DROP COLUMN y", True),
        ("add_columns", "INSERT INTO t (id) VALUES (8)", False),
        ("add_columns", "UPDATE t SET n = 0 WHERE id = 2", True),
        ("derive", "INSERT INTO t (id, n) VALUES (8, 1)", True),
        ("merge", "INSERT INTO t (id, region) VALUES (8, 'west')", False),
        ("merge", "INSERT INTO t (id, region) VALUES (8, 'east')", True),
        ("merge", "UPDATE t SET region = 'east' WHERE id = 2", True),
    ],
)
def test_what_a_commit_follows(lake, table, write, meanwhile, conflicts):
    draft = WRITES[write](table)
    lake.sql(meanwhile)
    version = lake.version
    if conflicts:
        with pytest.raises(ll.ConflictError):
            lake.commit(draft)
    else:
        lake.commit(draft)
    assert lake.version == version + (not conflicts)


@pytest.mark.parametrize("write", WRITES)
def test_every_write_follows_compaction_and_collection(lake, table, write):
    draft = WRITES[write](table)
    expected = tuples(getattr(draft, "table", draft))
    assert table.maintain().result()
    lake.garbage_collect(timedelta(0))
    lake.commit(draft)
    assert tuples(table.latest()) == expected


@pytest.mark.parametrize("filter", [lambda day: None, lambda day: {"day": day}, lambda day: f"day = {day}"])
def test_two_overwrites_of_rows_that_are_not_there_yet_conflict(lake, filter):
    table = lake.create_table("days", schema={"day": "INTEGER"})
    first, again, other = (table.overwrite([{"day": day}], filter(day)) for day in (1, 1, 2))
    lake.commit(first)
    with pytest.raises(ll.ConflictError):
        lake.commit(again)
    with nullcontext() if isinstance(filter(2), dict) else pytest.raises(ll.ConflictError):
        lake.commit(other)
