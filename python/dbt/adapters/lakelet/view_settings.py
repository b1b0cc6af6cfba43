"""The configs of a model that say whether and how it is kept as a Lakelet view."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import Any, NoReturn

from dbt_common.exceptions import CompilationError

from dbt.adapters.lakelet.sql_text import literal

_POLICIES = ("auto", "incremental", "full")
_DEFAULT_SHARDS = 8


def wants_view(config: Any) -> bool:
    wanted = config.get("lakelet_view")
    if not isinstance(wanted, bool | None):
        _refuse("lakelet_view", wanted, "true or false, without quotes")
    return wanted is not False


@dataclass(frozen=True)
class ViewSettings:
    refresh: str
    shard_by: list[str]
    shards: int | None
    # A column, and the longest delay as the text of an interval.
    arrives_within: list[str]

    @classmethod
    def of(cls, config: Any) -> "ViewSettings":
        refresh = config.get("lakelet_refresh") or "auto"
        if refresh not in _POLICIES:
            _refuse("lakelet_refresh", refresh, "auto, incremental or full")
        shard_by = config.get("lakelet_shard_by") or []
        shard_by = [shard_by] if isinstance(shard_by, str) else shard_by
        if not _is_texts(shard_by):
            _refuse("lakelet_shard_by", shard_by, "a column, or a list of columns")
        shards = config.get("lakelet_shards")
        if shards is not None and type(shards) is not int:
            _refuse("lakelet_shards", shards, "a whole number")
        delay = config.get("lakelet_arrives_within") or []
        if not _is_texts(delay) or len(delay) not in (0, 2):
            _refuse("lakelet_arrives_within", delay, "a column and a delay, as in ['events.happened_at', '2 days']")
        return cls(refresh, list(shard_by), shards, list(delay))

    def clauses(self) -> list[str]:
        """Gives the entries of the view's WITH."""
        clauses = [f"refresh = {literal(self.refresh)}"]
        if self.shard_by:
            clauses.append(f"shard_by = ({', '.join(map(literal, self.shard_by))})")
        if self.shards is not None:
            clauses.append(f"shards = {self.shards}")
        if self.arrives_within:
            column, delay = self.arrives_within
            clauses.append(f"arrives_within = ({literal(column)}, INTERVAL {literal(delay)})")
        return clauses

    def changed_from(self, tags: Mapping[str, str], same_interval: Callable[[str, str], bool]) -> list[str]:
        """Names the settings that differ from a stored view's, which are its tags in duckdb_views()."""
        column, delay = self.arrives_within or ("", "")
        wanted = {
            "refresh": self.refresh,
            "shard_by": ", ".join(self.shard_by),
            "shards": str(self.shards or _DEFAULT_SHARDS) if self.shard_by else "",
            "arrives_within": column,
        }
        changed = [name for name, value in wanted.items() if value.lower() != tags.get(name, "").lower()]
        if delay and "arrives_within" not in changed and not same_interval(delay, tags["arrives_within_delay"]):
            changed.append("arrives_within")
        return changed


def _is_texts(value: object) -> bool:
    return isinstance(value, list | tuple) and all(isinstance(each, str) for each in value)


def _refuse(name: str, value: object, wanted: str) -> NoReturn:
    raise CompilationError(f"the config {name} is {value!r}\nhint: give {wanted}")
