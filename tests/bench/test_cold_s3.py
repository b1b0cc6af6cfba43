"""The benchmark of a new machine on S3, at a size where only its answers mean anything."""

import threading
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from http.client import HTTPConnection

import cold_s3
import pytest
from lines import WrongAnswer
from s3_proxy import DistantS3, Reply, S3Proxy, Traffic
from star import Star


def test_a_round_and_a_recompute_are_right_and_go_through_the_proxy():
    measured = cold_s3.measure(Star(1000, 1), 1)
    (opened,), (write,), (refresh,), (_,) = measured.opens, measured.writes, measured.refreshes, measured.recomputes
    assert opened.traffic.downloaded_bytes > 0
    assert write.traffic.uploaded_bytes > 0
    assert refresh.traffic.uploaded_bytes > 0


@pytest.mark.long
def test_every_mart_is_right_at_both_sizes():
    lines = cold_s3.measure_lines({"small": Star(50_000, 2), "large": Star(50_000, 12)}, 5)
    assert [line.figure > 0 for line in lines] == [True] * 4


@pytest.mark.long
def test_a_wrong_refresh_is_caught(monkeypatch):
    monkeypatch.setattr(cold_s3.LakeProcess, "refresh_incrementally", lambda lake: 1)
    with pytest.raises(WrongAnswer, match=r"^after round 1, segment_categories has"):
        cold_s3.measure(Star(1000, 1), 1)


@pytest.mark.long
def test_a_wrong_recompute_is_caught(skewed_baseline):
    skewed_baseline("count(*)", "count(*) + 1")
    with pytest.raises(WrongAnswer, match="recomputed after round 1, segment_categories has the row"):
        cold_s3.measure(Star(1000, 1), 1)


@pytest.mark.parametrize(("size", "expected"), [("small", [(0.5, 1), (4, 2)]), ("large", [(0.5, 0.3), (3, 3)])])
def test_each_size_has_its_own_targets(size, expected):
    opens, writes, refreshes, recomputes = (
        [cold_s3.Sample(seconds, Traffic(downloaded_bytes=size_bytes))]
        for seconds, size_bytes in [(9, 900), (1, 20), (3, 30), (12, 100)]
    )
    measured = cold_s3.Measurement(Star(1000, 2), opens, writes, refreshes, recomputes)
    assert [(line.figure, line.target) for line in cold_s3.target_lines(measured, size)] == expected


def test_the_proxy_serves_requests_side_by_side_and_counts_them():
    all_arrived = threading.Barrier(64, timeout=60)

    def answer_once_all_arrived(request):
        all_arrived.wait()
        return Reply(200, {"Content-Length": "5"}, b"reply")

    def put(endpoint):
        with closing(HTTPConnection(endpoint.removeprefix("http://"))) as connection:
            connection.request("PUT", "/object", b"abc")
            return connection.getresponse().read()

    with closing(S3Proxy(port=None)) as server, ThreadPoolExecutor(64) as clients:
        server.answer = answer_once_all_arrived
        with closing(DistantS3(int(server.endpoint.rpartition(":")[2]), 0.02)) as proxy:
            assert list(clients.map(put, [proxy.endpoint] * 64)) == [b"reply"] * 64
            assert proxy.take_traffic() == Traffic(64, 64 * 5, 64 * 3, 64, round_trips=1)
            assert proxy.take_traffic() == Traffic()
