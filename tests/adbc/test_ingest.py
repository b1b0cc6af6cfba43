"""Writing Arrow data through a cursor."""

from uuid import UUID

import pandas as pd
import pyarrow as pa
import pytest

from lakelet import dbapi

ROWS = pa.table({"name": ["b", "c"], "id": [2, 3]})


@pytest.mark.parametrize(
    ("mode", "table", "count"),
    [
        ("create", "new", 2),
        ("append", "t", 3),
        ("replace", "t", 2),
        ("replace", "new", 2),
        ("create_append", "t", 3),
        ("create_append", "new", 2),
    ],
)
def test_each_mode_writes_within_the_transaction(lake, connection, cursor, mode, table, count):
    version = lake.version
    assert cursor.adbc_ingest(table, ROWS, mode) == 2
    assert lake.version == version
    connection.commit()
    assert lake.table(table).row_count() == count


@pytest.mark.parametrize(
    ("mode", "table", "status"), [("create", "t", "ALREADY_EXISTS"), ("append", "new", "NOT_FOUND")]
)
def test_a_mode_that_does_not_fit_the_table_is_refused(cursor, mode, table, status):
    with pytest.raises(dbapi.ProgrammingError, match=status):
        cursor.adbc_ingest(table, ROWS, mode)


def test_it_takes_all_that_append_does_and_keeps_exact_types(lake, cursor):
    keys = [{"key": UUID(int=1)}]
    for data in (keys, pd.DataFrame(keys), lake.sql("SELECT ? AS key", [UUID(int=1)])):
        cursor.adbc_ingest("keys", data, "replace")
        assert cursor.execute("FROM keys").fetchall() == [(UUID(int=1),)]


def test_dicts_take_the_types_and_defaults_of_their_table(cursor):
    cursor.execute("CREATE TABLE notes (body JSON, n INTEGER DEFAULT 7)")
    cursor.adbc_ingest("notes", [{"body": {"a": 1}, "n": None}, {"body": {"b": 2}}], "append")
    assert cursor.execute("FROM notes").fetchall() == [('{"a": 1}', None), ('{"b": 2}', 7)]
    assert cursor.adbc_ingest("new", [{"body": {"a": 1}}], "create_append") == 1
    with pytest.raises(dbapi.ProgrammingError, match="is not data"):
        cursor.adbc_ingest("notes", 5, "append")


def test_a_value_that_does_not_fit_is_refused(cursor):
    with pytest.raises(dbapi.ProgrammingError, match=r"2\.5"):
        cursor.adbc_ingest("t", pa.table({"id": [2.5]}), "append")


def test_a_stream_that_fails_writes_nothing(lake, connection, cursor):
    def batches():
        yield from ROWS.to_batches()
        raise OSError("the pipe broke")

    with pytest.raises(dbapi.Error, match="the pipe broke"):
        cursor.adbc_ingest("new", pa.RecordBatchReader.from_batches(ROWS.schema, batches()))
    connection.commit()
    assert lake.tables() == ["t"]


def test_a_query_can_be_streamed_into_a_table(connection, cursor):
    with connection.execute("FROM range(300000)") as query:
        assert cursor.adbc_ingest("numbers", query.fetch_record_batch()) == 300_000


def test_the_schema_of_one_call_does_not_carry_over(lake, connection, cursor):
    cursor.execute("CREATE SCHEMA other")
    cursor.adbc_ingest("first", ROWS, db_schema_name="other")
    cursor.adbc_ingest("second", ROWS)
    cursor.adbc_ingest("third", ROWS, temporary=True)
    connection.commit()
    assert sorted(lake.tables()) == ["other.first", "second", "t"]
    assert len(cursor.execute("FROM third").fetchall()) == 2


@pytest.mark.parametrize("temporary", [False, True])
def test_names_stay_text(cursor, temporary):
    name, quoted = "a\"; DROP TABLE t; --'", '"a""; DROP TABLE t; --\'"'
    cursor.adbc_ingest(name, pa.table({name: [1]}), temporary=temporary)
    assert cursor.execute(f"SELECT {quoted}, id FROM {quoted}, t").fetchall() == [(1, 1)]
