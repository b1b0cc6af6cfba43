import pytest

import lakelet as ll

COUNTING = "WITH RECURSIVE counter(n) AS (SELECT 0 UNION ALL SELECT n + 1 FROM counter, t WHERE n <> stop) FROM counter"
MULTIPLYING = """
    WITH RECURSIVE copies(b) AS (SELECT true UNION ALL SELECT b FROM copies, range(1000)) SELECT count(*) FROM copies"""


@pytest.mark.parametrize("policy", ["incremental", pytest.param("full", marks=pytest.mark.long)])
def test_a_recursion_that_never_ends_stops_at_the_limit(lake, policy):
    lake.sql("CREATE TABLE t AS SELECT 3 AS stop")
    lake.create_view("v", COUNTING, refresh=policy)
    lake.sql("UPDATE t SET stop = -1")
    with pytest.raises(ll.LimitError, match="counter has not ended after 100000 rounds"):
        lake.refresh()
    assert lake.table("v").row_count() == 4


@pytest.mark.long
@pytest.mark.parametrize("policy", ["incremental", "full"])
def test_the_limit_is_the_number_of_rounds_that_it_names(lake, policy):
    lake.sql("CREATE TABLE t AS SELECT 99999 AS stop")
    lake.create_view("v", COUNTING, refresh=policy)
    assert lake.table("v").row_count() == 100_000
    lake.sql("UPDATE t SET stop = 100000")
    with pytest.raises(ll.LimitError, match="100000 rounds"):
        lake.refresh(full=True)


@pytest.mark.long
def test_rows_that_multiply_stop_before_the_last_round(lake):
    with pytest.raises(ll.LimitError, match="copies has not ended after 1000000000 rows"):
        lake.create_view("v", MULTIPLYING, refresh="full")
