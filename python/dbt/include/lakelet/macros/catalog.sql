{# The adapter reads the catalog itself. These are for the packages that call dbt's macros instead. #}

{% macro lakelet__get_columns_in_relation(relation) %}
  {{ return(adapter.get_columns_in_relation(relation)) }}
{% endmacro %}

{% macro lakelet__list_schemas(database) %}
  {{ return(run_query("select schema_name from duckdb_schemas() where database_name = current_database()")) }}
{% endmacro %}

{% macro lakelet__check_schema_exists(information_schema, schema) %}
  {{ return(run_query('select ' ~ (1 if adapter.check_schema_exists(none, schema) else 0))) }}
{% endmacro %}

{% macro lakelet__list_relations_without_caching(schema_relation) %}
  {% set query %}
    select table_catalog as database, table_name as name, table_schema as schema,
      case table_type when 'VIEW' then 'view' else 'table' end as type
    from information_schema.tables
    where table_catalog = current_database()
      and lower(table_schema) = lower({{ adapter.text_literal(schema_relation.schema) }})
  {% endset %}
  {{ return(run_query(query)) }}
{% endmacro %}

{# The adapter describes this query, which therefore cannot start with the header's statements. #}
{% macro lakelet__get_empty_subquery_sql(select_sql, select_sql_header=none) %}
  {% if select_sql_header %}
    {% do run_query(select_sql_header) %}
  {% endif %}
  {{ return(default__get_empty_subquery_sql(select_sql)) }}
{% endmacro %}
