"""Running again at the last `f`, after a crash, and beside another process."""

import subprocess
import sys
from datetime import timedelta

import pytest

import lakelet as ll
from harness.steps import day, read, rows, table_of, weights, write

KEYED = ["append_table", "merge_table", "upsert_table", "apply_zset"]


def add(lake, number, method, *pairs):
    """Adds rows to a table that has (1, "a"), or is to have it, in the way of each method."""
    data = rows(*pairs)
    if method in ("merge_table", "write_table") and number > 1:
        data += rows((1, "a"))
    if method == "apply_zset":
        data = [row | {"_weight": 1} for row in data]
    return write(lake, number, method, data, **({} if method == "write_table" else {"pk": "id"}))


@pytest.mark.parametrize("method", [*KEYED, "write_table"])
def test_an_identical_replay_commits_nothing(lake, method):
    for number, pairs in [(1, [(1, "a")]), (2, [(2, "b"), (3, "c")])]:
        assert add(lake, number, method, *pairs)
        version = lake.version
        assert not add(lake, number, method, *reversed(pairs))
        assert lake.version == version


@pytest.mark.parametrize("method", KEYED)
def test_a_replay_replaces_the_earlier_rows_and_consumers_get_the_correction(lake, method):
    add(lake, 1, method, (1, "a"))
    lake.create_view("all_rows", "FROM t", refresh="incremental")
    read(lake, 1, step="lagging")
    add(lake, 2, method, (2, "b"), (3, "c"), (4, "same"))
    read(lake, 2)
    lake.refresh()
    assert add(lake, 2, method, (2, "B"), (4, "same"), (5, "e"))
    expected = [(1, "a"), (2, "B"), (4, "same"), (5, "e")]
    assert table_of(lake) == expected
    correction = read(lake, 3)
    assert (correction.is_full, weights(correction)) == (False, {(2, "b"): -1, (2, "B"): 1, (3, "c"): -1, (5, "e"): 1})
    assert weights(read(lake, 3, step="lagging")) == dict.fromkeys(expected[1:], 1)
    report = lake.refresh().views["all_rows"]
    assert (report.inserted, report.deleted, table_of(lake, "all_rows")) == (2, 2, expected)


@pytest.mark.parametrize("writes", [True, False])
@pytest.mark.parametrize("method", KEYED)
def test_a_replay_can_return_a_table_to_its_state_before_the_run(lake, method, writes):
    add(lake, 1, method, (1, "a"))
    read(lake, 1, step="lagging")
    add(lake, 2, method, (2, "b"))
    read(lake, 2)
    if writes:
        assert add(lake, 2, method)
    else:
        lake.run("producer", f=day(2)).commit()
    assert lake.sql("SELECT id, _freshness FROM t").records() == [{"id": 1, "_freshness": day(1)}]
    assert read(lake, 3).deletes.records() == [{"id": 2}]
    assert read(lake, 3, step="lagging").is_empty()
    assert add(lake, 2, method, (3, "c"))
    assert table_of(lake) == [(1, "a"), (3, "c")]


def test_a_replay_reads_the_same_window_and_not_its_own_earlier_rows(lake):
    def count(number):
        with lake.run("count", f=day(number)) as run:
            try:
                total = run.read_table("total").records()[0]["n"]
            except ll.MissingSourceAsset:
                total = 0
            run.write_table("total", [{"n": total + run.read_delta("t").keys_count()}])
            return run.previous_f, run.is_replay

    add(lake, 1, "append_table", (1, "a"))
    assert [count(1), count(1)] == [(None, False), (None, True)]
    add(lake, 2, "append_table", (2, "b"), (3, "c"))
    assert [count(2), count(2)] == [(day(1), False), (day(1), True)]
    assert table_of(lake, "total") == [(3,)]
    add(lake, 2, "append_table", (2, "b"))
    count(2)
    assert table_of(lake, "total") == [(2,)]


def test_each_of_several_writes_knows_that_it_is_identical(lake):
    def attempt(last):
        with lake.run("producer", f=day(1)) as run:
            return [run.append_table("t", rows((key, "a")), pk="id") for key in (1, 2, last)]

    assert [attempt(3), attempt(3), attempt(4)] == [[True] * 3, [False] * 3, [False, False, True]]
    assert table_of(lake) == [(1, "a"), (2, "a"), (4, "a")]


def test_a_replay_of_an_append_needs_no_history_and_spares_other_steps_rows(lake):
    write(lake, 1, "append_table", rows((1, "mine")))
    write(lake, 1, "append_table", rows((2, "theirs")), step="other")
    lake.table("t").maintain().result()
    lake.expire_snapshots(timedelta(0))
    lake.garbage_collect(timedelta(0))
    write(lake, 1, "append_table", rows((3, "mine")))
    assert table_of(lake) == [(2, "theirs"), (3, "mine")]


@pytest.mark.parametrize("cause", ["written since", "expired"])
def test_a_replay_that_cannot_undo_takes_only_a_complete_state(lake, cause):
    add(lake, 1, "upsert_table", (1, "a"))
    add(lake, 2, "upsert_table", (2, "b"))
    lake.sql("DELETE FROM t WHERE id = 1") if cause == "written since" else lake.expire_snapshots(timedelta(0))
    with pytest.raises(ll.DeltaError, match=cause):
        add(lake, 2, "upsert_table", (3, "c"))
    with pytest.raises(ll.DeltaError, match=cause):
        lake.run("producer", f=day(2)).commit()
    with pytest.raises(ll.DeltaError, match=cause):
        lake.run("producer", f=day(2)).read_table("t")
    assert [add(lake, 2, "merge_table", (3, "c")) for _ in range(2)] == [True, False]
    with pytest.raises(ll.DeltaError, match="cannot take its earlier rows out"):
        add(lake, 2, "upsert_table", (2, "b"))
    assert table_of(lake) == [(1, "a"), (3, "c")]


def test_a_replay_sees_what_other_steps_appended_up_to_its_f(lake):
    write(lake, 1, "append_table", rows((1, "mine")))
    write(lake, 1, "append_table", rows((2, "theirs")), step="other")
    assert lake.run("producer", f=day(1)).read_table("t").records() == rows((2, "theirs"))
    write(lake, 5, "append_table", rows((3, "later")), step="other")
    with pytest.raises(ll.DeltaError, match="stamped after its f"):
        lake.run("producer", f=day(1)).read_table("t")


@pytest.mark.parametrize("ending", ["raise RuntimeError", "os.kill(os.getpid(), 9)"])
def test_a_crash_leaves_neither_rows_nor_a_position(lake, ending):
    lake.create_table("t", rows((1, "a")))
    script = f"""if True:
        import os, sys, lakelet as ll
        with ll.open(sys.argv[1]).run("consumer") as run:
            run.read_delta("t")
            run.append_table("big", run.sql("SELECT range AS id, md5(range::VARCHAR) AS v FROM range(200000)"))
            {ending}
    """
    assert subprocess.run([sys.executable, "-c", script, lake.uri], capture_output=True).returncode in (1, -9)
    assert (lake.version, lake.tables(), lake.check()) == (1, ["t"], [])
    assert read(lake, 1).is_full


@pytest.mark.parametrize("table", ["t", "another"])
def test_of_two_runs_of_one_step_the_second_to_commit_fails(lake, table):
    with ll.open(lake.uri) as other:
        first, second = lake.run("producer", f=day(1)), other.run("producer", f=day(2))
        first.append_table("t", rows((1, "a")))
        second.append_table(table, rows((2, "b")))
        first.commit()
        with pytest.raises(ll.ConflictError, match="ran the step producer"):
            second.commit()
    assert (lake.tables(), table_of(lake), second.is_active) == (["t"], [(1, "a")], False)


def test_racing_processes_copy_each_row_once(lake):
    lake.sql("CREATE TABLE t (id BIGINT)")
    script = """if True:
        import sys, lakelet as ll
        lake = ll.open(sys.argv[1])
        for number in range(30):
            lake.append("t", [{"id": int(sys.argv[2]) + number}])
            try:
                with lake.run("copy") as run:
                    run.append_table("copies", run.read_delta("t").upserts)
            except ll.ConflictError:
                pass
    """
    racers = [subprocess.Popen([sys.executable, "-c", script, lake.uri, str(start)]) for start in (0, 100, 200)]
    assert [racer.wait(300) for racer in racers] == [0, 0, 0]
    with lake.run("copy") as run:
        run.append_table("copies", run.read_delta("t").upserts)
    assert table_of(lake, "copies") == table_of(lake)


def test_a_run_conflicts_only_over_what_it_writes(lake):
    lake.create_table("input", rows((1, "a")))
    add(lake, 1, "upsert_table", (1, "a"))
    with lake.run("producer", f=day(2)) as run:
        run.upsert_table("t", rows((1, "A")), pk="id")
        run.read_delta("input")
        lake.sql("DELETE FROM input")
        lake.table("t").maintain().result()
    assert table_of(lake) == [(1, "A")]
    run = lake.run("producer", f=day(3))
    run.merge_table("t", rows((1, "A")), pk="id")
    lake.append("t", rows((2, "b")))
    with pytest.raises(ll.ConflictError):
        run.commit()
