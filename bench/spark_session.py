"""A Spark on loopback, with two executor processes of one core each."""

from __future__ import annotations

import json
import os
import subprocess
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from pyspark.sql import SparkSession

_INSTALLER = Path(__file__).resolve().parents[1] / "tools/spark.py"


@contextmanager
def spark_session(home: Path) -> Iterator[SparkSession]:
    variables = json.loads(subprocess.check_output([sys.executable, _INSTALLER, home]))
    os.environ.update(variables)
    sys.path.append(variables["PYTHONPATH"])
    from pyspark.sql import SparkSession

    # The cluster's default is sized for the tests. A lake takes its memory beside the executor's.
    settings = {
        "spark.master": "local-cluster[2,1,5120]",
        "spark.executor.memory": "5g",
        "spark.driver.memory": "2g",
        "spark.sql.shuffle.partitions": "16",
        "spark.lakelet.memory_limit": "2GB",
    }
    with SparkSession.builder.config(map=settings).getOrCreate() as spark:
        yield spark
