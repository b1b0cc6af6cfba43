"""Every TPC-H and TPC-DS query, unedited, is incremental and equals DuckDB's answer after rounds of changes."""

import shutil

import pytest

import lakelet as ll
from harness.tpc import ROUNDS, Workload


@pytest.mark.parametrize(
    ("suite", "scale", "queries", "least_with_rows", "least_changed"),
    [
        ("tpch", 0.01, 22, 22, 15),
        ("tpcds", 0.01, 99, 70, 55),
        pytest.param("tpch", 0.2, 22, 22, 21, marks=pytest.mark.long),
        pytest.param("tpcds", 0.7, 99, 90, 80, marks=pytest.mark.long),
    ],
)
def test_every_query_follows_changes(tmp_path, suite, scale, queries, least_with_rows, least_changed):
    workload = Workload(suite, scale, tmp_path, ll.open(tmp_path / "lake"))
    for name in workload.queries:
        for view, query in workload.views_of(name).items():
            workload.lake.create_view(view, query, refresh="incremental")
    assert len(workload.queries) == queries
    answers = [{name: workload.check(name) for name in workload.queries}]
    for number in range(ROUNDS):
        workload.change(number)
        report = workload.lake.refresh()
        assert {view.mode for view in report.views.values()} == {"incremental"}
        answers.append({name: workload.check(name) for name in workload.queries})
    with_rows = sum(any(answer[name] for answer in answers) for name in workload.queries)
    changed = sum(answers[0][name] != answers[-1][name] for name in workload.queries)
    print(f"{with_rows} of {queries} queries gave rows, and {changed} changed")
    assert with_rows >= least_with_rows
    assert changed >= least_changed
    shutil.rmtree(tmp_path)


@pytest.mark.parametrize(
    ("suite", "keys", "least_sharded"),
    [
        ("tpch", ["l_orderkey", "o_orderkey", "ps_partkey"], 18),
        pytest.param(
            "tpcds",
            ["ss_item_sk", "cs_item_sk", "ws_item_sk", "i_item_sk", "c_customer_sk"],
            70,
            marks=pytest.mark.long,
        ),
    ],
)
def test_a_sharded_query_follows_changes_or_is_refused(tmp_path, suite, keys, least_sharded):
    workload = Workload(suite, 0.01, tmp_path, ll.open(tmp_path / "lake"))

    def shards(name, key):
        try:
            for view, query in workload.views_of(name).items():
                workload.lake.create_view(view, query, refresh="incremental", shard_by=key, shards=3, replace=True)
        except (ll.UnsupportedError, ll.InvalidInputError) as refusal:
            assert "the operator" in str(refusal) or f"{key} is not a column" in str(refusal)
            return False
        return True

    sharded = [name for name in workload.queries if any(shards(name, key) for key in keys)]
    print(f"{len(sharded)} were sharded; not {sorted(workload.queries.keys() - sharded)}")
    assert len(sharded) >= least_sharded
    for number in range(ROUNDS):
        workload.change(number)
        assert {view.mode for view in workload.lake.refresh().views.values()} == {"incremental"}
        for name in sharded:
            workload.check(name)
