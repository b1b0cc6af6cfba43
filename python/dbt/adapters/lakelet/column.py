"""A column, with DuckDB's names for its type."""

import re
from dataclasses import dataclass

from dbt.adapters.base.column import Column

_INTEGER = re.compile(r"u?(tiny|small|big|huge)int|u?integer|int[1248]?", re.IGNORECASE)


@dataclass
class LakeletColumn(Column):
    def is_integer(self) -> bool:
        return _INTEGER.fullmatch(self.dtype) is not None
