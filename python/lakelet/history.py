"""What a lake and its tables tell about their past."""

from dataclasses import dataclass
from datetime import datetime
from typing import Literal

from lakelet.connectors.sink import SinkWrite


@dataclass(frozen=True)
class CommitInfo:
    """One commit of a branch. `tables` names the tables, views and sources that it touched."""

    version: int
    time: datetime
    operation: str
    message: str | None
    tables: list[str]


@dataclass(frozen=True)
class Difference:
    """How one name differs between the lake, which is "here", and a branch, tag or version, which is "there".

    `only_here` and `only_there` count the rows that one side has more often than the other, in the columns that both
    have. `retyped_columns` are compared in a type that holds the values of both sides, or else as text.
    """

    name: str
    kind: str
    status: Literal["new", "gone", "changed"]
    only_here: int
    only_there: int
    definition_changed: bool
    columns_only_here: list[str]
    columns_only_there: list[str]
    retyped_columns: list[str]


@dataclass(frozen=True)
class RollbackReport:
    """What a rollback did. `version` is the lake's version afterwards, and `target` the one that it is like again.

    `committed` is false if the lake was like that already. `detached_sinks` names the user's own sinks that are now
    behind, because they have not been added since the lake was opened.
    """

    version: int
    target: int
    committed: bool
    restored: list[str]
    dropped: list[str]
    writes: list[SinkWrite]
    detached_sinks: list[str]


class Collected(dict[str, int]):
    """How many objects of each kind a garbage collection deleted or shrank.

    `bytes` is what those took, and `expired` counts the versions that it forgot. `held_back` objects of
    `held_back_bytes` are garbage too, but stay until the grace period has passed.
    """

    def __init__(self, counts: dict[str, int], bytes: int, expired: int, held_back: int, held_back_bytes: int) -> None:
        super().__init__(counts)
        self.bytes = bytes
        self.expired = expired
        self.held_back = held_back
        self.held_back_bytes = held_back_bytes


@dataclass(frozen=True)
class TableSnapshot:
    """One version of a table."""

    version: int
    timestamp: datetime
    operation: str
    row_count: int


@dataclass(frozen=True)
class FragmentChanges:
    """The row ids of one fragment that differ between two versions.

    `appended` rows are new, and `carried` ones were moved here by compaction. `patched` rows may have new values.
    """

    path: str
    appended: list[int]
    carried: list[int]
    patched: list[int]
    deleted: list[int]


@dataclass(frozen=True)
class ChangePlan:
    """The fragments of both versions, of only the later one, and of only the earlier one."""

    kept: list[FragmentChanges]
    added: list[FragmentChanges]
    removed: list[FragmentChanges]
