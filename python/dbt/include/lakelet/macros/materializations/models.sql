{# Each of these takes Python models only so that lakelet_start can refuse them with a way out. #}

{% materialization view, adapter='lakelet', supported_languages=['sql', 'python'] %}
  {% set relation = lakelet_start('view', 'view') %}
  {% do lakelet_make_way(relation) %}
  {% call statement('main') %}{{ get_create_view_as_sql(relation, sql) }}{% endcall %}
  {{ return(lakelet_finish(relation, adapter.describe_change('view'))) }}
{% endmaterialization %}

{% materialization table, adapter='lakelet', supported_languages=['sql', 'python'] %}
  {% if adapter.wants_view(config) %}
    {% set relation = lakelet_start('table', 'materialized view') %}
    {% set response = lakelet_build_view(relation, sql) %}
  {% else %}
    {% set relation = lakelet_start('table', 'table') %}
    {% set response = lakelet_build_table(relation, sql, 'lakelet_view is false') %}
  {% endif %}
  {{ return(lakelet_finish(relation, response)) }}
{% endmaterialization %}

{% materialization materialized_view, adapter='lakelet', supported_languages=['sql', 'python'] %}
  {% if not adapter.wants_view(config) %}
    {% set relation = lakelet_start('table', 'table') %}
    {{ return(lakelet_finish(relation, lakelet_build_table(relation, sql, 'lakelet_view is false'))) }}
  {% endif %}

  {% set existing = load_cached_relation(this) %}
  {% set on_change = config.get('on_configuration_change') | string %}
  {% set is_kept = existing and existing.kind == 'materialized view' and not should_full_refresh() %}
  {% set changed = adapter.changed_view_settings(existing, config) if is_kept else [] %}
  {% if changed and on_change != 'apply' %}
    {% set message = 'Configuration changes were identified and `on_configuration_change` was set to `'
      ~ on_change ~ '` for `' ~ this ~ '`' %}
    {% if on_change == 'fail' %}
      {% do exceptions.raise_fail_fast_error(message) %}
    {% endif %}
    {% do exceptions.warn(message) %}
    {% do store_result('main', response=adapter.describe_change('skipped', 'its settings changed')) %}
    {{ return({'relations': [existing]}) }}
  {% elif changed == ['refresh'] %}
    {% do log('Applying ALTER to: ' ~ this) %}
  {% elif changed or (existing and not is_kept) %}
    {% do log('Applying REPLACE to: ' ~ this) %}
  {% endif %}

  {% set relation = lakelet_start('materialized_view', 'materialized view') %}
  {{ return(lakelet_finish(relation, lakelet_build_view(relation, sql))) }}
{% endmaterialization %}
