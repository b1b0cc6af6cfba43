"""What a sink is given to write."""

from __future__ import annotations

from collections.abc import Iterator
from typing import TYPE_CHECKING, Any, Literal, TypeAlias

from lakelet import _core
from lakelet.connectors.contracts import Contract
from lakelet.connectors.rows import GivenRows, Rows
from lakelet.errors import InvalidInputError

if TYPE_CHECKING:
    import pyarrow as pa

_Part: TypeAlias = Literal["inserts", "deletes", "table"]


class SinkChange:
    """A view's change since the state that `expected` describes. Rows are read only when they are asked for.

    With `replace`, `table` takes the place of all that the sink holds, its columns too; `inserts` is then `table`, and
    `deletes` is empty. `contract` is to be committed together with the rows, if the sink still holds `expected`.
    """

    def __init__(
        self,
        inserts: GivenRows | None = None,
        deletes: GivenRows | None = None,
        table: GivenRows | None = None,
        replace: bool = False,
        contract: Contract | None = None,
        expected: Contract | None = None,
    ) -> None:
        """A lake makes them. To test a sink, give any data for the rows."""
        if not isinstance(contract, Contract) or not isinstance(expected, Contract | None):
            raise InvalidInputError("a change needs a contract", "give an ll.Contract, and one or None as expected")
        self.replace = bool(replace)
        self.contract = contract
        self.expected = expected
        given = {"table": inserts if table is None else table} if replace else {"inserts": inserts, "table": table}
        given["deletes"] = None if replace else deletes
        named = {name: Rows(rows, name) for name, rows in given.items() if rows is not None}
        if all(rows.are_absent() for rows in named.values()):
            raise InvalidInputError("a change has no rows to take its columns from", "give it an Arrow table")
        self._shape = next(rows for rows in named.values() if not rows.are_absent())
        self._rows = named
        self._tables: dict[str, pa.Table] = {}
        self._counts: dict[str, int] = {}
        self._columns: list[_core.Column] | None = None
        self._streams: list[list[pa.RecordBatchReader]] = []
        self._has_ended = False

    @property
    def inserts(self) -> pa.Table:
        """The rows to add."""
        return self._table("inserts")

    @property
    def deletes(self) -> pa.Table:
        """The rows to remove, one copy for each. No row is also in `inserts`."""
        return self._table("deletes")

    @property
    def table(self) -> pa.Table:
        """All the view's rows."""
        return self._table("table")

    @property
    def inserted(self) -> int:
        """The number of `inserts`, which a lake gives without reading them."""
        return self._counts["inserts"] if self._counts else int(self.inserts.num_rows)

    @property
    def deleted(self) -> int:
        """The number of `deletes`."""
        return self._counts["deletes"] if self._counts else int(self.deletes.num_rows)

    def stream(self, part: _Part = "table") -> pa.RecordBatchReader:
        """Gives "table", "inserts" or "deletes" in bounded memory. It works until `write` returns."""
        import pyarrow as pa

        part = self._stored_as(part)
        if part in self._tables:
            return self._tables[part].to_reader()
        opened = [self._part(part).reader()]
        self._streams.append(opened)

        def batches() -> Iterator[pa.RecordBatch]:
            while opened:
                if (batch := next(opened[0], None)) is None:
                    return
                yield batch
            raise _too_late(part)

        return pa.RecordBatchReader.from_batches(opened[0].schema, batches())

    def __repr__(self) -> str:
        counts = f" +{self.inserted} -{self.deleted}" if self._counts else ""
        return f"<lakelet.SinkChange{' replace' if self.replace else ''}{counts} to {self.contract.epoch!r}>"

    def _stored_as(self, part: _Part) -> _Part:
        if part not in ("inserts", "deletes", "table"):
            raise InvalidInputError(f"a change has no part {part!r}", 'give "table", "inserts" or "deletes"')
        return "table" if self.replace and part == "inserts" else part

    def _table(self, part: _Part) -> pa.Table:
        part = self._stored_as(part)
        if part not in self._tables:
            self._tables[part] = self._part(part).table()
        return self._tables[part]

    def _has_table(self) -> bool:
        return "table" in self._rows

    def _read(self, *parts: _Part) -> None:
        for part in parts:
            self._table(part)

    def _part(self, part: _Part) -> Rows:
        if self._has_ended:
            raise _too_late(part)
        if part == "table" and part not in self._rows:
            raise InvalidInputError("this change was made without its table", "give SinkChange all the rows as table")
        if part in self._rows and not self._rows[part].are_absent():
            return self._rows[part]
        import pyarrow as pa

        return Rows(pa.Table.from_batches([], self._shape.reader().schema), part)

    def _end(self) -> None:
        """The engine's rows are good only until `write` returns."""
        self._has_ended = True
        self._rows.clear()
        del self._shape

    @staticmethod
    def _from_core(fields: dict[str, Any]) -> SinkChange:
        expected = None if fields["expected"] is None else Contract.from_json(fields["expected"])
        rows = (fields["inserts"], fields["deletes"], fields["table"])
        change = SinkChange(*rows, fields["replace"], Contract.from_json(fields["contract"]), expected)
        change._counts = {"inserts": fields["inserted"], "deletes": fields["deleted"]}
        change._columns = fields["columns"]
        return change

    def _to_core(self) -> dict[str, Any]:
        def rows(part: _Part) -> object:
            stored = self._stored_as(part)
            if stored in self._tables or stored not in self._rows or self._rows[stored].are_absent():
                return Rows(lambda: self._table(part), part)
            return self._rows[stored].for_engine()

        if self._columns is None:
            self._columns = _core.stream_columns(self._shape.reader().__arrow_c_stream__())
        return {
            "columns": self._columns,
            "inserted": self.inserted,
            "deleted": self.deleted,
            "inserts": rows("inserts"),
            "deletes": rows("deletes"),
            "table": rows("table"),
            "replace": self.replace,
            "contract": self.contract.to_json(),
            "expected": self.expected.to_json() if self.expected else None,
        }


def _too_late(part: str) -> InvalidInputError:
    return InvalidInputError(f"the change's {part} can no longer be read", "read it before write returns")
