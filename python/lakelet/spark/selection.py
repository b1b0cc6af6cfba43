"""The rows and columns that the options of a read choose, as one of Spark's partitions for each split."""

from collections.abc import Iterator
from dataclasses import dataclass

import pyarrow as pa
import pyarrow.compute as pc
from pyspark.sql.datasource import InputPartition
from pyspark.sql.types import LongType, StringType, StructType

from lakelet.errors import InvalidInputError
from lakelet.filters import AllOf
from lakelet.lake import Lake
from lakelet.result import Scan, Split
from lakelet.spark.column_types import to_spark_batch, to_spark_schema
from lakelet.spark.options import Options
from lakelet.table import Table


@dataclass
class SplitPartition(InputPartition):
    split: Split
    version: int | None


class Selection:
    def __init__(self, options: Options) -> None:
        self.options = options
        self._with_changes = options.flag("changes")
        self._filter = options.text("filter")
        if self._filter is not None and options.text("since") is not None:
            raise InvalidInputError("the options filter and since do not go together", "filter the changes in Spark")
        self._version, self._timestamp = options.number("version"), options.text("timestamp")
        with options.open_lake() as lake:
            if self._version is None and self._timestamp is None:
                self._version = lake.version
                lake.table(options.table)  # Its error suggests a name.
            scan = self.table(lake).scan(options.names("columns") or None, self._filter)
        self.sql_types = {column.name: column.type for column in scan._rows.columns()}
        self.columns = to_spark_schema(scan._schema(), self.sql_types)
        if self._with_changes:
            self._add_change_columns()

    def table(self, lake: Lake) -> Table:
        """Gives the table as it was when the DataFrame was made."""
        return lake.table(self.options.table, version=self._version, timestamp=self._timestamp)

    def check_schema(self, given: StructType) -> None:
        if given.simpleString() != self.columns.simpleString():
            message = f"{self.options.table} has the columns {self.columns.simpleString()}, and takes no other schema"
            raise InvalidInputError(message, "leave schema() out, and cast what you need")

    def partitions(self, table: Table, since: Table | None, conditions: AllOf | None = None) -> list[InputPartition]:
        """Splits the changes after `since`, or else the rows, of which it may leave out any that fail a condition."""
        names = list(self.sql_types)
        if since is None:
            scan = table.scan(names, self._filter or conditions or None, row_ids=self._with_changes)
        else:
            scan = table.changes_since(since, names)
        return [SplitPartition(split, table.version) for split in scan.splits()]

    def read(self, partition: InputPartition) -> Iterator[pa.RecordBatch]:
        # Where there are no partitions, Spark makes one up.
        if not isinstance(partition, SplitPartition):
            return
        for batch in Scan.read(partition.split, storage_options=self.options.storage).iter_batches():
            values = dict(zip(batch.schema.names, batch.columns, strict=True))
            if self._with_changes:
                values.setdefault("_change_kind", pa.repeat("insert", len(batch)))
                values["_version"] = pa.repeat(partition.version, len(batch))
            elif "_change_kind" in values and not pc.all(pc.equal(values["_change_kind"], "insert")).as_py():
                message = f"rows of {self.options.table} were updated or deleted by version {partition.version}"
                raise InvalidInputError(message, 'read its changes, with .option("changes", True)')
            yield to_spark_batch(values, self.columns)

    def _add_change_columns(self) -> None:
        if "_version" in map(str.lower, self.sql_types):
            message = f"{self.options.table} has a column _version, which its changes have too"
            raise InvalidInputError(message, "leave it out with the option columns, or read a view that renames it")
        if "_row_id" not in self.sql_types:
            self.columns.add("_row_id", LongType())
        self.columns.add("_change_kind", StringType()).add("_version", LongType())
