"""Values pass through a cursor as they do through `Lake.sql`."""

from datetime import date, datetime, time, timedelta, timezone
from decimal import Decimal
from uuid import UUID

import numpy as np
import pandas as pd
import pyarrow as pa
import pytest

from harness.tuples import tuples
from lakelet import dbapi

VALUES = [
    None,
    True,
    -(2**63),
    2**64,
    2**127,
    -(10**50),
    0.1,
    float("inf"),
    Decimal("-12.340"),
    'it\'s "é"\0?; --',
    dbapi.Binary(b"\0\xff"),
    date(1, 1, 1),
    time(23, 59, 59, 999_999),
    datetime(2024, 2, 29, 1, 2, 3, 4),
    datetime(2024, 2, 29, 1, tzinfo=timezone(timedelta(hours=5))),
    pd.Timestamp("2024-01-01 00:00:00.000000001"),
    timedelta(days=-3, microseconds=1),
    UUID(int=2**127 + 1),
    np.int32(7),
    [1, None],
    [],
    {"x": [UUID(int=1)], "y": None},
    {1: "a"},
]


@pytest.mark.parametrize("value", VALUES, ids=lambda value: type(value).__name__)
def test_a_value_comes_back_as_it_went_in(lake, cursor, value):
    row = cursor.execute("SELECT ?", [value]).fetchone()
    assert row == (value,)
    assert type(row[0]) is type(lake.sql("SELECT ? AS v", [value]).records()[0]["v"])


def test_types_that_python_lacks_come_as_in_records(lake, cursor):
    query = """SELECT '01'::BIT AS a, TIMETZ '10:00:00+02' AS b, 'infinity'::DATE AS c, '[1]'::JSON AS d,
        union_value(n := 1) AS e, 'x'::ENUM('x') AS f, TIME '24:00:00' AS g, INTERVAL 1 MONTH AS h, sum(1) AS i"""
    assert cursor.execute(query).fetchall() == [tuple(row.values()) for row in lake.sql(query).records()]


def test_parameters_go_by_position_by_number_or_by_name(cursor):
    assert cursor.execute("SELECT $2, $1, $2", ("a", "b")).fetchall() == [("b", "a", "b")]
    assert cursor.execute("SELECT $x - $y", {"y": 1, "x": 5}).fetchall() == [(4,)]
    assert cursor.execute("SELECT " + ", ".join("?" * 12), range(12)).fetchall() == [tuple(range(12))]
    assert cursor.execute("SELECT '?', ?", [1]).fetchall() == [("?", 1)]
    assert cursor.execute("SELECT ? + 1", pa.table({"n": [1, 2]})).fetchall() == [(2,), (3,)]


@pytest.mark.parametrize(
    ("parameters", "complaint"),
    [([1, 2], "1 parameter"), ([], "(?i)parameter"), ("a", "are a str"), ([object()], "cannot convert")],
)
def test_wrong_parameters_are_refused_and_the_last_ones_are_not_reused(cursor, parameters, complaint):
    cursor.execute("SELECT ?", [1])
    with pytest.raises(dbapi.ProgrammingError, match=complaint):
        cursor.execute("SELECT ?", parameters)
    assert cursor.description is None


def test_executemany_runs_once_for_each_row(cursor):
    cursor.executemany("INSERT INTO t VALUES (?, ?)", ((number, None) for number in (2, 3)))
    assert (cursor.rowcount, cursor.description) == (2, None)
    cursor.executemany("UPDATE t SET name = $name WHERE id >= $id", [{"id": 2, "name": "b"}, {"name": "c", "id": 3}])
    assert cursor.rowcount == 3
    cursor.executemany("DELETE FROM t", [])
    assert cursor.rowcount == 0
    assert cursor.execute("FROM t ORDER BY id").fetchall() == [(1, "a"), (2, "b"), (3, "c")]


def test_executemany_inserts_many_rows_in_order(cursor):
    cursor.execute("CREATE TABLE wide (id INT PRIMARY KEY, twin BIGINT, name VARCHAR DEFAULT 'x', fixed INT)")
    ids = range(5000, 0, -1)
    cursor.executemany("INSERT INTO wide VALUES ($id, $ID::TEXT, DEFAULT, 7)", [{"id": number} for number in ids])
    assert cursor.rowcount == len(ids)
    assert cursor.execute("FROM wide ORDER BY rowid").fetchall() == [(number, number, "x", 7) for number in ids]
    with pytest.raises(dbapi.IntegrityError, match="id = 5000"):
        cursor.executemany("INSERT INTO wide (id) VALUES (?)", [[number] for number in range(9000, 4999, -1)])
    assert cursor.execute("SELECT count(*) FROM wide").fetchone() == (len(ids),)


@pytest.mark.parametrize("value", ["(SELECT count(*) FROM t) + ?", "counted() + ?"])
def test_each_run_of_executemany_sees_the_earlier_ones(cursor, value):
    cursor.execute("CREATE MACRO counted() AS (SELECT count(*) FROM t)")
    cursor.executemany(f"INSERT INTO t VALUES ({value}, 'x')", [[1], [1], [1]])
    assert cursor.execute("SELECT id FROM t ORDER BY id").fetchall() == [(1,), (2,), (3,), (4,)]


@pytest.mark.parametrize(("clause", "ids"), [("LIMIT 1", [2, 3, 4]), ("OFFSET 1", []), ("ORDER BY 1 DESC", [2, 3, 4])])
def test_a_clause_after_values_applies_to_each_run_of_executemany(cursor, clause, ids):
    cursor.executemany(f"INSERT INTO t VALUES (?, 'x') {clause}", [[2], [3], [4]])
    assert cursor.execute("SELECT id FROM t WHERE id > 1 ORDER BY rowid").fetchall() == [(number,) for number in ids]


def test_executemany_gives_each_row_its_own_types(cursor):
    values = [1, None, 2.5, float("nan"), Decimal("1"), True, "a", {"a": 1}, {"b": 2}, [1], [0.5]]
    cursor.execute("CREATE TABLE singly (s VARCHAR); CREATE TABLE together (s VARCHAR)")
    for value in values:
        cursor.execute("INSERT INTO singly VALUES (?)", [value])
    cursor.executemany("INSERT INTO together VALUES (?)", [[value] for value in values])
    assert cursor.rowcount == len(values)
    assert cursor.execute("FROM together").fetchall() == cursor.execute("FROM singly").fetchall()


def test_a_statement_or_a_name_is_not_cut_at_a_nul(cursor):
    for run in (cursor.execute, cursor.executescript):
        with pytest.raises(dbapi.ProgrammingError, match="NUL"):
            run("DELETE FROM t\0 WHERE false")
    with pytest.raises(dbapi.ProgrammingError, match="NUL"):
        cursor.adbc_ingest("t\0other", pa.table({"n": [7]}), "replace")
    cursor.executescript("INSERT INTO t VALUES (2, 'b'); DELETE FROM t WHERE id = 2")
    assert cursor.execute("FROM t").fetchall() == [(1, "a")]


def test_a_dict_does_not_change_how_later_arrow_rows_are_bound(cursor):
    cursor.execute("SELECT $a", {"a": 1})
    assert cursor.execute("SELECT ?, ?", pa.table({"x": [1], "y": [2]})).fetchall() == [(1, 2)]


def test_executemany_keeps_the_scale_of_each_decimal(cursor):
    texts = ["1.5", "2.125", "1" + "0" * 30, "1." + "1" * 20]
    cursor.execute("CREATE TABLE prices (price VARCHAR)")
    cursor.executemany("INSERT INTO prices VALUES (?)", [[Decimal(text)] for text in texts])
    assert sorted(cursor.execute("FROM prices").fetchall()) == [(text,) for text in sorted(texts)]


def test_executemany_counts_rows_that_have_no_parameters(cursor):
    cursor.execute("CREATE TABLE ones (n INTEGER DEFAULT 1)")
    cursor.executemany("INSERT INTO ones DEFAULT VALUES", [(), (), ()])
    assert cursor.execute("SELECT sum(n) FROM ones").fetchone() == (3,)


def test_executemany_refuses_rows_of_different_shapes(cursor):
    with pytest.raises(dbapi.ProgrammingError, match=r"row 1 of the parameters has \$1, and row 0 has \$1, \$2"):
        cursor.executemany("INSERT INTO t VALUES (?, ?)", [(2, "b"), (3,)])


@pytest.mark.parametrize("kind", [int, str])
def test_with_autocommit_executemany_is_one_commit_or_none(lake, connection, cursor, kind):
    connection.autocommit, version = True, lake.version
    with pytest.raises(dbapi.IntegrityError):
        cursor.executemany("INSERT INTO t VALUES (?, 'x')", [[2], [kind(1)]])
    cursor.executemany("INSERT INTO t VALUES (?, 'x')", [[3], [kind(4)]])
    assert lake.version == version + 1
    assert tuples(lake.sql("SELECT id FROM t ORDER BY id")) == [(1,), (3,), (4,)]
