"""What refreshing, explaining and verifying views tell their caller."""

from dataclasses import dataclass, field
from typing import Literal

from lakelet.connectors.sink import SinkWrite
from lakelet.result import Result

RefreshPolicy = Literal["auto", "incremental", "full"]


@dataclass(frozen=True)
class TaskReport:
    """A part of a sharded view's refresh."""

    stage: Literal["read", "shard", "combine"]
    number: int
    rows_read: int
    seconds: float


@dataclass(frozen=True)
class ViewReport:
    """What a refresh did to one view.

    `reason` says why it was recomputed, and is always set for "full". `rows_read` counts tables and state alike.
    `tasks` is for a sharded view; a shard that no change reaches has none. `notices` names the columns that depend on
    the time, if the view is new or their values have moved.
    """

    name: str
    mode: Literal["incremental", "full", "unchanged"]
    reason: str | None
    inserted: int
    deleted: int
    rows_read: int
    seconds: float
    tasks: list[TaskReport] = field(default_factory=list)
    notices: list[str] = field(default_factory=list)


@dataclass(frozen=True)
class CheckReport:
    """The outcome of a check, with a name such as "revenue: NotNull(region)". `rows_read` is as in `ViewReport`."""

    name: str
    on_fail: Literal["error", "warn"]
    failing_rows: int
    rows_read: int


@dataclass(frozen=True)
class ViewStatus:
    """A view is known to be up to date if it is not `stale` and nothing is `unchecked`.

    It is `stale` if it, or anything that it reads, has yet to catch up. `behind` names the inputs that are ahead of it,
    and `reason` says why else it is stale itself. `unchecked` names what could not be looked at, such as a detached
    source, and says why. `broken` says why its query no longer binds, as after dbt has dropped a column that it reads.
    """

    name: str
    stale: bool
    behind: list[str]
    reason: str | None = None
    unchecked: dict[str, str] = field(default_factory=dict)
    broken: str | None = None


@dataclass(frozen=True)
class StorageUse:
    """What a lake's bytes are for. The parts add up to `total_bytes`, the sizes of all its objects.

    Attributes:
        table_bytes: The rows, keys and blobs that the heads of branches and tags hold.
        state_bytes: The plans and the state of those heads' views.
        history_bytes: Files that only older versions need.
        log_bytes: Checkpoints and the records of commits, with the small changes of older versions that lie in them.
        garbage_bytes: What garbage collection frees once its grace period has passed.
        unsorted_bytes: History or garbage that is older than the commits that were examined.
        other_bytes: Writes in flight, and files in the lake's folders that are not its own.
    """

    total_bytes: int
    objects: int
    table_bytes: int
    state_bytes: int
    history_bytes: int
    log_bytes: int
    garbage_bytes: int
    unsorted_bytes: int
    other_bytes: int


@dataclass(frozen=True)
class SourceReport:
    """What a refresh pulled from one source. `notices` holds what the reader decided that its user should know.

    `start`, `end`, `kind`, `trusted` and `fallback` are those of its `SourceBatch`, and None for files. `proved` lists
    the checks that its facts or its key proved, and `checked` those that were checked on the rows. It is `detached` if
    it is a user's own object that has not been added since the lake was opened.
    """

    name: str
    inserted: int
    deleted: int
    new_files: list[str]
    edited_files: list[str]
    removed_files: list[str]
    notices: list[str]
    seconds: float
    start: int | None
    end: int | None
    kind: Literal["change_feed", "snapshot_diff"] | None
    trusted: str | None
    fallback: str | None
    proved: list[str]
    checked: list[str]
    detached: bool


@dataclass(frozen=True)
class Report:
    """What a refresh did; `str()` gives a line for each source, view and sink.

    `version` is the lake's version afterwards. Each view comes after those that it reads. `detached_sinks` names the
    user's own sinks that have not been added since the lake was opened. `notices` tell of damaged checkpoints, which a
    refresh rebuilds. `checks` has those of the refreshed views and sources.
    """

    version: int
    sources: dict[str, SourceReport]
    views: dict[str, ViewReport]
    dropped: list[str]
    writes: list[SinkWrite]
    detached_sinks: list[str]
    checks: dict[str, CheckReport]
    notices: list[str]
    _text: str = field(repr=False, compare=False)

    def __str__(self) -> str:
        return self._text.rstrip("\n")


@dataclass(frozen=True)
class ExplainedOperator:
    """One operator of a view. The one at `depth` 0 gives the view's rows; its inputs follow it, one level deeper.

    `placement` is set in a sharded view. The state is then that of all shards together.
    """

    depth: int
    kind: str
    detail: str
    strategy: str
    state_rows: int
    state_bytes: int
    placement: Literal["partitioned", "replicated", "combined"] | None = None


@dataclass(frozen=True)
class ExplainedShard:
    """The state of one shard."""

    partitioned_bytes: int
    replicated_bytes: int


@dataclass(frozen=True)
class Explanation:
    """How a change reaches a view; `str()` draws it.

    `reason` is set when `mode` is "full". `inputs` gives the version of each input that the view reflects. `epsilon`
    is the relative bound within which a rerun reproduces doubles: 0 for the same bits, None if it cannot.
    The four lists after it are for a sharded view: its key, its inputs of each kind, and its shards.
    `notices` names the columns that depend on the time, and so have the view's rows rewritten when it moves.
    """

    name: str
    query: str
    refresh: RefreshPolicy
    mode: Literal["incremental", "full"]
    reason: str | None
    operators: list[ExplainedOperator]
    inputs: dict[str, int]
    epsilon: float | None
    shard_by: list[str]
    partitioned: list[str]
    replicated: list[str]
    shards: list[ExplainedShard]
    notices: list[str]
    _text: str = field(repr=False, compare=False)

    def __str__(self) -> str:
        return self._text.rstrip("\n")


@dataclass(frozen=True)
class Verification:
    """Whether views equal their recomputed queries. It is true when `ok` is.

    `differences` has an entry for each view that is wrong: rows with a `_weight`, positive where the view holds too
    many and negative where it lacks some. `skipped` says why a view could not be compared. `ties` says of a right
    view in how many rows it differs from DuckDB's answer, because ties fell differently.
    """

    ok: bool
    differences: dict[str, Result]
    skipped: dict[str, str]
    ties: dict[str, int]
    _text: str = field(repr=False, compare=False)

    def __bool__(self) -> bool:
        return self.ok

    def __str__(self) -> str:
        return self._text.rstrip("\n")


@dataclass(frozen=True)
class StoreCounts:
    """Requests that a Lake has made to its store since it was opened. Each write is one durable object."""

    reads: int
    bytes_read: int
    writes: int
    bytes_written: int
