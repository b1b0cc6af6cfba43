"""Places outside the lake that take each state of a view exactly once."""

from __future__ import annotations

import os
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from typing import Literal

from lakelet import _core
from lakelet.connectors.contracts import Contract, Equivalence, equivalent, to_bound
from lakelet.connectors.sink_change import SinkChange
from lakelet.connectors.source import NativeSource, VersionedSource, one_path
from lakelet.connectors.source_batch import outside_version
from lakelet.errors import InvalidInputError


@dataclass(frozen=True)
class SinkWrite:
    """What one sink, named by `sink`, did in a refresh."""

    sink: str
    action: Literal["overwrite", "change", "already committed"]
    inserted: int = 0
    deleted: int = 0


class Sink:
    """The base of every sink. A subclass gives `write`, and `contract` if it can read that back.

    `app_id` names the writer in each contract, and is "lakelet:<name>" by default. `location` says where it writes: no
    two sinks of a lake share one. `reproducible` is what a rerun of an epoch must give. A sink that applies changes,
    and reads `table` only on `replace`, sets `keeps_retired`. A lake calls a sink from one thread at a time.
    """

    keeps_retired = False

    def __init__(
        self,
        name: str,
        *,
        app_id: str | None = None,
        location: str | os.PathLike[str] | None = None,
        reproducible: Equivalence | None = None,
    ) -> None:
        if not isinstance(name, str) or not name:
            raise InvalidInputError(f"a sink's name is {name!r}", "give it a string that is not empty")
        to_bound(reproducible)
        self.name = name
        self.app_id = f"lakelet:{name}" if app_id is None else app_id
        self.location = name if location is None else str(location)
        self.reproducible = reproducible or equivalent(floats="plan")
        self.__remembered: Contract | None = None

    def write(self, change: SinkChange) -> SinkWrite | None:
        """Stores the rows and `change.contract` at once, or raises ConcurrentWriteError unless it holds `expected`.

        Returning None reports the change's own counts.
        """
        raise InvalidInputError(f"{type(self).__name__} does not define write(change)", "give it that method")

    def contract(self, version: int | None = None) -> Contract | None:
        """Gives the last one committed, or None before the first write. By default it is kept in memory.

        With `version`, a sink that has a history gives the one that it held then.
        """
        if version is not None:
            raise InvalidInputError(f"the sink {self.name} keeps no history", "leave the version out")
        return self.__remembered

    def source(self) -> VersionedSource | None:
        """Gives the stored table as a source; None if it cannot be read back."""
        return None

    def __repr__(self) -> str:
        name, location = getattr(self, "name", None), getattr(self, "location", None)
        return f"<{type(self).__name__} {name!r}{'' if location == name else f' at {location}'}>"

    def _remember_contract(self, written: Contract | None) -> None:
        self.__remembered = written

    def _lake_settings(self) -> tuple[str, dict[str, str]] | None:
        """The kind and the values from which a lake can make it again."""
        return None


class NativeSink(Sink):
    """A sink that is written in C++."""

    def __init__(
        self,
        make: Callable[[str | None, str | None, float | None, bool], _core.Sink],
        name: str | None,
        app_id: str | None,
        reproducible: Equivalence | None,
        take_over: bool,
    ) -> None:
        if not isinstance(name, str | None) or not isinstance(app_id, str | None):
            raise InvalidInputError(f"name is {name!r}, and app_id is {app_id!r}", "give strings, or leave them out")
        self._native = native = make(name, app_id, to_bound(reproducible), bool(take_over))
        super().__init__(native.name(), app_id=native.app_id(), location=native.location(), reproducible=reproducible)

    def write(self, change: SinkChange) -> SinkWrite:
        """Stores the rows and the contract at once, or raises ConcurrentWriteError unless it holds `expected`."""
        if not isinstance(change, SinkChange):
            raise InvalidInputError(f"a {type(change).__name__} is not a change", "give an ll.SinkChange")
        return self._native.write(change._to_core())

    def contract(self, version: int | None = None) -> Contract | None:
        """Reads the last one committed, or the one at a version of the sink's own history."""
        text = self._native.contract(None if version is None else outside_version(version, "version"))
        return None if text is None else Contract.from_json(text)

    def source(self) -> VersionedSource | None:
        """Gives the stored table as a source."""
        native = self._native.source()
        return None if native is None else NativeSource(native)

    def _remember_contract(self, written: Contract | None) -> None:
        self._native.remember(written.to_json() if written else None)


class DeltaSink(NativeSink):
    """A Delta table with the view's rows and a change feed. `take_over` lets it replace one that it did not write."""

    keeps_retired = True

    def __init__(
        self,
        uri: str | os.PathLike[str],
        *,
        name: str | None = None,
        app_id: str | None = None,
        reproducible: Equivalence | None = None,
        take_over: bool = False,
    ) -> None:
        super().__init__(partial(_core.delta_sink, one_path(uri)), name, app_id, reproducible, take_over)


class ParquetSink(NativeSink):
    """One file, local or on S3, which each write replaces whole. `take_over` lets it replace another's."""

    def __init__(
        self,
        path: str | os.PathLike[str],
        *,
        name: str | None = None,
        app_id: str | None = None,
        reproducible: Equivalence | None = None,
        take_over: bool = False,
    ) -> None:
        super().__init__(partial(_core.parquet_sink, one_path(path)), name, app_id, reproducible, take_over)
