"""A long history makes neither commits nor opening dearer. Work is counted, never timed."""

from collections import Counter

import pytest

import lakelet as ll
from harness.store_costs import cost_of

# Two checkpoints apart, so that every stretch holds as many, and ends as far behind one.
STRETCH_COMMITS = 128


@pytest.fixture(scope="module")
def stretches(tmp_path_factory):
    """The costs of each of ten stretches of equal commits, and of opening the lake after it."""
    folder, costs = tmp_path_factory.mktemp("lake"), []
    with ll.open(folder) as lake:
        lake.sql("CREATE TABLE t (id INTEGER PRIMARY KEY, s VARCHAR)")
        for stretch in range(10):
            total = Counter()
            for number in range(stretch * STRETCH_COMMITS, (stretch + 1) * STRETCH_COMMITS):
                cost, _ = cost_of(lake, lambda number=number: lake.sql("INSERT INTO t VALUES (?, 'row')", [number]))
                total.update(vars(cost))
            with ll.open(folder) as fresh:
                costs.append((total, fresh.store_counts()))
    return costs


def test_commits_do_not_grow_with_history(stretches):
    totals = [total for total, _ in stretches]
    assert {total["writes"] for total in totals} == {STRETCH_COMMITS + 2}
    # Merges come in waves, which several stretches even out.
    early, late = sum(totals[:4], Counter()), sum(totals[-4:], Counter())
    assert late["bytes_written"] < 1.5 * early["bytes_written"]
    assert late["reads"] < 1.5 * early["reads"]


def test_opening_does_not_grow_with_history(stretches):
    first, last = stretches[0][1], stretches[-1][1]
    assert 0 < last.reads <= first.reads + 2
    assert last.bytes_read < 3 * first.bytes_read
    assert last.writes == 0


def test_a_commit_does_not_grow_with_other_tables(lake):
    lake.sql("CREATE TABLE t (n INTEGER)")
    alone, _ = cost_of(lake, lambda: lake.sql("INSERT INTO t VALUES (1)"))
    lake.sql("BEGIN;" + "".join(f"CREATE TABLE other{n} AS SELECT 1 AS n;" for n in range(50)) + "COMMIT")
    among_many, _ = cost_of(lake, lambda: lake.sql("INSERT INTO t VALUES (2)"))
    assert among_many.bytes_written < 1.2 * alone.bytes_written


def test_opening_loads_no_rows_and_no_state(lake):
    lake.sql("CREATE TABLE t AS SELECT i AS k, hash(i) AS h FROM range(50000) r(i)")
    lake.create_view("v", "SELECT k, a.h FROM t a JOIN t b USING (k)")
    with ll.open(lake.uri) as fresh:
        assert fresh.views() == ["v"]
        assert fresh.store_counts().bytes_read < 20_000


def test_a_limit_bounds_what_history_reads(tmp_path):
    with ll.open(tmp_path) as lake:
        lake.sql("CREATE TABLE t (n INTEGER);" + "INSERT INTO t VALUES (1);" * (STRETCH_COMMITS - 1))
    with ll.open(tmp_path) as lake:
        cost, commits = cost_of(lake, lambda: lake.history(3))
        assert [commit.version for commit in commits] == [128, 127, 126]
        assert cost.reads <= 5
        assert (lake.history(0), len(lake.history(1000)), len(lake.history())) == ([], 128, 128)
        with pytest.raises(ll.InvalidInputError, match="limit is -1"):
            lake.history(-1)
