"""Iceberg tables as sources and sinks, through pyiceberg."""

from __future__ import annotations

from typing import Any

from lakelet.errors import UnsupportedError
from lakelet.sink import Sink
from lakelet.source import VersionedSource


class IcebergSource(VersionedSource):
    """A pyiceberg Table."""

    def __init__(self, table: Any) -> None:
        raise UnsupportedError("this release cannot read Iceberg tables", "upgrade Lakelet")


class IcebergSink(Sink):
    """A table in a pyiceberg Catalog."""

    def __init__(self, catalog: Any, identifier: str, **options: Any) -> None:
        raise UnsupportedError("this release cannot write Iceberg tables", "upgrade Lakelet")


def source_from_settings(values: dict[str, str]) -> IcebergSource:
    """Takes what a lake has remembered, or what lakelet.toml says."""
    return IcebergSource(values)


def sink_from_settings(
    values: dict[str, str], name: str | None, app_id: str | None, floats: float | None, take_over: bool
) -> IcebergSink:
    """The same for a sink."""
    return IcebergSink(values, "")
