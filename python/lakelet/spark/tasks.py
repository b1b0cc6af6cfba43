"""Runs the tasks of sharded views on Spark's executors. Only metadata passes through here."""

from __future__ import annotations

import functools
import os
import re
import sys
import uuid
from collections.abc import Callable
from concurrent.futures import Future, wait
from dataclasses import dataclass
from threading import Thread
from typing import TYPE_CHECKING, Any, TypeVar

from lakelet.errors import LakeletError, NotFoundError, _from_stream, _to_text
from lakelet.lake import Lake, open

if TYPE_CHECKING:
    from pyspark import SparkContext

_Value = TypeVar("_Value")
# Spark hands on an executor's exception as text, in which this marks one of Lakelet's.
_MARK = "lakelet-error:"


@dataclass(frozen=True)
class _Place:
    """How an executor opens the lake. It keeps that open for the tasks of one `call`."""

    call: str
    uri: bytes
    branch: str
    storage_options: tuple[tuple[str, str], ...]
    memory_limit: str | None


class SparkTasks:
    """What the engine calls with each TaskSet."""

    def __init__(self, connect: Callable[[], SparkContext]) -> None:
        self._connect = connect
        self._call = uuid.uuid4().hex

    def __call__(self, tasks: dict[str, Any]) -> list[str]:
        context = self._connect()
        try:
            return self._run(context, tasks)
        except Exception as failure:
            raise _explain(failure, tasks["title"]) from failure

    def _run(self, context: SparkContext, tasks: dict[str, Any]) -> list[str]:
        memory_limit = context.getConf().get("spark.lakelet.memory_limit", None)
        place = _Place(self._call, tasks["uri"], tasks["branch"], tuple(tasks["storage_options"].items()), memory_limit)
        tag = f"lakelet-{self._call}"
        # Such as the caller's job group and scheduler pool, which Spark keeps by thread.
        properties = context._jsc.sc().getLocalProperties().clone()

        def collect() -> list[str]:
            context._jsc.sc().setLocalProperties(properties)
            context.addJobTag(tag)
            context.setJobDescription(f"lakelet {tasks['title']}")
            numbers = context.parallelize(tasks["numbers"], len(tasks["numbers"]))
            return list(numbers.map(functools.partial(_run_task, place, tasks["work"])).collect())

        try:
            return _in_another_thread(collect)
        except KeyboardInterrupt:
            context.cancelJobsWithTag(tag)
            raise


def for_command_line() -> SparkTasks:
    """Spark starts when the first task is due, with the settings that it finds itself."""
    # On the main thread, PySpark would take Ctrl-C away from the command.
    return SparkTasks(lambda: _in_another_thread(_running_spark))


def _running_spark() -> SparkContext:
    from pyspark import SparkContext
    from pyspark.sql import SparkSession

    # --watch may outlive Java, and PySpark would go on calling the process that is gone.
    java = getattr(SparkContext._gateway, "proc", None)
    if java is not None and java.poll() is not None:
        SparkContext._gateway = SparkContext._jvm = SparkContext._active_spark_context = None
        SparkSession._instantiatedSession = SparkSession._activeSession = None
    try:
        builder = SparkSession.builder.appName("lakelet").config("spark.ui.showConsoleProgress", "false")
        context = builder.getOrCreate().sparkContext
    except Exception as failure:
        hint = "Spark needs Java 17 or later; check JAVA_HOME, PYSPARK_SUBMIT_ARGS and spark-defaults.conf"
        raise LakeletError(f"Spark did not start: {_cause_of(failure)}", hint) from failure
    if context.master.startswith("local") and "PYSPARK_PYTHON" not in os.environ:
        context.pythonExec = sys.executable
    return context


def _in_another_thread(work: Callable[[], _Value]) -> _Value:
    """Leaves this one free to hear Ctrl-C. Python does not wait for the other when it exits."""
    outcome: Future[_Value] = Future()

    def run() -> None:
        try:
            outcome.set_result(work())
        except BaseException as error:
            outcome.set_exception(error)

    Thread(target=run, daemon=True).start()
    while not outcome.done():
        wait([outcome], timeout=0.1)
    return outcome.result()


@functools.lru_cache(maxsize=1)
def _open(place: _Place, threads: int) -> Lake:
    try:
        options = dict(place.storage_options)
        return open(
            os.fsdecode(place.uri),
            branch=place.branch,
            create=False,
            storage_options=options,
            threads=threads,
            memory_limit=place.memory_limit,
        )
    except NotFoundError as error:
        hint = "every executor must reach the driver's lake: keep it on S3 or on a shared file system"
        raise NotFoundError(f"on an executor, {error}", hint) from error


def _run_task(place: _Place, work: str, number: int) -> str:
    from pyspark import TaskContext

    try:
        return _open(place, TaskContext.get().cpus())._lake.run_task(work, number)
    except LakeletError as error:
        # Spark tries the task again, and the fault may lie with what is open here.
        _open.cache_clear()
        raise RuntimeError(f"{error} [{_MARK}{_to_text(error).encode().hex()}]") from error


def _explain(failure: Exception, title: str) -> LakeletError:
    # The last, since the message before it may quote any value.
    if own := re.findall(f"{_MARK}([0-9a-f]+)", str(failure)):
        return _from_stream(bytes.fromhex(own[-1]).decode())
    hint = "nothing was committed; check that the executors are up and have Lakelet installed, then refresh again"
    return LakeletError(f"Spark could not run the tasks of {title}: {_cause_of(failure)}", hint)


def _cause_of(failure: Exception) -> str:
    """Picks, from the traces of Java and Python, the line that says what went wrong."""
    lines = str(failure).splitlines() or [type(failure).__name__]
    in_python = [line for line in lines if re.match(r"[\w.]+Error: ", line)]
    in_java = [line.removeprefix(": ") for line in lines if line.startswith(": ")]
    return (in_python or in_java or lines)[0]
