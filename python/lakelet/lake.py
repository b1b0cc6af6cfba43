"""A folder of versioned tables, and the views over them."""

from __future__ import annotations

import os
from collections.abc import Mapping, Sequence
from datetime import date
from typing import TYPE_CHECKING, Any

from lakelet import _core
from lakelet._arguments import at_least, name_list, time_text
from lakelet.data import Data, Streams
from lakelet.errors import InvalidInputError
from lakelet.reports import (
    ExplainedOperator,
    Explanation,
    RefreshPolicy,
    Report,
    SourceReport,
    StoreCounts,
    Verification,
    ViewReport,
)
from lakelet.result import Result
from lakelet.table import Table

if TYPE_CHECKING:
    import pyarrow as pa


def open(
    uri: str | os.PathLike[str],
    *,
    branch: str = "main",
    create: bool = True,
    read_only: bool = False,
    storage_options: Mapping[str, str] | None = None,
    threads: int | None = None,
    memory_limit: str | int | None = None,
) -> Lake:
    """Opens the lake in a folder.

    Args:
        uri: The lake's folder.
        branch: The branch to read and write.
        create: Whether to start a new lake where there is none. Nothing is written until its first commit.
        read_only: Whether to refuse every write.
        storage_options: Settings of the object store. A local folder takes none.
        threads: By default, one for each core.
        memory_limit: Such as "2GB", or a number of bytes. Work that needs more spills to temporary files.
    """
    if threads is not None:
        threads = at_least(1, threads, "threads")
    if not isinstance(memory_limit, str | None):
        memory_limit = f"{at_least(1, memory_limit, 'memory_limit')}B"
    options = dict(storage_options or {})
    return Lake(_core.open(os.fsencode(uri), branch, bool(create), bool(read_only), options, threads, memory_limit))


class Lake:
    """An open lake, which threads may share. Each call sees every commit that finished before it began.

    Calls release the GIL. Ctrl-C stops one, and discards what it had not committed.
    """

    def __init__(self, lake: _core.Lake) -> None:
        self._lake = lake

    @property
    def uri(self) -> str:
        """Where the lake is."""
        return os.fsdecode(self._lake.uri())

    @property
    def version(self) -> int:
        """The number of the latest commit; 0 for an empty lake."""
        return self._lake.version()

    def sql(
        self,
        text: str,
        params: Sequence[Any] | Mapping[str, Any] | None = None,
        *,
        tables: Mapping[str, Data] | None = None,
    ) -> Result:
        """Runs one or more statements of DuckDB's SQL, and gives the last one's result.

        Args:
            text: The statements.
            params: Values for the last statement: a list for `?` and `$1`, or a dict for `$name`.
            tables: Data by name, which only this call sees.
        """
        params = () if params is None else params
        if isinstance(params, str | bytes) or not isinstance(params, Sequence | Mapping):
            raise InvalidInputError(f"params is a {type(params).__name__}", "give a list or a dict, even of one value")
        if not tables and isinstance(params, Sequence) and all(map(_is_plain, params)):
            return Result(self._lake.sql(text, list(params)))

        from lakelet._python_to_arrow import from_parameters

        with Streams() as streams:
            row = streams.of(from_parameters(params)) if params else None
            inputs = {name: streams.of(data) for name, data in (tables or {}).items()}
            return Result(self._lake.sql_with_streams(text, row, inputs))

    def create_table(
        self,
        name: str,
        data: Data | None = None,
        *,
        schema: pa.Schema | Mapping[str, str] | None = None,
        pk: str | Sequence[str] | None = None,
        if_not_exists: bool = False,
    ) -> Table:
        """Creates a table and its first rows, in one commit.

        Args:
            name: The table's name, or `schema.table`.
            data: Its first rows. Of a pandas index, only named levels are stored.
            schema: A PyArrow schema, or SQL types by column name. By default, the data's.
            pk: The columns of its primary key, which is enforced: unique and not NULL.
            if_not_exists: Whether to give an existing table of that name instead of failing.
        """
        with Streams() as streams:
            sql_schema = _sql_schema(schema) if isinstance(schema, Mapping) else None
            arrow_schema = None if schema is None or sql_schema is not None else streams.of(_empty_reader(schema))
            rows = None if data is None or _is_empty_list(data) else streams.of(data, lambda: self._to_arrow(schema))
            key = name_list(() if pk is None else pk)
            return Table(self._lake.create_table(name, rows, arrow_schema, sql_schema, key, bool(if_not_exists)))

    def table(self, name: str, *, version: int | None = None, timestamp: date | str | None = None) -> Table:
        """Gives a table or a view's rows: now, or as of a commit or a time. A naive datetime means UTC."""
        if version is not None:
            version = at_least(0, version, "version")
        return Table(self._lake.table(name, version, time_text(timestamp)))

    def append(self, name: str, data: Data) -> Table:
        """Appends rows in one commit, and gives the table's new version.

        Columns are matched by name. A missing one reads NULL; an unknown one, or a cast that would change a value,
        is an InvalidInputError.
        """
        if _is_empty_list(data):
            # The engine still decides whether this table may be written.
            data = self.table(name).scan(filter="false")
        with Streams() as streams:
            return Table(self._lake.append(name, streams.of(data, lambda: self.table(name).schema)))

    def tables(self) -> list[str]:
        """Gives the sorted names of the tables, sources among them."""
        return self._lake.tables()

    def views(self) -> list[str]:
        """Gives the sorted names of the views."""
        return self._lake.views()

    def drop(self, name: str, *, cascade: bool = False) -> None:
        """Drops a table or view. Dropping what a view reads needs `cascade`, which drops that view too."""
        self._lake.drop(name, bool(cascade))

    def create_view(self, name: str, query: str, *, refresh: RefreshPolicy = "auto", replace: bool = False) -> Table:
        """Defines a view and fills it, in one commit.

        Args:
            name: The view's name.
            query: One SELECT over tables, sources and other views.
            refresh: "auto" is incremental where the query allows it, "incremental" refuses a query that does not,
                and "full" always recomputes.
            replace: Whether to replace a view of that name.
        """
        return Table(self._lake.create_view(name, query, refresh, bool(replace)))

    def refresh(self, *names: str, full: bool = False, at: date | str | None = None) -> Report:
        """Pulls sources and brings views to one snapshot, in one commit or not at all.

        Args:
            *names: Only these views, and what they read. By default, everything.
            full: Whether to recompute from scratch.
            at: What `now()` means. A naive datetime means UTC.
        """
        fields = self._lake.refresh(names, bool(full), time_text(at))
        fields["sources"] = {source["name"]: SourceReport(**source) for source in fields["sources"]}
        fields["views"] = {view["name"]: ViewReport(**view) for view in fields["views"]}
        return Report(**fields)

    def explain(self, name: str) -> Explanation:
        """Tells how a view is kept up to date: its operators, their state, and its inputs."""
        fields = self._lake.explain(name)
        fields["operators"] = [ExplainedOperator(**operator) for operator in fields["operators"]]
        return Explanation(**fields)

    def verify(self, *names: str) -> Verification:
        """Recomputes views (by default, all) in DuckDB at the versions that they reflect, and compares."""
        fields = self._lake.verify(names)
        fields["differences"] = {name: Result(rows) for name, rows in fields["differences"].items()}
        return Verification(**fields)

    def store_counts(self) -> StoreCounts:
        """Counts the requests made to the store since the lake was opened."""
        return StoreCounts(**self._lake.store_counts())

    def close(self) -> None:
        """Makes later calls fail. Calls under way finish, and Tables and Results stay readable."""
        self._lake.close()

    def __enter__(self) -> Lake:
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()

    def __repr__(self) -> str:
        return f"<lakelet.Lake {self.uri!r}>"

    def _to_arrow(self, schema: pa.Schema | Mapping[str, str] | None) -> pa.Schema | None:
        import pyarrow as pa

        if not isinstance(schema, Mapping):
            return None if schema is None else pa.schema(schema)
        nulls = ", ".join(f"CAST(NULL AS {sql_type})" for sql_type in schema.values())
        fields = self.sql(f"SELECT {nulls}")._schema()
        return pa.schema([field.with_name(name) for field, name in zip(fields, schema, strict=True)])


def _is_plain(value: object) -> bool:
    """Says whether a parameter can be passed without Arrow."""
    return value is None or type(value) in (bool, float, str) or (type(value) is int and -(2**63) <= value < 2**63)


def _is_empty_list(data: object) -> bool:
    return isinstance(data, list | tuple) and not data


def _sql_schema(schema: Mapping[str, str]) -> list[tuple[str, str]]:
    for name, sql_type in schema.items():
        if not isinstance(sql_type, str):
            hint = 'give SQL text such as "BIGINT", or give the whole schema as a pyarrow.Schema'
            raise InvalidInputError(f"the type of column {name!r} is a {type(sql_type).__name__}", hint)
    return list(schema.items())


def _empty_reader(schema: object) -> pa.RecordBatchReader:
    import pyarrow as pa

    if not hasattr(schema, "__arrow_c_schema__"):
        raise InvalidInputError(f"schema is a {type(schema).__name__}", "give a pyarrow.Schema, or a dict of SQL types")
    return pa.RecordBatchReader.from_batches(pa.schema(schema), [])
