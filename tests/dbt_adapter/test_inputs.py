"""Seeds, sources and the profile."""

import datetime
import re

import pytest

import lakelet as ll


def columns(dbt, table):
    return dict(dbt.sql(f"SELECT column_name, column_type FROM (DESCRIBE {table})"))


def test_seeds_are_read_as_people_save_them(dbt):
    dbt.write(
        {
            "seeds/excel.csv": '\ufeffid,"it\'s",day\r\n1,"a, ""b""\r\nc",2030-01-02\r\n5000000000,null,\r\n\r\n',
            "seeds/marked[1].csv": "code;share\n#7;0.5\n",
            "seeds/zip.csv": "code\n007\n",
            "seeds/bare.csv": "a,b\n",
            "seeds/void.csv": "",
            "seeds/priced.csv": "a,b\n1,$2.5\n",
            "seeds/mixed.csv": "a,b\r\n1,2\n3,4\r\n",
            "seeds/unmarked.csv": "a;b\n1;2\n",
            "seeds/schema.yml": {
                "seeds": [
                    {"name": "marked[1]", "config": {"delimiter": ";"}},
                    {"name": "zip", "config": {"column_types": {"code": "text"}}},
                ]
            },
        }
    )
    nodes, _ = dbt.run("seed", succeeds=False)
    assert dbt.sql("FROM excel ORDER BY id") == [
        (1, 'a, "b"\r\nc', datetime.date(2030, 1, 2)),
        (5000000000, None, None),
    ]
    assert dbt.sql('FROM "marked[1]", zip') == [("#7", 0.5, "007")]
    assert dbt.sql("FROM bare") == []
    assert '`delimiter: ";"`' in nodes["unmarked"].message
    assert "the seed is an empty file" in nodes["void"].message
    assert re.search(r"Line: 2.*\$2.5.*column_types", nodes["priced"].message, re.DOTALL)
    assert "end them all the same way" in nodes["mixed"].message


def test_a_seeds_types_change_only_to_hold_its_values(dbt):
    dbt.write({"seeds/narrower.csv": "a,b,c\n1.5,x,2030-01-01\n", "seeds/wider.csv": "a\n1\n"})
    dbt.run("seed")
    dbt.write({"seeds/narrower.csv": "a,b,c\n2,07,\n", "seeds/wider.csv": "a\n1.5\n"})
    nodes, _ = dbt.run("seed")
    assert (nodes["narrower"].mode, dbt.sql("FROM narrower")) == ("difference", [(2.0, "07", None)])
    assert (nodes["wider"].reason, dbt.sql("FROM wider")) == ("its columns changed", [(1.5,)])
    dbt.run("seed", "--full-refresh")
    assert set(columns(dbt, "narrower").values()) == {"INTEGER"}


def test_declared_sources_are_pulled_before_the_models(dbt):
    now = datetime.datetime.now(datetime.timezone.utc).replace(tzinfo=None, microsecond=0)
    dbt.write({"data/1.csv": "n,at_time\n1,2020-01-01 00:00:00\n", "rates.csv": "rate\n10\n"})
    with dbt.open() as lake:
        for name in ("declared", "undeclared"):
            lake.add_source(name, ll.FileSource(dbt.folder / "data"))
    fresh = {"loaded_at_field": "at_time", "freshness": {"error_after": {"count": 1, "period": "day"}}}
    tables = [{"name": "declared", "config": fresh}, {"name": "rates", "meta": {"external_location": "{name}.csv"}}]
    query = "select sum(n * rate) from {{ source('main', 'declared') }}, {{ source('main', 'rates') }}"
    dbt.write(
        {
            "models/schema.yml": {"sources": [{"name": "main", "tables": tables}]},
            "models/total.sql": "{{ config(materialized='table') }}" + query,
            "tests/small.sql": "from {{ source('main', 'declared') }} where n > 1",
            "data/2.csv": "n,at_time\n2,2020-01-02 00:00:00\n",
        }
    )
    dbt.run("test")
    _, log = dbt.run("run")
    assert "source declared: pulled, +1 -0 rows" in log
    assert dbt.sql("FROM total, (SELECT count(*) FROM undeclared)") == [(30, 1)]

    dbt.run("source", "freshness", succeeds=False)
    dbt.write({"data/3.csv": f"n,at_time\n3,{now}\n"})
    dbt.run("source", "freshness")

    dbt.write({"models/declared.sql": "select 1 as n"})
    nodes, _ = dbt.run("run", "--select", "declared", succeeds=False)
    assert "is a Lakelet source" in nodes["declared"].message


def test_a_profile_of_dbt_duckdb_needs_only_another_type(dbt):
    query = "select hour(timestamptz '2030-01-01 00:00:00Z'), '{{ target.type }} {{ target.database }}'"
    dbt.write({"shop.duckdb": b"dbt-duckdb's file", "models/zone.sql": "{{ config(materialized='table') }}" + query})
    settings = {"TimeZone": "Asia/Tokyo", "memory_limit": "1GB", "threads": 1, "preserve_insertion_order": False}
    dbt.set_profile(path="shop.duckdb", extensions=["parquet"], settings=settings, keep_open=False, attach=[])
    _, log = dbt.run("run")
    assert "the lake is shop.lake" in log
    assert dbt.sql("FROM zone") == [(9, "lakelet lakelet")]


def test_a_profile_picks_a_branch(dbt):
    with dbt.open() as lake:
        lake.create_branch("trial")
    dbt.write({"models/one.sql": "select 1 as n"})
    dbt.set_profile(branch="trial")
    dbt.run("run")
    with dbt.open(branch="trial") as trial:
        assert (trial.sql("FROM one").records(), dbt.sql("SHOW TABLES")) == ([{"n": 1}], [])
    dbt.set_profile(branch="absent")
    assert "absent" in dbt.run("run", succeeds=False)[1]


@pytest.mark.parametrize(
    ("keys", "message"),
    [
        ({"path": ":memory:"}, "begins with :memory: is not a lake's"),
        ({"path": "md:shop?motherduck_token=hidden"}, "begins with md: is not a lake's"),
        ({"storage_options": [{"secret_access_key": "hidden"}]}, "storage_options is not a mapping"),
        ({"brnach": "trial"}, "has no key brnach"),
        ({"attach": [{"path": "other.duckdb"}]}, "cannot use dbt-duckdb's key attach"),
        ({"extensions": ["spatial"]}, "cannot load the extension spatial"),
        ({"settings": {"s3_region": "x"}}, "storage_options"),
    ],
)
def test_a_key_that_cannot_work_is_named(dbt, keys, message):
    dbt.set_profile(**keys)
    _, log = dbt.run("run", succeeds=False)
    assert message in log
    assert "hidden" not in log


def test_a_lake_on_s3_takes_storage_options_and_does_not_show_them(dbt, s3):
    path, options = f"{s3.new_folder()}/lake", s3.options()
    dbt.set_profile(path=path, storage_options=options | {"anonymous": None})
    dbt.write({"models/shown.sql": "{{ config(materialized='table') }} select $${{ target }}$$ as target"})
    dbt.run("run")
    with ll.open(path) as lake:
        (row,) = lake.sql("FROM shown").records()
    assert path in row["target"]
    assert options["secret_access_key"] not in row["target"]
