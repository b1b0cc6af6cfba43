"""Expressions whose SQL differs from PostgreSQL's, and that SQLAlchemy's suite does not try."""

from datetime import date, timedelta
from decimal import Decimal

import pytest
import sqlalchemy as sa
from sqlalchemy.dialects import postgresql

DOCUMENT = sa.cast({'a"b\\': {"c.d": [1, 2]}}, sa.JSON)


@pytest.mark.parametrize(
    ("expression", "expected"),
    [
        (sa.literal("a\\'b"), "a\\'b"),
        (sa.literal(b"\0'\xff"), b"\0'\xff"),
        (sa.literal(timedelta(days=-1, microseconds=1)), timedelta(days=-1, microseconds=1)),
        (sa.literal(date(2024, 2, 29)), date(2024, 2, 29)),
        (sa.literal(2**53 + 1) // 1, 2**53 + 1),
        (sa.literal(7) / 2, Decimal("3.5")),
        (sa.cast(Decimal("0.123456789"), sa.Numeric), Decimal("0.123456789")),
        (sa.cast(0.1, sa.Float), 0.1),
        (sa.literal("xAy").regexp_match("a", flags="i"), True),
        (sa.literal("aa").regexp_replace("a", "b", flags="g"), "bb"),
        (sa.literal("a%").contains("%", autoescape=True), True),
        (sa.literal(6).bitwise_xor(3), 5),
        (postgresql.array([4, 5])[2], 5),
    ],
)
@pytest.mark.parametrize("literal_binds", [False, True])
def test_an_expression_has_pythons_value(engine, expression, expected, literal_binds):
    query = sa.select(expression)
    with engine.connect() as connection:
        if literal_binds:
            text = str(query.compile(engine, compile_kwargs={"literal_binds": True}))
            assert connection.exec_driver_sql(text).scalar() == expected
        else:
            assert connection.scalar(query) == expected


def test_the_keys_of_a_json_path_stay_text(engine):
    with engine.connect() as connection:
        assert connection.scalar(sa.select(DOCUMENT['a"b\\', "c.d", -1].as_integer())) == 2
        assert connection.scalar(sa.select(DOCUMENT['a"b\\']["c.d"])) == [1, 2]
        odd = sa.cast({"*": {"a/~b": [1, 2]}, "": 3, "**": 4, "*x": 5}, sa.JSON)
        values = sa.select(odd["*", "a/~b", 1], odd[""], odd["**"], odd["*x"], odd["*"]["a/~b"][-1])
        assert connection.execute(values).one() == (2, 3, 4, 5, 2)
        with pytest.raises(sa.exc.StatementError, match="one step at a time"):
            connection.scalar(sa.select(odd["*", "a/~b", -1]))


def test_an_insert_can_update_on_conflict_and_a_group_can_have_a_parameter(engine):
    table = sa.Table("t", sa.MetaData(), sa.Column("id", sa.Integer, primary_key=True), sa.Column("n", sa.Integer))
    insert = postgresql.insert(table)
    upsert = insert.on_conflict_do_update(index_elements=["id"], set_={"n": table.c.n + insert.excluded.n})
    with engine.begin() as connection:
        table.create(connection)
        for _ in range(2):
            connection.execute(upsert, [{"id": 1, "n": 5}, {"id": 2, "n": 6}])
        tens = table.c.n // 10
        assert connection.execute(sa.select(tens, sa.func.count()).group_by(tens)).all() == [(1, 2)]
