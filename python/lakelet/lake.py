"""A folder of versioned tables, and the views over them."""

from __future__ import annotations

import os
from collections.abc import Callable, Iterable, Mapping, Sequence
from datetime import date, timedelta
from typing import TYPE_CHECKING, Any, overload

from lakelet import _core
from lakelet._arguments import (
    arrival_bound,
    at_least,
    checks_types,
    converted,
    cutoff,
    microseconds,
    optional_names,
    optional_version,
    revision,
    time_at,
    time_text,
)
from lakelet._ibis import query_text
from lakelet._sql import Parameters, run_sql
from lakelet.checks import Check
from lakelet.columns import empty_reader, to_columns
from lakelet.connectors.file_source import FileSource, reading_options
from lakelet.connectors.sink import Sink
from lakelet.connectors.source import VersionedSource
from lakelet.data import Data, Streams, exact_schema, is_empty_list
from lakelet.errors import InvalidInputError
from lakelet.history import Collected, CommitInfo, Difference, RollbackReport
from lakelet.reports import (
    CheckReport,
    ExplainedOperator,
    ExplainedShard,
    Explanation,
    RefreshPolicy,
    Report,
    SourceReport,
    StorageUse,
    StoreCounts,
    TaskReport,
    Verification,
    ViewReport,
    ViewStatus,
)
from lakelet.result import Result
from lakelet.run import Run
from lakelet.table import EditResult, Table
from lakelet.transaction import Transaction

if TYPE_CHECKING:
    import ibis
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
    """Opens the lake in a folder or on S3.

    Args:
        uri: The lake's folder, or an address such as "s3://bucket/prefix".
        branch: The branch to read and write, or a tag to read.
        create: Whether to start a new lake where there is none.
        read_only: Whether to refuse every write.
        storage_options: How to reach S3, for the lake and for its sources and sinks. docs/s3.md lists them.
        threads: By default, one for each core.
        memory_limit: Such as "2GB", or a number of bytes. Work that needs more spills to temporary files.
    """
    if threads is not None:
        threads = at_least(1, threads, "threads")
    if not isinstance(memory_limit, str | None):
        memory_limit = f"{at_least(1, memory_limit, 'memory_limit')}B"
    if not isinstance(branch, str):
        raise InvalidInputError(f"branch is {branch!r}", "give the name of a branch or a tag")
    options = dict(storage_options or {})
    return Lake(_core.open(os.fsencode(uri), branch, bool(create), bool(read_only), options, threads, memory_limit))


@checks_types
class Lake:
    """An open lake, which threads may share. Each call sees every commit that finished before it began.

    Calls release the GIL. Ctrl-C stops one, and discards what it had not committed.
    """

    def __init__(self, lake: _core.Lake, run_tasks: Callable[[dict[str, Any]], list[str]] | None = None) -> None:
        self._lake = lake
        self._run_tasks = run_tasks

    @property
    def uri(self) -> str:
        """Where the lake is."""
        return os.fsdecode(self._lake.uri())

    @property
    def branch(self) -> str:
        """The branch or tag that it is open on."""
        return self._lake.branch()

    @property
    def version(self) -> int:
        """The number of the branch's latest commit; 0 for an empty lake."""
        return self._lake.version()

    def sql(
        self,
        text: str | ibis.Table,
        params: Parameters | None = None,
        *,
        tables: Mapping[str, Data] | None = None,
        stream: bool = False,
    ) -> Result:
        """Runs one or more statements of DuckDB's SQL, and gives the last one's result.

        Args:
            text: The statements, or an Ibis expression.
            params: Values for the last statement: a list for `?` and `$1`, or a dict for `$name`.
            tables: Data by name, which only this call sees.
            stream: Whether a query runs only as its rows are read, in bounded memory. They can then be read once.
        """
        return run_sql(self._lake, text, params, tables, stream)

    def create_table(
        self,
        name: str,
        data: Data | None = None,
        *,
        schema: pa.Schema | Mapping[str, str | pa.DataType] | None = None,
        pk: str | Sequence[str] | None = None,
        partition_by: str | Sequence[str] | None = None,
        cluster_by: str | Sequence[str] | None = None,
        interleave: bool = True,
        cluster_bits: int | None = None,
        if_not_exists: bool = False,
    ) -> Table:
        """Creates a table and its first rows, in one commit.

        Args:
            name: The table's name, or `schema.table`.
            data: Its first rows. A pandas index is stored too, unless it is unnamed and has integers.
            schema: A PyArrow schema, or SQL or PyArrow types by column name. By default, the data's.
            pk: The columns of its primary key, which is enforced: unique and not NULL.
            partition_by: Columns whose values each get their own files.
            cluster_by: The order into which `Table.maintain` brings the rows. By default, that of `pk`.
            interleave: Whether two or more such columns are ordered along a Hilbert curve, and not in turn.
            cluster_bits: The curve has 2**cluster_bits cells. By default they are slightly smaller than row groups.
            if_not_exists: Whether to give an existing table of that name instead of failing.
        """
        columns = to_columns(self._lake, schema) if isinstance(schema, Mapping) else None
        key, partitions, clustering = (optional_names(names) or [] for names in (pk, partition_by, cluster_by))
        layout = (partitions, clustering, bool(interleave), cluster_bits)
        with Streams() as streams:
            arrow_schema = None if schema is None or columns is not None else streams.of(empty_reader(schema))
            rows = None if data is None or is_empty_list(data) else streams.of(data, lambda: self._to_arrow(schema))
            return Table(self._lake.create_table(name, rows, arrow_schema, columns, key, *layout, bool(if_not_exists)))

    def table(self, name: str, *, version: int | None = None, timestamp: date | str | None = None) -> Table:
        """Gives a table or a view's rows: now, or as of a commit or a time. A naive datetime means UTC."""
        return Table(self._lake.table(name, optional_version(version), time_text(timestamp)))

    def append(self, name: str, data: Data) -> Table:
        """Appends rows in one commit, and gives the table's new version.

        Columns are matched by name. One that a row lacks takes its default or NULL. An unknown one, or a cast that
        would change a value, is an InvalidInputError.
        """
        with Streams() as streams:
            return Table(self._lake.append(name, streams.for_table(data, lambda: self.table(name))))

    def commit(self, *tables: Table | EditResult, message: str | None = None) -> int:
        """Publishes drafts of any number of tables as one commit, and gives its number.

        It follows commits that changed other tables, appended, edited other rows or compacted. Any other is a
        ConflictError, and nothing is published.
        """
        drafts = [table.table if isinstance(table, EditResult) else table for table in tables]
        for draft in drafts:
            if not isinstance(draft, Table):
                raise InvalidInputError(f"a {type(draft).__name__} is not a draft", "pass what a Table's write gave")
        return self._lake.commit([draft._table for draft in drafts], message)

    def transaction(self) -> Transaction:
        """Begins writes to any number of tables, which are made again if another writer gets in between."""
        return Transaction(self._lake.transaction())

    def recover_write(self, receipt: str) -> int:
        """Makes the commit of an AmbiguousCommitError happen exactly once, and gives its number."""
        return self._lake.recover_write(receipt)

    def tables(self) -> list[str]:
        """Gives the sorted names of the tables, sources among them."""
        return self._lake.tables()

    def views(self) -> list[str]:
        """Gives the sorted names of the materialized views."""
        return self._lake.views()

    def plain_views(self) -> list[str]:
        """Gives the sorted names of the views that store no rows."""
        return self._lake.plain_views()

    def drop(self, name: str, *, cascade: bool = False) -> None:
        """Drops a table or view. Dropping what a view reads needs `cascade`, which drops that view too."""
        self._lake.drop(name, bool(cascade))

    def rename(self, name: str, new_name: str) -> None:
        """Renames a table or view that no view reads. It keeps its identity and history."""
        self._lake.rename(name, new_name)

    def create_branch(self, name: str, *, version: int | None = None) -> None:
        """Starts a branch at a version of this one; by default, its latest. No data is copied."""
        self._lake.create_branch(name, optional_version(version))

    def create_tag(self, name: str, *, version: int | None = None) -> None:
        """Names a version, and keeps it from expiring."""
        self._lake.create_tag(name, optional_version(version))

    def branches(self) -> list[str]:
        """Gives the sorted names of the branches."""
        return self._lake.branches()

    def tags(self) -> list[str]:
        """Gives the sorted names of the tags."""
        return self._lake.tags()

    def drop_branch(self, name: str) -> None:
        """Drops a branch. Its files go once its versions have expired."""
        self._lake.drop_branch(name)

    def drop_tag(self, name: str) -> None:
        """Drops a tag."""
        self._lake.drop_tag(name)

    def merge_branch(self, name: str) -> int:
        """Publishes that branch's changes here in one commit, and gives the version afterwards.

        It is a ConflictError if both changed one table, or one view's definition.
        """
        return self._lake.merge_branch(name)

    def restore(self, name: str, *, version: int) -> Table:
        """Brings a table back as it was, with its columns and row ids, in a new commit."""
        return Table(self._lake.restore(name, at_least(0, version, "version")))

    def rollback(self, ref: str | int, allow_drop: bool = False) -> RollbackReport:
        """Brings back every table, view, source and step as it was, in one new commit; then writes sinks.

        What was created since is dropped. Sinks keep their definitions, and branches, tags and retention stay.

        Args:
            ref: A branch, a tag or a version.
            allow_drop: Whether it may delete rows of a source that its files no longer have.
        """
        return RollbackReport(**self._lake.rollback(revision(ref, "ref"), bool(allow_drop)))

    @overload
    def diff(self, name: None = None, *, against: str | int) -> list[Difference]: ...
    @overload
    def diff(self, name: str, *, against: str | int) -> Result: ...
    def diff(self, name: str | None = None, *, against: str | int) -> list[Difference] | Result:
        """Lists what differs from a branch, a tag or a version.

        With the name of a table or a view, it gives the differing rows instead. They have the columns that both sides
        have, and `_side`, which is "here" or "there".
        """
        if name is not None:
            return Result(self._lake.diff_rows(name, revision(against, "against")))
        return [Difference(**fields) for fields in self._lake.diff(revision(against, "against"))]

    def history(self, limit: int | None = None) -> list[CommitInfo]:
        """Gives the branch's retained commits, newest first. With `limit`, it reads only that many."""
        commits = self._lake.history(None if limit is None else at_least(0, limit, "limit"))
        return [CommitInfo(**converted(commit, "time", time_at)) for commit in commits]

    def set_retention(self, age: timedelta | None) -> None:
        """Has refreshes and runs expire and collect older history by themselves. With `None`, all history stays.

        They spare what any view, step or sink has yet to read. It is stored in the lake, and only `main` may set it.
        """
        self._lake.set_retention(None if age is None else microseconds(age, "the retention"))

    @property
    def retention(self) -> timedelta | None:
        """How much history the lake keeps by itself, or `None` if it keeps all."""
        age = self._lake.retention()
        return None if age is None else timedelta(microseconds=age)

    def expire_snapshots(self, older_than: date | timedelta | str) -> int:
        """Forgets the versions before a time or beyond an age, and says how many. Branch heads and tags stay."""
        return self._lake.expire_snapshots(cutoff(older_than))

    def garbage_collect(
        self,
        grace_period: timedelta = timedelta(hours=1),
        dry_run: bool = False,
        *,
        older_than: date | timedelta | str | None = None,
    ) -> Collected:
        """Deletes what has been unreachable for `grace_period`, and counts it by kind. `dry_run` only counts.

        With `older_than` it first forgets older versions, as `expire_snapshots` does.
        """
        before = None if older_than is None else cutoff(older_than)
        return Collected(
            **self._lake.garbage_collect(microseconds(grace_period, "grace_period"), bool(dry_run), before)
        )

    def check(self) -> list[str]:
        """Reads and checksums everything that is reachable, and describes each problem."""
        return self._lake.check()

    def create_view(
        self,
        name: str,
        query: str | ibis.Table,
        *,
        refresh: RefreshPolicy = "auto",
        replace: bool = False,
        arrives_within: tuple[str, timedelta] | None = None,
        shard_by: str | Sequence[str] | None = None,
        shards: int | None = None,
        checks: Iterable[Check] = (),
    ) -> Table:
        """Defines a view and fills it, in one commit.

        Args:
            name: The view's name.
            query: One SELECT over tables, sources and other views; or an Ibis expression from `Table.to_ibis`.
            refresh: "auto" is incremental where the query allows it, "incremental" refuses a query that does not,
                and "full" always recomputes.
            replace: Whether to replace a view of that name.
            arrives_within: A time column, as in "events.happened_at", and how far behind its newest value a change
                may come. State that no such change can touch is retired, and a later row is a LateRowError.
            shard_by: A column of its inputs, as "order_id" or "orders.id", or several. Its state is split by their
                hash, so that threads or Spark's executors share its refreshes. docs/spark.md has the rules.
            shards: Into how many parts; by default, 8.
            checks: What must be true of its rows, such as `Unique("id")`. A row that fails one is a CheckError.
        """
        settings = (refresh, bool(replace), arrival_bound(arrives_within), optional_names(shard_by))
        count = None if shards is None else at_least(1, shards, "shards")
        return Table(self._lake.create_view(name, query_text(query), *settings, count, self._run_tasks, checks))

    def refresh(self, *names: str, full: bool = False, at: date | str | None = None) -> Report:
        """Pulls sources and brings views to one snapshot, in one commit or not at all; then writes sinks.

        A sink that fails holds back no other, and its error is raised last.

        Args:
            *names: Only these views, and what they read. By default, everything.
            full: Whether to recompute from scratch.
            at: What `now()` means. A naive datetime means UTC.
        """
        fields = self._lake.refresh(names, bool(full), time_text(at), self._run_tasks)
        fields["sources"] = {source["name"]: SourceReport(**source) for source in fields["sources"]}
        for view in fields["views"]:
            view["tasks"] = [TaskReport(**task) for task in view["tasks"]]
        fields["views"] = {view["name"]: ViewReport(**view) for view in fields["views"]}
        fields["checks"] = {check["name"]: CheckReport(**check) for check in fields["checks"]}
        return Report(**fields)

    def explain(self, name: str) -> Explanation:
        """Tells how a view is kept up to date: its operators, their state, and its inputs."""
        fields = self._lake.explain(name)
        fields["operators"] = [ExplainedOperator(**operator) for operator in fields["operators"]]
        fields["shards"] = [ExplainedShard(**shard) for shard in fields["shards"]]
        return Explanation(**fields)

    def status(self) -> dict[str, ViewStatus]:
        """Tells, by view name, which have yet to catch up with their inputs, their sources' files or the time."""
        return {view["name"]: ViewStatus(**view) for view in self._lake.status()}

    def storage_use(self) -> StorageUse:
        """Splits the bytes of all the lake's objects by what they are for."""
        return StorageUse(**self._lake.storage_use())

    def verify(self, *names: str) -> Verification:
        """Recomputes views (by default, all) in DuckDB at the versions that they reflect, and compares."""
        fields = self._lake.verify(names)
        fields["differences"] = {name: Result(rows) for name, rows in fields["differences"].items()}
        return Verification(**fields)

    def run(self, step: str, *, f: date | str | None = None, full: bool = False) -> Run:
        """Begins a run of a step, for a `with` block.

        Args:
            step: The name under which the lake remembers how far it has read.
            f: The run's freshness; by default, now. A naive datetime means UTC. The step's last `f` makes it a replay,
                whose rows replace the earlier attempt's. An earlier one is a DeltaError.
            full: Whether every delta is the whole table.
        """
        return Run(self._lake.run(step, time_text(f), bool(full)))

    def add_source(
        self,
        name: str,
        source: VersionedSource | FileSource,
        *,
        pk: str | Sequence[str] | None = None,
        checks: Iterable[Check] = (),
    ) -> None:
        """Makes an outside table readable as `name`, and reads it if it is new. Each refresh then pulls it.

        Adding a name again replaces its settings. The lake remembers a built-in source; add one of your own again
        after each opening, and it goes on where it was.

        Args:
            name: The name by which SQL reads it.
            source: Such as `DeltaSource(uri)` or `FileSource(path)`.
            pk: Its key, which is enforced, and which `upserts` and `delete_keys` need.
            checks: What must be true of its rows, such as `NotNull("id")`. A row that fails one is a CheckError.
        """
        key = optional_names(pk) or []
        if isinstance(source, FileSource):
            path, reading = os.fsencode(source.path), reading_options(source)
            self._lake.add_files(name, path, source.mode, source.on_remove, reading, source.allow_empty, key, checks)
        else:
            self._lake.add_source(name, source, key, checks)

    def remove_source(self, name: str) -> None:
        """Ends a source that no view reads, and drops its table."""
        self._lake.remove_source(name)

    def add_sink(self, view: str, sink: Sink) -> None:
        """Has each later refresh of the view on this branch write the sink, each state exactly once.

        The lake remembers a built-in sink; add one of your own again after each opening.
        """
        self._lake.add_sink(view, sink)

    def remove_sink(self, name: str) -> None:
        """Stops writing a sink. What it has stored stays."""
        self._lake.remove_sink(name)

    def store_counts(self) -> StoreCounts:
        """Counts the requests made to the store since the lake was opened."""
        return StoreCounts(**self._lake.store_counts())

    def close(self) -> None:
        """Waits for maintenance, and makes later calls fail. Tables and Results stay readable."""
        self._lake.close()

    def __enter__(self) -> Lake:
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()

    def __repr__(self) -> str:
        return f"<lakelet.Lake {self.uri!r}>"

    def _to_arrow(self, schema: pa.Schema | Mapping[str, str | pa.DataType] | None) -> pa.Schema | None:
        import pyarrow as pa

        if not isinstance(schema, Mapping):
            return None if schema is None else pa.schema(schema)
        nulls = ", ".join(f"CAST(NULL AS {column.type})" for column in to_columns(self._lake, schema))
        fields = exact_schema(self.sql(f"SELECT {nulls}"))
        return pa.schema([field.with_name(name) for field, name in zip(fields, schema, strict=True)])
