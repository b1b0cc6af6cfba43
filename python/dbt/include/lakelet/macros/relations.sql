{# Creating, dropping and altering. Nothing here uses CASCADE, which would drop the views that read a relation. #}

{% macro lakelet__create_view_as(relation, sql) -%}
  {%- if config.get('contract').enforced -%}
    {%- do get_assert_columns_equivalent(sql) -%}
  {%- endif -%}
  {{ config.get('sql_header') or '' }}
  create or replace view {{ relation.render() }} as (
    {{ sql }}
  );
{%- endmacro %}

{% macro lakelet__create_table_as(temporary, relation, sql) -%}
  {%- set contract = config.get('contract') -%}
  {{ config.get('sql_header') or '' }}
  {% if temporary -%}
    create or replace temporary table {{ relation.include(database=false, schema=false).render() }} as (
      {{ sql }}
    );
  {%- elif contract and contract.enforced -%}
    {%- do get_assert_columns_equivalent(sql) -%}
    create or replace table {{ relation.render() }} (
      {{ adapter.table_columns(model) }}
    );
    insert into {{ relation.render() }}
    {{ get_select_subquery(sql) }};
  {%- else -%}
    create or replace table {{ relation.render() }} as (
      {{ sql }}
    );
  {%- endif %}
{%- endmacro %}

{# The indexes of a schema need different names, so each has a hash of its table and its definition. #}
{% macro lakelet__get_create_index_sql(relation, index) -%}
  {%- set kind = 'unique index' if index.get('unique') else 'index' -%}
  {%- set columns = index['columns'] | join(', ') -%}
  {%- set name = relation.identifier ~ '_' ~ local_md5([relation.identifier, kind, columns] | join('\t'))[:8] -%}
  create {{ kind }} if not exists {{ adapter.quote(name) }} on {{ relation.render() }} ({{ columns }})
{%- endmacro %}

{# If the query is the stored one, this refreshes the view from the changes of its inputs. #}
{% macro lakelet__get_create_materialized_view_as_sql(relation, sql) -%}
  {%- set contract = config.get('contract') -%}
  {%- if contract and contract.enforced -%}
    {%- do get_assert_columns_equivalent(sql) -%}
    {%- set sql = get_select_subquery(sql) -%}
  {%- endif -%}
  {{ config.get('sql_header') or '' }}
  create or replace materialized view {{ relation.render() }}
  with ({{ adapter.view_settings(config, model, should_full_refresh()) }}) as (
    {{ sql }}
  );
{%- endmacro %}

{% macro lakelet__refresh_materialized_view(relation) -%}
  refresh materialized view {{ relation.render() }}
{%- endmacro %}

{% macro lakelet__make_temp_relation(base_relation, suffix) %}
  {{ return(api.Relation.create(identifier=base_relation.identifier ~ suffix, type='table')) }}
{% endmacro %}

{# A relation that dbt calls a table may be a Lakelet view. #}
{% macro lakelet_keyword(relation) %}
  {% set kind = relation.kind or adapter.kind_in_lake(relation) or ('view' if relation.is_view else 'table') %}
  {{ return('table' if kind == 'source' else kind) }}
{% endmacro %}

{# These two ask the lake, since macros make one relation out of another, which copies its kind. #}
{% macro lakelet__get_drop_sql(relation) -%}
  drop {{ lakelet_keyword(relation.incorporate(kind=none)) }} if exists {{ relation.render() }}
{%- endmacro %}

{% macro lakelet__rename_relation(from_relation, to_relation) %}
  {% call statement('rename_relation') -%}
    alter {{ lakelet_keyword(from_relation.incorporate(kind=none)) }} {{ from_relation.render() }}
    rename to {{ adapter.quote(to_relation.identifier) }}
  {%- endcall %}
{% endmacro %}

{% macro lakelet__alter_column_type(relation, column_name, new_column_type) %}
  {% call statement('alter_column_type') -%}
    alter table {{ relation.render() }} alter column {{ adapter.quote(column_name) }} type {{ new_column_type }}
  {%- endcall %}
{% endmacro %}

{% macro lakelet__alter_relation_add_remove_columns(relation, add_columns, remove_columns) %}
  {% call statement('alter_relation_add_remove_columns') -%}
    {% for column in add_columns or [] %}
      alter table {{ relation.render() }} add column {{ column.quoted }} {{ column.data_type }};
    {% endfor %}
    {% for column in remove_columns or [] %}
      alter table {{ relation.render() }} drop column {{ column.quoted }};
    {% endfor %}
  {%- endcall %}
{% endmacro %}

{% macro lakelet__alter_relation_comment(relation, relation_comment) -%}
  comment on {{ lakelet_keyword(relation) }} {{ relation.render() }} is {{ adapter.text_literal(relation_comment) }}
{%- endmacro %}

{% macro lakelet__alter_column_comment(relation, column_dict) -%}
  {% for name, column in column_dict.items() %}
    comment on column {{ relation.render() }}.{{ adapter.quote(name) }}
    is {{ adapter.text_literal(column.description) if column.description else 'null' }};
  {% endfor %}
{%- endmacro %}

{% macro lakelet__apply_grants(relation, grant_config, should_revoke=true) %}
  {% if grant_config %}
    {% do exceptions.warn('The grants of ' ~ relation ~ ' are ignored, since a lake has no users') %}
  {% endif %}
{% endmacro %}
