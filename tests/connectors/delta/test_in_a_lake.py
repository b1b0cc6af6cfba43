"""From a table that the deltalake package changes, through views, to tables that it reads."""

import itertools
import random
import signal
import subprocess
import sys
import time

import duckdb
import pyarrow as pa
import pytest
from deltalake import DeltaTable, write_deltalake

import lakelet as ll
from harness.delta_tables import (
    FEED,
    RANDOM_SCHEMA,
    HandWrittenTable,
    bag,
    change_at_random,
    column,
    random_rows,
    read_by_deltalake,
    read_whole,
    vacuum,
)
from harness.repetition import first_few

VIEWS = {
    "totals": "SELECT part, count(*) AS n, sum(id) AS ids, sum(price) AS price, max(seen) AS seen FROM t GROUP BY part",
    "notes": "SELECT note, day, x FROM t WHERE n > -3",
    "pairs": "SELECT a.id, b.note FROM t a JOIN t b ON a.n = b.id % 7 AND a.day = b.day",
}


@pytest.mark.parametrize("seed", first_few(range(1, 30), 2))
def test_views_and_sinks_stay_equal_to_duckdb(tmp_path, seed):
    rng, fresh_ids, source = random.Random(seed), itertools.count(30), tmp_path / "t"
    options = {"configuration": FEED if seed % 2 else None, "partition_by": ["part"] if seed % 4 > 1 else None}
    write_deltalake(source, random_rows(rng, range(30)), **options)
    with ll.open(tmp_path / "lake") as lake:
        lake.add_source("t", ll.DeltaSource(source))
        for name, sql in VIEWS.items():
            lake.sql(f"CREATE MATERIALIZED VIEW {name} AS {sql}")
            lake.add_sink(name, ll.DeltaSink(tmp_path / name))
        lake.refresh()
    for _ in range(8):
        kinds = [change_at_random(rng, source, fresh_ids) for _ in range(rng.randint(1, 3))]
        with ll.open(tmp_path / "lake") as lake, duckdb.connect() as oracle:
            lake.refresh()
            oracle.register("t", pa.table(DeltaTable(source).scan()).cast(RANDOM_SCHEMA))
            for name, sql in VIEWS.items():
                expected = bag(oracle.execute(sql).to_arrow_table())
                assert bag(lake.sql(f"FROM {name}")) == bag(read_by_deltalake(tmp_path / name)) == expected, kinds
        if rng.random() < 0.3:
            DeltaTable(tmp_path / "notes").optimize.compact()
            vacuum(tmp_path / "notes")
    for name in VIEWS:
        assert [commit["operation"] for commit in DeltaTable(tmp_path / name).history()].count("WRITE") == 1


def test_a_source_that_is_created_again_replaces_the_sink(lake, tmp_path):
    write_deltalake(tmp_path / "t", pa.table({"id": [1]}))
    lake.add_source("t", ll.DeltaSource(tmp_path / "t"))
    lake.sql("CREATE MATERIALIZED VIEW v AS FROM t")
    lake.add_sink("v", ll.DeltaSink(tmp_path / "v"))
    lake.refresh()
    (tmp_path / "t").rename(tmp_path / "old")
    write_deltalake(tmp_path / "t", pa.table({"id": [2]}))
    lake.refresh()
    assert read_by_deltalake(tmp_path / "v").to_pylist() == [{"id": 2}]


def test_a_view_carries_on_when_its_source_gains_widens_and_relaxes_columns(lake, tmp_path):
    table = HandWrittenTable(tmp_path / "t", column("id", "integer") | {"nullable": False}, features=["typeWidening"])
    first = table.file({"id": pa.array([1, 2], pa.int32())})
    table.commit({"add": first}, {"add": table.file({"id": pa.array([3], pa.int32())})})
    lake.add_source("t", ll.DeltaSource(table.path))
    lake.sql("CREATE MATERIALIZED VIEW v AS SELECT id FROM t")
    lake.add_sink("v", ll.DeltaSink(tmp_path / "v"))
    lake.refresh()
    later = table.file({"id": [2**40, None], "tag": ["a", "b"]})
    table.commit(table.metadata(column("id", "long"), column("tag", "string")), {"remove": first}, {"add": later})
    assert lake.refresh().sources["t"].fallback is None
    assert bag(read_by_deltalake(tmp_path / "v")) == bag(pa.table({"id": [3, 2**40, None]}))
    table.commit(table.metadata(column("id", "decimal(22,2)"), column("tag", "string")))
    assert "schema" in lake.refresh().sources["t"].fallback
    assert bag(read_by_deltalake(tmp_path / "v")) == bag(pa.table({"id": ["3.00", f"{2**40}.00", None]}))


def test_facts_never_spare_a_row_that_fails_a_check(lake, tmp_path):
    write_deltalake(tmp_path / "t", pa.table({"x": [0.5]}))
    lake.add_source("t", ll.DeltaSource(tmp_path / "t"), checks=[ll.NotNull("x"), ll.Range("x", 0, 1)])
    write_deltalake(tmp_path / "t", pa.table({"x": [0.25, float("nan")]}), mode="append")
    with pytest.raises(ll.CheckError, match="nan"):
        lake.refresh()


def test_each_of_duckdbs_types_is_stored_or_refused_by_name(lake, tmp_path):
    stored = set()
    for name, sql_type, *_ in duckdb.sql("DESCRIBE FROM test_all_types()").fetchall():
        # Its extremes are infinite or have 39 digits in places; the refusal of those names the column too.
        lake.sql(f'CREATE TABLE t_{name} AS SELECT "{name}" FROM test_all_types()')
        lake.sql(f"CREATE MATERIALIZED VIEW v_{name} AS FROM t_{name}")
        lake.add_sink(f"v_{name}", ll.DeltaSink(tmp_path / name))
        try:
            lake.refresh()
        except (ll.UnsupportedError, ll.InvalidInputError) as error:
            assert f"column {name}" in str(error), sql_type
            assert "cast" in error.hint
        else:
            stored.add(name)
            lake.add_source(f"s_{name}", ll.DeltaSource(tmp_path / name))
            back = f'SELECT "{name}"::{sql_type} FROM s_{name}'
            assert len(read_whole(tmp_path / name)) == 3
            assert lake.sql(f"FROM v_{name} EXCEPT ALL {back}").records() == [], sql_type
            lake.remove_source(f"s_{name}")
        lake.remove_sink(name)
        lake.sql(f"DROP MATERIALIZED VIEW v_{name}")
    assert stored >= {"ubigint", "uuid", "small_enum", "date", "timestamp_tz", "map", "fixed_nested_int_array"}


WRITER = """
import sys
import lakelet as ll

lake = ll.open(sys.argv[1])
while True:
    lake.sql("UPDATE t SET n = n + 1 WHERE id % 7 = (SELECT sum(n) % 7 FROM t)")
    lake.sql("INSERT INTO t SELECT count(*), 1 FROM t")
    lake.refresh()
    print(flush=True)
"""


@pytest.mark.parametrize("kills", [4, pytest.param(100, marks=pytest.mark.long)])
def test_a_killed_writer_neither_loses_nor_repeats_a_row(tmp_path, monkeypatch, kills):
    monkeypatch.setenv("LAKELET_TUNING", "row_group_rows=256")
    rng, path = random.Random(kills), tmp_path / "v"
    with ll.open(tmp_path / "lake") as lake:
        lake.sql("CREATE TABLE t AS SELECT range AS id, 0 AS n FROM range(300); CREATE MATERIALIZED VIEW v AS FROM t")
        lake.add_sink("v", ll.DeltaSink(path))
        lake.refresh()
    for _ in range(kills):
        with subprocess.Popen([sys.executable, "-c", WRITER, tmp_path / "lake"], stdout=subprocess.PIPE) as writer:
            writer.stdout.readline()
            time.sleep(rng.random() / 10)
            writer.kill()
        assert writer.returncode == -signal.SIGKILL
        with ll.open(tmp_path / "lake") as lake:
            held = ll.DeltaSink(path).contract().view_version
            assert bag(read_by_deltalake(path)) == bag(lake.sql(f"FROM v AT (VERSION => {held})"))
            if rng.random() < 0.5:
                lake.refresh()
                assert bag(read_by_deltalake(path)) == bag(lake.sql("FROM t"))
    assert [commit["operation"] for commit in DeltaTable(path).history()].count("WRITE") == 1


def test_a_damaged_data_file_is_corrupt_data_to_a_refresh(lake, tmp_path):
    write_deltalake(tmp_path / "in", pa.table({"id": [1]}))
    lake.add_source("t", ll.DeltaSource(tmp_path / "in"))
    write_deltalake(tmp_path / "in", pa.table({"id": [2]}), mode="append")
    for file in (tmp_path / "in").glob("*.parquet"):
        file.write_bytes(bytes(file.stat().st_size))
    with pytest.raises(ll.CorruptDataError, match="source t"):
        lake.refresh()
