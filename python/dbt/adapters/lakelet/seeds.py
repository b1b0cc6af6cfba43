"""Makes a table equal to a seed's file. dbt guesses the types and DuckDB reads the values, as under dbt-duckdb."""

import glob
import json
import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING

from dbt_common.exceptions import CompilationError, DbtDatabaseError

from dbt.adapters.lakelet.connections import LakeletConnections
from dbt.adapters.lakelet.listing import describe
from dbt.adapters.lakelet.response import LakeletResponse, describe_change
from dbt.adapters.lakelet.sql_text import literal

if TYPE_CHECKING:
    import agate

Columns = Sequence[tuple[str, str]]

# A stored type, and the guessed types whose values it holds as well.
_HOLDS = {"BIGINT": {"INTEGER"}, "HUGEINT": {"INTEGER", "BIGINT"}, "DOUBLE": {"INTEGER"}, "TIMESTAMP": {"DATE"}}


def integer_type(rows: "agate.Table", position: int) -> str:
    """Gives dbt's usual type, unless a value is too large for it."""
    values = rows.columns[position].values_without_nulls()
    for name, bits in (("integer", 31), ("bigint", 63), ("hugeint", 127)):
        if all(-(2**bits) <= value < 2**bits for value in values):
            return name
    return "text"


def with_hint_for_dbt(error: DbtDatabaseError) -> DbtDatabaseError:
    """DuckDB goes on to suggest options of read_csv, which a seed does not have."""
    if error.msg.startswith("Error when sniffing"):
        problem = "the lines of the seed are not all alike"
        hint = "give each as many values as the header, end them all the same way, and remove those with only spaces"
    elif found := re.match(r"CSV Error on Line.*?Could not convert[^\n]*", error.msg, re.DOTALL):
        problem, hint = found[0], "fix the value, or give the column another type under the config column_types"
    else:
        problem, _, hint = error.msg.partition("\nhint: ")
    return DbtDatabaseError(f"{problem}\nhint: {hint}")


@dataclass(frozen=True)
class Seed:
    rows: "agate.Table"
    # Each column's name as SQL, and the type that dbt guesses for it.
    guessed: Columns
    declared_types: Mapping[str, str]
    delimiter: str

    def write(
        self, connections: LakeletConnections, table: str, *, exists: bool, full_refresh: bool
    ) -> tuple[str, LakeletResponse]:
        """Gives the statement that wrote the rows, and what it changed."""
        self._refuse_wrong_delimiter()
        casts = (
            f"NULL::{self.declared_types.get(name, guessed)} AS {written}"
            for name, (written, guessed) in zip(self.rows.column_names, self.guessed, strict=True)
        )
        columns: Columns = describe(connections, f"SELECT {', '.join(casts)}")
        stored = describe(connections, f"FROM {table}") if exists else []
        if not full_refresh:
            columns = self._keep_stored_types(columns, stored)
        query = self._query(columns)
        before = connections.count(table) if exists else 0
        if columns != stored:
            sql = f"CREATE OR REPLACE TABLE {table} AS {query}"
            _, cursor = connections.add_query(sql)
            reason = "its columns changed" if exists else "first build"
            return sql, describe_change("full", reason, cursor.rowcount, before)
        # The statement counts all the file's rows, and not those that it writes.
        inserted = connections.count(f"(({query}) EXCEPT ALL FROM {table})")
        sql = f"INSERT OVERWRITE {table} {query}"
        _, cursor = connections.add_query(sql)
        deleted = before + inserted - cursor.rowcount
        return sql, describe_change("difference" if inserted or deleted else "unchanged", "", inserted, deleted)

    def _refuse_wrong_delimiter(self) -> None:
        """dbt would read each line of such a file as a single value."""
        name, *others = self.rows.column_names
        for separator in ",;\t|":
            if separator in name and separator != self.delimiter and not others:
                raise CompilationError(
                    f"the seed has the single column {name!r}\n"
                    f"hint: if that is several, set the config `delimiter: {json.dumps(separator)}`"
                )

    def _keep_stored_types(self, wanted: Columns, stored: Columns) -> Columns:
        """Keeps a column's type where it was only guessed, and the stored type holds the file's values too.

        A guess changes when the last fraction or the last word leaves a column, which should not rebuild its readers.
        """
        stored_types, columns = dict(stored), []
        for (name, guessed), values in zip(wanted, self.rows.columns, strict=True):
            old = stored_types.get(name, guessed)
            holds = old == "VARCHAR" or guessed in _HOLDS.get(old, ()) or not values.values_without_nulls()
            columns.append((name, old if holds and values.name not in self.declared_types else guessed))
        return columns

    def _query(self, columns: Columns) -> str:
        types = ", ".join(f"{literal(name)}: {literal(type_name)}" for name, type_name in columns)
        # DuckDB takes a path as a pattern.
        path = literal(glob.escape(self.rows.original_abspath))
        return (
            f"FROM read_csv({path}, columns = {{{types}}}, header = true, delim = {literal(self.delimiter)}, "
            "comment = '', skip = 0, sample_size = -1, hive_partitioning = false, "
            "nullstr = ['', 'null', 'NULL', 'Null'])"
        )
