"""Reads a table, its changes, or a stream of those, with one of Spark's partitions for each split."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

import pyarrow as pa
import pyarrow.compute as pc
from pyspark.sql.datasource import DataSourceReader, DataSourceStreamReader, Filter, InputPartition
from pyspark.sql.streaming.datasource import ReadLimit, SupportsTriggerAvailableNow
from pyspark.sql.types import LongType, StringType, StructType

from lakelet.errors import InvalidInputError
from lakelet.filters import AllOf
from lakelet.result import Scan, Split
from lakelet.spark.column_types import to_spark_batch, to_spark_schema
from lakelet.spark.options import Options
from lakelet.spark.pushdown import to_condition

# "version" is the table's up to which a stream has read, or 0 before its first rows; "table_id" is the table's id.
Offset = dict[str, Any]


@dataclass
class SplitPartition(InputPartition):
    split: Split
    version: int


class Selection:
    """What the options of a read choose."""

    def __init__(self, options: Options) -> None:
        self.options = options
        self.with_changes = options.flag("changes")
        self.filter = options.text("filter")
        with options.open_lake() as lake:
            table = lake.table(options.table, version=options.number("version"), timestamp=options.text("timestamp"))
            scan = table.scan(options.names("columns") or None, self.filter)
        self.version = table.version or 0
        self.sql_types = {column.name: column.type for column in scan._rows.columns()}
        self.columns = to_spark_schema(scan._schema())
        if self.with_changes:
            if "_row_id" not in self.sql_types:
                self.columns.add("_row_id", LongType())
            self.columns.add("_change_kind", StringType()).add("_version", LongType())

    def partitions(self, since: int | None, version: int, conditions: AllOf | None = None) -> list[InputPartition]:
        """Of the changes after `since`, or else of all the rows. Those may leave out any that fail a condition."""
        with self.options.open_lake() as lake:
            table = lake.table(self.options.table, version=version)
            if since:
                earlier = lake.table(self.options.table, version=since)
                scan = table.changes_since(earlier, list(self.sql_types), self.filter)
            else:
                scan = table.scan(list(self.sql_types), self.filter or conditions or None, row_ids=self.with_changes)
            return [SplitPartition(split, version) for split in scan.splits()]

    def read(self, partition: InputPartition, columns: StructType) -> Iterator[pa.RecordBatch]:
        # Where there are no partitions, Spark makes one up.
        if not isinstance(partition, SplitPartition):
            return
        for batch in Scan.read(partition.split, storage_options=self.options.storage).iter_batches():
            values = dict(zip(batch.schema.names, batch.columns, strict=True))
            if self.with_changes:
                values.setdefault("_change_kind", pa.repeat("insert", len(batch)))
                values["_version"] = pa.repeat(partition.version, len(batch))
            elif "_change_kind" in values and not pc.all(pc.equal(values["_change_kind"], "insert")).as_py():
                message = f"rows of {self.options.table} were updated or deleted by version {partition.version}"
                raise InvalidInputError(message, 'read its changes, with .option("changes", True)')
            yield to_spark_batch(values, columns)


class TableReader(DataSourceReader):
    def __init__(self, selection: Selection, columns: StructType) -> None:
        self._selection = selection
        self._columns = columns
        self._conditions = AllOf()

    def partitions(self) -> list[InputPartition]:
        since = self._selection.options.number("since")
        return self._selection.partitions(since, self._selection.version, self._conditions)

    def read(self, partition: InputPartition) -> Iterator[pa.RecordBatch]:
        return self._selection.read(partition, self._columns)


class SingleUseReader(TableReader):
    """Takes the filters of Spark's query too.

    Spark keeps one reader for each `load()`, and uses that of the last filter for all scans of the DataFrame, whatever
    their own filters are. Nothing here can tell, so this takes a user's promise that there is just one.
    """

    def pushFilters(self, filters: list[Filter]) -> list[Filter]:
        """Gives all back, so that Spark's own reading of each has the last word."""
        conditions = (to_condition(one, self._selection.sql_types) for one in filters)
        self._conditions = AllOf(condition for condition in conditions if condition)
        return filters


class StreamReader(DataSourceStreamReader, SupportsTriggerAvailableNow):
    def __init__(self, selection: Selection, columns: StructType) -> None:
        self._selection = selection
        self._options = selection.options
        self._columns = columns
        self._last: Offset | None = None

    def initialOffset(self) -> Offset:
        since = self._options.number("since")
        return self._offset(since) if since else self._offset() | {"version": 0}

    def prepareForTriggerAvailableNow(self) -> None:
        self._last = self._offset()

    def latestOffset(self, start: Offset, limit: ReadLimit) -> Offset:
        latest = self._last or self._offset()
        if latest["table_id"] != start["table_id"] or latest["version"] < start["version"]:
            message = f"{self._options.table} is no longer the table that this stream has read"
            raise InvalidInputError(message, "start the stream with a new checkpointLocation")
        return latest

    def partitions(self, start: Offset, end: Offset) -> list[InputPartition]:
        return self._selection.partitions(start["version"], end["version"])

    def read(self, partition: InputPartition) -> Iterator[pa.RecordBatch]:
        return self._selection.read(partition, self._columns)

    def _offset(self, version: int | None = None) -> Offset:
        with self._options.open_lake() as lake:
            table = lake.table(self._options.table, version=version)
        return {"version": table.version, "table_id": table.identity.table_id}
