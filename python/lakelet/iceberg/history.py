"""The versions of an Iceberg table, and the data files by which its snapshots differ.

Sequence numbers fall on a rollback, and format version 1 has none. So a version is the time, in milliseconds, at which
the snapshot became the current one; then three digits of its sequence number, and three of the schema's id.
"""

from __future__ import annotations

from collections.abc import Iterable
from dataclasses import dataclass, field
from itertools import pairwise

from pyiceberg.manifest import DataFile, ManifestContent, ManifestFile
from pyiceberg.schema import Schema
from pyiceberg.table import Table
from pyiceberg.table.snapshots import Operation, Snapshot, ancestors_of


def current_version(table: Table) -> int:
    """A table without a snapshot has the time 0."""
    snapshot, log = table.current_snapshot(), table.history()
    if snapshot is None:
        return int(table.schema().schema_id % 1000)
    time_ms = log[-1].timestamp_ms if log and log[-1].snapshot_id == snapshot.snapshot_id else snapshot.timestamp_ms
    return int(_stamp(time_ms, snapshot) * 1000 + table.schema().schema_id % 1000)


def is_before_snapshots(version: int) -> bool:
    """Whether the table had none yet."""
    return 0 <= version < 1000


def snapshot_at(table: Table, version: int) -> Snapshot | None:
    """Gives the snapshot of a version, or None if it has expired or if the version could mean two."""
    snapshots = {snapshot.snapshot_id: snapshot for snapshot in table.snapshots()}
    found = {
        entry.snapshot_id
        for entry in [*table.history(), *snapshots.values()]
        if entry.snapshot_id in snapshots
        and _stamp(entry.timestamp_ms, snapshots[entry.snapshot_id]) == version // 1000
    }
    return snapshots[found.pop()] if len(found) == 1 else None


def schema_at(table: Table, version: int) -> Schema | None:
    """Gives the schema of a version, or None if it has been removed or if the version could mean two."""
    found = [schema for number, schema in table.schemas().items() if number % 1000 == version % 1000]
    return found[0] if len(found) == 1 else None


@dataclass
class FileDifference:
    """Data files by path. None is in both."""

    added: dict[str, DataFile] = field(default_factory=dict)
    removed: dict[str, DataFile] = field(default_factory=dict)


def file_difference(table: Table, old: Snapshot | None, new: Snapshot | None) -> FileDifference | None:
    """Leaves out what compactions did. None if delete files, or a file that is listed twice, have a part in it."""
    difference = FileDifference()
    for start, end in _spans(table, old, new):
        before, after = _manifests(table, start), _manifests(table, end)
        gone = _listed(table, (one for path, one in before.items() if path not in after))
        come = _listed(table, (one for path, one in after.items() if path not in before))
        removed, added = ({file.file_path: file for file in files} for files in (gone, come))
        if len(removed) < len(gone) or len(added) < len(come):
            return None
        if (removed.keys() - added.keys()) & difference.removed.keys():
            return None
        if (added.keys() - removed.keys()) & difference.added.keys():
            return None
        deletes_before, deletes_after = (_delete_files(table, one.values()) for one in (before, after))
        if deletes_before != deletes_after or (deletes_after and _may_have_deletes(table, removed, added, start, end)):
            return None
        for path in removed.keys() - added.keys():
            if difference.added.pop(path, None) is None:
                difference.removed[path] = removed[path]
        for path in sorted(added.keys() - removed.keys()):
            if difference.removed.pop(path, None) is None:
                difference.added[path] = added[path]
    return difference


def live_files(
    table: Table, manifests: Iterable[ManifestFile], content: ManifestContent = ManifestContent.DATA
) -> dict[str, DataFile]:
    """Gives those that these manifests list, by path."""
    return {file.file_path: file for file in _listed(table, manifests, content)}


def _listed(
    table: Table, manifests: Iterable[ManifestFile], content: ManifestContent = ManifestContent.DATA
) -> list[DataFile]:
    return [
        entry.data_file
        for manifest in manifests
        if manifest.content == content
        for entry in manifest.fetch_manifest_entry(table.io, discard_deleted=True)
    ]


def _stamp(time_ms: int, snapshot: Snapshot) -> int:
    return int(time_ms * 1000 + (snapshot.sequence_number or 0) % 1000)


def _manifests(table: Table, snapshot: Snapshot | None) -> dict[str, ManifestFile]:
    return {one.manifest_path: one for one in snapshot.manifests(table.io)} if snapshot else {}


def _delete_files(table: Table, manifests: Iterable[ManifestFile]) -> set[str]:
    return set(live_files(table, manifests, ManifestContent.DELETES))


def _may_have_deletes(
    table: Table, removed: dict[str, DataFile], added: dict[str, DataFile], start: Snapshot, end: Snapshot
) -> bool:
    """A delete file reaches only data files that are no newer than it is, which those of a later snapshot are."""
    return bool(removed.keys() - added.keys()) or start not in ancestors_of(end, table.metadata)


def _spans(table: Table, old: Snapshot | None, new: Snapshot | None) -> list[tuple[Snapshot | None, Snapshot | None]]:
    """Cuts the way from `old` to `new` at each compaction. Where there is no such way, the files still tell."""
    line = []
    for snapshot in ancestors_of(new, table.metadata):
        line.append(snapshot)
        if old is not None and snapshot.snapshot_id == old.snapshot_id:
            break
    else:
        return [(old, new)]
    spans: list[tuple[Snapshot | None, Snapshot | None]] = []
    for parent, child in pairwise(reversed(line)):
        if child.summary is None or child.summary.operation != Operation.REPLACE:
            spans.append((spans.pop()[0] if spans and spans[-1][1] is parent else parent, child))
    return spans
