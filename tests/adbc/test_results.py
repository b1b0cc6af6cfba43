"""Fetching rows, in every form."""

import os
import signal
import threading
from concurrent.futures import ThreadPoolExecutor, wait

import pandas as pd
import polars as pl
import pyarrow as pa
import pytest

from lakelet import dbapi

ENDLESS = "FROM range(1000000000000)"
SLOW = "SELECT sum(hash(range)) FROM range(1000000000000)"
MIXED = "SELECT sum(id) AS total, '00000000-0000-0000-0000-000000000001'::UUID AS key, NULL::INTEGER AS gap FROM t"


def test_only_a_statement_with_rows_has_a_description(cursor):
    assert (cursor.description, cursor.rowcount) == (None, -1)
    cursor.execute("INSERT INTO t VALUES (2, 'b'), (3, 'c')")
    assert (cursor.description, cursor.rowcount) == (None, 2)
    with pytest.raises(dbapi.ProgrammingError, match="no rows to fetch"):
        cursor.fetchall()
    assert cursor.execute("DELETE FROM t WHERE id = 3 RETURNING name").fetchall() == [("c",)]
    cursor.execute("SELECT id, name, 1.5 AS id, now() AS at, ''::BLOB AS b, 1::HUGEINT AS h FROM t WHERE false")
    assert [column[0] for column in cursor.description] == ["id", "name", "id", "at", "b", "h"]
    kinds = [dbapi.NUMBER, dbapi.STRING, dbapi.NUMBER, dbapi.DATETIME, dbapi.BINARY, dbapi.NUMBER]
    assert [column[1] for column in cursor.description] == kinds
    assert cursor.description[0][1] != dbapi.STRING
    assert cursor.fetchone() is None


def test_each_row_is_given_once_however_it_is_fetched(connection):
    with connection.cursor(adbc_stmt_kwargs={"lakelet.batch_rows": "3000"}) as cursor:
        cursor.execute("FROM range(10000)")
        rows = [cursor.fetchone(), *cursor.fetchmany(), *cursor.fetchmany(0), *cursor.fetchmany(4000), next(cursor)]
        assert cursor.rownumber == 4003
        assert [row[0] for row in rows] + cursor.fetch_arrow_table()[0].to_pylist() == list(range(10000))
        assert cursor.fetchall() == []


def test_queries_stream_side_by_side(connection):
    with connection.execute(ENDLESS) as first, connection.execute(ENDLESS) as second:
        assert first.fetchmany(2) == [(0,), (1,)]
        assert second.fetch_record_batch().read_next_batch()[0][0].as_py() == 0
        connection.execute("DELETE FROM t").close()
        connection.commit()
        assert first.fetchmany(300_000)[-1] == (300_001,)


def test_a_reader_that_outlives_its_result_fails(cursor):
    reader = cursor.execute(ENDLESS).fetch_record_batch()
    cursor.execute("SELECT 1")
    with pytest.raises(dbapi.ProgrammingError, match="left this result"):
        reader.read_next_batch()


def test_frames_are_those_of_a_result(lake, cursor):
    result = lake.sql(MIXED)
    assert cursor.execute(MIXED).fetch_arrow_table() == result.to_arrow()
    assert cursor.execute(MIXED).fetch_record_batch().read_all() == result.to_arrow()
    assert pa.table(cursor.execute(MIXED).fetch_arrow()) == result.to_arrow()
    assert cursor.execute(MIXED).fetch_polars().equals(result.to_polars())
    pd.testing.assert_frame_equal(cursor.execute(MIXED).fetch_df(), result.to_pandas())


@pytest.mark.filterwarnings("error::UserWarning")
def test_pandas_and_polars_take_the_connection(lake, connection):
    pd.DataFrame({"n": [1, 2], "word": ["a", None]}).to_sql("written", connection, index=False)
    assert pd.read_sql("SELECT n FROM written", connection)["n"].tolist() == [1, 2]
    assert pd.read_sql("written", connection).shape == (2, 2)
    assert pl.read_database(MIXED, connection).schema == lake.sql(MIXED).to_polars().schema
    assert pl.read_database("SELECT ? AS n", connection, execute_options={"parameters": [5]}).item() == 5
    assert len(next(pl.read_database(ENDLESS, connection, iter_batches=True, batch_size=10))) > 0


def test_a_late_error_keeps_its_class_and_is_not_taken_for_the_end(cursor):
    cursor.execute("SELECT if(range = 3000000, error('too far'), range) FROM range(4000000)")
    for fetch in (cursor.fetch_arrow_table, cursor.fetchone):
        with pytest.raises(dbapi.ProgrammingError, match="too far") as failure:
            fetch()
        assert dict(failure.value.details)[b"lakelet.class"] == b"InvalidInputError"


def test_a_value_that_python_cannot_hold_is_a_data_error(cursor):
    with pytest.raises(dbapi.DataError, match="column clock"):
        cursor.execute("SELECT '10:00:00.000000001'::TIME_NS AS clock").fetchall()


@pytest.mark.parametrize("canceller", ["cursor", "connection"])
def test_a_query_can_be_cancelled_from_another_thread(connection, cursor, canceller, request):
    with ThreadPoolExecutor(1) as pool:
        running = pool.submit(lambda: cursor.execute(SLOW).fetchall())
        while not wait([running], 0.02).done:
            request.getfixturevalue(canceller).adbc_cancel()
    with pytest.raises(dbapi.OperationalError, match="CANCELLED"):
        running.result()
    assert cursor.execute("SELECT count(*) FROM t").fetchall() == [(1,)]


def test_ctrl_c_cancels_a_query(cursor):
    stopped = threading.Event()

    def interrupt():
        while not stopped.wait(0.05):
            os.kill(os.getpid(), signal.SIGINT)

    # Only the signals that arrive while the driver runs have an effect.
    handler = signal.signal(signal.SIGINT, lambda *_: None)
    thread = threading.Thread(target=interrupt)
    thread.start()
    try:
        with pytest.raises(dbapi.OperationalError, match="CANCELLED"):
            cursor.execute(SLOW).fetchall()
    finally:
        stopped.set()
        thread.join()
        signal.signal(signal.SIGINT, handler)
