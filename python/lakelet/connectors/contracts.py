"""What a sink records to say which rows it holds, and what it may ask of a rerun."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass, field
from datetime import datetime, timedelta, timezone
from typing import Literal

from lakelet import _core
from lakelet._arguments import time_at
from lakelet.errors import InvalidInputError


class Epoch(dict[str, int]):
    """Each input's version, by name. `time` is that of the refresh, for a view that depends on it or is volatile."""

    def __init__(self, versions: Mapping[str, int], time: datetime | None = None) -> None:
        super().__init__(versions)
        self.time = time.replace(tzinfo=timezone.utc) if time is not None and time.tzinfo is None else time

    def __eq__(self, other: object) -> bool:
        return dict(self) == (dict(other) if isinstance(other, Mapping) else other) and (
            not isinstance(other, Epoch) or self.time == other.time
        )

    def __ne__(self, other: object) -> bool:
        return not self == other

    def __hash__(self) -> int:  # type: ignore[override]
        return hash(frozenset(self.items()))

    def __repr__(self) -> str:
        return super().__repr__() + (f" at {self.time.isoformat()}" if self.time else "")


@dataclass(frozen=True)
class Contract:
    """Says which state of a view some rows are. A sink stores `to_json()` together with them.

    `plan` is a fingerprint of the view's definition, and `table_ids` has those of the inputs in `epoch`. `view_id` and
    `view_version` are the view's own table and its version, from which the next change starts.
    """

    epoch: Epoch
    plan: str
    table_ids: Mapping[str, str] = field(default_factory=dict, hash=False)
    app_id: str = ""
    view_id: str = field(default="", repr=False)
    view_version: int = field(default=0, repr=False)

    def __post_init__(self) -> None:
        if not isinstance(self.epoch, Mapping):
            raise InvalidInputError(f"epoch is {self.epoch!r}", "give a dict of versions by input name")
        object.__setattr__(self, "epoch", Epoch(self.epoch, getattr(self.epoch, "time", None)))

    def to_json(self) -> str:
        """Gives one line, which is the same for equal contracts."""
        time = None if self.epoch.time is None else (self.epoch.time - time_at(0)) // timedelta(microseconds=1)
        try:
            return _core.contract_to_json(
                self.epoch, time, self.plan, self.table_ids, self.app_id, self.view_id, self.view_version
            )
        except TypeError:
            hint = "versions are whole numbers, and the names, the plan and the ids are strings"
            raise InvalidInputError(f"{self!r} has a field of the wrong type", hint) from None

    @staticmethod
    def from_json(text: str | bytes) -> Contract:
        """Reads what `to_json` gave."""
        if not isinstance(text, str | bytes):
            raise InvalidInputError(f"a {type(text).__name__} is not a contract's JSON", "pass what to_json gave")
        fields = _core.contract_from_json(text if isinstance(text, str) else text.decode(errors="replace"))
        time = fields.pop("time")
        return Contract(Epoch(fields.pop("epoch"), None if time is None else time_at(time)), **fields)


@dataclass(frozen=True, repr=False)
class Tolerance:
    """A relative bound for doubles. `within` makes one."""

    rel: float

    def __repr__(self) -> str:
        return f"within(rel={self.rel!r})"


@dataclass(frozen=True, repr=False)
class Equivalence:
    """What a rerun of an epoch must give. `equivalent` makes one."""

    floats: Tolerance | Literal["exact", "plan"]

    def __repr__(self) -> str:
        return "equivalent()" if self.floats == "exact" else f"equivalent(floats={self.floats!r})"


def within(rel: float) -> Tolerance:
    """Doubles may differ by this fraction of their size."""
    if isinstance(rel, bool) or not isinstance(rel, int | float) or not 0 <= rel < float("inf"):
        raise InvalidInputError(f"rel is {rel!r}", "give a number from 0 up, such as 1e-12")
    return Tolerance(float(rel))


def equivalent(floats: Tolerance | Literal["exact", "plan"] = "exact") -> Equivalence:
    """A rerun gives the same rows, and doubles with the same bits, `within` a bound, or within the view's `epsilon`."""
    if not isinstance(floats, Tolerance) and floats not in ("exact", "plan"):
        raise InvalidInputError(f"floats is {floats!r}", 'leave it out, or give "plan" or ll.within(rel=...)')
    return Equivalence(floats)


def to_bound(reproducible: Equivalence | None) -> float | None:
    """Gives it as the C++ API takes it: 0 for the same bits, and None for the view's `epsilon`."""
    if not isinstance(reproducible, Equivalence | None):
        raise InvalidInputError(f"reproducible is {reproducible!r}", "give ll.equivalent(...), or leave it out")
    if reproducible is None or reproducible.floats == "plan":
        return None
    return reproducible.floats.rel if isinstance(reproducible.floats, Tolerance) else 0.0


def from_bound(bound: float | None) -> Equivalence:
    """Gives the equivalence that a bound of the C++ API stands for."""
    return equivalent("plan" if bound is None else within(bound) if bound else "exact")
