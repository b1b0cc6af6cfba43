"""Addresses, the pool, and the libraries that take an engine."""

import uuid

import pandas as pd
import polars as pl
import pytest
import sqlalchemy as sa
from sqlalchemy import orm

import lakelet as ll


def scalar(address, query, **options):
    engine = sa.create_engine(address, poolclass=sa.NullPool, **options)
    with engine.connect() as connection:
        return connection.scalar(sa.text(query))


def test_an_address_names_a_folder_and_its_options(lake, tmp_path, monkeypatch):
    lake.sql("CREATE TABLE t AS SELECT 1 AS n")
    lake.create_branch("trial")
    lake.sql("UPDATE t SET n = 2")
    monkeypatch.chdir(tmp_path)
    assert scalar("lakelet:///lake", "FROM t") == 2
    assert scalar(f"lakelet+adbc:///{tmp_path}/lake?branch=trial&threads=1&memory_limit=1GB", "FROM t") == 1
    with pytest.raises(sa.exc.DBAPIError, match="read-only"):
        scalar("lakelet:///lake?read_only=true", "DELETE FROM t")
    with pytest.raises(sa.exc.DBAPIError, match="no lake"):
        scalar("lakelet:///other?create=false", "SELECT 1")


def test_an_address_may_be_on_s3(s3):
    uri = f"{s3.new_folder()}/lake"
    with ll.open(uri) as lake:
        lake.sql("CREATE TABLE t AS SELECT 7 AS n")
    assert scalar(f"lakelet:///{uri}", "FROM t", connect_args={"storage_options": s3.options()}) == 7


@pytest.mark.parametrize(
    ("address", "complaint"),
    [
        ("lakelet://", "not the address"),
        ("lakelet://sales/lake", "lakelet:///relative/path"),
        ("lakelet:///lake?brnach=x", "no option brnach"),
        ("lakelet:///lake?read_only=perhaps", "read_only cannot be 'perhaps'"),
        ("lakelet:///lake?branch=a&branch=b", "one value"),
    ],
)
def test_a_wrong_address_is_refused(address, complaint):
    with pytest.raises(sa.exc.ArgumentError, match=complaint):
        sa.create_engine(address)


def test_pooled_connections_share_the_lake_but_not_their_mode(engine):
    with engine.connect().execution_options(isolation_level="AUTOCOMMIT") as first, engine.connect() as second:
        one, other = first.connection.dbapi_connection, second.connection.dbapi_connection
        assert one.adbc_database is other.adbc_database
        assert (one.autocommit, other.autocommit) == (True, False)
    assert not one.autocommit


def test_a_connection_from_the_pool_sees_the_newest_version(lake, engine):
    lake.sql("CREATE TABLE t (n INTEGER)")
    for count in range(2):
        with engine.connect() as connection:
            assert connection.scalar(sa.text("SELECT count(*) FROM t")) == count
        lake.sql("INSERT INTO t VALUES (1)")


def test_pandas_writes_and_reads_through_it(engine):
    frame = pd.DataFrame({"x": [0.1, None], "word": ["50%", "a:b"], "seen": pd.to_datetime(["2024-01-01", None])})
    for _ in range(2):
        assert frame.to_sql("frame", engine, if_exists="replace") == 2
    read = pd.read_sql_table("frame", engine, index_col="index").rename_axis(None)
    pd.testing.assert_frame_equal(read, frame, check_dtype=False)
    assert pd.read_sql("SELECT x FROM frame WHERE word = ?", engine, params=("50%",))["x"].tolist() == [0.1]
    assert [len(part) for part in pd.read_sql("FROM frame", engine, chunksize=1)] == [1, 1]
    assert pl.read_database("SELECT word FROM frame", engine)["word"].to_list() == ["50%", "a:b"]


def test_the_orm_keeps_objects_and_notices_stale_ones(lake, engine):
    class Base(orm.DeclarativeBase):
        pass

    class Account(Base):
        __tablename__ = "accounts"
        id: orm.Mapped[uuid.UUID] = orm.mapped_column(primary_key=True, default=uuid.uuid4)
        owner: orm.Mapped[str] = orm.mapped_column(index=True)
        balance: orm.Mapped[int] = orm.mapped_column(server_default="10")

    Base.metadata.create_all(engine)
    with orm.Session(engine, expire_on_commit=False) as session:
        session.add_all(accounts := [Account(owner="a"), Account(owner="b")])
        session.commit()
        assert [account.balance for account in accounts] == [10, 10]
        session.get(Account, accounts[0].id, with_for_update=True).balance += 5
        session.commit()
        assert lake.sql("SELECT sum(balance) AS total FROM accounts").records() == [{"total": 25}]
        lake.sql("DELETE FROM accounts")
        accounts[1].balance = 0
        with pytest.raises(orm.exc.StaleDataError):
            session.commit()


def test_what_a_lake_cannot_enforce_is_refused(engine):
    metadata = sa.MetaData()
    parent = sa.Table("parent", metadata, sa.Column("id", sa.Integer, primary_key=True))
    child = sa.Table("child", metadata, sa.Column("id", sa.ForeignKey("parent.id")))
    parent.create(engine)
    with pytest.raises(sa.exc.DBAPIError, match=r"not support"):
        child.create(engine)
    with engine.connect() as connection, pytest.raises(NotImplementedError, match="no savepoints"):
        connection.begin_nested()
