"""A view that can only gain rows takes a large append as it comes, and can still lose any of those rows later."""

import pyarrow.parquet as pq
import pytest

import lakelet as ll
from harness.scripts.configurations import open_tuned
from harness.tuples import tuples

APPEND = "INSERT INTO events SELECT i % 900, i % 5 FROM range({0}, {0} + 3000) r(i)"


@pytest.mark.parametrize(
    "query",
    [
        "SELECT id, kind + 1 AS next FROM events WHERE id % 3 > 0",
        "SELECT id FROM events UNION ALL SELECT kind FROM events",
        "SELECT id, label FROM events JOIN kinds USING (kind)",
        "SELECT kind, id FROM kinds LEFT JOIN events USING (kind)",
        "SELECT kind, count(*) AS n FROM events GROUP BY kind",
    ],
)
def test_the_rows_are_right_and_can_be_deleted(tmp_path, query):
    with open_tuned(tmp_path, "packed_rows=100") as lake:
        lake.sql("""
            CREATE TABLE events (id INT, kind INT);
            CREATE TABLE kinds AS FROM (VALUES (0, 'a'), (1, 'b'), (1, 'b'), (2, 'c')) k(kind, label)""")
        lake.create_view("v", query, refresh="incremental")
        for change in (
            APPEND.format(0),
            APPEND.format(1) + "; INSERT INTO kinds VALUES (3, 'd')",
            "DELETE FROM events WHERE id % 2 = 0",
            APPEND.format(2) + "; DELETE FROM events WHERE id < 450",
        ):
            lake.sql(change)
            assert lake.refresh().views["v"].mode == "incremental"
            assert lake.verify()
        assert lake.check() == []


def test_a_large_append_is_not_sorted(tmp_path):
    with ll.open(tmp_path) as lake:
        lake.sql("CREATE TABLE events (id INT)")
        lake.create_view("v", "SELECT -id AS id FROM events", refresh="incremental")
        lake.sql("INSERT INTO events FROM range(20000)")
        lake.refresh()
        assert lake.sql("FROM v").records() == [{"id": -number} for number in range(20000)]


def test_only_the_first_row_groups_of_long_texts_are_small(tmp_path):
    with ll.open(tmp_path, threads=2) as lake:
        lake.sql("CREATE TABLE t AS SELECT i, repeat(md5(i::VARCHAR), 4) AS text FROM range(400000) r(i)")
        assert tuples(lake.sql("SELECT count(*) FROM t WHERE text = repeat(md5(i::VARCHAR), 4)")) == [(400000,)]
    (file,) = tmp_path.rglob("*.parquet")
    metadata = pq.read_metadata(file)
    sizes = [metadata.row_group(number).num_rows for number in range(metadata.num_row_groups)]
    assert max(sizes[:5]) < 40_000 < 122_880 <= sizes[5]
