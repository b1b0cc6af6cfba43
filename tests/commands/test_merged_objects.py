"""Where merges and restores meet plain views, macros and comments."""

import pytest

import lakelet as ll


def on_branch(lake, statements):
    lake.create_branch("trial")
    with ll.open(lake.uri, branch="trial") as trial:
        trial.sql(statements)


def test_a_merge_brings_the_new_columns_that_its_views_and_comments_need(lake):
    lake.sql("""
        CREATE TABLE t AS SELECT 1 AS a, 2 AS b;
        CREATE VIEW p AS SELECT a FROM t;
        CREATE MATERIALIZED VIEW v AS FROM p""")
    on_branch(
        lake,
        """CREATE OR REPLACE VIEW p AS FROM t; REFRESH MATERIALIZED VIEW v;
        CREATE VIEW q AS SELECT b FROM v; COMMENT ON COLUMN v.b IS 'new'""",
    )
    assert ("v.b", "comment") in [(one.name, one.kind) for one in lake.diff(against="trial")]
    lake.merge_branch("trial")
    assert lake.sql("FROM q").records() == [{"b": 2}]
    assert lake.diff(against="trial") == []


def test_neither_a_merge_nor_a_restore_leaves_a_default_without_its_macro(lake):
    lake.sql("CREATE MACRO m() AS 1; CREATE TABLE old (x INT DEFAULT m())")
    version = lake.version
    on_branch(lake, "CREATE TABLE new (x INT DEFAULT m())")
    lake.sql("ALTER TABLE old ALTER x DROP DEFAULT; DROP MACRO m")
    for attempt in [lambda: lake.merge_branch("trial"), lambda: lake.restore("old", version=version)]:
        with pytest.raises(ll.InvalidInputError, match="default of column x"):
            attempt()


def test_a_step_gets_the_whole_of_a_view_that_has_gained_a_column(lake):
    lake.sql("CREATE TABLE t AS SELECT 1 AS a, 2 AS b")
    for columns in ["a", "a, b", "b"]:
        lake.create_view("v", f"SELECT {columns} FROM t", replace=True)
        with lake.run("copy") as run:
            delta = run.read_delta("v")
            assert delta.is_full
            run.write_table("seen", [{"columns": columns}])
