"""One attempt to commit a snapshot to an Iceberg table, and what the table later proves about it.

No error of a catalog proves that a commit failed. A client or a gateway that repeats a request is told of a conflict
with its own first try, and a request that got no answer may land at any later time.
"""

from __future__ import annotations

from pyiceberg.expressions import AlwaysTrue
from pyiceberg.table import Table, Transaction

from lakelet.iceberg.files import DataFiles

# The table property that names the sink's last snapshot, also after that has expired.
_SNAPSHOT_ID = "lakelet.snapshot-id"


class Commit:
    """Writes the snapshot's manifests when it is made, and from then on owns them and the data files."""

    def __init__(self, transaction: Transaction, files: DataFiles, note: dict[str, str]) -> None:
        self._transaction = transaction
        self._files = files
        self._table_uuid = transaction.table_metadata.table_uuid
        update = transaction.update_snapshot(snapshot_properties=note)
        with update.overwrite() if files.removed else update.merge_append() as producer:
            if files.removed:
                producer.delete_by_predicate(AlwaysTrue())  # Only so that it looks for the files in every manifest.
            for file in files.removed:
                producer.delete_data_file(file)
            for file in files.added:
                producer.append_data_file(file)
        self._producer = producer
        self._snapshot_id = producer.snapshot_id
        transaction.set_properties(note | {_SNAPSHOT_ID: str(self._snapshot_id)})
        self._sequence_number = transaction.table_metadata.last_sequence_number
        # When it is told of a conflict, pyiceberg deletes the manifests of the producers that it knows.
        transaction._snapshot_producers.clear()

    def send(self) -> Table:
        """Gives the table after the commit. It deletes nothing, whatever it raises."""
        return self._transaction.commit_transaction()

    def has_landed(self, table: Table) -> bool:
        """False proves nothing: the commit may be on its way, or later writes and expiry may have hidden it."""
        is_last_write = table.properties.get(_SNAPSHOT_ID) == str(self._snapshot_id)
        return is_last_write or table.snapshot_by_id(self._snapshot_id) is not None

    def has_lost(self, table: Table) -> bool:
        """Whether it is certain that the commit has not landed and never will.

        A table gives out each sequence number once, so another snapshot with ours is proof. Format version 1 has no
        such numbers. Another table under the same name is no proof either, since ours may have been renamed.
        """
        if not self._sequence_number or table.metadata.table_uuid != self._table_uuid or self.has_landed(table):
            return False
        return any(snapshot.sequence_number == self._sequence_number for snapshot in table.snapshots())

    def discard(self) -> None:
        """Deletes the manifests and the data files of a commit that has lost."""
        self._producer._clean_all_uncommitted()
        self._files.discard()
