"""A table of many runs is read with few open files."""

import os
import resource

import pytest

import lakelet as ll


@pytest.fixture
def few_files():
    limits = resource.getrlimit(resource.RLIMIT_NOFILE)
    resource.setrlimit(resource.RLIMIT_NOFILE, (len(os.listdir("/proc/self/fd")) + 160, limits[1]))
    yield
    resource.setrlimit(resource.RLIMIT_NOFILE, limits)


@pytest.mark.parametrize("tuning", ["", "record_bytes=0"], ids=["in the record", "in objects"])
def test_a_transaction_of_many_statements(tmp_path, monkeypatch, few_files, tuning):
    monkeypatch.setenv("LAKELET_TUNING", tuning)
    with ll.open(tmp_path / "lake") as lake:
        lake.sql("CREATE TABLE t (id INT PRIMARY KEY, n INT); INSERT INTO t SELECT i, 0 FROM range(200) r(i)")
        updates = "".join(f"UPDATE t SET id = id + 1000, n = 1 WHERE id = {i};" for i in range(200))
        lake.sql(f"BEGIN; {updates} COMMIT")
        assert lake.sql("SELECT sum(n)::INT AS n FROM t").records() == [{"n": 200}]
        with pytest.raises(ll.InvalidInputError, match="id = 1199"):
            lake.sql("INSERT INTO t VALUES (1199, 1)")
        lake.sql("INSERT INTO t VALUES (0, 1)")
        assert lake.sql("SELECT sum(n)::INT AS n FROM t").records() == [{"n": 201}]
