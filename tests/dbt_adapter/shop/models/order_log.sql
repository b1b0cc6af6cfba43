{{ config(materialized='incremental', unique_key='id') }}

select * from {{ ref('stg_orders') }}
{% if is_incremental() %}
where placed_at >= (select max(placed_at) from {{ this }})
{% endif %}
