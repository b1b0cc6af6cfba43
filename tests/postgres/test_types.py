"""The server's values arrive exactly, by a copy and by the log, or are refused with a way out."""

import pytest

import lakelet as ll

OWN_TYPES = """
    CREATE TYPE mood AS ENUM ('sad', 'NULL', 'a,"b"', '');
    CREATE TYPE pair AS (n int, s text);
    CREATE DOMAIN price AS numeric(6, 2) CHECK (VALUE >= 0);
    CREATE DOMAIN low_price AS price CHECK (VALUE < 10);
    CREATE DOMAIN numbers AS int[];
    CREATE TYPE public.int4 AS ENUM ('one')"""
TEXTS = ["", " ", "\\N", "NULL", "\\.", "\\", "\\\\n", "a\tb\nc\r\nd\b\f\v\x01", "'\"", "{a,b}", "é漢🙂", "x" * 9000]
UUIDS = ["00000000-0000-0000-0000-000000000000", "ffffffff-ffff-ffff-ffff-ffffffffffff"]

# Each type of the server, with the lake's type and some values. A pair gives the server's text and the lake's value.
TYPES = {
    "boolean": ("BOOLEAN", ["true", "false"]),
    "smallint": ("SMALLINT", ["-32768", "0", "32767"]),
    "integer": ("INTEGER", ["-2147483648", "2147483647"]),
    "bigint": ("BIGINT", ["-9223372036854775808", "9223372036854775807"]),
    "real": ("FLOAT", ["-0.0", "0", "NaN", "Infinity", "-Infinity", "1e-45", "3.4028235e38", "1.0000001"]),
    "float8": (
        "DOUBLE",
        ["-0.0", "0", "NaN", "Infinity", "-Infinity", "5e-324", "1.7976931348623157e308", "0.30000000000000004"],
    ),
    "numeric(4, 2)": ("DECIMAL(4,2)", ["-99.99", "0", "0.01", "-0.1", "10"]),
    "numeric(9, 9)": ("DECIMAL(9,9)", ["-0.999999999", "0.000000001"]),
    "numeric(18)": ("DECIMAL(18,0)", ["9" * 18, "-" + "9" * 18]),
    "numeric(38)": ("DECIMAL(38,0)", ["9" * 38, "-" + "9" * 38]),
    "numeric(3, -2)": ("DECIMAL(5,0)", ["99900", "0", ("-149", "-100")]),
    "numeric(2, 5)": ("DECIMAL(5,5)", ["0.00099", "-0.00001"]),
    "numeric(60, 4)": ("DECIMAL(38,4)", ["9" * 34 + ".9999"]),
    "numeric": ("DECIMAL(38,18)", ["9" * 20 + "." + "9" * 18, "-0.000000000000000001", "1.5" + "0" * 30]),
    "text": ("VARCHAR", TEXTS),
    "varchar(3)": ("VARCHAR", ["", "a ", "漢漢漢"]),
    "char(3)": ("VARCHAR", [("a", "a  "), "abc"]),
    "bytea": ("BLOB", [("", b""), ("\\x" + bytes(range(256)).hex(), bytes(range(256))), ("\\x5c4e", b"\\N")]),
    "uuid": ("UUID", [*UUIDS, "80000000-0000-4000-8000-00000000000a"]),
    "json": ("JSON", ['{"b": 1,\n\t"b": 1e400}', "null", '"\\u0000\\\\N"', " [ ] "]),
    "jsonb": ("JSON", [('{"b":1.50,"a":"\\n"}', '{"a": "\\n", "b": 1.50}'), "null", '""', "1" + "0" * 50]),
    "date": (
        "DATE",
        [
            *["infinity", "-infinity", "0001-01-01", "1582-10-10", "2024-02-03", "5874897-12-31"],
            ("0001-02-29 BC", "0001-02-29 (BC)"),
            ("4714-11-24 BC", "4714-11-24 (BC)"),
        ],
    ),
    "time": ("TIME", ["00:00:00", "24:00:00", "23:59:59.999999", "01:02:03.04", "00:00:00.000001"]),
    "timetz": ("TIME WITH TIME ZONE", ["24:00:00-15:59:59", "00:00:00+15:59:59", "12:00:00.5+05:30", "12:00:00-00:30"]),
    "timestamp": (
        "TIMESTAMP",
        [
            *["infinity", "-infinity", "1969-12-31 23:59:59.999999", "2024-02-03 04:05:06.07", "294246-12-31 23:59:59"],
            ("4714-11-24 00:00:00.5 BC", "4714-11-24 (BC) 00:00:00.5"),
        ],
    ),
    "timestamptz": (
        "TIMESTAMP WITH TIME ZONE",
        [
            *["infinity", "-infinity", "1800-01-01 00:00:00+00"],
            ("2024-03-01 02:00:00.000001+05:45", "2024-02-29 20:15:00.000001+00"),
            ("0044-03-15 12:00:00+00 BC", "0044-03-15 (BC) 12:00:00+00"),
        ],
    ),
    "interval": (
        "INTERVAL",
        [
            *["0 seconds", "1 month", "31 days", "25 hours", "-1 microsecond", "-13 months", "1 year 1 day"],
            *["-1 month 2 days -3 hours", "1 month -2 days 3 microseconds", "2147483647 months", "-2147483648 days"],
            *["9223372036854775807 microseconds", "-9223372036854775807 microseconds"],
        ],
    ),
    "mood": ("VARCHAR", ["sad", "NULL", 'a,"b"', ""]),
    "low_price": ("DECIMAL(6,2)", ["0", "9.99"]),
    "numbers": ("INTEGER[]", [("{1,NULL}", [1, None])]),
    "int[]": ("INTEGER[]", [("{}", []), ("{NULL}", [None]), ("{-1,NULL,2}", [-1, None, 2])]),
    "int[][]": ("INTEGER[][]", [("{}", []), ("{{1,2},{NULL,4}}", [[1, 2], [None, 4]])]),
    "text[]": ("VARCHAR[]", [(TEXTS, TEXTS), ('{NULL,"NULL","null",""}', [None, "NULL", "null", ""])]),
    "text[][]": ("VARCHAR[][]", [('{{"{","}"},{",",NULL}}', [["{", "}"], [",", None]])]),
    "float8[]": ("DOUBLE[]", [("{-0,NaN,-Infinity}", ["-0.0", "nan", "-inf"])]),
    "numeric(4, 1)[]": ("DECIMAL(4,1)[]", [("{-999.9,NULL}", ["-999.9", None])]),
    "bytea[]": ("BLOB[]", [('{"\\\\x005c22","",NULL}', [b'\0\\"', b"", None])]),
    "jsonb[]": ("JSON[]", [('{"{\\"a\\": [1]}","null",NULL}', ['{"a": [1]}', "null", None])]),
    "date[]": ("DATE[]", [('{infinity,"0044-03-15 BC"}', ["infinity", "0044-03-15 (BC)"])]),
    "timestamptz[]": ("TIMESTAMP WITH TIME ZONE[]", [('{"2024-01-02 03:00+03"}', ["2024-01-02 00:00:00+00"])]),
    "interval[]": ("INTERVAL[]", [('{"-1 mon +2 days",00:00:01}', ["-1 month 2 days", "1 second"])]),
    "mood[]": ("VARCHAR[]", [('{sad,"NULL",NULL,"a,\\"b\\"",""}', ["sad", "NULL", None, 'a,"b"', ""])]),
    "price[]": ("DECIMAL(6,2)[]", [("{9999.99,NULL}", ["9999.99", None])]),
    "numbers[]": ("INTEGER[][]", [('{"{1,2}","{}",NULL,"{3}"}', [[1, 2], [], None, [3]])]),
    "pair": ("VARCHAR", ['(1,"a b")', "(,)"]),
    "pair[]": ("VARCHAR[]", [('{"(1,x)",NULL}', ["(1,x)", None])]),
    "public.int4": ("VARCHAR", ["one"]),
    "inet": ("VARCHAR", ["192.0.2.0/24", "2001:db8::1"]),
    "varbit": ("VARCHAR", ["", "0010"]),
    "point": ("VARCHAR", ["(0.30000000000000004,-2)"]),
    "box[]": ("VARCHAR", ["{(1,1),(0,0);(2,2),(1,1)}"]),
    "daterange": ("VARCHAR", ["empty", ("[2024-02-03,2024-02-04]", "[2024-02-03,2024-02-05)")]),
    "int4multirange": ("VARCHAR", ["{[1,3),[5,)}"]),
    "tsvector": ("VARCHAR", ["'a':1 'b'"]),
    "oid": ("VARCHAR", ["4294967295"]),
}
KEYS = ["boolean", "bigint", "float8", "numeric", "text", "char(3)", "bytea", "uuid", "jsonb", "date", "time", "timetz"]
KEYS += ["timestamp", "timestamptz", "interval", "mood", "low_price", "text[]", "pair"]


def values_of(server_type):
    return [value if isinstance(value, tuple) else (value, value) for value in TYPES[server_type][1]]


def column(lake, query, parameters=None):
    return [next(iter(record.values())) for record in lake.sql(query, parameters).records()]


def expected_texts(lake, server_type):
    """Values are compared as text, which tells -0 from 0 and a month from 30 days."""
    cast = f"SELECT CAST(? AS {TYPES[server_type][0]})::VARCHAR"
    return [column(lake, cast, [value])[0] for _, value in values_of(server_type)]


def pull_from_log(lake):
    pulled = lake.refresh().sources["t"]
    assert (pulled.kind, pulled.fallback) == ("change_feed", None)


ODD_SPELLING = {"DateStyle": "German,DMY", "TimeZone": "Asia/Kathmandu", "IntervalStyle": "sql_standard"}
ODD_SPELLING |= {"bytea_output": "escape", "extra_float_digits": "-10", "standard_conforming_strings": "off"}


@pytest.mark.parametrize("odd_spelling_in", ["nothing", "database", "connection"])
def test_edge_values_arrive_by_the_copy_and_by_the_log(lake, pg, odd_spelling_in):
    """Each type has a column. The table has no key, so the log must also spell the old rows as the copy did."""
    definitions = ", ".join(f'"{name}" {name}' for name in TYPES)
    pg.sql(f"{OWN_TYPES}; CREATE TABLE t (id int, {definitions}); ALTER TABLE t REPLICA IDENTITY FULL")
    count = max(len(values_of(name)) for name in TYPES) + 1
    pg.sql("INSERT INTO t (id) SELECT generate_series(1, %s::int)", [count])
    for name in TYPES:
        for row, (given, _) in enumerate(values_of(name), 1):
            pg.sql(f'UPDATE t SET "{name}" = %s WHERE id = %s', [given, row])
    expected = {name: (expected_texts(lake, name) + [None] * count)[:count] for name in TYPES}
    if odd_spelling_in == "database":
        for name, value in ODD_SPELLING.items():
            pg.sql(f"ALTER DATABASE {pg.name} SET {name} = '{value}'")
    elif odd_spelling_in == "connection":
        options = " ".join(f"-c{name}={value}" for name, value in ODD_SPELLING.items())
        pg.connection += f" client_encoding=LATIN1 options='{options}'"

    def arrived():
        records = lake.sql("SELECT COLUMNS(*)::VARCHAR FROM t ORDER BY t.id").records()
        return {name: [record[name] for record in records] for name in TYPES}

    lake.add_source("t", ll.PostgresSource(pg.connection, "t"))
    types = {record["column_name"]: record["column_type"] for record in lake.sql("DESCRIBE FROM t").records()}
    assert types == {"id": "INTEGER"} | {name: lake_type for name, (lake_type, _) in TYPES.items()}
    assert arrived() == expected
    pg.sql("UPDATE t SET id = id + 100")
    pull_from_log(lake)
    assert arrived() == expected
    assert column(lake, "SELECT min(id) FROM t") == [101]


@pytest.mark.parametrize(("encoding", "word"), [("LATIN1", "größe"), ("WIN1251", "размер"), ("EUC_JP", "表示")])
def test_text_and_names_arrive_from_another_encoding(lake, pg, encoding, word):
    remake_with_encoding(pg, encoding)
    pg.sql(f"""CREATE TABLE "{word}" (id int PRIMARY KEY, "{word}" text); INSERT INTO "{word}" VALUES (1, '{word}')""")
    lake.add_source("t", ll.PostgresSource(pg.connection, word))
    pg.sql(f"""INSERT INTO "{word}" VALUES (2, '{word}!')""")
    pull_from_log(lake)
    assert column(lake, f'SELECT "{word}" FROM t ORDER BY id') == [word, word + "!"]


def remake_with_encoding(pg, encoding):
    connection, pg.connection = pg.connection, pg.server.connection()
    with pg.connect() as admin:
        admin.execute(f"DROP DATABASE {pg.name}")
        admin.execute(f"CREATE DATABASE {pg.name} ENCODING '{encoding}' TEMPLATE template0")
    pg.connection = connection + " client_encoding=UTF8"


@pytest.mark.parametrize("way", ["copy", "log"])
def test_bytes_that_are_no_text_are_refused_until_they_are_mended(lake, pg, way):
    remake_with_encoding(pg, "SQL_ASCII")
    pg.sql("CREATE TABLE t (id int PRIMARY KEY, v text)")
    source = ll.PostgresSource(pg.connection, "t")
    if way == "log":
        lake.add_source("t", source)
    pg.sql("INSERT INTO t VALUES (1, convert_from('\\x61ff', 'SQL_ASCII'))")
    with pytest.raises(ll.InvalidInputError, match="0xff"):
        lake.refresh() if way == "log" else lake.add_source("t", source)
    pg.sql("UPDATE t SET v = 'a'")
    lake.refresh() if way == "log" else lake.add_source("t", source)
    assert column(lake, "SELECT v FROM t") == ["a"]


@pytest.mark.parametrize("server_type", KEYS)
def test_edge_values_serve_as_keys(lake, pg, server_type):
    pg.sql(f"{OWN_TYPES}; CREATE TABLE t (k {server_type} PRIMARY KEY, id int)")
    for row, (given, _) in enumerate(values_of(server_type)):
        pg.sql("INSERT INTO t VALUES (%s, %s) ON CONFLICT DO NOTHING", [given, row])
    texts = expected_texts(lake, server_type)
    lake.add_source("t", ll.PostgresSource(pg.connection, "t"))
    assert lake.table("t").pk == ("k",)
    for change in ["UPDATE t SET id = id + 100; DELETE FROM t WHERE id % 2 = 1", "DELETE FROM t"]:
        pg.sql(change)
        pull_from_log(lake)
        ids = [row for (row,) in pg.sql("SELECT id FROM t ORDER BY id")]
        assert column(lake, "SELECT id FROM t ORDER BY id") == ids
        assert column(lake, "SELECT k::VARCHAR FROM t ORDER BY id") == [texts[row - 100] for row in ids]


@pytest.mark.parametrize(
    ("server_type", "old", "new", "arrives"),
    [
        ("float8", "0", "-0", "-0.0"),
        ("interval", "1 mon", "30 days", "30 days"),
        ("numeric", "1.0", "1.00", "1.000000000000000000"),
        ("jsonb", "1.0", "1.00", "1.00"),
    ],
)
def test_a_key_becomes_an_equal_one_that_is_spelled_otherwise(lake, pg, server_type, old, new, arrives):
    pg.sql(f"CREATE TABLE t (k {server_type} PRIMARY KEY); INSERT INTO t VALUES ('{old}')")
    lake.add_source("t", ll.PostgresSource(pg.connection, "t"))
    pg.sql(f"UPDATE t SET k = '{new}'")
    pull_from_log(lake)
    assert column(lake, "SELECT k::VARCHAR FROM t") == [arrives]


UNFIT = [
    ("numeric(5, 2)", "NaN"),
    ("numeric", "-Infinity"),
    ("numeric", "1" + "0" * 20),
    ("numeric", "0." + "0" * 18 + "1"),
    ("numeric[]", "{1,NaN}"),
    ("timestamp", "294276-12-31 23:59:59"),
    ("timestamptz", "294276-12-31 23:59:59+00"),
    ("interval", "infinity"),
    ("int[]", "{{1},{2}}"),
    ("int[][]", "{1,2}"),
    ("int[]", "[0:1]={1,2}"),
]


def refuse(lake, pg, server_type, value, way):
    pg.sql(f"CREATE TABLE t (id int PRIMARY KEY, odd {server_type})")
    source = ll.PostgresSource(pg.connection, "t")
    if way == "log":
        lake.add_source("t", source)
    pg.sql(f"INSERT INTO t VALUES (1, '{value}'), (2, NULL)")
    version = lake.version
    with pytest.raises(ll.InvalidInputError) as caught:
        lake.refresh() if way == "log" else lake.add_source("t", source)
    assert f"{value} in column odd" in str(caught.value)
    assert 'types = { "odd" = "VARCHAR" }' in caught.value.hint
    assert (lake.version, len(pg.slots())) == (version, int(way == "log"))


@pytest.mark.parametrize(("server_type", "value"), UNFIT)
def test_a_value_that_does_not_fit_is_refused_and_can_be_read_as_text(lake, pg, server_type, value):
    refuse(lake, pg, server_type, value, "copy")
    lake.add_source("t", ll.PostgresSource(pg.connection, "t", types={"odd": "VARCHAR"}))
    pg.sql("INSERT INTO t SELECT 3, odd FROM t WHERE id = 1")
    pull_from_log(lake)
    assert column(lake, "SELECT odd FROM t ORDER BY id") == [value, None, value]


@pytest.mark.parametrize("way", ["copy", "log"])
@pytest.mark.parametrize(
    ("mending", "options", "rows"),
    [
        ("UPDATE t SET odd = 7 WHERE id = 1", {}, ["(1, 7.0)", "(2, NULL)"]),
        ("DELETE FROM t WHERE id = 1", {}, ["(2, NULL)"]),
        ("SELECT", {"types": {"odd": "DOUBLE"}}, ["(1, nan)", "(2, NULL)"]),
        ("SELECT", {"columns": ["id"]}, ["(1)", "(2)"]),
    ],
    ids=["update", "delete", "types", "columns"],
)
def test_each_way_out_of_a_refusal_works(lake, pg, way, mending, options, rows):
    refuse(lake, pg, "numeric(3, 1)", "NaN", way)
    pg.sql(mending)
    if options or way == "copy":
        lake.add_source("t", ll.PostgresSource(pg.connection, "t", **options))
    lake.refresh()
    assert column(lake, "SELECT row(*COLUMNS(*))::VARCHAR FROM t ORDER BY id") == rows


@pytest.mark.parametrize("key", ["PRIMARY KEY", ""], ids=["keyed", "keyless"])
def test_a_key_or_a_keyless_row_that_does_not_fit_can_be_mended(lake, pg, key):
    pg.sql(f"CREATE TABLE t (odd numeric(3) {key}); ALTER TABLE t REPLICA IDENTITY {'DEFAULT' if key else 'FULL'}")
    lake.add_source("t", ll.PostgresSource(pg.connection, "t"))
    pg.sql("INSERT INTO t VALUES ('NaN')")
    with pytest.raises(ll.InvalidInputError, match="NaN in column odd"):
        lake.refresh()
    pg.sql("UPDATE t SET odd = 7")
    lake.refresh()
    assert column(lake, "FROM t") == [7]


@pytest.mark.parametrize(
    ("options", "message", "hint"),
    [
        ({"types": {"amuont": "VARCHAR"}}, "types names amuont", "amount"),
        ({"columns": ["id", "amuont"]}, "columns names amuont", "amount"),
        ({"columns": ["amount"]}, "columns lacks id", "add it"),
        ({"columns": []}, "columns is empty", "leave it out"),
        ({"types": {"amount": "STRUCT(a INT)"}}, "column amount cannot be read as", "VARCHAR"),
        ({"types": {"amount": "NUMBRE"}}, "column amount", "VARCHAR"),
        ({"types": {"amount": "INTEGER"}}, "1.5 in column amount does not fit the type INTEGER", "VARCHAR"),
    ],
)
def test_mistakes_in_types_and_columns(lake, pg, options, message, hint):
    pg.sql("CREATE TABLE t (id int PRIMARY KEY, amount numeric); INSERT INTO t VALUES (1, 1.5)")
    with pytest.raises(ll.LakeletError, match=message) as caught:
        lake.add_source("t", ll.PostgresSource(pg.connection, "t", **options))
    assert hint in caught.value.hint
    assert (pg.slots(), pg.published()) == ([], [])
