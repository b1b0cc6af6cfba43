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
