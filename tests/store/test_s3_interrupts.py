"""Ctrl-C ends every kind of call while the store has stalled, and never hides that a commit may have landed."""

import itertools
import re
import signal
import socket
import subprocess
import sys
import threading
from pathlib import Path
from urllib.parse import unquote

import pyarrow as pa
import pytest

import lakelet as ll
from harness.s3.proxy import refusal
from harness.s3.stalls import OPTIONS, PATIENCE_SECONDS, Stall, press_ctrl_c
from harness.tuples import tuples

COMMAND = Path(sys.executable).parent / "lakelet"
ROWS = "SELECT i AS id, hash(i) AS a FROM range(400000) r(i)"


@pytest.fixture(autouse=True)
def _raising_on_ctrl_c():
    before = signal.signal(signal.SIGINT, signal.default_int_handler)
    yield
    signal.signal(signal.SIGINT, before)


def open_lake(uri, **options):
    return ll.open(uri, storage_options=OPTIONS | options, threads=4)


def is_commit(request):
    return request.method == "PUT" and "/lake/log/" in request.path


@pytest.fixture
def uri(s3, proxy):
    """A lake with a small table `t`, whose view is stale, and `large`, which several threads read."""
    uri = f"{s3.new_folder()}/lake"
    with open_lake(uri) as lake:
        lake.sql(f"CREATE TABLE large AS {ROWS}; DELETE FROM large WHERE id % 9 = 0")
        lake.sql("CREATE TABLE t (n INTEGER PRIMARY KEY); CREATE MATERIALIZED VIEW v AS SELECT sum(n) AS n FROM t")
        lake.sql("INSERT INTO t VALUES (0)")
    return uri


def in_transaction(lake):
    with lake.transaction() as transaction:
        transaction.sql(f"CREATE OR REPLACE TABLE other AS {ROWS}")
        transaction.sql("SELECT max(a) FROM large")


def run_step(lake):
    with lake.run("step") as run:
        run.read_table("large").to_arrow()


def round_trip_a_blob(lake):
    table = lake.table("t")
    table.read_blob(table.write_blob("image/png", 100_000, bytes(100_000))).read()


def beside(lake, name):
    return lake.uri.removesuffix("lake") + name


def pull_and_deliver(lake, source=None, sink=None):
    if source:
        lake.add_source("pulled", source)
    if sink:
        lake.add_sink("v", sink)
    lake.sql("INSERT INTO t SELECT max(n) + 1 FROM t")
    lake.refresh()


CALLS = {
    "open": lambda lake: open_lake(lake.uri),
    "names": lambda lake: (lake.tables(), lake.status(), lake.branches()),
    "history": lambda lake: (lake.history(), lake.table("t").snapshots(), lake.table("t", version=3)),
    "query": lambda lake: lake.sql("SELECT max(a) FROM large"),
    "scan": lambda lake: lake.table("large").scan().to_arrow(),
    "scan by another library": lambda lake: pa.table(lake.table("large").scan()),
    "changes": lambda lake: lake.table("large").changes_since(lake.table("large", version=1)).to_arrow(),
    "large write": lambda lake: lake.sql(
        "CREATE OR REPLACE TABLE other AS SELECT id, a, hash(a), md5(a::TEXT) FROM large"
    ),
    "update": lambda lake: lake.sql("UPDATE large SET a = a // 2 WHERE id % 50 = 1"),
    "transaction": in_transaction,
    "draft": lambda lake: lake.commit(lake.table("large").delete_rows("id % 100 = 7")),
    "blob": round_trip_a_blob,
    "view": lambda lake: lake.create_view("w", "SELECT a % 50000 AS k, count(*) FROM large GROUP BY k", replace=True),
    "step": run_step,
    "file source": lambda lake: pull_and_deliver(lake, source=ll.FileSource(beside(lake, "files"))),
    "delta sink": lambda lake: pull_and_deliver(lake, sink=ll.DeltaSink(beside(lake, "delta"))),
    "parquet sink": lambda lake: pull_and_deliver(lake, sink=ll.ParquetSink(beside(lake, "v.parquet"))),
    "tag": lambda lake: lake.create_tag(f"v{len(lake.tags())}"),
    "gc": lambda lake: lake.garbage_collect(),
    "check": lambda lake: lake.check(),
    "verify": lambda lake: lake.verify(),
}


def leaves_a_commit_in_doubt(proxy, stalled):
    """A commit is two requests: the put of its record, and then the check that its slot is not below the floor."""
    earlier = itertools.takewhile(lambda request: request is not stalled, proxy.requests)
    of_the_log = [request for request in earlier if re.search("/lake/(log|floors)/", unquote(request.path))]
    return is_commit(stalled) or ("/lake/floors/" in unquote(stalled.path) and any(map(is_commit, of_the_log[-1:])))


def interrupt_at(proxy, uri, call, number, is_outage):
    """Stalls the call's request of that number. Says whether it made so many."""
    numbers, raised = itertools.count(), None
    lake = open_lake(uri)
    with Stall(proxy, lambda _: next(numbers) == number, is_outage=is_outage) as stall:
        try:
            try:
                call(lake)
            finally:
                lake.close()
        except (KeyboardInterrupt, ll.AmbiguousCommitError) as error:
            raised = type(error)
    if stall.request is not None:
        expected = ll.AmbiguousCommitError if leaves_a_commit_in_doubt(proxy, stall.request) else KeyboardInterrupt
        assert raised is expected, stall.request.path
    return stall.request is not None


@pytest.mark.parametrize("name", CALLS)
@pytest.mark.parametrize(
    ("numbers", "is_outage"),
    [
        pytest.param([1, 6], True, id="some"),
        # A call that commits makes the next one longer, so the sweep needs an end.
        pytest.param(range(50), True, id="outage", marks=pytest.mark.long),
        pytest.param(range(50), False, id="one", marks=pytest.mark.long),
    ],
)
def test_a_call_ends_whichever_request_stalls(s3, proxy, uri, name, numbers, is_outage):
    s3.write(uri.removesuffix("lake") + "files/a.csv", "n\n1\n")
    assert list(itertools.takewhile(lambda number: interrupt_at(proxy, uri, CALLS[name], number, is_outage), numbers))
    with open_lake(uri) as lake:
        CALLS[name](lake)
        assert lake.check() == []


@pytest.mark.parametrize(
    ("sql", "is_chosen"),
    [
        ("SELECT max(a) FROM large", lambda request: request.method == "HEAD"),
        ("SELECT max(a) FROM large", lambda request: request.headers.get("Range", "").startswith("bytes=1048576")),
        (
            "CREATE TABLE wide AS SELECT a, md5(a::TEXT), md5(id::TEXT) FROM large",
            lambda request: "partNumber" in request.path,
        ),
    ],
    ids=["holding the scan's lock", "reading", "uploading"],
)
def test_one_thread_of_many_stalls(proxy, uri, sql, is_chosen):
    with open_lake(uri) as lake, Stall(proxy, is_chosen, is_outage=False), pytest.raises(KeyboardInterrupt):
        lake.sql(sql)


@pytest.mark.parametrize("lands", [False, True])
def test_a_stalled_commit_is_ambiguous_and_its_receipt_finishes_it(proxy, uri, lands):
    with open_lake(uri) as lake:
        with Stall(proxy, is_commit) as stall, pytest.raises(ll.AmbiguousCommitError) as raised:
            lake.sql(f"INSERT INTO large {ROWS}")
        if lands:
            assert proxy.forward(stall.request).status == 200
        lake.recover_write(raised.value.receipt)
        assert tuples(lake.sql("SELECT count(a) FROM large")) == [(755_555,)]
        assert lake.check() == []


def test_a_store_that_works_is_left_clean(s3, proxy, uri):
    before, presses = s3.objects(uri), [press_ctrl_c]

    def answer(request):
        if "partNumber" in request.path and presses:
            presses.pop()()
        return proxy.forward(request)

    proxy.answer = answer
    with open_lake(uri) as lake, pytest.raises(KeyboardInterrupt):
        lake.sql("CREATE TABLE endless AS SELECT md5(i::TEXT), md5((-i)::TEXT), hash(i) FROM range(20000000) r(i)")
    assert any(request.method == "DELETE" and "uploadId" in request.path for request in proxy.requests)
    assert s3.objects(uri) == before


def test_the_pauses_between_tries_end(proxy, uri):
    tries = itertools.count(1)

    def answer(_):
        if next(tries) == 3:
            press_ctrl_c()
        return refusal(503, "SlowDown")

    with open_lake(uri, max_attempts="20") as lake, pytest.raises(KeyboardInterrupt):
        proxy.answer = answer
        lake.tables()
    assert next(tries) < 20


def test_a_handshake_that_never_ends(s3):
    with socket.create_server(("127.0.0.1", 0)) as listener:
        accepted = []
        threading.Thread(target=lambda: (accepted.append(listener.accept()[0]), press_ctrl_c()), daemon=True).start()
        with pytest.raises(KeyboardInterrupt):
            open_lake(s3.new_folder(), endpoint_url=f"https://127.0.0.1:{listener.getsockname()[1]}")
        # The client has not even timed out once.
        accepted[0].setblocking(False)
        with accepted[0], pytest.raises(BlockingIOError):
            while accepted[0].recv(10_000):
                pass


@pytest.mark.parametrize(
    "is_chosen", [lambda request: "/log/" in request.path, is_commit], ids=["reading", "committing"]
)
def test_a_call_that_waits_behind_another_threads_ends(proxy, uri, is_chosen):
    stalled = threading.Event()
    with open_lake(uri) as lake:
        other = threading.Thread(target=lambda: lake.sql("INSERT INTO t VALUES (1)"))
        with Stall(proxy, is_chosen, is_outage=False, on_stall=stalled.set):
            other.start()
            assert stalled.wait(PATIENCE_SECONDS)
            with pytest.raises(KeyboardInterrupt):
                threading.Timer(0.3, press_ctrl_c).start()
                lake.sql("INSERT INTO t VALUES (2)")
        other.join()
        assert tuples(lake.sql("FROM t ORDER BY n")) == [(0,), (1,)]


def test_a_signal_handler_that_calls_the_waiting_lake_is_refused(proxy, uri):
    with open_lake(uri) as lake:
        signal.signal(signal.SIGINT, lambda *_: lake.tables())
        with Stall(proxy, lambda _: True), pytest.raises(ll.InvalidInputError, match="within one of its own calls"):
            lake.tables()


@pytest.mark.parametrize("wait", [lambda _, task: task.result(), lambda lake, _: lake.close()], ids=["result", "close"])
def test_the_wait_for_maintenance_ends(proxy, uri, wait):
    stalled = threading.Event()
    lake = open_lake(uri)
    table = lake.table("large")
    with Stall(proxy, lambda _: True, on_stall=stalled.set):
        task = table.maintain()
        assert stalled.wait(PATIENCE_SECONDS)
        with pytest.raises(KeyboardInterrupt):
            threading.Timer(0.3, press_ctrl_c).start()
            wait(lake, task)
    task.result()


def interrupt_command(proxy, arguments, is_chosen, tmp_path, monkeypatch):
    """Gives what it printed as errors."""
    monkeypatch.setenv("TMPDIR", str(tmp_path))
    stalled = threading.Event()
    with (
        Stall(proxy, is_chosen, on_stall=stalled.set),
        subprocess.Popen([COMMAND, *arguments], stderr=subprocess.PIPE, text=True) as process,
    ):
        assert stalled.wait(PATIENCE_SECONDS)
        process.send_signal(signal.SIGINT)
        errors = process.communicate()[1]
    assert process.returncode == 130, errors
    return errors


@pytest.mark.parametrize(
    ("command", "part"),
    [
        ("log", "/log/"),
        ("sql|SELECT max(a) FROM large", "/data/"),
        ("load|loaded|{uri}.csv", "lake.csv"),
        ("check", "/data/"),
        ("maintain", "/data/"),
        ("gc", "leases"),
    ],
)
def test_the_command_ends(s3, proxy, uri, command, part, tmp_path, monkeypatch):
    s3.write(f"{uri}.csv", "n\n1\n")
    name, *rest = command.format(uri=uri).split("|")
    errors = interrupt_command(proxy, [name, uri, *rest], lambda sent: part in sent.path, tmp_path, monkeypatch)
    assert errors.startswith("error: cancelled")


@pytest.mark.parametrize("command", ["sql", "run"])
def test_the_command_keeps_the_receipt_of_a_stalled_commit(proxy, uri, command, tmp_path, monkeypatch):
    (tmp_path / "lakelet.toml").write_text(f'lake = "{uri}"')
    (tmp_path / "models").mkdir()
    (tmp_path / "models/answer.sql").write_text("SELECT 42 AS n")
    arguments = [uri, "CREATE TABLE answer AS SELECT 42 AS n"] if command == "sql" else [tmp_path]
    errors = interrupt_command(proxy, [command, *arguments], is_commit, tmp_path, monkeypatch)
    assert "cannot tell whether" in errors
    with open_lake(uri) as lake:
        lake.recover_write(Path(re.search(r"receipt in (\S+)", errors)[1]).read_text())
        assert tuples(lake.sql("FROM answer")) == [(42,)]
