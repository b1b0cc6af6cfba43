"""A Delta or Parquet sink on S3 loses and repeats no row, whatever happens to one of its requests."""

import itertools

import pyarrow as pa
import pyarrow.parquet as pq
import pytest

import lakelet as ll
from harness.delta_tables import read_by_deltalake
from harness.s3.proxy import refusal


class Output:
    """A lake on disk with a sink on S3, whose view holds one number."""

    def __init__(self, lake, s3, kind):
        self._lake, self._s3, self._kind = lake, s3, kind
        self._numbers = itertools.count(1)
        lake.sql("CREATE TABLE t AS SELECT 0 AS n; CREATE MATERIALIZED VIEW v AS FROM t")

    def start(self, *, is_new):
        """Moves to a new sink, whose next write creates its table or else changes it."""
        self._path = f"{self._s3.new_folder()}/out"
        self._lake.add_sink("v", self._kind(self._path, name="out"))
        if not is_new:
            self.refresh()
        self.number = next(self._numbers)
        self._lake.sql("UPDATE t SET n = ?", [self.number])

    def refresh(self):
        return [write.action for write in self._lake.refresh().writes]

    def end(self):
        """Checks the rows with another library."""
        if self._kind is ll.DeltaSink:
            stored = read_by_deltalake(self._path, storage_options=self._s3.variables())
        else:
            stored = pq.read_table(pa.BufferReader(self._s3.read(self._path)))
        assert stored["n"].to_pylist() == [self.number]
        self._lake.remove_sink("out")


@pytest.fixture(params=[ll.DeltaSink, ll.ParquetSink])
def output(request, s3, proxy, tmp_path):
    """The client does not retry, so that the sink itself meets each fault."""
    with ll.open(tmp_path / "lake", storage_options={"max_attempts": "1"}) as lake:
        yield Output(lake, s3, request.param)


def is_commit(request):
    return request.method == "PUT" and request.path.endswith((".json", "/out"))


def lose_reply(proxy, request):
    """A plain hang-up would not do, since curl then sends the request again by itself."""
    proxy.forward(request)
    return refusal(504, "GatewayTimeout")


def repeat_request(proxy, request):
    proxy.forward(request)
    return proxy.forward(request)


@pytest.mark.parametrize("is_new", [True, False])
@pytest.mark.parametrize("fault", [lose_reply, repeat_request])
def test_each_request_goes_wrong_in_turn(output, proxy, fault, is_new):
    def refresh_with_fault(failing):
        """Says whether the request that went wrong was the commit. None if the refresh has no such request."""
        output.start(is_new=is_new)
        requests = []

        def answer(request):
            # A read that is repeated gives the same reply.
            if fault is repeat_request and request.method in ("GET", "HEAD"):
                return proxy.forward(request)
            requests.append(request)
            return fault(proxy, request) if len(requests) == failing + 1 else proxy.forward(request)

        proxy.answer = answer
        try:
            actions = output.refresh()
        except ll.StorageError:
            actions = None
        proxy.answer = proxy.forward
        assert (actions or output.refresh()) in (["overwrite"], ["change"]), "a commit that landed was not reported"
        output.end()
        return is_commit(requests[failing]) if failing < len(requests) else None

    outcomes = list(itertools.takewhile(lambda one: one is not None, map(refresh_with_fault, itertools.count())))
    assert any(outcomes), "no fault met the commit"


@pytest.mark.parametrize("is_new", [True, False])
@pytest.mark.parametrize(
    "reply", [refusal(504, "GatewayTimeout"), refusal(403, "ExpiredToken")], ids=["lost", "refused"]
)
def test_a_commit_that_lands_after_the_write_gave_up_finds_its_files(output, proxy, reply, is_new):
    """The refusal is that of a second try, which the HTTP client or a gateway made unasked."""
    output.start(is_new=is_new)
    proxy.requests.clear()
    proxy.answer = lambda request: reply if is_commit(request) else proxy.forward(request)
    with pytest.raises(ll.StorageError):
        output.refresh()
    proxy.answer = proxy.forward
    assert proxy.forward(next(filter(is_commit, proxy.requests))).status == 200
    assert output.refresh() == ["already committed"]
    output.end()
