"""How a table changed since a step last read it."""

from lakelet import _core
from lakelet._display import html_table
from lakelet.result import Result


class Delta:
    """What `Run.read_delta` gives. It stays readable after its run."""

    def __init__(self, delta: _core.Delta) -> None:
        self._delta = delta

    @property
    def zset(self) -> Result:
        """The table's columns and `_weight`: above zero for a row that came, below for one that went."""
        return Result(self._delta.zset())

    @property
    def upserts(self) -> Result:
        """The rows with a weight above zero, each that many times."""
        return Result(self._delta.upserts())

    @property
    def deletes(self) -> Result:
        """The keys that were removed and not put back. It is empty without a `pk`."""
        return Result(self._delta.deletes())

    @property
    def is_full(self) -> bool:
        """Whether it is the whole table, and so replaces all that earlier deltas gave."""
        return self._delta.is_full()

    @property
    def pk(self) -> tuple[str, ...]:
        """The columns of the table's key; empty if it has none."""
        return tuple(self._delta.pk())

    def is_empty(self) -> bool:
        """Says whether it has no rows. A full one can be empty too: then so is the table."""
        return self.keys_count() == 0

    def keys_count(self) -> int:
        """Counts the changed rows. With a `pk`, an update counts once."""
        return self._delta.keys_count()

    def __repr__(self) -> str:
        return f"<lakelet.Delta {self._summary()}>"

    def _repr_html_(self) -> str:
        # The zset of a whole table without a key takes a sort.
        return html_table(f"Delta: {self._summary()}", (self.upserts if self.is_full else self.zset)._rows)

    def _summary(self) -> str:
        count = self.keys_count()
        rows = (
            f"{'full, ' if self.is_full else ''}{count:,} {'' if self.is_full else 'changed '}row{'s' * (count != 1)}"
        )
        return f"{rows}, pk ({', '.join(self.pk)})" if self.pk else rows
