{% materialization seed, adapter='lakelet' %}
  {% set rows = load_agate_table() %}
  {% if rows is undefined %}
    {% do exceptions.raise_compiler_error('the seed is an empty file\nhint: give it a line that names its columns') %}
  {% endif %}
  {% do store_result('agate_table', response='OK', agate_table=rows) %}
  {% set relation = lakelet_start('table', 'table') %}
  {% set exists = lakelet_make_way(relation) %}
  {% set written, response = adapter.write_seed(relation, rows, config, exists, should_full_refresh()) %}
  {% do write(written) %}
  {% do create_indexes(relation) %}
  {{ return(lakelet_finish(relation, response)) }}
{% endmaterialization %}

{% macro lakelet__get_binding_char() %}
  {{ return('?') }}
{% endmacro %}
