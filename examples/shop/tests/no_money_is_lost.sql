SELECT sum(total) AS reported
FROM revenue
HAVING reported != (SELECT sum(amount) FROM stg_orders)
