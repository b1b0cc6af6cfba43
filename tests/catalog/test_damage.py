"""A damaged lake gives CorruptDataError or the right rows, never wrong ones."""

import random
import shutil

import pytest

import lakelet as ll
from harness.rows import rows_of
from harness.scripts.configurations import open_tuned

LAYOUTS = {"in records": "checkpoint_commits=4", "in objects": "checkpoint_commits=4,record_bytes=0,packed_rows=0"}
HISTORY = """
    CREATE TABLE t (id INTEGER PRIMARY KEY, k INTEGER, s VARCHAR);
    INSERT INTO t SELECT i, i % 5, 'row ' || i FROM range(60) r(i);
    CREATE MATERIALIZED VIEW v AS SELECT k, count(*) AS n, sum(a.id) AS ids FROM t a JOIN t b USING (k) GROUP BY k;
    UPDATE t SET s = 'patched' WHERE id % 7 = 0;
    REFRESH MATERIALIZED VIEW v;
    DELETE FROM t WHERE id % 11 = 0;
"""


def build(folder, tuning):
    with open_tuned(folder, tuning) as lake:
        lake.sql(HISTORY)
    return folder


def use(folder):
    """Reads and writes all that the history left: rows, edits, keys, plan and state. Gives what it saw."""
    with ll.open(folder, create=False, threads=1) as lake:
        seen = [lake.version, *(sorted(rows_of(lake.sql(f"FROM {name}"))) for name in ("t", "v"))]
        with pytest.raises(ll.InvalidInputError, match="duplicate key id = 59"):
            lake.sql("INSERT INTO t VALUES (59, 0, '')")
        lake.sql("INSERT INTO t VALUES (11, 1, 'back')")
        lake.refresh()
        return [*seen, sorted(rows_of(lake.sql("FROM v")))]


def files_of(folder):
    """In an order that does not depend on their random names."""
    files = [path for path in folder.rglob("*") if path.is_file()]
    return sorted(files, key=lambda path: (path.parent.name, path.suffix, path.stat().st_size, path.name))


def flip_a_bit(file, rng):
    content = bytearray(file.read_bytes())
    content[rng.randrange(len(content))] ^= 1 << rng.randrange(8)
    file.write_bytes(content)


def truncate(file, rng):
    content = file.read_bytes()
    file.write_bytes(content[: rng.choice([0, len(content) - 1, rng.randrange(len(content))])])


def remove(file, _rng):
    file.unlink()


def check_damage(folder, tuning, damage, times):
    sound = build(folder / "sound", tuning)
    expected = use(shutil.copytree(sound, folder / "copy"))
    rng, noticed = random.Random(1), 0
    # Without its newest record a lake is a sound lake, one commit earlier.
    newest = max((sound / "log").iterdir())
    for file in [file for file in files_of(sound) if (file, damage) != (newest, remove)] * times:
        shutil.rmtree(folder / "copy")
        copy = shutil.copytree(sound, folder / "copy")
        damage(copy / file.relative_to(sound), rng)
        try:
            assert use(copy) == expected, file
        except ll.CorruptDataError as error:
            assert file.name in str(error)
            noticed += 1
    assert noticed > 0


@pytest.mark.parametrize("layout", LAYOUTS)
@pytest.mark.parametrize(("damage", "times"), [(flip_a_bit, 3), (truncate, 1), (remove, 1)])
def test_damage_to_any_file_never_gives_wrong_rows(tmp_path, layout, damage, times):
    check_damage(tmp_path, LAYOUTS[layout], damage, times)


@pytest.mark.long
@pytest.mark.parametrize("layout", LAYOUTS)
def test_many_flipped_bits_never_give_wrong_rows(tmp_path, layout):
    check_damage(tmp_path, LAYOUTS[layout], flip_a_bit, 100)


@pytest.mark.parametrize("damage", [flip_a_bit, truncate, remove])
def test_damaged_state_is_built_again(tmp_path, damage):
    with open_tuned(tmp_path, "record_bytes=0") as lake:
        lake.sql("CREATE TABLE a AS SELECT 1 AS k; CREATE TABLE b (k INTEGER)")
        before = set(files_of(tmp_path / "data"))
        # The view has no rows, so every object that it writes is its plan or its state.
        lake.create_view("v", "FROM a JOIN b USING (k)")
        (state,) = [file for file in files_of(tmp_path / "data") if file not in before and file.suffix != ".plan"]
    damage(state, random.Random(1))
    with ll.open(tmp_path) as lake:
        lake.sql("INSERT INTO b VALUES (1)")
        view = lake.refresh().views["v"]
        assert (view.mode, view.inserted) == ("full", 1)
        assert state.name in view.reason
        lake.sql("INSERT INTO b VALUES (1)")
        assert lake.refresh().views["v"].mode == "incremental"
        assert rows_of(lake.sql("FROM v")) == ["1", "1"]


@pytest.mark.parametrize("damage", [flip_a_bit, truncate, remove])
def test_a_damaged_plan_is_made_again(tmp_path, damage):
    expected = use(build(tmp_path / "sound", LAYOUTS["in objects"]))
    (plan,) = build(tmp_path / "damaged", LAYOUTS["in objects"]).rglob("*.plan")
    damage(plan, random.Random(1))
    assert use(tmp_path / "damaged") == expected


@pytest.mark.parametrize("damage", [flip_a_bit, truncate, remove])
def test_damaged_checkpoints_are_passed_over(tmp_path, damage):
    expected = use(build(tmp_path / "sound", ""))
    checkpoints = files_of(build(tmp_path / "damaged", "checkpoint_commits=2") / "checkpoints")
    assert len(checkpoints) == 3
    for checkpoint in checkpoints:
        damage(checkpoint, random.Random(1))
    assert use(tmp_path / "damaged") == expected


@pytest.mark.parametrize("damage", [flip_a_bit, truncate])
def test_a_refresh_rebuilds_damaged_checkpoints_with_a_notice(tmp_path, damage):
    checkpoints = sorted((build(tmp_path, "checkpoint_commits=2") / "checkpoints").iterdir())
    for checkpoint in checkpoints:
        damage(checkpoint, random.Random(1))
    with ll.open(tmp_path) as lake:
        report = lake.refresh()
        assert report.notices == [f"{file} was damaged, and has been rebuilt from the log" for file in checkpoints]
        assert report.notices[0] in str(report)
        assert lake.refresh().notices == []
    with ll.open(tmp_path) as lake:
        assert lake.check() == []
        assert lake.verify().ok


def test_a_read_only_lake_leaves_a_damaged_checkpoint(tmp_path):
    with open_tuned(tmp_path, "checkpoint_commits=2") as lake:
        lake.sql("CREATE TABLE t (n INTEGER); INSERT INTO t VALUES (1)")
    (checkpoint,) = (tmp_path / "checkpoints").iterdir()
    checkpoint.write_bytes(b"")
    with ll.open(tmp_path, read_only=True) as lake:
        assert lake.refresh().notices == []
    assert checkpoint.read_bytes() == b""


@pytest.mark.parametrize("lost", [[0], [1], [3], [5], [2, 3, 4]])
def test_a_gap_in_the_log_is_not_taken_for_its_end(tmp_path, lost):
    records = sorted((build(tmp_path, "") / "log").iterdir())
    for version in lost:
        records[version].unlink()
    with pytest.raises(ll.CorruptDataError, match=f"{records[lost[0]].name}.*missing"):
        ll.open(tmp_path)
    assert not records[lost[0]].exists()


def test_a_record_in_the_wrong_place_is_refused(tmp_path):
    records = sorted((build(tmp_path, "") / "log").iterdir())
    shutil.copy(records[4], records[6])
    with pytest.raises(ll.CorruptDataError, match=records[6].name):
        ll.open(tmp_path)


def test_a_damaged_table_leaves_the_others_usable(tmp_path):
    with open_tuned(tmp_path, LAYOUTS["in objects"]) as lake:
        lake.sql("CREATE TABLE broken AS FROM range(10)")
        (file,) = tmp_path.rglob("*.parquet")
        lake.sql("CREATE TABLE sound AS SELECT 1 AS n")
    file.unlink()
    with ll.open(tmp_path) as lake:
        with pytest.raises(ll.CorruptDataError, match=file.name):
            lake.table("broken").to_arrow()
        lake.sql("INSERT INTO sound VALUES (2); DROP TABLE broken")
        assert rows_of(lake.sql("FROM sound ORDER BY n")) == ["1", "2"]
