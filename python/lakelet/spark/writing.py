"""Writes a DataFrame, or each batch of a stream: every task writes a part, and the driver commits them all at once.

Nothing is deleted when Spark aborts a write, since it also does so after a commit whose outcome is unknown.
"""

import uuid
from collections.abc import Iterator
from dataclasses import dataclass

import pyarrow as pa
from pyspark import TaskContext
from pyspark.sql.datasource import DataSourceArrowWriter, DataSourceStreamArrowWriter, WriterCommitMessage
from pyspark.sql.types import StructType

from lakelet.data import Streams
from lakelet.errors import UnsupportedError
from lakelet.spark.column_types import from_spark_schema
from lakelet.spark.options import Options

LAYOUT = ("pk", "partition_by", "cluster_by")


@dataclass
class Part(WriterCommitMessage):
    """`stream` is the id of a streaming query. Spark keeps it in the checkpoint, and tells it only to tasks."""

    text: str
    stream: str | None


class _Write:
    def __init__(self, options: Options, columns: StructType, overwrite: bool) -> None:
        self._options = options
        self._columns = from_spark_schema(columns)
        self._overwrite = overwrite
        self._name = uuid.uuid4().hex
        options.open_lake(create=True).close()

    def write(self, iterator: Iterator[pa.RecordBatch]) -> Part:
        return Part(self._write_part(iterator), TaskContext.get().getLocalProperty("sql.streaming.queryId"))

    def _write_part(self, batches: Iterator[pa.RecordBatch]) -> str:
        # A batch has the session's time zone, and may have the large forms of strings.
        rows = pa.RecordBatchReader.from_batches(self._columns, (batch.cast(self._columns) for batch in batches))
        layout = map(self._options.names, LAYOUT)
        with self._options.open_lake() as lake, Streams() as streams:
            return lake._lake.write_part(self._options.table, streams.of(rows), self._name, *layout)

    def _commit(self, parts: list[Part], batch: tuple[str, int] | None) -> None:
        # No rows at all still create or empty the table.
        texts = [part.text for part in parts] or [self._write_part(iter(()))]
        with self._options.open_lake() as lake:
            lake._lake.commit_parts(self._options.table, texts, self._overwrite, batch)


class TableWriter(_Write, DataSourceArrowWriter):
    def commit(self, messages: list[Part]) -> None:
        self._commit(messages, None)


class StreamWriter(_Write, DataSourceStreamArrowWriter):
    def commit(self, messages: list[Part], batchId: int) -> None:
        if not messages:
            self._commit(messages, None)
        elif messages[0].stream:
            self._commit(messages, (f"spark:{messages[0].stream}", batchId))
        else:
            message = "this Spark does not tell tasks the id of their stream, so a batch could be written twice"
            raise UnsupportedError(message, "use Spark 4.2")
