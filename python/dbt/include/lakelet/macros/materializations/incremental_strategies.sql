{% macro lakelet__get_incremental_default_sql(arg_dict) %}
  {{ return(get_incremental_delete_insert_sql(arg_dict)) }}
{% endmacro %}

{# Unlike a merge, this allows many rows for a key: all the old ones go, and all the new ones come. #}
{% macro lakelet__get_delete_insert_merge_sql(target, source, unique_key, dest_columns, incremental_predicates) -%}
  {% if unique_key %}
    {# Predicates know the table by the alias that dbt gives it, by dbt-duckdb's, or by its own name. #}
    {% set predicates = incremental_predicates or [] %}
    {% set text = predicates | join(' ') | upper %}
    {% set alias = ['DBT_INTERNAL_DEST', 'DBT_INCREMENTAL_TARGET'] | select('in', text) | first | default(none) %}
    delete from {{ target }} {{ alias or '' }}
    where
    {% if unique_key is string %}
      ({{ unique_key }}) in (select ({{ unique_key }}) from {{ source }})
    {% else %}
      exists (
        from {{ source }} as DBT_INTERNAL_SOURCE
        where {{ lakelet_same_key(unique_key, dest_columns, alias or adapter.quote(target.identifier)) }}
      )
    {% endif %}
    {% for predicate in predicates %}
      and ({{ predicate }})
    {% endfor %};
  {% endif %}
  {{ get_insert_into_sql(target, source, dest_columns) }}
{%- endmacro %}

{% macro lakelet_same_key(key, dest_columns, target_alias) -%}
  {% set names = dest_columns | map(attribute='name') | map('lower') | list %}
  {% for column in key -%}
    {% if column.isidentifier() and column | lower not in names %}
      {% do exceptions.raise_compiler_error(
        'the unique_key names ' ~ column ~ ', which is no column of the model\nhint: it has ' ~ names | join(', ')) %}
    {% endif %}
    {{ 'and' if not loop.first }} {{ equals('DBT_INTERNAL_SOURCE.' ~ column, target_alias ~ '.' ~ column) | trim }}
  {% endfor %}
{%- endmacro %}

{% macro lakelet__get_merge_sql(target, source, unique_key, dest_columns, incremental_predicates=none) -%}
  {% if config.get('merge_clauses') %}
    {% do exceptions.raise_compiler_error(
      "Lakelet does not take dbt-duckdb's config merge_clauses\n"
      ~ 'hint: use merge_update_condition and merge_insert_condition, or write the MERGE as a custom strategy') %}
  {% endif %}
  {% set key = config.get('merge_on_using_columns')
    or ([unique_key] if unique_key and unique_key is string else unique_key) %}
  {% set assignments = {} %}
  {% for column in get_merge_update_columns(
      config.get('merge_update_columns'), config.get('merge_exclude_columns'), dest_columns) %}
    {% do assignments.update({column.strip('"') | lower: column ~ ' = DBT_INTERNAL_SOURCE.' ~ column}) %}
  {% endfor %}
  {% for column, value in (config.get('merge_update_set_expressions') or {}).items() %}
    {% do assignments.update({column.strip('"') | lower: column ~ ' = ' ~ value}) %}
  {% endfor %}

  merge into {{ target }} as DBT_INTERNAL_DEST
  using {{ source }} as DBT_INTERNAL_SOURCE
  on {{ lakelet_same_key(key, dest_columns, 'DBT_INTERNAL_DEST') if key else 'false' }}
  {% for predicate in incremental_predicates or [] %}
    and ({{ predicate }})
  {% endfor %}
  {% if key and assignments %}
    when matched and ({{ config.get('merge_update_condition') or 'true' }})
      then update set {{ assignments.values() | join(', ') }}
  {% endif %}
  when not matched and ({{ config.get('merge_insert_condition') or 'true' }})
    then {{ lakelet_insert_from_source(dest_columns | map(attribute='quoted') | list) }}
{%- endmacro %}

{% macro lakelet_insert_from_source(columns) -%}
  insert ({{ columns | join(', ') }}) values (DBT_INTERNAL_SOURCE.{{ columns | join(', DBT_INTERNAL_SOURCE.') }})
{%- endmacro %}

{% macro lakelet__get_incremental_microbatch_sql(arg_dict) -%}
  {% if not model.batch %}
    {% do exceptions.raise_compiler_error(
      'dbt is not running ' ~ model.name ~ ' in batches\n'
      ~ 'hint: set the flag require_batched_execution_for_custom_microbatch_strategy') %}
  {% endif %}
  {% set in_batch -%}
    {{ config.get('event_time') }} >= '{{ model.batch.event_time_start }}'
    and {{ config.get('event_time') }} < '{{ model.batch.event_time_end }}'
  {%- endset %}
  {% set columns = arg_dict.dest_columns | map(attribute='quoted') | join(', ') %}
  delete from {{ arg_dict.target_relation }}
  where {{ in_batch }}
  {% for predicate in arg_dict.incremental_predicates or [] %}
    and ({{ predicate }})
  {% endfor %};
  insert into {{ arg_dict.target_relation }} ({{ columns }})
  select {{ columns }} from {{ arg_dict.temp_relation }} where {{ in_batch }}
{%- endmacro %}
