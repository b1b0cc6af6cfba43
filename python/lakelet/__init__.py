"""An embedded lakehouse whose views refresh incrementally.

>>> import lakelet as ll
>>> lake = ll.open("sales")
>>> lake.create_table("orders", [{"id": 1, "region": "north", "amount": 30}], pk="id")
>>> lake.create_view("revenue", "SELECT region, sum(amount) AS total FROM orders GROUP BY region")
>>> lake.append("orders", [{"id": 2, "region": "north", "amount": 12}])
>>> print(lake.refresh())
>>> lake.table("revenue").to_pandas()
"""

import os
from importlib import import_module
from types import ModuleType

from lakelet import _core
from lakelet.blobs import Blob, blob_type
from lakelet.checks import Accepted, Check, Expression, NotNull, Range, References, Unique
from lakelet.columns import AddColumn, DropColumn, MoveColumn, RenameColumn, SchemaChange, WidenColumn
from lakelet.connectors.contracts import Contract, Epoch, Equivalence, Tolerance, equivalent, within
from lakelet.connectors.facts import Fact
from lakelet.connectors.file_source import FileSource
from lakelet.connectors.postgres import PostgresSink, PostgresSource
from lakelet.connectors.sink import DeltaSink, ParquetSink, Sink, SinkWrite
from lakelet.connectors.sink_change import SinkChange
from lakelet.connectors.source import DeltaSource, LakeSource, StaticSource, VersionedSource
from lakelet.connectors.source_batch import NetChanges, SourceBatch
from lakelet.data import Data
from lakelet.errors import (
    AmbiguousCommitError,
    CancelledError,
    CheckError,
    ConcurrentWriteError,
    ConflictError,
    ConstraintError,
    CorruptDataError,
    DeltaError,
    GarbageCollectionAborted,
    InvalidInputError,
    LakeletError,
    LateRowError,
    LimitError,
    MissingSourceAsset,
    NotFoundError,
    StorageError,
    UnsupportedError,
    UnusedDraftWarning,
)
from lakelet.filters import Filter
from lakelet.history import (
    ChangePlan,
    Collected,
    CommitInfo,
    Difference,
    FragmentChanges,
    RollbackReport,
    TableSnapshot,
)
from lakelet.iceberg import IcebergSink, IcebergSource
from lakelet.lake import Lake, open
from lakelet.reports import (
    CheckReport,
    ExplainedOperator,
    ExplainedShard,
    Explanation,
    Report,
    SourceReport,
    StorageUse,
    StoreCounts,
    TaskReport,
    Verification,
    ViewReport,
    ViewStatus,
)
from lakelet.result import Result, Scan, Split, StreamedResult
from lakelet.run import Run
from lakelet.step_delta import Delta
from lakelet.steps import step
from lakelet.table import EditResult, Table, TableIdentity
from lakelet.transaction import PendingCounts, Transaction
from lakelet.writers import ColumnWriter, Writer

__version__ = _core.library_version()

read = Scan.read


def adbc_driver_path() -> str:
    """Gives the file of the ADBC driver, which any language's driver manager can load."""
    return os.fsdecode(_core.adbc_driver_path())


def __getattr__(name: str) -> ModuleType:
    """Imports `lakelet.dbapi` and `lakelet.spark` on first use, since they load large libraries."""
    if name not in ("dbapi", "spark"):
        raise AttributeError(f"module 'lakelet' has no attribute {name!r}")
    return import_module(f"lakelet.{name}")


__all__ = [
    "Accepted",
    "AddColumn",
    "AmbiguousCommitError",
    "Blob",
    "CancelledError",
    "ChangePlan",
    "Check",
    "CheckError",
    "CheckReport",
    "Collected",
    "ColumnWriter",
    "CommitInfo",
    "ConcurrentWriteError",
    "ConflictError",
    "ConstraintError",
    "Contract",
    "CorruptDataError",
    "Data",
    "Delta",
    "DeltaError",
    "DeltaSink",
    "DeltaSource",
    "Difference",
    "DropColumn",
    "EditResult",
    "Epoch",
    "Equivalence",
    "ExplainedOperator",
    "ExplainedShard",
    "Explanation",
    "Expression",
    "Fact",
    "FileSource",
    "Filter",
    "FragmentChanges",
    "GarbageCollectionAborted",
    "IcebergSink",
    "IcebergSource",
    "InvalidInputError",
    "Lake",
    "LakeSource",
    "LakeletError",
    "LateRowError",
    "LimitError",
    "MissingSourceAsset",
    "MoveColumn",
    "NetChanges",
    "NotFoundError",
    "NotNull",
    "ParquetSink",
    "PendingCounts",
    "PostgresSink",
    "PostgresSource",
    "Range",
    "References",
    "RenameColumn",
    "Report",
    "Result",
    "RollbackReport",
    "Run",
    "Scan",
    "SchemaChange",
    "Sink",
    "SinkChange",
    "SinkWrite",
    "SourceBatch",
    "SourceReport",
    "Split",
    "StaticSource",
    "StorageError",
    "StorageUse",
    "StoreCounts",
    "StreamedResult",
    "Table",
    "TableIdentity",
    "TableSnapshot",
    "TaskReport",
    "Tolerance",
    "Transaction",
    "Unique",
    "UnsupportedError",
    "UnusedDraftWarning",
    "Verification",
    "VersionedSource",
    "ViewReport",
    "ViewStatus",
    "WidenColumn",
    "Writer",
    "adbc_driver_path",
    "blob_type",
    "equivalent",
    "open",
    "read",
    "step",
    "within",
]
