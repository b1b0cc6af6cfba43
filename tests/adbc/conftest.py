import pytest

from lakelet import dbapi


@pytest.fixture
def connection(lake):
    """A connection to `lake` without autocommit. The lake has the table `t`, with one row."""
    lake.sql("CREATE TABLE t (id INTEGER PRIMARY KEY, name VARCHAR CHECK (name <> '')); INSERT INTO t VALUES (1, 'a')")
    with dbapi.connect(lake.uri) as opened:
        yield opened


@pytest.fixture
def cursor(connection):
    with connection.cursor() as opened:
        yield opened
