"""Each of DuckDB's types is stored without loss, or refused by name."""

import pyarrow as pa
import pytest
from deltalake import DeltaTable

import lakelet as ll
from harness.delta_tables import bag, read_by_deltalake, read_whole


def write(sink, **rows):
    held = sink.contract()
    contract = ll.Contract({"input": held.epoch["input"] + 1 if held else 0}, "plan")
    return sink.write(ll.SinkChange(**rows, replace="table" in rows, contract=contract, expected=held))


def select(lake, sql_type, values):
    rows = ", ".join(f"(({value})::{sql_type})" for value in values)
    return lake.sql(f"SELECT * FROM (VALUES {rows}) t(c)")


STORED = [
    ("BOOLEAN", "BOOLEAN", ["true", "false"]),
    ("TINYINT", "TINYINT", ["-128", "127"]),
    ("BIGINT", "BIGINT", ["-9223372036854775808", "9223372036854775807"]),
    ("UTINYINT", "SMALLINT", ["0", "255"]),
    ("USMALLINT", "INTEGER", ["0", "65535"]),
    ("UINTEGER", "BIGINT", ["0", "4294967295"]),
    ("UBIGINT", "DECIMAL(20,0)", ["0", "18446744073709551615"]),
    ("HUGEINT", "DECIMAL(38,0)", ["-" + "9" * 38, "9" * 38]),
    ("DECIMAL(2,2)", "DECIMAL(2,2)", ["-0.05", "0.99"]),
    ("DECIMAL(38,10)", "DECIMAL(38,10)", ["'1234567890123456789012345678.0123456789'", "-0.1"]),
    ("FLOAT", "FLOAT", ["'nan'", "'-0.0'", "0", "'inf'"]),
    ("DOUBLE", "DOUBLE", ["'nan'", "'-0.0'", "0", "5e-324"]),
    ("VARCHAR", "VARCHAR", ["''", "'a' || chr(0) || '\"\\é'", "repeat('long', 100)", "repeat('long', 101)"]),
    ("BLOB", "BLOB", ["''", r"'\xFF\x00'"]),
    ("JSON", "VARCHAR", ["'null'", "'[1, 2]'"]),
    ("UUID", "VARCHAR", ["'00000000-0000-0000-0000-000000000001'", "'ffffffff-ffff-ffff-ffff-ffffffffffff'"]),
    ("ENUM('z', 'a')", "VARCHAR", ["'z'", "'a'"]),
    ("DATE", "DATE", ["'0001-01-01'", "'9999-12-31'"]),
    ("TIMESTAMP", "TIMESTAMP", ["'1969-12-31 23:59:59.999999'", "'9999-12-31 23:59:59.999999'"]),
    ("TIMESTAMP_S", "TIMESTAMP", ["'1500-01-01 00:00:01'", "'2020-01-01'"]),
    ("TIMESTAMP_MS", "TIMESTAMP", ["'1500-01-01 00:00:01.001'", "'2020-01-01'"]),
    ("TIMESTAMPTZ", "TIMESTAMPTZ", ["'1969-12-31 23:59:59.999999+00'", "'2020-01-01 00:00:00.000001+02'"]),
    ("DOUBLE[]", "DOUBLE[]", ["[]", "[NULL]", "['nan', '-0.0']", "['nan', '0']"]),
    ("UINTEGER[2]", "BIGINT[]", ["[1, NULL]", "[4294967295, 0]"]),
    ("MAP(VARCHAR, HUGEINT[])", "MAP(VARCHAR, DECIMAL(38,0)[])", ["MAP {}", "MAP {'a': [1, NULL], 'b': NULL}"]),
    (
        """STRUCT("a b" ENUM('x'), t TIMESTAMP[])""",
        'STRUCT("a b" VARCHAR, t TIMESTAMP[])',
        ["{'a b': NULL, t: NULL}", "{'a b': 'x', t: ['2020-01-01']}"],
    ),
]


@pytest.mark.parametrize(("sql_type", "stored_type", "values"), STORED, ids=[case[0] for case in STORED])
def test_values_are_written_and_deleted_exactly(lake, tmp_path, sql_type, stored_type, values):
    path, values = tmp_path / "table", [*values, "NULL"]
    sink, left = ll.DeltaSink(path), values * 8
    write(sink, table=select(lake, sql_type, left))
    for value in [None, *values]:
        if value:
            write(sink, deletes=select(lake, sql_type, [value] * 7))
            for _ in range(7):
                left.remove(value)
        expected = pa.table(select(lake, stored_type, [f"({value})::{sql_type}" for value in left]))
        assert bag(read_by_deltalake(path)) == bag(read_whole(path)) == bag(expected)
    assert DeltaTable(path).load_cdf(starting_version=1).read_all().num_rows == 7 * len(values)


@pytest.mark.parametrize(
    ("value", "refused", "instead"),
    [
        ("TIME '01:02:03'", "TIME", "VARCHAR"),
        ("[{'gap': INTERVAL 1 DAY}]", "INTERVAL", "VARCHAR"),
        ("TIMESTAMP_NS '2020-01-01'", "TIMESTAMP_NS", "TIMESTAMP"),
        ("union_value(a := 1)", "UNION", "VARCHAR"),
    ],
)
def test_a_type_that_delta_lacks_is_refused(lake, tmp_path, value, refused, instead):
    with pytest.raises(ll.UnsupportedError, match=f"the {refused}.* of column odd") as raised:
        write(ll.DeltaSink(tmp_path / "table"), table=lake.sql(f"SELECT {value} AS odd"))
    assert f"cast it to {instead}" in raised.value.hint
    assert not (tmp_path / "table").exists()


@pytest.mark.parametrize(
    ("value", "message"),
    [
        (f"1{'0' * 38}::HUGEINT", "39 digits|does not fit"),
        ("[DATE 'infinity']", "infinite date"),
        ("{'until': TIMESTAMP '-infinity'}", "infinite time"),
    ],
)
def test_a_value_that_delta_lacks_is_refused(lake, tmp_path, value, message):
    sink = ll.DeltaSink(tmp_path / "table")
    with pytest.raises(ll.InvalidInputError, match=f"column odd .*({message})"):
        write(sink, table=lake.sql(f"SELECT {value} AS odd"))
    assert sink.contract() is None


def test_column_names_stay_text(tmp_path):
    names = ["a b", "sum(x)", "it's", 'say "x"', "a.b", "Été", "back`tick\\", "{0}"]
    sink = ll.DeltaSink(tmp_path)
    write(sink, table=pa.table({name: [1, 2] for name in names}))
    write(sink, deletes=pa.table({name: [1] for name in names}))
    assert read_by_deltalake(tmp_path) == read_whole(tmp_path) == pa.table({name: [2] for name in names})
    assert DeltaTable(tmp_path).load_cdf(starting_version=1).read_all().column_names[: len(names)] == names


def test_the_names_of_the_feeds_own_columns_are_refused(tmp_path):
    with pytest.raises(ll.UnsupportedError, match="_Change_Type"):
        write(ll.DeltaSink(tmp_path), table=pa.table({"_Change_Type": ["x"]}))
