"""What the driver tells of a lake's catalog."""

import sys

import pyarrow as pa
import pytest

from lakelet import dbapi


def tables(connection, **filters):
    (catalog,) = connection.adbc_get_objects(**filters).read_all().to_pylist()
    return {
        (schema["db_schema_name"], table["table_name"]): table
        for schema in catalog["catalog_db_schemas"]
        for table in schema["db_schema_tables"]
    }


def test_it_lists_tables_and_both_kinds_of_view(connection, cursor):
    cursor.execute("CREATE SCHEMA s; CREATE VIEW s.v AS FROM main.t; CREATE MATERIALIZED VIEW m AS FROM t")
    kinds = {name: table["table_type"] for name, table in tables(connection).items()}
    assert kinds == {("main", "m"): "MATERIALIZED VIEW", ("main", "t"): "BASE TABLE", ("s", "v"): "VIEW"}
    assert sorted(connection.adbc_get_table_types()) == sorted(kinds.values())
    assert list(tables(connection, db_schema_filter="s")) == [("s", "v")]
    # Earlier releases of the driver manager drop this filter.
    if sys.version_info >= (3, 11):
        assert list(tables(connection, table_types_filter=["BASE TABLE"])) == [("main", "t")]
    assert (connection.adbc_current_catalog, connection.adbc_current_db_schema) == ("lakelet", "main")


def test_it_lists_columns_and_constraints(connection, cursor):
    cursor.execute("COMMENT ON COLUMN t.name IS 'in full'")
    table = tables(connection)["main", "t"]
    facts = ["column_name", "xdbc_type_name", "xdbc_is_nullable", "remarks"]
    columns = [[column[fact] for fact in facts] for column in table["table_columns"]]
    assert columns == [["id", "INTEGER", "NO", None], ["name", "VARCHAR", "YES", "in full"]]
    constraints = {one["constraint_type"]: one["constraint_column_names"] for one in table["table_constraints"]}
    assert constraints == {"PRIMARY KEY": ["id"], "CHECK": ["name"]}


def test_names_and_patterns_stay_text(connection, cursor):
    cursor.execute('CREATE TABLE "it\'s ""odd""" (n INTEGER)')
    assert list(tables(connection, table_name_filter="it's%")) == [("main", 'it\'s "odd"')]
    assert tables(connection, table_name_filter="' OR true --") == {}
    assert connection.adbc_get_table_schema('it\'s "odd"') == pa.schema({"n": pa.int32()})
    with pytest.raises(dbapi.ProgrammingError, match="NOT_FOUND"):
        connection.adbc_get_table_schema('t" --')


def test_a_querys_columns_and_parameters_are_known_before_it_runs(cursor):
    assert cursor.adbc_execute_schema("SELECT name, error('ran')::INTEGER AS n FROM t").names == ["name", "n"]
    assert len(cursor.adbc_prepare("SELECT ? + ?")) == 2
