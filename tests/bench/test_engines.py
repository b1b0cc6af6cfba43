"""The benchmark against incremental engines, run at a scale where only its answers mean anything."""

import sys

import duckdb
import engine_peers
import engines
import pytest
import tpch
from baseline import ChangedTables, answer
from engine_feed import Feed
from engine_lakelet import Round
from engine_peers import Peer, UnableToRun
from lines import WrongAnswer
from tpch_changes import order_changes

# Adds up the weights in the files up to a round, runs the query over the rows that are left, and claims two rounds.
RECOMPUTING_PEER = """
import json, pathlib, sys, duckdb
last_round, query, _, folder = sys.argv[1:5]
for file in pathlib.Path(folder).iterdir():
    duckdb.sql(f'''CREATE VIEW {file.stem} AS SELECT * EXCLUDE (round, weight), sum(weight) AS total FROM '{file}'
        WHERE round <= {last_round} GROUP BY ALL HAVING total <> 0''')
print('["round", 0.25]\\n["round", 0.75]')
print(json.dumps(["answer", duckdb.sql(query).fetchall()], default=str))
"""
PEER = Peer("recomputing", None, fixed_point=False, has_limit=True)


@pytest.fixture(scope="module")
def feed():
    files = tpch.table_files(0.01)
    return Feed(files, order_changes(files, 3, scattered=True))


def recompute(feed, number, last_round):
    command = [sys.executable, "-c", RECOMPUTING_PEER, str(last_round), tpch.query_text(number)]
    return engine_peers.run_rounds(PEER, command, number, feed, seconds=1, load_seconds=60)


def test_the_expected_answer_is_that_of_the_changed_tables(feed, tmp_path):
    tables = ChangedTables(tpch.table_files(0.01), feed.changes[:2], tmp_path / "tables")
    query = tpch.query_text(5)
    assert feed.answer(query, 2) == answer(tables.database, query) != feed.answer(query, 3)


@pytest.mark.parametrize("number", [1, 3])
def test_a_peer_that_stops_early_is_checked_at_its_last_round(feed, number):
    assert recompute(feed, number, last_round=2) == [0.25, 0.75]


def test_a_peer_that_skips_a_round_is_wrong(feed):
    with pytest.raises(WrongAnswer, match="after 2 rounds, q1 in recomputing has the row"):
        recompute(feed, 1, last_round=1)


def test_fixed_point_files_hold_hundredths_and_days(feed, tmp_path):
    feed.write(tpch.query_text(1), tmp_path, fixed_point=True)
    totals = duckdb.read_csv(tmp_path / "lineitem.csv").aggregate("sum(weight * l_tax), sum(weight * l_shipdate)")
    expected = feed.answer("SELECT sum(l_tax) * 100, sum(epoch(l_shipdate) / 86400) FROM lineitem", 3)
    assert totals.fetchone() == tuple(column[0].as_py() for column in expected.columns)


@pytest.mark.parametrize(
    ("program", "load_seconds", "reason"),
    [
        ("raise SystemExit('no memory')", 60, "no memory"),
        ("", 60, "it gave no answer"),
        ("import time; time.sleep(60)", 0.1, "stopped .* before the end of its first round"),
    ],
)
def test_a_peer_that_fails_says_why(feed, program, load_seconds, reason):
    with pytest.raises(UnableToRun, match=reason):
        engine_peers.run_rounds(PEER, [sys.executable, "-c", program], 1, feed, 0.1, load_seconds)


def test_without_cargo_the_line_says_so(monkeypatch, tmp_path):
    monkeypatch.setenv("PATH", str(tmp_path))
    monkeypatch.setenv("LAKELET_CACHE_DIR", str(tmp_path))
    (line,) = engines.measure_lines(0.01, 1, ["dbsp"], 1)
    assert line.figure is None
    assert "cargo is not on the PATH" in line.notes[0]


def test_a_figure_compares_the_same_rounds_of_all_three_queries():
    ours = {number: [Round(refresh_seconds=2, operator_seconds=1), Round(100, 100)] for number in engines.QUERIES}
    theirs = {1: [2.0], 3: [8.0], 5: [32.0]}
    line = engines.compare("duckstring", ours, theirs, [])
    assert line.figure == pytest.approx(4)
    assert line.notes[0] == "q1: 2,000 ms against our 2,000 ms; it got to round 1 of 2"
    assert engines.compare("dbsp", ours, theirs, []).figure == pytest.approx(1 / 8)
    assert engines.compare("pathway", ours, {1: [2.0]}, ["q3: no memory"]).figure is None


@pytest.mark.long
@pytest.mark.parametrize("peer", engines.PEERS)
def test_every_peer_gives_the_right_answers(peer):
    (line,) = engines.measure_lines(0.01, 3, [peer], 300)
    if "cargo is not on the PATH" in line.notes[0]:
        pytest.skip(line.notes[0])
    assert line.figure is not None, line.notes
