"""Pulls the Lakelet sources that a project declares."""

from typing import Any

from dbt.adapters.lakelet.connections import LakeletConnections, logger
from dbt.adapters.lakelet.external_sources import external_location
from dbt.adapters.lakelet.listing import Entry
from dbt.adapters.lakelet.response import describe_refresh
from dbt.adapters.lakelet.sql_text import quoted


def pull_sources(connections: LakeletConnections, entries: list[Entry], sources: Any) -> None:
    """Pulls them in one commit, so that the models see them at one moment."""
    declared = {(each.schema.lower(), each.identifier.lower()) for each in sources if not external_location(each)}
    names = [
        quoted(entry.schema, entry.name)
        for entry in entries
        if entry.kind == "source" and (entry.schema.lower(), entry.name.lower()) in declared
    ]
    if names:
        for row in connections.records(f"REFRESH MATERIALIZED VIEW {', '.join(names)}"):
            logger.info(f"source {row['name']}: {describe_refresh(row)}")
