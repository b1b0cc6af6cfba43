"""Each state of a view reaches a sink exactly once."""

import shutil
from datetime import timedelta
from pathlib import Path

import pyarrow as pa
import pytest
from deltalake import DeltaTable, write_deltalake

import lakelet as ll
from harness.connectors import Durable, Feed, Forgetful, Store
from harness.steps import bag, day

QUERY = "SELECT v, count(*) AS n FROM t GROUP BY v"


@pytest.fixture
def feed():
    return Feed((1, "a"), (2, "b"))


@pytest.fixture
def store():
    return Store()


def set_up(lake, feed, sink):
    lake.add_source("t", feed)
    if "counts" not in lake.views():
        lake.create_view("counts", QUERY)
    lake.add_sink("counts", sink)
    return sink


def written(lake, store, **options):
    (write,) = lake.refresh(**options).writes
    assert store.rows == bag(lake.sql("FROM counts"))
    return write.action, write.inserted, write.deleted


def fail():
    raise OSError("the line went dead")


@pytest.mark.parametrize("kind", [Durable, Forgetful])
def test_the_table_then_each_change_and_never_an_epoch_twice(lake, feed, store, kind):
    sink = set_up(lake, feed, kind(store))
    assert written(lake, store) == ("overwrite", 2, 0)
    assert written(lake, store) == ("already committed", 0, 0)
    feed.commit([(3, "a")])
    assert written(lake, store) == ("change", 1, 1)
    feed.commit([(4, "a")], [(3, "a")])
    assert written(lake, store) == ("change", 0, 0)
    assert written(lake, store, full=True) == ("already committed", 0, 0)
    contract = sink.contract()
    assert (dict(contract.epoch), contract.table_ids, contract.app_id) == ({"t": 3}, {"t": "feed"}, "lakelet:kept")


@pytest.mark.parametrize(("kind", "action"), [(Durable, "change"), (Forgetful, "overwrite")])
def test_after_a_restart(lake, feed, store, kind, action):
    set_up(lake, feed, kind(store))
    lake.refresh()
    with ll.open(lake.uri) as reopened:
        reopened.add_source("t", feed)
        for row in [(3, "c"), (4, "d")]:
            feed.commit([row])
            report = reopened.refresh()
            assert (report.detached_sinks, report.writes) == (["kept"], [])
        reopened.add_sink("counts", kind(store))
        assert reopened.version == report.version
        assert written(reopened, store)[:2] == (action, 2 if kind is Durable else 4)


@pytest.mark.parametrize(
    ("kind", "moment", "action"),
    [
        (Durable, "before", "change"),
        (Durable, "after", "already committed"),
        (Forgetful, "before", "overwrite"),
        (Forgetful, "after", "overwrite"),
    ],
)
def test_a_failing_sink_holds_back_nothing_and_then_catches_up(lake, feed, store, kind, moment, action):
    sink, other = set_up(lake, feed, kind(store)), Store()
    lake.add_sink("counts", Durable(other, "later"))
    lake.refresh()
    feed.commit([(3, "c")])
    setattr(sink, moment, fail)
    with pytest.raises(OSError, match="the line went dead"):
        lake.refresh()
    assert other.rows == bag(lake.sql("FROM counts")) == {("a", 1): 1, ("b", 1): 1, ("c", 1): 1}
    setattr(sink, moment, lambda: None)
    lake.remove_sink("later")
    assert written(lake, store)[0] == action


def test_another_plan_replaces_the_table_but_another_layout_does_not(lake, feed, store):
    lake.add_source("t", feed)
    lake.create_view("below", "FROM t")
    lake.create_view("counts", "SELECT v, count(*) AS n FROM below GROUP BY v")
    lake.add_sink("counts", Durable(store))
    lake.refresh()
    lake.create_view("below", "select *\nfrom t -- all of it", replace=True)
    assert written(lake, store)[0] == "already committed"
    lake.create_view("below", "FROM t WHERE id > 1", replace=True)
    assert written(lake, store) == ("overwrite", 1, 0)


@pytest.mark.parametrize("table_id", ["other", "feed"])
def test_a_source_that_was_dropped_and_created_again_replaces_the_table(lake, feed, store, table_id):
    set_up(lake, feed, Durable(store))
    feed.commit([(3, "c")])
    lake.refresh()
    feed.table_id, feed.log = table_id, [([(9, "z")], [])]
    assert written(lake, store) == ("overwrite", 1, 0)


def test_a_table_that_was_dropped_and_created_again_replaces_it_too(lake, store):
    lake.create_table("t", [{"v": "a"}])
    lake.create_view("counts", QUERY)
    lake.add_sink("counts", Durable(store))
    lake.refresh()
    lake.sql("CREATE OR REPLACE TABLE t AS SELECT 'z' AS v")
    assert written(lake, store) == ("overwrite", 1, 0)
    lake.sql("INSERT INTO t VALUES ('y'); REFRESH MATERIALIZED VIEW counts")
    assert len(store.rows) == 2


@pytest.mark.parametrize("same_lake", [True, False])
@pytest.mark.parametrize("moment", ["before it reads the contract", "before it writes"])
def test_a_writer_that_is_merely_behind_never_moves_a_sink_back(lake, feed, store, tmp_path, same_lake, moment):
    slow = set_up(lake, feed, Durable(store))
    lake.refresh()
    with ll.open(lake.uri if same_lake else tmp_path / "twin") as rival:
        set_up(rival, feed, Durable(store))

        def overtake():
            feed.commit([(4, "d")])
            rival.refresh()

        feed.commit([(3, "c")])
        if moment == "before it writes":
            slow.before = overtake
            with pytest.raises(ll.ConcurrentWriteError):
                lake.refresh()
        else:
            slow.contract = lambda version=None: overtake() or Durable.contract(slow)
            assert lake.refresh().writes[0].action == "already committed"
    assert len(store.rows) == 4
    set_up(lake, feed, Durable(store))
    assert written(lake, store)[0] == "already committed"
    feed.commit([(5, "e")])
    assert written(lake, store)[0] == ("change" if same_lake else "overwrite")


def test_a_new_lake_over_a_source_that_went_back_replaces_the_table(lake, feed, store, tmp_path):
    feed.commit([(3, "c")])
    set_up(lake, feed, Durable(store))
    lake.refresh()
    with ll.open(tmp_path / "fresh") as fresh:
        set_up(fresh, Feed((9, "z")), Durable(store))
        assert written(fresh, store) == ("overwrite", 1, 0)


@pytest.mark.parametrize("appends", [0, 1, 2])
@pytest.mark.on_disk
def test_a_lake_restored_from_a_backup_replaces_the_table(lake, store, tmp_path, appends):
    lake.create_table("t", [{"v": "a"}])
    lake.create_view("counts", QUERY)
    lake.add_sink("counts", Durable(store))
    shutil.copytree(lake.uri, tmp_path / "backup")
    lake.append("t", [{"v": "lost"}])
    lake.refresh()
    with ll.open(tmp_path / "backup") as restored:
        for _ in range(appends):
            restored.append("t", [{"v": "new"}])
            restored.refresh()
        restored.add_sink("counts", Durable(store))
        assert written(restored, store)[0] == "overwrite"


def test_a_sink_behind_expired_history_gets_the_whole_table(lake, feed, store):
    set_up(lake, feed, Durable(store))
    lake.refresh()
    lake.remove_sink("kept")
    for row in [(3, "c"), (4, "d")]:
        feed.commit([row])
        lake.refresh()
    lake.expire_snapshots(timedelta(0))
    lake.garbage_collect(timedelta(0))
    lake.add_sink("counts", Durable(store))
    assert written(lake, store) == ("overwrite", 4, 0)


def test_the_epoch_of_a_view_of_the_time_has_it(lake, store):
    lake.create_view("counts", "SELECT day(now() AT TIME ZONE 'UTC') AS today")
    lake.add_sink("counts", Durable(store))
    lake.refresh(at=day(5))
    assert written(lake, store, at=day(5))[0] == "already committed"
    assert written(lake, store, at=day(6)) == ("change", 1, 1)
    assert written(lake, store, at=day(2)) == ("change", 1, 1)


@pytest.mark.parametrize(("kind", "retires"), [(Durable, True), (Forgetful, False)])
def test_a_view_retires_state_only_if_its_sinks_keep_what_is_retired(lake, store, kind, retires):
    lake.sql("CREATE TABLE t (seen TIMESTAMPTZ)")
    query = "SELECT seen, count(*) AS n FROM t GROUP BY seen"
    lake.create_view("counts", query, arrives_within=("t.seen", timedelta(days=1)))
    lake.add_sink("counts", kind(store))
    for number in range(200):
        lake.append("t", [{"seen": day(number)}])
        lake.refresh()
    assert len(store.rows) == 200
    assert (sum(operator.state_rows for operator in lake.explain("counts").operators) < 100) == retires


def test_newer_inputs_are_written_though_the_sink_holds_a_later_time(lake, feed, store, tmp_path):
    query = "SELECT v FROM t WHERE now() > '2000-01-01'"
    with ll.open(tmp_path / "earlier") as earlier:
        for one in (earlier, lake):
            one.add_source("t", feed)
            one.create_view("counts", query)
            one.add_sink("counts", Durable(store))
        earlier.refresh(at="2100-01-01")
    feed.commit([(3, "c")])
    assert written(lake, store) == ("overwrite", 3, 0)


def test_views_that_swap_their_queries_are_another_plan(lake, feed, store, tmp_path):
    with ll.open(tmp_path / "swapped") as swapped:
        for one, names in [(lake, "xy"), (swapped, "yx")]:
            one.add_source("t", feed)
            for name, aggregate in zip(names, ["min", "max"], strict=True):
                one.create_view(name, f"SELECT {aggregate}(id) AS n FROM t")
            one.create_view("counts", "SELECT x.n - y.n AS gap FROM x, y")
            one.add_sink("counts", Durable(store))
            assert written(one, store)[0] == "overwrite"


def test_take_over_is_remembered_and_an_altered_table_is_noticed_at_once(lake, feed, tmp_path):
    write_deltalake(tmp_path / "out", pa.table({"theirs": [1]}))
    set_up(lake, feed, ll.DeltaSink(tmp_path / "out", take_over=True))
    with ll.open(lake.uri) as reopened:
        assert reopened.refresh().writes[0].action == "overwrite"
    lake.add_sink("counts", ll.DeltaSink(tmp_path / "out"))
    DeltaTable(tmp_path / "out").delete("v = 'a'")
    with pytest.raises(ll.InvalidInputError, match="take_over"):
        lake.refresh()


@pytest.mark.parametrize(
    "place", ["postgresql://me:hunter2@db/x", "https://db/x?table=a&Token=hunter2", "host=db password=hunter2 user=me"]
)
@pytest.mark.on_disk
def test_credentials_reach_neither_the_lake_nor_an_error(lake, feed, store, place):
    set_up(lake, feed, Durable(store, location=place))
    assert written(lake, store)[0] == "overwrite"
    with pytest.raises(ll.InvalidInputError, match="already writes") as clash:
        lake.add_sink("counts", Durable(store, "twin", location=place))
    with pytest.raises(ll.InvalidInputError) as remote:
        lake.add_source("far", ll.LakeSource("s3://me:hunter2@bucket/x?token=hunter2", "t"))
    assert "hunter2" not in f"{clash.value} {remote.value}"
    assert not any(b"hunter2" in file.read_bytes() for file in Path(lake.uri).rglob("*") if file.is_file())


def test_a_trial_branch_never_reaches_a_sink(lake, feed, tmp_path):
    set_up(lake, feed, ll.ParquetSink(tmp_path / "out.parquet"))
    lake.create_branch("trial")
    with ll.open(lake.uri, branch="trial") as trial:
        assert trial.refresh().writes == []
    assert not (tmp_path / "out.parquet").exists()
    with ll.open(lake.uri) as reopened:
        assert reopened.refresh().writes[0].action == "overwrite"


def test_a_sink_follows_its_view_and_has_a_place_of_its_own(lake, feed, store):
    set_up(lake, feed, Durable(store))
    for clash in (Durable(store, location="elsewhere"), Durable(store, "other", location="kept")):
        with pytest.raises(ll.InvalidInputError, match="the sink kept already writes counts"):
            lake.add_sink("counts", clash)
    with pytest.raises(ll.InvalidInputError, match="not a view"):
        lake.add_sink("t", Durable(store, "other"))
    lake.rename("counts", "renamed")
    assert lake.refresh().writes[0].action == "overwrite"
    lake.drop("renamed")
    with pytest.raises(ll.NotFoundError, match="no sink named kept"):
        lake.remove_sink("kept")


@pytest.mark.parametrize("promise", [ll.equivalent(), ll.equivalent(floats=ll.within(rel=1e-12))])
def test_a_view_that_cannot_be_reproduced_is_refused_by_name(lake, feed, store, promise):
    set_up(lake, feed, Durable(store, reproducible=promise))
    lake.create_view("noisy", "SELECT id, random() AS luck FROM t")
    lake.create_view("above", "SELECT max(luck) AS best FROM noisy")
    with pytest.raises(ll.InvalidInputError, match=r"in noisy, random\(\)"):
        lake.add_sink("above", Durable(Store(), "strict", reproducible=promise))
    lake.create_view("counts", "SELECT random() AS luck", replace=True)
    with pytest.raises(ll.InvalidInputError, match=r"in counts, random\(\)"):
        lake.refresh("counts")
    lake.create_view("skewed", "SELECT skewness(id) AS skew FROM t", refresh="full")
    with pytest.raises(ll.InvalidInputError, match=r"skewness\(\)"):
        lake.add_sink("skewed", Durable(Store(), "strict", reproducible=promise))
    lake.add_sink("above", Durable(Store(), "lenient"))
    assert [lake.refresh("above").writes[0].action for _ in range(2)] == ["overwrite", "change"]
