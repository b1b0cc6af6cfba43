"""Data tests as views of their failing rows."""

KEPT = "SELECT name[:-10] FROM (SHOW ALL TABLES) WHERE schema = 'dbt_tests__shop__main' ORDER BY name"


def test_configs_and_awkward_queries(dbt):
    dbt.sql("CREATE TABLE t AS SELECT i AS id FROM range(10) r(i)")
    tests = {
        "limited": "{{ config(limit=3) }} from t",
        "summed": "{{ config(fail_calc='sum(id)', limit=2, error_if='> 100') }} from t order by id desc",
        "tolerated": "{{ config(warn_if='> 20', error_if='> 30') }} from t -- a last comment",
        "twice_named": "select * from t a join t b on a.id = b.id + 9",
        "volatile": "from t where random() > 1",
        "reserved": "select id as _weight from t where id = 1",
        "plain": "{{ config(lakelet_view=false) }} from t where id = 1",
        "stored": "{{ config(store_failures=true) }} from t where id > 8",
        "misspelled": "select idd from t",
    }
    dbt.write({f"tests/{name}.sql": query for name, query in tests.items()})
    dbt.run("test", succeeds=False)
    dbt.sql("INSERT INTO t VALUES (10)")
    nodes, _ = dbt.run("test", succeeds=False)
    assert "idd" in nodes.pop("misspelled").message
    assert {name: (node.status, node.failures, node.mode) for name, node in nodes.items()} == {
        "limited": ("fail", 3, "incremental"),
        "summed": ("warn", 19, "incremental"),
        "tolerated": ("pass", 0, "incremental"),
        "twice_named": ("fail", 2, "incremental"),
        "volatile": ("pass", 0, "full"),
        "reserved": ("fail", 1, "plain"),
        "plain": ("fail", 1, "plain"),
        "stored": ("fail", 2, "incremental"),
    }
    assert dbt.sql("FROM main_dbt_test__audit.stored ORDER BY id") == [(9,), (10,)]


def test_only_the_views_of_removed_tests_are_dropped(dbt):
    dbt.write({f"tests/{name}.sql": "select 1 where false" for name in ("first", "second", "third")})
    dbt.run("test")
    dbt.write({"tests/third.sql": None})
    dbt.run("test", "--select", "first")
    assert dbt.sql(KEPT) == [("first",), ("second",)]

    dbt.write({"tests/second.sql": None})
    dbt.set_profile(schema="other")
    dbt.run("test")
    assert dbt.sql(KEPT) == [("first",), ("second",)]
