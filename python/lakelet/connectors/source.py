"""Tables outside the lake that can say how they changed."""

from __future__ import annotations

import os

from lakelet import _core
from lakelet._arguments import Paths, path_list
from lakelet.connectors.source_batch import SourceBatch, outside_version
from lakelet.data import Data, Streams
from lakelet.errors import InvalidInputError


class VersionedSource:
    """The base of every source. A subclass gives `table_id` and `changes`.

    `table_id` is an attribute or a property, and changes when the table is dropped and created again. A lake calls a
    source from one thread at a time.
    """

    table_id: str

    def changes(self, since: int | None) -> SourceBatch:
        """Gives what happened after version `since`, up to the latest. `since` is None at first."""
        raise InvalidInputError(f"{type(self).__name__} does not define changes(since)", "give it that method")

    def __repr__(self) -> str:
        return f"<{type(self).__name__} source>"

    def _lake_settings(self) -> tuple[str, dict[str, str]] | None:
        """The kind and the values from which a lake can make it again."""
        return None


class NativeSource(VersionedSource):
    """A source that is written in C++."""

    def __init__(self, native: _core.Source) -> None:
        self._native = native

    @property
    def table_id(self) -> str:  # type: ignore[override]
        """Changes when the table is dropped and created again."""
        return self._native.table_id()

    def changes(self, since: int | None) -> SourceBatch:
        """Gives what happened after version `since`, up to the latest. No rows are read until they are asked for."""
        return SourceBatch._from_core(self._native.changes(None if since is None else outside_version(since, "since")))

    def __repr__(self) -> str:
        _, values = self._native.settings() or ("", {})
        return f"<lakelet.{type(self).__name__}{''.join(f' {key}={value!r}' for key, value in values.items())}>"


class DeltaSource(NativeSource):
    """A Delta table. Changes come from its change data feed, else from the files that were added and removed."""

    def __init__(self, uri: str | os.PathLike[str]) -> None:
        super().__init__(_core.delta_source(one_path(uri)))


class LakeSource(NativeSource):
    """A table or a view on another lake's main branch."""

    def __init__(self, uri: str | os.PathLike[str], table: str) -> None:
        if not isinstance(table, str):
            raise InvalidInputError(f"table is a {type(table).__name__}", "give the table's name")
        super().__init__(_core.lake_source(one_path(uri), table))


class StaticSource(NativeSource):
    """Rows that never change. They are read at once, and other rows make another table."""

    def __init__(self, data: Data) -> None:
        with Streams() as streams:
            super().__init__(_core.static_source(streams.of(data)))


def one_path(path: Paths) -> bytes:
    """Refuses what is neither a path nor a URI."""
    if not isinstance(path, str | os.PathLike):
        raise InvalidInputError(f"the path is a {type(path).__name__}", "give a string or a pathlib.Path")
    return path_list(path)[0]


def overrides(instance: object, base: type, names: tuple[str, ...]) -> bool:
    """Whether a subclass of `base`, or the instance itself, has put something else under one of these names."""
    return any(name in vars(instance) or getattr(type(instance), name) is not getattr(base, name) for name in names)
