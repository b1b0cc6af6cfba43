"""The keys of a profile, and what becomes of those that were written for dbt-duckdb."""

from dataclasses import dataclass, field, fields
from pathlib import Path
from typing import Any

from dbt.adapters.contracts.connection import Credentials
from dbt_common.exceptions import DbtRuntimeError

from dbt.adapters.lakelet.dialect import ADAPTER_TYPE

CATALOG = "lakelet"

_DUCKDB_SUFFIXES = (".duckdb", ".ddb", ".db")
_FOR_S3 = "give the lake's own access to S3 as storage_options"
_IGNORED_KEYS = {"disable_transactions", "keep_open", "module_paths", "retries"}
_REFUSED_KEYS = {
    "attach": "load those tables into the lake, or add them as Lakelet sources",
    "capabilities": "remove it",
    "extension_repositories": "remove it, since a lake loads no extensions",
    "filesystems": _FOR_S3,
    "flights": "remove it",
    "is_ducklake": "remove it",
    "motherduck_token": "remove it",
    "plugins": "add what they read as Lakelet sources, and what they write as sinks",
    "remote": "remove it, since a lake is opened in dbt's own process",
    "secrets": _FOR_S3,
    "use_credential_provider": _FOR_S3,
}
# Profiles list httpfs for the sake of S3, which a lake reaches by itself.
_PRESENT_EXTENSIONS = {"core_functions", "httpfs", "icu", "json", "parquet"}
_KEPT_SETTINGS = {"memory_limit": "memory_limit", "max_memory": "memory_limit", "threads": "engine_threads"}
_KEPT_SETTINGS |= {"worker_threads": "engine_threads", "timezone": "time_zone"}
# These change no query's answer.
_IGNORED_SETTINGS = {
    "allow_unsigned_extensions",
    "autoinstall_known_extensions",
    "autoload_known_extensions",
    "checkpoint_threshold",
    "enable_object_cache",
    "enable_progress_bar",
    "extension_directory",
    "max_temp_directory_size",
    "preserve_insertion_order",
    "temp_directory",
    "wal_autocheckpoint",
}


@dataclass
class LakeletCredentials(Credentials):
    database: str = CATALOG
    schema: str = "main"
    path: str = ""
    branch: str = "main"
    memory_limit: str | None = None
    engine_threads: int | None = None
    time_zone: str | None = None
    storage_options: dict[str, Any] | None = None
    # Projects for dbt-duckdb build the locations of their files from `target.external_root`.
    external_root: str = "."
    database_aliases: list[str] = field(default_factory=list)

    @classmethod
    def validate(cls, data: Any) -> None:
        # dbt's own message would show the value, and so put its secrets in the log.
        if not isinstance(data.get("storage_options"), dict | None):
            raise DbtRuntimeError("storage_options is not a mapping\nhint: write each option as `name: value`")
        super().validate(data)

    @classmethod
    def __pre_deserialize__(cls, data: dict[str, Any]) -> dict[str, Any]:
        profile = dict(super().__pre_deserialize__(data))
        _refuse_extensions(profile.pop("extensions", None) or [])
        for key in ("config_options", "settings"):
            profile = _translate_settings(key, profile.pop(key, None) or {}) | profile
        known = {each.name for each in fields(cls) if not each.name.startswith("_")}
        for key in sorted(profile.keys() - known - _IGNORED_KEYS):
            if key not in _REFUSED_KEYS:
                keys = ", ".join(sorted(known - {"database_aliases"} | {"threads"}))
                raise DbtRuntimeError(f"a Lakelet profile has no key {key}\nhint: its keys are {keys}")
            if profile[key]:
                raise DbtRuntimeError(f"a lake cannot use dbt-duckdb's key {key}\nhint: {_REFUSED_KEYS[key]}")
        path = profile.get("path", "")
        # The message leaves out the rest of such a path, which may hold a token or a password.
        prefix = next(filter(path.startswith, (":memory:", "md:", "motherduck:", "ducklake:")), None)
        if prefix or not path:
            problem = f"a path that begins with {prefix} is not a lake's" if path else "the profile has no path"
            raise DbtRuntimeError(f"{problem}\nhint: set path to a folder, or to s3://bucket/prefix")
        stem = Path(path).name.lstrip(".").partition(".")[0]
        aliases = [*profile.get("database_aliases", []), stem, profile.get("database", CATALOG)]
        kept = {key: value for key, value in profile.items() if key in known}
        return kept | {"database": CATALOG, "database_aliases": aliases}

    @property
    def type(self) -> str:
        return ADAPTER_TYPE

    @property
    def unique_field(self) -> str:
        return self.path

    def _connection_keys(self) -> tuple[str, ...]:
        """Gives what `target` and `dbt debug` show. The storage options may hold secrets."""
        return ("database", "schema", "path", "branch", "memory_limit", "engine_threads", "time_zone", "external_root")

    def names_the_lake(self, database: str) -> bool:
        return database.lower() in (name.lower() for name in (CATALOG, *self.database_aliases))

    def lake_address(self) -> str:
        """Gives the path, unless dbt-duckdb's file is in the way. The lake then lies beside that file."""
        if "://" in self.path:
            return self.path
        path = Path(self.path).expanduser()
        if path.suffix in _DUCKDB_SUFFIXES and not path.is_dir():
            beside = path.with_suffix(".lake")
            if path.is_file() or beside.is_dir():
                return str(beside)
        return str(path)


def _refuse_extensions(extensions: list[str | dict[str, str]]) -> None:
    for extension in extensions:
        name = extension.get("name") if isinstance(extension, dict) else extension
        if name not in _PRESENT_EXTENSIONS:
            raise DbtRuntimeError(
                f"a lake cannot load the extension {name}\nhint: remove it; icu, json and parquet are built in"
            )


def _translate_settings(key: str, settings: object) -> dict[str, Any]:
    """Gives the keys of a Lakelet profile that DuckDB's settings stand for."""
    if not isinstance(settings, dict):
        raise DbtRuntimeError(f"{key} is not a mapping\nhint: write each setting as `name: value`")
    for name in settings:
        if name.lower() not in _KEPT_SETTINGS.keys() | _IGNORED_SETTINGS:
            hint = _FOR_S3 if name.lower().startswith("s3_") else "remove it"
            raise DbtRuntimeError(f"a lake does not have the setting {name}, which is under {key}\nhint: {hint}")
    return {_KEPT_SETTINGS[name.lower()]: value for name, value in settings.items() if name.lower() in _KEPT_SETTINGS}
