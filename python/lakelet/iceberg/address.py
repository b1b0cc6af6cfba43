"""Where an Iceberg table is, and what of that may be stored in a lake or shown in an error."""

from __future__ import annotations

import os
import re
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from typing import Any

from pyiceberg.catalog import Catalog, load_catalog
from pyiceberg.exceptions import NoSuchNamespaceError, NoSuchTableError
from pyiceberg.table import StaticTable, Table
from pyiceberg.utils.config import Config

from lakelet import _core
from lakelet._arguments import valid_text
from lakelet.errors import InvalidInputError, LakeletError, MissingSourceAsset, StorageError, UnsupportedError
from lakelet.iceberg.profile import signing_with_profile

_TYPES = {
    "BigQueryMetastoreCatalog": "bigquery",
    "GlueCatalog": "glue",
    "HiveCatalog": "hive",
    "InMemoryCatalog": "sql",
    "RestCatalog": "rest",
    "SqlCatalog": "sql",
}
# Any other property may be a credential.
_PLAIN = re.compile(
    r"type|uri|warehouse|prefix|echo|pool_pre_ping|init_catalog_tables|glue\.id|gcp\.bigquery\.(project-id|location)"
    r"|(s3|glue|client)\.(region|endpoint|profile-name|anonymous|force-virtual-addressing)"
)


class TableAddress:
    """A catalog, which is opened when it is first used, and a table's name in it."""

    def __init__(self, name: str, properties: Mapping[str, Any], identifier: str | tuple[str, ...]) -> None:
        parts = tuple(identifier.split(".")) if isinstance(identifier, str) else identifier
        if not isinstance(parts, tuple) or len(parts) < 2 or not all(isinstance(one, str) and one for one in parts):
            hint = 'give a namespace and a name, such as "sales.orders"'
            raise InvalidInputError(f"{identifier!r} does not name an Iceberg table", hint)
        self.identifier = parts
        self._name = name
        self._configured = dict(Config().get_catalog_config(name) or {})
        self._given = dict(properties)
        self._catalog: Catalog | None = None
        self._static_table: Table | None = None
        self._table_properties: Mapping[str, Any] = {}

    @staticmethod
    def in_catalog(catalog: Catalog | TableAddress, identifier: str | tuple[str, ...]) -> TableAddress:
        """Takes an open catalog."""
        if isinstance(catalog, TableAddress):
            return catalog
        if not isinstance(catalog, Catalog):
            raise InvalidInputError(f"catalog is a {type(catalog).__name__}", "give what pyiceberg's load_catalog gave")
        address = TableAddress(catalog.name, catalog.properties, identifier)
        address._catalog = catalog
        return address

    @staticmethod
    def of_table(table: Table | TableAddress) -> TableAddress:
        """Takes a loaded table. One without a catalog stays as it is."""
        if isinstance(table, TableAddress):
            return table
        if not isinstance(table, Table):
            raise InvalidInputError(f"table is a {type(table).__name__}", "give what a catalog's load_table gave")
        address = TableAddress.in_catalog(table.catalog, table.name())
        address._static_table = table if isinstance(table, StaticTable) else None
        address._table_properties = table.io.properties
        return address

    @staticmethod
    def from_settings(values: Mapping[str, str]) -> TableAddress:
        """Settings may come with a lake from elsewhere, so they can neither run code nor redirect credentials."""
        if "catalog" not in values or "table" not in values:
            raise InvalidInputError("an Iceberg table needs a catalog and a table", "set both")
        given = {key.removeprefix("catalog."): value for key, value in values.items() if key.startswith("catalog.")}
        address = TableAddress(values["catalog"], given, values["table"])
        for key, value in given.items():
            if key.endswith("impl"):
                message = f"the catalog property {key} runs code, so a lake or a project cannot set it"
                raise InvalidInputError(message, "set it in .pyiceberg.yaml, or pass the catalog from Python")
            if address._has_configured_secrets() and _is_address(key) and address._configured.get(key) != value:
                message = (
                    f"pyiceberg's configuration has credentials for the catalog {address._name}, and another {key}"
                )
                raise InvalidInputError(message, f"set {key} there too, or give this catalog another name")
        return address

    def __str__(self) -> str:
        return self._without_secrets(".".join(self.identifier))

    def location(self) -> str:
        """The same for every address of one table."""
        uri = _absolute("uri", str((self._configured | self._given).get("uri", "")))
        return f"iceberg:{_core.hide_secrets(valid_text(uri), [])}#{self._name}.{self}"

    def settings(self) -> tuple[str, dict[str, str]] | None:
        """None unless plain properties, with pyiceberg's own configuration, are enough to open the catalog again."""
        properties = {key: value for key, value in self._given.items() if self._configured.get(key) != value}
        if self._catalog is not None:
            kind = type(self._catalog)
            if not kind.__module__.startswith("pyiceberg.catalog.") or kind.__name__ not in _TYPES:
                return None
            properties.pop("py-catalog-impl", None)
            properties["type"] = _TYPES[kind.__name__]
        uri = str((self._configured | self._given).get("uri", ""))
        if (
            (uri.startswith("sqlite") and (":memory:" in uri or uri.endswith("://") or uri.endswith(":///")))
            or any(not _is_plain(key, value) for key, value in properties.items())
            or (self._has_configured_secrets() and any(map(_is_address, properties)))
            or any("." in part for part in self.identifier)
        ):
            return None
        values = {f"catalog.{key}": _absolute(key, str(value)) for key, value in properties.items()}
        return "iceberg", values | {"catalog": self._name, "table": ".".join(self.identifier)}

    def catalog(self) -> Catalog:
        """Opens it if need be."""
        if self._catalog is None:
            self._catalog = load_catalog(self._name, **self._given)
        return signing_with_profile(self._catalog)

    def table(self) -> Table | None:
        """Loads its latest state; None if there is no such table."""
        try:
            table = self._static_table or self.catalog().load_table(self.identifier)
        except (NoSuchTableError, NoSuchNamespaceError):
            return None
        self._table_properties = table.io.properties
        return table

    def existing_table(self) -> Table:
        """The same for one that must be there."""
        if (table := self.table()) is None:
            message = f"the catalog {self._name} has no table {self}"
            raise MissingSourceAsset(message, "check the name, or wait until the table is there")
        return table

    @contextmanager
    def hiding_secrets(self, action: str) -> Iterator[None]:
        """Turns what pyiceberg raises into a Lakelet error. The original may hold credentials, so it is not shown."""
        try:
            yield
        except (LakeletError, MemoryError):
            raise
        except Exception as error:
            cause = self.cause(error)
            message = f"cannot {action} the Iceberg table {self}: {cause}"
            if isinstance(error, NotImplementedError | ImportError) or "does not yet support" in cause:
                raise UnsupportedError(message, "upgrade pyiceberg, or install its extra for this storage") from None
            raise StorageError(message, "check that the catalog and the table's files can be reached") from None

    def cause(self, error: Exception) -> str:
        """What a message may show of an error of pyiceberg."""
        return self._without_secrets(f"{type(error).__name__}: {error}")

    def _has_configured_secrets(self) -> bool:
        return any(not _is_plain(key, value) for key, value in self._configured.items())

    def _without_secrets(self, text: str) -> str:
        properties = [self._configured, self._given, self._table_properties, getattr(self._catalog, "properties", {})]
        return _core.hide_secrets(valid_text(text), [pair for one in properties for pair in _flattened(one)])


def _is_plain(key: str, value: object) -> bool:
    text = valid_text(str(value))
    return bool(_PLAIN.fullmatch(key)) and _core.hide_secrets(text, []) == text


def _is_address(key: str) -> bool:
    return key.endswith(("uri", "url", "endpoint"))


def _flattened(properties: Mapping[str, Any]) -> Iterator[tuple[str, str]]:
    for key, value in properties.items():
        if isinstance(value, Mapping):
            yield from _flattened(value)
        else:
            yield valid_text(key), valid_text(str(value))


def _absolute(key: str, value: str) -> str:
    """A lake may be opened from another folder."""
    prefix = re.match(r"sqlite[^:]*:///" if key == "uri" else r"file://|(?=\.)|(?=[^:]*/[^:]*$)", value)
    if key not in ("uri", "warehouse") or prefix is None or value.endswith(":memory:"):
        return value
    return prefix[0] + os.path.abspath(value[prefix.end() :])
