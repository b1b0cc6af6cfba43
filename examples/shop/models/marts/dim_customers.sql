-- A slowly changing dimension: one row for each period in which a customer stayed in one region.
SELECT
    customer_id,
    region,
    changed_on AS valid_from,
    lead(changed_on) OVER (PARTITION BY customer_id ORDER BY changed_on) AS valid_to
FROM stg_customers
