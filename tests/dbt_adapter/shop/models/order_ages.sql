{{ config(materialized='table') }}

select
    id,
    {% for part in ['hour', 'day', 'week', 'month', 'quarter'] %}
    {{ dbt.datediff("date '2030-01-09'", 'placed_at', part) }} as {{ part }}s,
    {{ dbt.dateadd(part, 'id % 5 - 2', 'placed_at::date') }} as moved_by_{{ part }}s,
    {% endfor %}
    {{ dbt.last_day('placed_at', 'quarter') }} as quarter_end,
    {{ dbt.split_part('status', "'a'", 2) }} as after_a,
    {{ dbt.safe_cast('status', 'integer') }} as not_a_number,
    {{ "'DuckDB'" if target.type == 'duckdb' else "'other'" }} as dialect
from {{ ref('stg_orders') }}
