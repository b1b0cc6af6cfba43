"""The format "lakelet" of Spark's readers and writers."""

from collections.abc import MutableMapping

from pyspark.sql.datasource import DataSource
from pyspark.sql.types import StructType

from lakelet.spark.options import Options
from lakelet.spark.reading import SingleUseReader, StreamReader, TableReader
from lakelet.spark.selection import Selection
from lakelet.spark.writing import LAYOUT, StreamWriter, TableWriter

_CHOICES = ("columns", "changes", "since")


class LakeletDataSource(DataSource):
    """Spark pickles it from process to process. It asks for the schema before it tells a read from a stream."""

    def __init__(self, options: MutableMapping[str, str]) -> None:
        super().__init__(options)
        self._options = Options(options)
        self._selection: Selection | None = None

    @classmethod
    def name(cls) -> str:
        return "lakelet"

    def schema(self) -> StructType:
        return self._select().columns

    def reader(self, schema: StructType) -> TableReader:
        self._select().check_schema(schema)
        return (SingleUseReader if self._options.flag("single_use") else TableReader)(self._select())

    def streamReader(self, schema: StructType) -> StreamReader:
        self._options.allow_only("readStream", _CHOICES)
        self._select().check_schema(schema)
        return StreamReader(self._select())

    def writer(self, schema: StructType, overwrite: bool) -> TableWriter:
        self._options.allow_only("write", LAYOUT)
        return TableWriter(self._options, schema, overwrite)

    def streamWriter(self, schema: StructType, overwrite: bool) -> StreamWriter:
        self._options.allow_only("writeStream", LAYOUT)
        return StreamWriter(self._options, schema, overwrite)

    def _select(self) -> Selection:
        """Once, so that all of a DataFrame's queries read one version."""
        self._options.allow_only("read", (*_CHOICES, "filter", "version", "timestamp", "single_use"))
        self._selection = self._selection or Selection(self._options)
        return self._selection
