-- Each order counts for the region in which its customer lived on that day.
SELECT o.order_id, o.ordered_on, c.region, o.amount
FROM stg_orders AS o
LEFT JOIN dim_customers AS c
    ON o.customer_id = c.customer_id
    AND o.ordered_on >= c.valid_from
    AND (c.valid_to IS NULL OR o.ordered_on < c.valid_to)
