"""Tables that Spark and delta-rs wrote, from `../shared/delta-tables` beside the checkout."""

import shutil
from pathlib import Path

import pyarrow.parquet as pq
import pytest

import lakelet as ll
from harness.delta_tables import Follower, assert_facts_hold, bag, read_whole, trim_log

TABLES = Path(__file__).resolve().parents[4] / "shared" / "delta-tables"
if not TABLES.is_dir():
    pytest.skip(f"the public Delta tables are not at {TABLES}", allow_module_level=True)

LATEST = {line.split("\t")[0]: int(line.split("\t")[4]) for line in (TABLES / "INDEX.tsv").read_text().splitlines()[1:]}
CHECKPOINTED = [name for name in LATEST if any((TABLES / name / "_delta_log").glob("*.checkpoint.*"))]


def expected_rows(name):
    return pq.read_table(TABLES / "_expected" / f"{name}.parquet", coerce_int96_timestamp_unit="us")


def assert_expected(rows, name):
    expected = expected_rows(name)
    assert sorted(rows.column_names) == sorted(expected.column_names)
    assert bag(rows) == bag(expected.select(rows.column_names).cast(rows.schema))


@pytest.mark.parametrize("name", LATEST)
def test_a_table_reads_as_its_expected_rows(name):
    batch = ll.DeltaSource(TABLES / name).changes(None)
    assert batch.end == LATEST[name]
    assert_expected(batch.snapshot, name)
    assert_facts_hold(batch.snapshot_facts, batch.snapshot)


@pytest.mark.parametrize("name", CHECKPOINTED)
def test_a_checkpoint_takes_the_place_of_the_commits_before_it(name, tmp_path):
    path = shutil.copytree(TABLES / name, tmp_path / name)
    trim_log(path)
    assert_expected(read_whole(path), name)


@pytest.mark.parametrize("stride", [1, 3])
@pytest.mark.parametrize("name", [name for name in LATEST if LATEST[name] > 0])
def test_following_the_versions_gives_the_rows_of_each(name, stride, tmp_path):
    path = shutil.copytree(TABLES / name, tmp_path / name, ignore=shutil.ignore_patterns("0" * 16 + "????.*"))
    log = TABLES / name / "_delta_log"
    if (log / "_sidecars").exists():
        shutil.copytree(log / "_sidecars", path / "_delta_log" / "_sidecars", dirs_exist_ok=True)
    follower = Follower(path, restarts=stride > 1)
    for version in range(LATEST[name] + 1):
        for file in log.glob(f"{version:020}.*"):
            shutil.copy(file, path / "_delta_log")
        if version % stride == 0 or version == LATEST[name]:
            batch = follower.poll()
            assert (batch.end, bag(follower.rows)) == (version, bag(read_whole(path)))
            assert batch.snapshot is None or version == 0 or "schema was overwritten" in batch.fallback
    assert_expected(follower.rows, name)
