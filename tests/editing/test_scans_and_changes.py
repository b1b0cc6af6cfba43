"""Reading a table, and the changes between its versions."""

import multiprocessing
import pickle
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path

import pyarrow.parquet
import pytest

import lakelet as ll
from harness.scripts.configurations import open_tuned
from harness.tuples import tuples


def changes(scan):
    return [(row["id"], row["_change_kind"]) for row in scan.records()]


def test_changes_are_net_and_only_of_the_columns(lake, table):
    lake.sql("INSERT INTO t VALUES (4, 'x', 0), (5, 'x', 0); DELETE FROM t WHERE id IN (1, 5)")
    lake.sql("UPDATE t SET n = n + 1; UPDATE t SET n = n - 1 WHERE id = 3")
    latest = table.latest()
    assert changes(latest.changes_since(table)) == [
        (1, "delete"),
        (2, "update_before"),
        (2, "update_after"),
        (4, "insert"),
    ]
    assert changes(latest.changes_since(table, ["id", "region"])) == [(1, "delete"), (4, "insert")]
    assert changes(latest.changes_since(table, filter={"n": 21})) == [(2, "update_before"), (2, "update_after")]
    assert changes(latest.changes_since(table, ["id"], "n = 10")) == [(1, "delete")]
    assert latest.changes_since(latest).records() == []
    assert tuples(lake.sql("FROM table_changes('t', 1, ?)", [lake.version])) == tuples(latest.changes_since(table))


def test_a_column_that_a_restore_brings_back_was_null_while_dropped(lake):
    lake.sql("CREATE TABLE back AS FROM (VALUES (1, 10), (2, 20), (3, NULL)) AS v(id, n)")
    lake.sql("UPDATE back SET n = 21 WHERE id = 2")
    whole = lake.table("back")
    lake.sql("ALTER TABLE back DROP COLUMN n")
    dropped = lake.table("back")
    lake.restore("back", version=whole.version)

    changes = lake.table("back").changes_since(dropped).records()

    assert [(row["id"], row["n"], row["_change_kind"]) for row in changes] == [
        (1, None, "update_before"),
        (1, 10, "update_after"),
        (2, None, "update_before"),
        (2, 21, "update_after"),
    ]


def test_an_overwrite_replaces_even_equal_rows(table):
    draft = table.overwrite(table.scan(filter={"id": 1}))
    assert changes(draft.changes_since(table)) == [(1, "delete"), (2, "delete"), (3, "delete"), (1, "insert")]
    assert changes(draft.append([{"id": 2}]).changes_since(draft)) == [(2, "insert")]


def test_a_plan_tells_fresh_rows_from_moved_ones(lake, table):
    lake.sql("UPDATE t SET n = 0 WHERE id = 1; DELETE FROM t WHERE id = 2; INSERT INTO t (id) VALUES (4)")
    plan = table.latest().plan_changes(table)
    assert [(one.path, one.patched, one.deleted) for one in plan.kept] == [(table.files()[0], [0], [1])]
    assert [(one.appended, one.carried) for one in plan.added] == [([3], [])]
    assert table.latest().plan_changes(table, ["region"]).kept[0].patched == []
    before = table.latest()
    table.maintain().result()
    plan = table.latest().plan_changes(table)
    assert [(one.appended, one.carried, one.patched) for one in plan.added] == [([3], [0, 2], [0])]
    assert (plan.kept, [one.deleted for one in plan.removed]) == ([], [[1]])
    assert table.latest().changes_since(before).records() == []


def test_since_must_be_an_ancestor(lake, table):
    lake.create_branch("trial")
    elsewhere = ll.open(lake.uri, branch="trial").append("t", [{"id": 4}])
    later = lake.append("t", [{"id": 5}])
    for this, since in [
        (table, later),
        (later, elsewhere),
        (later, lake.create_table("u", [{"id": 1}])),
        (later, table.overwrite([])),
    ]:
        with pytest.raises(ll.InvalidInputError, match="not an ancestor"):
            this.changes_since(since)


@pytest.fixture
def large(tmp_path):
    lake = open_tuned(tmp_path, "fragment_rows=20000,row_group_rows=4096")
    lake.sql("CREATE TABLE t AS SELECT i AS id, hash(i) AS h FROM range(70000) r(i); DELETE FROM t WHERE id % 10 = 0")
    return lake


def test_splits_are_read_in_other_processes(large):
    scan = large.table("t").scan(["id"], "t.id % 7 = 0 AND id <= (SELECT max(id) FROM t)")
    splits = pickle.loads(pickle.dumps(scan.splits()))
    expected = tuples(scan)
    large.sql("DELETE FROM t")
    with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as pool:
        assert pool.submit(eval, "len(read(split).records())", {"read": scan.read, "split": splits[0]}).result() > 0
    assert len(splits) == 4
    assert [row for split in splits for row in tuples(scan.read(split))] == expected


def test_iterators_give_every_row_in_order(large):
    for parallel in (True, False, 2):
        scan = large.table("t").scan(["id"], parallel=parallel)
        assert [row["id"] for row in scan.iter_records()] == [n for n in range(70000) if n % 10]
    assert [len(frame) for frame in scan.iter_pandas()] == [50000, 13000]
    assert [len(frame) for frame in scan.iter_pandas(chunksize=60000)] == [60000, 3000]
    assert [len(batch) for batch in scan.iter_batches(40000)] == [40000, 23000]
    with pytest.raises(ll.InvalidInputError, match="parallel"):
        large.table("t").scan(parallel=0)


def test_checksums_can_be_turned_off_for_a_scan(large, monkeypatch):
    table = large.table("t")
    path = Path(table.files()[0])
    contents = bytearray(path.read_bytes())
    chunk = pyarrow.parquet.read_metadata(path).row_group(0).column(1)
    contents[chunk.data_page_offset + 500] ^= 1
    path.write_bytes(contents)
    assert table.to_arrow(verify_checksums=False).num_rows == 63000
    with pytest.raises(ll.CorruptDataError, match=path.name):
        table.to_arrow()
    monkeypatch.setenv("LAKELET_VERIFY_CHECKSUMS", "0")
    assert table.to_arrow().num_rows == 63000
    with pytest.raises(ll.CorruptDataError):
        table.to_arrow(verify_checksums=True)


@pytest.mark.parametrize(
    ("condition", "splits"),
    [
        ("id < 10", 1),
        ("id > 9000", 0),
        ("n = -1", 1),
        ("id < 10 OR id > 5990", 2),
        ("n < 1 OR n IS DISTINCT FROM 5000", 3),
        ("id + 0 IN (SELECT max(id) FROM t)", 3),
        ("EXISTS (FROM t u WHERE u.id = t.id + 1 AND u.n < t.n)", 3),
    ],
)
def test_splits_leave_out_the_fragments_that_a_filter_rules_out(lake_uri, condition, splits):
    with open_tuned(lake_uri, "packed_rows=0,fragment_rows=2048") as lake:
        lake.sql(
            "CREATE TABLE t AS SELECT range AS id, range AS n FROM range(6000); UPDATE t SET n = -1 WHERE id = 3000"
        )
        scan = lake.table("t").scan(filter=condition)
        assert len(scan.splits()) == splits
        assert [row for split in scan.splits() for row in ll.read(split).records()] == scan.records()
