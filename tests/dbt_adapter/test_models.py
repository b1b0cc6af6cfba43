"""Materializations, and what happens to the readers of a model that changes."""

import pytest


def model(query, **config):
    return "{{ config(" + ", ".join(f"{key}={value!r}" for key, value in config.items()) + ") }}\n" + query


def kinds(dbt):
    with dbt.open() as lake:
        return {row["name"]: row["kind"] for row in lake.sql("SHOW ALL TABLES").records()}


def test_a_model_may_change_under_its_readers(dbt):
    reader = model("select sum(b) as total from {{ ref('base') }}", materialized="table")
    dbt.write({"models/base.sql": model("select 1 as a, 2 as b", materialized="table"), "models/reader.sql": reader})
    dbt.run("run")

    dbt.write({"models/base.sql": model("select 1 as a", materialized="table")})
    dbt.run("run", "--select", "base")
    assert dbt.sql("FROM reader") == [(2,)]
    with dbt.open() as lake:
        assert '"b"' in lake.status()["reader"].broken

    for number, (materialized, kind) in enumerate([("view", "view"), ("incremental", "table")], start=3):
        dbt.write({"models/base.sql": model(f"select {number} as b", materialized=materialized)})
        dbt.run("run")
        assert (kinds(dbt)["base"], dbt.sql("FROM reader")) == (kind, [(number,)])


def test_a_table_that_becomes_incremental_keeps_its_rows(dbt):
    dbt.write({"models/log.sql": model("select 1 as n", materialized="table")})
    dbt.run("run")
    dbt.write({"models/log.sql": model("select max(n) + 1 as n from {{ this }}", materialized="incremental")})
    dbt.run("run")
    assert (kinds(dbt), dbt.sql("FROM log ORDER BY n")) == ({"log": "table"}, [(1,), (2,)])


def test_a_real_table_may_read_its_old_rows(dbt):
    names = ("contracted", "was_a_view")
    contract = {"config": {"contract": {"enforced": True}}, "columns": [{"name": "n", "data_type": "int"}]}
    dbt.write({"models/schema.yml": {"models": [{"name": "contracted", **contract}]}})
    dbt.write({f"models/{name}.sql": model("select 1 as n", materialized="table") for name in names})
    dbt.run("run")
    query = "from {{ this }} union all select max(n) + 1 from {{ this }}"
    growing = model(query, materialized="table", lakelet_view=False)
    dbt.write({f"models/{name}.sql": growing for name in names})
    dbt.run("run")
    dbt.run("run")
    assert [dbt.sql(f"FROM {name} ORDER BY n") for name in names] == [[(1,), (2,), (3,)]] * 2


def test_hooks_commit_with_their_model_and_bad_models_say_what_to_do(dbt):
    dbt.sql("CREATE TABLE audit (name VARCHAR); CREATE VIEW undone AS SELECT 'old' AS age")
    note, edit = "insert into audit values ('{{ this.name }}')", "update {{ this }} set a = 2"
    failing = "select error('no') from range(1)"
    dbt.write(
        {
            "models/real.sql": model("select 1 a", materialized="table", lakelet_view=False, post_hook=[edit, note]),
            "models/kept.sql": model("select 1 a", materialized="table", pre_hook=note, post_hook=edit),
            "models/undone.sql": model("select 'new' age", materialized="table", pre_hook=note, post_hook=failing),
            "models/outside.sql": model("select 1 a", post_hook={"sql": note, "transaction": False}),
            "models/fleeting.sql": model("from t", materialized="table", pre_hook="create temp table t as select 1"),
            "models/hasty.sql": model("select 1 a", post_hook=note + "; commit"),
            "models/snake.py": "def model(dbt, session):\n    return None\n",
            "models/wordy.sql": model("select 1 a", materialized="table", lakelet_view="no"),
            "models/eager.sql": model("select 1 a", materialized="table", lakelet_refresh="always"),
            "models/odd.sql": model("select 1 a", materialized="table"),
            "models/schema.yml": {"models": [{"name": "odd", "config": {"alias": 'it\'s "odd"; --'}}]},
        }
    )
    nodes, _ = dbt.run("run", succeeds=False)
    assert dbt.sql("FROM audit ORDER BY name") == [("outside",), ("real",)]
    assert dbt.sql("FROM real, undone") == [(2, "old")]
    assert kinds(dbt)['it\'s "odd"; --'] == "materialized view"
    assert "`lakelet_view: false` is a real table" in nodes["kept"].message
    assert "can use a TEMP object" in nodes["fleeting"].message
    assert "a hook or a run_query of its own" in nodes["hasty"].message
    assert "snake is a Python model" in nodes["snake"].message
    assert "the config lakelet_view is 'no'" in nodes["wordy"].message
    assert "auto, incremental or full" in nodes["eager"].message


def test_configs_set_a_views_settings(dbt):
    dbt.sql("CREATE TABLE events AS SELECT i AS id, DATE '2030-01-01' + i::INTEGER AS day FROM range(100) r(i)")
    daily = "select day, count(*) as n from events group by day"
    settings = {
        "always": {"lakelet_refresh": "full"},
        "sharded": {"lakelet_shard_by": "day", "lakelet_shards": 2},
        "timely": {"lakelet_arrives_within": ["events.day", "48 hours"]},
    }
    fixed = {"materialized": "materialized_view", "on_configuration_change": "fail"}
    dbt.write({f"models/{name}.sql": model(daily, **fixed, **config) for name, config in settings.items()})
    dbt.run("run")
    dbt.sql("INSERT INTO events VALUES (100, '2030-01-05')")
    nodes, _ = dbt.run("run", succeeds=False)
    assert (nodes["always"].mode, nodes["sharded"].mode) == ("full", "incremental")
    assert "late" in nodes["timely"].message
    assert dbt.sql("SELECT tags['shards'] FROM duckdb_views() WHERE view_name = 'sharded'") == [("2",)]


def test_incremental_strategies(dbt):
    dbt.sql("CREATE TABLE batch AS FROM (VALUES (1, 'a', 10), (1, 'b', 11), (2, 'a', 20)) v(id, part, n)")
    configs = {
        "appended": {},
        "replaced": {"unique_key": "id"},
        "guarded": {"unique_key": ["id", "part"], "incremental_predicates": ["DBT_INCREMENTAL_TARGET.n > 10"]},
        "merged": {
            "unique_key": ["id", "part"],
            "incremental_strategy": "merge",
            "merge_update_set_expressions": {"n": "DBT_INTERNAL_DEST.n + DBT_INTERNAL_SOURCE.n"},
            "merge_insert_condition": "DBT_INTERNAL_SOURCE.id < 4",
        },
    }
    dbt.write(
        {f"models/{name}.sql": model("from batch", materialized="incremental", **c) for name, c in configs.items()}
    )
    dbt.run("run")
    dbt.sql("DELETE FROM batch; INSERT INTO batch VALUES (1, 'a', 5), (3, 'a', 30), (4, 'a', 40)")
    nodes, _ = dbt.run("run")
    assert {name: [n for (n,) in dbt.sql(f"SELECT n FROM {name} ORDER BY n")] for name in configs} == {
        "appended": [5, 10, 11, 20, 30, 40],
        "replaced": [5, 20, 30, 40],
        "guarded": [5, 10, 11, 20, 30, 40],
        "merged": [11, 15, 20, 30],
    }
    assert [(nodes[name].inserted, nodes[name].deleted) for name in configs] == [(3, 0), (3, 2), (3, 0), (2, 1)]


@pytest.mark.parametrize("materialized", ["table", "incremental"])
def test_a_contracts_constraints_hold(dbt, materialized):
    dbt.sql('CREATE TABLE rows AS SELECT 1 AS id, 5 AS "it\'s", 1 AS parent')
    reference = {"type": "foreign_key", "to": "ref('parents')", "to_columns": ["id"]}
    columns = [
        {"name": "id", "data_type": "int", "constraints": [{"type": "primary_key"}]},
        {"name": "parent", "data_type": "int", "constraints": [reference]},
        {"name": "it's", "quote": True, "data_type": "int", "constraints": [{"type": "not_null"}]},
    ]
    check = {"type": "check", "expression": "id::text <> '13'"}
    child = {"name": "child", "config": {"contract": {"enforced": True}}, "columns": columns, "constraints": [check]}
    dbt.write(
        {
            "models/parents.sql": model("select 1 as id", materialized="table"),
            "models/child.sql": model("from rows", materialized=materialized, unique_key="id", on_schema_change="fail"),
            "models/schema.yml": {"models": [child]},
        }
    )
    _, log = dbt.run("run")
    is_view = materialized == "table"
    assert ("foreign_key constraint on child (parent) is not enforced" in log) != is_view
    for rows in ["(2, 5, 1), (2, 6, 1)", "(2, NULL, 1)", "(13, 5, 1)", *(["(2, 5, 9)"] if is_view else [])]:
        dbt.sql(f"DELETE FROM rows; INSERT INTO rows VALUES {rows}")
        dbt.run("run", "--select", "child", succeeds=False)
        assert dbt.sql("FROM child") == [(1, 1, 5)]

    # A parent is committed before its child follows, so the two cannot be held to each other in between.
    dbt.write({"models/parents.sql": model("select 9 as id", materialized="table")})
    dbt.sql("DELETE FROM rows; INSERT INTO rows VALUES (1, 5, 9)")
    dbt.run("run")
    assert dbt.sql("FROM child") == [(1, 9, 5)]


@pytest.mark.parametrize("materialized", ["table", "incremental"])
def test_a_real_table_gets_its_indexes_and_unique_constraints(dbt, materialized):
    dbt.sql("CREATE TABLE rows AS SELECT 1 AS id, 1 AS a, 1 AS b")
    columns = [{"name": name, "data_type": "int"} for name in ("id", "a", "b")]
    columns[1]["constraints"] = [{"type": "unique"}]
    indexes = [{"columns": ["b"], "unique": True}, {"columns": ["id", "a"], "type": "btree"}]
    config = {"lakelet_view": False, "unique_key": "id", "on_schema_change": "fail", "indexes": indexes}
    described = {"name": "real", "config": {"contract": {"enforced": True}}, "columns": columns}
    dbt.write(
        {
            "models/real.sql": model("from rows", materialized=materialized, **config),
            "models/schema.yml": {"models": [described]},
        }
    )
    for flags in ([], [], ["--full-refresh"]):
        assert "not enforced" not in dbt.run("run", *flags)[1]
        assert dbt.sql("SELECT expressions, is_unique FROM duckdb_indexes() ORDER BY ALL") == [
            ("[b]", True),
            ("[id, a]", False),
        ]
    for rows in ["(2, 2, 2), (3, 2, 3)", "(2, 2, 2), (3, 3, 2)"]:
        dbt.sql(f"DELETE FROM rows; INSERT INTO rows VALUES {rows}")
        assert "duplicate key" in dbt.run("run", succeeds=False)[1]
        assert dbt.sql("FROM real") == [(1, 1, 1)]


def test_seeds_and_snapshots_get_their_indexes(dbt):
    indexes = [{"columns": ["id"]}]
    config = {"strategy": "check", "unique_key": "id", "check_cols": "all", "indexes": indexes}
    dbt.write(
        {
            "seeds/people.csv": "id,name\n1,Ann\n",
            "seeds/schema.yml": {"seeds": [{"name": "people", "config": {"indexes": indexes}}]},
            "snapshots/past.yml": {"snapshots": [{"name": "past", "relation": "ref('people')", "config": config}]},
        }
    )
    for _ in range(2):
        dbt.run("build")
        assert dbt.sql("SELECT table_name FROM duckdb_indexes() ORDER BY ALL") == [("past",), ("people",)]


def test_models_on_several_threads_may_write_the_same_row(dbt):
    dbt.sql("CREATE TABLE runs AS SELECT 0 AS n; CREATE TABLE t AS FROM range(1000)")
    config = {"post_hook": "update runs set n = n + 1", "unique_key": "range"}
    for number, materialized in enumerate(["table", "incremental", "view"] * 3):
        dbt.write(
            {f"models/m{number}.sql": model("select *, now() as at_time from t", materialized=materialized, **config)}
        )
    dbt.run("run")
    dbt.run("run")
    assert dbt.sql("FROM runs") == [(18,)]


def test_macros_may_treat_a_table_model_as_a_table(dbt):
    macro = """{% macro tidy() %}
        {% set old = adapter.get_relation('shop', 'MAIN', 'First') %}
        {% do run_query('begin') %}
        {% do adapter.rename_relation(old, old.incorporate(path={'identifier': old.type ~ '_renamed'})) %}
        {% do adapter.drop_relation(api.Relation.create(schema='main', identifier='second', type='table')) %}
        {% do run_query('commit') %}
        {% do log(adapter.get_columns_in_relation(old) | length ~ ' columns are left', info=true) %}
    {% endmacro %}"""
    dbt.write({f"models/{name}.sql": model("select 1 a", materialized="table") for name in ("first", "second")})
    dbt.write({"macros/tidy.sql": macro, "models/reader.sql": "from {{ ref('second') }}"})
    dbt.run("run")
    assert "0 columns are left" in dbt.run("run-operation", "tidy")[1]
    assert kinds(dbt) == {"table_renamed": "materialized view", "reader": "view"}
