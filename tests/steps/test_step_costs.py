"""The work of a step's reads and writes follows the change."""

import pyarrow as pa
import pytest

import lakelet as ll
from harness.scripts.configurations import open_tuned
from harness.steps import read, write
from harness.store_costs import cost_of

# As by default, a file has a bounded number of row groups, and so a footer that does not grow with the table.
TUNING = "row_group_rows=2048,fragment_rows=65536,packed_rows=1000"


def numbers(lake, start, end, suffix=""):
    return lake.sql(f"SELECT range AS id, md5(range::VARCHAR) || '{suffix}' AS v FROM range({start}, {end})")


def change(lake, method):
    if method == "append_table":
        return numbers(lake, -10, 0)
    if method == "upsert_table":
        return numbers(lake, 100, 110, "!")
    halves = {"old": numbers(lake, 100, 110), "new": numbers(lake, 100, 110, "!")}
    return lake.sql("SELECT *, -1 AS _weight FROM old UNION ALL SELECT *, 1 FROM new", tables=halves)


@pytest.mark.parametrize("method", ["append_table", "upsert_table", "apply_zset"])
def test_ten_rows_cost_about_the_same_in_a_table_twenty_times_as_large(tmp_path, method):
    def costs(size):
        folder = tmp_path / str(size)
        with open_tuned(folder, TUNING) as lake:
            write(
                lake, 1, "append_table" if method == "append_table" else "merge_table", numbers(lake, 0, size), pk="id"
            )
            read(lake, 1)
        with open_tuned(folder, TUNING) as lake:
            data = change(lake, method)
            writing, _ = cost_of(lake, lambda: write(lake, 2, method, data, pk="id"))
        with open_tuned(folder, TUNING) as lake:
            reading, delta = cost_of(lake, lambda: read(lake, 2))
        assert (delta.is_full, delta.keys_count()) == (False, 10)
        return writing.bytes_read, writing.bytes_written, reading.bytes_read

    for small, large in zip(costs(20_000), costs(400_000), strict=True):
        assert large < 2 * small + 20_000


def test_merge_table_streams_a_state_larger_than_its_memory(tmp_path):
    def state(changed):
        for start in range(0, 300_000, 10_000):
            ids = range(start, start + 10_000)
            yield pa.record_batch({"id": ids, "v": [f"{key}{'!' * (key in changed)}".ljust(400) for key in ids]})

    schema = next(state(())).schema
    with ll.open(tmp_path / "lake", memory_limit="64MB", threads=1) as lake:
        write(lake, 1, "merge_table", pa.RecordBatchReader.from_batches(schema, state(())), pk="id")
        read(lake, 1)
        data = pa.RecordBatchReader.from_batches(schema, state({5, 250_000}))
        cost, _ = cost_of(lake, lambda: write(lake, 2, "merge_table", data, pk="id"))
        assert sorted(row["id"] for row in read(lake, 2).upserts.records()) == [5, 250_000]
        assert cost.bytes_written < 10_000
