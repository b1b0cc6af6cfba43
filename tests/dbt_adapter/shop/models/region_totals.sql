{{ config(materialized='table') }}

select region, sum(amount) as amount
from {{ ref('customer_totals') }} join {{ ref('customers') }} on id = customer_id
group by region
