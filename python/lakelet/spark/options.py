"""The options of the format "lakelet"."""

import os
from collections.abc import Collection, Mapping
from difflib import get_close_matches

from lakelet.errors import InvalidInputError
from lakelet.lake import Lake, open

_EVERYWHERE = ("path", "table", "branch")
_SPARKS_OWN = ("checkpointlocation", "queryname")
_STORAGE = "storage."


class Options:
    """Spark gives their names in lower case."""

    def __init__(self, given: Mapping[str, str]) -> None:
        self._given = dict(given)
        for name in ("path", "table"):
            if not self._given.get(name):
                hint = 'name the lake and the table, as in .option("table", "orders").load("s3://bucket/lake")'
                raise InvalidInputError(f"the option {name} is missing", hint)
        path = self._given["path"]
        if "://" not in path and not os.path.isabs(path):
            # Each of Spark's processes has a working folder of its own.
            raise InvalidInputError(f"the path {path} is relative", "give it whole, as os.path.abspath does")
        self.table = self._given["table"]
        self.storage = {
            name.removeprefix(_STORAGE): value for name, value in given.items() if name.startswith(_STORAGE)
        }

    def allow_only(self, use: str, own: Collection[str]) -> None:
        """Refuses any other, since a misspelt one would read or write the wrong rows without a word."""
        known = [*_EVERYWHERE, *own]
        for name in self._given:
            if name not in (*known, *_SPARKS_OWN) and not name.startswith(_STORAGE):
                close = get_close_matches(name, known, 1)
                hint = f"did you mean {close[0]}?" if close else f"its options are {', '.join(known)} and {_STORAGE}*"
                raise InvalidInputError(f"{use} has no option {name}", hint)

    def text(self, name: str) -> str | None:
        return self._given.get(name)

    def number(self, name: str) -> int | None:
        text = self.text(name)
        if text is not None and not text.isdecimal():
            raise InvalidInputError(f"the option {name} is {text!r}", "give a whole number")
        return None if text is None else int(text)

    def flag(self, name: str) -> bool:
        text = self._given.get(name, "false")
        if text.lower() not in ("true", "false"):
            raise InvalidInputError(f"the option {name} is {text!r}", "give true or false")
        return text.lower() == "true"

    def names(self, name: str) -> list[str]:
        return [part.strip() for part in self._given[name].split(",")] if name in self._given else []

    def open_lake(self, *, create: bool = False) -> Lake:
        branch = self._given.get("branch", "main")
        return open(self._given["path"], branch=branch, create=create, storage_options=self.storage)
