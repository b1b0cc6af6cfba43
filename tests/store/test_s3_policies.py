"""A bucket whose policy demands conditional writes. The proxy enforces it, as Amazon's guide describes it."""

import threading
from datetime import timedelta

import pytest

import lakelet as ll
from harness.s3.proxy import refusal
from harness.tuples import tuples

LARGE = "CREATE TABLE large AS SELECT hash(i) AS a, hash(i, 1) AS b, md5(i::VARCHAR) AS c FROM range(400000) r(i)"
EITHER = ("If-None-Match", "If-Match")
ONLY_NEW = ("If-None-Match",)


def is_part(request):
    return "partNumber" in request.path or (request.method == "POST" and "uploadId" not in request.path)


def demand(proxy, headers, *, exempts_parts=True):
    def answer(request):
        is_free = request.method not in ("PUT", "POST") or (exempts_parts and is_part(request))
        is_allowed = is_free or any(header in request.headers for header in headers)
        return proxy.forward(request) if is_allowed else refusal(403, "AccessDenied")

    proxy.answer = answer


@pytest.mark.parametrize("headers", [EITHER, ONLY_NEW])
def test_a_lakes_work_passes(s3, proxy, headers):
    demand(proxy, headers)
    folder = s3.new_folder()
    with ll.open(f"{folder}/lake") as lake:
        lake.sql(f"{LARGE}; CREATE MATERIALIZED VIEW v AS SELECT count(*) AS n FROM large")
        lake.add_sink("v", ll.DeltaSink(f"{folder}/delta"))
        for _ in range(12):
            lake.sql("INSERT INTO large VALUES (1, 2, 'c')")
            lake.refresh()
        if headers == EITHER:
            lake.expire_snapshots(older_than=timedelta(0))
        lake.garbage_collect(grace_period=timedelta(0))
        lake.add_source("back", ll.DeltaSource(f"{folder}/delta"))
        assert tuples(lake.sql("FROM back")) == [(400_012,)]
        assert lake.check() == []
    assert any("partNumber=2" in request.path for request in proxy.requests)


@pytest.mark.parametrize("headers", [EITHER, ONLY_NEW])
def test_a_lease_is_renewed(s3, proxy, headers, monkeypatch):
    monkeypatch.setenv("LAKELET_TUNING", "lease_milliseconds=200")
    demand(proxy, headers)
    enforce, writes = proxy.answer, threading.Semaphore(0)

    def answer(request):
        reply = enforce(request)
        if request.method == "PUT" and "/leases/" in request.path and reply.status == 200:
            writes.release()
        return reply

    proxy.answer = answer
    with ll.open(s3.new_folder()) as lake, lake.transaction() as transaction:
        transaction.sql(LARGE)
        assert all(writes.acquire(timeout=60) for _ in range(4))


def test_a_parquet_sink_needs_if_match_and_says_so(s3, proxy, tmp_path):
    with ll.open(tmp_path / "lake") as lake:
        lake.sql("CREATE TABLE t AS SELECT 1 AS n; CREATE MATERIALIZED VIEW v AS FROM t")
        folder = s3.new_folder()
        lake.add_sink("v", ll.ParquetSink(f"{folder}/v.parquet"))
        demand(proxy, ONLY_NEW)
        with pytest.raises(ll.StorageError, match="AccessDenied") as refused:
            lake.refresh()
        assert "must accept If-Match" in refused.value.hint
        assert s3.objects(folder) == []
        demand(proxy, EITHER)
        for number in (2, 3):
            lake.sql("UPDATE t SET n = ?", [number])
            assert len(lake.refresh().writes) == 1


def test_a_policy_that_forgets_the_parts_is_named(s3, proxy):
    demand(proxy, EITHER, exempts_parts=False)
    with ll.open(s3.new_folder()) as lake, pytest.raises(ll.StorageError, match="AccessDenied") as refused:
        lake.sql(LARGE)
    assert "s3:ObjectCreationOperation" in refused.value.hint


def test_a_store_without_conditions_on_uploads_in_parts_works(s3, proxy):
    def answer(request):
        is_refused = request.method == "POST" and "If-None-Match" in request.headers
        return refusal(501, "NotImplemented") if is_refused else proxy.forward(request)

    proxy.answer = answer
    with ll.open(s3.new_folder()) as lake:
        lake.sql(LARGE)
        assert lake.check() == []
