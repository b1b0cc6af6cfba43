"""Lakelet on Apache Spark: a data source, and sharded views that refresh on the executors. See docs/spark.md."""

from __future__ import annotations

from datetime import date
from importlib.util import find_spec
from typing import TYPE_CHECKING, Any

from lakelet.errors import InvalidInputError, UnsupportedError
from lakelet.lake import Lake
from lakelet.reports import Report
from lakelet.spark.tasks import SparkTasks
from lakelet.table import Table

if TYPE_CHECKING:
    import ibis
    from pyspark.sql import SparkSession

if find_spec("pyspark") is None:
    raise UnsupportedError("PySpark is not installed", 'install Lakelet with `pip install ".[spark]"`')

__all__ = ["create_view", "refresh", "register"]


def register(spark: SparkSession) -> None:
    """Gives the session the format "lakelet"."""
    from lakelet.spark.data_source import LakeletDataSource

    spark.dataSource.register(LakeletDataSource)


def refresh(spark: SparkSession, lake: Lake, *names: str, full: bool = False, at: date | str | None = None) -> Report:
    """Does what `Lake.refresh` does, with the tasks of sharded views on Spark's executors.

    Sources, other views and sinks stay on the driver, and all is still one commit.
    """
    return _on_spark(spark, lake).refresh(*names, full=full, at=at)


def create_view(spark: SparkSession, lake: Lake, name: str, query: str | ibis.Table, **options: Any) -> Table:
    """Does what `Lake.create_view` does, with the first build on Spark's executors. It needs `shard_by`."""
    if options.get("shard_by") is None:
        raise InvalidInputError(
            f"{name} has no shard_by, so Spark cannot build it", "give one, or use lake.create_view"
        )
    return _on_spark(spark, lake).create_view(name, query, **options)


def _on_spark(spark: SparkSession, lake: Lake) -> Lake:
    if not isinstance(lake, Lake):
        raise InvalidInputError(f"lake is a {type(lake).__name__}", "give the session first, then what ll.open gave")
    try:
        context = spark.sparkContext
    except AttributeError as error:
        hint = "give a SparkSession that runs its own driver, and not one of Spark Connect"
        raise UnsupportedError(f"that {type(spark).__name__} has no SparkContext", hint) from error
    return Lake(lake._lake, SparkTasks(lambda: context))
