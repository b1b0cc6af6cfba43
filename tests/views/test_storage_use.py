"""How a lake's bytes are accounted for."""

from dataclasses import asdict
from datetime import timedelta

import pytest

import lakelet as ll

ROWS = "SELECT range AS id, hash(range) AS n FROM range(100000)"


def bytes_in(folder):
    return sum(file.stat().st_size for file in folder.rglob("*") if file.is_file())


def checked_use(lake, folder):
    use = lake.storage_use()
    parts = [size for name, size in asdict(use).items() if name not in ("total_bytes", "objects")]
    assert sum(parts) == use.total_bytes == bytes_in(folder)
    return use


@pytest.mark.on_disk
def test_bytes_move_from_tables_to_history_to_garbage(lake, lake_uri):
    lake.sql(f"CREATE TABLE t AS {ROWS}")
    first = checked_use(lake, lake_uri)
    assert first.table_bytes > 0.99 * first.total_bytes
    lake.sql("DROP TABLE t")
    dropped = checked_use(lake, lake_uri)
    assert (dropped.table_bytes, dropped.garbage_bytes) == (0, 0)
    assert dropped.history_bytes > 0.99 * first.table_bytes
    lake.expire_snapshots(timedelta(0))
    expired = checked_use(lake, lake_uri)
    assert expired.history_bytes == 0
    lake.garbage_collect(timedelta(0))
    collected = checked_use(lake, lake_uri)
    assert collected.garbage_bytes == 0
    assert expired.total_bytes - collected.total_bytes == pytest.approx(expired.garbage_bytes, rel=0.01)


def test_state_that_was_replaced_is_garbage_and_not_history(lake):
    lake.sql(f"CREATE TABLE t AS {ROWS}")
    lake.create_view("v", "SELECT max(n) FROM t")
    state_bytes = lake.storage_use().state_bytes
    assert state_bytes > sum(operator.state_bytes for operator in lake.explain("v").operators) > 500_000
    lake.refresh(full=True)
    use = lake.storage_use()
    assert (use.state_bytes, use.garbage_bytes) == pytest.approx((state_bytes, state_bytes), rel=0.01)
    assert use.history_bytes == 0


def test_what_a_tag_holds_counts_as_tables(lake):
    lake.sql(f"CREATE TABLE t AS {ROWS}")
    table_bytes = lake.storage_use().table_bytes
    lake.create_tag("kept")
    lake.sql("DROP TABLE t")
    assert lake.storage_use().table_bytes == table_bytes


@pytest.mark.on_disk
def test_a_write_in_flight_and_a_users_file_are_not_garbage(lake, lake_uri):
    with lake.transaction() as transaction:
        transaction.sql(f"CREATE TABLE t AS {ROWS}")
        (lake_uri / "data/mine.csv").write_text("a\n1\n")
        use = checked_use(lake, lake_uri)
        assert (use.garbage_bytes, use.other_bytes > 500_000) == (0, True)
    assert checked_use(lake, lake_uri).other_bytes == 4


@pytest.mark.on_disk
@pytest.mark.parametrize("suffix", ["-report.csv", "-2024", "-7-final.csv"])
def test_a_users_file_that_starts_with_a_hash_is_not_garbage(lake, lake_uri, suffix):
    lake.sql(f"CREATE TABLE t AS {ROWS}")
    file = lake_uri / "data" / f"{'0123456789abcdef' * 2}{suffix}"
    file.write_text("a\n1\n")
    use = checked_use(lake, lake_uri)
    assert (use.garbage_bytes, use.other_bytes) == (0, 4)
    lake.garbage_collect(timedelta(0))
    assert file.exists()


def test_a_long_history_is_not_read_whole(s3):
    uri = f"{s3.new_folder()}/lake"
    with ll.open(uri) as lake:
        lake.sql(f"CREATE TABLE old AS {ROWS}")
        old_bytes = lake.storage_use().table_bytes
        lake.sql("DROP TABLE old")
        for _ in range(500):
            lake.sql("CREATE OR REPLACE TABLE t (n INT)")
    with ll.open(uri) as lake:
        use = lake.storage_use()
        assert (use.unsorted_bytes, use.garbage_bytes) == (pytest.approx(old_bytes, rel=0.01), 0)
        assert lake.store_counts().reads < 500
