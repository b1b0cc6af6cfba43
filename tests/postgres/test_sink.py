"""A view is written to a table of the server, each change exactly once and in one transaction with its contract."""

import dataclasses
import time
from concurrent.futures import ThreadPoolExecutor

import pyarrow as pa
import pytest

import lakelet as ll

BOTH_KINDS = pytest.mark.parametrize("pk", ["id", None], ids=["keyed", "bag"])


def start(lake, pg, pk=None, connection=None, table="out", **options):
    lake.sql("CREATE TABLE t (id INT, v VARCHAR)")
    lake.sql("INSERT INTO t VALUES (1, 'a'), (2, 'b'), (3, NULL)")
    lake.create_view("v", "FROM t")
    sink = ll.PostgresSink(connection or pg.connection, table, pk=pk, **options)
    lake.add_sink("v", sink)
    return sink


def write(lake, pg, *statements, table="out"):
    """Runs the statements, refreshes, checks the table, and gives what the report says of the sink."""
    for statement in statements:
        lake.sql(statement)
    (written,) = lake.refresh().writes
    pg.assert_same(lake, "FROM v", f"TABLE {table}")
    return written.action, written.inserted, written.deleted


def refusal(lake, message, error=ll.InvalidInputError):
    with pytest.raises(error, match=message) as caught:
        lake.refresh()
    return caught.value.hint


def columns_of(pg):
    return pg.sql(
        "SELECT attname, format_type(atttypid, atttypmod) FROM pg_attribute "
        "WHERE attrelid = 'out'::regclass AND attnum > 0 AND NOT attisdropped ORDER BY attname"
    )


def key_of(pg):
    return pg.sql(
        "SELECT pg_get_constraintdef(oid) FROM pg_constraint WHERE conrelid = 'out'::regclass AND contype = 'p'"
    )


@BOTH_KINDS
def test_each_kind_of_change(lake, pg, pk):
    sink = start(lake, pg, pk)
    assert sink.contract() is None
    assert write(lake, pg) == ("overwrite", 3, 0)
    assert key_of(pg) == ([("PRIMARY KEY (id)",)] if pk else [])
    assert write(lake, pg, "INSERT INTO t VALUES (4, '')") == ("change", 1, 0)
    assert write(lake, pg, "DELETE FROM t WHERE id = 3") == ("change", 0, 1)
    assert write(lake, pg, "UPDATE t SET id = 3 - id WHERE id < 3", "UPDATE t SET id = 5 WHERE id = 4") == (
        "change",
        3,
        3,
    )
    assert write(lake, pg) == ("already committed", 0, 0)
    assert write(lake, pg, "DELETE FROM t") == ("change", 0, 3)
    assert (sink.contract().app_id, sink.contract().epoch) == ("lakelet:out", {"t": lake.table("t").version})


def test_a_row_that_keeps_its_key_is_updated(lake, pg):
    start(lake, pg, ["ID"])
    write(lake, pg)
    pg.sql("CREATE TABLE child (id int REFERENCES out ON DELETE CASCADE); INSERT INTO child VALUES (1), (2)")
    write(lake, pg, "UPDATE t SET v = 'new' WHERE id = 1", "DELETE FROM t WHERE id = 2")
    assert pg.sql("TABLE child") == [(1,)]


def test_a_bag_loses_just_the_copies_that_are_deleted(lake, pg):
    lake.sql("CREATE TABLE t (id INT, x DOUBLE, j JSON, span INTERVAL)")
    rows = ["NULL, NULL, NULL"] * 3 + ["'0', NULL, NULL", "'-0', NULL, NULL", "'nan', NULL, NULL", "'nan', NULL, NULL"]
    rows += ["NULL, 'null', NULL", "NULL, '[1.0]', NULL", "NULL, '[1.00]', NULL", "NULL, '[ 1.0 ]', NULL"]
    rows += ["NULL, NULL, '1 month'", "NULL, NULL, '30 days'"]
    texts = ["(,,)"] * 3 + ["(0,,)", "(-0,,)", "(NaN,,)", "(NaN,,)", "(,null,)", "(,[1.0],)", "(,[1.00],)", "(,[1.0],)"]
    texts += ['(,,"1 mon")', '(,,"30 days")']
    for number, row in enumerate(rows):
        lake.sql(f"INSERT INTO t VALUES ({number}, {row})")
    lake.create_view("v", "SELECT x, j, span FROM t")
    lake.add_sink("v", ll.PostgresSink(pg.connection, "out"))
    for left, action in [(13, "overwrite"), (12, "change"), (9, "change"), (6, "change"), (4, "change"), (1, "change")]:
        lake.sql(f"DELETE FROM t WHERE id >= {left}")
        assert lake.refresh().writes[0].action == action
        assert sorted(text for (text,) in pg.sql("SELECT out::text FROM out")) == sorted(texts[:left])


AWKWARD = '\\N\t"a",{b}\r\n\\.\n\'é🙂'

# Each type of the lake, with the server's type and some values. A pair gives the lake's value and the server's text.
TYPES = {
    "BOOLEAN": ("boolean", ["true", "false"]),
    "TINYINT": ("smallint", ["-128", "127"]),
    "UTINYINT": ("smallint", ["255"]),
    "SMALLINT": ("smallint", ["-32768"]),
    "USMALLINT": ("integer", ["65535"]),
    "INTEGER": ("integer", ["-2147483648"]),
    "UINTEGER": ("bigint", ["4294967295"]),
    "BIGINT": ("bigint", ["-9223372036854775808", "9223372036854775807"]),
    "UBIGINT": ("numeric(20,0)", ["18446744073709551615"]),
    "HUGEINT": ("numeric(38,0)", ["9" * 38, "-" + "9" * 38]),
    "UHUGEINT": ("numeric(38,0)", ["9" * 38]),
    "DECIMAL(4,4)": ("numeric(4,4)", ["-0.9999", "0.0000"]),
    "DECIMAL(38,10)": ("numeric(38,10)", ["9" * 28 + "." + "9" * 10]),
    "FLOAT": ("real", ["-0", "NaN", "-Infinity", "1e-45", "3.4028235e+38", "1.0000001"]),
    "DOUBLE": ("double precision", ["-0", "NaN", ("-nan", "NaN"), "Infinity", "5e-324", "0.30000000000000004"]),
    "VARCHAR": ("text", ["", "NULL", "\\N", "\\.", AWKWARD, "x" * 70000]),
    "ENUM('a', 'b c')": ("text", ["b c"]),
    "JSON": ("jsonb", ["null", ('{"b":1.50,"a":"\\t"}', '{"a": "\\t", "b": 1.50}')]),
    "BLOB": ("bytea", [(b"", "\\x"), (bytes(range(256)), "\\x" + bytes(range(256)).hex())]),
    "UUID": ("uuid", ["00000000-0000-0000-0000-000000000000", "ffffffff-ffff-ffff-ffff-ffffffffffff"]),
    "DATE": ("date", ["infinity", "-infinity", "0001-02-03", "5874897-12-31", ("0044-03-15 (BC)", "0044-03-15 BC")]),
    "TIME": ("time without time zone", ["00:00:00", "24:00:00", "23:59:59.999999"]),
    "TIME_NS": ("time without time zone", ["01:02:03.000004"]),
    "TIMETZ": ("time with time zone", ["24:00:00-15:59:59", "12:00:00.5+05:30", "01:00:00+00"]),
    "TIMESTAMP": (
        "timestamp without time zone",
        ["infinity", "294246-12-31 23:59:59.999999", ("0044-03-15 (BC) 01:02:03", "0044-03-15 01:02:03 BC")],
    ),
    "TIMESTAMP_S": ("timestamp without time zone", ["1969-12-31 23:59:59", "infinity"]),
    "TIMESTAMP_MS": ("timestamp without time zone", ["1969-12-31 23:59:59.999", "-infinity"]),
    "TIMESTAMP_NS": ("timestamp without time zone", ["1969-12-31 23:59:59.999999", "infinity"]),
    "TIMESTAMPTZ": (
        "timestamp with time zone",
        [
            *["-infinity", "1500-02-03 00:00:00+00"],
            ("2024-02-03 04:00:00+05:45", "2024-02-02 22:15:00+00"),
            ("0044-03-15 (BC) 12:00:00+00", "0044-03-15 12:00:00+00 BC"),
        ],
    ),
    "INTERVAL": (
        "interval",
        [
            ("0 days", "00:00:00"),
            ("-1 month 2 days -3 microseconds", "-1 mons +2 days -00:00:00.000003"),
            ("-13 months", "-1 years -1 mons"),
            ("-1 day 25 hours", "-1 days +25:00:00"),
            ("2000000 hours", "2000000:00:00"),
        ],
    ),
    "INTEGER[]": ("integer[]", [([], "{}"), ([1, None], "{1,NULL}")]),
    "INTEGER[2]": ("integer[]", [([1, None], "{1,NULL}")]),
    "VARCHAR[]": ("text[]", [(["", "NULL", None, 'a"\\,\t'], '{"","NULL",NULL,"a\\"\\\\,\t"}')]),
    "BLOB[]": ("bytea[]", [([b"\0\\"], '{"\\\\x005c"}')]),
    "DATE[]": ("date[]", [(["0044-03-15 (BC)", "infinity"], '{"0044-03-15 BC",infinity}')]),
    "JSON[]": ("jsonb[]", [(['{"a":1}', None], '{"{\\"a\\": 1}",NULL}')]),
    "INTEGER[][]": ("jsonb", [([[1], [], None, [2, None]], "[[1], [], null, [2, null]]")]),
    "STRUCT(a INT, b VARCHAR)": ("jsonb", [({"a": None, "b": '"\n'}, '{"a": null, "b": "\\"\\n"}')]),
    "STRUCT(x DOUBLE)": ("jsonb", [("{x: nan}", '{"x": "NaN"}'), ("{x: 0.5}", '{"x": 0.5}')]),
    "STRUCT(n DECIMAL(38,2))[]": ("jsonb", [(f"[{{n: {'9' * 36}.01}}]", f'[{{"n": {"9" * 36}.01}}]')]),
    "MAP(VARCHAR, INT)": ("jsonb", [("{a=1, b=NULL}", '{"a": 1, "b": null}')]),
}


@pytest.mark.parametrize("lake_type", TYPES)
def test_edge_values_are_written_and_found_again(lake, pg, lake_type):
    server_type, values = TYPES[lake_type]
    values = [*(value if isinstance(value, tuple) else (value, value) for value in values), (None, None)]
    # The test's own session is older than these settings.
    pg.sql("SET TimeZone = 'UTC'")
    for setting in ["DateStyle = 'SQL, DMY'", "IntervalStyle = sql_standard", "TimeZone = 'Asia/Tokyo'"]:
        pg.sql(f"ALTER DATABASE {pg.name} SET {setting}")
    lake.sql(f"CREATE TABLE t (id INT, x {lake_type})")
    for row, (value, _) in enumerate(values):
        lake.sql(f"INSERT INTO t VALUES ({row}, CAST(? AS {lake_type}))", [value])
    lake.create_view("v", "FROM t")
    lake.add_sink("v", ll.PostgresSink(pg.connection, "out"))
    for first, action in [(0, "overwrite"), (100, "change")]:
        lake.sql(f"UPDATE t SET id = id + {first}")
        assert lake.refresh().writes[0].action == action
        expected = [(row, text) for row, (_, text) in enumerate(values, first)]
        assert pg.sql("SELECT id, x::text FROM out ORDER BY id") == expected
    assert columns_of(pg) == [("id", "integer"), ("x", server_type)]


@pytest.mark.parametrize(
    ("value", "hint"),
    [
        ("'a' || chr(0)", "chr(0)"),
        ("['a' || chr(0)]", "chr(0)"),
        ("{'s': 'a' || chr(0)}", "view"),
        ("""'"\\u0000"'::JSON""", "view"),
        ("TIMESTAMP_NS '2024-01-01 00:00:00.000000001'", "cast"),
        ("DATE '5000-01-01 (BC)'", "view"),
        ("170141183460469231731687303715884105727::HUGEINT", "VARCHAR"),
        ("INTERVAL 3000000 HOURS", "VARCHAR"),
        ("'101'::BIT", "VARCHAR"),
    ],
)
def test_a_value_that_the_server_cannot_hold_is_refused(lake, pg, value, hint):
    sink = start(lake, pg)
    write(lake, pg)
    contract = sink.contract()
    lake.create_view("v", f"SELECT id, {value} AS odd FROM t", replace=True)
    found = refusal(lake, "column odd")
    assert (sink.contract(), pg.sql("TABLE out ORDER BY id")) == (contract, [(1, "a"), (2, "b"), (3, None)])
    assert hint in found


@BOTH_KINDS
def test_the_table_follows_the_views_columns_and_keeps_grants_and_indexes(lake, pg, pk):
    start(lake, pg, pk)
    write(lake, pg)
    pg.sql("GRANT SELECT ON out TO PUBLIC; CREATE INDEX mine ON out (id DESC)")
    for columns, types in [
        ("id, v, id * 2 AS n", [("id", "integer"), ("n", "integer"), ("v", "text")]),
        ("[id] AS n, id", [("id", "integer"), ("n", "integer[]")]),
        ("id::VARCHAR AS id, id > 1 AS n", [("id", "text"), ("n", "boolean")]),
        ('id, v AS "N"', [("N", "text"), ("id", "integer")]),
    ]:
        lake.create_view("v", f"SELECT {columns} FROM t", replace=True)
        lake.refresh()
        lake.sql("UPDATE t SET id = id + 1")
        assert lake.refresh().writes[0].action == "change"
        assert columns_of(pg) == types
        names = ", ".join(f'"{name}"' for name, _ in types)
        query = f"SELECT {names} FROM {{}} ORDER BY id"
        assert pg.sql(query.format("out")) == [tuple(row.values()) for row in lake.sql(query.format("v")).records()]
    assert pg.sql("SELECT has_table_privilege('public', 'out', 'SELECT'), to_regclass('mine')::text") == [
        (True, "mine")
    ]


def test_a_column_that_is_added_on_the_server_reaches_the_sink(lake, pg):
    pg.sql("CREATE TABLE t (id int PRIMARY KEY); INSERT INTO t VALUES (1)")
    lake.add_source("t", ll.PostgresSource(pg.connection, "t"))
    lake.create_view("v", "FROM t")
    lake.add_sink("v", ll.PostgresSink(pg.connection, "out", pk="id"))
    write(lake, pg)
    pg.sql("ALTER TABLE t ADD c int DEFAULT 5")
    lake.refresh()
    lake.create_view("v", "SELECT id, c FROM t", replace=True)
    write(lake, pg)
    assert pg.sql("TABLE out") == [(1, 5)]


def test_a_changed_pk(lake, pg):
    start(lake, pg, "id")
    lake.sql("DELETE FROM t WHERE v IS NULL")
    write(lake, pg)
    for pk, key in [(["v", "id"], "v, id"), (None, None), ("v", "v")]:
        lake.add_sink("v", ll.PostgresSink(pg.connection, "out", pk=pk))
        assert write(lake, pg)[0] == "overwrite"
        assert key_of(pg) == ([(f"PRIMARY KEY ({key})",)] if key else [])
        assert write(lake, pg, "UPDATE t SET id = id + 1") == ("change", 2, 2)
    write(lake, pg, "UPDATE t SET id = NULL")


@pytest.mark.parametrize("is_first", [True, False], ids=["first", "later"])
@pytest.mark.parametrize(
    ("changes", "message", "hint"),
    [
        (["INSERT INTO t VALUES (1, 'bad')"], r"\(id\)=\(1\)", "unique"),
        (["INSERT INTO t VALUES (1, 'bad')", "DELETE FROM t WHERE id = 2"], r"\(id\)=\(1\)", "unique"),
        (["INSERT INTO t VALUES (1, 'bad')", "UPDATE t SET v = 'c' WHERE v = 'a'"], r"\(id\)=\(1\)", "unique"),
        (["INSERT INTO t VALUES (NULL, 'bad')"], '"id"', "no pk"),
        (["UPDATE t SET id = NULL, v = 'bad' WHERE id = 2"], '"id"', "no pk"),
    ],
    ids=["repeated", "beside a delete", "beside an update", "null", "becomes null"],
)
def test_a_key_that_is_repeated_or_null(lake, pg, is_first, changes, message, hint):
    sink = start(lake, pg, "id")
    if not is_first:
        write(lake, pg)
    contract = sink.contract()
    for change in changes:
        lake.sql(change)
    assert hint in refusal(lake, message)
    assert (sink.contract(), pg.sql("SELECT to_regclass('out') IS NULL")) == (contract, [(is_first,)])
    write(lake, pg, "DELETE FROM t WHERE v = 'bad'")


def test_a_pk_that_the_view_lacks(lake, pg):
    with pytest.raises(ll.LakeletError, match="idd"):
        start(lake, pg, "idd")
        lake.refresh()
    assert pg.sql("SELECT to_regclass('out')") == [(None,)]


@BOTH_KINDS
@pytest.mark.parametrize("writer", ["something else", "lakelet:other"])
def test_another_writers_table_is_refused_unless_it_is_taken_over(lake, pg, pk, writer):
    if writer == "something else":
        pg.sql("CREATE TABLE out (theirs int PRIMARY KEY, id text NOT NULL); INSERT INTO out VALUES (7, 'x')")
    else:
        change = ll.SinkChange(
            pa.table({"theirs": [7], "id": ["x"]}), None, None, True, ll.Contract({}, "", {}, writer)
        )
        ll.PostgresSink(pg.connection, "out", name="other").write(change)
    start(lake, pg, pk)
    assert "take_over" in refusal(lake, f"written by {writer}, not by lakelet:out")
    assert pg.sql("TABLE out") == [(7, "x")]
    lake.add_sink("v", ll.PostgresSink(pg.connection, "out", pk=pk, take_over=True))
    assert write(lake, pg) == ("overwrite", 3, 0)
    assert write(lake, pg, "UPDATE t SET v = 'c' WHERE id = 1") == ("change", 1, 1)


def test_a_table_that_is_taken_over_takes_nulls(lake, pg):
    pg.sql("CREATE TABLE out (id int, v text NOT NULL)")
    start(lake, pg, take_over=True)
    write(lake, pg)


def test_a_view_of_the_server_is_not_taken_over(lake, pg):
    pg.sql("CREATE VIEW out AS SELECT 1 AS id")
    start(lake, pg, take_over=True)
    assert "another name" in refusal(lake, "is not a table")


@BOTH_KINDS
@pytest.mark.parametrize("remedy", ["drop", "keep"])
def test_rows_that_something_else_deleted(lake, pg, pk, remedy):
    start(lake, pg, pk)
    write(lake, pg)
    pg.sql("DELETE FROM out WHERE id = 1")
    lake.sql("UPDATE t SET v = 'c'")
    hint = refusal(lake, "something else has changed rows of out")
    assert pg.sql("TABLE out ORDER BY id") == [(2, "b"), (3, None)]
    if remedy == "drop":
        pg.sql("DROP TABLE out")
    else:
        lake.add_sink("v", ll.PostgresSink(pg.connection, "out", pk=pk, take_over=True))
        pg.sql(hint.split("run: ")[1])
    assert write(lake, pg) == ("overwrite", 3, 0)
    assert pg.sql("SELECT target = 'out'::regclass FROM lakelet_sinks") == [(True,)]


def test_a_dropped_table_is_written_anew_but_its_namesake_is_not(lake, pg):
    start(lake, pg)
    write(lake, pg)
    pg.sql("DROP TABLE out")
    assert write(lake, pg) == ("overwrite", 3, 0)
    pg.sql("DROP TABLE out; CREATE TABLE out (id int, v text)")
    refusal(lake, "written by something else")


@BOTH_KINDS
@pytest.mark.parametrize("event", ["INSERT ON out", "UPDATE ON lakelet_sinks"])
@pytest.mark.parametrize("timing", ["", "INITIALLY DEFERRED"], ids=["midway", "at commit"])
def test_a_change_and_its_contract_are_one_transaction(lake, pg, pk, event, timing):
    sink = start(lake, pg, pk)
    write(lake, pg)
    before = sink.contract(), pg.sql("TABLE out ORDER BY id")
    pg.sql(f"""
        CREATE FUNCTION fail() RETURNS trigger LANGUAGE plpgsql AS $$ BEGIN RAISE 'not today'; END $$;
        CREATE CONSTRAINT TRIGGER fail AFTER {event} {timing} FOR EACH ROW EXECUTE FUNCTION fail()""")
    lake.sql("UPDATE t SET id = id + 1")
    refusal(lake, "not today")
    assert (sink.contract(), pg.sql("TABLE out ORDER BY id")) == before
    pg.sql("DROP FUNCTION fail CASCADE")
    assert write(lake, pg, "INSERT INTO t VALUES (9, 'z')") == ("change", 4, 3)


def test_a_reader_keeps_its_snapshot_during_an_overwrite(lake, pg):
    start(lake, pg)
    write(lake, pg)
    with pg.connect() as reader:
        reader.execute("BEGIN ISOLATION LEVEL REPEATABLE READ; SELECT 1")
        lake.create_view("v", "FROM t WHERE id = 1", replace=True)
        write(lake, pg)
        assert reader.execute("SELECT count(*) FROM out").fetchall() == [(3,)]


@pytest.mark.parametrize("is_first", [True, False], ids=["first", "later"])
def test_of_racing_writers_one_wins(pg, is_first):
    def change(number, expected):
        contract = ll.Contract({"t": number}, "plan", app_id="lakelet:out")
        return ll.SinkChange(pa.table({"n": [number]}), replace=expected is None, contract=contract, expected=expected)

    def attempt(number):
        try:
            ll.PostgresSink(pg.connection, "out").write(change(number, expected))
        except ll.ConcurrentWriteError:
            return None
        return number

    sink = ll.PostgresSink(pg.connection, "out")
    if not is_first:
        sink.write(change(0, None))
    expected = sink.contract()
    with ThreadPoolExecutor(4) as pool:
        (winner,) = filter(None, pool.map(attempt, range(1, 5)))
    assert pg.sql("TABLE out ORDER BY n") == ([] if is_first else [(0,)]) + [(winner,)]
    assert sink.contract().epoch == {"t": winner}
    with pytest.raises(ll.ConcurrentWriteError):
        sink.write(change(9, dataclasses.replace(sink.contract(), plan="another")))


def test_a_lake_that_is_opened_again_goes_on_from_the_contract(pg, tmp_path):
    with ll.open(tmp_path / "lake") as lake:
        start(lake, pg, "id")
        write(lake, pg)
    versions = pg.sql("SELECT xmin::text FROM out UNION ALL SELECT xmin::text FROM lakelet_sinks")
    with ll.open(tmp_path / "lake") as lake:
        assert write(lake, pg) == ("already committed", 0, 0)
        assert pg.sql("SELECT xmin::text FROM out UNION ALL SELECT xmin::text FROM lakelet_sinks") == versions
        assert write(lake, pg, "DELETE FROM t WHERE id = 1") == ("change", 0, 1)


@pytest.mark.parametrize("schema", ["public", "fresh", "shared"])
def test_a_role_with_no_privileges_is_told_each_that_it_needs(lake, pg, schema):
    role = f"writer_{pg.name}"
    pg.sql(f"CREATE ROLE {role} LOGIN; REVOKE TEMP ON DATABASE {pg.name} FROM PUBLIC")
    if schema == "shared":
        change = ll.SinkChange(pa.table({"n": [1]}), replace=True, contract=ll.Contract({}, ""))
        ll.PostgresSink(pg.connection, "shared.other").write(change)
    table = f"{schema}.out"
    start(lake, pg, "id", pg.server.connection(pg.name, role), table)
    for _ in range(2 if schema == "shared" else 1):
        pg.sql(refusal(lake, "permission denied").removeprefix("run: "))
    assert write(lake, pg, table=table) == ("overwrite", 3, 0)
    lake.sql("UPDATE t SET v = 'c'")
    pg.sql(refusal(lake, "temporary tables").removeprefix("run: "))
    assert write(lake, pg, table=table) == ("change", 3, 3)


@BOTH_KINDS
def test_the_table_can_be_read_back_as_a_source(lake, pg, tmp_path, pk):
    sink = start(lake, pg, pk)
    write(lake, pg)
    with ll.open(tmp_path / "other") as other:
        other.add_source("back", sink.source())
        pg.assert_same(other, "FROM back", "TABLE out")
        write(lake, pg, "UPDATE t SET v = 'c' WHERE id > 1")
        pulled = other.refresh().sources["back"]
        assert (pulled.kind, pulled.inserted, pulled.deleted) == ("change_feed", 2, 2)
        pg.assert_same(other, "FROM back", "TABLE out")


@BOTH_KINDS
def test_a_small_change_to_a_large_table_reads_few_rows(lake, pg, pk):
    def counts(deleted):
        """A session reports its counts when it ends, which is a moment after its client has gone."""
        query = """SELECT seq_tup_read, idx_scan FROM pg_stat_user_tables
                   WHERE relname = 'out' AND n_tup_ins > 0 AND n_tup_del = %s"""
        while not (found := pg.sql(query, [deleted])):
            time.sleep(0.02)
        return found[0]

    start(lake, pg, pk)
    lake.sql("INSERT INTO t SELECT i, CASE WHEN i % 2 = 0 THEN 'v' END FROM range(4, 30000) r(i)")
    lake.refresh()
    read_before, scans_before = counts(0)
    lake.sql("UPDATE t SET id = -id WHERE id BETWEEN 100 AND 109")
    assert lake.refresh().writes[0].deleted == 10
    read, scans = counts(10)
    assert (read, scans > scans_before) == (read_before, True)
    assert pg.sql("SELECT count(*), count(*) FILTER (WHERE id < 0) FROM out") == [(29999, 10)]
