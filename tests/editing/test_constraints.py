"""CHECK constraints and added keys, on the ways of writing that are not SQL, and beside other writers."""

import re

import pyarrow as pa
import pyarrow.parquet as pq
import pytest

import lakelet as ll
from harness.steps import write
from harness.store_costs import cost_of
from harness.tuples import tuples
from scratch_project import run_command

BAD = [{"id": 2, "low": 5, "high": 3}]
FAILURE = r"a row of t fails CHECK \(\(low < high\)\): id = \d, low = 5, high = 3"


@pytest.fixture
def checked(lake):
    lake.sql("CREATE TABLE t (id BIGINT PRIMARY KEY, low INTEGER, high INTEGER, CHECK (low < high))")
    return lake.append("t", [{"id": 1, "low": 1, "high": 3}])


def only_row_id(table):
    return table.scan(["id"], row_ids=True).records()[0]["_row_id"]


def append_by_writer(table):
    writer = table.writer()
    writer.append(BAD)
    writer.finish()


def fill_column(table):
    writer = table.column_writer({"low": "INTEGER"})
    writer.write([{"_row_id": only_row_id(table), "low": 5}])
    writer.finish()


DRAFTS = {
    "append": lambda table: table.append(BAD),
    "overwrite": lambda table: table.overwrite(BAD),
    "overwrite some": lambda table: table.overwrite(BAD, {"id": 1}),
    "patch": lambda table: table.patch_rows({"id": 1}, set={"low": "5"}),
    "merge inserts": lambda table: table.merge_rows(BAD, on="id"),
    "merge updates": lambda table: table.merge_rows([{"id": 1, "low": 5}], on="id"),
    "writer appends": append_by_writer,
    "writer patches": lambda table: table.writer().patch([{"_row_id": only_row_id(table), "low": 5}]),
    "column writer": fill_column,
}


@pytest.mark.parametrize("edit", DRAFTS.values(), ids=DRAFTS)
def test_no_draft_holds_a_row_that_fails(checked, edit):
    with pytest.raises(ll.CheckError, match=FAILURE):
        edit(checked)


def test_appends_files_and_parts_are_checked(lake, checked, tmp_path):
    rows = pa.Table.from_pylist(BAD, pa.schema({"id": pa.int64(), "low": pa.int32(), "high": pa.int32()}))
    pq.write_table(rows, tmp_path / "bad.parquet")
    for attempt in (
        lambda: lake.append("t", BAD),
        lambda: checked.append_files([tmp_path / "bad.parquet"]),
        lambda: lake._lake.write_part("t", rows.__arrow_c_stream__(), "a write", [], [], []),
    ):
        with pytest.raises(ll.CheckError, match=FAILURE):
            attempt()
    assert tuples(checked.latest()) == [(1, 1, 3)]


@pytest.mark.on_disk
def test_a_load_is_checked(lake_uri, checked, tmp_path):
    (tmp_path / "bad.csv").write_text("id,low,high\n2,5,3\n")
    outcome = run_command("load", lake_uri, "t", tmp_path / "bad.csv")
    assert outcome.returncode == 1
    assert re.search(FAILURE, outcome.stderr)
    assert checked.latest().row_count() == 1


def test_parts_written_before_the_check_do_not_commit(lake):
    lake.sql("CREATE TABLE t (n BIGINT)")
    part = lake._lake.write_part("t", pa.table({"n": [-1]}).__arrow_c_stream__(), "a write", [], [], [])
    lake.sql("CREATE OR REPLACE TABLE t (n BIGINT CHECK (n > 0))")
    with pytest.raises(ll.ConflictError):
        lake._lake.commit_parts("t", [part], False, None)


@pytest.mark.parametrize("method", ["write_table", "append_table", "merge_table", "upsert_table"])
def test_steps_are_checked_also_after_a_column_has_grown(lake, method):
    lake.sql("CREATE TABLE t (id BIGINT, low INTEGER, high INTEGER, CHECK (low < high))")
    options = {} if method == "write_table" else {"pk": "id"}
    write(lake, 1, method, pa.table({"id": [1], "low": [1], "high": [2**40]}), **options)
    with pytest.raises(ll.CheckError, match=FAILURE):
        write(lake, 2, method, BAD, **options)


def test_a_check_follows_a_column_that_a_step_writes_anew(lake):
    lake.sql("CREATE TABLE t (s STRUCT(a BIGINT) CHECK (s['a'] > 0))")
    write(lake, 1, "append_table", [{"s": {"a": 1}}])
    write(lake, 2, "append_table", [{"s": {"a": 2, "b": 0}}])
    with pytest.raises(ll.CheckError, match="'a': 0, 'b': 1"):
        write(lake, 3, "append_table", [{"s": {"a": 0, "b": 1}}])


def test_a_failure_leaves_its_transaction_usable(lake, checked):
    with lake.transaction() as tx:
        with pytest.raises(ll.CheckError, match=FAILURE):
            tx.sql("UPDATE t SET low = 5")
        tx.sql("UPDATE t SET low = 2")
    assert tuples(checked.latest()) == [(1, 2, 3)]


def test_two_writers_cannot_each_set_half_of_a_bad_row(lake, checked):
    draft = checked.patch_rows({"id": 1}, set={"low": "2"}).table
    with pytest.raises(ll.CheckError, match="low = 2, high = 2"), lake.transaction() as tx:
        tx.sql("UPDATE t SET low = 2")
        lake.sql("UPDATE t SET high = 2")
    with pytest.raises(ll.ConflictError):
        lake.commit(draft)
    assert tuples(checked.latest()) == [(1, 1, 2)]


def test_widening_a_checked_column_conflicts_with_new_rows(lake):
    lake.sql("CREATE TABLE t (f FLOAT CHECK (length(f::VARCHAR) < 5))")
    wider = lake.table("t").alter_schema([ll.WidenColumn("f", "DOUBLE")])
    lake.sql("INSERT INTO t VALUES (0.1)")
    with pytest.raises(ll.ConflictError):
        lake.commit(wider)


def test_columns_that_swap_names_keep_their_check(lake, checked):
    renames = [ll.RenameColumn("low", "x"), ll.RenameColumn("high", "low"), ll.RenameColumn("x", "high")]
    lake.commit(checked.alter_schema([*renames, ll.MoveColumn("low")]))
    lake.append("t", BAD)
    with pytest.raises(ll.CheckError, match="high < low"):
        lake.append("t", [{"id": 3, "low": 1, "high": 2}])


@pytest.mark.on_disk
def test_each_record_with_a_check_names_the_feature(lake, lake_uri, checked):
    lake.sql("ALTER TABLE t ADD COLUMN note VARCHAR")
    lake.restore("t", version=checked.version)
    lake.create_branch("trial")
    for number in range(300):
        lake.append("t", [{"id": 10 + number}])
    holders = [path for path in lake_uri.rglob("*") if path.is_file() and b"low < high" in path.read_bytes()]
    assert len(holders) > 4
    assert {path.parent.name for path in holders} == {"log", "checkpoints"}
    assert all(b'"features":["constraints"]' in path.read_bytes() for path in holders)


def test_a_check_costs_the_change(lake, lake_uri):
    lake.sql("CREATE TABLE t (id BIGINT PRIMARY KEY, low UBIGINT, high UBIGINT, CHECK (low <= high))")
    lake.sql("INSERT INTO t SELECT i, hash(i) // 2, hash(i) FROM range(1000000) r(i)")
    with ll.open(lake.uri) as fresh:
        cost, _ = cost_of(fresh, lambda: fresh.sql("UPDATE t SET low = 0 WHERE id = 654321"))
    assert cost.bytes_read < 1_000_000  # The two columns have 16 MB.
    with pytest.raises(ll.CheckError, match="id = 999999"):
        lake.sql("UPDATE t SET high = CASE WHEN id = 999999 THEN 0 ELSE low END WHERE id % 3 = 0")


@pytest.fixture
def keyless(lake):
    lake.sql("CREATE TABLE t (id BIGINT NOT NULL, v VARCHAR); INSERT INTO t VALUES (1, 'a'), (2, 'b')")
    return lake.table("t")


def assert_keyed(lake, expected):
    for key, value in expected:
        assert tuples(lake.sql("SELECT v FROM t WHERE id = ?", [key])) == [(value,)]
        with pytest.raises(ll.InvalidInputError, match="duplicate key"):
            lake.append("t", [{"id": key}])
    assert lake.table("t").row_count() == len(expected)


def test_a_new_key_sees_rows_that_came_meanwhile(lake, keyless):
    with lake.transaction() as tx:
        tx.sql("ALTER TABLE t ADD PRIMARY KEY (id)")
        lake.sql("INSERT INTO t VALUES (3, 'c'); DELETE FROM t WHERE id = 1")
    lake.sql("INSERT INTO t VALUES (1, 'A')")
    assert_keyed(lake, [(1, "A"), (2, "b"), (3, "c")])


def test_a_duplicate_cannot_slip_past_a_new_key(lake, keyless):
    draft = keyless.append([{"id": 1}])
    lake.sql("ALTER TABLE t ADD PRIMARY KEY (id)")
    with pytest.raises(ll.ConflictError):
        lake.commit(draft)


def test_a_new_key_survives_compaction_restores_and_branches(lake, keyless):
    lake.sql("INSERT INTO t VALUES (3, 'c')")
    with lake.transaction() as tx:
        tx.sql("ALTER TABLE t ADD PRIMARY KEY (id)")
        keyless.latest().maintain().result()
    keyed = lake.table("t")
    expected = [(1, "a"), (2, "b"), (3, "c")]
    keyed.maintain().result()
    assert_keyed(lake, expected)
    assert lake.restore("t", version=keyless.version).append([{"id": 1}]).row_count() == 3
    lake.create_branch("trial")
    with ll.open(lake.uri, branch="trial") as trial:
        trial.sql("ALTER TABLE t ADD PRIMARY KEY (id)")
    lake.merge_branch("trial")
    assert_keyed(lake, expected[:2])
    lake.restore("t", version=keyed.version)
    assert_keyed(lake, expected)
    assert lake.check() == []


def test_a_replay_does_not_bring_back_rows_from_before_the_key(lake):
    write(lake, 1, "write_table", [{"id": 1, "v": "a"}, {"id": 1, "v": "twice"}])
    write(lake, 2, "write_table", [{"id": 1, "v": "b"}])
    lake.sql("ALTER TABLE t ADD PRIMARY KEY (id)")
    with pytest.raises(ll.DeltaError, match="its primary key is newer"):
        write(lake, 2, "write_table", [{"id": 1, "v": "other"}], name="elsewhere")
    write(lake, 2, "write_table", [{"id": 2, "v": "c"}])
    assert_keyed(lake, [(2, "c")])


def test_a_large_key_is_built_in_little_memory_and_views_do_no_work(lake):
    lake.sql("CREATE TABLE t AS SELECT md5(i::VARCHAR) AS id, i AS v FROM range(1000000) r(i)")
    lake.create_view("total", "SELECT count(id), sum(v) FROM t")
    with ll.open(lake.uri, memory_limit="32MB", threads=1) as small:
        small.sql("ALTER TABLE t ADD PRIMARY KEY (id)")
    report = lake.refresh().views["total"]
    assert (report.rows_read, report.inserted, report.mode != "full") == (0, 0, True)
    with pytest.raises(ll.InvalidInputError, match="duplicate key"):
        lake.sql("INSERT INTO t VALUES (md5('654321'), 0)")
