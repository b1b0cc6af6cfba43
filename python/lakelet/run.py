"""One run of a step: hand-written incremental logic that is safe to replay."""

from __future__ import annotations

from collections.abc import Iterable, Mapping, Sequence
from datetime import datetime, timedelta
from typing import TYPE_CHECKING, Any

from lakelet import _core
from lakelet._arguments import checks_types, microseconds, optional_names, time_at
from lakelet._sql import Parameters, run_sql
from lakelet.data import Data, Streams, exact_schema, has_guessed_types, is_blank
from lakelet.errors import DeltaError
from lakelet.result import Result, Scan
from lakelet.step_delta import Delta

if TYPE_CHECKING:
    import pyarrow as pa

Names = str | Sequence[str]


@checks_types
class Run:
    """One transaction: its writes and how far it has read commit together, or not at all.

    A `with` block commits it, or rolls it back after an exception. A call that fails leaves it as it was.

    Each write creates its table on first use, adds the data's new columns to it, and stamps `_freshness` with `f`. It
    returns whether it changed anything: False for no rows, or for an identical replay.
    """

    def __init__(self, run: _core.Run) -> None:
        self._run = run

    @property
    def name(self) -> str:
        """The name of the step."""
        return self._run.name()

    @property
    def f(self) -> datetime:
        """The run's freshness, in UTC. It sees what steps have stamped at or before this."""
        return time_at(self._run.f())

    @property
    def previous_f(self) -> datetime | None:
        """The `f` of the step's run before this one. None for its first run."""
        time = self._run.previous_f()
        return None if time is None else time_at(time)

    @property
    def is_replay(self) -> bool:
        """Whether the step's last run had the same `f`. Then this one's rows replace that one's."""
        return self._run.is_replay()

    @property
    def is_active(self) -> bool:
        """Whether it has been neither committed nor rolled back."""
        return self._run.is_active()

    def sql(self, text: str, params: Parameters | None = None, *, tables: Mapping[str, Data] | None = None) -> Result:
        """Like `Lake.sql`, on the lake as this run sees it. It may not write to the lake."""
        return run_sql(self._run, text, params, tables)

    def read_table(self, name: str) -> Scan:
        """Gives the current rows, without system columns. MissingSourceAsset if it is not published yet."""
        return Scan(self._run.read_table(name))

    def read_delta(self, name: str) -> Delta:
        """Gives the change from the version that this step's last `read_delta` saw to the one that it sees now."""
        return Delta(self._run.read_delta(name))

    def append_table(
        self,
        name: str,
        data: Data,
        *,
        pk: Names | None = None,
        fail_on_conflict: bool = True,
        retain_t: timedelta | None = None,
        retain_n: int | None = None,
    ) -> bool:
        """Adds rows to an append table, and changes none that are there.

        Args:
            name: The table's name.
            data: The new rows.
            pk: A key that repeats in `data` or the table is a DeltaError.
            fail_on_conflict: False records `pk` unchecked.
            retain_t: Drops the rows that are stamped before `f - retain_t`.
            retain_n: Drops the rows that are outside the newest `retain_n` runs.
        """
        options = _core.AppendTableOptions(_names(pk), bool(fail_on_conflict), *_retention(retain_t, retain_n))
        with Streams() as streams:
            return self._run.append_table(name, self._rows(streams, name, data), options)

    def merge_table(
        self,
        name: str,
        data: Data,
        *,
        pk: Names | None = None,
        retain_t: timedelta | None = None,
        retain_n: int | None = None,
        compact_threshold: int | None = None,
        cluster_by: Names | None = None,
        interleave: bool = True,
        cluster_bits: int | None = None,
    ) -> bool:
        """Takes the complete state, and records how it differs from the table. Absent keys are deleted.

        Args:
            name: The table's name.
            data: All the rows that it is to have. They are streamed.
            pk: The columns that tell its rows apart. It must be given.
            retain_t: A step that has yet to read changes stamped before `f - retain_t` gets a full delta.
            retain_n: So does one that is behind by more than this many runs.
            compact_threshold: The bytes of edits at which the table is compacted. By default
                LAKELET_COMPACT_THRESHOLD, else 256 MiB.
            cluster_by: The order into which compaction brings the rows. By default, that of `pk`.
            interleave: See `Lake.create_table`.
            cluster_bits: See `Lake.create_table`.
        """
        options = _merge_options(pk, retain_t, retain_n, compact_threshold, cluster_by, interleave, cluster_bits)
        with Streams() as streams:
            return self._run.merge_table(name, self._rows(streams, name, data), options)

    def apply_zset(
        self,
        name: str,
        zset: Data,
        *,
        pk: Names | None = None,
        retain_t: timedelta | None = None,
        retain_n: int | None = None,
        compact_threshold: int | None = None,
        cluster_by: Names | None = None,
        interleave: bool = True,
        cluster_bits: int | None = None,
    ) -> bool:
        """Applies rows with a `_weight`, after adding up the equal ones. The options are those of `merge_table`.

        Removing a row that is not there, or doubling a key, is a DeltaError.
        """
        options = _merge_options(pk, retain_t, retain_n, compact_threshold, cluster_by, interleave, cluster_bits)
        with Streams() as streams:
            return self._run.apply_zset(name, self._rows(streams, name, zset), options)

    def upsert_table(
        self,
        name: str,
        data: Data,
        *,
        pk: Names | None = None,
        delete_keys: Data | Iterable[Any] | None = None,
        retain_t: timedelta | None = None,
        retain_n: int | None = None,
        compact_threshold: int | None = None,
        cluster_by: Names | None = None,
        interleave: bool = True,
        cluster_bits: int | None = None,
    ) -> bool:
        """Changes rows by key, with no need for their old values. The other options are those of `merge_table`.

        `delete_keys` is data with the key's columns, or a list of values, or of tuples in the order of `pk`. Deleting
        an absent key does nothing, and a key that is also in `data` is kept.
        """
        options = _merge_options(pk, retain_t, retain_n, compact_threshold, cluster_by, interleave, cluster_bits)
        with Streams() as streams:
            keys, _ = self._rows(streams, name, _key_rows(delete_keys, _names(pk)))
            return self._run.upsert_table(name, self._rows(streams, name, data), options, keys)

    def write_table(self, name: str, data: Data) -> bool:
        """Replaces a plain table. Steps that read its delta get all of it."""
        with Streams() as streams:
            return self._run.write_table(name, self._rows(streams, name, data))

    def skip(self) -> None:
        """Declares that nothing changed, so that `lakelet run` does not run the steps downstream for this run."""
        self._run.skip()

    def commit(self) -> int:
        """Gives the branch's version afterwards. Whatever the outcome, the run has ended.

        It is a ConflictError if the same step, or a writer of one of its tables, has committed meanwhile.
        """
        return self._run.commit()

    def rollback(self) -> None:
        """Discards the run. It does nothing once the run has ended."""
        self._run.rollback()

    def __enter__(self) -> Run:
        return self

    def __exit__(self, exception_type: object, *exception: object) -> None:
        if exception_type is None and self.is_active:
            self.commit()
        self.rollback()

    def __repr__(self) -> str:
        notes = (", replay" if self.is_replay else "") + ("" if self.is_active else ", ended")
        return f"<lakelet.Run {self.name!r} at {self.f}{notes}>"

    def _rows(self, streams: Streams, name: str, data: Data) -> tuple[object, bool]:
        def target() -> pa.Schema | None:
            table = self._run.describe(name)
            return None if table is None else exact_schema(Result(table.expected_columns()))

        return None if is_blank(data) else streams.of(data, target), has_guessed_types(data)


def _names(names: Names | None) -> list[str]:
    return optional_names(names) or []


def _count(number: int | None, argument: str) -> int | None:
    if number is not None and (isinstance(number, bool) or not isinstance(number, int) or number < 0):
        raise DeltaError(f"{argument} is {number!r}", "give a whole number above zero, or leave it out")
    return number


def _retention(retain_t: timedelta | None, retain_n: int | None) -> tuple[int | None, int | None]:
    return None if retain_t is None else microseconds(retain_t, "retain_t"), _count(retain_n, "retain_n")


def _merge_options(
    pk: Names | None,
    retain_t: timedelta | None,
    retain_n: int | None,
    compact_threshold: int | None,
    cluster_by: Names | None,
    interleave: bool,
    cluster_bits: int | None,
) -> _core.MergeTableOptions:
    time, runs = _retention(retain_t, retain_n)
    threshold, bits = _count(compact_threshold, "compact_threshold"), _count(cluster_bits, "cluster_bits")
    return _core.MergeTableOptions(_names(pk), time, runs, threshold, _names(cluster_by), bool(interleave), bits)


def _key_rows(keys: Any, pk: list[str]) -> Any:
    """Turns bare values and tuples into dicts."""
    if keys is None or not pk:
        return []
    if hasattr(keys, "__arrow_c_stream__") and not _is_column(keys):
        return keys
    if isinstance(keys, str | bytes | Mapping) or not isinstance(keys, Iterable):
        raise DeltaError(f"delete_keys is a {type(keys).__name__}", "give a list, even of one key")
    rows = []
    for key in keys.to_pylist() if hasattr(keys, "to_pylist") else keys:
        values = key if isinstance(key, tuple) else (key,)
        if not isinstance(key, Mapping) and len(values) != len(pk):
            raise DeltaError(f"{key!r} in delete_keys is not a key", f"give a tuple of ({', '.join(pk)})")
        rows.append(key if isinstance(key, Mapping) else dict(zip(pk, values, strict=True)))
    return rows


def _is_column(data: object) -> bool:
    return type(data).__name__ in ("Series", "ChunkedArray")
