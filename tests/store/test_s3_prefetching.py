"""Scattered probes and picks on S3 are fetched narrowly and side by side. Work is counted, never timed."""

import itertools
import random
import signal
import threading

import pytest

import lakelet as ll
from harness.s3.proxy import refusal
from harness.s3.server import s3_server
from harness.s3.stalls import OPTIONS, PATIENCE_SECONDS, Stall
from harness.scripts.configurations import open_tuned
from harness.tuples import tuples

ROWS = 1_000_000
CHUNK_BYTES = 1 << 20
JOINED = "SELECT kind, sum(amount) AS total FROM sales JOIN wide ON wide.id = sales.wide_id GROUP BY kind"
CACHES = pytest.mark.parametrize("options", [{}, {"cache_size": "0"}], ids=["on disk", "in memory"])


def values_of(key):
    """The columns `a` and `b` of `wide`, which do not compress."""
    return key * key * 2654435761 % 999_999_999_989, key * key * 40503 % 999_999_999_961


@pytest.fixture(scope="module")
def uri():
    """The rows and the key index of `wide` each take over ten chunks. No cache has seen them."""
    uri = s3_server().new_folder()
    with ll.open(uri, storage_options=s3_server().options() | {"cache_size": "0"}) as lake:
        lake.sql(f"""
            CREATE TABLE wide (id BIGINT PRIMARY KEY, a BIGINT, b BIGINT, kind BIGINT);
            INSERT INTO wide SELECT i, i::HUGEINT * i * 2654435761 % 999999999989,
                i::HUGEINT * i * 40503 % 999999999961, i % 7 FROM range({ROWS}) r(i);
            CREATE TABLE sales (wide_id BIGINT, amount BIGINT)""")
    return uri


def scattered_keys(seed):
    return tuple(sorted(random.Random(seed).sample(range(ROWS), 30)))


def assert_finds(lake, keys):
    found = tuples(lake.sql(f"SELECT id, a, b FROM wide WHERE id IN {keys} ORDER BY id"))
    assert found == [(key, *values_of(key)) for key in keys]


def is_download(request, suffix=""):
    return request.method == "GET" and "/data/" in request.path and request.path.endswith(suffix)


def range_of(request):
    first, last = request.headers["Range"].removeprefix("bytes=").split("-")
    return range(int(first), int(last) + 1)


def download_sizes(proxy, work):
    proxy.requests.clear()
    work()
    return [len(range_of(request)) for request in proxy.requests if is_download(request)]


def is_leaf_or_page(request, suffix):
    """Roots and footers lie at the ends of their objects, and are fetched before anything else."""
    return is_download(request, suffix) and range_of(request).stop < 8 * CHUNK_BYTES


class Meeting:
    """Answers the chosen requests only once `count` of them are waiting."""

    def __init__(self, proxy, is_chosen, count):
        self._proxy, self._is_chosen, self._count = proxy, is_chosen, count
        self._arrivals, self._is_over = itertools.count(1), threading.Event()
        self.has_met = False
        proxy.answer = self._answer

    def _answer(self, request):
        if self._is_chosen(request):
            if next(self._arrivals) == self._count:
                self.has_met = not self._is_over.is_set()
                self._is_over.set()
            self._is_over.wait(PATIENCE_SECONDS)
            self._is_over.set()
        return self._proxy.forward(request)


@CACHES
def test_scattered_keys_download_little(uri, proxy, options):
    with ll.open(uri, storage_options=options) as lake:
        sizes = download_sizes(proxy, lambda: assert_finds(lake, scattered_keys(1)))
    assert max(sizes) < CHUNK_BYTES / 4
    assert sum(sizes) < 3 * CHUNK_BYTES


def test_close_keys_share_requests(uri, proxy):
    with ll.open(uri) as lake:
        sizes = download_sizes(proxy, lambda: assert_finds(lake, tuple(range(200_000, 240_000, 200))))
    assert len(sizes) < 20
    assert sum(sizes) < 3 * CHUNK_BYTES


@pytest.mark.parametrize("suffix", [".run", ".parquet"])
def test_one_thread_has_many_requests_in_flight(uri, proxy, suffix):
    # The first keys fetch the top of the index, whose blocks are too few to meet.
    with ll.open(uri, threads=1) as lake:
        assert_finds(lake, scattered_keys(2))
        meeting = Meeting(proxy, lambda request: is_leaf_or_page(request, suffix), 4)
        assert_finds(lake, scattered_keys(3))
    assert meeting.has_met


def test_a_write_and_a_refresh_on_a_new_machine_download_little(uri, proxy, tmp_path):
    def on_new_machine(name, work):
        with ll.open(uri, storage_options={"cache_folder": str(tmp_path / name)}) as lake:
            return download_sizes(proxy, lambda: work(lake))

    def write(lake):
        lake.sql(f"UPDATE wide SET kind = kind + 1 WHERE id IN {scattered_keys(4)}")
        lake.sql(f"INSERT INTO sales SELECT unnest({list(scattered_keys(4) + scattered_keys(5))}), 1")

    def refresh(lake):
        assert lake.refresh().views["joined"].mode == "incremental"

    with ll.open(uri) as lake:
        lake.create_view("joined", JOINED, refresh="incremental")
        for work in (write, refresh):
            assert sum(on_new_machine(work.__name__, work)) < 3 * CHUNK_BYTES
        assert sorted(tuples(lake.sql("FROM joined"))) == sorted(tuples(lake.sql(JOINED)))
        lake.sql("DROP MATERIALIZED VIEW joined")


def test_an_upsert_downloads_little(uri, proxy):
    keys = scattered_keys(8)
    upsert = f"""INSERT INTO wide (id, kind) SELECT unnest({list(keys)}), 0
        ON CONFLICT (id) DO UPDATE SET kind = excluded.kind"""
    with ll.open(uri) as lake:
        assert sum(download_sizes(proxy, lambda: lake.sql(upsert))) < 4 * CHUNK_BYTES
        assert tuples(lake.sql(f"SELECT count(*), max(kind) FROM wide WHERE id IN {keys}")) == [(len(keys), 0)]


def test_views_of_one_dimension_download_its_rows_once(proxy, tmp_path):
    uri = s3_server().new_folder()
    with open_tuned(uri, "fetch_rows=1000,record_bytes=0") as lake:
        lake.sql("""
            CREATE TABLE people (id BIGINT PRIMARY KEY, name VARCHAR);
            CREATE TABLE visits (person BIGINT);
            INSERT INTO people SELECT i, md5(i::VARCHAR) FROM range(100000) r(i);
            INSERT INTO visits SELECT i % 100000 FROM range(900000) r(i)""")
        for number in range(4):
            query = (
                f"SELECT name[{number + 1}] AS letter, count(*) AS n FROM visits JOIN people ON id = person GROUP BY 1"
            )
            lake.create_view(f"v{number}", query, refresh="incremental")
        assert ["of people by its key" in str(lake.explain(f"v{n}")) for n in range(4)] == [False, True, True, True]
        lake.sql("INSERT INTO visits FROM range(0, 100000, 10000)")
    with ll.open(uri, storage_options={"cache_folder": str(tmp_path / "other")}, threads=2) as lake:
        proxy.requests.clear()
        assert {view.mode for view in lake.refresh().views.values()} == {"incremental"}
        downloads = [
            (request.path, range_of(request)) for request in proxy.requests if is_download(request, ".parquet")
        ]
        assert 0 < len(downloads) == len(set(downloads))
        assert lake.verify()


def test_a_scan_keeps_its_large_reads_among_fetched_pages(uri, proxy):
    total = sum(values_of(key)[0] for key in range(ROWS))
    with ll.open(uri, threads=1) as lake:
        assert_finds(lake, scattered_keys(6))
        proxy.requests.clear()
        assert tuples(lake.sql("SELECT sum(a) FROM wide")) == [(total,)]
    assert sum(map(is_download, proxy.requests)) < 50


def test_fetched_pages_serve_another_process_unless_they_are_damaged(uri, proxy, tmp_path):
    def downloads():
        with ll.open(uri) as lake:
            return len(download_sizes(proxy, lambda: assert_finds(lake, scattered_keys(7))))

    assert downloads() > 0 == downloads()
    for path in (tmp_path / "cache").rglob("*.sparse.chunk"):
        data = bytearray(path.read_bytes())
        data[::1000] = bytes(byte ^ 1 for byte in data[::1000])
        path.write_bytes(data)
    assert downloads() > 0 == downloads()


def test_requests_that_fail_once_are_tried_again(uri, proxy):
    seen = set()

    def fail_first_try(request):
        if not is_download(request) or (place := (request.path, range_of(request))) in seen:
            return proxy.forward(request)
        seen.add(place)
        return refusal(503, "SlowDown") if len(seen) % 2 else None

    with ll.open(uri) as lake:
        proxy.answer = fail_first_try
        assert_finds(lake, scattered_keys(8))
    assert len(seen) > 30


def spoiled(proxy, request):
    reply = proxy.forward(request)
    reply.body = bytes(len(reply.body))
    return reply


@CACHES
@pytest.mark.parametrize("suffix", [".run", ".parquet"])
@pytest.mark.parametrize(
    ("fault", "error"),
    [
        (lambda *_: refusal(403, "AccessDenied"), ll.StorageError),
        (lambda *_: refusal(404, "NoSuchKey"), ll.CorruptDataError),
        (spoiled, ll.CorruptDataError),
    ],
    ids=["refused", "missing", "spoiled"],
)
def test_a_fault_among_the_requests_fails_the_write_and_leaves_no_trace(uri, proxy, options, suffix, fault, error):
    keys = scattered_keys(9)
    with ll.open(uri, storage_options=options) as lake:
        proxy.answer = lambda sent: fault(proxy, sent) if is_leaf_or_page(sent, suffix) else proxy.forward(sent)
        with pytest.raises(error):
            lake.sql(f"UPDATE wide SET a = a + 1 WHERE id IN {keys}")
        proxy.answer = proxy.forward
        assert_finds(lake, keys)


@pytest.mark.parametrize("is_outage", [False, True], ids=["one request", "all requests"])
@pytest.mark.parametrize("suffix", [".run", ".parquet"])
def test_ctrl_c_ends_the_wait_for_stalled_requests(uri, proxy, suffix, is_outage):
    keys = scattered_keys(10)
    before = signal.signal(signal.SIGINT, signal.default_int_handler)
    try:
        with ll.open(uri, storage_options=OPTIONS) as lake:
            stall = Stall(proxy, lambda request: is_leaf_or_page(request, suffix), is_outage=is_outage)
            with stall, pytest.raises(KeyboardInterrupt):
                lake.sql(f"UPDATE wide SET a = a + 1 WHERE id IN {keys}")
            assert_finds(lake, keys)
    finally:
        signal.signal(signal.SIGINT, before)


def test_opening_reads_the_later_commits_side_by_side(s3, proxy):
    with ll.open(s3.new_folder()) as lake:
        lake.sql("CREATE TABLE t (n INTEGER)")
        for number in range(30):
            lake.sql("INSERT INTO t VALUES (?)", [number])

    def is_late_record(request):
        name = request.path.partition("/log/")[2]
        return name.isdigit() and int(name) > 2

    meeting = Meeting(proxy, is_late_record, 4)
    with ll.open(lake.uri) as other:
        assert tuples(other.sql("SELECT count(*), sum(n) FROM t")) == [(30, sum(range(30)))]
    assert meeting.has_met
