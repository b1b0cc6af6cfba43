"""Views that are refreshed together share work, and end as they would one after another."""

from contextlib import ExitStack

import pytest

import lakelet as ll
from harness.scripts.configurations import open_tuned
from harness.tuples import tuples

JOINED = "sales JOIN customers c ON c.id = customer"
VIEWS = {
    "by_city": f"SELECT city, sum(amount) AS total FROM {JOINED} GROUP BY city",
    "by_age": f"SELECT age, sum(amount) AS total FROM {JOINED} GROUP BY age",
    "cheap": "SELECT customer, amount FROM sales WHERE amount < 3",
    "inverse": "SELECT sum(1000 // (amount + 1)::UTINYINT) AS total FROM sales",
    "ages": "SELECT age, count(*) AS n FROM customers GROUP BY age",
    "best_city": "FROM by_city ORDER BY total DESC, city LIMIT 1",
    "shares": "SELECT age, total / (SELECT max(total) FROM best_city) AS share FROM by_age",
}
CHANGE = """
    INSERT INTO sales SELECT id + (SELECT max(id) FROM sales), customer, 7 FROM sales WHERE id BETWEEN 1 AND 600;
    UPDATE sales SET amount = (amount + 1) % 100 WHERE id % 97 = {0}; DELETE FROM sales WHERE id % 1009 = 700 + {0}"""


def open_star(folder, threads, views=VIEWS):
    lake = open_tuned(folder, "fetch_rows=1000", threads=threads)
    lake.sql("""
        CREATE TABLE sales (id BIGINT PRIMARY KEY, customer INT, amount INT);
        CREATE TABLE customers (id INT PRIMARY KEY, city INT, age INT);
        INSERT INTO sales SELECT i, hash(i) % 2000, hash(-i) % 100 FROM range(40000) t(i);
        INSERT INTO customers SELECT i, i // 10, i % 50 FROM range(2000) t(i)""")
    for name, query in views.items():
        lake.create_view(name, query, refresh="incremental")
    return lake


def summary(report):
    return [(name, view.mode, view.reason, view.inserted, view.deleted) for name, view in report.views.items()]


def contents(lake):
    return {name: tuples(lake.sql(f"FROM {name} ORDER BY ALL")) for name in VIEWS}


@pytest.mark.parametrize("threads", [1, 4])
def test_they_end_as_if_each_were_refreshed_alone(tmp_path, threads):
    with open_star(tmp_path / "together", threads) as together, open_star(tmp_path / "alone", 1) as alone:
        for number in range(6):
            moving = f"; UPDATE customers SET city = city + 1 WHERE id % 300 = {number}" * (number % 3 == 2)
            for lake in (together, alone):
                lake.sql(CHANGE.format(number) + moving)
            version = together.version
            report = summary(together.refresh())
            assert together.version == version + 1
            assert report == [summary(alone.refresh(name))[-1] for name, *_ in report]
            assert contents(together) == contents(alone)
        assert together.verify()
        assert together.storage_use().state_bytes < 1.05 * alone.storage_use().state_bytes


def test_a_change_is_read_once(tmp_path):
    read = []
    for count in (1, 8):
        views = {f"v{n}": f"SELECT sum(amount + {n}) AS total FROM sales" for n in range(count)}
        with open_star(tmp_path / str(count), 2, views) as lake:
            lake.sql("INSERT INTO sales SELECT -i, 0, hash(i) % 1000000000 FROM range(1, 100001) t(i)")
            before = lake.store_counts().bytes_read
            lake.refresh()
            read.append(lake.store_counts().bytes_read - before)
            assert lake.verify()
    assert 300_000 < read[0] <= read[1] < 1.2 * read[0]


def test_a_view_that_fails_says_why_and_nothing_is_committed(tmp_path):
    with ExitStack() as stack:
        lakes = [stack.enter_context(open_star(tmp_path / str(threads), threads)) for threads in (1, 4)]
        for lake in lakes:
            lake.sql(CHANGE.format(0) + "; INSERT INTO sales VALUES (-1, 5, 900)")
            version, before = lake.version, contents(lake)
            with pytest.raises(ll.InvalidInputError, match=r"(?s)view inverse.*901"):
                lake.refresh()
            assert (lake.version, contents(lake)) == (version, before)
            lake.sql("DELETE FROM sales WHERE id = -1")
            assert {view.mode for view in lake.refresh().views.values()} == {"incremental", "unchanged"}
            assert lake.verify()


def test_only_the_view_whose_state_is_damaged_is_built_again(tmp_path):
    with open_tuned(tmp_path, "record_bytes=0", threads=4) as lake:
        lake.sql("CREATE TABLE t AS SELECT i FROM range(5000) r(i)")
        lake.create_view("sound", "SELECT i % 7 AS rest, count(*) AS n FROM t GROUP BY 1", refresh="incremental")
        before = set(tmp_path.rglob("*.run"))
        query = "SELECT count(*) AS n FROM (SELECT DISTINCT i FROM t)"
        lake.create_view("damaged", query, refresh="incremental")
    state = max(set(tmp_path.rglob("*.run")) - before, key=lambda file: file.stat().st_size)
    state.write_bytes(bytes(state.stat().st_size))
    with ll.open(tmp_path, threads=4) as lake:
        lake.sql("INSERT INTO t FROM range(4000, 6000)")
        views = lake.refresh().views
        assert views["sound"].mode == "incremental"
        assert "its state was built again" in views["damaged"].reason
        assert lake.verify()


def test_a_dimension_that_is_held_in_memory_follows_its_changes(tmp_path):
    views = {
        "padded": "SELECT age, count(*) AS n FROM sales LEFT JOIN customers c ON c.id = customer GROUP BY age",
        "matched": "SELECT age, count(*) AS n FROM sales JOIN customers c ON c.id = customer GROUP BY age",
        "pairs": "SELECT c.id, count(*) AS n FROM sales JOIN customers c ON c.city = customer GROUP BY c.id",
    }
    with open_star(tmp_path / "lake", 2, views) as lake:
        strays = (
            "INSERT INTO sales SELECT min(id) - 1, NULL, 0 FROM sales UNION ALL SELECT min(id) - 2, -5, 0 FROM sales"
        )
        for number, edit in enumerate(
            ["UPDATE customers SET age = NULL WHERE id < 9", "DELETE FROM customers WHERE id < 99"]
        ):
            lake.sql(edit)
            lake.refresh()
            read = []
            for again in range(3):
                lake.sql(f"{CHANGE.format(3 * number + again)}; {strays}")
                read.append(lake.refresh().views["pairs"].rows_read)
                assert lake.verify()
            # The first of these loads the dimension, and the others read none of its rows.
            assert read[0] > read[-1] + 1000
