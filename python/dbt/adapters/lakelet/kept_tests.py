"""Where the views of a project's data tests are kept, and which of them the project no longer needs."""

import hashlib
import re
from typing import Any

from dbt.adapters.lakelet.listing import Entry


def schema_of_tests(project: str, target_schema: str) -> str:
    """Does not start with the target's schema, since macros look for models by that prefix."""
    return f"dbt_tests__{project}__{target_schema}"


def view_of_test(unique_id: str) -> str:
    """The hash tells apart the tests of different packages, and those whose names differ only in case."""
    name = re.sub(r"\W", "_", unique_id.split(".")[2])
    return f"{name[:80]}_{hashlib.sha256(unique_id.encode()).hexdigest()[:8]}"


def unneeded_views(entries: list[Entry], schema: str, nodes: Any) -> list[Entry]:
    """Gives the views of the tests that are gone, disabled, run plainly or stored elsewhere."""
    needed = {
        view_of_test(node.unique_id).lower()
        for node in nodes
        if node.resource_type == "test" and node.config.get("lakelet_view") is not False
        if not node.config.store_failures
    }
    views = (entry for entry in entries if entry.kind == "materialized view" and entry.schema.lower() == schema.lower())
    return [view for view in views if view.name.lower() not in needed]
