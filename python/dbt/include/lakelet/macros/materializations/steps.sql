{# The steps that all materializations share. A node and its hooks inside the transaction are one commit. #}

{#
  Runs the pre-hooks, and gives the node's relation with the kind that it will have in the lake. Nothing is swapped in
  by a rename, which would leave its readers with the old relation.
#}
{% macro lakelet_start(type, kind) %}
  {% if model.get('language') == 'python' %}
    {% do exceptions.raise_compiler_error(
      model.name ~ ' is a Python model, which Lakelet does not run\n'
      ~ 'hint: write it in SQL, or make it a Lakelet step and declare its table as a source') %}
  {% endif %}
  {% set existing = load_cached_relation(this) %}
  {% if existing and existing.kind == 'source' %}
    {% do exceptions.raise_compiler_error(
      this.render() ~ ' is a Lakelet source, which ' ~ model.name ~ ' would replace\n'
      ~ 'hint: give ' ~ model.name ~ ' another alias or schema, or remove the source from the lake') %}
  {% endif %}
  {% do run_hooks(pre_hooks, inside_transaction=false) %}
  {% do run_hooks(pre_hooks, inside_transaction=true) %}
  {{ return(this.incorporate(type=type, kind=kind)) }}
{% endmacro %}

{# Drops what has the relation's name but is of another kind. Says whether the relation exists after that. #}
{% macro lakelet_make_way(relation) %}
  {% set existing = load_cached_relation(relation) %}
  {% if existing and lakelet_keyword(existing) != relation.kind %}
    {% call statement('make_way') %}drop {{ lakelet_keyword(existing) }} if exists {{ existing.render() }}{% endcall %}
    {% do adapter.cache_dropped(existing) %}
    {{ return(false) }}
  {% endif %}
  {{ return(existing is not none) }}
{% endmacro %}

{# Builds a real table anew, and gives the response. #}
{% macro lakelet_build_table(relation, sql, reason) %}
  {% set existing = load_cached_relation(relation) %}
  {% set name = '(?i)(?<!\\w)' ~ modules.re.escape(relation.identifier) ~ '(?!\\w)' %}
  {% set is_dropped_first = existing and existing.kind != 'table' and relation.render() in sql %}
  {% set is_emptied_first = existing and config.get('contract').enforced and modules.re.search(name, sql) %}
  {% if is_dropped_first or is_emptied_first %}
    {# The query may read the model's old rows, which are gone once it is dropped or created with its constraints. #}
    {% set rows = make_temp_relation(relation, '__dbt_rows') %}
    {% call statement('new_rows') %}{{ get_create_table_as_sql(true, rows, sql) }}{% endcall %}
    {% set sql = 'select * from ' ~ rows %}
  {% endif %}
  {% set existed = lakelet_make_way(relation) %}
  {% set before = adapter.count_rows(relation) if existed else 0 %}
  {% call statement('main') %}{{ get_create_table_as_sql(false, relation, sql) }}{% endcall %}
  {% do create_indexes(relation) %}
  {% set reason = reason if existed else 'first build' %}
  {{ return(adapter.describe_change('full', reason, adapter.count_rows(relation), before)) }}
{% endmacro %}

{# Creates, changes or refreshes a Lakelet view, and gives the response. #}
{% macro lakelet_build_view(relation, sql) %}
  {% set definition = get_create_materialized_view_as_sql(relation, sql) %}
  {% do write(definition) %}
  {% do lakelet_make_way(relation) %}
  {% set preamble = [config.get('sql_header') or ''] + pre_hooks | map(attribute='sql') | list %}
  {{ return(adapter.define_view(definition, preamble | join(' '))) }}
{% endmacro %}

{# Commits, and gives what a materialization returns. #}
{% macro lakelet_finish(relation, response) %}
  {% do store_result('main', response=response) %}
  {% do apply_grants(relation, config.get('grants'), should_revoke=false) %}
  {% do persist_docs(relation, model) %}
  {% do run_hooks(post_hooks, inside_transaction=true) %}
  {% do adapter.commit() %}
  {% do run_hooks(post_hooks, inside_transaction=false) %}
  {{ return({'relations': [relation]}) }}
{% endmacro %}
