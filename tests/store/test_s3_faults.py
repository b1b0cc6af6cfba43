"""A store that is busy, loses replies or lacks conditional writes costs no commit and doubles none."""

import itertools
import os
import signal

import pytest

import lakelet as ll
from harness.s3.proxy import Reply, S3Proxy, refusal
from harness.tuples import tuples

LARGE = "CREATE TABLE large AS SELECT hash(i) AS a, hash(i, 1) AS b, md5(i::VARCHAR) AS c FROM range(1000000) r(i)"


@pytest.fixture
def lake(s3, proxy):
    with ll.open(s3.new_folder(), storage_options={"max_attempts": "3"}) as opened:
        opened.sql("CREATE TABLE t (n INTEGER)")
        yield opened


def is_commit(request):
    return request.method == "PUT" and "/log/" in request.path


def lose_reply(proxy, request):
    proxy.forward(request)


def cut_reply(proxy, request):
    reply = proxy.forward(request)
    return Reply(reply.status, reply.headers, reply.body[: len(reply.body) // 2])


def fail_afterwards(proxy, request):
    proxy.forward(request)
    return refusal(500, "InternalError")


FAULTS = {
    "slow down": lambda *_: refusal(503, "SlowDown"),
    "conflict": lambda *_: refusal(409, "ConditionalRequestConflict"),
    "lost request": lambda *_: None,
    "lost reply": lose_reply,
    "cut reply": cut_reply,
    "error after the effect": fail_afterwards,
}


@pytest.mark.parametrize("fault", FAULTS)
def test_every_other_request_goes_wrong(lake, proxy, fault):
    turns = itertools.cycle([FAULTS[fault], lambda _, request: proxy.forward(request)])
    proxy.answer = lambda request: next(turns)(proxy, request)
    lake.create_view("total", "SELECT sum(n) AS total FROM t")
    for number in (1, 2, 3):
        lake.sql("INSERT INTO t VALUES (?)", [number])
        lake.refresh()
    with ll.open(lake.uri, storage_options={"cache_size": "0"}) as other:
        assert tuples(other.sql("FROM total")) == [(6,)]
        assert other.version == 8


def test_a_commit_whose_replies_are_all_lost_is_read_back(lake, proxy):
    proxy.answer = lambda request: lose_reply(proxy, request) if is_commit(request) else proxy.forward(request)
    lake.sql("INSERT INTO t VALUES (1)")
    assert (tuples(lake.sql("FROM t")), lake.version) == ([(1,)], 2)


def test_a_commit_that_cannot_be_read_back_is_ambiguous(lake, proxy):
    def answer(request):
        if not is_commit(request):
            return proxy.forward(request)
        proxy.answer = lambda _: None
        return lose_reply(proxy, request)

    proxy.answer = answer
    with pytest.raises(ll.AmbiguousCommitError):
        lake.sql("INSERT INTO t VALUES (1)")
    proxy.answer = proxy.forward
    assert tuples(lake.sql("FROM t")) == [(1,)]


def test_a_commit_whose_reply_is_lost_and_whose_next_try_is_refused_stands(lake, proxy):
    turns = iter([lose_reply, lambda *_: refusal(400, "ExpiredToken")])
    proxy.answer = lambda request: next(turns)(proxy, request) if is_commit(request) else proxy.forward(request)
    lake.sql("INSERT INTO t VALUES (1)")
    assert (tuples(lake.sql("FROM t")), lake.version) == ([(1,)], 2)


def test_a_commit_that_landed_before_the_credentials_expired_is_ambiguous(lake, proxy):
    def answer(request):
        if not is_commit(request):
            return proxy.forward(request)
        proxy.answer = lambda _: refusal(400, "ExpiredToken")
        return lose_reply(proxy, request)

    proxy.answer = answer
    with pytest.raises(ll.AmbiguousCommitError) as raised:
        lake.sql("INSERT INTO t VALUES (1)")
    proxy.answer = proxy.forward
    lake.recover_write(raised.value.receipt)
    assert tuples(lake.sql("FROM t")) == [(1,)]


def test_a_commit_whose_second_try_is_refused_may_still_land_by_its_first(lake, proxy):
    """The first try is held up on its way, and curl repeats it unasked when the connection closes."""
    turns = iter([None, refusal(403, "AccessDenied")])
    proxy.answer = lambda request: next(turns) if is_commit(request) else proxy.forward(request)
    proxy.requests.clear()
    with pytest.raises(ll.AmbiguousCommitError) as raised:
        lake.sql("INSERT INTO t SELECT hash(range) % 1000000 FROM range(300000)")
    proxy.answer = proxy.forward
    assert proxy.forward(next(filter(is_commit, proxy.requests))).status == 200
    assert lake.check() == []
    lake.recover_write(raised.value.receipt)
    assert tuples(lake.sql("SELECT count(n) FROM t")) == [(300_000,)]


def test_a_page_in_place_of_a_reply_is_no_commit(lake, proxy):
    page = Reply(200, {"Content-Length": "6"}, b"<html>")
    proxy.answer = lambda request: page if is_commit(request) else proxy.forward(request)
    with pytest.raises(ll.AmbiguousCommitError):
        lake.sql("INSERT INTO t VALUES (1)")


def test_a_redirect_is_not_followed(lake, proxy):
    elsewhere = S3Proxy(0)
    elsewhere.answer = lambda _: refusal(403, "AccessDenied")
    redirect = Reply(302, {"Content-Length": "0", "Location": elsewhere.endpoint}, b"")
    proxy.answer = lambda request: redirect if is_commit(request) else proxy.forward(request)
    with pytest.raises(ll.StorageError, match="302"):
        lake.sql("INSERT INTO t VALUES (1)")
    elsewhere.close()
    assert elsewhere.requests == []


def test_ctrl_c_during_a_failing_request_is_a_keyboard_interrupt(lake, proxy):
    def answer(_):
        os.kill(os.getpid(), signal.SIGINT)
        return refusal(403, "AccessDenied")

    proxy.answer = answer
    with pytest.raises(KeyboardInterrupt) as raised:
        lake.tables()
    assert isinstance(raised.value.__cause__, ll.StorageError)


def test_a_bad_download_does_not_stay_in_the_cache(lake, proxy, tmp_path):
    lake.sql(LARGE)
    expected = tuples(lake.sql("SELECT max(a) FROM large"))

    def spoil(request):
        reply = proxy.forward(request)
        if request.method == "GET" and request.path.endswith(".parquet"):
            reply.body = bytes(len(reply.body))
        return reply

    with ll.open(lake.uri, storage_options={"cache_folder": str(tmp_path / "other")}) as other:
        proxy.answer = spoil
        with pytest.raises(ll.CorruptDataError):
            other.sql("SELECT max(a) FROM large")
        proxy.answer = proxy.forward
        assert tuples(other.sql("SELECT max(a) FROM large")) == expected


def spoil_one_download(proxy, part, least_bytes):
    """Gives a list that has the request once it has been spoilt."""
    spoilt = []

    def answer(request):
        reply = proxy.forward(request)
        if request.method == "GET" and part in request.path and len(reply.body) >= least_bytes and not spoilt:
            spoilt.append(request)
            reply.body = reply.body[:90_000] + bytes([reply.body[90_000] ^ 1]) + reply.body[90_001:]
        return reply

    proxy.answer = answer
    return spoilt


@pytest.mark.parametrize("cache_size", ["1GB", "0"])
def test_one_bad_download_is_not_taken_for_damage(lake, proxy, tmp_path, cache_size):
    lake.sql(LARGE)
    expected = tuples(lake.sql("SELECT sum(a) FROM large"))
    body = os.urandom(300_000)
    blob = lake.create_table("docs", schema={"body": ll.blob_type()}).write_blob("text/plain", len(body), body)
    options = {"cache_folder": str(tmp_path / "other"), "cache_size": cache_size}
    with ll.open(lake.uri, storage_options=options, threads=1) as other:
        spoilt = spoil_one_download(proxy, ".parquet", 1 << 20)
        assert (tuples(other.sql("SELECT sum(a) FROM large")), len(spoilt)) == (expected, 1)
        spoilt = spoil_one_download(proxy, "/blobs/", 100_000)
        assert (other.table("docs").read_blob(blob).read() == body, len(spoilt)) == (True, 1)


def test_a_profile_without_credentials_is_named(s3):
    with pytest.raises(ll.StorageError, match="the profile mispelt gave no credentials"):
        ll.open(s3.new_folder(), storage_options={"profile": "mispelt"})


def test_an_upload_whose_end_says_nothing_has_not_ended(lake, proxy):
    def answer(request):
        is_end = request.method == "POST" and "uploadId" in request.path
        return Reply(200, {"Content-Length": "0"}, b"") if is_end else proxy.forward(request)

    proxy.answer = answer
    with pytest.raises(ll.StorageError, match="does not say what was stored"):
        lake.sql(LARGE)
    assert lake.tables() == ["t"]


def test_a_refusal_is_not_tried_again(lake, proxy):
    proxy.answer = lambda request: refusal(403, "AccessDenied") if is_commit(request) else proxy.forward(request)
    proxy.requests.clear()
    with pytest.raises(ll.StorageError, match="AccessDenied"):
        lake.sql("INSERT INTO t VALUES (1)")
    assert sum(map(is_commit, proxy.requests)) == 1


def test_the_404_of_another_server_is_no_empty_lake(lake, proxy):
    proxy.answer = lambda _: Reply(404, {"Content-Length": "9"}, b"not found")
    with pytest.raises(ll.StorageError, match="404"):
        ll.open(lake.uri)


@pytest.mark.parametrize(
    ("reply", "phrase"),
    [
        (Reply(200, {"Content-Length": "0", "ETag": '"1"'}, b""), "ignores If-None-Match"),
        (refusal(501, "NotImplemented"), "has no"),
    ],
)
def test_a_store_without_conditions_is_refused_before_the_first_write(s3, proxy, reply, phrase):
    proxy.answer = lambda request: reply if "If-None-Match" in request.headers else proxy.forward(request)
    uri = s3.new_folder()
    with pytest.raises(ll.UnsupportedError, match=phrase):
        ll.open(uri).sql(LARGE)
    assert s3.objects(uri) == []


def test_a_large_object_goes_in_parts(lake, proxy):
    lake.sql(LARGE)
    assert any("partNumber=2" in request.path for request in proxy.requests)
    assert lake.check() == []


def test_parts_have_the_size_that_is_asked_for(s3, proxy):
    with ll.open(s3.new_folder(), storage_options={"upload_part_size": "5MiB"}) as lake:
        lake.sql(LARGE)
    *sizes, last = [len(request.body) for request in proxy.requests if "partNumber" in request.path]
    assert set(sizes) == {5 << 20}
    assert last <= 5 << 20


def test_a_failed_upload_is_aborted(s3, lake, proxy):
    before = s3.objects(lake.uri)
    proxy.answer = lambda sent: refusal(403, "AccessDenied") if "partNumber=2" in sent.path else proxy.forward(sent)
    with pytest.raises(ll.StorageError, match="AccessDenied"):
        lake.sql(LARGE)
    started = sum(request.method == "POST" and "uploads" in request.path for request in proxy.requests)
    ended = sum(request.method != "PUT" and "uploadId" in request.path for request in proxy.requests)
    assert started == ended > 0
    assert s3.objects(lake.uri) == before


def test_an_upload_whose_last_reply_is_lost_still_counts(lake, proxy):
    lost = set()

    def answer(request):
        reply = proxy.forward(request)
        if request.method != "POST" or "uploadId" not in request.path or request.path in lost:
            return reply
        return lost.add(request.path)

    proxy.answer = answer
    lake.sql(LARGE)
    assert lost
    assert lake.check() == []
