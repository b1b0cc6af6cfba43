"""SQLAlchemy's suite for dialects. `test_suite.py` runs it in a process of its own."""

import itertools

import sqlalchemy as sa
from sqlalchemy.ext.compiler import compiles
from sqlalchemy.testing import provision
from sqlalchemy.testing.suite import *  # noqa: F403


@provision.temp_table_keyword_args.for_db("lakelet")
def temporary_table(config, engine):
    return {"prefixes": ["TEMPORARY"]}


# The tables of many tests have foreign keys, generated ids and an index on a materialized view that the tests are not
# about. These hooks let such tests run. `lake_requirements.py` leaves out those that are about them.
@compiles(sa.ForeignKeyConstraint, "lakelet")
def without_constraint(constraint, compiler, **options):
    return None


@compiles(sa.DDL, "lakelet")
def without_index_on_view(statement, compiler, **options):
    return "" if statement.statement.startswith("CREATE INDEX") else compiler.visit_ddl(statement, **options)


@sa.event.listens_for(sa.Table, "after_create")
def count_ids_in_python(table, connection, **options):
    column = table.autoincrement_column
    if column is not None and column.default is None:
        ids = itertools.count(1)
        sa.ColumnDefault(lambda: next(ids))._set_parent_with_dispatch(column)
