"""The benchmark of flights and events, run at a size where only its answers mean anything."""

import re
from collections import Counter
from dataclasses import replace
from pathlib import Path

import baseline
import pytest
from lines import WrongAnswer
from stream import write_stream
from stream_events import events
from stream_flights import flights

import views

EXAMPLE = Path(__file__).resolve().parents[2] / "examples/flights"


def test_every_view_of_the_events_is_incremental_and_right():
    stream = events(2000)
    together = {name: query for case in stream.cases.values() for name, query in case.items()}
    (measured,) = views.measure_stream(replace(stream, cases={"all": together}), 2000, 2)
    assert (len(together), measured.refusal, len(measured.refresh_seconds)) == (5, None, 2)


@pytest.mark.long
def test_every_case_is_measured_alone():
    assert [line.figure is not None for line in views.measure_lines(50_000, 2)] == [True] * 12


def test_the_flights_models_are_incremental_and_right():
    stream = flights(2000)
    models = {file.stem for file in (EXAMPLE / "models").iterdir()}
    together = stream.cases["all models at once"]
    assert together.keys() == models < stream.cases.keys()
    assert list(stream.cases["airline_punctuality"]) == ["airline_months", "airline_punctuality"]
    keys = re.findall(r"\[sources\.(\w+)\]\n.*\npk = \[(.*)\]", (EXAMPLE / "lakelet.toml").read_text())
    assert stream.primary_keys == {table: tuple(re.findall(r"\w+", key)) for table, key in keys}
    (measured,) = views.measure_stream(replace(stream, cases={"all": together}), 2000, 2)
    assert (measured.refusal, len(measured.refresh_seconds)) == (None, 2)


@pytest.mark.long
def test_repeated_flights_keep_their_keys_apart_and_their_weather():
    stream = flights(400_000)
    with baseline.connect() as connection:
        connection.register("weather", stream.dimensions["weather"])
        counts = []
        for _ in range(2):
            connection.register("flights", next(stream.batches))
            query = """SELECT min(flights.year), count(*), count(DISTINCT (time_hour, carrier, flight)), count(temp)
                FROM flights LEFT JOIN weather USING (origin, time_hour)"""
            counts.append(connection.sql(query).fetchone())
    with_weather = counts[0][-1]
    assert with_weather > 330_000
    assert counts == [(year, 336_776, 336_776, with_weather) for year in (2013, 2014)]


def test_keys_of_events_follow_zipfs_law():
    batch = next(events(50_000).batches)
    for column in ("visitor", "product_id", "page"):
        counts = [count for _, count in Counter(batch[column].to_pylist()).most_common(10)]
        assert counts[0] / counts[9] == pytest.approx(10, rel=0.15)


def test_each_round_inserts_800_rows_updates_100_and_deletes_100(tmp_path):
    files, changes = write_stream(events(5000), 5000, 10, tmp_path / "given")
    database = baseline.ChangedTables(files, changes, tmp_path / "changed").database
    database.read_parquet(str(files["events"])).create_view("initial")
    query = """
        SELECT count(*) FILTER (initial.cents IS NULL), count(*) FILTER (events.cents IS NULL),
            count(*) FILTER (events.cents != initial.cents)
        FROM events FULL JOIN initial USING (event_id)"""
    # A row may happen to draw its own values.
    assert database.sql(query).fetchone() == (8000, 1000, pytest.approx(1000, abs=5))


def test_a_wrong_answer_is_caught(skewed_baseline):
    skewed_baseline("count(*)", "count(*) + 1")
    with pytest.raises(WrongAnswer, match="skewed_join has the row"):
        views.measure_lines(1000, 1, ["events"])


def test_a_view_that_cannot_be_incremental_is_not_measured(monkeypatch):
    stream = replace(events(1000), cases={"dice": {"dice": "SELECT random() AS r FROM events"}})
    monkeypatch.setitem(views.STREAMS, "events", lambda rows: stream)
    (line,) = views.measure_lines(1000, 1, ["events"])
    assert not line.is_met
    assert "dice cannot be refreshed incrementally" in line.notes[0]
