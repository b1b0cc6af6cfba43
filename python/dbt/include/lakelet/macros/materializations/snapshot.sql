{#
  dbt's own materialization does the rest. Unlike dbt's MERGE, this one also inserts a row that comes back unchanged
  after a hard delete, whose id matches its closed version. dbt-duckdb inserts it too.
#}
{% macro lakelet__snapshot_merge_sql(target, source, insert_cols) -%}
  {% set columns = config.get('snapshot_table_column_names') or get_snapshot_table_column_names() %}
  {% set current = config.get('dbt_valid_to_current') %}
  merge into {{ target.render() }} as DBT_INTERNAL_DEST
  using {{ source }} as DBT_INTERNAL_SOURCE
  on DBT_INTERNAL_SOURCE.{{ columns.dbt_scd_id }} = DBT_INTERNAL_DEST.{{ columns.dbt_scd_id }}
    and DBT_INTERNAL_SOURCE.dbt_change_type <> 'insert'
  when matched and (
    DBT_INTERNAL_DEST.{{ columns.dbt_valid_to }} is null
    {% if current %} or DBT_INTERNAL_DEST.{{ columns.dbt_valid_to }} = {{ current }} {% endif %}
  )
    then update set {{ columns.dbt_valid_to }} = DBT_INTERNAL_SOURCE.{{ columns.dbt_valid_to }}
  when not matched and DBT_INTERNAL_SOURCE.dbt_change_type = 'insert'
    then {{ lakelet_insert_from_source(insert_cols) }}
{%- endmacro %}
