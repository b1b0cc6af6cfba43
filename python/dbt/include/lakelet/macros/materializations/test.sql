{# A data test is a Lakelet view of its failing rows, so running it again costs only the change of its inputs. #}
{% materialization test, adapter='lakelet' %}
  {% set header = config.get('sql_header') if flags.REQUIRE_SQL_HEADER_IN_TEST_CONFIGS else none %}
  {% if header %}
    {% do run_query(header) %}
  {% endif %}
  {% set limit = config.get('limit') %}
  {% set limited = get_limit_subquery_sql(sql, limit) %}
  {% set relations = [] %}

  {% if should_store_failures() %}
    {% set relation, response = lakelet_store_failures(limited) %}
    {% do relations.append(relation) %}
    {% set failing = 'select * from ' ~ relation %}
  {% elif adapter.wants_view(config) %}
    {# A view with a LIMIT is computed again in full, and a count does not depend on which rows that keeps. #}
    {% set only_counts = config.get('fail_calc') == 'count(*)' %}
    {% set view = adapter.test_view(model.unique_id) %}
    {% set response = adapter.keep_test(lakelet_test_view_sql(view, sql if only_counts else limited)) %}
    {% set failing = limited if response.mode == 'plain' else get_limit_subquery_sql('select * from ' ~ view, limit) %}
  {% else %}
    {% set response, failing = adapter.describe_change('plain', 'lakelet_view is false'), limited %}
  {% endif %}

  {% set verdict = get_test_sql(
    failing, config.get('fail_calc'), config.get('warn_if'), config.get('error_if'), none) %}
  {% do write(verdict) %}
  {% do store_result('main', response=response, agate_table=adapter.execute(verdict, fetch=true)[1]) %}
  {{ return({'relations': relations}) }}
{% endmaterialization %}

{% macro lakelet_test_view_sql(view, sql) -%}
  create or replace materialized view {{ view }} {{ 'with (full_refresh = true)' if flags.FULL_REFRESH }} as (
    {{ sql }}
  )
{%- endmacro %}

{# Puts the failing rows where dbt says that they are. Gives their relation and the response. #}
{% macro lakelet_store_failures(sql) %}
  {% set type = config.get('store_failures_as') or 'table' %}
  {% if type not in ['table', 'view'] %}
    {% do exceptions.raise_compiler_error("'" ~ type ~ "' is not a valid value for `store_failures_as`. "
      ~ "Accepted values are: ['ephemeral', 'table', 'view']") %}
  {% endif %}
  {% set relation = api.Relation.create(database=database, schema=schema, identifier=model.alias, type=type) %}
  {% set response = adapter.describe_change('plain') %}

  {% if type == 'table' and adapter.wants_view(config) %}
    {% set view = relation.incorporate(kind='materialized view') %}
    {% do lakelet_make_way(view) %}
    {% do adapter.commit() %}
    {% set response = adapter.keep_test(lakelet_test_view_sql(view, sql)) %}
    {% if response.mode != 'plain' %}
      {{ return((view, response)) }}
    {% endif %}
  {% endif %}

  {% set relation = relation.incorporate(kind=type) %}
  {% do lakelet_make_way(relation) %}
  {% call statement('store_failures') %}
    create or replace {{ type }} {{ relation }} as (
      {{ sql }}
    )
  {% endcall %}
  {% do adapter.commit() %}
  {{ return((relation, response)) }}
{% endmacro %}
