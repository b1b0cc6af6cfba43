"""A real Spark on loopback, with two executor processes."""

import json
import os
import signal
import subprocess
import sys
from contextlib import contextmanager
from pathlib import Path
from unittest import mock

_INSTALLER = Path(__file__).resolve().parents[2] / "tools/spark.py"


def spark_variables(home):
    return json.loads(subprocess.check_output([sys.executable, _INSTALLER, home]))


@contextmanager
def spark_cluster(home):
    variables = spark_variables(home)
    sys.path.append(variables["PYTHONPATH"])
    from pyspark.sql import SparkSession

    import lakelet.spark

    on_interrupt = signal.getsignal(signal.SIGINT)
    with mock.patch.dict(os.environ, variables):
        spark = SparkSession.builder.getOrCreate()
    # PySpark takes Ctrl-C for itself, which later tests need.
    signal.signal(signal.SIGINT, on_interrupt)
    lakelet.spark.register(spark)
    try:
        yield spark
    finally:
        spark.stop()


def processes_of(spark):
    return processes_under(spark.sparkContext._gateway.proc.pid)


def processes_under(pid):
    """Gives the command line of that process and of each that it has started, by its id."""
    commands, parents = {}, [pid]
    while parents:
        folder = Path(f"/proc/{parents.pop()}")
        try:
            commands[int(folder.name)] = (folder / "cmdline").read_text()
            parents += [child for file in folder.glob("task/*/children") for child in file.read_text().split()]
        except OSError:
            continue  # It has just ended.
    return commands
