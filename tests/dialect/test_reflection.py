"""What SQLAlchemy's suite does not ask of reflection, or cannot ask of a lake."""

import pytest
import sqlalchemy as sa

from harness.tuples import tuples
from lakelet.sqlalchemy.names import NamePreparer

VALUES = {
    **dict.fromkeys(["TINYINT", "SMALLINT", "INTEGER", "BIGINT", "HUGEINT", "BIGNUM", "BOOLEAN", "VARCHAR"], "1"),
    **dict.fromkeys(["UTINYINT", "USMALLINT", "UINTEGER", "UBIGINT", "UHUGEINT"], "200"),
    **dict.fromkeys(["FLOAT", "DOUBLE", "DECIMAL(18,3)", "DECIMAL(38,0)"], "1.5"),
    **dict.fromkeys(
        ["DATE", "TIMESTAMP", "TIMESTAMPTZ", "TIMESTAMP_S", "TIMESTAMP_MS", "TIMESTAMP_NS"], "'2024-02-29'"
    ),
    **dict.fromkeys(["TIME", "TIMETZ", "TIME_NS", "INTERVAL"], "'10:00:00'"),
    **dict.fromkeys(["BLOB", "BIT", "JSON"], "'101'"),
    **dict.fromkeys(["INTEGER[]", "INTEGER[2]", "DECIMAL(4,1)[]", "JSON[]"], "[1, 2]"),
    "UUID": "'00000000-0000-0000-0000-000000000001'",
    "ENUM('it''s', 'a, b)', '[]')": "'it''s'",
    "ENUM('a', 'b')[]": "['b']",
    "VARCHAR[][]": "[['a'], NULL, []]",
    'STRUCT("a b" INTEGER, c VARCHAR[])': "(1, ['x'])",
    "STRUCT(n INTEGER)[]": "[{n: 1}]",
    "MAP(INTEGER, DATE)": "MAP {1: '2024-01-01'}",
    "UNION(n INTEGER, s VARCHAR)": "'a'",
}


def test_a_reflected_table_can_be_copied_with_its_types_and_values(lake, engine):
    columns = ", ".join(f"c{number} {sql_type}" for number, sql_type in enumerate(VALUES))
    lake.sql(f"CREATE TABLE t ({columns}); INSERT INTO t VALUES ({', '.join(VALUES.values())})")
    lake.sql("INSERT INTO t DEFAULT VALUES")
    table = sa.Table("t", sa.MetaData(), autoload_with=engine)
    assert all(str(column.type) for column in table.columns)
    copy = table.to_metadata(sa.MetaData(), name="copy")
    with engine.begin() as connection:
        copy.create(connection)
        rows = connection.execute(table.select()).mappings().all()
        connection.execute(copy.insert(), rows)
        assert connection.execute(copy.select()).mappings().all() == rows
    assert lake.sql("DESCRIBE copy").records() == lake.sql("DESCRIBE t").records()
    assert lake.sql("FROM copy LIMIT 1").records() == lake.sql("FROM t LIMIT 1").records()


def test_keys_checks_defaults_and_comments_are_reflected(lake, engine):
    lake.sql("""
        CREATE TABLE t (a INTEGER, b INTEGER DEFAULT 3 CHECK (b > 0), PRIMARY KEY (b, a), CHECK (a < b));
        COMMENT ON TABLE t IS 'pairs'; COMMENT ON COLUMN t.a IS 'the lower'""")
    inspector = sa.inspect(engine)
    assert inspector.get_pk_constraint("t")["constrained_columns"] == ["b", "a"]
    assert [check["sqltext"] for check in inspector.get_check_constraints("t")] == ["(b > 0)", "(a < b)"]
    assert inspector.get_multi_check_constraints() == {(None, "t"): inspector.get_check_constraints("t")}
    assert [(one["default"], one["comment"]) for one in inspector.get_columns("t")] == [
        (None, "the lower"),
        ("3", None),
    ]
    assert inspector.get_table_comment("t") == {"text": "pairs"}
    assert inspector.get_foreign_keys("t") == inspector.get_indexes("t") == inspector.get_unique_constraints("t") == []


def test_indexes_and_unique_constraints_are_created_reflected_and_dropped(lake, engine):
    lake.sql("CREATE SCHEMA s")
    odd = """it's, [a] "b\\" """
    columns = [sa.Column("order", sa.Integer, unique=True), sa.Column(odd, sa.Integer), sa.Column("Ü", sa.Integer)]
    table = sa.Table("t", sa.MetaData(), *columns, schema="s")
    plain = sa.Index("plain", table.c["Ü"])
    sa.Index("Once", table.c[odd], table.c["order"], unique=True)
    table.create(engine)
    inspector = sa.inspect(engine)
    assert inspector.get_unique_constraints("t", "s") == [{"name": None, "column_names": ["order"]}]
    assert inspector.get_indexes("t", "s") == [
        {"name": "Once", "unique": True, "column_names": [odd, "order"]},
        {"name": "plain", "unique": False, "column_names": ["Ü"]},
    ]
    with engine.begin() as connection, pytest.raises(sa.exc.IntegrityError, match="duplicate key"):
        connection.execute(table.insert(), [{"order": 1}, {"order": 1}])
    plain.drop(engine, checkfirst=True)
    assert [index.name for index in sa.Table("t", sa.MetaData(), schema="s", autoload_with=engine).indexes] == ["Once"]


def test_both_kinds_of_view_are_reflected_with_their_queries(lake, engine):
    lake.sql("""
        CREATE SCHEMA "a AS b"; CREATE TABLE t (n INTEGER);
        CREATE VIEW "a AS b"."x AS y" AS SELECT n AS m FROM main.t;
        CREATE MATERIALIZED VIEW total AS SELECT sum(n) AS n FROM t; COMMENT ON MATERIALIZED VIEW total IS 'all'""")
    inspector = sa.inspect(engine)
    assert inspector.get_schema_names() == ["a AS b", "main"]
    assert (inspector.get_table_names(), inspector.get_view_names()) == (["t"], [])
    assert (inspector.get_materialized_view_names(), inspector.get_view_names("a AS b")) == (["total"], ["x AS y"])
    assert inspector.get_view_definition("x AS y", "a AS b") == "SELECT n AS m FROM main.t"
    assert inspector.get_view_definition("total") == "SELECT sum(n) AS n FROM t"
    assert inspector.get_table_comment("total") == {"text": "all"}
    assert [str(column["type"]) for column in inspector.get_columns("total")] == ["HUGEINT"]


def test_names_stay_text_and_ignore_case(lake, engine):
    lake.sql('CREATE TABLE "It\'s ""$1"" 5%" ("a?:b" INTEGER); INSERT INTO "It\'s ""$1"" 5%" VALUES (1)')
    table = sa.Table('it\'s "$1" 5%', sa.MetaData(), autoload_with=engine)
    with engine.connect() as connection:
        assert connection.execute(table.select().where(table.c["a?:b"] == 1)).all() == [(1,)]
    assert not sa.inspect(engine).has_table("' OR true --")
    with pytest.raises(sa.exc.NoSuchTableError):
        sa.inspect(engine).get_columns("it%")


def test_every_keyword_is_quoted(lake):
    keywords = lake.sql("SELECT keyword_name FROM duckdb_keywords() WHERE keyword_category <> 'unreserved'")
    assert NamePreparer.reserved_words == {word for (word,) in tuples(keywords)}
