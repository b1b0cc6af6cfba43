{% materialization seed, adapter='lakelet' %}
  {% set rows = load_agate_table() %}
  {% do store_result('agate_table', response='OK', agate_table=rows) %}
  {% set relation = lakelet_start('table', 'table') %}
  {% set written, response = adapter.write_seed(relation, rows, config, lakelet_make_way(relation), should_full_refresh()) %}
  {% do write(written) %}
  {{ return(lakelet_finish(relation, response)) }}
{% endmaterialization %}

{% macro lakelet__get_binding_char() %}
  {{ return('?') }}
{% endmacro %}
