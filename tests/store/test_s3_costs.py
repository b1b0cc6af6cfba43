"""Requests are counted at the server's door. The local cache saves them, and is never needed or believed blindly."""

import random
import shutil

import pytest

import lakelet as ll
from harness.tuples import tuples

QUERY = "SELECT region, sum(amount) AS total FROM orders JOIN customers USING (customer) GROUP BY region"


def create_shop(lake, orders):
    lake.sql(f"""
        CREATE TABLE customers (customer BIGINT PRIMARY KEY, region BIGINT);
        CREATE TABLE orders (id BIGINT PRIMARY KEY, customer BIGINT, amount BIGINT);
        INSERT INTO customers SELECT i, i % 25 FROM range({orders // 10}) r(i);
        INSERT INTO orders SELECT i, hash(i) % {orders // 10}, i % 97 FROM range({orders}) r(i)""")
    lake.create_view("totals", QUERY, refresh="incremental")


def change(lake, orders, seed):
    keys = tuple(random.Random(seed).sample(range(orders), 100))
    lake.sql(f"UPDATE orders SET customer = (customer + 1) % {orders // 10} WHERE id IN {keys}")
    lake.sql(f"UPDATE customers SET region = region + 1 WHERE customer = {seed}")


def assert_right(lake):
    assert sorted(tuples(lake.sql("FROM totals"))) == sorted(tuples(lake.sql(QUERY)))


def requests_of(proxy, work):
    proxy.requests.clear()
    work()
    return list(proxy.requests)


@pytest.mark.parametrize(("orders", "history"), [(100_000, 0), pytest.param(5_000_000, 3000, marks=pytest.mark.long)])
def test_a_warm_refresh_makes_few_requests(s3, proxy, orders, history, record_property):
    rounds = 200
    with ll.open(s3.new_folder()) as lake:
        create_shop(lake, orders)
        for number in range(history):
            lake.sql("INSERT INTO orders VALUES (?, 0, 0)", [-1 - number])
        lake.refresh()
        count = 0
        for seed in range(rounds):
            change(lake, orders, seed)
            count += len(requests_of(proxy, lake.refresh))
        assert_right(lake)
    record_property("requests", count / rounds)
    assert 1 <= count / rounds <= 10


@pytest.fixture
def shop(s3, proxy):
    with ll.open(s3.new_folder()) as lake:
        create_shop(lake, 300_000)
        change(lake, 300_000, 0)
    return lake.uri


def flip_bytes(cache):
    files = [path for path in cache.rglob("*") if path.is_file()]
    assert files
    for path in files:
        data = bytearray(path.read_bytes())
        data[::1000] = bytes(byte ^ 1 for byte in data[::1000])
        path.write_bytes(data)


def block(cache):
    shutil.rmtree(cache)
    cache.write_text("a file where the folder should be")


@pytest.mark.parametrize("spoil", [shutil.rmtree, flip_bytes, block])
def test_a_lost_or_damaged_cache_costs_no_rebuild(shop, tmp_path, spoil):
    spoil(tmp_path / "cache")
    with ll.open(shop) as lake:
        assert lake.refresh().views["totals"].mode == "incremental"
        assert_right(lake)


def test_a_new_process_reads_from_the_cache(shop, proxy):
    def downloads(**options):
        with ll.open(shop, storage_options=options) as lake:
            sent = requests_of(proxy, lambda: lake.sql("SELECT sum(amount) FROM orders").records())
        reads = [request.path for request in sent if request.method == "GET"]
        return sum("/log/" not in path and "prefix=" not in path for path in reads)

    assert downloads() == 0 < downloads(cache_size="0")


def test_check_looks_past_the_cache(s3, shop):
    with ll.open(shop) as lake:
        lake.sql(QUERY).records()
        lost = next(key for key in s3.objects(shop) if key.endswith(".parquet"))
        s3.delete(lost)
        assert any(lost in problem for problem in lake.check())


def test_an_earlier_lake_in_the_same_place_leaves_no_row_behind(s3, proxy):
    uri = s3.new_folder()
    for number in (1, 2):
        with ll.open(uri) as lake:
            lake.sql(f"CREATE TABLE t AS SELECT {number} AS n")
        with ll.open(uri) as lake:
            assert tuples(lake.sql("FROM t")) == [(number,)]
        for key in s3.objects(uri):
            s3.delete(key)


def test_the_cache_keeps_to_its_size(s3, proxy, tmp_path):
    with ll.open(s3.new_folder(), storage_options={"cache_size": "256MB"}) as lake:
        table = lake.create_table("t", schema={"n": "INTEGER"})
        blobs = [table.write_blob("text/plain", 40_000_000, bytes([number]) * 40_000_000) for number in range(8)]
        assert table.read_blob(blobs[0]).read() == bytes(40_000_000)
    assert 100e6 < sum(path.stat().st_size for path in (tmp_path / "cache").rglob("*") if path.is_file()) <= 256e6
