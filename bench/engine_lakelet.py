"""Lakelet's side of the benchmark against incremental engines."""

import os
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

import lake_calls
import pyarrow as pa
import tpch
from change import Change
from lake_process import LakeProcess
from lines import WrongAnswer
from scratch import copy_of_lake

_VIEW = "answer"


@dataclass(frozen=True)
class Round:
    """`refresh_seconds` include the durable commit, and `operator_seconds` leave it out."""

    refresh_seconds: float
    operator_seconds: float


def load(files: Mapping[str, Path], folder: Path) -> None:
    with LakeProcess(folder) as lake:
        lake.call(lake_calls.load, files, tpch.PRIMARY_KEYS)


def run_rounds(loaded: Path, query: str, changes: Sequence[Change]) -> tuple[list[Round], pa.Table]:
    """Gives the rounds and the last answer. It works on a copy of the lake."""
    with copy_of_lake(loaded) as folder, LakeProcess(folder) as lake:
        lake.call(lake_calls.build, _VIEW, query)
        # Otherwise our first commits would wait for the disk to take the peers' files.
        os.sync()
        rounds = []
        for change in changes:
            lake.call(lake_calls.write, change)
            seconds, report = lake.call(lake_calls.refresh_all)
            view = report.views[_VIEW]
            if view.mode != "incremental":
                raise WrongAnswer(f"a refresh was {view.mode}: {view.reason}")
            rounds.append(Round(seconds, view.seconds))
        return rounds, lake.call(lake_calls.rows, _VIEW)
