"""The name of a table or a view, as dbt's macros see it."""

from dataclasses import dataclass
from typing import Any

from dbt.adapters.base.relation import BaseRelation
from dbt.adapters.factory import FACTORY

from dbt.adapters.lakelet.credentials import CATALOG
from dbt.adapters.lakelet.dialect import ADAPTER_TYPE
from dbt.adapters.lakelet.external_sources import external_location


@dataclass(frozen=True, eq=False, repr=False)
class LakeletRelation(BaseRelation):
    require_alias: bool = False
    # What the lake calls it: "table", "source", "view" or "materialized view". A `table` model is of the last kind,
    # while its `type` stays "table", as the macros of projects and packages expect. None if the lake was not asked.
    kind: str | None = None
    # Its tags in the catalog, which hold the settings of a Lakelet view.
    tags: dict[str, str] | None = None
    # The SQL that reads a source which lies outside the lake.
    external: str | None = None

    @classmethod
    def create(
        cls,
        database: str | None = None,
        schema: str | None = None,
        identifier: str | None = None,
        type: str | None = None,
        **fields: Any,
    ) -> Any:
        # dbt_utils makes this type of what it finds in information_schema. Most of those are `table` models.
        type = "table" if type == "materializedview" else type
        return super().create(catalog_name(database), schema, identifier, type, **fields)

    @classmethod
    def create_from(cls, quoting: Any, relation_config: Any, **fields: Any) -> Any:
        if getattr(relation_config, "resource_type", None) == "source":
            fields["external"] = external_location(relation_config)
        return super().create_from(quoting, relation_config, **fields)

    def render(self) -> str:
        return self.external or super().render()


def catalog_name(database: str | None) -> str | None:
    """Turns the names that dbt-duckdb would give the database into the lake's own, and leaves any other."""
    if database is None or database == CATALOG:
        return database
    # dbt creates relations without passing the profile.
    adapter = FACTORY.adapters.get(ADAPTER_TYPE)
    return CATALOG if adapter and adapter.config.credentials.names_the_lake(database) else database
