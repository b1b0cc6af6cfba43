"""A transaction merges its changes as they pile up. That changes no row, and keeps it small."""

import random
import subprocess
import sys

import duckdb
import pytest

import lakelet as ll
from harness.store_costs import cost_of
from harness.tuples import tuples

VIEW = "SELECT part, count(*) AS n, sum(v) AS total, max(id) AS last FROM t GROUP BY part"


def random_statement(chance, has_key):
    key, value = chance.randrange(60), chance.randrange(1000)
    insert = f"INSERT OR REPLACE INTO t (id, part, v) VALUES ({key}, {key % 3}, {value})"
    return chance.choice(
        [
            *[insert if has_key else insert.replace(" OR REPLACE", "")] * 4,
            f"UPDATE t SET v = v + {value} WHERE id % 13 = {key % 13}",
            f"UPDATE t SET v = NULL WHERE id = {key}",
            f"DELETE FROM t WHERE id = {key}",
        ]
    )


@pytest.mark.parametrize("tuning", ["", "merge_fan_in=2,packed_rows=5,record_bytes=2000"])
@pytest.mark.parametrize("seed", range(6))
def test_many_statements_give_the_rows_that_duckdb_has(tmp_path, monkeypatch, seed, tuning):
    monkeypatch.setenv("LAKELET_TUNING", tuning)
    chance, has_key, model = random.Random(seed), seed % 3 != 0, duckdb.connect()
    columns = {"id": "BIGINT", "part": "BIGINT", "v": "BIGINT"}
    model.sql(f"CREATE TABLE t (id BIGINT {'PRIMARY KEY' * has_key}, part BIGINT, v BIGINT)")
    with ll.open(tmp_path / "lake") as lake:
        lake.create_table("t", schema=columns, pk=["id"] * has_key, partition_by=["part"] * (seed % 2))
        for engine in (lake, model):
            engine.sql("INSERT INTO t SELECT i, i % 3, i FROM range(0, 60, 2) r(i)")
        for name in ("during", "after"):
            lake.create_view(name, VIEW, refresh="incremental")
        with lake.transaction() as tx:
            for number in range(150):
                statement = "ALTER TABLE t ADD COLUMN w TEXT" if number == 70 else random_statement(chance, has_key)
                model.sql(statement)
                tx.sql(statement + "; REFRESH MATERIALIZED VIEW during" * (number == 25 * seed))
            lake.sql("CREATE TABLE other AS FROM range(9)")
            if seed == 5:
                lake.sql("UPDATE t SET v = v + 1; UPDATE t SET v = v - 1")
        assert lake.refresh().views["after"].mode == "incremental"
    with ll.open(tmp_path / "lake") as lake:
        for name, query in {"t": "FROM t", "during": VIEW, "after": VIEW}.items():
            expected = model.sql(f"FROM ({query}) ORDER BY ALL").to_arrow_table().to_pylist()
            assert lake.sql(f"FROM {name} ORDER BY ALL").records() == expected
        assert lake.check() == []
        assert lake.sql("SELECT count(*) = count(DISTINCT _row_id) AS apart FROM t").records() == [{"apart": True}]


def test_a_key_of_an_earlier_statement_is_still_taken(lake):
    lake.sql("CREATE TABLE t (id BIGINT PRIMARY KEY)")
    with lake.transaction() as tx:
        tx.sql("".join(f"INSERT INTO t VALUES ({key});" for key in range(40)) + "DELETE FROM t WHERE id = 4")
        with pytest.raises(ll.InvalidInputError, match="duplicate key id = 3"):
            tx.sql("INSERT INTO t VALUES (3)")
        tx.sql("INSERT INTO t VALUES (4)")
    assert tuples(lake.table("t")) == [(key,) for key in range(40)]


def test_the_commit_is_one_write_of_a_few_pieces(lake):
    lake.sql("CREATE TABLE t (id BIGINT PRIMARY KEY, v BIGINT)")
    inserts = "".join(f"INSERT INTO t VALUES ({key}, {key});" for key in range(1030))
    cost, _ = cost_of(lake, lambda: lake.sql(f"BEGIN; {inserts} COMMIT"))
    assert cost.writes == 1
    assert cost.bytes_written < 50 * 1030
    assert tuples(lake.sql("SELECT count(*), sum(v) FROM t")) == [(1030, 1030 * 1029 // 2)]


@pytest.mark.parametrize("partition_by", [[], ["v"]])
def test_it_keeps_to_the_memory_limit(tmp_path, partition_by):
    program = """
import sys, lakelet as ll
peak = lambda: int(open("/proc/self/status").read().split("VmHWM:")[1].split()[0]) // 1024
lake = ll.open(sys.argv[1], memory_limit="100MB")
lake.create_table("t", schema={"id": "BIGINT", "v": "BIGINT"}, pk=["id"], partition_by=sys.argv[2:])
before = peak()
with lake.transaction() as tx:
    for i in range(3200):
        tx.sql("INSERT INTO t VALUES (?, ?)", [i, i % 3])
print(peak() - before)"""
    assert int(subprocess.check_output([sys.executable, "-c", program, tmp_path / "lake", *partition_by])) < 100
