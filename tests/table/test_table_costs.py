"""What scans and small commits ask of the store. Work is counted, never timed."""

import pytest

import lakelet as ll
from harness.scripts.configurations import open_tuned
from harness.store_costs import cost_of

ROWS = 100_000


@pytest.fixture(scope="module")
def wide(tmp_path_factory):
    """Twenty row groups in two fragments. Its hashes do not compress."""
    folder = tmp_path_factory.mktemp("wide")
    with open_tuned(folder, "row_group_rows=5000,fragment_rows=50000") as lake:
        hashes = ", ".join(f"hash(i, {number}) AS h{number}" for number in range(10))
        lake.sql(f"CREATE TABLE t AS SELECT i AS n, format('{{:06}}', i) AS s, {hashes} FROM range({ROWS}) r(i)")
        lake.sql("UPDATE t SET h9 = 0 WHERE n % 1000 = 0; DELETE FROM t WHERE n % 1000 = 1")
    return folder


def cold_cost(folder, query):
    with ll.open(folder) as lake:
        return cost_of(lake, lambda: lake.sql(query).to_arrow())[0]


@pytest.mark.parametrize(
    "query",
    [
        "SELECT h3 FROM t",
        "SELECT count(*) FROM t",
        "FROM t WHERE n = 77777",
        "FROM t WHERE n BETWEEN 20000 AND 24000",
        "FROM t WHERE n IN (5, 99998)",
        "FROM t WHERE s = '012345'",
    ],
)
def test_projection_and_filters_cut_the_bytes_read(wide, query):
    assert cold_cost(wide, query).bytes_read < cold_cost(wide, "FROM t").bytes_read / 5


def test_a_row_count_reads_nothing(wide):
    with ll.open(wide) as lake:
        cost, count = cost_of(lake, lake.table("t").row_count)
    assert (count, cost.bytes_read) == (ROWS - ROWS // 1000, 0)


@pytest.mark.parametrize(
    "statement",
    [
        "INSERT INTO t VALUES (-1, 0)",
        "UPDATE t SET x = 0 WHERE id = 5",
        "UPDATE t SET id = -id WHERE id = 5",
        "DELETE FROM t WHERE id % 10000 = 0",
        "BEGIN; CREATE TABLE u AS FROM t LIMIT 100; DELETE FROM t WHERE id = 1; COMMIT",
    ],
)
def test_a_small_commit_to_a_large_table_is_one_small_write(lake, statement):
    lake.sql("CREATE TABLE t (id BIGINT PRIMARY KEY, x UBIGINT)")
    lake.sql(f"INSERT INTO t SELECT i, hash(i) FROM range({ROWS}) r(i)")
    cost, _ = cost_of(lake, lambda: lake.sql(statement))
    assert cost.writes == 1
    assert cost.bytes_written < 5000


def test_checking_a_key_reads_a_sliver_of_the_index(lake):
    lake.sql(f"CREATE TABLE t (id UBIGINT PRIMARY KEY); INSERT INTO t SELECT hash(i) FROM range({ROWS}) r(i)")
    assert cold_cost(lake.uri, "INSERT INTO t VALUES (12345)").bytes_read < 30_000


def test_small_pieces_are_merged(lake):
    lake.sql("CREATE TABLE t (id INTEGER PRIMARY KEY, x INTEGER)")
    for number in range(200):
        lake.sql(f"INSERT INTO t VALUES ({number}, 0); UPDATE t SET x = x + 1 WHERE id = {number // 2}")
    assert cold_cost(lake.uri, "FROM t").reads < 60
    assert cold_cost(lake.uri, "INSERT INTO t VALUES (-1, 0)").reads < 60
    assert lake.sql("SELECT count(*) AS n, sum(x) AS x FROM t").records() == [{"n": 201, "x": 200}]


def test_deleted_rows_stop_costing_reads(lake):
    lake.sql(f"CREATE TABLE t AS SELECT i AS n, hash(i) AS h FROM range({ROWS}) r(i)")
    whole = cold_cost(lake.uri, "FROM t").bytes_read
    lake.sql("DELETE FROM t WHERE n % 100 > 0")
    for number in range(20):
        lake.sql(f"DELETE FROM t WHERE n = {number * 100}")
    assert cold_cost(lake.uri, "FROM t").bytes_read < whole / 5


def test_a_rewritten_fragment_takes_the_small_ones_before_it_along(tmp_path):
    with open_tuned(tmp_path, "packed_rows=0") as lake:
        lake.sql("CREATE TABLE t AS FROM range(70) r(id); INSERT INTO t FROM range(70, 140)")
        lake.sql("INSERT INTO t FROM range(140, 3000); DELETE FROM t WHERE id >= 1000")
        assert len(lake.table("t").files()) == 3
        lake.sql("DELETE FROM t WHERE id = 0")
        assert len(lake.table("t").files()) == 1
        assert lake.sql("SELECT list(id) AS ids FROM t").records() == [{"ids": list(range(1, 1000))}]
