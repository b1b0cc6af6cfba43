"""dbt's suite for materialized views."""

from dbt.tests.adapter.materialized_view.basic import MaterializedViewBasic
from dbt.tests.adapter.materialized_view.changes import (
    MaterializedViewChanges,
    MaterializedViewChangesApplyMixin,
    MaterializedViewChangesContinueMixin,
    MaterializedViewChangesFailMixin,
)
from dbt.tests.util import get_connection, get_model_file, run_dbt, set_model_file


class InLake:
    @staticmethod
    def query_relation_type(project, relation):
        with get_connection(project.adapter):
            relations = project.adapter.list_relations_without_caching(relation.without_identifier())
        (found,) = (each for each in relations if each.identifier == relation.identifier)
        assert found.kind == ("view" if found.is_view else "materialized view")
        return found.type


class TestBasic(InLake, MaterializedViewBasic):
    @staticmethod
    def insert_record(project, table, record):
        project.run_sql(f"INSERT INTO {table} VALUES {record}")

    @staticmethod
    def refresh_materialized_view(project, materialized_view):
        run_dbt(["run", "--select", materialized_view.identifier])

    @staticmethod
    def query_row_count(project, relation):
        return project.run_sql(f"SELECT count(*) FROM {relation}", fetch="one")[0]


def stored_setting(project, view, name):
    return project.run_sql(f"SELECT tags['{name}'] FROM duckdb_views() WHERE view_name = '{view.name}'", "one")[0]


def add_config(project, view, config):
    set_model_file(project, view, get_model_file(project, view).replace("config(", f"config({config},"))


class Changes(InLake, MaterializedViewChanges):
    @staticmethod
    def check_start_state(project, view):
        assert (stored_setting(project, view, "refresh"), stored_setting(project, view, "shards")) == ("auto", None)

    @staticmethod
    def change_config_via_alter(project, view):
        add_config(project, view, "lakelet_refresh='incremental'")

    @staticmethod
    def check_state_alter_change_is_applied(project, view):
        assert stored_setting(project, view, "refresh") == "incremental"

    @staticmethod
    def change_config_via_replace(project, view):
        add_config(project, view, "lakelet_shard_by='id', lakelet_shards=2")

    @staticmethod
    def check_state_replace_change_is_applied(project, view):
        assert stored_setting(project, view, "shards") == "2"


class TestChangesApply(Changes, MaterializedViewChangesApplyMixin):
    pass


class TestChangesContinue(Changes, MaterializedViewChangesContinueMixin):
    pass


class TestChangesFail(Changes, MaterializedViewChangesFailMixin):
    pass
