"""Iceberg tables as sources and sinks. pyiceberg is imported only when one is made."""

from __future__ import annotations

from typing import TYPE_CHECKING

from lakelet.connectors.contracts import Contract, Equivalence, from_bound
from lakelet.connectors.sink import Sink, SinkWrite
from lakelet.connectors.sink_change import SinkChange
from lakelet.connectors.source import VersionedSource, overrides
from lakelet.connectors.source_batch import SourceBatch, outside_version
from lakelet.errors import InvalidInputError, UnsupportedError

if TYPE_CHECKING:
    from pyiceberg.catalog import Catalog
    from pyiceberg.table import Table

    from lakelet.iceberg.address import TableAddress


class IcebergSource(VersionedSource):
    """A pyiceberg Table, which it loads afresh from its catalog for each call.

    Changes come from the data files that were added and removed.
    """

    def __init__(self, table: Table) -> None:
        self._address = _addresses().of_table(table)

    @property
    def table_id(self) -> str:  # type: ignore[override]
        """The table's UUID."""
        with self._address.hiding_secrets("read"):
            return str(self._address.existing_table().metadata.table_uuid)

    def changes(self, since: int | None) -> SourceBatch:
        """Gives what happened after version `since`, up to the latest. No rows are read until they are asked for."""
        from lakelet.iceberg.changes import read_changes

        with self._address.hiding_secrets("read"):
            return read_changes(self._address, None if since is None else outside_version(since, "since"))

    def __repr__(self) -> str:
        return f"<lakelet.{type(self).__name__} {self._address}>"

    def _lake_settings(self) -> tuple[str, dict[str, str]] | None:
        return None if overrides(self, IcebergSource, ("table_id", "changes")) else self._address.settings()


class IcebergSink(Sink):
    """A table in a pyiceberg Catalog, which the first write creates. Each write is one snapshot.

    `take_over` lets it replace a table that something else wrote or has changed.
    """

    keeps_retired = True

    def __init__(
        self,
        catalog: Catalog,
        identifier: str | tuple[str, ...],
        *,
        name: str | None = None,
        app_id: str | None = None,
        reproducible: Equivalence | None = None,
        take_over: bool = False,
    ) -> None:
        self._address = address = _addresses().in_catalog(catalog, identifier)
        name = address.identifier[-1] if name is None else name
        super().__init__(name, app_id=app_id, location=address.location(), reproducible=reproducible)
        from lakelet.iceberg.writer import TableWriter

        self._takes_over = bool(take_over)
        self._writer = TableWriter(address, bool(take_over))

    def write(self, change: SinkChange) -> SinkWrite:
        """Commits the rows and the contract at once, or raises ConcurrentWriteError unless it holds `expected`."""
        if not isinstance(change, SinkChange):
            raise InvalidInputError(f"a {type(change).__name__} is not a change", "give an ll.SinkChange")
        with self._address.hiding_secrets("write"):
            self._writer.write(change)
        return SinkWrite(self.name, "overwrite" if change.replace else "change", change.inserted, change.deleted)

    def contract(self, version: int | None = None) -> Contract | None:
        """Reads the last one committed, or the one at a snapshot id or at a version of `source()`.

        It is None for rows that another writer has changed.
        """
        with self._address.hiding_secrets("read"):
            return self._writer.contract(None if version is None else outside_version(version, "version"))

    def source(self) -> IcebergSource:
        """Gives the stored table as a source."""
        return IcebergSource(self._address)

    def _lake_settings(self) -> tuple[str, dict[str, str]] | None:
        settings = None if overrides(self, IcebergSink, ("write", "contract", "source")) else self._address.settings()
        return (settings[0], settings[1] | {"take_over": "true"}) if settings and self._takes_over else settings


def source_from_settings(values: dict[str, str]) -> IcebergSource:
    """Takes what a lake has remembered, or what lakelet.toml says. The catalog is opened when it is first used."""
    return IcebergSource(_addresses().from_settings(values))


def sink_from_settings(
    values: dict[str, str], name: str | None, app_id: str | None, floats: float | None, take_over: bool
) -> IcebergSink:
    """Makes a sink from the settings that a lake or a project has for it."""
    address = _addresses().from_settings(values)
    return IcebergSink(
        address, address.identifier, name=name, app_id=app_id, reproducible=from_bound(floats), take_over=take_over
    )


def _addresses() -> type[TableAddress]:
    try:
        from lakelet.iceberg.address import TableAddress
    except ImportError as error:
        hint = 'install Lakelet with the extra "iceberg", or run `pip install "pyiceberg[pyarrow,sql-sqlite]"`'
        raise UnsupportedError(f"Iceberg tables need pyiceberg: {error}", hint) from error
    return TableAddress
