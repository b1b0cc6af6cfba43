"""An edit costs what it changes. Work is counted, never timed."""

import random
import shutil
from pathlib import Path

import pytest

import lakelet as ll
from harness.scripts.configurations import open_tuned
from harness.store_costs import cost_of
from harness.tuples import tuples

pytestmark = pytest.mark.on_disk

ROWS = 1_000_000


@pytest.fixture(scope="module")
def original(tmp_path_factory):
    folder = tmp_path_factory.mktemp("million")
    with ll.open(folder) as lake:
        lake.sql("CREATE TABLE t (id BIGINT PRIMARY KEY, n BIGINT, a UBIGINT, b UBIGINT)")
        lake.sql(f"INSERT INTO t SELECT i, 0, hash(i), hash(i, 1) FROM range({ROWS}) r(i)")
    return folder


@pytest.fixture
def lake_uri(original, tmp_path):
    return shutil.copytree(original, tmp_path / "lake")


def size_of(paths):
    return sum(Path(path).stat().st_size for path in paths)


def test_scattered_patches_write_little_on_average(lake):
    chooser = random.Random(1)

    def patch_a_thousand_times():
        for _ in range(1000):
            keys = chooser.sample(range(ROWS), 100)
            lake.commit(lake.table("t").patch_rows({"id": ("in", keys)}, {"n": "n + 1"}))

    cost, _ = cost_of(lake, patch_a_thousand_times)
    assert tuples(lake.sql("SELECT sum(n) FROM t")) == [(100_000,)]
    assert cost.bytes_written / 1000 < 100_000


def test_added_columns_rewrite_nothing(lake):
    table = lake.table("t")
    cost, _ = cost_of(lake, lambda: lake.commit(table.add_columns({"odd": "a % 2 = 1"})))
    assert table.latest().files() == table.files()
    assert cost.bytes_written < size_of(table.files()) / 50
    assert cost.bytes_read < size_of(table.files()) * 0.6  # Column a is half of the files.
    assert tuples(lake.sql("SELECT count(*) FROM t WHERE odd = (a % 2 = 1)")) == [(ROWS,)]


def test_counts_plans_and_schema_changes_read_no_data_file(lake):
    first = lake.table("t")
    lake.sql("UPDATE t SET n = 1 WHERE id % 1000 = 0; DELETE FROM t WHERE id % 1000 = 1")
    first.maintain().result()
    lake.sql("INSERT INTO t (id) SELECT -i FROM range(1, 20001) r(i)")
    lake.create_view("v", "SELECT sum(n) FROM t")
    for path in Path(lake.uri).rglob("*.parquet"):
        path.unlink()
    with ll.open(lake.uri) as fresh:
        table = fresh.table("t")
        assert cost_of(fresh, table.row_count) == (ll.StoreCounts(0, 0, 0, 0), ROWS + 19_000)
        assert sum(len(one.appended) for one in table.plan_changes(first).added) == 20_000
        changes = [
            ll.AddColumn("c", "INTEGER"),
            ll.DropColumn("a"),
            ll.RenameColumn("b", "d"),
            ll.WidenColumn("n", "HUGEINT"),
        ]
        cost, _ = cost_of(fresh, lambda: fresh.commit(table.alter_schema(changes)))
    assert cost.writes == 1
    assert cost.bytes_read + cost.bytes_written < 20_000


def test_a_merge_on_the_key_goes_through_the_index(lake):
    table = lake.table("t")
    rows = [{"id": key, "n": 1} for key in (5, 500_000, 999_999, ROWS + 1)]
    cost, version = cost_of(lake, lambda: lake.commit(table.merge_rows(rows, "id")))
    assert version == table.version + 1
    assert cost.bytes_read < size_of(table.files()) / 50
    assert (cost.writes, cost.bytes_written < 3000) == (1, True)


def test_a_merge_larger_than_memory_spills(lake):
    source = lake.sql(f"SELECT 2 * i AS id, 7 AS n, hash(i, 2) AS b FROM range({ROWS}) r(i)").to_arrow()
    with ll.open(lake.uri, memory_limit="32MB") as small:
        result = small.table("t").merge_rows(source, "id")
        small.commit(result)
    assert (result.inserted, result.updated) == (ROWS // 2, ROWS // 2)
    assert tuples(lake.sql("SELECT count(*), sum(n) FROM t")) == [(ROWS * 3 // 2, 7 * ROWS)]


@pytest.mark.parametrize(
    "statement", ["INSERT OR REPLACE INTO u {}", "INSERT INTO u {} ON CONFLICT DO UPDATE SET s = excluded.s || s[9:0]"]
)
def test_an_upsert_of_more_text_than_fits_spills(tmp_path, statement):
    rows = 400_000
    with ll.open(tmp_path / "small", memory_limit="32MB") as small:
        small.sql("CREATE TABLE u (id BIGINT PRIMARY KEY, s VARCHAR)")
        small.sql(f"INSERT INTO u SELECT 2 * i, 'old' FROM range({rows // 2}) r(i)")
        small.sql(statement.format(f"SELECT i, repeat(md5(i::VARCHAR), 5) FROM range({rows}) r(i)"))
        found = small.sql("SELECT count(*), count_if(s = repeat(md5(id::VARCHAR), 5)) FROM u")
        assert tuples(found) == [(rows, rows)]


def test_a_filter_reads_only_its_partitions(tmp_path):
    lake = open_tuned(tmp_path, "")
    rows = lake.sql("SELECT 'a long common start ' || i % 20 AS p, hash(i) AS h FROM range(100000) r(i)")
    table = lake.create_table("t", rows, partition_by="p")
    whole, _ = cost_of(lake, table.to_arrow)
    for filter in ({"p": "a long common start 7"}, {"p": ("in", ["a long common start 7", "a long common start 17x"])}):
        part, found = cost_of(lake, lambda filter=filter: table.to_arrow(filter=filter))
        assert found.num_rows == 5000
        assert part.bytes_read < whole.bytes_read / 10
