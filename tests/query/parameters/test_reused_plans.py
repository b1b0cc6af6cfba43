"""A statement gives the same with a plan that is used again as with a new one. plan_reuse_test.cpp counts the plans."""

import itertools
import random
from datetime import date, datetime, timedelta, timezone
from decimal import Decimal

import pytest

import lakelet as ll
from harness.store_costs import cost_of
from lakelet import dbapi

TABLES = """
CREATE TYPE mood AS ENUM ('a', 'b');
CREATE TABLE t (
    id INT PRIMARY KEY, tiny TINYINT, big UBIGINT, ratio DOUBLE, price DECIMAL(6, 2), word VARCHAR,
    folded VARCHAR COLLATE nocase, day DATE, moment TIMESTAMPTZ, mood mood, flag BOOLEAN, items INT[] DEFAULT [1]);
INSERT INTO t SELECT i, nullif(i % 9, 4) - 2, i % 7, i / 2, i / 4, ['a', 'b', '3', NULL][i % 4 + 1],
    ['a', 'A', 'B'][i % 3 + 1], DATE '2024-01-01' + (i % 5)::INT, TIMESTAMPTZ '2024-01-01 00:00:00Z' + to_days(i % 5),
    ['a', 'b'][i % 3], i % 2 = 0, [i % 3] FROM range(40) r(i);
CREATE TABLE u AS SELECT (i % 13)::INT AS id, nullif(i % 6, 5)::INT AS n FROM range(30) r(i);
CREATE INDEX by_n ON u (n);
CREATE TABLE k (id INT PRIMARY KEY);
CREATE VIEW joined AS SELECT id, tiny, n FROM t LEFT JOIN u USING (id);
"""
NUMBERS = [*range(-2, 14), 127, 128, 300, 2**31, -(2**63), 2**63 - 1]
KINDS = {
    "id": [NUMBERS, NUMBERS, ["1", "2", "x"], [1.0, 2.5]],
    "tiny": [NUMBERS, NUMBERS, [Decimal("1.0"), Decimal("2.5")]],
    "big": [NUMBERS, [2**64 - 1, 2**70, 3]],
    "ratio": [NUMBERS, [0.0, -0.0, 1.5, float("nan"), float("inf")]],
    "price": [NUMBERS, [Decimal("1.25"), Decimal("0.50"), Decimal("99999.99")], ["1.25", "1.251"]],
    "word": [["a", "b", "3", "", "a%"], [3, 4]],
    "folded": [["a", "A", "b", "c"]],
    "day": [[date(2024, 1, day) for day in (1, 3, 9)], ["2024-01-02", "2024-01-04", "soon"]],
    "moment": [[datetime(2024, 1, day, tzinfo=timezone.utc) for day in (1, 3)], ["2024-01-02", "2024-01-03 09:00"]],
    "mood": [["a", "b", "c"]],
    "flag": [[True, False], [0, 1, 2]],
    "items": [[[0], [1], [2, 3]], ["[1]", "[x]"]],
}
CONDITIONS = [
    *(f"{{0}} {comparison} ?" for comparison in ["=", "=", "=", "<", ">=", "<>", "IS DISTINCT FROM"]),
    "? = {0}",
    "{0} IN (?, ?)",
    "{0} IN (?, ?, ?, ?, ?, ?)",
    "{0} NOT IN (?, ?)",
    "{0} BETWEEN ? AND ?",
    "({0} = ? OR {0} = ?)",
    "({0} < ? OR {0} IS DISTINCT FROM ?)",
    "{0} = ? AND {0} = ?",
    "coalesce({0}, ?) = ?",
    "{0} = coalesce(?, {0})",
    "{0} + ? > ?",
    "{0} = ? - ?",
    "{0}::TINYINT = ?",
    "{0} = ? // ?",
    "{0} || ? = ?",
    "{0} = TRY_CAST(? AS TINYINT)",
    "(? IS NULL OR {0} = ?)",
]
STATEMENTS = [
    "FROM t WHERE {where}",
    "SELECT id FROM t WHERE {where} AND {where} ORDER BY id DESC LIMIT 3",
    "SELECT flag, count(*), sum(tiny), min(word), avg(price) FROM t WHERE {where} OR {where} GROUP BY flag",
    "SELECT id, n FROM t JOIN u USING (id) WHERE {where}",
    "SELECT id, n FROM t LEFT JOIN u USING (id) WHERE {where}",
    "SELECT id, n FROM t FULL JOIN u USING (id) WHERE {where}",
    "SELECT id, n FROM t LEFT JOIN (SELECT id AS other, n FROM u) ON id = other AND {where}",
    "SELECT id, n FROM (SELECT id AS other, n FROM u) LEFT JOIN t ON id = other AND {where}",
    "FROM joined WHERE id IN (SELECT id FROM t WHERE {where})",
    "FROM u WHERE n NOT IN (SELECT tiny FROM t WHERE {where})",
    "FROM u WHERE EXISTS (FROM t WHERE id = u.n AND {where})",
    "SELECT id FROM t WHERE {where} UNION SELECT tiny FROM t WHERE {where}",
    "WITH one AS NOT MATERIALIZED (FROM (VALUES ({id}))) FROM one UNION ALL FROM one",
    "UPDATE t SET {set} WHERE {where} RETURNING *",
    "UPDATE t SET tiny = tiny + {tiny} WHERE id IN ({id}, {id})",
    "UPDATE u SET n = {tiny} FROM (SELECT id AS other FROM t WHERE {where}) WHERE id = other",
    "DELETE FROM t WHERE id = {id} AND {where}",
    "INSERT INTO t (id, price, day, mood, items) VALUES ({id}, {price}, {day}, {mood}, {items}) RETURNING *",
    "INSERT INTO t (id, tiny) VALUES ({id}, {tiny}), ({id}, 1) ON CONFLICT DO UPDATE SET {set}",
    "INSERT OR REPLACE INTO k VALUES ({id})",
    "MERGE INTO u USING (VALUES ({id})) s(other) ON id = other WHEN MATCHED THEN UPDATE SET n = {tiny}"
    " WHEN NOT MATCHED THEN INSERT VALUES (other, {tiny})",
]


class RandomStatement:
    """Fills in one of STATEMENTS, and notes the values that each of its parameters can take."""

    def __init__(self, chance):
        self.chance = chance
        self.kinds = []
        self.text = chance.choice(STATEMENTS).format_map(self)

    def __getitem__(self, hole):
        column = hole if hole in KINDS else self.chance.choice([*KINDS, *["id", "id", "tiny"] * (hole == "where")])
        # DuckDB fails on a list between two constants.
        conditions = [condition for condition in CONDITIONS if column != "items" or "BETWEEN" not in condition]
        text = {"where": self.chance.choice(conditions), "set": "{0} = ?"}.get(hole, "?").format(column)
        self.kinds += [self.chance.choice(KINDS[column])] * text.count("?")
        return text

    def values(self):
        return [None if self.chance.random() < 0.04 else self.chance.choice(kind) for kind in self.kinds]


def outcome(runner, text, values):
    try:
        rows = runner.sql(text, values).to_arrow()
    except ll.LakeletError as error:
        return type(error)
    return rows.schema, sorted(map(repr, rows.to_pylist()))


@pytest.mark.parametrize("seed", [*range(4), *(pytest.param(seed, marks=pytest.mark.long) for seed in range(4, 100))])
def test_random_statements_give_what_new_plans_give(tmp_path, seed):
    chance = random.Random(seed)
    # A text that has never been seen is planned for its own values.
    new_texts = itertools.count()
    with ll.open(tmp_path / "reusing") as reusing, ll.open(tmp_path / "planning") as planning:
        for lake in (reusing, planning):
            lake.sql(TABLES)
        for _ in range(50):
            statement = RandomStatement(chance)
            with reusing.transaction() as own, planning.transaction() as other:
                for _ in range(8):
                    values = statement.values()
                    expected = outcome(other, f"{statement.text} /* {next(new_texts)} */", values)
                    assert outcome(own, statement.text, values) == expected, (statement.text, values)
                for table in ("t", "u", "k"):
                    assert outcome(own, f"FROM {table}", None) == outcome(other, f"FROM {table}", None), statement.text
                own.rollback()
                other.rollback()


def answers(runner, text, **options):
    """The one value that the query gives for 1, 2 and 3. By the last, it has a kept plan if it can have one."""
    return [next(iter(runner.sql(text, [key], **options).records()[0].values())) for key in (1, 2, 3)]


@pytest.fixture
def tens(lake):
    lake.sql("CREATE TABLE t (id INT PRIMARY KEY, x INT); INSERT INTO t SELECT range, range * 10 FROM range(5)")
    return lake


QUERY = "SELECT abs(x) FROM t WHERE id = ?"


@pytest.mark.parametrize(
    ("change", "expected"),
    [
        ("UPDATE t SET x = id", [1, 2, 3]),
        ("ALTER TABLE t ALTER x TYPE DOUBLE; UPDATE t SET x = id / 2", [0.5, 1, 1.5]),
        ("ALTER TABLE t RENAME x TO y; ALTER TABLE t ADD x INT DEFAULT 7", [7, 7, 7]),
        ("CREATE OR REPLACE TABLE t AS SELECT range AS x, range AS id FROM range(5)", [1, 2, 3]),
        ("ALTER TABLE t RENAME TO old; CREATE VIEW t AS SELECT id, x + 1 AS x FROM old", [11, 21, 31]),
        ("CREATE TEMP TABLE t AS SELECT range AS id, 7 AS x FROM range(5)", [7, 7, 7]),
        ("CREATE TEMP MACRO abs(a) AS -a", [-10, -20, -30]),
    ],
)
def test_a_change_is_seen_and_so_is_its_rollback(tens, change, expected):
    assert answers(tens, QUERY) == [10, 20, 30]
    with tens.transaction() as transaction:
        transaction.sql(change)
        assert answers(transaction, QUERY) == expected
        assert answers(tens, QUERY) == [10, 20, 30]
        assert answers(transaction, QUERY) == expected
        transaction.rollback()
    assert answers(tens, QUERY) == [10, 20, 30]
    tens.sql(change)
    assert answers(tens, QUERY) == expected


def test_another_writer_changes_a_macro_and_drops_the_table(tens, lake_uri):
    query = "SELECT scaled(x) FROM t WHERE id = ?"
    tens.sql("CREATE MACRO scaled(a) AS a * 2")
    assert answers(tens, query) == [20, 40, 60]
    with ll.open(lake_uri) as other:
        other.sql("CREATE OR REPLACE MACRO scaled(a) AS a * 3")
        assert answers(tens, query) == [30, 60, 90]
        other.drop("t")
    with pytest.raises(ll.NotFoundError):
        tens.sql(query, [1])


def test_a_new_table_hides_the_one_that_a_view_of_its_schema_has_read(tens):
    tens.sql("CREATE SCHEMA s; CREATE VIEW s.v AS FROM t")
    assert answers(tens, "SELECT x FROM s.v WHERE id = ?") == [10, 20, 30]
    tens.sql("CREATE TABLE s.t AS SELECT id, id AS x FROM t")
    assert answers(tens, "SELECT x FROM s.v WHERE id = ?") == [1, 2, 3]


def test_a_macro_in_place_of_an_operator_gets_each_value(tens):
    # The binder works out a format once.
    tens.sql("""CREATE TEMP MACRO "%"(a, b) AS strftime(DATE '2024-01-01' + a, b::VARCHAR)""")
    assert answers(tens, "UPDATE t SET x = id % ? WHERE id = 0 RETURNING x") == [1, 2, 3]


@pytest.mark.parametrize("condition", ["x + 2147483647 < $1", "x::TINYINT < $1::TINYINT - 9"])
def test_a_condition_that_duckdb_rewrites_does_not_begin_to_overflow(tens, condition):
    tens.sql("INSERT INTO t VALUES (9, 1000)")
    assert answers(tens, f"SELECT id FROM t WHERE id = $1 OR {condition}") == [1, 2, 3]


def test_a_passed_table_hides_the_lakes(tens):
    assert answers(tens, QUERY) == [10, 20, 30]
    assert answers(tens, QUERY, tables={"t": [{"id": key, "x": key} for key in range(4)]}) == [1, 2, 3]
    assert answers(tens, QUERY) == [10, 20, 30]


def test_an_old_snapshot_and_an_old_version_keep_their_rows(tens):
    past = f"SELECT x FROM t AT (VERSION => {tens.version}) WHERE id = ?"
    with tens.transaction() as earlier:
        assert answers(earlier, QUERY) == answers(tens, past) == [10, 20, 30]
        tens.sql("UPDATE t SET x = id")
        assert answers(tens, QUERY) == [1, 2, 3]
        assert answers(earlier, QUERY) == answers(tens, past) == [10, 20, 30]


def test_variables_and_the_time_zone_are_those_of_now(tens):
    hour = "SELECT hour(TIMESTAMPTZ '2024-01-01 00:00:00Z') + x FROM t WHERE id = ?"
    for zone, offset in [("UTC", 0), ("Asia/Tokyo", 9)]:
        tens.sql(f"SET TimeZone = '{zone}'")
        assert answers(tens, hour) == [10 + offset, 20 + offset, 30 + offset]
    for step in (1, 2):
        tens.sql("SET VARIABLE step = ?", [step])
        assert answers(tens, "SELECT getvariable('step') * id FROM t WHERE id = ?") == [step, 2 * step, 3 * step]


@pytest.mark.parametrize(
    "insert",
    [
        "INSERT INTO log (id) VALUES (?)",
        "INSERT INTO log (id, seen) VALUES (?, now() + INTERVAL 0 DAY)",
        "INSERT INTO log (id, seen) VALUES (?, list_reduce([now(), now()], lambda a, b: now()))",
        "INSERT INTO log (id) VALUES (?) ON CONFLICT DO NOTHING",
    ],
)
def test_the_time_and_chance_are_new_in_each_execution(lake, insert):
    lake.sql("CREATE TABLE log (id INT PRIMARY KEY, seen TIMESTAMPTZ DEFAULT now(), token UUID DEFAULT uuid())")
    for key in range(5):
        with lake.transaction() as transaction:
            transaction.sql(insert, [key])
            fresh = "SELECT id FROM log WHERE seen > now() - ?"
            assert transaction.sql(fresh, [timedelta(microseconds=1)]).records() == [{"id": key}]
    assert lake.sql("SELECT count(DISTINCT token) AS n FROM log").records() == [{"n": 5}]


@pytest.mark.parametrize("returned", ["getvariable('name')", "hidden()", "COLUMNS(getvariable('name'))::VARCHAR"])
def test_a_variable_in_returning_is_that_of_now(lake, returned):
    lake.sql("CREATE TABLE t (id INT, a TEXT DEFAULT 'a', b TEXT DEFAULT 'b')")
    lake.sql("CREATE MACRO hidden() AS getvariable('name')")
    for name in "aaaba":
        lake.sql("SET VARIABLE name = ?", [name])
        assert lake.sql(f"INSERT INTO t (id) VALUES (?) RETURNING {returned} AS x", [1]).records() == [{"x": name}]


def test_no_function_of_the_time_keeps_the_time_of_its_plan(lake):
    for clock in ("localtime", "localtimestamp", "current_time", "now()", "transaction_timestamp()"):
        lake.sql(f"CREATE OR REPLACE TABLE log (id INT, given TEXT, assumed TEXT DEFAULT {clock})")
        for key in range(4):
            lake.sql(f"INSERT INTO log (id, given) VALUES (?, {clock})", [key])
            lake.sql("INSERT INTO log (id) VALUES (?)", [key])
        counts = lake.sql("SELECT count(DISTINCT given) AS given, count(DISTINCT assumed) AS assumed FROM log")
        assert counts.records() == [{"given": 4, "assumed": 8}], clock


def test_a_new_default_and_a_new_constraint_apply(tens):
    insert = "INSERT INTO t (id) VALUES (?) RETURNING x"
    assert [tens.sql(insert, [key]).records() for key in (5, 6, 7)] == [[{"x": None}]] * 3
    tens.sql("ALTER TABLE t ALTER x SET DEFAULT 7")
    assert [tens.sql(insert, [key]).records() for key in (8, 9, 10)] == [[{"x": 7}]] * 3
    tens.sql("DELETE FROM t WHERE id > 8; CREATE UNIQUE INDEX by_x ON t (x)")
    with pytest.raises(ll.ConstraintError):
        tens.sql(insert, [11])


def test_what_a_kept_plan_has_read_conflicts(tens):
    tens.sql("CREATE TABLE copies (x INT)")
    answers(tens, QUERY)
    transaction = tens.transaction()
    transaction.sql(QUERY, [1])
    transaction.sql("INSERT INTO copies VALUES (10)")
    tens.sql("UPDATE t SET x = 0 WHERE id = 4")
    with pytest.raises(ll.ConflictError):
        transaction.commit()


def test_a_batch_of_inserts_is_not_taken_for_the_statement_that_it_repeats(tens, lake_uri):
    insert = "INSERT INTO t VALUES ($2, $1)"
    with dbapi.connect(lake_uri, autocommit=True) as connection, connection.cursor() as cursor:
        for key in (5, 6, 7):
            cursor.execute(insert, [-key, key])
        # The last of its statements has just one row.
        cursor.executemany(insert, [(-key, key) for key in range(8, 8 + 4096 // 3 + 2)])
        assert cursor.execute("SELECT count(*) FROM t WHERE id < 0 OR id > 4 AND x <> -id").fetchall() == [(0,)]


@pytest.fixture(scope="module")
def scattered(tmp_path_factory):
    """The keys are in no order, so that no statistics narrow a scan."""
    folder = tmp_path_factory.mktemp("scattered") / "lake"
    with ll.open(folder) as lake:
        lake.sql(
            """
            CREATE TABLE t (id INT PRIMARY KEY, code BIGINT UNIQUE, x INT);
            INSERT INTO t SELECT range, range * 3, range FROM range(300000) ORDER BY hash(range);
            CREATE TABLE u (id INT PRIMARY KEY, y INT);
            INSERT INTO u SELECT id, x FROM t"""
        )
    return folder


@pytest.mark.parametrize(
    "statement",
    [
        "SELECT x FROM t WHERE id = $1",
        "SELECT x FROM t WHERE id IN ($1, $1, -5)",
        "SELECT x FROM t WHERE code = $1 * 3",
        "SELECT x FROM t WHERE id = $1 + 0",
        "SELECT x FROM t WHERE $1 < 0 OR id = $1",
        "SELECT y FROM t LEFT JOIN u USING (id) WHERE t.id = $1",
        "UPDATE t SET x = id WHERE id = $1 RETURNING x",
        "DELETE FROM t WHERE id IN ($1, $1) RETURNING x",
    ],
)
def test_a_kept_plan_finds_its_rows_in_the_index(scattered, statement):
    with ll.open(scattered) as lake, lake.transaction() as transaction:
        for key in (7, 100_007):
            transaction.sql(statement, [key])
        cost, rows = cost_of(lake, lambda: transaction.sql(statement, [200_007]).records())
        scan, _ = cost_of(lake, lambda: transaction.sql("SELECT x FROM t WHERE id::VARCHAR = '5'").records())
        transaction.rollback()
    assert [list(row.values()) for row in rows] == [[200_007]]
    assert cost.bytes_read < scan.bytes_read / 5
