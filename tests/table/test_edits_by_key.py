"""An edit that names its rows by key finds them in the key index alone."""

from functools import partial

import duckdb
import pytest

from harness.scripts.configurations import open_tuned
from harness.store_costs import cost_of
from harness.tuples import tuples


@pytest.mark.parametrize(
    "key",
    [
        "i",
        "i::VARCHAR",
        "DATE '2000-01-01' + i::INT",
        "(i / 4)::DECIMAL(20, 2)",
        "-(i::DOUBLE)",
        "md5(i::VARCHAR)::UUID",
    ],
)
def test_it_does_what_duckdb_does(tmp_path, key):
    rows = f"SELECT {key} AS a, j::INT AS b, 'old' AS note FROM range(300) r(i), range(3) s(j)"
    some = "SELECT a FROM given WHERE hash(a) % 9 = {}"
    with open_tuned(tmp_path / "lake", "lookup_rows=0,packed_rows=0") as lake, duckdb.connect() as peer:
        kind = peer.sql(rows).types[0]
        first = peer.sql(f"SELECT a::VARCHAR FROM ({rows}) LIMIT 1").fetchone()[0]
        for statement in (
            f"CREATE TABLE given AS {rows}",
            f"CREATE TABLE t (a {kind}, b INT, note VARCHAR, PRIMARY KEY (a, b)); INSERT INTO t FROM given",
            f"UPDATE t SET note = a::VARCHAR || b WHERE a = '{first}'",
            f"DELETE FROM t WHERE a IN ({some.format(0)}) AND b > 0",
            f"UPDATE t SET note = a::VARCHAR || b WHERE a IN ({some.format(1)}) AND b % 2 = 0",
            f"UPDATE t SET b = b + 10 WHERE a IN ({some.format(1)})",
            "DELETE FROM t USING given g WHERE t.a = g.a AND t.b = g.b AND hash(g.a) % 9 IN (0, 1, 2)",
        ):
            lake.sql(statement)
            peer.execute(statement)
        answer = "SELECT a::VARCHAR, b, note FROM t ORDER BY ALL"
        assert tuples(lake.sql(answer)) == peer.sql(answer).fetchall()
        assert lake.check() == []


def test_an_update_by_key_reads_no_data_file(tmp_path):
    with open_tuned(tmp_path / "lake", "") as lake:
        lake.sql("CREATE TABLE t (id BIGINT PRIMARY KEY, n INT); INSERT INTO t SELECT i, 0 FROM range(50000) r(i)")
    (file,) = (tmp_path / "lake").rglob("*.parquet")
    hidden = file.rename(tmp_path / "hidden")
    with open_tuned(tmp_path / "lake", "") as lake:
        assert tuples(lake.sql("UPDATE t SET n = id WHERE id IN (5, 40000, 70000)")) == [(2,)]
        hidden.rename(file)
        assert tuples(lake.sql("SELECT sum(n) FROM t")) == [(40005,)]


def test_a_delete_by_key_does_not_read_the_keys_again(tmp_path):
    """The keys do not compress, so each would cost a page."""
    costs = []
    for count in (1, 100):
        with open_tuned(tmp_path / str(count), "") as lake:
            lake.sql("""
                CREATE TABLE t (id VARCHAR PRIMARY KEY, n INT);
                INSERT INTO t SELECT md5(i::VARCHAR), 0 FROM range(100000) r(i)""")
            lake.create_view("v", "SELECT sum(length(id) + n) AS total FROM t", refresh="incremental")
            keys = ", ".join(f"md5('{1000 * number}')" for number in range(count))
            costs.append(cost_of(lake, partial(lake.sql, f"DELETE FROM t WHERE id IN ({keys})"))[0].bytes_read)
            assert lake.refresh().views["v"].rows_read >= count
            assert lake.verify() and lake.check() == []
    assert costs[1] - costs[0] < 99 * 6000


def test_the_first_columns_of_a_key_pass_over_runs_that_lack_them(tmp_path):
    with open_tuned(tmp_path, "merge_fan_in=100") as lake:
        lake.sql("CREATE TABLE t (a INT, b INT, c INT, PRIMARY KEY (a, b, c))")
        for run in range(10):
            lake.sql(f"INSERT INTO t SELECT 10 * (i // 8) + {run}, i % 8 // 2, i % 2 FROM range(40000) r(i)")
        keys = tuple(range(3, 50_000, 500))
        for condition, rows_a_key in (("", 8), ("AND b = 1", 2), ("AND b = 2 AND c = 0", 1)):
            cost, done = cost_of(lake, partial(lake.sql, f"DELETE FROM t WHERE a IN {keys} {condition}"))
            assert tuples(done) == [(len(keys) * rows_a_key,)]
            assert cost.reads < 3 * len(keys)
            keys = tuple(key + 1 for key in keys)
