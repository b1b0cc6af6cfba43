{% materialization incremental, adapter='lakelet', supported_languages=['sql', 'python'] %}
  {% set strategy = config.get('incremental_strategy') or 'delete+insert' %}
  {% set strategy_sql = adapter.get_incremental_strategy_macro(context, config.get('incremental_strategy')) %}
  {% set existing = load_cached_relation(this) %}
  {% set relation = lakelet_start('table', 'table') %}

  {% if not existing or not existing.is_table or should_full_refresh() %}
    {{ return(lakelet_finish(relation, lakelet_build_table(relation, sql, 'full refresh'))) }}
  {% endif %}

  {% if existing.kind == 'materialized view' %}
    {# This was a `table` model. is_incremental() is true for those, so the query counts on the stored rows. #}
    {% set copy = make_temp_relation(relation, '__dbt_rows') %}
    {% call statement('copy_rows') %}create temporary table {{ copy }} as from {{ relation.render() }}{% endcall %}
    {% do lakelet_make_way(relation) %}
    {% call statement('copy_rows') %}create table {{ relation.render() }} as from {{ copy }}{% endcall %}
    {% do create_indexes(relation) %}
  {% endif %}

  {% set new_rows = make_temp_relation(relation) %}
  {% call statement('new_rows') %}{{ get_create_table_as_sql(true, new_rows, sql) }}{% endcall %}
  {% set on_schema_change = incremental_validate_on_schema_change(config.get('on_schema_change')) %}
  {% set columns = process_schema_changes(on_schema_change, new_rows, relation) %}
  {% set before = adapter.count_rows(relation) %}
  {% set predicates = config.get('predicates') or config.get('incremental_predicates') %}
  {% call statement('main') %}
    {{ strategy_sql({
      'target_relation': relation,
      'temp_relation': new_rows,
      'unique_key': config.get('unique_key'),
      'dest_columns': columns or adapter.get_columns_in_relation(relation),
      'incremental_predicates': [predicates] if predicates is string else predicates,
    }) }}
  {% endcall %}

  {# A strategy ends with the statement that writes the new rows. The rows that it did not add, it has replaced. #}
  {% set inserted = load_result('main').response.rows_affected or 0 %}
  {% set deleted = [before + inserted - adapter.count_rows(relation), 0] | max %}
  {{ return(lakelet_finish(relation, adapter.describe_change(strategy, '', inserted, deleted))) }}
{% endmaterialization %}
