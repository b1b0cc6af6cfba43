"""An embedded lakehouse whose views refresh incrementally.

>>> import lakelet as ll
>>> lake = ll.open("sales")
>>> lake.create_table("orders", [{"id": 1, "region": "north", "amount": 30}], pk="id")
>>> lake.create_view("revenue", "SELECT region, sum(amount) AS total FROM orders GROUP BY region")
>>> lake.append("orders", [{"id": 2, "region": "north", "amount": 12}])
>>> print(lake.refresh())
>>> lake.table("revenue").to_pandas()
"""

from lakelet import _core
from lakelet.data import Data
from lakelet.errors import (
    AmbiguousCommitError,
    CancelledError,
    CheckError,
    ConcurrentWriteError,
    ConflictError,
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
)
from lakelet.lake import Lake, open
from lakelet.reports import ExplainedOperator, Explanation, Report, SourceReport, StoreCounts, Verification, ViewReport
from lakelet.result import Result, Scan
from lakelet.table import Table, TableIdentity

__version__ = _core.library_version()

__all__ = [
    "AmbiguousCommitError",
    "CancelledError",
    "CheckError",
    "ConcurrentWriteError",
    "ConflictError",
    "CorruptDataError",
    "Data",
    "DeltaError",
    "ExplainedOperator",
    "Explanation",
    "GarbageCollectionAborted",
    "InvalidInputError",
    "Lake",
    "LakeletError",
    "LateRowError",
    "LimitError",
    "MissingSourceAsset",
    "NotFoundError",
    "Report",
    "Result",
    "Scan",
    "SourceReport",
    "StorageError",
    "StoreCounts",
    "Table",
    "TableIdentity",
    "UnsupportedError",
    "Verification",
    "ViewReport",
    "open",
]
