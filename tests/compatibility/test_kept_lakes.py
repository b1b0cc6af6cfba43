"""A lake that an earlier build wrote opens whole, and carries on."""

import json
from datetime import date, timedelta
from decimal import Decimal
from pathlib import Path
from zipfile import ZipFile

import pytest

import lakelet as ll
from compatibility.kept_lake import OUTSIDE, VIEWS, describe, load, run_step, write_batch
from harness.scripts.configurations import open_tuned

GAINS = ["shards", "inference", "floor", "costs", "objects", "indexes", "unique", "prefixes"]


@pytest.fixture(params=["format_1", *(f"format_1_{gain}" for gain in GAINS)])
def kept(request, tmp_path, s3):
    with ZipFile(Path(__file__).with_name(f"{request.param}.zip")) as archive:
        archive.extractall(tmp_path)
        for uri in s3.objects(OUTSIDE):
            s3.delete(uri)
        for name in archive.namelist():
            if name.startswith("outside/"):
                s3.write(name.replace("outside", OUTSIDE, 1), archive.read(name))
    return tmp_path / "lake"


def test_it_reads_as_it_did(kept):
    assert describe(kept) == json.loads(kept.with_name("described.json").read_text())
    with ll.open(kept, read_only=True) as lake:
        assert lake.check() == []
        assert lake.verify().ok
        docs = lake.table("docs")
        assert docs.read_blob(docs.scan().records()[0]["body"]).read() == b"0123456789" * 7000


def test_views_sources_and_sinks_carry_on(kept, s3):
    s3.write(f"{OUTSIDE}/files/b.csv", "id,name\n3,three\n")
    with ll.open(kept) as lake:
        lake.sql("""
            INSERT INTO orders (id, amount) VALUES (1000, 9999);
            UPDATE labels SET label = 'z' WHERE k = 0;
            INSERT INTO events VALUES ('2026-01-05 05:00')""")
        report = lake.refresh()
        for view in [report.views[name] for name in [*VIEWS, "daily"]]:
            assert view.mode == "incremental" or "release" in view.reason
        assert (report.sources["files"].inserted, report.sources["files"].deleted) == (1, 0)
        assert report.sources["static"].detached
        assert [write.action for write in report.writes] == ["change", "change"]
        assert lake.verify().ok
        lake.refresh()
        assert lake.sql("FROM from_delta ORDER BY ALL").records() == lake.sql("FROM totals ORDER BY ALL").records()


def test_keys_steps_branches_and_upkeep_carry_on(kept):
    with ll.open(kept) as lake:
        with pytest.raises(ll.InvalidInputError, match="duplicate key"):
            lake.sql("INSERT INTO orders (id) VALUES (699)")
        lake.sql("DELETE FROM labels WHERE k = 1")
        assert not run_step(lake, 5)
        assert lake.sql("FROM copied ORDER BY k").records() == lake.sql("FROM labels ORDER BY k").records()
        lake.merge_branch("trial")
        assert lake.table("merged").row_count() == 2
        grid = lake.sql("FROM grid ORDER BY ALL").records()
        lake.table("grid").maintain().result()
        lake.expire_snapshots(timedelta(0))
        assert lake.garbage_collect(timedelta(0))["data"] > 0
        assert lake.check() == []
        assert lake.sql("FROM grid ORDER BY ALL").records() == grid


@pytest.mark.parametrize("kept", ["format_1_shards"], indirect=True)
def test_sharded_views_and_streams_carry_on(kept):
    with ll.open(kept) as lake:
        lake.sql("DELETE FROM orders WHERE id % 3 = 0")
        for view in lake.refresh("sharded", "combined").views.values():
            assert view.tasks
            assert view.mode == "incremental" or "release" in view.reason
        assert lake.verify().ok
        for number in (7, 8):
            write_batch(lake, number)
        assert lake.sql("FROM streamed ORDER BY n").records() == [{"n": 7}, {"n": 8}]


@pytest.mark.parametrize("kept", ["format_1_inference"], indirect=True)
def test_what_was_inferred_of_columns_carries_on(kept):
    row = {"n": 3, "code": 5, "more": {"tags": [8], "day": date(2026, 1, 1)}, "price": Decimal("0.125")}
    with ll.open(kept) as lake:
        assert lake.append("inferred", [row]).scan(filter="n = 3").records() == [row]
        assert load(lake, kept.with_name("second.tsv"), "n\tamount\n2\t2.345\n").returncode == 0
        assert lake.sql("SELECT amount FROM loaded WHERE n = 2").records() == [{"amount": 2345}]


@pytest.mark.parametrize("kept", ["format_1_floor"], indirect=True)
def test_retention_and_pins_carry_on(kept):
    with ll.open(kept) as lake:
        assert (lake.retention, lake.tags()) == (timedelta(days=36_500), ["first", "last"])
        lake.refresh("as_it_was", full=True)
        assert lake.sql("FROM as_it_was").records() == [{"n": 1}]


@pytest.mark.parametrize("kept", ["format_1_objects"], indirect=True)
def test_objects_constraints_and_checks_carry_on(kept):
    with ll.open(kept) as lake:
        with pytest.raises(ll.CheckError, match="grams > 0"):
            lake.sql("INSERT INTO parcels VALUES (3, 0)")
        assert lake.sql("SELECT comment FROM duckdb_columns() WHERE column_name = 'grams'").records() == [
            {"comment": "With the box"}
        ]
        assert lake.refresh("sizes").checks["sizes: Unique(n)"].failing_rows == 2
        lake.sql("INSERT INTO parcels VALUES (3, 5), (4, 5)")
        assert lake.sql("FROM sized WHERE parcel = 4").records() == [{"parcel": 4, "size": "small"}]
        with pytest.raises(ll.CheckError, match="size = 'small', n = 3"):
            lake.refresh("sizes")


@pytest.mark.parametrize("kept", ["format_1_indexes"], indirect=True)
def test_a_shared_index_carries_on(kept):
    with ll.open(kept) as lake:
        lake.sql("DELETE FROM labels WHERE k = 1; UPDATE orders SET k = 1 WHERE id % 9 = 0")
        for view in lake.refresh("most", "fewest").views.values():
            assert "release" in (view.reason or "") or "shared with" in str(lake.explain(view.name))
        assert lake.verify("most", "fewest").ok


@pytest.mark.parametrize("kept", ["format_1_unique"], indirect=True)
def test_declared_indexes_carry_on(kept):
    with open_tuned(kept, "lookup_rows=0") as lake:
        assert lake.sql("SELECT id FROM tickets WHERE code IN ('moved', 'c0')").records() == [{"id": 0}]
        assert lake.sql("SELECT count(*) AS n FROM seats WHERE line IN (2, 3)").records() == [{"n": 10}]
        for row in ("tickets VALUES (300, 1, 'c7')", "seats VALUES (2, 0)"):
            with pytest.raises(ll.ConstraintError, match="duplicate key"):
                lake.sql(f"INSERT INTO {row}")
        lake.sql("INSERT INTO tickets VALUES (300, 1, 'c0'); INSERT INTO seats VALUES (3, 0), (2, NULL)")
        lake.sql("UPDATE labels SET label = 'z' WHERE k = 1")
        reason = lake.refresh("sold").views["sold"].reason
        assert "release" in (reason or "") or "by the index by_k" in str(lake.explain("sold"))
        assert lake.sql("SELECT n FROM sold WHERE label = 'z'").records() == [{"n": 45}]


@pytest.mark.parametrize("kept", ["format_1_prefixes"], indirect=True)
def test_filters_of_prefixes_and_a_join_that_keeps_no_rows_carry_on(kept):
    with open_tuned(kept, "lookup_rows=0,fetch_rows=100") as lake:
        assert lake.sql("SELECT count(*) AS n FROM items WHERE invoice IN (4, 5, 199, 200)").records() == [{"n": 6}]
        lake.sql("UPDATE invoices SET k = 9 WHERE invoice IN (5, 7); INSERT INTO items VALUES (7, 3, 1000)")
        view = lake.refresh("billed").views["billed"]
        assert view.mode == "incremental" or "release" in view.reason
        assert lake.sql("SELECT total FROM billed WHERE k = 9").records() == [{"total": 21 + 22 + 23 + 1000}]
        assert lake.verify("billed").ok


def test_a_floor_takes_the_place_of_old_stubs(kept):
    with ll.open(kept) as lake:
        lake.refresh()
        lake.sql("CREATE OR REPLACE TABLE filler (n INT);" * 260)
        lake.garbage_collect(timedelta(0), older_than=timedelta(0))
    assert [path for path in kept.glob("log/*") if path.stat().st_size == 0] == list(kept.glob("stubs/*")) == []
    with ll.open(kept) as lake:
        lake.sql("INSERT INTO orders (id, amount) VALUES (1000, 9999)")
        assert [write.action for write in lake.refresh().writes] == ["change", "change"]
        assert (lake.check(), lake.verify().ok) == ([], True)
    with ll.open(kept, branch="first") as tag:
        assert [commit.operation for commit in tag.history()] == ["create"]
