"""Shards the views of any script, and runs their tasks as another machine would."""

import os
import re
import zlib

import lakelet as ll

_CREATE_VIEW = re.compile(r"(CREATE (?:OR REPLACE )?MATERIALIZED VIEW \S+) (?:WITH \((refresh = '\w+')\) )?(AS\s[^;]*)")


def create_sharded(lake, statement):
    """If it creates a view, tries that with the columns of the lake as keys. Gives the result, if one was accepted."""
    if not (parts := _CREATE_VIEW.fullmatch(statement)):
        return None
    names = [name for name in lake.tables() + lake.views() if re.search(rf"\b{re.escape(name)}\b", parts[3])]
    columns = [(name, column) for name in names for column in lake.table(name).schema.names]
    keys = {key for name, column in columns for key in (column, f"{name}.{column}")}
    for key in sorted(keys, key=lambda key: zlib.crc32((key + statement).encode()))[:8]:
        settings = ", ".join(filter(None, [f"shard_by = '{key}'", "shards = 3", parts[2]]))
        try:
            return lake.sql(f"{parts[1]} WITH ({settings}) {parts[3]}")
        except (ll.UnsupportedError, ll.InvalidInputError) as refusal:
            if "shard" not in str(refusal):
                raise
    return None


def run_elsewhere(tasks, attempts=1):
    """Runs a TaskSet in a lake that shares nothing with its caller's, and gives the last attempt's outcomes."""
    with ll.open(os.fsdecode(tasks["uri"]), branch=tasks["branch"], storage_options=tasks["storage_options"]) as other:
        return [[other._lake.run_task(tasks["work"], n) for _ in range(attempts)][-1] for n in tasks["numbers"]]


def with_runner(lake, run_tasks=run_elsewhere):
    return ll.Lake(lake._lake, run_tasks)
