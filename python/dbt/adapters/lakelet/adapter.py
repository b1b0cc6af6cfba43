"""The methods that dbt calls, and those that the adapter's macros call."""

import re
import threading
from collections.abc import Iterable, Mapping
from typing import TYPE_CHECKING, Any, ClassVar

from adbc_driver_manager import AdbcStatusCode
from dbt.adapters.base.impl import ConstraintSupport
from dbt.adapters.base.meta import available
from dbt.adapters.sql import SQLAdapter
from dbt_common.contracts.constraints import ConstraintType
from dbt_common.exceptions import DbtDatabaseError

from dbt.adapters.lakelet import constraints, kept_tests, listing, seeds
from dbt.adapters.lakelet.column import LakeletColumn
from dbt.adapters.lakelet.connections import LakeletConnections
from dbt.adapters.lakelet.credentials import CATALOG
from dbt.adapters.lakelet.relation import LakeletRelation, catalog_name
from dbt.adapters.lakelet.response import LakeletResponse, describe_change, describe_refresh
from dbt.adapters.lakelet.sources import pull_sources
from dbt.adapters.lakelet.sql_text import literal, quoted
from dbt.adapters.lakelet.view_settings import ViewSettings, wants_view
from lakelet import dbapi

if TYPE_CHECKING:
    import agate

_COMMANDS_THAT_PULL = ("build", "freshness", "run", "snapshot")
_COMMANDS_THAT_DROP_TESTS = ("build", "run", "test")


class LakeletAdapter(SQLAdapter):
    ConnectionManager = LakeletConnections
    Relation = LakeletRelation
    Column = LakeletColumn
    # A Lakelet view enforces them all. Building a real table warns of those that it cannot have.
    CONSTRAINT_SUPPORT: ClassVar = dict.fromkeys(ConstraintType, ConstraintSupport.ENFORCED)

    connections: LakeletConnections

    def __init__(self, config: Any, mp_context: Any) -> None:
        super().__init__(config, mp_context)
        self._has_started = False
        self._has_test_schema = False
        self._creating_test_schema = threading.Lock()

    @classmethod
    def date_function(cls) -> str:
        return "now()"

    def valid_incremental_strategies(self) -> list[str]:
        return ["append", "delete+insert", "merge", "microbatch"]

    def clear_transaction(self) -> None:
        """Also prepares the lake, since this is the one method that dbt always calls before its hooks and nodes."""
        self.connections.rollback_if_open()
        command = getattr(self.config.args, "which", None)
        if self._has_started or command not in (*_COMMANDS_THAT_PULL, *_COMMANDS_THAT_DROP_TESTS):
            return
        self._has_started = True
        manifest, entries = self.get_macro_resolver(), listing.list_entries(self.connections)
        if command in _COMMANDS_THAT_DROP_TESTS:
            for view in kept_tests.unneeded_views(entries, self._test_schema, manifest.nodes.values()):
                self.add_query(f"DROP MATERIALIZED VIEW IF EXISTS {quoted(view.schema, view.name)}")
            self.connections.commit()
        if command in _COMMANDS_THAT_PULL:
            pull_sources(self.connections, entries, manifest.sources.values())

    # The catalog.

    @available.parse_list
    def list_schemas(self, database: str | None) -> list[str]:
        return listing.list_schemas(self.connections)

    @available.parse(lambda *arguments, **keywords: False)
    def check_schema_exists(self, database: str | None, schema: str) -> bool:
        return schema.lower() in map(str.lower, self.list_schemas(database))

    def list_relations(self, database: str | None, schema: str) -> list[LakeletRelation]:
        return list(super().list_relations(catalog_name(database or CATALOG), schema))

    @available.parse_list
    def list_relations_without_caching(self, schema_relation: LakeletRelation) -> list[LakeletRelation]:
        if schema_relation.database not in (None, CATALOG):
            return []
        nodes = getattr(self.get_macro_resolver(), "nodes", {}).values()
        declared = {
            (node.schema.lower(), node.alias.lower())
            for node in nodes
            if node.config.materialized == "materialized_view"
        }
        relations = []
        for schema, name, kind, tags in listing.list_entries(self.connections, schema_relation.schema):
            is_declared = kind == "materialized view" and (schema.lower(), name.lower()) in declared
            type_name = "materialized_view" if is_declared else "view" if kind == "view" else "table"
            relations.append(self.Relation.create(CATALOG, schema, name, type_name, kind=kind, tags=tags))
        return relations

    def _make_match(
        self, relations_list: list[LakeletRelation], database: str | None, schema: str, identifier: str | None
    ) -> list[LakeletRelation]:
        """Picks from the relations of one schema. A lake's names ignore case, even in quotes."""
        return [each for each in relations_list if identifier is None or each.identifier.lower() == identifier.lower()]

    @available.parse_list
    def get_columns_in_relation(self, relation: LakeletRelation) -> list[LakeletColumn]:
        """Gives no columns for a relation that does not exist, as packages expect."""
        name = relation.render() if isinstance(relation, LakeletRelation) else relation
        try:
            return self._columns_of(f"FROM {name}")
        except DbtDatabaseError as error:
            is_in_lake = isinstance(relation, LakeletRelation) and not relation.external
            # A plain view gives the same error if it has lost an input.
            if _is_not_found(error) and is_in_lake and self.kind_in_lake(relation) is None:
                return []
            raise

    @available.parse_list
    def get_column_schema_from_query(self, sql: str) -> list[LakeletColumn]:
        return self._columns_of(sql)

    def _columns_of(self, query: str) -> list[LakeletColumn]:
        return [self.Column.create(name, type_name) for name, type_name in listing.describe(self.connections, query)]

    def expand_column_types(self, goal: LakeletRelation, current: LakeletRelation) -> None:
        """Does nothing, since text has no limit on its length."""

    def get_catalog(self, relation_configs: Iterable[Any], used_schemas: Any) -> tuple["agate.Table", list[Exception]]:
        """Lists a table under each name that the project has for the database, since dbt matches nodes by that."""
        import agate

        columns = listing.list_columns(self.connections)
        rows = [
            {"table_database": database, **column}
            for database, schema in {(str(database).lower(), schema.lower()) for database, schema in used_schemas}
            if catalog_name(database) == CATALOG
            for column in columns
            if column["table_schema"].lower() == schema
        ]
        names = list(rows[0]) if rows else ["table_database", "table_schema", "table_name"]
        types = [agate.Number() if name == "column_index" else agate.Text(cast_nulls=False) for name in names]
        return agate.Table([list(row.values()) for row in rows], names, types), []

    def get_filtered_catalog(
        self, relation_configs: Iterable[Any], used_schemas: Any, relations: set[LakeletRelation] | None = None
    ) -> tuple["agate.Table", list[Exception]]:
        catalog, errors = self.get_catalog(relation_configs, used_schemas)
        if relations:
            wanted = {(each.schema.lower(), each.identifier.lower()) for each in relations}
            catalog = catalog.where(lambda row: (row["table_schema"].lower(), row["table_name"].lower()) in wanted)
        return catalog, errors

    @available.parse_none
    def kind_in_lake(self, relation: LakeletRelation) -> str | None:
        """Gives None for what the lake does not have, such as a TEMP table."""
        entries = listing.list_entries(self.connections, relation.schema) if relation.schema else []
        return next((entry.kind for entry in entries if entry.name.lower() == relation.identifier.lower()), None)

    # Lakelet views.

    @available
    def wants_view(self, config: Any) -> bool:
        return wants_view(config)

    @available
    def view_settings(self, config: Any, model: Mapping[str, Any], full_refresh: bool) -> str:
        """Gives what stands in the brackets of the view's WITH."""
        contract = config.get("contract")
        checks = constraints.view_checks(model) if contract and contract.enforced else []
        checks += [
            f"unique({', '.join(each['columns'])})" for each in config.get("indexes") or [] if each.get("unique")
        ]
        clauses = [*ViewSettings.of(config).clauses(), f"checks = ({', '.join(checks)})"]
        return ", ".join([*clauses, *(["full_refresh = true"] if full_refresh else [])])

    @available.parse_none
    def changed_view_settings(self, relation: LakeletRelation, config: Any) -> list[str]:
        def same_interval(left: str, right: str) -> bool:
            return bool(
                self.connections.records(f"SELECT 1 WHERE INTERVAL {literal(left)} = INTERVAL {literal(right)}")
            )

        return ViewSettings.of(config).changed_from(relation.tags, same_interval) if relation.tags else []

    @available.parse_none
    def define_view(self, sql: str, preamble: str) -> LakeletResponse:
        """Runs a CREATE OR REPLACE MATERIALIZED VIEW. `preamble` is the SQL of the model's header and pre-hooks."""
        try:
            return describe_refresh(self.connections.records(sql, auto_begin=True)[0])
        except DbtDatabaseError as error:
            if _is_not_found(error) and re.search(r"\btemp(orary)?\b", preamble, re.IGNORECASE):
                hint = "only a model with the config `lakelet_view: false` can use a TEMP object"
                raise DbtDatabaseError(f"{error.msg}\nhint: {hint}") from error
            raise

    @available
    def describe_change(self, mode: str, reason: str = "", inserted: int = 0, deleted: int = 0) -> LakeletResponse:
        return describe_change(mode, reason, inserted, deleted)

    # Real tables.

    @available
    def table_columns(self, model: Mapping[str, Any]) -> str:
        return constraints.table_columns(model)

    @available.parse_none
    def count_rows(self, relation: LakeletRelation) -> int:
        return self.connections.count(relation.render())

    @available
    def text_literal(self, text: str) -> str:
        return literal(text)

    # Data tests.

    @property
    def _test_schema(self) -> str:
        return kept_tests.schema_of_tests(self.config.project_name, self.config.credentials.schema)

    @available.parse_none
    def test_view(self, unique_id: str) -> LakeletRelation:
        """Gives the name for a test's failing rows, in a schema that exists."""
        with self._creating_test_schema:
            if not self._has_test_schema:
                self.connections.records(f"CREATE SCHEMA IF NOT EXISTS {quoted(self._test_schema)}")
            self._has_test_schema = True
        view: LakeletRelation = self.Relation.create(CATALOG, self._test_schema, kept_tests.view_of_test(unique_id))
        return view

    @available.parse_none
    def keep_test(self, sql: str) -> LakeletResponse:
        """Defines a test's view. The mode is `plain` if the lake refuses that, and the test must run as a query.

        A query may do more than a view, such as read a TEMP table. If the fault is in the test, the query reports it.
        """
        try:
            return describe_refresh(self.connections.records(sql)[0])
        except DbtDatabaseError as error:
            if not isinstance(error.__cause__, dbapi.ProgrammingError | dbapi.NotSupportedError | dbapi.DataError):
                raise
            return describe_change("plain", error.msg.partition("\n")[0])

    # Seeds.

    @classmethod
    def convert_number_type(cls, agate_table: "agate.Table", col_idx: int) -> str:
        usual: str = super().convert_number_type(agate_table, col_idx)
        return seeds.integer_type(agate_table, col_idx) if usual == "integer" else usual

    @available.parse_none
    def write_seed(
        self, relation: LakeletRelation, rows: "agate.Table", config: Any, exists: bool, full_refresh: bool
    ) -> tuple[str, LakeletResponse]:
        """Makes a table equal to a seed's file. Gives the SQL that did so, and what it changed."""
        columns = [
            (self.quote_seed_column(name, config.get("quote_columns")), self.convert_type(rows, position))
            for position, name in enumerate(rows.column_names)
        ]
        seed = seeds.Seed(rows, columns, config.get("column_types") or {}, config.get("delimiter") or ",")
        try:
            return seed.write(self.connections, relation.render(), exists=exists, full_refresh=full_refresh)
        except DbtDatabaseError as error:
            raise seeds.with_hint_for_dbt(error) from error


def _is_not_found(error: DbtDatabaseError) -> bool:
    return getattr(error.__cause__, "status_code", None) == AdbcStatusCode.NOT_FOUND
