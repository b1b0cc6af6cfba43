"""Opening a lake, transactions over several calls, and errors."""

import gc

import pytest
from adbc_driver_manager import dbapi as adbc

import lakelet as ll
from harness.tuples import tuples
from lakelet import dbapi


def ids(lake):
    return [row[0] for row in tuples(lake.sql("SELECT id FROM t ORDER BY id"))]


def test_a_transaction_spans_calls_and_is_one_version(lake, connection, cursor):
    version = lake.version
    cursor.execute("INSERT INTO t VALUES (2, 'b')")
    cursor.execute("CREATE TABLE copy AS FROM t")
    assert cursor.execute("SELECT count(*) FROM copy").fetchone() == (2,)
    assert (ids(lake), lake.tables()) == ([1], ["t"])
    connection.commit()
    assert (ids(lake), lake.version) == ([1, 2], version + 1)


def test_a_transaction_keeps_its_snapshot_until_it_ends(lake, connection, cursor):
    cursor.execute("DELETE FROM t")
    lake.sql("INSERT INTO t VALUES (2, 'b')")
    assert cursor.execute("FROM t").fetchall() == []
    connection.rollback()
    assert len(cursor.execute("FROM t").fetchall()) == 2


def test_a_failed_statement_leaves_the_transaction_usable(lake, connection, cursor):
    cursor.execute("INSERT INTO t VALUES (2, 'b')")
    with pytest.raises(dbapi.IntegrityError):
        cursor.execute("INSERT INTO t VALUES (3, 'c'), (1, 'again')")
    connection.commit()
    assert ids(lake) == [1, 2]


@pytest.mark.filterwarnings("ignore::ResourceWarning")
@pytest.mark.filterwarnings("error::pytest.PytestUnraisableExceptionWarning")
@pytest.mark.parametrize("closes", [True, False])
def test_a_closed_or_dropped_connection_rolls_back(lake, connection, closes):
    other = dbapi.connect(lake.uri)
    # The cycle leaves it to the garbage collector, with a query that is still running.
    other.cycle = other.execute("FROM range(1000000000000)")
    other.execute("DELETE FROM t")
    if closes:
        other.close()
    del other
    gc.collect()
    assert ids(lake) == [1]


def test_a_conflict_is_raised_by_commit_and_can_be_retried(lake, connection, cursor):
    assert cursor.execute("UPDATE t SET name = 'mine' WHERE name = 'a'").rowcount == 1
    lake.sql("UPDATE t SET name = 'theirs'")
    with pytest.raises(dbapi.OperationalError) as failure:
        connection.commit()
    assert failure.value.sqlstate == "40001"
    cursor.execute("UPDATE t SET name = name || ' and mine'")
    connection.commit()
    assert tuples(lake.sql("SELECT name FROM t")) == [("theirs and mine",)]


def test_turning_autocommit_on_commits(lake, connection, cursor):
    cursor.execute("INSERT INTO t VALUES (2, 'b')")
    connection.autocommit = True
    cursor.execute("INSERT INTO t VALUES (3, 'c')")
    connection.rollback()
    assert ids(lake) == [1, 2, 3]


def test_a_clone_keeps_the_mode_and_options_but_is_its_own_session(lake):
    with dbapi.connect(lake.uri, autocommit=True, conn_kwargs={"lakelet.may_break_views": "true"}) as first:
        first.execute("CREATE TEMP TABLE mine (n INTEGER)").close()
        clone = first.adbc_clone()
    with clone:
        assert (type(clone), clone.autocommit) == (dbapi.Connection, True)
        assert clone.adbc_connection.get_option("lakelet.may_break_views") == "true"
        with clone.cursor() as cursor:
            assert cursor.execute("SHOW TABLES").fetchall() == []


def test_it_takes_the_keywords_of_open(lake, connection):
    lake.create_branch("trial")
    lake.sql("DELETE FROM t")
    options = {"branch": "trial", "read_only": True, "threads": 1, "memory_limit": 2**28}
    with dbapi.connect(lake.uri, **options) as other, other.cursor() as cursor:
        assert cursor.execute("SELECT id, current_setting('threads') FROM t").fetchall() == [(1, 1)]
        with pytest.raises(dbapi.Error, match="read-only"):
            cursor.execute("DELETE FROM t")


def test_it_reaches_s3_by_its_storage_options(s3, monkeypatch):
    endpoint = s3.variables()["AWS_ENDPOINT_URL"]
    monkeypatch.setenv("AWS_ENDPOINT_URL", f"{endpoint}/nowhere")
    uri, options = f"{s3.new_folder()}/lake", {"endpoint": endpoint}
    with dbapi.connect(uri, autocommit=True, storage_options=options) as connection:
        connection.execute("CREATE TABLE t AS SELECT 4 AS id").close()
    with ll.open(uri, storage_options=options) as lake:
        assert ids(lake) == [4]


@pytest.mark.parametrize(
    ("options", "complaint"),
    [({"create": False}, "no lake"), ({"threads": 0}, "threads is 0"), ({"conn_kwargs": {"colour": "red"}}, "colour")],
)
def test_wrong_options_are_refused(tmp_path, options, complaint):
    with pytest.raises(dbapi.Error, match=complaint):
        dbapi.connect(tmp_path / "new", **options)


@pytest.mark.parametrize(
    ("statement", "kind", "name"),
    [
        ("SELEC 1", dbapi.ProgrammingError, "InvalidInputError"),
        ("FROM missing", dbapi.ProgrammingError, "NotFoundError"),
        ("INSERT INTO t VALUES (1, 'x')", dbapi.IntegrityError, "ConstraintError"),
        ("INSERT INTO t VALUES (NULL, 'x')", dbapi.IntegrityError, "ConstraintError"),
        ("INSERT INTO t VALUES (2, '')", dbapi.IntegrityError, "CheckError"),
        ("CREATE SEQUENCE s", dbapi.NotSupportedError, "UnsupportedError"),
    ],
)
def test_an_error_has_lakelets_class_and_hint(lake, cursor, statement, kind, name):
    with pytest.raises(getattr(ll, name)) as own:
        lake.sql(statement)
    with pytest.raises(kind) as failure:
        cursor.execute(statement)
    assert dict(failure.value.details) == {b"lakelet.class": name.encode(), b"lakelet.hint": own.value.hint.encode()}
    assert f"hint: {own.value.hint}" in str(failure.value)


def test_what_is_closed_says_so(connection, cursor):
    cursor.execute("FROM t")
    connection.close()
    for call in (connection.cursor, connection.commit, cursor.fetchone, lambda: cursor.execute("SELECT 1")):
        with pytest.raises(dbapi.ProgrammingError, match="is closed"):
            call()


def test_any_driver_manager_can_load_the_drivers_file(lake, connection):
    with adbc.connect(ll.adbc_driver_path(), db_kwargs={"uri": lake.uri}) as plain, plain.cursor() as cursor:
        cursor.execute("INSERT INTO t VALUES (?, ?)", [2, "b"])
        plain.commit()
        assert cursor.execute("SELECT name FROM t WHERE id = $id", {"id": 2}).fetchall() == [("b",)]
        assert plain.adbc_get_info()["vendor_version"] == ll.__version__
    assert ids(lake) == [1, 2]
