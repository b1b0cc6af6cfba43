"""Spark's readers of a table, and of a stream of its changes."""

from collections.abc import Iterator
from typing import Any

import pyarrow as pa
from pyspark.sql.datasource import DataSourceReader, DataSourceStreamReader, Filter, InputPartition
from pyspark.sql.streaming.datasource import ReadLimit, SupportsTriggerAvailableNow

from lakelet.errors import InvalidInputError, NotFoundError
from lakelet.filters import AllOf
from lakelet.lake import Lake
from lakelet.spark.pushdown import to_condition
from lakelet.spark.selection import Selection
from lakelet.table import Table

# The lake's "version" up to which a stream has read, or 0 before its first rows; and the "table_id" and the
# "table_version" that it found there. On another branch, the same version of the lake may have other rows.
Offset = dict[str, Any]

_START_AGAIN = "start the stream with a new checkpointLocation"


class TableReader(DataSourceReader):
    def __init__(self, selection: Selection) -> None:
        self._selection = selection
        self._conditions = AllOf()

    def partitions(self) -> list[InputPartition]:
        options = self._selection.options
        since = options.number("since")
        with options.open_lake() as lake:
            earlier = lake.table(options.table, version=since) if since else None
            return self._selection.partitions(self._selection.table(lake), earlier, self._conditions)

    def read(self, partition: InputPartition) -> Iterator[pa.RecordBatch]:
        return self._selection.read(partition)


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
    def __init__(self, selection: Selection) -> None:
        self._selection = selection
        self._options = selection.options
        self._last: Offset | None = None

    def initialOffset(self) -> Offset:
        since = self._options.number("since")
        return self._offset(since) if since else self._offset() | {"version": 0, "table_version": 0}

    def prepareForTriggerAvailableNow(self) -> None:
        self._last = self._offset()

    def latestOffset(self, start: Offset, limit: ReadLimit) -> Offset:
        latest = self._last or self._offset()
        is_unchanged = all(latest[part] == start[part] for part in ("table_id", "table_version"))
        return start if is_unchanged else latest

    def partitions(self, start: Offset, end: Offset) -> list[InputPartition]:
        with self._options.open_lake() as lake:
            try:
                earlier = self._table_at(lake, start) if start["version"] else None
                return self._selection.partitions(self._table_at(lake, end), earlier)
            except (InvalidInputError, NotFoundError) as error:
                raise type(error)(f"the stream of {self._options.table} cannot go on: {error}", _START_AGAIN) from None

    def read(self, partition: InputPartition) -> Iterator[pa.RecordBatch]:
        return self._selection.read(partition)

    def _table_at(self, lake: Lake, offset: Offset) -> Table:
        table = lake.table(self._options.table, version=offset["version"])
        if (table.identity.table_id, table.version) != (offset["table_id"], offset["table_version"]):
            raise InvalidInputError("it was read from another branch or lake")
        return table

    def _offset(self, version: int | None = None) -> Offset:
        with self._options.open_lake() as lake:
            version = version or lake.version
            table = lake.table(self._options.table, version=version)
        return {"version": version, "table_id": table.identity.table_id, "table_version": table.version}
