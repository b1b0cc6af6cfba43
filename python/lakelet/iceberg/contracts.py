"""Which contract an Iceberg table holds.

A write puts its note in the snapshot's summary. It also puts it in the table's properties, where it outlives that
snapshot once a compaction has let it expire.
"""

from __future__ import annotations

from collections.abc import Iterable
from hashlib import sha256

import pyarrow as pa
from pyiceberg.manifest import DataFile, ManifestContent
from pyiceberg.table import FileScanTask, Table
from pyiceberg.table.metadata import TableMetadata
from pyiceberg.table.snapshots import Snapshot, ancestors_of

from lakelet.connectors.contracts import Contract
from lakelet.connectors.row_matching import row_keys
from lakelet.connectors.sink_change import SinkChange
from lakelet.iceberg.history import file_difference, live_files
from lakelet.iceberg.reading import arrow_schema, read_task
from lakelet.iceberg.types import cast_exactly, field_spelling

_CONTRACT, _ROWS, _LAYOUT = "lakelet.contract", "lakelet.rows", "lakelet.layout"


def note_of(contract: Contract, rows: int, metadata: TableMetadata) -> dict[str, str]:
    """Gives the properties that record the contract of a write which leaves the table with so many rows."""
    return {_CONTRACT: contract.to_json(), _ROWS: str(rows), _LAYOUT: _layout(metadata)}


def last_writer(table: Table) -> str | None:
    """Gives the `app_id` of the last sink that wrote it."""
    return Contract.from_json(table.properties[_CONTRACT]).app_id if _CONTRACT in table.properties else None


def held_contract(table: Table) -> Contract | None:
    """Gives the table's contract, or None unless the table is as a sink left it."""
    snapshot = table.current_snapshot()
    return None if snapshot is None else contract_at(table, snapshot, _layout(table.metadata))


def contract_at(table: Table, snapshot: Snapshot, layout: str | None = None) -> Contract | None:
    """Gives the snapshot's contract, or None unless the snapshot has the rows that a sink wrote."""
    written = next((one for one in ancestors_of(snapshot, table.metadata) if _CONTRACT in _summary(one)), None)
    note = _summary(written) if written else table.properties
    if _CONTRACT not in note or layout not in (None, note.get(_LAYOUT)):
        return None
    if written is not None:
        is_intact = written.snapshot_id == snapshot.snapshot_id or _has_same_rows(table, written, snapshot)
    else:
        # The properties tell of the last write, and that must have been before this snapshot.
        is_last = not any(_CONTRACT in _summary(one) for one in ancestors_of(table.current_snapshot(), table.metadata))
        is_intact = is_last and _has_stayed(table, snapshot, int(note[_ROWS]))
    return Contract.from_json(note[_CONTRACT]) if is_intact else None


def hides_an_edit(table: Table, files: Iterable[DataFile], change: SinkChange) -> bool:
    """Whether the change would not turn the rows of these live files into the view's.

    It reads them only if the sink's last snapshot has expired, since that takes the traces of later edits with it.
    """
    snapshots = ancestors_of(table.current_snapshot(), table.metadata)
    if any(_CONTRACT in _summary(one) for one in snapshots) or not change._has_table():
        return False

    def digest(reader: pa.RecordBatchReader) -> int:
        return _digest_rows(cast_exactly(pa.Table.from_batches([batch]), arrow_schema(table)) for batch in reader)

    after = _digest(table, files) + digest(change.stream("inserts")) - digest(change.stream("deletes"))
    return after != digest(change.stream("table"))


def _summary(snapshot: Snapshot) -> dict[str, str]:
    return dict(snapshot.summary.additional_properties) if snapshot.summary else {}


def _layout(metadata: TableMetadata) -> str:
    columns = [(field.field_id, field.name, field_spelling(field)) for field in metadata.schema().fields]
    return sha256(repr((columns, len(metadata.spec().fields))).encode()).hexdigest()[:32]


def _has_stayed(table: Table, snapshot: Snapshot, rows: int) -> bool:
    """Whether the table still has the rows that a sink wrote.

    Of what came before the oldest snapshot that is left, it checks only the number of rows. See `hides_an_edit`.
    """
    *_, oldest = ancestors_of(snapshot, table.metadata)
    manifests = snapshot.manifests(table.io)
    return (
        sum(file.record_count for file in live_files(table, manifests).values()) == rows
        and not live_files(table, manifests, ManifestContent.DELETES)
        and _has_same_rows(table, oldest, snapshot)
    )


def _has_same_rows(table: Table, old: Snapshot, new: Snapshot) -> bool:
    """A tool may compact by overwriting, and then only the rows themselves tell that from an edit."""
    difference = file_difference(table, old, new)
    if difference is None:
        return False
    added, removed = difference.added.values(), difference.removed.values()
    if sum(file.record_count for file in added) != sum(file.record_count for file in removed):
        return False
    return _digest(table, added) == _digest(table, removed)


def _digest(table: Table, files: Iterable[DataFile]) -> int:
    return _digest_rows(batch for file in files for batch in read_task(table, FileScanTask(file)))


def _digest_rows(batches: Iterable[pa.Table | pa.RecordBatch]) -> int:
    return sum(hash(repr(key)) for batch in batches for key in row_keys(batch))
