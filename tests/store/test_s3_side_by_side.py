"""Many views wait for S3 at once, but do not multiply the connections, the memory or the wait for an outage."""

import threading
import time

import pytest

import lakelet as ll
from harness.scripts.configurations import open_tuned

VIEWS = 8


def is_download(request):
    return request.method == "GET" and request.path.endswith((".rows", ".run", ".parquet"))


def cold(uri, tmp_path, threads=2, memory_limit=None, **storage_options):
    storage_options["cache_folder"] = str(tmp_path / "empty")
    return ll.open(uri, storage_options=storage_options, threads=threads, memory_limit=memory_limit)


def most_downloads_at_once(proxy, work):
    """Each download takes long enough for those that could be sent beside it to arrive."""
    under_way, counts = [], [0]

    def answer(request):
        if is_download(request):
            under_way.append(None)
            counts.append(len(under_way))
            time.sleep(0.3)
            under_way.pop()
        return proxy.forward(request)

    proxy.answer = answer
    work()
    proxy.answer = proxy.forward
    return max(counts)


def test_their_lookups_share_one_limit(s3, proxy, tmp_path):
    with open_tuned(s3.new_folder(), "record_bytes=0") as lake:
        lake.sql("CREATE TABLE wanted (id BIGINT); INSERT INTO wanted VALUES (1)")
        lake.sql("CREATE TABLE texts AS SELECT range AS id, repeat(md5(range::TEXT), 60) AS text FROM range(6000)")
        for number in range(4):
            query = f"SELECT max(text) AS last FROM texts JOIN wanted ON wanted.id = texts.id + {number}"
            lake.create_view(f"v{number}", query, refresh="incremental")
        lake.sql("INSERT INTO wanted SELECT range * 90 FROM range(66)")
    with cold(lake.uri, tmp_path) as lake:
        assert 64 < most_downloads_at_once(proxy, lake.refresh) <= 128 + 4
        assert lake.verify()


@pytest.mark.parametrize(("memory_limit", "at_once"), [("150MB", range(2, 3)), ("2GB", range(3, VIEWS + 1))])
def test_fewer_run_at_once_in_less_memory(s3, proxy, tmp_path, memory_limit, at_once):
    with open_tuned(s3.new_folder(), "record_bytes=0") as lake:
        for number in range(VIEWS):
            lake.sql(f"CREATE TABLE t{number} (id BIGINT)")
            lake.create_view(f"v{number}", f"SELECT id + 1 AS next FROM t{number}", refresh="incremental")
            lake.sql(f"INSERT INTO t{number} VALUES (1)")
    with cold(lake.uri, tmp_path, memory_limit=memory_limit) as lake:
        assert most_downloads_at_once(proxy, lake.refresh) in at_once
        assert lake.verify()


@pytest.mark.parametrize("threads", [1, 2])
def test_an_outage_is_not_waited_out_for_each_view(s3, proxy, tmp_path, threads):
    with open_tuned(s3.new_folder(), "record_bytes=0") as lake:
        lake.sql("CREATE TABLE t (id BIGINT)")
        for number in range(VIEWS):
            lake.create_view(f"v{number}", f"SELECT id + {number} AS id FROM t", refresh="incremental")
        lake.sql("INSERT INTO t VALUES (1)")
    is_over = threading.Event()

    def stall(request):
        if is_download(request):
            is_over.wait()
        return proxy.forward(request)

    with cold(lake.uri, tmp_path, threads, timeout_seconds="1", max_attempts="1") as lake:
        proxy.requests.clear()
        proxy.answer = stall
        try:
            with pytest.raises(ll.StorageError):
                lake.refresh()
        finally:
            is_over.set()
        # One or two views find it out side by side, and the first tries again alone.
        assert 2 <= sum(map(is_download, proxy.requests)) < VIEWS
        assert {view.inserted for view in lake.refresh().views.values()} == {1}
