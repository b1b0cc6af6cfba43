"""A Lake that outlives its folder neither reads nor writes what has taken its place."""

import shutil

import pytest

import lakelet as ll


def assert_refuses(lake):
    for sql in ["FROM t", "INSERT INTO t VALUES (9)", "CREATE TABLE other (n INT)"]:
        with pytest.raises(ll.StorageError, match="deleted or replaced"):
            lake.sql(sql)


@pytest.mark.parametrize("inserts", [0, 1, 3])
def test_another_lake_in_its_folder(lake, inserts):
    lake.sql("CREATE TABLE t (n INT); INSERT INTO t VALUES (1)")
    shutil.rmtree(lake.uri)
    assert_refuses(lake)
    with ll.open(lake.uri) as successor:
        successor.sql("CREATE TABLE t (n INT);" + "INSERT INTO t VALUES (2);" * inserts)
    assert_refuses(lake)
    with ll.open(lake.uri) as successor:
        assert successor.sql("FROM t").records() == [{"n": 2}] * inserts


def test_its_own_backup_in_its_folder(lake, tmp_path):
    lake.sql("CREATE TABLE t AS SELECT 1 AS n")
    shutil.copytree(lake.uri, tmp_path / "backup")
    lake.sql("INSERT INTO t VALUES (2)")
    shutil.rmtree(lake.uri)
    shutil.copytree(tmp_path / "backup", lake.uri)
    assert_refuses(lake)
    with ll.open(lake.uri) as restored:
        assert restored.sql("FROM t").records() == [{"n": 1}]
