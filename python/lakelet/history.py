"""What a lake and its tables tell about their past."""

from dataclasses import dataclass
from datetime import datetime


@dataclass(frozen=True)
class CommitInfo:
    """One commit of a branch. `tables` names the tables, views and sources that it touched."""

    version: int
    time: datetime
    operation: str
    message: str | None
    tables: list[str]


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
