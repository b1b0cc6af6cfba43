"""What a declared index costs, and that a unique one holds against every kind of writer."""

import threading
from concurrent.futures import ThreadPoolExecutor
from datetime import datetime, timedelta

import pyarrow as pa
import pyarrow.parquet as pq
import pytest

import lakelet as ll
from harness import steps
from scratch_project import run_command

ROWS = 300_000
KEYS = pytest.mark.parametrize("key", ["PRIMARY KEY", ""], ids=["keyed", "keyless"])


def values(lake, query):
    return sorted(next(iter(row.values())) for row in lake.sql(query).records())


def bytes_read(folder, work, **options):
    """A new process would start as cold."""
    with ll.open(folder, **options) as lake:
        before = lake.store_counts().bytes_read
        work(lake)
        return lake.store_counts().bytes_read - before


@pytest.fixture(scope="module", params=["PRIMARY KEY", ""], ids=["keyed", "keyless"])
def large(request, tmp_path_factory):
    """Both tables have the same scattered codes, so that no statistics narrow a scan. Only `t` has an index."""
    folder = tmp_path_factory.mktemp("indexes") / "lake"
    with ll.open(folder) as lake:
        for name in ("t", "scanned"):
            lake.sql(f"CREATE TABLE {name} (id BIGINT {request.param}, code VARCHAR, n INTEGER)")
            lake.sql(f"INSERT INTO {name} SELECT i, md5(i::VARCHAR), 0 FROM range({ROWS}) r(i)")
        lake.sql("CREATE UNIQUE INDEX by_code ON t (code)")
        lake.create_branch("trial")
    return folder


@pytest.mark.parametrize(
    "statement",
    [
        "SELECT id FROM {} WHERE code = md5('7')",
        "SELECT id FROM {} WHERE code IN (md5('8'), md5('200000'), 'none')",
        "UPDATE {} SET n = 1 WHERE code = md5('9')",
        "DELETE FROM {} WHERE code IN (md5('10'), md5('150000'))",
        "BEGIN; INSERT INTO {0} VALUES (-1, 'new', 0); DELETE FROM {0} WHERE code IN ('new', md5('11')); COMMIT",
    ],
)
@pytest.mark.parametrize("branch", ["main", "trial"])
def test_a_filter_reads_few_bytes(large, statement, branch):
    indexed, scanned = (
        bytes_read(large, lambda lake, name=name: lake.sql(statement.format(name)), branch=branch)
        for name in ("t", "scanned")
    )
    assert indexed < scanned / 10
    with ll.open(large, branch=branch) as lake:
        assert values(lake, "SELECT sum(hash(t)) FROM t") == values(lake, "SELECT sum(hash(s)) FROM scanned s")


def test_edits_merges_and_old_versions_read_few_bytes(large):
    with ll.open(large) as lake:
        code, version = values(lake, "SELECT md5('20')")[0], lake.version
    for work in (
        lambda lake, name: lake.commit(lake.table(name).merge_rows([{"code": code, "id": 20, "n": 5}], "code").table),
        lambda lake, name: lake.commit(lake.table(name).delete_rows({"code": code}).table),
        lambda lake, name: lake.sql(f"FROM {name} AT (VERSION => {version}) WHERE code = '{code}'").records().pop(),
    ):
        indexed, scanned = (
            bytes_read(large, lambda lake, name=name, work=work: work(lake, name)) for name in ("t", "scanned")
        )
        assert indexed < scanned / 10


@pytest.fixture
def users(lake):
    lake.sql("CREATE TABLE users (id BIGINT PRIMARY KEY, email VARCHAR UNIQUE)")
    lake.sql("INSERT INTO users VALUES (1, 'a'), (2, 'b')")
    return lake


def append_file(lake, folder):
    pq.write_table(pa.table({"id": [3], "email": ["a"]}), folder / "more.parquet")
    lake.table("users").append_files([folder / "more.parquet"])


def patch_by_id(lake, _folder):
    writer = lake.table("users").writer()
    writer.patch([{"_row_id": values(lake, "SELECT _row_id FROM users WHERE id = 2")[0], "email": "a"}])
    writer.finish()


def copy_from_file(lake, folder):
    (folder / "more.csv").write_text("id,email\n3,a\n")
    lake.sql(f"COPY users FROM '{folder / 'more.csv'}'")


@pytest.mark.parametrize(
    "write",
    [
        lambda lake, _: lake.append("users", [{"id": 3, "email": "a"}]),
        lambda lake, _: lake.table("users").overwrite([{"id": 2, "email": "a"}], {"id": 2}),
        lambda lake, _: lake.table("users").patch_rows({"id": 2}, {"email": "'a'"}),
        lambda lake, _: lake.table("users").merge_rows([{"id": 2, "email": "a"}], "id"),
        append_file,
        patch_by_id,
        copy_from_file,
    ],
)
def test_no_edit_makes_a_duplicate(users, tmp_path, write):
    with pytest.raises(ll.ConstraintError, match="duplicate key email = 'a' in users"):
        write(users, tmp_path)
    assert values(users, "SELECT email FROM users") == ["a", "b"]


def test_a_load_makes_no_duplicate(users, tmp_path):
    (tmp_path / "more.csv").write_text("id,email\n3,c\n4,a\n")
    result = run_command("load", users.uri, "users", tmp_path / "more.csv")
    assert result.returncode != 0
    assert "duplicate key email = 'a' in users" in result.stderr
    assert values(users, "SELECT email FROM users") == ["a", "b"]


def test_a_step_and_its_replay_keep_the_index(lake):
    def run_step(day, *emails):
        with lake.run("fill", f=datetime(2026, 1, day)) as run:
            run.merge_table("users", [{"id": i, "email": email} for i, email in enumerate(emails)], pk="id")

    run_step(1, "a", "b")
    run_step(2, "c", "b")
    lake.sql("CREATE UNIQUE INDEX by_email ON users (email)")
    run_step(2, "d", "b")
    with pytest.raises(ll.DeltaError, match="email = 'b'"):
        run_step(3, "b", "b")
    run_step(3, "b", "d")
    run_step(3, "a", "c")
    with pytest.raises(ll.ConstraintError, match="email = 'c'"):
        lake.append("users", [{"id": 9, "email": "c"}])
    lake.append("users", [{"id": 9, "email": "b"}])


@pytest.mark.parametrize(("method", "options"), [("write_table", {}), ("merge_table", {"pk": "id"})])
def test_a_replay_does_not_bring_back_duplicates_from_before_the_index(lake, method, options):
    steps.write(lake, 1, method, steps.rows((1, "a"), (2, "a")), **options)
    steps.write(lake, 2, method, steps.rows((1, "a"), (2, "b")), **options)
    lake.sql("CREATE UNIQUE INDEX once ON t (v)")
    with pytest.raises(ll.DeltaError, match="a newer unique index"):
        steps.write(lake, 2, method, steps.rows((1, "other")), name="elsewhere", **options)
    steps.write(lake, 2, method, steps.rows((1, "a"), (2, "c")), **options)
    assert steps.table_of(lake) == [(1, "a"), (2, "c")]


@KEYS
def test_writers_conflict_only_over_one_value(lake, key):
    lake.sql(f"CREATE TABLE t (id BIGINT {key}, email VARCHAR UNIQUE)")
    first, other, same, many = (
        lake.table("t").append(rows)
        for rows in (
            [{"id": 1, "email": "a"}, {"id": 2, "email": None}],
            [{"id": 3, "email": "b"}, {"id": 4, "email": None}],
            [{"id": 5, "email": "a"}],
            [{"id": 10 + i, "email": "b" * (i + 1)} for i in range(100)],
        )
    )
    lake.commit(first)
    lake.commit(other)
    for draft, email in ((same, "a"), (many, "b")):
        with pytest.raises(ll.ConflictError, match=f"gave t a row with email = '{email}'"):
            lake.commit(draft)
    assert values(lake, "SELECT id FROM t") == [1, 2, 3, 4]


def test_a_write_and_a_new_index_do_not_pass_each_other(lake):
    lake.sql("CREATE TABLE t AS SELECT 1 AS n")
    draft = lake.table("t").append([{"n": 1}])
    with pytest.raises(ll.ConstraintError, match="n = 1"), lake.transaction() as transaction:
        transaction.sql("CREATE UNIQUE INDEX once ON t (n)")
        lake.commit(draft)
    draft = lake.table("t").append([{"n": 2}])
    lake.sql("CREATE INDEX by_n ON t (n)")
    with pytest.raises(ll.ConflictError):
        lake.commit(draft)


def test_two_tables_never_get_one_index_name(lake):
    lake.sql("CREATE TABLE a (n INTEGER); CREATE TABLE b (n INTEGER)")
    lake.create_branch("trial")
    with pytest.raises(ll.LakeletError, match="index named i"), lake.transaction() as transaction:
        transaction.sql("CREATE INDEX i ON b (n)")
        lake.sql("CREATE INDEX i ON a (n)")
    with ll.open(lake.uri, branch="trial") as trial:
        trial.sql("CREATE INDEX i ON b (n)")
    with pytest.raises(ll.InvalidInputError, match="b and a both have an index named i"):
        lake.merge_branch("trial")


@KEYS
def test_of_racing_writers_just_one_gets_each_value(tmp_path, key):
    with ll.open(tmp_path) as lake:
        lake.sql(f"CREATE TABLE t (id BIGINT {key}, seat INTEGER UNIQUE)")
    start = threading.Barrier(3)

    def book(writer):
        won = []
        with ll.open(tmp_path) as own:
            for seat in range(25):
                start.wait()
                try:
                    own.sql("INSERT INTO t VALUES (?, ?)", [writer * 100 + seat, seat])
                    won.append(writer * 100 + seat)
                except ll.ConstraintError:
                    pass
        return won

    with ThreadPoolExecutor(3) as pool:
        won = sorted(one for ids in pool.map(book, range(3)) for one in ids)
    with ll.open(tmp_path) as lake:
        assert values(lake, "SELECT seat FROM t") == list(range(25))
        assert values(lake, "SELECT id FROM t") == won


def test_an_index_branches_merges_and_rolls_back(lake):
    lake.sql("CREATE TABLE t AS SELECT 1 AS n")
    without = lake.version
    lake.create_branch("trial")
    with ll.open(lake.uri, branch="trial") as trial:
        trial.sql("CREATE UNIQUE INDEX once ON t (n); INSERT INTO t VALUES (2)")
    assert values(lake, "SELECT index_name FROM duckdb_indexes()") == []
    lake.merge_branch("trial")
    lake.drop_branch("trial")
    merged = lake.version
    lake.rollback(without)
    lake.sql("INSERT INTO t VALUES (1), (3)")
    lake.garbage_collect(timedelta(0))
    lake.rollback(merged)
    lake.garbage_collect(timedelta(0), older_than=timedelta(0))
    with pytest.raises(ll.ConstraintError, match="n = 2 in t, against the unique index once"):
        lake.sql("INSERT INTO t VALUES (2)")
    lake.sql("INSERT INTO t VALUES (3)")
    assert lake.check() == []
