"""An Iceberg catalog in a temporary folder, and what other engines do to its tables but pyiceberg does not."""

from collections import Counter
from unittest import mock

import pyarrow as pa
import pyarrow.parquet as pq
from pyiceberg import manifest
from pyiceberg.catalog.sql import SqlCatalog
from pyiceberg.io.pyarrow import _dataframe_to_data_files
from pyiceberg.table.snapshots import Operation
from pyiceberg.table.update import snapshot as producers

SCHEMA = pa.schema([("id", pa.int64()), ("kind", pa.string()), ("amount", pa.float64())])


def open_catalog(folder, **properties):
    return SqlCatalog(
        "scratch", uri=f"sqlite:///{folder}/catalog.db", warehouse=f"file://{folder}/tables", **properties
    )


def rows(*tuples):
    return pa.Table.from_pylist([dict(zip(SCHEMA.names, row, strict=True)) for row in tuples], SCHEMA)


def bag(table):
    """As text, so that NaN equals NaN and -0.0 differs from 0.0."""
    return Counter(map(repr, table.to_pylist()))


def compact(table):
    """Commits a snapshot with the operation "replace"."""
    table.refresh()
    with (
        mock.patch.object(producers, "update_snapshot_summaries", lambda summary, previous_summary: summary),
        table.transaction() as transaction,
        transaction.update_snapshot().overwrite() as producer,
    ):
        producer._operation = Operation.REPLACE
        for task in table.scan().plan_files():
            producer.delete_data_file(task.file)
        if len(everything := table.scan().to_arrow()):
            for file in _dataframe_to_data_files(table.metadata, everything, table.io):
                producer.append_data_file(file)


def expire(table):
    """Leaves only the current snapshot."""
    old = [one.snapshot_id for one in table.refresh().snapshots() if one != table.current_snapshot()]
    if old:
        table.maintenance.expire_snapshots().by_ids(old).commit()


def delete_by_position(table, position):
    """Commits a delete file for that row of the table's first data file."""

    class DeleteManifestWriter(manifest.ManifestWriterV2):
        def content(self):
            return manifest.ManifestContent.DELETES

    target = next(iter(table.scan().plan_files())).file
    path = target.file_path + ".deletes.parquet"
    pq.write_table(pa.table({"file_path": [target.file_path], "pos": [position]}), path.removeprefix("file://"))
    file = manifest.DataFile.from_args(
        content=manifest.DataFileContent.POSITION_DELETES,
        file_path=path,
        file_format=manifest.FileFormat.PARQUET,
        partition=target.partition,
        record_count=1,
        file_size_in_bytes=len(table.io.new_input(path)),
    )
    with (
        mock.patch.object(manifest, "ManifestWriterV2", DeleteManifestWriter),
        table.transaction() as transaction,
        transaction.update_snapshot().fast_append() as producer,
    ):
        producer.append_data_file(file)


def edit_at_random(table, chance, next_id):
    """Makes one or two commits of any kind. New rows take their ids from `next_id`."""
    for _ in range(chance.randint(1, 2)):
        fresh = [(next(next_id), chance.choice(["a", "b", None]), chance.choice([1.5, 2.0, None])) for _ in range(3)]
        present = table.refresh().scan().to_arrow()["id"].to_pylist()
        action = chance.choice(["append", "append", "delete", "overwrite", "upsert", "compact", "rewrite", "expire"])
        if action == "append" or not present:
            table.append(rows(*fresh))
        elif action == "delete":
            table.delete(f"id = {chance.choice(present)}")
        elif action == "overwrite":
            table.overwrite(rows(*fresh), f"id >= {chance.choice(present)}")
        elif action == "upsert":
            table.upsert(rows(fresh[0], (chance.choice(present), "c", chance.random())), join_cols=["id"])
        elif action == "rewrite":
            table.overwrite(table.scan().to_arrow())
        else:
            (compact if action == "compact" else expire)(table)
