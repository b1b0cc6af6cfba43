"""What `read_delta` gives, for each kind of table and each place that a step can be at."""

from datetime import timedelta

import pytest

import lakelet as ll
from harness.steps import bag, day, read, rows, table_of, weights, write

KINDS = {
    "append": ("append_table", {"pk": "id"}),
    "merge": ("merge_table", {"pk": "id"}),
    "plain": ("write_table", {}),
}


def publish(lake, kind, number, **options):
    """Leaves the table with a row for each day up to that one."""
    method, key = KINDS[kind]
    days = [number] if kind == "append" else range(1, number + 1)
    return write(lake, number, method, rows(*((one, f"v{one}") for one in days)), **key, **options)


def whole(*numbers):
    return {(number, f"v{number}"): 1 for number in numbers}


@pytest.mark.parametrize("kind", KINDS)
def test_a_first_read_is_the_whole_table(lake, kind):
    publish(lake, kind, 1)
    publish(lake, kind, 2)
    delta = read(lake, 2)
    assert (delta.is_full, weights(delta), delta.keys_count()) == (True, whole(1, 2), 2)
    assert (dict(bag(delta.upserts)), delta.deletes.records()) == (whole(1, 2), [])
    assert delta.pk == (() if kind == "plain" else ("id",))


@pytest.mark.parametrize("kind", KINDS)
def test_a_normal_window(lake, kind):
    publish(lake, kind, 1)
    read(lake, 1)
    publish(lake, kind, 2)
    publish(lake, kind, 3)
    delta = read(lake, 3)
    assert (delta.is_full, weights(delta)) == ((True, whole(1, 2, 3)) if kind == "plain" else (False, whole(2, 3)))


@pytest.mark.parametrize("kind", KINDS)
def test_an_unchanged_table_gives_an_empty_delta(lake, kind):
    publish(lake, kind, 1)
    read(lake, 1)
    lake.table("t").maintain().result()
    delta = read(lake, 2)
    assert (delta.is_full, delta.is_empty(), delta.keys_count(), weights(delta)) == (False, True, 0, {})
    assert delta.zset.to_arrow().column_names == ["id", "v", "_weight"]


@pytest.mark.parametrize("kind", KINDS)
def test_a_window_behind_expired_history_is_the_whole_table(lake, kind):
    publish(lake, kind, 1)
    read(lake, 1)
    publish(lake, kind, 2)
    publish(lake, kind, 3)
    lake.expire_snapshots(timedelta(0))
    lake.garbage_collect(timedelta(0))
    delta = read(lake, 3)
    assert (delta.is_full, weights(delta)) == (True, whole(1, 2, 3))
    assert not read(lake, 4).is_full


@pytest.mark.parametrize("retention", [{"retain_n": 2}, {"retain_t": timedelta(days=1)}])
@pytest.mark.parametrize("kind", ["append", "merge"])
def test_a_window_behind_retention_is_the_whole_table(lake, kind, retention):
    for number in (1, 2, 3, 4):
        publish(lake, kind, number, **retention)
        if number < 3:
            read(lake, number, step=f"since day {number}")
    kept = (3, 4) if kind == "append" else (1, 2, 3, 4)
    assert table_of(lake) == list(whole(*kept))
    behind, within = read(lake, 4, step="since day 1"), read(lake, 4, step="since day 2")
    assert (behind.is_full, weights(behind)) == (True, whole(*kept))
    assert (within.is_full, weights(within)) == (False, whole(3, 4))


def test_to_views_and_changes_since_retention_deletes(lake):
    publish(lake, "append", 1, retain_n=1)
    before = lake.table("t")
    lake.create_view("n", "SELECT sum(id) AS total FROM t", refresh="incremental")
    publish(lake, "append", 2, retain_n=1)
    changes = lake.table("t").changes_since(before).records()
    assert [(row["id"], row["_change_kind"]) for row in changes] == [(1, "delete"), (2, "insert")]
    lake.refresh()
    assert table_of(lake, "n") == [(2,)]


def test_updates_deletes_and_keys_that_come_back(lake):
    write(lake, 1, "merge_table", rows((1, "a"), (2, "b"), (3, "c"), (4, "d")), pk="id")
    read(lake, 1)
    write(lake, 2, "merge_table", rows((1, "A"), (5, "gone again")), pk="id")
    write(lake, 3, "merge_table", rows((1, "A"), (3, "c"), (4, "D"), (6, None)), pk="id")
    delta = read(lake, 3)
    assert weights(delta) == {(1, "a"): -1, (1, "A"): 1, (2, "b"): -1, (4, "d"): -1, (4, "D"): 1, (6, None): 1}
    assert set(bag(delta.upserts)) == {(1, "A"), (4, "D"), (6, None)}
    assert (delta.deletes.records(), delta.keys_count()) == ([{"id": 2}], 4)
    assert repr(delta) == "<lakelet.Delta 4 changed rows, pk (id)>"


def test_without_a_key_equal_rows_add_up(lake):
    lake.create_table("t", rows((1, "a"), (1, "a"), (2, "b")))
    first = read(lake, 1)
    assert (weights(first), sum(bag(first.upserts).values())) == ({(1, "a"): 2, (2, "b"): 1}, 3)
    lake.sql("UPDATE t SET v = 'c' WHERE id = 1")
    delta = read(lake, 2)
    assert weights(delta) == {(1, "a"): -2, (1, "c"): 2}
    assert (bag(delta.upserts), delta.deletes.records(), delta.keys_count()) == ({(1, "c"): 2}, [], 4)


def test_a_view_has_deltas_too(lake):
    lake.create_table("t", rows((1, None), (2, None)))
    lake.create_view("counts", "SELECT v, count(*) AS n FROM t GROUP BY v")
    read(lake, 1, "counts")
    lake.append("t", rows((3, None)))
    assert read(lake, 2, "counts").is_empty()
    lake.refresh()
    assert weights(read(lake, 3, "counts")) == {(None, 2): -1, (None, 3): 1}


def test_a_table_that_was_overwritten_or_created_again_is_read_whole(lake):
    lake.create_table("t", rows((1, "a")))
    read(lake, 1)
    lake.commit(lake.table("t").overwrite(rows((2, "b"))))
    assert read(lake, 2).is_full
    lake.drop("t")
    lake.create_table("t", rows((3, "c")))
    delta = read(lake, 3)
    assert (delta.is_full, weights(delta)) == (True, {(3, "c"): 1})


def test_a_run_sees_what_is_stamped_up_to_its_f(lake):
    publish(lake, "merge", 2)
    publish(lake, "merge", 4)
    with lake.run("early", f=day(1)) as run:
        for look in (run.read_delta, run.read_table, lambda name: run.sql(f"FROM {name}")):
            for name in ("t", "nowhere"):
                with pytest.raises(ll.MissingSourceAsset, match=f"{name} is not published yet"):
                    look(name)
    with lake.run("consumer", f=day(3)) as run:
        assert (run.f, run.previous_f) == (day(3), None)
        assert weights(run.read_delta("t")) == bag(run.read_table("t")) == bag(run.sql("FROM t")) == whole(1, 2)
        assert sum(
            (bag(ll.read(split)) for split in run.read_table("t").splits()), bag(run.sql("FROM t LIMIT 0"))
        ) == whole(1, 2)
    with lake.run("consumer", f=day(4).replace(tzinfo=None)) as run:
        assert (run.previous_f, weights(run.read_delta("t"))) == (day(3), whole(3, 4))


def test_what_is_committed_late_comes_in_the_next_window(lake):
    publish(lake, "append", 1)
    read(lake, 5)
    publish(lake, "append", 2)
    assert weights(read(lake, 6)) == whole(2)


def test_a_run_does_not_see_later_commits_and_loses_none(lake):
    lake.create_table("t", rows((1, "v1")))
    with lake.run("consumer") as run:
        lake.append("t", rows((2, "v2")))
        assert weights(run.read_delta("t")) == weights(run.read_delta("t")) == whole(1)
    with lake.run("consumer"):
        lake.append("t", rows((3, "v3")))
    with lake.run("consumer") as run:
        assert weights(run.read_delta("t")) == whole(2, 3)


def test_a_full_run_starts_every_table_anew(lake):
    publish(lake, "merge", 1)
    read(lake, 1)
    assert read(lake, 2, full=True).is_full
    assert read(lake, 2).is_full, "its replay reads the same window"
    assert not read(lake, 3).is_full
    with lake.run("consumer", f=day(4), full=True):
        pass
    assert read(lake, 5).is_full


def test_an_earlier_f_is_refused(lake):
    publish(lake, "merge", 2)
    with pytest.raises(ll.DeltaError, match="since it last ran at 2030-01-03"):
        lake.run("producer", f=day(1))
    with pytest.raises(ll.DeltaError, match="after this run's f"):
        write(lake, 1, "merge_table", rows((9, "old")), step="other", pk="id")


def test_a_step_goes_on_from_a_branch_that_was_merged(lake):
    def copy(on, number):
        with on.run("copy", f=day(number)) as run:
            delta = run.read_delta("t")
            run.append_table("copies", delta.upserts, pk="id")
            return delta.is_full

    lake.create_table("t", rows((1, "v1")))
    copy(lake, 1)
    lake.create_branch("trial")
    with ll.open(lake.uri, branch="trial") as trial:
        trial.append("t", rows((2, "v2")))
        assert not copy(trial, 2)
    lake.merge_branch("trial")
    lake.append("t", rows((3, "v3")))
    assert not copy(lake, 3)
    assert table_of(lake, "copies") == list(whole(1, 2, 3))


@pytest.mark.parametrize(
    ("change", "is_full"),
    [
        ("ALTER TABLE t DROP v; ALTER TABLE t ADD v VARCHAR", True),
        ("ALTER TABLE t RENAME v TO x; ALTER TABLE t RENAME w TO v; ALTER TABLE t RENAME x TO w", True),
        ("ALTER TABLE t DROP v", False),
        ("ALTER TABLE t ADD x INTEGER", False),
    ],
)
def test_a_name_that_stands_for_other_values_makes_the_delta_full(lake, change, is_full):
    write(lake, 1, "merge_table", [{"id": 1, "v": "a", "w": "b"}], pk="id")
    read(lake, 1)
    lake.sql(change)
    delta = read(lake, 2)
    assert (delta.is_full, delta.is_empty()) == (is_full, not is_full)
