select id, customer_id, {{ euros('cents') }} as amount, status, placed_at from {{ source('raw', 'orders') }}
