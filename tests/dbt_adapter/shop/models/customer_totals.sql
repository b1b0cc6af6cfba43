{{ config(materialized='table') }}

select customer_id, count(*) as orders, sum(amount) as amount from {{ ref('paid_orders') }} group by customer_id
