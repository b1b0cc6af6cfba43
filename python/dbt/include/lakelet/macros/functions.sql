{# dbt's cross-database functions, where its defaults are not DuckDB's SQL or give other types than dbt-duckdb's. #}

{% macro lakelet__current_timestamp() -%}
  now()
{%- endmacro %}

{% macro lakelet__current_timestamp_in_utc_backcompat() -%}
  timezone('UTC', now())
{%- endmacro %}

{% macro lakelet__snapshot_get_time() -%}
  cast({{ current_timestamp() }} as timestamp)
{%- endmacro %}

{% macro lakelet__snapshot_string_as_time(timestamp) -%}
  cast({{ adapter.text_literal(timestamp | string) }} as timestamp)
{%- endmacro %}

{% macro lakelet__date(year, month, day) -%}
  make_date({{ year }}, {{ month }}, {{ day }})
{%- endmacro %}

{# DuckDB does not guess the type of a bare string to which an interval is added. #}
{% macro lakelet__dateadd(datepart, interval, from_date_or_timestamp) -%}
  {%- set is_string = modules.re.fullmatch("'[^']*'", from_date_or_timestamp | string | trim) -%}
  ({{ 'timestamp ' if is_string }}{{ from_date_or_timestamp }}
    + interval '1 {{ datepart }}' * cast({{ interval }} as bigint))
{%- endmacro %}

{#
  dbt counts the boundaries that lie between the two times, and its weeks begin on Sunday. Back to the same weekday,
  dbt-duckdb counts one week more. So does this, since a project must keep its results.
#}
{% macro lakelet__datediff(first_date, second_date, datepart) -%}
  {%- set first, second = 'cast(' ~ first_date ~ ' as timestamp)', 'cast(' ~ second_date ~ ' as timestamp)' -%}
  {%- if datepart | lower == 'week' -%}
    ((date_diff('day', {{ first }}, {{ second }}) + dayofweek({{ first }}) - dayofweek({{ second }})) // 7
      - ({{ first }} > {{ second }} and dayofweek({{ first }}) = dayofweek({{ second }}))::integer)
  {%- else -%}
    date_diff('{{ datepart }}', {{ first }}, {{ second }})
  {%- endif -%}
{%- endmacro %}

{% macro lakelet__safe_cast(field, type) -%}
  try_cast({{ field }} as {{ type }})
{%- endmacro %}

{# A part that the text does not have is NULL, where DuckDB's split_part gives an empty text. #}
{% macro lakelet__split_part(string_text, delimiter_text, part_number) -%}
  list_extract(string_split({{ string_text }}, {{ delimiter_text }}), {{ part_number }})
{%- endmacro %}

{% macro lakelet__listagg(measure, delimiter_text, order_by_clause, limit_num) -%}
  {%- if limit_num -%}
    list_aggregate(
      list_slice(list({{ measure }} {{ order_by_clause or '' }}), 1, {{ limit_num }}),
      'string_agg', {{ delimiter_text }}
    )
  {%- else -%}
    string_agg({{ measure }}, {{ delimiter_text }} {{ order_by_clause or '' }})
  {%- endif -%}
{%- endmacro %}

{% macro lakelet__generate_series(upper_bound) -%}
  select generated_number from generate_series(1, {{ upper_bound }}) as series(generated_number)
{%- endmacro %}
