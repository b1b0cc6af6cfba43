"""The benchmark of a star schema and its marts, at a size where only its answers mean anything."""

import pickle
import sys

import baseline
import pipeline
import pytest
from lines import WrongAnswer
from star import MARTS, Star, write_star

import lakelet as ll


def test_every_mart_is_incremental_and_right_and_the_lake_is_kept(tmp_path):
    measured = pipeline.measure(Star(3000, 12), 5, tmp_path / "kept")
    assert all(mart.rows > 0 and mart.added_bytes > 0 for mart in measured.marts.values())
    assert len(pickle.loads((tmp_path / "kept/changes.pickle").read_bytes())) == len(measured.refresh_seconds) == 5
    with ll.open(tmp_path / "kept/lake") as lake:
        assert lake.views() == sorted(MARTS)
        assert lake.sql("SELECT count(*) AS facts FROM sales").records() == [{"facts": 3000}]


def test_each_round_changes_1000_facts_and_every_fifth_ten_customers(tmp_path):
    files, changes = write_star(Star(10_000, 12), 10, tmp_path / "given")
    assert [len(change.inputs.get("moved", ())) for change in changes] == [0, 0, 0, 0, 10] * 2
    database = baseline.ChangedTables(files, changes, tmp_path / "changed").database
    for table in ("sales", "customers"):
        database.read_parquet(str(files[table])).create_view(f"first_{table}")
    facts = """
        SELECT count(*) FILTER (old.amount IS NULL), count(*) FILTER (new.amount IS NULL),
            count(*) FILTER (new.amount != old.amount)
        FROM sales AS new FULL JOIN first_sales AS old USING (sale_id)"""
    # A row may happen to draw its own values.
    assert database.sql(facts).fetchone() == (5000, 2500, pytest.approx(2500, rel=0.03))
    assert database.sql("SELECT count(*) FROM (FROM customers EXCEPT FROM first_customers)").fetchone() == (20,)
    joined = """SELECT count(*) FROM sales JOIN stores USING (store_id) JOIN days USING (day_id)
        JOIN products USING (product_id) JOIN customers USING (customer_id)"""
    assert database.sql(joined).fetchone() == (12_500,)


@pytest.mark.long
def test_a_wrong_first_build_is_caught(skewed_baseline):
    skewed_baseline("count(*)", "count(*) + 1")
    with pytest.raises(WrongAnswer, match="as built, segment_categories has the row"):
        pipeline.measure(Star(1000, 1), 1)


def test_a_wrong_refresh_is_caught(monkeypatch):
    monkeypatch.setattr(pipeline.LakeProcess, "refresh_incrementally", lambda lake: 1)
    with pytest.raises(WrongAnswer, match="after the rounds, segment_categories has"):
        pipeline.measure(Star(1000, 1), 1)


@pytest.mark.parametrize(("size", "target"), [("small", 25), ("large", 100)])
def test_the_lines_count_the_write_and_the_larger_size_of_the_views(size, target):
    marts = {"one": pipeline.Mart(10, 100, 1, [1, 3]), "two": pipeline.Mart(20, 200, 1, [4, 4])}
    measured = pipeline.Measurement(Star(1000, 2), 100, marts, [1, 1], [1, 3], final_bytes=500)
    assert [(line.figure, line.target) for line in pipeline.target_lines(measured, size)] == [
        (2, target),
        (4, 1),
        (5, 3),
    ]


@pytest.mark.parametrize(
    "option", ["--only=huge", "--facts=10", "--marts=13", "--rounds=0", "--rounds=5000", "--keep=."]
)
def test_a_bad_option_is_named(option, monkeypatch, capsys, tmp_path):
    (tmp_path / "small").mkdir()
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(sys, "argv", ["pipeline.py", option])
    with pytest.raises(SystemExit, match="2"):
        pipeline.main()
    assert option.partition("=")[0] in capsys.readouterr().err.splitlines()[-1]
