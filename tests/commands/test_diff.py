"""What differs between a lake and one of its branches, tags or versions."""

import pytest

import lakelet as ll
from harness.tuples import tuples


@pytest.fixture
def lake(lake):
    lake.sql("CREATE TABLE t AS FROM (VALUES (1, 'a'), (1, 'a'), (2, NULL)) t(id, v)")
    lake.create_tag("before")
    return lake


def counts(lake, against="before"):
    return {one.name: (one.kind, one.status, one.only_here, one.only_there) for one in lake.diff(against=against)}


def test_rows_are_compared_as_bags_by_value(lake):
    lake.sql("DELETE FROM t; INSERT INTO t VALUES (2, NULL), (1, 'a'), (1, 'a')")
    assert lake.diff(against="before") == []
    lake.sql("DELETE FROM t WHERE id = 1; INSERT INTO t VALUES (2, NULL)")
    assert counts(lake) == {"t": ("table", "changed", 1, 2)}
    assert tuples(lake.diff("T", against="before")) == [(1, "a", "there"), (1, "a", "there"), (2, None, "here")]


def test_what_only_one_side_has(lake):
    lake.sql("CREATE MATERIALIZED VIEW v AS SELECT 5 AS n; DROP TABLE t")
    assert counts(lake) == {"t": ("table", "gone", 0, 3), "v": ("view", "new", 1, 0)}
    assert lake.diff("v", against="before").records() == [{"n": 5, "_side": "here"}]
    assert [side for *_, side in tuples(lake.diff("t", against="before"))] == ["there"] * 3
    with pytest.raises(ll.NotFoundError, match="no table or view named u"):
        lake.diff("u", against="before")


def test_only_the_common_columns_are_compared(lake):
    lake.sql("CREATE OR REPLACE TABLE t AS FROM (VALUES (0, 1), (0, 1), (0, 3000000000)) t(w, ID)")
    assert lake.diff(against="before") == [ll.Difference("t", "table", "changed", 1, 1, False, ["w"], ["v"], ["ID"])]
    assert tuples(lake.diff("t", against="before")) == [(2, "there"), (3_000_000_000, "here")]
    lake.sql("CREATE OR REPLACE TABLE t AS FROM (VALUES ('1'), ('one')) t(id)")
    assert tuples(lake.diff("t", against="before")) == [("1", "there"), ("2", "there"), ("one", "here")]
    lake.sql("CREATE OR REPLACE TABLE t AS SELECT 1 AS other")
    assert counts(lake) == {"t": ("table", "changed", 1, 3)}
    with pytest.raises(ll.InvalidInputError, match="no column in common"):
        lake.diff("t", against="before")


def test_columns_that_swapped_their_names_share_no_values(lake):
    lake.sql("CREATE TABLE p AS SELECT 1 AS a, 2 AS b, 0 AS _side")
    version = lake.version
    lake.sql("ALTER TABLE p RENAME a TO c; ALTER TABLE p RENAME b TO a; ALTER TABLE p RENAME c TO b")
    assert lake.diff("p", against=version).records() == [
        {"b": 1, "a": 2, "_side": 0, "__side": "here"},
        {"b": 2, "a": 1, "_side": 0, "__side": "there"},
    ]


def test_a_definition_can_differ_where_no_row_does(lake):
    lake.create_view("v", "FROM t")
    lake.create_branch("trial")
    with ll.open(lake.uri, branch="trial") as trial:
        trial.create_view("v", "FROM t WHERE id > 0", replace=True)
        trial.sql("ALTER TABLE t ALTER id SET NOT NULL")
    found = [(one.name, one.definition_changed, one.only_here) for one in lake.diff(against="trial")]
    assert found == [("t", True, 0), ("v", True, 0)]


def test_a_name_of_digits_comes_before_the_version(lake):
    lake.sql("DELETE FROM t")
    assert counts(lake, "1") == counts(lake, 1) == counts(lake)
    lake.create_tag("1")
    assert (counts(lake, "1"), counts(lake, 1)) == ({}, counts(lake))


def test_it_reads_only_what_differs(lake):
    lake.sql("CREATE TABLE big AS SELECT i, md5(i::VARCHAR) AS text FROM range(300000) r(i)")
    version = lake.version
    lake.sql("UPDATE big SET text = '' WHERE i = 7; INSERT INTO big VALUES (-1, '')")
    with ll.open(lake.uri) as cold:
        assert counts(cold, version) == {"big": ("table", "changed", 2, 1)}
        assert cold.store_counts().bytes_read < lake.storage_use().table_bytes / 10
