"""A write in a form that both Lakelet and DuckDB take."""

from dataclasses import dataclass

import pyarrow as pa


@dataclass(frozen=True)
class Change:
    """One transaction. Its `statements` read `inputs` by name."""

    statements: tuple[str, ...]
    inputs: dict[str, pa.Table]

    @property
    def sql(self) -> str:
        return "; ".join(["BEGIN", *self.statements, "COMMIT"])
