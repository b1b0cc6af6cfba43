import pytest

import lakelet as ll

COUNTING = "WITH RECURSIVE counter(n) AS (SELECT 0 UNION ALL SELECT n + 1 FROM counter, t WHERE n <> stop) FROM counter"


@pytest.mark.parametrize("policy", ["incremental", pytest.param("full", marks=pytest.mark.long)])
def test_a_recursion_that_never_ends_stops_at_the_limit(lake, policy):
    lake.sql("CREATE TABLE t AS SELECT 3 AS stop")
    lake.create_view("v", COUNTING, refresh=policy)
    lake.sql("UPDATE t SET stop = -1")
    with pytest.raises(ll.LimitError, match="counter has not ended after 100000 rounds"):
        lake.refresh()
    assert lake.table("v").row_count() == 4
