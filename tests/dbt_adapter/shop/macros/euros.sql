{% macro euros(cents) %}{{ return(adapter.dispatch('euros')(cents)) }}{% endmacro %}

{% macro default__euros(cents) %}error('dispatch passed by the macro for DuckDB'){% endmacro %}

{% macro duckdb__euros(cents) %}({{ cents }} * 0.01)::decimal(12, 2){% endmacro %}
