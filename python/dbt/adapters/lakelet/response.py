"""What a node reports: its line in dbt's log, and its `adapter_response` in run_results.json."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

from dbt.adapters.contracts.connection import AdapterResponse


@dataclass
class LakeletResponse(AdapterResponse):
    """An update counts as a row deleted and a row inserted. Only a Lakelet view counts the rows that it read."""

    mode: str = ""
    reason: str = ""
    inserted: int = 0
    deleted: int = 0
    rows_read: int | None = None


def describe_change(
    mode: str, reason: str | None = None, inserted: int = 0, deleted: int = 0, rows_read: int | None = None
) -> LakeletResponse:
    message = f"{mode} ({reason})" if reason else mode
    if inserted or deleted:
        message += f", +{inserted} -{deleted} rows"
    inherited: dict[str, Any] = {"_message": message, "code": mode, "rows_affected": inserted + deleted}
    return LakeletResponse(
        mode=mode, reason=reason or "", inserted=inserted, deleted=deleted, rows_read=rows_read, **inherited
    )


def describe_refresh(row: Mapping[str, Any]) -> LakeletResponse:
    """Takes a row that the lake gives for a view that it has defined or a source that it has pulled."""
    return describe_change(row["mode"], row["reason"], row["inserted"], row["deleted"], row["rows_read"])
