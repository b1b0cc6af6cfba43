"""What a source says about its changes."""

from __future__ import annotations

from collections.abc import Iterable, Mapping
from contextlib import suppress
from dataclasses import dataclass
from functools import cached_property
from operator import index
from typing import TYPE_CHECKING, Any, Literal, TypeAlias

from lakelet.connectors.facts import Fact, fact_tuple, from_core
from lakelet.connectors.row_schema import RowSchema
from lakelet.connectors.rows import GivenRows, Rows
from lakelet.errors import InvalidInputError

if TYPE_CHECKING:
    import pyarrow as pa

_Facts: TypeAlias = Fact | Iterable[Fact]
_Schema: TypeAlias = "pa.Schema | Mapping[str, str] | None"
_Kind: TypeAlias = Literal["change_feed", "snapshot_diff"]

ROW_PARTS = ("inserts", "deletes", "upserts", "delete_keys", "snapshot")


@dataclass(frozen=True)
class NetChanges:
    """The rows that a batch adds and removes. No row is in both `inserts` and `deletes`."""

    inserts: pa.Table
    deletes: pa.Table
    upserts: pa.Table
    delete_keys: pa.Table


class SourceBatch:
    """What happened to a source after version `start`, up to `end`. Make one with one of the three static methods.

    Rows are any data, tuples in column order, or a function that gives data each time it is called. `schema` is a
    PyArrow schema or SQL types by column name. Without it, the columns are a snapshot's own, or else those that the
    lake has recorded and any that the rows add. `facts` hold for the inserted rows, and `snapshot_facts` for all
    rows at `end`.
    """

    def __init__(
        self,
        since: int | None,
        until: int,
        rows: Mapping[str, Any],
        *,
        kind: _Kind,
        trusted: str | Iterable[str] = "",
        fallback: str | None = None,
        facts: _Facts = (),
        snapshot_facts: _Facts = (),
        schema: Any = None,
    ) -> None:
        if kind not in ("change_feed", "snapshot_diff"):
            raise InvalidInputError(f"kind cannot be {kind!r}", 'give "change_feed" or "snapshot_diff"')
        if not isinstance(trusted, Iterable):
            raise InvalidInputError(f"trusted is {trusted!r}", 'say what the changes rest on, such as "the audit log"')
        self.start = None if since is None else outside_version(since, "since")
        self.end = outside_version(until, "until")
        self.kind = kind
        self.trusted = trusted if isinstance(trusted, str) else tuple(trusted)
        self.fallback = fallback
        self.facts = fact_tuple(facts)
        self.snapshot_facts = fact_tuple(snapshot_facts)
        self._schema = None if schema is None else RowSchema.of(schema)
        self._rows = {name: Rows(given, name, self._schema) for name, given in rows.items()}

    @staticmethod
    def unchanged(version: int, facts: _Facts = (), schema: _Schema = None) -> SourceBatch:
        """The source is still at `version`."""
        return SourceBatch(version, version, {}, kind="snapshot_diff", facts=facts, schema=schema)

    @staticmethod
    def from_changes(
        since: int | None,
        until: int,
        *,
        inserts: GivenRows = (),
        deletes: GivenRows = (),
        trusted: str | Iterable[str],
        facts: _Facts = (),
        snapshot_facts: _Facts = (),
        kind: _Kind = "change_feed",
        schema: _Schema = None,
        upserts: GivenRows = (),
        delete_keys: GivenRows = (),
    ) -> SourceBatch:
        """A delete removes one copy of a row. A source with a `pk` may give `delete_keys` and then `upserts` too.

        The kind "change_feed" is taken on trust, and `trusted` says on what; "snapshot_diff" is exact.
        """
        rows = {"inserts": inserts, "deletes": deletes, "upserts": upserts, "delete_keys": delete_keys}
        return SourceBatch(
            since, until, rows, kind=kind, trusted=trusted, facts=facts, snapshot_facts=snapshot_facts, schema=schema
        )

    @staticmethod
    def from_snapshot(
        since: int | None,
        until: int,
        table: GivenRows,
        *,
        reason: str,
        snapshot_facts: _Facts = (),
        schema: _Schema = None,
    ) -> SourceBatch:
        """All the rows at `until`, and why their changes are not known. The lake compares them with those it has."""
        if table is None:
            raise InvalidInputError("the snapshot is None", "give its rows; an empty list if there are none")
        rows = {"snapshot": table}
        return SourceBatch(
            since, until, rows, kind="snapshot_diff", fallback=str(reason), snapshot_facts=snapshot_facts, schema=schema
        )

    @property
    def schema(self) -> pa.Schema | None:
        """The columns at `end`, if the batch gives them."""
        return self._schema.arrow if self._schema else None

    @cached_property
    def snapshot(self) -> pa.Table | None:
        """All the rows at `end`, read into memory; None for a batch of changes."""
        return self._table("snapshot") if "snapshot" in self._rows else None

    @cached_property
    def changes(self) -> NetChanges | None:
        """The net changes, read into memory; None for a snapshot. Tuples without a schema have numbered columns."""
        if "snapshot" in self._rows:
            return None
        from lakelet.connectors.row_matching import net

        inserts, deletes = net(self._table("inserts"), self._table("deletes"))
        return NetChanges(inserts, deletes, self._table("upserts"), self._table("delete_keys"))

    def __repr__(self) -> str:
        if "snapshot" in self._rows:
            what = f"a snapshot ({self.fallback})"
        else:
            what = "unchanged" if all(rows.are_absent() for rows in self._rows.values()) else self.kind
        return f"<lakelet.SourceBatch from {self.start} to {self.end}: {what}>"

    def _table(self, name: str) -> pa.Table:
        import pyarrow as pa

        rows = self._rows.get(name) or Rows((), name, self._schema)
        table = rows.table()
        if rows.are_values() and self._schema and table.column_names == self._schema.names:
            # Only the engine knows all of SQL's casts, so what Arrow cannot cast is shown as it was given.
            with suppress(pa.ArrowException, ValueError):
                return table.cast(self._schema.arrow)
        return table

    @staticmethod
    def _from_core(fields: dict[str, Any]) -> SourceBatch:
        return SourceBatch(
            fields["start"],
            fields["end"],
            {name: fields[name] for name in ROW_PARTS if fields[name] is not None},
            kind="snapshot_diff" if fields["is_exact"] else "change_feed",
            trusted=fields["trusted"],
            fallback=fields["fallback"],
            facts=map(from_core, fields["facts"]),
            snapshot_facts=map(from_core, fields["snapshot_facts"]),
            schema=fields["schema"],
        )


def outside_version(version: Any, argument: str) -> int:
    """Gives the version of a table outside the lake, unless it is no whole number of 64 bits."""
    if isinstance(version, bool) or not hasattr(version, "__index__") or not -(2**63) <= index(version) < 2**63:
        raise InvalidInputError(f"{argument} is {version!r}", "give a version: a whole number that ascends")
    return index(version)
