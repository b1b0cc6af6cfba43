"""Which views have yet to catch up."""


def statuses(lake):
    return {name: (status.stale, status.behind) for name, status in lake.status().items()}


def test_a_view_is_stale_behind_its_inputs_or_theirs(lake):
    lake.sql("CREATE TABLE t AS SELECT 1 AS n; CREATE TABLE u AS SELECT 2 AS m")
    for name, query in {"inner_view": "FROM t, u", "a_reader": "FROM inner_view", "other": "FROM u"}.items():
        lake.create_view(name, query)
    lake.sql("INSERT INTO t VALUES (3)")
    lake.table("u").maintain().result()
    assert statuses(lake) == {"a_reader": (True, []), "inner_view": (True, ["t"]), "other": (False, [])}
    lake.refresh("inner_view")
    assert statuses(lake) == {"a_reader": (True, ["inner_view"]), "inner_view": (False, []), "other": (False, [])}
    lake.refresh()
    lake.sql("CREATE OR REPLACE TABLE u AS SELECT 2 AS m")
    assert statuses(lake) == {"a_reader": (True, []), "inner_view": (True, ["u"]), "other": (True, ["u"])}
