"""Commits a sink's changes to an Iceberg table, each as one snapshot."""

from __future__ import annotations

from contextlib import suppress

from pyiceberg.exceptions import CommitFailedException, TableAlreadyExistsError
from pyiceberg.manifest import DataFile
from pyiceberg.schema import Schema
from pyiceberg.table import Table, Transaction

from lakelet.connectors.contracts import Contract
from lakelet.connectors.sink_change import SinkChange
from lakelet.errors import ConcurrentWriteError, InvalidInputError, StorageError, UnsupportedError
from lakelet.iceberg.address import TableAddress
from lakelet.iceberg.commit import Commit
from lakelet.iceberg.contracts import contract_at, held_contract, hides_an_edit, last_writer, note_of
from lakelet.iceberg.files import DataFiles
from lakelet.iceberg.history import live_files, snapshot_at
from lakelet.iceberg.types import field_spelling, iceberg_schema, refuse_type, spelling

_ATTEMPTS = 4
_CONFLICTS = (CommitFailedException, TableAlreadyExistsError)
# pyiceberg's own retry would commit on top of another writer's snapshot, without looking at its contract.
_WRITE_PROPERTIES = {"commit.retry.num-retries": "0", "commit.manifest-merge.enabled": "true"}
_TAKE_OVER = "choose another table, or set take_over to replace its rows"


class TableWriter:
    """One sink's access to its table."""

    def __init__(self, address: TableAddress, take_over: bool) -> None:
        self._address = address
        self._take_over = take_over
        self._last_seen: tuple[str, Contract | None] = ("", None)

    def contract(self, version: int | None) -> Contract | None:
        """Gives the contract at a version, or by default the one that the table holds now."""
        table = self._address.table()
        if version is None:
            return self._held(table)
        snapshot = table and (table.snapshot_by_id(version) or snapshot_at(table, version))
        if snapshot is None:
            hint = "give the id of a snapshot that has not expired, or the end of a batch of the sink's source()"
            raise InvalidInputError(f"the Iceberg table {self._address} has no version {version}", hint)
        return contract_at(table, snapshot)

    def write(self, change: SinkChange) -> None:
        """A commit that loses to one that leaves the contract as it was, such as a compaction, is made again."""
        table = self._address.table()
        # All of these start from the same contract, so at most one can land.
        undecided: list[Commit] = []
        for _ in range(_ATTEMPTS):
            held = self._held(table)
            if table is not None:
                self._check_owner(table, held, change)
            if held != change.expected:
                break
            commit = self._prepare(table, change, replace=change.replace or held is None)
            undecided.append(commit)
            table, failure = self._send(commit)
            is_written = failure is None or (table is not None and any(one.has_landed(table) for one in undecided))
            for lost in [one for one in undecided if table is not None and one.has_lost(table)]:
                lost.discard()
                undecided.remove(lost)
            if is_written:
                return
            if failure is not None and commit in undecided and not isinstance(failure, _CONFLICTS):
                raise self._unknown_outcome(failure)
        message = f"another writer has changed the Iceberg table {self._address}"
        raise ConcurrentWriteError(message, "refresh again, which skips or catches up")

    def _send(self, commit: Commit) -> tuple[Table | None, Exception | None]:
        """Gives the table as it is afterwards, and the catalog's error if there was one."""
        try:
            return commit.send(), None
        except Exception as failure:
            with suppress(Exception):
                return self._address.table(), failure
            raise self._unknown_outcome(failure) from None

    def _unknown_outcome(self, failure: Exception) -> StorageError:
        message = f"the Iceberg table {self._address} may or may not have been written: {self._address.cause(failure)}"
        hint = "check that the catalog can be reached and written, and refresh again; no row is lost or repeated"
        return StorageError(message, hint)

    def _held(self, table: Table | None) -> Contract | None:
        if table is None:
            return None
        if self._last_seen[0] != table.metadata_location:
            self._last_seen = (table.metadata_location, held_contract(table))
        return self._last_seen[1]

    def _check_owner(self, table: Table, held: Contract | None, change: SinkChange) -> None:
        owner, writer = last_writer(table), change.contract.app_id
        if not self._take_over and owner != writer:
            message = f"the Iceberg table {self._address} was written by {owner or 'something else'}, not by {writer}"
            raise InvalidInputError(message, _TAKE_OVER)
        if not self._take_over and held is None and change.expected is None:
            raise self._changed_by_another()

    def _changed_by_another(self) -> InvalidInputError:
        message = f"something else has changed the rows or the columns of the Iceberg table {self._address}"
        return InvalidInputError(message, _TAKE_OVER)

    def _prepare(self, table: Table | None, change: SinkChange, *, replace: bool) -> Commit:
        """Writes the files. The catalog has not heard of them yet, so a failure deletes them."""
        for column in change._columns or ():
            # Its larger values have 39 digits, which neither Arrow's decimal nor Iceberg's holds.
            if "UHUGEINT" in column.type:
                raise refuse_type(column.name, column.type)
        inserts = change.stream("table" if change.replace or (replace and table is not None) else "inserts")
        schema = iceberg_schema(inserts.schema)
        transaction = self._create(schema) if table is None else self._begin(table, schema, replace=replace)
        snapshot = table and table.current_snapshot()
        stored = list(live_files(table, snapshot.manifests(table.io)).values()) if table and snapshot else []
        files = DataFiles(transaction._table, transaction.table_metadata)
        try:
            if replace:
                files.removed = stored
            elif (table is not None and hides_an_edit(table, stored, change)) or (
                change.deleted > 0 and files.delete(change.stream("deletes").read_all(), stored) > 0
            ):
                if not self._take_over:
                    raise self._changed_by_another()
                files.discard()
                return self._prepare(table, change, replace=True)
            files.insert(inserts)
            files.flush()
            rows = _count(stored) - _count(files.removed) + _count(files.added)
            return Commit(transaction, files, note_of(change.contract, rows, transaction.table_metadata))
        except BaseException:
            files.discard()
            raise

    def _create(self, schema: Schema) -> Transaction:
        catalog, identifier = self._address.catalog(), self._address.identifier
        try:
            catalog.create_namespace_if_not_exists(identifier[:-1])
        except Exception:
            # Another writer may have created it meanwhile, or this one may be allowed only to use it.
            if not catalog.namespace_exists(identifier[:-1]):
                raise
        return catalog.create_table_transaction(identifier, schema)

    def _begin(self, table: Table, schema: Schema, *, replace: bool) -> Transaction:
        # Only this copy of the metadata gets them: a commit sends just its updates.
        table.metadata = table.metadata.model_copy(update={"properties": table.properties | _WRITE_PROPERTIES})
        transaction = table.transaction()
        if replace and table.spec().fields:
            if table.format_version == 1:
                transaction.upgrade_table_version(2)
            with transaction.update_spec() as update:
                for field in table.spec().fields:
                    update.remove_field(field.name)
        if spelling(table.schema().as_struct()) == spelling(schema.as_struct()):
            return transaction
        if not replace:
            message = f"the change does not have the columns of the Iceberg table {self._address}"
            raise InvalidInputError(message, "write it with replace")
        _replace_columns(transaction, schema)
        return transaction


def _count(files: list[DataFile]) -> int:
    return sum(file.record_count for file in files)


def _replace_columns(transaction: Transaction, schema: Schema) -> None:
    """A column with the same name and type keeps its field id."""
    old, new = (
        {f.name: field_spelling(f) for f in one.fields} for one in (transaction.table_metadata.schema(), schema)
    )
    metadata = transaction.table_metadata
    dropped = [name for name in old if old[name] != new.get(name)]
    for source in (part.source_id for spec in metadata.partition_specs for part in spec.fields):
        if (name := metadata.schema().find_column_name(source)) in dropped:
            message = f"pyiceberg cannot drop or retype column {name}, by which the table has been partitioned"
            raise UnsupportedError(message, "drop the table first, or keep that column in the view")
    with transaction.update_schema(allow_incompatible_changes=True) as update:
        update.set_identifier_fields()
        for name in dropped:
            update.delete_column((name,))
        for field in schema.fields:
            if old.get(field.name) != new[field.name]:
                update.add_column((field.name,), field.field_type)
    with transaction.update_schema() as update:
        for field in reversed(schema.fields):
            update.move_first((field.name,))
