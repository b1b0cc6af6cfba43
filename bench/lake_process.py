"""A lake that is open in a process of its own, so that its memory and caches are not mixed with a peer's."""

from __future__ import annotations

import os
import pickle
import select
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Mapping
from pathlib import Path
from typing import Any, Concatenate, ParamSpec, TypeVar, cast

import lake_calls
from lines import WrongAnswer

import lakelet as ll

MEMORY_LIMIT = "2GB"

Arguments = ParamSpec("Arguments")
Outcome = TypeVar("Outcome")


class LakeProcess:
    """`open_seconds` is the time that opening it and starting its engine took, after Python had started.

    A call that takes longer than `call_seconds` ends the process, and raises TimeoutError. `variables` are added to its
    environment.
    """

    def __init__(
        self, folder: Path | str, call_seconds: float | None = None, variables: Mapping[str, str] | None = None
    ) -> None:
        self._call_seconds = call_seconds
        command = [sys.executable, __file__, str(folder)]
        # A process that is stopped cannot remove what it has spilled.
        self._spills = tempfile.TemporaryDirectory()
        environment = {**os.environ, **(variables or {}), "TMPDIR": self._spills.name}
        self._process = subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, env=environment)
        self.open_seconds: float = self._receive()

    def call(
        self,
        function: Callable[Concatenate[ll.Lake, Arguments], Outcome],
        *arguments: Arguments.args,
        **keywords: Arguments.kwargs,
    ) -> Outcome:
        """Runs `function(lake, ...)` in the process, which imports the function's module."""
        assert self._process.stdin and self._process.stdout
        pickle.dump((function, arguments, keywords), self._process.stdin)
        self._process.stdin.flush()
        if not select.select([self._process.stdout], [], [], self._call_seconds)[0]:
            self._process.kill()
            raise TimeoutError(f"Lakelet was stopped after {self._call_seconds:g} s in {function.__name__}")
        return cast(Outcome, self._receive())

    def refresh_incrementally(self) -> float:
        """Refreshes every view, and gives the seconds. Raises WrongAnswer if one was recomputed instead."""
        seconds, report = self.call(lake_calls.refresh_all)
        for view in report.views.values():
            if view.mode == "full":
                raise WrongAnswer(f"a refresh of {view.name} was full: {view.reason}")
        return seconds

    def peak_memory_bytes(self) -> int:
        """Gives the most that was ever resident, Python and the libraries included."""
        status = Path(f"/proc/{self._process.pid}/status").read_text()
        return int(status.partition("VmHWM:")[2].split()[0]) * 1024

    def __enter__(self) -> LakeProcess:
        return self

    def __exit__(self, *exception: object) -> None:
        self._process.communicate()
        self._spills.cleanup()

    def _receive(self) -> Any:
        assert self._process.stdout
        try:
            outcome = pickle.load(self._process.stdout)
        except EOFError:
            raise ChildProcessError(f"the lake's process ended with status {self._process.wait()}") from None
        if isinstance(outcome, ll.LakeletError):
            raise outcome
        return outcome


def start_engine(lake: ll.Lake) -> None:
    """A lake starts DuckDB at the first call that needs it. That is start-up, so this takes it out of a refresh."""
    lake.sql("SELECT 1")


def _send(outcome: object) -> None:
    pickle.dump(outcome, sys.stdout.buffer)
    sys.stdout.buffer.flush()


def _serve(folder: str) -> None:
    start = time.perf_counter()
    with ll.open(folder, memory_limit=MEMORY_LIMIT) as lake:
        start_engine(lake)
        _send(time.perf_counter() - start)
        while True:
            try:
                function, arguments, keywords = pickle.load(sys.stdin.buffer)
            except EOFError:
                return
            try:
                _send(function(lake, *arguments, **keywords))
            except ll.LakeletError as error:
                _send(error)


if __name__ == "__main__":
    _serve(sys.argv[1])
