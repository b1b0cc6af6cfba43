from concurrent.futures import ThreadPoolExecutor

import pyarrow as pa
import pytest

ENDLESS = "SELECT sum(hash(range)) AS n FROM range(1000000000000000)"

# With this switch interval a thread runs only once the one before it lets go of the GIL, as the engine's calls do.
ON_ENTERING_THE_ENGINE = """
import os, signal, sys, threading
signal.signal(signal.SIGINT, signal.default_int_handler)
sys.setswitchinterval(10_000)

def on_entering_the_engine(action):
    gate = threading.Lock()
    gate.acquire()
    threading.Thread(target=lambda: gate.acquire() and action()).start()
    gate.release()

def press_ctrl_c():
    os.kill(os.getpid(), signal.SIGINT)
"""


def test_another_thread_runs_during_a_query_and_ctrl_c_stops_it(run_script):
    code = f"""{ON_ENTERING_THE_ENGINE}
lake = ll.open(path)
on_entering_the_engine(press_ctrl_c)
try:
    lake.sql({ENDLESS!r})
except KeyboardInterrupt:
    print("stopped", lake.sql("SELECT 1 AS n").records())
"""
    assert run_script(code) == "stopped [{'n': 1}]"


@pytest.mark.parametrize(
    "call",
    [
        f'lake.sql("BEGIN; INSERT INTO t VALUES (2); INSERT INTO t {ENDLESS}; COMMIT")',
        f'lake.create_view("v", "SELECT * FROM t UNION ALL {ENDLESS}")',
    ],
    ids=["transaction", "view"],
)
def test_ctrl_c_leaves_nothing_half_done(run_script, call):
    code = f"""{ON_ENTERING_THE_ENGINE}
lake = ll.open(path)
lake.sql("CREATE TABLE t AS SELECT 1::HUGEINT AS n")
on_entering_the_engine(press_ctrl_c)
try:
    {call}
except KeyboardInterrupt:
    print(lake.version, lake.views(), lake.sql("FROM t").records())
"""
    assert run_script(code) == "1 [] [{'n': 1}]"


def test_ctrl_c_stops_views_that_run_side_by_side(run_script):
    code = f"""{ON_ENTERING_THE_ENGINE}
lake = ll.open(path, threads=4)
lake.sql("CREATE TABLE t (n BIGINT)")
for number in range(4):
    query = f"SELECT sum(hash(a.n, b.n, c.n, {{number}})) AS k FROM t a, t b, t c"
    lake.create_view(f"v{{number}}", query, refresh="incremental")
lake.sql("INSERT INTO t FROM range(5000)")
version = lake.version
threading.Timer(0.5, press_ctrl_c).start()
try:
    lake.refresh()
except KeyboardInterrupt:
    is_unchanged = lake.version == version
    lake.sql("DELETE FROM t WHERE n > 3")
    print(is_unchanged, {{view.mode for view in lake.refresh().views.values()}}, lake.verify().ok)
"""
    assert run_script(code) == "True {'incremental'} True"


@pytest.mark.parametrize(
    "query",
    [
        "SELECT sum(n) OVER (ORDER BY hash(n, i)) AS k FROM t, range(1000) r(i)",
        "WITH RECURSIVE r(n) AS (SELECT max(n) FROM t UNION SELECT n + 1 FROM r) SELECT count(*) AS k FROM r",
        "SELECT sum(hash(a.n, b.n, c.n)) AS k FROM t a, t b, t c",
    ],
    ids=["window", "recursion", "join"],
)
@pytest.mark.parametrize("policy", ["auto", "full"])
def test_ctrl_c_stops_a_view_that_is_well_under_way(run_script, query, policy):
    code = f"""{ON_ENTERING_THE_ENGINE}
lake = ll.open(path)
lake.sql("CREATE TABLE t AS FROM range(100000) r(n)")
threading.Timer(0.5, press_ctrl_c).start()
try:
    lake.create_view("v", {query!r}, refresh={policy!r})
except KeyboardInterrupt:
    print(lake.version, lake.views())
"""
    assert run_script(code) == "1 []"


def test_ctrl_c_inside_a_python_stream_is_still_a_keyboard_interrupt(shop):
    def batches():
        yield pa.record_batch({"id": [3]})
        raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        shop.append("orders", pa.RecordBatchReader.from_batches(pa.schema({"id": pa.int64()}), batches()))
    assert shop.table("orders").row_count() == 2


def test_threads_share_a_lake(shop):
    shop.create_view("total", "SELECT count(*) AS n FROM orders")

    def write_and_read(key):
        shop.append("orders", [{"id": key}])
        return shop.sql("SELECT id FROM orders WHERE id = ?", [key]).records()

    with ThreadPoolExecutor(4) as pool:
        assert list(pool.map(write_and_read, range(10, 50))) == [[{"id": key}] for key in range(10, 50)]
    shop.refresh()
    assert shop.table("total").scan().records() == [{"n": 42}]


def test_python_exits_cleanly_while_a_daemon_thread_is_calling(run_script):
    code = """
        import threading
        lake, busy = ll.open(path), threading.Event()

        def call_for_ever():
            while lake.version == 0:
                busy.set()

        threading.Thread(target=call_for_ever, daemon=True).start()
        print(busy.wait())
    """
    assert run_script(code) == "True"


def test_using_a_lake_after_fork_is_an_error(run_script):
    code = """
        import os
        lake = ll.open(path)
        lake.sql("CREATE TABLE t AS SELECT 1 AS n")
        if os.fork() == 0:
            try:
                lake.sql("FROM t")
            except ll.LakeletError as error:
                print("fork" in str(error), flush=True)
            os._exit(0)
        os.wait()
        print(lake.sql("FROM t").records())
    """
    assert run_script(code).splitlines() == ["True", "[{'n': 1}]"]


def test_a_scan_of_a_lake_feeds_an_append_to_it(shop):
    shop.create_table("copy", schema=shop.table("orders").schema)
    batches = shop.table("orders").scan().iter_batches(batch_size=1)
    shop.append("copy", pa.RecordBatchReader.from_batches(shop.table("orders").to_arrow().schema, batches))
    assert shop.table("copy").row_count() == 2
