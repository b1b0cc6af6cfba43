"""What src/python/sink_protocol.cpp calls to show a Python sink to the engine. It checks all that one gives."""

from __future__ import annotations

import weakref
from contextlib import suppress
from typing import Any

from lakelet import _core
from lakelet._arguments import at_least, valid_text
from lakelet.connectors.contracts import Contract, to_bound
from lakelet.connectors.sink import NativeSink, Sink, SinkWrite
from lakelet.connectors.sink_change import SinkChange
from lakelet.connectors.source import VersionedSource, overrides
from lakelet.errors import InvalidInputError, LakeletError

_ACTIONS = ("overwrite", "change", "already committed")
_FEW_ROWS = 10_000


def native(sink: object) -> _core.Sink | None:
    """Gives the C++ sink behind it, if that does all that it does."""
    if not isinstance(sink, Sink):
        hint = "give a built-in sink, such as ll.DeltaSink(path), or an instance of a subclass of ll.Sink"
        raise InvalidInputError(f"a {type(sink).__name__} is not a sink", hint)
    if not hasattr(sink, "_Sink__remembered"):
        raise InvalidInputError(f"{type(sink).__name__} has no name", "call super().__init__(name) in its __init__")
    if not isinstance(sink, NativeSink) or overrides(sink, NativeSink, ("write", "contract", "source")):
        return None
    return sink._native if bool(sink.keeps_retired) == sink._native.keeps_retired() else None


def describe(sink: Sink) -> dict[str, Any]:
    """Gives the sink's properties that do not change while a lake has it."""
    return {
        "name": str(sink.name),
        "app_id": str(sink.app_id),
        "location": valid_text(str(sink.location)),
        "floats": to_bound(sink.reproducible),
        "keeps_retired": bool(sink.keeps_retired),
        "settings": sink._lake_settings(),
    }


def write(sink: Sink, fields: dict[str, Any]) -> dict[str, Any] | None:
    """Gives the fields of the C++ SinkWrite."""
    change = SinkChange._from_core(fields)
    reference, streams = weakref.ref(change), change._streams
    try:
        written = sink.write(change)
        # The engine's rows end with this call, so a change that the sink has kept reads them now.
        del change
        if (kept := reference()) is not None:
            kept._read("inserts", "deletes", "inserts" if sink.keeps_retired else "table")
    except Exception:
        # The traceback keeps it whether the sink meant to or not, so it is read only if that costs little.
        if (kept := reference()) is not None and kept.inserted + kept.deleted <= _FEW_ROWS:
            with suppress(LakeletError):
                kept._read("inserts", "deletes")
        raise
    finally:
        if (kept := reference()) is not None:
            kept._end()
        for opened in streams:
            opened.clear()
    if written is None:
        return None
    if not isinstance(written, SinkWrite) or written.action not in _ACTIONS:
        hint = 'return None, or an ll.SinkWrite whose action is "overwrite", "change" or "already committed"'
        raise InvalidInputError(f"{type(sink).__name__}.write returned {written!r}", hint)
    return {
        "sink": sink.name,
        "action": _ACTIONS.index(written.action),
        "inserted": at_least(0, written.inserted, "inserted"),
        "deleted": at_least(0, written.deleted, "deleted"),
    }


def contract(sink: Sink, version: int | None) -> str | None:
    """Gives the sink's contract as JSON."""
    held = sink.contract() if version is None else sink.contract(version)
    if not isinstance(held, Contract | None):
        hint = "return an ll.Contract, which Contract.from_json reads from text, or None before the first write"
        raise InvalidInputError(f"{type(sink).__name__}.contract returned a {type(held).__name__}", hint)
    return held.to_json() if held else None


def source(sink: Sink) -> VersionedSource | None:
    """Gives the stored table."""
    stored = sink.source()
    if not isinstance(stored, VersionedSource | None):
        hint = "return an ll.VersionedSource, or None"
        raise InvalidInputError(f"{type(sink).__name__}.source returned a {type(stored).__name__}", hint)
    return stored


def remember(sink: Sink, text: str | None) -> None:
    """Feeds the default `contract`."""
    sink._remember_contract(None if text is None else Contract.from_json(text))
