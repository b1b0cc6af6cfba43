"""A script compacts the tables that it has written beside its later statements, whatever those turn out to do."""

import duckdb
import pytest

import lakelet as ll
from harness.scripts.configurations import open_tuned
from harness.tuples import tuples

TUNING = "parallel_entries=1,merge_fan_in=2,merge_step_bytes=20000,packed_rows=100"
CREATE = "CREATE TABLE t (id BIGINT PRIMARY KEY, n INT)"
INSERT = "INSERT INTO t SELECT 10000 * {0} + i, i FROM range(80) r(i)"


@pytest.mark.parametrize(
    "then",
    [
        "DELETE FROM t WHERE id % 7 = {0} % 7",
        "UPDATE t SET n = n + 1 WHERE n % 3 = 0",
        "INSERT INTO t (id) SELECT 10000 * {0} + i FROM range(100, 3000) r(i)",
        "ALTER TABLE t ADD COLUMN c{0} INT DEFAULT {0}; ALTER TABLE t DROP COLUMN c{0}",
        "ALTER TABLE t RENAME TO u; DELETE FROM u WHERE n = {0}; ALTER TABLE u RENAME TO t",
        "DELETE FROM t WHERE {0} = 9",
    ],
)
def test_the_rows_are_those_of_duckdb(tmp_path, then):
    with open_tuned(tmp_path, TUNING, threads=4) as lake, duckdb.connect() as peer:
        lake.sql(CREATE)
        peer.execute(CREATE)
        for number in range(16):
            statements = f"{INSERT}; {then}".format(number)
            with pytest.raises(ll.InvalidInputError, match="given up"):
                lake.sql(f"BEGIN; {statements}; SELECT error('given up'); COMMIT")
            lake.sql(f"BEGIN; {statements}; COMMIT")
            peer.execute(statements)
            assert tuples(lake.sql("FROM t ORDER BY id")) == peer.sql("FROM t ORDER BY id").fetchall()
        assert lake.check() == []


@pytest.mark.parametrize("threads", [1, 4])
def test_small_fragments_do_not_pile_up(tmp_path, threads):
    with open_tuned(tmp_path, TUNING.replace("packed_rows=100", "packed_rows=0"), threads=threads) as lake:
        lake.sql(CREATE)
        for number in range(40):
            lake.sql(f"BEGIN; {INSERT.format(number)}; SELECT count(*) FROM t; COMMIT")
        assert len(lake.table("t").files()) < 10
