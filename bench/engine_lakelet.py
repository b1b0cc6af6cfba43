"""Lakelet's side of the benchmark against incremental engines."""

import os
import shutil
import tempfile
import time
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

import lake_calls
import pyarrow as pa
import tpch
from change import Change
from lake_process import LakeProcess
from lines import WrongAnswer

import lakelet as ll

_VIEW = "answer"


@dataclass(frozen=True)
class Round:
    """`refresh_seconds` include the durable commit, and `operator_seconds` leave it out."""

    refresh_seconds: float
    operator_seconds: float


def load(files: Mapping[str, Path], folder: Path) -> None:
    with LakeProcess(folder) as lake:
        for table, file in files.items():
            lake.call(lake_calls.load, table, file, tpch.PRIMARY_KEYS[table])


def run_rounds(loaded: Path, query: str, changes: Sequence[Change]) -> tuple[list[Round], pa.Table]:
    """Gives the rounds and the last answer. It works on a copy of the lake, made of hard links."""
    with tempfile.TemporaryDirectory(dir=loaded.parent) as scratch:
        folder = shutil.copytree(loaded, Path(scratch) / "lake", copy_function=os.link)
        with LakeProcess(folder) as lake:
            lake.call(lake_calls.build, _VIEW, query)
            # Otherwise our first commits would wait for the disk to take the peers' files.
            os.sync()
            rounds = []
            for change in changes:
                lake.call(lake_calls.write, change)
                seconds, view = lake.call(_refresh)
                if view.mode != "incremental":
                    raise WrongAnswer(f"a refresh was {view.mode}: {view.reason}")
                rounds.append(Round(seconds, view.seconds))
            return rounds, lake.call(lake_calls.rows, _VIEW)


def _refresh(lake: ll.Lake) -> tuple[float, ll.ViewReport]:
    start = time.perf_counter()
    report = lake.refresh()
    return time.perf_counter() - start, report.views[_VIEW]
