select sum(amount) as reported from {{ ref('region_totals') }}
having reported <> (select sum(amount) from {{ ref('paid_orders') }})
